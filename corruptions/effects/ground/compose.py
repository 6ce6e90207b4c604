"""Put a painted canvas into the scene."""

import numpy as np

from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.classes import SIDEWALK
from corruptions.core.colour import LINEAR_OF_BYTE, encode, luminance
from corruptions.core.jit import kernel
from corruptions.effects.ground.view import U32

# Shadows are lit by the blue sky: the deepest have this much less red, and this much more blue.
_SKY_TINT = (0.26, 0.42)
_DARKEST = 0.03


@kernel
def compose(
    image: U8,
    replaced: Mask,
    labels: U8,
    canvas: U32,
    light: F32,
    standing: tuple[float, float],
    gains: tuple[float, float, float],
    saturation: float,
) -> None:
    """Paint into `image`, and set `replaced`, wherever the canvas covers over half of a paved pixel.

    `standing` has the horizon's row and the height of plants as a share of the camera's. Their bright parts are
    taken to be their tips, which take the light of the ground below them; that frays the edges of shadows.
    """
    one, vivid = np.float32(1), np.float32(saturation)
    red_gain, green_gain, blue_gain = np.float32(gains[0]), np.float32(gains[1]), np.float32(gains[2])
    for v in range(canvas.shape[0]):
        reach = min(int((v - standing[0]) * standing[1] * 0.7), len(light) - 1 - v, v)
        for u in range(canvas.shape[1]):
            word = canvas[v, u]
            if labels[v, u] > SIDEWALK or word >> 24 < 128:
                continue
            red = LINEAR_OF_BYTE[word & 255]
            green = LINEAR_OF_BYTE[(word >> 8) & 255]
            blue = LINEAR_OF_BYTE[(word >> 16) & 255]
            grey = luminance(red, green, blue) * (one - vivid)
            brightest = np.int64(max(word & 255, (word >> 8) & 255))
            lit = max(light[np.uint64(v + (reach * (brightest - 160) >> 8)), u], np.float32(_DARKEST))
            tint = (one - lit) * lit
            red = (grey + vivid * red) * (lit - np.float32(_SKY_TINT[0]) * tint) * red_gain
            green = (grey + vivid * green) * lit * green_gain
            blue = (grey + vivid * blue) * (lit + np.float32(_SKY_TINT[1]) * tint) * blue_gain
            if word >> 24 < 255:
                through = one - np.float32(word >> 24) / np.float32(255)
                red += through * (LINEAR_OF_BYTE[image[v, u, 0]] - red)
                green += through * (LINEAR_OF_BYTE[image[v, u, 1]] - green)
                blue += through * (LINEAR_OF_BYTE[image[v, u, 2]] - blue)
            image[v, u, 0], image[v, u, 1], image[v, u, 2] = encode(red), encode(green), encode(blue)
            replaced[v, u] = True
