"""The glass between the drops: a film of water that smears the street, and spray that veils it."""

import numpy as np

from corruptions.core.arrays import F32, F64
from corruptions.core.seeding import Rng
from corruptions.imaging.filters import blur_planes, enlarged
from corruptions.imaging.noise import tiling_noise
from corruptions.imaging.overlay import OPACITY, empty_layer, pixels_per_reference

PATCHINESS = 0.95  # The thickest haze is this much thicker than the mean, and the thinnest this much thinner.
_PATCH_MM, _MOST_PATCHES_DOWN = 12.0, 10
_SMEAR_CELLS = 0.9
_GLOW_PX, _GLOW_STEP = 70.0, 4
_SKY_SHARE = 0.07  # Of the spray's light, which comes from the sky above the frame.
_SPRAY_SHARE = 0.56  # Of the haze, on average. The rest is the film.
_MOTTLE = 0.45  # The deviation of the spray, where the discs of its droplets overlap by chance.


def haze_layer(
    thumbnail: F32, share: float, sky: F64, cells_per_mm: float, blur_cells: float, seed: int
) -> F32:
    """An overlay of the thumbnail's size and a mean opacity of `share`.

    Defocus spreads each point of the glass over a disc with a radius of `blur_cells`.
    """
    rows, _, columns = thumbnail.shape
    grid, rng, sparse = (rows, columns), Rng("haze", seed), thumbnail[::_GLOW_STEP, :, ::_GLOW_STEP]
    coarse = sparse.shape[0], sparse.shape[2]
    veil = empty_layer(coarse)
    glow = blur_planes(sparse, _GLOW_PX * pixels_per_reference(coarse))
    veil[:, :OPACITY] = glow + np.float32(_SKY_SHARE) * (sky.astype(np.float32)[:, None] - glow)
    down = min(int(rows / cells_per_mm / _PATCH_MM) + 2, _MOST_PATCHES_DOWN)
    # Water runs down the glass, so its patches are taller than wide.
    patches = 2 * tiling_noise(rng.fork("patches"), coarse, (down, 2 * down * columns // rows + 1), 2, 0.7)
    veil[:, OPACITY] = share * (1 + PATCHINESS * patches / np.sqrt(1 + patches * patches))
    layer = enlarged(veil, grid)

    down, across = (int(size / max(1.2 * blur_cells, 2.0)) + 2 for size in grid)
    mottle = tiling_noise(rng.fork("spray"), grid, (down, across))
    spray = np.clip(_SPRAY_SHARE * (1 + _MOTTLE * mottle), 0, 1)[:, None]
    smear, light = blur_planes(thumbnail, _SMEAR_CELLS), layer[:, :OPACITY]
    light[:] = (smear + spray * (light - smear)) * layer[:, OPACITY:]
    return layer
