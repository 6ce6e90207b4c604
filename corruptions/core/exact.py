"""Elementary functions that give the same bits on every CPU.

The `exp`, `log`, `power` and trigonometry of NumPy and of the C library differ in their last bits between
instruction sets and versions. These use only + - * /, square roots and exponent shifts, which IEEE 754
fixes. Each takes scalars or arrays from Python and scalars inside a kernel, and computes in float64 to
about 1e-12. In a hot loop, fill a lookup table with them instead.
"""

import math
from typing import Any

import numpy as np
from numba.extending import overload

from corruptions.core.jit import helper

PI = math.pi
TAU = math.tau
_LN2 = 0.6931471805599453


def _wide(x: Any) -> Any:
    return np.asarray(x, np.float64)[()]  # NumPy 1's `float64` would make a scalar of a one-element array.


@overload(_wide)
def _wide_in_kernels(x: Any) -> Any:
    def scalar(x: Any) -> Any:
        return np.float64(x)

    return scalar


def _frexp(x: Any) -> Any:
    return np.frexp(x)


@overload(_frexp)
def _frexp_in_kernels(x: Any) -> Any:
    def scalar(x: Any) -> Any:
        return math.frexp(x)

    return scalar


@helper
def exp(x: Any) -> Any:
    """The exponential of `x`, which is clamped to [-700, 700]."""
    y = np.minimum(np.maximum(_wide(x), -700.0), 700.0)
    twos = np.floor(y / _LN2 + 0.5)
    rest = y - twos * _LN2
    total = 1.0 + rest * (1.0 / 11.0)
    for n in range(10, 0, -1):
        total = 1.0 + total * rest * (1.0 / n)
    return np.ldexp(total, np.int32(twos))


@helper
def log(x: Any) -> Any:
    """The natural logarithm of `x`, which is raised to at least 1e-300."""
    mantissa, twos = _frexp(np.maximum(_wide(x), 1e-300))
    low = (mantissa < 0.7071067811865476) * 1.0
    mantissa = mantissa * (1.0 + low)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    total = s * 0.0
    for n in range(17, 0, -2):
        total = 1.0 / n + total * s * s
    return 2.0 * s * total + (twos - low) * _LN2


@helper
def power(x: Any, y: Any) -> Any:
    """The `y`th power of a positive `x`, and 0 for any other."""
    return exp(_wide(y) * log(x)) * (x > 0)


@helper
def sin(x: Any) -> Any:
    """The sine of `x`, in radians."""
    half_turns = np.floor(_wide(x) / PI + 0.5)
    rest = _wide(x) - half_turns * PI
    total = 1.0 + rest * 0.0
    for n in range(18, 0, -2):
        total = 1.0 - total * rest * rest * (1.0 / (n * (n + 1)))
    odd = half_turns - 2.0 * np.floor(half_turns * 0.5)
    return rest * total * (1.0 - 2.0 * odd)


@helper
def cos(x: Any) -> Any:
    """The cosine of `x`, in radians."""
    return sin(_wide(x) + PI / 2)


@helper
def tan(x: Any) -> Any:
    """The tangent of `x`, in radians."""
    return sin(x) / cos(x)


@helper
def atan2(y: Any, x: Any) -> Any:
    """The angle of the point (`x`, `y`) in [-pi, pi]; 0 at the origin."""
    across, up = np.abs(_wide(x)), np.abs(_wide(y))
    t = up / (np.sqrt(across * across + up * up) + across + 1e-300)
    for _ in range(2):  # Each step halves the angle, so the series converges fast.
        t = t / (1.0 + np.sqrt(1.0 + t * t))
    total = t * 0.0
    for n in range(17, 0, -2):
        total = 1.0 / n - total * t * t
    angle = 8.0 * t * total
    angle = angle + (x < 0) * (PI - 2.0 * angle)
    return angle * (1.0 - 2.0 * (y < 0))


@helper
def clamp(x: Any, low: float, high: float) -> Any:
    """The value from `low` to `high` that is nearest to `x`."""
    return np.minimum(np.maximum(x, low), high)


@helper
def smoothstep(low: float, high: float, x: Any) -> Any:
    """A smooth cubic of `x` that is 0 up to `low`, and 1 from `high` on."""
    t = clamp((x - low) / (high - low), 0.0, 1.0)
    return t * t * (3.0 - 2.0 * t)
