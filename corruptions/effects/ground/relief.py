"""Uneven surfaces in perspective: dunes, drifts and waves that hide what lies behind them.

A surface is a fine repeating tile on broad swells. It is cut into slices of constant distance, from near to
far, and each slice shows only where it rises above all nearer ones. The swells also bend and fade the tile,
which hides its repetition. The result holds facets, not colours: see `trace`.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import F32, F64
from corruptions.core.jit import helper, kernel
from corruptions.core.seeding import Rng
from corruptions.effects.ground.maps import unit
from corruptions.effects.ground.patterns import Shape, noise, slopes, to_bytes
from corruptions.effects.ground.view import FARTHEST_M, View
from corruptions.effects.ground.words import U32, byte, mean, mix, pack, to_byte, unpack

SWELL_SHAPE: Shape = (256, 256)
SWELL_M = 32.0  # The side of the swells' tile.
_PENUMBRA_M = 0.01  # How far under the edge of a shadow it is complete.
_NODES = 128  # Swells are smooth, so they are read only at so many places along a slice.
_STRONGEST = 1.4  # The most that swells may multiply the tile by.
_LEVELS = 6
_HEIGHT, _SLOPE_X, _SLOPE_Z, _STRENGTH, _BEND_X, _BEND_Z = range(6)


@dataclass(frozen=True)
class Relief:
    """A surface, ready to trace."""

    # Slope to the right, slope away, tone and height as bytes; each level halves the rows of the one before.
    # The first row and column are repeated at the end.
    levels: tuple[U32, ...]
    size_m: tuple[float, float]  # Of that tile, (along, across).
    height_m: float  # What its highest byte stands for.
    steepest: float  # Likewise for slopes.
    swells: F32  # (rows, columns, 6), by the indices above.


def _halved(tile: U32, level: int) -> U32:
    """Perspective shrinks depth twice as fast as width, so columns are halved at every other level only."""
    values = unpack(tile).astype(np.int16)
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
    """A surface from its tile's heights and tones (-1 to 1), its swells, and the tile's strength on them."""
    height_m = float(np.abs(fine_m).max())
    across, along = slopes(fine_m, size_m)
    channels = (across / steepest, along / steepest, tone, fine_m / height_m)
    levels = [pack(np.stack([to_bytes(channel) for channel in channels], axis=-1))]
    for level in range(1, _LEVELS):
        levels.append(_halved(levels[-1], level))
    across, along = slopes(swell_m, (SWELL_M, SWELL_M))
    bends = [noise(rng, SWELL_SHAPE, (11, 11)) * 0.3 for _ in range(2)]
    swells = np.stack(
        [
            swell_m,
            across * (127 / steepest),
            along * (127 / steepest),
            np.minimum(strength, _STRONGEST),
            *bends,
        ],
        axis=-1,
    )
    return Relief(
        tuple(np.pad(level, (0, 1), mode="wrap") for level in levels), size_m, height_m, steepest, swells
    )


@helper
def _read_swells(
    swells: F32, x_m: float, z_m: float, step_m: float, texels: tuple[float, float], nodes: F32
) -> None:
    """The swells at a slice's nodes. Bends become places on the tile, in 256ths of a texel."""
    last, per_m = len(swells) - 1, len(swells) / SWELL_M
    near = np.floor(z_m * per_m)
    t, front, back = np.float32(z_m * per_m - near), swells[int(near) & last], swells[(int(near) + 1) & last]
    for n in range(_NODES + 1):
        x = x_m + n * step_m
        left = np.floor(x * per_m)
        s, i, k = np.float32(x * per_m - left), np.uint64(int(left) & last), np.uint64((int(left) + 1) & last)
        for c in range(6):
            first = front[i, c] + s * (front[k, c] - front[i, c])
            nodes[c, n] = first + t * (back[i, c] + s * (back[k, c] - back[i, c]) - first)
        nodes[_BEND_X, n] = (x + nodes[_BEND_X, n]) * texels[1]
        nodes[_BEND_Z, n] = (z_m + nodes[_BEND_Z, n]) * texels[0]


@helper
def _between(nodes: F32, channel: int, n: int, t: np.float32) -> Any:
    return nodes[channel, n] + t * (nodes[channel, n + 1] - nodes[channel, n])


