"""What the camera sees through water on the glass.

Where the surface tilts by t, a ray leaves it bent by asin(n sin t) - t towards the thicker water. Each drop
is thus a fisheye lens with an inverted view, tens of degrees wide. The scene is taken to be far away, and
the glass to be square to the optical axis.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, F64
from corruptions.core.colour import luminance
from corruptions.core.jit import helper, kernel
from corruptions.core.seeding import Rng
from corruptions.imaging.filters import enlarged_above, resize
from corruptions.imaging.noise import hash_unit, tiling_noise, value_noise
from corruptions.imaging.overlay import OPACITY, empty_layer
from corruptions.scene.scene import Changes, Frame, Scene
from corruptions.sensor.film import Film

_WATER_INDEX = 1.333
# Drops shrink the scene about tenfold, so they read it from a picture this small.
_VIEW_SHAPE = (48, 96)
# The surroundings reach this many frames beyond each edge of the picture.
_MARGIN = 1
_WHOLE_SHAPE = ((2 * _MARGIN + 1) * _VIEW_SHAPE[0], (2 * _MARGIN + 1) * _VIEW_SHAPE[1])
_BROAD_SHAPE = (8, 11)
_WETTED_OPACITY = 0.05
_CLUMPS = (2, 7)  # Of trees and cloud, down and across the sky.
_CLOUD_CONTRAST = np.array(
    [0.56, 0.47, 0.33], np.float32
)  # Cloud is bright and white, and its gaps are blue.
_OUTSIDE_COLOUR_SHARE = 0.6  # Beyond the frame stand other things, of other colours.
_SLOPE_STEPS, _STEEPEST = 1024, 4.0


class Refraction(NamedTuple):
    """How one frame's water bends and mirrors light."""

    contact_angle_deg: float
    focal_cells: float
    sky_light: F64  # Red, green and blue.
    rim_light: F64  # What a steep rim mirrors in place of the light that it does not pass.
    # Water sags into a wedge that turns its view upwards, by this share of its distance from the frame's top.
    upward_share: float
    arc_share: float  # Of the sky's light, which a drop's upper flank mirrors.
    skyline_share: float  # How high the street rises above the frame. At 1 it is a narrow one.
    below_share: float  # Of the picture's light, that is left far below the frame, where the car is.
    diffuse_share: float  # Of a drop's light, that its reflections inside gather from all its surroundings.
    # A drop's rim catches on the glass, so its surface leans this way and that: this wide, and this steeply.
    wobble_cells: float
    wobble_slope: float = 0.35
    # Of the sky above the frame, that trees and roofs hide. With any, it also has broken cloud.
    canopy_share: float = 0.0


def _waves(seed: int, across: F64) -> F64:
    """An uneven line between -1 and 1, with a few humps to each frame's width."""
    first, second = (
        exact.sin(exact.TAU * (f * across + hash_unit(seed, n, 0))) for n, f in enumerate((1.3, 2.9))
    )
    return 0.6 * first + 0.4 * second


def _open_sky(view: F32, refraction: Refraction, seed: int) -> None:
    """Above the frame, let the street end in an uneven skyline under bright cloud. Below it is the car."""
    rows = _MARGIN * _VIEW_SHAPE[0]
    across = np.arange(view.shape[1]) / _VIEW_SHAPE[1] - _MARGIN - 0.5
    above = (_MARGIN - (np.arange(rows) + 0.5) / _VIEW_SHAPE[0])[:, None]
    skyline = np.maximum(0.55 * np.minimum(abs(across), 0.8) + 0.14 * _waves(seed, across) + 0.02, 0)
    share = exact.smoothstep(0.0, 0.25, above / refraction.skyline_share - skyline).astype(np.float32)
    cloud = (0.85 + 0.2 * _waves(seed + 1, across / 2)).astype(np.float32)
    sky = cloud[:, None] * refraction.sky_light.astype(np.float32)
    if refraction.canopy_share:
        canopy, clouds = (
            tiling_noise(Rng(name, seed), share.shape, _CLUMPS, octaves=2, gain=0.35)
            for name in ("canopy", "clouds")
        )
        share *= np.clip(0.5 + 0.5 * canopy + 3 * (0.5 - refraction.canopy_share), 0, 1)
        sky = sky * (1 + np.clip(clouds, -1.3, 2.0)[..., None] * _CLOUD_CONTRAST)
    view[:rows] += share[..., None] * (sky - view[:rows])
    view[-rows:] *= (1 - (1 - refraction.below_share) * np.minimum(2 * above[::-1, :, None], 1)).astype(
        np.float32
    )


