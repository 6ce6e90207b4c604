"""Koschmieder's law, for fog and falling snow: a thing's light L arrives as t L + (1 - t) A.

The transmission t falls exponentially with the droplets or flakes on the way, and is 5% at the visibility.
A is the air's own light. It is brighter higher up, and darker close by, where the street shades it.

The sky is first repainted as A, pixel by pixel, and then veiled like the things beside it. So a skyline has
no step in depth, and hence no halo; twigs and wires that the labels leave out fade as their neighbours do.
"""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import cv2
import numpy as np
from pydantic import Field

from corruptions.core import classes, exact
from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.colour import LINEAR_OF_BYTE, luminance
from corruptions.core.conditions import Condition
from corruptions.core.jit import helper
from corruptions.core.ranks import quantile
from corruptions.core.seeding import Rng
from corruptions.effects.air.edges import Edges, edges_of, fitted_row
from corruptions.effects.air.gloom import row_scratch
from corruptions.effects.air.glow import NO_GLOWS, glow_row, glows_of
from corruptions.effects.air.night.records import Lamp
from corruptions.effects.air.overcast import clouded
from corruptions.effects.air.sky import find_sky, sky_light, sky_share
from corruptions.imaging import overlay
from corruptions.imaging.filters import WithTaps, enlarge_row, resize, with_taps
from corruptions.imaging.noise import tiling_noise
from corruptions.scene.depth import FAR_M
from corruptions.scene.scene import Changes, Scene
from corruptions.scene.weather import AT_VISIBILITY
from corruptions.sensor.film import GRAIN, Film

_STEPS_PER_OPTICAL_DEPTH = 512
_TRANSMISSIONS = exact.exp(np.arange(8 * _STEPS_PER_OPTICAL_DEPTH) / -_STEPS_PER_OPTICAL_DEPTH).astype(
    np.float32
)
AIR_COLOUR = np.array((1.005, 0.99, 1.06))  # Of the sky in ACDC's fog and snow.
# The air's light gains this much up to the zenith, and half of it at this slope. Likewise its loss downwards.
_ZENITH_GAIN, _HALFWAY_UP = 1.9, 0.28
_NADIR_LOSS, _HALFWAY_DOWN = 0.4, 0.06
# The light of the air between the houses, over that of the open air. Its loss goes with t squared, so a
# black thing at the visibility still has a contrast of 5%.
_NEAR_AIR_LIGHT = 0.35
_MOST_GAIN = 3.0
_VIGNETTING = 0.3  # The air is 1 plus this times as bright in the middle of the frame as in its corners.
_PATCH_LIGHT = 0.4  # Twice as dense is this much brighter.
_CELL_PX = 8.0
_WIRE_PX = 7.0  # What is darker than the sky and thinner than this is a wire or a twig.
_WIRE_GAIN = 6.0  # A bright sky bleeds over a wire, which stands out more against a dull one.

_DENSITY, _SKY_BLUE, _SKY_POSSIBLE, _BRIGHTNESS = range(4)

LightShare = Annotated[float, Field(ge=0.05, le=1)]


@dataclass(frozen=True, kw_only=True)
class Air:
    """The air of one frame at one severity. The recipes' keys of the same names explain the fields."""

    visibility_m: float
    onset_share: float
    thinning_m: float
    patchiness_share: float
    light_share: float
    sky_colour_share: float
    seed: int
    lamps: tuple[Lamp, ...] = ()
    lamp_factor: float = 1.0
    zenith_gain: float = _ZENITH_GAIN

    @property
    def extinction(self) -> float:
        """The optical depth of a metre, away from the camera."""
        whole_m = self.visibility_m * self.visibility_m / (self.visibility_m + self.thinning_m)
        return self.onset_share * AT_VISIBILITY / whole_m

    def transmission(self, distance_m: Any) -> Any:
        return exact.exp(-self.extinction * distance_m * distance_m / (distance_m + self.thinning_m))

    def daylight(self, scene: Scene) -> float:
        """The luminance of the air at the horizon by day. The camera opens up for dull light."""
        shown = float(luminance(*sky_light(scene.clean)))
        return self.light_share * min(math.sqrt(math.sqrt(shown)), _MOST_GAIN * shown)


