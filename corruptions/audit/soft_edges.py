"""The edge of a mask over defocused drops, judged as a whole."""

import cv2
import numpy as np

from corruptions.audit.bands import COUNT
from corruptions.audit.cells import (
    FEWEST_EDGE_CELLS,
    FEWEST_PX,
    INSIDE_EDGE,
    OUTSIDE_EDGE,
    STANDARD_ERRORS,
    VALID,
    VEIL_MARGIN,
    Regression,
    together,
)
from corruptions.audit.conventions import Veil
from corruptions.audit.regions import resized
from corruptions.core.arrays import F64, U8, Mask

_SOFT_RISE = 0.25  # Of the transmission, from one rim to the other.
# Haze takes about as much at the edge as from clear glass: that is this percentile of the valid cells.
_CLEAR_PERCENTILE, _HAZE_UNEVENNESS = 75, 0.92
_MOST_IMBALANCE = 0.06  # Between the transmissions at edges that face opposite ways.
_ASKEW = 1 / 3  # An edge faces a way if it is turned from it by less than about 70 degrees.


def misplaced_soft_edge(sums: F64, zones: U8, veil: Veil) -> tuple[Mask, Mask]:
    """The cells in which the edge of a mask lies too far in, and those in which it lies too far out.

    Defocused drops fade too slowly for any one stretch of edge to tell. But along all of a right mask's edge
    the same share of the detail gets through, whichever way the edge faces.
    """
    rims = sums[[INSIDE_EDGE, OUTSIDE_EDGE]]
    along = rims[..., COUNT].sum(axis=0) >= FEWEST_PX
    too_far_in, too_far_out = np.zeros((2, *along.shape), np.bool_)

    def at_edge(cells: Mask) -> tuple[float, float]:
        """The transmission, and its error. NaN if these cells are too few, or the edge is sharp."""
        inside, outside = (together(rim[cells]) for rim in rims)
        rise = outside.transmission - inside.transmission
        if np.count_nonzero(cells) < FEWEST_EDGE_CELLS or rise > _SOFT_RISE:
            return np.nan, np.nan
        errors = np.hypot(inside.error, outside.error).item() / 2
        return (inside.transmission + outside.transmission).item() / 2, STANDARD_ERRORS * errors

    through, error = at_edge(along)
    valid = Regression.of(sums[VALID], 3)
    known = valid.transmission[valid.enough & (valid.error < VEIL_MARGIN)]
    clear = min(np.percentile(known, _CLEAR_PERCENTILE), 1) if known.size >= FEWEST_EDGE_CELLS else 0
    least = max(veil.least_valid, veil.at_edge * _HAZE_UNEVENNESS * clear)
    too_far_in |= along & (through + error < least * (1 - VEIL_MARGIN))
    too_far_out |= along & (through - error > veil.most_invalid * (1 + VEIL_MARGIN / 2))
    fine = resized(
        (zones >= INSIDE_EDGE).view(np.uint8) * np.uint8(255), (4 * len(along), 4 * along.shape[1])
    )
    down, across = (resized(cv2.Sobel(fine, cv2.CV_32F, dx, 1 - dx), along.shape) for dx in (0, 1))
    for this, other in ((down, across), (across, down)):
        for sign in (1, -1):
            facing, opposite = (along & (way * this > _ASKEW * np.abs(other)) for way in (sign, -sign))
            (here, error), (there, other_error) = at_edge(facing), at_edge(opposite)
            if there - here > _MOST_IMBALANCE + np.hypot(error, other_error):
                too_far_in, too_far_out = too_far_in | facing, too_far_out | opposite
    return too_far_in, too_far_out
