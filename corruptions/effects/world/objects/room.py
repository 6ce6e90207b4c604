"""How much free ground a scene has along straight lines that lead away from the camera.

The ground is cut into bands of distance, each 3% deeper than the last. In a band, an image column is free
if all its pixels are road or sidewalk. The bonnet and its star are never either, whatever their id.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import F32, F64, I64, U8
from corruptions.core.classes import (
    BICYCLE,
    BUS,
    CAR,
    MOTORCYCLE,
    PERSON,
    POLE,
    RIDER,
    ROAD,
    SIDEWALK,
    TRAFFIC_SIGN,
    TRUCK,
)
from corruptions.core.jit import kernel
from corruptions.scene.scene import Layout

# Band k begins at BANDS_M[k]: from 4 m, which is under the bonnet, to about 130 m.
BANDS_M: F64 = np.cumprod(np.array([4.0] + [1.03] * 118))

# A line is x = offset + slope * (z - PIVOT_M). The likeliest to be free come first.
PIVOT_M = 10.0
_STEPS = np.array(sorted(range(-40, 41), key=abs))
_SLOPES = np.array([0, -0.03, 0.03, -0.07, 0.07, -0.13, 0.13, -0.22, 0.22, -0.35, 0.35])
OFFSETS_M: F64 = np.tile(_STEPS * 0.15, _SLOPES.size)
SLOPES: F64 = np.repeat(_SLOPES, _STEPS.size)

# How far a thing reaches behind its lowest pixel. Past that, the ground which it hides is taken as free.
_DEPTH_M = np.full(256, np.inf)
_DEPTH_M[[POLE, TRAFFIC_SIGN, PERSON]] = 1.0
_DEPTH_M[[RIDER, MOTORCYCLE, BICYCLE]] = 2.5
_DEPTH_M[[CAR, TRUCK, BUS]] = 4.5, 10.0, 14.0

# The road that shows under a car, and under a truck or bus, is labelled road. It is not free if the vehicle
# is seen this high above it.
_UNDERSIDES_M = (0.17, 0.35)

# Of an object's half width, the part around its middle whose ground must be in view.
_SEEN_SHARE = 0.3
_OVERHANG = 0.02
# An object in the car's own lane has its middle within this of straight ahead, so the car would hit it.
_LANE_M = 0.9


def band_at(distance_m: float) -> int:
    """The first band that begins at or beyond a distance."""
    return int(BANDS_M.searchsorted(distance_m))


@kernel
def _blocked_columns(labels: U8, last_free: int, rows: I64, under_car: I64, under_truck: I64) -> U8:
    blocked = np.ones((rows.size - 1, labels.shape[1]), np.uint8)
    for band in range(rows.size - 1):
        if rows[band + 1] >= 0 and rows[band] < labels.shape[0]:
            out = blocked[band]
            out[:] = 0
            for v in range(rows[band + 1], rows[band] + 1):
                row = labels[v]
                for u in range(row.size):
                    out[u] |= np.uint8(row[u] > last_free)
            low, high = labels[max(under_car[band], 0)], labels[max(under_truck[band], 0)]
            for u in range(out.size):
                out[u] |= np.uint8((low[u] == CAR) | (high[u] == TRUCK) | (high[u] == BUS))
    return blocked


@kernel
def _without_hidden(blocked: U8, labels: U8, rows: I64, row_m: F64, bands_m: F64, depth_m: F64) -> U8:
    """Free the columns where a nearer thing stands between the camera and the ground.

    A thing's edge, where it overhangs the road, has no feet below it. So a freed run is widened over
    whatever else of its band is blocked within `_OVERHANG` of the frame's width.
    """
    height, width = labels.shape
    out = blocked.copy()
    lowest = np.full(width, height - 1)  # Of the upright run that each column is in.
    done, overhang = height - 1, int(_OVERHANG * width)
    for band in range(rows.size - 1):
        if not 0 <= rows[band] < height:
            continue
        for v in range(done - 1, rows[band] - 1, -1):
            for u in range(width):
                lowest[u] = lowest[u] if labels[v, u] == labels[v + 1, u] else v
        done = rows[band]
        for u in range(width):
            if row_m[lowest[u]] + depth_m[labels[done, u]] < bands_m[band]:
                for x in range(max(u - overhang, 0), min(u + overhang + 1, width)):
                    if labels[done, x] == labels[done, u] or labels[done, x] <= SIDEWALK:
                        out[band, x] = 0
    return out


@kernel
def _clearances(blocked: U8, bands_m: F64, offsets: F64, slopes: F64, u0: float, fx: float) -> F32:
    bands, width = blocked.shape
    out = np.zeros((offsets.size, bands), np.float32)
    gap = np.empty(width, np.int64)
    for band in range(bands):
        run = 0
        for u in range(width):
            run = 0 if blocked[band, u] else run + 1
            gap[u] = run
        run = 0
        for u in range(width - 1, -1, -1):
            run = 0 if blocked[band, u] else run + 1
            gap[u] = min(gap[u], run)
        z = bands_m[band]
        for line in range(offsets.size):
            column = u0 + fx * (offsets[line] + slopes[line] * (z - PIVOT_M)) / z + 0.5
            if 0 <= column < width:
                out[line, band] = (gap[int(column)] - 1) * z / fx
    return out


@kernel
def free_runs(clearance_m: F32, half_width_m: float, needs: I64, limit: int) -> I64:
    """Up to `limit` rows of (line, need, first band, last band): stretches that are wide enough.

    A stretch is listed once for each row of `needs`, a first and a last band, that it covers.
    """
    lines, bands = clearance_m.shape
    out = np.empty((min(limit, lines * len(needs)), 4), np.int64)
    count = 0
    for line in range(lines):
        first = 0
        for band in range(bands + 1):
            if band < bands and clearance_m[line, band] >= half_width_m:
                continue
            for need in range(len(needs) if band > first else 0):
                if first <= needs[need, 0] and needs[need, 1] < band:
                    out[count, 0], out[count, 1], out[count, 2], out[count, 3] = line, need, first, band - 1
                    count += 1
                    if count == len(out):
                        return out
            first = band + 1
    return out[:count]


class Room:
    """For each line and band: the metres of free ground to the nearer side."""

    def __init__(self, layout: Layout, ground: str = "paved", shade: F32 | None = None) -> None:
        """`ground` is as in `Wish`, and `shade` as in `SceneLight`."""
        self.layout, self._ground, self._shade = layout, ground, shade
        self._last_free = SIDEWALK if ground == "paved" else ROAD
        self._rows, under_car, under_truck = (
            np.floor(layout.camera.project(0.0, height_m, BANDS_M)[1] + 0.5).astype(np.int64)
            for height_m in (0.0, *_UNDERSIDES_M)
        )
        self._blocked = _blocked_columns(layout.labels, self._last_free, self._rows, under_car, under_truck)
        self.seen_m = self.along(OFFSETS_M, SLOPES)

    def holds(self, u: float, v: float) -> bool:
        """Whether a pixel is the right kind of ground, within the bands."""
        layout = self.layout
        inside = 0 <= round(v) < layout.shape[0] and 0 <= round(u) < layout.shape[1]
        near = v > layout.camera.project(0.0, 0.0, float(BANDS_M[-1]))[1]
        return inside and near and bool(layout.labels[round(v), round(u)] <= self._last_free)

    def _under(self, layer: NDArray[Any], x_m: F64, z_m: F64) -> NDArray[Any]:
        """The values of a map of the frame, of any size, at points of the ground."""
        u, v = self.layout.camera.project(x_m, 0.0, z_m)
        row, column = (
            np.clip(((at + 0.5) * (size / whole)).astype(np.int64), 0, size - 1)
            for at, size, whole in zip((v, u), layer.shape, self.layout.shape, strict=True)
        )
        return layer[row, column]

    def labels_at(self, x_m: F64, z_m: F64) -> U8:
        return self._under(self.layout.labels, x_m, z_m)

    def sunlit_share(self, x_m: F64, z_m: F64) -> F64:
        """How much of the sun reaches points of the ground: 1 if the scene has no hard shadows."""
        return np.ones(x_m.size) if self._shade is None else 1.0 - self._under(self._shade, x_m, z_m)

    def along(self, offsets_m: F64, slopes: F64, blocked: U8 | None = None) -> F32:
        """The clearance along any lines."""
        camera = self.layout.camera
        blocked = self._blocked if blocked is None else blocked
        clearance = _clearances(blocked, BANDS_M, offsets_m, slopes, float(camera.u0), float(camera.fx))
        if self._ground == "lane":
            clearance[(slopes != 0) | (np.abs(offsets_m) > _LANE_M)] = 0
        return clearance

    @cached_property
    def partly_seen_m(self) -> F32:
        """As `seen_m`, for an object whose one end may be behind a vehicle, a person or a pole."""
        layout = self.layout
        rows = np.maximum(np.arange(layout.shape[0]), layout.camera.horizon_v + 0.01)
        _, row_m = layout.camera.ground_point(0.0, rows)
        blocked = _without_hidden(self._blocked, layout.labels, self._rows, row_m, BANDS_M, _DEPTH_M)
        return np.minimum(self.along(OFFSETS_M, SLOPES, blocked), self.seen_m / np.float32(_SEEN_SHARE))
