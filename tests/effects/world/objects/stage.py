"""Plain streets and cut-outs for the tests of inserted objects."""

from dataclasses import replace

import numpy as np
from PIL import Image

from corruptions.assets.library import AssetLibrary
from corruptions.core import classes
from corruptions.core.seeding import Rng
from corruptions.effects.base import Turn
from corruptions.effects.world.objects import Objects
from corruptions.effects.world.objects.settings import Track
from corruptions.effects.world.obstacles import Obstacles
from corruptions.formats.cityscapes import DEFAULT_CAMERA
from corruptions.generation.recipe import load_recipe
from corruptions.scene.light import Light
from corruptions.scene.scene import Scene

SHAPE = (256, 512)
CAMERA = DEFAULT_CAMERA.scaled_to(SHAPE)
RED = (220, 30, 30)


def objects(*banks, **settings):
    overrides = [f"effects.objects.{key}={value}" for key, value in settings.items()]
    return Objects(
        load_recipe("synobjs", overrides=overrides).effects["objects"], AssetLibrary(objects=banks)
    )


def obstacles(*banks, **settings):
    overrides = [f"effects.obstacles.{key}={value}" for key, value in settings.items()]
    return Obstacles(
        load_recipe("obstacles", overrides=overrides).effects["obstacles"], AssetLibrary(objects=banks)
    )


def write_block(bank, name="lion/block.png", rows=120, columns=80, colour=RED, fringe=None):
    """A cut-out that is one opaque rectangle, with a rim of another colour if asked."""
    rgba = np.zeros((rows + 8, columns + 8, 4), np.uint8)
    rgba[4:-4, 4:-4] = (*(fringe or colour), 255)
    rgba[5:-5, 5:-5] = (*colour, 255)
    (bank / name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(rgba).save(bank / name)
    return bank


def square(road=(80, 80, 80), wall=(120, 120, 120), shape=SHAPE):
    """An empty square in front of a wall, in two flat colours."""
    camera, labels = DEFAULT_CAMERA.scaled_to(shape), np.full(shape, classes.BUILDING, np.uint8)
    labels[int(camera.horizon_v) + 5 * shape[0] // SHAPE[0] :] = classes.ROAD
    image = np.array([wall, road], np.uint8).take(labels == classes.ROAD, axis=0)
    return Scene(id="testville/square", image=image, labels=labels, camera=camera)


def box(x_m, z_m, width_m, top_m, bottom_m=0.0):
    """The pixels of an upright board."""
    left, top = CAMERA.project(x_m - width_m / 2, top_m, z_m)
    right, bottom = CAMERA.project(x_m + width_m / 2, bottom_m, z_m)
    return np.s_[max(round(top), 0) : round(bottom) + 1, round(left) : round(right) + 1]


def labelled(scene, *regions):
    labels = scene.labels.copy()
    for train_id, where in regions:
        labels[where] = train_id
    return replace(scene, labels=labels)


def sample(effect, scene, name="lion", seed=0, number=0):
    return effect.sample(scene, Turn(name, number), Rng(seed))


def standing_at(effect, x_m, z_m, *, height_m=1.5, scene=None, name="lion"):
    """Parameters that put an object at one spot at every level."""
    parameters = sample(effect, scene or square(), name)
    u, v = CAMERA.project(x_m, 0.0, z_m)
    placed = parameters.objects[0]
    placed = placed.model_copy(
        update={
            "track": Track(foot_u=u, foot_v=v, distance_m=z_m, asked_m=z_m),
            "pose": placed.pose.model_copy(update={"height_m": height_m}),
        }
    )
    return parameters.model_copy(update={"objects": (placed,)})


def lit(scene, **changes):
    """The scene, with parts of its estimated light replaced."""
    scene = replace(scene)
    vars(scene)["light"] = replace(scene.light, **changes)
    return scene


def sunlit(scene, towards_sun=(0.7, 0.714, 0.0), **changes):
    sun = Light(towards_sun=towards_sun, sun_share=0.75, softness=0.025)
    return lit(scene, sunny=1.0, sun=sun, **changes)
