"""The glow that wet air and wet glass make of a scene's light."""

import numpy as np

from corruptions.core.arrays import F32, F64
from corruptions.core.seeding import Rng
from corruptions.imaging.filters import blur_planes
from corruptions.imaging.noise import tiling_noise
from corruptions.imaging.overlay import OPACITY, empty_layer, pixels_per_reference

PATCHINESS = 0.7  # The thickest mist is this much thicker than the mean.
_SIGMA_PX = 70.0
_SKY_SHARE = 0.1  # Of the scattered light, which comes from the sky above the frame.


def mist_layer(thumbnail: F32, share: float, sky: F64, patches_down: int, seed: int) -> F32:
    """Droplets too fine to see, as an overlay of the small thumbnail's size and a mean opacity of `share`.

    They lie in patches, spread the scene's light and catch some of the sky's.
    """
    layer = empty_layer(grid := (thumbnail.shape[0], thumbnail.shape[2]))
    glow = blur_planes(thumbnail, _SIGMA_PX * pixels_per_reference(grid))
    layer[:, :OPACITY] = glow + np.float32(_SKY_SHARE) * (sky.astype(np.float32)[:, None] - glow)
    layer[:, OPACITY] = 1
    cells = patches_down, patches_down * grid[1] // grid[0] + 1
    patches = tiling_noise(Rng("mist", seed), grid, cells, octaves=3, gain=0.7)
    patches = 1 + np.float32(PATCHINESS) * patches / np.sqrt(1 + patches * patches)
    return layer * np.minimum(np.float32(share) * patches, 1)[:, None]
