"""Drawn objects with known outlines, and stand-ins for the networks."""

import json

import numpy as np
from PIL import Image

from corruptions.core.arrays import bounding_box
from corruptions.models.sam import Proposal
from tests.streets import COLOURS

SHAPE = (200, 300)
ORANGE, LAWN = (225, 130, 40), (40, 170, 60)


def oval(u=150, v=100, across=45, down=60, shape=SHAPE):
    rows, columns = np.indices(shape)
    return ((columns - u) / across) ** 2 + ((rows - v) / down) ** 2 <= 1


def photograph(mask, colour=ORANGE, ground=LAWN):
    noise = np.random.RandomState(0).randint(-5, 6, (*mask.shape, 1))
    return np.clip(np.where(mask[..., None], colour, ground) + noise, 0, 255).astype(np.uint8)


def cut_out(mask=None, colour=ORANGE):
    mask = oval() if mask is None else mask
    return np.dstack([photograph(mask, colour), mask * np.uint8(255)])


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def entries(bank):
    return json.loads((bank / "bank.json").read_text())["objects"]


def only_picture(bank):
    [name] = entries(bank)
    return np.array(Image.open(bank / name))


def is_orange(image):
    return image[..., 0].astype(int) - image[..., 2] > 120


def segment_orange(image, boxes=(), points=()):
    """Like SAM, it also proposes the background, a part, and a vague mask that spills over."""
    mask = is_orange(image)
    part = mask & (np.arange(image.shape[1]) < np.median(np.nonzero(mask)[1]) if mask.any() else False)
    spilt = Proposal(mask | np.roll(mask, 12, axis=1), 0.99, stability=0.7)
    return [Proposal(part, 0.99), Proposal(mask, 0.95), Proposal(~mask, 0.9 * bool(points)), spilt]


def paint_oval(image, hole, prompt, seed, *, scale=1.0, lift=0.0):
    """An orange oval with a shadow to its right. Like an autoencoder, it alters every other pixel too."""
    left, top, width, height = bounding_box(hole)
    tall = height / 1.35
    u, foot = left + width / 2, top + (1.15 - lift) * tall - 1
    painting = np.where(hole[..., None], COLOURS[7], image).astype(float)
    painting[oval(u + 0.25 * tall, foot, 0.25 * tall, 0.09 * tall, hole.shape)] *= 0.5
    painting[oval(u, foot - scale * tall / 2, 0.25 * scale * tall, scale * tall / 2, hole.shape)] = ORANGE
    painting += np.random.RandomState(seed).choice([-3, 3], painting.shape)
    return np.clip(painting, 0, 255).astype(np.uint8)
