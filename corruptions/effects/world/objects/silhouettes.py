"""The shadows of an object that is known only by its silhouette.

The silhouette is inflated: each point is as thick as the largest disc that fits around it, so a trunk is a
barrel and a leg is a stick. Feet that are higher in the picture stand farther back. Level slices of that
solid are laid on a plan of the ground, shifted away from the sun and blurred by their height.
"""

import math
from dataclasses import dataclass

import numpy as np

from corruptions.core.arrays import F32, F64
from corruptions.core.jit import kernel
from corruptions.effects.world.objects.placement import Stand
from corruptions.imaging.filters import blur, resize
from corruptions.scene.camera import Camera
from corruptions.scene.light import Light

_CELLS = 72  # Along the silhouette's longer side.
# The lower outline is taken to touch the ground only this far above its lowest point, for its height.
_FEET_SHARE, _LYING_SHARE = 0.15, 0.3
# A body's middle is this share of its thickness behind its feet's near edge.
_SET_BACK = 0.35
# Seen from a car, the ground is so foreshortened that a true-to-size shadow reads as too thin.
_THICKER = 1.6
# The tops of the slices, for the object's height, and how much of the sky each can hide.
_SLICE_TOPS = np.array([0.04, 0.13, 0.32, 0.6, 1.01])
_SKY_SHARES = (0.7, 0.6, 0.55, 0.6, 0.4)
_VEHICLE_SHARES = (0.7, 0.9, 0.9, 0.7, 0.4)  # A floor close to the road leaves it almost black.
_SUN_CELLS, _SKY_CELLS = 150, 72


@kernel
def _half_thickness(alpha: F32) -> F32:
    """In cells: the highest of the spheres on the discs that fit inside the silhouette."""
    rows, columns = alpha.shape
    radius = np.zeros((rows + 2, columns + 2))
    for sign in (1, -1):  # Chamfer distances, down and then up.
        for i in range(rows):
            v = i + 1 if sign > 0 else rows - i
            for j in range(columns):
                u = j + 1 if sign > 0 else columns - j
                if alpha[v - 1, u - 1] > 0.4:
                    straight = min(radius[v - sign, u], radius[v, u - sign]) + 1.0
                    slanted = min(radius[v - sign, u - 1], radius[v - sign, u + 1]) + 1.414
                    radius[v, u] = min(straight, slanted, radius[v, u] if sign < 0 else 1e9)
    squared = np.zeros((rows, columns), np.float32)
    for v in range(rows):
        for u in range(columns):
            r = radius[v + 1, u + 1] - 0.4
            across = max(radius[v + 1, u], radius[v + 1, u + 2], radius[v, u + 1], radius[v + 2, u + 1])
            if r > 0 and across < r + 1.39:  # Other discs lie within a neighbour's.
                for y in range(max(v - int(r), 0), min(v + int(r) + 1, rows)):
                    for x in range(max(u - int(r), 0), min(u + int(r) + 1, columns)):
                        squared[y, x] = max(squared[y, x], r * r - (y - v) * (y - v) - (x - u) * (x - u))
    return np.sqrt(squared)


