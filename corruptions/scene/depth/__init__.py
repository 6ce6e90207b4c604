"""A depth map without holes: from stereo, from labels and instances, or from the picture alone.

The work is done on a coarse grid and in nearness, the inverse of depth, which is linear on any plane.
"""

import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, U8, U16
from corruptions.scene.camera import Camera
from corruptions.scene.depth.picture import nearness_from_picture
from corruptions.scene.depth.regions import (
    FAR_M,
    FARTHEST_SOLID_M,
    depth_at_full_size,
    groups_of,
    regions_of,
)
from corruptions.scene.depth.standing import nearness_from_labels
from corruptions.scene.depth.stereo import measured_nearness, nearness_from_stereo

__all__ = ["FAR_M", "estimate_depth"]

_GRID_CELLS = 256 * 512


def estimate_depth(
    image: U8 | None,
    labels: U8,
    camera: Camera,
    *,
    label_ids: U8 | None = None,
    instances: U16 | None = None,
    disparity: U16 | None = None,
) -> F32:
    """Each pixel's distance along the optical axis, in metres. The sky is at `FAR_M`.

    `image` is read only if the train ids `labels` are all void. `camera` is in their pixels. `label_ids`,
    `instances` and `disparity` are as Cityscapes stores them, and each makes the result better.
    """
    step = max(round(np.sqrt(labels.size / _GRID_CELLS)), 1)
    grid = np.s_[::step, ::step]
    if image is not None and labels.min() == classes.VOID:
        rows, columns = (np.arange(0, size, step, dtype=np.float32) for size in labels.shape)
        nearness, small = nearness_from_picture(image[grid], camera, rows, columns)
        regions = regions_of(small.repeat(step, 0).repeat(step, 1)[: len(labels), : labels.shape[1]], None)
    else:
        groups = groups_of(labels, label_ids, camera.horizon_v)
        regions = regions_of(groups, instances)
        nearness = nearness_from_labels(labels, groups, regions, step, camera)
    cells = regions[grid].copy()
    if disparity is not None and camera.depth_at_unit_disparity_m is not None:
        measured = measured_nearness(disparity[grid], camera.depth_at_unit_disparity_m)
        nearness = nearness_from_stereo(measured, nearness, cells)
    return depth_at_full_size(np.maximum(nearness, np.float32(1 / FARTHEST_SOLID_M)), cells, regions, step)
