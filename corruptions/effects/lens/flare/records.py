"""Flare's section of a recipe, and what is drawn for one frame."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from corruptions.core.records import Levels, Range, Record, Share

MAX_GHOSTS = 24

Light = Annotated[float, Field(ge=0, le=10)]
CoreShare = Annotated[float, Field(ge=0.0001, le=0.2)]
Falloff = Annotated[float, Field(ge=0.5, le=3)]
Stretch = Annotated[float, Field(ge=0.5, le=2)]
Position = Annotated[float, Field(ge=-2, le=3)]
Tint = Annotated[float, Field(ge=0.01, le=1)]
DustCount = Annotated[int, Field(ge=0, le=500)]
Seed = Annotated[int, Field(ge=0, lt=1 << 31)]


class FlareLevels(Record):
    brightness_factor: Levels[Annotated[float, Field(ge=0, le=100)]]
    exposure_stops: Levels[Annotated[float, Field(ge=-8, le=2)]]


class Anywhere(Record):
    across_share: Range[Position]
    down_share: Range[Position]


class FlareSettings(Record):
    levels: FlareLevels
    placement: Literal["scene", "anywhere"]
    anywhere: Anywhere
    behind_scene: bool
    sky_glow_linear: Light
    core_share: Range[CoreShare]
    stretch_factor: Range[Stretch]
    glare_at_200_px_linear: Range[Light]
    glare_falloff_power: Range[Falloff]
    veil_linear: Range[Light]
    ray_share: Range[Share]
    halo_linear: Range[Light]
    ghost_count: Range[Annotated[int, Field(ge=0, le=MAX_GHOSTS)]]
    ghost_linear: Range[Light]
    dust_count: Range[DustCount]
    colour_temperature_k: Range[Annotated[float, Field(ge=2000, le=12000)]]
    vivid_share: Range[Share]
    photograph_vivid_share: Range[Share]
    pattern_count: Annotated[int, Field(ge=1, le=1000)]
    invalid_above_linear: Annotated[float, Field(ge=0.01, le=100)]


class Ghost(NamedTuple):
    """An image of the iris, reflected between two lens surfaces. Stored as a list of numbers."""

    along: Position  # 1 at the light, 0 at the optical centre and -1 at the light's mirror point.
    radius_px: Annotated[float, Field(ge=1, le=1000)]
    light: Light
    hue: Share
    rim_share: Share  # 0 for an even disc, 1 for a ring.


class Lens(Record):
    """A simulated flare."""

    pattern: Annotated[int, Field(ge=0, lt=1000)]
    seed: Seed  # Of the dust, and of the smears that bend the rays and gather them into fans.
    zoom: Stretch  # Of the pattern.
    glare_linear: Light
    falloff_power: Falloff
    veil_linear: Light
    ray_share: Share
    halo_linear: Light
    halo_radius_px: Annotated[float, Field(ge=10, le=2000)]
    dust_count: DustCount
    ghosts: Annotated[tuple[Ghost, ...], Field(max_length=MAX_GHOSTS)]


class FlareParameters(Record):
    across: Position  # The light's place, in shares of the frame's width and height.
    down: Position
    behind_scene: bool = False  # The sun, which the street may hide. Otherwise nothing hides it.
    core_share: CoreShare
    stretch: Stretch
    turn: Share  # The pattern's rotation, in turns.
    tint: tuple[Tint, Tint, Tint]
    source: Lens | str  # Or the name of a photograph.
