"""Taking the day's light out of a picture, which leaves about how much each surface reflects.

Light varies slowly over a surface and its pattern quickly (Land's retinex), so each cell is divided by the
mean around it within its own class, and given that class's usual albedo.
"""

import math
from typing import NamedTuple

import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32
from corruptions.core.exact import clamp
from corruptions.core.ranks import quantile
from corruptions.core.spreading import spread
from corruptions.effects.air.night.street import BONNET, Street
from corruptions.imaging.filters import blur, enlarged

ASPHALT = 0.09
# For each surface: its usual albedo; the albedo at which it levels off, since what is brighter was sun or
# mirrored sky; and how far its own mean, and not the street's, is taken for the light that it stood in.
_USUAL, _MOST, _EVENED = np.tile(np.array([[0.16], [0.45], [0.4]], np.float32), 256)
for _surfaces, _row in (
    ([classes.ROAD], (ASPHALT, 0.8, 0.95)),
    ([classes.SIDEWALK], (0.05, 0.25, 0.8)),
    ([classes.TERRAIN], (0.035, 0.12, 0.8)),
    ([classes.BUILDING, classes.WALL, classes.FENCE], (0.13, 0.4, 0.7)),
    ([classes.VEGETATION], (0.018, 0.09, 0.5)),
    ([classes.SKY], (0.1, 0.1, 0.0)),
    ([classes.TRAFFIC_SIGN], (0.25, 0.9, 0.6)),
    ([classes.CAR, classes.TRUCK, classes.BUS, classes.TRAIN], (0.055, 0.45, 0.42)),
    ([BONNET], (0.015, 0.08, 0.6)),
):
    _USUAL[_surfaces], _MOST[_surfaces], _EVENED[_surfaces] = _row
_REACH = np.float32(0.9)  # Of the mean: see `spread`.
_DARKEST = np.float32(0.004)
_PIVOT = np.float32(0.1)  # The light that `with_contrast` leaves as it is.
_PAINT_OVER_ASPHALT, _PAINT_GAIN = 1.45, 1.1


class Albedo(NamedTuple):
    """How to get from a street's light by day to its albedo, on the street's grid."""

    factor: F32
    most: F32  # The light at which it levels off.
    daylight: float  # The light of a white surface in the open.


def with_contrast(light: F32) -> F32:
    """Light to the power of 5/4, since a day's picture is flattened to hold both sun and shade."""
    return light * np.sqrt(np.sqrt(np.abs(light) / _PIVOT))


def to_albedo(street: Street, green: F32) -> Albedo:
    """From a map of the day's green light."""
    surfaces, root = street.surfaces[::2, ::2], np.sqrt(green[::2, ::2] + _DARKEST)
    down = (surfaces[1:] == surfaces[:-1]) * _REACH
    across = (surfaces[:, 1:] == surfaces[:, :-1]) * _REACH
    mean = np.square(spread(root, np.ones_like(root), down, across))
    road = quantile(mean[surfaces == classes.ROAD], 0.6, 0.08)
    daylight = np.float32(min(max(road, 0.05), 0.2) / ASPHALT)
    local = mean / _USUAL.take(surfaces)
    # Between the two lights, about as their weighted geometric mean is.
    evened, ratio = _EVENED.take(surfaces), np.sqrt(local / daylight)
    factor = (1 + evened * (1 / ratio - 1)) / (1 + evened * (ratio - 1)) / daylight
    factor = enlarged(blur(factor, 0.6)[:, None], street.grid)[:, 0]
    most = blur(_MOST.take(street.surfaces), 1.0) / factor
    # Evening out a sunny road dulls its markings, which at night stand out.
    paint = clamp(factor * green / ASPHALT - _PAINT_OVER_ASPHALT, 0.0, 1.0) * (
        street.surfaces == classes.ROAD
    )
    return Albedo(factor * (1 + _PAINT_GAIN * street.scene.light.sunny * paint), most, float(daylight))


def with_additions(bare: Albedo, street: Street, before: F32, green: F32) -> Albedo:
    """The albedo of a street on which effects have put things, from that of the `bare` one.

    Snow and sand are brighter than the road `before` them in the same light, and must not be evened out.
    The camera takes back half of that, in stops, as it meters the road.
    """
    brighter = np.maximum(blur((green + _DARKEST) / (before + _DARKEST), 1.0), 1)
    inserted = blur((street.surfaces == classes.INSERTED).astype(np.float32), 0.6)
    factor = bare.factor + inserted * (1 / bare.daylight - bare.factor)
    most = bare.most * brighter
    most += inserted * (bare.daylight - most)
    metering = math.sqrt(quantile(brighter[street.labels == classes.ROAD], 0.5, 1.0))
    return Albedo(factor / metering, most, bare.daylight)
