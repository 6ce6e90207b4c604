"""Where the sun stands, from which walls it lights and from the shadows of vehicles and people."""

import math

import numpy as np

from corruptions.core import classes, exact
from corruptions.core.arrays import F32, F64, U8
from corruptions.core.jit import kernel
from corruptions.core.ranks import quantile
from corruptions.scene.camera import Camera

Bearing = tuple[float, float]  # A level vector (x, z) towards the sun.

# One frame does not tell the sun's height: a vehicle hides too much of its own shadow.
USUAL_ELEVATION_DEG = 46.0
_BEARINGS = 36
_FARTHEST_CASTER_M = 35.0
_VEHICLE_MIDDLE_M = 1.5  # Behind its outline.
# A shadow that was foretold but is not there refutes a sun. One that is there may be a house's.
_SHADED, _LIT, _EDGE = 0.1, -1.0, 1.0
_WALLS_WEIGHT = 80.0  # In such votes.
# Votes are scaled down to this range, or a bus with a pale shadow would refute every sun that shows one.
_WIDEST_VOTES = 70.0
# Where the signs are weak, the sun stands behind the camera: a shadow that is wrong shows least from there.
_BEHIND_HINT = 0.2
# These were set by eye on sunny frames of Cityscapes and of Lost and Found.
_WALL_OVER_ROAD = 1.5  # For a wall that is neither lit nor shaded.
_WALL_OVER_FOLIAGE = 3.0  # Plaster reflects about 0.4 of the light, and leaves 0.13.
_SIDELIT_OVER_ROAD = 3.5  # For the brighter walls and cars, with the sun to one side.
_PALEST_ASPHALT = 0.15  # A road that is brighter still is of pale stone, and does not shine.
_SHADE_WEIGHT = 1.5
_SURE_FROM = 0.4  # Weaker signs give a shorter vector, which counts for less beside the shadows.
_LEAST_UPRIGHT_SHARE = 0.02
_DARKEST = 0.002


def _upright_level(levels: F32, labels: U8, otherwise: float) -> float:
    """How bright walls are in a part of the frame or, going by its foliage, would be."""
    walls = levels[(labels >= classes.BUILDING) & (labels <= classes.FENCE)]
    foliage = levels[labels == classes.VEGETATION]
    if walls.size + foliage.size <= _LEAST_UPRIGHT_SHARE * labels.size:
        return otherwise
    by_walls, by_foliage = quantile(walls, 0.75), _WALL_OVER_FOLIAGE * quantile(foliage, 0.75)
    return (by_walls * walls.size + by_foliage * foliage.size) / (walls.size + foliage.size) + _DARKEST


def _shadier_side(shade: F32, labels: U8, middle: int) -> float:
    """From -1 to 1: how much more of the paving is in shade on the right than on the left."""
    paved, shaded = classes.paved(labels), shade > 0.5
    left, right = (
        int(np.count_nonzero(shaded[side] & paved[side])) / max(int(np.count_nonzero(paved[side])), 1)
        for side in (np.s_[:, :middle], np.s_[:, middle:])
    )
    return right - left


def bearing_by_walls(levels: F32, shade: F32, labels: U8, middle: int, lit_road: float) -> Bearing:
    """From the luminance of walls, trees and cars, and their shade; column `middle` looks straight ahead."""
    # Walls on the left face right. A side without any counts as neither lit nor shaded.
    on_left, on_right = (
        _upright_level(levels[side], labels[side], _WALL_OVER_ROAD * lit_road)
        for side in (np.s_[:, :middle], np.s_[:, middle:])
    )
    x = (on_left - on_right) / (on_left + on_right) + _SHADE_WEIGHT * _shadier_side(shade, labels, middle)
    # With the sun ahead, the road shines and all that faces the camera is in shade.
    upright = (labels >= classes.BUILDING) & (labels <= classes.FENCE) | (labels == classes.CAR)
    sidelit = _SIDELIT_OVER_ROAD * min(lit_road, _PALEST_ASPHALT)
    facing = max(
        quantile(levels[upright], 0.85, 0.7 * sidelit),
        _WALL_OVER_FOLIAGE * quantile(levels[labels == classes.VEGETATION], 0.85),
    )
    z = (sidelit - facing) / (sidelit + facing)
    length = math.sqrt(x * x + z * z)
    if length < 1e-6:
        return 1e-6, 0.0
    return x / max(length, _SURE_FROM), z / max(length, _SURE_FROM)


