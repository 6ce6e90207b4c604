"""What a camera does to light: recorded = response(black + cast * (resolved light + noise))."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corruptions.core.arrays import F32, U8
from corruptions.core.colour import LINEAR_OF_BYTE, Tint
from corruptions.imaging.filters import blur
from corruptions.sensor.response import before_response

# An unsharp mask of this sigma makes an edge overshoot by about this share of its amount.
HALO_PX, _HALO_SHARE = 1.2, 0.13
_FAINTEST_TAP = 0.004
_LEAST_SHARPENING = 0.02  # Less cannot be told from texture.
# The slope of sRGB at a light of 0.1, over the root of that light: one 8-bit step of shot noise.
_SHOT_NOISE_PER_STEP = 1.88 / 255


@dataclass(frozen=True, kw_only=True)
class Sensor:
    """A camera's faults. Effects work in the light before them, where 0 is black and grey is neutral."""

    black: Tint = (0.0, 0.0, 0.0)  # What it shows where there is no light, in linear values.
    cast: Tint = (1.0, 1.0, 1.0)  # The colour that it gives to grey, with a luminance of 1.
    blur_px: float = 0.0  # The sigma of its sharper edges, beyond that of a resampled picture.
    sharpening: float = 0.0  # How far they overshoot, as a share of their step.
    fringing: float = 0.0  # The false colour along them, as a share of their fine detail.
    noise: float = 0.0  # The deviation of its shot noise, in 8-bit steps.
    noise_floor: float = 0.006  # The light whose shot noise equals the noise in the dark.

    @property
    def variance_per_light(self) -> float:
        """The noise's variance is this times the sum of the light and `noise_floor`."""
        deviation = self.noise * _SHOT_NOISE_PER_STEP
        return deviation * deviation

    @property
    def halo(self) -> float:
        """The amount of the unsharp mask."""
        return self.sharpening / _HALO_SHARE if self.sharpening > _LEAST_SHARPENING else 0.0

    @property
    def reach_px(self) -> int:
        """How far `blurred` and `sharpened` together spread a point."""
        return int(3 * (self.blur_px + HALO_PX * bool(self.halo))) + 1

    @cached_property
    def light_of_byte(self) -> F32:
        """(3, 256): for each channel, the light that each byte stands for."""
        return np.ascontiguousarray(self.light_of(LINEAR_OF_BYTE[:, None]).T)

    def light_of(self, recorded: F32) -> F32:
        """The light behind recorded linear values, whose last axis is the channels."""
        black, cast = np.array(self.black, np.float32), np.array(self.cast, np.float32)
        return (before_response(recorded) - black) / cast

    def light_in(self, picture: U8) -> F32:
        """The light behind pixels of this camera, whose last axis is the channels."""
        return self.light_of_byte[np.arange(3), picture]

    def line_spread(self) -> F32:
        """What `blurred` and `sharpened` make of a thin line, for kernels that filter row by row."""
        line = np.zeros((1, 2 * self.reach_px + 1), np.float32)
        line[0, self.reach_px] = 1
        taps = self.sharpened(self.blurred(line))[0]
        faint = int(np.argmax(np.abs(taps) > _FAINTEST_TAP))
        taps = taps[faint : taps.size - faint]
        return taps / np.cumsum(taps)[-1]

    def blurred(self, layer: F32, already_px: float = 0.0) -> F32:
        """A new `layer` as the lens draws it, given that it has a blur of `already_px`.

        Premultiplied colour and its coverage go through together.
        """
        missing = self.blur_px * self.blur_px - already_px * already_px
        return blur(layer, math.sqrt(missing)) if missing > 0 else layer

    def sharpened(self, layer: F32) -> F32:
        """A blurred `layer` with the camera's halos. Its coverage then overshoots 0 and 1."""
        return layer + np.float32(self.halo) * (layer - blur(layer, HALO_PX)) if self.halo else layer
