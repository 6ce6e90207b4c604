"""The table of a result from release 0.1.0 or 0.2.0, whose JSON (version 1) had none."""

from dataclasses import replace
from statistics import fmean

from corruptions.evaluation.figures.bootstrap import Estimate, Measure
from corruptions.evaluation.figures.traits import COMMON, TRAITS, Figures, family
from corruptions.evaluation.results.documents import Answers, Change, Evaluation, Result, SweepEvaluation
from corruptions.evaluation.results.layouts import Name
from corruptions.evaluation.results.notes import COUNTED_BY_EARLIER_RULES
from corruptions.evaluation.results.scores import Scores
from corruptions.evaluation.results.table import ALL, MEAN, RELATIVE, Level


def _stored(measure: Measure) -> Estimate:
    return Estimate.alone(measure.value, measure.interval)


def _named(result: Result, text: str) -> Estimate | None:
    values = result.metrics | getattr(result, "extra_metrics", {})
    if text not in values:
        return None
    return Estimate.alone(values[text], result.intervals.get(text)).unless_defined(
        result.undefined.get(text, "")
    )


def _level_figures(result: Evaluation, subset: str) -> Figures:
    figures = {(n, ""): own for n in TRAITS if (own := _named(result, Name(subset, n).text))}
    # Release 0.1.0 did not store the figure that models are ranked by, but its rows of classes give it.
    subsets = [own for name, own in result.subsets.items() if subset in (name, ALL)]
    ious = [{row.name: row.iou or 0.0 for row in own.classes if row.pixels} for own in subsets]
    if means := [fmean(own.values()) for own in ious if own]:
        figures.setdefault(("miou_present", ""), Estimate.alone(fmean(means)))
    return figures | {("iou", name): Estimate.alone(iou) for name, iou in ious[0].items() if subset}


def _add_curves(scores: Scores, result: SweepEvaluation) -> None:
    for curve in result.curves.values():
        figure = "miou_present" if curve.metric == "miou_valid" else curve.metric
        points: dict[Level, Estimate | None] = dict(
            zip(result.severities, map(Estimate.alone, curve.values, curve.intervals), strict=True)
        )
        points |= {
            level: _named(result, Name(curve.subset, curve.metric, level).text) for level in (MEAN, RELATIVE)
        }
        for level, own in points.items():
            if own:
                # At a level, BRAVO's own figure stands beside the curve's.
                beside = TRAITS[figure].family != "extra" and not isinstance(level, str)
                scores.table.add(scores.model, curve.subset, level, {(figure, COMMON if beside else ""): own})


def _add_answers(scores: Scores, answers: Answers) -> None:
    add, model = scores.table.add, scores.model
    for own in answers.corruptions:
        figures = {
            ("miou_present" if answers.severities else "miou_shared", ""): _stored(own.miou),
            ("confidence", ""): Estimate.alone(own.confidence),
            ("accuracy", ""): Estimate.alone(own.accuracy),
            **{("iou", row.name): _stored(row.iou) for row in own.classes},
        }
        if answers.severities:
            figures["miou_drop", ""] = _stored(own.drop)
            figures["overconfidence_growth", ""] = _stored(own.overconfidence_growth)
            figures |= {("iou_drop", row.name): _stored(row.drop) for row in own.classes}
            add(model, own.subset, 0.0, {("miou_present", ""): _stored(own.clean_miou)})
        add(model, own.subset, MEAN, figures)
        for severity, drop in zip(answers.severities, own.drops, strict=True):
            add(model, own.subset, severity, {("miou_drop", ""): _stored(drop)})
    for row in answers.objects:
        for level in (*scores.levels[row.subset], MEAN):
            found = scores.table.estimate(model, row.subset, level, "objects_found")
            add(model, row.subset, level, {("objects_found", ""): replace(found, trials=row.objects)})


def add_version_1(scores: Scores, result: Result) -> None:
    """Fill the table of `scores` with the figures of a model's `result`, as they were stored."""
    add, model = scores.table.add, scores.model
    if isinstance(result, Change):
        scores.earlier_rules = False
        for subset, level in scores.details:
            figures = {
                (n, ""): _named(result, Name(subset, n, f"at_{level:g}").text) for n in family("change")
            }
            add(model, subset, level, {key: own for key, own in figures.items() if own})
    if not isinstance(result, Evaluation | SweepEvaluation):
        return
    scores.models[model].warnings.append(COUNTED_BY_EARLIER_RULES)
    if isinstance(result, SweepEvaluation):
        for severity, own in result.levels.items():
            for subset in (*own.subsets, ALL):
                add(model, subset, severity, _level_figures(own, subset))
        _add_curves(scores, result)
    else:
        for subset in (*result.subsets, ALL):
            for place in (*scores.levels.get(subset, ()), MEAN):
                add(model, subset, place, _level_figures(result, subset))
    if result.answers:
        _add_answers(scores, result.answers)
