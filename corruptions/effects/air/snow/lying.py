"""Laying the snow of the ground and of the uprights on the picture's own pixels."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.colour import luminance
from corruptions.core.jit import helper
from corruptions.core.seeding import Rng
from corruptions.effects.air.gloom import CELL_PX, row_scratch
from corruptions.effects.air.overcast import open_ground
from corruptions.effects.air.snow.ground import AMOUNT, RELIEF, TONE, snow_on_ground
from corruptions.effects.air.snow.records import SnowSettings
from corruptions.effects.air.snow.uprights import WITHERING, snow_on_uprights
from corruptions.effects.glass.rain.road import road_layer
from corruptions.imaging.filters import WithTaps, blur, enlarge_row, with_taps
from corruptions.imaging.overlay import grid_shape
from corruptions.scene.scene import Scene
from corruptions.sensor.film import GRAIN, Film, veil_row

_GROUNDS = (classes.ROAD, classes.SIDEWALK, classes.TERRAIN, classes.VOID)
_UPRIGHTS = (classes.BUILDING, classes.WALL, classes.FENCE, classes.VEGETATION)
COVERED_CLASSES = tuple(sorted(_GROUNDS + _UPRIGHTS))  # It never lies on a road user, a pole or a sign.
_GRIT_ROWS = 127
_SLUSH = (1.07, 0.98, 0.8)  # The colour of a thin layer, over that of snow.
_WITHERED = (1.1, 0.98, 0.86)  # That of winter's leaves and twigs, over grey.


class Layer(NamedTuple):
    """Small maps, and the frame's rows in which they do something."""

    maps: WithTaps
    first_row: int
    last_row: int
    scratch: F32


class Lying(NamedTuple):
    """The lying snow as kernels take it, for `lay_row`."""

    water: Layer
    uprights: Layer
    ground: Layer
    surfaces: U8
    light: F32  # Of open snow: red, green and blue.
    per_road: np.float32  # The inverse of the ground's usual light.
    grit: F32  # Rows of noise as fine as the pixels, and as wide as the frame.
    covered: Mask  # Filled by `lay_row`: where snow hides over half of the ground.


