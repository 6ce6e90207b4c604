"""A depth map without holes, from stereo, from labels on flat ground, or from the picture alone.

The work is done on a coarse grid and in nearness, the inverse of depth, which is linear on any plane.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import cv2
import numpy as np
from scipy import ndimage

from corruptions.core import classes
from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.jit import kernel
from corruptions.core.spreading import spread
from corruptions.scene.camera import Camera

if TYPE_CHECKING:
    from corruptions.scene.scene import Scene

FAR_M = 10_000.0  # The sky's depth. Nothing else is as far.
_FARTHEST_SOLID_M = 400.0
_GRID_ROWS = 256

# Classes that lie in one surface, or hold each other up, form one group.
_GROUND, _SKY, _VOID = classes.ROAD, classes.SKY, classes.VOID
_GROUP = np.arange(256).astype(np.uint8)
_GROUP[[classes.SIDEWALK, classes.TERRAIN]] = _GROUND
_GROUP[[classes.TRAFFIC_LIGHT, classes.TRAFFIC_SIGN]] = classes.POLE
_GROUP[[classes.MOTORCYCLE, classes.BICYCLE]] = classes.RIDER
# By Cityscapes id: the bonnet, shared ground, parking and rail track.
_IS_LEVEL_VOID = np.isin(np.arange(256), (1, 6, 9, 10)).astype(np.uint8)

# By group: the height that it seldom exceeds, and its nearness as a share of what hides its foot.
_TALLEST_M = np.full(256, 12.0, np.float32)
_TALLEST_M[[classes.BUILDING, classes.VEGETATION]] = 32.0, 22.0
_TALLEST_M[[classes.PERSON, classes.RIDER, classes.CAR]] = 2.6
_BEHIND = np.full(256, 0.85, np.float32)
_BEHIND[[classes.BUILDING, classes.VEGETATION, classes.POLE, _VOID]] = 0.65, 0.75, 1.0, 1.0
_BEHIND_TRAFFIC = 0.6  # The same for a pole or the like above a vehicle or a person: it stands off the road.
_HIDDEN_FOOT_WEIGHT = 0.1
# By group: the share of a foot's say that passes to the next cell sideways.
_SIDEWAYS = np.full(256, 0.88, np.float32)
_SIDEWAYS[[classes.BUILDING, classes.VEGETATION]] = 0.975, 0.96
_LACE_EDGES = 20  # In 9x9 cells. An outline has about 9, and a thin branch 18.
# The second camera does not see the frame's left edge.
_STEREO_BLIND_SHARE = 1 / 16

# The street that is assumed where there are no labels.
_LOWEST_SKY_SHARE = 0.6  # Of the frame's height.
_STREET_HALF_WIDTH_M, _STREET_LENGTH_M, _SKYLINE_M = 11.0, 160.0, 16.0


def _ground_nearness(camera: Camera, rows: F32) -> F32:
    nearness = (rows - camera.horizon_v) / (camera.fy * camera.height_m)
    return np.maximum(nearness, 1 / _FARTHEST_SOLID_M).astype(np.float32)


def _street_sides(camera: Camera, columns: F32) -> F32:
    """The nearness of a straight street's walls."""
    sides = np.abs(columns - np.float32(camera.u0)) / np.float32(camera.fx * _STREET_HALF_WIDTH_M)
    return np.maximum(sides, np.float32(1 / _STREET_LENGTH_M))


@kernel
def _stood_up(groups: U8, ground: F32, behind: F32) -> tuple[F32, F32]:
    """Each upright run's nearness, by its foot or else by what hides that, and how far to trust it."""
    rows, columns = groups.shape
    nearness, trust = np.empty((rows, columns), np.float32), np.empty((rows, columns), np.float32)
    for u in range(columns):
        value, weight, below = ground[-1], 1.0, _GROUND
        for v in range(rows - 1, -1, -1):
            group = groups[v, u]
            if group == _GROUND:
                value, weight = ground[v], 1.0
            elif group == _SKY:
                weight = 1e-4
            elif group != below and below != _GROUND:
                off_road = group in (classes.POLE, _VOID) and classes.PERSON <= below < _VOID
                value, weight = (
                    value * (_BEHIND_TRAFFIC if off_road else behind[group]),
                    min(weight, _HIDDEN_FOOT_WEIGHT),
                )
            nearness[v, u], trust[v, u], below = value, weight, group
    return nearness, trust


def _spread_within(regions: U8, values: F32, weights: F32, down: float, across: F32 | float) -> F32:
    same_down, same_across = regions[1:] == regions[:-1], regions[:, 1:] == regions[:, :-1]
    return spread(values, weights, same_down * np.float32(down), same_across * np.asarray(across, np.float32))


