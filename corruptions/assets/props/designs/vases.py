"""Floor vases."""

from dataclasses import replace

import numpy as np

from corruptions.assets.props.artwork import Canvas
from corruptions.assets.props.designs.base import SIDES, Design
from corruptions.core import exact
from corruptions.core.seeding import Rng
from corruptions.render import materials
from corruptions.render.foliage import (
    SMALL,
    arcs,
    blossoms,
    fill_box,
    greenery,
    leaves,
    scatter,
    whorl,
)
from corruptions.render.materials import Colour, Material, Tile, pick
from corruptions.render.mesh import Assembly, Part, Y
from corruptions.render.shapes import circle, curve, lathe, steps, tube, xyz

Outline = tuple[tuple[float, float], ...]

# From foot to lip: radii as shares of the widest, and heights as shares of the whole.
_BALUSTER: Outline = (
    (0.6, 0.03),
    (0.5, 0.07),
    (0.68, 0.25),
    (1.04, 0.52),
    (1.02, 0.66),
    (0.42, 0.77),
    (0.36, 0.88),
    (0.62, 0.98),
)
_BOTTLE: Outline = (
    (0.5, 0.03),
    (0.92, 0.13),
    (1.08, 0.3),
    (0.85, 0.48),
    (0.3, 0.62),
    (0.22, 0.85),
    (0.36, 0.98),
)
_SHOULDERED: Outline = (
    (0.52, 0.03),
    (0.6, 0.2),
    (0.92, 0.55),
    (1.08, 0.76),
    (0.8, 0.87),
    (0.36, 0.9),
    (0.36, 0.95),
    (0.48, 0.985),
)
_AMPHORA: Outline = (
    (0.52, 0.03),
    (0.3, 0.07),
    (0.62, 0.2),
    (1.0, 0.45),
    (1.05, 0.62),
    (0.45, 0.74),
    (0.36, 0.88),
    (0.58, 0.97),
)


def _body(
    rng: Rng, outline: Outline, radius: float, height: float, material: Material, *, flutes: int = 0
) -> Part:
    """The wall, a little different for each seed, over the lip and down inside."""
    wall = [(r * rng.uniform(0.94, 1.06), y) for r, y in outline]
    lip, neck = wall[-1][0], wall[-2][0]
    line = curve(
        [(wall[0][0], 0), *wall, (lip + 0.02, 1.0), (lip - 0.07, 1.0), (neck - 0.07, 0.88), (0, 0.8)],
        3 if not flutes else 2,
    )
    body = lathe(line * (radius / line[:, 0].max(), height), material, sides=4 * flutes or 40)
    x, y, z = body.points.T
    if flutes:
        groove = (
            -0.05
            * np.tile(np.arange(4 * flutes + 1) % 4 == 0, len(line))
            * exact.smoothstep(0.9, 0.75, y / height)
        )
        body = body.moved(x * groove, 0, z * groove).marked(tone=1 + 5 * groove)
    return body.marked(edge=(y < 0.02) | (y > 0.985 * height)).rumpled(rng.seed(), 0.002, 0.2)


def _ornament(rng: Rng, canvas: Canvas, girth: float, length: float, ink: Colour) -> None:
    """Flowers on scrolling stems, between bands of petals and key pattern. Foot first."""
    for share in (0.04, 0.17, 0.19, 0.7, 0.72, 0.78, 0.97, 0.99):
        canvas.fill(0, share * length, 2 * girth, 0.005, ink)
    pitch = girth / 22
    for x in np.arange(23) * pitch:
        canvas.lines(
            [(x, 0.06 * length, x, 0.14 * length), (x, 0.82 * length, x, 0.9 * length)],
            0.5 * pitch,
            ink,
            0.85,
        )
        low, high = 0.735 * length, 0.768 * length
        canvas.lines(
            [
                (x, low, x, high),
                (x, high, x + 0.6 * pitch, high),
                (x + 0.6 * pitch, high, x + 0.6 * pitch, low),
            ],
            0.004,
            ink,
        )
    ring = np.stack(circle(11), axis=1)
    size, rows = girth / 9, max(round(0.5 * length / (girth / 9)), 1)
    stems, sprigs, petals = [], [], []
    for row in range(rows):
        for column in range(9):
            centre = np.array(
                [(column + 0.25 + 0.5 * (row % 2)) * size, (0.2 + 0.49 * (row + 0.5) / rows) * length]
            )
            scale, start = size * rng.uniform(0.8, 1.1), rng.integer(0, 10)
            stem = centre + np.roll(ring[:-1], start, axis=0) * scale * steps(11, 0.33, 0.58)[:, None]
            stems.append(np.hstack([stem[:-1], stem[1:]]))
            sprigs.append(np.hstack([stem, stem + 0.12 * size * scatter(rng, len(stem))[:, :2]]))
            petals.append(
                np.hstack([centre + 0.09 * scale * ring, centre + 0.22 * scale * ring])[start % 2 :]
            )
    for strokes, thickness, opacity in ((stems, 0.03, 1.0), (sprigs, 0.075, 0.9), (petals, 0.1, 0.8)):
        canvas.lines(np.concatenate(strokes), thickness * size, ink, opacity)


