from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from corruptions.core import classes
from corruptions.core.errors import InputError
from corruptions.core.seeding import Rng
from corruptions.effects.world.objects import plan_spot
from corruptions.effects.world.objects.placement import Stand
from corruptions.formats.cityscapes import DEFAULT_CAMERA
from tests.effects.world.objects.stage import (
    CAMERA,
    SHAPE,
    box,
    labelled,
    objects,
    sample,
    square,
    write_block,
)
from tests.streets import street


@pytest.fixture
def effect(tmp_path):
    return objects(write_block(tmp_path), partly_hidden_chance=0)


def test_the_height_follows_from_the_real_height_and_the_camera(effect):
    scene = street(0, SHAPE)
    for seed in range(8):
        frame = effect.render(scene, sample(effect, scene, seed=seed), 3)
        rows = np.flatnonzero(frame.invalid.any(axis=1))
        height_m = frame.objects[0].height_m
        assert 1.1 <= height_m <= 1.3
        assert len(rows) == pytest.approx(height_m * (rows[-1] - scene.camera.horizon_v) / 1.22, abs=1.5)
        assert 200 <= len(rows) * 4 <= 440


def test_levels_approach_along_one_straight_line(effect):
    scene = square()
    parameters = sample(effect, scene)
    found = [effect.render(scene, parameters, level).objects[0] for level in (1, 2, 2.5, 3, 4, 4.5, 5)]
    assert all(far.visible_px < near.visible_px for far, near in pairwise(found))
    assert found[0].distance_m / found[3].distance_m == pytest.approx(2.2, abs=0.01)
    x, z = CAMERA.ground_point(*np.array([one.foot_uv for one in found]).T)
    assert np.abs(np.polyval(np.polyfit(z, x, 1), z) - x).max() < 0.01


def test_the_feet_are_on_free_ground_at_every_severity(effect):
    star = np.s_[205:235, 275:300]
    for seed in range(30):
        scene = labelled(street(seed, SHAPE), (classes.VOID, star), (classes.POLE, box(-1, 12, 0.1, 3)))
        placed = sample(effect, scene, seed=seed).objects[0]
        for severity in np.arange(1, 5.01, 0.25):
            stand = Stand.on(placed.track, severity, scene.camera)
            half = round(scene.camera.fx * placed.pose.height_m * 80 / 120 / 2 / stand.z_m)
            u, v = round(stand.u), round(stand.v)
            assert half <= u < SHAPE[1] - half
            assert (scene.labels[v : v + 2, u - half : u + half + 1] <= classes.SIDEWALK).all()


def test_the_road_under_a_vehicle_is_not_free(effect):
    wall_of_cars = labelled(square(), (classes.CAR, box(0, 12, 5.5, 1.5, bottom_m=0.15)))
    wall_of_cars = labelled(wall_of_cars, (classes.CAR, np.s_[100:163, :]))
    for seed in range(5):
        assert max(sample(effect, wall_of_cars, seed=seed).objects[0].track.distance_m) < 12


def test_a_small_picture_stands_farther_away_and_says_so(tmp_path):
    scene = square()
    small, large = (
        objects(write_block(tmp_path / "a", rows=20, columns=14)),
        objects(write_block(tmp_path / "b")),
    )
    for level in (1, 2, 3, 4, 5):
        found = small.render(scene, sample(small, scene), level).objects[0]
        assert found.moved_back
        assert found.box_xywh[3] <= 40
        assert not large.render(scene, sample(large, scene), level).objects[0].moved_back


def test_with_disparity_the_size_follows_the_measured_ground(effect):
    # The street runs downhill: its ground is a third farther than a level one's.
    rows = np.maximum(np.arange(SHAPE[0]), CAMERA.horizon_v + 1)
    true_m = np.repeat(CAMERA.ground_point(0, rows)[1][:, None] * 4 / 3, SHAPE[1], axis=1)
    scene = replace(
        square(),
        camera=replace(CAMERA, depth_at_unit_disparity_m=475.0),
        disparity=np.rint(475 / true_m * 256 + 1).astype(np.uint16),
    )
    parameters = sample(effect, scene)
    for level in (1, 3, 5):
        found = effect.render(scene, parameters, level).objects[0]
        _, top, _, height = found.box_xywh
        assert height == pytest.approx(CAMERA.fy * found.height_m / true_m[top + height - 1, 0], rel=0.05)


