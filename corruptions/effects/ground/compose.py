"""Put a painted canvas into the scene."""

import numpy as np

from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.classes import SIDEWALK
from corruptions.core.colour import LINEAR_OF_BYTE, encode, luminance
from corruptions.core.jit import kernel
from corruptions.effects.ground.view import U32

# What reaches the ground in full shadow, as a share of the light outside it: the blue sky's.
_SKYLIGHT = (0.02, 0.04, 0.085)


@kernel
def compose(
    image: U8,
    replaced: Mask,
    labels: U8,
    canvas: U32,
    light: F32,
    standing: tuple[float, float],
    gain: float,
    saturation: float,
) -> None:
    """Paint into `image`, and set `replaced`, wherever the canvas covers over half of a paved pixel.

    `standing` has the horizon's row and the height of plants as a share of the camera's. Their bright parts are
    taken to be their tips, which take the light of the ground below them; that frays the edges of shadows.
    """
    one, exposure, vivid = np.float32(1), np.float32(gain), np.float32(saturation)
    for v in range(canvas.shape[0]):
        reach = min(int((v - standing[0]) * standing[1] * 0.7), len(light) - 1 - v, 2 * v)
        for u in range(canvas.shape[1]):
            word = canvas[v, u]
            if labels[v, u] > SIDEWALK or word >> 24 < 128:
                continue
            red = LINEAR_OF_BYTE[word & 255]
            green = LINEAR_OF_BYTE[(word >> 8) & 255]
            blue = LINEAR_OF_BYTE[(word >> 16) & 255]
            grey = luminance(red, green, blue) * (one - vivid)
            brightest = np.int64(max(word & 255, (word >> 8) & 255))
            lit = light[np.uint64(v + (reach * (brightest - 128) >> 8)), u] * exposure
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
