"""Labels, which from a car are a few fields of colour and some grey where the print is."""

import numpy as np

from corruptions.core.arrays import F64
from corruptions.core.seeding import Rng
from corruptions.render import materials
from corruptions.render.materials import pick
from corruptions.render.mesh import Part, Z
from corruptions.render.shapes import sheet, steps, xyz

_PAPERS = (0xD0D0CA, 0xC4C4BC, 0xB8B4A4, 0x303234, 0x3C5470, 0x84382E, 0x44604A)
_INKS = (0x2C2E30, 0x2C2E30, 0x8C4038, 0x3C5480, 0xC8C8C4, 0xB49C48, 0x4C7454, 0xB06C38)
_PAPER = materials.plain((0.9, 0.9, 0.9), gloss=0.5, roughness=0.4)
ACROSS, UP = np.meshgrid(steps(15, -0.5, 0.5), steps(11, -0.5, 0.5))  # A label's points.


def _mark(rng: Rng) -> F64:
    """From 0 to 1 at each point: a band, a swoosh, a round sign or a block of print."""
    x, y = ACROSS - rng.uniform(-0.3, 0.3), UP - rng.uniform(-0.4, 0.4)
    size, kind = rng.uniform(0.1, 0.3), rng.integer(0, 3)
    if kind == 0:
        outside = np.abs(y) - 0.6 * size
    elif kind == 1:
        outside = y + rng.uniform(-1.0, 1.0) * x + rng.uniform(-2.0, 2.0) * x * x
    elif kind == 2:
        outside = np.sqrt(x * x + y * y) - size
    else:
        outside = np.maximum(np.abs(x) - 1.5 * size, np.abs(y) - size)
    letters = rng.randoms(*ACROSS.shape) if kind == 3 else 1.0
    return np.asarray(np.clip(0.5 - 12 * outside, 0, 1) * letters)


def label(rng: Rng, points: F64) -> Part:
    """A printed label through points that are worked out from `ACROSS` and `UP`."""
    colours = np.full((*ACROSS.shape, 3), pick(rng, *_PAPERS))
    for _ in range(rng.integer(2, 4)):
        colours += _mark(rng)[..., None] * (np.array(pick(rng, *_INKS)) - colours)
    colours *= 0.6 + 0.5 * rng.randoms(*ACROSS.shape, 1)  # Small print and scuffs.
    return sheet(points, _PAPER).coloured(colours.reshape(-1, 3))


def sticker(rng: Rng, x: float, y: float, z: float, width: float, height: float) -> Part:
    """A flat label that faces -z. Some have had a corner torn off."""
    torn = np.maximum(rng.choice((-1, 1)) * ACROSS + UP - rng.uniform(0.2, 1.6), 0) * rng.uniform(0.5, 0.9)
    points = xyz(width * ACROSS, height * (UP - torn), 0.0)
    return label(rng, points).turned(Z, rng.uniform(-0.06, 0.06)).moved(x, y, z)
