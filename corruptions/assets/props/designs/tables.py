"""Dining and café tables."""

from dataclasses import replace

import numpy as np

from corruptions.assets.props.designs.base import SIDES, Design
from corruptions.core import exact
from corruptions.core.arrays import F64
from corruptions.core.seeding import Rng
from corruptions.render import materials
from corruptions.render.materials import Material, Tile, pick
from corruptions.render.mesh import Assembly, Part, X, Y, Z
from corruptions.render.shapes import beam, block, curve, lathe, planar, sheet, steps, tube, xyz

# Radii as shares of the widest, and heights as shares of the whole.
_BALUSTER = (
    (0.4, 0),
    (0.6, 0.04),
    (0.45, 0.08),
    (0.8, 0.11),
    (0.5, 0.14),
    (0.65, 0.35),
    (1.0, 0.66),
    (1.0, 0.76),
    (0.5, 0.83),
    (1.05, 0.88),
    (0.55, 0.92),
    (0.95, 0.97),
    (0.9, 1.0),
)


def _turned(radius: float, height: float, material: Material) -> Part:
    leg = lathe(curve(_BALUSTER, 1) * (radius, height), material, sides=12)
    return replace(leg, marks=leg.marks[:, [1, 0, 2, 3]])  # The grain runs up it.


def _boards(
    rng: Rng, count: int, width: float, depth: float, top: float, thick: float, timber: Material
) -> list[Part]:
    board = block((width, thick, depth / count - 0.002), timber, (0, top - thick / 2, 0), radius=0.007)
    places = (np.arange(count) + 0.5) * depth / count - depth / 2
    return [board.moved(z=z).marked(tone=rng.uniform(0.85, 1.15)) for z in places]


def _legs_and_apron(rng: Rng, x: float, z: float, top: float, material: Material) -> list[Part]:
    if rng.chance(0.55):
        leg = [
            _turned(0.04, top - 0.13, material),
            block((0.072, 0.135, 0.072), material, (0, top - 0.0675, 0)),
        ]
    else:
        post = block((0.065, top, 0.065), material, (0, top / 2, 0))
        taper = rng.choice((0.0, 0.42)) * (post.points[:, Y] / top - 1)
        leg = [post.moved(post.points[:, X] * taper, 0, post.points[:, Z] * taper)]
    parts = [piece.moved(i * x, 0, j * z) for i in SIDES for j in SIDES for piece in leg]
    for side in SIDES:
        parts.append(block((2 * x, 0.1, 0.022), material, (0, top - 0.05, side * (z + 0.012))))
        parts.append(block((0.022, 0.1, 2 * z), material, (side * (x + 0.012), top - 0.05, 0)))
    return parts


