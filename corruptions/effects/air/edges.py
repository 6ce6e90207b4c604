"""Depth whose edges follow the picture. Labels miss by a few pixels, which in fog would draw an outline."""

from typing import NamedTuple

import cv2
import numpy as np

from corruptions.core import classes, exact
from corruptions.core.arrays import F32, I64, U8, Mask
from corruptions.core.jit import helper
from corruptions.core.spreading import spread
from corruptions.imaging.filters import convolve_row, enlarged
from corruptions.imaging.overlay import pixels_per_reference
from corruptions.scene.camera import Camera
from corruptions.scene.depth import FAR_M
from corruptions.scene.scene import Scene

_CELL_PX = 4
# The (down, across) of the pixels that vote, in reference pixels. Each has its opposite.
_HALF_RING = np.array([(0, 3), (4, 0), (5, 6), (5, -6)])
_VOTERS = 2 * len(_HALF_RING)
_CROWN_FACTOR = 2.2  # A crown's label is that much coarser.
_LIKE_BYTES = 22.0  # Summed over the channels. A colour that differs by this has a quarter of a vote.
_OWN_VOTE = 0.15
_WIRE_HEIGHT_M, _WIRE_WEIGHT = 7.0, 0.02  # Away from the skyline, what crosses the sky hangs over the street.
_DOUBTFUL, _SURE = 0.53, 0.66  # The farther side's mean vote, as a share of both sides'.
_STEP_RATIO = np.float32(1.25)  # A smaller step in depth does not show.
_SOFTNESS_PX = 1.15  # Of the camera's own edges.
_FARTHEST_WIRE = 1 / 200
_FAR = np.float32(FAR_M)


class Edges(NamedTuple):
    """A scene's depth as kernels take it, for `fitted_row`."""

    image: U8
    depth: F32
    step: int  # The side of a cell of the next three maps.
    skyline: F32  # The depth of what may cross the sky here.
    limits: F32  # What is nearer than this has a farther solid nearby.
    crowns: Mask
    last_row: int  # Of the frame. From it on there is no step.
    rings: I64  # Of the voters: the fine one, and that for crowns.
    votes: F32  # By the difference in colour.
    softness: F32  # The taps of the camera's blur.
    snapped: F32  # The last rows before that blur, as a ring.
    cells: F32  # The current row of `skyline` and of `limits`, at full width.


