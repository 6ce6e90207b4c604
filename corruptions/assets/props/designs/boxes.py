"""Cardboard boxes and wooden crates."""

import math
from dataclasses import replace

import numpy as np

from corruptions.assets.props.artwork import Canvas
from corruptions.assets.props.designs.base import SIDES, Design
from corruptions.core import exact
from corruptions.core.arrays import F64
from corruptions.core.seeding import Rng
from corruptions.render import materials
from corruptions.render.materials import Material, Tile, dimmed, pick, rgb
from corruptions.render.mesh import Assembly, Part, Vector, X, Y, cos_sin
from corruptions.render.shapes import beam, block, lathe, sheet, steps, xyz

_PRINT_PX_PER_M = 260.0
_WARNINGS = ("FRAGILE", "THIS SIDE UP", "UMZUG", "VORSICHT", "KEEP DRY", "EXPRESS")
_BLACK = rgb(0x302A26)
_SOAKED_INKS = rgb(0x585048), rgb(0x645A50), rgb(0x94584A), rgb(0x56626C)  # The card shows through.


def _cardboard(rng: Rng) -> Material:
    colour = pick(rng, 0xA08A6E, 0x947E64, 0xAC987C, 0x88765E, 0xA49078, 0xB8B6AE)
    return Material(
        colour=dimmed(colour, 1.1),
        second=dimmed(colour, 0.85),
        figure=Tile("cloud", 1.5, 0.9),
        relief=Tile("creases", 0.9, 0.9),
        relief_m=rng.uniform(0.008, 0.016),
        grain=Tile("ribs", 0.42, 0.42),
        mottle=0.12,
        gloss=0.2,
        roughness=0.6,
        dirt=rng.uniform(0.15, 0.6),
        dirt_colour=dimmed(colour, 0.35),
        wear=rng.uniform(0.35, 0.55),
        worn_colour=(0.55, 0.43, 0.29),
    )


def _label(rng: Rng, canvas: Canvas, x: float, y: float) -> None:
    """An address label, which may have a bar code."""
    width, height = rng.uniform(0.07, 0.15), rng.uniform(0.05, 0.11)
    canvas.fill(x, y, width, height, pick(rng, 0xD8D6CE, 0xD8D6CE, 0xC8C4B4, 0xC0AC58))
    canvas.small_print(rng, x + 0.008, y + 0.004, 0.8 * width, 2, 0.25 * height, _BLACK)
    if rng.chance(0.5):
        bars = x + width * (0.1 + 0.8 * rng.randoms(12))
        canvas.lines([(bar, y + 0.65 * height, bar, y + 0.9 * height) for bar in bars], 0.003, _BLACK)


def _print_side(rng: Rng, canvas: Canvas, left: float, top: float, width: float, height: float) -> None:
    """Any of a maker's stripe, sign and name, a label and old tape. Some sides have none."""
    ink, size = rng.choice(_SOAKED_INKS), min(0.13 * width, 0.18 * height) * rng.uniform(0.4, 1.1)
    x, y = left + rng.uniform(0.35, 0.65) * width, top + rng.uniform(0.25, 0.7) * height
    if rng.chance(0.2):
        stripe = rng.uniform(0.08, 0.35) * height
        canvas.fill(left, top + rng.choice((0.0, 0.6)) * height, width, stripe, rng.choice(_SOAKED_INKS))
    if rng.chance(0.25):
        canvas.disc(x - 0.24 * width, y - size, 2 * size, ink)
    if rng.chance(0.6):
        name = "".join(rng.choice("BDKLMNPRSTV") + rng.choice("AEIOU") for _ in range(rng.integer(2, 4)))
        word = rng.choice(_WARNINGS) if rng.chance(0.2) else name
        canvas.text(
            word, x, y, 0.55 * width, size, ink, slant=rng.choice((0.0, 0.25)), weight=rng.uniform(1.2, 2.2)
        )
        canvas.small_print(
            rng, x - 0.25 * width, y + 0.8 * size, 0.5 * width, rng.integer(0, 2), 0.4 * size, ink
        )
    if rng.chance(0.3):
        canvas.text("^^", left + 0.15 * width, top + 0.8 * height, size, size, ink)
    if rng.chance(0.45):
        _label(rng, canvas, left + rng.uniform(0.05, 0.6) * width, top + rng.uniform(0.05, 0.55) * height)
    if rng.chance(0.3):  # Where tape has torn the face off, or still sticks.
        x, torn = left + rng.uniform(0.2, 0.8) * width, pick(rng, 0xC4B090, 0x7A5830)
        canvas.lines(
            [x, top, x + rng.uniform(-0.08, 0.08), top + rng.uniform(0.1, 0.7) * height], 0.045, torn, 0.7
        )


