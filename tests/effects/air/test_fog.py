"""Fog against Koschmieder's law, on streets whose depth is known."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from corruptions.core.classes import BUILDING, CAR, PERSON, POLE, ROAD, SKY, TRAFFIC_LIGHT, VEGETATION
from corruptions.scene.scene import Changes, Frame
from corruptions.scene.weather import Weather
from tests.effects.optics import bare, effect, linear, paint, relabelled
from tests.streets import draw_street, street, taken_with

SHAPE = (256, 512)
EVEN = ("patchiness_share=0", "levels.overcast_share=0")


def fog(visibility_m, *keys):
    return effect("fog", f"levels.visibility_m={visibility_m}", *keys)


def transmission(subject, scene):
    """From two frames that differ only by a dark chequer, too fine and faint to change any estimate."""
    v, u = np.mgrid[: scene.shape[0], : scene.shape[1]]
    shown = []
    for byte in (0, 70):
        image = np.where(((u + v) % 2 == 0)[..., None], scene.image, np.uint8(byte))
        shown.append(
            linear(paint(subject, scene.left_by(replace(Frame.clean(scene), image=image))).image[..., 1])
        )
    return 2 * ndimage.uniform_filter(shown[1] - shown[0], (2, 16)) / linear(70)


def true_distance(scene):
    v, u = np.mgrid[: SHAPE[0], : SHAPE[1]]
    camera, depth = scene.camera, 2262.52 * 0.21 * 256 / (draw_street(0, SHAPE)[3] - 1.0)
    return depth * np.sqrt(1 + ((u - camera.u0) / camera.fx) ** 2 + ((v - camera.v0) / camera.fy) ** 2)


@pytest.mark.parametrize("visibility_m", [25, 60])
def test_light_falls_exponentially_to_a_twentieth_at_the_visibility(visibility_m):
    scene = street(0, SHAPE)
    subject, distance = fog(visibility_m, *EVEN, "thinning_m=0"), true_distance(scene)
    measured, road = transmission(subject, scene), scene.labels == ROAD
    for metres in (7, 12, 20):
        band = road & (abs(distance / metres - 1) < 0.08)
        assert np.median(measured[band]) == pytest.approx(0.05 ** (metres / visibility_m), abs=0.04)
    invalid = paint(subject, scene).invalid
    assert invalid[road & (distance > 1.1 * visibility_m)].mean() > 0.9
    assert not invalid[road & (distance < 0.9 * visibility_m)].any()
    assert not invalid[scene.labels == SKY].any()


def test_it_thins_near_the_camera_and_keeps_its_visibility():
    scene = street(0, SHAPE)
    even, thinned = fog(40, *EVEN, "thinning_m=0"), fog(40, *EVEN)
    near = (scene.labels == ROAD) & (true_distance(scene) < 9)
    assert transmission(thinned, scene)[near].mean() > transmission(even, scene)[near].mean() + 0.15
    assert (paint(even, scene).invalid != paint(thinned, scene).invalid).mean() < 0.01


def test_it_varies_a_little_from_seed_to_seed():
    scene = street(0, SHAPE)
    one, other = (paint(fog(130, "light_share=0.4"), scene, seed).image.astype(int) for seed in (0, 1))
    assert 0.5 < abs(ndimage.uniform_filter(one - other * 1.0, (15, 15, 1))).mean() < 6


def test_its_light_follows_the_scenes_sky():
    scene, skies = street(0, SHAPE), []
    for colour in ((250, 250, 250), (190, 190, 190), (250, 230, 170)):
        image = np.where((scene.labels == SKY)[..., None], np.uint8(colour), scene.image // 2)
        skies.append(
            paint(effect("fog"), replace(scene, image=image)).image[10:50, 200:300].mean(axis=(0, 1))
        )
    bright, dull, warm = skies
    assert (bright > dull + 10).all()
    assert warm[0] - warm[2] > bright[0] - bright[2] + 3


@pytest.mark.parametrize("thing", [POLE, PERSON, VEGETATION])
@pytest.mark.parametrize(("backdrop", "byte"), [(SKY, 240), (BUILDING, 170), (BUILDING, 10)])
def test_a_label_that_overshoots_its_thing_draws_no_halo(thing, backdrop, byte):
    """The label is 4 reference pixels too wide on each side, as Cityscapes' often are."""
    image, labels = np.full((512, 1024, 3), byte, np.uint8), np.full((512, 1024), backdrop, np.uint8)
    image[224:], labels[224:] = 85, ROAD
    image[100:330, 500:530], labels[98:330, 498:532] = (60, 70, 50), thing
    grey = paint(fog(90, *EVEN), relabelled(bare(image), labels)).image[150:200].mean(axis=(0, 2))
    contrast = grey[470:480].mean() - grey[510:520].mean()
    assert contrast > 30
    beside = np.r_[grey[480:499], grey[531:550]]
    assert abs(beside - grey[470:480].mean()).max() < 0.1 * contrast


