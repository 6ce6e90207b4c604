from dataclasses import replace

import numpy as np
import pytest

from corruptions.core.errors import InputError
from corruptions.core.records import at
from corruptions.formats.cityscapes import DEFAULT_CAMERA
from tests.streets import street


def test_the_camera_agrees_with_the_full_pitched_model():
    pitch, (x, y, z) = 0.038, (1.5, 1.1, 9.0)
    below = 1.22 - y
    forward = z * np.cos(pitch) + below * np.sin(pitch)
    down = below * np.cos(pitch) - z * np.sin(pitch)
    expected = (1096.98 + 2262.52 * x / forward, 513.137 + 2265.3 * down / forward)
    assert DEFAULT_CAMERA.project(x, y, z) == pytest.approx(expected, abs=0.5)
    assert DEFAULT_CAMERA.ground_point(*DEFAULT_CAMERA.project(x, 0, z)) == pytest.approx((x, z))


def test_a_scene_refuses_other_dtypes_and_leaves_the_callers_arrays_alone():
    scene = street()
    with pytest.raises(InputError, match="uint8, not float32"):
        replace(scene, image=scene.image.astype(np.float32))
    with pytest.raises(InputError, match="shape"):
        replace(scene, image=scene.image[1:])
    mine = scene.image.copy()
    assert not replace(scene, image=mine).image.flags.writeable
    assert mine.flags.writeable
    np.testing.assert_array_equal(replace(scene, image=mine[:, ::-1]).image, mine[:, ::-1])


def test_levels_are_interpolated():
    assert [at((0, 10, 20, 40, 80, 90), severity) for severity in (0, 0.5, 3, 3.25, 5)] == [0, 5, 40, 50, 90]
