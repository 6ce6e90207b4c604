"""The light of a dull day, for rain, fog and snow: neutral, flat and without hard shadows."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from corruptions.core import classes, exact
from corruptions.core.arrays import F32, F64, U8, Mask
from corruptions.core.colour import LINEAR_OF_BYTE, Tint, luminance, to_srgb
from corruptions.core.jit import kernel
from corruptions.core.records import Record, Share
from corruptions.core.spreading import spread
from corruptions.imaging.filters import resize_nearest
from corruptions.imaging.overlay import OPACITY, empty_layer, grid_shape
from corruptions.scene.daylight import estimate_light
from corruptions.scene.scene import Changes, Frame, Scene
from corruptions.sensor.film import Film, Grade

CLOUD_LIGHT = (0.97, 1.0, 1.015)  # Slightly cool.
_LIFT_LIMIT = 1.7
_CELL_PX = 4.0
# Void in training, but paved: unlabeled, the bonnet, the borders, ground, parking and rails.
_IS_PAVED_VOID = np.isin(np.arange(256), (0, 1, 2, 3, 6, 9, 10))
_UNDERSIDE_SHARE = 0.2  # A vehicle's ground clearance and its mirror image, over the camera's height.
_EVEN_SHARE = 0.6  # The light of ground under cloud, over that of ground in the sun.
_SHADOW_GAIN_LIMIT = 4.0
_PAINT_OVER_ROAD = 2.2


class Overcast(Record):
    white_balance_share: Share
    pale_colour_loss_share: Share
    highlight_colour_loss_share: Share
    highlight_loss_share: Annotated[float, Field(ge=0, le=0.6)]
    shadow_loss_share: Share
    upper_quartile_linear: Share
    black_level_linear: Annotated[float, Field(ge=0, le=0.5)]


def _upper_quartile(image: U8) -> float:
    step = max(image.shape[0] // 48, 1)
    grey = luminance(*LINEAR_OF_BYTE.take(image[::step, ::step]).reshape(-1, 3).T)
    return float(np.sort(grey)[grey.size * 3 // 4]) + 0.002


def overcast_grade(scene: Scene, settings: Overcast, share: float, colour: Tint = CLOUD_LIGHT) -> Grade:
    """Remove the colour cast, take the sun off the highlights and lift the blacks, by `share`."""
    light, sensor = LINEAR_OF_BYTE.astype(np.float64), scene.sensor
    black, loss = share * settings.black_level_linear, share * settings.highlight_loss_share
    tint, upper_quartile = scene.light.tint, _upper_quartile(scene.image)
    gains = [float(luminance(*np.array(tint))) / channel for channel in tint]
    # The camera opens up for a dull scene. The curve leaves white where it is.
    lift = share * (min(max(settings.upper_quartile_linear / upper_quartile, 1.0), _LIFT_LIMIT) - 1)
    tables = []
    for gain, cloud in zip(gains, colour, strict=True):
        # Clipped whites have no cast, so the balance lets go of them.
        balance = share * settings.white_balance_share * (gain * cloud - 1) * (1 - light * light)
        balanced = light * (1 + balance)
        balanced = balanced * (1 + lift) / (1 + lift * balanced)
        # Sunlit walls dim more than the sky, which is brighter still.
        dimming = exact.smoothstep(0.05, 0.6, balanced) * (1 - 0.6 * exact.smoothstep(0.5, 1.0, balanced))
        tables.append(black * cloud + (1 - black) * balanced * (1 - loss * dimming))
    removed = share * settings.white_balance_share
    red, green, blue = (cast + removed * (1 - cast) for cast in sensor.cast)
    sensor = replace(sensor, cast=(red, green, blue))
    return Grade(
        sensor=sensor,
        light_of_byte=np.ascontiguousarray(sensor.light_of(np.array(tables, np.float32).T).T),
        greying=share * settings.pale_colour_loss_share,
        highlight_greying=share * settings.highlight_colour_loss_share,
    )


def cloud_to_add(scene: Scene, share: float) -> float:
    """What is left of a `share` of overcast, in a chain whose earlier effects have brought some."""
    return max(share - scene.weather.overcast_share, 0.0)


def clouded(scene: Scene, film: Film, share: float) -> Changes:
    """What a `share` of overcast, recorded on this film, leaves to the next effect."""
    if not scene.is_followed:
        return Changes()
    weather = replace(scene.weather, overcast_share=max(share, scene.weather.overcast_share))
    light = estimate_light(
        film.image,
        scene.surfaces,
        scene.camera,
        film.sensor.black,
        most_sunny=scene.clean.light.sunny * (1 - weather.overcast_share),
    )
    return Changes(film=film, light=light, weather=weather)


def under_cloud(scene: Scene, settings: Overcast, share: float) -> Frame:
    """The stage `SKY`: the street under at least this `share` of overcast."""
    if not (more := cloud_to_add(scene, share)):
        return Frame.clean(scene)
    grade, grid = overcast_grade(scene, settings, more), grid_shape(scene.shape, _CELL_PX)
    film, layer = scene.film(grade), empty_layer(grid)
    thumbnail = film.thumbnail(grid)
    gain = shadow_gain(scene, thumbnail, open_ground(scene, grid), grade, more * settings.shadow_loss_share)
    relight_beneath(layer, thumbnail, gain)
    film.overlay(layer)
    return replace(Frame.clean(scene), image=film.image, changes=clouded(scene, film, share))


def open_ground(scene: Scene, grid: tuple[int, int]) -> F32:
    """Two planes on a grid: 1 on level, paved ground, and how far that is clear of a vehicle's underside."""
    labels = resize_nearest(scene.surfaces, grid)
    paved = classes.paved(labels)
    if scene.label_ids is not None and paved.any():
        paved |= _IS_PAVED_VOID.take(resize_nearest(scene.label_ids, grid)) & (labels == classes.VOID)
    below_horizon = np.arange(grid[0]) + 0.5 - (scene.camera.horizon_v + 0.5) * grid[0] / scene.shape[0]
    paved[below_horizon <= -1] = False
    return _paved_and_clear(paved, labels, below_horizon)


