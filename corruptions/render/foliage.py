"""Leaves, stems and flowers, made many at a time."""

from dataclasses import replace
from typing import Any

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F64
from corruptions.core.seeding import Rng
from corruptions.render import materials
from corruptions.render.materials import Colour, Material, Tile, dimmed, pick
from corruptions.render.mesh import Part, X, Y, Z
from corruptions.render.shapes import frames, sheet, steps, unit, xyz

UP = np.array([0.0, 1.0, 0.0])

# Half widths from stalk to tip.
OVAL = (0.05, 0.06, 0.62, 0.95, 1.0, 0.85, 0.5, 0.02)
STRAP = (0.55, 0.85, 1.0, 0.9, 0.6, 0.03)
SMALL = (0.1, 1.0, 0.85, 0.05)


def greenery(rng: Rng, *codes: int, gloss: float) -> Material:
    """A blade whose u and v each run from 0 to 1."""
    colour = pick(rng, *codes)
    return Material(
        colour=colour,
        second=(colour[0] * 2.4 + 0.02, colour[1] * 1.9 + 0.02, colour[2] * 1.3),
        figure=Tile("leaf", 1.0, 1.0),
        relief=Tile("swell", 2.0, 2.0),
        relief_m=0.1,
        grain=Tile("cloud", 3.0, 3.0),
        mottle=0.4,
        gloss=gloss,
        roughness=0.32,
        translucency=0.55,
        stains=Tile("cloud", 4.0, 4.0),
        dirt=0.1,
        wear=0.45,
        worn_colour=(0.26, 0.22, 0.04),
    )


def bark(rng: Rng) -> Material:
    return replace(materials.stone(rng, 0x7A6850, 0x5E5040), relief=Tile("drips", 0.3, 0.3), relief_m=0.003)


def whorl(rng: Rng, rise: F64) -> F64:
    """Unit directions a golden angle apart round the vertical, with these slopes."""
    angle = 2.4 * np.arange(len(rise)) + rng.uniform(0, 6) + 0.6 * rng.randoms(len(rise))
    return unit(xyz(exact.cos(angle), rise, exact.sin(angle)))


def scatter(rng: Rng, count: int) -> F64:
    return 2 * rng.randoms(count, 3) - 1


def arcs(starts: Any, directions: F64, lengths: F64, droop: Any, count: int) -> F64:
    """(n, count, 3) paths that set out in these directions and bend under their weight."""
    t = steps(count)[:, None]
    bend = np.reshape(droop, (-1, 1, 1)) * t * t * UP
    return np.reshape(starts, (-1, 1, 3)) + lengths[:, None, None] * (directions[:, None] * t - bend)


def leaves(
    rng: Rng,
    ribs: F64,
    half_width: Any,
    outline: tuple[float, ...],
    material: Material,
    *,
    twist: float = 0.5,
    uneven: float = 0.4,
) -> Part:
    """Folded blades along midribs, which have a point for each width in `outline`. Each has its own shade."""
    count, broad = len(ribs), len(outline) > len(STRAP)
    heading = ribs[:, -1] - ribs[:, 0]
    level = unit(xyz(heading[:, Z], 0.0, -heading[:, X])) + twist * scatter(rng, count)
    across, face = frames(ribs, level[:, None])
    face = face * np.where(face[:, 1:2, Y:Z] < 0, -1.0, 1.0)
    s = steps(5 if broad else 3, -1, 1)[:, None]
    widths = (np.reshape(half_width, (-1, 1)) * np.array(outline))[..., None, None]
    fold = np.abs(s) * (0.55 - 0.25 * np.abs(s))
    grid = ribs[:, :, None] + widths * (across[:, :, None] * s + face[:, :, None] * fold)
    blades = sheet(grid, material, uv=(0.5 + 0.45 * s[:, 0], steps(len(outline))[:, None]))
    each, age = len(outline) * len(s), rng.randoms(count)
    age = age * age
    return blades.marked(
        tone=np.repeat(rng.uniforms(count, 1 - uneven, 1 + uneven), each),
        edge=np.repeat(1.1 * age * age * age * age, each),
    )


def blossoms(rng: Rng, centres: F64, size_m: float, colour: Colour, petals: int) -> Part:
    """A tuft of petals at each centre."""
    petal = replace(
        materials.plain(colour, gloss=0.0), second=dimmed(colour, 0.7), translucency=0.4, dirt=0.0
    )
    count = petals * len(centres)
    directions = whorl(rng, rng.uniforms(count, -0.2, 1.6))
    ribs = arcs(
        np.repeat(centres, petals, axis=0),
        directions,
        rng.uniforms(count, 0.8, 1.1) * size_m,
        -0.2,
        len(SMALL),
    )
    return leaves(rng, ribs, 0.36 * size_m, SMALL, petal)


def fill_box(parts: list[Part], width: float, top: float, depth: float, floor: float) -> list[Part]:
    """Stretch each side of a crown until it fills its box, so that its pot stays round and in the middle."""
    points = np.concatenate([part.points for part in parts])
    low, high = ([float(extreme(points[:, axis])) for axis in range(3)] for extreme in (np.min, np.max))
    out = []
    for part in parts:
        x, y, z = part.points.T
        x, z = (
            v * np.where(v < 0, -half / low[i], half / high[i])
            for v, half, i in ((x, width / 2, X), (z, depth / 2, Z))
        )
        out.append(
            part.shaped(
                xyz(x, np.maximum(floor + (y - floor) * ((top - floor) / (high[Y] - floor)), 0.02), z)
            )
        )
    return out
