"""Fog, night, drops and glare as textbooks give them, painted here without our effects."""

import numpy as np
import pytest
from scipy import ndimage

from corruptions.audit.findings import HIDDEN, UNTOUCHED
from corruptions.core.classes import BUILDING, ROAD, SKY
from corruptions.core.colour import LINEAR_OF_BYTE, to_srgb
from tests.audit.helpers import SHAPE, audit, box, disc, found, write, write_frame
from tests.streets import scene_name

ROWS, COLUMNS = np.indices(SHAPE)
LABELS = np.select([ROWS < 50, ROWS < 190], [SKY, BUILDING], ROAD).astype(np.uint8)
MISTAKES = {
    "shifted": lambda mask: ndimage.shift(mask, (0, 8), order=0, mode="nearest"),
    "grown": lambda mask: (ndimage.distance_transform_edt(~mask) <= 8) & (LABELS != SKY),
    "shrunk": lambda mask: ndimage.distance_transform_edt(mask) > 8,
    "emptied": np.zeros_like,
}


def noise(seed, sigma_px=0):
    values = ndimage.gaussian_filter(np.random.RandomState(seed).normal(size=SHAPE), sigma_px)
    return values / values.std()


def recorded(light):
    return to_srgb(np.clip(light, 0, 1).astype(np.float32))[..., None].repeat(3, axis=2)


# Dark walls and a dark road, with texture at two scales, under a plain sky.
CLEAN = recorded(np.where(LABELS == SKY, 0.6, 0.05 * np.exp(0.6 * noise(1, 2) + 0.1 * noise(2))))
LIGHT = LINEAR_OF_BYTE[CLEAN[..., 0]]


@pytest.fixture
def faults(tmp_path):
    """The checks that fault a frame of this light and mask, in a subset with no manifest."""

    def audited(subset, light, mask, clean=CLEAN, labels=LABELS):
        write(tmp_path / f"source/{scene_name(0)}_leftImg8bit.png", clean)
        write(tmp_path / f"source/{scene_name(0)}_gtFine_labelTrainIds.png", labels)
        key = f"bravo_{subset}/testville/{scene_name(0)}"
        write_frame(tmp_path / "data", key, recorded(light), labels, mask)
        result = audit(tmp_path / "data", tmp_path / "source")
        return {check for frame, check in found(result) if frame == key} - {"empty-mask", "repeated-image"}

    return audited


