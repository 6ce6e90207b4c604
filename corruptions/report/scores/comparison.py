"""A ranking of models, in words and tables."""

from dataclasses import replace
from itertools import combinations, pairwise

from corruptions.core.classes import CLASS_NAMES
from corruptions.evaluation.figures.bootstrap import Measure, mean_estimate
from corruptions.evaluation.figures.traits import MEANS, TRAITS, family
from corruptions.evaluation.results.ranking import Placing, harm_figure, main_figure, placings
from corruptions.evaluation.results.table import ALL, MEAN, RELATIVE
from corruptions.report.scores.costs import FULL_SHADE_DROP, ON_ALL_PIXELS, ONE_SCENE, by_class, clean_there
from corruptions.report.scores.objects import distance_table, found_note
from corruptions.report.scores.sentences import averaged_text, mean_text
from corruptions.report.scores.tables import Cell, Figure, Rows, Table, shown
from corruptions.report.scores.view import View
from corruptions.report.scores.wording import BRAVO_MEANS, DROP_MEANS, OWN_PIXELS, listed

_MOST_NAMED_PAIRS = 3
_PAIRED = (
    "Every resample draws the same scenes for all models. The intervals are not corrected for their number."
)


def ranking(view: View) -> list[Placing]:
    """The models by the figure that decides, if any does."""
    placed = placings(view.scores, ALL, main_figure(view.scores))
    return placed if placed[0].measure.value is not None else []


def _basis(view: View) -> str:
    """What decides the order."""
    figure = main_figure(view.scores)
    if figure != "miou_present":
        return {"objects_found": "the objects found", "ood_hmean": "BRAVO's OOD mean"}[figure] + view.when()
    what = "the mean mIoU of" if view.scores.averaged[1:] else "mIoU in"
    return f"{what} {averaged_text(view)}{view.when(*view.scores.averaged)}"


def _leaders(view: View, placed: list[Placing]) -> list[str]:
    return [view.names[own.model] for own in placed if own.rank == 1]


def _pairs_text(pairs: list[str], total: int) -> str:
    if len(pairs) <= _MOST_NAMED_PAIRS:
        return listed(pairs)
    return f"{len(pairs)} of the {total} leads over the next model, starting with {pairs[0]}"


def _certainty(placed: list[Placing]) -> str:
    leads = {f"{a.model} over {b.model}": a.lead for a, b in pairwise(placed) if a.rank != b.rank}
    unknown = [pair for pair, lead in leads.items() if lead.interval is None]
    close = [pair for pair, lead in leads.items() if lead.interval and not lead.sign()]
    parts = [f"Too close to call: {_pairs_text(close, len(leads))}."] if close else []
    parts += [f"Without a paired interval: {_pairs_text(unknown, len(leads))}."] if unknown else []
    if len(leads) > len(close + unknown):
        each = (
            f"{'Every other' if parts or len(leads) < len(placed) - 1 else 'Each'} model's lead over the next"
        )
        parts.append(f"{each if len(placed) > 2 else 'Its lead'} is beyond chance.")
    return " ".join(parts)


def _least_loss(view: View) -> str:
    """Among the models that have something to lose."""
    scores = view.scores
    sighted = {model: own for model, own in scores.models.items() if not scores.near_chance(model)}
    placed = placings(replace(scores, models=sighted), ALL, "miou_drop") if sighted else []
    if main_figure(view.scores) != "miou_present" or not placed[1:] or placed[1].measure.value is None:
        return ""
    (first, second, *_), leaders = placed, _leaders(view, placed)
    if leaders[1:]:
        return f"{listed(leaders)} lose alike: {shown(first.measure)} points."
    sure = "surely less than" if first.lead.sure_sign() else "but these scenes cannot tell that from"
    clean = {own.model: view.measure(ALL, 0, "miou_present", model=own.model).value or 0 for own in placed}
    weaker = " It also has less to lose." if clean[first.model] < clean[second.model] else ""
    others = "Of those above chance, " * (len(sighted) < len(scores.models))
    return f"{others}{leaders[0]} loses least: {shown(first.measure)} points, {sure} {second.model}.{weaker}"


def _subset_leaders(view: View) -> str:
    """Who leads each subset, by the figure that measures its harm."""
    led: dict[str, list[str]] = {}
    for subset in _ranked_subsets(view):
        placed = placings(view.scores, subset, harm_figure(view.scores, subset))
        leader = (
            f"{view.names[placed[0].model]} leads in" if placed[0].lead.sure_sign() else "No lead is sure in"
        )
        led.setdefault(leader, []).append(subset)
    return " ".join(
        f"{leader} {listed(subsets)}."
        for leader, subsets in sorted(led.items(), key=lambda item: item[0] == "No lead is sure in")
    )


