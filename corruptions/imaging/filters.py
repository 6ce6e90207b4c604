"""Blurring and resampling of float32 layers, with the same bits on every CPU.

OpenCV's float routines are not reproducible across instruction sets, so rendering uses these.
Layers are (rows, columns) or (rows, columns, channels), except in the functions for overlays, from
`_neighbours` on, which take (rows, planes, columns). Borders repeat the edge pixel.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import F32, F64, I64, U8, Mask
from corruptions.core.exact import exp
from corruptions.core.jit import cached_helper, helper, kernel

# For each output position: the input positions that it reads, and their weights.
Taps = tuple[I64, F32]
U32 = NDArray[np.uint32]  # Unsigned indices spare a kernel the test for negative ones.
# For bilinear enlargement: the cell before each new pixel, and the weight of the cell after.
Neighbours = tuple[U32, F32]
WithTaps = tuple[F32, Neighbours, Neighbours, I64]
_ONE = np.float32(1)


@kernel
def _mix_rows(layer: F32, sources: I64, weights: F32) -> F32:
    out = np.zeros((sources.shape[0], layer.shape[1]), np.float32)
    for v in range(sources.shape[0]):
        target = out[v]
        for tap in range(sources.shape[1]):
            row, weight = layer[sources[v, tap]], weights[v, tap]
            for i in range(row.size):
                target[i] += weight * row[i]
    return out


@kernel
def _transposed(layer: F32) -> F32:
    rows, columns, channels = layer.shape
    out = np.empty((columns, rows, channels), np.float32)
    for start in range(0, rows, 16):  # Bands keep both sides in cache.
        for u in range(columns):
            for c in range(channels):
                for v in range(start, min(start + 16, rows)):
                    out[u, v, c] = layer[v, u, c]
    return out


def _along_rows(layer: F32, taps: Taps) -> F32:
    return _mix_rows(layer.reshape(layer.shape[0], -1), *taps).reshape(-1, *layer.shape[1:])


def _separable(layer: F32, down: Taps, across: Taps) -> F32:
    work = np.require(np.atleast_3d(layer), np.float32, ["C", "W"])
    shrinks = len(down[0]) <= layer.shape[0]  # Transpose where the layer is smaller.
    if shrinks:
        work = _along_rows(work, down)
    work = _transposed(_along_rows(_transposed(work), across))
    if not shrinks:
        work = _along_rows(work, down)
    return work.reshape(work.shape[:2] + layer.shape[2:])


def _taps(sources: I64, weights: F64, size: int) -> Taps:
    total = np.cumsum(weights, axis=1)[:, -1:]  # Unlike `sum`, this has a fixed order.
    return np.clip(sources, 0, size - 1), (weights / total).astype(np.float32)


@lru_cache(maxsize=64)
def _gaussian(sigma: float) -> F32:
    reach = math.ceil(3 * sigma)
    offsets = np.arange(-reach, reach + 1, dtype=np.int64)
    weights = exp(-(offsets * offsets) / max(2 * sigma * sigma, 1e-9))
    return (weights / np.cumsum(weights)[-1]).astype(np.float32)


@helper
def _add_four(target: F32, weights: F32, a: F32, b: F32, c: F32, d: F32) -> None:
    """Four taps in turn, which quarters the traffic to `target`."""
    first, second, third, fourth = weights[0], weights[1], weights[2], weights[3]
    for i in range(target.size):
        target[i] = target[i] + first * a[i] + second * b[i] + third * c[i] + fourth * d[i]


@cached_helper
def convolve_row(
    layer: F32, plane: int, v: int, rows: int, channels: int, down: F32, across: F32, padded: F32, out: F32
) -> None:
    """Fill `out` with row `v` of one plane, filtered down into the line `padded` and then along that.

    `layer` is (rows, planes, columns times `channels`), or a ring that holds row r at r modulo its length.
    """
    width, pad, held, last = out.size, across.size // 2 * channels, len(layer), rows - 1
    middle, top = padded[pad : pad + width], v - down.size // 2
    for i in range(width):
        middle[i], out[i] = 0, 0
    for tap in range(0, down.size - 3, 4):
        a = layer[min(max(top + tap, 0), last) % held, plane]
        b = layer[min(max(top + tap + 1, 0), last) % held, plane]
        c = layer[min(max(top + tap + 2, 0), last) % held, plane]
        d = layer[min(max(top + tap + 3, 0), last) % held, plane]
        _add_four(middle, down[tap:], a, b, c, d)
    for tap in range(down.size // 4 * 4, down.size):
        row, weight = layer[min(max(top + tap, 0), last) % held, plane], down[tap]
        for i in range(width):
            middle[i] += weight * row[i]
    for i in range(pad):
        padded[pad - 1 - i] = padded[pad - 1 - i + channels]
        padded[pad + width + i] = padded[pad + width + i - channels]
    for tap in range(0, across.size - 3, 4):
        a, b = padded[tap * channels :], padded[(tap + 1) * channels :]
        c, d = padded[(tap + 2) * channels :], padded[(tap + 3) * channels :]
        _add_four(out, across[tap:], a, b, c, d)
    for tap in range(across.size // 4 * 4, across.size):
        shifted, weight = padded[tap * channels :], across[tap]
        for i in range(width):
            out[i] += weight * shifted[i]


@kernel
def _convolved(layer: F32, channels: int, down: F32, across: F32) -> F32:
    """`down` and `across` hold the taps for all rows, or for each. Those of 0 at their ends cost nothing."""
    rows, planes, width = layer.shape
    out, padded = np.empty(layer.shape, np.float32), np.empty(width + across.shape[1] * channels, np.float32)
    for v in range(rows):
        own_down, own_across = down[min(v, len(down) - 1)], across[min(v, len(across) - 1)]
        while own_down[0] == 0:
            own_down = own_down[1:-1]
        while own_across[0] == 0:
            own_across = own_across[1:-1]
        for plane in range(planes):
            convolve_row(layer, plane, v, rows, channels, own_down, own_across, padded, out[v, plane])
    return out


@lru_cache(maxsize=256)
def _resize_taps(size: int, new_size: int) -> Taps:
    step = size / new_size
    half = max(step, 1.0) / 2
    centres = ((np.arange(new_size) + 0.5) * step)[:, None]
    sources = np.floor(centres - half).astype(np.int64) + np.arange(math.ceil(2 * half) + 1)
    overlap = np.minimum(sources + 1, centres + half) - np.maximum(sources, centres - half)
    return _taps(sources, np.maximum(overlap, 0.0), size)


def blur(layer: F32, sigma: float, sigma_across: float | None = None) -> F32:
    """A `layer` under a Gaussian blur of `sigma` pixels, or sideways of `sigma_across` if that is given.

    Its cost grows with sigma, so shrink a layer before a wide one.
    """
    across = sigma if sigma_across is None else sigma_across
    flat = np.require(layer, np.float32, ["C", "W"]).reshape(layer.shape[0], 1, -1)
    taps = _gaussian(sigma)[None], _gaussian(across)[None]
    return _convolved(flat, math.prod(layer.shape[2:]), *taps).reshape(layer.shape)


def resize(layer: F32, shape: tuple[int, int]) -> F32:
    """A `layer` at this `shape` of (rows, columns): by area when shrinking, and bilinear when enlarging."""
    return _separable(layer, _resize_taps(layer.shape[0], shape[0]), _resize_taps(layer.shape[1], shape[1]))


def blur_tile(tile: F32, sigma: float) -> F32:
    """Blur a (rows, columns) tile that repeats."""
    pad = math.ceil(3 * sigma)
    return blur(np.pad(tile, pad, mode="wrap"), sigma)[pad:-pad, pad:-pad].copy()


def _spline_taps(size: int, new_size: int) -> Taps:
    first, rest = np.divmod(np.arange(new_size, dtype=np.int64) * size, new_size)
    away = np.abs(rest[:, None] / new_size - np.arange(-1, 3))
    outer, inner = 2 - away, np.maximum(1 - away, 0)
    weights = (outer * outer * outer - 4 * inner * inner * inner) / 6
    return (first[:, None] + np.arange(4)) % size, weights.astype(np.float32)


def resize_tile(tile: F32, shape: tuple[int, ...]) -> F32:
    """Stretch a tile that repeats to (rows, columns), by a cubic B-spline."""
    return _separable(tile, _spline_taps(tile.shape[0], shape[0]), _spline_taps(tile.shape[1], shape[1]))


def resize_bytes(picture: U8, shape: tuple[int, int]) -> U8:
    """Resample 8-bit values bilinearly. This is one of OpenCV's few routines that are the same everywhere."""
    import cv2

    if picture.shape[:2] == shape:
        return picture
    return np.asarray(cv2.resize(picture, shape[::-1], interpolation=cv2.INTER_LINEAR_EXACT), np.uint8)


