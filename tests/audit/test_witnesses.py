"""Each kind of evidence on its own, in frames that are painted here from the textbook's formula."""

import numpy as np
import pytest
from scipy import ndimage

from corruptions.audit.borders import misplaced_border
from corruptions.audit.conventions import Convention
from corruptions.audit.detail import measure_detail
from corruptions.audit.evidence import gather_evidence
from corruptions.audit.flakes import specks_without_flakes
from corruptions.audit.glare import find_glare, offset_in_sky, white_pixels
from corruptions.audit.labels import with_underside
from corruptions.audit.patches import Patches
from corruptions.audit.reference import Reference, luminance
from corruptions.audit.regions import dilated, eroded
from corruptions.audit.rims import dark_rim, far_rim
from corruptions.audit.visibility import fit_visibility
from corruptions.audit.weighing import weigh_evidence
from corruptions.core.classes import BUILDING, ROAD, SKY
from tests.audit.helpers import SHAPE, box, disc
from tests.audit.test_weather import COLUMNS, ROWS, noise, recorded

NOTHING = np.zeros(SHAPE, bool)
WALL = Reference(recorded(0.05 * np.exp(0.5 * noise(1, 1.5))), np.full(SHAPE, BUILDING, np.uint8))
DISTANCE_M = (5 + COLUMNS / 4).astype(np.float32)
THROUGH = 0.05 ** (DISTANCE_M**2 / (DISTANCE_M + 20) / (100**2 / 120))  # 5% at 100 m.


def in_fog(believed_m):
    """The wall recedes to 133 m. The air's own light is uneven, and the grade's gain is 1.6."""
    air = 0.4 + 0.05 * noise(2, 40)
    light = (1.6 * THROUGH * WALL.light + (1 - THROUGH) * air + 0.002 * noise(3)).astype(np.float32)
    scene = Reference(WALL.image, WALL.labels)
    vars(scene)["distance_m"] = believed_m
    return fit_visibility(light, Patches(light, scene.light).fit(), scene, 0.05, NOTHING)


def test_the_visibility_is_read_from_how_contrast_fades():
    visibility = in_fog(DISTANCE_M)
    assert visibility.reach[0, 380] == pytest.approx(1, abs=0.07)
    assert not visibility.hidden(THROUGH > 0.05, NOTHING, alone=True).any()
    hidden = visibility.hidden(~NOTHING, NOTHING, alone=True)
    assert hidden[:, 450:].all() and not hidden[THROUGH > 0.05].any()


def test_a_wrong_depth_blames_no_pixel_that_shows_the_scene():
    visibility = in_fog(np.where(disc(300, 128, 40), np.float32(300), DISTANCE_M))
    assert visibility.reach[128, 300] > 2
    assert not visibility.hidden(THROUGH > 0.05, NOTHING, alone=True).any()


def test_a_speck_must_fit_its_flake():
    flake = disc(200, 100, 3)
    opacity = 0.9 * ndimage.gaussian_filter(flake.astype(float), 0.7)
    light = (WALL.light + 0.2 + 0.002 * noise(4)) * (1 - opacity) + 0.5 * opacity

    def wrong(mask):
        return specks_without_flakes(mask, light.astype(np.float32), WALL, 0.5, None, NOTHING)

    assert not wrong(opacity > 0.5).any()
    for mask in (dilated(flake, 3), np.roll(flake, 5, axis=1), disc(300, 50, 7) | disc(90, 150, 7)):
        assert np.array_equal(wrong(mask), mask)


def test_a_nights_mask_ends_at_the_outlines_of_dark_things():
    dark = noise(5, 9) > 0
    clean = (np.where(dark, 0.01, 0.08) * np.exp(0.1 * noise(6))).astype(np.float32)
    light = (0.1 * clean + 0.003 + 0.0004 * noise(7)).astype(np.float32)
    assert not dark_rim(dark, NOTHING, light, clean).any()
    assert not dark_rim(eroded(dark, 2), NOTHING, light, clean).any()
    rim = dark_rim(eroded(dark, 8), NOTHING, light, clean)
    assert rim.sum() > 0.4 * (dark & ~eroded(dark, 8)).sum() and dark[rim].mean() > 0.95


def test_a_fogs_mask_ends_at_the_outlines_of_far_things():
    far = noise(5, 12) > 0
    reach, light = np.float32([np.where(far, 1.05, 0.6), np.where(far, 0.39, 0.3)])
    assert not far_rim(far, NOTHING, light, reach).any()
    rim = far_rim(eroded(far, 8), NOTHING, light, reach)
    assert rim.any() and far[rim].mean() > 0.95
    assert not far_rim(eroded(far, 8), NOTHING, np.float32(np.where(eroded(far, 8), 0.39, 0.3)), reach).any()


