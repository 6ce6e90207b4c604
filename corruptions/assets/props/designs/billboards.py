"""Billboards: hoardings, poster cases and pavement signs."""

from dataclasses import replace

from corruptions.assets.props.designs.base import SIDES, Design
from corruptions.assets.props.posters import poster
from corruptions.core.seeding import Rng
from corruptions.render import materials
from corruptions.render.materials import Material, Tile
from corruptions.render.mesh import Assembly, Part, X
from corruptions.render.shapes import beam, block, sheet, steps, tube, xyz


def _frame_material(rng: Rng) -> Material:
    if rng.chance(0.4):
        return materials.metal((0.55, 0.56, 0.57), 0.4)
    return materials.paint(rng, 0x3A3D40, 0x8C9094, 0x24382E, 0xC8C8C2)


def _board(
    rng: Rng, width: float, height: float, rim: float, thick: float, frame: Material, *, glazed: bool
) -> Assembly:
    """A framed poster that stands on y = 0."""
    wide, tall = width - 2 * rim, height - 2 * rim
    paper = replace(
        materials.plain((0.7, 0.7, 0.66), gloss=1.2 if glazed else 0.6, roughness=0.1 if glazed else 0.4),
        relief=Tile("swell", 2.0, 2.0) if glazed else Tile("creases", 1.3, 1.3),
        relief_m=0.007,
        printed=True,
        stains=Tile("runs", 1.6, 2.0),
        dirt=rng.uniform(0.25, 0.7),
        dirt_colour=(0.2, 0.19, 0.16),
        wear=0.0 if glazed else rng.uniform(0.3, 0.65),
        worn_colour=(0.7, 0.69, 0.64),
    )
    u, v = steps(9, 0, wide), steps(9, 0, tall)[:, None]
    face = sheet(xyz(u - wide / 2, height - rim - v, -0.25 * thick), paper, uv=(u, v))
    margin = (abs(face.points[:, X]) > 0.49 * wide) | (abs(face.points[:, 1] - height / 2) > 0.49 * tall)
    parts = [
        face.marked(edge=0.6 * margin),
        block((wide, tall, 0.3 * thick), frame, (0, height / 2, 0.2 * thick)),
    ]
    for side in SIDES:
        parts.append(
            block((rim, height, thick), frame, (side * (width - rim) / 2, height / 2, 0), radius=0.008)
        )
        parts.append(
            block((wide, rim, thick), frame, (0, (height + side * (height - rim)) / 2, 0), radius=0.008)
        )
    canvas = poster(rng, wide, tall)
    return Assembly(parts, canvas.pixels, canvas.px_per_m)


def _raised(board: Assembly, y: float, supports: list[Part]) -> Assembly:
    return replace(board, parts=[*(part.moved(y=y) for part in board.parts), *supports])


def _hoarding(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A wide board on braced posts with ballast feet, sometimes with lamps."""
    frame, lit = _frame_material(rng), rng.chance(0.5)
    posts = materials.weathered_wood(rng) if rng.chance(0.4) else frame
    ballast, top = materials.stone(rng, 0x8E8C86), height - 0.12 * lit
    floor, parts = top - 0.6 * width, []
    for x in (-0.32 * width, 0.32 * width):
        parts += [
            block((0.075, top - 0.1, 0.075), posts, (x, top / 2, 0.07)),
            block((0.22, 0.13, depth), ballast, (x, 0.065, 0.15), radius=0.015),
            beam((x, 0.1, depth / 2 + 0.08), (x, 0.65 * top, 0.1), 0.045, 0.045, posts),
        ]
    parts.append(block((0.7 * width, 0.06, 0.035), posts, (0, 0.7 * floor, 0.1)))
    for x in (-0.33 * width, 0.0, 0.33 * width) if lit else ():
        parts.append(
            tube([(x, top - 0.05, 0.04), (x, height - 0.03, 0.0), (x, height - 0.02, -0.15)], 0.009, frame)
        )
        parts.append(block((0.17, 0.05, 0.09), frame, (x, height - 0.03, -0.16), radius=0.015))
    return _raised(_board(rng, width, top - floor, 0.045, 0.06, frame, glazed=False), floor, parts)


def _case(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """An upright glazed case on one or two legs."""
    frame, floor = _frame_material(rng), height - 1.42 * width
    parts = [block((0.8 * width, 0.04, depth), frame, (0, 0.02, 0), radius=0.012)]
    for x, wide in rng.choice((((0.0, 0.45),), ((-0.33, 0.08), (0.33, 0.08)))):
        parts.append(block((wide * width, floor, 0.09), frame, (x * width, floor / 2 + 0.01, 0), radius=0.02))
    return _raised(_board(rng, width, height - floor, 0.06, 0.12, frame, glazed=True), floor, parts)


def _easel(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """Two boards that lean together."""
    frame = materials.wood(rng) if rng.chance(0.3) else _frame_material(rng)
    floor = height - 1.4 * width
    legs = [
        block((0.03, floor + 0.02, 0.03), frame, (side * (width / 2 - 0.015), floor / 2, 0)) for side in SIDES
    ]
    leaf = _raised(
        _board(rng, width, height - floor, 0.034, 0.03, frame, glazed=rng.chance(0.5)), floor, legs
    )
    lean, parts = (depth / 2 - 0.03) / height, []
    for part in leaf.parts:
        front = part.moved(y=-height).turned(X, lean).moved(0, height, -0.015)
        parts += [front, front.shaped(front.points * (-1.0, 1.0, -1.0))]
    for x in (0.015 - width / 2, width / 2 - 0.015):
        parts.append(
            tube(
                [(x, 0.42 * height, -0.28 * depth), (x, 0.42 * height, 0.28 * depth)],
                0.005,
                materials.metal(),
            )
        )
    return replace(leaf, parts=parts)


BILLBOARDS = (
    Design(_hoarding, (1.7, 2.1), (1.8, 2.05), (0.75, 0.9)),
    Design(_hoarding, (2.2, 2.6), (2.2, 2.5), (0.85, 1.0)),
    Design(_hoarding, (1.4, 1.7), (1.5, 1.7), (0.7, 0.8)),
    Design(_case, (0.9, 1.05), (1.75, 1.95), (0.35, 0.45)),
    Design(_easel, (0.66, 0.76), (1.15, 1.3), (0.6, 0.75)),
)