def _stations(length: float) -> F64:
    """Along one side, with points close to both folds so that they stay crisp."""
    return np.concatenate([[0.0], steps(math.ceil(length / 0.04), 0.006, length - 0.006), [length]])


def _flap(rng: Rng, card: Material, length: float, reach: float, angle: float) -> Part:
    """Hinged along the x axis: shut, towards +z, at angle 0."""
    x, out = _stations(length) - length / 2, steps(7, 0, reach)[:, None]
    cos, sin = cos_sin(angle)
    bow = (
        out
        / reach
        * (rng.uniform(0.0, 0.03) * (1 - 4 * x * x / (length * length)) + rng.uniform(-0.02, 0.02) * x)
    )
    flap = sheet(xyz(x * (1 - 0.02 * out / reach), out * sin + 0.4 * bow * cos, out * cos - bow * sin), card)
    return flap.marked(edge=np.repeat([0.9, 0, 0, 0, 0, 0, 0.8], len(x)))


def _tape(rng: Rng, size: Vector) -> Part:
    """Along the top seam and down both ends."""
    width, height, _ = size
    colour = rng.choice((rgb(0x8E6236), rgb(0x7A5028), rgb(0xBC9C6A)))
    film = replace(
        materials.plain(colour, gloss=1.2, roughness=0.2), relief=Tile("creases", 0.3, 0.3), relief_m=0.004
    )
    along, drop = steps(15, -1, 1), steps(5, rng.uniform(0.25, 0.45) * height, 0.0)
    x = np.concatenate([[-1.0] * 5, along * 0.995, [1.0] * 5]) * (width / 2 + 0.004)
    y = height + np.concatenate([-drop, 0.005 + 0.012 * (1 - along * along), -drop[::-1]])
    return sheet(xyz(x, y, np.array([[-0.032], [0.032]]) + 0.02 * x), film)


def _carton(
    rng: Rng, canvas: Canvas, top: float, size: Vector, *, flaps: tuple[float, float] | None
) -> list[Part]:
    """A dented carton, printed from the canvas's row `top` on. Without its flaps' angles it is taped shut."""
    width, height, depth = size
    card = _cardboard(rng)
    across, back = _stations(width)[:-1], _stations(depth)[:-1]
    x = np.concatenate([0 * back, across, 0 * back + width, width - across, [0]]) - width / 2
    z = np.concatenate([depth - back, 0 * across, back, 0 * across + depth, [depth]]) - depth / 2
    u = np.concatenate(
        [back, depth + across, depth + width + back, 2 * depth + width + across, [2 * (depth + width)]]
    )
    v = _stations(height)[:, None]
    belly = 1 + rng.uniform(0.02, 0.12) * v / height * (1 - v / height) * (1 - 4 * x * x / (width * width))
    walls = sheet(xyz(x, height - v, z * belly), replace(card, printed=True), closed=True, uv=(u, top + v))
    folds = (np.abs(x) > width / 2 - 0.007) & (np.abs(z) > depth / 2 - 0.007) | (
        np.abs(v - height / 2) > height / 2 - 0.007
    )
    parts = [walls.marked(edge=folds.ravel())]
    for left, wide in ((0.0, depth), (depth, width), (depth + width, depth)):
        _print_side(rng, canvas, left, top, wide, height)
    for middle in (depth / 2, 1.5 * depth + width) if rng.chance(0.4) else ():  # Hand holes.
        canvas.lines(
            [middle - 0.035, top + 0.22 * height, middle + 0.035, top + 0.22 * height], 0.028, rgb(0x1A140E)
        )

    for quarter in range(4) if flaps else (0, 2):
        length, away = (depth, width) if quarter % 2 else (width, depth)
        angle = 0.0 if flaps is None else flaps[0] if quarter == 2 else flaps[1] + rng.uniform(-0.5, 0.5)
        if flaps and quarter == 0:  # It may also be folded in, or hang down.
            angle = rng.choice((angle, rng.uniform(-0.3, 0.9), rng.uniform(3.9, 4.5)))
        flap = _flap(rng, card, length, depth / 2 - 0.002, angle).moved(0, height, -away / 2)
        parts.append(flap.turned(Y, quarter * exact.PI / 2))
    if flaps is None:
        parts.append(_tape(rng, size))

    seed, corner, crush = (
        rng.seed(),
        np.array([rng.choice(SIDES) * width / 2, height, -depth / 2]),
        0.06 * rng.random() * rng.random(),
    )
    for index, part in enumerate(parts):
        offsets = np.abs(part.points - corner)
        dent = crush * np.maximum(1 - (offsets[:, 0] + offsets[:, 1] + offsets[:, 2]) / 0.22, 0)
        parts[index] = part.moved(-np.sign(corner[X]) * 0.5 * dent, -dent, 0.6 * dent).rumpled(
            seed, 0.005, 0.17
        )
    return parts


