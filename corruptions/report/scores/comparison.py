"""A ranking of models, in words and tables."""

from itertools import pairwise

from corruptions.evaluation.figures.bootstrap import Measure
from corruptions.evaluation.figures.metrics import MEANS
from corruptions.evaluation.figures.traits import TRAITS
from corruptions.evaluation.results.ranking import Comparison, RankedFigure
from corruptions.evaluation.sweeps import detailed_severity
from corruptions.report.scores.answers import sign
from corruptions.report.scores.tables import Cell, Figure, Rows, Table, shown
from corruptions.report.scores.wording import (
    ALL_SUBSETS,
    BRAVO_MEANS,
    COMMON_PIXELS,
    OWN_PIXELS,
    label,
    listed,
    model_name,
    severities_text,
)

_MOST_NAMED_PAIRS = 3
_PAIRED = (
    "Every resample draws the same scenes for all models. The intervals are not corrected for their number."
)


def model_names(result: Comparison) -> dict[str, str]:
    """What each model is shown as, in the ranking's order."""
    return {standing.name: model_name(standing.name, standing.inputs) for standing in result.ranking}


def figure_label(figure: RankedFigure) -> str:
    name = TRAITS[figure.metric].column
    if figure.subset:
        return f"{name} in {figure.subset}"
    return {"at_0": f"clean {name}", "mpc": f"corrupted {name}", "rpc": "rPC", "": name}[figure.summary]


def _when(result: Comparison) -> str:
    """Such as ', averaged over severities 1 to 5'. Empty without a sweep."""
    corrupted = [severity for severity in result.severities if severity > 0]
    return f", {severities_text(corrupted)}" if corrupted else ""


def _basis(result: Comparison) -> str:
    """What decides the order."""
    main, *others = result.ranked_figures
    subsets = sum(bool(figure.subset) and figure.metric == main.metric for figure in others)
    what = TRAITS[main.metric].column
    what = f"the mean {what} of {subsets} subsets" if subsets > 1 else what
    return what + _when(result)


def _pairs_text(pairs: list[str], total: int) -> str:
    if len(pairs) <= _MOST_NAMED_PAIRS:
        return listed(pairs)
    return f"{len(pairs)} of the {total} leads over the next model, starting with {pairs[0]}"


def ranking_sentences(result: Comparison) -> dict[str, str]:
    """The answers that there are, by their questions."""
    if not result.ranking:
        return {}
    names, best = model_names(result), result.ranking[0]
    score = shown(result.ranked_figures[0].values[best.name])
    found = {"Which model is best?": f"{names[best.name]} ranks first with {score}, by {_basis(result)}."}
    leads = {f"{a.name} over {b.name}": a.leads[b.name] for a, b in pairwise(result.ranking)}
    unknown = [pair for pair, lead in leads.items() if lead.interval is None]
    close = [pair for pair, lead in leads.items() if lead.interval and not sign(lead)]
    parts = [f"Too close to call: {_pairs_text(close, len(leads))}."] if close else []
    parts += [f"Without a paired interval: {_pairs_text(unknown, len(leads))}."] if unknown else []
    if len(leads) > len(close + unknown):
        each = f"{'Every other' if parts else 'Each'} model's lead over the next"
        parts.append(f"{each if len(leads) > 1 else 'Its lead'} is beyond chance.")
    return found | ({"Is the order certain?": " ".join(parts)} if parts else {})


def _drop_table(result: Comparison, order: list[str]) -> Table:
    names = model_names(result)
    paired = {names[s.name]: s.answers for s in result.ranking if s.answers and s.answers.severities}
    drops = {name: {c.subset: c.drop for c in answers.corruptions} for name, answers in paired.items()}
    subsets = [subset for subset in order if subset in next(iter(drops.values()), ())]
    rows: Rows = [[name, *(Figure.of(own[s]) for s in subsets)] for name, own in drops.items() if subsets]
    when = "".join(f", {severities_text(answers.severities)}" for answers in list(paired.values())[:1])
    title = f"Points of mIoU lost against the clean frames{when}"
    return Table("model_drops", title, ("model", *subsets), rows, pixels=COMMON_PIXELS)


