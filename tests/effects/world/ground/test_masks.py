from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from corruptions.core.classes import CAR, TERRAIN, VOID
from corruptions.core.errors import InputError
from corruptions.core.seeding import Rng
from corruptions.effects.base import Turn
from corruptions.effects.world.ground.effect import KINDS
from tests.effects.optics import linear
from tests.effects.world.ground.fills import ground, lit_by, odd_scene, open_road, paint, repainted, with_box
from tests.streets import street

SHAPE = (256, 512)


@pytest.mark.parametrize("kind", KINDS)
def test_the_mask_is_the_changed_pixels_and_levels_are_nested(kind):
    scene = street(1, SHAPE)
    paved = scene.labels <= 1
    scene = repainted(scene, paved, (201, 0, 173))  # No ground is magenta, so every painted pixel changes.
    masks = {}
    for severity in (0.2, 1, 1.5, 2, 2.99, 3, 4, 5):
        frame = paint(scene, kind, severity)
        assert_array_equal(frame.invalid, (frame.image != scene.image).any(axis=2))
        assert_array_equal(frame.labels, scene.labels)
        masks[severity] = frame.invalid
    assert all((larger >= smaller).all() for smaller, larger in pairwise(masks.values()))
    assert masks[3][paved].all()
    assert masks[3].sum() < masks[4].sum() < masks[5].sum()
    assert masks[1][paved].sum() / paved.sum() == pytest.approx(0.3, abs=0.1)
    assert masks[2][paved].sum() / paved.sum() == pytest.approx(0.62, abs=0.1)


@pytest.mark.parametrize("kind", ["grass", "sand"])
def test_new_ground_makes_over_half_of_every_invalid_pixel(kind):
    road, settings = open_road(), ("levels.shading_share=0", "levels.depth_m=0")
    scenes = (lit_by(repainted(road, road.labels == 0, c), **vars(road.light)) for c in (0, 200))
    dark, light = (paint(scene, kind, 2, overrides=settings) for scene in scenes)
    assert_array_equal(dark.invalid, light.invalid)
    showing = (linear(light.image) - linear(dark.image))[dark.invalid] / linear(200)
    assert 0.3 < showing.max() <= 0.505


@pytest.mark.parametrize(("severity", "depth_m"), [(3, 0.07), (4, 0.28), (5, 0.55)])
def test_water_rises_to_its_depth_on_what_stands_in_it(severity, depth_m):
    scene, (rows, columns) = with_box(open_road(), CAR)
    wet = paint(scene, "flood", severity).invalid[rows, columns].sum(axis=0)
    px_per_m = (rows.stop - scene.camera.horizon_v) / scene.camera.height_m
    assert np.abs(wet / px_per_m - depth_m).max() < 0.03


def test_plants_stand_before_things_with_a_ragged_edge():
    scene, box = with_box(open_road(), CAR)
    hidden = paint(scene, "rapeseed").invalid[box].sum(axis=0)
    assert hidden.std() > 1.5
    assert 2 < hidden.mean() < 25


@pytest.mark.parametrize("kind", ["flood", "snow", "meadow"])
def test_deep_ground_spreads_over_terrain_but_never_over_the_bonnet(kind):
    scene, lawn = with_box(open_road(), TERRAIN)
    labels = scene.labels.copy()
    labels[-20:, 100:400] = VOID
    scene = replace(scene, labels=labels)
    three, five = (paint(scene, kind, severity).invalid for severity in (3, 5))
    assert three[lawn].mean() < 0.1
    assert five[lawn].all()
    assert not five[labels == VOID].any()


def test_a_level_that_covers_nothing_is_clean():
    scene = street(0, SHAPE)
    frame = paint(scene, "grass", 1, overrides=("levels.cover_share=[0, 0, 1, 1, 1, 1]",))
    assert not frame.invalid.any()
    assert_array_equal(frame.image, scene.image)


def test_a_scene_with_too_little_ground_yields():
    scene = open_road()
    labels = np.full(SHAPE, 2, np.uint8)
    labels[-4:] = 0  # 1.6% of the frame.
    assert not ground().accepts(replace(scene, labels=labels))
    assert ground("min_ground_share=0.01").accepts(replace(scene, labels=labels))
    assert not ground("min_ground_share=0").accepts(replace(scene, labels=labels * 0 + 2))


def test_a_frame_depends_on_its_parameters_alone():
    scene = street(0, SHAPE)
    parameters = ground().sample(scene, Turn("meadow"), Rng(0))
    first = ground().render(scene, parameters, 2)
    assert (paint(scene, "meadow", 2, seed=parameters.seed + 1).image != first.image).any()
    assert_array_equal(ground().render(scene, parameters, 2).image, first.image)


@pytest.mark.parametrize("kind", ["grass", "sand", "sea"])
def test_a_frame_larger_than_cityscapes_is_covered(kind):
    scene = street(0, (1100, 700))
    assert_array_equal(paint(scene, kind, overrides=("levels.depth_m=0",)).invalid, scene.labels <= 1)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("kinds=[gras]", "did you mean 'grass'"),
        ("kinds=[sand, sand]", "each kind once"),
        ("levels.cover_share=[0, 0.5, 0.4, 1, 1, 1]", "at least as much"),
        ("levels.depth_m=[0, 0.2, 0.1]", "at least as much"),
        ("texture_mapping=tiled", "texture_mapping"),
    ],
)
def test_bad_settings_are_refused(override, message):
    with pytest.raises(InputError, match=message):
        ground(override)


@pytest.mark.parametrize("seeds", [range(300), pytest.param(range(300, 3000), marks=pytest.mark.slow)])
def test_odd_scenes(seeds):
    for seed in seeds:
        scene, severity = odd_scene(seed), (0.01, 1, 2.5, 3, 5, 4.2, 2)[seed % 7]
        frame = paint(scene, list(KINDS)[seed % len(KINDS)], severity, seed=seed)
        paved = scene.labels <= 1
        assert severity < 3 or frame.invalid[paved].all(), seed
        assert (frame.image == scene.image)[~frame.invalid].all(), seed
