"""One frame's night at one severity: how bright each kind of light is, and how the camera is exposed."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F64
from corruptions.core.records import at
from corruptions.effects.air.night.records import TINTS, NightParameters, NightSettings

# The camera meters the road, and shows a white surface there as this. On ACDC's roads asphalt is 0.056.
_METERED_WHITE = 0.85
_LEAST_METERED_LUX = 9.0  # Its gain has an end, so that what is lit less is shown darker.
_TWILIGHT = np.array((0.8, 1.0, 1.4))  # The colour of the sky's light after sunset.
_TOWN_GLOW = np.array((1.15, 0.92, 1.2))
_BLUE_HOUR = np.array((0.3, 0.9, 2.8))
_TWILIGHT_ENDS_LUX, _BLUE_HOUR_LUX = 0.8, 25.0
_HAZE_SHARE = 0.0007  # Of the light on the road, as the air above it sends it back.


@dataclass(frozen=True, eq=False)
class Hour:
    """Light is counted as the camera records it from a white surface, and includes the onset."""

    settings: NightSettings
    drawn: NightParameters
    severity: float

    @property
    def onset(self) -> float:
        return at(self.settings.levels.onset_share, self.severity)

    @property
    def sky_lux(self) -> float:
        return at(self.settings.levels.sky_lux, self.severity)

    @property
    def street_lux(self) -> float:
        return at(self.settings.levels.street_lux, self.severity)

    @property
    def lit_window_share(self) -> float:
        return at(self.settings.levels.lit_window_share, self.severity)

    @cached_property
    def per_lux(self) -> float:
        """The light of a white surface under one lux."""
        lux = 0.6 * self.sky_lux + self.street_lux
        metered = math.sqrt(lux * lux + _LEAST_METERED_LUX * _LEAST_METERED_LUX)
        return self.onset * _METERED_WHITE * float(exact.power(2.0, self.drawn.exposure_stops)) / metered

    @property
    def street_tint(self) -> F64:
        return np.array(TINTS[self.drawn.street_colour])

    @property
    def _twilight_share(self) -> float:
        """Of the sky's light. The rest is the town's own."""
        return self.sky_lux / (self.sky_lux + _TWILIGHT_ENDS_LUX)

    @property
    def skylight(self) -> F64:
        """Red, green and blue on open ground."""
        return self.per_lux * self.sky_lux * (_TOWN_GLOW + self._twilight_share * (_TWILIGHT - _TOWN_GLOW))

    @property
    def sky(self) -> F64:
        """The sky as the camera sees it: pale at sunset, deep blue later, and at last the town's haze."""
        early = self.sky_lux / (self.sky_lux + _BLUE_HOUR_LUX)
        blue = _BLUE_HOUR + early * (_TWILIGHT - _BLUE_HOUR)
        colour = _TOWN_GLOW + self._twilight_share * (blue - _TOWN_GLOW)
        return self.per_lux * self.sky_lux * (0.04 + 0.4 * early) * colour + _HAZE_SHARE * self.lamplight

    @property
    def lamplight(self) -> F64:
        """The street lamps' mean on the road."""
        return self.per_lux * self.street_lux * self.street_tint

    @property
    def travel_m(self) -> float:
        """How far the car goes while the shutter is open."""
        return self.drawn.speed_m_per_s * at(self.settings.levels.exposure_ms, self.severity) / 1000