def test_lifted_shadows_on_the_road_say_nothing_of_dark_things_beside_it():
    road, dark = ROWS > 128, (COLUMNS < 256) & ((ROWS > 128) | (COLUMNS < 48))
    clean = np.where(dark, 0.2, 1.5) * 0.05 * np.exp(0.3 * noise(1, 0.7))
    scene = Reference(recorded(clean), np.where(road, ROAD, BUILDING).astype(np.uint8))
    image = recorded(np.where(road & dark, 4, 0.9) * scene.light)
    detail = measure_detail(image, luminance(image), scene)
    x, y = detail.expected[8:120, 4:44], detail.found[8:120, 4:44]
    assert (x * y).sum() / (x * x).sum() == pytest.approx(1, abs=0.1)


def test_the_shade_under_a_pasted_thing_goes_with_it():
    assert np.array_equal(with_underside(box(100, 50, 60, 40)), box(100, 50, 60, 50))


def test_a_sun_whose_falloff_cannot_be_fitted_still_lights_the_sky():
    sky = ROWS < 120
    scene = Reference(recorded(np.where(sky, 0.6, WALL.light)), np.where(sky, SKY, BUILDING).astype(np.uint8))

    def glare(white):
        image = recorded(np.where(white, 1, np.where(sky, 0.9, scene.light)))
        return find_glare(image, luminance(image), white_pixels(image, lossy=False), scene, 1.0)

    cloud, sun = glare(box(200, 50, 90, 12)), glare(disc(250, 60, 25))
    assert cloud.burnt is None and np.array_equal(cloud.lit, sky)
    assert np.array_equal(sun.lit, sky) and sun.burnt[60, 250] and not (sun.burnt & ~disc(250, 60, 12)).any()
    cut_off = glare(disc(250, 24, 40))
    assert cut_off.burnt[28, 250] and not cut_off.burnt[:12].any()


def test_a_dark_lamp_before_the_sun_does_not_put_its_mask_off_centre():
    sky = Reference(recorded(np.full(SHAPE, 0.6)), np.full(SHAPE, SKY, np.uint8))
    lamp = disc(250, 90, 46) & ~disc(250, 90, 30) & (ROWS < 90) & (abs(COLUMNS - 250) < 14)
    white, burnt = disc(250, 90, 66) & ~lamp, disc(250, 90, 50) & ~lamp
    assert offset_in_sky(burnt, white, sky) is None
    down, across = offset_in_sky(disc(258, 90, 50) & ~lamp, white, sky)
    assert abs(down) <= 3 and 6 <= across <= 9


def test_faint_white_hairs_over_dark_paint_are_valid_but_the_coat_is_not():
    paint = Reference(recorded(0.01 * np.exp(0.03 * noise(2, 1.5))), WALL.labels)
    body = disc(250, 120, 70)
    hairs = np.where(dilated(body, 6), 0.03 * np.maximum(noise(3, 0.7), 0), 0)
    opacity = np.where(body, 1, hairs)
    image = recorded(opacity * 0.6 * np.exp(0.2 * noise(4, 1)) + (1 - opacity) * paint.light)
    evidence = gather_evidence(image, paint, Convention(objects_only=True))
    assert weigh_evidence("bear", evidence, body, None) == []
    assert [f.check for f in weigh_evidence("bear", evidence, eroded(body, 8), None)] == ["hidden-left-valid"]


def test_a_chains_mask_is_held_against_its_neighbours_whatever_the_gain():
    drops = np.hypot(COLUMNS % 96 - 47.5, ROWS % 96 - 47.5) < 26
    gain = np.exp(0.6 * noise(8, 40))
    image = recorded(np.where(drops, 0.1 + 0.01 * noise(9, 2), gain * WALL.light) + 0.002 * noise(10))
    detail = measure_detail(image, luminance(image), WALL, veil=1, step=1)
    assert not np.any(misplaced_border(detail, drops, NOTHING))
    hidden, untouched = misplaced_border(detail, eroded(drops, 7), NOTHING)
    assert hidden.any() and drops[hidden].all() and not untouched.any()
    hidden, untouched = misplaced_border(detail, dilated(drops, 7), NOTHING)
    assert untouched.any() and not drops[untouched].any() and not hidden.any()
