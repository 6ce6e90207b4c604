"""Where the surviving detail contradicts a mask.

The frame is cut into cells, and each cell into four zones: the valid and the invalid pixels, along the mask's
edge and away from it. No regression mixes zones, so a right mask leaks nothing across its edge.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from corruptions.audit.bands import CELL_PX, COUNT, ROUNDING_NOISE, XX, YY, cell_sums
from corruptions.audit.conventions import Convention, Veil
from corruptions.audit.detail import Detail
from corruptions.audit.regions import at_size, grown, placed, resized, shrunk
from corruptions.core.arrays import F64, REFERENCE_HEIGHT, U8, Mask

_UNJUDGED, _VALID, _OUTSIDE_EDGE, _INSIDE_EDGE, _INVALID = range(5)
_GUARD_PX = 1  # Detail is measured over 3x3 pixels, so those beside the edge see both sides.
_RIM_PX, _COARSE_RIM_PX = 5, 3
_FRINGE_REFERENCE_PX = 16  # How far a defocused drop fades out beyond its edge.
# The sides, in cells, of the squares that each zone is tested over. A long edge reveals faint texture.
_POOLS = {_VALID: (1, 3, 5), _OUTSIDE_EDGE: (3, 9, 27), _INSIDE_EDGE: (1, 3, 9, 27), _INVALID: (1, 3)}
_FEWEST_PX = 48  # For one regression.
_OVER_ROUNDING = 2.0
_DEPENDENT_PX = 2.0  # Neighbouring pixels share their noise, so this many count as one sample.

# A right mask has one transmission all along its edge, usually one half. To leave room for the gain's error,
# a contradiction must lie this much of the way from there to wholly hidden or wholly untouched.
_HIDDEN_MARGIN = 0.3
_UNTOUCHED_MARGIN = 0.36
# Two half-clear layers leave a quarter: a chain's fringes, a fading object over its own shadow, or a drop's
# fringe over a wet road whose gain is lost in glare. Where these may occur, hidden means less than this.
_SOLID_BELOW = 0.18
_FADED_LEAVES = 0.25
_VEIL_MARGIN = 0.04  # No gain is fitted under a veil, so there is none of its error.
_FEWEST_EDGE_CELLS = 40
_SOFT_RISE = 0.25  # Of the transmission, from one rim to the other.
# Haze takes about as much at the edge as from clear glass: that is this percentile of the valid cells.
_CLEAR_PERCENTILE, _HAZE_UNEVENNESS = 75, 0.92
_MOST_IMBALANCE = 0.06  # Between the transmissions at edges that face opposite ways.
_STEEPEST = 1.6
_VIVID = 3.0
_ONLY_DIMMED = 0.95  # The correlation that a shadow leaves.
_STANDARD_ERRORS = 3.0
_BEYOND_CHANCE = 7.0  # In standard errors. A dataset has tens of millions of cells.


@dataclass(frozen=True)
class Contradictions:
    hidden: Mask  # Valid, but the scene does not show.
    foreign: Mask  # Valid, but full of detail that is not the scene's.
    untouched: Mask  # Invalid, but the scene shows.
    shaded: Mask  # Invalid, but the scene is only dimmed.
    replaced: Mask  # Invalid, and rightly so.


@dataclass(frozen=True)
class _Regression:
    """The frame's detail on the scene's: for each cell, over a square of cells around it."""

    enough: Mask
    telling: Mask  # Rounding to bytes cannot have wiped the detail out.
    transmission: F64
    error: F64
    relative_scatter: F64  # The error without the rounding's share, over the transmission.
    correlation: F64
    found_over_noise: F64
    shade: F64

    @classmethod
    def of(cls, sums: F64, pool: int, *, shaded: bool = False) -> "_Regression":
        """With `shaded`, the scene is first dimmed as far as a shadow could explain the frame."""
        pooled = cv2.boxFilter(sums, -1, (pool, pool), normalize=False, borderType=cv2.BORDER_CONSTANT)
        count, unshaded, xy, ss, sy, yy, ww = np.moveaxis(pooled, 2, 0)
        xx, xy = (ss, sy) if shaded else (unshaded, xy)
        count, xx, yy, ww, unshaded = (np.maximum(total, 1e-6) for total in (count, xx, yy, ww, unshaded))
        noise, samples = ROUNDING_NOISE * ww, count / _DEPENDENT_PX
        residual = np.maximum(yy - xy * xy / xx, 0)
        return cls(
            enough=count >= _FEWEST_PX * pool,
            telling=np.maximum(xx, yy / 2) > _OVER_ROUNDING * noise,
            transmission=xy / xx,
            error=np.sqrt(np.maximum(residual, noise) / xx / samples),
            relative_scatter=np.sqrt(residual * xx / samples) / np.maximum(xy, 1e-9),
            correlation=xy / np.sqrt(xx * yy),
            found_over_noise=yy / noise,
            shade=np.sqrt(xx / unshaded),
        )

    def below(self, limit: float | F64) -> Mask:
        # A slope under 0 is no stronger evidence than 0: a ray that runs along a kerb can give any slope.
        most = np.maximum(self.transmission, 0) + _STANDARD_ERRORS * self.error
        return self.enough & self.telling & (most < limit)

    def above(self, limit: float | F64) -> Mask:
        # Rounding can wipe out faint detail, but it cannot invent it, so here only the scatter counts.
        least = np.maximum(self.transmission, 0) * (1 - _STANDARD_ERRORS * self.relative_scatter)
        return self.enough & (least > limit)

    def alike(self, steepest: float = _STEEPEST) -> Mask:
        """A vivid texture can reach any slope by chance, but hardly this correlation with a slope near 1."""
        sure = self.relative_scatter < 1 / _BEYOND_CHANCE
        return self.enough & sure & (self.correlation > 0.6) & (self.transmission < steepest)

    def foreign(self) -> Mask:
        """Plenty of detail, and none of it the scene's."""
        return self.enough & (self.correlation < 0.2) & (self.found_over_noise > 4)


