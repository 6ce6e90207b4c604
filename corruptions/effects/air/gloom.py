"""The light of a foggy or snowy day. It is `overcast` gone further: no sunlit wall or shadow is left."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from corruptions.core import classes, exact
from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.colour import luminance, to_srgb
from corruptions.core.jit import helper, kernel
from corruptions.core.ranks import quantile
from corruptions.core.spreading import spread
from corruptions.effects.air.overcast import Overcast, cloud_to_add, clouded, open_ground, overcast_grade
from corruptions.imaging.filters import WithTaps, blur, enlarge_row, resize_nearest, with_taps
from corruptions.imaging.overlay import grid_shape
from corruptions.scene.scene import Frame, Scene
from corruptions.sensor.film import GRAIN, Film, Grade, Rows, read_row, record_row

CELL_PX = 4.0
CONTRAST = (0.45, 4.0)  # The grade flattens bright walls, and lifts dull scenes and shadows.
_NEUTRAL = (1.01, 1.0, 1.0)
_SHADE_LIFT = 0.9  # A sunny scene's deepest shade gains this share, as the sky now lights it as well as any.
_EVEN_SHARE = 0.6  # The light of paving under cloud, over that of paving in the sun.
_LEAST_GAIN, _MOST_GAIN = 0.25, 7.0
_PAINT_OVER_ROAD = 3.0
_PALEST_OVER_WHITE, _MOST_DIMMED = 0.22, 0.6
_DAMP_ASPHALT = (1.05, 0.99, 0.98)  # The colour of the road in ACDC's fog and snow.
_PAVING_GREYING = 0.6  # The share of its colour that paving loses even if the sun did not shine.
_WITHERED = (1.14, 0.98, 0.78)  # The colour of winter's leaves and twigs, over grey.
_LEAF_DIMMING = 4.0  # A leaf's light x becomes x / (1 + this * x).

_PAINT_FROM, _PAINT_GAIN = (
    1.25,
    0.55,
)  # What is this much lighter than the road wins back what the grade took.

_GAIN, _FILL, _GREYING, _PER_ROAD = range(4)
Grid = tuple[int, int]


class Paving(NamedTuple):
    """How to even out the light on the paving."""

    # Small planes: a factor on its light, grey light to add, the colour that it loses and, where markings
    # are to stand out, one over the road's light.
    maps: WithTaps
    first_row: int  # Of the frame. Nothing changes above it.
    scratch: F32


def gloomy_grade(scene: Scene, settings: Overcast, share: float, white: float) -> Grade:
    """A `share` of overcast, in which shade is lifted and no wall is brighter than `white`."""
    grade = overcast_grade(scene, settings, share, _NEUTRAL)
    light, day = grade.light_of_byte.astype(np.float64), scene.light
    lift = share * settings.shadow_loss_share * day.sunny * _SHADE_LIFT
    light *= 1 + lift / (1 + np.abs(light) / (0.4 * day.lit_road))
    # A bright picture is dimmed first, or the curve's shoulder would flatten its markings and walls.
    road = day.lit_road * (1 + day.sunny * (_EVEN_SHARE - 1))
    dimmed = max(np.sqrt(min(_PALEST_OVER_WHITE * white / max(road, 1e-4), 1.0)), _MOST_DIMMED)
    light *= 1 + share * (dimmed - 1)
    light /= np.sqrt(1 + share * max(1 / (white * white) - 1, 0.0) * light * light)
    return replace(grade, light_of_byte=light.astype(np.float32))


def _range_around(values: F32, cells: int) -> F32:
    """The ratio of the most to the least within some cells sideways, and half as many up and down."""
    window = np.ones((cells + 1, 2 * cells + 1), np.uint8)
    return np.asarray(cv2.dilate(values, window) / cv2.erode(values, window), np.float32)


def _without_shadows(scene: Scene, grade: Grade, thumbnail: F32, ground: F32, grid: Grid) -> tuple[F32, F32]:
    """The gain that evens out the last rows of paving, and the light that replaces what it cannot.

    No gain fits the rim of a shadow or a fleck of sun, so there the picture is drawn towards plain asphalt.
    """
    light, green, paved = scene.light, thumbnail[:, 1] + np.float32(1e-3), ground[:, 0]
    shown = resize_nearest(light.ground_light, grid)[-len(green) :] * light.lit_road
    asphalt = grade.light_of_byte[1][to_srgb(shown + light.black[1])]
    down, across = (0.9 / (1 + np.square(np.diff(np.sqrt(green), axis=axis) * 30)) for axis in (0, 1))
    # What is far brighter than the asphalt is paint, unless it is a fleck of sun.
    shade = resize_nearest(light.shade, grid)[-len(green) :]
    is_paint = (green > 1.6 * asphalt) & (
        (shade > 0.9 * light.sunny) | (green > 1.4 * _graded(scene, grade, 1))
    )
    level = spread(np.where(is_paint, asphalt, green), paved + np.float32(1e-4), down, across)
    level = np.maximum(level, np.float32(1e-3))
    even = _graded(scene, grade, _EVEN_SHARE)
    gain = np.minimum(np.clip(even / level, _LEAST_GAIN, _MOST_GAIN), _PAINT_OVER_ROAD * even / green)
    rims = exact.smoothstep(1.35, 2.3, _range_around(level, 2)) * np.where(is_paint, 0.25, 0.85)
    plain = blur(rims.astype(np.float32), 0.7)
    return gain * (1 - plain), even * plain


def _graded(scene: Scene, grade: Grade, share: float) -> float:
    """What the grade makes of a share of the open road's light."""
    light = np.array([share * scene.light.lit_road + scene.light.black[1]], np.float32)
    return float(grade.light_of_byte[1][to_srgb(light)[0]])


