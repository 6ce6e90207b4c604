"""Bathtubs and toilets."""

from dataclasses import replace

import numpy as np

from corruptions.assets.props.designs.base import SIDES, Design
from corruptions.core import exact
from corruptions.core.seeding import Rng
from corruptions.render import materials
from corruptions.render.materials import Material
from corruptions.render.mesh import Assembly, Part, Vector, X, Y
from corruptions.render.shapes import block, curve, lathe, loft, planar, sheet, tube

_WHITES = (0xF0EEF0, 0xF0EEF0, 0xEEEAE6, 0xEAEAF0, 0xECE4DA)
_BRASS = (0.62, 0.45, 0.2)
_TUB_SIDES = 44
_TAP_M = 0.2  # How far a mixer rises above the rim.


def _mixer(rng: Rng, at: Vector) -> list[Part]:
    """A swan-necked spout between two cross-head taps, pointing along -x."""
    plating = materials.metal(_BRASS) if rng.chance(0.25) else materials.metal()
    neck = curve(
        [(0, 0, 0), (0, 0.15, 0), (-0.03, 0.205, 0), (-0.12, 0.205, 0), (-0.15, 0.15, 0), (-0.15, 0.12, 0)]
    )
    parts = [
        tube(neck, 0.013, plating, side=(0, 0, 1)),
        tube([(0, 0.04, -0.09), (0, 0.04, 0.09)], 0.016, plating),
    ]
    body = lathe(
        [
            (0.027, -0.03),
            (0.025, 0.01),
            (0.016, 0.02),
            (0.021, 0.06),
            (0.009, 0.08),
            (0.012, 0.11),
            (0, 0.115),
        ],
        plating,
        sides=10,
    )
    cross = tube(
        [[(-0.035, 0.1, -0.01), (0.035, 0.1, 0.01)], [(0.01, 0.1, -0.035), (-0.01, 0.1, 0.035)]],
        0.007,
        plating,
        side=(0, 1, 0),
    )
    parts += [piece.moved(z=0.09 * side) for side in SIDES for piece in (body, cross)]
    return [part.moved(*at) for part in parts]


