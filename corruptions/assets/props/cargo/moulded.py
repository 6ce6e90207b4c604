"""Cargo of hard plastic: crates, buckets, canisters, suitcases and balls."""

import numpy as np

from corruptions.assets.props.cargo.wear import BLACKS, DYES, GREYS, QUARTER, plastic, sticker
from corruptions.assets.props.designs.base import SIDES
from corruptions.core import exact
from corruptions.core.seeding import Rng
from corruptions.render import materials
from corruptions.render.materials import Material
from corruptions.render.mesh import Assembly, Part, X, Y, Z
from corruptions.render.shapes import block, box, circle, curve, lathe, steps, tube, xyz

_GOLDEN_RATIO = 1.618


def crate(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A crate for bottles or fruit: rails and ribs with gaps between."""
    material = plastic(rng, *DYES)
    parts = [block((width - 0.01, 0.012, depth - 0.01), material, (0, 0.006, 0))]
    for_bottles = rng.chance(0.5)
    rails: tuple[tuple[float, float], ...]  # Each from one share of the height to another.
    if for_bottles:
        rails, spacing, rib = ((0.0, 0.1), (0.1, rng.uniform(0.5, 0.66)), (0.86, 1.0)), 0.1, 0.022
    else:
        rails, spacing, rib = (
            ((0.0, 0.1), (0.3, 0.35), (0.58, 0.66), (0.88, 1.0)),
            rng.uniform(0.03, 0.06),
            0.011,
        )
    for quarter in range(4):
        length, z = (depth, -width / 2) if quarter % 2 else (width, -depth / 2)
        side = []
        for low, top in rails:
            thick = 0.024 if low == 0 or top == 1 else 0.008
            size = length, (top - low) * height, thick
            side.append(block(size, material, (0, (top + low) / 2 * height, z + 0.024 - thick / 2)))
        for x in steps(round(length / spacing) + 1, 0.015 - length / 2, length / 2 - 0.015):
            tall = height * (0.98 if abs(x) > 0.2 * length else 0.62)  # Short ribs leave a hand hole.
            half = 0.018 if abs(x) > length / 2 - 0.02 else rib / 2
            side.append(box((x - half, x + half), (0, tall), (z + 0.006, z + 0.022), material))
        if for_bottles and quarter % 2 == 0 and rng.chance(0.6):
            side += sticker(rng, 0.0, 0.34 * height, z - 0.001, 0.4 * length, 0.26 * height)
        parts += [part.turned(Y, quarter * QUARTER) for part in side]
    return Assembly(parts)


def sphere(material: Material, sides: int) -> Part:
    """Of unit diameter."""
    x, z = circle(2 * sides)
    return lathe(np.column_stack([-x, -z])[: sides + 1] / 2, material, sides=2 * sides)


def ball(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A football, whose print is laid round the corners of an icosahedron: as patches, or torn rings."""
    whole = sphere(plastic(rng, 0xDAD8D0, 0xDAD8D0, 0xC4C6C2, 0xC0642C, 0xC8B850), 32)
    is_classic = rng.chance(0.3)
    x, y, z = np.abs((whole if is_classic else whole.rumpled(rng.seed(), 0.13, 0.22)).points.T)
    nearest = (
        np.maximum(np.maximum(x + _GOLDEN_RATIO * y, y + _GOLDEN_RATIO * z), z + _GOLDEN_RATIO * x) / 0.951
    )
    ink = exact.smoothstep(0.93, 0.95, nearest)
    if not is_classic:
        ink *= exact.smoothstep(1.03, 1.0, nearest)
    whole = whole.marked(tone=1 - rng.uniform(0.85, 0.96) * ink)
    whole = whole.shaped(whole.points * width).turned(X, rng.uniform(0, 3)).turned(Z, rng.uniform(0, 3))
    # It gives a little under its own weight.
    return Assembly([whole.moved(y=np.maximum(-0.48 * width - whole.points[:, Y], 0))])


def bucket(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    zinc = materials.metal((0.42, 0.43, 0.44), 0.4)
    wall = zinc if rng.chance(0.15) else plastic(rng, *DYES)
    outside = [(0, 0), (0.7, 0), (0.72, 0.004), (0.74, 0.02), (0.745, 0.04), (0.82, 0.4), (0.895, 0.78)]
    collar = [(0.9, 0.8), (0.95, 0.805), (0.95, 0.83), (0.91, 0.835), (0.912, 0.85), (0.93, 0.935)]
    lip = [(0.93, 0.945), (1, 0.95), (1, 0.99), (0.99, 1), (0.92, 1), (0.91, 0.98), (0.7, 0.04), (0, 0.04)]
    profile = np.array(outside + collar + lip) * (width / 2, height)
    x, z = (ring[:13] * width / 2 for ring in circle(24))
    handle = tube(xyz(z, 0.88 * height + 0.7 * x, 0.92 * x), 0.004, zinc, side=(0.0, 1.0, -0.7), sides=5)
    return Assembly([lathe(profile, wall, sides=32), handle])


def canister(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    material, shoulder = plastic(rng, *DYES, *GREYS[2:], 0x4A5234), 0.86 * height
    body = block((width, shoulder, depth), material, (0, shoulder / 2, 0), radius=0.03, cell_m=0.035)
    x, y, z = body.points.T
    # The spout sits on a sloping shoulder, the sides bulge, and two grooves stiffen them.
    slope = 0.5 * np.maximum(x - 0.12 * width, 0) * exact.smoothstep(0.5 * shoulder, shoulder, y)
    across, up = 2 * x / width, 2 * y / shoulder - 1
    grooves = exact.smoothstep(0.16, 0.0, np.abs(np.abs(up + 0.1) - 0.62))
    body = body.moved(y=-slope, z=z * (0.14 * (1 - across * across) * (1 - up * up) - 0.1 * grooves))
    grip = np.array([(-0.44, 0.78, 0), (-0.42, 0.98, 0), (-0.3, 1, 0), (0.04, 0.98, 0), (0.14, 0.8, 0)])
    cap = lathe([(0.027, 0), (0.027, 0.05), (0.024, 0.054), (0, 0.054)], plastic(rng, *BLACKS, 0x9A2A22))
    parts = [
        body,
        tube(curve(grip * (width, height, 1)), 0.012, material, side=(0.0, 0.0, 1.0), flat=1.4),
        cap.turned(Z, -0.45).moved(0.3 * width, shoulder - 0.1 * width - 0.008),
    ]
    if rng.chance(0.65):
        size = rng.uniform(0.35, 0.5) * width, rng.uniform(0.24, 0.34) * height
        parts += sticker(rng, rng.uniform(-0.1, 0.1) * width, 0.4 * height, -0.57 * depth - 0.009, *size)
    return Assembly(parts)


def suitcase(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A ribbed shell, or a soft case with a pocket, on wheels."""
    is_hard = rng.chance(0.5)
    shell = plastic(rng, *DYES) if is_hard else materials.fabric(rng, patterned=0)
    trim, tall = plastic(rng, *BLACKS), height - 0.04
    body = block((width, tall, depth), shell, radius=0.055, cell_m=0.04)
    x, y, z = body.points.T
    bulge = (1 - 4 * x * x / (width * width)) * (1 - 4 * y * y / (tall * tall))
    ribs = exact.cos(y * rng.uniform(40, 60)) * np.minimum(4 * bulge, 1) * (0.06 * is_hard)
    grip = np.array([(-0.08, -0.01, 0), (-0.06, 0.03, 0), (0.06, 0.035, 0), (0.08, -0.01, 0)])
    parts = [
        body.moved(z=z * (0.18 * bulge + ribs)),
        block((width + 0.004, tall + 0.004, 0.02), trim, radius=0.05, cell_m=0.06),
        tube(curve(grip), 0.009, trim, side=(0.0, 0.0, 1.0), flat=1.6).moved(y=tall / 2),
    ]
    for side in SIDES:
        wheel = lathe([(0, 0), (0.034, 0), (0.034, 0.03), (0, 0.03)], trim, sides=12)
        parts.append(wheel.moved(width / 2 - 0.012, side * (tall / 2 - 0.05) - 0.015, 0.02 - depth / 2))
    if is_hard:
        place = rng.uniform(-0.3, 0.3) * width, rng.uniform(-0.25, 0.25) * tall, -0.63 * depth - 0.004
        return Assembly(parts + sticker(rng, *place, 0.09, 0.06))
    size, place = (0.6 * width, 0.72 * tall, 0.05), (0.1 * width, 0, -0.55 * depth)
    parts.append(block(size, shell, place, radius=0.024, cell_m=0.05))
    parts.append(block((size[0] + 0.012, size[1] + 0.012, 0.012), trim, place, radius=0.005, cell_m=0.05))
    seed = rng.seed()
    return Assembly([part.rumpled(seed, 0.009, 0.11) for part in parts])
