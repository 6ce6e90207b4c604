"""The rays of a flare: Fraunhofer diffraction by a dirty, scratched iris.

The pattern at one wavelength is the squared Fourier transform of the aperture, and it grows in proportion
to the wavelength. Summed over the spectrum, each speckle stretches into a fine ray that runs from blue to
red. A blade or a scratch throws a long streak square to itself. Defocus is left out, so one transform
serves every wavelength.
"""

import math
from functools import lru_cache, partial

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, F64
from corruptions.core.jit import kernel
from corruptions.core.seeding import Rng
from corruptions.formats.cache import built_once

# A pattern has this many angles over half a turn (the other half is the same), and this many radii.
ANGLES = 1024
RADII = 96
# Radius j lies at (j / (RADII - 1))^2 of the pattern's reach, which keeps detail near the light.
REACH_PX = 2400.0

_SIZE = 768
_IRIS_RADIUS = 0.42 * _SIZE
_GREEN_FREQUENCY_AT_REACH = 0.37 * _SIZE
_RINGS = 400  # The spectrum is read on this many circles, evenly spaced in the logarithm of their radius.
_LOWEST_FREQUENCY = 3.0
_CHANNEL_PEAKS_NM = (610.0, 545.0, 465.0)
_CHANNEL_WIDTH_NM = 45.0
_BRIGHTEST_RAY = (2.5, 6.0)  # In multiples of the mean, drawn for each pattern.
_SOURCE_WIDTH_PX = 5.0
_FLICKER_CELL = (8, 5)  # In angles and in radii.
_RAY_WIDTH = 13  # In angles; odd. Anything narrower counts as a fine ray.


def blade_count(pattern: int) -> int:
    """The number of blades of this pattern's iris."""
    return (7, 6, 9, 8, 5)[pattern % 5]


