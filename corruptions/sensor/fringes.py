"""The specks of false colour that demosaicing leaves along sharp edges.

Each photosite sees one colour, so red and blue are guessed wrongly where the light changes from one to the
next. Which way depends on where the edge falls in the mosaic, and the noise's pattern stands in for that.
"""

import numpy as np

from corruptions.core.arrays import F32
from corruptions.core.jit import kernel
from corruptions.sensor.noise import TILE_PX, noise_tile
from corruptions.sensor.sensor import Sensor

# Turns `Sensor.fringing` into the deviation of red and blue at an edge from black to white. With it, the
# estimate finds about as much fringing on new edges as on the photograph's.
_DEVIATION_PER_FRINGING = 1.1
_DARKEST = np.float32(0.02)  # Steps between darker lights than this are lost in the black level.


@kernel
def _speckle(light: F32, corner: tuple[int, int], weights: F32, pattern: F32, strength: np.float32) -> None:
    rows, columns = weights.shape
    for v in range(1, rows - 1):
        y = corner[1] + v
        row, above, below, noise = light[y], light[y - 1, 1], light[y + 1, 1], pattern[v % TILE_PX]
        for u in range(1, columns - 1):
            if weights[v, u] > 0:
                x = corner[0] + u
                left, right = row[1, x - 1], row[1, x + 1]
                steps = abs(right - left) + abs(below[x] - above[x])
                contrast = steps / (abs(left + right + above[x] + below[x]) * np.float32(0.5) + _DARKEST)
                amount = strength * min(contrast, np.float32(1)) * weights[v, u]
                for c in (0, 2):
                    speck = noise[c, u % TILE_PX] - noise[1, u % TILE_PX]
                    row[c, x] *= max(np.float32(1) + amount * speck, np.float32(0))


def add_fringes(light: F32, corner: tuple[int, int], weights: F32, sensor: Sensor) -> None:
    """Speckle the edges in a film's `light`, as far as `weights`, from its (column, row) `corner` on, say."""
    if sensor.fringing:
        strength = np.float32(_DEVIATION_PER_FRINGING * sensor.fringing)
        _speckle(light, corner, weights, noise_tile(), strength)