@helper
def _read_tile(
    tile: U32, nodes: F32, t: np.float32, pairs: NDArray[np.uint64], shares: U32, words: U32
) -> None:
    """The tile at the share `t` of the way from each node to the next."""
    last_row, last_column, flat = tile.shape[0] - 2, tile.shape[1] - 2, tile.ravel()
    for n in range(_NODES):
        x, z = np.int32(_between(nodes, _BEND_X, n, t)), np.int32(_between(nodes, _BEND_Z, n, t))
        words[n] = ((z >> 8) & last_row) * tile.shape[1] + ((x >> 8) & last_column)
        shares[n] = (x & 255) | (z & 255) << 8
    one, row = np.uint64(1), np.uint64(tile.shape[1])
    for n in range(_NODES):  # Each pair of neighbours is one load.
        at = np.uint64(words[n])
        pairs[0, n] = np.uint64(flat[at]) | np.uint64(flat[at + one]) << np.uint64(32)
        pairs[1, n] = np.uint64(flat[at + row]) | np.uint64(flat[at + row + one]) << np.uint64(32)
    for n in range(_NODES):
        near, far, right = pairs[0, n], pairs[1, n], np.uint32(shares[n] & 255)
        front = mix(np.uint32(near), np.uint32(near >> np.uint64(32)), right)
        back = mix(np.uint32(far), np.uint32(far >> np.uint64(32)), right)
        words[n] = mix(front, back, np.uint32(shares[n] >> 8))


@helper
def _add_swells(nodes: F32, t: np.float32, height_m: float, words: U32, heights_m: F32) -> None:
    """Turn tile words into slopes and tone, and give their heights. No word is left 0."""
    f = np.float32
    for n in range(_NODES):
        word, strength = words[n], _between(nodes, _STRENGTH, n, t)
        across = _between(nodes, _SLOPE_X, n, t) + strength * (byte(word, 0) - f(128)) + f(128.5)
        along = _between(nodes, _SLOPE_Z, n, t) + strength * (byte(word, 1) - f(128)) + f(128.5)
        heights_m[n] = _between(nodes, _HEIGHT, n, t) + strength * f(height_m / 127) * (
            byte(word, 3) - f(128)
        )
        words[n] = to_byte(across) | to_byte(along) << 8 | (word & 0xFF0000)


@helper
def _add_shadows(heights_m: F32, drop_m: float, words: U32, ridge: F32) -> None:
    """Set the top bytes to the sun's share. Its rays drop by `drop_m` from column to column."""
    f, phases = np.float32, len(words)
    drop, node_drop = f(drop_m), f(drop_m * phases)
    ridge[:] = -1e9
    for k in range(phases):
        for n in range(_NODES):
            ridge[n] = max(ridge[n], heights_m[k, n] + f(np.int32(n)) * node_drop + f(k) * drop)
    highest = f(-1e9)
    for n in range(_NODES):
        ridge[n], highest = highest, max(highest, ridge[n])
    for k in range(phases):
        for n in range(_NODES):
            level = heights_m[k, n] + f(np.int32(n)) * node_drop + f(k) * drop
            ridge[n] = max(ridge[n], level)
            words[k, n] |= to_byte(f(255) - (ridge[n] - level) * f(255 / _PENUMBRA_M)) << 24


@helper
def _show(words: U32, rows: F32, previous: U32, skyline: F32, work: U32) -> None:
    """For each column, the first row that this slice adds, plus 1 (or else 0), and its facet."""
    f = np.float32
    for n in range(_NODES):
        row, below = rows[n], skyline[n]
        v = max(np.ceil(row), f(0))
        work[0, n] = np.int32(v + f(1)) if v < below else 0
        between = np.int32(f(256) * unit((v - row) / max(below - row, f(1e-3))))
        crowding = np.int32(f(150) * unit(f(1.15) - abs(below - row)))
        work[1, n] = between | crowding << 16
    for n in range(_NODES):
        skyline[n] = min(skyline[n], rows[n])
    for n in range(_NODES):  # Slices that crowd into one row are averaged, and a row lies between two slices.
        before = previous[n]
        facet = mix(words[n], before, np.uint32(work[1, n] >> 16))
        previous[n], work[1, n] = facet, mix(facet, before, np.uint32(work[1, n] & 0xFFFF))