class Veil(NamedTuple):
    """The air as kernels take it, for `veil_row`."""

    edges: Edges
    blue: U8  # Of the clean picture, which tells sky from twigs.
    wireless: U8  # The upper rows of that, with thin dark things closed over.
    sky_noise: np.float32  # By how many steps the two differ in the open sky.
    gaps: U8  # `Weather.gaps_in_crowns`, which may have no rows.
    maps: WithTaps
    light: F32  # The air's own in each row, (rows, 3).
    glows: F32
    extinction: np.float32  # In steps of `_TRANSMISSIONS`.
    thinning_m: np.float32
    onset: np.float32
    near_light: np.float32
    least: np.float32  # The transmission below which a pixel is hidden.
    transmission: F32  # In a chain, that of all air so far, which `veil_row` multiplies. Else one row.
    hidden: Mask  # Filled by `veil_row`.
    scratch: F32


def as_set_in(conditions: tuple[Condition, ...], onset_share: float) -> tuple[Condition, ...]:
    """Conditions that begin with a visibility. Air that has not fully set in is clearer than that says."""
    if not onset_share:
        return ()
    stated, *others = conditions
    return Condition.of(stated.name, stated.value / onset_share, stated.wording), *others


def air_light(scene: Scene, air: Air) -> F32:
    """The air's own light in each row, as (rows, 3)."""
    if scene.weather.air_light is not None:
        return scene.weather.air_light
    sky = sky_light(scene.clean) / scene.clean.light.tint
    colour = AIR_COLOUR + air.sky_colour_share * (sky / luminance(*sky) - AIR_COLOUR)
    light = air.daylight(scene) * colour
    if (day := scene.weather.daylight_share) < 1:  # Lamps and what is left of the day light it.
        light = day * light + (1 - day) * air.light_share * np.array(scene.light.sky)
    slope = (scene.camera.horizon_v - np.arange(scene.shape[0])) / scene.camera.fy
    size = np.sqrt(slope * slope + 0.0005)  # Without a crease at the horizon.
    up, down = (size + slope) / 2, (size - slope) / 2
    gain = 1 + air.zenith_gain * up / (up + _HALFWAY_UP) - _NADIR_LOSS * down / (down + _HALFWAY_DOWN)
    return (gain[:, None] * light).astype(np.float32)


def _density_and_brightness(scene: Scene, air: Air) -> tuple[F32, F32]:
    """Two coarse maps: the air along each line of sight over that along the axis, and its light's gain."""
    coarse, camera = overlay.grid_shape(scene.shape, 32.0), scene.camera
    patches = tiling_noise(Rng("fog patches", air.seed), coarse, (5, 4), octaves=3)
    patches = air.patchiness_share * patches / np.sqrt(1 + patches * patches)
    v, u = ((np.arange(n) + 0.5) * size / n - 0.5 for n, size in zip(coarse, scene.shape, strict=True))
    slant = np.sqrt(
        1 + np.square((u - camera.u0) / camera.fx) + np.square((v - camera.v0) / camera.fy)[:, None]
    )
    aside = np.square(u / scene.shape[1] - 0.5) * 3 + np.square(v / scene.shape[0] - 0.5)[:, None]
    brightness = (1 + _VIGNETTING / 4) / (1 + _VIGNETTING * aside) * (1 + _PATCH_LIGHT * patches)
    return (slant * (1 + patches)).astype(np.float32), brightness.astype(np.float32)


