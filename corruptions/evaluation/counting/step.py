"""The one step of scoring: a frame at one level, beside its clean frame, becomes a `FrameTally`."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import I64, U8, U16
from corruptions.core.classes import CLASS_COUNT, ROAD, VOID
from corruptions.core.errors import InputError
from corruptions.evaluation.counting.counts import INVALID, Counts, count_pixels
from corruptions.evaluation.counting.frames import PredictedFrame
from corruptions.evaluation.counting.objects import (
    Category,
    Region,
    Sighting,
    sight,
    unknown_regions,
    with_classes,
)
from corruptions.evaluation.counting.pictures import Picture
from corruptions.evaluation.figures.bootstrap import number
from corruptions.evaluation.figures.metrics import class_iou, mean_of_defined, ood_roc
from corruptions.evaluation.figures.roc import ratio
from corruptions.evaluation.options import Options
from corruptions.evaluation.provenance import SubsetInfo
from corruptions.evaluation.road_users.close_ups import Loss
from corruptions.evaluation.road_users.sightings import FrameUsers, count_users
from corruptions.formats.score_maps import LEVELS

_NO_UIOU = (0.0,)  # The control needs none.
_NOTABLE_CLASS_SHARE = 0.001  # A class with less of a frame is left out of that frame's own drop.


@dataclass(frozen=True)
class FrameScore:
    """One frame's own figures, by which the worst are found."""

    key: str
    error_rate: float | None  # The share of its valid pixels that is classified wrongly.
    auprc_ood: float | None
    miou_drop: float | None = None  # From the clean prediction, so a lost person weighs as much as the road.


@dataclass(frozen=True, order=True)
class CleanFrame:
    """A clean frame's pixels by class. Equal ones count once, however many frames were made of the scene."""

    scene: str
    true: tuple[int, ...]
    predicted: tuple[int, ...]
    right: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class ObjectLevels:
    """The confidences on one unknown object: the levels that occur, and how often."""

    categories: tuple[Category, ...]
    levels: I64
    pixels: I64


@dataclass(kw_only=True, eq=False)
class FrameTally:
    """Everything that one frame adds to its subset at one level. What does not apply is None or empty."""

    scene: str
    score: FrameScore
    has_confidence: bool = True
    counts: Counts | None = None
    control: Counts | None = None  # Of the clean prediction, on the same pixels.
    clean_frame: CleanFrame | None = None  # At level 0.
    changes: I64 | None = None  # Without labels: the changed and the counted pixels, valid and then all.
    origins: tuple[str, ...] = ()  # Of all its objects, known-class controls too.
    sightings: list[Sighting] = field(default_factory=list)
    held_against_clean: bool = False  # Whether the sightings had the clean frame's scores.
    object_levels: list[ObjectLevels] = field(default_factory=list)
    normal_levels: NDArray[Any] | None = None  # How many normal pixels have each confidence.
    road_users: FrameUsers | None = None
    # Only if pictures are kept, and it would be among the worst so far:
    picture: Picture | None = None
    close_up: Loss | None = None


def _at_samples(array: NDArray[Any], frame: PredictedFrame) -> NDArray[Any]:
    return array if frame.samples is None else array.ravel()[frame.samples]


def _objects_alone(counts: Counts, frame: PredictedFrame) -> Counts:
    """Only unknown objects are out of distribution. What a chained effect hides counts for no OOD curve."""
    unknown = np.array([False, *(tag.train_id is None for tag in frame.objects)])
    if frame.object_map is None or frame.confidence is None or not unknown.any():
        return counts
    masked = _at_samples(frame.invalid & (frame.labels != VOID), frame)
    shows = np.isin(_at_samples(frame.object_map, frame)[masked], np.flatnonzero(unknown))
    counts.levels[INVALID] = np.bincount(frame.confidence[masked][shows], minlength=LEVELS)
    return counts


def _count(frame: PredictedFrame, thresholds: tuple[float, ...]) -> Counts:
    """The confusion matrix counts every pixel, even where confidences are scored at samples only."""
    maps = (frame.labels, frame.invalid, frame.prediction)
    if frame.samples is None or frame.confidence is None:
        return _objects_alone(count_pixels(*maps, frame.confidence, thresholds), frame)
    labels, invalid, prediction = (_at_samples(array, frame) for array in maps)
    sampled = _objects_alone(count_pixels(labels, invalid, prediction, frame.confidence, thresholds), frame)
    return replace(sampled, confusion=count_pixels(*maps, None, thresholds).confusion)


def _with_pasted(counts: Counts, frame: PredictedFrame) -> Counts:
    """With the pixels of known-class controls set apart from the scene's own."""
    known = [k for k, tag in enumerate(frame.objects, 1) if tag.train_id is not None]
    if not known or frame.object_map is None or frame.confidence is None:
        return counts
    shows = np.isin(_at_samples(frame.object_map, frame), known)
    labels, invalid, prediction = (
        _at_samples(array, frame)[shows] for array in (frame.labels, frame.invalid, frame.prediction)
    )
    pasted = count_pixels(labels, invalid, prediction, frame.confidence[shows], _NO_UIOU).classes
    return replace(counts, pasted=pasted, own=counts.classes - pasted)