def _shell(
    outline: list[tuple[float, float]],
    width: float,
    depth: float,
    material: Material,
    square: float,
    *,
    sloped: bool = True,
) -> Part:
    """A tub's wall through (y, inset from the rim) pairs. Its foot end slopes more than its sides."""
    y, inset = curve(outline).T
    rings = np.stack([y, np.maximum(depth / 2 - inset, 0), np.maximum(depth / 2 - inset, 0), 0 * y], axis=1)
    part = loft(rings, material, square=square, sides=_TUB_SIDES)
    x = part.points[:, X]
    insets = np.repeat(inset, len(x) // len(inset))
    stretch = (width - depth) / 2 - sloped * np.where(x < 0, 1.1, 0.3) * np.minimum(insets, 0.2)
    straight = part.moved(
        x=stretch * exact.clamp(x / (0.55 * np.maximum(depth / 2 - insets, 0.01)), -1.0, 1.0)
    )
    marks = part.marks * (1.7, 1, 1, 1)
    return replace(straight, marks=marks)


def _basin(rim: float, lip: float, floor: float) -> list[tuple[float, float]]:
    """The inside, from the rim down."""
    return [
        (rim, lip - 0.02),
        (rim, lip),
        (rim - 0.04, lip + 0.01),
        (floor + 0.08, lip + 0.06),
        (floor, lip + 0.12),
        (floor, 1.0),
    ]


def _claw(material: Material) -> list[Part]:
    """A ball-and-claw foot that reaches towards -z."""
    shin = curve(
        [
            (0, 0.24, 0.06, 0.04),
            (0, 0.18, 0.0, 0.05),
            (0, 0.1, -0.005, 0.022),
            (0, 0.05, -0.03, 0.018),
            (0, 0.03, -0.04, 0.026),
        ]
    )
    ball = lathe([(0.012, 0), (0.03, 0.012), (0.035, 0.03), (0.026, 0.052), (0.0, 0.06)], material, sides=10)
    return [tube(shin[:, :3], shin[:, 3], material, flat=1.3, sides=12), ball.moved(z=-0.042)]


def _roll_top(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """Cast iron on claw feet, sometimes painted outside, sometimes with one end raised."""
    enamel, rim = materials.glaze(rng, *_WHITES), height - _TAP_M
    outside = replace(enamel, dirt=enamel.dirt + 0.15, roughness=0.2)
    if rng.chance(0.35):
        outside = replace(materials.paint(rng, 0x2A2D30, 0x3E5668, 0x6E8878, 0x6C2C2A), roughness=0.25)
    wall = [(0.12, 1.0), (0.12, 0.2), (0.16, 0.11), (0.32, 0.065), (rim - 0.06, 0.045), (rim - 0.03, 0.035)]
    roll = [
        (rim - 0.035, 0.045),
        (rim - 0.055, 0.01),
        (rim - 0.028, -0.008),
        (rim, 0.008),
        *_basin(rim, 0.06, 0.17),
    ]
    slipper, parts = rng.choice((0.0, 0.0, 0.16)), []
    for shell in (_shell(wall, width, depth, outside, 0.1), _shell(roll, width, depth, enamel, 0.1)):
        x, y, _ = shell.points.T
        rise = slipper * exact.smoothstep(0.1 * width, -0.5 * width, x) * exact.smoothstep(0.2, rim - 0.06, y)
        parts.append(shell.moved(y=rise).marked(edge=y > rim - 0.05))
    claw = _claw(
        rng.choice(
            (materials.metal(_BRASS, 0.3), materials.metal(roughness=0.2), materials.iron(rng), enamel)
        )
    )
    for x, outward in ((0.42 - width / 2, 0.5), (width / 2 - 0.32, -0.5)):
        for side, angle in ((-1, outward), (1, exact.PI - outward)):
            parts += [piece.turned(Y, angle).moved(x, 0, side * (depth / 2 - 0.135)) for piece in claw]
    return Assembly(parts + _mixer(rng, (width / 2 - 0.04, rim, 0)))


def _freestanding(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A thin-lipped oval on a plinth."""
    acrylic, rim, waist = materials.glaze(rng, *_WHITES), height - _TAP_M, rng.uniform(0.05, 0.085)
    wall = [
        (0, 0.12),
        (0.035, 0.12),
        (0.04, 0.135),
        (0.07, 0.115),
        (0.28, waist),
        (rim - 0.05, 0.03),
        (rim - 0.035, 0.0),
        (rim, 0.0),
    ]
    shell = _shell(wall + _basin(rim, 0.05, 0.1), width, depth, acrylic, rng.uniform(0.0, 0.3))
    x, y, _ = shell.points.T
    sheer = rng.uniform(0.0, 0.3) * x * x / (width * width) * y / rim
    return Assembly(
        [shell.moved(y=sheer), *_mixer(rng, (width / 2 - 0.035, rim + float(sheer.max()) - 0.01, 0))]
    )


def _torn_out(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A built-in steel tub without its panel: a square flange, a bare underside and a cradle."""
    enamel, rim = materials.glaze(rng, *_WHITES), height - _TAP_M
    bare = replace(
        materials.glaze(rng, 0xD8D8D2, 0xC4C6C2, 0xE0DED6), roughness=0.3, dirt=rng.uniform(0.3, 0.6)
    )
    wall = [(0.11, 1.0), (0.11, 0.2), (0.14, 0.12), (0.3, 0.085), (rim - 0.05, 0.07), (rim - 0.01, 0.06)]
    flange = [(rim - 0.045, 0.0), (rim - 0.01, 0.0), (rim, 0.0), (rim, 0.02), (rim, 0.05)]
    outer, inner = (
        _shell(flange, width, depth, enamel, 0.8, sloped=False),
        _shell(_basin(rim, 0.085, 0.15), width, depth, enamel, 0.3),
    )
    ring = _TUB_SIDES + 1
    deck = planar(sheet(np.stack([outer.points[-ring:], inner.points[:ring]]), enamel, closed=True))
    parts = [_shell(wall, width, depth, bare, 0.3), outer.marked(edge=0.8), deck, inner]
    steel = materials.metal((0.4, 0.4, 0.4), 0.4)
    for x in (0.5 - width / 2, width / 2 - 0.38):
        parts.append(block((0.04, 0.03, depth - 0.2), steel, (x, 0.11, 0)))
        foot = lathe([(0.03, 0), (0.03, 0.012), (0.009, 0.016), (0.009, 0.14)], steel, sides=8)
        parts += [foot.moved(x, 0, side * (depth / 2 - 0.13)) for side in SIDES]
    return Assembly(parts + _mixer(rng, (width / 2 - 0.05, rim, 0)))


def _seat(
    rng: Rng, china: Material, half_width: float, half_depth: float, square: float, lid_m: float
) -> list[Part]:
    """Seat and lid, hinged at the origin. The lid stands open if `lid_m`, the room for it, is enough."""
    material = replace(china, roughness=0.2, dirt=0.1)
    if rng.chance(0.3):
        material = (
            materials.wood(rng)
            if rng.chance(0.6)
            else materials.plain((0.015, 0.015, 0.016), gloss=1.0, roughness=0.2)
        )

    def oval(outline: list[tuple[float, float]]) -> Part:
        rings = [
            (y, max(half_width - inset, 0), max(half_depth - inset, 0), -half_depth)
            for y, inset in curve(outline, 1)
        ]
        return planar(loft(rings, material, square=square))

    ring = oval(
        [
            (0.004, 0.06),
            (0.004, 0.004),
            (0.016, -0.004),
            (0.027, 0.012),
            (0.027, 0.05),
            (0.015, 0.068),
            (0.004, 0.06),
        ]
    )
    lid = oval(
        [(0.008, 1.0), (0.008, 0.025), (0.0, 0.018), (0.0, 0.0), (0.016, 0.0), (0.022, 0.04), (0.025, 1.0)]
    )
    hinges = tube(
        [[(x - 0.02, 0.025, -0.012), (x + 0.02, 0.025, -0.012)] for x in (-0.075, 0.075)],
        0.013,
        materials.metal(),
        side=(0, 1, 0),
    )
    return [ring, hinges, lid.turned(X, 1.62 if lid_m > 2 * half_depth else 0.0).moved(0, 0.032, -0.012)]


def _cistern(rng: Rng, china: Material, width: float, floor: float, top: float, back: float) -> list[Part]:
    radius, taper = rng.uniform(0.025, 0.055), rng.uniform(0.04, 0.16)
    tank = block((width - 0.02, top - 0.035 - floor, 0.175), china, radius=radius, cell_m=0.06)
    x, y, _ = tank.points.T
    tank = tank.moved(x * taper * (y / (top - floor) - 0.5), 0, 0.35 * (x * x - 0.03))
    lid = block((width, 0.04, 0.195), china, radius=0.016, cell_m=0.05)
    lid = lid.moved(z=0.35 * (lid.points[:, X] * lid.points[:, X] - 0.03))
    chrome, z = materials.metal(), back - 0.1
    flush = lathe([(0.026, -0.01), (0.026, 0.006), (0.02, 0.009), (0, 0.009)], chrome).moved(
        0, top - 0.008, z
    )
    if rng.chance(0.5):
        path = [(0.055, 0, 0.02), (0.055, 0, -0.018), (0.07, -0.002, -0.024), (0.13, -0.012, -0.026)]
        flush = tube(path, [0.015, 0.012, 0.007, 0.01], chrome, side=(0, 1, 0)).moved(
            -width / 2, top - 0.1, z - 0.09
        )
    return [tank.moved(0, (top - 0.02 + floor) / 2, z), lid.moved(0, top - 0.028, z), flush]


def _toilet(rng: Rng, width: float, height: float, depth: float, *, skirted: bool) -> Assembly:
    """Close-coupled. One taller than any cistern has its lid up."""
    china = materials.glaze(rng, *_WHITES, *_WHITES, 0xC2D2DA, 0xE0C8C0)
    rim, half_width, half_depth = 0.4, 0.182, 0.222
    centre, square = half_depth - depth / 2, rng.uniform(0.08, 0.18) if skirted else 0.05
    # Rings of height, half width, half depth and offset from the bowl's centre.
    if skirted:
        outside = [
            (0, 0.125, 0.25, 0.13),
            (0.02, 0.125, 0.25, 0.13),
            (0.2, 0.145, 0.26, 0.09),
            (0.33, 0.18, 0.25, 0.03),
        ]
    else:
        outside = [
            (0, 0.12, 0.24, 0.15),
            (0.03, 0.12, 0.24, 0.15),
            (0.04, 0.1, 0.22, 0.15),
            (0.15, 0.088, 0.19, 0.15),
            (0.23, 0.135, 0.215, 0.085),
            (0.31, 0.172, 0.225, 0.025),
            (0.35, 0.17, 0.21, 0.0),
            (0.355, 0.183, 0.223, 0.0),
        ]
    inside = [
        (rim - 0.015, 0.184, 0.224, 0),
        (rim, 0.18, 0.22, 0),
        (rim, 0.135, 0.175, 0),
        (0.35, 0.135, 0.175, 0),
        (0.24, 0.08, 0.1, 0.02),
        (0.22, 0, 0, 0.02),
    ]
    parts = [
        loft(curve(outside + inside) + np.array([0, 0, 0, centre]), china, square=square),
        block((0.25, 0.09, 0.3), china, (0, rim - 0.045, depth / 2 - 0.17), radius=0.03, cell_m=0.1),
    ]
    if skirted:
        parts.append(
            block(
                (0.235, rim - 0.02, 0.36),
                china,
                (0, rim / 2 - 0.01, depth / 2 - 0.2),
                radius=0.03,
                cell_m=0.1,
            )
        )
    else:
        trap = curve(
            [
                (0, 0.1, centre + 0.06),
                (0, 0.14, centre + 0.16),
                (0, 0.3, centre + 0.22),
                (0, 0.27, centre + 0.36),
                (0, 0.1, centre + 0.33),
                (0, 0.01, centre + 0.3),
            ]
        )
        parts.append(tube(trap, 0.052, china, flat=1.9, sides=14))
        cap = lathe([(0.015, 0), (0.013, 0.015), (0, 0.022)], china, sides=8)
        parts += [cap.moved(side * 0.105, 0.03, centre + 0.16) for side in SIDES]
    seat = _seat(rng, china, half_width + 0.003, half_depth, square, height - rim)
    parts += [part.moved(0, rim, centre + half_depth - 0.004) for part in seat]
    top = height if height - rim <= 2 * half_depth else rng.uniform(0.76, 0.82)
    return Assembly(parts + _cistern(rng, china, width, rim, top, depth / 2))


def _pedestal_toilet(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    return _toilet(rng, width, height, depth, skirted=False)


def _skirted_toilet(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    return _toilet(rng, width, height, depth, skirted=True)


_LID_DOWN, _LID_UP = (0.76, 0.83), (0.87, 0.88)

BATHTUBS = (
    Design(_roll_top, (1.5, 1.75), (0.78, 0.84), (0.72, 0.78)),
    Design(_roll_top, (1.35, 1.55), (0.76, 0.82), (0.68, 0.74)),
    Design(_freestanding, (1.5, 1.75), (0.76, 0.82), (0.72, 0.8)),
    Design(_torn_out, (1.5, 1.7), (0.72, 0.76), (0.7, 0.75)),
)
TOILETS = (
    Design(_pedestal_toilet, (0.4, 0.48), _LID_DOWN, (0.68, 0.72)),
    Design(_pedestal_toilet, (0.42, 0.48), _LID_UP, (0.68, 0.72)),
    Design(_skirted_toilet, (0.38, 0.41), _LID_DOWN, (0.67, 0.7)),
    Design(_skirted_toilet, (0.38, 0.42), _LID_UP, (0.67, 0.7)),
)
