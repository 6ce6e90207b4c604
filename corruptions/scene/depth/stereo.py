"""Nearness from a disparity map, with its holes filled."""

import numpy as np
import scipy

from corruptions.core.arrays import F32, U16
from corruptions.scene.depth.regions import GROUND, spread_within

BLIND_SHARE = 1 / 16  # The second camera does not see the frame's left edge.


def measured_nearness(disparity: U16, depth_at_unit_disparity_m: float) -> F32:
    """What Cityscapes' stored values say. It is 0 or less where there is no reading."""
    return (disparity - np.float32(1)) / np.float32(256 * depth_at_unit_disparity_m)


def nearness_from_stereo(measured: F32, guess: F32, regions: U16) -> F32:
    """Stereo spills over edges and strays on plain ground, so those readings count for little or nothing."""
    inner = scipy.ndimage.minimum_filter(regions, 5) == scipy.ndimage.maximum_filter(regions, 5)
    stray = (regions == GROUND) & (np.abs(measured - guess) > 0.3 * guess + 0.015)
    known = (measured > 0) & ~stray
    known[:, : int(known.shape[1] * BLIND_SHARE)] = False
    weights = np.where(known, np.where(inner, np.float32(1), np.float32(0.02)), np.float32(1e-6))
    # On the ground only the departure from the plane is spread, so that holes keep their slope.
    plane = guess * (regions == GROUND)
    return plane + spread_within(regions, np.where(known, measured, guess) - plane, weights, 0.6, 0.6)
