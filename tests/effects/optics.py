"""What the tests of rain, flare and fog share."""

from dataclasses import replace
from functools import cache

import numpy as np

from corruptions.assets.library import AssetLibrary
from corruptions.core.seeding import Rng
from corruptions.effects.base import Turn
from corruptions.formats.cityscapes import DEFAULT_CAMERA
from corruptions.formats.sources import find_scenes
from corruptions.generation.recipe import load_recipe
from corruptions.generation.renderer import Renderer
from corruptions.scene.scene import Scene
from tests.streets import taken_with


@cache
def effect(name, *overrides, flares=()):
    """The shipped effect, with keys of its own section overridden."""
    recipe = load_recipe(name, overrides=[f"effects.{name}.{text}" for text in overrides])
    return Renderer(recipe, AssetLibrary(flares=flares)).effects[name]


def sample(effect, scene, seed=0):
    return effect.sample(scene, Turn(), Rng(seed, scene.id))


def paint(effect, scene, seed=0, severity=3):
    return effect.render(scene, sample(effect, scene, seed), severity)


def bare(image):
    """A picture without labels."""
    labels = np.full(image.shape[:2], 255, np.uint8)
    return Scene(id="bare", image=image, labels=labels, camera=DEFAULT_CAMERA.scaled_to(labels.shape))


def plain(byte, shape=(256, 512)):
    return taken_with(bare(np.full((*shape, 3), byte, np.uint8)))


def relabelled(scene, labels):
    return replace(scene, labels=labels, label_ids=None)


def real_scenes(shared):
    return (files.read() for files in find_scenes([shared / "data/cityscapes"]).values())


def linear(image):
    """The sRGB standard's decoding, independent of the product's tables."""
    value = np.arange(256) / 255
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)[image]
