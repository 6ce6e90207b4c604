"""Depth whose edges follow the picture. Labels miss by a few pixels, which in fog would draw an outline."""

from typing import NamedTuple

import cv2
import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, I64, U8, Mask
from corruptions.core.exact import smoothstep
from corruptions.core.jit import kernel
from corruptions.core.spreading import spread
from corruptions.imaging.filters import blur
from corruptions.imaging.overlay import pixels_per_reference
from corruptions.scene.depth import FAR_M
from corruptions.scene.scene import Scene

_CELL_PX = 4
# The (down, across) of the pixels that vote, in reference pixels. Each has its opposite.
_HALF_RING = np.array([(0, 3), (4, 0), (5, 6), (5, -6)])
_CROWN_FACTOR = 2.2  # A crown's label is that much coarser.
_LIKE_BYTES = 22.0  # Summed over the channels. A colour that differs by this has a quarter of a vote.
_OWN_VOTE = 0.15
_WIRE_HEIGHT_M, _WIRE_WEIGHT = 7.0, 0.01  # Away from the skyline, what crosses the sky hangs over the street.
_DOUBTFUL, _SURE = 0.53, 0.66  # The farther side's mean vote, as a share of both sides'.
_STEP_RATIO = np.float32(1.25)  # A smaller step in depth does not show.
_SOFTNESS_PX = 1.15  # Of the camera's own edges.
_FAR = np.float32(FAR_M)


class _Cells(NamedTuple):
    skyline: F32  # The depth of what may cross the sky here.
    farthest: F32  # That of the farthest solid nearby.
    crowns: Mask


@kernel
def _voted(image: U8, depth: F32, v: int, u: int, ring: I64, votes: F32) -> np.float32:
    """The depth of a pixel beside a step. It goes over to the farther side if its colour is at home there.

    The reverse is not needed: a near thing that is veiled too much only looks a little thinner.
    """
    (rows, columns), own, zero, one = depth.shape, depth[v, u], np.float32(0), np.float32(1)
    stay, stayers, leave, leavers, beyond = np.float32(_OWN_VOTE), one, zero, zero, zero
    red, green, blue = np.int32(image[v, u, 0]), np.int32(image[v, u, 1]), np.int32(image[v, u, 2])
    for n in range(len(ring)):
        y = np.uint32(min(max(v + ring[n, 0], 0), rows - 1))
        x = np.uint32(min(max(u + ring[n, 1], 0), columns - 1))
        gap = abs(red - image[y, x, 0]) + abs(green - image[y, x, 1]) + abs(blue - image[y, x, 2])
        vote, other = votes[np.uint32(gap)], depth[y, x]
        stays, leaves = other <= own * _STEP_RATIO, (other > own * _STEP_RATIO) & (other < _FAR)
        stay, stayers = stay + vote * np.float32(stays), stayers + np.float32(stays)
        vote *= np.float32(leaves)
        leave, leavers, beyond = leave + vote, leavers + np.float32(leaves), beyond + vote * other
    if leave * stayers <= np.float32(_DOUBTFUL) * (leave * stayers + stay * leavers):
        return np.float32(own)
    share = smoothstep(_DOUBTFUL, _SURE, leave * stayers / (leave * stayers + stay * leavers))
    return np.float32(1 / ((1 - share) / own + share * leave / beyond))


@kernel
def _snapped(image: U8, depth: F32, cells: _Cells, step: int, rings: I64, votes: F32) -> F32:
    rows, columns = depth.shape
    out, skyline, limits = np.empty_like(depth), np.empty(columns, np.float32), np.empty(columns, np.float32)
    fine, coarse = rings[0], rings[1]
    for v in range(rows):
        own, line, row = depth[v], out[v], v // step
        for u in range(0 if v % step else columns):
            cell = np.uint32(u) // np.uint32(step)
            skyline[u], limits[u] = cells.skyline[row, cell], cells.farthest[row, cell] / _STEP_RATIO
        doubtful = 0
        for u in range(columns):
            line[u] = skyline[u] if own[u] == _FAR else own[u]
            doubtful += own[u] < limits[u]
        for u in range(columns if doubtful else 0):
            if own[u] < limits[u]:
                line[u] = _voted(image, depth, v, u, coarse if cells.crowns[row, u // step] else fine, votes)
    return out


def fitted_depth(scene: Scene) -> F32:
    """The depth of whatever solid each pixel shows. In the sky, that is a twig or a wire near the skyline."""
    scale = pixels_per_reference(scene.shape)
    step = max(round(_CELL_PX * scale), 1)
    depth, crowns = scene.depth[::step, ::step], scene.surfaces[::step, ::step] == classes.VEGETATION
    sky = depth == FAR_M
    camera = scene.camera
    rise = (camera.horizon_v - np.arange(0, scene.shape[0], step))[:, None] / camera.fy
    wires = np.maximum(rise / max(_WIRE_HEIGHT_M - camera.height_m, 1), 0.005).astype(np.float32)
    weights = np.where(sky, np.float32(_WIRE_WEIGHT), np.float32(1))
    skyline = np.float32(1) / spread(np.where(sky, wires, 1 / depth), weights, 0.7, 0.7)
    near, wide = (cv2.dilate(depth * ~sky, np.ones((size, size), np.uint8)) for size in (3, 7))
    ring = np.concatenate([_HALF_RING, -_HALF_RING]) * max(scale, 0.4)
    rings = np.rint([ring, ring * _CROWN_FACTOR]).astype(np.int64)
    votes = (1 / np.square(1 + np.square(np.arange(3 * 256) / _LIKE_BYTES))).astype(np.float32)
    cells = _Cells(skyline, np.where(crowns, wide, near), crowns)
    return blur(_snapped(scene.image, scene.depth, cells, step, rings, votes), max(_SOFTNESS_PX * scale, 0.5))
