"""Reading a scene's light from its picture and labels, on a grid of about 256 rows.

These are rules of thumb for daytime streets. Asphalt serves as the grey card: it is everywhere, nearly
neutral, and lit as the feet of anything on it are.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from corruptions.core import classes, exact
from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.colour import luminance, to_linear
from corruptions.core.ranks import quantile
from corruptions.scene.camera import Camera
from corruptions.scene.ground_light import extend_ground, without_markings
from corruptions.scene.light import CLOUD_SHARE, CLOUD_SOFTNESS, SUN_SOFTNESS, Light, SceneLight, Tint
from corruptions.scene.sun import USUAL_ELEVATION_DEG, Bearing, bearing_by_shadows, bearing_by_walls

_GRID_ROWS = 256
_SPARSE = np.s_[::2, ::2]  # Enough cells for a quantile.
# The numbers below were set by eye on Cityscapes frames, with those of Lost and Found for the shadows. Levels
# are linear and above black. The objects' tests on real scenes hold them to model-labelled verdicts.


@dataclass(frozen=True)
class _Sign:
    """A sign of sun: a measure counts for nothing up to `absent`, and for its `weight` from `present` on."""

    weight: float
    absent: float
    present: float

    def __call__(self, measure: float) -> float:
        return self.weight * _step(self.absent, self.present, measure)


_WARM_ASPHALT = _Sign(0.4, 0.78, 0.88)  # Red over green, in the brightest quarter of the road.
_BRIGHT_ASPHALT = _Sign(0.35, 0.1, 0.16)  # The road's upper quartile.
_DEEP_SHADOWS = _Sign(0.6, 0.035, 0.1)  # The share of the road that is darker than `_DEEP` times that.
_GLARING_WALLS = _Sign(0.4, 0.22, 0.45)  # The level that a twelfth of all but the sky exceeds.
_DEEP = 0.3
_CLOUDY, _SUNNY = 0.3, 0.7  # Sums of weights: one sign alone makes a hazy sun, and two a clear one.

_WARM = 1.08  # Red over blue: asphalt in sunlight is above this, and under cloud or in shade it is below.
_USUAL_ROAD, _DARKEST_ROAD = 0.07, 0.004  # For a frame that shows no road, and for a black one.
_OPEN_SHARE = 0.8  # Asphalt is in the open from this share of the lit road's level on.
_TINT_LIMITS = (0.7, 1.3)  # Over green. Past them it is the paving that has a colour.
_SKY_OVER_ROAD = 9.0  # Under cloud, since asphalt reflects about a ninth of the light.

_USUAL_SHADOW = (0.19, 0.22, 0.26)  # What a shadow leaves of red, green and blue.
_LIT_FROM, _SHADED_UP_TO = 0.65, 0.42  # Shares of the lit road's level.
_PENUMBRA_CELLS = (3, 10)  # Down and across: cells this far apart lie on either side of a shadow's edge.
_FEWEST_EDGE_CELLS = 40
# Foliage and soft edges take only part of the sun, so it is the darker shadows that a solid thing's matches.
_SOLID_SHADOW_RANK = 0.25
_SHADOW_LIMITS = (0.1, 0.34)  # Of green: under a clear sky, and under haze.
_LEAST_RED, _MOST_BLUE = 0.65, 1.45  # In a shadow, over green.
_LEAST_COOLING = 0.85  # Shade is taken to have at most this share of the sun's red over blue.

# A frame without labelled ground is taken to show a lane this wide, over this stretch beyond the bonnet.
_LANE_HALF_WIDTH_M, _LANE_M = 2.5, (5.5, 30.0)
_SKY_SHARE, _DARKEST_SKY = 0.7, 0.25  # Its sky has this share of its brightest level, and at least this one.


def _step(low: float, high: float, value: float) -> float:
    return float(exact.smoothstep(low, high, value))


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def _ramp(values: F32, low: float, high: float) -> F32:
    return np.clip((values - np.float32(low)) * np.float32(1 / (high - low)), 0, 1)


def _guessed_labels(green: F32, camera: Camera) -> U8:
    """For a frame with no labelled ground: road straight ahead, sky where it is bright, and walls."""
    v, u = np.ogrid[: green.shape[0], : green.shape[1]]
    x, z = camera.ground_point(u, np.maximum(v, camera.horizon_v + 1e-3))
    above = np.broadcast_to(v < camera.horizon_v, green.shape)
    labels = np.where(above, classes.BUILDING, classes.VOID).astype(np.uint8)
    labels[above & (green > max(_SKY_SHARE * quantile(green[above], 0.98), _DARKEST_SKY))] = classes.SKY
    labels[(np.abs(x) < _LANE_HALF_WIDTH_M) & (z > _LANE_M[0]) & (z < _LANE_M[1])] = classes.ROAD
    return labels


def _open_road(labels: U8) -> Mask:
    """The road, or else the sidewalk, but not the strip under vehicles, which is dark in any weather."""
    road = labels == classes.ROAD if (labels == classes.ROAD).any() else classes.paved(labels)
    vehicles = (labels >= classes.CAR) & (labels != classes.VOID)
    reach = max(len(labels) // 16, 1)  # In rows, downwards only.
    beneath = cv2.dilate(vehicles.view(np.uint8), np.ones((reach, 1), np.uint8), anchor=(0, reach - 1))
    clear = road & (beneath == 0)
    return clear if clear.any() else road


def _sunniness(red: F32, green: F32, levels: F32, highlight: float) -> float:
    """From 0 to 1, by four signs of sun: warm asphalt, bright asphalt, deep shadows on it, glaring walls."""
    upper = quantile(levels, 0.75)
    warmth = (red / (green + np.float32(1e-4)))[levels >= upper]
    evidence = (
        _WARM_ASPHALT(quantile(warmth, 0.5))
        + _BRIGHT_ASPHALT(upper)
        + _DEEP_SHADOWS(np.count_nonzero(levels < _DEEP * upper) / max(levels.size, 1))
        + _GLARING_WALLS(highlight)
    )
    return _step(_CLOUDY, _SUNNY, evidence)


def _lit_road(red: F32, blue: F32, levels: F32, sunny: float) -> float:
    lit = max(quantile(levels, 0.6, _USUAL_ROAD), _DARKEST_ROAD)
    sunlit = levels[(red > blue * np.float32(_WARM)) & (levels > _OPEN_SHARE * lit)]
    return quantile(sunlit, 0.5) if sunny > 0.5 and sunlit.size > 0.05 * levels.size else lit


def _shadow_colour(light: list[F32], ground_light: F32, road: Mask) -> Tint:
    """What a shadow leaves of each channel, from cells on either side of the edges of the scene's own."""
    bright, dark = road & (ground_light > _LIT_FROM), road & (ground_light < _SHADED_UP_TO)
    ratios, (down, across) = [], _PENUMBRA_CELLS
    for one, other in ((np.s_[down:], np.s_[:-down]), (np.s_[:, across:], np.s_[:, :-across])):
        for inside, outside in ((one, other), (other, one)):
            edge = dark[inside] & bright[outside]
            ratios.append([c[inside][edge] / (c[outside][edge] + np.float32(1e-4)) for c in light])
    red, green, blue = (np.concatenate(channel) + np.float32(1e-3) for channel in zip(*ratios, strict=True))
    if green.size < _FEWEST_EDGE_CELLS:
        return _USUAL_SHADOW
    left = _within(quantile(green, _SOLID_SHADOW_RANK), *_SHADOW_LIMITS)
    less_red, more_blue = quantile(red / green, 0.5), quantile(blue / green, 0.5)
    return left * _within(less_red, _LEAST_RED, 1.0), left, left * _within(more_blue, 1.0, _MOST_BLUE)