def resize_nearest(array: NDArray[Any], shape: tuple[int, int]) -> NDArray[Any]:
    """Resample a map of any dtype to (rows, columns), taking the pixel under each new centre."""
    rows = (2 * np.arange(shape[0]) + 1) * array.shape[0] // (2 * shape[0])
    columns = (2 * np.arange(shape[1]) + 1) * array.shape[1] // (2 * shape[1])
    return array.take(rows, axis=0).take(columns, axis=1)


@lru_cache(maxsize=16)
def _neighbours(size: int, new_size: int) -> Neighbours:
    position = np.clip((np.arange(new_size) + 0.5) * size / new_size - 0.5, 0, size - 1)
    return position.astype(np.uint32), (position - np.floor(position)).astype(np.float32)


@helper
def _fourfold(source: F32, target: F32) -> None:
    """Enlarge one line by four, the usual factor, in a way that the compiler turns into vector code."""
    a, b, c, d = np.float32(0.125), np.float32(0.375), np.float32(0.625), np.float32(0.875)
    after, inner = source[1:], target[2:]
    for i in range(after.size):
        left, right = source[i], after[i]
        inner[4 * i], inner[4 * i + 1] = left * d + right * a, left * c + right * b
        inner[4 * i + 2], inner[4 * i + 3] = left * b + right * c, left * a + right * d
    target[0] = target[1] = source[0]
    target[-1] = target[-2] = source[-1]


