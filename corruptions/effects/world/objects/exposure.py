"""The light on an object, read from the paving round its feet, which serves as a grey card."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from corruptions.core import classes, exact
from corruptions.core.arrays import F32
from corruptions.core.ranks import quantile
from corruptions.effects.world.objects.placement import Body, Stand
from corruptions.effects.world.objects.sunshine import Sunshine
from corruptions.scene.light import CLOUD_SHARE, CLOUD_SOFTNESS, Light, Tint
from corruptions.scene.scene import Scene
from corruptions.sensor.estimate import ASPHALT, CAST_LIMITS

# Under cloud, a white, level surface is about this much brighter than the asphalt beside it.
WHITE_OVER_ROAD = 9.0
# Asphalt shines when the sun is ahead, and is dull when it is behind.
_ROAD_SHEEN, _MIRRORED_WARMTH = 1.1, 0.09
# In the sun it is also at least this much brighter than the brightest walls, which tells on dark asphalt.
_WHITE_OVER_WALLS = 1.3
# A road that is brighter than this is so partly for being paler, by this power of the excess.
_USUAL_ROAD, _PALENESS = 0.12, 0.35
_TOWARDS_ROAD = 0.12  # The power with which the whole road counts beside the paving at the feet.
_BRIGHTEST_WHITE = 3.5  # Beyond it, the paving has burnt out and tells nothing.
# Its colour beside a grey thing, whose light has partly bounced off it and off foliage. From the first half
# of benchmarks/real_obstacles.py.
_ASPHALT_BESIDE_THINGS = (1.04, 1.0, 0.99)
_LEAST_SUN = 0.04  # With less of it in the sun, a body is wholly in the shade.
_FEWEST_SAMPLES = 4
# Points (x, y, z) spread through a box of unit size that stands on the origin.
_LATTICE = (np.mgrid[:7, :5, :3].reshape(3, -1) + 0.5) / [[7], [5], [3]] - [[0.5], [0.0], [0.5]]


@dataclass(frozen=True, kw_only=True)
class Exposure:
    """The light at one spot."""

    light: Light
    white: Tint  # The light that a white, level surface sends to the sensor there.
    road: Tint  # And that of the paving.
    in_sun: float  # 0 under cloud or in shade, and 1 in full sun.


def _ground_around(scene: Scene, stand: Stand, half_width_m: float) -> F32:
    """A sample of the paved pixels around the feet, as light. New ground is no grey card."""
    across = stand.camera.fx * (half_width_m + 0.3) / stand.z_m
    down = max((stand.v - stand.camera.horizon_v) * 0.5 / stand.z_m, 2 * scene.scale)
    window = np.s_[
        max(int(stand.v - down), 0) : max(int(stand.v + down) + 2, 0) : max(int(down / 8), 1),
        max(int(stand.u - across), 0) : max(int(stand.u + across) + 2, 0) : max(int(across / 32), 1),
    ]
    return scene.sensor.light_in(scene.image[window][classes.paved(scene.surfaces[window])])


def _paving(scene: Scene, stand: Stand, half_width_m: float) -> list[float]:
    """The light of the paving round the feet or, if that is covered, what it was before."""
    daylight, ground = scene.light, _ground_around(scene, stand, half_width_m)
    if len(ground) >= _FEWEST_SAMPLES:
        return [max(quantile(channel, 0.45), 0.001) for channel in ground.T]
    rows, columns = daylight.ground_light.shape
    row = min(max(int(stand.v * rows / scene.shape[0]), 0), rows - 1)
    column = min(max(int(stand.u * columns / scene.shape[1]), 0), columns - 1)
    level = max(daylight.lit_road * float(daylight.ground_light[row, column]), 0.001)
    return [level * share for share in ASPHALT]


def grey(colour: Sequence[float]) -> float:
    return 0.2126 * colour[0] + 0.7152 * colour[1] + 0.0722 * colour[2]


def _towards(tint: Tint, share: float) -> Tint:
    """This share of the way from white to a tint."""
    red, green, blue = (1 + share * (value - 1) for value in tint)
    return red, green, blue


def _mean(values: F32) -> float:
    return math.fsum(values.tolist()) / values.size


def _white(scene: Scene, paving: list[float], in_sun: float) -> Tint:
    """The light from a white, level surface, where that from the paving is this."""
    daylight = scene.light
    # Patches and paint vary the asphalt, and shade is filled by sunlit walls: lean towards the whole road.
    level = min(grey(paving), 1.5 * daylight.lit_road)
    white = WHITE_OVER_ROAD * level * float(exact.power(daylight.lit_road / level, _TOWARDS_ROAD))
    white *= float(exact.power(min(_USUAL_ROAD / daylight.lit_road, 1.0), _PALENESS))
    ahead = in_sun * daylight.sun.towards_sun[2]
    white *= (1 + 0.12 * in_sun) * max(1 - _ROAD_SHEEN * max(ahead, 0.3 * ahead), 0.5)
    white += in_sun * max(_WHITE_OVER_WALLS * daylight.highlight - white, 0.0)
    white = min(white, _BRIGHTEST_WHITE)
    # With the sun ahead, asphalt mirrors a warmth that nothing upright gets.
    asphalt = (
        _ASPHALT_BESIDE_THINGS[0] * (1 + _MIRRORED_WARMTH * max(ahead, 0.0)),
        *_ASPHALT_BESIDE_THINGS[1:],
    )
    cast = scene.sensor.cast
    red, green, blue = (
        min(max(value / paving[1], low * usual * cast[1] / gain), high * usual * cast[1] / gain) / own
        for value, usual, own, gain, (low, high) in zip(
            paving, ASPHALT, asphalt, cast, CAST_LIMITS, strict=True
        )
    )
    gain = white / grey([red, green, blue])
    return gain * red, gain * green, gain * blue


def exposure_at(scene: Scene, stand: Stand, body: Body, sun_elevation_deg: float) -> Exposure:
    """The light on an object, which in a sunny scene may stand in the sun, in the shade or in both."""
    daylight = scene.light
    red, green, blue = _paving(scene, stand, body.width_m / 2)
    light, paving, sunlit = daylight.sun.raised_to(sun_elevation_deg, daylight.sunny), [red, green, blue], 0.0
    if daylight.sunny:
        sunshine = Sunshine(scene, stand, body)
        x, y, z = _LATTICE * np.array([[body.width_m], [body.height_m], [body.depth_m]])
        sunlit = _mean(replace(light, dapples=sunshine).sun_at(stand.x_m + x, y, stand.z_m + z))
        # The grey card as it would be in the body's light, which need not be that of its feet.
        shadow = [1 + daylight.sunny * (left - 1) for left in daylight.shadow]
        at_feet = float(exact.smoothstep(0.3, 0.7, sunshine.at_feet))
        paving = [
            min(value / (left + (1 - left) * at_feet), 1.5 * daylight.lit_road) * (left + (1 - left) * sunlit)
            for value, left in zip(paving, shadow, strict=True)
        ]
        if sunlit < _LEAST_SUN:
            light = replace(light, sun_share=CLOUD_SHARE, softness=CLOUD_SOFTNESS, sky_tint=None)
            light = light.raised_to(sun_elevation_deg, 0.0)
        elif sunlit < 1 - _LEAST_SUN:
            # The sun is weakened to its mean, as is all that it bounces off, and the flecks make up for that.
            mean = light.sun_share * sunlit
            gain = np.float32(1 / sunlit)
            light = replace(
                light,
                sun_share=mean / (1 - light.sun_share + mean),
                sky_tint=None if light.sky_tint is None else _towards(light.sky_tint, sunlit),
                dapples=lambda x_m, z_m: sunshine(x_m, z_m) * gain,
            )
    in_sun = daylight.sunny * sunlit
    return Exposure(
        light=light,
        white=_white(scene, paving, in_sun),
        road=(red, green, blue),
        in_sun=in_sun * (sunlit >= _LEAST_SUN),
    )