def test_without_labels_the_far_street_is_hidden_and_the_sky_and_near_road_are_not():
    scene = street(0, SHAPE)
    invalid, distance = paint(fog(35), bare(scene.image)).invalid, true_distance(scene)
    road = scene.labels == ROAD
    assert invalid[scene.labels == SKY].mean() < 0.05
    assert invalid[road & (distance > 60)].mean() > 0.9
    assert not invalid[road & (distance < 25)].any()


def test_stereo_depth_is_used_when_the_recipe_reads_it():
    scene = street(0, SHAPE)
    camera = replace(scene.camera, depth_at_unit_disparity_m=2262.52 * 0.21)
    disparity, person = draw_street(0, SHAPE)[3], scene.labels == PERSON
    disparity[person] //= 5
    assert not paint(fog(35), scene).invalid[person].any()
    frame = paint(fog(35), replace(scene, camera=camera, disparity=disparity))
    assert frame.invalid[person].mean() > 0.7
    assert_array_equal(frame.labels, scene.labels)


def test_a_faint_wire_stays_and_the_skys_own_noise_and_clouds_go():
    scene = taken_with(street(0, (512, 1024)))
    image = scene.image.copy()
    image[30, 400:600] = 0.85 * image[30, 400:600]
    image[50:90, 400:500] -= 25
    sky = paint(fog(250, *EVEN), taken_with(replace(scene, image=image))).image[..., 1].astype(float)
    assert sky[30, 410:590].mean() < sky[26, 410:590].mean() - 10
    assert sky[70, 410:590].std() < 0.6


def test_plants_lose_green_and_a_green_car_keeps_it():
    scene = street(0, SHAPE)
    image = np.where(
        np.isin(scene.labels, (VEGETATION, CAR))[..., None], np.uint8((70, 130, 40)), scene.image
    )
    kept, lost = (
        paint(fog(5000, f"leaf_colour_loss_share={share}"), replace(scene, image=image)).image.astype(int)
        for share in (0, 1)
    )
    greenness, leaves = lost[..., 1] - lost[..., 0], scene.labels == VEGETATION
    assert np.median(greenness[leaves]) < 3 < 30 < np.median((kept[..., 1] - kept[..., 0])[leaves])
    assert_array_equal(lost[scene.labels == CAR], kept[scene.labels == CAR])


def test_the_shadows_of_a_sunny_street_leave_its_road():
    scene = street(0, SHAPE)
    image = scene.image.copy()
    image[scene.labels == ROAD] = (122, 118, 108)
    image[170:240, 60:250] = (52, 58, 64)
    road = paint(fog(500), replace(scene, image=image)).image.astype(float)
    assert abs(road[190:220, 120:220].mean(axis=(0, 1)) - road[190:220, 290:390].mean(axis=(0, 1))).max() < 10


def test_a_lit_traffic_light_glows_beyond_its_housing():
    scene = street(0, (512, 1024))
    image, labels = scene.image.copy(), scene.labels.copy()
    labels[120:260, 700:705], labels[120:160, 695:711] = POLE, TRAFFIC_LIGHT
    image[120:160, 695:711], image[123:133, 698:708] = 30, (230, 40, 30)
    scene = relabelled(replace(scene, image=image), labels)
    lit, unlit = (paint(fog(70, f"lamp_factor={factor}"), scene).image.astype(int) for factor in (1, 0))
    red, green, _ = (lit - unlit)[124:132, 712:716].mean(axis=(0, 1))
    assert red > 3 and green < red / 3


def test_at_night_it_is_as_dark_as_the_sky_and_of_its_colour():
    scene = street(0, SHAPE)
    night = Changes(
        light=replace(scene.light, sky=(0.02, 0.01, 0.002)),
        weather=Weather(daylight_share=0.015, overcast_share=1),
    )
    dark = taken_with(scene).left_by(replace(Frame.clean(scene), image=scene.image // 6, changes=night))
    red, _, blue = paint(fog(35), dark).image[90:105, 240:300].mean(axis=(0, 1))
    assert blue + 8 < red < 50
