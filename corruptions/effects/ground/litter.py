"""A forest floor and a shingle beach: models of clumps, and the fields that they make."""

from functools import partial

import numpy as np

from corruptions.core.exact import PI, TAU
from corruptions.core.seeding import Rng
from corruptions.effects.ground.fields import Field, Layer, Scatter
from corruptions.effects.ground.plants import GREENS, LEAF, tuft
from corruptions.effects.ground.shapes import (
    Finish,
    Mesh,
    direction,
    joined,
    lumps,
    ribbons,
    rosettes,
    scattered,
    shades,
    spines,
    stalks,
    vectors,
)

_DRY_LEAF = Finish(gloss=0.05, translucency=0.2, speckle=0.16)
_BARK = Finish(gloss=0.02, translucency=0.0, speckle=0.3)
_STONE = Finish(gloss=0.05, translucency=0.0, speckle=0.1)
_AUTUMN = (
    (0.04, 0.022, 0.012), (0.12, 0.06, 0.025), (0.24, 0.13, 0.055), (0.3, 0.08, 0.018), (0.5, 0.19, 0.025),
    (0.42, 0.27, 0.12), (0.7, 0.46, 0.04),
)  # fmt: skip
_ROCKS = (
    (0.04, 0.045, 0.055), (0.12, 0.14, 0.17), (0.26, 0.28, 0.3), (0.6, 0.59, 0.55), (0.36, 0.33, 0.27),
    (0.45, 0.32, 0.16), (0.25, 0.14, 0.08), (0.16, 0.15, 0.13),
)  # fmt: skip
_HALF_MAPLE = (0.78, 0.8, 0.5, 0.82, 0.8, 1.0, 0.72, 0.7, 0.45, 0.66, 0.72, 0.48, 0.42)
_MAPLE = (1.12, *_HALF_MAPLE, 0.15, *_HALF_MAPLE[::-1])
_BEECH = (0.06, 0.62, 0.93, 1.0, 0.82, 0.45, 0.03)


def _fallen_leaves(rng: Rng) -> Mesh:
    """A heap of curled beech and maple leaves."""
    count = 60
    roots = scattered(rng, count, 0.19, rng.uniforms(count, 0.0, 0.035))
    length, curl = rng.uniforms(count, 0.055, 0.095), rng.uniforms(count, -0.9, 1.3)
    curves = spines(
        roots,
        rng.uniforms(count, 0, TAU),
        curl * 0.35 + rng.uniforms(count, -0.15, 0.5),
        curl,
        length,
        len(_BEECH),
    )
    colour = shades(rng, count, _AUTUMN[:-1])
    roll, fold = rng.uniforms(count, -0.7, 0.7), rng.uniforms(count, -0.5, 0.7)
    beech = ribbons(curves, 0.62 * length, _BEECH, (colour, colour * 1.15), _DRY_LEAF, roll=roll, fold=fold)
    count = 9
    centres = scattered(rng, count, 0.19, rng.uniforms(count, 0.025, 0.05))
    colour = shades(rng, count, _AUTUMN[2:])
    facing = (rng.uniforms(count, 0, TAU), rng.uniforms(count, 0.95, 1.5))
    cup = rng.uniforms(count, -0.3, 0.4)
    rings = [
        (0.02, 0.0, colour * (1.1, 1.3, 1.2)),
        (0.55, 0.3 * cup, colour),
        (1.0, cup, colour * (0.9, 0.75, 0.8)),
    ]
    radius = rng.uniforms(count, 0.045, 0.075)
    return joined(beech, rosettes(rng, centres, facing, radius, _MAPLE, rings, _DRY_LEAF, crumple=0.25))


def _branch(rng: Rng) -> Mesh:
    """A fallen branch with a few twigs."""
    heading, length = rng.uniforms(1, -0.9, 0.9) + PI * rng.integer(0, 1), rng.uniforms(1, 0.35, 0.75)
    main = spines(vectors([0], 0.08, -0.03), heading, rng.uniforms(1, 0.05, 0.25), 0.35, length, 9)
    main.points[..., 1:] += (rng.randoms(1, 9, 2) - 0.5) * 0.016
    twigs = spines(
        main.points[0, 2:8:2],
        heading + rng.uniforms(3, -0.9, 0.9),
        rng.uniforms(3, 0, 0.7),
        0.4,
        rng.uniforms(3, 0.08, 0.22),
        4,
    )
    bark = shades(rng, 1, [(0.06, 0.04, 0.025), (0.2, 0.15, 0.1)])
    return joined(stalks(main, rng.uniform(0.012, 0.028), bark, _BARK), stalks(twigs, 0.007, bark, _BARK))


