"""The bright air round the sun. Unlike the lens's flare it lies behind the street, which cuts it off."""

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.classes import SKY, VEGETATION, VOID
from corruptions.core.colour import LINEAR_OF_BYTE
from corruptions.core.jit import helper, kernel
from corruptions.effects.air.sky import Sky, sky_share
from corruptions.effects.lens.flare.glare import core_radius_px, offsets_px
from corruptions.effects.lens.flare.records import FlareParameters, FlareSettings
from corruptions.imaging.filters import WithTaps, enlarge_row, with_taps
from corruptions.scene.light import Tint
from corruptions.scene.scene import Scene
from corruptions.sensor.film import GRAIN, Film, Rows, read_row, record_row
from corruptions.sensor.response import WHITE

_GLOW_RADIUS_PX = 380.0
_INNER_SHARE = 0.62  # Of white: what the aureole adds at the edge of the core.
_SKY_TOLERANCE = 0.35
_HUE_BYTES = 7  # A pixel may be this much less blue than the sky. At twice that it is a leaf or a wall.
_TINT_SHARE = 0.2  # The air is paler than the lens's glare.


def sky_maps(sky: Sky, parameters: FlareParameters, brightness: float) -> F32:
    """Four planes: where sky is possible, its blue, the aureole, and how far the sky rises to its glow."""
    xs, ys = offsets_px(parameters, (sky.blue.shape[0], sky.blue.shape[1]))
    squared = xs * xs + (ys * ys)[:, None]
    inner = 1.2 / (squared / np.float32(np.square(core_radius_px(parameters))) + np.float32(0.2))
    aureole = np.float32(_INNER_SHARE * WHITE * brightness) * inner * np.sqrt(inner)
    rise = np.float32(0.85 * min(2 * brightness, 1)) / np.sqrt(
        1 + squared / np.float32(_GLOW_RADIUS_PX * _GLOW_RADIUS_PX)
    )
    return np.stack([sky.possible, sky.blue, aureole, rise], axis=1)


@helper
def _light_sky(pixels: U8, labels: U8, maps: F32, air: tuple[F32, int], light: F32, added: F32) -> None:
    """One row. `air` has the colours of the sky's glow and of the aureole, and the sky's `hue`."""
    (colours, usual_hue), zero, one = air, np.float32(0), np.float32(1)
    share, hue = np.empty(light.shape[1], np.float32), np.empty(light.shape[1], np.float32)
    for u in range(share.size):
        green, blue_byte = pixels[np.uint64(3 * u + 1)], pixels[np.uint64(3 * u + 2)]
        share[u], hue[u] = LINEAR_OF_BYTE[blue_byte], np.int32(blue_byte) - np.int32(green) - usual_hue
    possible, blue, aureole, rise = maps[0], maps[1], maps[2], maps[3]
    for u in range(share.size):
        ratio, label = share[u] / blue[u], labels[u]
        # Labels overshoot a solid thing, but there only the sky's very colour counts.
        off = (ratio - one) * np.float32(1 / _SKY_TOLERANCE)
        sky = sky_share(ratio)
        if not ((label == SKY) | (label == VOID)):
            sky = sky if label == VEGETATION else max(one - off * off, zero)
            sky *= min(max(hue[u] * np.float32(1 / _HUE_BYTES) + np.float32(2), zero), one)
        share[u] = sky * sky * possible[u]
    for c in range(3):
        own, more, glow, colour = light[c], added[c], colours[0, c], colours[1, c]
        for u in range(share.size):
            own[u] += max(glow - own[u], np.float32(0)) * share[u] * rise[u]
            more[u] += colour * share[u] * aureole[u]


@kernel
def _exposed(
    film: Rows, gain: np.float32, flare: WithTaps, sky: tuple[WithTaps, U8, tuple[F32, int]], limits: F32
) -> Mask:
    rows, columns, (maps, labels, air) = len(film.pixels), film.pixels.shape[1] // 3, sky
    blinded = np.empty((rows, columns), np.bool_)
    wide, here = np.empty((2, 2, 4, columns), np.float32), np.empty((2, 4, columns), np.float32)
    light, added = np.empty((4, columns), np.float32), here[0]
    red_limit, green_limit, blue_limit = limits[0], limits[1], limits[2]
    for v in range(rows):
        read_row(film, v, 0, light)
        for plane in range(4):
            own, factor = light[plane], gain * gain if plane == GRAIN else gain
            for u in range(columns):
                own[u] *= factor
        enlarge_row(flare, v, wide[0], added[:3])
        if v < len(labels):
            enlarge_row(maps, v, wide[1], here[1])
            _light_sky(film.pixels[v], labels[v], here[1], air, light, added)
        line, red, green, blue = blinded[v], added[0], added[1], added[2]
        for u in range(columns):
            line[u] = (red[u] > red_limit) & (green[u] > green_limit) & (blue[u] > blue_limit)
        for c in range(3):
            own, more = light[c], added[c]
            for u in range(columns):
                own[u] += more[u]
        record_row(film, v, 0, light)
    return blinded


def record(
    scene: Scene, stops: float, flare: F32, maps: F32, hue: int, tint: Tint, settings: FlareSettings
) -> tuple[Film, Mask]:
    """The dimmed picture with a flare's layer and `sky_maps`, and where those two alone blind the camera."""
    film, with_sky = scene.film(), np.flatnonzero(maps[:, 0].any(axis=1))
    sky_rows = (int(with_sky[-1]) + 2) * scene.shape[0] // len(maps) + 1 if with_sky.size else 0
    colour = 1 + _TINT_SHARE * (np.array(tint) - 1)
    glow = settings.sky_glow_linear * scene.weather.daylight_share
    colours = np.array([colour * glow, colour / colour.min()], np.float32)
    blinded = _exposed(
        film.rows,
        np.float32(exact.power(2.0, stops)),
        with_taps(flare, scene.shape),
        (with_taps(maps, scene.shape), scene.surfaces[:sky_rows], (colours, hue)),
        (settings.invalid_above_linear / np.array(film.sensor.cast)).astype(np.float32),
    )
    return film, blinded
