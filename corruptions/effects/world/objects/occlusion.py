"""Which of a scene's pixels are nearer than an inserted object."""

import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, F64, I64, U8, Mask
from corruptions.core.jit import kernel
from corruptions.core.ranks import quantile
from corruptions.effects.world.objects.placement import Body, Stand, ground_depth_m
from corruptions.render.window import Window
from corruptions.scene.scene import Layout, Scene

Slices = tuple[slice, slice]

# Classes that hold each other up form one region. Group 0 is what never hides anything.
_GROUP = np.arange(256).astype(np.uint8)
_GROUP[[classes.ROAD, classes.SIDEWALK, classes.TERRAIN, classes.SKY]] = 0
_GROUP[[classes.TRAFFIC_LIGHT, classes.TRAFFIC_SIGN]] = classes.POLE
_GROUP[[classes.MOTORCYCLE, classes.BICYCLE]] = classes.RIDER

# How far to the side of its lowest part a region counts as being that near. A row of parked cars, a hedge
# or a street front is one region from here to the horizon, so its near end says nothing of its far end.
_REACH_M = np.zeros(256)
_REACH_M[[classes.POLE, classes.PERSON, classes.RIDER]] = 3.0, 1.0, 1.5
_REACH_M[[classes.CAR, classes.TRUCK, classes.BUS, classes.TRAIN]] = 0.7

_LEAST_STANDING_M = 0.6
_NEAREST_M = 0.5
_GROUND_SAMPLE_M = 0.5  # To either side of the feet.
_CLEARLY_NEARER = 0.995  # Flat ground meets the feet at their own depth, and must not hide them.


@kernel
def _grounded(groups: U8, metre_px: F64) -> Mask:
    """The lowest pixels of upright runs that end on ground and are too tall to be a car's mirror."""
    rows, columns = groups.shape
    feet = np.zeros((rows, columns), np.bool_)
    run = np.zeros(columns, np.int64)
    for v in range(1, rows - 1):
        for u in range(columns):
            run[u] = run[u] + 1 if groups[v, u] == groups[v - 1, u] else 1
            tall = 0 < metre_px[v] * _LEAST_STANDING_M <= run[u]
            feet[v, u] = tall and groups[v, u] != 0 and groups[v + 1, u] == 0
    return feet


@kernel
def _spread(groups: U8, seeds: Mask, reach_px: I64) -> I64:
    """For pixels joined to a seed within their group: the sideways reach that remains, plus one."""
    rows, columns = groups.shape
    left = np.zeros((rows, columns), np.int64)
    for v in range(rows):
        for u in range(columns):
            if seeds[v, u] and groups[v, u]:
                left[v, u] = reach_px[groups[v, u]] + 1
    for step in range(1, 2 * rows - 1):  # Up, and then down again for what hangs from an arm.
        v = abs(rows - 1 - step)
        before = v + 1 if step < rows else v - 1
        for u in range(columns):
            if groups[v, u] == groups[before, u]:
                left[v, u] = max(left[v, u], left[before, u])
        for u in range(1, columns):
            if left[v, u - 1] > 1 and groups[v, u] == groups[v, u - 1]:
                left[v, u] = max(left[v, u], left[v, u - 1] - 1)
        for u in range(columns - 2, -1, -1):
            if left[v, u + 1] > 1 and groups[v, u] == groups[v, u + 1]:
                left[v, u] = max(left[v, u], left[v, u + 1] - 1)
    return left


def _by_lowest_row(layout: Layout, window: Slices, stand: Stand) -> Mask:
    """A region is nearer if it reaches below the object's feet, but for parts with feet of their own."""
    rows, columns = window
    nearer = np.zeros(layout.labels[window].shape, np.bool_)
    foot = min(max(round(stand.v) + 1, 0), layout.shape[0] - 1)
    reach_px = (_REACH_M * (stand.camera.fx / stand.z_m)).astype(np.int64)
    standing = _GROUP[layout.labels[foot]]
    u = np.flatnonzero(standing)
    reach = reach_px[standing[u]]
    u = u[(u + reach >= columns.start) & (u - reach < columns.stop)]
    if u.size and foot >= rows.start:
        left, right = min(int(u[0]), columns.start), max(int(u[-1]) + 1, columns.stop)
        groups = _GROUP[layout.labels[rows.start : foot + 1, left:right]]
        metre_px = (np.arange(rows.start, foot + 1) - stand.camera.horizon_v) / stand.camera.height_m
        last_row = np.zeros(groups.shape, np.bool_)
        last_row[-1] = True
        joined = _spread(groups, last_row, reach_px) > _spread(groups, _grounded(groups, metre_px), reach_px)
        joined = joined[: len(nearer), columns.start - left : columns.stop - left]
        nearer[: len(joined)] = joined
    below = max(foot - rows.start, 0)
    nearer[below:] = _GROUP[layout.labels[window][below:]] > 0
    return nearer


