"""The camera's response to light: linear, then a parabola that levels off in place of a hard clip."""

import numpy as np

from corruptions.core.arrays import F32, U8
from corruptions.core.colour import to_srgb
from corruptions.effects.overlay import RESPONSE_LIGHT

_SHOULDER = 0.5  # The parabola runs from 1 - this to 1 + this.
WHITE = 1.3  # From this light on, the recorded value is within 1% of white.


def response(share: float) -> U8:
    """The table for `overlay.compose`. As `share` falls from 1 to 0, it becomes plain sRGB."""
    shoulder = _SHOULDER * share
    light = np.minimum(RESPONSE_LIGHT, np.float32(1 + shoulder))
    over = np.maximum(light - np.float32(1 - shoulder), np.float32(0))
    return to_srgb(light - over * over / np.float32(max(4 * shoulder, 1e-6)))


def before_response(recorded: F32) -> F32:
    """The light that the full response records as these linear values."""
    headroom = np.sqrt(np.maximum(1 - recorded, 0) * np.float32(4 * _SHOULDER))
    return np.where(recorded > np.float32(1 - _SHOULDER), np.float32(1 + _SHOULDER) - headroom, recorded)