@helper
def _hold_rows(layer: F32, top: int, across: Neighbours, held: I64, wide: F32) -> None:
    """Keep rows `top` and `top + 1` of the layer in `wide`, at full width, in the slots of their parity."""
    before, weight = across
    last = np.uint32(layer.shape[2] - 1)
    for row in range(top, top + 2):
        if held[row & 1] == row:
            continue
        held[row & 1] = row
        source, target = layer[min(row, len(layer) - 1)], wide[row & 1]
        if before.size == 4 * layer.shape[2]:
            for plane in range(len(source)):
                _fourfold(source[plane], target[plane])
            continue
        for u in range(before.size):
            i, after = before[u], weight[u]
            j = min(np.uint32(i + 1), last)
            if len(source) == 1:
                target[0, u] = source[0, i] * (_ONE - after) + source[0, j] * after
                continue
            for plane in range(4):  # A fixed count, so that it unrolls.
                target[plane, u] = source[plane, i] * (_ONE - after) + source[plane, j] * after


@cached_helper
def enlarge_row(small: WithTaps, v: int, wide: F32, out: F32) -> None:
    """Fill `out`, (planes, columns), with the frame's row `v`. `wide` keeps two whole rows between calls."""
    layer, down, across, held = small
    top, weight = int(down[0][v]), down[1][v]
    _hold_rows(layer, top, across, held, wide)
    for plane in range(len(out)):
        upper, lower, target = wide[top & 1, plane], wide[(top + 1) & 1, plane], out[plane]
        for u in range(target.size):
            target[u] = upper[u] * (_ONE - weight) + lower[u] * weight


def with_taps(layer: F32, shape: tuple[int, ...]) -> WithTaps:
    """The layer, how to enlarge it down and across, and which of its rows are held: none yet."""
    return (
        layer,
        _neighbours(layer.shape[0], shape[0]),
        _neighbours(layer.shape[2], shape[1]),
        np.full(2, -1, np.int64),
    )


