"""One frame with its prediction, and what scoring makes of it. Files and memory both come through here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from corruptions.core.arrays import I64, REFERENCE_HEIGHT, REFERENCE_WIDTH, U8, U16, Mask, frozen
from corruptions.core.classes import VOID
from corruptions.core.errors import InputError
from corruptions.core.tensors import as_array
from corruptions.evaluation.counting.counts import INVALID, Counts, count_pixels
from corruptions.evaluation.detection import middle_score
from corruptions.evaluation.figures.curves import ratio
from corruptions.evaluation.figures.metrics import ood_ranking
from corruptions.formats.bravo import Scoring
from corruptions.formats.images import MAX_PIXELS
from corruptions.formats.score_maps import LEVELS, confidence_levels
from corruptions.formats.submissions import train_id_prediction
from corruptions.formats.truth import check_labels
from corruptions.scene.scene import InsertedObject

# An object's size is the side of a square of its visible area, in the pixels of a 2048x1024 frame.
SIZE_LIMITS_PX = (64, 128, 256)
SIZE_NAMES = ("under 64 px", "64 to 128 px", "128 to 256 px", "256 px or more")


def number(value: Any) -> float | None:
    """A figure as results hold it: None where it is undefined."""
    return None if np.isnan(value) else float(value)


@dataclass(frozen=True)
class ObjectTag:
    """What scoring needs to know of an inserted object."""

    class_name: str
    origin: str = "unknown"
    train_id: int | None = None  # Set for a known-class control.


Category = tuple[str, str]  # Such as ('class', 'vase'), ('size', 'under 64 px') or ('origin', 'prop').


def size_name(area_px: int, frame_px: int) -> str:
    area = area_px * REFERENCE_WIDTH * REFERENCE_HEIGHT / frame_px
    return SIZE_NAMES[sum(area >= limit * limit for limit in SIZE_LIMITS_PX)]


def categories(tag: ObjectTag | None, size: str) -> list[Category]:
    """The rows of a breakdown that an object counts in."""
    return [("size", size), *((("class", tag.class_name), ("origin", tag.origin)) if tag else ())]


def category_order(category: Category) -> tuple[str, int, str]:
    by, name = category
    return by, SIZE_NAMES.index(name) if by == "size" else 0, name


def object_tags(objects: Sequence[InsertedObject]) -> tuple[ObjectTag, ...]:
    return tuple(ObjectTag(item.class_name, item.origin, item.train_id) for item in objects)


@dataclass(frozen=True, kw_only=True, eq=False)
class PredictedFrame:
    """A frame's truth and a model's answer, checked and of one size. `predicted_frame` makes one."""

    labels: U8
    invalid: Mask
    prediction: U8
    confidence: U16 | None  # With `samples`, only their levels.
    samples: I64 | None = None
    objects: tuple[ObjectTag, ...] = ()
    object_map: U8 | None = None  # k where `objects[k - 1]` shows. A lone unknown object needs none.
    image: U8 | None = None  # Only for the report's pictures.


def _bytes(name: str, values: ArrayLike, shape: tuple[int, ...]) -> U8:
    array = as_array(name, values)
    if array.dtype.kind not in "iub":
        raise InputError(f"{name} holds {array.dtype}; give integers")
    if array.dtype.itemsize > 1 or array.dtype.kind == "i":
        low, high = array.min(initial=0), array.max(initial=0)
        if low < 0 or high > VOID:
            raise InputError(f"{name} runs from {low} to {high}; give 0 to 255, with 255 for void labels")
    return frozen(name, array.astype(np.uint8, copy=False), np.uint8, shape)


def predicted_frame(
    prediction: ArrayLike,
    confidence: ArrayLike | None,
    labels: ArrayLike,
    invalid: ArrayLike | None = None,
    *,
    objects: Sequence[InsertedObject] = (),
    object_map: ArrayLike | None = None,
    image: ArrayLike | None = None,
) -> PredictedFrame:
    """Check and convert arrays or tensors of (rows, columns), which are never modified.

    `prediction` and `labels` are train ids of any integer type. `confidence` is floats from 0 to 1, or
    uint16 or uint8 levels. `invalid` is set wherever it is not zero. `object_map` is k where
    `objects[k - 1]` shows, and `image` is 8-bit RGB.
    """
    shape = (labels := as_array("labels", labels)).shape
    if len(shape) != 2 or 0 in shape:
        raise InputError(f"labels have shape {shape}; they must be (rows, columns)")
    if shape[0] * shape[1] > MAX_PIXELS:
        raise InputError(f"labels have shape {shape}, over the limit of 100 megapixels for one frame")
    truth = _bytes("labels", labels, shape)
    check_labels(truth, "labels")
    classes = train_id_prediction(as_array("prediction", prediction), "prediction")
    levels = (
        None if confidence is None else confidence_levels(as_array("confidence", confidence), "confidence")
    )
    if object_map is None and (len(objects) > 1 or any(item.train_id is not None for item in objects)):
        raise InputError("several objects, or a control, need an object_map that says where each shows")
    return PredictedFrame(
        labels=truth,
        invalid=np.zeros(shape, np.bool_) if invalid is None else _bytes("invalid", invalid, shape) != 0,
        prediction=frozen("prediction", classes, np.uint8, shape),
        confidence=None if levels is None else frozen("confidence", levels, np.uint16, shape),
        objects=object_tags(objects),
        object_map=None if object_map is None else _bytes("object_map", object_map, shape),
        image=None if image is None else frozen("image", as_array("image", image), np.uint8, (*shape, 3)),
    )


@dataclass(frozen=True)
class FrameScore:
    """One frame's own figures, by which the worst are found."""

    key: str
    error_rate: float | None  # The share of its valid pixels that is classified wrongly.
    auprc_ood: float | None