def _ranked_subsets(view: View) -> list[str]:
    scores = view.scores
    return [name for name in scores.levels if name in scores.subsets_with(harm_figure(scores, name))]


def ranking_sentences(view: View) -> dict[str, str]:
    """The answers that there are, by their questions."""
    if not (placed := ranking(view)):
        return {}
    leaders = _leaders(view, placed)
    place = "tie for first" if leaders[1:] else "ranks first" if placed[1:] else "is alone,"
    left_out = mean_text(view) if main_figure(view.scores) == "miou_present" else ""
    best = f"{listed(leaders)} {place} with {shown(placed[0].measure)}, by {_basis(view)}."
    found = {
        "Which model is best?": f"{best} {left_out}",
        "Is the order certain?": _certainty(placed),
        "Which loses least?": _least_loss(view),
        "Which is best where?": _subset_leaders(view) if placed[1:] and _ranked_subsets(view)[1:] else "",
    }
    return {question: text.strip() for question, text in found.items() if text}


def _ranking_table(view: View, placed: list[Placing]) -> Table:
    main, table = main_figure(view.scores), view.scores.table
    by_miou = main == "miou_present"
    paired = by_miou and bool(view.scores.paired)

    def row(own: Placing) -> list[Cell]:
        return [
            own.rank,
            view.names[own.model],
            view.bare(ALL, 0, "miou_present", model=own.model) if view.scores.paired else None,
            clean_there(view, ALL, model=own.model) if paired else None,
            Figure.of(own.measure),
            Figure.of(table.lead(placed[0].model, own.model, ALL, MEAN, main))
            if own is not placed[0]
            else None,
            view.cell(ALL, MEAN, "miou_drop", model=own.model) if by_miou else None,
            view.bare(ALL, RELATIVE, "miou_present", model=own.model) if paired else None,
        ]

    notes = [
        f"Ranked by {_basis(view)}.",
        mean_text(view) * by_miou,
        "The gap to the best is paired by scene.",
    ]
    notes += [DROP_MEANS, "That is 'clean there', of which rPC is the share kept."] if paired else []
    notes.append(found_note(view) if main == "objects_found" else TRAITS[main].meaning)
    figure = f"{'corrupted ' * paired}{TRAITS[main].column}"
    columns = ("rank", "model", "clean mIoU", "clean there", figure, "behind the best", "drop", "rPC")
    note = " ".join(filter(None, notes))
    return Table("ranking", "The models, best first", columns, list(map(row, placed)), note, view.pixels)


def _subset_tables(view: View, order: list[str]) -> list[Table]:
    """A row for each subset and a column for each model, since subsets may be many."""
    scores, subsets = view.scores, _ranked_subsets(view)
    figures = {subset: harm_figure(scores, subset) for subset in subsets}
    ranks = {s: {own.model: own.rank for own in placings(scores, s, figures[s])} for s in subsets}
    models = [view.names[model] for model in order]

    def ranked(subset: str, model: str) -> Cell:
        cell = view.cell(subset, MEAN, figures[subset], model=model)
        return cell and replace(
            cell, rank=ranks[subset][model] if order[1:] and cell.value is not None else None
        )

    harm: Rows = [[s, TRAITS[figures[s]].column, *(ranked(s, model) for model in order)] for s in subsets]
    masked = [s for s in subsets if scores.levels[s] == [None] and view.measure(s, MEAN, "hidden").value]
    whole = [s for s in masked if s in scores.subsets_with("miou_whole")]
    harm += [[s, "on all pixels", *(view.cell(s, MEAN, "miou_whole", model=m) for m in order)] for s in whole]
    drops: Rows = [
        [s, *(view.cell(s, MEAN, "miou_drop", model=model) for model in order)] for s in scores.paired
    ]
    behind: Rows = [
        [
            s,
            TRAITS[figures[s]].column,
            *(Figure.of(scores.table.lead(order[0], m, s, MEAN, figures[s])) for m in order[1:]),
        ]
        for s in subsets
        if order[1:]
    ]
    note = f"Each subset ranks the models by the figure that measures its harm{view.when()}."
    note += " Ranks are in parentheses."
    note += f" {ON_ALL_PIXELS}" if whole else ""
    note += f" {found_note(view)}" if "objects_found" in figures.values() else ""
    return [
        Table("by_subset", "Each subset's ranking", ("subset", "figure", *models), harm, note, view.pixels),
        Table(
            "model_drops",
            f"Points of mIoU lost{view.when(*scores.paired)}",
            ("subset", *models),
            drops,
            DROP_MEANS,
            view.pixels,
        ),
        Table(
            "behind",
            f"Points behind {models[0]}",
            ("subset", "figure", *models[1:]),
            behind,
            _PAIRED,
            view.pixels,
        ),
    ]


