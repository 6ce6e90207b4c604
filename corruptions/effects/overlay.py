"""Regrade a picture and lay smooth layers of light over it, in one pass. Rain and flare both end here.

A layer is float32 (rows, 4, columns) and spans the whole frame at any resolution. Its planes are linear
red, green and blue, which it adds, and `OPACITY`, the share of the light beneath that it takes away.
"""

import math
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import F32, F64, I64, REFERENCE_HEIGHT, REFERENCE_WIDTH, U8, U16, Mask
from corruptions.core.colour import luminance
from corruptions.core.jit import kernel

U32 = NDArray[np.uint32]  # Unsigned indices spare a kernel the test for negative ones.
# For bilinear enlargement: the cell before each new pixel, and the weight of the cell after.
Taps = tuple[U32, F32]

OPACITY = 3
_ALIASING_CELL_PX = 4.0  # Drops and rays need cells no larger than this, in reference pixels.
_ONE, _ZERO, _HALF = np.float32(1), np.float32(0), np.float32(0.5)

# A response is a table of the byte that the camera records for each of these amounts of light.
_STEPS_PER_WHITE = 16384
RESPONSE_LIGHT: F32 = (np.arange(2 * _STEPS_PER_WHITE) / _STEPS_PER_WHITE).astype(np.float32)


class Grade(NamedTuple):
    """From a picture's bytes to linear light."""

    tables: F32  # (3, 256): for each channel, the light of each byte.
    greying: float = 0.0  # The share of its colour that black loses.
    highlight_greying: float = 0.0  # The share that white loses.


def pixels_per_reference(shape: tuple[int, int]) -> float:
    """The scale at which a thing covers the same share of this frame as of a Cityscapes frame."""
    return math.sqrt(shape[0] * shape[1] / (REFERENCE_HEIGHT * REFERENCE_WIDTH))


def grid_shape(shape: tuple[int, int], cell_px: float) -> tuple[int, int]:
    """A grid over the frame with cells of `cell_px` reference pixels, but none finer than its own pixels."""
    step = max(cell_px * pixels_per_reference(shape), 1.0)
    return max(round(shape[0] / step), 1), max(round(shape[1] / step), 1)


def detailed_grid_shape(shape: tuple[int, int], cell_px: float) -> tuple[int, int]:
    """As `grid_shape`, but with several cells to a pixel on a small frame, where detail would alias."""
    split = int(1 / (_ALIASING_CELL_PX * pixels_per_reference(shape)) + 0.999)
    return (shape[0] * split, shape[1] * split) if split > 1 else grid_shape(shape, cell_px)


def no_finer_than(shape: tuple[int, int], layer: F32) -> F32:
    """A layer on a `detailed_grid_shape`, averaged down to the frame's pixels if it is finer than they are."""
    split = layer.shape[0] // shape[0]
    if split <= 1:
        return layer
    rows = reduce(np.add, (layer[offset::split] for offset in range(split)))
    return reduce(np.add, (rows[..., offset::split] for offset in range(split))) / np.float32(split * split)


def empty_layer(grid: tuple[int, int]) -> F32:
    return np.zeros((grid[0], 4, grid[1]), np.float32)


@kernel
def _grade_row(pixels: U8, tables: F32, greying: float, highlight_greying: float, light: F32) -> None:
    red, green, blue = light[0], light[1], light[2]
    for u in range(red.size):
        red[u] = tables[0, pixels[u, 0]]
        green[u] = tables[1, pixels[u, 1]]
        blue[u] = tables[2, pixels[u, 2]]
    if greying == 0 and highlight_greying == 0:
        return
    least, rise = np.float32(greying), np.float32(highlight_greying - greying)
    for u in range(red.size):
        grey = luminance(red[u], green[u], blue[u])
        share = least + rise * min(grey + grey, _ONE)
        red[u] += share * (grey - red[u])
        green[u] += share * (grey - green[u])
        blue[u] += share * (grey - blue[u])


