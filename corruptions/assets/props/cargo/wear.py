"""What falling off a vehicle does to a thing, and the plastic that most such things are made of."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from corruptions.core import exact
from corruptions.core.seeding import Rng
from corruptions.render import materials
from corruptions.render.materials import Material, Tile, pick
from corruptions.render.mesh import Assembly, Part, X, Y, Z, rumple
from corruptions.render.shapes import lengths, panel

Build = Callable[[Rng, float, float, float], Assembly]  # Takes the width, height and depth.
QUARTER = exact.PI / 2
ROAD_DUST = (0.14, 0.135, 0.12)
BLACKS, GREYS = (0x252628, 0x2E3030), (0x70747A, 0x989C9C, 0xC4C6C2, 0xD8D8D2)
DYES = (*BLACKS, *BLACKS, *GREYS, 0x34507C, 0x943C32, 0x3C5C42, 0xB8A048)


def plastic(rng: Rng, *codes: int) -> Material:
    """Moulded, a little warped, scuffed and dusty, in one of some sRGB colours."""
    colour = pick(rng, *codes)
    return replace(
        materials.plain(colour, gloss=1.1, roughness=rng.uniform(0.28, 0.42)),
        grain=Tile("scuffs", 0.5, 0.5),
        mottle=0.15,
        relief=Tile("swell", 0.7, 0.7),
        relief_m=0.008,
        stains=Tile("swell", 1.3, 1.3),
        dirt=rng.uniform(0.05, 0.3),
        dirt_colour=ROAD_DUST,
        wear=rng.uniform(0.25, 0.5),
        worn_colour=(colour[0] + 0.06, colour[1] + 0.06, colour[2] + 0.055),
    )


def sticker(rng: Rng, x: float, y: float, z: float, width: float, height: float) -> list[Part]:
    """A label that faces -z. From a car, its print is a few bars of colour."""
    paper = materials.plain(pick(rng, 0xD8D8D2, 0xD8D8D2, 0xC8B450, 0x303234), gloss=0.6, roughness=0.35)
    ink = materials.plain(pick(rng, 0x505458, 0x8C4038, 0x3C5480, 0x808480), gloss=0.6, roughness=0.35)
    parts, top = [panel((-0.5, 0.5), (-0.5, 0.5), 0.0, paper)], 0.42
    while top > -0.3:
        tall, left = rng.choice((0.06, 0.08, 0.22)), rng.uniform(-0.44, -0.1)
        parts.append(panel((left, rng.uniform(0.0, 0.44)), (top - tall, top), -0.002, ink))
        top -= tall + rng.uniform(0.08, 0.2)
    askew = rng.uniform(-0.1, 0.1)
    return [p.shaped(p.points * (width, height, 1)).turned(Z, askew).moved(x, y, z) for p in parts]


def tipped(build: Build, axis: int, *, lean_rad: float = 0.0) -> Build:
    """A design that is built upright, laid on its side by a quarter turn about X or Z, less a lean."""

    def lying(rng: Rng, width: float, height: float, depth: float) -> Assembly:
        size = (width, depth, height) if axis == X else (height, width, depth)
        model = build(rng, *size)
        return replace(model, parts=[part.turned(axis, QUARTER - lean_rad) for part in model.parts])

    return lying


def battered(build: Build, *, warp_m: float, crush_share: float = 0.0) -> Build:
    """A design that is out of true by `warp_m`, and has an upper corner pushed in by a share of its size."""

    def damaged(rng: Rng, width: float, height: float, depth: float) -> Assembly:
        model = build(rng, width, height, depth)
        points = np.concatenate([part.points for part in model.parts])
        low, high = points.min(axis=0), points.max(axis=0)
        seed, sag = rng.seed(), rng.uniform(-1.0, 1.0) * warp_m
        if crush_share:
            corner = np.array([rng.choice((low[X], high[X])), high[Y], rng.choice((low[Z], low[Z], high[Z]))])
            push = ((low + high) / 2 - corner) * (0.5, 1.4, 0.7) * (crush_share * rng.uniform(0.2, 1.0))
            hit = np.maximum(1 - lengths((points - corner) / (high - low)) / 0.8, 0)[:, None]
            buckles = rumple(points, seed + 3, 0.08 * crush_share, 0.09) - points
            points += hit * (push + buckles)
        up, warp = (points[:, Y] - low[Y]) / (high[Y] - low[Y]), rumple(points, seed, warp_m, 0.4) - points
        warp[:, X] += sag * up
        warp[:, Y] *= up  # The road keeps its underside flat.
        pieces = np.split(points + warp, np.cumsum([len(part.points) for part in model.parts[:-1]]).tolist())
        return replace(model, parts=[part.shaped(own) for part, own in zip(model.parts, pieces, strict=True)])

    return damaged
