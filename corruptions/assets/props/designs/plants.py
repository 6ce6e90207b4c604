"""Potted plants."""

from dataclasses import replace

import numpy as np

from corruptions.assets.props.designs.base import Design
from corruptions.core.arrays import F64
from corruptions.core.seeding import Rng
from corruptions.render import materials
from corruptions.render.foliage import (
    OVAL,
    SMALL,
    STRAP,
    UP,
    arcs,
    bark,
    blossoms,
    fill_box,
    greenery,
    leaves,
    scatter,
    whorl,
)
from corruptions.render.materials import pick
from corruptions.render.mesh import Assembly, Part, X, Z
from corruptions.render.shapes import curve, lathe, steps, tube, unit, xyz

# Radii as shares of the rim's, and heights as shares of the pot's.
_FLOWERPOT = (
    (0.66, 0),
    (0.68, 0.02),
    (0.91, 0.76),
    (0.92, 0.79),
    (0.99, 0.8),
    (1, 0.83),
    (1.01, 0.97),
    (0.99, 1),
    (0.92, 1),
    (0.88, 0.85),
)
_URN = (
    (0.6, 0),
    (0.66, 0.03),
    (1.0, 0.4),
    (1.08, 0.72),
    (0.88, 0.9),
    (1.0, 0.95),
    (0.98, 1.01),
    (0.86, 1),
    (0.84, 0.85),
)
_TUB = ((0.78, 0), (0.8, 0.02), (0.9, 0.5), (1, 0.97), (0.99, 1), (0.93, 1), (0.91, 0.85))


def _potted(rng: Rng, crown: list[Part], width: float, height: float, depth: float, pot_m: float) -> Assembly:
    kind = rng.integer(0, 2)
    if kind == 0:
        outline, material = np.array(_FLOWERPOT), materials.stone(rng, 0xA4684A, 0xAE7858, 0x965E44)
    elif kind == 1:
        outline, material = curve(_URN), materials.glaze(rng, 0x24426A, 0x2F5A50, 0xDAD8D0, 0x5A2A22)
    else:
        outline, material = np.array(_TUB), materials.stone(rng, 0x96948E, 0x48494A, 0xC4C0B4)
    radius = pot_m * rng.uniform(0.54, 0.62)
    soil = lathe(
        [(0.92 * radius, 0.88 * pot_m), (0, 0.92 * pot_m)],
        replace(materials.stone(rng, 0x30261C), relief_m=0.005, wear=0.0),
    )
    return Assembly(
        [
            lathe(outline * (radius, pot_m), material, sides=32),
            soil,
            *fill_box(crown, width, height, depth, 0.9 * pot_m),
        ]
    )


