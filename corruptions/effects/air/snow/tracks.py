"""Where traffic has driven: along the road's course, in lanes, and on the tracks of single tyres."""

from typing import NamedTuple

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, F64, Mask
from corruptions.core.ranks import quantile
from corruptions.core.seeding import Rng
from corruptions.scene.camera import Camera

REACH_M, STEPS_PER_M = 32.0, 25  # Of the profile across the road, either way.
_LANE_M, _HALF_AXLE_M = 3.3, 0.77
_WHEEL_PATH_M = 0.42  # The deviation of wheels from their usual line, and half a tyre.
_PASSES = 22  # The last vehicles, whose tyres still show.
_NEAR_M, _MIDDLE_M, _FAR_M = 6.0, 18.0, 60.0
_USUAL_SPREAD = 0.3  # Of the slopes of its edges. At a crossing they disagree more, and count for less.
_STEEPEST_KERB = 0.6  # A kerb that turns more than this from the line of sight belongs to a side street.


class Tracks(NamedTuple):
    """The traffic on the rows of a grid. Places across the road are in metres from the camera's own lane."""

    course: F32  # For each row, how far that lane has turned aside.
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


def tracks_of(road: Mask, camera: Camera, z: F64, rng: Rng) -> Tracks:
    """The tracks on the last rows of a grid, which show the `road` at the distances `z`."""
    across = (np.arange(int(2 * REACH_M * STEPS_PER_M)) + 0.5) / STEPS_PER_M - REACH_M
    numbers = np.arange(-9, 10)
    lanes = numbers * _LANE_M + rng.uniforms(numbers.size, -0.25, 0.25)
    use = np.where((numbers == 0) | (numbers == -1), 1.0, rng.uniforms(numbers.size, 0.55, 1.0))
    nearest = np.clip(np.rint(across / _LANE_M).astype(np.int64) + 9, 0, 18)
    aside = np.abs(across - lanes[nearest])
    wheels = exact.exp(-np.square((aside - _HALF_AXLE_M) / _WHEEL_PATH_M) / 2)
    spray = exact.smoothstep(1.5, 0.7, aside)  # What the wheels throw melts the middle of the lane too.
    traffic = (1 - (1 - wheels) * (1 - 0.45 * spray)) * (1 - (1 - use[nearest]) * spray)

    lane, stray, sway, length, phase, half_width, left = rng.randoms(7, _PASSES)
    middles = np.floor(5 * lane - 2.6) * _LANE_M + 1.5 * (stray - 0.5)
    turn = np.minimum(z, 2 * _FAR_M)[:, None] / (9 + 22 * length) + exact.TAU * phase
    paths = middles + (0.1 + 1.3 * sway * sway * sway) * exact.sin(turn)
    presses = np.tile([0.085 + 0.04 * half_width, 0.35 + 0.45 * left], 2).T
    return Tracks(
        course=_course(road, camera, z).astype(np.float32),
        traffic=traffic.astype(np.float32),
        tyres=np.hstack([paths - _HALF_AXLE_M, paths + _HALF_AXLE_M]).astype(np.float32),
        presses=np.ascontiguousarray(presses, np.float32),
    )
