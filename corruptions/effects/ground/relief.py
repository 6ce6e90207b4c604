"""Uneven surfaces in perspective: dunes, drifts and waves that hide what lies behind them.

A surface is a fine repeating tile on broad swells. It is cut into slices of constant distance, from near to far,
and each slice shows only where it rises above all nearer ones. The swells also bend and fade the tile, which
hides its repetition. The result holds facets, not colours: see `trace`.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from corruptions.core.arrays import F32, F64, I64
from corruptions.core.jit import helper, kernel
from corruptions.core.seeding import Rng
from corruptions.effects.ground.patterns import Shape, noise, slopes, to_bytes
from corruptions.effects.ground.view import (
    FARTHEST_M,
    U32,
    View,
    gather,
    mix,
    pack,
    sample_words,
    spread,
    unpack,
)

SWELL_SHAPE: Shape = (256, 256)
SWELL_M = 32.0  # The side of the swells' tile.
_PENUMBRA_M = 0.01  # How far under the edge of a shadow it is complete.
_NODE_PX = 8  # Swells are smooth, so they are read only at every so many columns.
_FAR_M = 13.0
_SLICE_ROWS = 1.0  # The distance between slices, in the rows that it would span on flat ground.
_LEVELS = 6
_HEIGHT, _SLOPE_X, _SLOPE_Z, _STRENGTH, _BEND_X, _BEND_Z = range(6)


@dataclass(frozen=True)
class Relief:
    """A surface, ready to trace."""

    # Slope to the right, slope away, tone and height as bytes; each level halves the rows of the one before.
    levels: tuple[U32, ...]
    size_m: tuple[float, float]  # Of that tile, (along, across).
    height_m: float  # What its highest byte stands for.
    steepest: float  # Likewise for slopes.
    swells: F32  # (rows, columns, 6), by the indices above.


def _halved(tile: U32, level: int) -> U32:
    """Perspective shrinks depth twice as fast as width, so columns are halved at every other level only."""
    values = unpack(tile).astype(np.uint16)
    values = (values[::2] + values[1::2] + 1) >> 1
    if level % 2 == 0:
        values = (values[:, ::2] + values[:, 1::2]) >> 1
    return pack(values.astype(np.uint8))


def build_relief(
    rng: Rng,
    *,
    fine_m: F32,
    tone: F32,
    size_m: tuple[float, float],
    swell_m: F32,
    strength: F32,
    steepest: float,
) -> Relief:
    """A surface from the heights and tones (-1 to 1) of its tile, its swells, and the tile's strength on them."""
    height_m = float(np.abs(fine_m).max())
    across, along = slopes(fine_m, size_m)
    channels = (across / steepest, along / steepest, tone, fine_m / height_m)
    levels = [pack(np.stack([to_bytes(channel) for channel in channels], axis=-1))]
    for level in range(1, _LEVELS):
        levels.append(_halved(levels[-1], level))
    across, along = slopes(swell_m, (SWELL_M, SWELL_M))
    bends = [noise(rng, SWELL_SHAPE, (11, 11)) * 0.3 for _ in range(2)]
    swells = np.stack(
        [swell_m, across * (127 / steepest), along * (127 / steepest), strength, *bends], axis=-1
    )
    return Relief(tuple(levels), size_m, height_m, steepest, swells)


@helper
def _swell_at(swells: F32, x: float, z: float, nodes: F32, n: int) -> None:
    left, near = np.floor(x), np.floor(z)
    s, t = np.float32(x - left), np.float32(z - near)
    last = swells.shape[0] - 1
    i, j, k, m = int(left) & last, int(near) & last, (int(left) + 1) & last, (int(near) + 1) & last
    for c in range(6):
        first = swells[j, i, c] + s * (swells[j, k, c] - swells[j, i, c])
        nodes[n, c] = first + t * (swells[m, i, c] + s * (swells[m, k, c] - swells[m, i, c]) - first)


@helper
def _byte(value: float) -> int:
    return np.int32(min(max(value, np.float32(0)), np.float32(255)))


@helper
def _read_tile(
    tile: U32, nodes: F32, start: tuple[float, float], step_m: float, size_m: tuple[float, float], out: U32
) -> None:
    """The tile along a slice, bent by the swells."""
    per_z, per_x = 256 * tile.shape[0] / size_m[0], 256 * tile.shape[1] / size_m[1]
    for n in range(len(nodes) - 1):
        x = int((start[0] + n * _NODE_PX * step_m + nodes[n, _BEND_X]) * per_x)
        z = int((start[1] + nodes[n, _BEND_Z]) * per_z)
        step_x = int((step_m + (nodes[n + 1, _BEND_X] - nodes[n, _BEND_X]) / _NODE_PX) * per_x)
        step_z = int((nodes[n + 1, _BEND_Z] - nodes[n, _BEND_Z]) / _NODE_PX * per_z)
        for k in range(_NODE_PX):
            out[np.uint64(n * _NODE_PX + k)] = gather(sample_words(tile, x + k * step_x, z + k * step_z))