def fog():
    """Near and far houses take turns. Only 1% of the far ones' light gets through."""
    far = (COLUMNS // 64 % 2 == 0) & (LABELS == BUILDING)
    through = np.select([LABELS == SKY, far, LABELS == BUILDING], [0, 0.01, 0.12], 0.6)
    veil = 0.5 - 0.0005 * ROWS
    return through * LIGHT + (1 - through) * veil + 0.003 * noise(3), far


def night():
    """Patches of lamplight, under a veil of glare and shot noise."""
    own = LIGHT * np.where(noise(4, 8) > 0, 0.15, 0.012)
    light = own + 0.004 + 0.00001 * COLUMNS
    deviation = np.sqrt(0.0001 * light)
    lost = (ndimage.uniform_filter(own / deviation, 5) < 2) & (LABELS != SKY)
    return light + deviation * noise(5, 0.7), lost


def lensrain():
    """Drops so far out of focus that their opacity changes by 2% from one pixel to the next."""
    distance = np.hypot((COLUMNS + 7) % 96 - 47.5, (ROWS + 5) % 96 - 47.5)  # With clear glass between.
    opacity = np.clip(0.5 + 0.02 * (20 - distance), 0, 1)
    return 0.97 * (1 - opacity) * LIGHT + 0.1 * opacity + 0.003, opacity > 0.5


@pytest.mark.parametrize("weather", [fog, night, lensrain])
def test_a_right_mask_passes_and_each_mistake_is_found(faults, weather):
    light, mask = weather()
    assert faults(weather.__name__, light, mask) == set()
    results = {name: faults(weather.__name__, light, change(mask)) for name, change in MISTAKES.items()}
    assert results["shifted"] and UNTOUCHED in results["grown"]
    assert HIDDEN in results["shrunk"] and HIDDEN in results["emptied"]


def test_fog_leaves_the_sky_valid(faults):
    light, mask = fog()
    assert faults("fog", light, mask | (LABELS == SKY)) == {UNTOUCHED}


def test_a_drops_rim_over_a_lifted_shadow_is_not_taken_for_untouched(faults):
    """Rain brightens a shadow on the road, and adds ripples that keep its gain from being fitted."""
    drop, shadow = disc(250, 225, 24), box(150, 192, 200, 64)
    wet = np.where(shadow, 4 * LIGHT + 0.024 * noise(6), LIGHT) * 0.9
    opacity = ndimage.gaussian_filter(drop.astype(float), 4)
    light = (1 - opacity) * wet + opacity * 0.1
    assert faults("synrain", light, opacity > 0.5) == set()
    assert faults("synrain", light, (opacity > 0.5) | disc(100, 120, 20)) == {UNTOUCHED}


def test_a_shadows_edge_that_cloud_took_off_the_road_is_not_taken_for_hidden(faults):
    road = np.where(ROWS < 96, BUILDING, ROAD).astype(np.uint8)
    asphalt = np.where(road == ROAD, 0.15 * np.exp(0.02 * noise(2)), LIGHT)
    shadow = ndimage.gaussian_filter(box(100, 130, 300, 50).astype(float), 0.8)
    clean, drop = recorded(asphalt * (1 - 0.9 * shadow)), box(120, 182, 260, 50)
    light = np.where(drop, 0.1 + 0.001 * noise(9), 0.9 * asphalt)
    assert faults("synrain", light, drop, clean, road) == set()
    assert faults("synrain", light, np.zeros_like(drop), clean, road) == {HIDDEN}


def test_a_wet_road_under_fresh_noise_is_valid_but_a_drop_on_it_is_not(faults):
    drop = disc(250, 222, 28)
    light = np.where(LABELS == ROAD, 0.2 * LIGHT + 0.05 + 0.003 * noise(8), 0.9 * LIGHT)
    light = np.where(drop, 0.1 + 0.001 * noise(9), light)
    assert faults("synrain", light, drop) == set()
    assert faults("synrain", light, np.zeros_like(drop)) == {HIDDEN}


def test_a_shrunk_mask_is_found_though_a_wet_road_excuses_each_part_of_its_rim(faults):
    drops = (np.hypot(COLUMNS % 96 - 47.5, ROWS % 96 - 47.5) < 30) & (ROWS > 96)
    road = np.where(ROWS < 96, BUILDING, ROAD).astype(np.uint8)
    light = np.where(drops, 0.15 * LIGHT + 0.05, 0.9 * LIGHT) + 0.008 * noise(8) * (road == ROAD)
    assert faults("synrain", light, drops, labels=road) == set()
    assert faults("synrain", light, ndimage.distance_transform_edt(drops) > 7, labels=road) == {HIDDEN}


def test_a_glares_mask_must_lie_in_the_middle_of_a_white_sky(faults):
    labels = np.where(ROWS < 200, SKY, ROAD).astype(np.uint8)
    clean = recorded(np.where(labels == SKY, 0.85 + 0.01 * noise(7), LIGHT))
    light = 0.98 * LINEAR_OF_BYTE[clean[..., 0]] + (22 / np.hypot(COLUMNS - 250.5, ROWS - 100.5)) ** 2
    assert faults("synflare", light, disc(250.5, 100.5, 22), clean, labels) == set()
    assert UNTOUCHED in faults("synflare", light, disc(262.5, 100.5, 22), clean, labels)


def test_an_effect_without_a_mask_may_blur_the_scene_away_but_marks_nothing(faults):
    blurred, nothing = ndimage.gaussian_filter(LIGHT, 12), np.zeros(SHAPE, bool)
    assert faults("defocus_blur", blurred, nothing) == set()
    assert faults("fog", blurred, nothing) == set()  # Beside `defocus_blur`, it is the common corruption.
    assert faults("camera", blurred, box(100, 100, 20, 20)) == {UNTOUCHED}
