"""Cargo of hard plastic or sheet steel: balls, buckets and canisters."""

import numpy as np

from corruptions.assets.props.cargo.labels import ACROSS, UP, label, sticker
from corruptions.assets.props.cargo.wear import BLACKS, DYES, GREYS, blotched, plastic
from corruptions.core import exact
from corruptions.core.arrays import F64
from corruptions.core.seeding import Rng
from corruptions.render import materials
from corruptions.render.materials import Material, pick
from corruptions.render.mesh import Assembly, Part, X, Y, Z
from corruptions.render.shapes import block, circle, curve, lathe, tube, xyz

_GOLDEN_RATIO = 1.618


def sphere(material: Material, sides: int) -> Part:
    """Of unit diameter."""
    x, z = circle(2 * sides)
    return lathe(np.column_stack([-x, -z])[: sides + 1] / 2, material, sides=2 * sides)


def _panels(points: F64) -> F64:
    """For points of a ball of unit diameter: 1 at the corners of an icosahedron, and 0.8 between them."""
    x, y, z = np.abs(points.T)
    nearest = np.maximum(np.maximum(x + _GOLDEN_RATIO * y, y + _GOLDEN_RATIO * z), z + _GOLDEN_RATIO * x)
    return nearest / 0.951


def ball(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A scuffed football with patches or rings of two inks, or a basketball."""
    whole, kind = sphere(plastic(rng, 0xF0F0F0), 24), rng.random()
    leather = pick(rng, 0xC8C6BE, 0xB4B6B2, 0x989A98, 0xA09850, 0x44587C)
    inks = [exact.smoothstep(0.93, 0.95, _panels(whole.points))]
    if kind < 0.12:
        x, y, z = np.abs(whole.points.T)
        leather = pick(rng, 0x9C5430, 0x744430)
        inks = [exact.smoothstep(0.03, 0.008, np.minimum(np.minimum(x, y), np.abs(z - 0.3)))]
    elif kind > 0.3:
        panels = _panels(whole.rumpled(rng.seed(), rng.uniform(0.03, 0.09), 0.2).points)
        ring, half = rng.uniform(0.86, 0.93), rng.uniform(0.025, 0.045)
        inks = [exact.smoothstep(half, 0.0, np.abs(panels - ring)), exact.smoothstep(0.94, 1.0, panels)]
    colours = np.full(whole.points.shape, leather)
    for ink, codes in zip(inks, (BLACKS, DYES), strict=False):
        colours += ink[:, None] * (np.array(pick(rng, *codes)) - colours)
    whole = blotched(rng, whole.coloured(colours).shaped(whole.points * width), 0.3, 0.05)
    whole = whole.turned(X, rng.uniform(0, 3)).turned(Z, rng.uniform(0, 3))
    # It gives a little under its own weight.
    return Assembly([whole.moved(y=np.maximum(-0.48 * width - whole.points[:, Y], 0))])


def _wrapped(rng: Rng, radii: tuple[float, float], y: tuple[float, float]) -> Part:
    """A label round part of a cone, which has these radii at these heights."""
    angles, up = rng.uniform(0, exact.TAU) + rng.uniform(2.0, 4.0) * ACROSS[0], UP + 0.5
    radius = radii[0] + (radii[1] - radii[0]) * up + 0.003
    return label(rng, xyz(radius * exact.sin(angles), y[0] + (y[1] - y[0]) * up, -radius * exact.cos(angles)))


def bucket(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A builder's bucket, or a paint tub with a lid and a label."""
    zinc, is_tub = materials.metal((0.26, 0.27, 0.28), 0.45), rng.chance(0.25)
    wall = plastic(rng, *GREYS[1:]) if is_tub else zinc if rng.chance(0.12) else plastic(rng, *BLACKS, *DYES)
    foot, ring = rng.uniform(0.66, 0.84), rng.uniform(0.68, 0.84)  # Shares of the radius and the height.
    waist = foot + (0.92 - foot) * ring
    outside = [(0, 0.02), (foot - 0.06, 0.02), (foot - 0.04, 0), (foot, 0.01), (foot + 0.005, 0.04)]
    outside += [((foot + waist) / 2, ring / 2), (waist, ring - 0.02), (waist, ring)]
    collar = [(0.96, ring + 0.005), (0.96, ring + 0.03), (waist + 0.01, ring + 0.035), (0.93, 0.935)]
    lip = [(0.93, 0.945), (1, 0.95), (1, 0.99), (0.99, 1), (0.92, 1), (0.91, 0.98)]
    inside = [(0, 0.98)] if is_tub else [(foot - 0.03, 0.05), (0, 0.05)]
    parts = [lathe(np.array(outside + collar + lip + inside) * (width / 2, height), wall, sides=28)]
    x, z = (around[:13] * width / 2 for around in circle(24))
    droop, wire = rng.uniform(0.4, 1.1), zinc if rng.chance(0.5) else plastic(rng, *BLACKS)
    path = xyz(z, 0.88 * height + droop * x, 0.95 * x)
    parts.append(tube(path, 0.003, wire, side=(0.0, 1.0, -0.7), sides=5))
    if is_tub or rng.chance(0.2):
        low, top = rng.uniform(0.08, 0.25), ring - rng.uniform(0.04, 0.2)
        low_m, top_m = ((foot + (0.92 - foot) * share) * width / 2 for share in (low, top))
        parts.append(_wrapped(rng, (low_m, top_m), (low * height, top * height)))
    return Assembly(parts)


def gas_bottle(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """With a foot ring, a weld round its waist, and a valve inside a guard."""
    steel, radius = materials.paint(rng, 0x84888A, 0x606468, 0x7C3028, 0x34486C), width / 2
    foot = [
        (0, 0.05),
        (0.76, 0.05),
        (0.8, 0),
        (0.8, 0.07),
        (0.7, 0.07),
        (0.92, 0.11),
        (1, 0.18),
        (1, 0.4),
        (1.02, 0.41),
        (1, 0.42),
    ]
    shoulder = [(1, 0.62), (0.92, 0.71), (0.68, 0.78), (0.2, 0.81), (0.1, 0.82), (0.1, 0.88)]
    valve = lathe(
        np.array([(0.1, 0.86), (0.24, 0.9), (0.24, 0.94), (0, 0.95)]) * (radius, height), plastic(rng, *DYES)
    )
    x, z = (around[2:19] * 0.6 * radius for around in circle(20))
    posts = xyz(x[::8, None], np.array([0.78, 0.98]) * height, z[::8, None])
    return Assembly(
        [
            lathe(np.array(foot + shoulder) * (radius, height), steel, sides=24),
            valve,
            tube(xyz(x, 0.97 * height, z), 0.008, steel, side=(0.0, 1.0, 0.0), flat=2.0, sides=6),
            tube(posts, 0.009, steel, sides=5),
            _wrapped(rng, (radius, radius), (0.45 * height, 0.6 * height)),
        ]
    )


def jerrycan(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """Pressed steel, with a cross in each side, a seam round it and three handles."""
    steel, shoulder = materials.paint(rng, 0x40482E, 0x343C30, 0x6C2C26, 0x2A2C2C), 0.88 * height
    body = block((width, shoulder, depth), steel, radius=0.025, cell_m=0.028)
    x, y, z = body.points.T
    across, up = np.abs(2 * x / width), np.abs(2 * y / shoulder)
    pressed = exact.smoothstep(0.2, 0.05, np.abs(across - up)) * exact.smoothstep(0.85, 0.7, up)
    slope = 0.6 * np.maximum(x - 0.15 * width, 0) * exact.smoothstep(0.0, shoulder / 2, y)
    grip = curve(np.array([(-0.44, 0.42, 0), (-0.42, 0.62, 0), (0.05, 0.62, 0), (0.15, 0.44, 0)]), 1)
    grips = grip * (width, shoulder, 1) + xyz(0, 0, np.array([[-0.3], [0], [0.3]]) * depth)
    cap = lathe([(0.03, 0), (0.03, 0.04), (0.036, 0.045), (0, 0.055)], steel, sides=10)
    return Assembly(
        [
            body.moved(y=-slope, z=-0.16 * z * pressed).marked(tone=1 - 0.3 * pressed),
            tube(grips, 0.008, steel, side=(0.0, 0.0, 1.0), sides=6),
            cap.turned(Z, -0.55).moved(0.32 * width, shoulder / 2 - 0.11 * width - 0.008),
        ]
    )


def canister(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    material, shoulder = plastic(rng, *DYES, 0x4A5234), rng.uniform(0.78, 0.88) * height
    body = block(
        (width, shoulder, depth), material, (0, shoulder / 2, 0), radius=rng.uniform(0.02, 0.05), cell_m=0.035
    )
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
    if rng.chance(0.5):
        size = rng.uniform(0.25, 0.65) * width, rng.uniform(0.15, 0.42) * height
        parts.append(sticker(rng, rng.uniform(-0.1, 0.1) * width, 0.4 * height, -0.57 * depth - 0.004, *size))
    return Assembly(parts)
