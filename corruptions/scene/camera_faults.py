"""A camera's blur, edge sharpening and grain, read from some rows of one 8-bit channel."""

import math

import numpy as np
from numpy.typing import NDArray

from corruptions.core.ranks import quantile

Rows = NDArray[np.int16]

# A resampled or rendered sprite is already this soft, in square pixels.
_SPRITE_VARIANCE = 0.25
# Demosaicing spreads noise over neighbours, which hides some of it from a second difference, and the calmer
# stretches are calmer by chance too.
_GRAIN_MISSED = 1.25
_SIDE = 4  # Pixels on either side of an edge.
_FEWEST_EDGES = 30


def _edges(rows: Rows) -> NDArray[np.float32]:
    """The profiles across strong edges, each rising from 0 to 1."""
    if rows.shape[1] < 2 * _SIDE:
        return np.zeros((0, 2 * _SIDE), np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(rows, 2 * _SIDE, axis=1)
    steps = np.abs(np.diff(rows, axis=1))[:, _SIDE - 2 : rows.shape[1] - _SIDE + 1]
    peak = (steps[:, 1:-1] >= np.maximum(steps[:, :-2], steps[:, 2:])) & (steps[:, 1:-1] > 6)
    profiles = windows[peak].astype(np.float32)
    rise = profiles[:, -1:] - profiles[:, :1]
    strong = np.abs(rise[:, 0]) > 30
    return (profiles - profiles[:, :1])[strong] / rise[strong]


def blur_and_sharpening(rows: Rows) -> tuple[float, float]:
    """The sigma of the sharper edges in pixels, and how far they overshoot as a share of their step."""
    edges = _edges(rows)
    slopes = edges[:, _SIDE] - edges[:, _SIDE - 1]
    slope = quantile(slopes, 0.7, 0.5)
    # A Gaussian edge's slope is 0.4 / sigma. Pixels, and the step between two, add a variance of 1/6.
    sigma = 0.4 / min(max(slope, 0.15), 1.0)
    sharp = edges[slopes >= quantile(slopes, 0.5)]
    # Texture beside an edge goes either way, and a halo only one, so the median keeps the halo.
    beyond = [quantile(sharp[:, _SIDE + k] - sharp[:, _SIDE - 1 - k], 0.5, 1.0) - 1 for k in (1, 2)]
    overshoot = max(beyond) / 2 if len(sharp) >= _FEWEST_EDGES else 0.0
    return math.sqrt(max(sigma * sigma - 1 / 6 - _SPRITE_VARIANCE, 0.09)), min(max(overshoot, 0.0), 0.25)


def grain(rows: Rows) -> float:
    """The noise in 8-bit steps, from the calmer stretches of 32 pixels that are not clipped."""
    bend = (2 * rows[:, 2:-2] - rows[:, :-4] - rows[:, 4:]).astype(np.int32)
    usable = bend.shape[1] // 32 * 32
    energy = (bend * bend)[:, :usable].reshape(-1, 32).sum(axis=1)
    return min(_GRAIN_MISSED * math.sqrt(quantile(energy[energy > 0], 0.2) / (32 * 6)), 8.0)
