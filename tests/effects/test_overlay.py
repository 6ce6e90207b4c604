"""The pass that rain, flare and fog share, and the rules that they all keep."""

from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from corruptions.imaging import filters
from tests.effects.optics import bare, effect, linear, paint, relabelled, sample
from tests.streets import street

both = pytest.mark.parametrize("name", ["rain", "flare"])
every = pytest.mark.parametrize("name", ["rain", "lensrain", "flare", "fog"])


def noise(*shape):
    return np.random.RandomState(0).rand(*shape).astype(np.float32)


def enlarged(layer, shape):
    return cv2.resize(np.ascontiguousarray(layer.transpose(0, 2, 1)), shape[::-1])


def test_layers_are_enlarged_bilinearly():
    layer = noise(20, 4, 33)
    assert_allclose(
        filters.enlarged(layer, (45, 70)).transpose(0, 2, 1), enlarged(layer, (45, 70)), atol=1e-5
    )


@pytest.mark.parametrize("grid", [(11, 17), (9, 18), (1, 1)])
def test_the_mask_follows_the_enlarged_plane(grid):
    plane = noise(*grid)
    expected = enlarged(plane[:, None], (45, 72))
    clear = abs(expected - 0.5) > 1e-4
    assert_array_equal(filters.enlarged_above(plane, (45, 72), 0.5)[clear], (expected > 0.5)[clear])


@pytest.mark.parametrize("sigma", [1.5, 2.2, 9])
def test_the_blur_keeps_light_and_has_the_stated_deviation(sigma):
    point = np.zeros((61, 1, 71), np.float32)
    point[30, 0, 35] = 1
    spread = filters.blur_planes(point, sigma)[:, 0]
    assert spread.sum() == pytest.approx(1, abs=1e-5)
    assert ndimage.center_of_mass(spread) == pytest.approx((30, 35), abs=1e-4)
    for axis, offsets in ((1, np.arange(-30, 31)), (0, np.arange(-35, 36))):
        assert np.sqrt(spread.sum(axis=axis) @ offsets**2) == pytest.approx(sigma, rel=0.01)
    assert_allclose(filters.blur_planes(np.ones((5, 2, 4), np.float32), sigma), 1, atol=1e-5)


@every
@pytest.mark.parametrize("seed", range(3))
def test_levels_are_nested_and_each_is_worse(name, seed):
    scene = street(seed, (256, 512))
    frames = [paint(effect(name), scene, seed, severity) for severity in (0.3, 1, 2, 2.5, 3, 4, 5)]
    for milder, harder in pairwise(frames):
        assert not (milder.invalid & ~harder.invalid).any()
        assert harder.invalid.sum() > milder.invalid.sum() or (name == "fog" and not harder.invalid.any())
    errors = [np.mean((frame.image - scene.image.astype(float)) ** 2) for frame in frames]
    assert errors == sorted(errors)
    assert_array_equal(frames[-1].labels, scene.labels)


@every
def test_the_effect_fades_to_the_clean_frame(name):
    scene = street()
    frame = paint(effect(name), scene, severity=1e-6)
    assert abs(frame.image - scene.image.astype(int)).max() <= 1
    assert not frame.invalid.any()


@every
def test_stored_parameters_paint_the_same_frame(name):
    scene, subject = street(), effect(name)
    parameters = sample(subject, scene)
    stored = subject.parameters_type.model_validate_json(parameters.model_dump_json())
    assert stored == parameters
    assert_array_equal(subject.render(scene, stored, 3).image, subject.render(scene, parameters, 3).image)


@every
@pytest.mark.parametrize("shape", [(1, 1), (32, 64), (37, 53), (200, 31), (9, 700)])
def test_any_size_works_with_and_without_labels(name, shape):
    scene = street(shape=shape)
    for seed, source in enumerate([scene, bare(scene.image)]):
        frame = paint(effect(name), source, seed, 5)
        assert frame.image.shape == (*shape, 3)
        assert (frame.image != scene.image).any()


@both
def test_any_labels_and_any_horizon_work(name):
    random, scene = np.random.RandomState(0), street(shape=(32, 64))
    for seed in range(30):
        kinds = random.choice([0, 1, 2, 5, 9, 10, 11, 13, 255], random.randint(1, 5))
        source = relabelled(scene, random.choice(kinds, scene.shape).astype(np.uint8))
        source = replace(source, camera=replace(scene.camera, horizon_v=random.uniform(-20, 50)))
        assert 0 < paint(effect(name), source, seed).invalid.mean() < 0.2


@both
def test_a_small_frame_looks_like_the_large_one_shrunk(name):
    large = bare(street(shape=(512, 1024)).image)
    small = bare(cv2.resize(large.image, (128, 64), interpolation=cv2.INTER_AREA))
    parameters = sample(effect(name), large)
    light = linear(effect(name).render(large, parameters, 3).image)
    shrunk = cv2.resize(light, (128, 64), interpolation=cv2.INTER_AREA)
    assert abs(linear(effect(name).render(small, parameters, 3).image) - shrunk).mean() < 0.006


@pytest.mark.parametrize("radius", [0.2, 1, 2, 3.3, 12])
def test_defocus_spreads_a_point_evenly_over_a_disc(radius):
    point = np.zeros((31, 1, 31), np.float32)
    point[15, 0, 15] = 1
    fine = (np.arange(31 * 20) + 0.5) / 20 - 15.5
    disc = (np.hypot(fine, fine[:, None]) < radius).reshape(31, 20, 31, 20).mean(axis=(1, 3))
    blurred = filters.blur_disc(point, radius)[:, 0]
    assert blurred.sum() == pytest.approx(1)
    assert abs(blurred - disc / disc.sum()).sum() < 0.05
