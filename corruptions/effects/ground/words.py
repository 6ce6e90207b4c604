"""Pixels as 32-bit words: sRGB red, green and blue from the lowest byte up, then coverage.

One multiplication of a word blends two channels, and one vector instruction takes eight words.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from corruptions.core.arrays import U8
from corruptions.core.jit import helper, kernel

U32 = NDArray[np.uint32]

OPAQUE = 0xFF000000
BLOCK = 8  # The words that `lay_block` takes at once.
_EVEN, _ODD, _HALVES = 0x00FF00FF, 0xFF00FF00, 0x00800080


def pack(channels: U8) -> U32:
    """(rows, columns, 4) bytes as words."""
    return np.ascontiguousarray(channels).view("<u4")[..., 0]


def unpack(words: U32) -> U8:
    return words[..., None].view(np.uint8)


@helper
def byte(word: Any, place: int) -> Any:
    """One of a word's bytes, as a float32."""
    return np.float32(np.int32((word >> (8 * place)) & 255))


@helper
def to_byte(value: Any) -> Any:
    """A float32, clipped and rounded down."""
    return np.int32(min(max(value, np.float32(0)), np.float32(255)))


@helper
def mix(first: Any, second: Any, share: Any) -> Any:
    """Blend each byte of two words, by `share` 256ths of the second."""
    w = np.uint32  # Every step is cut to 32 bits, or vectors would hold half as many.
    a, b, c, d = w(first & _EVEN), w(second & _EVEN), w((w(first) >> 8) & _EVEN), w((w(second) >> 8) & _EVEN)
    even = w(w(a << 8) + w(w(b - a) * w(share)) + w(_HALVES))
    odd = w(w(c << 8) + w(w(d - c) * w(share)) + w(_HALVES))
    return w(w((even >> 8) & _EVEN) | w(odd & _ODD))


@helper
def mean(a: Any, b: Any) -> Any:
    """Each byte's mean, rounded up."""
    return np.uint32((a | b) - (((a ^ b) >> 1) & 0x7F7F7F7F))


@kernel
def widened(words: U32, columns: int) -> U32:
    """Words of a `narrowed` view, at the full number of columns."""
    out = np.empty((len(words), columns), np.uint32)
    for v in range(len(words)):
        source, target = words[v], out[v]
        target[columns - 1] = target[max(columns - 2, 0)] = source[source.size - 1]
        for u in range(source.size - 1):
            target[2 * u], target[2 * u + 1] = source[u], mean(source[u], source[u + 1])
    return out


@intrinsic
def lay_block(_: Any, target: Any, to: Any, source: Any, start: Any, red_blue: Any, green: Any) -> Any:
    """In a kernel, lay `BLOCK` premultiplied words from `source[start]` over those from `target[to]`.

    Tints are in 256ths, up to 256, with blue's shifted up by 16 bits. The greater coverage stays.
    This is spelt out in vectors because the compiler leaves so short a loop scalar.
    """

    def emit(context: Any, b: Any, signature: Any, values: Any) -> None:
        words, halves = ir.VectorType(ir.IntType(32), BLOCK), ir.VectorType(ir.IntType(16), 2 * BLOCK)

        def address(n: int) -> Any:
            data = context.make_array(signature.args[n])(context, b, values[n]).data
            return b.bitcast(b.gep(data, [values[n + 1]]), words.as_pointer())

        def repeated(value: Any) -> Any:
            first = b.insert_element(words(None), value, ir.IntType(32)(0))
            return b.bitcast(b.shuffle_vector(first, first, words(None)), halves)

        over, under = b.load(address(2), align=4), b.load(address(0), align=4)
        alpha = b.lshr(over, words(24))
        clear = b.sub(halves(256), b.bitcast(b.or_(alpha, b.shl(alpha, words(16))), halves))
        a, c = b.bitcast(over, halves), b.bitcast(under, halves)
        even = b.add(b.mul(b.and_(a, halves(255)), repeated(values[4])), b.mul(b.and_(c, halves(255)), clear))
        odd = b.add(b.mul(b.lshr(a, halves(8)), repeated(values[5])), b.mul(b.lshr(c, halves(8)), clear))
        colour = b.or_(
            b.bitcast(b.lshr(even, halves(8)), words), b.and_(b.bitcast(odd, words), words(0xFF00))
        )
        coverage = b.and_(b.select(b.icmp_unsigned(">", over, under), over, under), words(OPAQUE))
        b.store(b.or_(colour, coverage), address(0), align=4)

    return types.void(target, types.intp, source, types.intp, types.uint32, types.uint32), emit
