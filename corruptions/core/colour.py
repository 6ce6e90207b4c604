"""Between 8-bit sRGB and linear light, by lookup."""

from typing import Any

import numpy as np

from corruptions.core.arrays import F32, F64, U8
from corruptions.core.exact import power
from corruptions.core.jit import helper, kernel

Tint = tuple[float, float, float]  # Red, green and blue.


def _decode(encoded: F64) -> F64:
    return np.where(encoded <= 0.04045, encoded / 12.92, power((encoded + 0.055) / 1.055, 2.4))


# Five table steps to the darkest 8-bit step, so every byte survives the round trip.
ENCODE_STEPS = 16383
LINEAR_OF_BYTE: F32 = _decode(np.arange(256) / 255).astype(np.float32)
BYTE_OF_STEP: U8 = np.searchsorted(
    _decode((np.arange(255) + 0.5) / 255), np.arange(ENCODE_STEPS + 1) / ENCODE_STEPS
).astype(np.uint8)


@helper
def luminance(red: Any, green: Any, blue: Any) -> Any:
    """Rec. 709 luminance of linear light."""
    return np.float32(0.2126) * red + np.float32(0.7152) * green + np.float32(0.0722) * blue


@helper
def encode(light: Any) -> Any:
    """One linear value as an sRGB byte, clipped. For use in kernels."""
    step = np.float32(light) * np.float32(ENCODE_STEPS) + np.float32(0.5)
    return BYTE_OF_STEP[np.uint32(min(step, np.float32(ENCODE_STEPS)) if step > 0 else np.float32(0))]


@kernel
def _encode_all(light: F32) -> U8:
    out = np.empty(light.size, np.uint8)
    for i in range(light.size):
        out[i] = encode(light[i])
    return out


def to_linear(image: U8) -> F32:
    """The linear light, with 1.0 at white, of an `image` of sRGB bytes."""
    return LINEAR_OF_BYTE.take(image)


def to_srgb(light: F32) -> U8:
    """The sRGB bytes of linear `light`, which is clipped to between 0 and 1."""
    return _encode_all(np.ascontiguousarray(light, np.float32).reshape(-1)).reshape(light.shape)
