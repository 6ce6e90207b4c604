"""The canvas that new ground is painted on, and the camera that sees it.

A canvas is a band of rows with one 32-bit word a pixel: sRGB red, green and blue from the lowest byte up, then
coverage. Words let one integer multiplication blend several channels.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import F32, F64, REFERENCE_HEIGHT, REFERENCE_WIDTH, U8
from corruptions.core.classes import SIDEWALK
from corruptions.core.jit import helper, kernel
from corruptions.core.scene import Layout

U32 = NDArray[np.uint32]

OPAQUE = 0xFF000000
# Rows that a sloping street lifts to or above the horizon are drawn as if they lay this far away.
FARTHEST_M = 250.0
_LANES = 0x00FF00FF00FF00FF


class View(NamedTuple):
    """A camera in the pixels of a canvas, whose row 0 is the scene's first row with ground on it."""

    rows: int
    columns: int
    fx: float
    fy: float
    u0: float
    horizon_v: float  # Always above row 0.
    height_m: float

    def coarse(self, cell_px: int) -> "View":
        """The view of a grid whose cells are about this many pixels wide."""
        return self.resized(-(-self.rows // cell_px), -(-self.columns // cell_px))

    def narrowed(self) -> "View":
        """Half as many columns. Ripples and waves are far wider on screen than tall, so they lose nothing."""
        return self.resized(self.rows, (self.columns + 1) // 2)

    def resized(self, rows: int, columns: int) -> "View":
        down, across = rows / self.rows, columns / self.columns
        u0, horizon_v = (self.u0 + 0.5) * across - 0.5, (self.horizon_v + 0.5) * down - 0.5
        fx, fy = self.fx * across, self.fy * down
        return View(
            rows, columns, fx, fy, u0, min(horizon_v, -fy * self.height_m / FARTHEST_M), self.height_m
        )

    def ground(self) -> tuple[F64, F64]:
        """The x of each pixel and the z of each row, in metres, shaped to broadcast."""
        z = (self.fy * self.height_m / (np.arange(self.rows) - self.horizon_v))[:, None]
        return (np.arange(self.columns) - self.u0) * (z / self.fx), z


def ground_band(layout: Layout) -> slice | None:
    """The rows from the first to the last with road or sidewalk, if there is any."""
    rows = np.flatnonzero(layout.labels.min(axis=1) <= SIDEWALK)
    return slice(int(rows[0]), int(rows[-1]) + 1) if rows.size else None


def view_of(layout: Layout, band: slice) -> View:
    """The scene's camera for a band of its rows, with the horizon raised above them where need be."""
    camera, (rows, columns) = layout.camera, layout.shape
    # The bounds lie far outside any driving camera, and keep the work per frame finite.
    fx, fy = min(max(camera.fx, columns / 8), columns * 8), min(max(camera.fy, rows / 8), rows * 8)
    height_m = min(max(camera.height_m, 0.5), 5.0)
    horizon_v = min(max(camera.horizon_v - band.start, -2 * rows), -fy * height_m / FARTHEST_M)
    u0 = min(max(camera.u0, 0), columns)
    return View(band.stop - band.start, columns, *map(float, (fx, fy, u0, horizon_v, height_m)))


def painted_view(view: View, layout: Layout) -> View:
    """`view`, at no more than the 2048x1024 for which the built-in kinds have detail."""
    rows, columns = layout.shape
    shrink = min(1.0, REFERENCE_HEIGHT / rows, 2 * REFERENCE_WIDTH / columns)
    return view.resized(max(round(view.rows * shrink), 1), max(round(view.columns * shrink), 1))


def pack(channels: U8) -> U32:
    """(rows, columns, 4) bytes as words."""
    return np.ascontiguousarray(channels).view("<u4")[..., 0]


def unpack(words: U32) -> U8:
    return words[..., None].view(np.uint8)


@helper
def spread(word: int) -> int:
    """A word's bytes in 16-bit lanes, in the order 0, 2, 1, 3, with room to multiply."""
    wide = np.int64(word)
    return (wide | (wide << 24)) & _LANES


@helper
def gather(lanes: int) -> int:
    """The inverse of `spread`."""
    return (lanes | (lanes >> 24)) & 0xFFFFFFFF


@helper
def mix(first: int, second: int, share: int) -> int:
    """Blend all lanes, by `share` 256ths of the second."""
    return ((first * (256 - share) + second * share + 0x0080008000800080) >> 8) & _LANES


@kernel
def widened(words: U32, columns: int) -> U32:
    """Words of a `narrowed` view, at the full number of columns."""
    out = np.empty((len(words), columns), np.uint32)
    for v in range(len(words)):
        source, target = words[v], out[v]
        target[columns - 1] = target[max(columns - 2, 0)] = source[source.size - 1]
        for u in range(source.size - 1):
            a, b = source[u], source[u + 1]
            target[2 * u], target[2 * u + 1] = a, (a | b) - (((a ^ b) >> 1) & 0x7F7F7F7F)  # Each byte's mean.
    return out


@helper
def sample_words(tile: U32, x: int, z: int) -> int:
    """The lanes of a repeating tile at a position in 256ths of a texel. Its sides are powers of two."""
    last_row, last_column = tile.shape[0] - 1, tile.shape[1] - 1
    near, far = np.uint64((z >> 8) & last_row), np.uint64(((z >> 8) + 1) & last_row)
    left, right = np.uint64((x >> 8) & last_column), np.uint64(((x >> 8) + 1) & last_column)
    return mix(
        mix(spread(tile[near, left]), spread(tile[near, right]), x & 255),
        mix(spread(tile[far, left]), spread(tile[far, right]), x & 255),
        z & 255,
    )


@helper
def sample(table: F32, x: float, z: float) -> float:
    """A repeating table between its entries. Its sides are powers of two."""
    left, near = np.floor(x), np.floor(z)
    s, t = x - left, z - near
    last_row, last_column = table.shape[0] - 1, table.shape[1] - 1
    i, j = np.uint64(int(left) & last_column), np.uint64(int(near) & last_row)
    k, m = np.uint64((int(left) + 1) & last_column), np.uint64((int(near) + 1) & last_row)
    return (table[j, i] * (1 - s) + table[j, k] * s) * (1 - t) + (table[m, i] * (1 - s) + table[m, k] * s) * t


@helper
def unit(value: float) -> float:
    """`value` as a float32 within 0 to 1."""
    return min(max(np.float32(value), np.float32(0)), np.float32(1))
