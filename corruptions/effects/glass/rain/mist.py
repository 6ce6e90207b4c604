"""The glow that wet air and wet glass make of a scene's light."""

import numpy as np

from corruptions.core.arrays import F32
from corruptions.imaging.filters import blur_planes
from corruptions.imaging.overlay import OPACITY, empty_layer, pixels_per_reference

_MIST_SIGMA_PX = 70.0
_MIST_STEP = 6


def mist_layer(thumbnail: F32, share: float) -> F32:
    """A coarse overlay of the scene's glow, at an opacity of `share`."""
    sparse = thumbnail[::_MIST_STEP, :, ::_MIST_STEP] * np.float32(share)
    layer = empty_layer(grid := (sparse.shape[0], sparse.shape[2]))
    layer[:, :OPACITY] = blur_planes(sparse, _MIST_SIGMA_PX * pixels_per_reference(grid))
    layer[:, OPACITY] = share
    return layer
