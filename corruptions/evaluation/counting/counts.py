"""Fixed-size integer counts of pixels, from which every metric follows. They add up in any order."""

from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import I64, U8, U16, Mask, narrowed
from corruptions.core.classes import CLASS_COUNT
from corruptions.core.jit import kernel
from corruptions.formats.score_maps import LEVELS, TOP_LEVEL

NO_CLASS = CLASS_COUNT  # The column of the confusion matrix for predictions of 19 and 255.
WRONG, RIGHT, INVALID = range(3)  # The rows of `Counts.levels`. The first two are valid pixels.
PIXELS, CORRECT, LEVEL_SUM = range(3)  # The rows of `Counts.calibration`, `.classes`, `.own` and `.pasted`.

CALIBRATION_BINS = 15
CALIBRATION_EDGES = np.rint(np.linspace(0, LEVELS, CALIBRATION_BINS + 1)).astype(np.int64)


def _coarse_starts() -> I64:
    """Bins that narrow towards both ends, where saturated confidences crowd.

    A bin spans a sixteenth of its distance from the nearer end, but at least 1 level and at most 128.
    """
    lower = [0]
    while lower[-1] < LEVELS // 2:
        lower.append(min(lower[-1] + min(max(lower[-1] // 16, 1), 128), LEVELS // 2))
    return np.array(lower[:-1] + [LEVELS - edge for edge in reversed(lower[1:])], np.int64)


COARSE_STARTS = _coarse_starts()


@dataclass(frozen=True, eq=False)
class Counts:
    """Void pixels are never counted. After resampling, every array has a leading axis of resamples."""

    confusion: NDArray[Any]  # [valid, invalid][true class][predicted class, or NO_CLASS]
    # The rest count only the pixels whose confidence is scored.
    levels: NDArray[Any]  # [WRONG, RIGHT, INVALID][confidence level, or coarse bin]
    calibration: NDArray[Any]  # [PIXELS, CORRECT, LEVEL_SUM][bin], of valid pixels
    uiou: NDArray[Any]  # [numerator, denominator][threshold][class]
    classes: NDArray[Any]  # [PIXELS, CORRECT, LEVEL_SUM][true class], of valid pixels
    pasted: NDArray[Any]  # Likewise, of known-class controls
    own: NDArray[Any]  # Likewise, of the scene's own pixels in frames that have a control

    def _arrays(self) -> list[NDArray[Any]]:
        return [getattr(self, field.name) for field in fields(self)]

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(mine + theirs for mine, theirs in zip(self._arrays(), other._arrays(), strict=True)))

    def widened(self) -> "Counts":
        """Fit to add to and to compute with: one frame's levels have only 32 bits."""
        return replace(self, levels=self.levels.astype(np.int64))

    def narrowed(self) -> "Counts":
        """Fit only to keep. A scorer keeps two totals for every subset and level."""
        return replace(self, levels=narrowed(self.levels))

    def coarse(self) -> "Counts":
        """With about 750 bins in place of the 65,536 levels, which is what resampling uses."""
        return replace(self, levels=np.add.reduceat(self.levels, COARSE_STARTS, axis=-1))

    def packed(self) -> I64:
        return np.concatenate([array.ravel() for array in self._arrays()])

    def unpacked(self, rows: NDArray[Any]) -> "Counts":
        """Counts shaped like these, from rows like `packed()`."""
        arrays = self._arrays()
        parts = np.split(rows, np.cumsum([array.size for array in arrays])[:-1], axis=-1)
        return Counts(*(part.reshape(-1, *array.shape) for part, array in zip(parts, arrays, strict=True)))


@kernel
def _count(
    labels: U8,
    invalid: U8,
    prediction: U8,
    confidence: U16,
    band_of: U8,
    cells: I64,
    levels: NDArray[np.int32],
    sums: I64,
) -> None:
    """One pass over flat arrays. Every index is clamped, so no input can write out of bounds.

    Neighbours mostly agree in label, mask and prediction, so those are worked out once for each run.
    Indices are unsigned, which spares Numba's check for negative ones.
    """
    one, end, i = np.uint64(1), np.uint64(len(labels)), np.uint64(0)
    while i < end:
        label, mask, answer = labels[i], invalid[i], prediction[i]
        if label >= CLASS_COUNT:
            i += one
            continue
        masked, predicted = np.uint64(mask != 0), min(np.uint64(answer), np.uint64(NO_CLASS))
        row, level_sum = np.uint64(INVALID) if masked else np.uint64(predicted == label), np.uint64(0)
        while i < end and not (labels[i] ^ label) | (invalid[i] ^ mask) | (prediction[i] ^ answer):
            level = confidence[i]
            levels[row, level] += 1
            cells[band_of[level], masked, label, predicted] += 1
            level_sum += np.uint64(level)
            i += one
        sums[masked, label] += np.int64(level_sum)


@lru_cache(maxsize=4)
def _bands(thresholds: tuple[float, ...]) -> U8:
    """For each level, how many of the thresholds its confidence reaches."""
    return np.searchsorted(thresholds, np.arange(LEVELS) / TOP_LEVEL, side="right").astype(np.uint8)


def _flat(array: NDArray[Any]) -> NDArray[Any]:
    """A flat, read-only view, so that the kernel has one signature."""
    view = np.ascontiguousarray(array).reshape(-1).view()
    view.flags.writeable = False
    return view


def _uiou_terms(cells: I64) -> I64:
    """TP + TI, and that plus FP + FN + FI, where a prediction below the threshold is 'invalid'."""
    withdrawn = cells.cumsum(axis=0)[:-1]
    everything = cells.sum(axis=(0, 1))
    kept = everything - withdrawn.sum(axis=1)
    true_positives = kept.diagonal(axis1=1, axis2=2)
    false_positives = kept.sum(axis=1)[:, :CLASS_COUNT] - true_positives
    return np.stack([true_positives + withdrawn[:, 1].sum(axis=-1), everything.sum(axis=1) + false_positives])


def count_pixels(
    labels: U8, invalid: Mask, prediction: U8, confidence: U16 | None, thresholds: tuple[float, ...]
) -> Counts:
    """The counts of equally shaped arrays. Without confidences, only the confusion matrix is filled."""
    given = np.zeros(labels.shape, np.uint16) if confidence is None else confidence
    arrays = (labels, invalid.view(np.uint8), prediction, given)
    if any(array.shape != labels.shape for array in arrays):
        raise ValueError("the arrays to count differ in shape")
    cells = np.zeros((len(thresholds) + 1, 2, CLASS_COUNT, CLASS_COUNT + 1), np.int64)
    # 32 bits hold one frame's levels, which are most of what waits in a queue or crosses a network.
    levels, sums = np.zeros((3, LEVELS), np.int32), np.zeros((2, CLASS_COUNT), np.int64)
    _count(*map(_flat, arrays), _bands(thresholds), cells, levels, sums)  # type: ignore[call-arg, arg-type]
    confusion = cells.sum(axis=0)
    if confidence is None:
        cells[:] = levels[:] = sums[:] = 0
    valid = levels[:INVALID].sum(axis=0, dtype=np.int64)
    rows = (valid, levels[RIGHT], valid * np.arange(LEVELS))
    calibration = np.stack([np.add.reduceat(row, CALIBRATION_EDGES[:-1], dtype=np.int64) for row in rows])
    scored = cells[:, 0].sum(axis=0)
    classes = np.stack([scored.sum(axis=1), scored.diagonal(), sums[0]])
    nothing = np.zeros_like(classes)
    return Counts(confusion, levels, calibration, _uiou_terms(cells), classes, nothing, nothing)
