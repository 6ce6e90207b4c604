"""Where the street's own shadows lie on the ground round an object, and so where they fall on it."""

from typing import Any

import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, F64
from corruptions.core.ranks import quantile
from corruptions.effects.world.objects.placement import Body, Stand
from corruptions.imaging.filters import blur
from corruptions.scene.scene import Scene

_POINTS = (24, 64)  # Along the view and across it.
_REACH = 1.6  # The length of a shadow under a low sun, in heights of what casts it.
_FEET_M = (0.4, 0.2)  # The ground this far before, behind and beside a body counts as at its feet.
# A fleck of sun has this much more red over blue than the shade round it. Paint, as bright, has less.
_FLECK_WARMTH = (1.02, 1.08)


def _ramp(values: F32, low: float, high: float) -> F32:
    return np.clip((values - np.float32(low)) * np.float32(1 / (high - low)), 0, 1)


def _nearest(places: F64, size: int) -> Any:
    return np.clip(np.floor(places), 0, size - 1).astype(np.int64)


class Sunshine:
    """How much of the sun reaches points of the ground. What is not paved is taken to be as the feet are."""

    def __init__(self, scene: Scene, stand: Stand, body: Body) -> None:
        daylight, (rows, columns) = scene.light, scene.shape
        self._stand = stand
        self._half_m = [
            side / 2 + _REACH * body.height_m + _FEET_M[0] for side in (body.depth_m, body.width_m)
        ]
        along, across = (
            (np.arange(count) * (2 / (count - 1)) - 1) * half
            for count, half in zip(_POINTS, self._half_m, strict=True)
        )
        u, v = stand.camera.project(stand.x_m + across, 0.0, np.maximum(stand.z_m + along[:, None], 1.0))
        pixels = _nearest(v + 0.5, rows), _nearest(u + 0.5, columns)
        down, right = daylight.shade.shape
        cells = pixels[0] * down // rows, pixels[1] * right // columns
        broad = blur(1 - daylight.shade[cells] * np.float32(1 / daylight.sunny), 0.7)

        # The map of shade is coarse, so the pixels give the flecks and edges, where it allows for some.
        red, green, blue = np.moveaxis(scene.sensor.light_in(scene.image[pixels]), -1, 0)
        bare = classes.paved(scene.surfaces[pixels])
        shaded = min(
            quantile(green[bare & (broad < 0.5)], 0.4, daylight.shaded_road), 0.5 * daylight.lit_road
        )
        fine = _ramp(green, 1.25 * shaded, 0.85 * daylight.lit_road)
        warmth = np.asarray(red / np.maximum(blue, np.float32(1e-4)), np.float32)
        cool = max(quantile(warmth[bare & (fine == 0)], 0.5, 1.0), 0.1)
        nearby = blur(broad, 2.0)
        may_be_lit = np.maximum(_ramp(warmth / np.float32(cool), *_FLECK_WARMTH), _ramp(broad, 0.0, 0.5))
        sun = np.where(bare, np.maximum(fine * may_be_lit, _ramp(nearby, 0.85, 1.0)), broad)

        paved = classes.paved(scene.clean.labels[pixels])
        feet = (np.abs(along[:, None]) <= _FEET_M[0]) & (np.abs(across) <= body.width_m / 2 + _FEET_M[1])
        feet[_POINTS[0] // 2, _POINTS[1] // 2] = True
        self.at_feet = float(np.cumsum(sun[feet])[-1]) / np.count_nonzero(feet)
        self._map = blur(np.where(paved, sun, np.float32(self.at_feet)).astype(np.float32), 0.4, 0.6)

    def __call__(self, x_m: Any, z_m: Any) -> F32:
        v, u = (
            np.clip((offset_m / half + 1) * ((count - 1) / 2), 0, count - 1.001)
            for offset_m, half, count in zip(
                (z_m - self._stand.z_m, x_m - self._stand.x_m), self._half_m, _POINTS, strict=True
            )
        )
        left, top = u.astype(np.int64), v.astype(np.int64)
        s, t = (u - left).astype(np.float32), (v - top).astype(np.float32)
        above, below = (
            self._map[row, left] * (1 - s) + self._map[row, left + 1] * s for row in (top, top + 1)
        )
        return np.asarray(above + (below - above) * t, np.float32)