def _shade(light: list[F32], ground_light: F32, paved: Mask, lit: Tint, shadow: Tint) -> F32:
    """Shade is dark and blue. So dark asphalt that is warm is in the sun, and so is a bright, warm fleck."""
    red, green, blue = light
    # 1 for the colour of sunlit asphalt, and 0 for that of shade.
    red, blue = (np.pad(channel, ((0, 0), (1, 1)), "edge") for channel in (red, blue))
    red, blue = (channel[:, :-2] + channel[:, 1:-1] + channel[:, 2:] for channel in (red, blue))
    warmth = np.asarray(red / (blue + np.float32(1e-4)), np.float32)
    cool = min(shadow[0] / shadow[2], _LEAST_COOLING)
    # Each ramp leaves a margin of about a fifth at the level of shade and at that of sun, for patchy asphalt.
    warmth = _ramp(warmth, (0.2 + 0.8 * cool) * lit[0] / lit[2], (0.8 + 0.2 * cool) * lit[0] / lit[2])
    broad = _ramp(ground_light * (1 + np.float32(0.5) * warmth), 1.35 * shadow[1], 0.38 + shadow[1])
    flecks = _ramp(green, 1.5 * shadow[1] * lit[1], 0.8 * lit[1]) * warmth
    steps = (np.float32(255.5) * (1 - np.maximum(broad, flecks))).astype(np.uint8)
    extend_ground(steps, paved)
    return steps * np.float32(1 / 255)


