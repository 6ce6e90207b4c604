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
from corruptions.core.jit import kernel
from corruptions.core.seeding import Rng
from corruptions.effects.ground.maps import softened, stretched
from corruptions.effects.ground.patterns import mottle_view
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
    z = grid.distances()[:, 0]
    along = size_m[0] / 2 * grid.fy * grid.height_m / (z * z)
    across = size_m[1] / 2 * grid.fx / z
    return np.minimum(along + 0.6, grid.rows).astype(np.int64), np.minimum(across + 1, grid.columns).astype(
        np.int64
    )


@kernel
def rows_below_edge(labels: U8) -> U8:
    """For each cell, how many cells of ground lie directly above it, up to 255."""
    gaps = np.zeros(labels.shape, np.uint8)
    for v in range(1, labels.shape[0]):
        for u in range(labels.shape[1]):
            gaps[v, u] = min(gaps[v - 1, u] + 1, 255) if labels[v - 1, u] <= SIDEWALK else 0
    return gaps


@kernel
def _extend(light: F32, ground: Mask) -> None:
    """Give other cells the light of the ground below or else above them, or haloes form round things."""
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


def _greens(image: U8, grid: View) -> U8:
    """The green at the middle of each cell."""
    rows, columns = (
        (2 * np.arange(cells) + 1) * size // (2 * cells)
        for cells, size in ((grid.rows, image.shape[0]), (grid.columns, image.shape[1]))
    )
    return image.take(rows, axis=0).reshape(grid.rows, -1).take(3 * columns + 1, axis=1)


def _light_on_asphalt(image: U8, ground: Mask, grid: View, share: float, standing_m: float) -> F32:
    off = np.where(ground, 0, 255).astype(np.uint8)  # Other things never win a minimum.
    green = _greens(image, grid)
    # Tall plants break up a thin shadow, such as a kerb's.
    paint = _reach(grid, _PAINT_M)
    crack = _reach(grid, (_CRACK_M[0] + standing_m, _CRACK_M[1] + 1.5 * standing_m))
    opened = ~_least(~_least(green | off, *paint) | off, *paint)
    level = _least(~_least(~opened | off, *crack) | off, *crack)
    counts = np.cumsum(np.bincount(level[ground], minlength=256))
    lit = max(float(LINEAR_OF_BYTE[np.searchsorted(counts, _LIT_RANK * int(counts[-1]))]), 1e-3)
    ratio = LINEAR_OF_BYTE.astype(np.float64) / lit
    return (1 - share * (1 - ratio) * smoothstep(0.76, 0.42, ratio)).astype(np.float32).take(level)


@kernel
def _darken_feet(light: F32, labels: U8, gaps: U8, widest: U8, cell_m: F32, share: float) -> None:
    """Dim the ground at the foot of whatever stands on it. Glare hides much of this in a photograph."""
    for v in range(len(labels)):
        for u in range(labels.shape[1]):
            if gaps[v, u] * cell_m[v] < _UNDERBODY[0]:
                above = labels[max(v - gaps[v, u] - 1, 0), u]
                foot = max(1 - gaps[v, u] * cell_m[v] / _FOOT[0], 0.0)
                under = max(1 - widest[v, u] * cell_m[v] / _UNDERBODY[0], 0.0) * (CAR <= above <= TRAIN)
                sky = (1 - _FOOT[1] * _STANDS[above] * foot * foot) * (
                    1 - _UNDERBODY[1] * under * np.sqrt(under)
                )
                light[v, u] *= 1 + (sky - 1) * share


def daylight(image: U8, labels: U8, grid: View, share: float, standing_m: float) -> F32:
    """How much light each cell of a coarse view gets, from 0 to 1, given its labels and its band's image.

    With a `share` under 1, broad shadows fade first and those right under things last.
    """
    ground = paved(labels)
    if not (share and ground.any()):
        return np.ones(labels.shape, np.float32)
    light, gaps = _light_on_asphalt(image, ground, grid, share, standing_m), rows_below_edge(labels)
    # Wheels are narrow, so the widest gap nearby is that under the body.
    widest = ~_least(~gaps, np.zeros(grid.rows, np.int64), _reach(grid, _WHEEL_M)[1])
    cell_m = (grid.distances()[:, 0] / grid.fy).astype(np.float32)
    _darken_feet(light, labels, gaps, widest, cell_m, share * (2 - share))
    _extend(light, ground)
    return softened(light, 2)


def dapples(rng: Rng, grid: View) -> F32:
    """Sunlight through a canopy, as a gain."""
    wide = grid.narrowed()
    wide = wide._replace(fx=1.6 * wide.fx)
    leaves = mottle_view(rng, wide, 1.3) + 0.8 * mottle_view(rng, wide, 0.3)
    return stretched((0.62 + 1.1 * np.clip(0.55 + 0.9 * leaves, 0, 1)).astype(np.float32), grid.columns)


def colour_cast(image: U8, labels: U8) -> tuple[float, float, float]:
    """The tint of the scene's light and camera as gains, taking its ground to be grey."""
    ground = image[::12, ::24][paved(labels[::12, ::24])]
    means = [
        float(LINEAR_OF_BYTE[total // max(len(ground), 1)]) + 0.01
        for total in ground.sum(axis=0, dtype=np.int64)
    ]
    red, green, blue = (min(max(mean / means[1], 0.7), 1.3) for mean in means)
    return red, green, blue
