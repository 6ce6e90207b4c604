"""The built-in animals: their sizes against the real ones, their skins, and their coats."""

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from corruptions.assets import animals, props
from corruptions.assets.animals.posing import skeleton
from corruptions.assets.animals.species import SPECIES
from corruptions.core.seeding import Rng
from corruptions.generation.recipe import load_recipe
from corruptions.render.raster import FACE_MASK
from corruptions.scene.light import Light
from tests.effects.world.objects.stage import CAMERA, SHAPE

# The height in metres of a grown one (or a one-year-old) on its feet, with its head, at the extremes.
STANDING_M = {
    "baby": (0.68, 0.9),
    "cheetah": (0.8, 1.15),
    "chimpanzee": (0.8, 1.3),
    "elephant": (2.5, 3.6),
    "flamingo": (1.1, 1.55),
    "giraffe": (4.2, 5.7),
    "gorilla": (1.2, 1.7),
    "hippopotamus": (1.35, 1.75),
    "kangaroo": (1.3, 1.8),
    "koala": (0.55, 0.8),
    "lion": (1.1, 1.5),
    "panda": (0.8, 1.3),
    "penguin": (0.8, 1.25),
    "polar bear": (1.2, 1.8),
    "tiger": (1.0, 1.4),
    "zebra": (1.55, 2.0),
}
CLOUD = Light(towards_sun=(0.0, 1.0, 0.0), sun_share=0.25, softness=0.5)


def test_with_the_props_they_are_bravos_26_classes():
    assert sorted([*animals.CLASSES, *props.CLASSES]) == sorted(
        load_recipe("bravo").effects["objects"].classes
    )
    assert list(animals.CLASSES) == list(STANDING_M)


@pytest.mark.parametrize("name", animals.CLASSES)
def test_they_are_life_size_and_face_every_way(name):
    herd = [animals.specimen(name, seed) for seed in range(30)]
    assert STANDING_M[name][0] <= max(one.height_m for one in herd) <= STANDING_M[name][1]
    assert len({round(one.depth_m / one.height_m, 2) for one in herd}) > 4  # Poses, not one shape rescaled.
    headings = np.degrees([one.yaw_rad for one in herd])
    assert headings.min() < -60 and headings.max() > 60 and np.abs(headings).min() < 35


@pytest.mark.slow
@pytest.mark.parametrize("name", animals.CLASSES)
def test_the_skin_is_one_piece_that_stands_on_the_ground_and_fills_its_box(name):
    for seed in range(3):
        one = animals.specimen(name, seed)
        (part,) = one.build().parts
        points, faces = part.points, part.topology.faces
        assert np.isfinite(points).all() and len(faces) <= FACE_MASK
        extents = np.ptp(points, axis=0) / [one.width_m, one.height_m, one.depth_m]
        assert extents.max() / extents.min() < 1.15  # More would show as a stretch.
        links = coo_array(
            (np.ones(faces.size), (faces.ravel(), np.roll(faces, 1, 1).ravel())), [len(points)] * 2
        )
        piece_of_face = connected_components(links, directed=False)[1][faces[:, 0]]
        assert np.bincount(piece_of_face).max() > 0.98 * len(faces)
        assert abs(points[:, 1].min()) < 0.05 * np.ptp(points[:, 1])


def coat(name, seed=0):
    """The colours of one from the side, under cloud."""
    one = animals.specimen(name, seed)
    sprite = one.render(camera=CAMERA, shape=SHAPE, x_m=0.0, z_m=7 * one.height_m, yaw_rad=1.5, light=CLOUD)
    return sprite.colour[sprite.alpha > 0.99]


@pytest.mark.slow
def test_coats_have_their_species_colours_and_the_same_seed_gives_the_same_one():
    zebra, bear, gorilla, tiger = map(coat, ("zebra", "polar bear", "gorilla", "tiger"))
    assert np.array_equal(zebra, coat("zebra")) and not np.array_equal(zebra, coat("zebra", 1))
    dark, light = np.percentile(zebra.mean(axis=1), [15, 85])
    assert light > 5 * dark and np.median(bear) > 6 * np.median(gorilla)
    red, green, blue = np.median(tiger, axis=0)
    assert red > 1.4 * green > 2 * blue


@pytest.mark.parametrize("name", ["lion", "zebra", "elephant", "polar bear"])
def test_a_walker_bends_and_leans_but_keeps_three_feet_on_the_ground(name):
    species = SPECIES[name][0]
    walk, bends, lifts = next(stance for stance in species.stances if stance.stride), [], []
    for seed in range(12):
        bones = skeleton(species, walk, 0.0, Rng(seed))
        heights = sorted(
            bones[f"{limb_name}3{mark}"].to[1] - limb.joints[3][1]
            for limb_name, limb in species.limbs.items()
            for mark in ("", "'")
        )
        np.testing.assert_allclose(heights[:3], 0, atol=0.05 * walk.stride)
        lifts.append(heights[3])
        bends.append(bones["chest"].turn[0, 2] - bones["hips"].turn[0, 2])
    assert max(lifts) > 0.15 * walk.stride
    assert min(bends) < -0.03 and max(bends) > 0.03
