"""Crates for bottles, fruit and shopping: rails, ribs and lattices with gaps between."""

import numpy as np

from corruptions.assets.props.cargo.labels import sticker
from corruptions.assets.props.cargo.wear import BLACKS, DYES, QUARTER, plastic
from corruptions.core.arrays import F64
from corruptions.core.seeding import Rng
from corruptions.render import materials
from corruptions.render.materials import Material, pick
from corruptions.render.mesh import Assembly, Part, X, Y, welded
from corruptions.render.shapes import box, lathe, polygon, steps, xyz

_RIM_M = 0.024
# Each rail runs from one share of the height to another.
Rails = tuple[tuple[float, float], ...]


def _slats(x: F64, half_m: float, y: tuple[float, float], z: float, material: Material) -> Part:
    """Upright strips, with their middles at `x`."""
    corners = xyz(x[:, None] + half_m * np.array([-1, 1, 1, -1]), np.repeat(y, 2), z)
    return polygon(corners, material)


def _lattice(length: float, y: tuple[float, float], z: float, pitch_m: float, material: Material) -> Part:
    """Rows of crossed strips."""
    columns, rows = max(round(length / pitch_m), 1), max(round((y[1] - y[0]) / pitch_m), 1)
    strips = np.array([[(0, 0), (0.24, 0), (1, 1), (0.76, 1)], [(0.76, 0), (1, 0), (0.24, 1), (0, 1)]])
    cells = np.mgrid[:columns, :rows].reshape(2, -1).T[:, None, None]
    across, up = np.moveaxis((cells + strips) / (columns, rows), -1, 0)
    return polygon(xyz((across - 0.5) * length, y[0] + up * (y[1] - y[0]), z), material)


def _frame(length: float, height: float, z: float, rails: Rails, material: Material) -> list[Part]:
    """One side's rails and corner posts. The rails at top and foot stand proud."""
    x = -length / 2, length / 2
    parts = [box((end - np.sign(end) * 0.03, end), (0, height), (z, z + _RIM_M), material) for end in x]
    for low, top in rails:
        sunk = 0.0 if low == 0 or top == 1 else 0.012
        parts.append(box(x, (low * height, top * height), (z + sunk - 0.001, z + _RIM_M), material))
    return parts


def _walled(sides: list[list[Part]], width: float, depth: float, material: Material) -> list[Part]:
    """A floor of two grids, and a long and a short side that each stand twice."""
    walls = [welded(side) for side in sides]
    z = 0.005 - depth / 2, depth / 2 - 0.005
    bars = _slats(steps(7, 0.02 - width / 2, width / 2 - 0.02), 0.014, z, -0.004, material)
    floor = welded([_lattice(width - 0.01, z, -0.012, 0.05, material), bars]).turned(X, QUARTER)
    return [floor, *(walls[quarter % 2].turned(Y, quarter * QUARTER) for quarter in range(4))]


def _bottles(rng: Rng, width: float, height: float, depth: float) -> Part:
    glass = materials.plain(pick(rng, 0x30200E, 0x1C3018, 0x8C9898), gloss=1.6, roughness=0.12)
    profile = np.array([(0.032, 0.05), (0.032, 0.58), (0.014, 0.78), (0.014, 0.94), (0, 0.95)]) * (1, height)
    bottle, left = lathe(profile, glass, sides=6), rng.uniform(0.4, 1.0)
    places = [(x, z) for x in steps(4, -0.34, 0.34) for z in steps(3, -0.3, 0.3)]
    kept = rng.shuffled(places)[: int(left * len(places))]
    return welded([bottle.moved(x * width, 0, z * depth) for x, z in kept])


def for_bottles(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """Closed below, and with windows above."""
    material, sill = plastic(rng, *BLACKS, *DYES), rng.uniform(0.4, 0.68)
    rails, windows = ((0.0, 0.08), (0.08, sill), (rng.uniform(0.84, 0.9), 1.0)), rng.integer(1, 3)
    pitch_m, sides = rng.uniform(0.07, 0.14), []
    for length, z in ((width, -depth / 2), (depth, -width / 2)):
        posts = steps(windows + 1 if length == width else 2, 0.04 - length / 2, length / 2 - 0.04)
        side = [
            *_frame(length, height, z, rails, material),
            _slats(posts, 0.02, (0, height), z + 0.005, material),
        ]
        ribs = steps(round(length / pitch_m) + 1, 0.02 - length / 2, length / 2 - 0.02)
        side += [
            box((x - 0.005, x + 0.005), (0, sill * height), (z + 0.004, z + 0.014), material)
            for x in ribs[1:-1]
        ]
        sides.append(side)
    parts = _walled(sides, width, depth, material)
    if rng.chance(0.5):
        size = rng.uniform(0.3, 0.7) * width, rng.uniform(0.4, 0.7) * sill * height
        parts.append(sticker(rng, 0.0, 0.55 * sill * height, 0.002 - depth / 2, *size))
    if rng.chance(0.5):
        parts.append(_bottles(rng, width, height, depth))
    return Assembly(parts)


def airy(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """For fruit or shopping, with slats or a lattice."""
    material, middle = plastic(rng, *BLACKS, *DYES), rng.uniform(0.4, 0.7)
    rails = ((0.0, rng.uniform(0.05, 0.2)), (middle, middle + 0.05), (rng.uniform(0.84, 0.93), 1.0))
    is_latticed, pitch_m, sides = rng.chance(0.55), rng.uniform(0.035, 0.075), []
    for length, z in ((width, -depth / 2), (depth, -width / 2)):
        if is_latticed:
            infill = _lattice(length, (0, height), z + 0.012, 1.3 * pitch_m, material)
        else:
            x = steps(round(length / pitch_m) + 1, 0.01 - length / 2, length / 2 - 0.01)
            infill = _slats(x, 0.2 * pitch_m, (0, height), z + 0.01, material)
        sides.append([*_frame(length, height, z, rails, material), infill])
    return Assembly(_walled(sides, width, depth, material))


def stacked(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A smaller crate askew on a larger one."""
    lower = rng.uniform(0.5, 0.6) * height
    below = rng.choice((for_bottles, airy))(rng, width, lower, depth)
    above = rng.choice((for_bottles, airy))(rng, 0.72 * width, height - lower, 0.8 * depth)
    askew, x = rng.uniform(-0.5, 0.5), rng.uniform(-0.1, 0.1) * width
    return Assembly([*below.parts, *(part.turned(Y, askew).moved(x, lower) for part in above.parts)])
