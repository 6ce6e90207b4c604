"""Weighted averages that follow a picture's regions, for filling holes and smoothing within edges."""

import cv2
import numpy as np

from corruptions.core.arrays import F32
from corruptions.core.jit import kernel


@kernel
def _summed_down(planes: F32, links: F32) -> F32:
    """Each cell becomes the sum of its column, each term fading by the links on its way there."""
    out, below = np.empty(planes.shape, np.float32), np.empty(planes.shape[2], np.float32)
    for p in range(len(planes)):
        for u in range(below.size):
            out[p, 0, u], below[u] = planes[p, 0, u], 0
        for v in range(len(links)):
            for u in range(below.size):
                out[p, v + 1, u] = planes[p, v + 1, u] + links[v, u] * out[p, v, u]
        for v in range(len(links) - 1, -1, -1):
            for u in range(below.size):
                below[u] = links[v, u] * (below[u] + planes[p, v + 1, u])
                out[p, v, u] += below[u]
    return out


def _transposed(planes: F32) -> F32:
    """OpenCV takes a third of NumPy's time."""
    out = np.empty((len(planes), planes.shape[2], planes.shape[1]), np.float32)
    for plane, target in zip(planes, out, strict=True):
        cv2.transpose(plane, target)
    return out


def spread(values: F32, weights: F32, down: F32 | float, across: F32 | float) -> F32:
    """The weighted mean of `values` around each cell. They are (rows, columns) or (planes, rows, columns).

    `down` and `across` give, for each pair of neighbours, the share of a weight that passes between them:
    0 at an edge, and 1 - 1/n to reach about n cells. Keep all weights above 0, however slightly.
    """
    rows, columns = weights.shape
    down_links = np.full((rows - 1, columns), down, np.float32)
    across_links = np.full((columns - 1, rows), np.transpose(across), np.float32)
    sums = np.concatenate([(values * weights).reshape(-1, rows, columns), weights[None]], dtype=np.float32)
    for links in (down_links, across_links):
        sums = _transposed(_summed_down(sums, links))
    # A short last pass evens out the streaks that rows leave, and reaches round corners.
    sums = _summed_down(sums, np.minimum(down_links, np.float32(0.9)))
    return (sums[:-1] / sums[-1]).reshape(values.shape)
