"""Another camera: the scene's light, recorded again by a cheaper sensor and then compressed."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, ClassVar

import cv2
import numpy as np
from pydantic import Field

from corruptions.core import exact
from corruptions.core.arrays import F32, U8
from corruptions.core.colour import LINEAR_OF_BYTE, luminance
from corruptions.core.jit import helper, kernel
from corruptions.core.ranks import quantile
from corruptions.core.records import Levels, MaskRule, Range, Record, at
from corruptions.core.seeding import Rng
from corruptions.effects.base import Effect, Stage, Turn
from corruptions.imaging.filters import convolve_row
from corruptions.scene.scene import Frame, Scene
from corruptions.sensor.film import GRAIN, Grade, Rows, read_row, record_row
from corruptions.sensor.sensor import Sensor

# It exposes half of the way towards this median light, that of ACDC's clear frames, within these gains.
_USUAL_MEDIAN, _EXPOSURE_GAINS = 0.09, (0.7, 1.7)
_BLACK = 0.0025  # The median of ACDC's and BDD100K's frames by day.
_LOSSLESS = 100  # At this quality the picture is not compressed at all.
_PEDESTAL = np.float32(0.02)  # Keeps the root of the darkest light, which may lie below black, real.

ColourShare = Annotated[float, Field(ge=0.5, le=2)]
Contrast = Annotated[float, Field(ge=0.5, le=2)]
Saturation = Annotated[float, Field(ge=0, le=3)]
Exposure = Annotated[float, Field(ge=-3, le=3)]
Vignetting = Annotated[float, Field(ge=0, le=0.6)]


class CameraLevels(Record):
    blur_px: Levels[Annotated[float, Field(ge=0, le=8)]]
    sharpening_share: Levels[Annotated[float, Field(ge=0, le=0.5)]]
    noise_steps: Levels[Annotated[float, Field(ge=0, le=30)]]
    jpeg_quality: Levels[Annotated[float, Field(ge=1, le=_LOSSLESS)]]
    colour_share: Levels[Annotated[float, Field(ge=0, le=1.5)]]


class CameraSettings(Record):
    levels: CameraLevels
    red_share: Range[ColourShare]
    blue_share: Range[ColourShare]
    contrast_power: Range[Contrast]
    saturation_gain: Range[Saturation]
    exposure_stops: Range[Exposure]
    vignetting_share: Range[Vignetting]


class CameraParameters(Record):
    """One frame's camera. The recipe's keys of the same names explain the fields."""

    red_share: ColourShare
    blue_share: ColourShare
    contrast_power: Contrast
    saturation_gain: Saturation
    exposure_stops: Exposure
    vignetting_share: Vignetting


@helper
def _roots(film: Rows, v: int, saturation: np.float32, gains: F32, light: F32) -> None:
    """Row `v` in its new colours, as roots: a camera sharpens its tones, and not linear light."""
    read_row(film, v, 0, light)
    reds, greens, blues, zero = light[0], light[1], light[2], np.float32(0)
    for u in range(reds.size):
        grey = luminance(reds[u], greens[u], blues[u]) * (np.float32(1) - saturation)
        reds[u] = np.sqrt(max((grey + saturation * reds[u]) * gains[u] + _PEDESTAL, zero))
        greens[u] = np.sqrt(max((grey + saturation * greens[u]) * gains[u] + _PEDESTAL, zero))
        blues[u] = np.sqrt(max((grey + saturation * blues[u]) * gains[u] + _PEDESTAL, zero))


@kernel
def _record_again(film: Rows, line_spread: F32, saturation: np.float32, down: F32, across: F32) -> None:
    """`down` and `across` are the shares of light that vignetting takes, in each row and in each column."""
    rows, columns, reach = down.size, across.size, line_spread.size // 2
    recent = np.empty((line_spread.size, 4, columns), np.float32)  # A ring of rows.
    light, gains = np.empty((4, columns), np.float32), np.empty(columns, np.float32)
    padded, noise_kept = np.empty(columns + 2 * reach, np.float32), np.float32(0)
    for tap in line_spread:
        noise_kept += tap * tap
    for ahead in range(rows + reach):
        if ahead < rows:
            for u in range(columns):
                gains[u] = np.float32(1) - down[ahead] - across[u]
            _roots(film, ahead, saturation, gains, recent[ahead % len(recent)])
        v = ahead - reach
        if v < 0:
            continue
        for c in range(3):
            channel = light[c]
            convolve_row(recent, c, v, rows, 1, line_spread, line_spread, padded, channel)
            for u in range(columns):
                channel[u] = channel[u] * abs(channel[u]) - _PEDESTAL
        grain, own = light[GRAIN], recent[v % len(recent), GRAIN]
        for u in range(columns):
            grain[u] = own[u] * noise_kept
        record_row(film, v, 0, light)


def _graded(before: Sensor, after: Sensor, contrast: float, pivot: float, gain: float) -> Grade:
    """The scene's light under a tone curve that turns about `pivot`."""
    # Burnt-out whites have no cast, so they stay white.
    burnt = np.square(np.square(LINEAR_OF_BYTE))
    as_recorded = replace(after, black=before.black).light_of_byte
    light = before.light_of_byte + burnt * (as_recorded - before.light_of_byte)
    steeper = exact.power(np.maximum(light.astype(np.float64), 1e-4) / pivot, contrast - 1)
    toned = light * np.maximum(gain * steeper, burnt)
    return Grade(sensor=after, light_of_byte=toned.astype(np.float32))