def _fern(rng: Rng) -> Mesh:
    """Arching fronds, each with two rows of toothed leaflets."""
    fronds, joints = 9, 22
    heading = (np.arange(fronds) + rng.randoms(fronds)) * (TAU / fronds)
    length = rng.uniforms(fronds, 0.24, 0.42)
    ribs = spines(
        scattered(rng, fronds, 0.02),
        heading,
        rng.uniforms(fronds, 0.9, 1.45),
        rng.uniforms(fronds, 0.9, 1.7),
        length,
        joints,
    )
    colour, along = shades(rng, fronds, GREENS[:3]) * (1.1, 0.75, 1.2), np.arange(4, joints) / joints
    parts = [stalks(ribs, 0.003, colour, LEAF)]
    roots, green = ribs.points[:, 4:].reshape(-1, 3), np.repeat(colour, joints - 4, axis=0)
    reach = (length[:, None] * (1.02 - along) * (0.2 + along) * 0.62).ravel()
    slope, teeth = ribs.elevation[:, 4:].ravel(), (0.7, 1, 0.6, 0.9, 0.5, 0.7, 0.3, 0.05)
    for side in (-1, 1):
        leaflets = spines(
            roots, np.repeat(heading, joints - 4) + side * 1.35, 0.25 * slope, 0.5, reach, len(teeth)
        )
        parts.append(
            ribbons(
                leaflets,
                0.007 + 0.11 * reach,
                teeth,
                (green, green * 1.3),
                LEAF,
                roll=-side * slope,
                fold=0.1,
            )
        )
    return joined(*parts)


def stones(rng: Rng, *, count: int, radius_m: tuple[float, float], spread_m: float, rings: int) -> Mesh:
    """Worn stones of several rocks, the small ones most common."""
    size = radius_m[0] + (radius_m[1] - radius_m[0]) * rng.randoms(count) * rng.randoms(count)
    radii = size[:, None] * vectors(rng.uniforms(count, 1, 1.4), rng.uniforms(count, 0.5, 0.8), 1.0)
    # A sunflower's spiral keeps them from sinking into each other.
    centres = direction(np.arange(count) * 2.4, 0.0) * spread_m * np.sqrt(np.arange(count) / count)[:, None]
    centres += scattered(rng, count, 0.4 * radius_m[0], size * rng.uniforms(count, 0.2, 0.9))
    return lumps(rng, centres, radii, shades(rng, count, _ROCKS), _STONE, rings=rings, uneven=0.12)


FOREST_FLOOR = Field(
    standing_m=0.05,
    dappling=1.0,
    soil=(30, 18, 10),
    clumps=Scatter(
        Layer(
            model=_fallen_leaves,
            clumps=12,
            crowding_m=0.3,
            unevenness=0.13,
            spacing_m=(0.17, 0.22),
            rise_m=0.022,
            sizes=(0.85, 1.35),
            tints=((1.0, 1.0, 0.95), (0.82, 0.74, 0.76)),
        ),
        Layer(
            model=_branch,
            clumps=6,
            crowding_m=1.2,
            spacing_m=(0.9, 0.8),
            rise_m=0.04,
            rarity=(-0.2, 0.4),
            casts_shadow=True,
            sizes=(0.7, 1.3),
        ),
        Layer(
            model=_fern,
            clumps=4,
            crowding_m=0.45,
            spacing_m=(0.7, 0.45),
            rise_m=0.06,
            rarity=(0.3, 1.0),
            casts_shadow=True,
            tints=((0.95, 0.88, 0.8), (0.62, 0.7, 0.66)),
            sizes=(0.6, 1.2),
            patch_m=2.0,
        ),
        Layer(
            model=partial(tuft, count=70, length_m=0.16, radius_m=0.06, dry=0.2),
            clumps=3,
            crowding_m=0.4,
            spacing_m=(0.3, 0.2),
            rise_m=0.02,
            rarity=(0.6, 1.4),
            casts_shadow=True,
        ),
    ),
)
PEBBLES = Field(
    standing_m=0.04,
    soil=(28, 25, 22),
    clumps=Scatter(
        Layer(
            model=partial(stones, count=34, radius_m=(0.018, 0.055), spread_m=0.16, rings=8),
            clumps=10,
            crowding_m=0.26,
            spacing_m=(0.15, 0.19),
            rise_m=0.017,
            sizes=(0.65, 1.3),
            patch_m=2.0,
            tints=((1.0, 0.97, 0.88), (0.88, 0.88, 0.86)),
        ),
        Layer(
            model=partial(stones, count=1, radius_m=(0.06, 0.16), spread_m=0.0, rings=16),
            clumps=8,
            crowding_m=0.6,
            spacing_m=(0.7, 0.6),
            rise_m=0.04,
            rarity=(0.3, 1.2),
            casts_shadow=True,
            sizes=(0.6, 1.3),
        ),
    ),
)