@dataclass(frozen=True, eq=False)
class ObjectLevels:
    """The confidences on one unknown object: the levels that occur, and how often."""

    categories: list[Category]
    levels: I64
    pixels: I64

    @property
    def middle(self) -> int:
        """The level at or below which half of it lies."""
        return -int(middle_score(-self.levels, self.pixels))


@dataclass(frozen=True, eq=False)
class FrameTally:
    """Everything that one frame adds to its subset."""

    scene: str
    score: FrameScore
    counts: Counts
    has_confidence: bool
    origins: tuple[str, ...]  # Of all its objects, controls too.
    objects: tuple[ObjectLevels, ...]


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


def count_frame(frame: PredictedFrame, thresholds: tuple[float, ...]) -> Counts:
    """The confusion matrix counts every pixel, even where confidences are scored at samples only."""
    maps = (frame.labels, frame.invalid, frame.prediction)
    if frame.samples is None or frame.confidence is None:
        return _objects_alone(count_pixels(*maps, frame.confidence, thresholds), frame)
    labels, invalid, prediction = (_at_samples(array, frame) for array in maps)
    sampled = _objects_alone(count_pixels(labels, invalid, prediction, frame.confidence, thresholds), frame)
    return replace(sampled, confusion=count_pixels(*maps, None, thresholds).confusion)


def _with_controls(counts: Counts, frame: PredictedFrame) -> Counts:
    controls = [k for k, tag in enumerate(frame.objects, 1) if tag.train_id is not None]
    if not controls or frame.object_map is None or frame.confidence is None:
        return counts
    shows = np.isin(_at_samples(frame.object_map, frame), controls)
    labels, invalid, prediction = (
        _at_samples(array, frame)[shows] for array in (frame.labels, frame.invalid, frame.prediction)
    )
    pasted = count_pixels(labels, invalid, prediction, frame.confidence[shows], (0.0,)).classes
    return replace(counts, pasted=pasted, own=counts.classes - pasted)


def _unknown_objects(frame: PredictedFrame) -> tuple[ObjectLevels, ...]:
    found = []
    for k, tag in enumerate(frame.objects, 1):
        if tag.train_id is not None or frame.confidence is None:
            continue
        shows = frame.invalid & (frame.labels != VOID)
        if frame.object_map is not None:
            shows &= frame.object_map == k
        if area := int(np.count_nonzero(shows)):
            pixels = np.bincount(frame.confidence[_at_samples(shows, frame)])
            levels = np.flatnonzero(pixels)
            found.append(ObjectLevels(categories(tag, size_name(area, shows.size)), levels, pixels[levels]))
    return tuple(found)


def tally_frame(
    frame: PredictedFrame, *, key: str, scene: str, scoring: Scoring, thresholds: tuple[float, ...]
) -> FrameTally:
    counts = _with_controls(count_frame(frame, thresholds), frame)
    valid = counts.confusion[0]
    score = FrameScore(
        key,
        error_rate=None if scoring == "ood" else number(1 - ratio(valid.trace(), valid.sum())),
        auprc_ood=None if scoring == "semantic" else number(ood_ranking(counts.levels).auprc()),
    )
    origins = tuple(tag.origin for tag in frame.objects)
    objects = () if scoring == "semantic" else _unknown_objects(frame)
    if scoring != "semantic" and not frame.objects:  # With nothing to tell objects apart, the mask is one.
        levels = np.flatnonzero(masked := counts.levels[INVALID])
        objects = (ObjectLevels([], levels, masked[levels].astype(np.int64)),) if levels.size else ()
    counts = counts.with_objects([item.middle for item in objects])
    return FrameTally(scene, score, counts, frame.confidence is not None, origins, objects)
