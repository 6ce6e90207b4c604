"""Put a painted canvas into the scene.

A gain on linear light is, very nearly, its root on sRGB values, so those are scaled as they are.
"""

from typing import NamedTuple

import numpy as np

from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.classes import SIDEWALK
from corruptions.core.colour import luminance
from corruptions.core.jit import kernel
from corruptions.effects.world.ground.fill import PLANT_STEP_M, Edge, Fill, Site
from corruptions.effects.world.ground.packing import U32, byte, mix, pack, packed
from corruptions.effects.world.ground.patterns import grain
from corruptions.effects.world.ground.rising import drops, own_car
from corruptions.effects.world.ground.view import View
from corruptions.imaging.filters import WithTaps, enlarge_row, resize_bytes
from corruptions.scene.scene import Frame

# Shadows are lit by the blue sky: the deepest have this much less red, and this much more blue.
_SKY_TINT = (np.float32(0.11), np.float32(0.16))
_DARKEST = 0.03
# A tall plant reaches out of the dark under a car: its least gain rises so much a metre, up to the second.
_REACHING = (np.float32(3.0), np.float32(0.55))
_CLEAR_M = np.float32(9)  # Farther under or above the surface than any plant reaches.
_COVER_M = 0.05  # How deep new ground lies, one unit inside its cover.
_THINNEST = 132  # In 256ths: new ground makes over half of every pixel that it is painted on.


class Grading(NamedTuple):
    gains: tuple[float, float, float]  # On sRGB values.
    saturation: float
    black: float  # The byte that the camera shows where there is no light.


class _Street(NamedTuple):
    """The band of the scene, by pixel."""

    labels: U8
    own_car: Mask
    depth_m: F32
    drops: F32  # By row.


@kernel
def _compose(
    image: U8,
    replaced: Mask,
    canvas: U32,
    street: _Street,
    maps: WithTaps,
    grains: F32,
    standing_m: float,
    edge: Edge,
    grading: Grading,
) -> None:
    f, (rows, columns), per_standing = np.float32, canvas.shape, np.float32(1 / max(standing_m, 0.01))
    vivid, black = f(grading.saturation), f(grading.black * grading.black)
    red_gain, green_gain, blue_gain = f(grading.gains[0]), f(grading.gains[1]), f(grading.gains[2])
    fraying, per_width, darkening = f(edge.fraying_m), f(1 / edge.width_m), f(edge.darkening)
    held, line = np.empty((2, 4, columns), np.float32), np.empty((4, columns), np.float32)
    sunk_m, cover_m, lit_low, lit_high = line[0], line[1], line[2], line[3]
    graded = np.empty(columns, np.uint32)
    for v in range(rows):
        row, rough, pixels, drop = canvas[v], grains[v & 127], image[v], street.drops[v]
        enlarge_row(maps, v, held, line)
        for u in range(columns):
            sunk = _CLEAR_M if street.labels[v, u] <= SIDEWALK else street.depth_m[v, u] * drop - sunk_m[u]
            sunk_m[u] = -_CLEAR_M if street.own_car[v, u] else sunk
        for u in range(columns):
            plant_m = byte(row[u], 3) * f(PLANT_STEP_M)
            tall = min(max(plant_m * per_standing - f(0.5), f(0)), f(1))
            gain = max(
                lit_low[u] + tall * (lit_high[u] - lit_low[u]), min(_REACHING[0] * plant_m, _REACHING[1])
            )
            deep_m = min(sunk_m[u] + plant_m, f(1) if plant_m > 0 else cover_m[u])
            deep_m += fraying * rough[u] * f(0.3)
            thick = min(max(deep_m * per_width, f(0)), f(1))
            red, green, blue = byte(row[u], 0), byte(row[u], 1), byte(row[u], 2)
            grey, shade = luminance(red, green, blue) * (f(1) - vivid), f(1) - min(gain * gain, f(1))
            gain, floor = gain * (f(1) - darkening * (f(1) - thick)), black * shade
            red = max(grey + vivid * red, f(0)) * gain * red_gain * (f(1) - _SKY_TINT[0] * shade)
            green = max(grey + vivid * green, f(0)) * gain * green_gain
            blue = max(grey + vivid * blue, f(0)) * gain * blue_gain * (f(1) + _SKY_TINT[1] * shade)
            colour = pack(
                np.sqrt(red * red + floor) + f(0.5),
                np.sqrt(green * green + floor) + f(0.5),
                np.sqrt(blue * blue + floor) + f(0.5),
            )
            opacity = np.int32(f(_THINNEST) + f(255 - _THINNEST) * thick) if deep_m > 0 else np.int32(0)
            graded[u] = colour | np.uint32(opacity) << 24
        for u in range(columns):
            old = pixels[3 * u] | pixels[3 * u + 1] << 8 | pixels[3 * u + 2] << 16
            share = np.uint32(graded[u] >> 24)
            graded[u], replaced[v, u] = mix(old, graded[u], share + (share >> 7)), share > 0
        for u in range(columns):
            pixels[3 * u], pixels[3 * u + 1], pixels[3 * u + 2] = graded[u], graded[u] >> 8, graded[u] >> 16


def compose(
    site: Site, view: View, fill: Fill, pixels: U8, level_m: F32, light: F32, grading: Grading
) -> Frame:
    """Paint wherever the scene lies under the new ground or its plants.

    `level_m` is how far the surface lies below the camera. It and `light` are on the site's grid.
    """
    scene, band = site.scene, site.band
    image, replaced, lit = (
        scene.image.copy(),
        np.zeros(scene.shape, np.bool_),
        np.sqrt(np.maximum(light, _DARKEST)),
    )
    # A plant takes the light of the ground that it grows from, which shows lower the taller it is.
    rows, reach = np.arange(len(lit)), site.grid.dips()[:, 0] * (0.5 * fill.standing_m / view.camera.height_m)
    low, high = (lit[np.clip(rows + 0.5 + side * reach, 0, rows[-1]).astype(np.int64)] for side in (-1, 1))
    _compose(
        image[band].reshape(view.shape[0], -1),
        replaced[band],
        packed(resize_bytes(pixels, view.shape)),
        _Street(scene.labels[band], own_car(scene, band).copy(), scene.depth[band], drops(scene, band)),
        view.stretched(level_m, site.cover * _COVER_M, low, high),
        grain(view.shape[1]),
        fill.standing_m,
        fill.edge,
        grading,
    )
    return Frame(image=image, labels=scene.labels, invalid=replaced)