def _casters(labels: U8, camera: Camera) -> F64:
    """Rows of (x, z, height) for the columns of vehicles and people that stand on paving."""
    things = (labels >= classes.PERSON) & (labels != classes.VOID)
    rows, columns = np.nonzero((things[:-1] & classes.paved(labels[1:]))[:, ::2])
    near = rows > camera.project(0.0, 0.0, _FARTHEST_CASTER_M)[1]
    rows, columns = rows[near], 2 * columns[near]
    x, z = camera.ground_point(columns, rows + 0.5)
    above = np.arange(len(labels))[:, None] <= rows
    top = np.where(above & ~things[:, columns], np.arange(len(labels))[:, None], 0).max(axis=0, initial=0)
    height = (rows - top) * z / camera.fy
    vehicle = (labels[rows, columns] >= classes.CAR) & (labels[rows, columns] <= classes.TRAIN)
    casters = np.column_stack([x, z, np.minimum(height, 3.0)])
    middles = casters + np.outer(vehicle, (0.0, _VEHICLE_MIDDLE_M, 0.0))
    return np.concatenate([casters[height > 0.8], middles[height > 0.8]])


@kernel
def _agreement(shade: F32, casters: F64, throws: F64, view: tuple[float, float, float, float]) -> F64:
    """For each throw (x, z) of a shadow per metre of height: how well the seen ground bears it out.

    `shade` is negative where no ground shows.
    """
    u0, fx, horizon_v, metre_rows = view
    scores = np.zeros(len(throws))
    for sun in range(len(throws)):
        for i in range(len(casters)):
            last = -1.0
            for reach in (0.35, 0.6, 0.85, 1.2):
                x = casters[i, 0] + reach * casters[i, 2] * throws[sun, 0]
                z = max(casters[i, 1] + reach * casters[i, 2] * throws[sun, 1], 1.0)
                u, v = int(u0 + fx * x / z + 0.5), int(horizon_v + metre_rows / z + 0.5)
                here = shade[v, u] if 0 <= v < shade.shape[0] and 0 <= u < shade.shape[1] else -1.0
                if here >= 0 and reach < 1:
                    scores[sun] += _LIT + (_SHADED - _LIT) * here
                elif here >= 0 and last >= 0:  # Beyond its tip, a shadow ends.
                    scores[sun] += _EDGE * max(last - here, 0.0)
                last = here
    return scores


def bearing_by_shadows(shade: F32, labels: U8, camera: Camera, by_walls: Bearing) -> Bearing:
    """The bearing that best explains a map of shade, given the walls' hint."""
    angles = np.arange(_BEARINGS) * (exact.TAU / _BEARINGS)
    x, z = exact.sin(angles), exact.cos(angles)
    throws = np.column_stack([x, z]) / -exact.tan(math.radians(USUAL_ELEVATION_DEG))
    view = float(camera.u0), float(camera.fx), float(camera.horizon_v), float(camera.fy * camera.height_m)
    seen = np.where(classes.paved(labels), shade, np.float32(-1))
    scores = _agreement(seen, _casters(labels, camera), throws, view) * (256 / len(labels))
    scores *= _WIDEST_VOTES / max(float(np.ptp(scores)), _WIDEST_VOTES)
    best = int(np.argmax(scores + _WALLS_WEIGHT * (x * by_walls[0] + z * (by_walls[1] - _BEHIND_HINT))))
    return float(x[best]), float(z[best])
