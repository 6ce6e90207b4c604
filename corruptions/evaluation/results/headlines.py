"""The JSON's `answers` and `detection`: what a reader asks first, gathered from the table."""

from functools import partial
from itertools import pairwise

from corruptions.core.classes import CLASS_NAMES
from corruptions.evaluation.figures.bootstrap import Measure
from corruptions.evaluation.figures.objects import BANDS, FARTHEST, NEAREST
from corruptions.evaluation.figures.traits import CLEAN
from corruptions.evaluation.results.documents import (
    Answers,
    ClassAnswer,
    CorruptionAnswer,
    Detection,
    DistanceBand,
    LevelAnswer,
    ObjectAnswer,
    Saturation,
)
from corruptions.evaluation.results.ranking import hardest_first
from corruptions.evaluation.results.scores import Scores
from corruptions.evaluation.results.summaries import shared_classes
from corruptions.evaluation.results.table import MEAN, POOLED


def _classes(scores: Scores, model: str, subset: str) -> list[ClassAnswer]:
    table, details = scores.table, scores.models[model].details[subset, scores.nearest_level(subset)]
    pixels, mean = (
        {row.name: row.pixels for row in details.classes},
        partial(table.measure, model, subset, MEAN),
    )
    classes = [
        ClassAnswer(
            name,
            pixels.get(name, 0),
            mean("iou", name),
            mean("iou_drop", name),
            mean("hidden", name).value,
            iou.groups,
        )
        for name in CLASS_NAMES
        if (iou := table.estimate(model, subset, MEAN, "iou", name)).defined
    ]
    return sorted(classes, key=lambda own: (-(own.drop.value or 0), own.iou.value))


def _level(scores: Scores, model: str, subset: str, severity: float) -> LevelAnswer:
    at = partial(scores.table.measure, model, subset, severity)
    return LevelAnswer(
        severity=severity,
        conditions=scores.details[subset, severity].info.conditions,
        miou=at("miou_present"),
        clean_on_same_pixels=at("miou_present", CLEAN),
        drop=at("miou_drop"),
        hidden=at("hidden").value,
        miou_whole=at("miou_whole"),
        drop_whole=at("drop_whole"),
        overconfidence=at("overconfidence"),
    )


def _corruptions(scores: Scores, model: str) -> list[CorruptionAnswer]:
    table, costs, answers = scores.table, hardest_first(scores, model), []
    leads = {one: (costs[one] - costs[other]).measure(table.bootstrap) for one, other in pairwise(costs)}
    for subset, cost in costs.items():
        mean = partial(table.measure, model, subset, MEAN)
        levels = [_level(scores, model, subset, severity) for severity in scores.levels[subset] if severity]
        answers.append(
            CorruptionAnswer(
                subset=subset,
                miou=mean("miou_present" if scores.paired else "miou_shared"),
                clean_miou=table.measure(model, subset, 0, "miou_present"),
                drop=mean("miou_drop") if scores.paired else cost.measure(table.bootstrap),
                drops=[level.drop for level in levels] if subset in scores.paired else [],
                beyond_next=leads.get(subset, Measure()),
                classes=_classes(scores, model, subset),
                confidence=mean("confidence").value,
                accuracy=mean("accuracy").value,
                overconfidence=mean("overconfidence"),
                overconfidence_growth=mean("overconfidence_growth"),
                levels=levels,
            )
        )
    return answers


def object_answers(scores: Scores, model: str) -> list[ObjectAnswer]:
    table, details = scores.table, scores.models[model].details
    return [
        ObjectAnswer(
            subset,
            table.estimate(model, subset, scores.nearest_level(subset), "objects_found").trials,
            found,
            as_road,
            sorted({name for level in levels for name in details[subset, level].object_classes}),
        )
        for subset, levels in scores.levels.items()
        for found, as_road in [
            [table.measure(model, subset, MEAN, n) for n in ("objects_found", "objects_as_road")]
        ]
        if (found.value, as_road.value) != (None, None)
    ]


def saturation(scores: Scores, model: str) -> list[Saturation]:
    """For each subset, the most that any level has."""
    found = []
    for subset, levels in scores.levels.items():
        details = [scores.models[model].details[subset, level] for level in levels]
        if spoiled := list(dict.fromkeys(name for own in details for name in own.spoiled)):
            found.append(Saturation(subset, max(own.saturated_share for own in details), spoiled))
    return found


def answers(scores: Scores, model: str) -> Answers:
    means = {s: own for (s, level), own in scores.table.places(model).items() if level == MEAN and s}
    return Answers(
        severities=sorted({level for subset in scores.paired for level in scores.levels[subset] if level}),
        shared_classes=[] if scores.paired else shared_classes(means),
        corruptions=_corruptions(scores, model),
        objects=object_answers(scores, model),
        saturation=saturation(scores, model),
    )


def detection(scores: Scores, model: str) -> dict[str, Detection]:
    """Each subset's objects by distance, where that is known."""
    found = {}
    for subset in (name for name in scores.levels if scores.table.has(model, name, POOLED, "half_missed_m")):
        row = partial(scores.table.estimate, model, subset, POOLED)
        measure = partial(scores.table.measure, model, subset, POOLED)
        bands = [
            DistanceBand(
                *band,
                objects=share.trials,
                median_m=row("distance_m", band.name).value,
                found=share.value,
                interval=measure("objects_found", band.name).interval,
            )
            for band in BANDS
            if (share := row("objects_found", band.name)).defined
        ]
        reach, tested = (
            measure("half_missed_m"),
            (row("distance_m", NEAREST).value, row("distance_m", FARTHEST).value),
        )
        found[subset] = Detection(
            bands, reach.value, row("half_missed_m").reason or None, reach.interval, tested
        )
    return found