def _iris(angles: F64) -> F64:
    """A polygon whose blades face these ways, and are a little curved."""
    x = (np.arange(_SIZE) - _SIZE // 2).astype(np.float32)
    y, straight = x[:, None], np.zeros((_SIZE, _SIZE), np.float32)
    for cosine, sine in np.stack([exact.cos(angles), exact.sin(angles)], axis=1).astype(np.float32):
        np.maximum(straight, x * cosine + y * sine, out=straight)
    distance = np.float32(0.985) * straight + np.float32(0.015) * np.sqrt(x * x + y * y)
    return np.clip(np.float32(_IRIS_RADIUS) - distance, 0, 1).astype(np.float64)


@kernel
def _soil(aperture: F64, marks: F64) -> None:
    """Darken by marks (x, y, dx, dy, radius, opacity): strokes with round ends, or specks if short."""
    for n in range(len(marks)):
        x, y, dx, dy = marks[n, 0], marks[n, 1], marks[n, 2], marks[n, 3]
        radius, opacity = marks[n, 4], marks[n, 5]
        left, right = int(min(x, x + dx) - radius) - 1, int(max(x, x + dx) + radius) + 2
        top, bottom = int(min(y, y + dy) - radius) - 1, int(max(y, y + dy) + radius) + 2
        for v in range(max(top, 0), min(bottom, _SIZE)):
            first, last = left, right
            if abs(dy) > 1:  # Only a short stretch of each row is near a stroke.
                middle, half = x + dx * (v - y) / dy, (radius + 1) * (1 + abs(dx / dy))
                first, last = max(left, int(middle - half) - 1), min(right, int(middle + half) + 2)
            for u in range(max(first, 0), min(last, _SIZE)):
                along = min(max(((u - x) * dx + (v - y) * dy) / (dx * dx + dy * dy + 1e-9), 0.0), 1.0)
                off_x, off_y = u - x - along * dx, v - y - along * dy
                inside = radius + 0.5 - math.sqrt(off_x * off_x + off_y * off_y)
                aperture[v, u] *= 1.0 - opacity * min(max(inside, 0.0), 1.0)


def _marks(rng: Rng, count: int, length: tuple[float, float], radius: tuple[float, float]) -> F64:
    x, y, turn, extent, width, opacity = rng.randoms(6, count)
    extent = length[0] + (length[1] - length[0]) * extent * extent
    dx, dy = extent * exact.cos(exact.TAU * turn), extent * exact.sin(exact.TAU * turn)
    width = radius[0] + (radius[1] - radius[0]) * width * width
    return np.stack([x * _SIZE - dx / 2, y * _SIZE - dy / 2, dx, dy, width, 0.5 + 0.5 * opacity], axis=1)


def _aperture(pattern: int) -> F64:
    rng, blades = Rng("flare aperture", pattern), blade_count(pattern)
    angles = exact.TAU * (np.arange(blades) + 0.04 * rng.randoms(blades)) / blades
    aperture = _iris(angles)
    _soil(aperture, _marks(rng, rng.integer(900, 2000), length=(0, 3), radius=(0.6, 4)))
    _soil(aperture, _marks(rng, rng.integer(120, 260), length=(60, 380), radius=(0.1, 0.9)))
    _soil(aperture, _marks(rng, rng.integer(1, 5), length=(300, 600), radius=(1.5, 5)))
    return aperture


@kernel
def _rings(power: F32, radii: F64, cosines: F64, sines: F64) -> F32:
    """The half spectrum along half circles, each divided by its mean."""
    out = np.empty((radii.size, ANGLES), np.float32)
    for ring in range(radii.size):
        total = 1e-30
        for a in range(ANGLES):
            x, y = radii[ring] * sines[a], radii[ring] * cosines[a] + _SIZE / 2
            i, j = int(x), int(y)
            upper = power[j, i] + (x - i) * (power[j, i + 1] - power[j, i])
            lower = power[j + 1, i] + (x - i) * (power[j + 1, i + 1] - power[j + 1, i])
            out[ring, a] = upper + (y - j) * (lower - upper)
            total += out[ring, a]
        for a in range(ANGLES):
            out[ring, a] *= ANGLES / total
    return out


@kernel
def _sum_over_spectrum(rings: F32, weights: F32) -> F32:
    out = np.zeros((3, RADII, ANGLES), np.float32)
    for c in range(3):
        for radius in range(RADII):
            line = out[c, radius]
            for ring in range(len(rings)):
                weight = weights[c, radius, ring]
                if weight > 1e-4:
                    for a in range(ANGLES):
                        line[a] += weight * rings[ring, a]
    return out


def _around(values: F64, width: int) -> F64:
    """The running mean over `width` angles."""
    wrapped = np.pad(values, ((0, 0), (width // 2 + 1, width // 2)), mode="wrap")
    totals = np.cumsum(wrapped, axis=1)
    return (totals[:, width:] - totals[:, :-width]) / width


def _as_wide_as_the_source(pattern: F64) -> F64:
    """Each point of the source throws its own rays, so none is narrower than that."""
    radii = REACH_PX * np.square((np.arange(RADII) + 0.5) / (RADII - 1))
    halves = np.clip(_SOURCE_WIDTH_PX / 2 * ANGLES / (math.pi * radii) + 0.5, 1, 60).astype(np.int64)
    for half in np.unique(halves).tolist():
        rows = pattern[:, halves == half].reshape(-1, ANGLES)
        pattern[:, halves == half] = _around(_around(rows, 2 * half + 1), 2 * half + 1).reshape(3, -1, ANGLES)
    return pattern


def _flicker(rng: Rng) -> F64:
    """Smooth noise around 1 over (RADII, ANGLES), in patches a few rays wide."""
    across, along = _FLICKER_CELL
    knots = rng.randoms(RADII // along + 2, ANGLES // across)
    cells, within = np.divmod(np.arange(RADII), along)
    lines = knots[cells] + exact.smoothstep(0, along, within)[:, None] * (knots[cells + 1] - knots[cells])
    noise = _around(lines.repeat(across, axis=1), across + 1)
    return 0.15 + 2.8 * noise * noise


def _developed(light: F32, rng: Rng) -> F32:
    """Deepen the fine rays, let them fade in and out, blunt the streaks, and give each radius a mean of one.

    This step is not physics. A real lens has far more dirt than the grid can hold, and so crisper rays; its
    scratches are uneven; and the size of a real source softens the streaks and blends the nearest colours.
    """
    grey = (light[0] + light[1] + light[2]).astype(np.float64) / 3
    fine = grey / _around(_around(grey, _RAY_WIDTH), _RAY_WIDTH)
    deepened = grey * fine * fine * _flicker(rng)
    outward = np.arange(RADII)[:, None] / RADII
    ceiling = rng.log_uniform(*_BRIGHTEST_RAY)
    blunted = deepened / (1 + deepened / ceiling)
    colours = np.maximum(1 + (light / grey - 1) * (0.25 + 0.88 * exact.smoothstep(0.15, 0.42, outward)), 0)
    pattern = _as_wide_as_the_source(colours * (blunted / (np.cumsum(blunted, axis=1)[:, -1:] / ANGLES)))
    pattern = np.concatenate([pattern, pattern[..., :1]], axis=2)
    return np.ascontiguousarray(pattern.transpose(1, 2, 0), np.float32)


@lru_cache(maxsize=1)
def _spectral_weights() -> tuple[F64, F32]:
    """The rings' frequencies, and what each adds to each channel at each radius."""
    span = exact.log((_SIZE / 2 - 2) / _LOWEST_FREQUENCY)
    frequencies = _LOWEST_FREQUENCY * exact.exp(span * np.arange(_RINGS) / (_RINGS - 1))
    roots = np.arange(RADII) / (RADII - 1)
    # The lowest frequencies hold the Airy rings, which the source's size would wash out.
    green = _GREEN_FREQUENCY_AT_REACH * (0.12 + 0.4 * roots + 0.48 * roots * roots)
    wavelengths_nm = _CHANNEL_PEAKS_NM[1] * green[:, None] / frequencies
    off_peak = (wavelengths_nm - np.array(_CHANNEL_PEAKS_NM)[:, None, None]) / _CHANNEL_WIDTH_NM
    weights = exact.exp(-off_peak * off_peak / 2)
    return frequencies, (weights / np.cumsum(weights, axis=2)[..., -1:]).astype(np.float32)


@lru_cache(maxsize=32)
def ray_pattern(pattern: int) -> F32:
    """One of the bank's patterns as (RADII, ANGLES + 1, 3): its light, over the mean at that radius."""
    return built_once(f"flare-rays-{pattern}", partial(_diffracted, pattern), __name__)


def _diffracted(pattern: int) -> F32:
    import scipy.fft  # Slow to import, and seldom needed.

    spectrum = scipy.fft.rfft2(_aperture(pattern))
    power = (spectrum.real * spectrum.real + spectrum.imag * spectrum.imag).astype(np.float32)
    angles = exact.PI * np.arange(ANGLES) / ANGLES
    frequencies, weights = _spectral_weights()
    rings = _rings(np.roll(power, _SIZE // 2, axis=0), frequencies, exact.cos(angles), exact.sin(angles))
    return _developed(_sum_over_spectrum(rings, weights), Rng("flare rays", pattern))
