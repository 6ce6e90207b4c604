"""Nearness without labels: a straight street under the picture's own skyline."""

from dataclasses import replace

import numpy as np
import scipy

from corruptions.core import classes
from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.spreading import spread
from corruptions.scene.camera import Camera
from corruptions.scene.depth.street import ground_nearness, side_nearness

_LOWEST_SKY_SHARE = 0.6  # Of the frame's height.
_SKYLINE_M = 16.0


def _sky_in_picture(image: U8, horizon_share: float) -> Mask:
    """The calm, bright or blue regions that reach the top of the picture."""
    red, green, blue = image[..., 0], image[..., 1], image[..., 2]
    level, upper = np.maximum(green, blue), int(max(_LOWEST_SKY_SHARE, horizon_share) * len(image)) + 1
    bright = level > 0.62 * int(np.sort(level[:upper], axis=None)[int(0.98 * level[:upper].size)])
    bright |= (blue > 1.35 * red.astype(np.float64)) & (blue > 1.1 * green.astype(np.float64)) & (blue > 80)
    bright[upper:] = False
    calm = scipy.ndimage.maximum_filter(level, 3) - scipy.ndimage.minimum_filter(level, 3) < 14
    regions, _ = scipy.ndimage.label(bright & calm & (blue > 0.8 * green.astype(np.float64)))
    sizes = np.bincount(regions.ravel())
    is_sky = np.zeros(sizes.size, np.bool_)
    is_sky[regions[: len(regions) // 12 + 1]] = True
    is_sky &= sizes > regions.size // 400
    is_sky[0] = False
    return scipy.ndimage.binary_dilation(is_sky[regions], iterations=2, mask=bright)


def nearness_from_picture(image: U8, camera: Camera, rows: F32, columns: F32) -> tuple[F32, U8]:
    """A straight street, nearer where its skyline is higher. It is smooth, as a misplaced edge would show."""
    sky = _sky_in_picture(image, camera.horizon_v / (float(rows[-1]) + 1))
    open_rows = np.flatnonzero(np.count_nonzero(sky, axis=1) > sky.shape[1] // 50)
    if open_rows.size:  # The camera is only assumed, and no ground lies above the sky.
        camera = replace(
            camera, horizon_v=max(camera.horizon_v, float(rows[open_rows[-1]] + 0.04 * rows[-1]))
        )
    rise = ((camera.horizon_v - rows) / camera.fy).astype(np.float32)
    skyline = np.maximum(rise, 0)[np.minimum(np.count_nonzero(sky, axis=0), len(rise) - 1)] / _SKYLINE_M
    sides = side_nearness(camera, columns)
    # The skyline has the greater say, or fog would gather in a ball round the assumed vanishing point.
    walls = spread(
        1.4 * np.sqrt(np.sqrt(sides * skyline) * skyline)[None], np.ones((1, len(sides)), np.float32), 0, 0.95
    )
    # Cars and hedges line the street, nearer than its walls and about as tall as the camera is high.
    lining = 1.1 * sides / (1 + np.square(np.maximum(rise, 0) * 14))[:, None]
    upright, ground = np.square(walls) + np.square(lining), np.square(ground_nearness(camera, rows))[:, None]
    nearest = np.sqrt(np.sqrt(upright * upright + ground * ground))  # A maximum without a crease.
    return nearest, np.where(sky, classes.SKY, classes.VOID).astype(np.uint8)
