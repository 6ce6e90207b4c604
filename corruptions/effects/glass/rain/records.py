"""Rain's section of a recipe, and what is drawn for one frame."""

from typing import Annotated, NamedTuple

from pydantic import Field

from corruptions.core.records import Levels, Range, Record, Share
from corruptions.effects.air.overcast import Overcast

MAX_DROPS = 2000

Radius = Annotated[float, Field(ge=5, le=400)]
TrailLength = Annotated[float, Field(ge=0, le=1024)]
Defocus = Annotated[float, Field(ge=0.5, le=20)]
ContactAngle = Annotated[float, Field(ge=5, le=60)]
Amount = Annotated[float, Field(ge=0.5, le=1.2)]


class RainLevels(Record):
    cover_share: Levels[Annotated[float, Field(ge=0, le=0.75)]]
    spray_count: Levels[Annotated[float, Field(ge=0, le=20000)]]
    overcast_share: Levels[Share]
    mist_share: Levels[Share]
    wet_road_share: Levels[Share]


class WetRoad(Record):
    darkening_share: Share
    reflection_share: Share
    puddle_share: Share
    smear_px: Annotated[float, Field(ge=0, le=400)]


class RainSettings(Record):
    levels: RainLevels
    cover_factor: Range[Amount]
    small_radius_px: Range[Radius]
    large_radius_px: Range[Radius]
    large_share: Share
    merged_share: Share
    trailing_share: Share
    trail_length_px: Range[TrailLength]
    contact_angle_deg: Range[ContactAngle]
    defocus_sigma_px: Range[Defocus]
    sky_light_linear: Annotated[float, Field(ge=0, le=10)]
    invalid_above_opacity: Annotated[float, Field(ge=0, lt=1)]
    grade: bool
    overcast: Overcast
    wet_road: WetRoad


class Drop(NamedTuple):
    """Stored as a list of five numbers, since a frame has about a hundred drops."""

    across: Share  # Of the frame's width.
    down: Share  # Of its height.
    radius_px: Radius
    trail_px: TrailLength
    cover_share: Share  # What this drop and all before it cover.


class RainParameters(Record):
    seed: Annotated[int, Field(ge=0, lt=1 << 31)]  # Of the outlines, the spray and the puddles.
    cover_factor: Amount
    contact_angle_deg: ContactAngle
    defocus_sigma_px: Defocus
    drops: Annotated[tuple[Drop, ...], Field(max_length=MAX_DROPS)]  # In the order in which they land.