def _from_labels(groups: U8, camera: Camera, rows: F32, columns: F32) -> F32:
    ground = _ground_nearness(camera, rows)
    nearness, trust = _stood_up(groups, ground, _BEHIND)
    rise = ((camera.horizon_v - rows) / camera.fy).astype(np.float32)[:, None]
    # Nothing is taller than its kind, and nothing lies under the ground.
    least = np.maximum(
        rise / np.maximum(_TALLEST_M - np.float32(camera.height_m), 1)[groups], ground[:, None]
    )
    # What hides a wall's foot only bounds its distance, so the wall leans towards the side of a usual street.
    backdrop = (groups == classes.BUILDING) | (groups == classes.VEGETATION)
    hidden = (trust < 1) & backdrop
    usual = np.sqrt(nearness * _street_sides(camera, columns))
    nearness = np.maximum(np.where(hidden, np.minimum(nearness, usual), nearness), least)
    # Averaging roots keeps a region's near end from prevailing.
    nearness = np.square(_spread_within(groups, np.sqrt(nearness), trust, 0.99, _SIDEWAYS[groups[:, 1:]]))
    # Signs, lamps and the like hang before the walls and crowns around them, and never behind.
    around = spread(nearness, np.where(backdrop, np.float32(1), np.float32(1e-6)), 0.6, 0.6)
    least = np.where(
        (trust < 1) & ((groups == classes.POLE) | (groups == _VOID)), np.maximum(least, around), least
    )
    return np.where(groups == _GROUND, ground[:, None], np.maximum(nearness, least))


def _gaps_in_crowns(groups: U8) -> Mask:
    """Where wall or sky shows between leaves. Rendered datasets label each leaf, and people draw outlines."""
    leaves = (groups == classes.VEGETATION).view(np.uint8)
    edges = np.zeros_like(leaves)
    edges[1:] = leaves[1:] ^ leaves[:-1]
    lace = (cv2.boxFilter(edges, -1, (9, 9), normalize=False) > _LACE_EDGES).view(np.uint8)
    window = np.ones((9, 9), np.uint8)
    closed = cv2.morphologyEx(leaves, cv2.MORPH_CLOSE, window) & cv2.dilate(lace, window, iterations=2)
    return closed.view(np.bool_) & ((groups == classes.BUILDING) | (groups == _SKY))


def _from_stereo(measured: F32, guess: F32, groups: U8) -> F32:
    """Stereo spills over edges and strays on plain ground, so those readings count for little or nothing."""
    inner = ndimage.minimum_filter(groups, 5) == ndimage.maximum_filter(groups, 5)
    stray = (groups == _GROUND) & (np.abs(measured - guess) > 0.3 * guess + 0.015)
    known = (measured > 0) & ~stray
    known[:, : int(known.shape[1] * _STEREO_BLIND_SHARE)] = False
    weights = np.where(known, np.where(inner, np.float32(1), np.float32(0.02)), np.float32(1e-6))
    # On the ground only the departure from the plane is spread, so that holes keep their slope.
    plane = guess * (groups == _GROUND)
    return plane + _spread_within(groups, np.where(known, measured, guess) - plane, weights, 0.6, 0.6)


