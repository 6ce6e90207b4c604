from dataclasses import replace

import numpy as np
import pytest

from corruptions.core import classes
from tests.effects.world.objects.stage import (
    CAMERA,
    SHAPE,
    box,
    labelled,
    objects,
    sample,
    square,
    standing_at,
    write_block,
)


@pytest.fixture
def render(tmp_path):
    """The frame with a block of 2 by 2 metres, 15 m ahead."""
    effect = objects(write_block(tmp_path, rows=100, columns=100))
    parameters = standing_at(effect, 0.0, 15.0, height_m=2.0)
    return lambda scene: effect.render(scene, parameters, 3)


def test_what_is_nearer_keeps_its_pixels(render):
    pole, sign = box(-1.2, 10, 0.1, 2.5), box(-0.8, 10, 0.9, 1.6, bottom_m=1.3)
    scene = labelled(square(), (classes.POLE, pole), (classes.TRAFFIC_SIGN, sign))
    frame = render(scene)
    assert render(square()).invalid[sign].any()
    assert not frame.invalid[sign].any()
    np.testing.assert_array_equal(frame.image[sign], scene.image[sign])


def test_what_is_farther_is_covered(render):
    frame = render(labelled(square(), (classes.CAR, box(0.5, 25, 1.8, 1.5))))
    np.testing.assert_array_equal(frame.invalid, render(square()).invalid)


@pytest.mark.parametrize("train_id", [classes.CAR, classes.POLE, classes.VEGETATION])
def test_the_far_end_of_a_merged_region_hides_nothing(render, train_id):
    near, far = box(1.4, 10, 1.2, 1.5), box(2.0, 30, 3.0, 1.5)
    frame = render(labelled(square(), (train_id, near), (train_id, far)))
    assert render(square()).invalid[far].any()
    np.testing.assert_array_equal(frame.invalid, render(square()).invalid)


def test_disparity_finds_a_branch_that_has_no_foot(render):
    branch = box(0.3, 8, 1.0, 1.5, bottom_m=1.25)
    scene = labelled(square(), (classes.VEGETATION, branch))
    disparity = np.full(SHAPE, 475 * 256 // 60, np.uint16)
    disparity[branch] = 475 * 256 // 8
    disparity[::3, ::3] = 0
    measured = replace(scene, disparity=disparity, camera=replace(CAMERA, depth_at_unit_disparity_m=475.0))
    assert render(scene).invalid[branch].any()
    expected = render(scene).invalid.copy()
    expected[branch] = False
    np.testing.assert_array_equal(render(measured).invalid, expected)


def test_where_disparity_is_unknown_the_labels_decide(render):
    scene = labelled(square(), (classes.PERSON, box(0.2, 10, 0.5, 1.8)))
    blank = replace(
        scene, disparity=np.zeros(SHAPE, np.uint16), camera=replace(CAMERA, depth_at_unit_disparity_m=475.0)
    )
    assert render(scene).invalid.sum() < render(square()).invalid.sum()
    np.testing.assert_array_equal(render(blank).invalid, render(scene).invalid)


def test_partly_hidden_places_are_chosen_on_request(tmp_path):
    scene = labelled(square(), (classes.CAR, box(1.2, 8, 1.8, 1.5)))
    shown = {}
    for chance in (0, 1):
        effect = objects(write_block(tmp_path, columns=200), partly_hidden_chance=chance)
        found = [effect.render(scene, sample(effect, scene, seed=seed), 1).objects[0] for seed in range(6)]
        shown[chance] = [one.box_xywh[2] / (one.height_px * 200 / 120) for one in found]
    assert min(shown[0]) > 0.95
    assert 0.6 < min(shown[1]) < 0.85
