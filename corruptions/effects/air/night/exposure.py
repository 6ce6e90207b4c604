"""The camera at night: a long exposure from a moving car, at high gain. What that loses is the mask."""

import math
from dataclasses import replace

import cv2
import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.colour import Tint, luminance
from corruptions.core.records import at
from corruptions.effects.air.night.glare import glare_layer
from corruptions.effects.air.night.hour import Hour
from corruptions.effects.air.night.lamps import Lamps
from corruptions.effects.air.night.passes import BLOCK_PX, CLEAR, Exposure
from corruptions.effects.air.night.street import BONNET, Street
from corruptions.imaging.filters import blur, enlarged, resize, with_taps
from corruptions.sensor.response import WHITE
from corruptions.sensor.sensor import Sensor

_BLACK = (0.0014, 0.0005, 0.0013)  # The darkest pixels of ACDC's nights are a little purple.
_NOISE_FLOOR = 0.0006
_MOST_MOTION_PX = 20.0  # Either way, in reference pixels.
_CONVOY_M = 2.5  # A vehicle this near the line ahead keeps pace with the car.
_SIGNAL_PX = 5  # The side of the square over which a pixel's own light is averaged.


def _motion(street: Street, hour: Hour) -> F32:
    """See `Exposure.motion`. The street flows out from the point ahead, and the faster the nearer it is."""
    (rows, columns), camera = street.scene.shape, street.scene.camera
    surfaces, x, z = street.surfaces[::2, ::2], street.x[::2, ::2], street.z[::2, ::2]
    ahead = (surfaces >= classes.CAR) & (surfaces <= classes.TRAIN) & (np.abs(x) < _CONVOY_M)
    blocks = -(-columns // BLOCK_PX)
    nearness = resize(np.where(ahead | (surfaces == BONNET), np.float32(0), 1 / z), (len(z), blocks))
    flow = resize(blur(nearness, 1.0, 0.5), (rows, blocks)) * np.float32(hour.travel_m / 2)
    across = ((np.arange(blocks) + 0.5) * BLOCK_PX - camera.u0).astype(np.float32) * flow
    down = (np.arange(rows) - camera.horizon_v).astype(np.float32)[:, None] * flow
    excess = np.maximum(np.abs(across), np.abs(down)) / np.float32(_MOST_MOTION_PX * street.scene.scale)
    return np.stack([across, down], axis=2) / np.maximum(excess, 1)[..., None]


def dark_sensor(day: Sensor, hour: Hour) -> Sensor:
    """The camera with the night's black level and no colour cast, before its gain adds noise."""

    def faded(old: Tint, new: Tint) -> Tint:
        red, green, blue = (
            before + hour.onset * (after - before) for before, after in zip(old, new, strict=True)
        )
        return red, green, blue

    return replace(day, black=faded(day.black, _BLACK), cast=faded(day.cast, (1.0, 1.0, 1.0)))


def exposure(street: Street, lamps: Lamps, dark: Sensor) -> tuple[Exposure, Sensor]:
    """How the frame is exposed, and the `dark_sensor` at the gain that this takes."""
    hour = lamps.hour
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
        glare=with_taps(enlarged(glare_layer(lamps), street.grid), street.scene.shape),
        motion=motion,
        reach=math.ceil(float(np.abs(motion[..., 1]).max())),
        balance=balance.astype(np.float32),
        white=(WHITE / np.array(dark.cast)).astype(np.float32),
        noise=np.array([sensor.variance_per_light, floor, present], np.float32),
        least_signal_to_noise=np.float32(hour.settings.invalid_below_signal_to_noise),
        day_share=np.float32(1 - hour.onset),
    )
    return settings, sensor


def lost(clarity: U8, whiteness: U8) -> Mask:
    """Where the scene's own light is lost in noise or in glare, from what `expose` returns."""
    total = cv2.boxFilter(clarity, cv2.CV_16U, (_SIGNAL_PX, _SIGNAL_PX), normalize=False)
    return (total < CLEAR * _SIGNAL_PX * _SIGNAL_PX) | whiteness.view(np.bool_)
