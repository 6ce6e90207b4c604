"""Which part of the ground is covered, below the level at which all of it is.

Each place has a fixed onset: patchy noise, earlier on sidewalks and towards the sides. A share covers the places
whose onset lies under a threshold, so every share's region holds the smaller ones.
"""

from dataclasses import dataclass

import numpy as np

from corruptions.core.arrays import F32, F64, U8
from corruptions.core.classes import SIDEWALK, paved
from corruptions.core.filters import blur, resize
from corruptions.core.jit import kernel
from corruptions.core.seeding import Rng
from corruptions.effects.ground.patterns import grain, mottle_view, whole
from corruptions.effects.ground.view import U32, View, unit


@dataclass(frozen=True)
class Cover:
    """How far inside the covered region each cell of a coarse grid lies; negative outside it."""

    depth: F32

    def at(self, view: View, u: F64, v: F64) -> F32:
        """The depth at pixels of a view, or at the nearest ones for those outside it."""
        rows, columns = self.depth.shape
        row, column = whole(v * (rows / view.rows)), whole(u * (columns / view.columns))
        return self.depth[np.clip(row, 0, rows - 1), np.clip(column, 0, columns - 1)]

    def cut(self, canvas: U32, fraying: float) -> None:
        """Set a canvas's coverage. `fraying` is the depth over which its edge breaks up into grains."""
        _cut(canvas, resize(self.depth, (canvas.shape[0], canvas.shape[1])), grain(), fraying)


@kernel
def _cut(canvas: U32, depth: F32, grains: F32, fraying: float) -> None:
    half, steepness = np.float32(fraying / 2), np.float32(1 / (0.06 + fraying))
    for v in range(canvas.shape[0]):
        rough = grains[v % grains.shape[0]]
        for u in range(canvas.shape[1]):
            inside = depth[v, u] - half * abs(rough[u & 4095] + np.float32(1))
            coverage = (
                np.uint32(np.float32(150) + np.float32(105) * unit(inside * steepness)) if inside > 0 else 0
            )
            canvas[v, u] = (canvas[v, u] & 0xFFFFFF) | (coverage << 24)


def _overhung(onset: F32, grid: View, standing_m: float) -> F32:
    """For each cell, the earliest onset among the places whose plants reach up into it."""
    rows = np.arange(grid.rows)
    reach = (rows - grid.horizon_v) * (standing_m / max(grid.height_m - standing_m, 0.25))
    earliest = onset
    for part in (0.25, 0.5, 0.75, 1.0):
        earliest = np.minimum(earliest, onset[np.minimum(whole(rows + part * reach), grid.rows - 1)])
    return earliest


def partial_cover(rng: Rng, cells: U8, grid: View, share: float, patch_m: float, standing_m: float) -> Cover:
    """The cover that hides about `share` of the ground's pixels, with things this tall standing on it."""
    x, _ = grid.ground()
    onset = mottle_view(rng, grid, patch_m) + 0.13 * mottle_view(rng, grid, patch_m / 7)
    onset -= (np.minimum(np.abs(x), 5.0) * 0.2).astype(np.float32)
    onset -= blur((cells == SIDEWALK).astype(np.float32), 1.0, 3.0) * 0.5
    ranked = (_overhung(onset, grid, standing_m) if standing_m else onset)[paved(cells)]
    if not ranked.size:
        return Cover(np.full_like(onset, -1))
    rank = int(share * ranked.size)
    return Cover(float(np.partition(ranked, rank)[rank]) - onset)
