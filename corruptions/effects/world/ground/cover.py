"""Which part of the ground is covered, below the level at which all of it is.

Each place has a fixed onset: patchy noise, earlier on sidewalks and towards the sides. A share covers the
places whose onset lies under a threshold, so every share's region holds the smaller ones.
"""

import numpy as np

from corruptions.core.arrays import F32, U8
from corruptions.core.classes import SIDEWALK, paved
from corruptions.core.seeding import Rng
from corruptions.effects.world.ground.patterns import mottle
from corruptions.effects.world.ground.view import View
from corruptions.imaging.filters import blur

_EVERYWHERE = 1000.0
_LENGTHENED = 2.5  # Traffic draws patches out along the street.


def _overhung(onset: F32, grid: View, standing_m: float) -> F32:
    """For each cell, the earliest onset among the places whose plants reach up into it."""
    rows = np.arange(len(onset))
    reach = grid.dips()[:, 0] * (standing_m / max(grid.camera.height_m - standing_m, 0.25))
    below = (np.minimum(rows + part * reach, rows[-1]).astype(np.int64) for part in (0, 0.3, 0.6, 0.9, 1.2))
    return np.minimum.reduce([onset[row] for row in below])


def cover_map(rng: Rng, cells: U8, grid: View, share: float, patch_m: float, standing_m: float) -> F32:
    """How far inside the cover each cell lies, if it is to hide about `share` of the paved pixels."""
    ground = paved(cells)
    if share >= 1 or not ground.any():
        return np.full(grid.shape, _EVERYWHERE if share >= 1 else -_EVERYWHERE, np.float32)
    onset = mottle(rng, grid, patch_m, _LENGTHENED) + 0.2 * mottle(rng, grid, patch_m / 6, _LENGTHENED)
    onset -= np.minimum(np.abs(grid.ground()[0]), 5.0) * 0.2
    onset -= blur((cells == SIDEWALK).astype(np.float32), 1.0, 1.5) * 0.5
    ranked = _overhung(onset, grid, standing_m)[ground]
    rank = int(share * ranked.size)
    return np.partition(ranked, rank)[rank] - onset
