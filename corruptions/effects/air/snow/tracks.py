"""Where traffic has driven: along the road's course, in lanes, and on the tracks of single tyres."""

from typing import NamedTuple

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, F64, Mask
from corruptions.core.ranks import quantile
from corruptions.core.seeding import Rng
from corruptions.imaging.filters import blur
from corruptions.scene.camera import Camera

REACH_M, STEPS_PER_M = 32.0, 25  # Of the profile across the road, either way.
_LANE_M, _HALF_AXLE_M = 3.3, 0.77
_WHEEL_PATH_M = 0.42  # The deviation of wheels from their usual line, and half a tyre.
_PASSES = 14  # The last vehicles, whose tyres still show.
_CROSSING_M = 13.0, 21.0  # From the first width to the second, a road becomes a crossing.
_TURNING_SHARE = 0.6  # Of the last vehicles, at a crossing.
_NEAR_M, _MIDDLE_M, _FAR_M = 6.0, 18.0, 60.0
_USUAL_SPREAD = 0.3  # Of the slopes of its edges. At a crossing they disagree more, and count for less.
_STEEPEST_KERB = 0.6  # A kerb that turns more than this from the line of sight belongs to a side street.


class Tracks(NamedTuple):
    """The traffic on the rows of a grid. Places across the road are in metres from the camera's own lane."""

    course: F32  # For each row, how far that lane has turned aside.
    crossing: F32  # For each row, from 0 to 1: how far traffic also runs across it.
    traffic: F32  # From 0 to 1, across the road.
    tyres: F32  # For each row and tyre: its place.
    presses: F32  # For each tyre: half its width, and the share of the snow that it leaves.


def _course(road: Mask, camera: Camera, z: F64) -> F64:
    """How far the road has turned aside at the distances `z` of the rows. It runs along its own edges."""
    columns, reach = road.shape[1], max(len(road) // 24, 1)
    slopes, places = [], []
    for edge in (road.argmax(axis=1), columns - 1 - road[:, ::-1].argmax(axis=1)):
        shows = road.any(axis=1) & (edge > columns // 50) & (edge < columns - 1 - columns // 50)
        x, run = (edge - camera.u0) * z / camera.fx, z[:-reach] - z[reach:]
        slope = (x[:-reach] - x[reach:]) / np.maximum(run, 1e-6)
        # The flank of a vehicle runs straight up the picture, and tells nothing.
        along = shows[:-reach] & shows[reach:] & (np.abs(edge[:-reach] - edge[reach:]) > reach // 2)
        along &= np.abs(slope) < _STEEPEST_KERB
        slopes.append(slope[along])
        places.append(z[reach:][along])
    slope, place = np.concatenate(slopes), np.concatenate(places)

    def heading(nearest: float, farthest: float) -> float:
        seen = slope[(place > nearest) & (place < farthest)]
        doubt = (quantile(seen, 0.8) - quantile(seen, 0.2)) / _USUAL_SPREAD
        return quantile(seen, 0.5) * seen.size / (seen.size + reach) / max(doubt * doubt, 1.0)

    near, far = heading(_NEAR_M, _MIDDLE_M), heading(_MIDDLE_M, _FAR_M)
    bend = (far - near) / ((_FAR_M - _NEAR_M) / 2)
    curving = np.minimum(z, _FAR_M)
    return (near - bend * (_NEAR_M + _MIDDLE_M) / 2) * z + bend * curving * (z - curving / 2)


def _crossing(road: Mask, camera: Camera, z: F64) -> F32:
    """Where the road is wider than lanes along it explain."""
    width_m = (road.shape[1] - road[:, ::-1].argmax(axis=1) - road.argmax(axis=1)) * z / camera.fx
    wide = exact.smoothstep(*_CROSSING_M, width_m * road.any(axis=1)).astype(np.float32)
    return blur(wide[:, None], 0.5 + len(road) / 60, 0)[:, 0].copy()


def _traffic(rng: Rng) -> F64:
    """Across the road. Lanes differ in width, and drivers who change lanes wear some ridges away."""
    across = (np.arange(int(2 * REACH_M * STEPS_PER_M)) + 0.5) / STEPS_PER_M - REACH_M
    lanes = np.cumsum(_LANE_M * rng.uniforms(21, 0.85, 1.3))
    lanes -= lanes[10]
    gap = np.clip(np.searchsorted(lanes, across), 1, lanes.size - 1)
    aside = np.minimum(np.abs(across - lanes[gap - 1]), np.abs(lanes[gap] - across))
    wheels = exact.exp(-np.square((aside - _HALF_AXLE_M) / _WHEEL_PATH_M) / 2)
    spray = exact.smoothstep(1.5, 0.7, aside)  # What the wheels throw melts the middle of the lane too.
    worn = rng.uniforms(lanes.size, 0.0, 0.8)
    worn[10] *= 0.4  # Few cross over to the oncoming lane.
    worn = np.maximum(worn[gap] * (1 - spray), rng.uniform(0.6, 0.85) * spray)
    return 1 - (1 - wheels) * (1 - worn)


def _paths(z: F64, crossing: F32, rng: Rng) -> F64:
    """For each row and vehicle: where its middle passed. Some turn off at the first crossing."""
    lane, stray, sway, length, phase, turning, radius = rng.randoms(7, _PASSES)
    middles = np.floor(4 * lane - 2.1) * _LANE_M + 1.7 * (stray - 0.5)
    turn = np.minimum(z, 2 * _FAR_M)[:, None] / (7 + 18 * length) + exact.TAU * phase
    paths = middles + (0.15 + 2.4 * sway * sway) * exact.sin(turn)
    if (crossed := z[(crossing > 0.6) & (z < _FAR_M)]).size:
        radius_m = 7 + 9 * radius
        on = np.maximum(z[:, None] - (crossed[-1] + 3 - 0.7 * radius_m), 0)
        arc = radius_m - np.sqrt(np.maximum(radius_m * radius_m - on * on, 0))
        side = np.where(turning < _TURNING_SHARE / 2, -1.0, 1.0) * (turning < _TURNING_SHARE)
        paths += side * np.where(on < radius_m, arc, 4 * REACH_M)
    return paths


def tracks_of(road: Mask, camera: Camera, z: F64, rng: Rng) -> Tracks:
    """The tracks on the last rows of a grid, which show the `road` at the distances `z`."""
    crossing, (half_width, left) = _crossing(road, camera, z), rng.randoms(2, _PASSES)
    paths, presses = _paths(z, crossing, rng), np.tile([0.085 + 0.04 * half_width, 0.3 + 0.45 * left], 2).T
    return Tracks(
        course=_course(road & (crossing < 0.5)[:, None], camera, z).astype(np.float32),
        crossing=crossing,
        traffic=_traffic(rng).astype(np.float32),
        tyres=np.hstack([paths - _HALF_AXLE_M, paths + _HALF_AXLE_M]).astype(np.float32),
        presses=np.ascontiguousarray(presses, np.float32),
    )
