"""Fog: each thing fades into the fog's own light, the more the farther away it is."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from corruptions.core.arrays import U8
from corruptions.core.classes import SKY
from corruptions.core.conditions import Condition
from corruptions.core.jit import kernel
from corruptions.core.records import Levels, MaskRule, Range, Record, Share, at
from corruptions.core.seeding import Rng
from corruptions.effects.air.gloom import CONTRAST, Paving, even_row, in_gloom, under_gloom, wither_row
from corruptions.effects.air.glow import lit_lamps
from corruptions.effects.air.night.records import Lamp
from corruptions.effects.air.overcast import Overcast
from corruptions.effects.air.veil import (
    Air,
    LightShare,
    Veil,
    after_air,
    as_set_in,
    hidden_solids,
    veil_of,
    veil_row,
)
from corruptions.effects.base import Effect, Stage, Turn
from corruptions.scene.scene import Frame, Scene
from corruptions.sensor.film import Rows, read_row, record_row

_WHITE_OVER_FOG = 0.8  # Lit by the fog alone, a white wall is darker than the horizon.


class FogLevels(Record):
    visibility_m: Levels[Annotated[float, Field(ge=5, le=5000)]]
    onset_share: Levels[Share]
    overcast_share: Levels[Share]


class FogSettings(Record):
    levels: FogLevels
    thinning_m: Annotated[float, Field(ge=0, le=200)]
    patchiness_share: Annotated[float, Field(ge=0, le=0.9)]
    light_share: Range[LightShare]
    sky_colour_share: Share
    leaf_colour_loss_share: Share
    lamp_factor: Annotated[float, Field(ge=0, le=10)]
    invalid_below_transmission: Annotated[float, Field(ge=0.001, le=0.9)]
    overcast: Overcast


class FogParameters(Record):
    seed: Annotated[int, Field(ge=0, lt=1 << 31)]  # Of the patches.
    light_share: LightShare
    lamps: tuple[Lamp, ...] = ()


@kernel
def _paint(film: Rows, paving: Paving, surfaces: U8, withering: np.float32, veil: Veil) -> None:
    light = np.empty((4, veil.hidden.shape[1]), np.float32)
    for v in range(len(veil.hidden)):
        read_row(film, v, 0, light)
        even_row(paving, v, light)
        wither_row(surfaces[v], withering, light)
        veil_row(veil, v, light)
        record_row(film, v, 0, light)


class Fog(Effect[FogSettings, FogParameters]):
    """Grades the scene as overcast and veils it by depth. What hardly shows is invalid, but for the sky."""

    version = 2
    stages = (Stage.SKY, Stage.AIR)
    wants_instances = True
    settings_type = FogSettings
    parameters_type = FogParameters
    level_wording: ClassVar[Mapping[str, str]] = {
        "visibility_m": "{} of visibility",
        "overcast_share": "{} overcast",
    }

    def conditions(self, severity: float) -> tuple[Condition, ...]:
        return as_set_in(super().conditions(severity), at(self.settings.levels.onset_share, severity))

    def mask_rule(self) -> MaskRule:
        opacity = 1 - self.settings.invalid_below_transmission
        return MaskRule(
            above_opacity=opacity,
            glare_at_white=False,
            spared_classes=(SKY,),
            contrast_factor=CONTRAST,
        )

    def sample(self, scene: Scene, turn: Turn, rng: Rng) -> FogParameters:
        return FogParameters(
            seed=rng.seed(),
            light_share=rng.uniform(*self.settings.light_share),
            lamps=lit_lamps(scene, rng.fork("lamps")) if self.settings.lamp_factor else (),
        )

    def _air(self, parameters: FogParameters, severity: float) -> Air:
        settings = self.settings
        return Air(
            visibility_m=at(settings.levels.visibility_m, severity),
            onset_share=at(settings.levels.onset_share, severity),
            thinning_m=settings.thinning_m,
            patchiness_share=settings.patchiness_share,
            light_share=parameters.light_share,
            sky_colour_share=settings.sky_colour_share,
            seed=parameters.seed,
            lamps=parameters.lamps,
            lamp_factor=settings.lamp_factor,
        )

    def render_stage(self, stage: Stage, scene: Scene, parameters: FogParameters, severity: float) -> Frame:
        if stage == Stage.AIR:
            return self.render(scene, parameters, severity)  # The cloud is there by now, so it adds none.
        cloud, air = at(self.settings.levels.overcast_share, severity), self._air(parameters, severity)
        return under_gloom(scene, self.settings.overcast, cloud, _WHITE_OVER_FOG * air.daylight(scene))

    def render(self, scene: Scene, parameters: FogParameters, severity: float) -> Frame:
        cloud, air = at(self.settings.levels.overcast_share, severity), self._air(parameters, severity)
        film, paving = in_gloom(scene, self.settings.overcast, cloud, _WHITE_OVER_FOG * air.daylight(scene))
        veil = veil_of(scene, air, self.settings.invalid_below_transmission)
        withering = np.float32(air.onset_share * self.settings.leaf_colour_loss_share)
        _paint(film.rows, paving, scene.surfaces, withering, veil)
        changes = after_air(scene, film, cloud, air, veil)
        return Frame(
            image=film.image, labels=scene.labels, invalid=hidden_solids(scene, veil), changes=changes
        )


EFFECT = Fog