def evened_paving(
    scene: Scene, film: Film, grade: Grade, loss_share: float, white: float, spared: Mask | None = None
) -> Paving:
    """Take a `loss_share` of the sun and its shadows off the paving. The shade under vehicles stays."""
    grid = grid_shape(scene.shape, CELL_PX)
    maps, ground = np.zeros((grid[0], 4, grid[1]), np.float32), open_ground(scene, grid)
    labels = resize_nearest(scene.surfaces, grid)
    # Labels may leave a seam of void between road and sidewalk.
    closed = cv2.morphologyEx(ground[:, 0].astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    ground += ((closed > ground[:, 0]) & (labels == classes.VOID))[:, None]
    if spared is not None:
        ground *= ~spared[:, None]
    maps[:, _GAIN], first = 1, int(ground[:, 0].any(axis=1).argmax())
    if loss_share == 0 or not ground[first, 0].any():
        return Paving(with_taps(maps, scene.shape), scene.shape[0], row_scratch(scene))
    thumbnail, ground, sunny = film.thumbnail(grid)[first:], ground[first:], scene.light.sunny
    coloured = thumbnail[:, 0] > 1.6 * thumbnail[:, 2] + 0.01  # Yellow paint, and red lanes.
    greying = loss_share * (_PAVING_GREYING + (1 - _PAVING_GREYING) * sunny)
    maps[first:, _GREYING] = greying * ground[:, 0] * ~coloured
    if sunny:
        gain, fill = _without_shadows(scene, grade, thumbnail, ground, grid)
        darkens = gain * thumbnail[:, 1] + fill < thumbnail[:, 1]
        share = sunny * loss_share * np.where(darkens, ground[:, 0], ground[:, 1]) * ~coloured
        # The bonnet keeps its light. The road shows through the emblem above it, and past the frame's margin.
        void = labels[first:] == classes.VOID
        wide = np.count_nonzero(void, axis=1) / grid[1] * (np.arange(first, grid[0]) > 0.8 * grid[0])
        share *= 1 - void * np.clip(4 * wide - 0.5, 0, 1).astype(np.float32)[:, None]
        maps[first:, _GAIN], maps[first:, _FILL] = 1 + share * (gain - 1), share * fill
    grass = (labels[first:] == classes.TERRAIN) & (
        resize_nearest(scene.labels, grid)[first:] == classes.TERRAIN
    )
    # Pale ground is damp, and so no lighter than this beside the air.
    usual = _graded(scene, grade, 1 + sunny * (_EVEN_SHARE - 1))
    dimming = loss_share * max(1 - _PALEST_OVER_WHITE * white / max(usual, 1e-4), 0.0)
    damp = (grass | (ground[:, 0] > 0)).view(np.uint8)
    damp |= cv2.morphologyEx(damp, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8)) & (
        labels[first:] == classes.VOID
    )
    maps[first:, :_GREYING] *= 1 - np.float32(dimming) * damp[:, None]
    # In the sun, flecks of it would pass for paint.
    if white < np.inf and sunny < 1 and (road := labels[first:] == classes.ROAD).any():
        evened = (thumbnail[:, 1] * maps[first:, _GAIN] + maps[first:, _FILL])[::2, ::4]
        maps[first:, _PER_ROAD] = road * np.float32(
            loss_share * (1 - sunny) / (quantile(evened[road[::2, ::4]], 0.7, 1) + 1e-3)
        )
    return Paving(with_taps(maps, scene.shape), (first - 1) * scene.shape[0] // grid[0], row_scratch(scene))


def evened_thumbnail(film: Film, paving: Paving) -> F32:
    """The film's thumbnail, about as bright as `even_row` leaves it."""
    maps = paving.maps[0]
    return film.thumbnail((len(maps), maps.shape[2])) * maps[:, _GAIN, None] + maps[:, _FILL, None]


def row_scratch(scene: Scene) -> F32:
    """Room for `enlarge_row`: the two rows that it holds, and the one that it fills."""
    return np.empty((3, 4, scene.shape[1]), np.float32)


@helper
def even_row(paving: Paving, v: int, light: F32) -> None:
    """Even out the paving in row `v` of light, (4, columns)."""
    if v < paving.first_row:
        return
    f, here = np.float32, paving.scratch[2]
    enlarge_row(paving.maps, v, paving.scratch[:2], here)
    gain, fill, greying, per_road = here[_GAIN], here[_FILL], here[_GREYING], here[_PER_ROAD]
    reds, greens, blues, grain = light[0], light[1], light[2], light[GRAIN]
    for u in range(gain.size):
        paint = min(max(f(2) * (greens[u] * gain[u] * per_road[u] - f(_PAINT_FROM)), f(0)), f(1))
        gain[u] *= f(1) + f(_PAINT_GAIN) * paint
        fill[u] += luminance(reds[u], greens[u], blues[u]) * greying[u] * gain[u]
        grain[u] *= gain[u] * gain[u]
        gain[u] *= np.float32(1) - greying[u]
    for c in range(3):
        channel, tint = light[c], np.float32(_DAMP_ASPHALT[c])
        for u in range(gain.size):
            channel[u] = channel[u] * gain[u] + fill[u] * tint


@helper
def wither_row(surfaces: U8, share: np.float32, light: F32) -> None:
    """Take a `share` of their green and of their sun from the plants in a row of light, (4, columns)."""
    f, reds, greens, blues = np.float32, light[0], light[1], light[2]
    red, green, blue = f(_WITHERED[0]), f(_WITHERED[1]), f(_WITHERED[2])
    for u in range(surfaces.size):
        label, grey = surfaces[u], luminance(reds[u], greens[u], blues[u])
        # Leaves reach past their label, but a green sign or car is no plant.
        is_thing = (label == classes.TRAFFIC_LIGHT) | (label == classes.TRAFFIC_SIGN) | (label > classes.SKY)
        greenness = (greens[u] - f(0.6) * reds[u] - f(0.4) * blues[u]) / (abs(grey) + f(0.002))
        is_plant = (label == classes.VEGETATION) | (label == classes.TERRAIN)
        least = f(0.02) if is_plant else f(0.14)
        lost = share * f(~is_thing) * min(max(f(9) * (greenness - least), f(0)), f(1))
        grey /= f(1) + f(_LEAF_DIMMING) * abs(grey)
        reds[u] += lost * (red * grey - reds[u])
        greens[u] += lost * (green * grey - greens[u])
        blues[u] += lost * (blue * grey - blues[u])


@kernel
def _even(film: Rows, paving: Paving) -> None:
    light = np.empty(paving.scratch.shape[1:], np.float32)
    for v in range(len(film.pixels)):
        read_row(film, v, 0, light)
        even_row(paving, v, light)
        record_row(film, v, 0, light)


def in_gloom(scene: Scene, settings: Overcast, share: float, white: float) -> tuple[Film, Paving]:
    """A film that reads the scene under what is still missing of a `share` of gloom, and its paving."""
    more = cloud_to_add(scene, share)
    grade = gloomy_grade(scene, settings, more, white)
    film = scene.film(grade)
    return film, evened_paving(scene, film, grade, more * settings.shadow_loss_share, white)


def under_gloom(scene: Scene, settings: Overcast, share: float, white: float) -> Frame:
    """The stage `SKY`: the street under at least this `share` of gloom."""
    if not cloud_to_add(scene, share):
        return Frame.clean(scene)
    film, paving = in_gloom(scene, settings, share, white)
    _even(film.rows, paving)
    return replace(Frame.clean(scene), image=film.image, changes=clouded(scene, film, share))
