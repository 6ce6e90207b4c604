"""Where the surviving detail contradicts a mask."""

import math
from dataclasses import dataclass

import numpy as np

from corruptions.audit.bands import COUNT, XX, YY, cell_sums
from corruptions.audit.cells import (
    FEWEST_EDGE_CELLS,
    FEWEST_PX,
    INSIDE_EDGE,
    INVALID,
    OUTSIDE_EDGE,
    STEEPEST,
    VALID,
    VEIL_MARGIN,
    Regression,
    pixels_of_cells,
    together,
    zones_of,
)
from corruptions.audit.conventions import Convention
from corruptions.audit.detail import Detail
from corruptions.audit.regions import at_size, eroded, placed
from corruptions.audit.soft_edges import misplaced_soft_edge
from corruptions.core.arrays import F64, REFERENCE_HEIGHT, Mask

_RIM_PX, _COARSE_RIM_PX = 5, 3
_FRINGE_REFERENCE_PX = 16  # How far a defocused drop fades out beyond its edge.
# The sides, in cells, of the squares that each zone is tested over. A long edge reveals faint texture.
_POOLS = {VALID: (1, 3, 5), OUTSIDE_EDGE: (3, 9, 27), INSIDE_EDGE: (1, 3, 9, 27), INVALID: (1, 3)}

# A right mask has one transmission all along its edge, usually one half. To leave room for the gain's error,
# a contradiction must lie this much of the way from there to wholly hidden or wholly untouched.
_HIDDEN_MARGIN = 0.3
_UNTOUCHED_MARGIN = 0.36
# Two half-clear layers leave a quarter: a chain's fringes, a fading object over its own shadow, or a drop's
# fringe over a wet road whose gain is lost in glare. Where these may occur, hidden means less than this.
_SOLID_BELOW = 0.18
_FADED_LEAVES = 0.25
_UNFITTED_SHADE = 0.25
_CONTACT_SHADE = 0.5
_HIDDEN_ALL_ALONG = 0.42
_VIVID = 3.0
_ONLY_DIMMED = 0.95  # The correlation that a shadow leaves.


@dataclass(frozen=True)
class Contradictions:
    hidden: Mask  # Valid, but the scene does not show.
    foreign: Mask  # Valid, but full of detail that is not the scene's.
    untouched: Mask  # Invalid, but the scene shows.
    shaded: Mask  # Invalid, but the scene is only dimmed.
    replaced: Mask  # Invalid, and rightly so.