def _blue_and_wireless(scene: Scene, possible: F32) -> tuple[U8, U8]:
    """The picture's blue, down to the last row that may show sky, and the same without wires."""
    rows = np.flatnonzero(possible.max(axis=1) > 0)
    last = min((int(rows[-1]) + 2) * scene.shape[0] // len(possible), scene.shape[0]) if rows.size else 0
    blue = scene.clean.image[:last, :, 2].copy()
    if scene.surfaces is not scene.labels:
        blue[scene.surfaces[:last] == classes.INSERTED] = 0
    side = 2 * max(round(_WIRE_PX * overlay.pixels_per_reference(scene.shape) / 2 - 0.5), 1) + 1
    closed = cv2.morphologyEx(blue, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8)) if last else blue
    return blue, np.asarray(closed, np.uint8)


def _sky_noise(scene: Scene, blue: U8, wireless: U8) -> np.float32:
    few = np.s_[: len(blue) : 7, ::7]
    return np.float32(0.5 + 1.9 * quantile((wireless[few] - blue[few])[scene.depth[few] == FAR_M], 0.75, 3))


def veil_of(scene: Scene, air: Air, least: float, gaps: U8 | None = None) -> Veil:
    """The `air` before a scene. A pixel is hidden if under `least` of it passes this and earlier air.

    `gaps` stands for the weather's `gaps_in_crowns`, if the trees are stripped in the same pass.
    """
    sky, before = find_sky(scene.clean), scene.weather.transmission
    first = before is None  # Else the sky is repainted, and the lamps are lit, by now.
    grid = overlay.grid_shape(scene.shape, _CELL_PX)
    possible = np.minimum(np.float32(1.6) * sky.possible, 1) * np.float32(air.onset_share * first)
    density, brightness = _density_and_brightness(scene, air)
    maps = np.stack([resize(plane, grid) for plane in (density, sky.blue, possible, brightness)], axis=1)
    glows = NO_GLOWS
    if first and scene.weather.daylight_share == 1:  # Night lights its own lamps.
        through = air.transmission(np.array([lamp.distance_m for lamp in air.lamps]))
        glows = glows_of(scene, air.lamps, through, air.onset_share * air.lamp_factor)
    rows = scene.shape[0] if scene.is_followed else 1
    blue, wireless = _blue_and_wireless(scene, possible)
    if gaps is None:
        gaps = scene.weather.gaps_in_crowns
        if gaps is not None:  # Something may have come to stand before them.
            gaps = gaps * (scene.surfaces[: len(gaps)] == scene.clean.labels[: len(gaps)])
    return Veil(
        edges=edges_of(scene),
        blue=blue,
        wireless=wireless,
        sky_noise=_sky_noise(scene, blue, wireless),
        gaps=gaps if gaps is not None and first else np.zeros((0, 0), np.uint8),
        onset=np.float32(air.onset_share),
        maps=with_taps(maps, scene.shape),
        light=air_light(scene, air),
        glows=glows,
        extinction=np.float32(air.extinction * _STEPS_PER_OPTICAL_DEPTH),
        thinning_m=np.float32(air.thinning_m),
        near_light=np.float32(_NEAR_AIR_LIGHT if first else 1),
        least=np.float32(least),
        transmission=np.ones((rows, scene.shape[1]), np.float32) if before is None else before.copy(),
        hidden=np.empty(scene.shape, np.bool_),
        scratch=row_scratch(scene),
    )


@helper
def _transmit(veil: Veil, v: int, density: F32, t: F32) -> None:
    """One row's transmission. At depth d there are d^2 / (d + thinning) metres of whole air in the way."""
    last, depth, hidden = np.float32(_TRANSMISSIONS.size - 1), np.empty_like(t), veil.hidden[v]
    fitted_row(veil.edges, v, depth)
    extinction, thinning_m, least = veil.extinction, veil.thinning_m, veil.least
    for u in range(t.size):
        t[u] = min(extinction * density[u] * depth[u] * depth[u] / (depth[u] + thinning_m), last)
    for u in range(t.size):
        t[u] = _TRANSMISSIONS[np.uint32(t[u])]
    whole = t
    if len(veil.transmission) == len(veil.hidden):
        whole = veil.transmission[v]
        for u in range(t.size):
            whole[u] *= t[u]
    for u in range(t.size):
        hidden[u] = whole[u] < least


