"""Laying the snow of the ground and of the uprights on the picture's own pixels."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.colour import luminance
from corruptions.core.jit import helper
from corruptions.core.seeding import Rng
from corruptions.effects.air.gloom import row_scratch, wither_row
from corruptions.effects.air.night.street import Street
from corruptions.effects.air.overcast import open_ground
from corruptions.effects.air.snow import ground, uprights
from corruptions.effects.air.snow.crowns import bare_crowns, in_leaf, thicket
from corruptions.effects.air.snow.lumps import clumps_on
from corruptions.effects.air.snow.records import SnowSettings
from corruptions.effects.glass.rain.road import road_layer
from corruptions.imaging.filters import WithTaps, blur, enlarge_row, enlarged, with_taps
from corruptions.scene.scene import Scene
from corruptions.sensor.film import GRAIN, Film, veil_row

_GROUNDS = (classes.ROAD, classes.SIDEWALK, classes.TERRAIN, classes.VOID)
_UPRIGHTS = (classes.BUILDING, classes.WALL, classes.FENCE, classes.VEGETATION, classes.CAR)
COVERED_CLASSES = tuple(sorted(_GROUNDS + _UPRIGHTS))  # It never lies on a person, a pole or a sign.
_GRIT_ROWS = 127
_SLUSH = (1.07, 0.98, 0.8)  # The colour of a thin layer, over that of snow.
_HALF_LADEN_MM = 30.0  # This much snow gives a crown, a roof or a car half of what it can bear.
# Over the light of open snow: that of bark, of a thicket of twigs, and of the snow in a crown.
_BARK, _THICKET, _IN_CROWNS = 0.055, 0.075, 0.68
_TWIGS = (1.1, 0.98, 0.84)  # Their colour.
_ON_BRANCH_PX = 3.0  # The snow on a fully laden one, in reference pixels.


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
    load: np.float32  # See `_HALF_LADEN_MM`.
    onset: np.float32
    withering: np.float32
    wood: U8  # That of `Crowns`.
    thicket: F32
    on_branch_px: int
    gaps: U8  # Filled by `lay_row`: `Weather.gaps_in_crowns`.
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
    (lying_mm, slush_mm, onset), street = amounts, Street(scene)
    thumbnail, load = film.thumbnail(street.grid), lying_mm / (lying_mm + _HALF_LADEN_MM)
    coarse = np.ascontiguousarray(thumbnail[::2, :, ::2])  # Slush blurs what the road mirrors.
    paved = open_ground(scene, (len(coarse), coarse.shape[2]))
    water = enlarged(road_layer(scene, coarse, paved, settings.wet_road, onset, seed), street.grid)
    # The road mirrors winter's trees, which are no longer green.
    water[:, 0] = water[:, 2] = water[:, 1]
    clumps = clumps_on(street.grid, Rng("snow on crowns", seed))
    crowns = bare_crowns(street, thumbnail, clumps, seed) if settings.bare_trees else in_leaf(street)
    standing = uprights.snow_on_uprights(street, thumbnail, crowns, clumps, load)
    return Lying(
        water=_layer(scene, water, [1, 3]),
        uprights=_layer(scene, standing, [uprights.AMOUNT, uprights.RELIEF, uprights.SHED]),
        ground=_layer(scene, ground.snow_on_ground(scene, lying_mm, slush_mm, seed), [ground.AMOUNT]),
        load=np.float32(load),
        onset=np.float32(onset),
        withering=np.float32(onset * settings.leaf_colour_loss_share),
        wood=crowns.wood,
        thicket=thicket(scene.shape[1], scene.scale),
        on_branch_px=max(round(_ON_BRANCH_PX * scene.scale), 1),
        gaps=np.zeros_like(crowns.wood),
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
def _strip(lying: Lying, v: int, maps: F32, light: F32) -> None:
    """Put wood and its snow in the place of the leaves in row `v`, and note the gaps between."""
    f, surfaces, gaps, load = np.float32, lying.surfaces[v], lying.gaps[v], lying.load
    shed, behind, twigs = maps[uprights.SHED], maps[uprights.OPEN], lying.thicket[v % len(lying.thicket)]
    wood, above = lying.wood[v], lying.wood[max(v - lying.on_branch_px, 0)]
    reds, greens, blues, grain = light[0], light[1], light[2], light[GRAIN]
    per_white, plain, frost = f(1) / lying.light[1], np.empty_like(shed), np.empty_like(shed)
    for u in range(shed.size):
        label, branch = surfaces[u], f(wood[u]) * f(1 / 255)
        # Labels may leave a seam of void between crown and sky.
        is_sky = (label == classes.SKY) | ((label == classes.VOID) & (behind[u] > f(0.5)))
        shed[u] = f(shed[u] > f(0.5)) if is_sky else shed[u] * f(label == classes.VEGETATION)
        clear = behind[u] - twigs[u] * min(f(1.3) * behind[u], f(1.5) * (f(1) - behind[u]), f(0.36))
        gap = min(max(clear, f(0)), f(1)) * (f(1) - branch)
        gaps[u] = np.int32(f(1.5) + f(254) * gap * shed[u]) if shed[u] > f(0.2) else 0
        # The leaves' light and shade remain as that of the thicket, whose nearer twigs catch the light.
        leaf = min(luminance(reds[u], greens[u], blues[u]) * per_white, f(0.25))
        tangle = (f(_THICKET) + f(0.7) * leaf) * (f(1) + f(0.4) * twigs[u])
        near = branch / (f(1.001) - gap)
        topmost = max(f(wood[u]) - f(above[u]), f(0)) / (f(wood[u]) + f(20))
        hoar = (f(0.1) + f(1.1) * leaf) * (f(1) + f(0.9) * twigs[u])
        frost[u] = load * (hoar + near * (f(0.85) * topmost - hoar)) * f(_IN_CROWNS)
        plain[u] = tangle + near * (f(_BARK) - tangle)
        shed[u] *= lying.onset * (min(f(4) * (f(1) - gap), f(1)) if is_sky else f(1))
    for c in range(3):
        channel, white, tint = light[c], lying.light[c], f(_TWIGS[c])
        for u in range(shed.size):
            channel[u] += shed[u] * (white * (plain[u] * tint + frost[u]) - channel[u])
    for u in range(shed.size):
        grain[u] *= f(1) - shed[u]


@helper
def _cover(light: F32, cover: F32, tone: F32, snow: F32, dirt: np.float32) -> None:
    """Lay snow over a share of each pixel. With `dirt`, a thin or dark layer has the colour of slush."""
    one, two, clean, grain = np.float32(1), np.float32(2), np.float32(0.85), light[GRAIN]
    for c in range(3):
        channel, white, tint = light[c], snow[c], dirt * np.float32(_SLUSH[c] - 1)
        for u in range(cover.size):
            channel[u] += cover[u] * (
                white * tone[u] * (one + tint * max(one - cover[u] * cover[u], two * (clean - tone[u])))
                - channel[u]
            )
    for u in range(cover.size):
        grain[u] *= (one - cover[u]) * (one - cover[u])


@helper
def _bearing(surfaces: U8, spared: int, bears: F32) -> None:
    """1 where snow may lie, and 0 on road users and poles, towards which it fades as a lens would draw it.

    The class `spared` is not counted among those.
    """
    can = np.ones(surfaces.size + 2, np.float32)
    before, here, after = can[:-2], can[1:-1], can[2:]
    for u in range(surfaces.size):
        label = surfaces[u]
        is_thing = (label >= classes.POLE) & (label <= classes.TRAFFIC_SIGN)
        here[u] = np.float32(
            ~(is_thing | ((label >= classes.SKY) & (label != classes.VOID) & (label != spared)))
        )
    for u in range(surfaces.size):
        bears[u] = here[u] * (np.float32(0.3) * (before[u] + after[u]) + np.float32(0.4))


@helper
def lay_row(lying: Lying, v: int, light: F32) -> None:
    """Wet the road and lay the snow in row `v` of light, (4, columns)."""
    f, columns, surfaces = np.float32, light.shape[1], lying.surfaces[v]
    bears, cover, own = np.empty(columns, np.float32), np.empty(columns, np.float32), light[1].copy()
    grit, tone = lying.grit[v % len(lying.grit)], np.empty(columns, np.float32)
    wither_row(surfaces, lying.withering, light)
    if lying.water.first_row <= v < lying.water.last_row:
        veil_row(light, _maps_of(lying.water, v))
    if lying.uprights.first_row <= v < lying.uprights.last_row:
        maps = _maps_of(lying.uprights, v)
        if v < len(lying.wood):
            _strip(lying, v, maps, light)
        _bearing(surfaces, classes.CAR, bears)
        amount, relief = maps[uprights.AMOUNT], maps[uprights.RELIEF]
        for u in range(columns):
            share = (amount[u] + relief[u] * own[u]) * (f(1) + f(0.04) * grit[u])
            cover[u] = min(max(share, f(0)), f(1)) * bears[u]
            in_the_open = f(0.61) + f(0.22) * min(share, f(1.5)) + f(0.7) * min(own[u], f(0.2))
            tone[u] = f(_IN_CROWNS) if surfaces[u] == classes.VEGETATION else in_the_open
        _cover(light, cover, tone, lying.light, f(0))
    if lying.ground.first_row <= v < lying.ground.last_row:
        maps, covered, per_road = _maps_of(lying.ground, v), lying.covered[v], lying.per_road
        amount, relief, tone = maps[ground.AMOUNT], maps[ground.RELIEF], maps[ground.TONE]
        _bearing(surfaces, classes.VOID, bears)
        for u in range(columns):
            share = amount[u] + relief[u] * (min(own[u] * per_road, f(1.5)) - f(0.7))
            share = min(max(share * (f(1) + f(0.065) * grit[u]), f(0)), f(1))
            tone[u] *= f(1) + f(0.014) * grit[u]
            cover[u] = share * share * (f(3) - share - share) * bears[u]
            covered[u] = cover[u] > f(0.5)
        _cover(light, cover, tone, lying.light, f(1))