def _rubber_plant(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """A few upright stems with large, glossy leaves."""
    pot, stems, per_stem = 0.25 * height, 4, 17
    trunks = arcs(
        (0, 0.85 * pot, 0),
        whorl(rng, rng.uniforms(stems, 3.2, 6)),
        steps(stems, 0.42, 0.68) * height,
        0.0,
        per_stem + 3,
    )
    starts, count = trunks[:, 3:].reshape(-1, 3), stems * per_stem
    youth = np.tile(steps(per_stem), stems)
    size = rng.uniforms(count, 0.22, 0.32) * (1 - 0.25 * youth * youth)
    ribs = arcs(
        starts,
        whorl(rng, 0.1 + 1.3 * youth * youth + 0.6 * rng.randoms(count)),
        size,
        rng.uniforms(count, 0.2, 0.7),
        len(OVAL),
    )
    blades = leaves(
        rng, ribs, 0.23 * size, OVAL, greenery(rng, 0x2C4A26, 0x38582A, 0x28422A, gloss=0.9), twist=0.8
    )
    return _potted(rng, [tube(trunks, 0.008, bark(rng), sides=5), blades], width, height, depth, pot)


def _palm(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """Arching fronds, each with two rows of leaflets."""
    pot, fronds, pairs = 0.25 * height, 18, 17
    green = greenery(rng, 0x40642A, 0x35592C, 0x4C6E2C, gloss=0.6)
    rank = steps(fronds)
    starts = xyz(0, 0.85 * pot, 0) + scatter(rng, fronds) * (0.04, 0, 0.04)
    stalks = arcs(
        starts,
        whorl(rng, 1.5 + 5 * rank * rank),
        (0.62 + 0.4 * rank) * height,
        rng.uniforms(fronds, 0.22, 0.4),
        pairs + 9,
    )
    out = stalks - starts[:, None]
    stalks = stalks + out * (0.7, 0, 0.7) * (steps(pairs + 9, -0.6, 1) * steps(pairs + 9))[:, None]
    ahead = unit(stalks[:, -pairs:] - stalks[:, -pairs - 1 : -1])
    beside = unit(xyz(out[:, -1:, Z], 0.0, -out[:, -1:, X]))
    t = steps(pairs)
    directions = np.concatenate(
        [ahead * (0.5 + 1.2 * t * t)[:, None] + side * beside for side in (-1, 1)]
    ).reshape(-1, 3)
    count = len(directions)
    size = np.tile(0.17 + 0.3 * t - 0.36 * t * t, 2 * fronds) * height * rng.uniforms(count, 0.8, 1.05)
    roots = np.tile(stalks[:, -pairs:].reshape(-1, 3), (2, 1))
    ribs = arcs(
        roots,
        unit(directions + 0.14 * scatter(rng, count)),
        size,
        rng.uniforms(count, 0.15, 0.55),
        len(SMALL),
    )
    crown = [
        tube(stalks[:, ::-2], steps(13, 0.002, 0.007), materials.plain(green.second), sides=4),
        leaves(rng, ribs, 0.0135, SMALL, green),
    ]
    return _potted(rng, crown, width, height, depth, pot)


def _yucca(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    """Canes of several heights, each with a rosette of straps."""
    pot, canes, per_cane = 0.24 * height, 3, 46
    trunks = arcs(
        (0, 0.85 * pot, 0), whorl(rng, rng.uniforms(canes, 3.5, 7)), steps(canes, 0.2, 0.52) * height, 0.0, 5
    )
    trunks = trunks + (trunks[:, -1:] - trunks[:, :1]) * (0.3, 0, 0.3)
    youth, count = np.tile(steps(per_cane), canes), canes * per_cane
    starts = np.repeat(trunks[:, -1], per_cane, axis=0) + UP * 0.09 * (youth[:, None] - 0.4)
    droop = rng.uniform(0.2, 0.7) * rng.uniforms(count, 0.5, 1.3) * (1.1 - 0.8 * youth)
    ribs = arcs(
        starts,
        whorl(rng, 0.1 + youth + 3 * youth * youth * youth),
        rng.uniforms(count, 0.22, 0.32) * height,
        droop,
        len(STRAP),
    )
    blades = leaves(
        rng, ribs, rng.uniform(0.012, 0.021), STRAP, greenery(rng, 0x3C6030, 0x486A30, 0x34522E, gloss=0.7)
    )
    return _potted(rng, [tube(trunks, 0.022, bark(rng)), blades], width, height, depth, pot)


def _shrub(
    rng: Rng, base: float, fork: float, middle: float, radii: tuple[float, float], leaf_m: float
) -> tuple[list[Part], F64]:
    """A trunk that forks into twigs, with small leaves bunched along them. Also returns the twigs' tips."""
    twigs, per_twig = 52, 18
    reach = (
        whorl(rng, 1.3 * steps(twigs, -0.75, 1.3) * np.abs(steps(twigs, -1.1, 1.6)))
        * rng.uniforms(twigs, 0.65, 1.0)[:, None]
    )
    tips = xyz(0, middle, 0) + reach * (radii[0], radii[1], radii[0])
    paths = arcs((0, fork, 0), tips - xyz(0, fork - 0.08, 0), np.ones(twigs), 0.08, 5)
    count = twigs * per_twig
    back = rng.randoms(count)[:, None]
    starts = np.repeat(tips, per_twig, axis=0) + np.repeat(paths[:, 2] - tips, per_twig, axis=0) * back * back
    directions = unit(scatter(rng, count) + 0.7 * np.repeat(reach, per_twig, axis=0) - 0.2 * UP)
    size = rng.uniforms(count, 0.7, 1.2) * leaf_m
    ribs = arcs(starts + 0.5 * leaf_m * scatter(rng, count), directions, size, 0.35, len(SMALL))
    wood = bark(rng)
    trunk = tube(xyz(0, steps(7, base, fork + 0.03), 0), 0.016, wood).rumpled(rng.seed(), 0.012, 0.15)
    blades = leaves(
        rng, ribs, 0.25 * size, SMALL, greenery(rng, 0x385A28, 0x2E4E28, 0x4A682C, gloss=0.7), twist=0.7
    )
    return [trunk, tube(paths, steps(5, 0.005, 0.002), wood, sides=3), blades], tips


def _fig(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    pot = 0.23 * height
    crown, _ = _shrub(rng, 0.85 * pot, 0.5 * height, 0.67 * height, (0.42 * width, 0.29 * height), 0.075)
    return _potted(rng, crown, width, height, depth, pot)


def _flowering(rng: Rng, width: float, height: float, depth: float) -> Assembly:
    pot = 0.38 * height
    crown, tips = _shrub(rng, 0.85 * pot, pot, 0.58 * height, (0.4 * width, 0.33 * height), 0.07)
    heads = (tips[14::2] - xyz(0, 0.58 * height, 0)) * 1.25 + xyz(0, 0.58 * height, 0)
    florets = np.repeat(heads, 4, axis=0) + 0.022 * scatter(rng, 4 * len(heads))
    crown.append(blossoms(rng, florets, 0.032, pick(rng, 0xC4242C, 0xD8608C, 0xE4E0D8, 0x8A6CC0), 5))
    return _potted(rng, crown, width, height, depth, pot)


PLANTS = (
    Design(_rubber_plant, (0.7, 0.85), (1.0, 1.35), (0.7, 0.85)),
    Design(_palm, (0.95, 1.2), (1.05, 1.45), (0.95, 1.2)),
    Design(_yucca, (0.75, 0.95), (1.05, 1.45), (0.75, 0.95)),
    Design(_fig, (0.65, 0.85), (1.1, 1.5), (0.65, 0.85)),
    Design(_flowering, (0.62, 0.78), (0.7, 0.9), (0.62, 0.78)),
)
