"""A street's weather, and the camera that photographs it."""

from dataclasses import dataclass

import numpy as np

from corruptions.core.arrays import F32, F64, U8
from corruptions.core.colour import luminance
from corruptions.core.exact import smoothstep
from corruptions.core.seeding import Rng
from corruptions.imaging.filters import blur, resize
from corruptions.imaging.noise import look_up, tiling_noise
from corruptions.render.mesh import Mesh
from corruptions.render.shading import dot
from corruptions.render.shapes import unit
from corruptions.render.tracing import Sight, trace
from corruptions.scene.camera import Camera
from corruptions.scene.light import Light
from corruptions.sensor.film import GRAIN, Film
from corruptions.sensor.sensor import Sensor

_HAZE = np.array([[0.5], [0.55], [0.62]])
_ZENITH = np.array([[0.14], [0.25], [0.45]])
_CLOUD_LIT = np.array([[0.92], [0.9], [0.88]])
_CLOUD_BASE = np.array([[0.42], [0.46], [0.53]])
_VISIBILITY_M = 2600.0  # Where haze is half of what is seen.
_IN_FOCUS_M = 3.0
_GAIN = 1.45
_SENSOR = Sensor(noise=0.9)  # About that of Cityscapes' camera.


@dataclass(frozen=True, eq=False)
class Weather:
    light: Light
    clouds: F32  # A tile of their thickness, which is below 0 where the sky is clear.
    sky_gain: float

    def sky(self, directions: F64) -> F64:
        """Blue that pales towards the horizon and the sun, under one layer of cloud."""
        up = np.maximum(directions[1], 0.0)
        clear = _ZENITH + (_HAZE - _ZENITH) / (1.0 + up * (4.0 + 50.0 * up))
        near_sun = np.maximum(dot(directions, self.light.towards_sun), 0.0)
        x, z = (directions[::2] / (up + 0.16)).astype(np.float32)
        # A cloud is bright where it thins out above, which is towards the camera.
        depth, above = (look_up(self.clouds, x, z, scale, scale)[0] for scale in (200.0, 197.0))
        cloud = _CLOUD_LIT + (_CLOUD_BASE - _CLOUD_LIT) * smoothstep(-0.1, 0.7, 1.2 * above - 0.2 * depth)
        cover = smoothstep(0.0, 0.22, depth) * smoothstep(0.0, 0.06, up)
        cloud *= 1 + 0.8 * up * up  # A cloudy sky is brightest overhead.
        return (clear + (cloud - clear) * cover) * (
            self.sky_gain * (1 + 0.5 * near_sun * near_sun * near_sun)
        )


def choose_weather(number: int, rng: Rng) -> Weather:
    """Sunshine from alternating sides, except that every fourth street is overcast."""
    side, overcast = 1 if number % 2 else -1, number % 4 == 3
    bearing = side * rng.uniform(0.35, 0.6), rng.uniform(0.75, 1.0), rng.uniform(-0.8, -0.3)
    x, y, z = unit(np.array(bearing)).tolist()
    light = Light(towards_sun=(x, y, z), sun_share=0.0 if overcast else 0.66, softness=0.005)
    clouds = 0.25 * tiling_noise(rng, (512, 512), (7, 7), 7, 0.6)
    return Weather(light, clouds + (0.75 if overcast else rng.uniform(0.0, 0.1)), 1.15 if overcast else 1.0)


def _developed(light: F32, rng: Rng) -> U8:
    """The lens's softness, glare and vignette, then the sensor's tone curve and its noise."""
    rows, columns, _ = light.shape
    glare = resize(blur(resize(light, (32, 64)), 1.5), (rows, columns))
    seen = (blur(light, 0.5) + np.float32(0.018) * glare).astype(np.float64)
    v, u = np.arange(rows)[:, None] / rows - 0.5, np.arange(columns) / columns - 0.5
    seen *= (_GAIN * (1.0 - 0.6 * u * u - 0.2 * v * v))[..., None]
    seen += 0.14 * (luminance(*np.moveaxis(seen, 2, 0))[..., None] - seen)  # Sensors mute colours.
    seen *= (seen + 0.02) / (seen + 0.045)  # A toe, which deepens the shadows.
    toned = (1.06 * seen / np.sqrt(0.6 + seen * seen)).astype(np.float32)
    noiseless = np.zeros((rows, 4, columns), np.float32)
    noiseless[:, :GRAIN] = _SENSOR.light_of(toned).transpose(0, 2, 1)
    film = Film(np.zeros(light.shape, np.uint8), _SENSOR, name=str(rng.seed()))
    film.record(np.s_[:, :], noiseless)
    return film.image


def photograph(
    mesh: Mesh, weather: Weather, camera: Camera, shape: tuple[int, int], rng: Rng
) -> tuple[U8, Sight]:
    view = trace(mesh, camera, shape, weather.light, weather.sky)
    haze = ((view.faces >= 0) * view.depth_m / (view.depth_m + _VISIBILITY_M))[..., None]
    light = (view.light + haze * (_HAZE[:, 0] - view.light)).astype(np.float32)
    # The bonnet is too near to be in focus.
    near = blur((view.depth_m < _IN_FOCUS_M).astype(np.float32), shape[0] / 400)[..., None]
    light += near * (np.float32(0.75) * blur(light, shape[0] / 200) - light)
    return _developed(light, rng), view