@kernel
def _paved_and_clear(paved: Mask, labels: U8, below_horizon: F64) -> F32:
    out, clear = np.empty((len(paved), 2, paved.shape[1]), np.float32), np.ones(paved.shape[1], np.float32)
    zero, one = np.float32(0), np.float32(1)
    for v in range(len(paved)):
        step = np.float32(1 / max(_UNDERSIDE_SHARE * below_horizon[v], 1.0))
        for u in range(clear.size):
            vehicle = (labels[v, u] >= classes.CAR) & (labels[v, u] <= classes.TRAIN)
            clear[u] = zero if vehicle else min(clear[u] + step, one)
            out[v, 0, u], out[v, 1, u] = np.float32(paved[v, u]), clear[u] * np.float32(paved[v, u])
    return out


def shadow_gain(scene: Scene, thumbnail: F32, ground: F32, grade: Grade, loss_share: float) -> F32:
    """For each cell of a graded thumbnail, the factor that evens out sun and shadow on `open_ground`.

    The shade under vehicles stays, since it is there under cloud too. Shadows are blue, so whatever
    light a factor above 1 adds must be grey.
    """
    light, gain = scene.light, np.ones(ground[:, 1].shape, np.float32)
    first = int(ground[:, 1].any(axis=1).argmax())
    if light.sunny * loss_share == 0 or not ground[first, 1].any():
        return gain
    clear, green = ground[first:, 1], thumbnail[first:, 1]
    # The estimate's shadows have square corners, so they are drawn to the picture's own edges.
    asphalt = resize_nearest(light.ground_light, (len(gain), green.shape[1]))[first:] * light.lit_road
    asphalt = grade.light_of_byte[1][to_srgb(asphalt + light.black[1])]
    root = np.sqrt(green)
    down, across = (0.93 / (1 + np.square(np.diff(root, axis=axis) * 22)) for axis in (0, 1))
    level = spread(np.minimum(asphalt, 1.3 * green), ground[first:, 0] + np.float32(1e-4), down, across)
    even_light = np.array([_EVEN_SHARE * light.lit_road + light.black[1]], np.float32)
    even = float(grade.light_of_byte[1][to_srgb(even_light)[0]])
    wanted = np.clip(even / (level + np.float32(1e-4)), 1 / _SHADOW_GAIN_LIMIT, _SHADOW_GAIN_LIMIT)
    # A fleck of sun is too small to tell from paint, and neither may end brighter than paint is.
    wanted = np.minimum(wanted, np.maximum(_PAINT_OVER_ROAD * even / (green + np.float32(1e-4)), 1))
    share = light.sunny * loss_share * np.where(wanted > 1, clear, ground[first:, 0])
    gain[first:] += share * (wanted - 1)
    return gain


@kernel
def relight_beneath(layer: F32, thumbnail: F32, gain: F32) -> None:
    """Turn `layer` into the one that first applies a `shadow_gain` to the picture of `thumbnail`."""
    zero, one = np.float32(0), np.float32(1)
    for v in range(len(gain)):
        for u in range(gain.shape[1]):
            if gain[v, u] != one:
                kept = one - layer[v, OPACITY, u]
                grey = luminance(thumbnail[v, 0, u], thumbnail[v, 1, u], thumbnail[v, 2, u])
                for c in range(3):
                    layer[v, c, u] += kept * max(gain[v, u] - one, zero) * (grey - thumbnail[v, c, u])
                layer[v, OPACITY, u] = one - kept * gain[v, u]
