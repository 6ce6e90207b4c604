"""Suitcases and rucksacks."""

import numpy as np

from corruptions.assets.props.cargo.labels import sticker
from corruptions.assets.props.cargo.soft import crumpled, settled
from corruptions.assets.props.cargo.wear import BLACKS, DYES, canvas, plastic
from corruptions.assets.props.designs.base import SIDES
from corruptions.core import exact
from corruptions.core.seeding import Rng
from corruptions.render import materials
from corruptions.render.mesh import Assembly, Part, X, Y, Z
from corruptions.render.shapes import block, curve, lathe, tube


def suitcase(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A ribbed shell, or a soft case with pockets, on wheels."""
    is_hard = rng.chance(0.45)
    shell = plastic(rng, *BLACKS, *DYES) if is_hard else canvas(rng)
    trim, tall, radius = plastic(rng, *BLACKS), height - 0.04, rng.uniform(0.03, 0.07)
    body = block((width, tall, depth), shell, radius=radius, cell_m=0.045)
    x, y, z = body.points.T
    bulge = (1 - 4 * x * x / (width * width)) * (1 - 4 * y * y / (tall * tall))
    ribs = exact.cos(rng.choice((x, y, x + y)) * rng.uniform(35, 55)) * np.minimum(4 * bulge, 1)
    grip = np.array([(-0.08, -0.01, 0), (-0.06, 0.03, 0), (0.06, 0.035, 0), (0.08, -0.01, 0)])
    parts = [
        body.moved(z=z * (rng.uniform(0.0, 0.2) * bulge + 0.06 * is_hard * ribs)),
        block((width + 0.004, tall + 0.004, 0.02), trim, radius=radius, cell_m=0.2),
        tube(curve(grip), 0.009, trim, side=(0.0, 0.0, 1.0), flat=1.6).moved(y=tall / 2),
    ]
    wheel = lathe([(0, 0), (0.034, 0), (0.034, 0.03), (0, 0.03)], trim, sides=10)
    parts += [
        wheel.moved(width / 2 - 0.012, side * (tall / 2 - 0.05) - 0.015, 0.02 - depth / 2) for side in SIDES
    ]
    if rng.chance(0.3):  # A strap.
        size, place = (0.045, tall + 0.012, 1.2 * depth), (rng.uniform(-0.25, 0.25) * width, 0.0, 0.0)
        parts.append(block(size, canvas(rng), place, radius=0.02))
    if is_hard:
        if rng.chance(0.3):
            place = rng.uniform(-0.3, 0.3) * width, rng.uniform(-0.25, 0.25) * tall, -0.63 * depth
            parts.append(sticker(rng, *place, rng.uniform(0.05, 0.12), 0.06))
        return Assembly(parts)
    split = rng.uniform(-0.2, 0.1)
    for left, right in ((-0.42, split - 0.02), (split + 0.02, 0.42))[rng.integer(0, 1) :]:
        size, place = (
            ((right - left) * width, 0.75 * tall, 0.06),
            ((left + right) / 2 * width, 0.0, -0.52 * depth),
        )
        parts.append(block(size, shell, place, radius=0.028, cell_m=0.08).marked(tone=rng.uniform(0.6, 1.1)))
    seed, slack_m = rng.seed(), rng.uniform(0.006, 0.02)
    return Assembly([part.rumpled(seed, slack_m, 0.13) for part in parts])


def trolley(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A small case that lies with its handle drawn out."""
    case, steel = 0.62 * width, materials.metal((0.4, 0.41, 0.42), 0.3)
    rails = [[(-case / 2, y, 0.4 * depth), (case / 2 - width, y, 0.4 * depth)] for y in (-0.08, 0.08)]
    bar = tube([(case / 2 - width, y, 0.4 * depth) for y in (-0.1, 0.1)], 0.015, plastic(rng, *BLACKS))
    return Assembly(
        [*suitcase(rng, case, height, depth).parts, tube(rails, 0.008, steel, side=(0.0, 0.0, 1.0)), bar]
    )


def burst(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A case whose lid has sprung, with clothes hanging out."""
    shell, tall, wide = canvas(rng), rng.uniform(0.36, 0.55) * height, 0.82 * width
    lid = block((wide, 0.05, 0.85 * depth), shell, (0, 0.025, -0.42 * depth), radius=0.024, cell_m=0.1)
    parts = [
        block((wide, tall, 0.85 * depth), shell, (0, tall / 2, 0), radius=0.04, cell_m=0.1),
        lid.rumpled(rng.seed(), 0.03, 0.25).turned(X, (height - tall) / depth).moved(0, tall, 0.42 * depth),
    ]
    size = 0.9 * wide, 0.9 * (height - tall), 0.55 * depth
    heap = block(size, canvas(rng), (0, tall, -0.05 * depth), radius=0.06, cell_m=0.05)
    parts.append(crumpled(rng, heap, 0.018, 0.1))
    for _ in range(rng.integer(1, 3)):
        cloth = block((0.3, 0.05, 0.3), materials.fabric(rng, patterned=0), radius=0.024, cell_m=0.04)
        cloth = cloth.turned(Y, rng.uniform(0, 3)).moved(rng.uniform(-0.4, 0.4) * width, tall, -0.3 * depth)
        x, _, z = cloth.points.T
        over = np.maximum(np.maximum(np.abs(x) - wide / 2, -z - 0.42 * depth), 0)
        parts.append(
            crumpled(rng, cloth.moved(y=-np.minimum(2 * over, tall - 0.03)), 0.018, 0.09).marked(tone=0.5)
        )
    return Assembly(parts)


def rucksack(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """On its back or slumped to one side, with its straps trailing."""
    cloth, trim = canvas(rng), canvas(rng)
    body = block((0.8 * width, 0.75 * height, 0.8 * depth), cloth, radius=0.33 * height, cell_m=0.04)
    x, y, z = body.points.T
    parts: list[Part] = [body.moved(y=-0.7 * y * np.maximum(x / width + 0.1, 0), z=-0.4 * z * x / width)]
    size, place = (0.42 * width, 0.3 * height, 0.55 * depth), (-0.14 * width, 0.28 * height, 0.0)
    parts.append(block(size, trim, place, radius=0.15 * height, cell_m=0.05))
    size, place = (0.25 * width, 0.4 * height, 0.08), (-0.2 * width, -0.05 * height, -0.42 * depth)
    parts.append(block(size, trim, place, radius=0.035, cell_m=0.05))
    seed, lean = rng.seed(), rng.uniform(-0.15, 0.15)
    parts = [part.rumpled(seed, 0.022, 0.12).turned(Z, lean) for part in parts]
    parts[0] = settled(crumpled(rng, parts[0], 0.008, 0.1), 0.15)
    floor, webbing = parts[0].points[:, Y].min() + 0.008, materials.plain(materials.rgb(BLACKS[0]), gloss=0.1)
    for side in SIDES:
        far = rng.uniform(0.45, 0.65)
        loop = [
            (0.3, 0.0, 0.1 * side),
            (far, floor + 0.12 * rng.random(), 0.3 * side),
            (0.3, floor, 0.6 * side),
        ]
        path = curve([*loop, (-0.3, floor, 0.4 * side)]) * (width, 1, depth)
        parts.append(tube(path, 0.016, webbing, side=(0.0, 1.0, 0.02), flat=0.4, sides=5))
    return Assembly(parts)
