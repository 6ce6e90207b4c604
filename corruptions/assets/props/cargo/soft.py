"""Cargo that slumps: bags and sacks."""

from dataclasses import replace

import numpy as np

from corruptions.assets.props.cargo.wear import BLACKS, ROAD_DUST, canvas
from corruptions.assets.props.designs.base import SIDES
from corruptions.core.seeding import Rng
from corruptions.render import materials
from corruptions.render.materials import Material, Tile, pick
from corruptions.render.mesh import Assembly, Part, X, Y, Z
from corruptions.render.shapes import block, curve, loft, tube

# A tied bag's (height, radius), as shares.
_TIED = ((0, 0), (0, 0.9), (0.25, 1.05), (0.6, 0.85), (0.78, 0.3), (0.84, 0.12), (0.92, 0.24), (1, 0.36))


def _film(rng: Rng, *codes: int) -> Material:
    return replace(
        materials.plain(pick(rng, *codes), gloss=rng.uniform(0.5, 1.1), roughness=rng.uniform(0.24, 0.4)),
        relief=Tile("creases", 0.35, 0.5),
        relief_m=0.012,
        dirt=0.06,
        dirt_colour=ROAD_DUST,
    )


def crumpled(rng: Rng, part: Part, depth_m: float, size_m: float) -> Part:
    """With sharp folds at two sizes, which a smooth field gives where it is turned back on itself."""
    for share in (1.0, 0.42):
        shifts = np.abs(part.rumpled(rng.seed(), share * depth_m, share * size_m).points - part.points)
        part = part.shaped(part.points + 2 * shifts - 0.7 * share * depth_m)
    return part


def settled(part: Part, sunk_share: float) -> Part:
    """Flattened underneath, where it lies on the road."""
    y = part.points[:, Y]
    return part.moved(y=np.maximum(y.min() + sunk_share * np.ptp(y) - y, 0))


def bin_bag(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    y, radius = curve(_TIED, 3).T
    rings = np.column_stack([y * height, radius * width / 2, radius * depth / 2, 0 * y])
    bag = loft(
        rings, _film(rng, *BLACKS, *BLACKS, 0x38649C, 0xB0AC78, 0x686C6C, 0xBCBEB8), square=0.2, sides=36
    )
    bag = bag.turned(Z, rng.choice(SIDES) * rng.uniform(0.2, 1.1)).rumpled(rng.seed(), 0.05, 0.2)
    return Assembly([settled(crumpled(rng, bag, 0.026, 0.11), 0.17)])


def sack(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A half-empty sack, or a tarpaulin in a heap."""
    cloth = _film(rng, *BLACKS, *BLACKS, 0xB8B8B0, 0x44688C, 0x4C6450, 0xA89878)
    heap = block((width, height, depth), cloth, radius=0.45 * height, cell_m=0.03)
    along = heap.points[:, X] / width * rng.choice(SIDES) + 0.5
    heap = heap.moved(y=-rng.uniform(0.4, 0.8) * along * along * (heap.points[:, Y] + height / 2))
    heap = crumpled(rng, heap.rumpled(rng.seed(), 0.06, 0.25), 0.032, 0.16)
    return Assembly([settled(heap, 0.25)])


def holdall(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    cloth, strap = canvas(rng), materials.plain(pick(rng, *BLACKS), gloss=0.1)
    body = block((width, 0.85 * height, depth), cloth, radius=0.3 * height, cell_m=0.035)
    x, y, _ = body.points.T
    sag = rng.uniform(0.3, 0.6) * np.maximum(y, 0) * (1 - 2 * np.abs(x / width - rng.uniform(-0.2, 0.2)))
    parts = [crumpled(rng, body.moved(y=-sag), 0.012, 0.13)]
    for side in SIDES:
        half = [(0.2, -0.3, 0.52), (0.2, 0.25, 0.56), (0.13, rng.uniform(0.3, 0.55), rng.uniform(0.1, 0.6))]
        path = np.array(half + [(-x, y, z) for x, y, z in half[::-1]]) * (width, height, side * depth)
        parts.append(tube(curve(path), 0.014, strap, side=(0.0, 0.02, 1.0), flat=0.4, sides=6))
    seed = rng.seed()
    body, *straps = (part.rumpled(seed, 0.03, 0.2) for part in parts)
    return Assembly([settled(body, 0.14), *straps])
