"""Reading a camera's black level, colour cast, blur, sharpening and noise from one of its pictures."""

import math

import numpy as np
from numpy.typing import NDArray

from corruptions.core import classes, exact
from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.colour import Tint, luminance, to_linear
from corruptions.core.ranks import quantile
from corruptions.sensor.sensor import Sensor

Rows = NDArray[np.int16]

# A resampled or rendered sprite is already this soft, in square pixels.
_SPRITE_VARIANCE = 0.25
# Demosaicing spreads noise over neighbours, which hides some of it from a second difference, and the calmer
# stretches are calmer by chance too.
_GRAIN_MISSED = 1.6
_SIDE = 4  # Pixels on either side of an edge.
_FEWEST_EDGES = 30
_SHARP_SHARE = 0.3  # Of a street's edges. The others are slanting, rounded or smeared by motion.
_EDGE_BEND = 12  # In 8-bit steps: well above the noise.
# Pictures whose colour was stored at half size, and so has no fringes, reach the first of these shares.
_TRUE_COLOUR_SHARE, _MOST_FRINGING = 0.1, 0.4
_ROUNDING_VARIANCE = 1 / 12  # Of an 8-bit step. Recording adds it again.
_MOST_NOISE = 8.0  # In 8-bit steps.
_CLIPPED = (4, 235)  # Beyond these bytes the response flattens the noise.
_CALMEST_SHARE = 0.02  # In the other stretches fine detail passes for noise, above all in a shrunken picture.
# The calmest stretches' roughness over the middle one's: about 0.67 under noise alone, and under 0.35 in a
# picture that is detailed everywhere. The noise of such a picture is not taken to exceed the usual.
_EVENNESS, _USUAL_NOISE = (0.35, 0.6), 1.0
_SAMPLED_ROWS, _SAMPLED_EDGE_ROWS = 128, 43
ASPHALT = (1 / 1.04, 1.0, 1 / 1.06)  # It is a little yellow-green.
# Past these shares of green it is the paving that has a colour, and not the camera.
CAST_LIMITS = ((0.72, 1.05), (1.0, 1.0), (0.78, 1.05))


