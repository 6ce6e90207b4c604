"""Timber, stone and the parts that vehicles lose."""

from dataclasses import replace

import numpy as np

from corruptions.assets.props.cargo.moulded import sphere
from corruptions.assets.props.cargo.wear import plastic
from corruptions.core.seeding import Rng
from corruptions.render import materials
from corruptions.render.materials import Material, Tile, dimmed
from corruptions.render.mesh import Assembly, Part, X, Y, Z
from corruptions.render.shapes import block, curve, lathe, lengths, steps, tube, xyz

_TYRE_SIDES = 56
# A steel wheel's dish as (radius, y), in shares of the tyre's inner radius and width.
_DISH = np.array([(1, 0.9), (0.92, 0.92), (0.85, 0.72), (0.4, 0.84), (0.2, 0.84), (0.18, 0.6), (0, 0.6)])


def _timber(rng: Rng) -> Material:
    sawn = materials.wood(rng, 0xD0B494, 0xC4A484, 0xB49C84, 0xA0948A, 0x8A7E72)
    return replace(
        sawn,
        second=dimmed(sawn.colour, 0.5),
        mottle=0.2,
        gloss=0.25,
        roughness=0.6,
        relief_m=0.0005,
        dirt=rng.uniform(0.2, 0.6),
        dirt_colour=(0.1, 0.095, 0.08),
    )


def _sawn(rng: Rng, board: Part, play: float) -> Part:
    """In a tone of its own, and out of line by up to `play` radians."""
    middle = (board.points.min(axis=0) + board.points.max(axis=0)) / 2
    board = board.moved(*-middle).turned(Y, rng.uniform(-play, play)).turned(Z, rng.uniform(-play, play) / 5)
    return board.moved(*middle).marked(tone=rng.uniform(0.6, 1.15))


