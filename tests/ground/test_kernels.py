"""The packed and vectorised arithmetic, against plain NumPy and OpenCV."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from corruptions.core.seeding import Rng
from corruptions.effects.ground.maps import stretched
from corruptions.effects.ground.relief import SWELL_SHAPE, build_relief, trace
from corruptions.effects.ground.sprites import build_atlas, draw_sprites
from corruptions.effects.ground.view import View
from corruptions.effects.ground.words import pack, unpack, widened


@pytest.mark.parametrize("foot", [(20, 15), (2, -3), (30, 36), (8, 80), (-40, 5)])
def test_a_sprite_is_tinted_laid_over_the_canvas_and_cut_at_its_sides(foot):
    rng = np.random.RandomState(0)
    alpha = rng.choice([0, 0.2, 0.6, 1], (12, 21, 1))
    picture = (alpha * (1, 0.2159, 0, 1)).astype(np.float32)  # That green is byte 128.
    under = rng.randint(0, 256, (28, 37, 4)).astype(np.uint8)
    canvas = pack(under.copy())
    stamp = np.array([[*foot, 0, 128 | 256 << 16, 192]], np.int32)
    draw_sprites(canvas, stamp, build_atlas([(picture, (10.0, 9.0))]))

    placed = np.zeros((228, 237, 1))
    placed[90 + foot[0] : 102 + foot[0], 91 + foot[1] : 112 + foot[1]] = alpha
    placed = placed[100:128, 100:137]
    colour = np.array([255 * 0.5, 128 * 0.75, 0])
    assert_allclose(unpack(canvas)[..., :3], placed * colour + (1 - placed) * under[..., :3], atol=2)
    assert_array_equal(unpack(canvas)[..., 3:], np.maximum(under[..., 3:], np.rint(placed * 255)))


def test_maps_are_stretched_bilinearly():
    coarse = np.random.RandomState(0).rand(5, 9).astype(np.float32)
    assert_allclose(stretched(coarse, 40), cv2.resize(coarse, (40, 5)), atol=1e-5)


def test_widening_puts_means_between_the_columns():
    narrow = np.random.RandomState(0).randint(0, 256, (3, 6, 4))
    wide = unpack(widened(pack(narrow.astype(np.uint8)), 11))
    assert_array_equal(wide[:, ::2], narrow)
    assert_array_equal(wide[:, 1::2], (narrow[:, :-1] + narrow[:, 1:] + 1) // 2)


def test_far_ground_is_averaged_and_does_not_shimmer():
    zeros, stripes = np.zeros(SWELL_SHAPE, np.float32), np.zeros((256, 256), np.float32) + 0.9
    stripes[np.arange(256) % 16 < 8] *= -1
    relief = build_relief(
        Rng(0),
        fine_m=0 * stripes + 1e-6,
        tone=stripes,
        size_m=(4.0, 4.0),
        swell_m=zeros,
        strength=zeros + 1,
        steepest=1,
    )
    tone = unpack(trace(relief, View(500, 300, 2000.0, 2000.0, 150.0, -10.0, 1.2), Rng(1)))[..., 2]
    assert tone[400:].std() > 80  # A pair of stripes spans 20 rows here,
    assert tone[:60].std() < 1  # and under half a row here.
    assert tone[:60].mean() == pytest.approx(128, abs=1.5)