@kernel
def _shrunk(image: U8, tables: F32, greying: float, highlight_greying: float, rows: int, edges: U32) -> F32:
    (height, width), columns = image.shape[:2], edges.size - 1
    out = np.empty((rows, 3, columns), np.float32)
    light = np.empty((3, width), np.float32)
    for v in range(rows):
        _grade_row(image[(2 * v + 1) * height // (2 * rows)], tables, greying, highlight_greying, light)
        for c in range(3):
            for u in range(columns):
                total = _ZERO
                for x in range(edges[u], edges[u + 1]):
                    total += light[c, np.uint32(x)]
                out[v, c, u] = total / np.float32(edges[u + 1] - edges[u])
    return out


def graded_thumbnail(image: U8, grade: Grade, grid: tuple[int, int]) -> F32:
    """The graded picture as (rows, 3, columns), each cell the mean of its middle row of pixels."""
    edges = np.arange(grid[1] + 1) * image.shape[1] // grid[1]
    return _shrunk(image, *grade, grid[0], edges.astype(np.uint32))


def _taps(size: int, new_size: int) -> Taps:
    position = np.clip((np.arange(new_size) + 0.5) * size / new_size - 0.5, 0, size - 1)
    return position.astype(np.uint32), (position - np.floor(position)).astype(np.float32)


@kernel
def _hold_rows(layer: F32, top: int, across: Taps, held: I64, wide: F32) -> None:
    """Keep rows `top` and `top + 1` of the layer in `wide`, at full width, in the slots of their parity."""
    before, weight = across
    last = np.uint32(layer.shape[2] - 1)
    for row in range(top, top + 2):
        if held[row & 1] == row:
            continue
        held[row & 1] = row
        source, target = layer[min(row, len(layer) - 1)], wide[row & 1]
        for u in range(before.size):
            i, after = before[u], weight[u]
            j = min(np.uint32(i + 1), last)
            if len(source) == 1:
                target[0, u] = source[0, i] * (_ONE - after) + source[0, j] * after
                continue
            for plane in range(4):  # A fixed count, so that it unrolls.
                target[plane, u] = source[plane, i] * (_ONE - after) + source[plane, j] * after


@kernel
def _lay_over(light: F32, upper: F32, lower: F32, down: np.float32) -> None:
    up = _ONE - down
    for u in range(light.shape[1]):
        kept = _ONE - (upper[OPACITY, u] * up + lower[OPACITY, u] * down)
        for c in range(3):
            light[c, u] = light[c, u] * kept + (upper[c, u] * up + lower[c, u] * down)


@kernel
def _record_row(light: F32, response: U8, steps: U16, out: U8) -> None:
    brightest = np.float32(response.size - 1)
    for c in range(3):
        for u in range(light.shape[1]):
            step = light[c, u] * np.float32(_STEPS_PER_WHITE) + _HALF
            steps[c, u] = np.int32(min(step, brightest) if step > 0 else _ZERO)
    for u in range(light.shape[1]):
        out[u, 0] = response[steps[0, u]]
        out[u, 1] = response[steps[1, u]]
        out[u, 2] = response[steps[2, u]]


@kernel
def _composed(
    image: U8,
    tables: F32,
    greying: float,
    highlight_greying: float,
    layers: tuple[tuple[F32, Taps, Taps], ...],
    response: U8,
    held: I64,
) -> U8:
    height, width = image.shape[:2]
    out = np.empty((height, width, 3), np.uint8)
    light, steps = np.empty((3, width), np.float32), np.empty((3, width), np.uint16)
    wide = np.empty((2 * len(layers), 4, width), np.float32)
    for v in range(height):
        _grade_row(image[v], tables, greying, highlight_greying, light)
        for k in range(len(layers)):
            layer, (tops, downs), across = layers[k]
            top, rows = np.int64(tops[v]), wide[2 * k : 2 * k + 2]
            _hold_rows(layer, top, across, held[k], rows)
            _lay_over(light, rows[top & 1], rows[(top + 1) & 1], downs[v])
        _record_row(light, response, steps, out[v])
    return out


def _with_taps(layer: F32, shape: tuple[int, ...]) -> tuple[F32, Taps, Taps]:
    return layer, _taps(layer.shape[0], shape[0]), _taps(layer.shape[2], shape[1])


def compose(image: U8, grade: Grade, under: F32, over: F32, response: U8) -> U8:
    """The graded picture beneath two layers, as recorded through `response`."""
    layers = _with_taps(under, image.shape), _with_taps(over, image.shape)
    return _composed(image, *grade, layers, response, np.full((2, 2), -1, np.int64))


@kernel
def _above(layer: F32, down: Taps, across: Taps, threshold: np.float32, held: I64, out: Mask) -> None:
    wide = np.empty((2, 1, out.shape[1]), np.float32)
    for v in range(out.shape[0]):
        top, weight = np.int64(down[0][v]), down[1][v]
        _hold_rows(layer, top, across, held, wide)
        upper, lower = wide[top & 1, 0], wide[(top + 1) & 1, 0]
        for u in range(out.shape[1]):
            out[v, u] = upper[u] * (_ONE - weight) + lower[u] * weight > threshold


def enlarged_above(plane: F32, shape: tuple[int, int], threshold: float) -> Mask:
    """Where a plane exceeds `threshold`, once it is enlarged exactly as `compose` enlarges it."""
    layer, mask = np.ascontiguousarray(plane)[:, None], np.empty(shape, np.bool_)
    _above(*_with_taps(layer, shape), np.float32(threshold), np.full(2, -1, np.int64), mask)
    return mask


@kernel
def _add_pairs(target: F32, weights: F32, tap: int, a: F32, b: F32, c: F32, d: F32) -> None:
    """Two symmetric pairs of taps at once, which quarters the traffic to `target`."""
    inner, outer = weights[tap], weights[tap + 1]
    for u in range(target.size):
        target[u] += inner * (a[u] + b[u]) + outer * (c[u] + d[u])


@kernel
def _blurred(layer: F32, weights: F32) -> F32:
    rows, planes, columns = layer.shape
    most, last = weights.shape[1] - 1, rows - 1
    out = np.empty((rows, planes, columns), np.float32)
    padded = np.empty(columns + 2 * most, np.float32)
    line = padded[most:-most]
    for v in range(rows):
        bell, reach = weights[v], 0
        while reach < most and bell[reach + 1] > 0:
            reach += 2
        for p in range(planes):
            for u in range(columns):
                line[u] = bell[0] * layer[v, p, u]
            for tap in range(1, reach, 2):
                a, b = layer[max(v - tap, 0), p], layer[min(v + tap, last), p]
                c, d = layer[max(v - tap - 1, 0), p], layer[min(v + tap + 1, last), p]
                _add_pairs(line, bell, tap, a, b, c, d)
            for i in range(most):
                padded[i], padded[most + columns + i] = line[0], line[columns - 1]
            target = out[v, p]
            for u in range(columns):
                target[u] = bell[0] * line[u]
            for tap in range(1, reach, 2):
                a, b = padded[most - tap :], padded[most + tap :]
                _add_pairs(target, bell, tap, a, b, padded[most - tap - 1 :], padded[most + tap + 1 :])
    return out


def blur_planes(layer: F32, sigmas: F64 | float) -> F32:
    """Blur (rows, planes, columns) by a deviation that may differ from row to row. Borders repeat.

    The bell is (1 - x^2)^3: it ends sooner than a Gaussian, and is nearer to a lens's disc of defocus.
    """
    radii = np.maximum(np.broadcast_to(sigmas, len(layer)), 0.01)[:, None] * 3
    x = np.arange(2 * max(math.ceil(int(radii.max()) / 2), 1) + 1) / radii
    root = np.maximum(1 - x * x, 0)
    bell = root * root * root
    weights = bell / (2 * np.cumsum(bell, axis=1)[:, -1:] - 1)
    return _blurred(np.ascontiguousarray(layer), weights.astype(np.float32))
