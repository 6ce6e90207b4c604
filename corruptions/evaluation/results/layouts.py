"""From the table of results to the keys that the JSON has for each kind of result."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from corruptions.core.conditions import Condition
from corruptions.core.errors import InputError
from corruptions.evaluation.figures.bootstrap import Resamples
from corruptions.evaluation.figures.traits import COMMON, MEANS, TRAITS, family
from corruptions.evaluation.results.documents import (
    Change,
    ChangeComparison,
    Comparison,
    Difference,
    Evaluation,
    RankedFigure,
    Result,
    SeverityCurve,
    Standing,
    SweepEvaluation,
)
from corruptions.evaluation.results.headlines import answers, detection
from corruptions.evaluation.results.ranking import harm_figure, main_figure, placings, remarks
from corruptions.evaluation.results.scores import Scores
from corruptions.evaluation.results.table import ALL, MEAN, RELATIVE, Key, Level
from corruptions.evaluation.road_users.answers import paired_rows, road_users

_LISTED = family("semantic", "ood", "mean", "extra")


class Name(NamedTuple):
    """What the JSON calls a figure."""

    subset: str
    metric: str
    summary: str = ""  # In a sweep: 'mpc', 'rpc' or 'at_<severity>'.

    @property
    def text(self) -> str:
        """Such as 'synrain_miou_valid' or 'bravo_index_mpc'."""
        return "_".join(part for part in self if part)


def _summary(level: Level) -> str:
    return level if isinstance(level, str) else f"at_{level:g}"


def _curve_figure(metric: str) -> str:
    """A curve of mIoU leaves out the classes that the mask hid, where BRAVO's counts them as 0."""
    return "miou_present" if metric == "miou_valid" else metric


def figure_names(scores: Scores, model: str) -> dict[Name, Key]:
    """The table's rows that have a key in the JSON of a model with labels."""
    table, names = scores.table, {}
    levels: list[Level] = [*scores.severities, MEAN, RELATIVE]
    for subset in (*scores.levels, ALL):
        swept = scores.sweep and scores.levels.get(subset) != [None]
        for metric in _LISTED:
            if not swept:
                listed = subset or metric in MEANS or TRAITS[metric].family == "extra"
                if listed and table.has(model, subset, MEAN, metric):
                    names[Name(subset, metric)] = Key(model, subset, MEAN, metric)
            elif TRAITS[metric].swept and table.has(model, subset, MEAN, figure := _curve_figure(metric)):
                for level in levels:
                    if level != RELATIVE or table.has(model, subset, level, figure):
                        part = COMMON if table.has(model, subset, level, figure, COMMON) else ""
                        names[Name(subset, metric, _summary(level))] = Key(model, subset, level, figure, part)
    return names


def resampled_names(scores: Scores, model: str) -> dict[str, Key]:
    """The rows whose resamples the JSON keeps."""
    names = {name.text: key for name, key in figure_names(scores, model).items() if name.summary[:2] != "at"}
    clean = Key(model, ALL, 0.0, "miou_present")
    kept = {text: key for text, key in names.items() if TRAITS[key.figure].ranked}
    kept |= paired_rows(scores, model)
    return kept | ({"miou_valid_at_0": clean} if scores.table.has(*clean) else {})


def common_keys(scores: Scores, named: Mapping[str, Key], *, whole: bool = True) -> dict[str, Any]:
    """What every kind of result has, with these `named` figures. One that is not `whole` lacks the table."""
    table, alone = scores.table, len(scores.models) == 1
    warnings = remarks(scores, "warnings")
    keys: dict[str, Any] = {
        "protocol": scores.protocol,
        "metrics": {name: table.measure(*key).value for name, key in named.items()},
        "intervals": {name: table.measure(*key).interval for name, key in named.items() if table.bootstrap},
        "bootstrap": table.bootstrap,
        "undefined": {n: own.reason for n, key in named.items() if not (own := table.estimate(*key)).defined},
        "unofficial": list(scores.unofficial),
        "notes": warnings + remarks(scores, "notes"),
        "warnings": warnings,
        "inputs": scores.models[scores.model].inputs if alone else {},
        "pixels": scores.pixels,
        "earlier_rules": scores.earlier_rules,
        "mean_of": scores.averaged,
        "scores": scores,
    }
    if whole or not alone:
        keys["road_users"] = road_users(scores)
    if alone and whole:
        kept = {name: table.estimate(*key) for name, key in resampled_names(scores, scores.model).items()}
        keys["resamples"] = {name: Resamples.of(own) for name, own in kept.items() if not own.obstacle()}
        keys |= {"rows": table.rows(scores.model), "detection": detection(scores, scores.model)}
    return keys