def _median_colour(light: list[F32], where: Mask, otherwise: Tint) -> Tint:
    red, green, blue = (quantile(c[where], 0.5, other) for c, other in zip(light, otherwise, strict=True))
    return red, green, blue


def _sun(bearing: Bearing, sunny: float, shadow: Tint) -> Light:
    return Light(
        towards_sun=(bearing[0], 0.0, bearing[1]),
        sun_share=CLOUD_SHARE + sunny * (1 - shadow[1] - CLOUD_SHARE),
        softness=CLOUD_SOFTNESS + (SUN_SOFTNESS - CLOUD_SOFTNESS) * math.sqrt(sunny),
        sky_tint=(1 + sunny * (shadow[0] / shadow[1] - 1), 1.0, 1 + sunny * (shadow[2] / shadow[1] - 1)),
    ).raised_to(USUAL_ELEVATION_DEG, sunny)


def estimate_light(
    image: U8, labels: U8, camera: Camera, black: Tint, *, most_sunny: float = 1.0
) -> SceneLight:
    """The light of a scene, whose labels may all be void, above its sensor's `black`."""
    step = max(image.shape[0] // _GRID_ROWS, 1)
    grid = np.s_[step // 2 :: step, min(step, image.shape[1]) // 2 :: step]
    labels, cells = np.ascontiguousarray(labels[grid]), [image[grid][..., c].copy() for c in range(3)]
    camera = camera.scaled_to(labels.shape, stated=(image.shape[0], image.shape[1]), squeezed=True)
    if not classes.paved(labels).any():
        labels = _guessed_labels(to_linear(cells[1]), camera)
    paved, open_road, few = classes.paved(labels), _open_road(labels), labels[_SPARSE]

    shown = [to_linear(channel[_SPARSE]) for channel in cells]
    solid, road = (few != classes.SKY) & (few != classes.VOID), open_road[_SPARSE]

    def above_black(channels: list[F32]) -> list[F32]:
        return [np.maximum(c - np.float32(floor), 0) for c, floor in zip(channels, black, strict=True)]

    light = above_black(shown)
    levels = luminance(*light)
    red, green, blue, road_levels = (layer[road] for layer in (*light, levels))
    sunny = min(_sunniness(red, green, road_levels, quantile(levels[solid], 0.92)), most_sunny)
    lit = _lit_road(red, blue, road_levels, sunny)
    grey = _median_colour(light, road & (levels > _OPEN_SHARE * lit), (lit, lit, lit))
    tint = [_within((value + 0.001) / (grey[1] + 0.001), *_TINT_LIMITS) for value in grey]
    asphalt = to_linear(without_markings(cells[1], paved, camera))
    ground_light = np.maximum(asphalt - np.float32(black[1]), 0) * np.float32(1 / lit)

    shadow, shade = _USUAL_SHADOW, np.zeros_like(ground_light)
    if sunny:
        top = int(paved.any(axis=1).argmax())  # The rows above only continue this one.
        fine = above_black([to_linear(channel[top:]) for channel in cells])
        shadow = _shadow_colour(fine, ground_light[top:], labels[top:] == classes.ROAD)
        shade[top:] = _shade(
            fine, ground_light[top:], paved[top:], (lit * tint[0], lit, lit * tint[2]), shadow
        )
        shade[:top] = shade[top]
    middle = min(max(int(camera.u0) // 2, 0), few.shape[1])
    bearing = bearing_by_walls(levels, shade[_SPARSE], few, middle, lit)
    if sunny:
        bearing = bearing_by_shadows(shade, labels, camera, bearing)

    overcast = min(_SKY_OVER_ROAD * lit, 1.0)
    return SceneLight(
        sunny=sunny,
        sun=_sun(bearing, sunny, shadow),
        sky=_median_colour(shown, few == classes.SKY, (overcast * tint[0], overcast, overcast * tint[2])),
        tint=(tint[0], tint[1], tint[2]),
        lit_road=lit,
        shadow=shadow,
        highlight=quantile(levels[solid], 0.95),
        black=black,
        ground_light=ground_light,
        shade=shade * np.float32(sunny),
    )
