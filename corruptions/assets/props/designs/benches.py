"""Park and garden benches."""

import math
from dataclasses import replace

from corruptions.assets.props.designs.base import SIDES, Design
from corruptions.core import exact
from corruptions.core.arrays import F64
from corruptions.core.seeding import Rng
from corruptions.render import materials
from corruptions.render.materials import Material
from corruptions.render.mesh import Assembly, Part, X
from corruptions.render.shapes import beam, block, curve, lathe, steps, tube, xyz


def _timber(rng: Rng) -> Material:
    """Bare, varnished, or with paint that is peeling off."""
    bare = materials.weathered_wood(rng)
    if rng.chance(0.3):
        coat = materials.paint(rng, 0x2F5A3E, 0xD6D4CA, 0x7A2C24, 0x35526A)
        return replace(
            coat,
            grain=bare.figure,
            mottle=0.3,
            relief=bare.relief,
            relief_m=0.0005,
            wear=rng.uniform(0.6, 0.95),
        )
    return bare if rng.chance(0.65) else materials.wood(rng, 0x80583A, 0x98724C, 0x64442E)


def _slats(
    rng: Rng, line: F64, count: int, length: float, thick: float, timber: Material, bolts_x: float
) -> list[Part]:
    """Boards laid side by side along a line of (y, z), each a little warped, and bolted near both ends."""
    stops = steps(count + 1, 0, len(line) - 1.000001)
    below = stops.astype(int)
    ends = line[below] + (line[below + 1] - line[below]) * (stops - below)[:, None]
    rise, run = (ends[1:] - ends[:-1]).T
    bolt = lathe([(0.008, 0), (0.005, 0.003), (0, 0.004)], materials.plain((0.04, 0.035, 0.03)), sides=5)
    parts = []
    for (y, z), dy, dz, angle in zip(
        (ends[1:] + ends[:-1]) / 2, rise, run, exact.atan2(rise, run), strict=True
    ):
        slat = block(
            (length, thick, 0.84 * math.sqrt(dy * dy + dz * dz)),
            timber,
            (rng.uniform(-0.005, 0.005), 0, 0),
            radius=0.006,
        )
        pieces = [slat.rumpled(rng.seed(), 0.003, 0.5).marked(tone=rng.uniform(0.75, 1.2))]
        pieces += [bolt.moved(side * bolts_x, thick / 2 + 0.001) for side in SIDES if count < 6]
        parts += [piece.turned(X, -float(angle)).moved(0, y, z) for piece in pieces]
    return parts


def _bar(
    x: float, corners: list[tuple[float, float]], radius: float, material: Material, flat: float
) -> Part:
    """A bent bar through (y, z) corners."""
    return tube(xyz(x, *curve(corners).T), radius, material, flat=flat)


