"""The car's own dipped beams, and what the street sends back of them."""

import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, U8
from corruptions.core.exact import clamp
from corruptions.effects.air.night.street import BONNET

BEAM_TINT = (1.1, 0.99, 0.82)  # Halogen.
_LAMP_HEIGHT_M, _KERB_RISE = 0.65, 0.1  # The cut-off is level, but rises by this slope to the right.
_STARTS_M, _HALVES_M = 6.5, 17.0
_HALF_WIDTH_M, _SPREAD = 0.6, 0.14  # At the car, and what it gains for each metre ahead.
_SPILL = 0.03  # Above the cut-off.
_PEAK_TO_ONE = 1.5
# What each surface returns, over what the road does, which the beams only graze. Paintwork is a mirror.
_RETURN = np.full(256, 1.6, np.float32)
_RETURN[[classes.ROAD, classes.SIDEWALK, classes.TERRAIN]] = 1.0
_RETURN[[classes.CAR, classes.TRUCK, classes.BUS, classes.TRAIN]] = 0.9
_RETURN[[BONNET, classes.SKY]] = 0.0
_SIGN_RETURN, _SIGN_HALVES_M = 1.15, 60.0  # A sign's sheeting sends the spill back to where it came from.


def own_beams(x: F32, y: F32, z: F32, surfaces: U8) -> F32:
    """The light at points of the street, over that on the brightest part of the road."""
    aside = np.square((x - 0.3) / (_HALF_WIDTH_M + _SPREAD * z))
    cut_off = _LAMP_HEIGHT_M + _KERB_RISE * clamp(x, 0.0, 5.0)
    below = clamp((cut_off - y) / (0.25 + 0.012 * z) + 0.5, 0.0, 1.0)
    started = np.square(np.square(z / _STARTS_M))
    along = _PEAK_TO_ONE * started / ((1 + started) * (1 + np.square(z / _HALVES_M)))
    beam = (below * below + _SPILL) * along / (1 + aside * (1 + aside / 8))
    sign = _SIGN_RETURN / ((1 + np.square(z / _SIGN_HALVES_M)) * (1 + aside / 6))
    return np.where(surfaces == classes.TRAFFIC_SIGN, sign, beam * _RETURN.take(surfaces))