def _canvas(width: float, height: float, depth: float) -> Canvas:
    return Canvas(width + 2 * depth, height, _PRINT_PX_PER_M)


def sealed(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    canvas = _canvas(width, height, depth)
    return Assembly(
        _carton(rng, canvas, 0.0, (width, height, depth), flaps=None), canvas.pixels, canvas.px_per_m
    )


def opened(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    deep = depth / 1.6
    size = width - 0.85 * deep, height - 0.45 * deep, deep
    canvas = _canvas(*size)
    parts = _carton(rng, canvas, 0.0, size, flaps=(rng.uniform(1.2, 2.2), rng.choice((2.55, 2.55, 3.75))))
    return Assembly(parts, canvas.pixels, canvas.px_per_m)


def _stacked(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    canvas, lower = _canvas(width, height, depth), height * rng.uniform(0.52, 0.6)
    parts = _carton(rng, canvas, 0.0, (width, lower, depth), flaps=None)
    size = width * rng.uniform(0.68, 0.8), height - lower, depth * rng.uniform(0.68, 0.78)
    askew, x = rng.uniform(-0.3, 0.3), rng.uniform(-0.04, 0.04)
    parts += [
        p.turned(Y, askew).moved(x, lower + 0.004) for p in _carton(rng, canvas, lower, size, flaps=None)
    ]
    return Assembly(parts, canvas.pixels, canvas.px_per_m)


def _crate(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """Rough boards, battened and braced, on skids."""
    timber = replace(
        materials.wood(rng, 0xC0A070, 0xB08E62, 0x9A8468),
        gloss=0.1,
        roughness=0.7,
        relief_m=0.0008,
        dirt=0.45,
    )
    nail = lathe([(0.005, 0), (0.0, 0.002)], materials.plain(rgb(0x382C26)), sides=5).turned(X, -exact.PI / 2)
    rows, tall, parts = round(height / 0.125), height - 0.06, []
    for quarter in range(4):
        length, away = (depth, width) if quarter % 2 else (width, depth)
        length, z = length - 0.036, 0.009 - away / 2
        side = [
            block(
                (length, tall / rows - 0.005, 0.016),
                timber,
                (0, 0.045 + (row + 0.5) * tall / rows, z + 0.017),
                radius=0.003,
            )
            for row in range(rows if quarter != 2 else 0)
        ] or [block((length, tall, 0.016), timber, (0, 0.045 + tall / 2, z + 0.017))]
        for x in (0.035 - length / 2, length / 2 - 0.035):
            side.append(block((0.07, tall, 0.018), timber, (x, 0.045 + tall / 2, z), radius=0.003))
            side += [nail.moved(x, y, z - 0.0095) for y in (0.09, height / 2, height - 0.06)]
        side.append(
            beam(
                (0.09 - length / 2, 0.08, z + 0.002),
                (length / 2 - 0.09, height - 0.05, z + 0.002),
                0.07,
                0.018,
                timber,
            )
        )
        parts += [part.turned(Y, quarter * exact.PI / 2) for part in side]
    for z in steps(5, -0.4 * depth, 0.4 * depth):
        parts.append(block((width, 0.016, depth / 5 - 0.004), timber, (0, height - 0.008, z), radius=0.003))
    parts += [block((0.07, 0.045, depth - 0.02), timber, (side * 0.38 * width, 0.0225, 0)) for side in SIDES]
    return Assembly([part.marked(tone=rng.uniform(0.75, 1.15)) for part in parts])


BOXES = (
    Design(sealed, (0.6, 0.85), (0.5, 0.7), (0.42, 0.58)),
    Design(opened, (0.95, 1.1), (0.66, 0.82), (0.7, 0.82)),
    Design(opened, (0.82, 0.98), (0.58, 0.7), (0.6, 0.72)),
    Design(_stacked, (0.62, 0.8), (0.8, 1.05), (0.48, 0.58)),
    Design(_crate, (0.7, 0.95), (0.56, 0.75), (0.5, 0.65)),
)