def _layer(scene: Scene, maps: F32, planes: list[int]) -> Layer:
    used = np.flatnonzero(maps[:, planes].max(axis=(1, 2)) > 0)
    first, last = (used[0] - 1, used[-1] + 2) if used.size else (0, 0)
    first, last = (int(row * scene.shape[0] // len(maps)) for row in (first, last))
    return Layer(with_taps(maps, scene.shape), first, last, row_scratch(scene))


@lru_cache(maxsize=2)
def _grit(columns: int) -> F32:
    white = Rng("snow", "grit").randoms(_GRIT_ROWS, columns).astype(np.float32) - np.float32(0.5)
    return blur(white, 0.7, 1.3) * np.float32(11.5)  # To a deviation of about 1.


def lying_snow(
    scene: Scene,
    film: Film,
    settings: SnowSettings,
    *,
    amounts: tuple[float, float, float],
    light: F32,
    seed: int,
) -> Lying:
    """`amounts` are the millimetres of snow and of slush, and the share of winter that has set in."""
    (lying_mm, slush_mm, onset), grid = amounts, grid_shape(scene.shape, CELL_PX)
    thumbnail = film.thumbnail(grid)
    water = road_layer(scene, thumbnail, open_ground(scene, grid), settings.wet_road, onset, seed)
    # The road mirrors winter's trees, which are no longer green.
    water[:, 0] = water[:, 2] = water[:, 1]
    uprights = snow_on_uprights(scene, thumbnail, lying_mm, onset * settings.leaf_colour_loss_share, seed)
    return Lying(
        water=_layer(scene, water, [1, 3]),
        uprights=_layer(scene, uprights, [AMOUNT, WITHERING]),
        ground=_layer(scene, snow_on_ground(scene, lying_mm, slush_mm, seed), [AMOUNT]),
        surfaces=scene.surfaces,
        light=light,
        per_road=np.float32(1 / max(scene.light.lit_road, 0.01)),
        grit=_grit(scene.shape[1]),
        covered=np.zeros(scene.shape, np.bool_),
    )


@helper
def _maps_of(layer: Layer, v: int) -> F32:
    enlarge_row(layer.maps, v, layer.scratch[:2], layer.scratch[2])
    return layer.scratch[2]


@helper
def _wither(light: F32, share: F32) -> None:
    reds, greens, blues = light[0], light[1], light[2]
    red, green, blue = np.float32(_WITHERED[0]), np.float32(_WITHERED[1]), np.float32(_WITHERED[2])
    for u in range(share.size):
        grey = luminance(reds[u], greens[u], blues[u])
        # Only what is green withers, and not the sign or the car before it.
        greenness = (greens[u] - np.float32(0.5) * (reds[u] + blues[u])) / (abs(grey) + np.float32(0.002))
        lost = share[u] * min(max(np.float32(12) * greenness, np.float32(0)), np.float32(1))
        reds[u] += lost * (red * grey - reds[u])
        greens[u] += lost * (green * grey - greens[u])
        blues[u] += lost * (blue * grey - blues[u])


@helper
def _cover(light: F32, cover: F32, tone: F32, snow: F32, dirt: np.float32) -> None:
    """Lay snow over a share of each pixel. With `dirt`, a thin layer has the colour of slush."""
    one, grain = np.float32(1), light[GRAIN]
    for c in range(3):
        channel, white, tint = light[c], snow[c], dirt * np.float32(_SLUSH[c] - 1)
        for u in range(cover.size):
            channel[u] += cover[u] * (
                white * tone[u] * (one + tint * (one - cover[u] * cover[u])) - channel[u]
            )
    for u in range(cover.size):
        grain[u] *= (one - cover[u]) * (one - cover[u])


@helper
def _bearing(surfaces: U8, bears: F32) -> None:
    """1 where snow may lie, and 0 on road users and poles, towards which it fades as a lens would draw it."""
    can = np.ones(surfaces.size + 2, np.float32)
    before, here, after = can[:-2], can[1:-1], can[2:]
    for u in range(surfaces.size):
        label = surfaces[u]
        is_thing = (label >= classes.POLE) & (label <= classes.TRAFFIC_SIGN)
        here[u] = np.float32(~(is_thing | ((label >= classes.SKY) & (label != classes.VOID))))
    for u in range(surfaces.size):
        bears[u] = here[u] * (np.float32(0.3) * (before[u] + after[u]) + np.float32(0.4))


@helper
def lay_row(lying: Lying, v: int, light: F32) -> None:
    """Wet the road and lay the snow in row `v` of light, (4, columns)."""
    f, columns, surfaces = np.float32, light.shape[1], lying.surfaces[v]
    bears, cover, own = np.empty(columns, np.float32), np.empty(columns, np.float32), light[1].copy()
    _bearing(surfaces, bears)
    if lying.water.first_row <= v < lying.water.last_row:
        veil_row(light, _maps_of(lying.water, v))
    if lying.uprights.first_row <= v < lying.uprights.last_row:
        maps = _maps_of(lying.uprights, v)
        amount, relief = maps[AMOUNT], maps[RELIEF]
        _wither(light, maps[WITHERING])
        for u in range(columns):
            cover[u] = min(max(amount[u] + relief[u] * own[u], f(0)), f(1)) * bears[u]
        _cover(light, cover, maps[TONE], lying.light, f(0))
    if lying.ground.first_row <= v < lying.ground.last_row:
        maps, covered, per_road = _maps_of(lying.ground, v), lying.covered[v], lying.per_road
        amount, relief = maps[AMOUNT], maps[RELIEF]
        grit, tone = lying.grit[v % len(lying.grit)], maps[TONE]
        for u in range(columns):
            share = amount[u] + relief[u] * (min(own[u] * per_road, f(1.5)) - f(0.7))
            share = min(max(share * (f(1) + f(0.065) * grit[u]), f(0)), f(1))
            tone[u] *= f(1) + f(0.014) * grit[u]
            cover[u] = share * share * (f(3) - share - share) * bears[u]
            covered[u] = cover[u] > f(0.5)
        _cover(light, cover, maps[TONE], lying.light, f(1))
