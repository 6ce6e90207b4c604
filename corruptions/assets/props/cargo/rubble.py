"""Timber, stone and the parts that vehicles lose."""

from dataclasses import replace

import numpy as np

from corruptions.assets.props.cargo.moulded import sphere
from corruptions.assets.props.cargo.wear import blotched, plastic
from corruptions.assets.props.designs.base import SIDES
from corruptions.core import exact
from corruptions.core.seeding import Rng
from corruptions.render import materials
from corruptions.render.materials import Material, Tile, dimmed
from corruptions.render.mesh import Assembly, Part, X, Y, Z
from corruptions.render.shapes import block, box, curve, lathe, lengths, sheet, steps, tube, xyz

_TYRE_SIDES = 44
# A steel wheel's dish as (radius, y), in shares of the tyre's inner radius and width.
_DISH = np.array([(1, 0.9), (0.92, 0.92), (0.85, 0.72), (0.4, 0.84), (0.2, 0.84), (0.18, 0.6), (0, 0.6)])


def _timber(rng: Rng) -> Material:
    sawn = materials.wood(rng, 0xC8B094, 0xB49C84, 0xA0948A, 0x8A7E72, 0x6C645C, 0x5C4C40)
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
        parts += [
            box((x - 0.072, x + 0.072), (board, 0.7 * height), (z - 0.05, z + 0.05), timber) for z in along
        ]
        parts.append(block((0.145, board, depth), timber, (x, height - 1.5 * board, 0)))
    for z in steps(5, -1, 1) * (depth / 2 - 0.06):
        lost = rng.choice((-1, 1)) * rng.uniform(0.15, 0.45) * width * rng.chance(0.25)
        parts.append(block((width - abs(lost), board, 0.13), timber, (lost / 2, height - board / 2, z)))
    play = 0.05 * rng.random() * rng.random()
    return Assembly([_sawn(rng, part, play) for part in parts])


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


def _rubber(rng: Rng) -> Material:
    return replace(
        plastic(rng, 0x161717, 0x1E1F1E),
        gloss=rng.uniform(0.2, 0.4),
        roughness=0.5,
        wear=0.0,
        relief_m=0.002,
        dirt=0.03,
    )


