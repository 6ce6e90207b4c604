"""Hair, drawn as strokes over a shaded body.

A hair is finer than a pixel and a coat has millions, so none is in the mesh. Instead a share of the fragments
that show each grow one lock, in their own light, which nearer parts of the body hide.
"""

import math

import numpy as np

from corruptions.core.arrays import F32
from corruptions.core.jit import kernel
from corruptions.imaging.noise import hash_bits
from corruptions.render.fragments import SAMPLES
from corruptions.render.raster import I32

_LOCKS_DEEP = 2.2  # How many locks lie over a pixel, on average.
# A lock is thin at its tip, so many make a soft outline where a few opaque ones would make spikes.
_ROOT_OPACITY, _TIP_LOSS = np.float32(0.8), np.float32(0.72)
_DROOP, _WAVE = np.float32(0.45), np.float32(0.9)  # How far its tip has turned down, and to one side.


@kernel
def comb(spots: I32, roots: F32, focal_px: float, colour: F32, alpha: F32) -> None:
    """Draw locks into a patch. `roots` has rows of depth, `Surface.hair`, and the light."""
    rows, columns = alpha.shape
    depth = np.full((rows, columns), np.float32(1e9))
    for n in range(len(spots)):
        row, column = spots[n, 0] // SAMPLES, spots[n, 1]
        depth[row, column] = min(depth[row, column], roots[0, n])
    one, half, byte = np.float32(1), np.float32(0.5), np.float32(1 / 255)
    for n in range(len(spots) - 1, -1, -1):  # Upwards, since hair hangs over what is below it.
        z, bits = roots[0, n], hash_bits(0, spots[n, 1], spots[n, 0])
        scale = np.float32(focal_px) / z
        right, down, away = roots[1, n] * scale, -roots[2, n] * scale, roots[3, n]
        length = np.float32(math.sqrt(right * right + down * down))
        if length < 0.8 or (bits & 255) * byte * length > _LOCKS_DEEP / SAMPLES * spots[n, 3]:
            continue
        stray = (np.float32(bits >> 8 & 255) * byte - half) * half
        grizzle = roots[4, n]
        shade = one + (grizzle + grizzle) * (np.float32(bits >> 16 & 255) * byte - half)
        steps = int(length * (half + np.float32(bits >> 24) * byte)) + 1
        dx, dy, dz = (right + stray * down) / length, (down - stray * right) / length, away / length
        x = np.float32(spots[n, 1]) + stray
        y = (np.float32(spots[n, 0]) + half) / np.float32(SAMPLES) - half
        share, wave = one / np.float32(steps), _WAVE * (np.float32(bits >> 4 & 255) * byte - half) - stray
        z -= np.float32(0.02) + np.float32(0.3) * length / scale
        for step in range(steps):
            along = np.float32(step) * share
            x, y, z = x + dx + along * wave * dy, y + dy + along * (_DROOP - wave * dx), z + dz
            if not (0 <= x < columns - 1 and 0 <= y < rows - 1):
                break
            gain = shade * (one + grizzle * (along - np.float32(0.4)))
            opacity, i, j = _ROOT_OPACITY - _TIP_LOSS * along, np.uint32(x), np.uint32(y)
            s, t = x - np.float32(i), y - np.float32(j)
            for corner in range(4):
                row, column = np.uint32(j + (corner >> 1)), np.uint32(i + (corner & 1))
                if z < depth[row, column]:
                    cover = opacity * (s if corner & 1 else one - s) * (t if corner >> 1 else one - t)
                    alpha[row, column] += cover * (one - alpha[row, column])
                    for channel in range(3):
                        light = roots[5 + channel, n] * gain
                        colour[row, column, channel] += cover * (light - colour[row, column, channel])
