"""A scanline z-buffer, used for the camera's view and for the views from the sun and sky.

A sample is one int32: nearness in the high bits and a triangle's number in the low ones. So the depth
test is `max`, the order of drawing does not matter, and 0 is the background.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import F32
from corruptions.core.jit import helper, kernel

I32 = NDArray[np.int32]

FACE_BITS = 17
FACE_MASK = (1 << FACE_BITS) - 1
NEAREST = 16000.0  # Nearness runs from 1 to this, within the 14 bits that are left.


@helper
def _above(value: float) -> Any:
    """The ceiling. `math.ceil` would call the C library."""
    return np.int64(np.ceil(value))


@kernel
def rasterise(points: F32, faces: I32, stagger: F32, samples: I32) -> None:
    """Draw triangles of (column, row, nearness) points into `samples`.

    Row r is sampled at columns i + stagger[r % 4]. A face's fourth entry is 1 if it belongs to a closed
    solid, whose far side need not be drawn. Faces with a point of negative nearness are left out.
    """
    rows, columns = samples.shape
    widest = max(max(abs(stagger[0]), abs(stagger[1])), max(abs(stagger[2]), abs(stagger[3])))
    for face in range(faces.shape[0]):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        x0, y0, x1, y1 = points[a, 0], points[a, 1], points[b, 0], points[b, 1]
        x2, y2 = points[c, 0], points[c, 1]
        area = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)
        first, last = max(_above(min(y0, y1, y2)), 0), min(_above(max(y0, y1, y2)), rows)
        if first >= last or area == 0 or (area < 0 and faces[face, 3] == 1):
            continue
        if np.ceil(min(x0, x1, x2) - widest) >= max(x0, x1, x2) + widest:  # It falls between two columns.
            continue
        z0, z1, z2 = points[a, 2], points[b, 2], points[c, 2]
        low, high = min(z0, z1, z2), max(z0, z1, z2)
        if low < 0:
            continue
        per_column = ((z1 - z0) * (y2 - y0) - (z2 - z0) * (y1 - y0)) / area
        per_row = ((z2 - z0) * (x1 - x0) - (z1 - z0) * (x2 - x0)) / area
        anchor_x, anchor_y = x0, y0
        if y0 > y1:
            x0, y0, x1, y1 = x1, y1, x0, y0
        if y1 > y2:
            x1, y1, x2, y2 = x2, y2, x1, y1
        if y0 > y1:
            x0, y0, x1, y1 = x1, y1, x0, y0
        # Each edge is walked from its upper end, so neighbours agree on it and leave no cracks.
        whole, upper, lower = (x2 - x0) / (y2 - y0), (x1 - x0) / (y1 - y0), (x2 - x1) / (y2 - y1)
        for row in range(first, last):
            y, shift = np.float32(row), stagger[row & 3]
            one = x0 + (y - y0) * whole - shift
            other = (x0 + (y - y0) * upper if y < y1 else x1 + (y - y1) * lower) - shift
            start, stop = max(_above(min(one, other)), 0), min(_above(max(one, other)), columns)
            base = z0 + (y - anchor_y) * per_row
            for column in range(start, stop):
                near = min(max(base + (np.float32(column) + shift - anchor_x) * per_column, low), high)
                at = (np.uint32(row), np.uint32(column))
                samples[at] = max(samples[at], np.int32((np.int32(near) << FACE_BITS) | face))
