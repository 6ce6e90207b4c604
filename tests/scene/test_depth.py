from dataclasses import replace

import numpy as np
import pytest

from corruptions.core.classes import BUILDING, CAR, PERSON, POLE, ROAD, SKY, VEGETATION, VOID
from corruptions.scene.depth import FAR_M
from corruptions.scene.scene import Frame
from tests.streets import draw_street, street

SHAPE = (256, 512)
UNIT_DEPTH_M = 2262.52 * 0.21


def drawn():
    """A street, its disparity, and the depth that it was drawn at."""
    disparity = draw_street(0, SHAPE)[3]
    return street(0, SHAPE), disparity, UNIT_DEPTH_M * 256 / (disparity - 1.0)


def unlabelled(scene):
    return replace(scene, labels=np.full_like(scene.labels, VOID), label_ids=None)


@pytest.mark.parametrize("label", [ROAD, CAR, PERSON, POLE])
def test_labelled_things_stand_where_their_feet_are(label):
    scene, _, truth = drawn()
    assert np.quantile(abs(scene.depth / truth - 1)[scene.labels == label], 0.9) < 0.1


def stood(labels, camera, label, *, across_m, away_m, width_m, height_m):
    """Draw a box on the ground, and say where."""
    left, top = np.rint(camera.project(across_m - width_m / 2, height_m, away_m)).astype(int)
    right, foot = np.rint(camera.project(across_m + width_m / 2, 0, away_m)).astype(int)
    labels[top:foot, left:right] = label
    return np.s_[top:foot, left:right]


def open_square():
    scene = street(0, (512, 1024))
    labels = np.full(scene.shape, BUILDING, np.uint8)
    labels[222:] = ROAD
    return replace(scene, label_ids=None), labels


def test_instances_tell_a_far_person_from_the_near_one_who_half_hides_her():
    scene, labels = open_square()
    instances = np.zeros(scene.shape, np.uint16)
    for number, (across_m, away_m) in enumerate([(4.4, 40), (1, 10)]):
        size = {"width_m": 0.6, "height_m": 1.7}
        instances[
            stood(labels, scene.camera, PERSON, across_m=across_m + 1 - number, away_m=away_m, **size)
        ] = 24000 + number
    depth = replace(scene, labels=labels, instances=instances).depth
    np.testing.assert_allclose(depth[instances == 24000], 40, rtol=0.1)
    np.testing.assert_allclose(depth[instances == 24001], 10, rtol=0.1)


def test_far_people_keep_their_distance_on_a_slope_that_would_halve_it():
    scene, labels = open_square()
    downhill = replace(scene.camera, horizon_v=scene.camera.horizon_v + 14)
    person = stood(labels, downhill, PERSON, across_m=3, away_m=90, width_m=0.7, height_m=1.7)
    assert np.median(replace(scene, labels=labels).depth[person]) == pytest.approx(90, rel=0.2)


def test_a_thin_pole_behind_a_near_car_is_far():
    scene, labels = open_square()
    pole = stood(labels, scene.camera, POLE, across_m=10, away_m=50, width_m=0.15, height_m=6)
    stood(labels, scene.camera, CAR, across_m=2, away_m=10, width_m=1.8, height_m=1.5)
    assert np.median(replace(scene, labels=labels).depth[pole][labels[pole] == POLE]) > 33


def test_a_crown_that_is_labelled_leaf_by_leaf_is_as_near_as_one_that_is_outlined():
    scene, crown = street(0, SHAPE), np.s_[20:80, 200:300]
    labels = np.full(SHAPE, BUILDING, np.uint8)
    labels[130:], labels[80:150, 246:254], labels[crown] = ROAD, VEGETATION, VEGETATION
    outlined = replace(scene, labels=labels.copy(), label_ids=None).depth
    labels[crown][np.random.RandomState(0).rand(60, 100) < 0.3] = BUILDING
    depth, leaves = replace(scene, labels=labels, label_ids=None).depth, labels == VEGETATION
    assert np.quantile(abs(depth / outlined - 1)[leaves], 0.9) < 0.1


def test_stereo_overrules_the_ground_plane_and_its_holes_are_filled_from_the_same_thing():
    scene, disparity, truth = drawn()
    car = scene.labels == CAR
    disparity[car] = 2 * disparity[car] - 1
    disparity[np.random.RandomState(0).rand(*SHAPE) < 0.3] = disparity[180:220, 200:300] = 0
    camera = replace(scene.camera, depth_at_unit_disparity_m=UNIT_DEPTH_M)
    depth = replace(scene, camera=camera, disparity=disparity).depth
    np.testing.assert_allclose(depth[car], truth[car] / 2, rtol=0.02)
    np.testing.assert_allclose(depth[180:220, 200:300], truth[180:220, 200:300], rtol=0.03)
    np.testing.assert_array_equal(depth == FAR_M, scene.labels == SKY)


def test_without_labels_the_sky_is_found_and_the_road_is_flat():
    scene, _, truth = drawn()
    depth = unlabelled(scene).depth
    assert (depth == FAR_M)[scene.labels == SKY].mean() > 0.95
    assert (depth == FAR_M)[scene.labels == BUILDING].mean() < 0.02
    assert np.median(abs(depth / truth - 1)[scene.labels == ROAD]) < 0.02


@pytest.mark.parametrize("shape", [(1, 1), (2, 9), (40, 7), (515, 33)])
@pytest.mark.parametrize("horizon", [-50, 0.4, 2000])
def test_any_shape_and_horizon_give_a_map_without_holes(shape, horizon):
    scene = street(0, shape)
    scene = replace(scene, camera=replace(scene.camera, horizon_v=horizon))
    for depth in (scene.depth, unlabelled(scene).depth):
        assert depth.shape == shape and ((depth > 0) & (depth <= FAR_M)).all()


def test_a_chain_shares_the_clean_streets_depth_and_another_scene_does_not():
    scene = street()
    black, void = np.zeros_like(scene.image), np.full_like(scene.labels, VOID)
    painted = Frame(image=black, labels=void, invalid=void == 0)
    assert scene.left_by(painted).left_by(painted).depth is scene.depth
    assert not np.array_equal(replace(scene.left_by(painted), label_ids=None).depth, scene.depth)


def test_a_pole_does_not_cut_the_wall_behind_it_in_two():
    scene, labels = open_square()
    labels[222:226, :512], labels[:260, 508:516] = BUILDING, POLE  # Its left part seems to stand nearer.
    depth = replace(scene, labels=labels).depth
    assert 0 < depth[200, 524] - depth[200, 500] < (depth[200, 600] - depth[200, 424]) / 2


def test_a_house_that_would_be_too_low_stands_on_falling_ground_farther_away():
    scene, labels = open_square()
    labels[:222] = SKY
    house = stood(labels, scene.camera, BUILDING, across_m=-6, away_m=30, width_m=6, height_m=4)
    assert np.median(replace(scene, labels=labels).depth[house]) > 50
