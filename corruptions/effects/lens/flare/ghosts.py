"""Ghosts: images of the iris that two reflections inside the lens throw onto the sensor.

They lie on the line from the source through the optical centre. Each has the colour of the coatings that
reflected it, and a fringed rim since the lens is not corrected for that path.
"""

import math

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32
from corruptions.core.jit import kernel
from corruptions.core.seeding import Rng, rounded
from corruptions.effects.lens.flare.colours import hue_colour
from corruptions.effects.lens.flare.diffraction import blade_count
from corruptions.effects.lens.flare.records import FlareParameters, FlareSettings, Ghost, Lens
from corruptions.imaging.noise import hash_unit
from corruptions.imaging.overlay import pixels_per_reference

# Coatings reflect amber, green, blue or violet.
_COATING_HUES = (0.07, 0.1, 0.33, 0.42, 0.58, 0.78)
_TYPICAL_RADIUS_PX = 50.0
_DISPERSION = 0.025  # Red is this much larger than green, and blue smaller.
_ROUNDNESS = 0.3
_DUST_SPREAD_PX = 1700.0
_DUST_SHARE = 0.3  # Of the glare, for the brightest speck.
_SPARK_RADIUS_PX = (3.0, 6.5)
_SPARK_REACH = 28.0  # In radii.
_SPARK_GAIN = 36.0  # Over the light of the first ghost.
# Each part of a spark fades as 1 / (1 + k d²), at d radii from its middle. These are the k of each direction.
_TAIL_AHEAD, _TAIL_BEHIND, _TAIL_ASIDE = 0.01, 0.2, 0.6
_WING_ALONG, _WING_ASIDE = 0.35, 0.012
_ROUND_GLOW = 0.08
_WING_SWEEP = 0.025  # The wings curve towards the tail, as a parabola with this factor.
_TAIL_SHARE, _WING_SHARE, _ROUND_SHARE = 0.4, 0.22, 0.14  # Each part's light at the middle.


def sample_ghosts(settings: FlareSettings, rng: Rng) -> tuple[Ghost, ...]:
    """A wide, faint ring near the light's mirror point, then discs all along the line."""
    ghosts = []
    for number in range(rng.integer(*settings.ghost_count)):
        if number == 0:
            along, radius_px, rim = rng.uniform(-1.2, -0.6), rng.uniform(170, 320), rng.uniform(0.6, 0.9)
        else:
            along, radius_px, rim = rng.uniform(-1.4, 0.6), rng.log_uniform(22, 130), rng.uniform(0.1, 0.45)
        # The same light spread wider is fainter.
        light = rng.uniform(*settings.ghost_linear) * math.sqrt(_TYPICAL_RADIUS_PX / radius_px)
        hue = rng.choice(_COATING_HUES) + rng.uniform(-0.03, 0.03)
        ghosts.append(
            Ghost(round(along, 3), round(radius_px, 1), min(rounded(light), 10), round(hue, 3), round(rim, 2))
        )
    return tuple(ghosts)


@kernel
def _add_spark(layer: F32, x: float, y: float, size: float, axis: F32, colour: F32) -> None:
    """A point of light in a glow, which the lens's coma draws out into a tail and two wings."""
    reach = _SPARK_REACH * size
    for v in range(max(int(y - reach), 0), min(int(y + reach) + 1, layer.shape[0])):
        for u in range(max(int(x - reach), 0), min(int(x + reach) + 1, layer.shape[2])):
            along = ((u - x) * axis[0] + (v - y) * axis[1]) / size
            aside = ((u - x) * axis[1] - (v - y) * axis[0]) / size
            squared = along * along + aside * aside
            window = max(1.0 - squared / (_SPARK_REACH * _SPARK_REACH), 0.0)
            point = 1.0 / (1.0 + squared)
            lengthwise = _TAIL_AHEAD if along > 0 else _TAIL_BEHIND
            tail = 1.0 / (1.0 + along * along * lengthwise + aside * aside * _TAIL_ASIDE)
            swept = along - _WING_SWEEP * aside * aside
            wings = 1.0 / (1.0 + _WING_ALONG * swept * swept + _WING_ASIDE * aside * aside)
            round_glow = _ROUND_SHARE / (1.0 + _ROUND_GLOW * squared)
            glow = _TAIL_SHARE * tail * tail + _WING_SHARE * wings * wings + round_glow
            for c in range(3):
                layer[v, c, u] += window * window * (colour[c] * glow + colour[3] * point * point)


