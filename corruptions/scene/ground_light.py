"""The brightness of the ground without its road markings, which leaves the scene's own shadows.

Paint is brighter than the asphalt around it and at most half a metre wide, so a morphological opening of that
size on the ground removes it. A smaller closing removes rails and cracks. Dark asphalt of any larger size
cannot be told from shadow.
"""

import numpy as np

from corruptions.core.arrays import I64, U8, Mask
from corruptions.core.jit import kernel
from corruptions.scene.camera import Camera

_PAINT_M = (0.6, 0.8)  # (along, across); slanting lines are wider across than they are painted.
_CRACK_M = (0.25, 0.22)


@kernel
def least_around(values: U8, along: I64, across: I64) -> U8:
    """The minimum over a window whose reach depends on the row."""
    rows, columns = values.shape
    out = np.empty((rows, columns), np.uint8)
    for v in range(rows):
        reach = across[v]
        padded = np.empty(columns + 2 * reach, np.uint8)
        for u in range(padded.size):
            padded[u] = 255
        inner, target = padded[reach:], out[v]
        for near in range(max(v - along[v], 0), min(v + along[v] + 1, rows)):
            for u in range(columns):
                inner[u] = min(inner[u], values[near, u])
        for shift in range(2 * reach + 1):
            row = padded[shift:]
            for u in range(columns):
                target[u] = min(target[u], row[u]) if shift else row[u]
    return out


@kernel
def _extend(values: U8, known: Mask) -> None:
    rows, columns = values.shape
    for v in range(rows - 2, -1, -1):
        for u in range(columns):
            if known[v + 1, u] and not known[v, u]:
                values[v, u], known[v, u] = values[v + 1, u], True
    for v in range(1, rows):
        for u in range(columns):
            if not known[v, u]:
                values[v, u] = values[v - 1, u]


def extend_ground(values: U8, ground: Mask) -> None:
    """Give other cells the value of the ground below or else above them, or haloes form round things."""
    _extend(values, ground.copy())


def without_markings(shades: U8, ground: Mask, camera: Camera) -> U8:
    """One channel of the frame that `camera` sees, with only the ground's broad light and shade left."""
    rows, columns = shades.shape
    below = np.maximum(np.arange(rows) - camera.horizon_v, 1e-3)
    _, z = camera.ground_point(0.0, camera.horizon_v + below)

    def reach(size_m: tuple[float, float]) -> tuple[I64, I64]:
        along, across = size_m[0] / 2 * below / z, size_m[1] / 2 * camera.fx / z
        return np.minimum(along + 0.6, rows).astype(np.int64), np.minimum(across + 1, columns).astype(
            np.int64
        )

    off = ~ground * np.uint8(255)  # Other things never win a minimum.
    paint, crack = reach(_PAINT_M), reach(_CRACK_M)
    opened = ~least_around(~least_around(shades | off, *paint) | off, *paint)
    closed = least_around(~least_around(~opened | off, *crack) | off, *crack)
    extend_ground(closed, ground)
    return closed