def _painted(rng: Rng, body: Part, ink: Colour, others: list[Part]) -> Assembly:
    girth, lip = float(body.marks[:, 0].max()), float(body.marks[np.argmax(body.points[:, Y]), 1])
    canvas = Canvas(girth, lip, 330.0)
    _ornament(rng, canvas, girth, lip - 0.02, ink)
    return Assembly(
        [replace(body, material=replace(body.material, printed=True)), *others],
        canvas.pixels,
        canvas.px_per_m,
    )


def _porcelain(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """Blue on white, or gilt on a dark ground."""
    ground, ink = rng.choice(
        (
            (0xE2E6E6, 0x24408A),
            (0xE2E6E6, 0x2C4C94),
            (0xE4E0D2, 0x2A5A48),
            (0x6E1E1C, 0xC8A050),
            (0x1C2850, 0xC8A858),
        )
    )
    body = _body(
        rng, rng.choice((_BALUSTER, _SHOULDERED, _BOTTLE)), width / 2, height, materials.glaze(rng, ground)
    )
    return _painted(rng, body, materials.rgb(ink), [])


def _running_glaze(rng: Rng) -> Material:
    glaze = materials.glaze(rng, 0x2A7078, 0x8A2A20, 0x7FA08C, 0x28487E, 0xB07A2C, 0xD8D2C0)
    return replace(
        glaze,
        second=materials.dimmed(glaze.colour, 0.25),
        figure=Tile("drips", 0.7, 1.1),
        mottle=0.3,
        dirt=0.15,
    )


def _stoneware(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """One glaze that has run, and thins out above the foot."""
    body = _body(
        rng,
        rng.choice((_BOTTLE, _BALUSTER, _SHOULDERED)),
        width / 2,
        height,
        _running_glaze(rng),
        flutes=rng.choice((0, 20)),
    )
    return Assembly([body.marked(tone=0.45 + 0.95 * body.points[:, Y] / height)])


def _amphora(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """Terracotta with two handles, sometimes with black figures."""
    clay, r = (
        replace(materials.stone(rng, 0xA86C48, 0xB08866, 0x9E6444), gloss=0.4, roughness=0.45),
        width / 2,
    )
    x, y = curve([(0.33, 0.88), (0.7, 0.93), (0.95, 0.85), (0.88, 0.72), (0.78, 0.64)]).T
    handles = [
        tube(xyz(side * x * r, y * height, 0), 0.014, clay, side=(0, 0, 1), flat=1.5) for side in SIDES
    ]
    body = _body(rng, _AMPHORA, r, height, clay)
    return (
        _painted(rng, body, materials.rgb(0x2A221E), handles)
        if rng.chance(0.6)
        else Assembly([body, *handles])
    )


def _with_flowers(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A vase that holds a few long stems."""
    lip, stems = 0.62 * height, 14
    body = _body(
        rng,
        rng.choice((_BALUSTER, _SHOULDERED)),
        0.27 * lip,
        lip,
        _running_glaze(rng),
        flutes=rng.choice((0, 16)),
    )
    green = greenery(rng, 0x40622C, gloss=0.4)
    paths = arcs(
        (0, 0.85 * lip, 0),
        whorl(rng, rng.uniforms(stems, 1.9, 5)),
        rng.uniforms(stems, 0.36, 0.5) * height,
        0.08,
        7,
    )
    starts = paths[:, 3:6].reshape(-1, 3)
    ribs = arcs(
        starts,
        whorl(rng, rng.uniforms(len(starts), 0.2, 1.4)),
        rng.uniforms(len(starts), 0.07, 0.12),
        0.4,
        len(SMALL),
    )
    bunch = [
        tube(paths, 0.003, materials.plain(green.colour), sides=4),
        leaves(rng, ribs, 0.016, SMALL, green),
        blossoms(rng, paths[:, -1], 0.055, pick(rng, 0xC0222C, 0xE6BC2C, 0xE6E2D8, 0xD8709A), 22),
    ]
    return Assembly([body, *fill_box(bunch, width, height, depth, 0.85 * lip)])


VASES = (
    Design(_porcelain, (0.34, 0.42), (0.68, 0.92), (0.34, 0.42)),
    Design(_stoneware, (0.3, 0.4), (0.62, 0.9), (0.3, 0.4)),
    Design(_amphora, (0.38, 0.48), (0.68, 0.9), (0.38, 0.48)),
    Design(_with_flowers, (0.44, 0.54), (0.9, 1.1), (0.44, 0.54)),
)
