"""What lying in a street does to anything: grime climbs from the ground, dust settles, and colours fade."""

import numpy as np

from corruptions.core.arrays import F32
from corruptions.core.colour import luminance
from corruptions.imaging.noise import look_up
from corruptions.render.fragments import Surface
from corruptions.render.patterns import TEXELS, level_for, pattern

_TILE_M = 0.55
_GRIME_M, _GRIME_SHARE = 0.24, 0.3  # It reaches this high, but on low things only this share of their height.
_GRIME_TAKES = np.array([[0.42], [0.43], [0.47]], np.float32)  # Of each channel, where it is thickest.
_DUST_TINT = np.array([[1.01], [1.0], [0.94]], np.float32)
_FADED, _DUSTY = 0.1, 0.22  # How far a colour goes towards that of dust: everywhere, and more in patches.


def weathered(light: F32, surface: Surface, height_m: float, px_per_m: float, dust: float) -> F32:
    """The light from a thing this tall, once weathered. The marks keep their place on it at any distance."""
    tile = pattern("weather", level_for(_TILE_M * px_per_m))
    marks = look_up(tile, surface.u, surface.v, TEXELS / _TILE_M, TEXELS / _TILE_M)[0] - np.float32(0.5)
    low = np.maximum(1 - surface.position[1] * np.float32(1 / min(_GRIME_M, _GRIME_SHARE * height_m)), 0)
    grime = (low * (low + 3 * marks)).clip(0.0, 1.0)
    faded = _FADED + _DUSTY * (4 * marks + np.float32(0.5) * surface.normal[1]).clip(0.0, 1.0)
    light = light + (_DUST_TINT * luminance(*light) - light) * faded
    return light * (1 + np.float32(0.3 + 0.6 * dust) * marks - _GRIME_TAKES * grime)
