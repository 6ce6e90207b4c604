"""Snow: it lies on the street under a grey sky, and falls before it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np

from corruptions.core.arrays import F32, U8
from corruptions.core.classes import SKY, TERRAIN, VOID
from corruptions.core.conditions import Condition
from corruptions.core.jit import kernel
from corruptions.core.records import MaskRule, at
from corruptions.core.seeding import Rng
from corruptions.effects.air.gloom import CONTRAST, Paving, even_row, in_gloom, under_gloom
from corruptions.effects.air.glow import lit_lamps
from corruptions.effects.air.snow.flakes import flake_opacity, flake_row
from corruptions.effects.air.snow.lying import COVERED_CLASSES, Lying, lay_row, lying_snow
from corruptions.effects.air.snow.records import SnowParameters, SnowSettings
from corruptions.effects.air.veil import AIR_COLOUR, Air, Veil, after_air, as_set_in, veil_of, veil_row
from corruptions.effects.base import Effect, Stage, Turn
from corruptions.scene.depth import FAR_M
from corruptions.scene.scene import Changes, Frame, Scene
from corruptions.sensor.film import Film, Rows, read_row, record_row

# Over the light of the air at the horizon, as in ACDC's snow: that of a white wall, open snow and a flake.
_WHITE, _LYING, _FALLING = 1.0, 0.92, 1.15
_FALLING_IN_BEAMS = 6.0  # At night the car's own lamps light the flakes before it.
_THINNING_M, _PATCHINESS_SHARE, _SKY_COLOUR_SHARE = 25.0, 0.2, 0.05
_ZENITH_GAIN = 0.7  # White ground lights the cloud from below, so the sky is more even than in fog.


@kernel
def _paint(
    film: Rows, paving: Paving, lying: Lying | None, veil: Veil | None, flakes: U8, white: F32
) -> None:
    light = np.empty(paving.scratch.shape[1:], np.float32)
    for v in range(len(film.pixels)):
        read_row(film, v, 0, light)
        even_row(paving, v, light)
        if lying is not None:
            lay_row(lying, v, light)
        if veil is not None:
            veil_row(veil, v, light)
            flake_row(flakes[v], white, light)
        record_row(film, v, 0, light)


class Snow(Effect[SnowSettings, SnowParameters]):
    """Lying snow is valid. What the flakes hide, one by one or as a veil, is invalid, but for the sky."""

    version = 1
    stages = (Stage.SKY, Stage.GROUND, Stage.AIR)
    wants_instances = True
    without_labels = "Without labels, snow only falls: none lies, since nothing tells where it could."
    settings_type = SnowSettings
    parameters_type = SnowParameters
    level_wording: ClassVar[Mapping[str, str]] = {
        "visibility_m": "{} of visibility",
        "lying_mm": "{} of snow on labelled ground",
        "slush_mm": "{} of slush",
        "flakes_count": "{} large flakes in a cubic metre",
    }

    def conditions(self, severity: float) -> tuple[Condition, ...]:
        return as_set_in(super().conditions(severity), at(self.settings.levels.onset_share, severity))

    def mask_rule(self) -> MaskRule:
        return MaskRule(
            above_opacity=1 - self.settings.invalid_below_transmission,
            contrast_factor=CONTRAST,
            glare_at_white=False,
            spared_classes=(SKY,),
            covered_classes=COVERED_CLASSES,
            flakes_above_opacity=self.settings.invalid_above_flake_opacity,
        )

    def sample(self, scene: Scene, turn: Turn, rng: Rng) -> SnowParameters:
        settings = self.settings
        return SnowParameters(
            seed=rng.seed(),
            light_share=rng.uniform(*settings.light_share),
            speed_m_per_s=rng.uniform(*settings.speed_m_per_s),
            wind_m_per_s=rng.uniform(*settings.wind_m_per_s),
            lamps=lit_lamps(scene, rng.fork("lamps")) if settings.lamp_factor else (),
        )

    def render(self, scene: Scene, parameters: SnowParameters, severity: float) -> Frame:
        return self._painted(scene, parameters, severity, lies=True, falls=True)

    def render_stage(self, stage: Stage, scene: Scene, parameters: SnowParameters, severity: float) -> Frame:
        if stage == Stage.SKY:
            air = self._air(parameters, severity)
            return under_gloom(scene, self.settings.overcast, air.onset_share, _WHITE * air.daylight(scene))
        return self._painted(
            scene, parameters, severity, lies=stage == Stage.GROUND, falls=stage == Stage.AIR
        )

    def _air(self, parameters: SnowParameters, severity: float) -> Air:
        return Air(
            visibility_m=at(self.settings.levels.visibility_m, severity),
            onset_share=at(self.settings.levels.onset_share, severity),
            thinning_m=_THINNING_M,
            patchiness_share=_PATCHINESS_SHARE,
            light_share=parameters.light_share,
            sky_colour_share=_SKY_COLOUR_SHARE,
            seed=parameters.seed,
            lamps=parameters.lamps,
            lamp_factor=self.settings.lamp_factor,
            zenith_gain=_ZENITH_GAIN,
        )

    def _lying(self, scene: Scene, film: Film, air: Air, severity: float) -> Lying | None:
        if scene.labels.min() == VOID:
            return None
        levels = self.settings.levels
        amounts = at(levels.lying_mm, severity), at(levels.slush_mm, severity), air.onset_share
        light = (_LYING * air.daylight(scene) * AIR_COLOUR).astype(np.float32)
        return lying_snow(scene, film, self.settings, amounts=amounts, light=light, seed=air.seed)

    def _painted(
        self, scene: Scene, parameters: SnowParameters, severity: float, *, lies: bool, falls: bool
    ) -> Frame:
        """The snow that lies, the snow that falls, or both in one pass."""
        settings, air = self.settings, self._air(parameters, severity)
        film, paving = in_gloom(scene, settings.overcast, air.onset_share, _WHITE * air.daylight(scene))
        lying = self._lying(scene, film, air, severity) if lies else None
        if not falls:
            _paint(film.rows, paving, lying, None, np.zeros((0, 0), np.uint8), np.zeros(3, np.float32))
            changes = _with_lying(scene, Changes(film=film), lying, air)
            return replace(Frame.clean(scene), image=film.image, changes=changes)

        veil = veil_of(scene, air, settings.invalid_below_transmission, lying.gaps if lying else None)
        flakes = flake_opacity(scene, settings, parameters, at(settings.levels.flakes_count, severity))
        horizon = min(max(int(scene.camera.horizon_v), 0), scene.shape[0] - 1)
        gain = _FALLING + (1 - scene.weather.daylight_share) * _FALLING_IN_BEAMS
        _paint(film.rows, paving, lying, veil, flakes, veil.light[horizon] * np.float32(gain))
        invalid = (veil.hidden | (flakes > int(255 * settings.invalid_above_flake_opacity))) & (
            scene.depth < FAR_M
        )
        changes = _with_lying(scene, after_air(scene, film, air.onset_share, air, veil), lying, air)
        return Frame(image=film.image, labels=scene.labels, invalid=invalid, changes=changes)


def _with_lying(scene: Scene, changes: Changes, lying: Lying | None, air: Air) -> Changes:
    """Ground under snow is no longer paving, which rain could wet. The rest is wet already."""
    if lying is None or not scene.is_followed:
        return changes
    weather = changes.weather or scene.weather
    weather = replace(weather, wet_share=max(weather.wet_share, air.onset_share), gaps_in_crowns=lying.gaps)
    return replace(
        changes, weather=weather, surfaces=np.where(lying.covered, np.uint8(TERRAIN), scene.surfaces)
    )


EFFECT = Snow