def dataset_ids(scores: Scores, levels: Iterable[float | None] | None = None) -> list[str]:
    """Level by level: of these `levels`, or else of all but the clean frames beside one severity."""
    if levels is None:
        levels = (
            [*scores.severities, None] if scores.sweep else {s for own in scores.levels.values() for s in own}
        )
    ids = (
        sorted(own.info.dataset_id or "" for (_, at), own in scores.details.items() if at == level)
        for level in sorted(levels, key=lambda level: level or 0)
    )
    return list(dict.fromkeys(name for own in ids for name in own if name))


def _evaluation(scores: Scores, *, whole: bool = True) -> Evaluation:
    names = figure_names(scores, scores.model)
    keys = common_keys(scores, {name.text: key for name, key in names.items()}, whole=whole)
    extra = [name.text for name in names if TRAITS[name.metric].family == "extra"]
    subsets = {subset: scores.details[subset, levels[0]] for subset, levels in scores.levels.items()}
    keys["extra_metrics"] = {name: keys["metrics"].pop(name) for name in extra}
    keys["metrics"] |= {
        f"{n}_iou_valid": [row.iou for row in s.classes] for n, s in subsets.items() if s.classes
    }
    return Evaluation(
        **keys,
        answers=answers(scores, scores.model),
        uiou_thresholds=scores.uiou_thresholds,
        dataset_ids=dataset_ids(scores),
        subsets=subsets,
    )


def _curves(scores: Scores, names: Mapping[Name, Key]) -> dict[str, SeverityCurve]:
    curves = {}
    for subset, metric, _ in (name for name in names if name.summary == MEAN):
        points = [scores.table.measure(*names[Name(subset, metric, _summary(s))]) for s in scores.severities]
        values, intervals = [own.value for own in points], [own.interval for own in points]
        curves[Name(subset, metric).text] = SeverityCurve(subset, metric, values, intervals)
    return curves


def _conditions(scores: Scores, severities: list[float]) -> dict[str, list[tuple[Condition, ...]]]:
    return {
        subset: [own.info.conditions if (own := scores.details.get((subset, s))) else () for s in severities]
        for subset, levels in scores.levels.items()
        if levels != [None]
    }


def _least_valid_share(scores: Scores, subset: str) -> float | None:
    details = [scores.details[subset, level] for level in scores.levels[subset]]
    shares = [own.valid_pixels / total for own in details if (total := own.valid_pixels + own.invalid_pixels)]
    return min(shares, default=None)


def _sweep(scores: Scores) -> SweepEvaluation:
    names = figure_names(scores, scores.model)
    return SweepEvaluation(
        **common_keys(scores, {name.text: key for name, key in names.items() if name.summary[:2] != "at"}),
        answers=answers(scores, scores.model),
        severities=scores.severities,
        conditions=_conditions(scores, scores.severities),
        curves=_curves(scores, names),
        common_share={subset: _least_valid_share(scores, subset) for subset in scores.levels},
        levels={s: _evaluation(scores.at_level(s), whole=False) for s in scores.severities},
    )


def _change(scores: Scores) -> Change:
    severities = [severity for severity in scores.severities if severity or scores.sweep]
    named = {
        Name(subset, figure, _summary(level)).text: Key(scores.model, subset, level, figure)
        for subset, level in scores.details
        for figure in family("change")
        if level in severities
    }
    conditions = _conditions(scores, severities)
    return Change(
        **common_keys(scores, named), severities=severities, frames=scores.frames, conditions=conditions
    )


