"""The light that falls on a street at night: from the sky, from its lamps, and from the car's own beams."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32
from corruptions.core.exact import clamp
from corruptions.core.seeding import Rng
from corruptions.effects.air.gloom import Paving, evened_paving, evened_thumbnail, gloomy_grade
from corruptions.effects.air.night.albedo import ASPHALT, Albedo, to_albedo, with_additions, with_contrast
from corruptions.effects.air.night.beams import BEAM_TINT, own_beams
from corruptions.effects.air.night.exposure import dark_sensor
from corruptions.effects.air.night.hour import Hour
from corruptions.effects.air.night.lamps import Lamps
from corruptions.effects.air.night.passes import Lighting
from corruptions.effects.air.night.photometry import Sources, illuminate
from corruptions.effects.air.night.reflections import dry_sheen
from corruptions.effects.air.night.street import BONNET, Street
from corruptions.effects.air.night.windows import lit_windows, shop_lights, with_window_glow
from corruptions.effects.air.overcast import cloud_to_add
from corruptions.effects.air.sky import find_sky
from corruptions.imaging.filters import enlarged, with_taps
from corruptions.imaging.noise import look_up, tiling_noise
from corruptions.imaging.overlay import empty_layer
from corruptions.sensor.film import Grade

_COARSE = np.s_[::2, ::2]

# Which way each surface faces: towards the middle of the street, up, and along it.
_NORMALS = np.tile(np.array([[0.25], [0.2], [-0.9]], np.float32), 256)
_NORMALS[:, [classes.ROAD, classes.SIDEWALK, classes.TERRAIN, BONNET]] = [[0], [1], [0]]
_NORMALS[:, [classes.BUILDING, classes.WALL, classes.FENCE]] = [[0.55], [0.0], [-0.4]]
_NORMALS[:, classes.VEGETATION] = 0.55, 0.1, -0.5

_BOUNCED_SHARE, _BOUNCE_HALVES_M = 0.04, 9.0  # Of the road's light, on what stands beside it.
_TOWN_HALVES_M = 45.0, 180.0  # Aside and ahead. Other streets have lamps too.
_TAIL_GLASS_M, _TAIL_GLASS_LUX = 0.22, 170.0  # How far it reaches, and the light that it seems to be in.
_MOTTLING = 0.2
_VIGNETTING = 0.75
_MOST_LIGHT = 1.5  # Distances are guesses, so nothing upright is taken to be right beside a lamp.
_MOST_ON_LEAVES = 9.0  # But for crowns, in which lamps do hang.


def _mottle(x: F32, y: F32, z: F32, seed: int) -> F32:
    """A factor on the lamps' light, for the shade of crowns, posts and their own housings."""
    noise = look_up(_shade_tile(), (x + y * np.float32(0.7)).ravel(), (z + y + seed % 997).ravel(), 1.5, 0.8)[
        0
    ]
    return np.square(clamp(1 + np.float32(_MOTTLING) * noise.reshape(x.shape), 0.35, 1.5))


@cache
def _shade_tile() -> F32:
    return tiling_noise(Rng("night", "shade"), (128, 128), (17, 16), octaves=3, gain=0.5)


def illumination(street: Street, lamps: Lamps, sources: Sources) -> F32:
    """The light of a white surface in each cell, as an overlay's first planes."""
    hour = lamps.hour
    x, y, z = (np.ascontiguousarray(plane[_COARSE]) for plane in (street.x, street.y, street.z))
    surfaces = street.surfaces[_COARSE]
    normals = np.stack([plane.take(surfaces) for plane in _NORMALS], axis=1)
    normals[:, 0] *= clamp(x * np.float32(-0.3), -1.0, 1.0)
    light = empty_layer(x.shape)
    illuminate(np.stack([x, y, z], axis=1), normals, sources, light)
    light *= _mottle(x, y, z, hour.drawn.seed)[:, None]
    up = normals[:, 1]
    most = np.where(surfaces == classes.VEGETATION, np.float32(_MOST_ON_LEAVES), np.float32(_MOST_LIGHT))
    light /= (1 + (1 - up) * light[:, 1] / most)[:, None]
    open_sky = np.float32(0.4) + np.float32(0.25) * up + np.float32(0.3) * y / (y + np.float32(10))
    bounced = np.float32(_BOUNCED_SHARE) / (1 + np.square(y * np.float32(1 / _BOUNCE_HALVES_M)))
    bounced /= 1 + np.square(x / _TOWN_HALVES_M[0]) + np.square(z / _TOWN_HALVES_M[1])
    beams = own_beams(x, y, z, surfaces) * np.float32(hour.per_lux * hour.settings.beam_lux)
    for c, (sky, lamp) in enumerate(zip(hour.skylight.tolist(), hour.lamplight.tolist(), strict=True)):
        light[:, c] += sky * open_sky + lamp * bounced + BEAM_TINT[c] * beams
    return enlarged(light, street.grid)


