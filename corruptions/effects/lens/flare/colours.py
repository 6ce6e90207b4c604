"""The colours of flares, in linear light with the strongest channel at 1."""

import colorsys

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F64
from corruptions.core.seeding import Rng
from corruptions.effects.lens.flare.records import FlareSettings

# Single wavelengths that stand in for the sRGB primaries along the black-body locus.
_CHANNEL_PEAKS_NM = np.array([610.0, 548.0, 445.0])
_SECOND_RADIATION_CONSTANT_NM_K = 1.4388e7
_CAMERA_WHITE_K = 6500.0
_VIVID_SATURATION = (0.7, 0.92)


def hue_colour(hue: float, saturation: float) -> F64:
    return np.array(colorsys.hsv_to_rgb(hue, saturation, 1.0))


def _glowing(temperature_k: float) -> F64:
    """A black body as a camera balanced for daylight records it, by Wien's approximation."""
    warmth = 1 / temperature_k - 1 / _CAMERA_WHITE_K
    colour = exact.exp(-_SECOND_RADIATION_CONSTANT_NM_K * warmth / _CHANNEL_PEAKS_NM)
    return colour / colour.max()


def sample_tint(settings: FlareSettings, rng: Rng, *, simulated: bool) -> tuple[float, float, float]:
    """Sunlight, or white for a photograph, moved some way towards any strong hue."""
    temperature_k = rng.log_uniform(*settings.colour_temperature_k)
    base = _glowing(temperature_k) if simulated else np.ones(3)
    vivid = hue_colour(rng.random(), rng.uniform(*_VIVID_SATURATION))
    share = rng.uniform(*(settings.vivid_share if simulated else settings.photograph_vivid_share))
    tint = base * exact.power(vivid / base, share)
    red, green, blue = (max(round(float(value), 3), 0.01) for value in tint / tint.max())
    return red, green, blue
