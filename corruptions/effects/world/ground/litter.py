"""A forest floor and a shingle beach: models of clumps, and the fields that they make."""

from dataclasses import replace
from functools import partial

import numpy as np

from corruptions.core.exact import smoothstep
from corruptions.core.seeding import Rng
from corruptions.effects.world.ground.fields import Field, Scatter, Species
from corruptions.effects.world.ground.plants import GREENS, LEAF, MATTE, shades, strewn, tuft
from corruptions.render.foliage import OVAL, SMALL, UP, arcs, bark, leaves, scatter, whorl
from corruptions.render.materials import Tile
from corruptions.render.mesh import Part, X, Y, Z
from corruptions.render.shapes import ellipsoid, steps, tube, unit, xyz

_DRY_LEAF = replace(
    MATTE,
    second=(0.5, 0.45, 0.4),
    figure=Tile("leaf", 1.0, 1.0),
    grain=Tile("cloud", 2.0, 2.0),
    mottle=1.3,
    gloss=0.15,
    translucency=0.25,
)
_STONE = replace(MATTE, second=(0.6, 0.6, 0.6), figure=Tile("cloud", 0.25, 0.25), mottle=0.9, gloss=0.15)
_AUTUMN = (
    (0.06, 0.03, 0.014),
    (0.17, 0.085, 0.03),
    (0.3, 0.16, 0.06),
    (0.38, 0.11, 0.02),
    (0.5, 0.19, 0.025),
    (0.42, 0.27, 0.12),
    (0.6, 0.38, 0.04),
)
_ROCKS = (
    (0.04, 0.045, 0.055),
    (0.12, 0.14, 0.17),
    (0.26, 0.28, 0.3),
    (0.6, 0.59, 0.55),
    (0.36, 0.33, 0.27),
    (0.42, 0.33, 0.21),
    (0.22, 0.15, 0.11),
    (0.16, 0.15, 0.13),
)


def _fallen_leaves(rng: Rng) -> list[Part]:
    """A heap of curled leaves."""
    count = 70
    roots, length = (
        strewn(rng, count, 0.19, rng.uniforms(count, 0.01, 0.045)),
        rng.uniforms(count, 0.06, 0.12),
    )
    rise = rng.uniforms(count, -0.15, 0.6)
    ribs = arcs(roots, whorl(rng, rise), length, rise * rng.uniforms(count, -0.2, 1.2), len(OVAL))
    return [
        leaves(rng, ribs, 0.29 * length, OVAL, _DRY_LEAF, twist=0.6).coloured(shades(rng, count, _AUTUMN))
    ]


def _branch(rng: Rng) -> list[Part]:
    """A fallen branch with a few twigs."""
    way, wood = unit(xyz(rng.choice((-1, 1)), 0.15, rng.uniform(-1, 1))), bark(rng)
    [limb] = arcs((0.0, 0.07, 0.0), way[None], rng.uniforms(1, 0.35, 0.7), 0.15, 9) + 0.008 * scatter(rng, 9)
    twigs = arcs(
        limb[2:8:2], unit(way + 0.6 * scatter(rng, 3) + 0.4 * UP), rng.uniforms(3, 0.08, 0.22), 0.2, 4
    )
    return [tube(limb, rng.uniform(0.006, 0.014), wood, side=(0, 1, 0)), tube(twigs, 0.0035, wood, sides=4)]