@helper
def _add_swells(nodes: F32, height_per_byte: float, words: U32, heights_m: F32, smooth: F32) -> None:
    """Turn a slice's tile words into slopes and tone, and give its heights."""
    for c in range(4):
        for n in range(len(nodes) - 1):
            first, step = nodes[n, c], (nodes[n + 1, c] - nodes[n, c]) * np.float32(1 / _NODE_PX)
            for k in range(_NODE_PX):
                smooth[c, np.uint64(n * _NODE_PX + k)] = first + np.float32(k) * step
    middle = np.float32(128)
    for u in range(words.size):
        word, strength = np.int32(words[u]), smooth[_STRENGTH, u]
        across = smooth[_SLOPE_X, u] + strength * (np.float32(word & 255) - middle) + np.float32(128.5)
        along = smooth[_SLOPE_Z, u] + strength * (np.float32((word >> 8) & 255) - middle) + np.float32(128.5)
        heights_m[u] = smooth[_HEIGHT, u] + strength * np.float32(height_per_byte) * (
            np.float32((word >> 24) & 255) - middle
        )
        words[u] = _byte(across) | _byte(along) << 8 | (word & 0xFF0000)


@kernel
def _trace_slices(
    facets: U32,
    skyline: F32,
    previous: I64,
    distances: F64,
    view: View,
    tile: U32,
    swells: F32,
    tile_form: tuple[float, float, float],
    origin: tuple[float, float, float],
    sun_slope: float,
) -> None:
    """Draw slices. `skyline` and `previous` carry each column's highest row and last facet between calls."""
    nodes, per_metre = np.empty((view.columns // _NODE_PX + 2, 6), np.float32), len(swells) / SWELL_M
    width = (len(nodes) - 1) * _NODE_PX
    words, heights_m, smooth = (
        np.empty(width, np.uint32),
        np.empty(width, np.float32),
        np.empty((4, width), np.float32),
    )
    for z in distances:
        step_m = z / view.fx
        start = (origin[0] + origin[2] * z - view.u0 * step_m, origin[1] + z)
        for n in range(len(nodes)):
            _swell_at(swells, (start[0] + n * _NODE_PX * step_m) * per_metre, start[1] * per_metre, nodes, n)
        _read_tile(tile, nodes, start, step_m, (tile_form[0], tile_form[1]), words)
        _add_swells(nodes, tile_form[2] / 127, words, heights_m, smooth)
        flat_row, rows_per_m = (
            np.float32(view.horizon_v + view.fy * view.height_m / z),
            np.float32(view.fy / z),
        )
        shadow_m, shadow_drop = np.float32(-9), np.float32(sun_slope * step_m)
        for u in range(view.columns):
            shadow_m = max(shadow_m - shadow_drop, heights_m[u])
            sunlit = _byte(np.float32(255) - (shadow_m - heights_m[u]) * np.float32(255 / _PENUMBRA_M))
            lanes, row, below = (
                spread(words[u]) | np.int64(sunlit) << 48,
                flat_row - rows_per_m * heights_m[u],
                skyline[u],
            )
            if row < below:
                per_row = np.float32(256) / (below - row)
                for v in range(max(int(np.ceil(row)), 0), int(np.ceil(below))):
                    share = int((np.float32(v) - row) * per_row)
                    facets[np.uint64(v), u] = gather(mix(lanes, previous[u], share))
                skyline[u] = row
            previous[u] = lanes


def trace(relief: Relief, view: View, rng: Rng, sun_slope: float) -> U32:
    """The facet at each pixel, as bytes: slope to the right, slope away, tone, and how much the sun reaches it.

    Shadows fall to the right, from a sun whose rays drop by `sun_slope` per metre.
    """
    trough = min(float(relief.swells[::8, ::8, _HEIGHT].min()), 0.0)
    crest = max(float(relief.swells[::8, ::8, _HEIGHT].max()), 0.0) + relief.height_m
    # Start where even a trough lies under the frame; a crest there would hide what follows.
    below = (view.rows - view.horizon_v) * view.height_m / max(view.height_m - crest, 0.3) + 2
    scale = view.fy * view.height_m
    end = scale / (2 * FARTHEST_M) * view.height_m / (view.height_m - trough)
    # Far slices lie twice as close, or slanting ripples would weave a moire there.
    rows = below - _SLICE_ROWS / 2 * np.arange(int(2 * (below - end) / _SLICE_ROWS) + 1)
    distances = (scale / rows)[(np.arange(len(rows)) % 2 == 0) | (rows < scale / _FAR_M)]
    texels_per_row = distances * distances / scale * (len(relief.levels[0]) / relief.size_m[0])
    starts = np.searchsorted(texels_per_row, [0] + [2 << level for level in range(_LEVELS - 1)] + [np.inf])

    facets = np.full((view.rows, view.columns), 0xFF808080, np.uint32)
    skyline, previous = np.full(view.columns, view.rows, np.float32), np.zeros(view.columns, np.int64)
    origin = (1000 * rng.random(), 1000 * rng.random(), 0.8 * rng.random() - 0.4)
    form = (*relief.size_m, relief.height_m)
    for tile, (start, stop) in zip(relief.levels, pairwise(starts), strict=True):
        part = distances[start:stop]
        _trace_slices(facets, skyline, previous, part, view, tile, relief.swells, form, origin, sun_slope)
    return facets
