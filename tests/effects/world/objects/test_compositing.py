from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from corruptions.core import classes
from corruptions.core.colour import to_linear, to_srgb
from tests.effects.world.objects.stage import (
    CAMERA,
    RED,
    SHAPE,
    box,
    labelled,
    objects,
    sample,
    square,
    standing_at,
    sunlit,
    write_block,
)
from tests.streets import taken_with

GREY = (150, 150, 150)


def ground(x_m, z_m):
    u, v = CAMERA.project(x_m, 0.0, z_m)
    return round(v), round(u)


def test_the_mask_is_the_object_without_its_shadow(tmp_path):
    effect, scene = objects(write_block(tmp_path)), sunlit(square())
    frame = effect.render(scene, standing_at(effect, 0, 10), 3)
    redness = frame.image[..., 0].astype(int) - frame.image[..., 1]
    assert (redness[frame.invalid] > 10).all()
    assert np.count_nonzero((redness > 40) & ~frame.invalid) < 0.03 * frame.invalid.sum()
    assert frame.objects[0].visible_px == frame.invalid.sum()
    assert frame.owners is None


def test_labels_stay_and_void_takes_the_ground_class(tmp_path):
    effect = objects(write_block(tmp_path))
    scene = labelled(square(), (classes.VOID, box(0, 40, 9, 2)), (classes.SIDEWALK, np.s_[150:]))
    frame = effect.render(scene, standing_at(effect, 0, 10), 3)
    covered_void = frame.invalid & (scene.labels == classes.VOID)
    assert covered_void.any()
    np.testing.assert_array_equal(frame.labels, np.where(covered_void, classes.SIDEWALK, scene.labels))


def test_the_cast_shadow_falls_away_from_the_sun_and_on_ground_alone(tmp_path):
    effect, scene = objects(write_block(tmp_path)), sunlit(square())
    parameters = standing_at(effect, 0, 10)
    image = to_linear(effect.render(scene, parameters, 3).image)[..., 1] / to_linear(scene.image)[..., 1]
    assert image[ground(-1.3, 10.2)] < 0.45
    assert image[ground(1.3, 10.2)] > 0.9
    assert image[ground(-2.6, 10.2)] > 0.97
    car = box(-1.3, 9.5, 0.3, 1.0)
    frame = effect.render(sunlit(labelled(scene, (classes.CAR, car))), parameters, 3)
    np.testing.assert_array_equal(frame.image[car], scene.image[car])


def test_a_cast_shadow_does_not_deepen_the_scenes_own(tmp_path):
    effect, scene = objects(write_block(tmp_path)), sunlit(square())
    parameters = standing_at(effect, 0, 10)
    image = scene.image.copy()
    image[:, : ground(-1.0, 10)[1]] = 45  # A quarter of the lit road's light.
    frame = effect.render(sunlit(replace(scene, image=image)), parameters, 3)
    assert frame.image[ground(-1.6, 10.2)][1] >= 40


def test_under_cloud_there_is_a_contact_shadow(tmp_path):
    effect, scene = objects(write_block(tmp_path)), square()
    parameters = standing_at(effect, 0, 10)
    frame = effect.render(scene, parameters, 3)
    v, u = ground(0, 10)
    assert frame.image[v + 2, u, 1] < 68
    assert frame.image[v + 30, u, 1] == 80
    none = objects(tmp_path, shadow_strength=0).render(scene, parameters, 3)
    assert none.image[v + 3, u, 1] == 80


def colour_of(effect, scene):
    frame = effect.render(scene, standing_at(effect, 0, 10, scene=scene), 3)
    return np.median(to_linear(frame.image)[frame.invalid], axis=0)


def test_the_object_takes_the_scenes_exposure_and_cast(tmp_path):
    effect = objects(write_block(tmp_path, colour=GREY))
    exposures = ((50, 87), (70, 120))  # Of the road and the wall, both 1.92 times as bright.
    dim, bright = (colour_of(effect, square((road,) * 3, (wall,) * 3))[1] for road, wall in exposures)
    assert bright / dim == pytest.approx(0.0612 / 0.0319, rel=0.15)
    greenish = square(road=(66, 76, 67))
    red, green, blue = colour_of(effect, greenish)
    assert 0.7 < red / green < 0.85
    assert 0.7 < blue / green < 0.88
    red, green, _ = colour_of(objects(tmp_path, colour_cast_share=0), greenish)
    assert red / green > 0.93


def test_nothing_on_the_object_is_blacker_than_the_scene_allows(tmp_path):
    effect, scene = objects(write_block(tmp_path, colour=(0, 0, 0))), square()
    frame = effect.render(taken_with(scene, black=(0.02, 0.02, 0.02)), standing_at(effect, 0, 10), 3)
    assert frame.image[frame.invalid].min() >= 38


@pytest.mark.parametrize("grain", [1.0, 4.0])
def test_the_object_takes_the_scenes_grain(tmp_path, grain):
    effect, scene = objects(write_block(tmp_path, colour=GREY)), square()
    noise = np.random.RandomState(0).normal(0, grain, (*SHAPE, 1))
    scene = replace(scene, image=np.rint(scene.image + noise).astype(np.uint8))
    frame = effect.render(scene, standing_at(effect, 0, 10, scene=scene), 3)
    inside = frame.image[box(0, 10, 0.6, 1.2, bottom_m=0.5)][..., 1].astype(float)
    assert np.std(inside[:, 2:] - inside[:, :-2]) / np.sqrt(2) == pytest.approx(grain, rel=0.3)


