"""What a reader asks first: what each corruption costs, which classes suffer, and whether the model knows.

BRAVO's mIoU cannot rank corruptions, since each masks other pixels and even whole classes. Where there are
clean predictions, a corruption's cost is the drop from them on the same pixels and classes. Otherwise the
subsets are set against each other on the classes that all of them have.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from corruptions.core.classes import CLASS_NAMES
from corruptions.evaluation.counting.counts import Counts
from corruptions.evaluation.counting.frames import number
from corruptions.evaluation.counting.tally import Tally
from corruptions.evaluation.detection import FALSE_ALARM_RATE
from corruptions.evaluation.figures.bootstrap import Estimate, Measure, mean_estimate
from corruptions.evaluation.figures.curves import Ranking
from corruptions.evaluation.figures.metrics import Key, ood_ranking, shared_classes, success_ranking
from corruptions.evaluation.options import Bootstrap

Estimates = Mapping[Key, Estimate]

_SPOILING = 0.01  # A figure is spoiled if the pixels that tie at the top could move it by more than this.


@dataclass(frozen=True)
class ClassAnswer:
    name: str
    pixels: int
    iou: Measure
    drop: Measure  # Undefined without clean predictions.


@dataclass(frozen=True, kw_only=True)
class CorruptionAnswer:
    """One subset that is scored for semantics. Without clean predictions, what needs them is undefined."""

    subset: str
    miou: Measure
    clean_miou: Measure
    drop: Measure  # From the clean frames, or else from the best subset.
    drops: list[Measure]  # From the clean frames, at each severity.
    beyond_next: Measure = field(default_factory=Measure)  # Its drop less that of the next in the ranking.
    classes: list[ClassAnswer]  # Those with a valid pixel: the largest drop, or else the lowest IoU, first.
    confidence: float | None
    accuracy: float | None
    overconfidence: Measure  # Mean confidence less accuracy.
    overconfidence_growth: Measure  # From the clean frames.


@dataclass(frozen=True)
class ObjectAnswer:
    subset: str
    objects: int
    found: Measure


@dataclass(frozen=True)
class Saturation:
    """A subset in which so many pixels share the highest confidence that figures suffer."""

    subset: str
    share: float
    spoiled: list[str]


@dataclass(frozen=True, kw_only=True)
class Answers:
    severities: list[float]  # Figures are means over these. Empty without clean predictions.
    shared_classes: list[str]  # What mIoU averages without clean predictions.
    corruptions: list[CorruptionAnswer]  # The most costly first.
    false_alarm_rate: float = FALSE_ALARM_RATE
    objects: list[ObjectAnswer]
    saturation: list[Saturation]


def _spoiled(ranking: Ranking, top: int, kind: str) -> list[str]:
    """The figures of one ranking that hang on how the tie at index `top` would be broken."""
    positives = ranking.positives[top] / ranking.positive_total
    negatives = ranking.negatives[top] / ranking.negative_total
    reached = ranking.hits[top] / ranking.positive_total
    leeway = {
        "auroc": positives * negatives / 2,
        "fpr95": negatives * (reached - positives < 0.95 <= reached),
    }
    return [f"{name}_{kind}" for name, most in leeway.items() if most > _SPOILING]


def saturation(subset: str, counts: Counts, estimates: Estimates) -> Saturation | None:
    pixels = counts.levels.sum(axis=0)
    if not pixels.any():
        return None
    top = int(np.flatnonzero(pixels)[-1])
    spoiled = _spoiled(success_ranking(counts.levels), -1 - top, "valid")  # It runs from the top down.
    spoiled += _spoiled(ood_ranking(counts.levels), top, "ood")
    spoiled = [name for name in spoiled if (subset, name) in estimates]
    return Saturation(subset, float(pixels[top] / pixels.sum()), spoiled) if spoiled else None


def _ranked(
    answers: Sequence[CorruptionAnswer], drops: Mapping[str, Estimate], bootstrap: Bootstrap | None
) -> list[CorruptionAnswer]:
    ranked = sorted(answers, key=lambda answer: (answer.drop.value is None, -(answer.drop.value or 0)))
    return [
        replace(one, beyond_next=(drops[one.subset] - drops[other.subset]).measure(bootstrap))
        for one, other in pairwise(ranked)
    ] + ranked[-1:]


def _corruption(
    subset: str,
    counts: Counts,
    figures: Estimates,
    changes: Estimates,
    bootstrap: Bootstrap | None,
    miou: str,
) -> CorruptionAnswer:
    """The parts that need no more than the corrupted `figures`, and their `changes` from the clean frames."""

    def drop(name: str) -> Measure:
        return (-changes[subset, name]).measure(bootstrap) if changes else Measure()

    classes = [
        ClassAnswer(name, int(pixels), figures[subset, name].measure(bootstrap, (0, 1)), drop(name))
        for name, pixels in zip(CLASS_NAMES, counts.confusion[0].sum(axis=1), strict=True)
        if pixels
    ]
    return CorruptionAnswer(
        subset=subset,
        miou=figures[subset, miou].measure(bootstrap, (0, 1)),
        clean_miou=Measure(),
        drop=drop(miou),
        drops=[],
        classes=sorted(classes, key=lambda c: (-(c.drop.value or 0), c.iou.value)),
        confidence=number(figures[subset, "confidence"].value),
        accuracy=number(figures[subset, "accuracy"].value),
        overconfidence=figures[subset, "overconfidence"].measure(bootstrap),
        overconfidence_growth=changes[subset, "overconfidence"].measure(bootstrap) if changes else Measure(),
    )


def _objects(
    tallies: Mapping[str, Tally], figures: Estimates, bootstrap: Bootstrap | None
) -> list[ObjectAnswer]:
    return [
        ObjectAnswer(subset, count, figures[subset, "objects_found"].measure(bootstrap, (0, 1)))
        for subset, tally in tallies.items()
        if (count := int(tally.total.objects.sum()))
    ]


def unpaired_answers(
    tallies: Mapping[str, Tally], figures: Estimates, bootstrap: Bootstrap | None
) -> Answers:
    """The answers on shared classes, for predictions without clean ones."""
    semantic = {name: t.total for name, t in tallies.items() if (name, "miou_shared") in figures}
    mious = {name: figures[name, "miou_shared"] for name in semantic}
    best = max(mious, key=lambda name: np.nan_to_num(mious[name].value), default="")
    drops = {name: mious[best] - miou for name, miou in mious.items()}
    answers = [
        replace(
            _corruption(name, counts, figures, {}, bootstrap, "miou_shared"),
            drop=drops[name].measure(None if name == best else bootstrap),
        )
        for name, counts in semantic.items()
    ]
    return Answers(
        severities=[],
        shared_classes=[CLASS_NAMES[c] for c in np.flatnonzero(shared_classes(semantic.values()))],
        corruptions=_ranked(answers, drops, bootstrap),
        objects=_objects(tallies, figures, bootstrap),
        saturation=[s for name, t in tallies.items() if (s := saturation(name, t.total, figures))],
    )


def paired_answers(
    tallies: Mapping[str, Tally],
    by_severity: Mapping[float, Estimates],
    saturated: list[Saturation],
    bootstrap: Bootstrap | None,
) -> Answers:
    """The answers against severity 0. The figures, and one level's `tallies`, are on common pixels."""
    clean, severities = by_severity[0], [severity for severity in by_severity if severity > 0]
    figures = {key: mean_estimate([by_severity[s][key] for s in severities]) for key in clean}
    changes = {key: figures[key] - clean[key] for key in clean}
    drops = {name: -changes[name, "miou_valid"] for name in tallies if (name, "miou_valid") in clean}
    answers = [
        replace(
            _corruption(name, tallies[name].total, figures, changes, bootstrap, "miou_valid"),
            clean_miou=clean[name, "miou_valid"].measure(bootstrap, (0, 1)),
            drops=[
                (clean[name, "miou_valid"] - by_severity[s][name, "miou_valid"]).measure(bootstrap)
                for s in severities
            ],
        )
        for name in drops
    ]
    return Answers(
        severities=severities,
        shared_classes=[],
        corruptions=_ranked(answers, drops, bootstrap),
        objects=_objects(tallies, figures, bootstrap),
        saturation=saturated,
    )