def _median_light(scene: Scene) -> float:
    step = max(scene.shape[0] // 48, 1)
    return max(quantile(scene.sensor.light_of_byte[1][scene.image[::step, ::step, 1]], 0.5), 0.005)


def _falloff(size: int, share: float) -> F32:
    """What vignetting takes along one axis: half of its `share` at either end."""
    off_centre = (2 * np.arange(size) + 1) / size - 1
    return (share / 2 * off_centre * off_centre).astype(np.float32)


def _compressed(image: U8, quality: int) -> U8:
    """JPEG's own transforms are in integers, so they give the same bits everywhere."""
    if quality == _LOSSLESS:
        return image
    _, data = cv2.imencode(
        ".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), (cv2.IMWRITE_JPEG_QUALITY, quality)
    )
    return np.asarray(cv2.cvtColor(cv2.imdecode(data, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB), np.uint8)


class AnotherCamera(Effect[CameraSettings, CameraParameters]):
    """Records the street with other colours, softer optics, more noise and compression. It hides nothing."""

    version = 1
    stages = (Stage.SENSOR,)
    settings_type = CameraSettings
    parameters_type = CameraParameters
    level_wording: ClassVar[Mapping[str, str]] = {
        "blur_px": "{} of blur",
        "noise_steps": "noise of {} 8-bit steps",
        "jpeg_quality": "JPEG quality {}",
        "sharpening_share": "halos of {}",
        "colour_share": "{} of its other colours",
    }

    def mask_rule(self) -> MaskRule:
        return MaskRule(empty=True)

    def sample(self, scene: Scene, turn: Turn, rng: Rng) -> CameraParameters:
        ranges = {key: getattr(self.settings, key) for key in CameraParameters.model_fields}
        return CameraParameters(**{key: rng.uniform(*bounds) for key, bounds in ranges.items()})

    def _sensor(self, scene: Scene, parameters: CameraParameters, severity: float) -> Sensor:
        """The other camera. Its optics come on top of those of the first, which cannot be undone."""
        levels, own = self.settings.levels, scene.sensor
        share = at(levels.colour_share, severity)
        cast = np.array([parameters.red_share, 1, parameters.blue_share])
        red, green, blue = (own.cast + share * (cast / luminance(*cast) - own.cast)).tolist()
        black = [level + min(share, 1) * (_BLACK - level) for level in own.black]
        return replace(
            own,
            black=(black[0], black[1], black[2]),
            cast=(red, green, blue),
            blur_px=at(levels.blur_px, severity) * scene.scale,
            sharpening=at(levels.sharpening_share, severity),
            noise=own.noise + at(levels.noise_steps, severity),
        )

    def render(self, scene: Scene, parameters: CameraParameters, severity: float) -> Frame:
        levels, sensor = self.settings.levels, self._sensor(scene, parameters, severity)
        share = at(levels.colour_share, severity)
        contrast = 1 + share * (parameters.contrast_power - 1)
        median = _median_light(scene)
        automatic = min(max(math.sqrt(_USUAL_MEDIAN / median), _EXPOSURE_GAINS[0]), _EXPOSURE_GAINS[1])
        gain = float(exact.power(automatic * exact.power(2.0, parameters.exposure_stops), share))
        film = scene.film(_graded(scene.sensor, sensor, contrast, median, gain))
        saturation = np.float32(max(1 + share * (parameters.saturation_gain - 1), 0))
        down, across = (_falloff(size, share * parameters.vignetting_share) for size in scene.shape)
        _record_again(film.rows, sensor.line_spread(), saturation, down, across)
        image = _compressed(film.image, round(at(levels.jpeg_quality, severity)))
        return replace(Frame.clean(scene), image=image)


EFFECT = AnotherCamera
