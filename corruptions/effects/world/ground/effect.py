"""The ground effect: its settings, and the steps from scene to frame."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator, model_validator

from corruptions.assets.library import AssetLibrary, Pictures
from corruptions.assets.textures import Texture, check_textures
from corruptions.core import exact
from corruptions.core.arrays import REFERENCE_WIDTH
from corruptions.core.classes import paved
from corruptions.core.colour import LINEAR_OF_BYTE
from corruptions.core.errors import suggestion
from corruptions.core.records import AssetUse, Levels, MaskRule, Range, Record, Share, at
from corruptions.core.seeding import Rng
from corruptions.effects.base import Effect, Stage, Turn
from corruptions.effects.world.ground import drifts, illumination, litter, plants, rising, water
from corruptions.effects.world.ground.compose import Grading, compose
from corruptions.effects.world.ground.cover import cover_map
from corruptions.effects.world.ground.fill import Fill, Site
from corruptions.effects.world.ground.textures import FlatTexture, ProjectedTexture
from corruptions.effects.world.ground.view import ground_band, view_of
from corruptions.imaging.filters import resize_nearest
from corruptions.scene.scene import Frame, Layout, Scene
from corruptions.sensor.response import before_response

KINDS: dict[str, Fill] = {
    "lagoon": water.LAGOON,
    "grass": plants.GRASS,
    "sand": drifts.SAND,
    "rapeseed": plants.RAPESEED,
    "forest-floor": litter.FOREST_FLOOR,
    "snow": drifts.SNOW,
    "meadow": plants.MEADOW,
    "sea": water.SEA,
    "pebbles": litter.PEBBLES,
    "flood": water.FLOOD,
}
PICTURE = "picture"  # The kind of a frame that shows one of the user's textures.
_CELL_PX = (4, 12)  # Shadows and cover are worked out on cells this many reference pixels tall and wide.

Height = Annotated[float, Field(ge=0, le=0.7)]
Metres = Annotated[float, Field(ge=0.1, le=100)]


def _built_in(kind: str) -> str:
    if kind not in KINDS:
        raise ValueError(f"{kind!r} is not one of {', '.join(KINDS)}{suggestion(kind, KINDS)}")
    return kind


class GroundLevels(Record):
    cover_share: Levels[Share]
    depth_m: Levels[Height]
    shading_share: Levels[Share]
    colour_cast_share: Levels[Share]
    blur_share: Levels[Share]
    saturation_gain: Levels[Annotated[float, Field(ge=0, le=4)]]
    exposure_stops: Levels[Annotated[float, Field(ge=-6, le=6)]]

    @field_validator("cover_share", "depth_m")
    @classmethod
    def _nested(cls, shares: tuple[float, ...]) -> tuple[float, ...]:
        if list(shares) != sorted(shares):
            raise ValueError("a level must cover at least as much as the one before")
        return shares


class GroundSettings(Record):
    """See recipes/effects/ground.yaml."""

    kinds: Annotated[tuple[str, ...], Field(min_length=1)]
    min_ground_share: Share
    patch_size_m: Metres
    terrain_height_m: Range[Height]
    texture_mapping: Literal["flat", "projected"]
    texture_width_m: Metres
    levels: GroundLevels

    @field_validator("kinds")
    @classmethod
    def _known(cls, kinds: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(kinds)) < len(kinds):
            raise ValueError("name each kind once")
        return tuple(map(_built_in, kinds))


class GroundParameters(Record):
    """One frame's ground. The seed fixes every plant, wave and patch, and the frame's colours."""

    kind: str
    seed: Annotated[int, Field(ge=0, lt=1 << 31)]
    texture: str | None = None  # The picture's name, if `kind` is "picture".

    @model_validator(mode="after")
    def _kind_exists(self) -> "GroundParameters":
        if self.texture is None:
            _built_in(self.kind)
        return self


class Ground(Effect[GroundSettings, GroundParameters]):
    """Lay new ground over the street. Labels stay, what it hides is invalid, and no other pixel changes."""

    version = 3
    stages = (Stage.GROUND,)
    settings_type = GroundSettings
    parameters_type = GroundParameters
    needs_labels = True
    asset_option = "textures"
    level_wording: ClassVar[Mapping[str, str]] = {
        "cover_share": "{} of the ground covered",
        "depth_m": "{} of depth",
    }

    def __init__(self, settings: GroundSettings, library: AssetLibrary) -> None:
        super().__init__(settings, library)
        self._texture = lru_cache(maxsize=8)(lambda name: Texture(self._pictures.read(name)))

    @cached_property
    def _pictures(self) -> Pictures:
        return Pictures("texture", "--textures", self.library.textures)

    @cached_property
    def _variants(self) -> tuple[str, ...]:
        check_textures(self._pictures)  # Only planning asks, so this is done once and before any frame.
        return (PICTURE,) if self._pictures.names else self.settings.kinds

    def mask_rule(self) -> MaskRule:
        return MaskRule()

    def idle_keys(self) -> dict[str, str]:
        if not self._pictures.names:
            return dict.fromkeys(("texture_mapping", "texture_width_m"), "--textures")
        flat = self.settings.texture_mapping == "flat"
        return {"kinds": "no --textures"} | (
            {"texture_width_m": "texture_mapping: projected"} if flat else {}
        )

    def variants(self) -> tuple[str, ...]:
        return self._variants

    def asset_names(self) -> tuple[str, ...]:
        return self._pictures.names

    def accepts(self, layout: Layout) -> frozenset[str]:
        pixels = np.count_nonzero(paved(layout.labels))
        enough = pixels > 0 and pixels >= self.settings.min_ground_share * layout.labels.size
        return frozenset(self.variants() if enough else ())

    def assets(self, parameters: GroundParameters) -> tuple[AssetUse, ...]:
        return () if parameters.texture is None else (self._pictures.use(parameters.texture),)

    def sample(self, scene: Scene, turn: Turn, rng: Rng) -> GroundParameters:
        if names := self._pictures.names:
            return GroundParameters(kind=PICTURE, seed=rng.seed(), texture=names[turn.number % len(names)])
        seed = rng.seed()
        return GroundParameters(kind=turn.variant or rng.choice(self.settings.kinds), seed=seed)

    def render(self, scene: Scene, parameters: GroundParameters, severity: float) -> Frame:
        levels, band = self.settings.levels, ground_band(scene)
        share = at(levels.cover_share, severity)
        if band is None or not share:
            return Frame.clean(scene)
        fill, rng = self._fill(parameters), Rng(parameters.seed, "ground")
        view, shading = view_of(scene, band), at(levels.shading_share, severity)
        grid = view.shrunk(*(max(size * scene.scale, 1) for size in _CELL_PX))
        cells = resize_nearest(scene.surfaces[band], grid.shape)
        depth_m = rising.bounded(at(levels.depth_m, severity), view)
        gaps_m, vehicles = illumination.below_things(cells, grid)
        asphalt = illumination.in_band(scene.light.ground_light, scene, band, grid)
        light = rising.raised(
            illumination.daylight(asphalt, gaps_m, vehicles, grid, shading, fill.shadowing), grid, depth_m
        )
        shade = rising.raised(illumination.in_band(scene.light.shade, scene, band, grid), grid, depth_m)
        shrink = max(scene.scale, scene.shape[1] / (2 * REFERENCE_WIDTH), 1)
        site = Site(
            scene=scene,
            band=band,
            view=view.shrunk(shrink, shrink),
            grid=grid,
            rng=rng,
            cover=cover_map(
                rng.fork("cover"), cells, grid, share, self.settings.patch_size_m, fill.standing_m
            ),
            sunlit=scene.light.sunny - shading * shade,
            shore_m=rising.raised(gaps_m, grid, depth_m),
            depth_m=depth_m,
        )
        pixels, swell_m = fill.paint(site)
        if fill.dappling:
            light *= illumination.dapples(site, fill.dappling)
        level_m = rising.surface_level(site, cells, swell_m - fill.standing_m, self.settings.terrain_height_m)
        frame = compose(site, view, fill, pixels, level_m, light, self._grading(scene, severity))
        if not isinstance(fill, water.Water):
            return frame
        weather = replace(scene.weather, open_water=frame.invalid)
        return replace(frame, changes=replace(frame.changes, weather=weather))

    def _grading(self, scene: Scene, severity: float) -> Grading:
        levels, sensor = self.settings.levels, scene.sensor
        day = exact.power(illumination.white_level(scene), at(levels.shading_share, severity))
        white = np.float32(day * exact.power(2.0, at(levels.exposure_stops, severity)))
        # Recording gives the ground all of the cast, so the gains take off what it should not have.
        cast_share = at(levels.colour_cast_share, severity)
        red, green, blue = (cast_share + (1 - cast_share) / cast for cast in sensor.cast)
        blur_share = at(levels.blur_share, severity)
        optics = replace(
            sensor, blur_px=blur_share * sensor.blur_px, sharpening=blur_share * sensor.sharpening
        )
        return Grading(
            light_of_byte=before_response(LINEAR_OF_BYTE * white),
            gains=(red, green, blue),
            saturation=at(levels.saturation_gain, severity),
            line_spread=optics.line_spread(),
        )

    def _fill(self, parameters: GroundParameters) -> Fill:
        if parameters.texture is None:
            return KINDS[parameters.kind]
        texture = self._texture(parameters.texture)
        if self.settings.texture_mapping == "flat":
            return FlatTexture(texture=texture)
        return ProjectedTexture(texture=texture, width_m=self.settings.texture_width_m)
