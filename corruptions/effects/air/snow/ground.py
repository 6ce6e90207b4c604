"""Snow on the ground: white on sidewalks and verges, and slush between the wheel tracks of the road."""

import math
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from corruptions.core import classes, exact
from corruptions.core.arrays import F32, U8
from corruptions.core.jit import helper, kernel
from corruptions.core.seeding import Rng
from corruptions.effects.air.snow.tracks import REACH_M, STEPS_PER_M, Tracks, tracks_of
from corruptions.imaging.filters import blur, resize_nearest
from corruptions.imaging.noise import tiling_noise
from corruptions.imaging.overlay import grid_shape
from corruptions.scene.scene import Scene

_CELL_PX = 2.0
_NOTHING, _ROAD, _WALK, _GRASS, _VEHICLE, _PERSON = range(6)
_KIND = np.zeros(256, np.uint8)
_KIND[[classes.ROAD, classes.SIDEWALK, classes.TERRAIN]] = _ROAD, _WALK, _GRASS
_KIND[classes.PERSON : classes.BICYCLE + 1] = _PERSON
_KIND[classes.CAR : classes.TRAIN + 1] = _VEHICLE
_IS_LEVEL_VOID = np.isin(np.arange(256), (6, 9, 10))  # By Cityscapes id: shared ground, parking and rails.

# These depths just hide paving, grass and, as slush, the road.
_COVERING_MM, _COVERING_GRASS_MM, _COVERING_SLUSH_MM = 12.0, 20.0, 20.0
_KERB_M = 0.085
_FARTHEST_M = 200.0
_FORESHORTENING = 3.2  # Lumps stand up from the ground, so they look no flatter than this at any distance.
_TILE, _TEXELS_PER_LUMP = 256, 4.0
_ZERO, _ONE = np.float32(0), np.float32(1)

# The planes of the result: how much snow lies, where 1 hides the ground; its light over that of open snow;
# and how much more lies where the picture is lighter.
AMOUNT, TONE, RELIEF = range(3)


class _Rows(NamedTuple):
    """The ground under the rows of a grid."""

    z: F32
    cell_m: F32  # The width of a cell.
    down_m: F32  # How far the row lies down the picture, as lumps are spaced.
    u0: np.float32


@cache
def lumps() -> F32:
    """A tile of noise of unit variance."""
    cells = int(_TILE / _TEXELS_PER_LUMP)
    return tiling_noise(Rng("snow", "lumps"), (_TILE, _TILE), (cells, cells - 3), 2, 0.55)


@helper
def _ramp(value: np.float32, low: float, high: float) -> np.float32:
    return min(max((value - np.float32(low)) * np.float32(1 / (high - low)), _ZERO), _ONE)


@kernel
def _noise_row(tile: F32, first: float, step: float, down: float, out: F32) -> None:
    """The tile along a row, whose first cell, step and place down are in lumps. Too fine a one fades."""
    strength = np.float32(min(max(1.6 - 1.3 * step, 0.0), 1.0))
    y, line = down * _TEXELS_PER_LUMP, np.empty(_TILE + 1, np.float32)
    top, low = int(np.floor(y)), np.float32(y - np.floor(y))
    above, below = tile[top % _TILE], tile[(top + 1) % _TILE]
    for i in range(_TILE):
        line[i] = strength * (above[i] + low * (below[i] - above[i]))
    line[_TILE] = line[0]
    place, stride = (
        np.uint32(int(first * _TEXELS_PER_LUMP * 65536) & 0xFFFFFF),
        int(step * _TEXELS_PER_LUMP * 65536),
    )
    for u in range(out.size):
        at = np.uint32(place + u * stride)
        i, far = np.uint32((at >> 16) & (_TILE - 1)), np.float32(at & 0xFFFF) * np.float32(1 / 65536)
        out[u] = line[i] + far * (line[np.uint32(i + 1)] - line[i])


@kernel
def _from_verge(kinds: U8, rows: _Rows) -> F32:
    """How many metres each cell lies from a sidewalk or a verge, going along rows and columns."""
    height, columns = kinds.shape
    distance = np.empty((height, columns), np.float32)
    for v in range(height):
        for u in range(columns):
            distance[v, u] = _ZERO if kinds[v, u] == _WALK or kinds[v, u] == _GRASS else np.float32(99)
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
def _shelter(kinds: U8, rows: _Rows) -> F32:
    """Two planes: 1 on the face of a kerb, and 0 beneath a vehicle or at the foot of anything else."""
    height, columns = kinds.shape
    out, clear = np.empty((2, height, columns), np.float32), np.ones(columns, np.float32)
    rise, pace = np.full(columns, np.float32(99)), np.ones(columns, np.float32)
    for v in range(height - 1, -1, -1):
        for u in range(columns):
            rise[u] = _ZERO if kinds[v, u] == _ROAD else rise[u] + rows.cell_m[v]
            face = min(max((np.float32(_KERB_M) - rise[u]) / rows.cell_m[v] + _ONE, _ZERO), _ONE)
            out[0, v, u] = face * np.float32(kinds[v, u] == _WALK)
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


