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
from corruptions.effects.ground.view import FARTHEST_M, U32, View, gather, mix, pack, sample_words, unpack

SWELL_SHAPE: Shape = (512, 512)
SWELL_M = 32.0  # The side of the swells' tile.
_NODE_PX = 16  # Swells are smooth, so they are read only at every so many columns.
_SLICE_ROWS = 0.8  # The distance between slices, in the rows that it would span on flat ground.
_LEVELS = 5
_HEIGHT, _SLOPE_X, _SLOPE_Z, _BEND_X, _BEND_Z, _STRENGTH = range(6)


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
        [swell_m, across * (127 / steepest), along * (127 / steepest), *bends, strength], axis=-1
    )
    return Relief(tuple(levels), size_m, height_m, steepest, swells)


@helper
def _swell_at(swells: F32, x: float, z: float, out: F32) -> None:
    left, near = np.floor(x), np.floor(z)
    s, t = np.float32(x - left), np.float32(z - near)
    last = swells.shape[0] - 1
    i, j, k, m = int(left) & last, int(near) & last, (int(left) + 1) & last, (int(near) + 1) & last
    for c in range(6):
        first = swells[j, i, c] + s * (swells[j, k, c] - swells[j, i, c])
        out[c] = first + t * (swells[m, i, c] + s * (swells[m, k, c] - swells[m, i, c]) - first)


@helper
def _byte(value: float) -> int:
    return np.int64(min(max(value, np.float32(0)), np.float32(255)))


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
    texels_z, texels_x = 256 * tile.shape[0] / tile_form[0], 256 * tile.shape[1] / tile_form[1]
    per_height_byte, per_metre = np.float32(tile_form[2] / 127), swells.shape[0] / SWELL_M
    columns = facets.shape[1]
    nodes = np.empty((columns // _NODE_PX + 2, 6), np.float32)
    rows, lanes = np.empty(columns, np.float32), np.empty(columns, np.int64)
    for z in distances:
        metres_per_px = z / view.fx
        start_x, start_z = origin[0] + origin[2] * z - view.u0 * metres_per_px, origin[1] + z
        for n in range(nodes.shape[0]):
            x = start_x + n * _NODE_PX * metres_per_px
            _swell_at(swells, x * per_metre, start_z * per_metre, nodes[n])
        flat_row, rows_per_m = (
            np.float32(view.horizon_v + view.fy * view.height_m / z),
            np.float32(view.fy / z),
        )
        shadow_m, shadow_drop = np.float32(-9), np.float32(sun_slope * metres_per_px)
        for n in range(nodes.shape[0] - 1):
            a, b = nodes[n], nodes[n + 1]
            x = int((start_x + n * _NODE_PX * metres_per_px + a[_BEND_X]) * texels_x)
            y = int((start_z + a[_BEND_Z]) * texels_z)
            step_x = int((metres_per_px + (b[_BEND_X] - a[_BEND_X]) / _NODE_PX) * texels_x)
            step_y = int((b[_BEND_Z] - a[_BEND_Z]) / _NODE_PX * texels_z)
            height, slope_x, slope_z, strength = a[_HEIGHT], a[_SLOPE_X], a[_SLOPE_Z], a[_STRENGTH]
            rise, turn_x = b[_HEIGHT] - height, b[_SLOPE_X] - slope_x
            turn_z, fade = b[_SLOPE_Z] - slope_z, b[_STRENGTH] - strength
            for k in range(min(_NODE_PX, columns - n * _NODE_PX)):
                t = np.float32(k) * np.float32(1 / _NODE_PX)
                fine = sample_words(tile, x + k * step_x, y + k * step_y)
                weight = strength + t * fade
                height_m = height + t * rise + weight * per_height_byte * np.float32((fine >> 48) - 128)
                across = slope_x + t * turn_x + weight * np.float32((fine & 255) - 128) + np.float32(128.5)
                along = (
                    slope_z + t * turn_z + weight * np.float32(((fine >> 32) & 255) - 128) + np.float32(128.5)
                )
                shadow_m = max(shadow_m - shadow_drop, height_m)
                sunlit = _byte(np.float32(255) - (shadow_m - height_m) * np.float32(255 / 0.012))
                u = np.uint64(n * _NODE_PX + k)
                lanes[u] = _byte(across) | (fine & 0xFF0000) | (_byte(along) << 32) | (sunlit << 48)
                rows[u] = flat_row - rows_per_m * height_m
        for u in range(columns):
            row, below = rows[u], skyline[u]
            if row < below:
                per_row = np.float32(256) / (below - row)
                for v in range(max(int(np.ceil(row)), 0), min(int(np.ceil(below)), facets.shape[0])):
                    share = int((np.float32(v) - row) * per_row)
                    facets[np.uint64(v), u] = gather(mix(lanes[u], previous[u], share))
                skyline[u] = row
            previous[u] = lanes[u]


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
    distances = scale / (below - _SLICE_ROWS * np.arange(int((below - end) / _SLICE_ROWS) + 1))
    texels_per_slice = (
        _SLICE_ROWS * distances * distances / scale * (len(relief.levels[0]) / relief.size_m[0])
    )
    starts = np.searchsorted(texels_per_slice, [0] + [3 << level for level in range(_LEVELS - 1)] + [np.inf])

    facets = np.full((view.rows, view.columns), 0xFF808080, np.uint32)
    skyline, previous = np.full(view.columns, view.rows, np.float32), np.zeros(view.columns, np.int64)
    origin = (1000 * rng.random(), 1000 * rng.random(), 0.8 * rng.random() - 0.4)
    form = (*relief.size_m, relief.height_m)
    for tile, (start, stop) in zip(relief.levels, pairwise(starts), strict=True):
        part = distances[start:stop]
        _trace_slices(facets, skyline, previous, part, view, tile, relief.swells, form, origin, sun_slope)
    return facets