def _sky_in_picture(image: U8) -> Mask:
    """The bright, calm regions that reach the top of the picture."""
    green, blue = image[..., 1], image[..., 2]
    level, upper = np.maximum(green, blue), int(_LOWEST_SKY_SHARE * len(image)) + 1
    bright = level > 0.62 * int(np.sort(level[:upper], axis=None)[int(0.98 * level[:upper].size)])
    bright[upper:] = False
    calm = ndimage.maximum_filter(level, 3) - ndimage.minimum_filter(level, 3) < 14
    regions, _ = ndimage.label(bright & calm & (blue > 0.8 * green.astype(np.float64)))
    sizes = np.bincount(regions.ravel())
    is_sky = np.zeros(sizes.size, np.bool_)
    is_sky[regions[: len(regions) // 12 + 1]] = True
    is_sky &= sizes > regions.size // 400
    is_sky[0] = False
    return ndimage.binary_dilation(is_sky[regions], iterations=2, mask=bright)


def _from_picture(image: U8, camera: Camera, rows: F32, columns: F32) -> tuple[F32, U8]:
    """A straight street, nearer where its skyline is higher. It is smooth, as a misplaced edge would show."""
    sky = _sky_in_picture(image)
    open_rows = np.flatnonzero(np.count_nonzero(sky, axis=1) > sky.shape[1] // 50)
    if open_rows.size:  # The camera is only assumed, and no ground lies above the sky.
        camera = replace(
            camera, horizon_v=max(camera.horizon_v, float(rows[open_rows[-1]] + 0.04 * rows[-1]))
        )
    rise = ((camera.horizon_v - rows) / camera.fy).astype(np.float32)
    skyline = np.maximum(rise, 0)[np.minimum(np.count_nonzero(sky, axis=0), len(rise) - 1)] / _SKYLINE_M
    sides = _street_sides(camera, columns)
    # The skyline has the greater say, or fog would gather in a ball round the assumed vanishing point.
    walls = spread(
        1.4 * np.sqrt(np.sqrt(sides * skyline) * skyline)[None], np.ones((1, len(sides)), np.float32), 0, 0.95
    )
    # Cars and hedges line the street, nearer than its walls and about as tall as the camera is high.
    lining = 1.1 * sides / (1 + np.square(np.maximum(rise, 0) * 14))[:, None]
    upright, ground = np.square(walls) + np.square(lining), np.square(_ground_nearness(camera, rows))[:, None]
    nearest = np.sqrt(np.sqrt(upright * upright + ground * ground))  # A maximum without a crease.
    return nearest, np.where(sky, _SKY, _VOID).astype(np.uint8)


@kernel
def _at_full_size(nearness: F32, cells: U8, groups: U8, step: int) -> F32:
    """Each pixel's depth, from those of the four cells around it that are of its own group."""
    rows, columns = groups.shape
    depth, per_px = np.empty((rows, columns), np.float32), np.float32(1 / step)
    one, slight = np.float32(1), np.float32(1e-5)
    for v in range(rows):
        top, low, line, own = v // step, np.float32(v % step) * per_px, depth[v], groups[v]
        bottom = min(top + 1, len(cells) - 1)
        for left in range(cells.shape[1]):
            right = min(left + 1, cells.shape[1] - 1)
            around = cells[top, left], cells[top, right], cells[bottom, left], cells[bottom, right]
            near = nearness[top, left], nearness[top, right], nearness[bottom, left], nearness[bottom, right]
            alike = around[0] == around[1] == around[2] == around[3]
            first, last = near[0] + low * (near[2] - near[0]), near[1] + low * (near[3] - near[1])
            for offset in range(min(step, columns - left * step)):
                u, far = np.uint32(left * step + offset), np.float32(offset) * per_px
                if own[u] == _SKY:
                    line[u] = FAR_M
                elif alike:
                    line[u] = one / (first + far * (last - first))
                else:
                    shares = (one - low) * (one - far), (one - low) * far, low * (one - far), low * far
                    total = weights = np.float32(0)
                    for i in range(4):
                        weight = shares[i] + slight if around[i] == own[u] else slight * slight
                        total, weights = total + weight * near[i], weights + weight
                    line[u] = weights / total
    return depth


def _groups(scene: "Scene") -> U8:
    groups = cv2.LUT(scene.labels, _GROUP)
    if scene.label_ids is not None:
        level = cv2.LUT(scene.label_ids, _IS_LEVEL_VOID).view(np.bool_)
        np.copyto(groups, np.uint8(_GROUND), where=level & (groups == _VOID))
    # The frame's unlabelled margin continues what lies inside it.
    for lines in (groups, groups[::-1], groups.T, groups.T[::-1]):
        margin = lines[: len(lines) // 50]
        np.copyto(margin, lines[len(margin)], where=margin == _VOID)
    # Void that reaches the frame's lower edge is the bonnet, which counts as ground.
    lower = groups[: max(int(scene.camera.horizon_v), 0) : -1]
    bonnet = np.ones(groups.shape[1], np.bool_)
    for line in lower:
        bonnet &= line == _VOID
        if not bonnet.any():
            break
        line[bonnet] = _GROUND
    return groups


def estimate_depth(scene: "Scene") -> F32:
    """See `Scene.depth`."""
    step = max(round(scene.shape[0] / _GRID_ROWS), 1)
    grid, camera = np.s_[::step, ::step], scene.camera
    rows, columns = (np.arange(0, size, step, dtype=np.float32) for size in scene.shape)
    if scene.labels.min() == classes.VOID:
        nearness, cells = _from_picture(scene.image[grid], camera, rows, columns)
        groups = cells.repeat(step, 0).repeat(step, 1)[: scene.shape[0], : scene.shape[1]].copy()
    else:
        groups = _groups(scene)
        cells = groups[grid].copy()
        gaps = _gaps_in_crowns(cells)  # Each leaf would else stand behind the wall that shows below it.
        nearness = _from_labels(np.where(gaps, np.uint8(classes.VEGETATION), cells), camera, rows, columns)
        nearness[gaps] *= _BEHIND[classes.BUILDING]
    if scene.disparity is not None and camera.depth_at_unit_disparity_m is not None:
        measured = (scene.disparity[grid] - np.float32(1)) / np.float32(
            256 * camera.depth_at_unit_disparity_m
        )
        nearness = _from_stereo(measured, nearness, cells)
    return _at_full_size(np.maximum(nearness, np.float32(1 / _FARTHEST_SOLID_M)), cells, groups, step)
