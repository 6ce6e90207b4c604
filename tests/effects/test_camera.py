"""Another camera: each of its settings against an independent measurement."""

import io
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import ndimage

from tests.effects.optics import bare, effect, linear, paint, plain
from tests.streets import street, taken_with

NOTHING = ("blur_px=0", "sharpening_share=0", "noise_steps=0", "jpeg_quality=100", "colour_share=0")


def camera(*keys):
    return effect("camera", *(f"levels.{key}" for key in NOTHING), *keys)


def edge():
    image = np.full((1024, 64, 3), 60, np.uint8)
    image[:, 32:] = 160
    return taken_with(bare(image))


def test_with_every_setting_off_it_changes_no_byte():
    scene = street()
    assert_array_equal(paint(camera(), scene).image, scene.image)
    assert abs(paint(effect("camera"), scene, severity=1e-6).image - scene.image.astype(int)).max() <= 1


def test_its_blur_has_the_stated_sigma():
    slope = np.diff(paint(camera("levels.blur_px=2"), edge()).image[5, :, 1].astype(float))
    offsets = np.arange(slope.size) - ndimage.center_of_mass(slope)[0]
    assert np.sqrt(slope @ offsets**2 / slope.sum()) == pytest.approx(2, rel=0.1)


def test_its_halos_have_the_stated_height():
    line = paint(camera("levels.blur_px=0.7", "levels.sharpening_share=0.2"), edge()).image[5, :, 1]
    assert (line.max() - 160) / 100 == pytest.approx(0.2, abs=0.06)


def test_its_noise_has_the_stated_deviation():
    assert paint(camera("levels.noise_steps=3"), plain(90)).image.std() == pytest.approx(3, rel=0.1)


def test_its_compression_is_jpeg():
    scene, file = street(), io.BytesIO()
    Image.fromarray(scene.image).save(file, "JPEG", quality=20)
    assert_array_equal(paint(camera("levels.jpeg_quality=20"), scene).image, Image.open(file))


def test_grey_takes_the_stated_cast_and_burnt_out_white_stays_white():
    image = np.full((64, 128, 3), 100, np.uint8)
    image[:10] = 255
    keys = "levels.colour_share=1", "red_share=1.2", "blue_share=0.9", "vignetting_share=0"
    shown = paint(camera(*keys), taken_with(bare(image))).image
    red, green, blue = linear(shown[40, 64])
    assert (red / green, blue / green) == pytest.approx((1.2, 0.9), abs=0.03)
    assert shown[:10].min() >= 253


@pytest.mark.parametrize("shape", [(1, 1), (37, 53), (256, 512)])
def test_it_hides_nothing_and_each_level_is_farther_from_the_scene(shape):
    scene = street(shape=shape)
    frames = [paint(effect("camera"), scene, severity=level) for level in range(1, 6)]
    assert not any(frame.invalid.any() for frame in frames)
    errors = [np.mean((frame.image - scene.image.astype(float)) ** 2) for frame in frames]
    assert shape == (1, 1) or all(milder < harder for milder, harder in pairwise(errors))
