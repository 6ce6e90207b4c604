import math

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pydantic import ValidationError
from scipy import ndimage

from corruptions.core.classes import BUILDING, PERSON, ROAD
from corruptions.effects.glass.rain.records import Drop, RainParameters
from corruptions.effects.glass.rain.water import landed
from tests.effects.optics import bare, effect, linear, paint, plain, real_scenes, relabelled, sample
from tests.streets import street, taken_with

DROPS_ONLY = ("grade=false", "levels.spray_count=0")
WEATHER_ONLY = ("levels.cover_share=0", "levels.spray_count=0")
ROAD_ONLY = (*WEATHER_ONLY, "levels.overcast_share=0", "levels.mist_share=0")


def with_drops(*places, radius=150, trail=0, seed=0):
    drops = [Drop(across, down, radius, trail, 0.001 * (n + 1)) for n, (across, down) in enumerate(places)]
    return RainParameters(seed=seed, cover_factor=1, contact_angle_deg=40, defocus_sigma_px=3, drops=drops)


def mask_of(parameters):
    return effect("rain", *DROPS_ONLY).render(plain(90), parameters, 3).invalid


def test_level_3_has_the_official_count_and_cover():
    rain, scene, counts = effect("rain"), plain(90), []
    for seed in range(60):
        parameters = sample(rain, scene, seed)
        counts.append(
            len(landed(parameters.drops, parameters.cover_factor * rain.settings.levels.cover_share[3]))
        )
        assert 0.16 <= rain.render(scene, parameters, 3).invalid.mean() <= 0.19
    assert np.mean([30 <= count <= 40 for count in counts]) >= 0.95
    assert 33 <= np.median(counts) <= 37


def test_the_mask_has_no_specks_of_spray():
    scene = plain(90, (512, 1024))
    assert not paint(effect("rain", "levels.cover_share=0"), scene, severity=3).invalid.any()
    assert (paint(effect("rain", "levels.cover_share=0", "grade=false"), scene).image != 90).any()


def test_without_the_grade_only_drops_and_their_blur_change_the_scene():
    scene = street(shape=(256, 512))
    frame = paint(effect("rain", *DROPS_ONLY, "invalid_above_opacity=0"), scene)
    assert_array_equal(frame.image[~frame.invalid], scene.image[~frame.invalid])
    assert frame.invalid.mean() < 0.3


def test_the_mask_is_where_water_hides_more_than_half():
    """The scene is black but for one row, whose remaining light gives the opacity there."""
    rain = effect("rain", *DROPS_ONLY, "sky_light_linear=0")
    image = np.zeros((512, 1024, 3), np.uint8)
    image[256] = 187
    frame = rain.render(taken_with(bare(image)), with_drops((0.2, 0.5), (0.5, 0.45), (0.8, 0.6)), 3)
    shown, invalid = linear(frame.image[256, :, 1]) / linear(187), frame.invalid[256]
    assert invalid.any()
    assert shown[invalid].max() < 0.52
    assert shown[~invalid].min() > 0.49


@pytest.mark.parametrize("sigma", [1.5, 4, 12])
def test_a_drop_has_the_stated_defocus(sigma):
    """Masks at 16% and 84% opacity lie two deviations apart, here on the drop's flanks at mid-height."""
    parameters = with_drops((0.5, 0.5)).model_copy(update={"defocus_sigma_px": sigma})
    scene = plain(90, (1024, 2048))
    outer, inner = (
        effect("rain", *DROPS_ONLY, f"invalid_above_opacity={opacity}").render(scene, parameters, 3).invalid
        for opacity in (0.16, 0.84)
    )
    assert (outer & ~inner)[480:544].sum() / 64 / 4 == pytest.approx(sigma, abs=0.5 + 0.15 * sigma)


def test_a_drop_shows_the_scene_upside_down_and_mirrored():
    image = np.zeros((256, 512, 3), np.uint8)
    image[:128, :, 0] = image[:, :256, 1] = 200  # Red above, green on the left.
    rain = effect("rain", *DROPS_ONLY, "sky_light_linear=0")
    drops = [rain.render(bare(image), with_drops((0.5, 0.5), seed=seed), 3).image for seed in range(8)]
    drop = np.median(drops, axis=0)  # Each leans its own way.
    assert drop[144, 256, 0] > 150 > 50 > drop[100, 256, 0]
    assert drop[128, 274, 1] > 150 > 50 > drop[128, 238, 1]


def test_a_drop_shows_the_sky_above_the_frame_in_its_lower_half():
    rain = effect("rain", *DROPS_ONLY)
    lines = [
        rain.render(plain(20), with_drops((0.5, 0.15), seed=seed), 3).image[:, 256, 1] for seed in range(8)
    ]
    assert np.median(np.max(lines, axis=1)) > 170
    assert np.median(np.argmax(lines, axis=1)) > 0.15 * 256


def test_large_drops_are_taller_than_wide_and_heavier_below():
    tallness, heaviness = [], []
    for seed in range(12):
        widths = mask_of(with_drops((0.5, 0.5), seed=seed)).sum(axis=1)
        widths = widths[widths > 0]
        quarter = widths.size // 4
        tallness.append(widths.size / widths.max())
        heaviness.append(widths[-quarter:].sum() / widths[:quarter].sum())
    assert np.mean(tallness) > 1.1
    assert np.mean(heaviness) > 1.05
    assert np.std(tallness) > 0.03


