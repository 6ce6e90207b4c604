"""Snow's settings and parameters. recipes/effects/snow.yaml explains the keys."""

from typing import Annotated

from pydantic import Field

from corruptions.core.records import Levels, Range, Record, Share
from corruptions.effects.air.night.records import Lamp
from corruptions.effects.air.overcast import Overcast
from corruptions.effects.air.veil import LightShare
from corruptions.effects.glass.rain.records import WetRoad

Depth = Annotated[float, Field(ge=0, le=500)]
Speed = Annotated[float, Field(ge=0, le=60)]
Wind = Annotated[float, Field(ge=-30, le=30)]


class SnowLevels(Record):
    visibility_m: Levels[Annotated[float, Field(ge=20, le=10_000)]]
    lying_mm: Levels[Depth]
    slush_mm: Levels[Depth]
    flakes_count: Levels[Annotated[float, Field(ge=0, le=1000)]]
    onset_share: Levels[Share]


class SnowSettings(Record):
    levels: SnowLevels
    light_share: Range[LightShare]
    flake_mm: Range[Annotated[float, Field(ge=0.5, le=50)]]
    speed_m_per_s: Range[Speed]
    wind_m_per_s: Range[Wind]
    exposure_ms: Annotated[float, Field(ge=0, le=40)]
    bare_trees: bool
    leaf_colour_loss_share: Share
    lamp_factor: Annotated[float, Field(ge=0, le=10)]
    invalid_below_transmission: Annotated[float, Field(ge=0.001, le=0.9)]
    invalid_above_flake_opacity: Annotated[float, Field(ge=0.05, le=0.95)]
    wet_road: WetRoad
    overcast: Overcast


class SnowParameters(Record):
    seed: Annotated[int, Field(ge=0, lt=1 << 31)]  # Of the tracks, the lumps and the flakes.
    light_share: LightShare
    speed_m_per_s: Speed
    wind_m_per_s: Wind
    lamps: tuple[Lamp, ...]