def _edges(rows: Rows) -> NDArray[np.float32]:
    """The profiles across strong edges, each rising from 0 to 1."""
    if rows.shape[1] < 2 * _SIDE:
        return np.zeros((0, 2 * _SIDE), np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(rows, 2 * _SIDE, axis=1)
    steps = np.abs(np.diff(rows, axis=1))[:, _SIDE - 2 : rows.shape[1] - _SIDE + 1]
    peak = (steps[:, 1:-1] >= np.maximum(steps[:, :-2], steps[:, 2:])) & (steps[:, 1:-1] > 6)
    profiles = windows[peak].astype(np.float32)
    rise = profiles[:, -1:] - profiles[:, :1]
    strong = np.abs(rise[:, 0]) > 30
    return (profiles - profiles[:, :1])[strong] / rise[strong]


def _blur_and_sharpening(rows: Rows) -> tuple[float, float]:
    """The sigma of the sharper edges in pixels, and how far they overshoot as a share of their step."""
    edges = _edges(rows)
    slopes = edges[:, _SIDE] - edges[:, _SIDE - 1]
    slope = quantile(slopes, 1 - _SHARP_SHARE, 0.5)
    # A Gaussian edge's slope is 0.4 / sigma. Pixels, and the step between two, add a variance of 1/6.
    sigma = 0.4 / min(max(slope, 0.15), 1.0)
    sharp = edges[slopes >= quantile(slopes, 0.5)]
    # Texture beside an edge goes either way, and a halo only one, so the median keeps the halo.
    beyond = [quantile(sharp[:, _SIDE + k] - sharp[:, _SIDE - 1 - k], 0.5, 1.0) - 1 for k in (1, 2)]
    overshoot = max(beyond) / 2 if len(sharp) >= _FEWEST_EDGES else 0.0
    return math.sqrt(max(sigma * sigma - 1 / 6 - _SPRITE_VARIANCE, 0.09)), min(max(overshoot, 0.0), 0.25)


def _fringing(rows: NDArray[np.int16]) -> float:
    """From rows of RGB: how far colour bends where brightness bends most, beyond what true colours do."""
    bends = 2 * rows[:, 1:-1] - rows[:, :-2] - rows[:, 2:]
    red, green, blue = bends[np.abs(bends[..., 1]) > _EDGE_BEND].astype(np.float32).T
    if green.size < _FEWEST_EDGES:
        return 0.0
    shares = (np.abs(red - green) + np.abs(blue - green)) / np.abs(green)
    return min(max(quantile(shares, 0.5) - _TRUE_COLOUR_SHARE, 0.0), _MOST_FRINGING)


def _noise(rows: Rows) -> float:
    """The noise in 8-bit steps, from the calmest stretches of 32 pixels that are not clipped."""
    bend = (2 * rows[:, 2:-2] - rows[:, :-4] - rows[:, 4:]).astype(np.int32)
    usable = bend.shape[1] // 32 * 32
    energy = (bend * bend)[:, :usable].reshape(-1, 32).sum(axis=1)
    stretches = rows[:, 2 : 2 + usable].reshape(-1, 32)
    unclipped = energy[(stretches.max(axis=1) > _CLIPPED[0]) & (stretches.min(axis=1) < _CLIPPED[1])]
    calmest, middle = (math.sqrt(quantile(unclipped, q) / (32 * 6)) for q in (_CALMEST_SHARE, 0.5))
    found = _GRAIN_MISSED * calmest
    believed = float(exact.smoothstep(*_EVENNESS, calmest / max(middle, 1e-9)))
    found -= (1 - believed) * max(found - _USUAL_NOISE, 0.0)
    return min(math.sqrt(max(found * found - _ROUNDING_VARIANCE, 0.0)), _MOST_NOISE)


def _road(labels: U8) -> Mask:
    """The paving or, without any, the part of a driving camera's frame where the road usually is."""
    road = classes.paved(labels)
    if not road.any():
        rows, columns = labels.shape
        road[rows * 6 // 10 : rows * 8 // 10 + 1, columns * 4 // 10 : columns * 6 // 10 + 1] = True
    return road


def _black(shown: list[F32], labels: U8, road: Mask) -> Tint:
    labelled = labels != classes.VOID
    where = labelled if labelled.any() else ~labelled
    # A scene with nothing black in it must not pass its darkest grey off as the camera's.
    darkest = 0.1 * quantile(shown[1][road], 0.75, 0.07) + 0.002
    red, green, blue = (min(quantile(channel[where], 0.003), darkest) for channel in shown)
    return red, green, blue


def _cast(shown: list[F32], road: Mask, black: Tint) -> Tint:
    """Asphalt serves as the grey card."""
    grey = [
        max(quantile(channel[road], 0.5) - floor, 0.0) / asphalt + 0.001
        for channel, floor, asphalt in zip(shown, black, ASPHALT, strict=True)
    ]
    shares = [
        min(max(value / grey[1], low), high) for value, (low, high) in zip(grey, CAST_LIMITS, strict=True)
    ]
    red, green, blue = (share / float(luminance(*np.array(shares))) for share in shares)
    return red, green, blue


def estimate_sensor(image: U8, labels: U8) -> Sensor:
    """The camera that took a street, whose labels may all be void."""
    step = max(len(image) // _SAMPLED_ROWS, 1)
    grid = np.s_[step // 2 :: step, min(step, image.shape[1]) // 2 :: step]
    shown, road = [to_linear(image[grid][..., c]) for c in range(3)], _road(labels[grid])
    black = _black(shown, labels[grid], road)
    coloured = image[step // 2 :: max(len(image) // _SAMPLED_EDGE_ROWS, 1)]
    rows = coloured[..., 1].astype(np.int16)
    blur_px, sharpening = _blur_and_sharpening(rows)
    return Sensor(
        black=black,
        cast=_cast(shown, road, black),
        blur_px=blur_px,
        sharpening=sharpening,
        fringing=_fringing(coloured[::3].astype(np.int16)),
        noise=_noise(rows),
    )