def _zones(mask: Mask, unjudged: Mask, rim_px: int) -> U8:
    zones = np.full(mask.shape, _VALID, np.uint8)
    for zone, pixels in (
        (_OUTSIDE_EDGE, grown(mask, rim_px)),
        (_UNJUDGED, grown(mask, _GUARD_PX)),
        (_INSIDE_EDGE, shrunk(mask, _GUARD_PX)),
        (_INVALID, shrunk(mask, rim_px)),
        (_UNJUDGED, unjudged),
    ):
        np.copyto(zones, zone, where=pixels)
    return zones


def _pixels(zones: U8, cells: NDArray[np.bool_]) -> Mask:
    """The pixels of the chosen (zone, row, column) cells."""
    pixels = np.zeros(zones.shape, np.bool_)
    for zone in np.flatnonzero(cells.any(axis=(1, 2))):
        spread = cells[zone].repeat(CELL_PX, axis=1).repeat(CELL_PX, axis=0)
        pixels |= spread[: zones.shape[0], : zones.shape[1]] & (zones == zone)
    return pixels


def contradictions(detail: Detail, mask: Mask, unjudged: Mask, convention: Convention) -> Contradictions:
    """Test every part of the mask, and of what it leaves valid, except the pixels `unjudged`."""
    whole, shape = mask.shape, detail.found.shape
    empty, mask, unjudged = not mask.any(), mask[detail.window], unjudged[detail.window]
    # A mask that begins at a low opacity takes in the faint fringe, through which the scene shows.
    if convention.least_opacity < 0.5 and not convention.veil:
        fringe_px = _FRINGE_REFERENCE_PX * whole[0] / REFERENCE_HEIGHT
        unjudged = unjudged | (mask & ~shrunk(mask, math.ceil(fringe_px * (1 - convention.least_opacity))))
    # A layer that dims a highlight lets the camera record more of its detail than the scene's picture has.
    unjudged = unjudged | (detail.highlights if convention.veil else detail.highlights & mask)
    rim_px = _RIM_PX if detail.step == 1 else _COARSE_RIM_PX
    zones = _zones(at_size(mask, shape), at_size(unjudged, shape), rim_px)
    sums = cell_sums(zones, len(_POOLS) + 1, (detail.expected, detail.found, detail.weight, detail.shade))
    # A shadow excuses a valid pixel, but accuses no invalid one.
    fits = {
        zone: {pool: _Regression.of(sums[zone], pool, shaded=zone <= _OUTSIDE_EDGE) for pool in pools}
        for zone, pools in _POOLS.items()
    }
    least, most = 1 - max(convention.most_opacity, 0.5), 1 - max(convention.least_opacity, 0.5)
    hidden_below, untouched_above = least * (1 - _HIDDEN_MARGIN), most + (1 - most) * _UNTOUCHED_MARGIN
    if veil := convention.veil:
        least, most = veil.least_valid / detail.gain, veil.most_invalid / detail.gain
        hidden_below, untouched_above = least * (1 - _VEIL_MARGIN), most * (1 + _VEIL_MARGIN)
    haze_alone = bool(veil and veil.alone and not veil.thick)
    steepest = np.inf if veil else _STEEPEST
    hidden, foreign, untouched, shaded, replaced = cells = np.zeros((5, *sums.shape[:3]), np.bool_)
    for zone in (_INSIDE_EDGE, _INVALID):
        for pool, fit in fits[zone].items():
            showing = fit.above(untouched_above) & fit.alike(steepest) & ~fits[zone][1].below(most)
            if showing.any() and not veil:
                showing &= fit.above(untouched_above * _lift(sums, pool))
            untouched[zone] |= showing

    solid = detail.pasted_into or convention.objects_only  # Nothing smooth or see-through adds detail.
    # An object that is about half faded in has little or no mask, so its own detail proves nothing.
    if empty:
        fading = convention.most_opacity > 0.5 and not _surely_opaque(sums[_VALID])
    else:
        see_through = _together(sums[_INSIDE_EDGE:]).above(_SOLID_BELOW).item() and not untouched.any()
        fading = convention.most_opacity > 0.5 or (solid and see_through)
    if not veil and (fading or detail.faint or convention.chained):
        hidden_below = min(hidden_below, _SOLID_BELOW)
    for zone in (_VALID, _OUTSIDE_EDGE):
        # Where a gain was fitted or is loosely known, one cell does not outweigh those around it.
        doubted = ~fits[zone][3].above(least) | haze_alone
        for fit in fits[zone].values():
            hidden[zone] |= doubted & fit.below(hidden_below)
            if solid:  # Darkness with foreign detail is no shadow, and so no excuse.
                opaque = fit.below(hidden_below / fit.shade) if fading else True
                foreign[zone] |= doubted & fit.foreign() & opaque

    if veil and haze_alone:
        hidden[_OUTSIDE_EDGE], untouched[_INSIDE_EDGE] = np.logical_or(
            (hidden[_OUTSIDE_EDGE], untouched[_INSIDE_EDGE]), _misplaced_soft_edge(sums, zones, veil)
        )
    inside = fits[_INVALID]
    replaced[_INVALID] = inside[1].below(hidden_below) | inside[3].below(hidden_below)
    if solid and not fading:
        shaded[_INVALID] = inside[1].alike() & (inside[1].correlation > _ONLY_DIMMED) & ~untouched[_INVALID]
    found = (placed(at_size(_pixels(zones, chosen), mask.shape), detail.window, whole) for chosen in cells)
    return Contradictions(*found)


