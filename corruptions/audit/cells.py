"""Regressions of a frame's fine detail on its scene's, on either side of a mask.

The frame is cut into cells, and each cell into four zones: the valid and the invalid pixels, along the mask's
edge and away from it. No regression mixes zones, so a right mask leaks nothing across its edge.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from corruptions.audit.bands import CELL_PX, ROUNDING_NOISE
from corruptions.audit.patches import DEPENDENT_PX
from corruptions.audit.regions import dilated, eroded
from corruptions.core.arrays import F64, U8, Mask

UNJUDGED, VALID, OUTSIDE_EDGE, INSIDE_EDGE, INVALID = range(5)
_GUARD_PX = 1  # Detail is measured over 3x3 pixels, so those beside the edge see both sides.
FEWEST_PX = 48  # For one regression.
FEWEST_EDGE_CELLS = 40  # For an edge to be judged as a whole.
_OVER_ROUNDING = 2.0
STEEPEST = 1.6
VEIL_MARGIN = 0.04  # No gain is fitted under a veil, so there is none of its error.
STANDARD_ERRORS = 3.0
_BEYOND_CHANCE = 7.0  # In standard errors. A dataset has tens of millions of cells.


@dataclass(frozen=True)
class Regression:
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
    def of(cls, sums: F64, pool: int, *, shaded: bool = False) -> "Regression":
        """With `shaded`, the scene is first dimmed as far as a shadow could explain the frame."""
        pooled = cv2.boxFilter(sums, -1, (pool, pool), normalize=False, borderType=cv2.BORDER_CONSTANT)
        count, unshaded, xy, ss, sy, yy, ww = np.moveaxis(pooled, 2, 0)
        xx, xy = (ss, sy) if shaded else (unshaded, xy)
        count, xx, yy, ww, unshaded = (np.maximum(total, 1e-6) for total in (count, xx, yy, ww, unshaded))
        noise, samples = ROUNDING_NOISE * ww, count / DEPENDENT_PX
        residual = np.maximum(yy - xy * xy / xx, 0)
        return cls(
            enough=count >= FEWEST_PX * pool,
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
        most = np.maximum(self.transmission, 0) + STANDARD_ERRORS * self.error
        return self.enough & self.telling & (most < limit)

    def above(self, limit: float | F64) -> Mask:
        # Rounding can wipe out faint detail, but it cannot invent it, so here only the scatter counts.
        least = np.maximum(self.transmission, 0) * (1 - STANDARD_ERRORS * self.relative_scatter)
        return self.enough & (least > limit)

    def alike(self, steepest: float = STEEPEST) -> Mask:
        """A vivid texture can reach any slope by chance, but hardly this correlation with a slope near 1."""
        sure = self.relative_scatter < 1 / _BEYOND_CHANCE
        return self.enough & sure & (self.correlation > 0.6) & (self.transmission < steepest)

    def foreign(self) -> Mask:
        """Plenty of detail, and none of it the scene's."""
        return self.enough & (self.correlation < 0.2) & (self.found_over_noise > 4)


def zones_of(mask: Mask, unjudged: Mask, rim_px: int) -> U8:
    zones = np.full(mask.shape, VALID, np.uint8)
    for zone, pixels in (
        (OUTSIDE_EDGE, dilated(mask, rim_px)),
        (UNJUDGED, dilated(mask, _GUARD_PX)),
        (INSIDE_EDGE, eroded(mask, _GUARD_PX)),
        (INVALID, eroded(mask, rim_px)),
        (UNJUDGED, unjudged),
    ):
        np.copyto(zones, zone, where=pixels)
    return zones


def pixels_of_cells(zones: U8, cells: NDArray[np.bool_]) -> Mask:
    """The pixels of the chosen (zone, row, column) cells."""
    pixels = np.zeros(zones.shape, np.bool_)
    for zone in np.flatnonzero(cells.any(axis=(1, 2))):
        spread = cells[zone].repeat(CELL_PX, axis=1).repeat(CELL_PX, axis=0)
        pixels |= spread[: zones.shape[0], : zones.shape[1]] & (zones == zone)
    return pixels


def together(sums: F64, *, shaded: bool = False) -> Regression:
    """One regression over all these cells."""
    return Regression.of(sums.reshape(1, -1, sums.shape[-1]).sum(axis=1, keepdims=True), 1, shaded=shaded)
