"""Rain: drops on the windscreen, in front of an overcast street with a wet road."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from corruptions.core.arrays import F32, F64
from corruptions.core.records import MaskRule, at
from corruptions.core.seeding import Rng
from corruptions.effects.air.overcast import (
    CLOUD_LIGHT,
    cloud_to_add,
    clouded,
    open_ground,
    overcast_grade,
    relight_beneath,
    shadow_gain,
    under_cloud,
)
from corruptions.effects.base import Effect, Stage, Turn
from corruptions.effects.glass.rain.mist import mist_layer
from corruptions.effects.glass.rain.records import RainParameters, RainSettings
from corruptions.effects.glass.rain.refraction import Refraction, water_layer, wet_frame
from corruptions.effects.glass.rain.road import road_layer
from corruptions.effects.glass.rain.water import Glass, landed, sample_drops
from corruptions.imaging import overlay
from corruptions.imaging.filters import blur_planes, enlarged
from corruptions.scene.scene import Changes, Frame, Scene

# The layers' cells, in reference pixels, are about as large as the defocus, which leaves no finer detail.
_FINEST_CELL_PX, _COARSEST_CELL_PX = 2.0, 4.0
# The windscreen leans back, so its top is nearer to the lens and more out of focus than its foot.
_DEFOCUS_TOP_TO_FOOT = (1.2, 0.8)
_CABIN_LIGHT, _UPWARD_SHARE, _ARC_SHARE = 0.03, 0.12, 0.3
_BELOW_SHARE, _DIFFUSE_SHARE = 0.5, 0.05
_WOBBLE_PX = 100.0
_MIST_STEP, _MIST_PATCHES_DOWN = 4, 3


def _cell_px(parameters: RainParameters) -> float:
    return min(max(1.05 * parameters.defocus_sigma_px, _FINEST_CELL_PX), _COARSEST_CELL_PX)


class Rain(Effect[RainSettings, RainParameters]):
    """Grades the scene, wets its road, and refracts the result through drops. The drops are invalid."""

    version = 3
    stages = (Stage.SKY, Stage.WET_ROAD, Stage.GLASS)
    settings_type = RainSettings
    parameters_type = RainParameters
    level_wording: ClassVar[Mapping[str, str]] = {
        "cover_share": "{} of the glass under water",
        "wet_road_share": "the road {} wet",
        "overcast_share": "{} overcast",
        "mist_share": "{} mist",
        "spray_count": "{} fine droplets",
    }

    def mask_rule(self) -> MaskRule:
        return MaskRule(above_opacity=self.settings.invalid_above_opacity)

    def idle_keys(self) -> dict[str, str]:
        weather = (
            "overcast",
            "wet_road",
            "levels.overcast_share",
            "levels.mist_share",
            "levels.wet_road_share",
        )
        return {} if self.settings.grade else dict.fromkeys(weather, "grade: true")

    def sample(self, scene: Scene, turn: Turn, rng: Rng) -> RainParameters:
        settings, seed = self.settings, rng.seed()
        cover_factor = rng.uniform(*settings.cover_factor)
        most = cover_factor * max(settings.levels.cover_share)
        return RainParameters(
            seed=seed,
            cover_factor=cover_factor,
            contact_angle_deg=rng.uniform(*settings.contact_angle_deg),
            defocus_sigma_px=rng.uniform(*settings.defocus_sigma_px),
            drops=sample_drops(settings, scene.shape, most, seed, rng.fork("drops")),
        )

    def render(self, scene: Scene, parameters: RainParameters, severity: float) -> Frame:
        """Whatever is still missing of cloud and of water on the road, and the drops, in one pass."""
        settings, levels = self.settings, self.settings.levels
        cloud = self._weather(levels.overcast_share, severity)
        grade = overcast_grade(scene, settings.overcast, cloud_to_add(scene, cloud))
        film, grid = scene.film(grade), overlay.grid_shape(scene.shape, _cell_px(parameters))
        thumbnail, ground = film.thumbnail(grid), open_ground(scene, grid)
        wetness = self._water_to_add(scene, severity)
        layer = road_layer(scene, thumbnail, ground, settings.wet_road, wetness, parameters.seed)
        fading = settings.overcast.shadow_loss_share * cloud_to_add(scene, cloud)
        relight_beneath(layer, thumbnail, shadow_gain(scene, thumbnail, ground, grade, fading))
        mist_share, sky = self._weather(levels.mist_share, severity), self._sky_light(scene)
        coarse = thumbnail[::_MIST_STEP, :, ::_MIST_STEP]
        mist = mist_layer(coarse, mist_share, sky, _MIST_PATCHES_DOWN, parameters.seed)
        overlay.put_under(layer, enlarged(mist, grid))
        sparse, beneath = layer[::3, :, ::3], thumbnail[::3, :, ::3]
        behind_glass = beneath * (1 - sparse[:, overlay.OPACITY :]) + sparse[:, : overlay.OPACITY]
        water = self._water(scene, parameters, severity, behind_glass)
        overlay.put_under(layer, water)
        film.overlay(layer)
        frame = wet_frame(scene, film, water[:, overlay.OPACITY], settings.invalid_above_opacity)
        changes = clouded(scene, film, cloud)
        if changes.weather:
            wetted = replace(changes.weather, wet_share=scene.weather.wet_share + wetness)
            changes = replace(changes, weather=wetted)
        return replace(frame, changes=changes)

    def render_stage(self, stage: Stage, scene: Scene, parameters: RainParameters, severity: float) -> Frame:
        settings = self.settings
        if stage == Stage.SKY:
            cloud = self._weather(settings.levels.overcast_share, severity)
            return under_cloud(scene, settings.overcast, cloud)
        if stage == Stage.GLASS:
            return self.render(scene, parameters, severity)
        if not (wetness := self._water_to_add(scene, severity)):
            return Frame.clean(scene)
        film, grid = scene.film(), overlay.grid_shape(scene.shape, _cell_px(parameters))
        thumbnail, ground = film.thumbnail(grid), open_ground(scene, grid)
        film.overlay(road_layer(scene, thumbnail, ground, settings.wet_road, wetness, parameters.seed))
        weather = replace(scene.weather, wet_share=self._weather(settings.levels.wet_road_share, severity))
        return replace(Frame.clean(scene), image=film.image, changes=Changes(film=film, weather=weather))

    def _weather(self, shares: Sequence[float], severity: float) -> float:
        return at(shares, severity) if self.settings.grade else 0.0

    def _sky_light(self, scene: Scene) -> F64:
        return scene.weather.daylight_share * self.settings.sky_light_linear * np.array(CLOUD_LIGHT)

    def _water_to_add(self, scene: Scene, severity: float) -> float:
        wanted = self._weather(self.settings.levels.wet_road_share, severity)
        return max(wanted - scene.weather.wet_share, 0.0)

    def _water(self, scene: Scene, parameters: RainParameters, severity: float, behind_glass: F32) -> F32:
        """The water on the glass as an overlay, before this small picture of the street."""
        levels, seed = self.settings.levels, parameters.seed
        cell_px, daylight = _cell_px(parameters), scene.weather.daylight_share
        glass = Glass(overlay.detailed_grid_shape(scene.shape, cell_px), seed)
        cover_share = parameters.cover_factor * at(levels.cover_share, severity)
        for number, (drop, grown) in enumerate(landed(parameters.drops, cover_share)):
            glass.add(number, drop, grown)
        glass.add_spray(at(levels.spray_count, severity), parameters.defocus_sigma_px)
        refraction = Refraction(
            contact_angle_deg=parameters.contact_angle_deg,
            focal_cells=scene.camera.fy * len(glass.depth) / scene.shape[0],
            sky_light=self._sky_light(scene),
            rim_light=np.full(3, daylight * _CABIN_LIGHT),
            upward_share=_UPWARD_SHARE,
            arc_share=_ARC_SHARE,
            skyline_share=1.0,
            below_share=_BELOW_SHARE,
            diffuse_share=_DIFFUSE_SHARE,
            wobble_cells=_WOBBLE_PX * overlay.pixels_per_reference(glass.depth.shape),
        )
        water = water_layer(glass.depth, behind_glass, refraction, seed)
        top, foot = _DEFOCUS_TOP_TO_FOOT
        sigma = parameters.defocus_sigma_px * overlay.pixels_per_reference(glass.depth.shape)
        sigmas = sigma * (top + (foot - top) * np.arange(len(water)) / len(water))
        return overlay.no_finer_than(scene.shape, blur_planes(water, sigmas))


EFFECT = Rain
