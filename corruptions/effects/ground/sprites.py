"""Pictures of clumps at every size at which they are drawn, kept as the short runs of words that show."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corruptions.core import exact
from corruptions.core.arrays import F32, F64, I64
from corruptions.core.colour import encode
from corruptions.core.jit import helper, kernel
from corruptions.effects.ground.clumps import PX_PER_M
from corruptions.effects.ground.words import BLOCK, U32, lay_block

I32 = NDArray[np.int32]

# Pixels per metre, largest first. Plants differ in size by more than these steps do.
SCALES: F64 = PX_PER_M * exact.power(2.0, -np.arange(17) / 4)
_FAINTEST = 0.02  # Less coverage than this starts no block.


class Atlas(NamedTuple):
    """Sprite `clump * len(SCALES) + size` has the blocks from `starts[sprite]` to the next start."""

    words: U32  # `BLOCK` premultiplied words for each block.
    places: NDArray[np.int16]  # Each block's row and first column, from the foot; rows are in order.
    starts: I64
    heights: I64  # How many rows each clump rises above its foot, at the largest size.


@helper
def _overlap(cell: int, start: float, stop: float) -> np.float32:
    return np.float32((min(cell + 1.0, stop) - max(float(cell), start)) / (stop - start))


@kernel
def _shrunk(picture: F32, step: float) -> F32:
    """The means over squares that are `step` pixels wide."""
    rows, columns = picture.shape[0], picture.shape[1]
    out = np.zeros((int(rows / step) + 1, int(columns / step) + 1, 4), np.float32)
    flat, line = picture.reshape(rows, -1), np.empty(4 * columns, np.float32)
    for v in range(len(out)):
        line[:] = 0
        for row in range(int(v * step), min(int((v + 1) * step) + 1, rows)):
            weight, source = _overlap(row, v * step, (v + 1) * step), flat[row]
            for i in range(line.size):
                line[i] += weight * source[i]
        for u in range(out.shape[1]):
            for column in range(int(u * step), min(int((u + 1) * step) + 1, columns)):
                if line[np.uint64(4 * column + 3)]:
                    weight = _overlap(column, u * step, (u + 1) * step)
                    for c in range(4):
                        out[v, u, c] += weight * line[np.uint64(4 * column + c)]
    return out


@kernel
def _blocks(picture: F32, foot_v: int, foot_u: int) -> tuple[U32, NDArray[np.int16]]:
    rows, columns, _ = picture.shape
    most = rows * (columns // BLOCK + 1)
    words, places, count = np.empty(most * BLOCK, np.uint32), np.empty((most, 2), np.int16), 0
    for v in range(rows):
        start = 0
        while start < columns:
            if picture[v, start, 3] < _FAINTEST:
                start += 1
                continue
            for k in range(BLOCK):
                u = start + k
                alpha = min(int(picture[v, u, 3] * 255 + 0.5), 255) if u < columns else 0
                word = alpha << 24
                if alpha:
                    straight = np.float32(1) / picture[v, u, 3]
                    for c in range(3):
                        word |= (int(encode(picture[v, u, c] * straight)) * alpha // 255) << (8 * c)
                words[count * BLOCK + k] = word
            places[count, 0], places[count, 1] = v - foot_v, start - foot_u
            start, count = start + BLOCK, count + 1
    return words[: count * BLOCK].copy(), places[:count].copy()


def build_atlas(photographs: Iterable[tuple[F32, tuple[float, float]]]) -> Atlas:
    """From each clump's picture at the largest size, and its foot there."""
    sprites, heights = [], []
    for largest, foot in photographs:
        pictures = [largest]
        for size, step in enumerate((SCALES[0] / SCALES).tolist()):
            if size:  # From a picture two to four times as large: as sharp, and far quicker.
                source = max(size // 4 - 1, 0) * 4
                pictures.append(_shrunk(pictures[source], float(SCALES[source] / SCALES[size])))
            sprites.append(_blocks(pictures[size], round(foot[0] / step), round(foot[1] / step)))
        heights.append(round(foot[0]))
    words, places = zip(*sprites, strict=True)
    starts = np.cumsum([0, *map(len, places)], dtype=np.int64)
    return Atlas(np.concatenate(words), np.concatenate(places), starts, np.array(heights, np.int64))


@kernel
def _draw(canvas: U32, stamps: I32, order: I64, atlas: Atlas) -> None:
    words, places, starts, _ = atlas
    rows, columns = canvas.shape
    flat, edge = canvas.reshape(-1), np.zeros(BLOCK, np.uint32)
    for i in order:
        foot_v, foot_u, sprite = stamps[i, 0], stamps[i, 1], stamps[i, 2]
        red_blue, green = stamps[i, 3], stamps[i, 4]
        for block in range(np.uint64(starts[sprite]), np.uint64(starts[sprite + 1])):
            v, u, source = foot_v + places[block, 0], foot_u + places[block, 1], np.int64(block) * BLOCK
            if v >= rows:
                break
            if v < 0:
                continue
            if 0 <= u <= columns - BLOCK:
                lay_block(flat, v * columns + u, words, source, red_blue, green)
            elif -BLOCK < u < columns:  # It hangs over a side.
                for column in range(max(u, 0), min(u + BLOCK, columns)):
                    edge[column - u] = canvas[v, column]
                lay_block(edge, 0, words, source, red_blue, green)
                for column in range(max(u, 0), min(u + BLOCK, columns)):
                    canvas[v, column] = edge[column - u]


def draw_sprites(canvas: U32, stamps: I32, atlas: Atlas) -> None:
    """Draw from far to near. Coverage is the greatest of any sprite's, so more clumps never cover less.

    A stamp has its foot's row and column, its sprite, and the two tints of `lay_block`.
    """
    # Within a row the order is scrambled, or clumps would all overlap one way, like roof tiles.
    order = np.lexsort(((stamps[:, 1] * 157).astype(np.uint8), stamps[:, 0].astype(np.int16)))
    _draw(canvas, stamps, order, atlas)
