"""The renderer, on solids whose pictures and shadows can be worked out by hand, and on the props."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from corruptions.assets import props
from corruptions.render.drawing import render_model
from corruptions.render.materials import plain
from corruptions.render.mesh import Assembly, Y, assemble
from corruptions.render.raster import FACE_MASK, rasterise
from corruptions.render.shapes import block
from corruptions.scene.light import Light
from tests.effects.world.objects.stage import CAMERA, SHAPE

SUN = Light(towards_sun=(0.7071, 0.7071, 0.0), sun_share=0.8, softness=0.025)
CLOUD = Light(towards_sun=(0.0, 1.0, 0.0), sun_share=0.25, softness=0.5)
GREY = replace(plain((0.5, 0.5, 0.5), gloss=0.0), second=(0.5, 0.5, 0.5), dirt=0.0, mottle=0.0)


def whole(sprite, name):
    """A layer on the whole frame."""
    layer = getattr(sprite, name)
    out = np.zeros((*SHAPE, *layer.shape[2:]))
    out[sprite.top : sprite.top + layer.shape[0], sprite.left : sprite.left + layer.shape[1]] = layer
    return out


def pixel(x_m, y_m, z_m):
    u, v = CAMERA.project(x_m, y_m, z_m)
    return round(v), round(u)


def solid(light, extents=(1.0, 0.6, 1.0), parts=None, **options):
    """A grey block, or other parts, 6 m ahead."""
    parts = parts or [block(extents, GREY, radius=0.002)]
    mesh = assemble(parts, extents, x_m=0.0, z_m=6.0, yaw_rad=0.0)
    return render_model(Assembly(parts), mesh, camera=CAMERA, shape=SHAPE, light=light, **options)


def prop(name, seed=0, *, x_m=0.0, z_m=9.0, yaw_rad=0.0, light=CLOUD):
    return props.specimen(name, seed).render(
        camera=CAMERA, shape=SHAPE, x_m=x_m, z_m=z_m, yaw_rad=yaw_rad, light=light
    )


def test_triangles_that_share_an_edge_cover_their_area_and_the_nearer_wins():
    corners = [(1.5, 1.5), (11.5, 1.5), (11.5, 7.5), (1.5, 7.5)]
    points = np.array([(*corner, near, 1) for near in (100, 200) for corner in corners], np.float32)
    faces = np.array([(4, 5, 6, 0), (0, 1, 2, 0), (0, 2, 3, 0)], np.int32)
    samples = np.zeros((10, 14), np.int32)
    rasterise(points, faces, np.zeros(4, np.float32), samples)
    assert np.count_nonzero(samples) == np.count_nonzero(samples[2:8, 2:12]) == 60
    assert set((samples[samples > 0] & FACE_MASK).tolist()) == {0, 2}


def test_a_block_covers_what_the_camera_projects():
    front, back = 5.5, 6.5
    near_px, far_px = CAMERA.fx / front, CAMERA.fx / back
    top_rows = CAMERA.fy * (CAMERA.height_m - 0.6) * (1 / front - 1 / back)
    area = near_px * CAMERA.fy * 0.6 / front + top_rows * (near_px + far_px) / 2
    assert solid(CLOUD).alpha.sum() == pytest.approx(area, rel=0.01)


@pytest.mark.parametrize("light", [SUN, CLOUD])
def test_an_open_level_surface_shows_its_own_colour(light):
    colour = whole(solid(light), "colour")
    np.testing.assert_allclose(colour[pixel(0, 0.6, 6)], 0.5, rtol=0.06)
    assert colour[pixel(0, 0.3, 5.5)].max() < 0.35


def test_shade_is_bluer_than_sunlight():
    red, _, blue = whole(solid(SUN), "colour")[pixel(0, 0.3, 5.5)]
    assert blue > 1.15 * red


def test_the_cast_shadow_is_as_long_as_the_sun_is_low():
    hidden = whole(solid(SUN), "sun_hidden")  # At 45 degrees it ends 0.6 m beyond the left face.
    assert hidden[pixel(-1.0, 0, 6)] > 0.95
    assert hidden[pixel(-1.2, 0, 6)] < 0.05
    assert hidden[pixel(0.7, 0, 6)] == 0


def test_the_sky_is_hidden_most_beside_the_object():
    hidden = whole(solid(CLOUD), "sky_hidden")
    close, farther, far = (hidden[pixel(0.5 + gap_m, 0, 5.8)] for gap_m in (0.12, 0.35, 1.0))
    assert close > farther > far == 0
    assert 0.2 < close < 0.5  # An endless wall would hide half.


def test_a_thin_leg_has_a_dark_seam_at_its_foot():
    hidden = whole(solid(CLOUD, (0.04, 0.7, 0.04)), "sky_hidden")
    assert hidden[pixel(0.035, 0, 5.98)] > 0.4
    assert hidden[pixel(0.2, 0, 5.98)] < 0.1


def test_a_thin_boards_shadow_is_unbroken_and_even():
    board = [block((0.03, 1.0, 0.6), GREY, radius=0.002).turned(Y, 1.3)]
    extents = tuple(np.ptp(board[0].points, axis=0))
    hidden = whole(solid(SUN, extents, board), "sun_hidden")
    weights = hidden[:, pixel(-0.68, 0, 6)[1] : pixel(-0.35, 0, 6)[1]].sum(axis=0)
    # The sun shines along x, so between its slanting ends the shadow is as deep as the board is.
    rows = CAMERA.fy * CAMERA.height_m * extents[2] / 36
    np.testing.assert_allclose(weights, rows, rtol=0.15)


def test_a_worn_thing_is_mottled_faded_and_grimy_at_its_foot():
    red = replace(GREY, colour=(0.5, 0.1, 0.1), second=(0.5, 0.1, 0.1))
    parts = [block((1.0, 0.6, 1.0), red, radius=0.002)]
    new, worn = (whole(solid(CLOUD, parts=parts, worn=worn), "colour") for worn in (False, True))
    across = np.s_[pixel(-0.4, 0, 5.5)[1] : pixel(0.4, 0, 5.5)[1]]
    high, low = (worn[at] / new[at] for at in ((pixel(0, y_m, 5.5)[0], across) for y_m in (0.4, 0.03)))
    assert high[:, 0].std() > 0.01
    assert high[:, 1].mean() > 1.05 > 0.97 > high[:, 0].mean()
    assert low.mean() < 0.8 * high.mean()


def test_a_body_that_is_drawn_coarsely_keeps_its_place_and_size():
    fine, coarse = (whole(solid(CLOUD, (2.4, 1.6, 1.0), blur_px=blur_px), "alpha") for blur_px in (0, 0.8))
    assert not np.array_equal(fine, coarse)
    assert coarse.sum() == pytest.approx(fine.sum(), rel=0.002)
    np.testing.assert_allclose(ndimage.center_of_mass(coarse), ndimage.center_of_mass(fine), atol=0.15)


def test_an_overhang_shades_what_is_under_it():
    wall, roof = block((1, 0.55, 0.1), GREY, (0, 0.275, 0.45)), block((1, 0.05, 1), GREY, (0, 0.575, 0))
    sill = block((1, 0.02, 0.02), GREY, (0, 0.01, -0.49))
    roofed, bare = (
        whole(solid(CLOUD, parts=parts), "colour")[pixel(0, 0.3, 6.4)][1]
        for parts in ([wall, roof], [block((1, 0.6, 0.1), GREY, (0, 0.3, 0.45)), sill])
    )
    assert roofed < 0.6 * bare


@pytest.mark.parametrize("name", props.CLASSES)
def test_a_prop_is_as_large_as_it_says_and_has_shadows(name):
    sprite, size = prop(name, 1, z_m=12.0, light=SUN), props.specimen(name, 1)
    rows, columns = np.nonzero(sprite.alpha)
    assert np.ptp(rows) + 1 == pytest.approx(CAMERA.fy * size.height_m / 12, rel=0.1, abs=2)
    assert np.ptp(columns) + 1 == pytest.approx(CAMERA.fx * size.width_m / 12, rel=0.1, abs=2)
    assert sprite.alpha.max() == 1
    assert 0 <= sprite.colour.min() <= sprite.colour.max() < 8
    assert not sprite.colour[sprite.alpha == 0].any()
    for shadow in (sprite.sun_hidden, sprite.sky_hidden):
        assert shadow.min() >= 0
        assert 0.3 < shadow.max() <= 1


@pytest.mark.parametrize("name", props.CLASSES)
def test_the_seed_alone_decides_the_prop(name):
    first, other, again = (whole(prop(name, seed), "colour") for seed in (2, 3, 2))
    np.testing.assert_array_equal(first, again)
    assert np.abs(first - other).max() > 0.05


@pytest.mark.parametrize(("x_m", "z_m"), [(-4.3, 9), (40, 9), (0, 1), (0, 0.1), (0, 900)])
def test_the_patch_stays_within_the_frame(x_m, z_m):
    sprite = prop("table", x_m=x_m, z_m=z_m, yaw_rad=0.5, light=SUN)
    rows, columns = sprite.alpha.shape
    assert 0 <= sprite.top <= SHAPE[0] - rows
    assert 0 <= sprite.left <= SHAPE[1] - columns
    assert np.isfinite(sprite.colour).all()
    assert sprite.alpha.any() or x_m != -4.3
