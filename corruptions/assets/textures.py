"""A user's picture of ground, prepared for painting."""

from functools import cached_property

import numpy as np

from corruptions.core.arrays import REFERENCE_HEIGHT, REFERENCE_WIDTH, U8
from corruptions.core.colour import to_linear, to_srgb
from corruptions.core.filters import resize

_TILE_PX = 1024


def _resized(picture: U8, shape: tuple[int, int]) -> U8:
    """Resample in linear light, one channel at a time to spare memory. Alpha becomes opaque."""
    if picture.shape[:2] == shape:
        return picture
    # Whole steps first, where a photograph is so large that its floats would not fit in memory.
    picture = picture[
        :: max(picture.shape[0] // (2 * shape[0]), 1), :: max(picture.shape[1] // (2 * shape[1]), 1)
    ]
    channels = [to_srgb(resize(to_linear(picture[..., c]), shape)) for c in range(3)]
    return np.stack([*channels, np.full(shape, 255, np.uint8)], axis=-1)


class Texture:
    """An RGBA picture whose alpha is ignored."""

    def __init__(self, picture: U8) -> None:
        rows, columns = picture.shape[:2]
        shrink = min(max(REFERENCE_HEIGHT / rows, REFERENCE_WIDTH / columns), 1.0)
        # As it was given, but no larger than it takes to fill a Cityscapes frame.
        self.upright = _resized(picture, (max(round(rows * shrink), 1), max(round(columns * shrink), 1)))

    @cached_property
    def levels(self) -> tuple[U8, ...]:
        """Ever smaller copies for ever farther ground. Rows shrink twice as fast as columns, as in perspective."""
        levels = [_resized(self.upright, (_TILE_PX, _TILE_PX))]
        for level in range(1, _TILE_PX.bit_length()):
            levels.append(_resized(levels[-1], (_TILE_PX >> level, _TILE_PX >> (level // 2))))
        return tuple(levels)
