"""What a street is made of. Colours are linear reflectances."""

from dataclasses import replace
from functools import partial
from typing import Any

from corruptions.render.materials import Colour, Material, Tile, dimmed


def grey(level: float) -> Colour:
    return level, level, level


def paint(colour: Colour, *, contrast: float = 0.08, **traits: Any) -> Material:
    """A matte surface, whose figure is lighter and darker than its colour by the share `contrast`."""
    lighter, darker = dimmed(colour, 1 + contrast), dimmed(colour, 1 - contrast)
    return replace(Material(colour=darker, second=lighter, gloss=0.0, dirt=0.0), **traits)


mottled = partial(paint, contrast=0.6, figure=Tile("cloud", 2.0, 2.0))
polished = partial(paint, contrast=0.0, mottle=0.0, gloss=1.3, roughness=0.06)
asphalt = partial(
    paint,
    contrast=0.38,
    figure=Tile("lanes", 11.0, 34.0),
    grain=Tile("grit", 1.5, 3.5),
    mottle=0.75,
    stains=Tile("cracks", 13.0, 29.0),
    dirt=0.6,
    dirt_colour=grey(0.03),
)
plaster = partial(
    paint,
    contrast=0.2,
    figure=Tile("cloud", 9.0, 9.0),
    stains=Tile("drips", 9.0, 11.0),
    dirt=0.3,
    dirt_colour=(0.13, 0.12, 0.1),
)
brick = partial(plaster, grain=Tile("blocks", 2.1, 1.36), mottle=0.9)
ashlar = partial(plaster, grain=Tile("blocks", 7.2, 6.7), mottle=0.9)
paving = partial(
    paint, contrast=0.3, figure=Tile("cloud", 5.0, 11.0), grain=Tile("blocks", 3.6, 8.0), mottle=0.8
)
