"""The lamps that drivers switch on in fog and snow, and the glow that the air gives them."""

import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, F64
from corruptions.core.jit import helper
from corruptions.core.seeding import Rng
from corruptions.effects.air.night.records import Lamp
from corruptions.effects.air.night.street import Street
from corruptions.effects.air.night.traffic import signal_lamps, vehicle_lamps, vehicles_of
from corruptions.scene.scene import Scene

# By day, in the camera of ACDC's fog: a halogen lamp is yellow, and a red one clips its own channel only.
_COLOURS = {
    "warm": (1.0, 0.8, 0.32),
    "red": (1.0, 0.035, 0.02),
    "amber": (1.0, 0.4, 0.01),
    "green": (0.02, 1.0, 0.55),
}
_WHITE = (1.0, 0.92, 0.66)
# By kind: the radius of the lamp in metres, and its light, where white is 1.
_SIZES_M = {"head": 0.075, "tail": 0.07, "signal": 0.085}
_LIGHTS = {"head": 7.0, "tail": 1.3, "signal": 2.0}
_MOST_ASIDE_M = {"head": 9.0, "tail": 1.4, "signal": 40.0}  # Of the line ahead.
_LANE_DOUBT_RAD = 0.025
_ROAD_BENEATH_M = 0.95  # This far under a head lamp the picture shows what its vehicle stands on.
_NEAREST_M = {"head": 22.0, "tail": 10.0, "signal": 5.0}
_LEAST_RADIUS_PX = 1.2
_HALO_RADII, _HALO_SHARE = 3.5, 0.05
_REACH = 4.0  # In radii of the halo.

_U, _V, _RADIUS, _CORE, _HALO, _RED = range(6)
NO_GLOWS = np.zeros((0, _RED + 3), np.float32)


def _is_safe(lamp: Lamp, scene: Scene) -> bool:
    """By day a lamp on a parked car, or beside its housing, would give the frame away."""
    if lamp.distance_m < _NEAREST_M[lamp.kind]:
        return False
    per_m = scene.camera.fy / lamp.distance_m
    aside_m = abs(lamp.u - scene.camera.u0) * lamp.distance_m / scene.camera.fx
    beneath = scene.labels[_pixel(scene, lamp.u, lamp.v + _ROAD_BENEATH_M * per_m)]
    on_road = lamp.kind != "head" or beneath == classes.ROAD
    return bool(on_road and aside_m < _MOST_ASIDE_M[lamp.kind] + _LANE_DOUBT_RAD * lamp.distance_m)


def _pixel(scene: Scene, u: float, v: float) -> tuple[int, int]:
    return min(max(round(v), 0), scene.shape[0] - 1), min(max(round(u), 0), scene.shape[1] - 1)


def lit_lamps(scene: Scene, rng: Rng) -> tuple[Lamp, ...]:
    """The lamps of moving vehicles and of traffic lights. A scene without labels has none."""
    if scene.labels.min() == classes.VOID:
        return ()
    street = Street(scene)
    vehicles = [
        vehicle
        for vehicle in vehicles_of(street)
        if vehicle.is_driving and -_MOST_ASIDE_M["head"] - 2 < vehicle.aside_m < _MOST_ASIDE_M["tail"] + 3
    ]
    lamps = (
        *vehicle_lamps(street, vehicles, rng.fork("vehicles")),
        *signal_lamps(street, rng.fork("signals")),
    )
    return tuple(lamp for lamp in lamps if _is_safe(lamp, scene))


def glows_of(scene: Scene, lamps: tuple[Lamp, ...], through: F64, strength: float) -> F32:
    """A row for each lamp that still shows, of whose light the share `through` comes straight to the lens."""
    rows = []
    for lamp, t in zip(lamps, through.tolist(), strict=True):
        pixel = _pixel(scene, lamp.u, lamp.v)
        if scene.surfaces[pixel] != scene.labels[pixel]:  # Something has come to stand before it.
            continue
        true_px = scene.camera.fy * _SIZES_M[lamp.kind] / lamp.distance_m
        radius = max(true_px, _LEAST_RADIUS_PX)
        light = strength * _LIGHTS[lamp.kind] * min(lamp.strength, 1.6) * true_px / radius * true_px / radius
        # Droplets scatter forwards, so much of what they take from a lamp still comes from near it.
        halo = _HALO_SHARE * (1.3 - t) * np.sqrt(t) * (1 if lamp.kind == "head" else 2.5)
        rows.append((lamp.u, lamp.v, radius, light * t, light * halo, *_COLOURS.get(lamp.colour, _WHITE)))
    return np.array(rows, np.float32) if rows else NO_GLOWS


@helper
def glow_row(glows: F32, v: int, light: F32) -> None:
    """Add the lamps to row `v` of light, (4, columns)."""
    one = np.float32(1)
    for glow in glows:
        reach, down = _REACH * _HALO_RADII * glow[_RADIUS], (v - glow[_V]) / glow[_RADIUS]
        if abs(v - glow[_V]) >= reach:
            continue
        for u in range(max(int(glow[_U] - reach), 0), min(int(glow[_U] + reach) + 1, light.shape[1])):
            across = 0.8 * (u - glow[_U]) / glow[_RADIUS]  # Lamps are a little wider than tall.
            squared = across * across + down * down
            core = one / (one + squared * squared * (one + squared))
            halo = squared / (_HALO_RADII * _HALO_RADII)
            fading = max(one - halo / (0.64 * _REACH * _REACH), 0)
            added = glow[_CORE] * core + glow[_HALO] * fading * fading / (one + halo)
            for c in range(3):
                light[c, u] += added * glow[_RED + c]
