"""Pixels of four bytes as one number each, which lets a loop treat all their channels at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import U8
from corruptions.core.jit import helper

U32 = NDArray[np.uint32]
_EVEN_BYTES = 0x00FF00FF


def packed(pixels: U8) -> U32:
    """A view with the first byte lowest."""
    return pixels.view("<u4")[..., 0]


@helper
def byte(pixel: Any, place: int) -> Any:
    return np.float32(np.int32((pixel >> (8 * place)) & 255))


@helper
def pack(red: Any, green: Any, blue: Any) -> Any:
    low, high = np.float32(0), np.float32(255)
    first, second = np.int32(min(max(red, low), high)), np.int32(min(max(green, low), high))
    return np.uint32(first | second << 8 | np.int32(min(max(blue, low), high)) << 16)


@helper
def mix(first: Any, second: Any, share: Any) -> Any:
    """Blend each byte of two pixels by `share` 256ths of the second, two bytes to a multiplication."""
    w = np.uint32  # Every step is cut to 32 bits, or vectors would hold half as many.
    a, b = w(first & _EVEN_BYTES), w(second & _EVEN_BYTES)
    c, d = w((w(first) >> 8) & _EVEN_BYTES), w((w(second) >> 8) & _EVEN_BYTES)
    even = w(w(a << 8) + w(w(b - a) * w(share)) + w(0x00800080))
    odd = w(w(c << 8) + w(w(d - c) * w(share)) + w(0x00800080))
    return w(w((even >> 8) & _EVEN_BYTES) | w(odd & (_EVEN_BYTES << 8)))
