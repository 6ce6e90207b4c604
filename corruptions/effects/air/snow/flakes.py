"""The flakes that are near enough to show one by one. The others are part of the veil."""

from typing import NamedTuple

import numpy as np

from corruptions.core.arrays import F32, F64, U8
from corruptions.core.jit import helper, kernel
from corruptions.effects.air.snow.records import SnowParameters, SnowSettings
from corruptions.imaging.noise import hash_unit
from corruptions.scene.scene import Scene
from corruptions.sensor.film import GRAIN

_NEAREST_M, _FARTHEST_M = 1.1, 9.0  # From just beyond the windscreen.
_FALL_M_PER_S = 1.0
_APERTURE_M = 0.003  # A flake is blurred by this much of the lens, which is focused far away.
_DENSITY = 0.9  # The share of the light that a flake stops.
_MOST_FLAKES = 400_000
_LEAST_SOFTNESS_PX = 0.9


class _Fall(NamedTuple):
    """The camera, in pixels, and how far a flake moves past it during the exposure, in metres."""

    fx: float
    fy: float
    u0: float
    v0: float
    softness_px: float
    sideways_m: float
    down_m: float
    nearer_m: float


@kernel
def _draw(depth: F32, fall: _Fall, count: int, sizes_m: F64, seed: int) -> U8:
    """Each flake is a soft, slightly lopsided dash, as opaque as its own area over the dash's allows."""
    rows, columns = depth.shape
    opacity = np.zeros((rows, columns), np.uint8)
    for n in range(count):
        # The largest of three is even in volume.
        z = _FARTHEST_M * max(hash_unit(seed, n, 0), hash_unit(seed, n, 1), hash_unit(seed, n, 2))
        u, v, size = hash_unit(seed, n, 3) * columns, hash_unit(seed, n, 4) * rows, hash_unit(seed, n, 5)
        if z < _NEAREST_M:
            continue
        true = (sizes_m[0] + (sizes_m[1] - sizes_m[0]) * size * size * size) / 2 * fall.fy / z
        defocus = _APERTURE_M / 2 * fall.fy / z
        soft = np.sqrt(defocus * defocus + fall.softness_px * fall.softness_px)
        radius = np.sqrt(true * true + soft * soft)
        flutter_x, flutter_y = hash_unit(seed, n, 6) - 0.5, hash_unit(seed, n, 7) - 0.5
        half_u = (
            ((fall.sideways_m + flutter_x * fall.down_m) * fall.fx + (u - fall.u0) * fall.nearer_m) / z / 2
        )
        half_v = ((1 + 0.6 * flutter_y) * fall.down_m * fall.fy + (v - fall.v0) * fall.nearer_m) / z / 2
        half = np.sqrt(half_u * half_u + half_v * half_v)
        peak = _DENSITY * true * true / (radius * (radius + 1.27 * half))
        reach_u, reach_v = abs(half_u) + 1.3 * radius + soft, abs(half_v) + 1.3 * radius + soft
        for y in range(max(int(v - reach_v + 1), 0), min(int(v + reach_v) + 1, rows)):
            for x in range(max(int(u - reach_u + 1), 0), min(int(u + reach_u) + 1, columns)):
                along = min(max(((x - u) * half_u + (y - v) * half_v) / (half * half + 1e-6), -1.0), 1.0)
                dx, dy = x - u - along * half_u, y - v - along * half_v
                away = np.sqrt(
                    dx * dx + dy * dy + 1.2 * flutter_x * dx * dy + 0.6 * flutter_y * (dx * dx - dy * dy)
                )
                inside = min((radius - away) / (2 * soft) + 0.5, 1.0)
                if inside > 0 and z < depth[y, x]:
                    opacity[y, x] += np.uint8((255 - opacity[y, x]) * peak * inside + 0.5)
    return opacity


def flake_opacity(scene: Scene, settings: SnowSettings, parameters: SnowParameters, per_m3: float) -> U8:
    """How much of each pixel flakes hide, with 255 for all. More flakes add to fewer, and move none."""
    camera, (rows, columns), seconds = scene.camera, scene.shape, settings.exposure_ms / 1000
    volume = columns / camera.fx * rows / camera.fy * _FARTHEST_M * _FARTHEST_M * _FARTHEST_M / 3
    fall = _Fall(
        fx=float(camera.fx),
        fy=float(camera.fy),
        u0=float(camera.u0),
        v0=float(camera.horizon_v),
        softness_px=_LEAST_SOFTNESS_PX + scene.sensor.blur_px,
        sideways_m=parameters.wind_m_per_s * seconds,
        down_m=_FALL_M_PER_S * seconds,
        nearer_m=parameters.speed_m_per_s * seconds,
    )
    count = min(int(per_m3 * volume), _MOST_FLAKES)
    return _draw(scene.depth, fall, count, np.array(settings.flake_mm) / 1000, parameters.seed)


@helper
def flake_row(opacity: U8, white: F32, light: F32) -> None:
    """Lay one row of flakes, whose own light is `white`, over one of light, (4, columns)."""
    one, per_step, grain = np.float32(1), np.float32(1 / 255), light[GRAIN]
    for c in range(3):
        channel, own = light[c], white[c]
        for u in range(opacity.size):
            channel[u] += np.float32(opacity[u]) * per_step * (own - channel[u])
    for u in range(opacity.size):
        kept = one - np.float32(opacity[u]) * per_step
        grain[u] *= kept * kept
