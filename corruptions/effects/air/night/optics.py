"""What lies between the lit street and the picture: glare in air and lens, the car's motion, and noise."""

import math
from dataclasses import replace

import cv2
import numpy as np

from corruptions.core import classes, exact
from corruptions.core.arrays import F32, F64, U8, Mask
from corruptions.core.colour import luminance
from corruptions.core.records import at
from corruptions.core.seeding import Rng
from corruptions.effects.air.night.hour import Hour
from corruptions.effects.air.night.lamps import Lamps, as_floats
from corruptions.effects.air.night.passes import BLOCK_PX, CLEAR, Exposure
from corruptions.effects.air.night.photometry import Glows, add_halos, add_streaks
from corruptions.effects.air.night.street import BONNET, Street
from corruptions.imaging.filters import blur, enlarged, resize, with_taps
from corruptions.imaging.overlay import empty_layer, grid_shape
from corruptions.sensor.response import WHITE
from corruptions.sensor.sensor import Sensor

_BLACK = (0.0014, 0.0005, 0.0013)  # The darkest pixels of ACDC's nights are a little purple.
_NOISE_FLOOR = 0.0006
_GLARE_CELL_PX = 8.0
_HALO_LIGHT = 0.22  # At the middle of a halo that is as wide as its lamp's core.
_VEIL_LIGHT, _VEIL_RADII = 0.0035, 12.0  # The same for the wide veil of a dusty windscreen.
_STREAKED_LAMPS, _STREAK_LIGHT, _STREAK_RADII = 5, 0.15, 32.0
_AT_VISIBILITY = 2.995732273553991  # The optical depth that leaves 5%.
_FOG_GLOW_LIGHT, _FOG_GLOW_M = 0.5, 1.3
_MOST_MOTION_PX = 20.0  # Either way, in reference pixels.
_SIGNAL_PX = 5  # The side of the square over which a pixel's own light is averaged.


def transmission(lamps: Lamps) -> F64:
    """The share of each lamp's light that comes straight through the air."""
    return exact.exp(-_AT_VISIBILITY * np.abs(lamps.distance_m) / lamps.scene.weather.visibility_m)


def _streaks(lamps: Lamps, hour: Hour, place: F64, radius: F64, light: F64, layer: F32) -> None:
    """Wipers leave fine grooves in a windscreen, which draw each bright lamp out across them."""
    rays, directions, widths = [], [], []
    brightest = np.argsort(
        -radius * light.max(axis=1) * np.where(lamps.of_kind("tail"), 0.1, 0.5), kind="stable"
    )
    for n in brightest[:_STREAKED_LAMPS].tolist():
        rng = Rng("streaks", hour.drawn.seed, round(lamps.on[n].u), round(lamps.on[n].v))
        # The grooves are arcs, so their direction turns across the frame.
        angle = hour.drawn.streak_deg + 35 * (place[n, 0] / layer.shape[2] - 0.5)
        for turn, share in ((0, 1.0), (180, 1.0), (rng.uniform(15, 40), 0.4), (rng.uniform(195, 220), 0.4)):
            radians = math.radians(angle + turn)
            peak = _STREAK_LIGHT * hour.drawn.streak_factor * share * rng.uniform(0.4, 1.3)
            length = max(_STREAK_RADII * radius[n] * rng.uniform(0.7, 1.2), 1.0)
            width = max(0.5 * radius[n], 0.75)
            rays.append((*place[n], *(peak * light[n] * min(radius[n] / 1.5, 1.0)), length))
            directions.append((float(exact.cos(radians)), -float(exact.sin(radians))))
            widths.append(width)
    table = np.array(rays).reshape(-1, 6)
    glows = Glows(*as_floats(table[:, :2], table[:, 2:5], table[:, 5]))
    add_streaks(glows, *as_floats(np.array(directions).reshape(-1, 2), np.array(widths)), layer)


