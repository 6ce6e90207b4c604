"""Fog: each thing fades into the fog's own light, the more the farther away it is."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, ClassVar

from pydantic import Field

from corruptions.core.classes import SKY
from corruptions.core.conditions import Condition
from corruptions.core.records import Levels, MaskRule, Range, Record, Share, at
from corruptions.core.seeding import Rng
from corruptions.effects.air.fog.air import Air, through_fog
from corruptions.effects.air.overcast import (
    Overcast,
    cloud_to_add,
    clouded,
    open_ground,
    overcast_grade,
    shadow_gain,
    under_cloud,
)
from corruptions.effects.base import Effect, Stage, Turn
from corruptions.imaging import overlay
from corruptions.scene.scene import Frame, Scene

_CELL_PX = 4.0
_GRADE_CONTRAST = (0.45, 4.0)  # The grade flattens bright walls, and lifts dull scenes and shadows.

LightShare = Annotated[float, Field(ge=0.05, le=1)]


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
    invalid_below_transmission: Annotated[float, Field(ge=0.001, le=0.9)]
    overcast: Overcast


class FogParameters(Record):
    seed: Annotated[int, Field(ge=0, lt=1 << 31)]  # Of the patches and the grain.
    light_share: LightShare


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
        """Fog that has not fully set in is thinner than `visibility_m` says."""
        if not (onset := at(self.settings.levels.onset_share, severity)):
            return ()
        stated, *others = super().conditions(severity)
        return Condition.of(stated.name, stated.value / onset, stated.wording), *others

    def mask_rule(self) -> MaskRule:
        opacity = 1 - self.settings.invalid_below_transmission
        return MaskRule(
            above_opacity=opacity,
            glare_at_white=False,
            spared_classes=(SKY,),
            contrast_factor=_GRADE_CONTRAST,
        )

    def sample(self, scene: Scene, turn: Turn, rng: Rng) -> FogParameters:
        return FogParameters(seed=rng.seed(), light_share=rng.uniform(*self.settings.light_share))

    def render_stage(self, stage: Stage, scene: Scene, parameters: FogParameters, severity: float) -> Frame:
        if stage == Stage.SKY:
            return under_cloud(
                scene, self.settings.overcast, at(self.settings.levels.overcast_share, severity)
            )
        return self.render(scene, parameters, severity)  # The cloud is there by now, so it adds none.

    def render(self, scene: Scene, parameters: FogParameters, severity: float) -> Frame:
        settings, levels = self.settings, self.settings.levels
        cloud = at(levels.overcast_share, severity)
        dullness, grid = cloud_to_add(scene, cloud), overlay.grid_shape(scene.shape, _CELL_PX)
        grade = overcast_grade(scene, settings.overcast, dullness)
        thumbnail = scene.film(grade).thumbnail(grid)
        fading = dullness * settings.overcast.shadow_loss_share
        gain = shadow_gain(scene, thumbnail, open_ground(scene, grid), grade, fading)
        air = Air(
            visibility_m=at(levels.visibility_m, severity),
            onset_share=at(levels.onset_share, severity),
            thinning_m=settings.thinning_m,
            patchiness_share=settings.patchiness_share,
            light_share=parameters.light_share,
            sky_colour_share=settings.sky_colour_share,
            seed=parameters.seed,
        )
        film, invalid = through_fog(scene, grade, gain, air, settings.invalid_below_transmission)
        changes = clouded(scene, film, cloud)
        if changes.weather:
            changes = replace(changes, weather=replace(changes.weather, visibility_m=air.visibility_m))
        return Frame(image=film.image, labels=scene.labels, invalid=invalid, changes=changes)


EFFECT = Fog