@kernel
def _trace_slices(
    shown: U32,
    skyline: F32,
    previous: U32,
    distances: F64,
    view: View,
    tile: U32,
    swells: F32,
    tile_form: tuple[float, float, float],
    origin: tuple[float, float, float],
    sun_slope: float,
) -> None:
    """Draw slices. `skyline` and `previous` carry each column's highest row and last facet between calls.

    Column `n * phases + k` of a slice is held at [k, n], so that each loop runs along the nodes in vectors.
    """
    f, phases = np.float32, len(skyline)
    nodes, work = np.empty((6, _NODES + 1), np.float32), np.empty((2, _NODES), np.uint32)
    pairs = np.empty((2, _NODES), np.uint64)
    words, heights_m, line = np.empty_like(previous), np.empty_like(skyline), np.empty(_NODES, np.float32)
    texels = (256 * (tile.shape[0] - 1) / tile_form[0], 256 * (tile.shape[1] - 1) / tile_form[1])
    for z in distances:
        step_m, rows_per_m = z / view.fx, f(view.fy / z)
        flat_row = f(view.horizon_v + view.fy * view.height_m / z)
        left_m = origin[0] + origin[2] * z - view.u0 * step_m
        _read_swells(swells, left_m, origin[1] + z, step_m * phases, texels, nodes)
        highest = f(-1e9)
        for n in range(_NODES + 1):
            highest = max(highest, nodes[_HEIGHT, n])
        if flat_row - rows_per_m * (highest + _STRONGEST * tile_form[2]) > view.rows + 2:
            continue
        for k in range(phases):
            _read_tile(tile, nodes, f(k / phases), pairs, work[0], words[k])
            _add_swells(nodes, f(k / phases), tile_form[2], words[k], heights_m[k])
        if sun_slope:
            _add_shadows(heights_m, sun_slope * step_m, words, line)
        for k in range(phases):
            for n in range(_NODES):
                line[n] = flat_row - rows_per_m * heights_m[k, n]
            _show(words[k], line, previous[k], skyline[k], work)
            for n in range(_NODES):
                shown[work[0, n], np.uint64(n * phases + k)] = work[1, n]


@kernel
def _filled(shown: U32, columns: int) -> U32:
    """Fill the rows that a steep face spans below its first. Rows above all ground are level."""
    facets, above = np.empty((len(shown) - 2, columns), np.uint32), np.full(columns, 0xFF808080, np.uint32)
    for v in range(len(facets)):
        row, below, target = shown[v + 1], shown[v + 2], facets[v]
        for u in range(columns):
            known, upper, lower = row[u], above[u], below[u]
            target[u] = known if known else mean(upper, lower if lower else upper)
        above = target
    return facets


def trace(relief: Relief, view: View, rng: Rng, sun_slope: float = 0.0, far_m: float = 40.0) -> U32:
    """The facet at each pixel, as bytes: slope to the right, slope away, tone, and its share of the sun.

    Shadows fall to the right, from a sun whose rays drop by `sun_slope` per metre. With 0 there are none.
    Slices lie a row apart on flat ground, and from `far_m` on twice as close, or ripples would weave a moire.
    """
    trough = min(float(relief.swells[::8, ::8, _HEIGHT].min()), 0.0)
    crest = max(float(relief.swells[::8, ::8, _HEIGHT].max()), 0.0) + relief.height_m
    # Start where even a trough lies under the frame; a crest there would hide what follows.
    below = (view.rows - view.horizon_v) * view.height_m / max(view.height_m - crest, 0.3) + 2
    scale = view.fy * view.height_m
    end = scale / (2 * FARTHEST_M) * view.height_m / (view.height_m - trough)
    rows = below - 0.5 * np.arange(int(2 * (below - end)) + 1)
    distances = (scale / rows)[(np.arange(len(rows)) % 2 == 0) | (rows < scale / far_m)]
    texels_per_row = distances * distances / scale * ((len(relief.levels[0]) - 1) / relief.size_m[0])
    starts = np.searchsorted(
        texels_per_row, [0] + [1.5 * (1 << level) for level in range(_LEVELS - 1)] + [np.inf]
    )

    phases = -(-view.columns // _NODES)
    # A spare row at the top takes the hidden facets, and one at the bottom stays empty.
    shown = np.zeros((view.rows + 2, phases * _NODES), np.uint32)
    skyline = np.full((phases, _NODES), view.rows, np.float32)
    previous = np.full((phases, _NODES), 0xFF808080, np.uint32)
    origin = (SWELL_M * rng.random(), SWELL_M * rng.random(), 0.8 * rng.random() - 0.4)
    form = (*relief.size_m, relief.height_m)
    for tile, (start, stop) in zip(relief.levels, pairwise(starts), strict=True):
        part = distances[start:stop]
        _trace_slices(shown, skyline, previous, part, view, tile, relief.swells, form, origin, sun_slope)
    return _filled(shown, view.columns)