def tread(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """What a lorry's blown tyre leaves: a ragged strip, which keeps some of its curl, and frayed cords."""
    along, across = steps(36)[None], steps(9, -1, 1)[:, None]
    angles = rng.uniform(-1.2, -0.2) + rng.uniform(1.8, 3.6) * along * along
    x, y = np.cumsum(exact.cos(angles), axis=1), np.cumsum(exact.sin(angles), axis=1)
    x, y = (x - x.min()) * (width / np.ptp(x)), (y - y.min()) * (0.8 * height / np.ptp(y))
    half = 0.4 * depth * (0.6 + 0.4 * rng.randoms(1, 36)) * np.minimum(0.3 + 5 * along * (1 - along), 1)
    twist = rng.uniform(-0.9, 0.9) + rng.uniform(-0.8, 0.8) * along
    points = xyz(x + 0.02 * rng.randoms(9, 36), y + across * half * twist, across * half)
    points[..., Y] = np.maximum(points[..., Y], 0.01 + 0.02 * rng.randoms(9, 36))
    rubber, ends = _rubber(rng), points[::2, -1]
    strip = sheet(points, rubber).marked(
        tone=(0.3 + 1.5 * rng.randoms(9, 36) * (np.arange(36) % 3 > 0)).ravel()
    )
    cords = np.stack([ends, ends + 0.12 * (rng.randoms(*ends.shape) - 0.4)], axis=1)
    return Assembly([strip, tube(cords, 0.004, rubber, sides=4)])


def tyre(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    rubber, shoulder = _rubber(rng), rng.uniform(0.08, 0.2)
    outer, inner, groove = width / 2, rng.uniform(0.29, 0.34) * width, rng.uniform(0.002, 0.005)
    wall = curve(
        [
            (inner, 0.14),
            (inner + 0.02, 0.08),
            ((inner + outer) / 2, -0.02),
            (outer - 0.006, 0.15 * shoulder),
            (outer, shoulder + 0.05),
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
    dust = (radius > outer - 0.02) * (rng.uniform(0.0, 0.6) - 0.6 * blocks * rng.randoms(len(radius)))
    tone = np.where(radius == outer - groove, 0.6, 1 + dust)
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
    """A silencer or two, with bent pipes, clamps and a bracket. It rusts from the ends."""
    shine = rng.uniform(0.06, 0.2)
    steel = replace(
        materials.metal((shine, shine, 0.98 * shine), rng.uniform(0.3, 0.5)),
        metal=0.55,
        stains=Tile("swell", 0.8, 0.8),
        dirt=rng.uniform(0.3, 0.9),
        dirt_colour=(0.06, 0.042, 0.03),
    )
    radius, side = min(0.34 * height, rng.uniform(0.06, 0.085)), (0.0, 0.0, 1.0)
    along = np.array([-1.15, -1, -0.97, -0.95, -0.9, -0.3, 0.3, 0.9, 0.95, 0.97, 1, 1.15])
    seams = np.array([0.35, 1.07, 1.07, 1, 1, 1, 1, 1, 1, 1.07, 1.07, 0.35])
    rust = np.repeat([0.3, 0.3, 0.5, 0.4, 0.6, 0.9, 1, 1, 0.9, 0.6, 0.4, 0.5, 0.3, 0.3], 15)
    drums = (
        [(-0.05, rng.uniform(0.16, 0.26), 1.0)] if rng.chance(0.6) else [(-0.2, 0.14, 1.0), (0.16, 0.09, 0.7)]
    )
    flat = min(depth / (2.2 * radius), 1.5)
    parts = [
        tube(
            xyz((x + half * along) * width, 0, 0),
            girth * radius * seams,
            steel,
            side=side,
            flat=flat,
            sides=14,
        ).marked(tone=rust)
        for x, half, girth in drums
    ]
    rise, bend = height - radius - 0.025, rng.uniform(0.26, 0.36) * width
    path = [
        (-0.48 * width, rng.uniform(0.025 - radius, 0.4 * rise), rng.uniform(-0.4, 0.4) * depth),
        (-0.39 * width, 0, 0),
        (0, 0, 0),
        (bend - 0.03, 0, 0),
        (bend + 0.03, 0.1 * rise, 0),
        (0.44 * width, rng.uniform(0.6, 1.1) * rise, rng.uniform(-0.3, 0.3) * depth),
        (0.52 * width, rise, rng.uniform(-0.5, 0.5) * depth),
    ]
    pipe = tube(curve(path), 0.023, steel, side=side)
    clamps = xyz(np.add.outer([-0.38 * width, bend - 0.05], [-0.012, 0.012]), 0, 0)
    x, out = rng.uniform(-0.3, 0.2) * width, rng.uniform(-0.1, 0.1)
    bracket = [(x, 0, 0), (x + 0.3 * out, 1.6 * radius, 0), (x + out, 1.5 * radius, 0.02)]
    fittings = tube(clamps, 0.034, steel, side=side), tube(bracket, 0.005, steel, side=side, sides=5)
    return Assembly([*parts, pipe.marked(tone=0.5), *(part.marked(tone=0.3) for part in fittings)])


def branch(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A crooked log in its bark, with the stumps of its boughs."""
    bark = replace(materials.weathered_wood(rng), relief_m=0.004, mottle=0.9, grain=Tile("grit", 0.9, 0.5))
    path = curve(
        xyz(steps(5, -0.5, 0.5) * width, 0.3 * height * rng.randoms(5), 0.5 * depth * rng.randoms(5))
    )
    radii = steps(len(path), 0.27, 0.15) * height * (0.85 + 0.3 * rng.randoms(len(path)))
    roots = path[[rng.integer(3, len(path) - 4) for _ in range(3)]]
    reach = (rng.randoms(3, 3) - (0.2, 0.0, 0.5)) * (0.25, 0.75 * height, 0.8 * depth)
    boughs = np.stack([roots, roots + 0.5 * reach, roots + reach * (1.3, 1, 1)], axis=1)
    parts = (
        tube(path, radii, bark, side=(0.0, 0.0, 1.0)),
        tube(boughs, np.array([0.12, 0.08, 0.05]) * height, bark, sides=6),
    )
    return Assembly(
        [blotched(rng, part.rumpled(7, 0.006, 0.05), 0.7, 0.08).marked(tone=0.55) for part in parts]
    )


def masonry(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A broken kerbstone or block, which lies askew, among the chips that it lost."""
    stone, parts = materials.stone(rng, 0x84827C, 0x6C6C68, 0x745444, 0x989488), []
    for number in range(rng.integer(3, 5)):
        share = rng.uniform(0.2, 0.5) if number else 1.0
        size = share * 0.66 * width, share * 0.8 * height, share * 0.55 * depth
        piece = block(size, stone, radius=0.006, cell_m=0.05)
        x, y, z = piece.points.T
        broken = np.maximum(x / size[0], 0) * (rng.uniform(-1.2, 1.2) * y + rng.uniform(-0.8, 0.8) * z)
        piece = piece.moved(x=2 * broken).rumpled(rng.seed(), 0.016 * share, 0.06)
        piece = piece.turned(Z, rng.uniform(-0.12, 0.12) / share).turned(Y, rng.uniform(-0.4, 0.4) / share)
        side = SIDES[number % 2] * (number > 0)
        place = side * rng.uniform(0.3, 0.42) * width, side * rng.uniform(0.1, 0.45) * depth
        parts.append(blotched(rng, piece, 0.6, 0.12).moved(place[0], -piece.points[:, Y].min(), place[1]))
    return Assembly(parts)


def rock(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A ball with faces split off it, which lies on the largest."""
    stone = materials.stone(rng, 0x84827C, 0x948C80, 0x60605C, 0x6C6258, 0xA09C94)
    whole = sphere(replace(stone, second=dimmed(stone.colour, 0.6), relief_m=0.002, mottle=0.35), 20)
    points = whole.points
    for facing in rng.randoms(22, 3) - 0.5:
        x, y, z = normal = facing / lengths(facing)
        beyond = points[:, X] * x + points[:, Y] * y + points[:, Z] * z - rng.uniform(0.26, 0.42)
        points = points - np.maximum(beyond, 0)[:, None] * normal
    whole = whole.shaped(points * (1.4 * width, 1.8 * height, 1.4 * depth))
    whole = whole.rumpled(rng.seed(), 0.02, 0.09).rumpled(rng.seed(), 0.009, 0.03)
    whole = blotched(rng, whole, 0.65, 0.08)
    return Assembly([whole.moved(y=np.maximum(-0.25 * height - whole.points[:, Y], 0))])