@kernel
def _pressed(tracks: Tracks, v: int, first_m: float, cell_m: float, slant: float, left: F32) -> None:
    """The share of the slush that tyres leave in a row. A track shifts by `slant` of its place in each row."""
    left[:] = 1
    for tyre in range(len(tracks.presses)):
        place, half = tracks.tyres[v, tyre], tracks.presses[tyre, 0]
        soft = 0.015 + cell_m + abs(place) * slant
        depth = (1 - tracks.presses[tyre, 1]) * min(2 * half / soft, 1.0)
        start, end = (
            int((place - half - soft - first_m) / cell_m),
            int((place + half + soft - first_m) / cell_m),
        )
        for u in range(max(start, 0), min(end + 1, left.size)):
            inside = min(max((half - abs(first_m + u * cell_m - place)) / soft + 0.5, 0.0), 1.0)
            left[u] *= np.float32(1 - depth * inside)


@kernel
def _lay(
    kinds: U8, rows: _Rows, tracks: Tracks, fields: F32, depths: F32, tile: F32, shift: float, out: F32
) -> None:
    """`fields` are the distance from a verge, the kerbs, the shelter, and how far inside the ground and the
    verge a cell lies. `depths` are the amounts on paving, on grass and on the road.
    """
    f, (height, columns) = np.float32, kinds.shape
    noise, left = np.empty((7, columns), np.float32), np.empty(columns, np.float32)
    drifts, clods, crumbs, steps, bands, streaks, traffic = noise
    for v in range(height):
        z, cell_m, down = rows.z[v], rows.cell_m[v], rows.down_m[v] + shift
        first = -rows.u0 * cell_m - tracks.course[v]
        slant = abs(rows.z[max(v - 1, 0)] - z) / z
        for row, wide_m, along in (
            (drifts, 0.9, z / 3.5 + shift),
            (clods, 0.17, down / 0.17),
            (crumbs, 0.028, down / 0.035),
            (steps, 0.15, down / 0.12 + 31),
            (bands, 0.3, z / 9 + shift + 17),
            (streaks, 0.045, z / 3.5 + shift),
        ):
            _noise_row(tile, first / wide_m + shift, cell_m / wide_m, along, row)
        _pressed(tracks, v, first, cell_m, slant, left)
        for u in range(columns):
            aside = f(first) + f(u) * cell_m
            traffic[u] = tracks.traffic[
                np.uint32(min(max(aside + f(REACH_M), _ZERO), f(2 * REACH_M - 0.1)) * f(STEPS_PER_M))
            ]
            # A streak that runs aslant across several of its widths in one row cannot show.
            smear = abs(aside) * f(slant)
            streaks[u] *= _ramp(smear, 0.09, 0.03)
            bands[u] *= _ramp(smear, 0.45, 0.15)
            traffic[u] += _ramp(smear, 0.3, 1.2) * (f(0.65) - traffic[u])
        verge_m, kerb, clear, inside, off_road = (
            fields[0, v],
            fields[1, v],
            fields[2, v],
            fields[3, v],
            fields[4, v],
        )
        amount, tone, relief, kind = out[v, AMOUNT], out[v, TONE], out[v, RELIEF], kinds[v]
        for u in range(columns):
            grass = f(kind[u] == _GRASS)
            trodden = _ramp(drifts[u] + f(0.5) * bands[u], -0.6, 0.9) * (_ONE - grass)
            prints = _ramp(steps[u] + f(0.3) * crumbs[u] + f(1.1) * trodden, 1.9, 2.6)
            rough = f(0.25) * drifts[u] + f(0.22) * clods[u] + f(0.17) * crumbs[u]
            whole = depths[0] + grass * (depths[1] - depths[0])
            lying = whole * (_ONE - f(0.35) * trodden) * (_ONE - f(0.7) * prints)
            lying = min(lying * (_ONE + f(0.7) * rough), f(1.6) + rough)
            face = _ramp(kerb[u] + f(0.16) * clods[u] + f(0.12) * crumbs[u], 0.3, 0.8)
            lying *= _ONE - face * _ramp(drifts[u] + f(0.5) * clods[u] - f(0.15) * whole, -2.0, -0.8)

            slush = (
                depths[2]
                * (_ONE - f(0.96) * traffic[u])
                * max(_ONE + f(0.2) * drifts[u] + f(0.25) * bands[u], _ZERO)
            )
            slush = min(slush, f(0.9) + f(0.15) * slush) * left[u]
            slush *= _ONE + f(0.15) * streaks[u] + f(0.05) * clods[u] + f(0.09) * crumbs[u]
            gutter_m = np.sqrt(depths[2]) * (f(0.6) + f(0.14) * drifts[u] + f(0.04) * clods[u]) + f(0.05)
            gutter = max(_ONE - verge_m[u] / max(gutter_m, f(0.05)), _ZERO)
            slush += gutter * min(depths[0], f(2.2)) * (_ONE + rough) * left[u]

            beside = _ramp(off_road[u], 0.3, 0.7)
            edge = _ramp(inside[u] + f(0.1) * clods[u] + f(0.06) * crumbs[u], 0.35, 0.8)
            amount[u] = (
                (slush + beside * (lying - slush)) * edge * _ramp(clear[u] + f(0.2) * rough, 0.15, 0.6)
            )
            dirt = f(0.62) + f(0.3) * min(slush, f(1.1)) + f(0.025) * streaks[u]
            shading = _ONE + f(0.03) * drifts[u] + f(0.035) * clods[u] + f(0.035) * crumbs[u]
            clean = _ONE - f(0.3) * prints - f(0.07) * trodden
            tone[u] = (dirt + beside * (clean - dirt)) * shading * (f(0.4) + f(0.6) * clear[u])
            relief[u] = (f(0.25) + f(0.6) * grass) * min(amount[u], _ONE)