@pytest.mark.parametrize("shape", [(32, 64), (75, 131), (200, 150), (90, 600)])
def test_every_accepted_class_can_be_sampled_and_rendered(tmp_path, shape):
    effect = objects(write_block(tmp_path), classes="[lion, box, sofa]", partly_hidden_chance=0.5)
    frames = 0
    for seed in range(12):
        scene, draw = street(seed, shape), np.random.RandomState(seed)
        for _ in range(seed):
            v, u = draw.randint(shape[0]), draw.randint(shape[1])
            clutter = np.s_[v : v + shape[0] // 8, u : u + shape[1] // 10]
            scene = labelled(scene, (draw.choice([classes.CAR, classes.POLE, classes.VOID]), clutter))
        for name in sorted(effect.accepts(scene)):
            frame = effect.render(scene, sample(effect, scene, name, seed), 1 + seed % 5)
            frames += len(frame.objects)
    assert frames >= 12


@pytest.mark.parametrize("train_id", [classes.VOID, classes.BUILDING, classes.TERRAIN])
def test_a_scene_without_road_takes_nothing(effect, train_id):
    scene = labelled(square(), (train_id, np.s_[:]))
    assert effect.accepts(scene) == frozenset()
    with pytest.raises(InputError, match="needs enough free road"):
        sample(effect, scene)


def test_a_narrow_way_takes_only_narrow_things(effect):
    v, u = np.mgrid[: SHAPE[0], : SHAPE[1]]
    x, _ = CAMERA.ground_point(u, np.maximum(v, CAMERA.horizon_v + 1))
    accepted = effect.accepts(labelled(square(), (classes.BUILDING, np.abs(x) > 0.65)))
    assert "vase" in accepted
    assert "sofa" not in accepted


def test_several_objects_all_show_and_own_their_pixels(tmp_path):
    effect = objects(write_block(tmp_path), classes="[lion]", objects_per_frame=3)
    scene = square()
    parameters = sample(effect, scene)
    for level in (1, 3, 5):
        frame = effect.render(scene, parameters, level)
        assert len(frame.objects) == 3
        np.testing.assert_array_equal(frame.owners > 0, frame.invalid)
        for owner, found in enumerate(frame.objects, start=1):
            assert found.visible_px == np.count_nonzero(frame.owners == owner)
            assert found.visible_px > 0.6 * found.height_px * found.height_px * 80 / 120


def test_a_planned_spot_is_free_and_in_perspective(effect):
    scene = street(1, (512, 1024))
    spot = plan_spot(scene, effect.settings, "panda", Rng(0), height_m=1.0)
    left, top, width, height = spot.box_xywh
    assert (scene.labels[top + height - 1, left : left + width] <= classes.SIDEWALK).all()
    assert height == pytest.approx(DEFAULT_CAMERA.fy / 2 / spot.distance_m, abs=1)
    assert plan_spot(labelled(scene, (classes.VOID, np.s_[:])), effect.settings, "panda", Rng(0)) is None
    with pytest.raises(InputError, match="did you mean 'panda'"):
        plan_spot(scene, effect.settings, "pnda", Rng(0))


def test_noisy_disparity_never_makes_an_approaching_object_shrink(effect):
    rows = np.maximum(np.arange(SHAPE[0]), CAMERA.horizon_v + 1)
    noisy_m = CAMERA.ground_point(0, rows)[1] * np.where(np.arange(SHAPE[0]) // 5 % 2, 1.3, 0.8)
    disparity = np.repeat(np.rint(475 / noisy_m * 256 + 1).astype(np.uint16)[:, None], SHAPE[1], axis=1)
    scene = replace(square(), camera=replace(CAMERA, depth_at_unit_disparity_m=475.0), disparity=disparity)
    for seed in range(12):
        distances = sample(effect, scene, seed=seed).objects[0].track.distance_m
        assert list(distances) == sorted(distances, reverse=True)
