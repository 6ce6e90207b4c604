"""Grass and flowers: models of clumps, and the fields that they make. Colours are linear albedos."""

from functools import partial

import numpy as np

from corruptions.core.arrays import F64
from corruptions.core.exact import PI, TAU
from corruptions.core.seeding import Rng
from corruptions.effects.ground.fields import Field, Layer, Scatter
from corruptions.effects.ground.kind import Colour
from corruptions.effects.ground.shapes import (
    Finish,
    Mesh,
    Spines,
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

LEAF = Finish(gloss=0.1, translucency=0.45, speckle=0.0)
PETAL = Finish(gloss=0.0, translucency=0.58, speckle=0.0)
GREENS = ((0.05, 0.15, 0.012), (0.11, 0.26, 0.015), (0.17, 0.33, 0.02), (0.28, 0.4, 0.035))
STRAWS = ((0.3, 0.33, 0.06), (0.5, 0.42, 0.16), (0.62, 0.55, 0.3))
_BLADE = (0.7, 1.0, 0.95, 0.8, 0.5, 0.08)


def tuft(
    rng: Rng, *, count: int, length_m: float, radius_m: float, width_m: float = 0.0055, dry: float = 0.08
) -> Mesh:
    """Blades that fan out from a few crowns. The share `dry` of them is straw."""
    crowns = count // 14
    crown = np.arange(count) % crowns
    roots = scattered(rng, crowns, radius_m)[crown] + scattered(rng, count, 0.022)
    length = length_m * rng.uniforms(crowns, 0.6, 1.15)[crown] * rng.uniforms(count, 0.45, 1.15)
    droop = 2.3 * rng.randoms(count) * rng.randoms(count) + 0.15
    curves = spines(
        roots, rng.uniforms(count, 0, TAU), rng.uniforms(count, 0.95, 1.6), droop, length, len(_BLADE)
    )
    colour = (shades(rng, crowns, GREENS)[crown] + shades(rng, count, GREENS)) / 2
    colour = np.where(rng.randoms(count, 1) < dry, shades(rng, count, STRAWS), colour)
    width, roll = width_m * rng.uniforms(count, 0.6, 1.3), rng.uniforms(count, -0.8, 0.8)
    return ribbons(curves, width, _BLADE, (colour * 0.8, colour * (1.35, 1.2, 1.3)), LEAF, roll=roll)


def _stems(
    rng: Rng, count: int, radius_m: float, height_m: tuple[float, float], width_m: float
) -> tuple[Spines, Mesh]:
    heading, lean = rng.uniforms(count, 0, TAU), rng.uniforms(count, 1.35, 1.65)
    length = rng.uniforms(count, *height_m)
    curves = spines(
        scattered(rng, count, radius_m), heading, lean, rng.uniforms(count, -0.2, 0.45), length, 6
    )
    return curves, stalks(curves, width_m, shades(rng, count, GREENS[2:]), LEAF)


def _skyward(rng: Rng, count: int, lowest: float = 0.5) -> tuple[F64, F64]:
    return rng.uniforms(count, 0, TAU), rng.uniforms(count, lowest, 1.5)


def _seed_heads(rng: Rng) -> Mesh:
    """Flowering grass: thin stems under pale, nodding plumes."""
    count, seeds = 5, 22
    curves, stems = _stems(rng, count, 0.08, (0.17, 0.3), 0.0016)
    back = (curves.points[:, -2] - curves.tips)[:, None] * rng.uniforms(count * seeds, -0.3, 0.9).reshape(
        count, seeds, 1
    )
    roots, total = (curves.tips[:, None] + back).reshape(-1, 3), count * seeds
    spikelets = spines(roots, *_skyward(rng, total, 0.8), 0.3, rng.uniforms(total, 0.008, 0.018), 3)
    colour = shades(rng, total, STRAWS)
    return joined(
        stems,
        ribbons(spikelets, 0.003, (0.3, 1, 0.2), (colour, colour), PETAL, roll=rng.uniforms(total, 0, PI)),
    )


def _daisies(
    rng: Rng, *, petal: Colour, heart: Colour, radius_m: float, height_m: tuple[float, float]
) -> Mesh:
    """A few flat flowers with many rays."""
    count = rng.integer(2, 5)
    curves, stems = _stems(rng, count, 0.09, height_m, 0.002)
    colour, radius = shades(rng, count, [petal], 0.08), radius_m * rng.uniforms(count, 0.75, 1.15)
    facing = (rng.uniforms(count, -3.4, 0.2), rng.uniforms(count, 0.45, 1.35))
    middle = np.array(heart)
    rings = [(0.02, 0.22, middle), (0.3, 0.08, middle), (0.36, 0.03, colour), (1.0, 0.1, colour)]
    return joined(
        stems, rosettes(rng, curves.tips, facing, radius, (1, 0.95, 0.6) * 11, rings, PETAL, crumple=0.15)
    )


def _poppies(rng: Rng) -> Mesh:
    """Two crumpled cups of petals round a dark heart, beside a few buds."""
    count = rng.integer(2, 4)
    curves, stems = _stems(rng, count + 2, 0.11, (0.22, 0.38), 0.0024)
    tips, radius = curves.tips[:count], rng.uniforms(count, 0.024, 0.038)
    facing = (rng.uniforms(count, -4.0, 0.9), rng.uniforms(count, 0.35, 1.4))
    red = shades(rng, count, [(0.45, 0.008, 0.005), (0.8, 0.04, 0.008)], 0.1)
    dark = np.array((0.012, 0.008, 0.012))
    cups = []
    for size, depth in ((1.0, rng.uniforms(count, 0.25, 0.8)), (0.78, rng.uniforms(count, 0.7, 1.2))):
        rings = [
            (0.03, 0.1, dark),
            (0.25, 0.03, dark),
            (0.38, 0.12 * depth, red * 0.7),
            (0.75, 0.5 * depth, red),
            (1.0, depth, red),
        ]
        outline = (0.62, 0.9, 1.0, 1.04, 1.0, 1.05, 0.98, 0.88) * 2
        cups.append(
            rosettes(rng, tips, facing, radius * size, outline, rings, Finish(0.04, 0.6, 0.08), crumple=0.3)
        )
    buds = lumps(
        rng,
        curves.tips[count:],
        np.tile((0.005, 0.009, 0.005), (2, 1)),
        shades(rng, 2, GREENS[2:]),
        LEAF,
        rings=5,
    )
    return joined(stems, *cups, buds)


def _sprigs(
    rng: Rng, curves: Spines, each: int, joints: tuple[int, int], length_m: float, width_m: float
) -> Mesh:
    """Leaves or pods that stand off stems, between two of their joints."""
    count = len(curves.points) * each
    low, high = (np.repeat(curves.points[:, joint], each, axis=0) for joint in joints)
    roots, length = low + (high - low) * rng.randoms(count, 1), length_m * rng.uniforms(count, 0.6, 1.3)
    leaves = spines(
        roots, rng.uniforms(count, 0, TAU), rng.uniforms(count, 0.4, 1.1), rng.randoms(count), length, 4
    )
    colour = shades(rng, count, GREENS[1:])
    return ribbons(
        leaves, width_m, (0.4, 1, 0.8, 0.1), (colour, colour), LEAF, roll=rng.uniforms(count, -0.8, 0.8)
    )


def _rapeseed(rng: Rng) -> Mesh:
    """Stems under loose heads of four-petalled flowers, with buds on top and pods below."""
    heads, each = 8, 30
    curves, stems = _stems(rng, heads, 0.17, (0.2, 0.55), 0.0052)
    count = heads * each
    facing = (rng.uniforms(count, 0, TAU), rng.uniforms(count, -0.5, 1.2))
    reach = np.repeat(rng.uniforms(heads, 0.028, 0.052), each) * rng.uniforms(count, 0.7, 1.15)
    centres = np.repeat(curves.tips, each, axis=0) + direction(*facing) * reach[:, None]
    centres[:, 1] -= 0.08 * rng.randoms(count) * rng.randoms(count)
    yellow = shades(rng, count, [(0.8, 0.62, 0.004), (0.88, 0.76, 0.02)], 0.08)
    rings = [(0.05, -0.2, yellow * (0.75, 0.8, 1)), (1.0, 0.1, yellow)]
    radius = rng.uniforms(count, 0.013, 0.018)
    flowers = rosettes(rng, centres, (facing[0], facing[1] + 0.3), radius, (1, 1, 0.4) * 4, rings, PETAL)
    tops, green = curves.tips + vectors(0, 0.03, 0), shades(rng, heads, [(0.45, 0.5, 0.02)])
    buds = lumps(rng, tops, np.full((heads, 3), 0.008), green, Finish(0, 0.3, 0.25), rings=4)
    return joined(
        stems,
        flowers,
        buds,
        _sprigs(rng, curves, 9, (3, 5), 0.04, 0.0028),
        _sprigs(rng, curves, 4, (0, 3), 0.11, 0.022),
    )


_LUSH = ((1.0, 0.97, 0.9), (0.7, 0.86, 0.85))
_WHITE, _GOLD = (0.85, 0.85, 0.8), (0.85, 0.56, 0.006)
_ONE = ((1.0, 1.0, 1.0), (0.95, 0.95, 0.95))

GRASS = Field(
    standing_m=0.08,
    soil=(24, 36, 10),
    clumps=Scatter(
        Layer(
            model=partial(tuft, count=340, length_m=0.12, radius_m=0.15, width_m=0.0048),
            clumps=8,
            crowding_m=0.2,
            unevenness=0.12,
            spacing_m=(0.14, 0.18),
            rise_m=0.022,
            sizes=(0.65, 1.15),
            patch_m=0.9,
            tints=_LUSH,
        ),
        Layer(
            model=partial(tuft, count=120, length_m=0.24, radius_m=0.05, dry=0.15),
            clumps=4,
            crowding_m=0.4,
            spacing_m=(0.5, 0.35),
            rise_m=0.02,
            rarity=(0.5, 1.3),
            casts_shadow=True,
            sizes=(0.6, 1.1),
            tints=_LUSH,
        ),
        Layer(
            model=partial(_daisies, petal=_WHITE, heart=_GOLD, radius_m=0.013, height_m=(0.08, 0.13)),
            clumps=5,
            crowding_m=1.0,
            spacing_m=(0.3, 0.25),
            rise_m=0.012,
            rarity=(0.6, 2.0),
            tints=_ONE,
        ),
        Layer(
            model=partial(_daisies, petal=_GOLD, heart=_GOLD, radius_m=0.018, height_m=(0.08, 0.15)),
            clumps=4,
            crowding_m=1.0,
            spacing_m=(0.5, 0.4),
            rise_m=0.02,
            rarity=(0.8, 2.2),
            tints=_ONE,
        ),
    ),
)
MEADOW = Field(
    standing_m=0.2,
    soil=(22, 34, 10),
    clumps=Scatter(
        Layer(
            model=partial(tuft, count=230, length_m=0.27, radius_m=0.14, dry=0.14),
            clumps=6,
            crowding_m=0.22,
            unevenness=0.13,
            spacing_m=(0.27, 0.22),
            rise_m=0.058,
            tints=_LUSH,
        ),
        Layer(
            model=_seed_heads,
            clumps=4,
            crowding_m=1.0,
            spacing_m=(0.45, 0.35),
            rise_m=0.06,
            rarity=(-0.3, 0.5),
            sizes=(0.9, 1.3),
        ),
        Layer(
            model=_poppies,
            clumps=12,
            crowding_m=1.0,
            spacing_m=(0.26, 0.25),
            rise_m=0.03,
            rarity=(-0.9, -0.2),
            patch_m=2.2,
            tints=_ONE,
        ),
        Layer(
            model=partial(_daisies, petal=_WHITE, heart=_GOLD, radius_m=0.02, height_m=(0.18, 0.3)),
            clumps=5,
            crowding_m=1.0,
            spacing_m=(0.3, 0.25),
            rise_m=0.03,
            rarity=(0.3, 1.2),
            tints=_ONE,
        ),
        Layer(
            model=partial(
                _daisies,
                petal=(0.08, 0.14, 0.8),
                heart=(0.1, 0.03, 0.35),
                radius_m=0.017,
                height_m=(0.2, 0.32),
            ),
            clumps=4,
            crowding_m=1.0,
            spacing_m=(0.3, 0.3),
            rise_m=0.035,
            rarity=(0.4, 1.6),
            tints=_ONE,
        ),
    ),
)
RAPESEED = Field(
    standing_m=0.28,
    soil=(32, 44, 8),
    clumps=Scatter(
        Layer(
            model=partial(tuft, count=56, length_m=0.5, radius_m=0.1, dry=0.0),
            clumps=3,
            crowding_m=0.4,
            spacing_m=(0.6, 0.4),
            rise_m=0.12,
            rarity=(0.0, 0.5),
        ),
        Layer(
            model=_rapeseed,
            clumps=8,
            crowding_m=0.45,
            spacing_m=(0.36, 0.28),
            rise_m=0.04,
            sizes=(0.7, 1.25),
            patch_m=0.9,
            unevenness=0.04,
            tints=((1.0, 0.98, 1.0), (0.96, 0.96, 0.9)),
        ),
    ),
)