def _sky(street: Street, hour: Hour) -> F32:
    """The sky's light in each row of the frame. It is brightest at the horizon."""
    camera = street.scene.camera
    slope = np.maximum(camera.horizon_v - np.arange(street.scene.shape[0]), 0) / camera.fy
    return ((0.55 + 0.9 / (1 + 10 * slope))[:, None] * hour.sky).astype(np.float32)


def _light_tail_glass(street: Street, lamps: Lamps, thumbnail: F32, light: F32) -> None:
    """Round a near tail lamp, whatever is red by day shines too, which gives the lamp its own shape."""
    cells_per_px = street.grid[0] / street.scene.shape[0]
    near = lamps.of_kind("tail") & (lamps.distance_m < 30) & (lamps.shown > 0)
    for (u, v), distance_m in zip(lamps.uv[near] * cells_per_px, lamps.distance_m[near], strict=True):
        reach = _TAIL_GLASS_M * street.camera.fy / max(distance_m, 3)
        rows, columns = (np.s_[max(int(at - reach), 0) : int(at + reach) + 1] for at in (v, u))
        red, green = thumbnail[rows, 0, columns], thumbnail[rows, 1, columns]
        glass = clamp((red - 1.6 * green) / (0.4 * red + 0.002), 0.0, 1.0)
        for c, share in enumerate((1.0, 0.06, 0.06)):
            light[rows, c, columns] += glass * (share * lamps.hour.per_lux * _TAIL_GLASS_LUX)


def _vignette(street: Street) -> F32:
    """A lens that is wide open passes less light towards its corners."""
    down, across = (np.square((np.arange(n) + 0.5) * 2 / n - 1).astype(np.float32) for n in street.grid)
    return (1 / (1 + _VIGNETTING * (across + 0.6 * down[:, None]))).astype(np.float32)


def _without_sun(street: Street, hour: Hour) -> tuple[Grade, Paving, F32]:
    """How to read the picture and even out its paving, and the thumbnail that results."""
    scene, overcast = street.scene, hour.settings.overcast
    cloud = cloud_to_add(scene, hour.onset)
    grade = gloomy_grade(scene, overcast, cloud, white=math.inf)
    flat = grade.light_of_byte
    table = flat + np.float32(hour.onset) * (with_contrast(flat) - flat)
    grade = replace(grade, sensor=dark_sensor(grade.sensor, hour), light_of_byte=table)
    film, fading = scene.film(grade), cloud * overcast.shadow_loss_share
    paving = evened_paving(scene, film, grade, fading, math.inf, spared=street.surfaces == BONNET)
    return grade, paving, evened_thumbnail(film, paving)


def relighting(street: Street, lamps: Lamps) -> tuple[Grade, Lighting]:
    """How to read the picture without its sun, and how to light it then."""
    grade, paving, thumbnail = _without_sun(street, lamps.hour)
    clean = street.scene.clean
    if np.may_share_memory(street.scene.image, clean.image):
        albedo = to_albedo(street, thumbnail[:, 1])
    else:
        before = _without_sun(bare := Street(clean), lamps.hour)[2][:, 1]
        albedo = with_additions(to_albedo(bare, before), street, before, thumbnail[:, 1])
    return grade, _lighting(street, lamps, thumbnail, paving, albedo)


def _lighting(street: Street, lamps: Lamps, thumbnail: F32, paving: Paving, albedo: Albedo) -> Lighting:
    scene, hour = street.scene, lamps.hour
    panes = lit_windows(street, thumbnail, hour)
    sources = zip(lamps.shining(), shop_lights(street, panes), strict=True)
    gain = illumination(street, lamps, Sources(*(np.concatenate(pair) for pair in sources)))
    # The sheen of dry asphalt has the asphalt's own grain, so it counts as light that falls on it.
    gain += dry_sheen(street, lamps) * np.float32(1 / ASPHALT)
    _light_tail_glass(street, lamps, thumbnail, gain)
    gain[:, :3] *= (albedo.factor * _vignette(street))[:, None]
    gain[:, 3] = 1 / albedo.most
    sky = find_sky(scene)
    rows_with_sky = np.flatnonzero(sky.possible.any(axis=1))
    sky_rows = (int(rows_with_sky.max(initial=-2)) + 2) * scene.shape[0] // len(sky.possible)
    blue, possible = (enlarged(plane[:, None], street.grid) for plane in (sky.blue, sky.possible))
    return Lighting(
        paving=paving,
        gain=with_taps(gain, scene.shape),
        sky_blue=with_taps(blue, scene.shape),
        sky_possible=with_taps(possible, scene.shape),
        sky_rows=sky_rows,
        sky=_sky(street, hour),
        day_share=np.float32(1 - hour.onset),
        panes=panes,
        cores=with_window_glow(lamps.cores(), panes),
    )