def _ranking_tables(result: Comparison) -> list[Table]:
    names, (main, *others) = model_names(result), result.ranked_figures
    pixels = COMMON_PIXELS if result.severities else OWN_PIXELS
    by_subset = [figure for figure in others if figure.subset and figure.metric == main.metric]
    overall = [figure for figure in others if figure not in by_subset]

    def behind(figure: RankedFigure, name: str) -> Cell:
        return Figure.of(figure.behind_first[name]) if name in figure.behind_first else None

    ranking: Rows = [
        [
            s.rank,
            names[s.name],
            Figure.of(main.values[s.name]),
            behind(main, s.name),
            *(Figure.of(figure.values[s.name]) for figure in overall),
        ]
        for s in result.ranking
    ]
    note = f"Ranked by {_basis(result)}. The gap to the best is paired by scene."
    note += " rPC is corrupted over clean mIoU." * any(figure.summary == "rpc" for figure in overall)
    note = " ".join(
        dict.fromkeys([note, *filter(None, (TRAITS[f.metric].meaning for f in (main, *overall)))])
    )
    subsets: Rows = [[names[n], *(Figure.of(f.values[n]) for f in by_subset)] for n in names if by_subset]
    parts = [figure for figure in others if figure.subset]
    gaps: Rows = [[names[n], *(behind(f, n) for f in parts)] for n in list(names)[1:] if parts]
    pairs: Rows = [
        [names[s.name], names[other], Figure.of(lead), "yes" if sign(lead) else "no"]
        for s in result.ranking
        for other, lead in s.leads.items()
        if lead.interval
    ]
    bravo: Rows = [[names[s.name], *(Figure.of(s.bravo[mean]) for mean in MEANS)] for s in result.ranking]
    level = f" at severity {detailed_severity(result.severities):g}" if result.severities else ""
    columns = ("rank", "model", figure_label(main), "behind the best", *map(figure_label, overall))
    return [
        Table("ranking", "The models, best first", columns, ranking, note, pixels),
        Table(
            "by_subset", "mIoU in each subset", ("model", *(f.subset for f in by_subset)), subsets, "", pixels
        ),
        _drop_table(result, [figure.subset for figure in by_subset]),
        Table(
            "behind",
            f"Points behind {names[result.ranking[0].name]} in each subset",
            ("model", *map(figure_label, parts)),
            gaps,
            _PAIRED,
            pixels,
        ),
        Table("pairs", "Every pair", ("model", "ahead of", "by", "beyond chance"), pairs, _PAIRED, pixels),
        Table(
            "means",
            f"BRAVO's own figures{level}",
            ("model", *(label(mean, result) for mean in MEANS)),
            bravo,
            BRAVO_MEANS,
            OWN_PIXELS,
        ),
    ]


def _as_given(result: Comparison) -> list[str]:
    """The models in the caller's order. Release 0.1.0 stored no names."""
    names = model_names(result)
    return [names[name] for name in result.ranked_figures[0].values] if names else []


def first_and_second(result: Comparison) -> str:
    return " ".join(
        f"The {which} is {name}." for which, name in zip(("first", "second"), _as_given(result), strict=False)
    )


def difference_sentence(result: Comparison) -> str:
    """Of two models, BRAVO's means with their paired intervals."""
    means = {
        label(d.metric, result): Measure(result.metrics[key], result.intervals.get(key))
        for key, d in result.figures.items()
        if d.metric in MEANS and d.summary in ("", "mpc")
    }
    parts = [f"{name} {shown(mean, signed=True)}" for name, mean in means.items() if mean.value is not None]
    models = " less ".join(reversed(_as_given(result))) or "The second less the first"
    return f"{models}, paired{_when(result)}: {', '.join(parts)}." if parts else ""


def _difference_tables(result: Comparison) -> list[Table]:
    headline: Rows = []
    rest: Rows = []
    for key, d in result.figures.items():
        traits = TRAITS[d.metric]
        if (d.first is None and d.second is None) or (d.summary == "rpc" and traits.better != "higher"):
            continue
        name = f"{label(d.metric, result)} {d.summary.replace('_', ' ').replace('pc', 'PC')}".strip()
        difference = Figure(result.metrics[key], result.intervals.get(key), signed=True, decimals=2)
        verdict = d.better or ("undecided" if difference.interval and traits.better else "")
        rest.append([d.subset or ALL_SUBSETS, name, Figure(d.first), Figure(d.second), difference, verdict])
        if (traits.leading or traits.family == "mean") and d.summary[:2] != "at":
            headline.append(rest[-1])
    columns = ("subset", "figure", "first", "second", "second - first", "better")
    better = "'Better' names a model only where the paired interval leaves out 0."
    means = _when(result) and f" mPC is the figure{_when(result)[1:]}, and rPC is that over the figure at 0."
    note = f"{first_and_second(result)} {better}{means}".strip()
    pixels = COMMON_PIXELS if result.severities else OWN_PIXELS
    return [
        Table("comparison", "The two models", columns, headline, note, pixels),
        Table("all_differences", "Every figure", columns, rest, note, pixels),
    ]


def _dataset_table(result: Comparison) -> Table:
    """The ids are stored level by level."""
    ids, answers = result.dataset_ids, result.ranking[0].answers if result.ranking else None
    severities = result.severities or (answers.severities if answers else ())
    if not severities or len(ids) % len(severities):
        return Table("datasets", "Datasets", ("dataset",), [[name] for name in ids])
    rows: Rows = [[severities[n * len(severities) // len(ids)], name] for n, name in enumerate(ids)]
    return Table("datasets", "Datasets", ("severity", "dataset"), rows)


def comparison_tables(result: Comparison) -> list[Table]:
    return [
        *(_ranking_tables(result) if result.ranking else []),
        *_difference_tables(result),
        Table("subsets", "What was scored", ("subset", "frames"), list(result.frames.items())),
        _dataset_table(result),
    ]