def _cast_iron(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """Scrolled ends, with a few wide boards or many narrow ones that roll over the knee and the top."""
    timber, iron = _timber(rng), materials.iron(rng)
    front, back, x = -depth / 2, depth / 2, width / 2 - rng.choice((0.02, 0.05))
    seat = [(0.44, front + 0.03), (0.435, front + 0.2), (0.415, back - 0.19)]
    rest = [(0.5, back - 0.16), (0.68, back - 0.11), (height, back - 0.03)]
    if rng.chance(0.5):
        parts = _slats(rng, curve(seat), 4, width, 0.032, timber, x) + _slats(
            rng, curve(rest), 3, width, 0.03, timber, x
        )
    else:
        line = [
            (0.39, front + 0.01),
            (0.46, front + 0.06),
            (0.42, front + 0.22),
            (0.41, back - 0.22),
            (0.55, back - 0.15),
            (0.7, back - 0.12),
            (height, back - 0.06),
        ]
        parts = _slats(rng, curve(line), 15, width, 0.024, timber, x)
    bars = (
        [(0, front), (0.03, front + 0.05), (0.16, front + 0.1), (0.32, front + 0.01), (0.41, front + 0.06)],
        [
            (0, back),
            (0.04, back - 0.06),
            (0.25, back - 0.12),
            (0.42, back - 0.17),
            (0.68, back - 0.08),
            (height - 0.02, back - 0.01),
        ],
        [(0.4, front + 0.05), (0.4, front + 0.2), (0.38, back - 0.15)],
        [(0.14, front + 0.08), (0.3, front + 0.18), (0.3, back - 0.22), (0.14, back - 0.09)],
        [
            (0.66, back - 0.1),
            (0.62, 0.02),
            (0.68, front + 0.12),
            (0.62, front),
            (0.53, front + 0.05),
            (0.55, front + 0.13),
            (0.46, front + 0.11),
            (0.41, front + 0.06),
        ],
    )
    for bar in bars:
        piece = _bar(0.0, bar, 0.016, iron, 1.35)
        parts += [piece.moved(side * x) for side in SIDES]
    return Assembly([*parts, tube([(-x, 0.27, 0), (x, 0.27, 0)], 0.008, iron, side=(0, 1, 0))])


def _garden(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """All wood, with upright splats and flat arms."""
    timber = _timber(rng)
    x, front, back = width / 2 - 0.035, 0.04 - depth / 2, depth / 2 - 0.1
    parts = _slats(
        rng, curve([(0.43, front - 0.03), (0.41, 0), (0.42, back - 0.03)]), 6, 2 * x, 0.022, timber, x
    )
    for at in (-x, x):
        parts += [
            block((0.055, 0.62, 0.055), timber, (at, 0.31, front)),
            beam((at, 0, back + 0.03), (at, 0.43, back), 0.055, 0.055, timber),
            beam((at, 0.41, back), (at, height - 0.01, back + 0.07), 0.055, 0.055, timber),
            beam((at, 0.635, front - 0.04), (at, 0.625, back + 0.03), 0.07, 0.03, timber),
            beam((at, 0.37, front), (at, 0.37, back), 0.03, 0.065, timber),
            beam((at, 0.14, front), (at, 0.14, back + 0.02), 0.028, 0.04, timber),
        ]
    crest = block((2 * x, 0.075, 0.032), timber, (0, height - 0.07, back + 0.06), radius=0.008, cell_m=0.12)
    across = crest.points[:, X] / x
    parts += [
        crest.moved(y=rng.choice((0.0, 0.05)) * (1 - across * across) * (crest.points[:, 1] > height - 0.07)),
        block((2 * x, 0.05, 0.03), timber, (0, 0.5, back + 0.012)),
        block((2 * x, 0.065, 0.028), timber, (0, 0.375, front)),
    ]
    splat = beam((0, 0.51, back + 0.012), (0, height - 0.09, back + 0.058), 0.048, 0.015, timber)
    parts += [splat.moved(at) for at in steps(round(width / 0.11), 0.11 - x, x - 0.11)]
    return Assembly([part.marked(tone=rng.uniform(0.85, 1.12)) for part in parts])


def _municipal(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """Thick boards on concrete ends or on bent steel tube."""
    timber = _timber(rng)
    x, front, back = width / 2 - 0.22, -depth / 2, depth / 2
    parts = _slats(rng, curve([(0.45, front), (0.43, back - 0.17)]), 3, width, 0.045, timber, x)
    parts += _slats(
        rng, curve([(0.53, back - 0.16), (height, back - 0.09)]), rng.integer(2, 3), width, 0.04, timber, x
    )
    if rng.chance(0.55):
        concrete = materials.stone(rng, 0x9A978E, 0x86847E)
        foot = block((0.1, 0.41, depth - 0.08), concrete, (0, 0.205, 0), radius=0.018, cell_m=0.07)
        _, y, z = foot.points.T
        end = [
            foot.moved(z=-5.5 * z * y * (0.41 - y)),
            beam((0, 0.3, back - 0.14), (0, height - 0.04, back - 0.04), 0.095, 0.075, concrete),
        ]
    else:
        steel = materials.iron(rng) if rng.chance(0.5) else materials.metal((0.42, 0.43, 0.44), 0.4)
        end = [
            _bar(
                0.0,
                [
                    (0, front + 0.04),
                    (0.3, front + 0.05),
                    (0.4, front + 0.06),
                    (0.4, front + 0.16),
                    (0.385, back - 0.15),
                ],
                0.022,
                steel,
                1.0,
            ),
            _bar(
                0.0,
                [(0, back - 0.02), (0.38, back - 0.16), (0.5, back - 0.13), (height - 0.03, back - 0.055)],
                0.022,
                steel,
                1.0,
            ),
        ]
    return Assembly(parts + [piece.moved(side * x) for side in SIDES for piece in end])


BENCHES = (
    Design(_cast_iron, (1.5, 1.85), (0.8, 0.88), (0.6, 0.68)),
    Design(_garden, (1.25, 1.7), (0.88, 0.96), (0.58, 0.64)),
    Design(_municipal, (1.55, 1.9), (0.8, 0.86), (0.58, 0.64)),
)