def pallet(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """Boards on three rows of blocks. Some have broken off short."""
    timber, board, parts = _timber(rng), 0.15 * height, []
    across, along = steps(3, -1, 1) * (width / 2 - 0.072), steps(3, -1, 1) * (depth / 2 - 0.05)
    parts += [block((width, board, 0.1), timber, (0, board / 2, z)) for z in along]
    for x in across:
        parts += [block((0.145, 0.55 * height, 0.1), timber, (x, 0.425 * height, z)) for z in along]
        parts.append(block((0.145, board, depth), timber, (x, height - 1.5 * board, 0)))
    for z in steps(5, -1, 1) * (depth / 2 - 0.06):
        lost = rng.choice((-1, 1)) * rng.uniform(0.15, 0.45) * width * rng.chance(0.25)
        parts.append(block((width - abs(lost), board, 0.13), timber, (lost / 2, height - board / 2, z)))
    return Assembly([_sawn(rng, part, 0.035) for part in parts])


def beam(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """Squared timber, with one end broken."""
    whole = block((width, height, depth), _timber(rng), radius=0.006, cell_m=0.04)
    splinters = whole.rumpled(rng.seed(), 0.09, 0.035).points[:, X] - whole.points[:, X]
    broken = np.maximum(whole.points[:, X] / width - 0.35, 0) / 0.15
    return Assembly([whole.moved(x=broken * splinters).rumpled(rng.seed(), 0.003, 0.1)])


def planks(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A bundle that has slid apart."""
    timber = _timber(rng)
    boards = [
        block((width * rng.uniform(0.55, 0.95), height / 3, 0.45 * depth), timber).moved(
            rng.uniform(-0.1, 0.1) * width, layer * height / 3, rng.uniform(-0.15, 0.15) * depth
        )
        for layer in range(3)
    ]
    return Assembly([_sawn(rng, board, 0.4 * depth / width * bool(n)) for n, board in enumerate(boards)])


def tyre(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    rubber = replace(
        plastic(rng, 0x202121, 0x262726), gloss=0.55, roughness=0.4, wear=0.0, relief_m=0.002, dirt=0.03
    )
    outer, inner, groove = width / 2, rng.uniform(0.29, 0.34) * width, rng.uniform(0.002, 0.005)
    wall = curve(
        [
            (inner, 0.14),
            (inner + 0.02, 0.08),
            ((inner + outer) / 2, -0.02),
            (outer - 0.01, 0.06),
            (outer, 0.25),
        ],
        2,
    )
    grooves = [
        (outer - sunk, y + step)
        for y in (0.3, 0.48, 0.66)
        for step, sunk in ((-0.01, 0), (0, 0), (0.006, groove), (0.034, groove), (0.04, 0), (0.05, 0))
    ]
    profile = np.concatenate([wall, grooves, wall[::-1] * (1, -1) + (0, 1)]) * (1, height)
    radius = np.repeat(profile[:, 0], _TYRE_SIDES + 1)
    blocks = np.tile(np.arange(_TYRE_SIDES + 1) % 2, len(profile))
    tread = (radius > outer - 0.02) * (rng.uniform(0.0, 0.5) - 0.3 * blocks)  # The road has dusted it.
    tone = np.where(radius == outer - groove, 0.6, 1 + tread)
    # Raised lettering runs round each wall, between a rib and the shoulder.
    lettering = np.tile(rng.randoms(_TYRE_SIDES + 1) > 0.6, len(profile))
    across = (radius - inner) / (outer - inner)
    tone *= 1 + 0.9 * lettering * (np.abs(across - 0.5) < 0.15) + 0.6 * (across < 0.12)
    parts = [lathe(profile, rubber, sides=_TYRE_SIDES).marked(tone=tone)]
    if rng.chance(0.3):  # Still on its rim.
        steel = materials.paint(rng, 0x9A9C9E, 0x38393B)
        dishes = _DISH, _DISH * (1, -1) + (0, 1)
        parts += [lathe(dish * (inner, height), steel, sides=24) for dish in dishes]
    return Assembly(parts)


def exhaust(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A silencer, with the stumps of its pipes and a bracket."""
    steel = replace(
        materials.metal((0.24, 0.24, 0.235), 0.4),
        metal=0.55,
        stains=Tile("swell", 0.8, 0.8),
        dirt=rng.uniform(0.3, 0.8),
        dirt_colour=(0.07, 0.052, 0.038),
    )
    radius, half, side = 0.34 * height, rng.uniform(0.18, 0.26) * width, (0.0, 0.0, 1.0)
    x = np.array([-1.1, -1, -0.97, -0.95, -0.9, -0.3, 0.3, 0.9, 0.95, 0.97, 1, 1.1]) * half
    seams = np.array([0.5, 1.05, 1.05, 1, 1, 1, 1, 1, 1, 1.05, 1.05, 0.5]) * radius
    drum = tube(xyz(x, 0, 0), seams, steel, side=side, flat=depth / (2.1 * radius), sides=16)
    rise = height - radius - 0.025
    path = [
        (-0.42 * width, 0.025 - radius, -0.04),
        (-0.36 * width, 0, 0),
        (-half, 0, 0),
        (rng.uniform(0.3, 0.4) * width, 0, 0),
        (0.46 * width, 0.8 * rise, 0.03),
        (0.58 * width, rise, 0.05),
    ]
    bracket = [(0.9 * half, 0, 0), (1.15 * half, 1.5 * radius, 0), (1.4 * half, 1.4 * radius, 0.02)]
    pipe = tube(curve(path), 0.023, steel, side=side).marked(tone=0.6)
    return Assembly([drum, pipe, tube(bracket, 0.005, steel, side=side).marked(tone=0.4)])


def rock(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A ball with faces split off it, which lies on the largest."""
    stone = materials.stone(rng, 0x94928C, 0xA09C90, 0x787874, 0xB0ACA4)
    whole = sphere(replace(stone, second=dimmed(stone.colour, 0.6), relief_m=0.002, mottle=0.35), 20)
    points = whole.points
    for facing in rng.randoms(22, 3) - 0.5:
        x, y, z = normal = facing / lengths(facing)
        beyond = points[:, X] * x + points[:, Y] * y + points[:, Z] * z - rng.uniform(0.26, 0.42)
        points = points - np.maximum(beyond, 0)[:, None] * normal
    whole = whole.shaped(points * (1.4 * width, 1.8 * height, 1.4 * depth))
    whole = whole.rumpled(rng.seed(), 0.016, 0.09).rumpled(rng.seed(), 0.005, 0.03)
    return Assembly([whole.moved(y=np.maximum(-0.25 * height - whole.points[:, Y], 0))])
