from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from corruptions.core import classes
from corruptions.effects.world.objects.exposure import exposure_at
from corruptions.effects.world.objects.placement import Body, Stand
from corruptions.effects.world.objects.sunshine import Sunshine
from tests.effects.world.objects.stage import CAMERA, SHAPE, box, labelled, square

BODY = Body(width_m=0.6, height_m=0.3, depth_m=0.4)


def sunny_square(side):
    """The sun is on the right for side 1: it lights the left wall, and the right one shades the road."""
    scene = square(road=(112, 114, 100), wall=(70, 76, 78))
    image = scene.image.copy()
    left = np.arange(SHAPE[1]) < CAMERA.u0
    lit = left if side > 0 else ~left
    image[(scene.labels == classes.BUILDING) & lit] = 235
    image[(scene.labels == classes.ROAD) & (side * (np.arange(SHAPE[1]) - CAMERA.u0) > 130)] = (48, 56, 54)
    return replace(scene, image=image)


@pytest.mark.parametrize("side", [-1, 1])
def test_the_sun_is_opposite_the_lit_walls(side):
    daylight = sunny_square(side).light
    assert daylight.sunny == 1
    assert side * daylight.sun.towards_sun[0] > 0.4
    assert np.linalg.norm(daylight.sun.towards_sun) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("side", [-1, 1])
def test_the_sun_is_opposite_a_cars_shadow(side):
    scene = labelled(square(road=(112, 114, 100), wall=(170, 170, 170)), (classes.CAR, box(0, 12, 0.7, 1.5)))
    v, u = np.mgrid[: SHAPE[0], : SHAPE[1]]
    x, z = CAMERA.ground_point(u, np.maximum(v, CAMERA.horizon_v + 1))
    image = scene.image.copy()
    image[(np.abs(x + side * 1.0) < 1.0) & (np.abs(z - 13) < 1.5)] = 50
    assert side * replace(scene, image=image).light.sun.towards_sun[0] > 0.2


@pytest.mark.parametrize("side", [-1, 1])
def test_vehicles_whose_shadows_do_not_show_do_not_overrule_the_walls(side):
    buses = [(classes.BUS, box(x_m, 14, 2.5, 3.0)) for x_m in (-3, 0, 3)]
    assert side * labelled(sunny_square(side), *buses).light.sun.towards_sun[0] > 0.3


def test_shadows_are_hard_in_the_sun_and_soft_in_shade_or_under_cloud():
    def light(scene, u):
        return exposure_at(scene, Stand.at_pixel(u, 180, CAMERA), BODY, 46)

    sun, shade = light(sunny_square(1), 200), light(sunny_square(1), 470)
    cloud = light(square(road=(62, 72, 63)), 200)
    assert sun.light.softness < 0.05 and sun.light.sun_share > 0.7
    for soft in (shade, cloud):
        assert soft.light.softness > 0.4 and soft.light.sun_share < 0.3
    assert shade.white[1] < sun.white[1] / 2


def test_blur_is_read_from_edges():
    stripes = np.where(np.arange(SHAPE[1]) // 32 % 2, 60.0, 180.0)

    def blur_px(sigma):
        row = ndimage.gaussian_filter1d(stripes, sigma).round().astype(np.uint8)
        return replace(square(), image=np.tile(row[:, None], (SHAPE[0], 1, 3))).sensor.blur_px

    assert blur_px(0.3) < 0.4
    assert blur_px(1.5) == pytest.approx(1.5, abs=0.2)


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize("train_id", [classes.ROAD, classes.VOID])
def test_a_blank_frame_has_some_light(level, train_id):
    scene = replace(labelled(square(), (train_id, np.s_[:])), image=np.full((*SHAPE, 3), level, np.uint8))
    exposure = exposure_at(scene, Stand.at_pixel(200, 180, CAMERA), BODY, 46)
    assert 0 < min(exposure.white) <= max(exposure.white) < 20


@pytest.mark.parametrize("side", [-1, 1])
def test_the_sun_is_behind_the_trees_that_shade_the_road(side):
    scene = labelled(square(road=(150, 150, 130), wall=(110, 120, 80)), (classes.VEGETATION, np.s_[:100]))
    image = scene.image.copy()
    image[(scene.labels == classes.ROAD) & (side * (np.arange(SHAPE[1]) - CAMERA.u0) > 90)] = (75, 82, 76)
    assert side * replace(scene, image=image).light.sun.towards_sun[0] > 0.5


def test_a_fleck_of_sun_in_the_shade_reaches_an_object_and_paint_does_not():
    def sun_on(colour):
        scene = sunny_square(1)
        image = scene.image.copy()
        image[:20] = 0  # Something black, or the shade would pass for the black level.
        image[176:185, 466:471] = colour
        stand = Stand.at_pixel(468, 180, CAMERA)
        return Sunshine(replace(scene, image=image), stand, BODY)(
            np.array([stand.x_m]), np.array([stand.z_m])
        )

    assert sun_on((112, 114, 100)) > 0.8
    assert sun_on((98, 114, 112)) < 0.2


def test_fringes_are_read_from_edges():
    stripes = np.tile(np.where(np.arange(SHAPE[1]) // 16 % 2, 60, 180)[:, None], (SHAPE[0], 1, 3))
    specks = np.random.RandomState(0).randint(-12, 13, (*SHAPE, 3)) * (1, 0, 1)
    clean, speckled = (replace(square(), image=(stripes + k * specks).astype(np.uint8)) for k in (0, 1))
    assert clean.sensor.fringing == 0
    assert speckled.sensor.fringing > 0.1