def _kitchen(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """Four legs and an apron, perhaps painted, perhaps with a drawer."""
    timber, thick = materials.wood(rng), rng.uniform(0.026, 0.042)
    under = materials.paint(rng, 0xDAD6CA, 0x8A9C94, 0x4A5A68) if rng.chance(0.3) else timber
    parts = _boards(rng, rng.choice((1, 4, 5)), width, depth, height, thick, timber)
    parts += _legs_and_apron(rng, width / 2 - 0.1, depth / 2 - 0.08, height - thick, under)
    if rng.chance(0.5):
        y, z = height - thick - 0.05, 0.055 - depth / 2
        knob = lathe(
            [(0.007, 0), (0.008, 0.015), (0.017, 0.022), (0.012, 0.032), (0, 0.034)],
            materials.metal((0.4, 0.3, 0.14), 0.3),
            sides=8,
        )
        parts += [
            block((0.42, 0.075, 0.02), under, (0, y, z)).marked(tone=0.85),
            knob.turned(X, -exact.PI / 2).moved(0, y, z - 0.01),
        ]
    return Assembly(parts)


def _trestle(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """Weathered planks on crossed legs."""
    timber, x, z = materials.weathered_wood(rng), width / 2 - 0.2, depth / 2 - 0.08
    parts = _boards(rng, 6, width, depth, height, 0.04, timber)
    for at in (-x, x):
        parts += [
            beam(
                (at + 0.02 * side, 0.02, side * z),
                (at + 0.02 * side, height - 0.07, -side * z),
                0.04,
                0.085,
                timber,
            )
            for side in SIDES
        ]
        parts.append(block((0.09, 0.05, depth - 0.06), timber, (at, height - 0.065, 0)))
    return Assembly([*parts, block((2 * x + 0.2, 0.06, 0.045), timber, (0, height / 2 - 0.025, 0))])


def _pedestal(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """Round, on a column with four feet: marble on iron if it is small, and otherwise wood."""
    top = base = materials.wood(rng)
    stout = 1.0
    if width < 0.85:
        top = replace(
            materials.glaze(rng, 0xDEDCD6), second=(0.2, 0.2, 0.21), figure=Tile("marble", 0.8, 0.8)
        )
        base, stout = materials.iron(rng), 0.55
    r = width / 2
    edge = [
        (0, -0.05),
        (r - 0.08, -0.05),
        (r - 0.075, -0.03),
        (r - 0.008, -0.03),
        (r, -0.022),
        (r, -0.007),
        (r - 0.007, 0),
        (r - 0.02, 0),
        (0, 0),
    ]
    slab = planar(lathe(edge, top, sides=48)).moved(y=height)
    toe = curve(
        [
            (0, 0.27, -0.02),
            (0, 0.27, -0.25 * r),
            (0, 0.1, -0.45 * r),
            (0, 0.025, -0.62 * r),
            (0, 0.016, -0.74 * r),
        ]
    )
    foot = tube(toe, steps(len(toe), 0.04 * stout, 0.016), base, flat=0.75)
    parts = [
        slab,
        _turned(0.075 * stout, height - 0.22, base).turned(X, exact.PI).moved(y=height - 0.04),
    ]
    parts.append(lathe([(0, 0.17), (0.06 * stout, 0.19), (0.065 * stout, 0.3), (0.03 * stout, 0.33)], base))
    return Assembly(parts + [foot.turned(Y, (quarter + 0.5) * exact.PI / 2) for quarter in range(4)])


def _laid(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """Under a cloth that hangs in folds, lowest at the corners."""
    white = pick(rng, 0xE0DED6)
    cloth = replace(
        materials.fabric(rng, patterned=0),
        colour=white,
        second=rng.choice((white, pick(rng, 0xA82828, 0x2C4C8C, 0x3C6C44))),
        figure=Tile("check", 0.36, 0.36),
        mottle=0.2,
        relief_m=0.007,
        dirt=0.12,
        wear=0.0,
        sheen=0.2,
    )
    x, z, drop = width / 2 - 0.045, depth / 2 - 0.045, rng.uniform(0.17, 0.24)

    def stations(half: float) -> F64:
        hanging = half + drop * np.array([0.04, 0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 1.0])
        return np.concatenate([-hanging[::-1], steps(25, -half, half), hanging])

    u, v = stations(x), stations(z)[:, None]
    over_x, over_z = u - np.clip(u, -x, x), v - np.clip(v, -z, z)
    over = np.sqrt(over_x * over_x + over_z * over_z) + 1e-9
    folds = exact.sin(23 * u + rng.uniform(0, 6) + 2 * exact.sin(9 * u)) + exact.sin(
        21 * v + rng.uniform(0, 6)
    )
    out = np.minimum(over, 0.01) + over * (0.09 + 0.035 * folds) + 0.1 * np.abs(over_x * over_z) / over
    grid = xyz(
        u - over_x + out * over_x / over,
        height - np.maximum(over - 0.006, 0),
        v - over_z + out * over_z / over,
    )
    return Assembly(
        [
            sheet(grid, cloth, uv=(u, v)),
            *_legs_and_apron(rng, x - 0.06, z - 0.06, height - 0.03, materials.wood(rng)),
        ]
    )


TABLES = (
    Design(_kitchen, (1.15, 1.6), (0.73, 0.78), (0.72, 0.9)),
    Design(_kitchen, (0.85, 1.15), (0.72, 0.76), (0.62, 0.78)),
    Design(_trestle, (1.3, 1.7), (0.72, 0.76), (0.7, 0.82)),
    Design(_pedestal, (0.65, 1.1), (0.72, 0.76), (0.65, 1.1)),
    Design(_laid, (1.0, 1.4), (0.74, 0.77), (0.8, 0.92)),
)
