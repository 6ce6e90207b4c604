"""The lamps that are on at an hour: how they shine on the street, and how they show in the picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F64, Mask
from corruptions.effects.air.night.hour import Hour
from corruptions.effects.air.night.photometry import Glows, Sources, illuminate
from corruptions.effects.air.night.records import TINTS, Kind, Lamp
from corruptions.imaging.noise import hash_unit
from corruptions.scene.scene import Scene
from corruptions.scene.weather import AT_VISIBILITY


class _Optics(NamedTuple):
    candela: float  # Along its axis. A street lamp's follows from `street_lux`.
    axis: tuple[float, float, float]
    lobe: tuple[float, float, float]  # See `Sources`.
    glare_m: float  # The radius of its white core, measured where it stands, at the usual exposure.
    mirrored: float  # The share of its intensity that goes towards the road before the camera.


_DOWN, _BACK = (0.0, -1.0, 0.0), (0.0, 0.0, -1.0)
_OPTICS: dict[Kind, _Optics] = {
    "street": _Optics(0.0, _DOWN, (0.0, 0.56, 0.008), 0.23, 0.3),
    "wall": _Optics(45.0, _DOWN, (-0.8, 0.5, 0.1), 0.075, 1.0),
    "head": _Optics(5000.0, (0.0, -0.2, -0.98), (0.86, 0.99, 0.001), 0.15, 2.0),
    "tail": _Optics(4.0, _BACK, (0.0, 0.8, 0.02), 0.1, 40.0),
    "signal": _Optics(25.0, _BACK, (0.2, 0.9, 0.02), 0.11, 5.0),
}
_USUAL_PER_LUX, _USUAL_STREET_LUX = 0.048, 15.0
_WARMER, _SHADING, _ASKEW = np.array((0.1, -0.03, -0.25)), 0.4, np.array((0.25, 0.0, 0.1))  # See `quirks`.
_CORE_LIGHT = 22.0
_LEAST_CORE_PX = 2.2  # In reference pixels: the lens draws no point smaller.
_HIDING_SHARE = 0.8  # What is nearer than this share of a lamp's distance hides it.
_LIGHTS_TO_M = {"street": 170.0, "wall": 70.0, "head": 90.0, "tail": 35.0, "signal": 35.0}


def _street_candela_per_lux(height_m: float, spacing_m: float) -> float:
    """The intensity at which a row of lamps gives a mean of one lux, along a lane three metres beside it."""
    steps, optics = 16, _OPTICS["street"]
    points, normals, light = np.zeros((3, 1, 3, steps), np.float32)
    points[0, 0], points[0, 2], normals[0, 1] = 3.0, np.arange(steps) * spacing_m / steps, 1.0
    row = [((0, height_m, n * spacing_m), (1, 1, 1), optics.axis, optics.lobe) for n in range(-2, 4)]
    illuminate(points, normals, Sources(*np.array(row, np.float32).transpose(1, 0, 2).copy()), light)
    return steps / float(np.cumsum(light[0, 1])[-1])


@dataclass(frozen=True, eq=False)
class Lamps:
    """Arrays have a row for each lamp that is on."""

    scene: Scene
    hour: Hour

    @cached_property
    def on(self) -> list[Lamp]:
        hour = self.hour
        return [
            lamp
            for lamp in hour.drawn.lamps
            if (lamp.kind != "wall" or lamp.rank < hour.lit_window_share)
            and (lamp.kind != "street" or hour.street_lux > 0)
        ]

    def _each(self, values: Sequence[Any], columns: int = 0) -> F64:
        return np.array(values, np.float64).reshape((len(self.on), columns) if columns else len(self.on))

    @cached_property
    def uv(self) -> F64:
        return self._each([(lamp.u, lamp.v) for lamp in self.on], 2)

    @cached_property
    def distance_m(self) -> F64:
        return self._each([lamp.distance_m for lamp in self.on])

    @cached_property
    def quirks(self) -> F64:
        """From -1 to 1, three for each: how warm it is, how well it is shaded, and how it is aimed.

        Only street and wall lamps have any, since a vehicle's come in pairs.
        """
        seed = self.hour.drawn.seed
        drawn = [[hash_unit(seed + n, round(lamp.u), round(lamp.v)) for n in range(3)] for lamp in self.on]
        return (2 * self._each(drawn, 3) - 1) * self.of_kind("street", "wall")[:, None]

    @cached_property
    def tint(self) -> F64:
        return self._each([TINTS[lamp.colour] for lamp in self.on], 3) * (1 + self.quirks[:, :1] * _WARMER)

    def of_kind(self, *kinds: Kind) -> Mask:
        return np.array([lamp.kind in kinds for lamp in self.on], np.bool_)

    @cached_property
    def _sources(self) -> Sources:
        hour, camera, z = self.hour, self.scene.camera, self.distance_m
        x = (self.uv[:, 0] - camera.u0) * z / camera.fx
        y = np.maximum(camera.height_m + (camera.horizon_v - self.uv[:, 1]) * z / camera.fy, 0.5)
        street = hour.street_lux * _street_candela_per_lux(
            hour.drawn.lamp_height_m, hour.drawn.lamp_spacing_m
        )
        candela = self._each([lamp.strength * (_OPTICS[lamp.kind].candela or street) for lamp in self.on])
        axis = self._each([_OPTICS[lamp.kind].axis for lamp in self.on], 3)
        return Sources(
            place=np.stack([x, y, z], axis=1).astype(np.float32),
            intensity=(hour.per_lux * candela[:, None] * self.tint).astype(np.float32),
            axis=(axis + self.quirks[:, 2:] * _ASKEW).astype(np.float32),
            lobe=self._each([_OPTICS[lamp.kind].lobe for lamp in self.on], 3).astype(np.float32),
        )

    @cached_property
    def shown(self) -> F64:
        """The share of each lamp that nothing hides. One outside the frame is judged at the frame's edge."""
        rows, columns = self.scene.shape
        around = np.array([(0, 0), (-3, 0), (3, 0), (0, -3), (0, 3)]) * self.scene.scale
        places = np.rint(self.uv[:, None] + around).astype(np.int64)
        depth = self.scene.depth[
            np.clip(places[..., 1], 0, rows - 1), np.clip(places[..., 0], 0, columns - 1)
        ]
        clear = np.count_nonzero(depth > _HIDING_SHARE * self.distance_m[:, None], axis=1)
        return np.where(self.distance_m > 2, np.minimum(clear / 3, 1.0), 0.0)

    @cached_property
    def transmission(self) -> F64:
        """The share of each lamp's light that comes straight through the fog, if there is any."""
        return exact.exp(-AT_VISIBILITY * np.abs(self.distance_m) / self.scene.weather.visibility_m)

    def shining(self) -> Sources:
        """Those near enough for their light on the street to show."""
        near = self.distance_m < self._each([_LIGHTS_TO_M[lamp.kind] for lamp in self.on])
        return Sources(*(values[near] for values in self._sources))

    def mirrored(self, most: int) -> Sources:
        """Those that the road mirrors most brightly, with the intensity that they send towards it."""
        share = self._each([_OPTICS[lamp.kind].mirrored for lamp in self.on]) * self.shown * self.transmission
        sources = self._sources._replace(
            intensity=(self._sources.intensity * share[:, None]).astype(np.float32)
        )
        brightness = sources.intensity.max(axis=1) / np.maximum(self.distance_m, 10)
        order = np.argsort(-brightness, kind="stable")[: min(most, np.count_nonzero(brightness))]
        return Sources(*(values[order] for values in sources))

    @cached_property
    def radius_px(self) -> F64:
        """Of each lamp's core, which grows with the root of the light that reaches the sensor."""
        hour, focal = self.hour, self.scene.camera.fy
        dimmed = np.where(self.of_kind("street"), hour.street_lux / _USUAL_STREET_LUX, 1.0)
        strength = self._each([lamp.strength for lamp in self.on]) * dimmed * hour.per_lux / _USUAL_PER_LUX
        size_m = self._each([_OPTICS[lamp.kind].glare_m for lamp in self.on]) * np.sqrt(np.sqrt(strength))
        # A near lamp is seen from farther off its beam's axis, so its glare grows less than its size.
        distance_m = np.sqrt(np.square(self.distance_m) + 100) * 0.8 + 4
        size_m *= 1 + _SHADING * self.quirks[:, 1]
        return size_m * focal / distance_m * np.sqrt(self.shown)

    def cores(self) -> Glows:
        """The lamps themselves, in the frame's pixels."""
        least, seen = max(_LEAST_CORE_PX * self.scene.scale, 0.8), self.shown > 0
        radius = np.maximum(self.radius_px, least)
        peak = self.hour.onset * self.hour.onset * _CORE_LIGHT * np.square(np.square(self.radius_px / radius))
        light = peak[:, None] * self.tint
        return Glows(*(values[seen].astype(np.float32) for values in (self.uv, light, 0.8 * radius)))