@kernel
def _add_ghost(
    layer: F32, place: tuple[float, float, float, float], rim: float, axis: F32, normals: F32, colour: F32
) -> None:
    x, y, radius, softness = place
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    reach = 1.25 * radius + softness + 1
    left, right = max(int(x - reach), 0), min(int(x + reach) + 1, layer.shape[2])
    if left >= right:
        return
    xs, distance = np.empty(right - left, np.float32), np.empty(right - left, np.float32)
    for i in range(xs.size):
        xs[i] = (left + i - x) / radius
    sharpness = np.float32(radius / softness)
    for v in range(max(int(y - reach), 0), min(int(y + reach) + 1, layer.shape[0])):
        dy = np.float32((v - y) / radius)
        distance[:] = 0
        for blade in range(len(normals)):
            for i in range(xs.size):
                distance[i] = max(distance[i], xs[i] * normals[blade, 0] + dy * normals[blade, 1])
        roundness = np.float32(_ROUNDNESS + (1 - _ROUNDNESS) * min(1.6 * rim, 1.0))
        for i in range(xs.size):
            distance[i] += roundness * (np.sqrt(xs[i] * xs[i] + dy * dy) - distance[i])
        for c in range(3):
            row, shrink = layer[v, c, left:right], np.float32(1 + _DISPERSION * (c - 1))
            for i in range(xs.size):
                q = distance[i] * shrink
                edge = min(max((one - q) * sharpness + half, zero), one)
                fourth = min(q * q * q * q, one)
                fill = one - np.float32(rim) + np.float32(2.5 * rim) * fourth * fourth * fourth
                # The lens barrel shades the side that is farther from the source.
                lit = max(
                    np.float32(0.8) + np.float32(0.3 + 0.6 * rim) * (xs[i] * axis[0] + dy * axis[1]), zero
                )
                row[i] += colour[c] * edge * edge * (np.float32(3) - edge - edge) * fill * lit


def _add_dust(layer: F32, parameters: FlareParameters, lens: Lens, normals: F32, brightness: float) -> None:
    """Specks on the front glass catch the light. Far out of focus, each shows as a faint iris."""
    rows, _, columns = layer.shape
    per_px, no_axis = pixels_per_reference((rows, columns)), np.zeros(2, np.float32)
    specks, indices = np.ogrid[: lens.dust_count, 1:5]
    draws = hash_unit(lens.seed, specks, indices)  # type: ignore[arg-type]  # From Python, it takes arrays.
    for across, down, size, shine in np.asarray(draws).tolist():
        dx, dy = (across - 0.5) * _DUST_SPREAD_PX, (down - 0.5) * _DUST_SPREAD_PX
        light = _DUST_SHARE * lens.glare_linear * shine * shine / (1 + (dx * dx + dy * dy) / (400 * 400))
        x, y = parameters.across * columns + dx * per_px, parameters.down * rows + dy * per_px
        place = x, y, (16 + 16 * size * size) * per_px, max(10 * per_px, 1.0)
        colour = np.sqrt(parameters.tint) * (light * brightness)
        _add_ghost(layer, place, 0.15, no_axis, normals, colour.astype(np.float32))


def paint_ghosts(
    layer: F32, parameters: FlareParameters, lens: Lens, centre: tuple[float, float], brightness: float
) -> None:
    """Add the ghosts to `layer`. `centre` is the optical centre, in shares of the width and height."""
    rows, _, columns = layer.shape
    per_px = pixels_per_reference((rows, columns))
    dx, dy = (parameters.across - centre[0]) * columns, (parameters.down - centre[1]) * rows
    axis = (np.array([dx, dy]) / (math.sqrt(dx * dx + dy * dy) + 1e-6)).astype(np.float32)
    blades = blade_count(lens.pattern)
    angles = exact.TAU * (np.arange(blades) / blades + 0.25 - parameters.turn)
    normals = np.stack([exact.cos(angles), exact.sin(angles)], axis=1).astype(np.float32)
    if lens.ghosts:  # The sensor's own reflection comes back in focus, at the mirror point.
        light = _SPARK_GAIN * lens.ghosts[0].light * brightness
        colour = np.append(hue_colour(lens.ghosts[0].hue, 0.8) * np.sqrt(parameters.tint), 1.5) * light
        x, y = centre[0] * columns - 0.5 - dx, centre[1] * rows - 0.5 - dy
        smallest, largest = _SPARK_RADIUS_PX
        size = (smallest + (largest - smallest) * hash_unit(lens.seed, 0, 7)) * per_px
        _add_spark(layer, x, y, size, axis, colour.astype(np.float32))
    _add_dust(layer, parameters, lens, normals, brightness)
    for ghost in lens.ghosts:
        x, y = centre[0] * columns - 0.5 + ghost.along * dx, centre[1] * rows - 0.5 + ghost.along * dy
        softness = max((8 + 0.3 * max(0.9 - ghost.rim_share, 0) * ghost.radius_px) * per_px, 1.0)
        colour = hue_colour(ghost.hue, 0.65) * parameters.tint * (ghost.light * brightness)
        place = x, y, ghost.radius_px * per_px, softness
        _add_ghost(layer, place, float(ghost.rim_share), axis, normals, colour.astype(np.float32))
