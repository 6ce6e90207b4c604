"""Night: the day's light is taken out of a street, which lamps then light through its depth."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np

from corruptions.core.classes import SKY, VOID
from corruptions.core.colour import luminance
from corruptions.core.records import MaskRule
from corruptions.core.seeding import Rng
from corruptions.effects.air.gloom import under_gloom
from corruptions.effects.air.night.albedo import ASPHALT
from corruptions.effects.air.night.exposure import exposure, lost
from corruptions.effects.air.night.fixtures import street_lamps, wall_lamps
from corruptions.effects.air.night.hour import Hour
from corruptions.effects.air.night.lamps import Lamps
from corruptions.effects.air.night.lighting import illumination, relighting
from corruptions.effects.air.night.passes import Lighting, expose, relight
from corruptions.effects.air.night.records import Colour, NightParameters, NightSettings
from corruptions.effects.air.night.reflections import open_water, repaint_water, wet_streaks
from corruptions.effects.air.night.street import Street
from corruptions.effects.air.night.traffic import signal_lamps, vehicle_lamps, vehicles_of
from corruptions.effects.base import Effect, Stage, Turn
from corruptions.scene.depth import FAR_M
from corruptions.scene.scene import Changes, Frame, Scene
from corruptions.sensor.film import Grade

_STREAK_DEG = (25.0, 65.0)
_LIT_AIR_SHARE = 0.05  # The light of fog and flakes under street lamps, over that of a white road.


class Night(Effect[NightSettings, NightParameters]):
    """Relights the street and records it at high gain. What noise or glare hides is invalid, sky apart."""

    version = 1
    wants_instances = True
    stages = (Stage.SKY, Stage.LAMPS, Stage.AIR, Stage.SENSOR)
    settings_type = NightSettings
    parameters_type = NightParameters
    level_wording: ClassVar[Mapping[str, str]] = {
        "sky_lux": "{} from the sky",
        "street_lux": "{} from street lamps",
        "lit_window_share": "{} of windows lit",
        "exposure_ms": "{} of exposure",
        "noise_steps": "noise of {} grey levels",
    }

    def mask_rule(self) -> MaskRule:
        return MaskRule(
            below_signal_to_noise=self.settings.invalid_below_signal_to_noise, spared_classes=(SKY,)
        )

    def idle_keys(self) -> dict[str, str]:
        levels = self.settings.levels
        idle: dict[str, str] = {}
        if not any(levels.street_lux):
            idle |= dict.fromkeys(
                ("street_lamps.height_m", "street_lamps.spacing_m"), "levels.street_lux above 0"
            )
        if not any(levels.exposure_ms):
            idle["speed_m_per_s"] = "levels.exposure_ms above 0"
        return idle

    def sample(self, scene: Scene, turn: Turn, rng: Rng) -> NightParameters:
        settings, street = self.settings, Street(scene)
        colour: Colour = "sodium" if rng.chance(settings.street_lamps.sodium_share) else "led"
        height_m = rng.uniform(*settings.street_lamps.height_m)
        spacing_m = rng.uniform(*settings.street_lamps.spacing_m)
        return NightParameters(
            seed=rng.seed(),
            street_colour=colour,
            lamp_height_m=height_m,
            lamp_spacing_m=spacing_m,
            speed_m_per_s=rng.uniform(*settings.speed_m_per_s),
            exposure_stops=rng.uniform(*settings.exposure_stops),
            bloom_factor=rng.uniform(*settings.bloom_factor),
            streak_factor=rng.uniform(*settings.streak_factor),
            streak_deg=rng.uniform(*_STREAK_DEG),
            lamps=(
                *street_lamps(street, colour, height_m, spacing_m, rng.fork("street")),
                *wall_lamps(street, colour, rng.fork("walls")),
                *vehicle_lamps(street, vehicles_of(street), rng.fork("vehicles")),
                *signal_lamps(street, rng.fork("signals")),
            ),
        )

    def render(self, scene: Scene, parameters: NightParameters, severity: float) -> Frame:
        hour = Hour(self.settings, parameters, severity)
        street, lamps = Street(scene), Lamps(scene, hour)
        return _exposed(street, lamps, *relighting(street, lamps))

    def render_stage(self, stage: Stage, scene: Scene, parameters: NightParameters, severity: float) -> Frame:
        hour = Hour(self.settings, parameters, severity)
        street, lamps = Street(scene), Lamps(scene, hour)
        if stage == Stage.SKY:
            return under_gloom(scene, self.settings.overcast, hour.onset, white=math.inf)
        if stage == Stage.LAMPS:
            return _lit(street, lamps)
        if stage == Stage.AIR:
            return _mirrored_in_water(street, lamps)
        as_it_is = Grade(sensor=scene.sensor, light_of_byte=scene.sensor.light_of_byte)
        return _exposed(street, lamps, as_it_is, None)


def _darkness(scene: Scene, hour: Hour) -> Changes:
    """The light and weather that the night leaves. Fog and drops take their own light from these."""
    day, rest = scene.light, 1 - hour.onset
    sky = rest * np.array(day.sky) + hour.sky + _LIT_AIR_SHARE * hour.lamplight + 1e-5
    road = rest * day.lit_road + ASPHALT * float(luminance(*(hour.skylight + hour.lamplight))) + 1e-4
    red, green, blue = sky.tolist()
    light = replace(day, sky=(red, green, blue), lit_road=road, highlight=3 * road, sunny=rest * day.sunny)
    share = min(rest + float(luminance(*hour.sky)) / max(day.sky[1], 0.3), 1.0)
    weather = replace(
        scene.weather,
        daylight_share=scene.weather.daylight_share * share,
        overcast_share=max(scene.weather.overcast_share, hour.onset),
    )
    return Changes(light=light, weather=weather)


def _lit(street: Street, lamps: Lamps) -> Frame:
    grade, night = relighting(street, lamps)
    film = street.scene.film(grade)
    relight(film.rows, night)
    changes = replace(_darkness(street.scene, lamps.hour), film=film)
    frame = replace(Frame.clean(street.scene), image=film.image, changes=changes)
    if (water := open_water(street.scene)) is None:
        return frame
    film = street.scene.left_by(frame).followed().film()
    repaint_water(street, lamps, water, illumination(street, lamps, lamps.shining()), film)
    return replace(frame, image=film.image, changes=replace(changes, film=film))


def _mirrored_in_water(street: Street, lamps: Lamps) -> Frame:
    scene = street.scene
    if not scene.weather.wet_share and scene.weather.open_water is None:
        return Frame.clean(scene)
    film = scene.film()
    film.overlay(wet_streaks(street, lamps))
    return replace(Frame.clean(scene), image=film.image, changes=Changes(film=film))


def _exposed(street: Street, lamps: Lamps, grade: Grade, night: Lighting | None) -> Frame:
    """The finished frame. Without `night`, the scene has been relit already."""
    scene = street.scene
    camera, sensor = exposure(street, lamps, grade.sensor)
    film = scene.film(replace(grade, sensor=sensor))
    invalid = lost(*expose(film.rows, night, camera))
    invalid &= scene.surfaces != SKY if scene.labels.min() < VOID else scene.depth < FAR_M
    changes = _darkness(scene, lamps.hour) if night and scene.is_followed else Changes()
    return Frame(image=film.image, labels=scene.labels, invalid=invalid, changes=replace(changes, film=film))


EFFECT = Night
