"""The ground that snow falls on: what each cell of a grid is, and how it lies to kerbs and vehicles."""

from typing import NamedTuple

import cv2
import numpy as np

from corruptions.core import classes, exact
from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.jit import kernel
from corruptions.imaging.filters import blur, resize_nearest
from corruptions.scene.camera import Camera
from corruptions.scene.scene import Scene

_NOTHING, ROAD, _WALK, GRASS, _VEHICLE, _PERSON = range(6)
_KIND = np.zeros(256, np.uint8)
_KIND[[classes.ROAD, classes.SIDEWALK, classes.TERRAIN]] = ROAD, _WALK, GRASS
_KIND[classes.PERSON : classes.BICYCLE + 1] = _PERSON
_KIND[classes.CAR : classes.TRAIN + 1] = _VEHICLE
# By Cityscapes id: shared ground, parking and rails.
_IS_LEVEL_VOID = np.isin(np.arange(256), (6, 9, 10)).astype(np.uint8)

MOST_RISE_M = 1.0
_FARTHEST_M = 200.0
_FORESHORTENING = 3.2  # Lumps stand up from the ground, so they look no flatter than this at any distance.
_ZERO, _ONE = np.float32(0), np.float32(1)


class Rows(NamedTuple):
    """The ground under the rows of a grid."""

    z: F32
    cell_m: F32  # The width of a cell.
    down_m: F32  # How far the row lies down the picture, as lumps are spaced.
    u0: float


class Survey(NamedTuple):
    """Maps of those rows of a grid that show ground."""

    kinds: U8
    verge_m: F32  # The distance from the nearest sidewalk or verge.
    rise_m: F32  # How tall a thing at the road's edge must be to reach the cell, up to `MOST_RISE_M`.
    clear: F32  # 0 beneath a vehicle, and less than 1 at the foot of anything else.
    inside: F32  # 1 on the ground, falling softly over its edge.
    off_road: F32  # Likewise, for the ground that is not road.


@kernel
def _from_verge(kinds: U8, rows: Rows) -> F32:
    """How many metres each cell lies from a sidewalk or a verge, going along rows and columns."""
    height, columns = kinds.shape
    distance = np.empty((height, columns), np.float32)
    for v in range(height):
        for u in range(columns):
            distance[v, u] = _ZERO if kinds[v, u] == _WALK or kinds[v, u] == GRASS else np.float32(99)
    for first, last, way in ((1, height, 1), (height - 2, -1, -1)):
        for v in range(first, last, way):
            line, before, gap = (
                distance[v],
                distance[v - way],
                np.float32(0.6) * abs(rows.z[v] - rows.z[v - way]),
            )
            for u in range(columns):
                line[u] = min(line[u], before[u] + gap)
            near, cell_m = line[0 if way > 0 else -1], rows.cell_m[v]
            for u in range(columns):
                i = u if way > 0 else columns - 1 - u
                near = line[i] = min(line[i], near + cell_m)
    return distance


@kernel
def _shelter(kinds: U8, rows: Rows) -> F32:
    """`Survey.rise_m` and `Survey.clear`, as two planes."""
    height, columns = kinds.shape
    out, clear = np.empty((2, height, columns), np.float32), np.ones(columns, np.float32)
    most = np.float32(MOST_RISE_M)
    rise, pace = np.full(columns, most), np.ones(columns, np.float32)
    for v in range(height - 1, -1, -1):
        for u in range(columns):
            step = rows.cell_m[v] * np.float32(1 if kinds[v, u] <= GRASS else 3)
            rise[u] = _ZERO if kinds[v, u] == ROAD else min(rise[u] + step, most)
        # Near the frame's lower edge, the road may show only to the side.
        for u in range(1, columns if v > height * 3 // 4 else 0):
            rise[u] = min(rise[u], rise[u - 1] + rows.cell_m[v])
            rise[-1 - u] = min(rise[-1 - u], rise[-u] + rows.cell_m[v])
        for u in range(columns):
            out[0, v, u] = rise[u]
    for v in range(height):
        for u in range(columns):
            kind = kinds[v, u]
            if kind == _VEHICLE:
                clear[u], pace[u] = _ZERO, np.float32(1 / 0.22)
            elif kind in (_NOTHING, _PERSON):
                clear[u], pace[u] = np.float32(0.55), np.float32(1 / 0.3)
            else:
                clear[u] = min(clear[u] + pace[u] * rows.cell_m[v], _ONE)
            out[1, v, u] = clear[u]
    return out


def kinds_of(scene: Scene, grid: tuple[int, int]) -> U8:
    labels = resize_nearest(scene.labels, grid)
    surfaces = labels if scene.surfaces is scene.labels else resize_nearest(scene.surfaces, grid)
    kinds = np.asarray(cv2.LUT(surfaces, _KIND), np.uint8)
    if scene.label_ids is not None:
        kinds[cv2.LUT(resize_nearest(scene.label_ids, grid), _IS_LEVEL_VOID).view(np.bool_)] = _WALK
    kinds[surfaces != labels] = _NOTHING  # Water, sand or the like, which another effect has laid.
    # Labels may leave a seam of void between two surfaces.
    ground, window = kinds * (kinds <= GRASS), np.ones((5, 5), np.uint8)
    np.copyto(
        kinds,
        cv2.morphologyEx(ground, cv2.MORPH_CLOSE, window),
        where=(kinds == _NOTHING) & (surfaces == classes.VOID),
    )
    # The frame's unlabelled margin continues what lies inside it.
    for lines, own in ((kinds.T, labels.T), (kinds.T[::-1], labels.T[::-1])):
        margin = len(lines) // 50
        np.copyto(lines[:margin], lines[margin], where=own[:margin] == classes.VOID)
    return kinds


def rows_of(camera: Camera, band: range) -> Rows:
    """The flat ground under a band of the rows that `camera` counts in."""
    drop = np.maximum(np.array(band) - camera.horizon_v, camera.fy * camera.height_m / _FARTHEST_M)
    z = camera.fy * camera.height_m / drop
    above = np.minimum(np.array(band) - camera.horizon_v - drop, 0)  # A bank may rise past the horizon.
    down_m = _FORESHORTENING * camera.height_m * exact.log(drop) + above * _FARTHEST_M / camera.fy
    return Rows(
        z.astype(np.float32), (z / camera.fx).astype(np.float32), down_m.astype(np.float32), camera.u0
    )


def survey(kinds: U8, rows: Rows, cell: float) -> Survey:
    """`cell` is how many of the grid's cells go on two reference pixels."""
    rise_m, clear = _shelter(kinds, rows)
    down, across = max(cell, 0.5), max(1.5 * cell, 0.5)
    inside = blur(is_ground(kinds).astype(np.float32), down, across)
    off_road = blur(((kinds == _WALK) | (kinds == GRASS)).astype(np.float32), down, across)
    return Survey(
        kinds=kinds,
        verge_m=_from_verge(kinds, rows),
        rise_m=blur(rise_m, down, across),
        clear=blur(clear, 0.0, 2.5 * across),
        inside=inside,
        off_road=off_road / (inside + np.float32(1e-3)),
    )


def is_ground(kinds: U8) -> Mask:
    return (kinds >= ROAD) & (kinds <= GRASS)