def test_touching_drops_merge_through_a_neck():
    left, right = (0.46, 0.5), (0.54, 0.5)
    apart = mask_of(with_drops(left, radius=110)) | mask_of(with_drops((0, 0), right, radius=110))
    together = mask_of(with_drops(left, right, radius=110))
    assert ndimage.label(together)[1] == 1
    assert (together & ~apart).any()


def test_a_trail_lies_above_its_drop():
    still, running = (mask_of(with_drops((0.5, 0.8), radius=80, trail=trail)) for trail in (0, 500))
    rows = np.nonzero(running & ~still)[0]
    assert rows.min() < 0.8 * 256 - 60
    assert rows.max() < 0.8 * 256


def mirror_scene():
    """A red figure with its feet on row 150 and its head on row 110, on a grey road before a black wall."""
    image, labels = np.zeros((256, 512, 3), np.uint8), np.full((256, 512), BUILDING, np.uint8)
    image[115:], labels[115:] = 90, ROAD
    image[110:150, 240:270], labels[110:150, 240:270] = (230, 0, 0), PERSON
    return relabelled(bare(image), labels)


def test_the_wet_road_is_darker_and_mirrors_what_stands_on_it():
    scene = taken_with(mirror_scene())
    light = linear(paint(effect("rain", *ROAD_ONLY), scene).image)
    assert light[130:, :200].max() < 0.6 * linear(90)
    redness = light[..., 0] - light[..., 1]
    reflection = redness[153:185, 245:265].mean()
    assert reflection > 0.08
    assert redness[235:, 245:265].mean() < reflection / 10
    # Smeared along the view, and not across it.
    assert redness[195:200, 245:265].mean() > 3 * redness[160:180, 275:280].mean()
    assert_array_equal(light[:105], linear(scene.image[:105]))


def test_a_picture_without_labels_has_no_wet_road():
    scene = bare(mirror_scene().image)
    assert_array_equal(paint(effect("rain", *ROAD_ONLY), scene).image, scene.image)


def test_the_grade_removes_a_cast_and_lifts_black():
    image = np.full((64, 128, 3), (78, 90, 80), np.uint8)
    image[:8] = 0
    graded = paint(effect("rain", *WEATHER_ONLY), bare(image)).image.astype(int)
    assert np.ptp(graded[40, 64]) <= 5
    assert 15 < graded[0, 64].min() < 45


def sunlit_road():
    """Warm asphalt, with a blue shadow a quarter as bright over its left side."""
    image, labels = np.full((256, 512, 3), 190, np.uint8), np.full((256, 512), BUILDING, np.uint8)
    image[115:], labels[115:] = (135, 130, 120), ROAD
    image[115:, :200] = (60, 66, 72)
    return relabelled(bare(image), labels)


def shadow_ratios(*keys, severity=3):
    """The shadow's light over the sunlit road's: in broad patches, and the extremes along a row."""
    dry = *WEATHER_ONLY, "levels.mist_share=0", "levels.wet_road_share=0"
    light = linear(paint(effect("rain", *dry, *keys), sunlit_road(), severity=severity).image)[170:240, :, 1]
    row = light.mean(axis=0) / light[:, 260:].mean()
    return row[20:150].mean(), row.min(), row.max()


def test_hard_shadows_fade_with_the_overcast_and_leave_no_bright_seam():
    kept = shadow_ratios("overcast.shadow_loss_share=0")[0]
    light, (full, darkest, brightest) = shadow_ratios(severity=1)[0], shadow_ratios()
    assert kept < 0.35 < light < full
    assert 0.75 < full <= 1
    assert darkest > 0.5 and brightest < 1.3


def test_a_dull_street_has_no_shadows_to_lose():
    """Its dark patch is newer asphalt."""
    image = np.full((256, 512, 3), 100, np.uint8)
    image[115:], image[115:, :200] = (68, 80, 76), (52, 62, 59)
    scene = relabelled(bare(image), sunlit_road().labels)
    kept, faded = (paint(effect("rain", f"overcast.shadow_loss_share={share}"), scene) for share in (0, 1))
    assert_array_equal(kept.image, faded.image)


@pytest.mark.parametrize("drop", [(2, 0.5, 40, 0, 0.1), (0.5, 0.5, 1e9, 0, 0.1), (0.5, math.nan, 40, 0, 0.1)])
def test_impossible_stored_drops_are_refused(drop):
    with pytest.raises(ValidationError):
        RainParameters.model_validate(with_drops().model_dump() | {"drops": [drop]})


def test_real_frames_match_the_official_measurements(shared):
    saturations, blacks = [], []
    for scene in real_scenes(shared):
        frame = paint(effect("rain"), scene)
        assert 0.16 <= frame.invalid.mean() <= 0.19
        saturations.append(cv2.cvtColor(frame.image, cv2.COLOR_RGB2HSV)[..., 1].mean())
        blacks.append(np.percentile(cv2.cvtColor(frame.image, cv2.COLOR_RGB2GRAY), 1))
    assert 15 <= np.median(saturations) <= 19
    assert 32 <= np.median(blacks) <= 48