def _misplaced_soft_edge(sums: F64, zones: U8, veil: Veil) -> tuple[Mask, Mask]:
    """The cells in which the edge of a mask lies too far in, and those in which it lies too far out.

    Defocused drops fade too slowly for any one stretch of edge to tell. But along all of a right mask's edge
    the same share of the detail gets through, whichever way the edge faces.
    """
    rims = sums[[_INSIDE_EDGE, _OUTSIDE_EDGE]]
    along = rims[..., COUNT].sum(axis=0) >= _FEWEST_PX
    too_far_in, too_far_out = np.zeros((2, *along.shape), np.bool_)

    def at_edge(cells: Mask) -> tuple[float, float]:
        """The transmission, and its error. NaN if these cells are too few, or the edge is sharp."""
        inside, outside = (_together(rim[cells]) for rim in rims)
        if (
            np.count_nonzero(cells) < _FEWEST_EDGE_CELLS
            or outside.transmission - inside.transmission > _SOFT_RISE
        ):
            return np.nan, np.nan
        errors = np.hypot(inside.error, outside.error).item() / 2
        return (inside.transmission + outside.transmission).item() / 2, _STANDARD_ERRORS * errors

    through, error = at_edge(along)
    valid = _Regression.of(sums[_VALID], 3)
    known = valid.transmission[valid.enough & (valid.error < _VEIL_MARGIN)]
    clear = min(np.percentile(known, _CLEAR_PERCENTILE), 1) if known.size >= _FEWEST_EDGE_CELLS else 0
    least = max(veil.least_valid, veil.at_edge * _HAZE_UNEVENNESS * clear)
    too_far_in |= along & (through + error < least * (1 - _VEIL_MARGIN))
    too_far_out |= along & (through - error > veil.most_invalid * (1 + _VEIL_MARGIN / 2))
    fine = resized(
        (zones >= _INSIDE_EDGE).view(np.uint8) * np.uint8(255), (4 * len(along), 4 * along.shape[1])
    )
    down, across = (resized(cv2.Sobel(fine, cv2.CV_32F, dx, 1 - dx), along.shape) for dx in (0, 1))
    for this, other in ((down, across), (across, down)):
        for sign in (1, -1):
            facing, opposite = (
                along & (sign * this > np.abs(other) / 3),
                along & (-sign * this > np.abs(other) / 3),
            )
            (here, error), (there, other_error) = at_edge(facing), at_edge(opposite)
            if there - here > _MOST_IMBALANCE + np.hypot(error, other_error):
                too_far_in, too_far_out = too_far_in | facing, too_far_out | opposite
    return too_far_in, too_far_out


def _lift(sums: F64, pool: int) -> F64:
    """How much stronger than expected the detail is in the valid pixels around each cell; at least 1.

    Rain lifts the shadows from a sunny road, by up to four times, and its ripples keep the gain from being
    fitted there. A quarter of such detail would pass for all of it.
    """
    beside = _Regression.of(sums[_VALID] + sums[_OUTSIDE_EDGE], max(pool, 3))
    return np.where(beside.above(0), np.maximum(beside.transmission, 1), 1)


def _together(sums: F64, *, shaded: bool = False) -> _Regression:
    """One regression over all these cells."""
    return _Regression.of(sums.reshape(1, -1, sums.shape[-1]).sum(axis=1, keepdims=True), 1, shaded=shaded)


def _surely_opaque(sums: F64) -> bool:
    """Whether the cells that have far more detail than the scene, taken together, let none of it through."""
    vivid = _together(sums[sums[..., YY] > _VIVID * sums[..., XX]], shaded=True)
    return bool(vivid.below(_FADED_LEAVES / vivid.shade).item())
