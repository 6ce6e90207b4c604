"""Put a painted canvas into the scene."""

import numpy as np

from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.classes import SIDEWALK
from corruptions.core.colour import LINEAR_OF_BYTE, encode, luminance
from corruptions.core.jit import kernel
from corruptions.effects.ground.view import U32

# What reaches the ground in full shadow, as a share of the light outside it: the blue sky's.
_SKYLIGHT = (0.035, 0.05, 0.08)


@kernel
def compose(
    image: U8, replaced: Mask, labels: U8, canvas: U32, light: F32, gain: float, saturation: float
) -> None:
    """Paint into `image`, and set `replaced`, wherever the canvas covers over half of a paved pixel."""
    one, exposure, vivid = np.float32(1), np.float32(gain), np.float32(saturation)
    for v in range(canvas.shape[0]):
        for u in range(canvas.shape[1]):
            word = canvas[v, u]
            if labels[v, u] > SIDEWALK or word >> 24 < 128:
                continue
            red = LINEAR_OF_BYTE[word & 255]
            green = LINEAR_OF_BYTE[(word >> 8) & 255]
            blue = LINEAR_OF_BYTE[(word >> 16) & 255]
            grey = luminance(red, green, blue) * (one - vivid)
            lit = light[v, u] * exposure
            shaded = exposure - lit
            red = (grey + vivid * red) * (lit + shaded * np.float32(_SKYLIGHT[0]))
            green = (grey + vivid * green) * (lit + shaded * np.float32(_SKYLIGHT[1]))
            blue = (grey + vivid * blue) * (lit + shaded * np.float32(_SKYLIGHT[2]))
            if word >> 24 < 255:
                through = one - np.float32(word >> 24) / np.float32(255)
                red += through * (LINEAR_OF_BYTE[image[v, u, 0]] - red)
                green += through * (LINEAR_OF_BYTE[image[v, u, 1]] - green)
                blue += through * (LINEAR_OF_BYTE[image[v, u, 2]] - blue)
            image[v, u, 0], image[v, u, 1], image[v, u, 2] = encode(red), encode(green), encode(blue)
            replaced[v, u] = True
