"""What falling off a vehicle does to a thing, and the plastic that most such things are made of."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F64
from corruptions.core.seeding import Rng
from corruptions.render import materials
from corruptions.render.materials import Material, Tile, pick
from corruptions.render.mesh import Assembly, Part, X, Y, Z, rumple
from corruptions.render.shapes import lengths

Build = Callable[[Rng, float, float, float], Assembly]  # Takes the width, height and depth.
QUARTER = exact.PI / 2
_KNOCKS = (0, 0, 1, 1, 2)  # How many a thing has had.
ROAD_DUST = (0.14, 0.135, 0.12)
BLACKS, GREYS = (0x1E1F21, 0x292B2B), (0x54585C, 0x7C8082, 0xA8AAA8, 0xCCCCC6)
DYES = (*BLACKS, *BLACKS, *GREYS, 0x384C6C, 0x7C3E36, 0x3C5040, 0x948654)


def plastic(rng: Rng, *codes: int) -> Material:
    """Moulded, a little warped, scuffed and dusty, in one of some sRGB colours."""
    colour = pick(rng, *codes)
    return replace(
        materials.plain(colour, gloss=rng.uniform(0.3, 1.0), roughness=rng.uniform(0.22, 0.5)),
        grain=Tile("scuffs", 0.5, 0.5),
        mottle=0.15,
        relief=Tile("swell", 0.7, 0.7),
        relief_m=0.008,
        stains=Tile("swell", 1.3, 1.3),
        dirt=0.4 * rng.random() * rng.random(),
        dirt_colour=ROAD_DUST,
        wear=rng.uniform(0.15, 0.5),
        worn_colour=(colour[0] + 0.06, colour[1] + 0.06, colour[2] + 0.055),
    )


def canvas(rng: Rng) -> Material:
    """The nylon of bags and cases, which is mostly dark."""
    colour = pick(rng, *BLACKS, *BLACKS, 0x2C3448, 0x44484C, 0x58302E, 0x3C4434, 0x686860, 0x384C68)
    return replace(
        materials.fabric(rng, patterned=0),
        colour=colour,
        second=materials.dimmed(colour, 0.7),
        sheen=rng.uniform(0.1, 0.5),
        gloss=0.3,
        dirt=rng.uniform(0.05, 0.3),
        dirt_colour=ROAD_DUST,
        worn_colour=materials.dimmed(colour, 1.8),
    )


def blotched(rng: Rng, part: Part, share: float, size_m: float) -> Part:
    """Darker by up to a share of its colour, in blotches of about this size and of a third of it."""
    seed, points = rng.seed(), np.ascontiguousarray(part.points)
    broad, fine = ((rumple(points, seed, 1.0, size) - points)[:, X] for size in (size_m, size_m / 3))
    return part.marked(tone=1 - share * np.clip(0.5 + 0.6 * broad + 0.5 * fine, 0, 1))


def upturned(build: Build) -> Build:
    """A design that stands on its head."""

    def overturned(rng: Rng, width: float, height: float, depth: float) -> Assembly:
        model = build(rng, width, height, depth)
        return replace(model, parts=[part.turned(Z, exact.PI) for part in model.parts])

    return overturned


def tipped(build: Build, axis: int, *, lean_rad: float = 0.0) -> Build:
    """A design that is built upright, laid on its side by a quarter turn about X or Z, less a lean."""

    def lying(rng: Rng, width: float, height: float, depth: float) -> Assembly:
        size = (width, depth, height) if axis == X else (height, width, depth)
        model = build(rng, *size)
        return replace(model, parts=[part.turned(axis, QUARTER - lean_rad) for part in model.parts])

    return lying


def _knocked(rng: Rng, unit: F64, share: float) -> F64:
    """How far one knock moves points of a box from -0.5 to 0.5. It hits a corner, an edge or a side."""
    struck = np.array([rng.uniform(-0.5, 0.5), rng.uniform(-0.1, 0.5), rng.uniform(-0.5, 0.5)])
    for axis in rng.shuffled((X, Y, Z))[: rng.integer(1, 3)]:
        struck[axis] = 0.5 if axis == Y else rng.choice((-0.5, 0.5, -0.5 if axis == Z else 0.5))
    reach = 0.25 + 0.75 * rng.randoms(3)
    hit = np.maximum(1 - lengths((unit - struck) / reach), 0)[:, None]
    buckles = rumple(unit, rng.seed(), 0.2, rng.uniform(0.12, 0.3)) - unit
    return np.asarray(hit * (buckles - struck) * (share * rng.uniform(0.3, 1.0)))


def battered(build: Build, *, warp_m: float, crush_share: float = 0.0) -> Build:
    """A design that is out of true by up to `warp_m`. Knocks go as deep as a share of its size."""

    def damaged(rng: Rng, width: float, height: float, depth: float) -> Assembly:
        model = build(rng, width, height, depth)
        points = np.concatenate([part.points for part in model.parts])
        low, high = points.min(axis=0), points.max(axis=0)
        unit, bent_m = (points - low) / (high - low) - 0.5, warp_m * rng.random()
        shifts = rumple(points, rng.seed(), bent_m, 0.4) - points
        shifts[:, X] += rng.uniform(-1.0, 1.0) * bent_m * unit[:, Y]
        for _ in range(rng.choice(_KNOCKS) if crush_share else 0):
            shifts += _knocked(rng, unit, crush_share) * (high - low)
        shifts[:, Y] *= unit[:, Y] + 0.5  # The road keeps its underside flat.
        ends = np.cumsum([len(part.points) for part in model.parts[:-1]]).tolist()
        pieces = np.split(points + shifts, ends)
        return replace(model, parts=[part.shaped(own) for part, own in zip(model.parts, pieces, strict=True)])

    return damaged
