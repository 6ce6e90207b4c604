"""The scene's own shadows on the ground, without its road markings.

Paint is brighter than the asphalt around it and at most half a metre wide, so a morphological opening of that
size on the ground removes it. A smaller closing removes rails and cracks. What is left is compared with the
well-lit road. Dark asphalt of any larger size cannot be told from shadow, so slight differences are dropped.
"""

import numpy as np

from corruptions.core.arrays import F32, I64, U8
from corruptions.core.classes import paved
from corruptions.core.colour import LINEAR_OF_BYTE
from corruptions.core.exact import smoothstep
from corruptions.core.filters import blur, resize_nearest
from corruptions.core.jit import kernel
from corruptions.effects.ground.view import View

_PAINT_M = (0.6, 0.8)  # (along, across); slanting lines are wider across than they are painted.
_CRACK_M = (0.25, 0.22)
_LIT_RANK = 0.8  # The road at this rank of brightness counts as fully lit.


@kernel
def _least(values: U8, along: I64, across: I64) -> U8:
    """The minimum over a window whose reach depends on the row."""
    rows, columns = values.shape
    out = np.empty_like(values)
    for v in range(rows):
        reach = across[v]
        padded = np.full(columns + 2 * reach, 255, np.uint8)
        inner, target = padded[reach:], out[v]
        for near in range(max(v - along[v], 0), min(v + along[v] + 1, rows)):
            row = values[near]
            for u in range(columns):
                inner[u] = min(inner[u], row[u])
        target[:] = 255
        for shift in range(2 * reach + 1):
            row = padded[shift:]
            for u in range(columns):
                target[u] = min(target[u], row[u])
    return out


def _reach(grid: View, size_m: tuple[float, float]) -> tuple[I64, I64]:
    z = grid.ground()[1][:, 0]
    along = size_m[0] / 2 * grid.fy * grid.height_m / (z * z)
    across = size_m[1] / 2 * grid.fx / z
    return np.minimum(along + 0.6, grid.rows).astype(np.int64), np.minimum(across + 1, grid.columns).astype(
        np.int64
    )


def daylight(image: U8, labels: U8, grid: View) -> F32:
    """How much light each cell of a coarse view gets, from 0 to 1, given the image and labels of its band."""
    shape = (grid.rows, grid.columns)
    ground = paved(resize_nearest(labels, shape))
    if not ground.any():
        return np.ones(shape, np.float32)
    off = np.where(ground, 0, 255).astype(np.uint8)  # Other things never win a minimum.
    green = np.ascontiguousarray(resize_nearest(image, shape)[..., 1])
    paint, crack = _reach(grid, _PAINT_M), _reach(grid, _CRACK_M)
    opened = ~_least(~_least(green | off, *paint) | off, *paint)
    level = _least(~_least(~opened | off, *crack) | off, *crack)
    counts = np.cumsum(np.bincount(level[ground], minlength=256))
    lit = max(float(LINEAR_OF_BYTE[np.searchsorted(counts, _LIT_RANK * int(counts[-1]))]), 1e-3)
    ratio = LINEAR_OF_BYTE.astype(np.float64) / lit
    light = ratio + (1 - ratio) * smoothstep(0.4, 0.85, ratio)
    # Cells beside the ground take its light, so that no halo forms round wheels and feet.
    weight = ground.astype(np.float32) + 1e-4
    return blur(light.astype(np.float32)[level] * weight, 0.7, 1.2) / blur(weight, 0.7, 1.2)