def _glare(street: Street, lamps: Lamps, hour: Hour) -> F32:
    """The lamps' bloom, veil and streaks, and their glow in fog, as an overlay."""
    scene = street.scene
    layer = empty_layer(grid_shape(scene.shape, _GLARE_CELL_PX))
    per_px = np.array([layer.shape[2] / scene.shape[1], len(layer) / scene.shape[0]])
    place, radius, through = (lamps.uv + 0.5) * per_px - 0.5, lamps.radius_px * per_px[1], transmission(lamps)
    colour = hour.onset * hour.onset * lamps.tint
    light = colour * (through * np.where(lamps.of_kind("tail", "signal"), 0.5, 1.0))[:, None]
    wide = np.maximum(radius, 1.0)
    bloom = hour.drawn.bloom_factor
    halos = [
        (_HALO_LIGHT * bloom * light * np.square(radius / wide)[:, None], wide, radius > 0.2),
        (_VEIL_LIGHT * bloom * light, _VEIL_RADII * radius, (radius > 1.2) & ~lamps.of_kind("tail")),
    ]
    if math.isfinite(scene.weather.visibility_m):
        # Droplets scatter forwards, so much of what they take from a lamp still comes from near it.
        scattered = (1 - through) * np.sqrt(np.sqrt(through))
        halos.append((_FOG_GLOW_LIGHT * colour * scattered[:, None], 6 * radius, radius > 0.1))
    for peak, size, where in halos:
        add_halos(Glows(*as_floats(place[where], peak[where], size[where])), layer)
    _streaks(lamps, hour, place, radius, light, layer)
    return enlarged(layer, street.grid)


def _motion(street: Street, hour: Hour) -> F32:
    """See `Exposure.motion`. The street flows out from the point ahead, and the faster the nearer it is."""
    (rows, columns), camera = street.scene.shape, street.scene.camera
    surfaces, x, z = street.surfaces[::2, ::2], street.x[::2, ::2], street.z[::2, ::2]
    ahead = (surfaces >= classes.CAR) & (surfaces <= classes.TRAIN) & (np.abs(x) < 2.5)
    blocks = -(-columns // BLOCK_PX)
    nearness = resize(np.where(ahead | (surfaces == BONNET), np.float32(0), 1 / z), (len(z), blocks))
    flow = resize(blur(nearness, 1.0, 0.5), (rows, blocks)) * np.float32(hour.travel_m / 2)
    across = ((np.arange(blocks) + 0.5) * BLOCK_PX - camera.u0).astype(np.float32) * flow
    down = (np.arange(rows) - camera.horizon_v).astype(np.float32)[:, None] * flow
    excess = np.maximum(np.abs(across), np.abs(down)) / np.float32(_MOST_MOTION_PX * street.scene.scale)
    return np.stack([across, down], axis=2) / np.maximum(excess, 1)[..., None]


def dark_sensor(day: Sensor, hour: Hour) -> Sensor:
    """The camera with the night's black level and no colour cast, before its gain adds noise."""
    black, cast = (
        tuple((np.array(old) + hour.onset * (np.array(new) - old)).tolist())
        for old, new in ((day.black, _BLACK), (day.cast, (1.0, 1.0, 1.0)))
    )
    return replace(day, black=black, cast=cast)


def exposure(street: Street, lamps: Lamps, hour: Hour, dark: Sensor) -> tuple[Exposure, Sensor]:
    """How the frame is exposed, and the `dark_sensor` at the gain that this takes."""
    steps = at(hour.settings.levels.noise_steps, hour.severity)
    noise = math.sqrt(steps * steps + (1 - hour.onset) * dark.noise * dark.noise)
    floor = dark.noise_floor + hour.onset * (_NOISE_FLOOR - dark.noise_floor)
    # Shot noise goes with the root of each channel's light, so under sodium lamps blue has little.
    prevailing = hour.lamplight + hour.skylight + hour.per_lux * hour.settings.beam_lux / 8 + (1 - hour.onset)
    balance = np.sqrt(prevailing + 1e-9)
    balance /= float(luminance(*balance))
    red, green, blue = (balance * dark.cast).tolist()
    sensor = replace(dark, noise=noise, noise_floor=floor, cast=(red, green, blue))
    present = 1 - steps * steps / max(noise * noise, 1e-12)
    motion = _motion(street, hour)
    settings = Exposure(
        glare=with_taps(_glare(street, lamps, hour), street.scene.shape),
        motion=motion,
        reach=math.ceil(float(np.abs(motion[..., 1]).max())),
        balance=balance.astype(np.float32),
        white=(WHITE / np.array(dark.cast)).astype(np.float32),
        noise=np.array([sensor.variance_per_light, floor, present], np.float32),
        least_signal_to_noise=np.float32(hour.settings.invalid_below_signal_to_noise),
    )
    return settings, sensor


def lost(clarity: U8, whiteness: U8) -> Mask:
    """Where the scene's own light is lost in noise or in glare, from what `expose` returns."""
    total = cv2.boxFilter(clarity, cv2.CV_16U, (_SIGNAL_PX, _SIGNAL_PX), normalize=False)
    return (total < CLEAR * _SIGNAL_PX * _SIGNAL_PX) | whiteness.view(np.bool_)
