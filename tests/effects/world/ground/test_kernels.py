"""The packed and vectorised arithmetic, against plain NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from corruptions.effects.world.ground.atlas import build_atlas, draw_sprites
from corruptions.effects.world.ground.relief import lay
from corruptions.effects.world.ground.view import View
from corruptions.scene.camera import Camera


@pytest.mark.parametrize("foot", [(20, 15), (2, -3), (30, 36), (8, 80), (-40, 5)])
def test_a_sprite_is_tinted_laid_over_the_canvas_and_cut_at_its_sides(foot):
    rng = np.random.RandomState(0)
    alpha = rng.choice([0, 0.2, 0.6, 1], (12, 21, 1))
    picture = (alpha * (1, 0.2159, 0, 1)).astype(np.float32)  # That green is byte 128.
    under = (rng.randint(0, 256, (28, 37, 4)) * (1, 1, 1, 0)).astype(np.uint8)
    canvas, stamp = under.copy(), np.array([[*foot, 0, 128, 192]])
    draw_sprites(canvas, stamp, np.float32([125]), build_atlas([(picture, (12, 9))]))

    placed = np.zeros((228, 237, 1))
    placed[88 + foot[0] : 100 + foot[0], 91 + foot[1] : 112 + foot[1]] = alpha
    placed = placed[100:128, 100:137]
    colour = np.array([255 * 0.5, 128 * 0.75, 0])
    assert_allclose(canvas[..., :3], placed * colour + (1 - placed) * under[..., :3], atol=3)
    steps = 2 * (foot[0] - np.arange(28)[:, None])  # A row is 8 mm tall, and a step 4 mm.
    assert_array_equal(canvas[..., 3] > 0, placed[..., 0] > 0.5)
    assert_allclose(canvas[..., 3], steps * (placed[..., 0] > 0.5), atol=1)


def test_far_ground_is_averaged_and_does_not_shimmer():
    levels = [
        np.where(np.arange(256)[:, None, None] % 16 < 8, 14, np.full((256, 256, 4), 242)).astype(np.uint8)
    ]
    for _ in range(6):
        levels.append((levels[-1][::2] // 2 + levels[-1][1::2] // 2).copy())
    view = View(Camera(fx=2000.0, fy=2000.0, u0=150.0, v0=0.0, horizon_v=-10.0, height_m=1.2), (500, 300))
    z = view.distances()
    tone = lay(levels, (4.0, 4.0), view, z, 0 * z)[..., 2]
    assert tone[400:].std() > 80  # A pair of stripes spans 20 rows here,
    assert tone[:60].std() < 1  # and under half a row here.
    assert tone[:60].mean() == pytest.approx(128, abs=1.5)


def test_a_squeezed_view_sees_the_same_ground():
    view = View(Camera(fx=2000.0, fy=2000.0, u0=150.0, v0=0.0, horizon_v=-30.0, height_m=1.2), (300, 450))
    for fine, coarse in zip(view.ground(), view.shrunk(3, 9).ground(), strict=True):
        assert_allclose(coarse, fine[1::3, min(4, fine.shape[1] - 1) :: 9], atol=1e-3)