@helper
def _repaint_sky(veil: Veil, v: int, maps: F32, kept: F32, added: F32) -> None:
    """Where sky shows, the air's light takes the place of the picture's, but for the wires across it."""
    zero, one = np.float32(0), np.float32(1)
    sky, clear = np.zeros_like(kept), np.zeros_like(kept)
    if v < len(veil.blue):
        sky_blue, possible, blue, wireless = (
            maps[_SKY_BLUE],
            maps[_SKY_POSSIBLE],
            veil.blue[v],
            veil.wireless[v],
        )
        for u in range(kept.size):
            sky[u] = LINEAR_OF_BYTE[blue[u]]
        for u in range(kept.size):
            around, like_sky = np.float32(wireless[u]), sky_share(sky[u] / sky_blue[u])
            dip = max(around - np.float32(blue[u]) - veil.sky_noise, zero) / (around + one)
            sky[u], clear[u] = (
                like_sky * possible[u],
                min(like_sky, one / (one + np.float32(_WIRE_GAIN) * dip)),
            )
    if v < len(veil.gaps):
        gaps, per_step = veil.gaps[v], veil.onset / np.float32(254)
        for u in range(kept.size):
            bare = np.float32(gaps[u] > 0)
            sky[u] += bare * ((np.float32(gaps[u]) - one) * per_step - sky[u])
            clear[u] += bare * (one - clear[u])
    for u in range(kept.size):
        added[u] += max(one - added[u], zero) * sky[u] * clear[u]
        kept[u] *= one - sky[u]


@helper
def veil_row(veil: Veil, v: int, light: F32) -> None:
    """Turn row `v` of the scene's light, (4, columns), into what reaches the camera."""
    one, maps, near = np.float32(1), veil.scratch[2], veil.near_light
    enlarge_row(veil.maps, v, veil.scratch[:2], maps)
    kept, added = np.empty(light.shape[1], np.float32), np.empty(light.shape[1], np.float32)
    _transmit(veil, v, maps[_DENSITY], kept)
    for u in range(kept.size):
        added[u] = (one - kept[u]) * (one - (one - near) * kept[u] * kept[u])
    if v < max(len(veil.blue), len(veil.gaps)):
        _repaint_sky(veil, v, maps, kept, added)
    grain, brightness = light[GRAIN], maps[_BRIGHTNESS]
    for u in range(kept.size):
        added[u] *= brightness[u]
        grain[u] *= kept[u] * kept[u]
    for c in range(3):
        channel, own = light[c], veil.light[v, c]
        for u in range(kept.size):
            channel[u] = channel[u] * kept[u] + own * added[u]
    glow_row(veil.glows, v, light)


def hidden_solids(scene: Scene, veil: Veil) -> Mask:
    """Once every row is veiled: the hidden pixels that are not sky."""
    return veil.hidden & (scene.depth < FAR_M)


def after_air(scene: Scene, film: Film, cloud: float, air: Air, veil: Veil) -> Changes:
    """What a share of `cloud` and this air leave to the next effect, once every row is veiled."""
    if not scene.is_followed:
        return Changes()
    changes = clouded(scene, film, cloud)
    per_m = 1 / scene.weather.visibility_m + air.onset_share / air.visibility_m  # Extinctions add.
    weather = replace(
        changes.weather or scene.weather,
        visibility_m=1 / per_m if per_m else math.inf,
        transmission=veil.transmission,
        air_light=veil.light,
    )
    # No estimate of daylight holds at night, so there the lamps' own stays.
    return replace(changes, weather=weather, light=changes.light if weather.daylight_share == 1 else None)
