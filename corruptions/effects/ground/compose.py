"""Put a painted canvas into the scene.

Nothing here adds light. A gain on linear light is, very nearly, its root on sRGB values, so those are scaled
as they are.
"""

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.classes import SIDEWALK
from corruptions.core.colour import luminance
from corruptions.core.jit import helper, kernel
from corruptions.effects.ground.maps import read_row, stretched, unit
from corruptions.effects.ground.words import OPAQUE, U32, byte, mix, to_byte

Gains = tuple[float, float, float]

# Shadows are lit by the blue sky: the deepest have this much less red, and this much more blue.
_SKY_TINT = (np.float32(0.11), np.float32(0.16))
_DARKEST = 0.03


@helper
def _grade(words: U32, roots: F32, tips: F32, gains: Gains, saturation: float, out: U32) -> None:
    f = np.float32
    vivid, red_gain, green_gain, blue_gain = f(saturation), f(gains[0]), f(gains[1]), f(gains[2])
    for u in range(words.size):
        red, green, blue = byte(words[u], 0), byte(words[u], 1), byte(words[u], 2)
        grey = luminance(red, green, blue) * (f(1) - vivid)
        lit = roots[u] + (tips[u] - roots[u]) * unit(max(red, green) * f(1 / 128) - f(0.7))
        shade = f(1) - lit * lit
        red = (grey + vivid * red) * (lit * red_gain) * (f(1) - _SKY_TINT[0] * shade)
        green = (grey + vivid * green) * (lit * green_gain)
        blue = (grey + vivid * blue) * (lit * blue_gain) * (f(1) + _SKY_TINT[1] * shade)
        colour = to_byte(red + f(0.5)) | to_byte(green + f(0.5)) << 8 | to_byte(blue + f(0.5)) << 16
        out[u] = colour | (words[u] & OPAQUE)


@kernel
def _compose(
    image: U8,
    replaced: Mask,
    labels: U8,
    canvas: U32,
    light: F32,
    standing: tuple[float, float],
    gains: Gains,
    saturation: float,
) -> None:
    rows, columns = canvas.shape
    roots = np.empty(columns, np.float32)
    tips = np.empty(columns, np.float32)
    words = np.empty(columns, np.uint32)
    for v in range(rows):
        reach = (v - standing[0]) * standing[1]
        read_row(light, v - 0.1 * reach, rows, roots)
        read_row(light, v + 0.25 * reach, rows, tips)
        _grade(canvas[v], roots, tips, gains, saturation, words)
        pixels, classes, painted = image[v], labels[v], replaced[v]
        for u in range(columns):
            painted[u] = (classes[u] <= SIDEWALK) & (words[u] >= 128 << 24)
        for u in range(columns):
            if painted[u]:
                word, at = words[u], np.uint64(3 * u)
                green, blue = at + np.uint64(1), at + np.uint64(2)
                if word < OPAQUE:
                    old = np.int64(pixels[at]) | np.int64(pixels[green]) << 8 | np.int64(pixels[blue]) << 16
                    word = mix(old, word, np.int64(word) >> 24)
                pixels[at], pixels[green], pixels[blue] = word, word >> 8, word >> 16


def compose(
    image: U8,
    replaced: Mask,
    labels: U8,
    canvas: U32,
    light: F32,
    standing: tuple[float, float],
    gains: Gains,
    saturation: float,
) -> None:
    """Paint into `image`, and set `replaced`, wherever the canvas covers over half of a paved pixel.

    `light` is a coarse map, and it and `gains` are linear. `standing` has the horizon's row and the height of
    plants as a share of the camera's. Their bright parts are taken to be their tips, which take the light of
    the ground below them; that frays the edges of shadows.
    """
    red, green, blue = (float(exact.power(gain, 1 / 2.2)) for gain in gains)
    lit = stretched(np.sqrt(np.maximum(light, np.float32(_DARKEST))), canvas.shape[1])
    _compose(
        image.reshape(len(image), -1), replaced, labels, canvas, lit, standing, (red, green, blue), saturation
    )
