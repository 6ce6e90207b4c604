"""What the tests of the ground share. Their scenes are taken with a flawless camera."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from corruptions.assets.library import AssetLibrary
from corruptions.effects.world.ground.effect import Ground, GroundParameters
from corruptions.formats.cityscapes import DEFAULT_CAMERA
from corruptions.generation.recipe import load_recipe
from corruptions.scene.scene import Scene
from tests.streets import taken_with


@cache
def ground(*overrides, textures=()):
    """The shipped effect, with keys of its own section overridden."""
    recipe = load_recipe("outofcontext", overrides=[f"effects.ground.{text}" for text in overrides])
    return Ground(recipe.effects["ground"], AssetLibrary(textures=textures))


def paint(scene, kind, severity=3, *, seed=0, overrides=()):
    return ground(*overrides).render(scene, GroundParameters(kind=kind, seed=seed), severity)


def open_road(shape=(256, 512), colour=(110, 110, 110)):
    """Road from the horizon down, under a wall."""
    camera = DEFAULT_CAMERA.scaled_to(shape)
    labels = np.zeros(shape, np.uint8)
    labels[: int(camera.horizon_v) + 3] = 2
    image = np.full((*shape, 3), colour, np.uint8)
    return taken_with(Scene(id="road", image=image, labels=labels, camera=camera))


def repainted(scene, where, colour):
    image = scene.image.copy()
    image[where] = colour
    return taken_with(replace(scene, image=image))


def with_box(scene, label):
    """The scene with a rectangle of one class on its road, and that rectangle."""
    box, labels = np.s_[112:200, 200:300], scene.labels.copy()
    labels[box] = label
    return taken_with(replace(scene, labels=labels)), box


def lit_by(scene, **changes):
    """The scene, with its estimate of the light changed."""
    lit = taken_with(scene)
    vars(lit)["light"] = replace(scene.light, **changes)
    return lit


def luma(image):
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)


def saturation(image):
    return cv2.cvtColor(image, cv2.COLOR_RGB2HSV)[..., 1]


def odd_scene(seed):
    """Any size, any camera, and ground anywhere: nowhere, in one pixel, in specks, or above the horizon."""
    rng = np.random.RandomState(seed)
    shape = (32, 64) if rng.rand() < 0.5 else (rng.randint(1, 70), rng.randint(1, 140))
    labels = rng.choice([2, 10, 13, 255], shape).astype(np.uint8)
    top, left = rng.randint(shape[0]), rng.randint(shape[1])
    places = (np.s_[:0], np.s_[top, left], rng.rand(*shape) < 0.3, np.s_[: top + 1], np.s_[top:], np.s_[:])
    labels[places[rng.randint(len(places))]] = rng.randint(2)
    camera = DEFAULT_CAMERA
    if rng.rand() < 0.4:
        fx, fy, height_m = 10 ** rng.uniform(1, 5), 10 ** rng.uniform(1, 5), 10 ** rng.uniform(-1, 1.5)
        u0, horizon_v = rng.uniform(-4000, 4000, 2).tolist()
        camera = replace(camera, fx=fx, fy=fy, u0=u0, horizon_v=horizon_v, height_m=height_m)
    image = rng.randint(0, rng.choice([1, 256]), (*shape, 3)).astype(np.uint8)
    return Scene(id="odd", image=image, labels=labels, camera=camera.scaled_to(shape))
