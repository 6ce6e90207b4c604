"""Small operations on masks and maps."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import U8, Mask, bounding_box

Window = tuple[slice, slice]
_WIDEST_DISC_PX = 16  # Beyond this radius, a distance transform is quicker than a dilation.


def reaching(picture: U8, byte: int) -> Mask:
    """The pixels that have at least this value in some channel."""
    return cv2.inRange(picture, (0,) * 3, (byte - 1,) * 3) == 0


def dilated(mask: Mask, radius_px: int) -> Mask:
    """Every pixel within a distance of the mask."""
    out, squared = np.zeros(mask.shape, np.bool_), radius_px * (radius_px + 1)
    if not (window := around(mask, radius_px)):
        return out
    if radius_px > _WIDEST_DISC_PX:
        distance = cv2.distanceTransform((~mask[window]).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        out[window] = distance < np.float32(np.sqrt(squared + 0.5))
        return out
    v, u = np.ogrid[-radius_px : radius_px + 1, -radius_px : radius_px + 1]
    disc = (u * u + v * v <= squared).astype(np.uint8)
    out[window] = cv2.dilate(np.ascontiguousarray(mask[window]).view(np.uint8), disc).view(np.bool_)
    return out


def eroded(mask: Mask, radius_px: int) -> Mask:
    """The mask without its rim. The frame's border is no edge."""
    out = np.zeros(mask.shape, np.bool_)
    if window := around(mask, 1):
        out[window] = ~dilated(~mask[window], radius_px)
    return out


def around(mask: Mask, margin_px: int) -> Window | None:
    """The rows and columns that hold the mask and a margin; None if it is empty."""
    if not (box := bounding_box(mask)):
        return None
    x, y, width, height = box
    return (
        slice(max(y - margin_px, 0), y + height + margin_px),
        slice(max(x - margin_px, 0), x + width + margin_px),
    )


def placed(part: Mask, window: Window, shape: tuple[int, ...]) -> Mask:
    """A window's mask in its place in the frame."""
    if part.shape == shape:
        return part
    out = np.zeros(shape, np.bool_)
    out[window] = part
    return out


def components(mask: Mask) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """A map that numbers the 8-connected parts from 1, and each number's area. Number 0 has none."""
    count, numbers = cv2.connectedComponents(np.ascontiguousarray(mask).view(np.uint8))
    return numbers, np.bincount(numbers[mask], minlength=count)


def parts_touching(mask: Mask, seeds: Mask) -> Mask:
    """The connected parts of `mask` that hold a pixel of `seeds`."""
    out = np.zeros(mask.shape, np.bool_)
    if window := around(mask, 0):
        count, numbers = cv2.connectedComponents((part := np.ascontiguousarray(mask[window])).view(np.uint8))
        chosen = np.zeros(count, np.bool_)
        chosen[numbers[seeds[window]]] = True
        out[window][part] = chosen[numbers[part]]
    return out


def without_specks(mask: Mask, smallest_px: float) -> Mask:
    """The connected parts of `mask` that have at least this area."""
    out = np.zeros(mask.shape, np.bool_)
    if np.count_nonzero(mask) >= smallest_px and (window := around(mask, 0)):
        numbers, areas = components(part := mask[window])
        out[window][part] = (areas >= smallest_px)[numbers[part]]
    return out


def resized(picture: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """A picture at (rows, columns), by area when it shrinks."""
    if picture.shape[:2] == shape[:2]:
        return picture
    method = cv2.INTER_AREA if shape[0] < picture.shape[0] else cv2.INTER_LINEAR
    return cv2.resize(picture, (shape[1], shape[0]), interpolation=method)


def at_size(mask: Mask, shape: tuple[int, ...], *, wholly: bool = False) -> Mask:
    """A mask at (rows, columns). A new pixel is set if most of it was or, with `wholly`, all of it."""
    if mask.shape == shape:
        return mask
    return resized(mask.view(np.uint8) * np.uint8(255), shape) > (254 if wholly else 127)
