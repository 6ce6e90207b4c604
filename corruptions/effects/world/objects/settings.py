"""The recipe's settings for inserted objects, and the parameters that are sampled from them."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, field_validator

from corruptions.assets.bank import MAX_HEIGHT_M
from corruptions.core.records import Levels, Range, Record, Share

MAX_OBJECTS = 12
_LEAST_REACH = (0.98, 1.26)  # Enough for the easier and the harder levels to differ from level 3.

# A class names a folder of the dataset.
ClassName = Annotated[str, Field(pattern=r"^\w+([ -]\w+)*$", max_length=64)]
Metres = Annotated[float, Field(ge=0.001, le=MAX_HEIGHT_M)]
Distance = Annotated[float, Field(ge=1, le=1000)]
AskedDistance = Annotated[float, Field(ge=4.5, le=120)]  # From the bonnet to where the road is a few rows.
Pixel = Annotated[float, Field(ge=-1e5, le=1e5)]
Elevation = Annotated[float, Field(ge=15, le=90)]
Seed = Annotated[int, Field(ge=0, lt=1 << 31)]


class Size(Record):
    """How large the members of a class are."""

    height_m: Range[Metres]
    length_m: Metres


@dataclass(frozen=True, kw_only=True)
class Wish:
    """Where a recipe wants its objects, in the terms that `placement` works with."""

    ratios: tuple[float, ...]  # Each level's distance over that of level 3.
    reach: tuple[float, float]  # The free line must run at least from the first such ratio to the second.
    # Level 3 stands within this range of metres if there is one, and else where it has this many pixels.
    distance_m: tuple[float, float] | None = None
    height_px: tuple[float, float] = (1.0, 1.0)
    foot_share: tuple[float, float] | None = None  # Of the frame's width and height. It overrules both.
    max_enlargement: float = math.inf
    partly_hidden_chance: float = 0.0
    ground: Literal["paved", "road", "lane"] = "paved"


class Appearance(Record):
    """The keys of `levels` that do not concern the place."""

    road_likeness: Levels[Share]
    opacity: Levels[Share]


class InsertionSettings(Record):
    """What all effects that insert objects share. Their files in recipes/effects/ explain each key."""

    classes: Annotated[tuple[ClassName, ...], Field(min_length=1)]
    sizes: dict[ClassName, Size]
    objects_per_frame: Range[Annotated[int, Field(ge=1, le=MAX_OBJECTS)]]
    height_m: Range[Annotated[float, Field(ge=0.02, le=MAX_HEIGHT_M)]] | None
    own_lane: bool
    sun_elevation_deg: Range[Elevation]
    shadow_strength: Share
    colour_cast_share: Share
    exposure_stops: Annotated[float, Field(ge=-4, le=4)]
    mask_opacity: Annotated[float, Field(gt=0, lt=1)]
    levels: Appearance

    @field_validator("classes")
    @classmethod
    def _each_once(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(names)) < len(names):
            raise ValueError("it names a class twice")
        return names

    @abstractmethod
    def wish(self) -> Wish: ...


class LevelSettings(Appearance):
    distance_ratio: Levels[Annotated[float, Field(ge=0.25, le=8)]]


class Settings(InsertionSettings):
    """Of `objects` and `controls`, whose levels are ratios of one distance."""

    height_px: Range[Annotated[float, Field(ge=8, le=1000)]]
    distance_m: Range[AskedDistance] | None
    foot_share: tuple[Share, Share] | None
    max_enlargement: Annotated[float, Field(ge=0.25, le=16)]
    partly_hidden_chance: Share
    levels: LevelSettings

    def wish(self) -> Wish:
        ratios = self.levels.distance_ratio
        in_pixels = self.distance_m is None and self.foot_share is None
        # A place that the user states is taken even if it leaves the other levels no room.
        nearest, farthest = _LEAST_REACH if in_pixels else (1.0, 1.0)
        return Wish(
            ratios=ratios,
            reach=(nearest if min(ratios) < 1 else 1.0, farthest if max(ratios) > 1 else 1.0),
            distance_m=self.distance_m,
            height_px=self.height_px,
            foot_share=self.foot_share,
            max_enlargement=self.max_enlargement if in_pixels else math.inf,
            partly_hidden_chance=self.partly_hidden_chance,
            ground="lane" if self.own_lane else "paved",
        )


class Pose(Record):
    """Which asset is inserted, and how it is turned."""

    class_name: ClassName
    origin: Literal["prop", "cut-out", "inpainted"]
    asset: str  # A prop's class, a bank's picture, or '<scene>#<instance>'.
    height_m: Metres
    seed: Seed = 0  # A prop's.
    yaw_rad: Annotated[float, Field(ge=-7, le=7)] = 0.0  # A prop's.
    mirrored: bool = False  # A picture's.
    at_home: bool = False  # An inpainted object in the scene that it was painted into.


class Track(Record):
    """Where an object stands at each level: points of one straight line on the ground."""

    foot_u: Levels[Pixel]
    foot_v: Levels[Pixel]
    distance_m: Levels[Distance]
    asked_m: Distance  # The distance for level 3, had the scene and the picture's size allowed any.


class Placed(Record):
    pose: Pose
    track: Track


class Parameters(Record):
    # Empty only where the objects of a chain's other effects left no room.
    objects: Annotated[tuple[Placed, ...], Field(max_length=MAX_OBJECTS)]
    sun_elevation_deg: Elevation