def _class_table(view: View, order: list[str]) -> Table:
    """Each model's classes, in the subsets that the mean holds."""
    scores = view.scores
    figure = "iou_drop" if scores.averaged and set(scores.averaged) <= set(scores.paired) else "iou"
    columns: dict[str, dict[str, Figure | None]] = {view.names[model]: {} for model in order}
    for model in order:
        for name in CLASS_NAMES:
            terms = [
                own
                for s in scores.averaged
                if (own := scores.table.estimate(model, s, MEAN, figure, name)).defined
            ]
            if terms:
                mean = mean_estimate(terms)
                shade = mean.value / FULL_SHADE_DROP if figure == "iou_drop" else (1 - mean.value) ** 2
                columns[view.names[model]][name] = Figure.of(
                    mean.measure(scores.table.bootstrap, TRAITS[figure].bounds), shade=shade
                )
    title = "Points of IoU lost, by class" if figure == "iou_drop" else "IoU by class"
    note = f"In {averaged_text(view)}{view.when(*scores.averaged)}. {ONE_SCENE}"
    return Table("model_classes", title, ("class", *columns), by_class(columns), note, view.pixels)


def _pair_table(view: View, order: list[str]) -> Table:
    leads = {
        (a, b): view.scores.table.lead(a, b, ALL, MEAN, main_figure(view.scores))
        for a, b in combinations(order, 2)
    }
    rows: Rows = [
        [view.names[a], view.names[b], Figure.of(lead), "yes" if lead.sign() else "no"]
        for (a, b), lead in leads.items()
        if lead.interval
    ]
    return Table(
        "pairs", "Every pair", ("model", "ahead of", "by", "beyond chance"), rows, _PAIRED, view.pixels
    )


def _bravo_table(view: View, order: list[str]) -> Table:
    rows: Rows = [
        [
            view.names[model],
            *(view.cell(ALL, view.scores.detailed_level, mean, model=model) for mean in MEANS),
        ]
        for model in order
    ]
    columns = ("model", *map(view.label, MEANS))
    return Table(
        "means", f"BRAVO's own figures{view.where}{view.bravo_holds}", columns, rows, BRAVO_MEANS, OWN_PIXELS
    )


def differences(view: View, figure: str) -> dict[str, tuple[Measure, str | None]]:
    """Of two models, by subset: the second's figure less the first's, and the model that is surely better."""
    first, second = view.scores.models
    found = {}
    for subset in (*view.scores.levels, ALL):
        if (difference := view.scores.table.lead(second, first, subset, MEAN, figure)).value is not None:
            sign = difference.sure_sign() * {"higher": 1, "lower": -1, None: 0}[TRAITS[figure].better]
            found[subset] = difference, (None, second, first)[sign]
    return found


def _difference_table(view: View) -> Table:
    first, second = view.scores.models
    rows: Rows = [
        [
            subset or "mean",
            view.label(figure),
            *(view.bare(subset, MEAN, figure, model=model) for model in (first, second)),
            Figure.of(difference, signed=True, decimals=2),
            view.names[better]
            if better
            else "undecided"
            if difference.interval and TRAITS[figure].better
            else "",
        ]
        for figure in family("semantic", "ood", "mean", "extra")
        for subset, (difference, better) in differences(view, figure).items()
    ]
    columns = ("subset", "figure", view.names[first], view.names[second], "second - first", "better")
    note = f"Every figure{view.when()}. 'Better' names a model only where the paired interval leaves out 0."
    return Table("all_differences", "The two models", columns, rows, note, view.pixels)


def comparison_tables(view: View) -> list[Table]:
    if not (placed := ranking(view)):
        return []
    order = [own.model for own in placed]
    return [
        _ranking_table(view, placed),
        *_subset_tables(view, order),
        _class_table(view, order),
        distance_table(view),
        _pair_table(view, order),
        _bravo_table(view, order),
        *([_difference_table(view)] if len(order) == 2 else []),
    ]
