"""Lamps in the road: a broad sheen on dry asphalt, and long streaks on wet."""

import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32
from corruptions.core.exact import clamp
from corruptions.core.seeding import Rng
from corruptions.effects.air.night.lamps import Lamps
from corruptions.effects.air.night.photometry import Sources, mirror
from corruptions.effects.air.night.street import Street
from corruptions.imaging.noise import tiling_noise
from corruptions.imaging.overlay import empty_layer

_MIRRORED_LAMPS = 12
_DRY_ROUGHNESS, _DRY_GLOSS = 0.17, 0.07
_WET_ROUGHNESS, _WET_GLOSS = 0.09, 1.2
_RIPPLES = (130, 70)  # Down and across the frame: perspective makes them wide.


def _mirrored(street: Street, sources: Sources, roughness: float, gloss: F32) -> F32:
    layer, paved = empty_layer(street.grid), classes.paved(street.surfaces)
    low = np.s_[int(paved.any(axis=1).argmax()) :]
    points = np.stack([street.x[low], street.y[low], street.z[low]], axis=1)
    mirror(points, (paved * gloss)[low], street.camera.height_m, roughness, sources, layer[low])
    return layer


def dry_sheen(street: Street, lamps: Lamps) -> F32:
    """An overlay of the light that dry paving mirrors."""
    return _mirrored(
        street, lamps.mirrored(_MIRRORED_LAMPS), _DRY_ROUGHNESS, np.full(1, _DRY_GLOSS, np.float32)
    )


def wet_streaks(street: Street, lamps: Lamps) -> F32:
    """The same for the water that an earlier effect has left on it."""
    ripples = tiling_noise(Rng("ripples", lamps.hour.drawn.seed), street.grid, _RIPPLES, octaves=2, gain=0.8)
    gloss = np.square(clamp(1 + 0.2 * ripples, 0.0, 2.0)) * np.float32(
        _WET_GLOSS * street.scene.weather.wet_share
    )
    return _mirrored(street, lamps.mirrored(_MIRRORED_LAMPS), _WET_ROUGHNESS, gloss)
