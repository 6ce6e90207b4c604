"""The scene's own shadows on the ground, without its road markings.

Paint is brighter than the asphalt around it and at most half a metre wide, so a morphological opening of that
size on the ground removes it. A smaller closing removes rails and cracks. What is left is compared with the
well-lit road. Dark asphalt of any larger size cannot be told from shadow, so slight differences are dropped.
"""

import numpy as np

from corruptions.core.arrays import F32, I64, U8, Mask
from corruptions.core.classes import CAR, ROAD, SIDEWALK, TERRAIN, TRAIN, VOID, paved
from corruptions.core.colour import LINEAR_OF_BYTE
from corruptions.core.exact import smoothstep
from corruptions.core.filters import blur, resize_nearest
from corruptions.core.jit import kernel
from corruptions.effects.ground.view import View

_PAINT_M = (0.6, 0.8)  # (along, across); slanting lines are wider across than they are painted.
_CRACK_M = (0.25, 0.22)
_LIT_RANK = 0.8  # The road at this rank of brightness counts as fully lit.

# How far below a thing's edge the ground is darkened, as a height, and by how much at the edge.
_FOOT = (0.13, 0.55)
_UNDERBODY = (0.42, 0.97)
_WHEEL_M = (0.0, 0.3)
_STANDS = np.ones(256, np.float32)  # By class: how surely it stands up from the ground.
_STANDS[[ROAD, SIDEWALK, TERRAIN, VOID]] = (0, 0, 0.3, 0.3)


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


@kernel
def rows_below_edge(labels: U8) -> F32:
    """For each cell, how many cells of ground lie directly above it."""
    gaps = np.zeros(labels.shape, np.float32)
    for v in range(1, labels.shape[0]):
        for u in range(labels.shape[1]):
            gaps[v, u] = gaps[v - 1, u] + 1 if labels[v - 1, u] <= SIDEWALK else 0
    return gaps


@kernel
def _extend(light: F32, ground: Mask) -> None:
    """Give other cells the light of the ground below or else above them, so that no halo forms round things."""
    rows, columns = light.shape
    known = ground.copy()
    for v in range(rows - 2, -1, -1):
        for u in range(columns):
            if known[v + 1, u] and not known[v, u]:
                light[v, u], known[v, u] = light[v + 1, u], True
    for v in range(1, rows):
        for u in range(columns):
            if not known[v, u]:
                light[v, u] = light[v - 1, u]


def _light_on_asphalt(image: U8, ground: Mask, grid: View) -> F32:
    off = np.where(ground, 0, 255).astype(np.uint8)  # Other things never win a minimum.
    green = np.ascontiguousarray(resize_nearest(image, (grid.rows, grid.columns))[..., 1])
    paint, crack = _reach(grid, _PAINT_M), _reach(grid, _CRACK_M)
    opened = ~_least(~_least(green | off, *paint) | off, *paint)
    level = _least(~_least(~opened | off, *crack) | off, *crack)
    counts = np.cumsum(np.bincount(level[ground], minlength=256))
    lit = max(float(LINEAR_OF_BYTE[np.searchsorted(counts, _LIT_RANK * int(counts[-1]))]), 1e-3)
    ratio = LINEAR_OF_BYTE.astype(np.float64) / lit
    return (ratio + (1 - ratio) * smoothstep(0.42, 0.76, ratio)).astype(np.float32)[level]


def _open_sky(labels: U8, grid: View) -> F32:
    """Less than 1 at the foot of whatever stands on the ground. Glare hides much of this in a photograph."""
    gaps = rows_below_edge(labels)
    edge = np.maximum(np.arange(grid.rows)[:, None] - gaps.astype(np.int64) - 1, 0)
    above = np.take_along_axis(labels, edge, axis=0)
    metres = (grid.ground()[1] / grid.fy).astype(np.float32)
    foot = np.maximum(1 - gaps * metres / _FOOT[0], 0)
    # Wheels are narrow, so the widest gap nearby is that under the body.
    widest = ~_least(~np.minimum(gaps, 255).astype(np.uint8), 0 * edge[:, 0], _reach(grid, _WHEEL_M)[1])
    under = np.maximum(1 - widest * metres / _UNDERBODY[0], 0) * ((above >= CAR) & (above <= TRAIN))
    return (1 - _FOOT[1] * _STANDS[above] * foot * foot) * (1 - _UNDERBODY[1] * under * np.sqrt(under))


def daylight(image: U8, labels: U8, grid: View, share: float) -> F32:
    """How much light each cell of a coarse view gets, from 0 to 1, given its labels and its band's image.

    With a `share` under 1, broad shadows fade first and those right under things last.
    """
    ground = paved(labels)
    if not (share and ground.any()):
        return np.ones(labels.shape, np.float32)
    cast, contact = _light_on_asphalt(image, ground, grid), _open_sky(labels, grid)
    _extend(cast, ground)
    _extend(contact, ground)
    cast, contact = blur(cast, 0.6, 1.0), blur(contact, 0.6, 2.0)
    return (1 + (cast - 1) * share) * (1 + (contact - 1) * (share * (2 - share)))


def colour_cast(image: U8, labels: U8) -> tuple[float, float, float]:
    """The tint of the scene's light and camera as gains, taking its ground to be grey."""
    ground = image[::8, ::8][paved(labels[::8, ::8])]
    means = [
        float(LINEAR_OF_BYTE[total // max(len(ground), 1)]) + 0.01
        for total in ground.sum(axis=0, dtype=np.int64)
    ]
    red, green, blue = (min(max(mean / means[1], 0.7), 1.3) for mean in means)
    return red, green, blue
