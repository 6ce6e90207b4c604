"""The sensor's noise, as a pattern of unit deviation that is fixed for each scene."""

from functools import cache

import numpy as np

from corruptions.core.arrays import F32, I64
from corruptions.core.seeding import Rng
from corruptions.imaging.filters import blur

TILE_PX = 256
# Demosaicing spreads each photosite's noise over its neighbours, and over the three channels.
_SPREAD_PX, _SHARED, _OWN = 0.7, 0.87, 0.5
_TO_UNIT_DEVIATION = 8.5  # Of uniform noise after that spread.


@cache
def noise_tile() -> F32:
    """(rows, 3, columns)."""
    white = (Rng("sensor noise").randoms(TILE_PX, TILE_PX, 4) - 0.5).astype(np.float32)
    spread = blur(white, _SPREAD_PX) * np.float32(_TO_UNIT_DEVIATION)
    mixed = np.float32(_SHARED) * spread[..., 3:] + np.float32(_OWN) * spread[..., :3]
    return np.ascontiguousarray(mixed.transpose(0, 2, 1))


def tile_shifts(scene_id: str, columns: int) -> I64:
    """How far down the tile is shifted in each strip of the frame, so that it does not repeat across."""
    return (Rng("sensor noise", scene_id).randoms(columns // TILE_PX + 1) * TILE_PX).astype(np.int64)
