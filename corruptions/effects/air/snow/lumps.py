"""The noise that gives snow its drifts, clods and crumbs."""

from functools import cache

import numpy as np

from corruptions.core.arrays import F32
from corruptions.core.jit import helper
from corruptions.core.seeding import Rng
from corruptions.imaging.noise import tiling_noise

_TILE, _TEXELS_PER_LUMP = 256, 4.0


@cache
def lumps() -> F32:
    """A tile of noise of unit variance."""
    cells = int(_TILE / _TEXELS_PER_LUMP)
    return tiling_noise(Rng("snow", "lumps"), (_TILE, _TILE), (cells, cells - 3), 2, 0.55)


def clumps_on(grid: tuple[int, int], rng: Rng) -> F32:
    """Noise in lumps a few cells wide, and flatter than that."""
    rows, columns = (
        np.arange(size) * pace + rng.integer(0, 255) for size, pace in zip(grid, (3, 2), strict=True)
    )
    return lumps().take(rows, axis=0, mode="wrap").take(columns, axis=1, mode="wrap")


@helper
def lumps_in_row(tile: F32, first: float, step: float, down: float, out: F32) -> None:
    """The tile along a row, whose first cell, step and place down are in lumps. Too fine a one fades."""
    strength = np.float32(min(max(1.6 - 1.3 * step, 0.0), 1.0))
    y, line = down * _TEXELS_PER_LUMP, np.empty(_TILE + 1, np.float32)
    top, low = int(np.floor(y)), np.float32(y - np.floor(y))
    above, below = tile[top % _TILE], tile[(top + 1) % _TILE]
    for i in range(_TILE):
        line[i] = strength * (above[i] + low * (below[i] - above[i]))
    line[_TILE] = line[0]
    place, stride = (
        np.uint32(int(first * _TEXELS_PER_LUMP * 65536) & 0xFFFFFF),
        int(step * _TEXELS_PER_LUMP * 65536),
    )
    for u in range(out.size):
        at = np.uint32(place + u * stride)
        texel, far = np.uint32((at >> 16) & (_TILE - 1)), np.float32(at & 0xFFFF) * np.float32(1 / 65536)
        out[u] = line[texel] + far * (line[np.uint32(texel + 1)] - line[texel])
