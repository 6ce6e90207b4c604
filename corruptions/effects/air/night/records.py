"""Night's settings, and what is drawn for each frame. recipes/effects/night.yaml explains the keys."""

from typing import Annotated, Literal

from pydantic import Field

from corruptions.core.colour import Tint
from corruptions.core.records import Levels, Range, Record, Share
from corruptions.effects.air.overcast import Overcast

Kind = Literal["street", "wall", "head", "tail", "signal"]
Colour = Literal["sodium", "led", "warm", "xenon", "mercury", "red", "amber", "green"]

# As a camera that is balanced for about 4500 K records them. Sodium is that of ACDC's roads at night.
TINTS: dict[Colour, Tint] = {
    "sodium": (1.85, 0.84, 0.085),
    "led": (0.97, 1.0, 1.08),
    "warm": (1.25, 0.97, 0.58),
    "xenon": (0.92, 0.99, 1.3),
    "mercury": (0.8, 1.07, 0.92),
    "red": (3.0, 0.06, 0.06),
    "amber": (2.2, 0.72, 0.04),
    "green": (0.08, 1.25, 0.85),
}

Lux = Annotated[float, Field(ge=0, le=2000)]
Height = Annotated[float, Field(ge=3, le=15)]
Spacing = Annotated[float, Field(ge=10, le=100)]
Speed = Annotated[float, Field(ge=0, le=40)]
Stops = Annotated[float, Field(ge=-3, le=3)]
Strength = Annotated[float, Field(ge=0, le=4)]


class NightLevels(Record):
    sky_lux: Levels[Annotated[float, Field(ge=0.001, le=2000)]]
    street_lux: Levels[Lux]
    lit_window_share: Levels[Share]
    exposure_ms: Levels[Annotated[float, Field(ge=0, le=100)]]
    noise_steps: Levels[Annotated[float, Field(ge=0, le=12)]]
    onset_share: Levels[Share]


class StreetLamps(Record):
    sodium_share: Share
    height_m: Range[Height]
    spacing_m: Range[Spacing]


class NightSettings(Record):
    levels: NightLevels
    street_lamps: StreetLamps
    beam_lux: Lux
    speed_m_per_s: Range[Speed]
    exposure_stops: Range[Stops]
    bloom_factor: Range[Strength]
    streak_factor: Range[Strength]
    invalid_below_signal_to_noise: Annotated[float, Field(gt=0, le=20)]
    overcast: Overcast


class Lamp(Record):
    """A source of light, which may be hidden or outside the frame."""

    kind: Kind
    colour: Colour
    u: float
    v: float
    distance_m: Annotated[float, Field(ge=-100, le=1000)]  # Along the optical axis; negative behind the car.
    strength: Strength = 1.0  # Over the usual one of its kind.
    rank: Share = 0.0  # A wall lamp is on while `lit_window_share` is above this.


class NightParameters(Record):
    seed: Annotated[int, Field(ge=0, lt=1 << 31)]  # Of the windows and the streaks.
    street_colour: Colour
    lamp_height_m: Height
    lamp_spacing_m: Spacing
    speed_m_per_s: Speed
    exposure_stops: Stops
    bloom_factor: Strength
    streak_factor: Strength
    streak_deg: Annotated[float, Field(ge=0, le=180)]  # Anticlockwise from the horizontal.
    lamps: Annotated[tuple[Lamp, ...], Field(max_length=1000)]