@pytest.mark.parametrize("rows", [45, 120])
def test_the_old_backgrounds_fringe_is_removed(tmp_path, rows):
    effect = objects(write_block(tmp_path, rows=rows, columns=40, colour=RED, fringe=(0, 255, 0)))
    frame = effect.render(square(), standing_at(effect, 0, 10), 3)
    assert (frame.image[..., 1].astype(int) - frame.image[..., 0]).max() < 8


def test_the_object_fades_out_towards_severity_zero(tmp_path):
    effect, scene = objects(write_block(tmp_path)), square()
    frame = effect.render(scene, sample(effect, scene), 0.005)
    assert np.abs(frame.image.astype(int) - scene.image).max() <= 2
    assert not frame.invalid.any()
    assert frame.objects == ()


def square_with_a_shadow(left, columns):
    """A sunny square, with a house's shadow over some columns that leaves this much of each channel."""
    scene = square(road=(118, 120, 104), wall=(215, 215, 210))
    light = to_linear(scene.image)
    light[int(CAMERA.horizon_v) + 5 :, columns] *= left
    light[:20] = 0  # Something black, or a dark shadow would pass for glare.
    return replace(scene, image=to_srgb(light))


@pytest.mark.parametrize("left", [(0.13, 0.16, 0.2), (0.3, 0.34, 0.38)])
def test_a_cast_shadow_is_as_dark_and_as_blue_as_the_scenes_own(left):
    scene, effect = square_with_a_shadow(left, np.s_[430:]), objects()
    frame = effect.render(scene, standing_at(effect, 0, 8, scene=scene, name="billboard", height_m=2), 3)
    gain = (to_linear(frame.image) / to_linear(scene.image).clip(1e-3))[150:]
    gain[ndimage.binary_dilation(frame.invalid, iterations=3)[150:]] = 1
    darkest = gain.reshape(-1, 3)[np.argsort(gain[..., 1].ravel())[:150]]
    np.testing.assert_allclose(np.median(darkest, axis=0), left, rtol=0.3)
    assert np.median(darkest[:, 2] / darkest[:, 0]) == pytest.approx(left[2] / left[0], rel=0.12)


@pytest.mark.parametrize("name", ["lion", "sofa"], ids=["cut-out", "prop"])
def test_the_streets_shade_falls_on_the_part_of_an_object_that_stands_in_it(tmp_path, name):
    effect, behind = objects(write_block(tmp_path, columns=240, colour=GREY)), (0.0, 0.72, -0.694)
    middle, sides = round(CAMERA.u0), []
    for columns in (np.s_[500:], np.s_[middle:]):
        scene = sunlit(square_with_a_shadow((0.19, 0.22, 0.26), columns), behind)
        frame = effect.render(scene, standing_at(effect, 0, 9, name=name, height_m=0.9), 3)
        green = np.where(frame.invalid, to_linear(frame.image)[..., 1], np.nan)
        sides.append(np.nanmedian(green[:, middle + 8 :]) / np.nanmedian(green[:, : middle - 8]))
    assert sides[1] < 0.6 * sides[0]


def test_edges_overshoot_only_if_the_scenes_own_do(tmp_path):
    effect, stripes = objects(write_block(tmp_path, colour=(230,) * 3)), np.arange(SHAPE[1]) // 32 % 2
    soft = ndimage.gaussian_filter1d(np.where(stripes, 70.0, 150.0), 0.6)
    halos = []
    for amount in (0, 1.2):
        image = square().image.copy()
        image[:90] = np.rint(soft + amount * (soft - ndimage.gaussian_filter1d(soft, 1.2)))[:, None]
        frame = effect.render(replace(square(), image=image), standing_at(effect, 0, 10), 3)
        row = ground(0, 10)[0] - 30
        halos.append(80 - int(frame.image[row, : np.argmax(frame.invalid[row]), 1].min()))
    assert halos[0] <= 1 and halos[1] >= 8


@pytest.mark.parametrize("name", ["lion", "box"], ids=["cut-out", "prop"])
def test_dust_takes_an_object_towards_the_road_and_leaves_its_mask(tmp_path, name):
    effect, scene = objects(write_block(tmp_path)), square(road=(66, 76, 67))
    frames = [effect.render(scene, standing_at(effect, 0, 10, name=name), level) for level in (2, 3, 4, 5)]
    gaps = [np.abs(np.median(f.image[f.invalid], axis=0) - (66, 76, 67)).max() for f in frames]
    assert gaps[0] == gaps[1] > gaps[2] > gaps[3]
    assert gaps[3] < 0.35 * gaps[1]
    np.testing.assert_array_equal(frames[3].invalid, frames[1].invalid)


def test_edges_have_false_colour_only_if_the_cameras_own_do(tmp_path):
    effect = objects(write_block(tmp_path, colour=(20, 20, 20)))
    spreads = []
    for fringing in (0.0, 0.35):
        frame = effect.render(taken_with(square(), fringing=fringing), standing_at(effect, 0, 10), 3)
        rim = frame.invalid & ~ndimage.binary_erosion(frame.invalid)
        colour = frame.image[..., 0].astype(int) - frame.image[..., 2]
        assert np.std(colour[ndimage.binary_erosion(frame.invalid, iterations=3)]) < 1
        spreads.append(np.std(colour[rim]))
    assert spreads[0] < 1 and spreads[1] > 3


def test_what_burns_out_glows_past_its_outline(tmp_path):
    bank, beside = write_block(tmp_path, colour=(240, 240, 240)), []
    for stops in (0, 3):
        effect = objects(bank, exposure_stops=stops, shadow_strength=0)
        frame = effect.render(taken_with(square()), standing_at(effect, 0, 10), 3)
        row = ground(0, 10)[0] - 30
        beside.append(int(frame.image[row, np.argmax(frame.invalid[row]) - 3, 1]))
    assert beside[0] == 80 and beside[1] > 90