def _ranked_figures(scores: Scores, order: list[str]) -> list[RankedFigure]:
    """The one that decides, the others over all subsets, and then each subset's."""
    main, places = main_figure(scores), list[tuple[str, Level, str]]()
    if scores.sweep and main == "miou_present":
        places += [(ALL, 0.0, main), (ALL, RELATIVE, main)]
    ranked = [name for name, traits in TRAITS.items() if traits.ranked and traits.family == "extra"]
    places += [(subset, MEAN, figure) for figure in ranked for subset in scores.levels]
    places += [(ALL, MEAN, "miou_drop")]
    figures = []
    for subset, level, figure in [(ALL, MEAN, main), *places]:
        placed = {own.model: own for own in placings(scores, subset, figure, level)}
        if any(own.measure.value is not None for own in placed.values()):
            figures.append(
                RankedFigure(
                    subset,
                    "miou_valid" if scores.sweep and figure == "miou_present" else figure,
                    _summary(level) if scores.sweep else "",
                    {model: placed[model].measure for model in scores.models},
                    {model: scores.table.lead(order[0], model, subset, level, figure) for model in order[1:]},
                    {model: own.rank for model, own in placed.items()},
                    bool(subset) and figure == harm_figure(scores, subset),
                )
            )
    return figures


def _add_differences(comparison: Comparison, scores: Scores) -> None:
    first, second = scores.models
    table, seconds = scores.table, figure_names(scores, second)
    for name, key in figure_names(scores, first).items():
        if name not in seconds:
            continue
        difference = table.lead(second, first, *key[1:])
        sign = difference.sure_sign() * {"higher": 1, "lower": -1, None: 0}[TRAITS[name.metric].better]
        values = table.measure(*key).value, table.measure(*seconds[name]).value
        comparison.figures[name.text] = Difference(*name, *values, (None, "second", "first")[sign])
        comparison.metrics[name.text] = difference.value
        if table.bootstrap:
            comparison.intervals[name.text] = difference.interval
        if difference.value is None:
            comparison.undefined[name.text] = (
                table.estimate(*key).reason or table.estimate(*seconds[name]).reason
            )
    comparison.inputs = {"first": scores.models[first].inputs, "second": scores.models[second].inputs}


def comparison_of(scores: Scores) -> Comparison:
    """The ranking of one model or more."""
    table, main = scores.table, main_figure(scores)
    placed = placings(scores, ALL, main)
    if placed[0].measure.value is None:
        raise InputError(
            "There is no figure to rank these models by: neither mIoU nor OOD scores are defined"
        )
    order = [own.model for own in placed]
    ranked_figures = _ranked_figures(scores, order)
    alone = {model: scores.of_model(model) for model in scores.models}
    results = {model: _sweep(own) if scores.sweep else _evaluation(own) for model, own in alone.items()}
    kinds = {figure.metric for figure in ranked_figures}
    ranking = [
        Standing(
            name=own.model,
            rank=own.rank,
            inputs=scores.models[own.model].inputs,
            leads={other: table.lead(own.model, other, ALL, MEAN, main) for other in order[place + 1 :]},
            bravo={mean: table.measure(own.model, ALL, scores.detailed_level, mean) for mean in MEANS},
            curves=[c for c in getattr(results[own.model], "curves", {}).values() if c.metric in kinds],
            answers=results[own.model].answers,
        )
        for place, own in enumerate(placed)
    ]
    comparison = Comparison(
        **common_keys(scores, {}, whole=False),
        dataset_ids=dataset_ids(scores),
        figures={},
        ranking=ranking,
        ranked_figures=ranked_figures,
        severities=scores.severities if scores.sweep else [],
        frames=scores.frames,
        models=results,
    )
    if len(scores.models) == 2:
        _add_differences(comparison, scores)
    return comparison


def result_of(scores: Scores) -> Result:
    """The result of the kind that these scores call for."""
    if any(info.labelled for info in scores.infos.values()):
        if len(scores.models) > 1:
            return comparison_of(scores)
        return _sweep(scores) if scores.sweep else _evaluation(scores)
    changes = {model: _change(scores.of_model(model)) for model in scores.models}
    first = changes[scores.model]
    if len(changes) == 1:
        return first
    keys = common_keys(scores, {})
    return ChangeComparison(**keys, severities=first.severities, frames=first.frames, models=changes)
