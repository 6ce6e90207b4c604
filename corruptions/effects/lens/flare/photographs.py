"""Flares from the user's photographs of a light against black."""

import math
from dataclasses import dataclass

import numpy as np

from corruptions.assets.library import Pictures
from corruptions.core import exact
from corruptions.core.arrays import F32, REFERENCE_HEIGHT, REFERENCE_WIDTH, U8
from corruptions.core.colour import to_linear
from corruptions.core.errors import InputError, refuse_all
from corruptions.core.jit import kernel
from corruptions.effects.lens.flare.glare import offsets_px
from corruptions.effects.lens.flare.records import FlareParameters
from corruptions.imaging.filters import blur, resize
from corruptions.sensor.response import WHITE, before_response

_LONGEST_SIDE = 1024  # Larger photographs are shrunk, to about the resolution of the flare's layer.
_SPAN_PX = (1300.0, 3000.0)  # Limits to the longer side in the frame.
# The light fades over this share of the way from an edge to the source, so that no border shows.
_FADE_SHARE = 0.5
_CLIPPED = 0.9  # Of the brightest light: what is above it is taken for the source.
_SOURCE_GAIN = 24.0  # How much brighter than recorded the middle of the source is assumed to be.
# A flare photograph has a median below this byte, and a light at least this far above it.
_DARK_GROUND, _LEAST_CONTRAST = 160, 64
_SURVEY_SIDE = 256  # The source is located on a copy this large.
_GAIN_LIMITS = (0.6, 3.0)


@dataclass(frozen=True, eq=False)
class Photograph:
    light: F32  # Linear, with its black level removed and its clipped source restored.
    source_xy: tuple[float, float]
    ranked: F32  # Each pixel's weakest channel, brightest first.


def _fade(size: int, source: float) -> F32:
    """From 0 at both ends to 1 on the way to the source."""
    places = np.arange(size)
    inset = np.minimum(places / max(source, 1), places[::-1] / max(size - 1 - source, 1))
    return exact.smoothstep(0.0, _FADE_SHARE, inset).astype(np.float32)


def _fault(pictures: Pictures, name: str) -> str | None:
    try:
        rgba = pictures.read(name)
    except InputError as error:
        return str(error)
    skip = max(max(rgba.shape) // _LONGEST_SIDE, 1)
    red, green, blue, alpha = np.moveaxis(rgba[::skip, ::skip], 2, 0)
    counts = np.bincount(np.minimum(np.maximum(np.maximum(red, green), blue), alpha).reshape(-1))
    median = np.searchsorted(np.cumsum(counts), red.size / 2)
    if median > _DARK_GROUND or counts.size - median < _LEAST_CONTRAST:
        return f"{name} does not show a light against a dark ground"
    return None


def check_photographs(pictures: Pictures) -> None:
    """Refuse, in one go, every picture that cannot be read or is no flare."""
    faults = (_fault(pictures, name) for name in pictures.names)
    refuse_all("Replace these in --flares, or remove them:", [fault for fault in faults if fault])


def _fitted(shape: tuple[int, ...], longest: int) -> tuple[int, int]:
    shrink = min(longest / max(shape[:2]), 1.0)
    return max(round(shape[0] * shrink), 8), max(round(shape[1] * shrink), 8)


def _source(brightness: F32) -> tuple[F32, tuple[float, float]]:
    """A dome from 0 to 1 over the largest clipped patch, and the (x, y) of its top."""
    rows, columns = brightness.shape
    survey = resize(brightness, _fitted(brightness.shape, _SURVEY_SIDE))
    clipped = survey >= survey.max() * np.float32(_CLIPPED)
    dome = blur(clipped.astype(np.float32), 0.5 * math.sqrt(np.count_nonzero(clipped) / math.pi))
    dome = resize(dome / dome.max(), (rows, columns))
    y, x = divmod(int(dome.argmax()), columns)
    return dome, (float(x), float(y))


def prepare(rgba: U8) -> Photograph:
    """Turn a picture into light that can be added to a scene."""
    skip = max(max(rgba.shape) // (2 * _LONGEST_SIDE), 1)  # Bounds the memory that a huge picture takes.
    rgba = rgba[::skip, ::skip]
    shape = _fitted(rgba.shape, _LONGEST_SIDE)
    alpha = rgba[..., 3:].astype(np.float32) / np.float32(255)
    light = resize(to_linear(rgba[..., :3]) * alpha, shape)
    light = before_response(light)
    sparse = light[::4, ::4].reshape(-1, 3)
    light = np.maximum(light - np.sort(sparse, axis=0)[len(sparse) // 100], np.float32(0))
    dome, source_xy = _source(light[..., 0] + light[..., 1] + light[..., 2])
    light *= (_fade(shape[0], source_xy[1])[:, None] * _fade(shape[1], source_xy[0]))[..., None]
    light += (exact.smoothstep(0.55, 1.0, dome) * dome * dome * np.float32(_SOURCE_GAIN))[..., None]
    weakest = np.minimum(np.minimum(light[..., 0], light[..., 1]), light[..., 2])
    return Photograph(light, source_xy, np.sort(weakest, axis=None)[::-1])


@kernel
def _paint(light: F32, xs: F32, ys: F32, warp: F32, gains: F32, layer: F32) -> None:
    """`warp` is the source's column and row, then the cosine and sine of the rotation times the scale."""
    right, bottom = np.float32(light.shape[1] - 1), np.float32(light.shape[0] - 1)
    for v in range(ys.size):
        for u in range(xs.size):
            x = warp[0] + warp[2] * xs[u] - warp[3] * ys[v]
            y = warp[1] + warp[3] * xs[u] + warp[2] * ys[v]
            if 0 <= x < right and 0 <= y < bottom:
                i, j = int(x), int(y)
                s, t = x - np.float32(i), y - np.float32(j)
                for c in range(3):
                    upper = light[j, i, c] + s * (light[j, i + 1, c] - light[j, i, c])
                    lower = light[j + 1, i, c] + s * (light[j + 1, i + 1, c] - light[j + 1, i, c])
                    layer[v, c, u] = gains[c] * (upper + t * (lower - upper))


def paint_photograph(
    layer: F32, parameters: FlareParameters, photograph: Photograph, brightness: float
) -> None:
    """Fill the colour planes of `layer`, at the scale and then the gain that give the sampled core."""
    core_area_px = parameters.core_share * REFERENCE_HEIGHT * REFERENCE_WIDTH
    white = WHITE / min(parameters.tint)
    scale = math.sqrt(np.count_nonzero(photograph.ranked > np.float32(white)) / core_area_px)
    longest = max(photograph.light.shape)
    scale = min(max(scale, longest / _SPAN_PX[1]), longest / _SPAN_PX[0])
    core_pixels = int(core_area_px * scale * scale)
    at_core_edge = float(photograph.ranked[min(core_pixels, photograph.ranked.size - 1)])
    gain = min(max(white / max(at_core_edge, 1e-6), _GAIN_LIMITS[0]), _GAIN_LIMITS[1])
    angle = exact.TAU * parameters.turn
    warp = np.array([*photograph.source_xy, scale * exact.cos(angle), scale * exact.sin(angle)], np.float32)
    gains = (np.array(parameters.tint) * (gain * brightness)).astype(np.float32)
    _paint(photograph.light, *offsets_px(parameters, (layer.shape[0], layer.shape[2])), warp, gains, layer)
