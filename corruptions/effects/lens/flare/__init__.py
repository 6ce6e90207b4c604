"""Flare: a blinding light, what the lens scatters of it, and the camera's answer."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any, ClassVar

from corruptions.assets.library import AssetLibrary, Pictures
from corruptions.core.conditions import Condition, glare_conditions
from corruptions.core.records import AssetUse, MaskRule, at
from corruptions.core.seeding import Rng
from corruptions.effects.air.sky import NO_SKY, find_sky
from corruptions.effects.base import Effect, Stage, Turn
from corruptions.effects.lens.flare.aureole import record, sky_maps
from corruptions.effects.lens.flare.colours import sample_tint
from corruptions.effects.lens.flare.ghosts import paint_ghosts, sample_ghosts
from corruptions.effects.lens.flare.glare import paint_glare
from corruptions.effects.lens.flare.photographs import (
    Photograph,
    check_photographs,
    paint_photograph,
    prepare,
)
from corruptions.effects.lens.flare.placement import (
    believable_place,
    place_within,
    shows_what_is_in_front,
    sun_showing,
)
from corruptions.effects.lens.flare.records import FlareParameters, FlareSettings, Lens
from corruptions.imaging import overlay
from corruptions.scene.scene import Changes, Frame, Scene
from corruptions.sensor.response import WHITE

_CELL_PX = 4.0  # Of the flare's layer, in reference pixels.
_ZOOM = (0.85, 1.25)
_HALO_RADIUS_PX = (260.0, 520.0)
_HIDDEN_DIMMING = 0.4  # The share of the dimming that the bright sky causes even if the sun is hidden.
_SIMULATED_KEYS = (
    *("glare_at_200_px_linear", "glare_falloff_power", "veil_linear", "ray_share", "halo_linear"),
    *("ghost_count", "ghost_linear", "dust_count", "colour_temperature_k", "vivid_share", "pattern_count"),
)


class Flare(Effect[FlareSettings, FlareParameters]):
    """Dims the scene and adds a flare in linear light. Where the flare alone is white is invalid."""

    version = 3
    stages = (Stage.LENS,)
    settings_type = FlareSettings
    parameters_type = FlareParameters
    asset_option = "flares"
    level_wording: ClassVar[Mapping[str, str]] = {
        "exposure_stops": "{} of exposure",
    }

    def __init__(self, settings: FlareSettings, library: AssetLibrary) -> None:
        super().__init__(settings, library)
        self._checked = False
        self._photograph = lru_cache(maxsize=3)(self._read_photograph)

    @cached_property
    def _pictures(self) -> Pictures:
        return Pictures("flare", "--flares", self.library.flares)

    def _read_photograph(self, name: str) -> Photograph:
        return prepare(self._pictures.read(name))

    def conditions(self, severity: float) -> tuple[Condition, ...]:
        others = tuple(each for each in super().conditions(severity) if each.name != "brightness_factor")
        brightness = at(self.settings.levels.brightness_factor, severity)
        if self.library.flares:  # A photograph brings its own glare, which only this factor changes.
            return Condition.of("brightness_factor", brightness, "{} the photographed flare"), *others
        return *glare_conditions(brightness, self.settings.glare_at_200_px_linear), *others

    def mask_rule(self) -> MaskRule:
        return MaskRule(glare_at_white=self.settings.invalid_above_linear == WHITE)

    def idle_keys(self) -> dict[str, str]:
        settings = self.settings
        idle = {} if settings.placement == "anywhere" else {"anywhere": "placement: anywhere"}
        if not settings.behind_scene:
            idle["sky_glow_linear"] = "behind_scene: true"
        if self.library.flares:
            return idle | dict.fromkeys(_SIMULATED_KEYS, "simulated flares, so leave out --flares")
        return idle | {"photograph_vivid_share": "--flares"}

    def placed_at(self, scene: Scene, column: float, row: float) -> dict[str, Any]:
        across, down = round((column + 0.5) / scene.shape[1], 4), round((row + 0.5) / scene.shape[0], 4)
        return {
            "placement": "anywhere",
            "anywhere.across_share": [across] * 2,
            "anywhere.down_share": [down] * 2,
        }

    def variants(self) -> tuple[str, ...]:
        if not self._checked:
            check_photographs(self._pictures)
            self._checked = True
        return super().variants()

    def asset_names(self) -> tuple[str, ...]:
        return self._pictures.names

    def assets(self, parameters: FlareParameters) -> tuple[AssetUse, ...]:
        return (self._pictures.use(parameters.source),) if isinstance(parameters.source, str) else ()

    def sample(self, scene: Scene, turn: Turn, rng: Rng) -> FlareParameters:
        settings, names, placing = self.settings, self._pictures.names, rng.fork("place")
        behind = settings.behind_scene
        if settings.placement == "scene":
            (across, down), in_sky = believable_place(scene, placing)
            behind = behind and in_sky
        else:
            behind = behind and shows_what_is_in_front(scene)
            across, down = place_within(scene, settings.anywhere, behind, placing)
        return FlareParameters(
            across=across,
            down=down,
            behind_scene=behind,
            core_share=rng.log_uniform(*settings.core_share),
            stretch=rng.uniform(*settings.stretch_factor),
            turn=rng.uniform(0, 1),
            tint=sample_tint(settings, rng, simulated=not names),
            source=rng.choice(names) if names else self._sample_lens(rng),
        )

    def _sample_lens(self, rng: Rng) -> Lens:
        settings = self.settings
        return Lens(
            pattern=rng.integer(0, settings.pattern_count - 1),
            seed=rng.seed(),
            zoom=rng.uniform(*_ZOOM),
            glare_linear=rng.uniform(*settings.glare_at_200_px_linear),
            falloff_power=rng.uniform(*settings.glare_falloff_power),
            veil_linear=rng.uniform(*settings.veil_linear),
            ray_share=rng.uniform(*settings.ray_share),
            halo_linear=rng.uniform(*settings.halo_linear),
            halo_radius_px=rng.uniform(*_HALO_RADIUS_PX),
            dust_count=rng.integer(*settings.dust_count),
            ghosts=sample_ghosts(settings, rng),
        )

    def render(self, scene: Scene, parameters: FlareParameters, severity: float) -> Frame:
        settings, source, place = self.settings, parameters.source, (parameters.across, parameters.down)
        sky = find_sky(scene) if parameters.behind_scene else NO_SKY
        showing = sun_showing(scene, place) if parameters.behind_scene else 1.0
        brightness = at(settings.levels.brightness_factor, severity)
        layer = overlay.empty_layer(overlay.detailed_grid_shape(scene.shape, _CELL_PX))
        if isinstance(source, str):
            paint_photograph(layer, parameters, self._photograph(source), brightness * showing)
        else:
            centre = (scene.camera.u0 + 0.5) / scene.shape[1], (scene.camera.v0 + 0.5) / scene.shape[0]
            paint_glare(layer, parameters, source, brightness * showing)
            paint_ghosts(layer, parameters, source, centre, brightness * showing)
        stops = at(settings.levels.exposure_stops, severity) * (
            _HIDDEN_DIMMING + (1 - _HIDDEN_DIMMING) * showing
        )
        maps = sky_maps(sky, parameters, brightness)
        layer = overlay.no_finer_than(scene.shape, layer)
        film, invalid = record(scene, stops, layer, maps, sky.hue, parameters.tint, settings)
        return Frame(image=film.image, labels=scene.labels, invalid=invalid, changes=Changes(film=film))


EFFECT = Flare