@helper
def _vote(edges: Edges, v: int, doubtful: I64, line: F32) -> None:
    """Beside a step, a pixel goes over to the farther side if its colour is clearly at home there.

    The reverse is not needed: a near thing that is veiled too much only looks a little thinner.
    """
    image, depth, votes, rings, crowns = edges.image, edges.depth, edges.votes, edges.rings, edges.crowns
    (rows, columns), zero, one = depth.shape, np.float32(0), np.float32(1)
    ys = np.minimum(np.maximum(v + rings[:, :, 0], 0), rows - 1).astype(np.uint32)
    row, step = np.uint32(v // edges.step), np.uint32(edges.step)
    for column in doubtful:
        u = np.uint32(column)
        own, ring = depth[v, u], np.uint32(crowns[row, u // step])
        farthest = zero
        for n in range(_VOTERS):
            other = depth[ys[ring, n], np.uint32(min(max(column + rings[ring, n, 1], 0), columns - 1))]
            farthest = max(farthest, other if other < _FAR else zero)
        if farthest <= own * _STEP_RATIO:  # Most have nowhere to go, which spares comparing their colours.
            continue
        stay, stayers, leave, leavers, beyond = np.float32(_OWN_VOTE), one, zero, zero, zero
        red, green, blue = np.int32(image[v, u, 0]), np.int32(image[v, u, 1]), np.int32(image[v, u, 2])
        for n in range(_VOTERS):
            y, x = ys[ring, n], np.uint32(min(max(column + rings[ring, n, 1], 0), columns - 1))
            gap = abs(red - image[y, x, 0]) + abs(green - image[y, x, 1]) + abs(blue - image[y, x, 2])
            vote, other = votes[np.uint32(gap)], depth[y, x]
            if other <= own * _STEP_RATIO:
                stay, stayers = stay + vote, stayers + one
            elif other < _FAR:
                leave, leavers, beyond = leave + vote, leavers + one, beyond + vote * other
        if leave * stayers > np.float32(_DOUBTFUL) * (leave * stayers + stay * leavers):
            share = exact.smoothstep(_DOUBTFUL, _SURE, leave * stayers / (leave * stayers + stay * leavers))
            line[u] = 1 / ((1 - share) / own + share * leave / beyond)


@helper
def _snap(edges: Edges, v: int) -> None:
    own, line, step = edges.depth[v], edges.snapped[v % len(edges.snapped), 0], edges.step
    skyline, limits = edges.cells[0], edges.cells[1]
    coarse_skyline, coarse_limits = edges.skyline[v // step], edges.limits[v // step]
    for u in range(0 if v % step else own.size):
        cell = np.uint32(u) // np.uint32(step)
        skyline[u], limits[u] = coarse_skyline[cell], coarse_limits[cell]
    count = 0
    for u in range(own.size):
        line[u] = skyline[u] if own[u] == _FAR else own[u]
        count += own[u] < limits[u]
    if count:
        doubtful, found = np.empty(count + 1, np.int64), 0
        for u in range(own.size):
            doubtful[np.uint32(found)] = u
            found += own[u] < limits[u]
        _vote(edges, v, doubtful[:count], line)


@helper
def fitted_row(edges: Edges, v: int, out: F32) -> None:
    """The depth of whatever solid each pixel of a row shows. In the sky, that is a twig or a wire.

    Ask for the rows in order, from the first.
    """
    rows, reach, own = len(edges.depth), edges.softness.size // 2, edges.depth[v]
    if v >= edges.last_row:
        for u in range(out.size):
            out[u] = own[u]
        return
    for ahead in range(v + reach if v else 0, min(v + reach + 1, rows)):
        _snap(edges, ahead)
    padded = np.empty(out.size + 2 * reach, np.float32)
    convolve_row(edges.snapped, 0, v, rows, 1, edges.softness, edges.softness, padded, out)


def _skyline(depth: F32, camera: Camera, step: int) -> F32:
    """For every `step`th pixel: the depth of the skyline near it, or else that of a wire over the street."""
    sky = depth == FAR_M
    rise = (camera.horizon_v - step * np.arange(len(depth)))[:, None] / camera.fy
    wires = np.maximum(rise / max(_WIRE_HEIGHT_M - camera.height_m, 1), _FARTHEST_WIRE).astype(np.float32)
    weights = np.where(sky, np.float32(_WIRE_WEIGHT), np.float32(1))
    return np.float32(1) / spread(np.where(sky, wires, 1 / depth), weights, 0.5, 0.5)


def edges_of(scene: Scene) -> Edges:
    scale = pixels_per_reference(scene.shape)
    step = max(round(_CELL_PX * scale), 1)
    depth, crowns = scene.depth[::step, ::step].copy(), scene.surfaces[::step, ::step] == classes.VEGETATION
    skyline = enlarged(_skyline(depth[::2, ::2], scene.camera, 2 * step)[:, None], depth.shape)[:, 0]
    solid = depth * (depth < FAR_M)
    near, wide = (cv2.dilate(solid, np.ones((size, size), np.uint8)) for size in (3, 7))
    limits = np.where(crowns, wide, near).astype(np.float32) / _STEP_RATIO
    stepped = np.flatnonzero(((depth < limits) | (depth == FAR_M)).any(axis=1))
    ring = np.concatenate([_HALF_RING, -_HALF_RING]) * max(scale, 0.4)
    sigma = max(_SOFTNESS_PX * scale, 0.5)
    offsets = np.arange(-round(2 * sigma), round(2 * sigma) + 1)
    taps = exact.exp(offsets * offsets / (-2 * sigma * sigma))
    return Edges(
        image=scene.clean.image if scene.surfaces is scene.labels else scene.image,
        depth=scene.depth,
        step=step,
        skyline=np.ascontiguousarray(skyline),
        limits=limits,
        crowns=crowns,
        last_row=(int(stepped.max(initial=0)) + 3) * step,
        rings=np.rint([ring, ring * _CROWN_FACTOR]).astype(np.int64),
        votes=(1 / np.square(1 + np.square(np.arange(3 * 256) / _LIKE_BYTES))).astype(np.float32),
        softness=(taps / np.cumsum(taps)[-1]).astype(np.float32),
        snapped=np.empty((taps.size, 1, scene.shape[1]), np.float32),
        cells=np.empty((2, scene.shape[1]), np.float32),
    )