def _ground_line(gaps: F64, height_px: int, max_rise_px: float, feet_share: float) -> F64:
    """For each column, the ground's rise above the lowest point: a line through the feet, level beyond."""
    reach = max(len(gaps) // 12, 1)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(gaps, reach, "edge"), 2 * reach + 1)
    feet_px = max(min(feet_share * height_px, max_rise_px), float(gaps.min()))
    # A far foot hangs down from the outline. A belly or a car's floor, which may be as low, does not.
    hangs = (around.max(axis=1) > gaps + 0.08 * height_px) | (gaps <= gaps.min() + 0.03 * height_px)
    touches = hangs & (gaps <= around.min(axis=1) + 0.1 * feet_px) & (gaps <= feet_px)
    # A body that lies on the ground has an outline that leaves its lowest point gently and unbroken.
    limit, step = min(_LYING_SHARE * height_px, max_rise_px), max(reach // 3, 1)
    padded = np.pad(gaps, step, "edge")
    gentle = (np.abs(padded[2 * step :] - padded[: -2 * step]) <= 1.1 * step) & (gaps <= limit)
    stretch = np.cumsum(~gentle)
    feet = np.flatnonzero(touches | (gentle & np.isin(stretch, stretch[touches & gentle])))
    columns = np.arange(len(gaps))
    after = np.minimum(np.searchsorted(feet, columns), len(feet) - 1)
    left, right = feet[np.maximum(after - 1, 0)], feet[after]
    along = np.clip((columns - left) / np.maximum(right - left, 1), 0, 1)
    return np.minimum(gaps[left] + (gaps[right] - gaps[left]) * along, np.minimum(gaps, limit))


class Solid:
    """An inflated silhouette, on a coarse grid of cells."""

    def __init__(self, alpha: F32, left: int, top: int, stand: Stand, depth_m: float) -> None:
        self.depth_m = depth_m
        self.stand, self._alpha, self._left, self._top = stand, alpha, left, top
        rows, columns = alpha.shape
        cell_px = max(max(rows, columns) / _CELLS, 1.0)
        self.cover = resize(alpha, (max(round(rows / cell_px), 1), max(round(columns / cell_px), 1)))
        self.height_m = rows * stand.z_m / stand.camera.fy
        self.cell_m = self.height_m / self.cover.shape[0]
        self.half_thickness_m = _half_thickness(self.cover) * np.float32(self.cell_m)

        opaque = alpha[::-1] > 0.5
        self._gaps_px = np.where(opaque.any(axis=0), opaque.argmax(axis=0), rows).astype(np.float64)
        feet_share = (
            _LYING_SHARE if self.is_vehicle else _FEET_SHARE
        )  # Its far wheels are high in the picture.
        below_horizon = stand.v - stand.camera.horizon_v
        self._rise_px = _ground_line(self._gaps_px, rows, 0.3 * below_horizon, feet_share)
        centres = (np.arange(self.cover.shape[1]) + 0.5) * (columns / self.cover.shape[1])
        rise = blur(self._rise_px[None, centres.astype(np.int64)].astype(np.float32), 0, 1.5)[0].astype(
            np.float64
        )
        self.x_m, self.z_m = stand.camera.ground_point(left + centres - 0.5, stand.v - rise)
        self._rise_m = rise * (self.height_m / rows)

    @property
    def is_vehicle(self) -> bool:
        """Nothing else is said to be deeper than it is tall."""
        return self.depth_m > self.height_m

    def heights_m(self) -> F32:
        """Of each cell above the ground."""
        above_foot = (np.arange(self.cover.shape[0])[::-1, None] + 0.5) * self.cell_m
        return np.maximum(above_foot - self._rise_m, 0).astype(np.float32)

    def normals(self) -> tuple[F32, F32]:
        """The rightward and upward parts of the surface's unit normal."""
        surface = blur(np.pad(self.half_thickness_m, 3), 1.3) * np.float32(0.5 / self.cell_m)
        right, up = surface[3:-3, 2:-4] - surface[3:-3, 4:-2], surface[4:-2, 3:-3] - surface[2:-4, 3:-3]
        length = np.sqrt(1 + right * right + up * up)
        return right / length, up / length

    def contact(self) -> tuple[F32, int, int]:
        """The dark seam where the outline meets the ground, in the frame's pixels, with its left and top."""
        rows = self._alpha.shape[0]
        seam_px = max(0.012 * self.stand.camera.fy / self.stand.z_m, 0.6)
        pad = math.ceil(6 * seam_px)
        touch = np.clip(1 - (self._gaps_px - self._rise_px) / (3 * seam_px), 0, 1)
        first = max(rows - 1 - math.ceil(self._rise_px.max()) - pad, 0)
        from_edge = np.arange(first, rows + pad)[:, None] - (rows - 1 - self._gaps_px)
        seam = np.clip(1.5 - np.abs(from_edge + 0.6 * seam_px) / (1.3 * seam_px), 0, 1) * touch
        seam = blur(np.pad(seam.astype(np.float32), ((0, 0), (pad, pad))), 0.5 * seam_px, 1.8 * seam_px)
        return np.minimum(seam, np.float32(0.85)), self._left - pad, self._top + first


@dataclass(frozen=True, eq=False)
class Plan:
    """A map of the ground. Row 0 is nearest, and the outermost cells are 0."""

    values: F32
    left_m: float
    near_m: float
    cell_m: float


@kernel
def _lay(out: F32, slices: F32, cover: F32, x: F64, near: F64, far: F64, half_width: float) -> None:
    """Add each cell's stroke from `near` to `far` to its slice of a plan, with soft ends."""
    for i in range(cover.size):
        layer = out[int(slices[i])]
        for v in range(max(int(near[i]), 0), min(int(far[i]) + 1, layer.shape[0])):
            along = min(far[i], v + 1.0) - max(near[i], float(v))
            for u in range(max(int(x[i] - half_width), 0), min(int(x[i] + half_width) + 1, layer.shape[1])):
                across = min(x[i] + half_width, u + 1.0) - max(x[i] - half_width, float(u))
                layer[v, u] = max(layer[v, u], cover[i] * along * min(across, 1.0))


def _plan(
    solid: Solid, lean: tuple[float, float], spread: float, cells: int, shares: tuple[float, ...]
) -> Plan:
    """The shadow of a light that shifts a point by `lean`, and blurs it by `spread`, for each metre up."""
    filled = solid.cover > 0.15
    filled[-1, filled.shape[1] // 2] |= not filled.any()
    columns = np.nonzero(filled)[1]
    y = solid.heights_m()[filled].astype(np.float64)
    half = np.maximum(_THICKER * solid.half_thickness_m[filled].astype(np.float64), 1.8 * solid.cell_m)
    # Neighbouring columns' strokes must meet, and a far shadow must not thin to less than a few rows.
    half = (
        half * min(max(solid.stand.z_m / 12, 1), 1.7)
        + np.abs(np.diff(solid.z_m, append=solid.z_m[-1]))[columns]
    )
    x, z = solid.x_m[columns] + lean[0] * y, solid.z_m[columns] + _SET_BACK * half + lean[1] * y
    behind = half * max(solid.depth_m / half.max() - 2, 0)  # A car is much deeper than its outline tells.
    z, deep = z + behind / 2, half + behind / 2
    reach = 2.2 * spread * y + 0.12 * solid.height_m
    left, right = float((x - reach).min()), float((x + reach).max())
    near, far = float((z - deep - reach).min()), float((z + deep + reach).max())
    cell = max(right - left, far - near) / cells
    layers = np.zeros((len(shares), int((far - near) / cell) + 2, int((right - left) / cell) + 2), np.float32)
    slices = np.minimum(np.searchsorted(_SLICE_TOPS * solid.height_m, y), len(shares) - 1).astype(np.float32)
    strokes = (x - left) / cell, (z - deep - near) / cell, (z + deep - near) / cell
    _lay(layers, slices, np.minimum(2 * solid.cover[filled], 1), *strokes, 0.5 * solid.cell_m / cell + 0.5)
    passed = np.ones(layers.shape[1:], np.float32)
    for layer, share, top in zip(layers, shares, _SLICE_TOPS.tolist(), strict=True):
        passed *= 1 - np.float32(share) * blur(layer, 0.9 + 0.7 * top * solid.height_m * spread / cell)
    # Fade out what the blur has carried to the border.
    down, across = (np.minimum(np.minimum(np.arange(n), np.arange(n)[::-1]) / 3, 1) for n in passed.shape)
    return Plan(((1 - passed) * (down[:, None] * across)).astype(np.float32), left, near, cell)


@kernel
def _seen(values: F32, rows: F64, spans: F64, first_columns: F64, steps: F64, width: int) -> F32:
    """Each row of the frame is the mean of a span of a plan's rows, sampled at even steps."""
    out = np.zeros((rows.size, width), np.float32)
    line = np.empty(values.shape[1], np.float32)
    for v in range(rows.size):
        if -spans[v] < rows[v] < values.shape[0] + spans[v]:
            line[:] = 0
            for i in range(max(int(rows[v] - spans[v]), 0), min(int(rows[v] + spans[v]) + 1, len(values))):
                weight = np.float32(max(1 - abs(i - rows[v]) / spans[v], 0.0) / spans[v])
                for j in range(line.size):
                    line[j] += weight * values[i, j]
            for u in range(width):
                at = first_columns[v] + u * steps[v]
                if 0 <= at < line.size - 1:
                    j = int(at)
                    out[v, u] = line[j] + np.float32(at - j) * (line[j + 1] - line[j])
    return out


@dataclass(frozen=True, eq=False)
class Shadows:
    sun: Plan
    sky: Plan
    camera: Camera

    def box(self) -> tuple[int, int, int, int]:
        """The (left, top, right, bottom) in the frame of all that is darkened."""
        corners = [
            self.camera.project(plan.left_m + plan.cell_m * x, 0.0, max(plan.near_m + plan.cell_m * z, 1.0))
            for plan in (self.sun, self.sky)
            for z in (0, plan.values.shape[0])
            for x in (0, plan.values.shape[1])
        ]
        u, v = zip(*corners, strict=True)
        return int(min(u)), int(min(v)), int(max(u)) + 1, int(max(v)) + 1

    def seen(self, left: int, top: int, shape: tuple[int, int]) -> tuple[F32, F32]:
        """The hidden shares of the sun and of the sky, on a patch of the frame."""
        x, z = self.camera.ground_point(
            left, np.maximum(top + np.arange(shape[0]), self.camera.horizon_v + 1e-3)
        )

        def view(plan: Plan) -> F32:
            rows, first = (z - plan.near_m) / plan.cell_m - 0.5, (x - plan.left_m) / plan.cell_m - 0.5
            # Whole spans keep the weights' sum at 1. About two rows of the frame match the lens's blur.
            spans = np.ceil(
                np.minimum(1.8 * z * z / (self.camera.fy * self.camera.height_m * plan.cell_m), 99)
            )
            return _seen(plan.values, rows, spans, first, z / (self.camera.fx * plan.cell_m), shape[1])

        return view(self.sun), view(self.sky)


def ground_shadows(solid: Solid, light: Light) -> Shadows:
    x, y, z = light.towards_sun
    cells = _SUN_CELLS if light.softness < 0.1 else _SKY_CELLS
    return Shadows(
        sun=_plan(solid, (-x / y, -z / y), 0.6 * light.softness / y, cells, (1.0,) * len(_SKY_SHARES)),
        sky=_plan(solid, (0.0, 0.0), 0.55, _SKY_CELLS, _VEHICLE_SHARES if solid.is_vehicle else _SKY_SHARES),
        camera=solid.stand.camera,
    )
