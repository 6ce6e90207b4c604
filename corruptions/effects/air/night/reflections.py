"""Lamps in the road: a broad sheen on dry asphalt, and long streaks on wet. Open water mirrors the night."""

import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, Mask
from corruptions.core.colour import luminance, to_linear
from corruptions.core.exact import clamp
from corruptions.core.ranks import quantile
from corruptions.core.seeding import Rng
from corruptions.effects.air.night.lamps import Lamps
from corruptions.effects.air.night.photometry import Sources, mirror
from corruptions.effects.air.night.street import Street
from corruptions.effects.glass.rain.records import WetRoad
from corruptions.effects.glass.rain.road import road_layer
from corruptions.imaging.filters import enlarged, resize_nearest
from corruptions.imaging.noise import look_up, tiling_noise
from corruptions.imaging.overlay import empty_layer
from corruptions.scene.scene import Scene
from corruptions.sensor.film import Film

_MIRRORED_LAMPS = 12
_DRY_ROUGHNESS, _DRY_GLOSS = 0.17, 0.07
_WET_ROUGHNESS, _WET_GLOSS = 0.09, 1.2
_RIPPLES = 70.0, 1100.0  # How closely they lie, across the view and along it.
_WATER_ALBEDO = 0.012
_STILL_WATER = WetRoad(darkening_share=0, reflection_share=1, puddle_share=1, smear_px=30)


def _mirrored(street: Street, sources: Sources, roughness: float, gloss: F32) -> F32:
    layer, low = empty_layer(street.grid), np.s_[int(gloss.any(axis=1).argmax()) :]
    points = np.stack([street.x[low], street.y[low], street.z[low]], axis=1)
    mirror(points, gloss[low], street.camera.height_m, roughness, sources, layer[low])
    return layer


def open_water(scene: Scene) -> Mask | None:
    """The pixels of a flood or a sea, if there is one, that nothing has come to stand before."""
    water = scene.weather.open_water
    return None if water is None else water & (scene.surfaces == classes.TERRAIN)


def _ripples(street: Street, lamps: Lamps) -> F32:
    """Noise on the ground. Ripples stand up from it, so they shrink more slowly than perspective says."""
    tile = tiling_noise(Rng("ripples", lamps.hour.drawn.seed), (256, 256), (64, 61), octaves=2, gain=0.8)
    scale: F32 = np.reciprocal(np.sqrt(street.z))
    return look_up(tile, (street.x * scale).ravel(), scale.ravel(), *_RIPPLES)[0].reshape(street.grid)


def dry_sheen(street: Street, lamps: Lamps) -> F32:
    """An overlay of the light that dry paving mirrors."""
    gloss = classes.paved(street.surfaces) * np.float32(_DRY_GLOSS)
    return _mirrored(street, lamps.mirrored(_MIRRORED_LAMPS), _DRY_ROUGHNESS, gloss)


def wet_streaks(street: Street, lamps: Lamps) -> F32:
    """The same for the water that an earlier effect has left on it."""
    ripples = _ripples(street, lamps)
    gloss = classes.paved(street.surfaces) * np.square(clamp(1 + 0.2 * ripples, 0.0, 2.0))
    gloss *= np.float32(street.scene.weather.wet_share)
    if (water := open_water(street.scene)) is not None:
        gloss += resize_nearest(water, street.grid) * np.square(clamp(0.9 + 0.55 * ripples, 0.0, 3.0))
    return _mirrored(street, lamps.mirrored(_MIRRORED_LAMPS), _WET_ROUGHNESS, gloss * np.float32(_WET_GLOSS))


def repaint_water(street: Street, lamps: Lamps, water: Mask, falling: F32, film: Film) -> None:
    """On a `film` of the relit street, let the `water` mirror that in place of the day.

    `falling` is the light of a white surface in each cell, of which the water's body sends back a little.
    """
    scene, cells = street.scene, resize_nearest(water, street.grid)
    if not cells.any():
        return
    # Close by, the camera looks into the water more than at what it mirrors.
    near = resize_nearest(scene.image, street.grid)[cells][-max(int(np.count_nonzero(cells)) // 4, 1) :]
    body = np.array([quantile(to_linear(near[:, c]), 0.3) for c in range(3)]) + 1e-3
    body = (_WATER_ALBEDO * body / luminance(*body)).astype(np.float32)
    level = np.repeat(cells.astype(np.float32)[:, None], 2, axis=1)
    layer = road_layer(scene, film.thumbnail(street.grid), level, _STILL_WATER, 1.0, lamps.hour.drawn.seed)
    layer[:, :3] += (
        falling[:, :3] * body[:, None] * clamp(1 + 0.1 * _ripples(street, lamps), 0.0, 2.0)[:, None]
    )
    window = np.s_[int(water.any(axis=1).argmax()) :, :]
    light, by_night = film.read(window), enlarged(layer, scene.shape)[window[0], :3]
    light[:, :3] += (water[window] * np.float32(lamps.hour.onset))[:, None] * (by_night - light[:, :3])
    film.record(window, light)
