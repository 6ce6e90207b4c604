"""What inserted objects leave to later effects, and take from earlier ones."""

from dataclasses import replace

import numpy as np
import pytest

from corruptions.core import classes
from corruptions.scene.scene import Changes, Frame
from tests.effects.world.objects.stage import CAMERA, SHAPE, box, objects, square, standing_at, write_block


@pytest.fixture
def effect(tmp_path):
    return objects(write_block(tmp_path, colour=(150, 150, 150)))


def with_new_ground(scene, height_m, colour=(80, 80, 80)):
    """The scene with level ground of some height over all its road."""
    road, rows = scene.labels == classes.ROAD, np.arange(SHAPE[0])[:, None]
    depth = np.where(road, CAMERA.fy * (CAMERA.height_m - height_m) / (rows - CAMERA.horizon_v), scene.depth)
    surfaces = np.where(road, classes.TERRAIN, scene.labels).astype(np.uint8)
    return scene.left_by(
        replace(
            Frame.clean(scene),
            image=np.where(road[..., None], colour, scene.image).astype(np.uint8),
            changes=Changes(depth=depth.astype(np.float32), surfaces=surfaces),
        )
    )


def test_an_object_leaves_its_depth_and_surface_and_the_same_picture(effect):
    scene, parameters = square(), standing_at(effect, 0, 10)
    frame = effect.render(scene.followed(), parameters, 3)
    after = scene.left_by(frame)
    np.testing.assert_array_equal(frame.image, effect.render(scene, parameters, 3).image)
    np.testing.assert_array_equal(after.surfaces == classes.INSERTED, frame.invalid)
    np.testing.assert_allclose(after.depth[box(0, 10, 0.8, 1.4, 0.1)], 10, rtol=0.03)
    np.testing.assert_array_equal(after.depth[:, :200], scene.depth[:, :200])


@pytest.mark.parametrize("distances_m", [(8, 14), (14, 8)])
def test_the_nearer_of_two_effects_objects_hides_the_other(effect, distances_m):
    scene, (first, second) = square(), (standing_at(effect, 0.02 * z, z) for z in distances_m)
    before = effect.render(scene.followed(), first, 3)
    alone = effect.render(scene, second, 3).invalid
    shown = effect.render(scene.left_by(before), second, 3).invalid
    assert (alone & before.invalid).sum() > 500
    expected = alone if distances_m[1] < distances_m[0] else alone & ~before.invalid
    assert (shown != expected).sum() < 0.02 * alone.sum()


def test_under_an_object_are_the_streets_labels_and_not_those_of_a_control_behind_it(effect):
    scene = square()
    with_car = scene.labels.copy()
    with_car[box(0, 20, 4.0, 1.5)] = classes.CAR
    frame = effect.render(
        scene.left_by(replace(Frame.clean(scene), labels=with_car)), standing_at(effect, 0, 10), 3
    )
    assert (with_car[frame.invalid] == classes.CAR).any()
    np.testing.assert_array_equal(frame.labels, np.where(frame.invalid, scene.labels, with_car))


@pytest.mark.parametrize("height_m", [0.0, 0.3])
def test_new_ground_hides_an_object_up_to_its_own_height(effect, height_m):
    frame = effect.render(with_new_ground(square(), height_m), standing_at(effect, 0, 10), 3)
    lowest = np.flatnonzero(frame.invalid.any(axis=1))[-1]
    assert lowest == pytest.approx(CAMERA.project(0, height_m, 10)[1], abs=1.5)


def test_new_ground_is_no_grey_card(effect):
    scenes = square(), with_new_ground(square(), 0.0, colour=(220, 190, 120))
    frames = (effect.render(scene, standing_at(effect, 0, 10), 3) for scene in scenes)
    on_road, on_sand = (np.median(frame.image[frame.invalid], axis=0) for frame in frames)
    np.testing.assert_allclose(on_sand, on_road, atol=4)


def test_the_shadow_lies_on_new_ground_and_not_on_the_road_beneath_it(effect):
    frame = effect.render(with_new_ground(square(), 0.5), standing_at(effect, 0, 10), 3)
    (u, on_ground), (_, on_road) = (CAMERA.project(0, height_m, 10) for height_m in (0.5, 0.0))
    assert frame.image[round(on_ground) + 2, round(u), 1] < 72
    assert frame.image[round(on_road) + 2, round(u), 1] == 80