@cache
def _in_frame() -> F32:
    """1 over the picture and 0 over the rest of the surroundings, with a soft edge."""
    cells = np.pad(np.ones((4, 8, 1), np.float32), ((4 * _MARGIN,) * 2, (8 * _MARGIN,) * 2, (0, 0)))
    return resize(cells, _WHOLE_SHAPE).repeat(3, axis=2)


def _mirrored(view: F32) -> F32:
    down, across = (np.pad(np.arange(size), _MARGIN * size, mode="symmetric") for size in view.shape[:2])
    return view.take(across, axis=1).take(down, axis=0)


def _surroundings(picture: F32, refraction: Refraction, seed: int) -> F32:
    """A (rows, columns, 3) picture, continued past its frame: a drop sees more than the camera does."""
    view = resize(picture, _VIEW_SHAPE)
    # Mirrored detail would repeat like a kaleidoscope, so only the broad shapes go on outside the frame.
    broad = resize(view, _BROAD_SHAPE)
    grey = luminance(*broad.transpose(2, 0, 1))[..., None]
    broad = resize(_mirrored(grey + np.float32(_OUTSIDE_COLOUR_SHARE) * (broad - grey)), _WHOLE_SHAPE)
    view = broad + (_mirrored(view) - broad) * _in_frame()
    _open_sky(view, refraction, seed)
    return view + np.float32(refraction.diffuse_share) * (resize(view, (1, 1)) - view)


@cache
def _optics_by_slope() -> F32:
    """For each squared slope: tan(bend) / slope, and the share of light that passes (Fresnel)."""
    slope = np.sqrt((np.arange(_SLOPE_STEPS) + 0.5) * (_STEEPEST / _SLOPE_STEPS))
    cos_in = 1 / np.sqrt(1 + slope * slope)
    sin_in = slope * cos_in
    sin_out = np.minimum(_WATER_INDEX * sin_in, 1.0)
    cos_out = np.sqrt(1 - sin_out * sin_out)
    bend = (sin_out * cos_in - cos_out * sin_in) / (cos_out * cos_in + sin_out * sin_in)
    s = (_WATER_INDEX * cos_in - cos_out) / (_WATER_INDEX * cos_in + cos_out)
    p = (_WATER_INDEX * cos_out - cos_in) / (_WATER_INDEX * cos_out + cos_in)
    return np.stack([bend / slope, 1 - (s * s + p * p) / 2], axis=1).astype(np.float32)


@helper
def _glint(sx: np.float32, sy: np.float32, off_centre: np.float32) -> np.float32:
    """From 0 to 1: the sky's mirror image, an arc on the upper flank that shifts with the drop's place."""
    along = (sx - np.float32(0.5) * off_centre) * np.float32(3)
    across = (np.sqrt(sx * sx + sy * sy) - np.float32(0.72)) * np.float32(9)
    inside = max(np.float32(1) - along * along - across * across, np.float32(0))
    return inside * inside if sy > 0 else np.float32(0)