@kernel
def _enlarge(layer: WithTaps, out: F32) -> None:
    wide = np.empty((2, out.shape[1], out.shape[2]), np.float32)
    for v in range(len(out)):
        enlarge_row(layer, v, wide, out[v])


def enlarged(layer: F32, grid: tuple[int, int]) -> F32:
    """A layer of one plane or four, resampled bilinearly."""
    out = np.empty((grid[0], layer.shape[1], grid[1]), np.float32)
    _enlarge(with_taps(np.ascontiguousarray(layer), grid), out)
    return out


@kernel
def _above(plane: WithTaps, threshold: np.float32, out: Mask) -> None:
    wide, row = np.empty((2, 1, out.shape[1]), np.float32), np.empty((1, out.shape[1]), np.float32)
    for v in range(out.shape[0]):
        enlarge_row(plane, v, wide, row)
        values, line = row[0], out[v]
        for u in range(line.size):
            line[u] = values[u] > threshold


def enlarged_above(plane: F32, shape: tuple[int, int], threshold: float) -> Mask:
    """Where a plane exceeds `threshold`, once it is enlarged exactly as `Film.overlay` enlarges it."""
    layer, mask = np.ascontiguousarray(plane)[:, None], np.empty(shape, np.bool_)
    _above(with_taps(layer, shape), np.float32(threshold), mask)
    return mask


def blur_planes(layer: F32, sigmas: F64 | float) -> F32:
    """Blur (rows, planes, columns) by a deviation that may differ from row to row. Borders repeat.

    The bell is (1 - x^2)^3: it ends sooner than a Gaussian, and is nearer to a lens's disc of defocus.
    """
    radii = np.maximum(np.atleast_1d(sigmas), 0.01)[:, None] * 3
    reach = int(radii.max())
    x = np.arange(-reach, reach + 1) / radii
    root = np.maximum(1 - x * x, 0)
    bell = root * root * root
    taps = (bell / np.cumsum(bell, axis=1)[:, -1:]).astype(np.float32)
    return _convolved(np.require(layer, np.float32, ["C", "W"]), 1, taps, taps)


@kernel
def _disc_blurred(layer: F32, steps: F32) -> F32:
    """Each row's running sum widens cell by cell, and is added to the rows where the disc's rim has come.

    `steps[half, off]` is how much the disc's weight falls past `half` cells, `off` rows from its middle.
    """
    rows, planes, columns = layer.shape
    reach = len(steps) - 1
    out = np.zeros((rows, planes, columns), np.float32)
    padded, sums = np.empty(columns + 2 * reach, np.float32), np.empty(columns, np.float32)
    for v in range(-reach, rows + reach):
        for p in range(planes):
            source = layer[min(max(v, 0), rows - 1), p]
            for i in range(padded.size):
                padded[i] = source[min(max(i - reach, 0), columns - 1)]
            for u in range(columns):
                sums[u] = -source[u]  # The middle cell is added twice.
            for half in range(reach + 1):
                left, right = padded[reach - half :], padded[reach + half :]
                for u in range(columns):
                    sums[u] += left[u] + right[u]
                for row in range(max(v - reach, 0), min(v + reach + 1, rows)):
                    step = steps[half, abs(row - v)]
                    if step > 0:
                        target = out[row, p]
                        for u in range(columns):
                            target[u] += step * sums[u]
    return out


def blur_disc(layer: F32, radius: float) -> F32:
    """Spread each cell of (rows, planes, columns) over a disc, as defocus does. Borders repeat."""
    reach = int(radius + 0.5)
    fine = (np.arange(8 * (2 * reach + 1)) + 0.5) / 8 - reach - 0.5
    inside = fine * fine + (fine * fine)[:, None] < max(radius * radius, 0.01)
    disc = inside.reshape(2 * reach + 1, 8, -1, 8).sum(axis=(1, 3))
    steps = -np.diff(disc[reach:, reach:], axis=0, append=0) / disc.sum()
    return _disc_blurred(np.ascontiguousarray(layer), steps.astype(np.float32))