def _foot_depth_m(scene: Scene, stand: Stand) -> float:
    """The distance of the feet as `Scene.depth` has it, which with stereo is the measured one."""
    return stand.z_m if scene.disparity is None else ground_depth_m(scene.clean, stand.u, stand.v, stand.z_m)


def depth_by_column(scene: Scene, window: Window, cover: F32, stand: Stand, body: Body) -> F32:
    """How far away each column of an object is: on a wedge from its nearest foot to its outermost ones."""
    lowest = window.top + len(cover) - 0.5 - np.argmax(cover[::-1] > 0.5, axis=0)
    _, feet_m = stand.camera.ground_point(0.0, np.maximum(lowest, stand.camera.horizon_v + 1e-3))
    feet = np.flatnonzero((cover > 0.5).any(axis=0) & (feet_m < stand.z_m + body.depth_m / 2))
    z_m = np.full(window.columns, stand.z_m)
    if feet.size:
        nearest, columns = feet[np.argmin(feet_m[feet])], np.arange(window.columns)
        outermost = np.where(columns < nearest, feet[0], feet[-1])
        share = np.minimum(np.abs(columns - nearest) / np.maximum(np.abs(outermost - nearest), 1), 1)
        z_m = feet_m[nearest] + share * (np.minimum(feet_m[outermost], stand.z_m) - feet_m[nearest])
        z_m = np.clip(z_m, stand.z_m - body.depth_m / 2, np.where(np.isin(columns, feet), feet_m, np.inf))
    return (np.maximum(z_m, _NEAREST_M) * (_foot_depth_m(scene, stand) / stand.z_m)).astype(np.float32)


def new_ground_height_m(scene: Scene, stand: Stand) -> float:
    """How high an earlier effect's water, sand or plants stand over an object's feet."""
    if scene.surfaces is scene.labels:
        return 0.0
    camera, reach = scene.camera, round(_GROUND_SAMPLE_M * stand.camera.fx / stand.z_m)
    row, column = min(max(round(stand.v), 0), scene.shape[0] - 1), max(round(stand.u), 0)
    stretch = np.s_[row, max(column - reach, 0) : column + reach + 1]
    depth_m = scene.depth[stretch]
    new = (scene.surfaces[stretch] == classes.TERRAIN) & (depth_m != scene.clean.depth[stretch])
    if 2 * np.count_nonzero(new) <= new.size:
        return 0.0
    return max(camera.height_m - quantile(depth_m[new], 0.5) * (row - camera.horizon_v) / camera.fy, 0.0)


def nearer_pixels(scene: Scene, window: Slices, stand: Stand, depth_m: F32) -> Mask:
    """Within a window of the frame: what hides an object that stands at `stand`, with columns this far away.

    Without stereo the labels decide among the street's own things: on the stereo frames they put 0.5% of the
    pixels round an object on the wrong side, and estimated depth 1.9%, or 0.8% with instances. What earlier
    effects have added has its true depth.
    """
    street = scene.clean
    if street.disparity is None:
        nearer = _by_lowest_row(street, window, stand)
    else:
        nearer = (_GROUP[street.labels[window]] > 0) & (street.depth[window] < _foot_depth_m(scene, stand))
    if scene.surfaces is scene.labels:
        return nearer
    surfaces, now_m = scene.surfaces[window], scene.depth[window]
    new_ground = (surfaces == classes.TERRAIN) & (now_m != street.depth[window])
    new_things = (surfaces >= classes.PERSON) & (surfaces != classes.VOID) & (now_m != street.depth[window])
    # New ground is level, whatever stereo says of the road beneath it.
    level_m = scene.camera.ground_point(stand.u, max(stand.v, scene.camera.horizon_v + 1e-3))[1]
    on_level_m = depth_m * np.float32(_CLEARLY_NEARER * level_m / _foot_depth_m(scene, stand))
    return nearer | (new_ground & (now_m < on_level_m)) | (new_things & (now_m < depth_m))