@kernel
def _refract(depth: F32, view: F32, optics: F32, terms: F32, mirrored: F32, seed: int, layer: F32) -> None:
    """`terms` are the rim's slope, the focal length, the upward share, and the wobble's width and slope.

    `mirrored` are the light of the glint and of the rim.
    """
    rows, columns = depth.shape
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    per_row, per_column = np.float32(_VIEW_SHAPE[0] / rows), np.float32(_VIEW_SHAPE[1] / columns)
    top, left = np.float32(_MARGIN * _VIEW_SHAPE[0] - 0.5), np.float32(_MARGIN * _VIEW_SHAPE[1] - 0.5)
    bottom, right = np.float32(view.shape[0] - 1.01), np.float32(view.shape[1] - 1.01)
    tilt, lens, per_wobble, wobble = terms[0] * half, terms[1], 1 / terms[3], terms[4]
    for v in range(rows):
        above, here, below = depth[max(v - 1, 0)], depth[v], depth[min(v + 1, rows - 1)]
        row = np.float32((v + 0.5) * (1 - terms[2]))
        for u in range(columns):
            if here[u] <= -half:
                continue
            opacity, column = min(here[u] + half, one), np.float32(u) + half
            sx = (here[min(u + 1, columns - 1)] - here[max(u - 1, 0)]) * tilt
            sy = (below[u] - above[u]) * tilt
            sx += wobble * np.float32(value_noise(seed + 5, u * per_wobble, v * per_wobble) - 0.5)
            sy += wobble * np.float32(value_noise(seed + 6, u * per_wobble, v * per_wobble) - 0.5)
            steps = (sx * sx + sy * sy) * np.float32(_SLOPE_STEPS / _STEEPEST)
            step = np.uint32(min(steps, np.float32(_SLOPE_STEPS - 1)))
            bend, passed = optics[step, 0] * lens, optics[step, 1]
            x = min(max((column + bend * sx) * per_column + left, zero), right)
            y = min(max((row + bend * sy) * per_row + top, zero), bottom)
            i, j = np.uint32(x), np.uint32(y)
            k, m = np.uint32(i + 1), np.uint32(j + 1)
            s, t = x - np.float32(i), y - np.float32(j)
            arc = _glint(sx, sy, column / np.float32(columns) - half)
            for c in range(3):
                upper = view[j, i, c] + s * (view[j, k, c] - view[j, i, c])
                lower = view[m, i, c] + s * (view[m, k, c] - view[m, i, c])
                reflected = arc * mirrored[0, c] + (one - passed) * mirrored[1, c]
                layer[v, c, u] = opacity * (passed * (upper + t * (lower - upper)) + reflected)
            layer[v, OPACITY, u] = opacity


def water_layer(depth: F32, behind: F32, refraction: Refraction, seed: int) -> F32:
    """The water as an overlay, in focus. `behind` is a small picture of the street, as (rows, 3, columns)."""
    layer = empty_layer((depth.shape[0], depth.shape[1]))
    view = _surroundings(behind.transpose(0, 2, 1), refraction, seed)
    slope = exact.tan(refraction.contact_angle_deg * math.pi / 180)
    wobble = refraction.wobble_cells, refraction.wobble_slope
    terms = np.array([slope, refraction.focal_cells, refraction.upward_share, *wobble], np.float32)
    mirrored = np.array([refraction.arc_share * refraction.sky_light, refraction.rim_light], np.float32)
    _refract(depth, view, _optics_by_slope(), terms, mirrored, seed, layer)
    return layer


def wet_frame(scene: Scene, film: Film, opacity: F32, invalid_above: float) -> Frame:
    """A picture behind water of this opacity, which is a plane of any size, with its two masks."""
    opacity = np.ascontiguousarray(opacity)
    return Frame(
        image=film.image,
        labels=scene.labels,
        invalid=enlarged_above(opacity, scene.shape, invalid_above),
        wetted=enlarged_above(opacity, scene.shape, min(invalid_above, _WETTED_OPACITY)),
        changes=Changes(film=film),
    )
