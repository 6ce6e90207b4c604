"""The specks of a mask that stand for snowflakes.

A flake is too small for a regression. But it is at least as white as the snow that lies, so where it hides
most of a pixel, that pixel has come much of the way from its surroundings' light to that white.
"""

import numpy as np
from scipy import ndimage

from corruptions.audit.reference import Reference
from corruptions.audit.regions import components, dilated, eroded, without_specks
from corruptions.core.arrays import F32, REFERENCE_HEIGHT, Mask
from corruptions.core.classes import TERRAIN

_RADIUS_REFERENCE_PX = 12  # Of the largest flake.
_WIDEST_SPECK_RADII = 8  # A streaked flake, or one whose mask is too wide, fits in a square of this side.
_MOST_SPECKS = 500
_WHITE_PERCENTILE = 90  # Of the ground's light.
_BEHIND_PERCENTILE = 10  # Of the light around a speck. What lies behind it is hardly darker.
_SURE_SHARE = 0.6  # Of the way that the stated opacity would take it.


def _radius_px(mask: Mask) -> int:
    return max(round(_RADIUS_REFERENCE_PX * mask.shape[0] / REFERENCE_HEIGHT), 2)


def narrow_parts(mask: Mask) -> Mask:
    """What may be flakes, on their own or at the edge of a veil's mask."""
    radius = _radius_px(mask)
    return mask & ~dilated(eroded(mask, radius), radius + 1)


def larger_than_flakes(pixels: Mask) -> Mask:
    """High in the frame a flake is darker than the veil behind it, as if a thing showed through."""
    return without_specks(pixels, np.pi * _radius_px(pixels) ** 2)


def specks_without_flakes(mask: Mask, light: F32, scene: Reference, opacity: float) -> Mask:
    """The small parts of a mask that are too dark to lie behind snow of this opacity."""
    wrong, ground = np.zeros_like(mask), (scene.at(1).paved | (scene.labels == TERRAIN))[::4, ::4]
    if not (ground.any() and mask.any()):
        return wrong
    white, radius = np.percentile(light[::4, ::4][ground], _WHITE_PERCENTILE), _radius_px(mask)
    numbers, _ = components(mask)
    for number, box in enumerate(ndimage.find_objects(numbers, min(numbers.max(), _MOST_SPECKS)), 1):
        if max(side.stop - side.start for side in box) > _WIDEST_SPECK_RADII * radius:
            continue
        window = tuple(slice(max(side.start - radius, 0), side.stop + radius) for side in box)
        speck, around = numbers[window] == number, ~mask[window]
        behind = np.percentile(light[window][around], _BEHIND_PERCENTILE) if around.any() else white
        if behind < white and np.median(light[window][speck]) < behind + _SURE_SHARE * opacity * (
            white - behind
        ):
            wrong[window] |= speck
    return wrong
