"""What props are made of. Colours are linear reflectances."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

from corruptions.core.colour import LINEAR_OF_BYTE
from corruptions.core.seeding import Rng

Colour = tuple[float, float, float]


def rgb(code: int) -> Colour:
    """An sRGB colour such as 0xFF8000, in linear light."""
    red, green, blue = (float(LINEAR_OF_BYTE[code >> shift & 255]) for shift in (16, 8, 0))
    return red, green, blue


def dimmed(colour: Colour, gain: float) -> Colour:
    return min(colour[0] * gain, 0.9), min(colour[1] * gain, 0.9), min(colour[2] * gain, 0.9)


def pick(rng: Rng, *codes: int) -> Colour:
    """One of these sRGB colours, a little off."""
    red, green, blue = dimmed(rgb(rng.choice(codes)), rng.uniform(0.85, 1.1))
    return red * rng.uniform(0.96, 1.04), green, blue * rng.uniform(0.96, 1.04)


@dataclass(frozen=True)
class Tile:
    """A pattern, and the metres that one repeat covers along u and v."""

    name: str
    u_m: float
    v_m: float


class Hide(Protocol):
    """A living surface, which works out its own colour, relief and hair in place of a material's tiles."""

    @property
    def longest_hair_m(self) -> float: ...

    def __call__(self, surface: Any, px_per_m: float) -> Any:
        """A `fragments.Surface` with its normal, tone, polish and hair set."""


@dataclass(frozen=True, kw_only=True)
class Material:
    """A diffuse base under a clear coat, with relief, dirt and worn edges."""

    colour: Colour
    second: Colour  # Where `figure` is 1.
    figure: Tile = Tile("cloud", 0.7, 0.7)
    relief: Tile = Tile("swell", 0.6, 0.6)
    relief_m: float = 0.0
    grain: Tile = Tile("grit", 0.5, 0.5)
    mottle: float = 0.1  # How much `grain` varies the colour.
    gloss: float = 0.3  # 1 reflects as much as glass does.
    roughness: float = 0.5
    metal: float = 0.0
    sheen: float = 0.0  # Fibres catch the light at grazing angles.
    translucency: float = 0.0
    glow: float = 0.0  # Light given off, as a multiple of the colour.
    stains: Tile = Tile("cloud", 1.1, 1.1)
    dirt: float = 0.3
    dirt_colour: Colour = (0.085, 0.065, 0.042)
    wear: float = 0.0
    worn_colour: Colour = (0.3, 0.22, 0.14)
    printed: bool = False  # Shows the prop's artwork, whose metres are the surface's u and v.
    hide: Hide | None = None


def plain(colour: Colour, *, gloss: float = 0.3, roughness: float = 0.5) -> Material:
    return Material(colour=colour, second=dimmed(colour, 0.85), gloss=gloss, roughness=roughness)


def fabric(rng: Rng, *, patterned: float = 0.25) -> Material:
    colour = pick(
        rng,
        0x8A8782,
        0x55575B,
        0xA89A84,
        0x44566C,
        0x56664F,
        0x7C3534,
        0xA07E3E,
        0x6A5546,
        0x3A5F63,
        0xB8B0A0,
        0x94583C,
        0x343D55,
    )
    cloth = Material(
        colour=dimmed(colour, 1.2),
        second=dimmed(colour, 0.75),
        figure=Tile("cloud", 0.8, 0.6),
        relief=Tile("creases", 0.75, 0.75),
        relief_m=rng.uniform(0.008, 0.016),
        grain=Tile("weave", 0.7, 0.7),
        mottle=rng.uniform(0.4, 0.9),
        gloss=0.0,
        sheen=rng.uniform(0.3, 0.9),
        dirt=rng.uniform(0.15, 0.55),
        wear=rng.uniform(0.1, 0.5),
        worn_colour=dimmed(colour, 1.5),
    )
    if not rng.chance(patterned):
        return cloth
    name, size_m = rng.choice((("stripes", 0.34), ("check", 0.42), ("floral", 0.62), ("floral", 0.48)))
    return replace(
        cloth, colour=colour, second=pick(rng, 0xB0A48C, 0x968A74), figure=Tile(name, size_m, size_m)
    )


