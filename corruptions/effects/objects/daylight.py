"""Reading a scene's light, and its camera's black level, blur and grain, from the picture and labels.

These are rules of thumb for daytime streets. Asphalt serves as the grey card: it is everywhere, nearly
neutral, and lit as the object's feet are.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.assets.sprite import Light
from corruptions.core import classes, exact
from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.colour import luminance, to_linear
from corruptions.core.scene import Scene
from corruptions.core.seeding import rounded
from corruptions.effects.objects.placement import Stand
from corruptions.effects.objects.settings import Daylight

# Under cloud, a white, level surface is about this much brighter than the asphalt beside it.
WHITE_OVER_ROAD = 9.0
# Asphalt shines when the sun is ahead, and is dull when it is behind.
_ROAD_SHEEN = 1.1
# In the sun it is also at least this much brighter than the brightest walls, which tells on dark asphalt.
_WHITE_OVER_WALLS = 1.55
# A camera exposes so that little more than white things burn out.
_BRIGHTEST_WHITE = 1.25
# Red over blue: asphalt in sunlight is above this, and under cloud or in shade it is below.
_WARM = 1.08
# Under cloud, the brightest part of the sky acts as a weak, wide sun. Shade keeps a little of that.
_CLOUD_SHARE, _CLOUD_SOFTNESS, _SUN_SOFTNESS = 0.25, 0.5, 0.025
_SAMPLED_ROWS = 128
# A resampled or rendered sprite is already this soft, in square pixels.
_SPRITE_VARIANCE = 0.25


@dataclass(frozen=True, kw_only=True)
class Exposure:
    """The light at one spot."""

    light: Light
    white: tuple[float, float, float]  # How a white, level surface shows there, above black.


def quantile(values: NDArray[Any], share: float, otherwise: float = 0.0) -> float:
    """The value at a rank, with no interpolation."""
    if not values.size:
        return otherwise
    rank = min(int(share * values.size), values.size - 1)
    return float(np.partition(values.reshape(-1), rank)[rank])


def brightness(light: F32) -> F32:
    return luminance(light[..., 0], light[..., 1], light[..., 2])


def _step(low: float, high: float, value: float) -> float:
    return float(exact.smoothstep(low, high, value))


def _sunniness(red: F32, green: F32, levels: F32, highlight: float) -> float:
    """From 0 to 1, by four signs of sun: warm asphalt, bright asphalt, deep shadows on it, glaring walls."""
    upper = quantile(levels, 0.75)
    warmth = (red / (green + np.float32(1e-4)))[levels >= upper]
    evidence = (
        0.4 * _step(0.78, 0.88, quantile(warmth, 0.5))
        + 0.35 * _step(0.1, 0.16, upper)
        + 0.6 * _step(0.035, 0.1, np.count_nonzero(levels < 0.3 * upper) / max(levels.size, 1))
        + 0.4 * _step(0.22, 0.45, highlight)
    )
    return _step(0.3, 0.75, evidence)


def _road_levels(red: F32, blue: F32, levels: F32, sunny: float) -> tuple[float, float]:
    """The luminance of lit and of shaded asphalt."""
    lit = max(quantile(levels, 0.6, 0.07), 0.004)
    sunlit = levels[(red > blue * np.float32(_WARM)) & (levels > 0.8 * lit)]
    if sunny > 0.5 and sunlit.size > 0.05 * levels.size:
        lit = quantile(sunlit, 0.5)
    dark = levels[levels < 0.45 * lit]
    shaded = quantile(dark, 0.4) if dark.size > 0.01 * levels.size else 0.25 * lit
    return lit, min(max(shaded, 0.12 * lit), 0.4 * lit)


def _shade_beside_things(scene: Scene, step: int, labels: U8, shade: F32) -> tuple[float, float]:
    """From -1 to 1: how far the shadows of vehicles and people fall to the left, and towards the camera."""
    things = (labels >= classes.PERSON) & (labels != classes.VOID)
    ground = classes.paved(labels)
    rows, columns = np.nonzero(things[:-1] & ground[1:])
    near = rows * step > scene.camera.project(0.0, 0.0, 40.0)[1]
    x, z = scene.camera.ground_point(columns[near] * step, (rows[near] + 1) * step)

    def shaded(right_m: float, away_m: float) -> tuple[int, int]:
        u, v = scene.camera.project(x + right_m, 0.0, np.maximum(z + away_m, 1.0))
        row, column = (np.floor(value / step + 0.5).astype(np.int64) for value in (v, u))
        inside = (row >= 0) & (row < labels.shape[0]) & (column >= 0) & (column < labels.shape[1])
        row, column = row[inside], column[inside]
        values = shade[row, column][ground[row, column]]
        return 2 * int(np.count_nonzero(values > 0.5)) - values.size, values.size

    (left, lefts), (right, rights), (front, fronts) = shaded(-0.8, 0.3), shaded(0.8, 0.3), shaded(0.0, -1.2)
    return (left - right) / (lefts + rights + 20), front / (fronts + 20)


def _sun_bearing(scene: Scene, step: int, labels: U8, levels: F32, lit: float) -> tuple[float, float]:
    """A level unit vector (x, z) towards the sun, from shadows on the road and from which walls are lit."""
    shade = (levels < 0.55 * lit).astype(np.float32)
    leftwards, forwards = _shade_beside_things(scene, step, labels, shade)
    walls: Mask = labels == classes.BUILDING
    middle = min(max(int(scene.camera.u0) // step, 0), labels.shape[1])
    left, right = levels[:, :middle][walls[:, :middle]], levels[:, middle:][walls[:, middle:]]
    # Walls on the left face right. A side without walls counts as neither lit nor shaded.
    on_left, on_right = (
        quantile(side, 0.75) + 0.002 if side.size > labels.size // 100 else 1.5 * lit
        for side in (left, right)
    )
    x = leftwards + (on_left - on_right) / (on_left + on_right)
    # With the sun ahead, the road shines and all that faces the camera is in shade.
    upright = levels[walls | (labels == classes.CAR)]
    facing = quantile(upright, 0.85, 2.5 * lit)
    z = 0.4 * forwards + (3.0 * lit - facing) / (3.0 * lit + facing)
    length = math.sqrt(x * x + z * z)
    return (x / length, z / length) if length > 1e-6 else (1.0, 0.0)


def _blur_px(rows: NDArray[np.int16]) -> float:
    """The sigma that the sharper edges have, from their steepest step over their whole rise."""
    rise, steepest = rows[:, 7:] - rows[:, :-7], rows[:, 4:-3] - rows[:, 3:-4]
    steps = np.abs(rows[:, 3:-2] - rows[:, 2:-3])
    peak = steps[:, 1:-1] >= np.maximum(steps[:, :-2], steps[:, 2:])
    edges = peak & (np.abs(rise) > 30) & (steps[:, 1:-1] > 6)
    slope = quantile(steepest[edges] / rise[edges], 0.7, 0.5)
    # A Gaussian edge's slope is 0.4 / sigma. Pixels, and the step between two, add a variance of 1/6.
    sigma = 0.4 / min(max(slope, 0.15), 1.0)
    return math.sqrt(max(sigma * sigma - 1 / 6 - _SPRITE_VARIANCE, 0.09))


def _grain(rows: NDArray[np.int16]) -> float:
    """The noise of the calmer stretches of 32 pixels that are not clipped."""
    bend = (2 * rows[:, 2:-2] - rows[:, :-4] - rows[:, 4:]).astype(np.int32)
    usable = bend.shape[1] // 32 * 32
    energy = (bend * bend)[:, :usable].reshape(-1, 32).sum(axis=1)
    return min(math.sqrt(quantile(energy[energy > 0], 0.2) / (32 * 6)), 8.0)


def estimate_daylight(scene: Scene, elevation_deg: float) -> Daylight:
    """The light of a scene. The sun's height cannot be told from one frame, so it is given."""
    step = max(scene.shape[0] // _SAMPLED_ROWS, 1)
    labels = np.ascontiguousarray(scene.labels[::step, ::step])
    light = [to_linear(scene.image[::step, ::step, channel]) for channel in range(3)]
    solid = (labels != classes.SKY) & (labels != classes.VOID)
    ground = classes.paved(labels)
    # A scene with nothing black in it must not pass its darkest grey off as glare.
    darkest = 0.1 * quantile(light[1][ground], 0.75, 0.07) + 0.002
    black = [min(quantile(channel[solid], 0.003), darkest) for channel in light]
    light = [np.maximum(channel - np.float32(floor), 0) for channel, floor in zip(light, black, strict=True)]
    levels = luminance(*light)
    road = labels == classes.ROAD if (labels == classes.ROAD).any() else ground
    red, green, blue, road_levels = (layer[road] for layer in (*light, levels))
    sunny = _sunniness(red, green, road_levels, quantile(levels[solid], 0.92))
    lit, shaded = _road_levels(red, blue, road_levels, sunny)
    x, z = _sun_bearing(scene, step, labels, levels, lit)
    # Cloud is brightest overhead.
    elevation = math.radians(elevation_deg + (1 - sunny) * 0.5 * (90 - elevation_deg))
    up, level = float(exact.sin(elevation)), float(exact.cos(elevation))
    green_rows = scene.image[step // 2 :: 3 * step, :, 1].astype(np.int16)
    return Daylight(
        sunny=round(sunny, 3),
        towards_sun=(round(x * level, 4), round(up, 4), round(z * level, 4)),
        lit_road=rounded(min(lit, 1.0)),
        shaded_road=rounded(shaded),
        highlight=round(min(quantile(levels[solid], 0.95), 1.0), 4),
        black=(round(black[0], 5), round(black[1], 5), round(black[2], 5)),
        blur_px=round(_blur_px(green_rows), 2),
        grain=round(_grain(green_rows), 2),
    )


def sunlit_ground(scene: Scene, daylight: Daylight) -> Mask | None:
    """A coarse map of where the ground, if that is what shows, is in the sun. None under cloud."""
    if daylight.sunny < 0.5:
        return None
    step = max(scene.shape[0] // _SAMPLED_ROWS, 1)
    green = to_linear(scene.image[step // 2 :: step, step // 2 :: step, 1])
    return green > np.float32(daylight.black[1] + 0.5 * daylight.lit_road)


def _ground_around(scene: Scene, stand: Stand, half_width_m: float) -> F32:
    """A sample of the paved pixels around the feet, in linear light."""
    across = stand.camera.fx * (half_width_m + 0.3) / stand.z_m
    down = max((stand.v - stand.camera.horizon_v) * 0.5 / stand.z_m, 2 * scene.scale)
    window = np.s_[
        max(int(stand.v - down), 0) : max(int(stand.v + down) + 2, 0) : max(int(down / 8), 1),
        max(int(stand.u - across), 0) : max(int(stand.u + across) + 2, 0) : max(int(across / 32), 1),
    ]
    return to_linear(scene.image[window][classes.paved(scene.labels[window])])


def exposure_at(scene: Scene, daylight: Daylight, stand: Stand, half_width_m: float) -> Exposure:
    """The light on an object, which in a sunny scene may stand in the sun or in the shade."""
    ground = _ground_around(scene, stand, half_width_m) - np.array(daylight.black, np.float32)
    colour = [max(quantile(channel, 0.45, daylight.lit_road), 0.001) for channel in ground.T]
    here = 0.2126 * colour[0] + 0.7152 * colour[1] + 0.0722 * colour[2]
    in_sun = daylight.sunny * _step(0.35, 0.7, here / daylight.lit_road)
    share = _CLOUD_SHARE + in_sun * (1 - daylight.shaded_road / daylight.lit_road - _CLOUD_SHARE)
    # Patches and paint vary the asphalt, and shade is filled by sunlit walls: lean towards the whole road.
    level = min(here, 1.5 * daylight.lit_road)
    white = WHITE_OVER_ROAD * math.sqrt(level * math.sqrt(level * daylight.lit_road))
    ahead = in_sun * daylight.towards_sun[2]
    white *= (1 + 0.12 * in_sun) * max(1 - _ROAD_SHEEN * ahead, 0.5)
    white += in_sun * max(_WHITE_OVER_WALLS * daylight.highlight - white, 0.0)
    white = min(white, _BRIGHTEST_WHITE)
    # Past these bounds it is the paving that has a colour, and not the light. Asphalt is a little yellow,
    # and with the sun ahead it mirrors a warmth that nothing upright gets.
    red = min(max(colour[0] / colour[1] * (1.04 - 0.09 * ahead), 0.72), 1.05)
    blue = min(max(colour[2] / colour[1] * 1.06, 0.78), 1.05)
    green = white / (0.2126 * red + 0.7152 + 0.0722 * blue)
    softness = _CLOUD_SOFTNESS + (_SUN_SOFTNESS - _CLOUD_SOFTNESS) * math.sqrt(in_sun)
    return Exposure(
        light=Light(towards_sun=daylight.towards_sun, sun_share=min(max(share, 0.0), 0.9), softness=softness),
        white=(green * red, green, green * blue),
    )
