"""The nearness of people and vehicles, from their height in pixels and from where they stand.

The foot is the better cue near the camera. Far away a slight slope spoils it, and the height is better.
Each is weighed by its variance.
"""

from dataclasses import replace

import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, F64, U8, U16, Mask
from corruptions.core.jit import kernel
from corruptions.scene.camera import Camera
from corruptions.scene.depth.regions import FIRST_INSTANCE, GROUND
from corruptions.scene.sizes import HEIGHT_M, LENGTH_M

_SLOPE_DOUBT_RAD = 0.008  # Kerbs, camber and the car's own pitch: about half a degree.
_HEIGHT_DOUBT = np.full(256, 0.2, np.float32)  # As a share of the class's height.
_HEIGHT_DOUBT[[classes.PERSON, classes.CAR]] = 0.1, 0.15  # Vans count as cars.
_SHOWN_SHARE = 0.85  # Of the height of one whose foot is hidden.
_RAISED_SHARE = 0.15  # Of its height. One that reaches the ground this near its lowest point stands on it.

# The planes of an outline: what each cell knows of the road user that it shows, in pixels.
_HEAD, _FOOT, _STANDING_FOOT = range(3)  # The head's row is negated, so that more is always larger.
_UNKNOWN = np.float32(-1e9)
# How fast a column's knowledge fades sideways, in pixels for each pixel. The foot of a row of parked cars
# rises about so, and a region that is no instance may hold many.
_FADING = 0.25


@kernel
def _trace_columns(outline: F32, regions: U16, groups: U8, step: int) -> None:
    """Each cell learns the outline of its own column, to the pixel."""
    (rows, columns), last = groups.shape, len(regions) - 1
    for v in range(rows):
        for u in range(columns):
            x, head = u * step, v * step
            region = regions[head, x]
            if HEIGHT_M[groups[v, u]] == 0 or outline[_FOOT, v, u] > _UNKNOWN:
                continue
            foot = head
            while head > 0 and regions[head - 1, x] == region:
                head -= 1
            while foot < last and regions[foot + 1, x] == region:
                foot += 1
            stands = regions[min(foot + 1, last), x] == GROUND
            for row in range(v, foot // step + 1):
                outline[_HEAD, row, u], outline[_FOOT, row, u] = 0.5 - head, foot + 0.5
                if stands:
                    outline[_STANDING_FOOT, row, u] = foot + 0.5


@kernel
def _share_across(outline: F32, cells: U16, groups: U8, step: int) -> None:
    """Each cell learns of the highest head and the lowest foot along its row of its region."""
    rows, columns = groups.shape
    for v in range(rows):
        end = 0
        while end < columns:
            start, region, group = end, cells[v, end], groups[v, end]
            while end < columns and cells[v, end] == region:
                end += 1
            if HEIGHT_M[group] == 0:
                continue
            for plane in range(len(outline)):
                line, loss = outline[plane, v], np.float32(_FADING * step)
                for u in range(start + 1, end):
                    line[u] = max(line[u], line[u - 1] - loss)
                for u in range(end - 2, start - 1, -1):
                    line[u] = max(line[u], line[u + 1] - loss)


@kernel
def _share_down(outline: F32, cells: U16, groups: U8) -> None:
    """Likewise along its column."""
    rows, columns = groups.shape
    for first, last, way in ((1, rows, 1), (rows - 2, -1, -1)):
        for v in range(first, last, way):
            for u in range(columns):
                if HEIGHT_M[groups[v, u]] > 0 and cells[v, u] == cells[v - way, u]:
                    for plane in range(len(outline)):
                        outline[plane, v, u] = max(outline[plane, v, u], outline[plane, v - way, u])


@kernel
def _whole_instances(outline: F64, numbers: U16, columns: F64) -> F64:
    """For each of a list of cells, the outline of its whole instance and, as a fourth plane, its width."""
    most = np.full((numbers.max() + 1, 5), _UNKNOWN, np.float32)
    for i, number in enumerate(numbers):
        for plane, value in enumerate((outline[0, i], outline[1, i], outline[2, i], columns[i], -columns[i])):
            most[number, plane] = max(most[number, plane], value)
    whole = np.empty((4, numbers.size))
    for i, number in enumerate(numbers):
        own = most[number]
        whole[0, i], whole[1, i], whole[2, i], whole[3, i] = own[0], own[1], own[2], own[3] + own[4]
    return whole


def _weighed(outline: F64, width: F64 | float, kind: U8, camera: Camera) -> tuple[F64, Mask]:
    """The nearness that outlines give, and whether each is seen to stand on the ground."""
    head, foot, standing_foot = outline
    by_height = (foot + head) / (camera.fy * HEIGHT_M[kind].astype(np.float64))
    by_foot = (foot - camera.horizon_v) / (camera.fy * camera.height_m)
    variance = np.square(_HEIGHT_DOUBT[kind] * np.maximum(by_height, by_foot))
    foot_doubt = _SLOPE_DOUBT_RAD / camera.height_m
    by_both = by_height + (by_foot - by_height) * variance / (variance + foot_doubt * foot_doubt)
    # What shows of a hidden one is a part of it, so every cue can only put it too far away.
    by_width = width / (camera.fx * LENGTH_M[kind].astype(np.float64))
    by_part = np.maximum.reduce([by_height / _SHOWN_SHARE, by_width, by_both, by_foot - foot_doubt])
    stands = standing_foot > foot - _RAISED_SHARE * (foot + head)
    return np.where(stands, by_both, by_part), stands


def road_user_nearness(regions: U16, groups: U8, step: int, camera: Camera) -> tuple[F32, Mask]:
    """The nearness of each cell of `groups` that shows a road user, or else 0, and where its foot is hidden.

    `regions` has the frame's size, and the cells are every `step`th of its pixels.
    """
    nearness, hidden = np.zeros(groups.shape, np.float32), np.zeros(groups.shape, np.bool_)
    is_user = (groups >= classes.PERSON) & (groups <= classes.BICYCLE)
    if not (shown := np.flatnonzero(is_user.any(axis=1))).size:
        return nearness, hidden
    # Only the rows with road users take part, and one more on either side.
    top, end = max(int(shown[0]) - 1, 0), int(shown[-1]) + 2
    regions, groups, users = regions[top * step : end * step], groups[top:end], np.nonzero(is_user[top:end])
    camera = replace(camera, horizon_v=camera.horizon_v - top * step)
    cells, outlines = regions[::step, ::step].copy(), np.full((3, *groups.shape), _UNKNOWN)
    _trace_columns(outlines, regions, groups, step)
    for _ in range(2):  # The second round reaches round an arm or a wheel.
        _share_across(outlines, cells, groups, step)
        _share_down(outlines, cells, groups)
    outline = np.array([plane[users] for plane in outlines], np.float64)
    kind, numbers = groups[users], cells[users]
    near, stands = _weighed(outline, 0.0, kind, camera)
    if (alone := numbers >= FIRST_INSTANCE).any():
        # An instance is one thing, even in pieces. Only its own length lets a part of it lie farther back.
        whole = _whole_instances(outline, numbers, (users[1] * step).astype(np.float64))
        front, whole_stands = _weighed(whole[:3], whole[3], kind, camera)
        back = front / (1 + front * LENGTH_M[kind])
        near = np.where(alone, np.clip(near, back, front), near)
        stands = np.where(alone, whole_stands, stands)
    nearness[top:end][users], hidden[top:end][users] = near, ~stands
    return nearness, hidden
