"""Which objects are whole enough to stand alone in a street. Each check raises `UnusableError`."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import ndimage

from corruptions.banks.matting import piece_areas, window
from corruptions.banks.writer import UnusableError
from corruptions.core.arrays import U8, Mask, bounding_box
from corruptions.formats.coco import Instance

MIN_HEIGHT_PX = 64
_BORDER_SHARE = 0.015  # Drawn outlines often stop this far short of the border that cuts them.
_WHOLE_SHARE = 0.97  # Of the area, in the largest piece.
_COVERED_SHARE = 0.04
_STRAIGHT_SHARE = 0.4
_TOUCH_PX = 3
_BACKDROP_RATIO = 4  # What an object stands on or before has at least this many times its area.
_DARKEST_HIGHLIGHT = 90


def require_size(mask: Mask, min_height_px: int) -> None:
    if (box := bounding_box(mask)) is None:
        raise UnusableError("no outline", "its mask is empty")
    if box[3] < min_height_px:
        raise UnusableError("tiny", f"{box[3]} px tall, and the least is {min_height_px}")


def _borders_reached(mask: Mask, share: float) -> list[str]:
    down, across = (max(round(share * side), 1) for side in mask.shape)
    strips = {
        "left": mask[:, :across],
        "right": mask[:, -across:],
        "top": mask[:down],
        "bottom": mask[-down:],
    }
    return [name for name, strip in strips.items() if strip.any()]


def require_whole(mask: Mask, share: float = _BORDER_SHARE) -> None:
    if borders := _borders_reached(mask, share):
        raise UnusableError("cut off", f"it reaches the picture's {' and '.join(borders)}")
    _, areas = piece_areas(mask)
    if areas.max() < _WHOLE_SHARE * areas.sum():
        raise UnusableError("hidden", "something divides it into pieces")


def require_round_edges(mask: Mask) -> None:
    """For a living thing that is already cut out, and so may touch the borders: no long, straight cut."""
    for name, line in {"left": mask[:, 0], "right": mask[:, -1], "top": mask[0]}.items():
        if np.count_nonzero(line) > _STRAIGHT_SHARE * len(line):
            raise UnusableError("cut off", f"it runs along the picture's {name}")


def require_light(image: U8, mask: Mask) -> None:
    """A dark object will do, but not one whose surroundings are as dark."""
    levels = image[window(mask, 8)].max(axis=2)
    if 20 * np.count_nonzero(levels > _DARKEST_HIGHLIGHT) < levels.size:
        raise UnusableError("dark", "the photograph is underexposed")


def _lowest_row(mask: Mask) -> int:
    return int(np.flatnonzero(mask.any(axis=1))[-1])


def _convex_hull(mask: Mask) -> Mask:
    hull = np.zeros(mask.shape, np.uint8)
    cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8))), (1,))
    return hull > 0


def require_alone(instance: Instance, mask: Mask, others: Sequence[tuple[Instance, Mask]]) -> None:
    """Nothing else that is annotated may crowd the object, or cover it.

    A thing covers it if it touches it, reaches into its convex hull, and either stands lower in the picture
    or lies mostly within that hull, as a cat on a sofa does. What it stands on or before contains it instead,
    and is much larger; a container that is not, such as the plant in a vase, is one thing with it.
    """
    around = window(mask, _TOUCH_PX)
    own = mask[around]
    near, hull, area = ndimage.binary_dilation(own, iterations=_TOUCH_PX), _convex_hull(own), own.sum()
    touching = [(other, its) for other, its in others if (its[around] & near).any()]
    if any(o.crowd for o, _ in touching) or sum(o.category == instance.category for o, _ in touching) > 1:
        raise UnusableError("crowded", "it stands in a group")
    covered, culprits = np.zeros_like(own), set()
    for other, its in touching:
        within = its[around] & hull
        backdrop = (its[around] & own).sum() > 0.7 * area
        if backdrop and other.category != instance.category and 1.5 < its.sum() / area < _BACKDROP_RATIO:
            raise UnusableError("crowded", f"it is part of the {other.category}")
        if not backdrop and (_lowest_row(its) > _lowest_row(mask) or within.sum() > 0.7 * its.sum()):
            covered |= within
            culprits.add(other.category)
    if covered.sum() > _COVERED_SHARE * area:
        raise UnusableError("hidden", f"by {', '.join(sorted(culprits))}")
