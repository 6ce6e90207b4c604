"""Smooth layers of light, which `Film.overlay` lays over a picture.

A layer is float32 (rows, 4, columns) and spans the whole frame at any resolution. Its planes are linear
red, green and blue, which it adds, and `OPACITY`, the share of the light beneath that it takes away.
"""

import math
from functools import reduce

import numpy as np

from corruptions.core.arrays import F32, REFERENCE_HEIGHT, REFERENCE_WIDTH
from corruptions.core.jit import kernel

OPACITY = 3
_ALIASING_CELL_PX = 4.0  # Drops and rays need cells no larger than this, in reference pixels.
_ONE = np.float32(1)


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
    """A layer on a `detailed_grid_shape`, averaged down to the frame's pixels if it is finer."""
    split = layer.shape[0] // shape[0]
    if split <= 1:
        return layer
    rows = reduce(np.add, (layer[offset::split] for offset in range(split)))
    return reduce(np.add, (rows[..., offset::split] for offset in range(split))) / np.float32(split * split)


def empty_layer(grid: tuple[int, int]) -> F32:
    return np.zeros((grid[0], 4, grid[1]), np.float32)


@kernel
def put_under(layer: F32, over: F32) -> None:
    """Turn `layer` into the one that does the work of both."""
    for v in range(len(layer)):
        for plane in range(4):
            for u in range(layer.shape[2]):
                layer[v, plane, u] = layer[v, plane, u] * (_ONE - over[v, OPACITY, u]) + over[v, plane, u]
