"""Where a street's horizon lies, by its labels or else by its picture.

Nothing here counts from the frame's edges, so a crop finds the same horizon as the whole frame.
"""

from typing import NamedTuple

import cv2
import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, F64, U8
from corruptions.core.jit import kernel
from corruptions.imaging.filters import blur
from corruptions.scene.sizes import HEIGHT_M

_SAMPLED_COLUMNS = 256
# How far away a labelled road ends: seldom nearer, usually, and seldom farther.
_NEAREST_END_M, _USUAL_END_M, _FARTHEST_END_M = 45.0, 150.0, 400.0
_NARROWEST_ROAD_SHARE = 0.01  # Of the frame's width. A sliver, such as a distant ramp, does not count.
# Only the columns through a roof or a head have the full height. The others put the horizon too low.
_FULL_HEIGHT_SHARE = 0.3
_END_WEIGHT = 1.0  # The say of the road's end, where a car seen from behind has about 1.2.
_DOUBT_RAD = 0.004  # Of a horizon that road users give: about a quarter of a degree.

_VOTING_COLUMNS = 256
_DIFFERENCE_SIGMA = 0.6
_LINE_DOUBT_RAD = 0.02
_RIVAL_SHARE = 0.6  # A row with this share of the best one's votes may be the horizon too.
_FLATTEST, _STEEPEST = 0.12, 3.0  # The slopes of lines that may run along the street.
_LEAST_GRADIENT = 12.0  # In Sobel's units, of which a step of one byte gives four.
_CLEAR_LEAD = 1.6  # A vanishing point has this many times the votes of the usual best point of a row.


class Horizon(NamedTuple):
    """The likeliest row, and the rows between which a stated horizon is believed."""

    row: float
    highest: float
    lowest: float


def _road_end(labels: U8) -> int | None:
    """The first row of the road, or else of the sidewalk. Stray labels above a gap are passed over."""
    for surface in (classes.ROAD, classes.SIDEWALK):
        widths = (labels == surface).sum(axis=1, dtype=np.int32)
        rows = np.flatnonzero(widths > _NARROWEST_ROAD_SHARE * labels.shape[1])
        if rows.size:
            stretches = np.split(rows, np.flatnonzero(np.diff(rows) > len(labels) // 16 + 1) + 1)
            return int(max(stretches, key=lambda stretch: widths[stretch].sum())[0])
    return None


def _eye_levels(labels: U8, eye_m: float) -> tuple[F64, F64]:
    """For each column of a car or person on the ground, the row at the camera's own height, and its say."""
    columns = labels.shape[1]
    v, u = np.divmod(np.flatnonzero(labels[1:] != labels[:-1]) + columns, columns)  # Where a label begins.
    # Where the one above it began, or 0 at the frame's top.
    tops, by_column = np.zeros_like(v), np.argsort(u, kind="stable")
    tops[by_column[1:]] = v[by_column[:-1]] * (np.diff(u[by_column]) == 0)
    above, here = labels[v - 1, u], labels[v, u]
    on_ground = classes.paved(here) | (here == classes.TERRAIN)
    feet = on_ground & (tops > 0) & ((above == classes.CAR) | (above == classes.PERSON))
    heights = (v - tops)[feet]
    return v[feet] - 0.5 - heights * eye_m / HEIGHT_M[above[feet]], 1 / (heights + columns / 32)


def horizon_by_labels(labels: U8, focal_px: float, eye_m: float) -> Horizon | None:
    """The horizon crosses each car and person at the camera's height, and lies just above the road's end."""
    step = max(labels.shape[1] // _SAMPLED_COLUMNS, 1)
    columns = np.ascontiguousarray(labels[:, step // 2 :: step])
    if (end := _road_end(columns)) is None:
        return None
    highest, usual, lowest = (
        end - 0.5 - focal_px * eye_m / metres for metres in (_NEAREST_END_M, _USUAL_END_M, _FARTHEST_END_M)
    )
    levels, weights = _eye_levels(columns, eye_m)
    order = np.argsort(levels, kind="stable")
    passed = np.cumsum(weights[order] * step)
    if not passed.size or passed[-1] < _END_WEIGHT / 4:
        return Horizon(usual, highest - 1, lowest + 0.5)
    by_users = levels[order][np.searchsorted(passed, _FULL_HEIGHT_SHARE * passed[-1])]
    trust = passed[-1] / (passed[-1] + _END_WEIGHT)
    row = min(float(usual + trust * (by_users - usual)), lowest)
    doubt = _DOUBT_RAD * focal_px / float(trust) + 0.5
    return Horizon(row, row - doubt, min(row + doubt, lowest + 0.5))


@kernel
def _line_votes(xx: F32, xy: F32, yy: F32) -> F32:
    """Each straight, slanting edge votes along its line, in one plane for each way that it may lean.

    The arguments are the structure tensor. Only the middle half of the columns gets votes.
    """
    rows, columns = xx.shape
    votes = np.zeros((2, rows, columns), np.float32)
    for v in range(2, rows - 2):
        for u in range(2 + v % 2, columns - 2, 2):
            energy, excess = xx[v, u] + yy[v, u], xx[v, u] - yy[v, u]
            directed = np.sqrt(excess * excess + 4 * xy[v, u] * xy[v, u])
            if energy < _LEAST_GRADIENT * _LEAST_GRADIENT or directed < 0.85 * energy or xy[v, u] == 0:
                continue
            slope = -(excess + directed) / (2 * xy[v, u])
            if not _FLATTEST < abs(slope) < _STEEPEST:
                continue
            plane, weight = votes[int(slope > 0)], np.float32(np.sqrt(np.sqrt(energy)))
            for x in range(columns // 4, columns - columns // 4):
                y = v + slope * (x - u) + 0.5
                if 0 <= y < rows and abs(x - u) > columns // 32:
                    plane[int(y), x] += weight
    return votes


def horizon_by_lines(image: U8, focal_px: float) -> Horizon | None:
    """The row where kerbs, markings and eaves meet, if they clearly do."""
    step = max(image.shape[1] // _VOTING_COLUMNS, 1)
    rows, columns = image.shape[0] // step, image.shape[1] // step
    if min(rows, columns) < 32:
        return None
    green = np.ascontiguousarray(image[: rows * step, : columns * step, 1])
    sums = cv2.integral(green, sdepth=cv2.CV_64F)[::step, ::step]  # Whole numbers, and so exact.
    grey = blur((np.diff(np.diff(sums, axis=0), axis=1) / (step * step)).astype(np.float32), 0.8)
    down, across = (np.asarray(4 * slope, np.float32) for slope in np.gradient(grey))
    # A central difference blurs along its own axis. Without as much across it, lines would seem too diagonal.
    down, across = blur(down, 0.0, _DIFFERENCE_SIGMA), blur(across, _DIFFERENCE_SIGMA, 0.0)
    tensor = [blur(product, 1.2) for product in (across * across, across * down, down * down)]
    falling, rising = (blur(plane, 1.5) for plane in _line_votes(*tensor))
    best = (np.sqrt(falling * rising) + np.float32(0.15) * (falling + rising)).max(axis=1)
    peak = int(best.argmax())
    if best[peak] <= _CLEAR_LEAD * np.sort(best)[rows // 2] or not rows // 8 < peak < rows - rows // 8:
        return None
    rivals, doubt = np.flatnonzero(best > _RIVAL_SHARE * best[peak]), _LINE_DOUBT_RAD * focal_px
    row, highest, lowest = ((int(cell) + 0.5) * step - 0.5 for cell in (peak, rivals[0], rivals[-1]))
    return Horizon(row, highest - doubt, lowest + doubt)
