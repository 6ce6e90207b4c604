"""The usual street, which stands in for what a scene does not tell."""

import numpy as np

from corruptions.core.arrays import F32
from corruptions.scene.camera import Camera
from corruptions.scene.depth.regions import FARTHEST_SOLID_M

_HALF_WIDTH_M, _LENGTH_M = 11.0, 160.0


def ground_nearness(camera: Camera, rows: F32) -> F32:
    """The nearness of flat ground in these rows."""
    nearness = (rows - camera.horizon_v) / (camera.fy * camera.height_m)
    return np.maximum(nearness, 1 / FARTHEST_SOLID_M).astype(np.float32)


def side_nearness(camera: Camera, columns: F32) -> F32:
    """The nearness of a straight street's walls in these columns."""
    sides = np.abs(columns - np.float32(camera.u0)) / np.float32(camera.fx * _HALF_WIDTH_M)
    return np.maximum(sides, np.float32(1 / _LENGTH_M))
