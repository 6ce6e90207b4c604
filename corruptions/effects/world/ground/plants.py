"""Grass and flowers: models of clumps, and the fields that they make. Colours are linear reflectances."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F64
from corruptions.core.seeding import Rng
from corruptions.effects.world.ground.fields import Field, Scatter, Species
from corruptions.render.foliage import SMALL, STRAP, UP, arcs, leaves, scatter, whorl
from corruptions.render.materials import Colour, Material
from corruptions.render.mesh import Part
from corruptions.render.shapes import ellipsoid, frames, tube, unit, xyz

# Each blade, petal or stone brings its own colour.
MATTE = Material(colour=(1.0, 1.0, 1.0), second=(1.0, 1.0, 1.0), gloss=0.0, dirt=0.0, mottle=0.0)
LEAF, _PETAL = replace(MATTE, gloss=0.25, roughness=0.4, translucency=0.6), replace(MATTE, translucency=0.45)
GREENS = ((0.055, 0.14, 0.02), (0.12, 0.23, 0.028), (0.18, 0.29, 0.035), (0.3, 0.37, 0.055))
_STRAWS = ((0.3, 0.33, 0.06), (0.5, 0.42, 0.16), (0.62, 0.55, 0.3))
_WHITE, _GOLD, _BLUE = (0.85, 0.85, 0.88), (0.85, 0.56, 0.006), (0.08, 0.14, 0.8)
_ROUND = (0.15, 0.6, 0.9, 1.05, 1.05, 0.9, 0.55)


def strewn(rng: Rng, count: int, radius_m: float, height_m: Any = 0.0) -> F64:
    """Points on a level disc, thinning towards its rim so that neighbouring discs blend."""
    reach = radius_m * np.sqrt(rng.randoms(count) * rng.uniforms(count, 0.4, 1))
    return whorl(rng, np.zeros(count)) * reach[:, None] + xyz(0.0, height_m, 0.0)


def shades(rng: Rng, count: int, palette: Sequence[Colour], spread: float = 0.2) -> F64:
    """Colours from anywhere along a palette, each up to `spread` lighter or darker."""
    colours, place = np.array(palette), rng.randoms(count) * (len(palette) - 1)
    first = place.astype(np.int64)
    step = colours[np.minimum(first + 1, len(palette) - 1)] - colours[first]
    return (colours[first] + step * (place - first)[:, None]) * rng.uniforms(count, 1 - spread, 1 + spread)[
        :, None
    ]


def tuft(
    rng: Rng, *, count: int, length_m: float, radius_m: float, width_m: float = 0.0055, dry: float = 0.08
) -> list[Part]:
    """Blades that fan out from a few crowns. The share `dry` of them is straw."""
    crowns = count // 14
    crown = np.arange(count) % crowns
    roots = strewn(rng, crowns, radius_m)[crown] + strewn(rng, count, 0.022)
    length = length_m * rng.uniforms(crowns, 0.6, 1.15)[crown] * rng.uniforms(count, 0.5, 1.25)
    rise = rng.uniforms(count, 1.2, 5.0)
    ribs = arcs(roots, whorl(rng, rise), length, 1.3 * rng.randoms(count) / rise, len(STRAP))
    colour = (shades(rng, crowns, GREENS)[crown] + shades(rng, count, GREENS)) / 2
    colour = np.where(rng.randoms(count, 1) < dry, shades(rng, count, _STRAWS), colour)
    blades = leaves(rng, ribs, width_m * rng.uniforms(count, 0.3, 0.65), STRAP, LEAF, twist=0.8, uneven=0.15)
    return [blades.coloured(colour)]


def _stems(
    rng: Rng, count: int, radius_m: float, height_m: tuple[float, float], width_m: float
) -> tuple[F64, Part]:
    directions, length = whorl(rng, rng.uniforms(count, 4, 14)), rng.uniforms(count, *height_m)
    paths = arcs(strewn(rng, count, radius_m), directions, length, 0.05, 5)
    return paths, tube(paths, width_m / 2, LEAF, sides=4).coloured(shades(rng, count, GREENS[2:]))


def _petals(
    rng: Rng, centres: F64, facing: F64, colours: F64, *, each: int, size_m: tuple[float, float], cup: float
) -> Part:
    """Round each centre, a ring of petals of this length and half width, which rise by the slope `cup`."""
    first, second = (axis[:, :1] for axis in frames(np.stack([0 * facing, facing], axis=1), (1.0, 0.0, 0.03)))
    angles = (np.arange(each) + rng.randoms(len(centres), 1))[..., None] * (exact.TAU / each)
    directions = unit(first * exact.cos(angles) + second * exact.sin(angles) + cup * facing[:, None]).reshape(
        -1, 3
    )
    outline, length = _ROUND if cup > 0.3 else SMALL, size_m[0] * rng.uniforms(len(directions), 0.85, 1.15)
    ribs = arcs(np.repeat(centres, each, axis=0), directions, length, -0.6 * cup, len(outline))
    return leaves(rng, ribs, size_m[1], outline, _PETAL, twist=0.25, uneven=0.1).coloured(colours)


def _flowers(
    rng: Rng,
    *,
    height_m: tuple[float, float],
    petal: Sequence[Colour],
    heart: Colour,
    each: int = 14,
    size_m: tuple[float, float] = (0.018, 0.0036),
    cup: float = 0.1,
) -> list[Part]:
    """A few flowers on stems, which lean towards the camera."""
    count = rng.integer(2, 4)
    paths, stems = _stems(rng, count, 0.1, height_m, 0.0022)
    tips, facing = paths[:, -1], unit(UP + 0.6 * scatter(rng, count) + (0, 0, -0.45))
    petals = _petals(rng, tips, facing, shades(rng, count, petal, 0.08), each=each, size_m=size_m, cup=cup)
    hearts = ellipsoid(tips + 0.002 * facing, np.array([0.27, 0.2, 0.27]) * size_m[0], MATTE, sides=6)
    return [stems, petals, hearts.coloured(np.array([heart]))]


def _sprigs(
    rng: Rng, stems: F64, each: int, size_m: tuple[float, float], palette: Sequence[Colour], rise: float = 1.0
) -> Part:
    """Leaves, pods or seeds of this length and half width, which stand off stems between their ends."""
    count = len(stems) * each
    low, high = (np.repeat(stems[:, end], each, axis=0) for end in (0, -1))
    directions, length = whorl(rng, rise * rng.uniforms(count, 0.4, 1.6)), rng.uniforms(count, 0.6, 1.3)
    ribs = arcs(low + (high - low) * rng.randoms(count, 1), directions, size_m[0] * length, 0.3, len(SMALL))
    return leaves(rng, ribs, size_m[1], SMALL, LEAF, uneven=0.0).coloured(shades(rng, count, palette))


def _seed_heads(rng: Rng) -> list[Part]:
    """Flowering grass: thin stems under pale plumes."""
    paths, stems = _stems(rng, 5, 0.08, (0.2, 0.34), 0.0016)
    return [stems, _sprigs(rng, paths[:, 3:], 22, (0.014, 0.0016), _STRAWS, rise=2.5)]


def _rapeseed(rng: Rng) -> list[Part]:
    """Stems under loose heads of four-petalled flowers, with pods and leaves below."""
    heads, count = 8, 8 * 26
    paths, stems = _stems(rng, heads, 0.17, (0.2, 0.52), 0.005)
    outwards = whorl(rng, rng.uniforms(count, -0.6, 1.8))
    reach = np.repeat(rng.uniforms(heads, 0.028, 0.052), count // heads) * rng.uniforms(count, 0.7, 1.15)
    centres = np.repeat(paths[:, -1], count // heads, axis=0) + outwards * reach[:, None]
    centres[:, 1] -= 0.08 * rng.randoms(count) * rng.randoms(count)
    yellow = shades(rng, count, [(0.62, 0.43, 0.003), (0.8, 0.6, 0.012)], 0.12)
    flowers = _petals(rng, centres, unit(outwards + 0.4 * UP), yellow, each=4, size_m=(0.017, 0.007), cup=0.1)
    pods = _sprigs(rng, paths[:, 2:], 9, (0.04, 0.0014), GREENS[1:])
    return [stems, flowers, pods, _sprigs(rng, paths[:, :3], 4, (0.11, 0.011), GREENS[1:])]


_LAWN = partial(tuft, count=340, length_m=0.12, radius_m=0.15, width_m=0.0048)
_TUSSOCK = partial(tuft, count=120, length_m=0.24, radius_m=0.05, dry=0.15)
_LONG_GRASS = partial(tuft, count=230, length_m=0.27, radius_m=0.14, dry=0.14)
_DAISIES = partial(_flowers, height_m=(0.08, 0.13), petal=[_WHITE], heart=_GOLD, size_m=(0.013, 0.0028))
_DANDELIONS = partial(_flowers, height_m=(0.08, 0.15), petal=[_GOLD], heart=_GOLD, each=18)
_OXEYES = partial(_flowers, height_m=(0.18, 0.3), petal=[_WHITE], heart=_GOLD, size_m=(0.021, 0.004))
_CORNFLOWERS = partial(_flowers, height_m=(0.2, 0.32), petal=[_BLUE], heart=(0.1, 0.03, 0.35), cup=0.25)
_POPPIES = partial(
    _flowers,
    height_m=(0.22, 0.38),
    petal=[(0.45, 0.008, 0.005), (0.7, 0.035, 0.008)],
    heart=(0.012, 0.008, 0.012),
    each=4,
    size_m=(0.028, 0.02),
    cup=0.35,
)

GRASS = Field(
    standing_m=0.06,
    soil=0x0A2418,
    clumps=Scatter(
        "grass",
        Species(_LAWN, clumps=6, spacing_m=(0.14, 0.18), rise_m=0.022, sizes=(0.65, 1.15), unevenness=0.12),
        Species(_TUSSOCK, clumps=3, spacing_m=(0.5, 0.35), rise_m=0.02, rarity=(0.5, 1.3), sizes=(0.6, 1.1)),
        Species(_DAISIES, clumps=4, spacing_m=(0.3, 0.25), rise_m=0.012, rarity=(0.6, 2.0)),
        Species(_DANDELIONS, clumps=3, spacing_m=(0.5, 0.4), rise_m=0.02, rarity=(0.8, 2.2)),
        bare=False,
    ),
)
MEADOW = Field(
    standing_m=0.18,
    soil=0x0A2216,
    clumps=Scatter(
        "meadow",
        Species(_LONG_GRASS, clumps=5, spacing_m=(0.27, 0.22), rise_m=0.058, unevenness=0.13),
        Species(_seed_heads, clumps=3, spacing_m=(0.45, 0.35), rise_m=0.06, rarity=(-0.3, 0.5)),
        Species(_POPPIES, clumps=8, spacing_m=(0.26, 0.25), rise_m=0.03, rarity=(-0.6, 0.1), unevenness=0.04),
        Species(_OXEYES, clumps=4, spacing_m=(0.3, 0.25), rise_m=0.03, rarity=(0.3, 1.2), unevenness=0.02),
        Species(_CORNFLOWERS, clumps=3, spacing_m=(0.3, 0.3), rise_m=0.035, rarity=(0.4, 1.6)),
        bare=False,
    ),
)
RAPESEED = Field(
    standing_m=0.3,
    soil=0x082C20,
    clumps=Scatter(
        "rapeseed",
        Species(
            _LONG_GRASS, clumps=2, spacing_m=(0.6, 0.4), rise_m=0.12, rarity=(0.0, 0.5), sizes=(1.1, 1.5)
        ),
        Species(_rapeseed, clumps=6, spacing_m=(0.36, 0.28), rise_m=0.04, sizes=(0.7, 1.25), greening=0.06),
        bare=False,
    ),
)
