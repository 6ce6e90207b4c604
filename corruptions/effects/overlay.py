"""Regrade a picture and lay smooth layers of light over it, in one pass. Rain and flare both end here.

A layer is float32 (rows, 4, columns) and spans the whole frame at any resolution. Its planes are linear
red, green and blue, which it adds, and `OPACITY`, the share of the light beneath that it takes away.
"""

import math
from typing import NamedTuple

import numpy as np

from corruptions.core.arrays import F32, REFERENCE_HEIGHT, REFERENCE_WIDTH, U8, Mask
from corruptions.core.colour import luminance
from corruptions.core.jit import helper, kernel

OPACITY = 3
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
def _shrunk(image: U8, tables: F32, greying: float, highlight_greying: float, rows: int, columns: int) -> F32:
    height, width = image.shape[:2]
    out = np.empty((rows, 3, columns), np.float32)
    light = np.empty((3, width), np.float32)
    edges = (np.arange(columns + 1) * width // columns).astype(np.uint32)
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
    return _shrunk(image, *grade, *grid)


@kernel
def _taps(size: int, new_size: int) -> tuple[np.ndarray, F32]:
    """For bilinear enlargement: the cell before each new pixel, and the weight of the cell after."""
    before, weight = np.empty(new_size, np.uint32), np.empty(new_size, np.float32)
    for i in range(new_size):
        position = min(max((i + 0.5) * size / new_size - 0.5, 0.0), size - 1.0)
        before[i] = int(position)
        weight[i] = position - int(position)
    return before, weight


@kernel
def _widen(row: F32, before: np.ndarray, weight: F32, out: F32) -> None:
    last = np.uint32(row.size - 1)
    for u in range(out.size):
        left, right = row[before[u]], row[min(np.uint32(before[u] + 1), last)]
        out[u] = left * (_ONE - weight[u]) + right * weight[u]


@helper
def _hold_rows(layer: F32, top: int, held: np.ndarray, before: np.ndarray, weight: F32, wide: F32) -> None:
    """Keep rows `top` and `top + 1` of the layer, at full width, in the slots of their parity."""
    for row in range(top, top + 2):
        if held[row & 1] != row:
            held[row & 1] = row
            for plane in range(layer.shape[1]):
                _widen(layer[min(row, len(layer) - 1), plane], before, weight, wide[row & 1, plane])


@kernel
def _lay_over(light: F32, upper: F32, lower: F32, down: np.float32) -> None:
    up = _ONE - down
    for c in range(3):
        for u in range(light.shape[1]):
            opacity = upper[OPACITY, u] * up + lower[OPACITY, u] * down
            light[c, u] = light[c, u] * (_ONE - opacity) + (upper[c, u] * up + lower[c, u] * down)


@kernel
def _record_row(light: F32, response: U8, steps: np.ndarray, out: U8) -> None:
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
    image: U8, tables: F32, greying: float, highlight_greying: float, layers: tuple[F32, F32], response: U8
) -> U8:
    height, width = image.shape[:2]
    out = np.empty((height, width, 3), np.uint8)
    light, steps = np.empty((3, width), np.float32), np.empty((3, width), np.uint16)
    wide, held = np.empty((2, 2, 4, width), np.float32), np.full((2, 2), -1)
    down = _taps(layers[0].shape[0], height), _taps(layers[1].shape[0], height)
    across = _taps(layers[0].shape[2], width), _taps(layers[1].shape[2], width)
    for v in range(height):
        _grade_row(image[v], tables, greying, highlight_greying, light)
        for k in range(2):
            top = np.int64(down[k][0][v])
            _hold_rows(layers[k], top, held[k], across[k][0], across[k][1], wide[k])
            _lay_over(light, wide[k, top & 1], wide[k, (top + 1) & 1], down[k][1][v])
        _record_row(light, response, steps, out[v])
    return out


def compose(image: U8, grade: Grade, under: F32, over: F32, response: U8) -> U8:
    """The graded picture beneath two layers, as recorded through `response`."""
    return _composed(image, *grade, (under, over), response)


@kernel
def _above(plane: F32, height: int, width: int, threshold: np.float32) -> Mask:
    out = np.zeros((height, width), np.bool_)
    layer = plane.reshape(plane.shape[0], 1, plane.shape[1])
    wide, held = np.empty((2, 1, width), np.float32), np.full(2, -1)
    tops, downs = _taps(plane.shape[0], height)
    before, weight = _taps(plane.shape[1], width)
    for v in range(height):
        top, down = np.int64(tops[v]), downs[v]
        _hold_rows(layer, top, held, before, weight, wide)
        upper, lower = wide[top & 1, 0], wide[(top + 1) & 1, 0]
        for u in range(width):
            out[v, u] = upper[u] * (_ONE - down) + lower[u] * down > threshold
    return out


def enlarged_above(plane: F32, shape: tuple[int, int], threshold: float) -> Mask:
    """Where a plane exceeds `threshold`, once it is enlarged exactly as `compose` enlarges it."""
    return _above(np.ascontiguousarray(plane), *shape, np.float32(threshold))


@kernel
def blur_planes(layer: F32, weights: F32) -> F32:
    """Blur (rows, planes, columns) both ways, by an odd number of weights for each row. Borders repeat."""
    rows, planes, columns = layer.shape
    reach = weights.shape[1] // 2
    out = np.zeros_like(layer)
    padded = np.empty(columns + 2 * reach, np.float32)
    line = padded[reach : reach + columns]
    for v in range(rows):
        for plane in range(planes):
            line[:] = 0
            for tap in range(2 * reach + 1):
                source, weight = layer[min(max(v + tap - reach, 0), rows - 1), plane], weights[v, tap]
                for u in range(columns):
                    line[u] += weight * source[u]
            padded[:reach] = line[0]
            padded[reach + columns :] = line[columns - 1]
            target = out[v, plane]
            for tap in range(2 * reach + 1):
                source, weight = padded[tap : tap + columns], weights[v, tap]
                for u in range(columns):
                    target[u] += weight * source[u]
    return out


def bell_weights(sigmas: np.ndarray) -> F32:
    """For `blur_planes`: bells (1 - x^2)^2 with these deviations. They end sooner than a Gaussian does."""
    radii = np.maximum(sigmas, 0.01)[:, None] * math.sqrt(7)
    reach = int(radii.max())
    x = np.arange(-reach, reach + 1) / radii
    root = np.maximum(1 - x * x, 0)
    return (root * root / np.cumsum(root * root, axis=1)[:, -1:]).astype(np.float32)
