"""The renderer's second back end, on scenes that can be worked out by hand."""

import numpy as np
import pytest

from corruptions.demo.finishes import grey, paint, polished
from corruptions.formats.cityscapes import DEFAULT_CAMERA
from corruptions.render.groups import join, labelled, mirrored, placed
from corruptions.render.mesh import mesh_of
from corruptions.render.shapes import box, panel, patch
from corruptions.render.tracing import trace
from corruptions.scene.light import Light

SHAPE = (96, 192)
CAMERA = DEFAULT_CAMERA.scaled_to(SHAPE)
MATTE = paint(grey(0.5), contrast=0.0, mottle=0.0)
FLOOR = patch((-900, 900), 0, (-900, 900), MATTE)


def seen(*parts, sun_share=0.7):
    light = Light(towards_sun=(0.6, 0.8, 0.0), sun_share=sun_share, softness=0.0)
    return trace(mesh_of(parts), CAMERA, SHAPE, light, lambda rays: np.full(rays.shape, 1 - sun_share))


def pixel(x, y, z):
    u, v = CAMERA.project(x, y, z)
    return round(v), round(u)


def test_a_roof_casts_its_shadow_where_the_sun_says():
    sight = seen(FLOOR, patch((7.5, 9.5), 10, (6, 10), MATTE))  # The shadow spans x from 0 to 2.
    left, inside, right = (sight.light[pixel(x, 0, 8)][1] for x in (-0.4, 1, 2.4))
    assert (left, inside, right) == pytest.approx((0.5, 0.15, 0.5), abs=0.025)
    assert sight.depth_m[pixel(1, 0, 8)] == pytest.approx(8, abs=0.15)
    assert sight.faces[0, 0] == -1


def test_under_cloud_the_ground_is_dark_beneath_a_low_slab():
    light = seen(FLOOR, box((-2, 2), (0.45, 0.5), (6, 12), paint(grey(0.02))), sun_share=0.0).light
    assert light[pixel(0, 0, 7.5)][1] < 0.2 * light[pixel(-3.7, 0, 7.5)][1]


def test_a_pane_mirrors_what_stands_behind_the_camera():
    pane, wall = panel((-9, 9), (0, 9), 10, polished(grey(0.0))), paint((0.9, 0.0, 0.0), glow=5.0)
    light = seen(pane, panel((0, 50), (0, 50), -5, wall)).light
    assert light[pixel(2, 2, 10)][0] > 5 * light[pixel(-2, 2, 10)][0]


def test_groups_weld_what_is_alike_and_move_as_one():
    cube = box((0, 1), (0, 1), (0, 1), MATTE)
    group = join(cube, placed(cube, 5, yaw=np.pi / 2, scale=2), labelled(3, [cube]))
    assert [(part.label, len(part.topology.faces)) for part in group] == [(0, 24), (3, 12)]
    assert mirrored(group)[0].points.min(axis=0) == pytest.approx((-7, 0, -2))