def leather(rng: Rng) -> Material:
    colour = pick(rng, 0x62402A, 0x845634, 0x33302F, 0x5C2C28, 0x48362A, 0x36483C, 0xB5A68C)
    return Material(
        colour=dimmed(colour, 1.35),
        second=dimmed(colour, 0.55),
        figure=Tile("cloud", 0.6, 0.6),
        relief=Tile("creases", 0.55, 0.55),
        relief_m=rng.uniform(0.006, 0.011),
        mottle=0.3,
        gloss=0.85,
        roughness=rng.uniform(0.3, 0.42),
        dirt=0.2,
        wear=rng.uniform(0.2, 0.6),
        worn_colour=(colour[0] * 1.5 + 0.04, colour[1] * 1.5 + 0.025, colour[2] * 1.5 + 0.012),
    )


def wood(rng: Rng, *codes: int) -> Material:
    """Varnished, with the grain along u."""
    colour = pick(rng, *(codes or (0xA07E5A, 0x7A5A3E, 0x5A402E, 0xBC9E78, 0x744E36, 0x8E6844, 0x503A2C)))
    return Material(
        colour=dimmed(colour, 1.35),
        second=(colour[0] * 0.42, colour[1] * 0.35, colour[2] * 0.3),
        figure=Tile("wood", 1.3, 0.36),
        relief=Tile("wood", 1.3, 0.36),
        relief_m=0.0002,
        mottle=0.35,
        grain=Tile("scuffs", 0.8, 0.8),
        gloss=0.8,
        roughness=rng.uniform(0.22, 0.42),
        dirt=rng.uniform(0.25, 0.55),
        wear=rng.uniform(0.4, 0.75),
        worn_colour=dimmed(colour, 1.9),
    )


def weathered_wood(rng: Rng) -> Material:
    return replace(
        wood(rng, 0x8C7A64, 0x7A5E42, 0x8A8478, 0x96704A, 0x644A36),
        relief_m=0.0009,
        gloss=0.2,
        roughness=0.6,
        mottle=0.4,
        dirt=rng.uniform(0.4, 0.75),
        dirt_colour=(0.06, 0.058, 0.04),
        worn_colour=(0.3, 0.27, 0.22),
    )


def paint(rng: Rng, *codes: int) -> Material:
    """Gloss paint, chipped to something brown at the edges."""
    return replace(
        plain(pick(rng, *codes), gloss=0.7, roughness=0.35),
        relief=Tile("grit", 0.9, 0.9),
        relief_m=0.0003,
        grain=Tile("scuffs", 0.8, 0.8),
        mottle=0.2,
        dirt=rng.uniform(0.2, 0.5),
        wear=rng.uniform(0.35, 0.7),
        worn_colour=pick(rng, 0x6A4830, 0x75604A),
    )


def iron(rng: Rng) -> Material:
    return paint(rng, 0x262728, 0x24302A, 0x38393B)


def metal(colour: Colour = (0.62, 0.63, 0.64), roughness: float = 0.1) -> Material:
    return replace(plain(colour, gloss=1.0, roughness=roughness), metal=0.85, dirt=0.25, relief_m=0.0005)


def glaze(rng: Rng, *codes: int) -> Material:
    """Glazed ceramic or enamel, slightly wavy, with dirty runs."""
    colour = dimmed(rgb(rng.choice(codes)), rng.uniform(1.0, 1.08))
    return Material(
        colour=colour,
        second=dimmed(colour, 0.94),
        relief=Tile("swell", 0.5, 0.5),
        relief_m=0.0016,
        mottle=0.03,
        gloss=1.7,
        roughness=0.07,
        stains=Tile("runs", 1.0, 1.0),
        dirt=rng.uniform(0.12, 0.55),
        dirt_colour=(0.22, 0.16, 0.085),
        wear=rng.uniform(0.0, 0.3),
        worn_colour=(0.12, 0.09, 0.07),
    )


def stone(rng: Rng, *codes: int) -> Material:
    """Concrete, terracotta and the like."""
    colour = pick(rng, *codes)
    return Material(
        colour=dimmed(colour, 1.2),
        second=dimmed(colour, 0.7),
        figure=Tile("cloud", 0.5, 0.4),
        relief=Tile("grit", 0.8, 0.8),
        relief_m=0.0008,
        mottle=0.4,
        gloss=0.15,
        roughness=0.7,
        stains=Tile("runs", 0.7, 0.8),
        dirt=rng.uniform(0.3, 0.65),
        dirt_colour=(0.075, 0.072, 0.05),
        wear=0.45,
        worn_colour=(colour[0] + 0.14, colour[1] + 0.14, colour[2] + 0.12),
    )
