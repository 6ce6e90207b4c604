"""What lies behind a subset's figures: its classes, objects, controls, curves and worst frames."""

import hashlib
from dataclasses import dataclass, field, replace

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
from corruptions.evaluation.counting.objects import category_order
from corruptions.evaluation.counting.pictures import Picture
from corruptions.evaluation.counting.step import FrameScore
from corruptions.evaluation.counting.tally import WORST_LISTED, Records, Tally, worst_frames
from corruptions.evaluation.figures import metrics
from corruptions.evaluation.figures.bootstrap import number
from corruptions.evaluation.figures.objects import confidence_limit
from corruptions.evaluation.figures.roc import Curve, Roc, ratio
from corruptions.evaluation.provenance import SubsetInfo
from corruptions.evaluation.road_users.figures import RoadUserDetails, road_user_details
from corruptions.formats.score_maps import LEVELS

_SPOILING = 0.01  # A figure is spoiled if the pixels that tie at the top could move it by more than this.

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


@dataclass(frozen=True)
class ComponentRow:
    """The true components of one size, or of the objects of one class or origin."""

    by: str
    name: str
    components: int
    siou: float
    found_50: float  # The share with an sIoU of at least 0.5.


@dataclass(frozen=True, kw_only=True)
class SubsetResult:
    """One subset at one level, in detail. What it is not scored for is empty."""

    info: SubsetInfo
    frames: int
    scenes: int = 0
    valid_pixels: int = 0
    invalid_pixels: int = 0
    no_class_pixels: int = 0  # Valid, and predicted as 19 or 255.
    confidence_levels: int = 0  # How many distinct ones the scored pixels have.
    object_origins: dict[str, int] = field(default_factory=dict)
    classes: list[ClassRow] = field(default_factory=list)
    uiou: list[float | None] = field(default_factory=list)  # The mean over classes, at each threshold.
    # [true class][predicted class, then 'no class'], of valid pixels.
    confusion: list[list[int]] = field(default_factory=list)
    calibration: list[CalibrationBin] = field(default_factory=list)
    objects: list[ObjectRow] = field(default_factory=list)
    controls: list[ControlRow] = field(default_factory=list)
    worst_frames: dict[str, list[FrameScore]] = field(default_factory=dict)
    scenes_digest: str | None = None  # Results on the same scenes have the same.
    object_classes: list[str] = field(default_factory=list)  # Those that were tested.
    held_against_clean: bool = False  # Whether objects had that control, beside the one for their distance.
    saturated_share: float = 0.0  # Of the pixels that share the highest confidence, if that spoils a figure.
    spoiled: list[str] = field(default_factory=list)
    road_users: RoadUserDetails | None = None  # If they were counted.
    frame_scores: list[FrameScore] = field(default_factory=list, metadata=NOT_STORED, repr=False)
    components: list[ComponentRow] = field(default_factory=list, metadata=NOT_STORED, repr=False)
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
    valid, limit = tally.own.total.levels[WRONG] + tally.own.total.levels[RIGHT], confidence_limit(tally)
    rows = []
    for category in sorted(tally.levels.keys() - {Tally.NORMAL}, key=category_order):
        levels = tally.levels_of(category)
        roc, pixels = Roc(levels, valid), int(levels.sum())
        confidence = metrics.mean_confidence(levels @ np.arange(LEVELS), pixels)
        sightings = [own for own in tally.records.sightings if category in own.categories]
        found = (
            np.nan if limit is None or np.isnan(limit) else np.mean([own.found(limit) for own in sightings])
        )
        figures = map(number, (confidence, roc.auroc(), roc.fpr95(), found))
        rows.append(ObjectRow(*category, len(sightings), pixels, *figures))
    return rows


def _spoiled(roc: Roc, top: int, kind: str) -> list[str]:
    """The figures of one curve that hang on how the tie at index `top` would be broken."""
    positives, negatives = roc.positives[top] / roc.positive_total, roc.negatives[top] / roc.negative_total
    reached = roc.hits[top] / roc.positive_total
    leeway = {
        "auroc": positives * negatives / 2,
        "fpr95": negatives * (reached - positives < 0.95 <= reached),
    }
    return [f"{name}_{kind}" for name, most in leeway.items() if most > _SPOILING]


def _with_confidences(details: SubsetResult, counts: Counts) -> SubsetResult:
    """With the curves, and what saturation spoils."""
    pixels, info = counts.levels.sum(axis=0), details.info
    if not pixels.any():
        return details
    top, rocs, spoiled = int(np.flatnonzero(pixels)[-1]), {}, []
    if info.semantic:
        rocs = {"success": metrics.success_roc(counts.levels), "error": metrics.error_roc(counts.levels)}
        spoiled += _spoiled(rocs["success"], -1 - top, "valid")  # It runs from the top down.
    if info.has_objects and counts.levels[INVALID].any():
        rocs["ood"] = metrics.ood_roc(counts.levels)
        spoiled += _spoiled(rocs["ood"], top, "ood")
    return replace(
        details,
        confidence_levels=int(np.count_nonzero(pixels)),
        saturated_share=float(pixels[top] / pixels.sum()) if spoiled else 0.0,
        spoiled=spoiled,
        curves={name: curve for name, roc in rocs.items() if (curve := roc.curve())},
    )


def frame_details(records: Records, info: SubsetInfo) -> SubsetResult:
    """What needs no counts of pixels."""
    classes = {name for own in records.sightings for by, name in own.categories if by == "class"}
    return SubsetResult(
        info=info,
        frames=len(records.scores),
        scenes=len(records.scenes),
        object_origins=dict(sorted(records.origins.items())),
        object_classes=sorted(classes),
        held_against_clean=records.held_against_clean,
        worst_frames=worst_frames(records.scores, WORST_LISTED),
        scenes_digest=hashlib.sha256(ascii(sorted(records.scenes)).encode()).hexdigest()[:16],
        frame_scores=sorted(records.scores, key=lambda score: score.key),
        pictures=dict(records.pictures),
    )


def subset_details(tally: Tally, info: SubsetInfo) -> SubsetResult:
    details = frame_details(tally.records, info)
    if not tally.own:
        return details
    counts = tally.own.total
    details = replace(
        _with_confidences(details, counts),
        valid_pixels=int(counts.confusion[0].sum()),
        invalid_pixels=int(counts.confusion[1].sum()),
        no_class_pixels=int(counts.confusion[0, :, NO_CLASS].sum()),
        objects=_object_rows(tally),
        road_users=road_user_details(tally.road_users),
    )
    if not info.semantic:
        return details
    return replace(
        details,
        classes=_class_rows(counts),
        uiou=numbers(metrics.mean_of_defined(metrics.class_uiou(counts))),
        confusion=counts.confusion[0].tolist(),
        calibration=_calibration_bins(counts),
        controls=_control_rows(counts),
    )
