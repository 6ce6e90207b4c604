"""Snow on streets whose surfaces and depths are known."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from corruptions.core.classes import BUILDING, CAR, PERSON, POLE, ROAD, SIDEWALK, SKY, TERRAIN, VEGETATION
from corruptions.generation.layouts import with_layout
from corruptions.generation.recipe import load_recipe
from corruptions.generation.renderer import Renderer
from corruptions.scene.scene import Changes, Frame
from tests.effects.air.test_fog import true_distance
from tests.effects.optics import bare, effect, paint, relabelled
from tests.streets import street, taken_with

SHAPE = (256, 512)
NO_FLAKES, BARE_GROUND = ("levels.flakes_count=0",), ("levels.lying_mm=0", "levels.slush_mm=0")


def grey(scene, *keys, severity=3):
    return paint(effect("snow", *keys), scene, severity=severity).image[..., 1].astype(int)


def whitened(scene, severity=3):
    """By how many steps lying snow lightens each pixel."""
    return grey(scene, *NO_FLAKES, severity=severity) - grey(
        scene, *NO_FLAKES, *BARE_GROUND, severity=severity
    )


@pytest.fixture(scope="module")
def scene():
    return taken_with(street(0, SHAPE))


def test_it_lies_on_sidewalks_and_crowns_and_not_on_road_users_poles_or_walls(scene):
    gain = whitened(scene)
    assert np.median(gain[scene.labels == SIDEWALK]) > 40
    assert gain[scene.labels == VEGETATION].mean() > 8
    assert not gain[np.isin(scene.labels, (CAR, PERSON, POLE))].any()
    assert np.median(gain[scene.labels == BUILDING]) == 0


def test_lying_snow_is_valid_and_the_labels_stay(scene):
    frame = paint(effect("snow", *NO_FLAKES, "levels.visibility_m=5000"), scene, severity=5)
    assert not frame.invalid.any()
    assert_array_equal(frame.labels, scene.labels)


def test_wheels_keep_their_tracks_clear_of_the_slush(scene):
    v, u = np.mgrid[150:230, : SHAPE[1]]
    aside_m, gain = abs(scene.camera.ground_point(u, v)[0]), whitened(scene)[150:230]
    assert gain[abs(aside_m - 0.77) < 0.1].mean() < 0.3 * gain[abs(aside_m - 1.65) < 0.15].mean()


def test_a_dark_roof_over_a_light_wall_takes_snow():
    image, labels = np.full((*SHAPE, 3), 220, np.uint8), np.full(SHAPE, SKY, np.uint8)
    image[30:55], image[55:130], image[130:] = 55, 150, 85
    labels[30:130], labels[130:] = BUILDING, ROAD
    gain = whitened(relabelled(bare(image), labels))
    assert gain[35:50].mean() > 30
    assert abs(gain[62:125]).max() <= 1


def test_each_level_covers_what_the_last_did_and_more(scene):
    ground = scene.labels <= SIDEWALK
    covered = [
        paint(effect("snow"), scene.followed(), severity=level).changes.surfaces[ground] == TERRAIN
        for level in range(1, 6)
    ]
    for less, more in pairwise(covered):
        assert more.mean() > less.mean() and more[less].mean() > 0.99


def test_flakes_are_invalid_where_they_show_and_stay_from_level_to_level(scene):
    dark = replace(scene, image=scene.image // 3)
    keys = ("flake_mm=[10, 25]", "levels.visibility_m=5000", *BARE_GROUND)
    few, many = (paint(effect("snow", *keys), dark, severity=level) for level in (3, 4))
    assert 20 < few.invalid.sum() < many.invalid.sum() and many.invalid[few.invalid].all()
    gain, solid = many.image[..., 1] - grey(dark, *keys, *NO_FLAKES), scene.labels != SKY
    assert gain[many.invalid].min() > np.quantile(gain[solid & ~many.invalid], 0.9)
    assert not many.invalid[scene.labels == SKY].any()


def test_a_near_thing_hides_the_flakes_behind_it(scene):
    depth = scene.depth.copy()
    depth[:, :256] = 1.0
    near = scene.left_by(replace(Frame.clean(scene), changes=Changes(depth=depth)))
    shown = grey(near, severity=5) != grey(near, *NO_FLAKES, severity=5)
    assert shown[:, 256:].mean() > 0.05 and not shown[:, :256].any()


def test_the_veil_hides_what_lies_beyond_the_visibility_and_adds_to_fog(scene):
    distance, road = true_distance(scene), scene.labels == ROAD
    snow = effect("snow", "levels.visibility_m=60", *NO_FLAKES)
    alone = paint(snow, scene).invalid
    assert alone[road & (distance > 72)].all() and not alone[road & (distance < 50)].any()
    fogged = paint(effect("fog", "levels.visibility_m=60", "thinning_m=10"), scene.followed())
    both = paint(snow, scene.left_by(fogged).followed())
    assert both.changes.weather.visibility_m == pytest.approx(30)
    assert both.invalid[road & (distance > 42)].all() and not both.invalid[road & (distance < 27)].any()


def test_without_labels_it_only_falls_and_says_so(scene):
    assert not whitened(bare(scene.image)).any()
    assert Renderer(with_layout(load_recipe("snow"), "folder")).notes()[0].startswith("Without labels")
    assert not Renderer(load_recipe("snow")).notes()


@pytest.mark.parametrize("shape", [(1, 1), (2, 9), (40, 7), (33, 515)])
@pytest.mark.parametrize("horizon", [-50, 0.4, 2000])
def test_any_shape_and_horizon_can_be_snowed_on(shape, horizon):
    scene = street(0, shape)
    scene = replace(scene, camera=replace(scene.camera, horizon_v=horizon))
    assert paint(effect("snow"), scene, severity=5).image.shape == (*shape, 3)
