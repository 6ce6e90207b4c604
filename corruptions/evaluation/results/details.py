"""What lies behind a subset's figures: its classes, objects, controls, curves and worst frames."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from corruptions.core.arrays import F64
from corruptions.core.classes import CLASS_COUNT, CLASS_NAMES
from corruptions.evaluation.counting.counts import (
    CALIBRATION_EDGES,
    INVALID,
    NO_CLASS,
    PIXELS,
    RIGHT,
    WRONG,
    Counts,
)
from corruptions.evaluation.counting.frames import FrameScore, category_order, number
from corruptions.evaluation.counting.pictures import Picture
from corruptions.evaluation.counting.tally import WORST_LISTED, Tally, worst_frames
from corruptions.evaluation.detection import found_share
from corruptions.evaluation.figures import metrics
from corruptions.evaluation.figures.curves import Curve, Ranking, ratio
from corruptions.evaluation.results.provenance import SubsetInfo
from corruptions.formats.score_maps import LEVELS

# Marks a field that serves the report or the tables, and that the JSON leaves out.
NOT_STORED = {"stored": False}


@dataclass(frozen=True)
class ClassRow:
    name: str
    pixels: int
    iou: float | None
    precision: float | None
    recall: float | None
    mean_confidence: float | None
    uiou: list[float | None]  # At each threshold.


@dataclass(frozen=True)
class ObjectRow:
    """Unknown objects of one class, size or origin, against all the subset's valid pixels."""

    by: str
    name: str
    objects: int
    pixels: int
    mean_confidence: float | None
    auroc: float | None
    fpr95: float | None
    found: float | None = None


@dataclass(frozen=True)
class ControlRow:
    """Pasted pixels of a known class, beside the own pixels of that class in the frames with controls."""

    name: str
    pasted_pixels: int
    own_pixels: int
    pasted_confidence: float | None
    own_confidence: float | None
    gap: float | None
    pasted_accuracy: float | None
    own_accuracy: float | None


@dataclass(frozen=True)
class CalibrationBin:
    lower: float
    upper: float
    pixels: int
    mean_confidence: float | None
    accuracy: float | None


@dataclass(frozen=True, kw_only=True)
class SubsetResult:
    """One subset in detail. Semantic fields are empty for a subset that is scored for OOD alone."""

    info: SubsetInfo
    frames: int
    scenes: int
    valid_pixels: int
    invalid_pixels: int
    no_class_pixels: int  # Valid, and predicted as 19 or 255.
    confidence_levels: int  # How many distinct ones the scored pixels have.
    object_origins: dict[str, int]
    classes: list[ClassRow]
    uiou: list[float | None]  # The mean over classes, at each threshold.
    confusion: list[list[int]]  # [true class][predicted class, then 'no class'], of valid pixels.
    calibration: list[CalibrationBin]
    objects: list[ObjectRow]
    controls: list[ControlRow]
    worst_frames: dict[str, list[FrameScore]]
    scenes_digest: str | None = None  # Results on the same scenes have the same.
    frame_scores: list[FrameScore] = field(default_factory=list, metadata=NOT_STORED, repr=False)
    # Of 'success', 'error' and 'ood'.
    curves: dict[str, Curve] = field(default_factory=dict, metadata=NOT_STORED, repr=False)
    pictures: dict[str, Picture] = field(default_factory=dict, metadata=NOT_STORED, repr=False)


def numbers(values: F64) -> list[float | None]:
    return [number(value) for value in values]


def _class_rows(counts: Counts) -> list[ClassRow]:
    confusion = counts.confusion[0]
    true, hits = confusion.sum(axis=1), confusion.diagonal()
    columns = (
        metrics.class_iou(confusion),
        ratio(hits, confusion.sum(axis=0)[:CLASS_COUNT]),
        ratio(hits, true),
        metrics.confidence_and_accuracy(counts.classes)[0],
    )
    iou, precision, recall, confidence = map(numbers, columns)
    uiou = metrics.class_uiou(counts)
    return [
        ClassRow(name, int(true[c]), iou[c], precision[c], recall[c], confidence[c], numbers(uiou[:, c]))
        for c, name in enumerate(CLASS_NAMES)
    ]


def _calibration_bins(counts: Counts) -> list[CalibrationBin]:
    confidence, accuracy = map(numbers, metrics.confidence_and_accuracy(counts.calibration))
    edges = (CALIBRATION_EDGES / LEVELS).tolist()
    return [
        CalibrationBin(edges[b], edges[b + 1], int(pixels), confidence[b], accuracy[b])
        for b, pixels in enumerate(counts.calibration[PIXELS])
    ]


def _control_rows(counts: Counts) -> list[ControlRow]:
    pasted, pasted_accuracy = metrics.confidence_and_accuracy(counts.pasted)
    own, own_accuracy = metrics.confidence_and_accuracy(counts.own)
    return [
        ControlRow(
            CLASS_NAMES[c],
            int(counts.pasted[PIXELS, c]),
            int(counts.own[PIXELS, c]),
            *(number(v[c]) for v in (pasted, own, own - pasted, pasted_accuracy, own_accuracy)),
        )
        for c in np.flatnonzero(counts.pasted[PIXELS])
    ]


def _object_rows(tally: Tally) -> list[ObjectRow]:
    valid = tally.total.levels[WRONG] + tally.total.levels[RIGHT]
    rows = []
    for by, name in sorted(tally.object_levels, key=category_order):
        levels = tally.levels_of((by, name))
        ranking, pixels = Ranking(levels, valid), int(levels.sum())
        confidence = metrics.mean_confidence(levels @ np.arange(LEVELS), pixels)
        middles = tally.object_middles[by, name]
        found = found_share(np.bincount(middles, minlength=LEVELS), valid)
        figures = map(number, (confidence, ranking.auroc(), ranking.fpr95(), found))
        rows.append(ObjectRow(by, name, len(middles), pixels, *figures))
    return rows


def subset_result(tally: Tally, info: SubsetInfo) -> SubsetResult:
    counts, semantic = tally.total, info.scoring != "ood"
    rankings = {"success": metrics.success_ranking, "error": metrics.error_ranking} if semantic else {}
    if info.scoring != "semantic" and counts.levels[INVALID].any():
        rankings["ood"] = metrics.ood_ranking
    curves = {name: ranking(counts.levels).curve() for name, ranking in rankings.items()}
    return SubsetResult(
        info=info,
        frames=len(tally.scores),
        scenes=len(tally.scenes),
        valid_pixels=int(counts.confusion[0].sum()),
        invalid_pixels=int(counts.confusion[1].sum()),
        no_class_pixels=int(counts.confusion[0, :, NO_CLASS].sum()),
        confidence_levels=int(np.count_nonzero(counts.levels.any(axis=0))),
        object_origins=dict(sorted(tally.origins.items())),
        classes=_class_rows(counts) if semantic else [],
        uiou=numbers(metrics.mean_of_defined(metrics.class_uiou(counts))) if semantic else [],
        confusion=counts.confusion[0].tolist() if semantic else [],
        calibration=_calibration_bins(counts) if semantic else [],
        objects=_object_rows(tally),
        controls=_control_rows(counts) if semantic else [],
        worst_frames=worst_frames(tally.scores, WORST_LISTED),
        scenes_digest=hashlib.sha256(ascii(sorted(tally.scenes)).encode()).hexdigest()[:16],
        frame_scores=sorted(tally.scores, key=lambda score: score.key),
        curves={name: curve for name, curve in curves.items() if curve},
        pictures=dict(tally.pictures),
    )