def _control(frame: PredictedFrame, clean: PredictedFrame) -> PredictedFrame:
    """The frame's truth with the clean frame's answer.

    Where an effect changed a valid pixel's label, the clean frame has no answer to the new question. Such a
    pixel keeps the frame's own, and so adds nothing to a drop.
    """
    prediction, confidence = clean.prediction, None if frame.confidence is None else clean.confidence
    if (
        frame.labels is not clean.labels
        and (changed := (frame.labels != clean.labels) & ~frame.invalid).any()
    ):
        prediction = np.where(changed, frame.prediction, prediction)
        if confidence is not None and frame.confidence is not None:
            confidence = np.where(changed, frame.confidence, confidence)
    return replace(frame, prediction=prediction, confidence=confidence)


def _changes(frame: PredictedFrame, clean: PredictedFrame) -> I64:
    changed, valid = frame.prediction != clean.prediction, ~frame.invalid
    return np.array([*map(np.count_nonzero, (changed & valid, valid, changed)), changed.size], np.int64)


def _frame_score(key: str, counts: Counts, control: Counts | None, info: SubsetInfo) -> FrameScore:
    valid, drop = counts.confusion[0], np.nan
    if control is not None:
        notable = valid.sum(axis=1) > _NOTABLE_CLASS_SHARE * valid.sum()
        drop = float(mean_of_defined((class_iou(control.confusion[0]) - class_iou(valid))[notable]))
    return FrameScore(
        key,
        error_rate=number(1 - ratio(valid.trace(), valid.sum())) if info.semantic else None,
        auprc_ood=number(ood_roc(counts.levels).auprc()) if info.has_objects else None,
        miou_drop=number(drop) if info.semantic else None,
    )


def _clean_frame(scene: str, counts: Counts) -> CleanFrame:
    valid = counts.confusion[0]
    columns = valid.sum(axis=1), valid.sum(axis=0)[:CLASS_COUNT], valid.diagonal()
    return CleanFrame(scene, *(tuple(column.tolist()) for column in columns))


def _dense(frame: PredictedFrame, confidence: U16) -> tuple[U16, U8]:
    """The confidences as a map, and the labels with void wherever that map has no sample."""
    if frame.samples is None:
        return confidence, frame.labels
    levels, labels = np.zeros(frame.labels.shape, np.uint16), np.full_like(frame.labels, VOID)
    levels.flat[frame.samples], labels.flat[frame.samples] = confidence, frame.labels.flat[frame.samples]
    return levels, labels


def _object_levels(region: Region, confidence: U16, labels: U8) -> ObjectLevels:
    pixels = np.bincount(confidence[region.box][region.shows & (labels[region.box] != VOID)])
    levels = np.flatnonzero(pixels)
    return ObjectLevels(region.categories, levels, pixels[levels])


def _add_objects(
    tally: FrameTally, counts: Counts, frame: PredictedFrame, clean: PredictedFrame | None, info: SubsetInfo
) -> None:
    regions = unknown_regions(
        frame.labels, frame.invalid, frame.objects, frame.object_map, one_object=info.mask_is_one_object
    )
    classes = frame.prediction, clean.prediction if clean else None
    if frame.confidence is None:
        for region in regions:
            unscored = Sighting(tally.scene, region.categories, 0, None, distance_m=region.distance_m)
            tally.sightings.append(with_classes(unscored, region, *classes))
        return
    confidence, labels = _dense(frame, frame.confidence)
    scores = ~confidence
    clean_scores = None if clean is None or clean.confidence is None else ~clean.confidence
    for region in regions:
        if seen := sight(region, scores, labels, frame.invalid, scene=tally.scene, clean_scores=clean_scores):
            tally.sightings.append(with_classes(seen, region, *classes))
            tally.object_levels.append(_object_levels(region, confidence, labels))
    tally.held_against_clean = clean_scores is not None
    if info.on_road:
        tally.normal_levels = np.bincount(confidence[(labels == ROAD) & ~frame.invalid], minlength=LEVELS)
    else:
        tally.normal_levels = counts.levels[:INVALID].sum(axis=0)


def tally_frame(
    frame: PredictedFrame,
    clean: PredictedFrame | None,
    *,
    key: str,
    scene: str,
    info: SubsetInfo,
    options: Options,
) -> FrameTally:
    """Count a frame. `clean` is the same frame at level 0: itself at that level, and None if unknown.

    Nothing here knows of any other level, so a level's figures cannot depend on which others are scored.
    """
    if clean is not None and clean.labels.shape != frame.labels.shape:
        raise InputError(f"{key} differs in size between levels; score one sweep at a time")
    tally = FrameTally(
        scene=scene,
        score=FrameScore(key, None, None),
        has_confidence=frame.confidence is not None,
        origins=tuple(tag.origin for tag in frame.objects),
    )
    if not info.labelled:
        if clean is None:
            raise InputError("Frames without labels are scored against the clean ones; give severity 0 too")
        tally.changes = _changes(frame, clean)
        return tally
    tally.counts = _with_pasted(_count(frame, options.uiou_thresholds), frame)
    if clean is frame or info.severity == 0:
        tally.clean_frame = _clean_frame(scene, tally.counts)
    elif clean is not None:
        tally.control = _count(_control(frame, clean), _NO_UIOU)
    tally.score = _frame_score(key, tally.counts, tally.control, info)
    if info.has_objects and not tally.clean_frame:
        _add_objects(tally, tally.counts, frame, clean, info)
    if frame.census:
        before = None if clean is None else clean.prediction
        tally.road_users = count_users(
            frame.census, frame.prediction, frame.invalid, clean=before, inserted=frame.inserted
        )
    return tally
