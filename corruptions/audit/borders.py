"""The edge of a chain's mask, held against the valid pixels beside it.

Fog, lamps and another camera leave no telling how much of the scene's detail a pixel should have. But they
leave about as much to its neighbours. Under drops and objects there must be plainly less, and just outside
their masks not far less. Steps in depth and shadows break that here and there, so the whole edge votes.
"""

import numpy as np

from corruptions.audit.bands import cell_sums
from corruptions.audit.cells import (
    INSIDE_EDGE,
    INVALID,
    OUTSIDE_EDGE,
    VALID,
    Regression,
    pixels_of_cells,
    zones_of,
)
from corruptions.audit.detail import Detail
from corruptions.audit.patches import beyond_chance
from corruptions.audit.regions import at_size
from corruptions.core.arrays import Mask

_RIM_PX = 4
_POOL = 3  # The side, in cells, of the square of valid pixels.
_STANDARD_ERRORS = 2.0
_CLEAR = 0.3  # With more of the scene's contrast than this, no fog is thick enough for a mask.
_HIDDEN_SHARE, _UNTOUCHED_SHARE = 0.3, 0.7  # Of the detail in the valid pixels. A right edge has half.
# The shares of a right edge that may vote against it. An object's shadow lies along its foot.
_HIDDEN_CHANCE, _UNTOUCHED_CHANCE = 0.15, 0.07


def misplaced_border(detail: Detail, mask: Mask, unjudged: Mask) -> tuple[Mask, Mask]:
    """The valid pixels along the edge that are hidden, and the invalid ones that are not."""
    shape = detail.found.shape
    zones = zones_of(at_size(mask, shape), at_size(unjudged | detail.highlights, shape), _RIM_PX)
    sums = cell_sums(zones, INVALID + 1, (detail.expected, detail.found, detail.weight, detail.shade))
    beside = Regression.of(sums[VALID], _POOL)
    hidden, untouched = np.zeros((2, *sums.shape[:3]), np.bool_)
    hidden[OUTSIDE_EDGE] = _far_less(Regression.of(sums[OUTSIDE_EDGE], 1), beside)
    untouched[INSIDE_EDGE] = _as_much(Regression.of(sums[INSIDE_EDGE], 1), beside)
    return (
        at_size(pixels_of_cells(zones, hidden), mask.shape),
        at_size(pixels_of_cells(zones, untouched), mask.shape),
    )


def _far_less(rim: Regression, beside: Regression) -> Mask:
    limit = _HIDDEN_SHARE * beside.transmission
    voting = beside.above(0) & rim.enough & (_STANDARD_ERRORS * rim.error < limit)
    against = np.maximum(rim.transmission, 0) + rim.error < limit
    return beyond_chance(voting & against, voting, _HIDDEN_CHANCE)


def _as_much(rim: Regression, beside: Regression) -> Mask:
    most = np.maximum(rim.transmission, beside.transmission)
    voting = beside.enough & rim.enough & (most > _CLEAR) & (_STANDARD_ERRORS * rim.error < most / 2)
    limit = np.maximum(_UNTOUCHED_SHARE * (beside.transmission + beside.error), _CLEAR)
    return beyond_chance(voting & (rim.transmission - rim.error > limit), voting, _UNTOUCHED_CHANCE)
