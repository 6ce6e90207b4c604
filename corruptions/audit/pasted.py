"""Things too small for a regression, in a frame that is otherwise its scene byte for byte."""

import cv2
import numpy as np

from corruptions.audit.reference import luminance
from corruptions.audit.regions import around, components, dilated, eroded, parts_touching, placed, reaching
from corruptions.core.arrays import U8, Mask

_PLAIN_BYTES = 10  # A change that no rounding or faint fringe makes.
_FEWEST_PX = 3
_BESIDE_PX = 3  # An object's soft edge, and the sharpening that a camera adds to it, end within this.
_ENCLOSING_SHARE = 0.9  # Of the band round a mask. Its own object hides the far side of a shadow.
# A smaller part, such as a foot behind a pole, may lie wholly in the object's shadow.
_SHORTEST_BAND_PX = 400
_SHADOW_LENGTH = 6  # A low sun's shadow, in widths of its object.
_WISP_LENGTH = 0.25  # Likewise: leaves and hairs that are too thin for its mask, and show in dashes.
_FRINGE_OPACITY = 0.1  # Far under the half at which a mask begins, since an object's own light varies.
_NEARBY_PX = (15, 15)


def identical_pixels(clean: U8, unchanged: Mask) -> Mask:
    """Those of the `unchanged` pixels that have grain. Flat areas can be equal by chance."""
    out = np.zeros_like(unchanged)
    if window := around(unchanged, 1):
        part, box = clean[window], np.ones((3, 3), np.uint8)
        out[window] = unchanged[window] & reaching(cv2.morphologyEx(part, cv2.MORPH_GRADIENT, box), 1)
    return out


def misplaced_parts(mask: Mask, identical: Mask) -> Mask:
    """The untouched pixels of those parts of a mask that are mostly untouched."""
    out = np.zeros_like(mask)
    if (mask & identical).any() and (window := around(mask, 0)):
        numbers, areas = components(mask[window])
        untouched = np.bincount(numbers[identical[window]], minlength=areas.size)
        wrong = (untouched >= _FEWEST_PX) & (2 * untouched > areas)
        out[window] = wrong[numbers] & identical[window] & mask[window]
    return out


def without_fringe(pixels: Mask, image: U8, clean: U8, mask: Mask) -> Mask:
    """The valid `pixels`, without those that took on little of the change that the mask's nearby ones did.

    A few white hairs over dark paint are all the detail there, and yet hide next to nothing.
    """
    if not (window := around(pixels, _NEARBY_PX[0])):
        return pixels
    change = np.abs(luminance(image[window]) - luminance(clean[window]))
    inside = mask[window].astype(np.float32)
    total, count = (cv2.blur(layer, _NEARBY_PX) for layer in (change * inside, inside))
    return pixels & ~placed(change * count < _FRINGE_OPACITY * total, window, mask.shape)


def unmarked_pixels(image: U8, clean: U8, mask: Mask) -> Mask:
    """The pixels of pasted things that the mask lacks, be they whole things or a rim."""
    beside = dilated(mask, _BESIDE_PX)
    return _unmarked_things(image, clean, mask, beside) | _unmarked_rims(image, clean, mask, beside)


def _unmarked_things(image: U8, clean: U8, mask: Mask, beside: Mask) -> Mask:
    """Plain changes, at least 3 px across, that lie off the mask and are no shadow of anything in it."""
    plain = reaching(cv2.absdiff(image, clean), _PLAIN_BYTES)
    if not (cores := eroded(plain & ~beside, 1)).any():
        return cores
    plain &= ~parts_touching(plain, beside)  # Such as a see-through part of an object.
    plain &= ~_within_reach(mask, _WISP_LENGTH)
    brighter = reaching(cv2.subtract(image, clean), _PLAIN_BYTES)
    unexplained = cores & plain & (eroded(brighter, 1) | ~_within_reach(mask, _SHADOW_LENGTH))
    return plain & dilated(unexplained, _BESIDE_PX)


def _unmarked_rims(image: U8, clean: U8, mask: Mask, beside: Mask) -> Mask:
    """Where the frame is plainly darker all the way round a part of the mask, which no shadow makes it."""
    out, widened = np.zeros_like(mask), dilated(beside, _BESIDE_PX)
    if window := around(widened, 0):
        numbers, areas = components(widened[window])
        band = widened[window] & ~beside[window]
        dark = reaching(cv2.subtract(clean[window], image[window]), _PLAIN_BYTES)
        whole, darkened = (np.bincount(numbers[part], minlength=areas.size) for part in (band, band & dark))
        enclosed = (darkened > _ENCLOSING_SHARE * whole) & (whole >= _SHORTEST_BAND_PX)
        out[window] = enclosed[numbers] & dark & ~mask[window]
    return out


def _within_reach(mask: Mask, widths: float) -> Mask:
    """The box of each part of the mask, and so many of its widths around it."""
    reach = np.zeros_like(mask)
    outlines, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for x, y, width, height in map(cv2.boundingRect, outlines):
        far = round(widths * max(width, height)) + _BESIDE_PX
        reach[max(y - far, 0) : y + height + far, max(x - far, 0) : x + width + far] = True
    return reach