def contradictions(detail: Detail, mask: Mask, unjudged: Mask, convention: Convention) -> Contradictions:
    """Test every part of the mask, and of what it leaves valid, except the pixels `unjudged`."""
    whole, shape = mask.shape, detail.found.shape
    empty, mask, unjudged = not mask.any(), mask[detail.window], unjudged[detail.window]
    # A mask that begins at a low opacity takes in the faint fringe, through which the scene shows.
    if convention.least_opacity < 0.5 and not convention.veil:
        fringe_px = _FRINGE_REFERENCE_PX * whole[0] / REFERENCE_HEIGHT
        unjudged = unjudged | (mask & ~eroded(mask, math.ceil(fringe_px * (1 - convention.least_opacity))))
    # A layer that dims a highlight lets the camera record more of its detail than the scene's picture has.
    unjudged = unjudged | (detail.highlights if convention.veil else detail.highlights & mask)
    rim_px = _RIM_PX if detail.step == 1 else _COARSE_RIM_PX
    zones = zones_of(at_size(mask, shape), at_size(unjudged, shape), rim_px)
    sums = cell_sums(zones, len(_POOLS) + 1, (detail.expected, detail.found, detail.weight, detail.shade))
    # A shadow excuses a valid pixel, but accuses no invalid one.
    fits = {
        zone: {pool: Regression.of(sums[zone], pool, shaded=zone <= OUTSIDE_EDGE) for pool in pools}
        for zone, pools in _POOLS.items()
    }
    least, most = 1 - max(convention.most_opacity, 0.5), 1 - max(convention.least_opacity, 0.5)
    hidden_below, untouched_above = least * (1 - _HIDDEN_MARGIN), most + (1 - most) * _UNTOUCHED_MARGIN
    if veil := convention.veil:
        least, most = veil.least_valid / detail.gain, veil.most_invalid / detail.gain
        hidden_below, untouched_above = least * (1 - VEIL_MARGIN), most * (1 + VEIL_MARGIN)
    haze_alone = bool(veil and veil.alone and not veil.thick)
    steepest = np.inf if veil else STEEPEST
    hidden, foreign, untouched, shaded, replaced = cells = np.zeros((5, *sums.shape[:3]), np.bool_)
    # Where a wet road left no gain to fit, a drop's rim may lie over a lifted shadow.
    unfitted = Regression.of(sums[INSIDE_EDGE], 1, shaded=True).shade < _UNFITTED_SHADE * (
        not detail.pasted_into
    )
    for zone in (INSIDE_EDGE, INVALID):
        for pool, fit in fits[zone].items():
            showing = fit.above(untouched_above) & fit.alike(steepest) & ~fits[zone][1].below(most)
            if showing.any() and not (veil and veil.alone):
                showing &= fit.above(untouched_above * _lift(sums, pool)) & ~(
                    unfitted & (zone == INSIDE_EDGE)
                )
            untouched[zone] |= showing

    solid = detail.pasted_into or convention.objects_only  # Nothing smooth or see-through adds detail.
    # An object that is about half faded in has little or no mask, so its own detail proves nothing.
    if empty:
        fading = convention.most_opacity > 0.5 and not _surely_opaque(sums[VALID])
    else:
        see_through = together(sums[INSIDE_EDGE:]).above(_SOLID_BELOW).item() and not untouched.any()
        fading = convention.most_opacity > 0.5 or (solid and see_through)
    if not veil and (fading or detail.faint or convention.chained):
        hidden_below = min(hidden_below, _SOLID_BELOW)
    for zone in (VALID, OUTSIDE_EDGE):
        # Where a gain was fitted or is loosely known, one cell does not outweigh those around it.
        doubted = ~fits[zone][3].above(least) | haze_alone
        for fit in fits[zone].values():
            hidden[zone] |= doubted & fit.below(hidden_below)
            if solid:  # Darkness with foreign detail is no shadow, and so no excuse.
                opaque = fit.below(hidden_below / fit.shade) if fading else True
                # Over a contact shadow, the faint fringe of fur is all the detail that there is.
                fringe = (fit.shade < _CONTACT_SHADE) & (zone == OUTSIDE_EDGE) & (not empty)
                foreign[zone] |= doubted & fit.foreign() & opaque & ~fringe

    if not (veil or solid or fading):
        hidden[OUTSIDE_EDGE] |= _hidden_all_along(sums, shadows=convention.chained)
    if veil and haze_alone:
        hidden[OUTSIDE_EDGE], untouched[INSIDE_EDGE] = np.logical_or(
            (hidden[OUTSIDE_EDGE], untouched[INSIDE_EDGE]), misplaced_soft_edge(sums, zones, veil)
        )
    inside = fits[INVALID]
    replaced[INVALID] = inside[1].below(hidden_below) | inside[3].below(hidden_below)
    if solid and not fading:
        shaded[INVALID] = inside[1].alike() & (inside[1].correlation > _ONLY_DIMMED) & ~untouched[INVALID]
    found = (
        placed(at_size(pixels_of_cells(zones, chosen), mask.shape), detail.window, whole) for chosen in cells
    )
    return Contradictions(*found)


def _hidden_all_along(sums: F64, *, shadows: bool) -> Mask:
    """The cells just outside a long edge, if together they keep under half the detail of the valid pixels.

    Each may have an excuse, such as a wet road or too little texture, but not all at once.
    """
    along = sums[OUTSIDE_EDGE, ..., COUNT] >= FEWEST_PX
    rim, rest = (together(sums[zone], shaded=shadows) for zone in (OUTSIDE_EDGE, VALID))
    limit = _HIDDEN_ALL_ALONG * min(rest.transmission.item(), 1)
    return along & (np.count_nonzero(along) >= FEWEST_EDGE_CELLS and rim.below(limit).item())


def _lift(sums: F64, pool: int) -> F64:
    """How much stronger than expected the detail is in the valid pixels around each cell; at least 1.

    Rain lifts the shadows from a sunny road, by up to four times, and its ripples keep the gain from being
    fitted there. A quarter of such detail would pass for all of it. A shadow may be narrow, so the
    pixels just across the same stretch of edge speak on their own too.
    """
    around = Regression.of(sums[VALID] + sums[OUTSIDE_EDGE], max(pool, 3))
    across_the_edge = (Regression.of(sums[OUTSIDE_EDGE], side) for side in {pool, 3})
    lifts = [np.where(fit.above(0), fit.transmission, 1) for fit in (around, *across_the_edge)]
    return np.asarray(np.max(lifts, axis=0, initial=1))


def _surely_opaque(sums: F64) -> bool:
    """Whether the cells that have far more detail than the scene, taken together, let none of it through."""
    vivid = together(sums[sums[..., YY] > _VIVID * sums[..., XX]], shaded=True)
    return bool(vivid.below(_FADED_LEAVES / vivid.shade).item())
