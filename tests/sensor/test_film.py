"""The one way from pixels to light and back."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from corruptions.imaging import overlay
from corruptions.sensor.estimate import estimate_sensor
from corruptions.sensor.film import GRAIN, Film, Grade
from corruptions.sensor.sensor import Sensor
from tests.effects.optics import linear
from tests.streets import street

EVERY_BYTE = np.random.RandomState(0).randint(0, 256, (40, 300, 3)).astype(np.uint8)
WHOLE = np.s_[:, :]
GREENISH = Sensor(black=(0.003, 0.005, 0.004), cast=(0.85, 1.05, 0.95), noise=1.2)
three = lambda low, high: st.tuples(*[st.floats(low, high)] * 3)  # noqa: E731


def flat(byte, shape=(128, 600)):
    return np.full((*shape, 3), byte, np.uint8)


def veil(colour, opacity):
    return np.array([*colour, opacity], np.float32).reshape(1, 4, 1)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(black=three(0, 0.05), cast=three(0.7, 1.3), noise=st.floats(0, 8), kept=st.booleans())
def test_untouched_pixels_come_back_byte_for_byte(black, cast, noise, kept):
    film = Film(EVERY_BYTE, Sensor(black=black, cast=cast, noise=noise), keep_unrounded=kept)
    film.overlay(overlay.empty_layer((3, 5)))
    window = np.s_[5:30, 250:290]
    film.record(window, film.read(window))
    assert_array_equal(film.image, EVERY_BYTE)


def test_layers_mix_in_linear_light():
    image = street(shape=(45, 70)).image // 2
    layer = np.random.RandomState(0).rand(20, 4, 33).astype(np.float32) / 4
    planes = cv2.resize(np.ascontiguousarray(layer.transpose(0, 2, 1)), (70, 45))
    film = Film(image, Sensor())
    film.overlay(layer)
    assert_allclose(linear(film.image), linear(image) * (1 - planes[..., 3:]) + planes[..., :3], atol=0.004)


def test_new_light_gets_the_black_level_and_the_cast():
    for grey in (0.0, 0.2):
        film = Film(flat(200), GREENISH)
        film.overlay(veil([grey] * 3, 1))
        expected = np.array(GREENISH.black) + grey * np.array(GREENISH.cast)
        assert_allclose(linear(film.image).mean(axis=(0, 1)), expected, rtol=0.02)


@pytest.mark.parametrize("opacity", [0.3, 0.7, 1])
def test_a_veil_leaves_the_noise_that_the_camera_has_anyway(opacity):
    noisy = np.rint(100 + np.random.RandomState(0).randn(128, 600, 3) * 3).astype(np.uint8)
    film = Film(noisy, Sensor(noise=3))
    film.overlay(veil([linear(flat(100))[0, 0, 0] * opacity] * 3, opacity))
    assert film.image.std() == pytest.approx(3, rel=0.08)


def test_burnt_out_light_has_no_noise():
    film = Film(flat(100), GREENISH)
    film.overlay(veil([3, 3, 3], 1))
    assert (film.image == 255).all()


def test_the_noise_does_not_repeat_across_the_frame_and_is_that_of_the_place():
    whole, part = Film(flat(0), GREENISH, name="a"), Film(flat(0), GREENISH, name="a")
    whole.overlay(veil([0.2] * 3, 1))
    assert not np.array_equal(whole.image[:, :256], whole.image[:, 256:512])
    window = np.s_[7:90, 201:555]
    light = part.read(window)
    light[:, :GRAIN], light[:, GRAIN] = 0.2, 0
    part.record(window, light)
    assert_array_equal(part.image[window], whole.image[window])
    assert not part.image[:7].any() and not part.image[:, :201].any() and not part.image[:, 555:].any()


def test_a_chain_rounds_and_clips_only_once():
    image = EVERY_BYTE
    for gain in (1 / 64, 64):  # Eight bits would keep little of either.
        first = Film(image, Sensor(), keep_unrounded=True)
        first.overlay(veil([0, 0, 0], 1 - gain))
        second = Film(first.image, Sensor(), unrounded=first.unrounded)
        second.overlay(veil([0, 0, 0], 1 - 1 / gain))
        assert_array_equal(second.image, image)


def test_two_layers_merge_into_one_that_does_the_work_of_both():
    image = street(shape=(45, 70)).image
    under, over = np.random.RandomState(0).rand(2, 45, 4, 70).astype(np.float32) / 3
    in_turn, at_once = Film(image, GREENISH, keep_unrounded=True), Film(image, GREENISH)
    in_turn.overlay(under)
    in_turn.overlay(over)
    overlay.put_under(under, over)
    at_once.overlay(under)
    assert_allclose(in_turn.image, at_once.image, atol=1)


@pytest.mark.parametrize("kept", [False, True])
def test_greying_takes_pale_colours_and_spares_strong_ones(kept):
    image, plain = np.array([[(90, 96, 90), (150, 20, 20)]], np.uint8), Sensor()
    grade = Grade(sensor=plain, light_of_byte=plain.light_of_byte, greying=1.0)
    film = Film(image, plain, grade=grade, keep_unrounded=kept)
    film.overlay(overlay.empty_layer((1, 1)))
    assert np.ptp(film.image[0, 0]) <= 1
    assert_array_equal(film.image[0, 1], image[0, 1])


@pytest.mark.parametrize("noise", [0.6, 1.2])
def test_the_estimate_finds_the_camera_that_took_a_picture(noise):
    true, labels = replace(GREENISH, noise=noise), np.zeros((256, 512), np.uint8)
    labels[:60] = 2
    film = Film(flat(0, labels.shape), true)
    light = np.zeros((256, 4, 512), np.float32)
    light[30:, :GRAIN] = 0.1 * np.array([1 / 1.04, 1, 1 / 1.06])[:, None]  # Asphalt, under a black wall.
    film.record(WHOLE, light)
    found = estimate_sensor(film.image, labels)
    assert_allclose(found.black, true.black, atol=0.0015)
    assert_allclose(found.cast, true.cast, atol=0.02)
    assert found.noise == pytest.approx(noise, rel=0.25)


def test_detail_everywhere_is_not_taken_for_noise():
    random = np.random.RandomState(0)
    roughness = np.exp(random.uniform(1, 3.5, (256, 16))).repeat(32, axis=1)
    leaves = (128 + roughness * random.randn(256, 512)).clip(0, 255).astype(np.uint8)
    assert estimate_sensor(np.dstack([leaves] * 3), np.zeros((256, 512), np.uint8)).noise <= 1


def test_a_drawing_has_no_noise():
    image = flat(200)
    image[:, 301:] = 90
    assert estimate_sensor(image, np.zeros(image.shape[:2], np.uint8)).noise == 0
