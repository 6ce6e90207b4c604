"""Snow on streets whose surfaces and depths are known."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from corruptions.core.classes import BUILDING, PERSON, POLE, ROAD, SIDEWALK, SKY, TERRAIN, VEGETATION
from corruptions.core.seeding import Rng
from corruptions.effects.air.snow.tracks import tracks_of
from corruptions.generation.layouts import with_layout
from corruptions.generation.recipe import load_recipe
from corruptions.generation.renderer import Renderer
from corruptions.scene.scene import Changes, Frame
from tests.effects.air.test_fog import true_distance
from tests.effects.air.test_night import X, Z, car, square, upright
from tests.effects.optics import bare, effect, paint, relabelled, sample
from tests.streets import street, taken_with

SHAPE = (256, 512)
NO_FLAKES, BARE_GROUND = ("levels.flakes_count=0",), ("levels.lying_mm=0", "levels.slush_mm=0")


def grey(scene, *keys, severity=3):
    return paint(effect("snow", *keys), scene, severity=severity).image[..., 1].astype(int)


def whitened(scene, *keys, severity=3):
    """By how many steps lying snow lightens each pixel."""
    white, plain = (grey(scene, *NO_FLAKES, *keys, *more, severity=severity) for more in ((), BARE_GROUND))
    return white - plain


@pytest.fixture(scope="module")
def scene():
    return taken_with(street(0, SHAPE))


def test_it_lies_on_sidewalks_and_crowns_and_not_on_people_poles_or_walls(scene):
    gain = whitened(scene, "bare_trees=false")
    assert np.median(gain[scene.labels == SIDEWALK]) > 40
    assert gain[scene.labels == VEGETATION].mean() > 8
    assert not gain[np.isin(scene.labels, (PERSON, POLE))].any()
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


def test_a_dark_wall_with_a_light_band_is_no_roof():
    image, labels = np.full((*SHAPE, 3), 220, np.uint8), np.full(SHAPE, SKY, np.uint8)
    image[30:130], image[50:60], image[130:] = 55, 150, 85
    labels[30:130], labels[130:] = BUILDING, ROAD
    assert abs(whitened(relabelled(bare(image), labels))[36:125]).max() <= 1


def test_a_parked_car_is_white_on_top_and_a_moving_one_keeps_its_screen_clear():
    gain = whitened(square(car(0, 14), car(6, 20)), severity=4)
    assert np.median(gain[upright(6, 20, 0.6, 1.4, 1.25)]) > 50
    assert not gain[upright(6, 20, 1.6, 0.8, 0.1) | upright(0, 14, 1.6, 1.3, 0.1)].any()


@pytest.fixture(scope="module")
def park():
    """A green crown against the sky, on its trunk, and a hedge."""
    crown, trunk, hedge = upright(0, 40, 7, 9.5, 3), upright(0, 40, 0.6, 3), upright(-8, 30, 4, 1.5)
    sky = upright(0, 40, 200, 99, 1.6), SKY, 235
    return square(sky, (crown | trunk | hedge, VEGETATION, (50, 90, 30))), crown, hedge


def test_a_crown_sheds_its_leaves_but_still_shows_and_a_hedge_keeps_them(park):
    scene, crown, hedge = park
    bare_tree, leafy = (
        grey(scene, *NO_FLAKES, *BARE_GROUND, f"bare_trees={key}") for key in ("true", "false")
    )
    open_sky = bare_tree[:, :1]
    assert bare_tree[crown].mean() > leafy[crown].mean() + 30
    assert (bare_tree < open_sky - 10)[crown].mean() > 0.8
    assert bare_tree[crown].std() > 2 * leafy[crown].std()
    assert_array_equal(bare_tree[hedge], leafy[hedge])
    assert abs(bare_tree - leafy)[(scene.labels == SKY) & ~upright(0, 40, 8, 11)].max() <= 2


def test_bare_crowns_show_the_same_sky_when_another_effect_comes_between(park):
    scene, crown, _ = park
    snow = effect("snow", *NO_FLAKES)
    parameters, staged = sample(snow, scene), scene
    for stage in snow.stages:
        frame = snow.render_stage(stage, staged.followed(), parameters, 3)
        staged = staged.left_by(frame)
    assert abs(frame.image.astype(int) - snow.render(scene, parameters, 3).image)[crown].mean() < 3


def test_a_bank_with_a_dirty_foot_rises_along_the_kerb_as_snow_deepens():
    scene = square()
    foot, beyond = (X > 5.2) & (X < 5.5) & (Z < 25), (X > 9) & (Z < 40)
    thin, deep = (grey(scene, *NO_FLAKES, f"levels.lying_mm={mm}") for mm in (16, 140))
    assert np.median(deep[foot]) < np.median(deep[beyond]) - 20
    assert np.median(deep[foot]) < np.median(thin[foot])


def test_tracks_turn_off_only_at_a_crossing():
    camera, z = square().camera, Z[Z[:, 0] < 100, 0]
    lane = abs(X[-len(z) :]) < 4
    straight, crossed = (
        tracks_of(road, camera, z, Rng(0)) for road in (lane, lane | ((z > 25) & (z < 50))[:, None])
    )
    assert not straight.crossing.any() and abs(straight.tyres).max() < 15
    assert crossed.crossing[(z > 32) & (z < 40)].min() > 0.6 and not crossed.crossing[z < 15].any()
    assert abs(crossed.tyres[z > 40]).max() > 20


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
