"""Light that strays from a lamp: its glow in fog, its bloom in the lens, and its rays on the windscreen."""

import math

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, F64, Mask
from corruptions.core.seeding import Rng
from corruptions.effects.air.night.lamps import Lamps
from corruptions.effects.air.night.photometry import Glows, add_halos, add_streaks
from corruptions.imaging.overlay import empty_layer, grid_shape, pixels_per_reference

_CELL_PX = 8.0
# Each kind of halo: its light at the middle, and its radius over that of the lamp's core.
_BLOOM = 0.22, 1.0
_VEIL = 0.0035, 12.0  # Of a dusty windscreen.
_FOG_GLOW = 0.3, 5.0
_COLOURED_SHARE = 0.5  # Behind coloured glass, a lamp with as large a core gives this much light.
_FAINT_PX, _VEILING_PX = 1.6, 10.0  # A smaller core has no halo to speak of, and no veil.
_STREAKED_LAMPS, _STREAK_LIGHT, _STREAK_RADII = 4, 0.3, 38.0
_FAN_DEG = 24.0  # The weaker rays lie within this of the main one.
_MOST_GHOSTS, _GHOST_LIGHT, _GHOST_RADII = 2, 0.003, (0.025, 0.11)  # The last over the frame's height.
_WIPER_ARC_DEG = 35.0  # How far the grooves turn from one side of the frame to the other.


def _glows(place: F64, light: F64, radius: F64, where: Mask | slice = slice(None)) -> Glows:
    return Glows(*(np.ascontiguousarray(values[where], np.float32) for values in (place, light, radius)))


def _add_rays(lamps: Lamps, place: F64, light: F64, radius: F64, layer: F32) -> None:
    """Wipers leave fine grooves in a windscreen, which draw the brightest lamps out across them."""
    drawn, cell = lamps.hour.drawn, _CELL_PX * pixels_per_reference((len(layer), layer.shape[2]))
    brightness = radius * light.max(axis=1) * np.where(lamps.of_kind("tail"), 0.2, 1.0)
    rays = []
    for n in np.argsort(-brightness, kind="stable")[:_STREAKED_LAMPS].tolist():
        rng = Rng("streaks", drawn.seed, round(lamps.on[n].u), round(lamps.on[n].v))
        angle = drawn.streak_deg + _WIPER_ARC_DEG * (place[n, 0] / layer.shape[2] - 0.5)
        # Only the brightest lamp's rays are long, and smears on the glass favour one side of each.
        rank = brightness[n] / max(brightness.max(), 1e-9)
        colour = _STREAK_LIGHT * drawn.streak_factor * light[n] * min(radius[n] / (1.5 * cell), 1.0) * rank
        colour *= rng.log_uniform(0.3, 1.3)
        for side in (0, 180):
            strength, reach = rng.log_uniform(0.25, 1.4), rng.uniform(0.45, 1.3)
            for turn, share in ((rng.uniform(-4, 4), 1.0), (rng.uniform(-_FAN_DEG, _FAN_DEG), 0.45)):
                radians, width = math.radians(angle + side + turn), radius[n] * rng.log_uniform(0.2, 0.75)
                length = max(_STREAK_RADII * radius[n] * reach * rng.uniform(0.6, 1.2), 1.0)
                direction = exact.cos(radians), -exact.sin(radians)
                rays.append((*place[n], *(share * strength * colour), length, *direction, max(width, 0.75)))
    starts, peaks, lengths, directions, widths = np.split(np.array(rays).reshape(-1, 9), (2, 5, 6, 8), axis=1)
    glows = _glows(starts, peaks, lengths[:, 0])
    add_streaks(glows, directions.astype(np.float32), widths[:, 0].astype(np.float32), layer)


def _add_ghosts(lamps: Lamps, light: F64, layer: F32) -> None:
    """Specks on the windscreen catch the brightest lamp, and show as faint discs far out of focus."""
    if not len(light):
        return
    rng, (rows, _, columns) = Rng("ghosts", lamps.hour.drawn.seed), layer.shape
    colour = _GHOST_LIGHT * lamps.hour.drawn.bloom_factor * light[np.argmax(lamps.radius_px * light[:, 1])]
    for _ in range(rng.integer(0, _MOST_GHOSTS)):
        u, v, radius = (
            rng.uniform(0, columns),
            rng.uniform(0, rows / 2),
            rows * rng.log_uniform(*_GHOST_RADII),
        )
        away = np.sqrt(np.square(np.arange(columns) - u) + np.square(np.arange(rows) - v)[:, None]) / radius
        disc = exact.smoothstep(1.05, 0.85, away) * (0.7 + 0.3 * away) * rng.uniform(0.3, 1)
        layer[:, :3] += (disc[:, None] * colour[:, None]).astype(np.float32)


def glare_layer(lamps: Lamps) -> F32:
    """An overlay of all the stray light."""
    (rows, columns), hour = lamps.scene.shape, lamps.hour
    layer = empty_layer(grid_shape((rows, columns), _CELL_PX))
    per_px = np.array([layer.shape[2] / columns, len(layer) / rows])
    place, radius = (lamps.uv + 0.5) * per_px - 0.5, lamps.radius_px * per_px[1]
    core_px = lamps.radius_px / pixels_per_reference((rows, columns))
    glass = np.where(lamps.of_kind("tail", "signal"), _COLOURED_SHARE, 1.0)
    emitted, through = hour.onset * hour.onset * lamps.tint * glass[:, None], lamps.transmission[:, None]
    direct, bloom = emitted * through, hour.drawn.bloom_factor
    halos = [
        (_BLOOM, bloom * direct * (1 + 0.5 * lamps.quirks[:, 2:]), core_px > _FAINT_PX),
        (_VEIL, bloom * direct, (core_px > _VEILING_PX) & ~lamps.of_kind("tail")),
    ]
    if math.isfinite(lamps.scene.weather.visibility_m):
        # Droplets scatter forwards, so much of what they take from a lamp still comes from near it.
        scattered = (1 - through) * np.sqrt(np.sqrt(through)) * glass[:, None]
        halos.append((_FOG_GLOW, emitted * scattered, core_px > _FAINT_PX))
    for (peak, radii), light, where in halos:
        wide = np.maximum(radii * radius, 1.0)  # One that is smaller than a cell is spread over it.
        add_halos(_glows(place, peak * light * np.square(radii * radius / wide)[:, None], wide, where), layer)
    _add_rays(lamps, place, direct, radius, layer)
    _add_ghosts(lamps, direct, layer)
    return layer