def _kinds(scene: Scene, grid: tuple[int, int]) -> U8:
    surfaces, labels = resize_nearest(scene.surfaces, grid), resize_nearest(scene.labels, grid)
    kinds = _KIND.take(surfaces)
    if scene.label_ids is not None:
        kinds[_IS_LEVEL_VOID.take(resize_nearest(scene.label_ids, grid))] = _WALK
    kinds[surfaces != labels] = _NOTHING  # Water, sand or the like, which another effect has laid.
    # Labels may leave a seam of void between two surfaces.
    ground, window = kinds * (kinds <= _GRASS), np.ones((5, 5), np.uint8)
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


def snow_on_ground(scene: Scene, lying_mm: float, slush_mm: float, seed: int) -> F32:
    """The planes `AMOUNT`, `TONE` and `RELIEF` on a grid over the frame, as (rows, 4, columns)."""
    grid = grid_shape(scene.shape, _CELL_PX)
    maps, kinds = np.zeros((grid[0], 4, grid[1]), np.float32), _kinds(scene, grid)
    is_ground = (kinds >= _ROAD) & (kinds <= _GRASS)
    if not (shown := np.flatnonzero(is_ground.any(axis=1))).size:
        return maps
    band = np.s_[max(shown[0] - 2, 0) : shown[-1] + 3]
    kinds, camera = kinds[band], scene.camera.scaled_to(grid, stated=scene.shape, squeezed=True)
    drop = np.maximum(np.arange(grid[0])[band] - camera.horizon_v, camera.fy * camera.height_m / _FARTHEST_M)
    z = camera.fy * camera.height_m / drop
    down_m = (
        _FORESHORTENING * camera.height_m * exact.log(drop)
        + np.arange(len(z)) * (z == z[0]) * z[0] / camera.fy
    )
    rows = _Rows(*(each.astype(np.float32) for each in (z, z / camera.fx, down_m)), np.float32(camera.u0))

    rng, cell = Rng("snow tracks", seed), grid[0] / 512
    tracks = tracks_of(resize_nearest(scene.surfaces, grid)[band], camera, z, rng)
    kerbs, clear = _shelter(kinds, rows)
    off_road = (kinds == _WALK) | (kinds == _GRASS)
    inside = blur(is_ground[band].astype(np.float32), max(cell, 0.5), max(1.5 * cell, 0.5))
    beside = blur(off_road.astype(np.float32), max(cell, 0.5), max(1.5 * cell, 0.5)) / (
        inside + np.float32(1e-3)
    )
    fields = np.stack(
        [
            _from_verge(kinds, rows),
            blur(kerbs, max(cell, 0.5), max(2 * cell, 0.5)),
            blur(clear, 0.5, math.ceil(4 * cell)),
            inside,
            beside,
        ]
    )
    depths = np.array([lying_mm / _COVERING_MM, lying_mm / _COVERING_GRASS_MM, slush_mm / _COVERING_SLUSH_MM])
    _lay(kinds, rows, tracks, fields, depths.astype(np.float32), lumps(), rng.uniform(0, 64), maps[band])
    return maps
