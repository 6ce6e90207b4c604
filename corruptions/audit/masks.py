"""Where the surviving detail contradicts a mask.

The frame is cut into cells, and each cell into four zones: the valid and the invalid pixels, along the mask's
edge and away from it. No regression mixes zones, so a right mask leaks nothing across its edge.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from corruptions.audit.conventions import Convention
from corruptions.audit.detail import ROUNDING_NOISE, Detail
from corruptions.audit.regions import grown, resized, shrunk
from corruptions.core.arrays import F32, F64, U8, Mask
from corruptions.core.jit import kernel

_UNJUDGED, _VALID, _OUTSIDE_EDGE, _INSIDE_EDGE, _INVALID = range(5)
_GUARD_PX = 1  # Detail is measured over 3x3 pixels, so those beside the edge see both sides.
_RIM_PX = 5
_CELL_PX = 16
_POOLS = {_VALID: (1, 3), _OUTSIDE_EDGE: (3, 9, 27), _INSIDE_EDGE: (3, 9, 27), _INVALID: (1, 3)}  # In cells.
_FEWEST_PX = 48  # For one regression.
_DEPENDENT_PX = 2.0  # Neighbouring pixels share their noise, so this many count as one sample.

# A right mask has one transmission all along its edge, usually one half. To leave room for the gain's error,
# a contradiction must lie this much of the way from there to wholly hidden or wholly untouched.
_HIDDEN_MARGIN = 0.3
_UNTOUCHED_MARGIN = 0.36
_STANDARD_ERRORS = 3.0


@dataclass(frozen=True)
class Contradictions:
    hidden: Mask  # Valid, but the scene does not show.
    untouched: Mask  # Invalid, but the scene shows.
    replaced: Mask  # Invalid, and rightly so.


@kernel
def _cell_sums(zones: U8, expected: F32, found: F32, weight: F32, shade: F32) -> F64:
    """By zone and cell: the count, and the sums of xx, xy, yy and of the squared weights."""
    rows, columns = zones.shape
    sums = np.zeros((5, (rows - 1) // _CELL_PX + 1, (columns - 1) // _CELL_PX + 1, 5))
    for v in range(rows):
        for u in range(columns):
            if weight[v, u] > 0:
                zone, x, y = zones[v, u], expected[v, u], found[v, u]
                if zone <= _OUTSIDE_EDGE:  # A shadow excuses a valid pixel, but accuses no invalid one.
                    x *= shade[v, u]
                cell = sums[zone, v // _CELL_PX, u // _CELL_PX]
                cell[0] += 1
                cell[1] += x * x
                cell[2] += x * y
                cell[3] += y * y
                cell[4] += weight[v, u] * weight[v, u]
    return sums


@dataclass(frozen=True)
class _Regression:
    """For each cell, over a square of cells around it."""

    enough: Mask
    transmission: F64
    error: F64
    correlation: F64
    found_over_noise: F64

    @classmethod
    def of(cls, sums: F64, pool: int) -> "_Regression":
        count, xx, xy, yy, ww = (
            cv2.boxFilter(
                sums[..., i].copy(), -1, (pool, pool), normalize=False, borderType=cv2.BORDER_CONSTANT
            )
            for i in range(5)
        )
        enough = count >= _FEWEST_PX * pool
        count, xx, yy = np.maximum(count, 1), np.maximum(xx, 1e-6), np.maximum(yy, 1e-6)
        noise = ROUNDING_NOISE * np.maximum(ww, 1e-6)
        residual = np.maximum(yy - xy * xy / xx, noise)
        error = np.sqrt(residual / xx * _DEPENDENT_PX / count)
        return cls(enough, xy / xx, error, xy / np.sqrt(xx * yy), yy / noise)

    def below(self, limit: float) -> Mask:
        return self.enough & (self.transmission + _STANDARD_ERRORS * self.error < limit)

    def above(self, limit: float) -> Mask:
        return self.enough & (self.transmission - _STANDARD_ERRORS * self.error > limit)


def _zones(mask: Mask, unjudged: Mask) -> U8:
    zones = np.full(mask.shape, _VALID, np.uint8)
    for zone, pixels in (
        (_OUTSIDE_EDGE, grown(mask, _RIM_PX)),
        (_UNJUDGED, grown(mask, _GUARD_PX)),
        (_INSIDE_EDGE, shrunk(mask, _GUARD_PX)),
        (_INVALID, shrunk(mask, _RIM_PX)),
        (_UNJUDGED, unjudged),
    ):
        np.copyto(zones, zone, where=pixels)
    return zones


def _at_size(mask: Mask, shape: tuple[int, ...]) -> Mask:
    return mask if mask.shape == shape else resized(mask.view(np.uint8) * np.uint8(255), shape) > 127


def _pixels(zones: U8, cells: NDArray[np.bool_]) -> Mask:
    """The pixels of the chosen (zone, row, column) cells."""
    pixels = np.zeros(zones.shape, np.bool_)
    for zone in np.flatnonzero(cells.any(axis=(1, 2))):
        spread = cells[zone].repeat(_CELL_PX, axis=1).repeat(_CELL_PX, axis=0)
        pixels |= spread[: zones.shape[0], : zones.shape[1]] & (zones == zone)
    return pixels


def contradictions(detail: Detail, mask: Mask, unjudged: Mask, convention: Convention) -> Contradictions:
    """Test every part of the mask, and of what it leaves valid, except the pixels `unjudged`."""
    shape = detail.found.shape
    zones = _zones(_at_size(mask, shape), _at_size(unjudged, shape))
    sums = _cell_sums(zones, detail.expected, detail.found, detail.weight, detail.shade)
    least, most = 1 - convention.most_opacity, 1 - convention.least_opacity
    hidden_below, untouched_above = least * (1 - _HIDDEN_MARGIN), most + (1 - most) * _UNTOUCHED_MARGIN
    hidden, untouched, replaced = np.zeros((3, *sums.shape[:3]), np.bool_)
    for zone, pools in _POOLS.items():
        fits = [_Regression.of(sums[zone], pool) for pool in pools]
        for fit in fits:
            if zone in (_VALID, _OUTSIDE_EDGE):
                gone = fit.below(hidden_below)
                if detail.only_pasted:
                    gone |= fit.enough & (fit.correlation < 0.2) & (fit.found_over_noise > 4)
                hidden[zone] |= gone & ~fits[0].above(least)
            else:
                untouched[zone] |= fit.above(untouched_above) & ~fits[0].below(most)
                if zone == _INVALID:
                    replaced[zone] |= fit.below(hidden_below)
    return Contradictions(
        *(_at_size(_pixels(zones, cells), mask.shape) for cells in (hidden, untouched, replaced))
    )
