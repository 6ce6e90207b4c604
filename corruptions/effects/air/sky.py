"""Where the sky shows. Labels are coarse, so beside a skyline and in a crown each pixel's light decides."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, F64, Mask
from corruptions.core.colour import luminance, to_linear
from corruptions.core.jit import helper
from corruptions.core.ranks import quantile
from corruptions.core.spreading import spread
from corruptions.imaging.filters import blur, resize_nearest
from corruptions.imaging.overlay import grid_shape
from corruptions.scene.depth import FAR_M
from corruptions.scene.scene import Scene

SEE_THROUGH = np.isin(np.arange(256), (classes.SKY, classes.VEGETATION, classes.VOID))  # By label.

_CELL_PX = 8.0
_LEAST_SKY_OVER_ROAD = 8.0
_PLAIN_SKY, _PLAIN_SOLID = 0.7, 0.084  # A pixel's blue over the sky's: above and below, it is not mixed.


class Sky(NamedTuple):
    """Two small maps of the whole frame. A pixel is sky where it is `possible` and about as `blue`."""

    blue: F32  # The sky's blue light nearby. Leaves and walls differ most from the sky in that channel.
    possible: F32  # From 0 to 1.
    hue: int = 0  # By how many 8-bit steps its blue usually exceeds its green.


NO_SKY = Sky(np.ones((1, 1), np.float32), np.zeros((1, 1), np.float32))
_found: WeakKeyDictionary[Scene, Sky] = WeakKeyDictionary()


def sky_light(scene: Scene) -> F64:
    """The sky's colour, at least as bright as the road implies: what shows may be one dark cloud."""
    sky = np.array(scene.light.sky) + 1e-4
    least = min(_LEAST_SKY_OVER_ROAD * scene.light.lit_road, 1.0) * scene.weather.daylight_share
    return sky * max(least / float(luminance(*sky)), 1.0)


@helper
def sky_share(ratio: Any) -> Any:
    """From 0 to 1: how much of a pixel is sky, where that is possible, by its blue over the sky's."""
    share = (ratio - np.float32(_PLAIN_SOLID)) * np.float32(1 / (_PLAIN_SKY - _PLAIN_SOLID))
    return np.minimum(np.maximum(share, np.float32(0)), np.float32(1))


def is_sky(scene: Scene, grid: tuple[int, int]) -> Mask:
    """The sky by the labels or, without any, by the depth map."""
    labels = resize_nearest(scene.surfaces, grid)
    return (
        labels == classes.SKY if labels.min() < classes.VOID else resize_nearest(scene.depth, grid) == FAR_M
    )


def find_sky(scene: Scene) -> Sky:
    if scene not in _found:
        _found[scene] = _sky_of(scene)
    return _found[scene]


def _grown(region: Mask, cells: int) -> Mask:
    return cv2.dilate(region.view(np.uint8), np.ones((2 * cells + 1,) * 2, np.uint8)).view(np.bool_)


def _sky_of(scene: Scene) -> Sky:
    grid = grid_shape(scene.shape, _CELL_PX)
    sky, labels = is_sky(scene, grid), resize_nearest(scene.surfaces, grid)
    picture = resize_nearest(scene.image, grid)
    blue, known = to_linear(picture[..., 2]), ~_grown(~sky, 1)
    usual = np.float32(quantile(blue[sky], 0.5) if sky.any() else scene.light.sky[2])
    level = spread(np.where(known, blue, usual), np.where(known, np.float32(1), np.float32(1e-6)), 0.7, 0.7)
    above_horizon = (np.arange(grid[0]) + 0.5) * scene.shape[0] / grid[0] < scene.camera.horizon_v
    porous = labels == (classes.VEGETATION if labels.min() < classes.VOID else classes.VOID)
    # Beside a wall or a pole, it is more likely that which shows through.
    porous &= ~_grown(~SEE_THROUGH.take(labels), 2)
    possible = _grown(sky | (porous & above_horizon[:, None]), 1)
    hue = int(quantile(picture[..., 2][sky].astype(np.int16) - picture[..., 1][sky], 0.3))
    return Sky(np.maximum(level, np.float32(0.01)), blur(possible.astype(np.float32), 0.5), hue)