def _fern(rng: Rng) -> list[Part]:
    """Arching fronds, each with two rows of leaflets."""
    fronds, pairs = 9, 20
    length, headings = rng.uniforms(fronds, 0.28, 0.46), whorl(rng, rng.uniforms(fronds, 1.2, 3.5))
    ribs = arcs(strewn(rng, fronds, 0.02), headings, length, rng.uniforms(fronds, 0.3, 0.6), pairs + 4)
    colour, along = shades(rng, fronds, GREENS[:3]) * (1.1, 0.75, 1.2), steps(pairs, 0.15, 1.0)
    reach = (length[:, None] * (1.03 - along) * (0.2 + along) * 0.55).ravel()
    parts = [tube(ribs, 0.0015, LEAF, sides=3).coloured(colour)]
    for side in (-1, 1):
        outwards = unit(side * xyz(headings[:, Z], 0.0, -headings[:, X]) + 0.15 * headings)
        veins = arcs(ribs[:, 4:], np.repeat(outwards, pairs, axis=0), reach, 0.25, len(SMALL))
        parts.append(leaves(rng, veins, 0.003 + 0.06 * reach, SMALL, LEAF, uneven=0.2).coloured(colour))
    return parts


def stones(rng: Rng, *, count: int, radius_m: tuple[float, float], spread_m: float, sides: int) -> list[Part]:
    """Worn stones of several rocks, the small ones most common."""
    size = radius_m[0] + (radius_m[1] - radius_m[0]) * rng.randoms(count) * rng.randoms(count)
    radii = size[:, None] * xyz(rng.uniforms(count, 1, 1.4), rng.uniforms(count, 0.5, 0.8), 1.0)
    # A sunflower's spiral keeps them from sinking into each other.
    centres = whorl(rng, np.zeros(count)) * spread_m * np.sqrt(np.arange(count) / count)[:, None]
    centres[:, Y] = size * rng.uniforms(count, 0.2, 1.0 if count > 1 else 0.4)
    heap = ellipsoid(centres, radii, _STONE, sides=sides).rumpled(
        rng.seed(), 0.3 * size.max(), 1.2 * size.max()
    )
    # Each is dark underneath, where its neighbours and the damp take the light.
    up = (heap.points[:, Y].reshape(count, -1) - centres[:, Y:Z]) / radii[:, Y:Z]
    heap = heap.marked(tone=0.15 + 1.05 * smoothstep(-0.5, 0.6, up.ravel())).coloured(
        shades(rng, count, _ROCKS)
    )
    return [heap.shaped(np.maximum(heap.points, (-1.0, 0.0, -1.0)))]


_SEDGE = partial(tuft, count=70, length_m=0.16, radius_m=0.06, dry=0.2)
_SHINGLE = partial(stones, count=34, radius_m=(0.018, 0.055), spread_m=0.16, sides=12)
_BOULDER = partial(stones, count=1, radius_m=(0.06, 0.16), spread_m=0.0, sides=28)

FOREST_FLOOR = Field(
    standing_m=0.08,
    dappling=1.0,
    soil=0x0A121E,
    clumps=Scatter(
        "forest-floor",
        Species(
            _fallen_leaves,
            clumps=8,
            spacing_m=(0.17, 0.22),
            rise_m=0.022,
            sizes=(0.85, 1.35),
            unevenness=0.13,
            greening=0.04,
        ),
        Species(_branch, clumps=4, spacing_m=(0.9, 0.8), rise_m=0.04, rarity=(-0.2, 0.4), sizes=(0.7, 1.3)),
        Species(_fern, clumps=3, spacing_m=(0.7, 0.45), rise_m=0.06, rarity=(0.3, 1.0), sizes=(0.6, 1.2)),
        Species(_SEDGE, clumps=2, spacing_m=(0.3, 0.2), rise_m=0.02, rarity=(0.6, 1.4)),
    ),
)
PEBBLES = Field(
    standing_m=0.06,
    soil=0x0C0E10,
    clumps=Scatter(
        "pebbles",
        Species(_SHINGLE, clumps=8, spacing_m=(0.15, 0.19), rise_m=0.017, sizes=(0.65, 1.3), greening=0.0),
        Species(
            _BOULDER,
            clumps=6,
            spacing_m=(0.7, 0.6),
            rise_m=0.04,
            rarity=(0.7, 1.5),
            sizes=(0.6, 1.2),
            greening=0.0,
        ),
    ),
)
