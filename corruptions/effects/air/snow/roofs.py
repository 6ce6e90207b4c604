"""Where roofs are. Labels do not say, so the picture must."""

import cv2
import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, U8
from corruptions.core.jit import helper, kernel
from corruptions.core.spreading import spread
from corruptions.imaging.filters import blur_planes

_LOWEST_ROOF_M, _TALLEST_ROOF_M = 0.45, 8.0
_SEAM_CELLS = 4  # Labels may leave a seam of void along the skyline.
_MOST_OF_HOUSE = 0.58  # Of the height from its skyline down to the horizon.
_LIGHTEST_ROOF = 0.47  # Of tiles and slates under cloud, in the root of the green light.
_ALIKE = 0.13  # Two colours are one surface's up to this `_difference`.
_MOST_RECURRING = 0.3  # A colour that has more of the house below is its wall's.


@helper
def _difference(root: F32, v: int, u: int, colour: F32) -> float:
    """How far a cell is from a colour, as a share of it. Hue counts for more than light, which varies."""
    red, green, blue = root[v, 0, u] - colour[0], root[v, 1, u] - colour[1], root[v, 2, u] - colour[2]
    return (0.7 * abs(green) + 1.5 * abs(red - green) + abs(blue - green)) / (colour[1] + 0.08)


@kernel
def _votes(surfaces: U8, root: F32, cell_m: F32, horizon: float) -> F32:
    """1 on each column's roof: a darkish stretch under the skyline, whose colour does not recur below."""
    rows, columns = surfaces.shape
    votes, colour = np.zeros((rows, columns), np.float32), np.empty(3, np.float32)
    for u in range(columns):
        last_sky = -rows
        for top in range(rows - 4):
            if surfaces[top, u] == classes.SKY:
                last_sky = top
            if surfaces[top, u] != classes.BUILDING or top - last_sky > _SEAM_CELLS:
                continue
            last_sky = -rows
            start = top + 1 if root[top + 1, 1, u] < 1.2 * root[top + 2, 1, u] else top + 2  # Past any sky.
            colour[:], eaves = root[start, :, u], start + 1
            while eaves < rows and surfaces[eaves, u] == classes.BUILDING:
                if _difference(root, eaves, u, colour) > 1.4 * _ALIKE:
                    break
                for c in range(3):
                    colour[c] += (root[eaves, c, u] - colour[c]) / np.float32(eaves - start + 1)
                eaves += 1
            below = recurring = 0
            for v in range(eaves + 1, rows):
                if surfaces[v, u] == classes.BUILDING:
                    below, recurring = below + 1, recurring + (_difference(root, v, u, colour) < _ALIKE)
            fits = _LOWEST_ROOF_M < (eaves - top) * cell_m[start, u] < _TALLEST_ROOF_M
            fits &= eaves - top < _MOST_OF_HOUSE * (horizon - top)
            if fits and colour[1] < _LIGHTEST_ROOF and recurring <= _MOST_RECURRING * below:
                votes[top:eaves, u] = 1
    return votes


def roofs_of(surfaces: U8, thumbnail: F32, cell_m: F32, horizon: float) -> F32:
    """From 0 to 1. The columns vote over each surface of one colour, or snow would hang in stripes."""
    roofs, above = np.zeros_like(cell_m), np.s_[: max(int(horizon), 1)]
    root = np.sqrt(blur_planes(thumbnail[above], 0.8))
    votes = _votes(surfaces[above], root, cell_m, horizon)
    if not (voted := np.flatnonzero(votes.any(axis=1))).size:
        return roofs
    band = np.s_[: min(int(voted[-1]) + 4, len(root))]
    house, red, green = surfaces[band] == classes.BUILDING, root[band, 0], root[band, 1]
    links = (
        np.float32(0.975)
        / (1 + np.square(np.diff(green, axis=axis) * 45) + np.square(np.diff(red - green, axis=axis) * 110))
        for axis in (0, 1)
    )
    agreed = spread(votes[band], house + np.float32(1e-4), *links)
    # A roof may be of its wall's colour, so no vote counts far beneath the eaves that others found.
    house &= cv2.dilate(votes[band], np.ones((3, 17), np.uint8)) > 0
    darkish = np.clip(14 * (np.float32(_LIGHTEST_ROOF) - green) + np.float32(0.25), 0, 1)
    roofs[band] = house * darkish * np.clip(6 * agreed - np.float32(1.3), 0, 1)
    return roofs
