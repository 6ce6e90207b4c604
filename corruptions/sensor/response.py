"""The camera's response to light: linear, then a parabola that levels off in place of a hard clip."""

from functools import cache

import numpy as np

from corruptions.core.arrays import F32, U8
from corruptions.core.colour import to_srgb

_SHOULDER = 0.5  # The parabola runs from 1 - this to 1 + this.
WHITE = 1.3  # From this light on, the recorded value is within 1% of white.
_LEAST_CLIPPED = 1.41  # The least light that is recorded as 255.
STEPS_PER_WHITE = 16384  # Five steps to the darkest byte, so every byte survives the round trip.


@cache
def response() -> U8:
    """The byte that is recorded for each step of light."""
    light = (np.arange(int((1 + _SHOULDER) * STEPS_PER_WHITE) + 1) / STEPS_PER_WHITE).astype(np.float32)
    over = np.maximum(light - np.float32(1 - _SHOULDER), np.float32(0))
    return to_srgb(light - over * over / np.float32(4 * _SHOULDER))


def before_response(recorded: F32) -> F32:
    """The light that is recorded as these linear values."""
    headroom = np.sqrt(np.maximum(1 - recorded, 0) * np.float32(4 * _SHOULDER))
    light = np.minimum(np.float32(1 + _SHOULDER) - headroom, np.float32(_LEAST_CLIPPED))
    return np.where(recorded > np.float32(1 - _SHOULDER), light, recorded)
