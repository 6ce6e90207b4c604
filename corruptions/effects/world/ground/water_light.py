"""The light from water: the street mirrored in it, what comes up from its bed, and foam.

Each point of the street is mirrored about the water's level at its own depth. What the camera did not see
cannot be mirrored: undersides are missing, and what lies above the frame fades into sky.
"""

from typing import Any

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, U8
from corruptions.core.jit import helper, kernel
from corruptions.effects.world.ground.fill import Site
from corruptions.effects.world.ground.packing import U32, byte, mix, pack, packed
from corruptions.effects.world.ground.patterns import grain
from corruptions.effects.world.ground.view import View
from corruptions.imaging.filters import WithTaps, enlarge_row, resize_nearest

BED_TEXELS = 512
_BED_M = 2.2  # The side of the tile of caustics and foam.
_MIRROR_STEP = 2  # The mirror image has one pixel for so many of the water's, each way.
_RAGGED_SHARE = 0.015  # Rectification leaves streaks in the top rows of a Cityscapes frame.
_SKY = 0xFFEBD2  # A pale blue, with red lowest.
_FOAM_SHADE = (np.float32(1.0), np.float32(0.62), np.float32(0.52))  # Its hollows are the water's colour.


@kernel
def _mirror(image: U8, waterlines: F32, horizon: float, top: int, out: U32) -> None:
    """Flip each pixel about its waterline's row, into the rows from `top` down. Later pixels are nearer."""
    ragged = int(_RAGGED_SHARE * len(image))
    for row in range(len(out)):  # Gaps, where something was hidden, show the street as if it were far away.
        source = int(2 * horizon) - top - row
        line, sky = (
            image[min(max(source, ragged), len(image) - 1)],
            min(max(-1024 * source // len(image), 0), 256),
        )
        for u in range(out.shape[1]):
            out[row, u] = mix(line[u, 0] | line[u, 1] << 8 | line[u, 2] << 16, _SKY, sky)
    for v in range(ragged, len(image)):
        for u in range(out.shape[1]):
            row = int(2 * waterlines[v, u]) - v - top
            if waterlines[v, u] > v + 1 and 0 < row < len(out):
                out[row, u] = out[row - 1, u] = image[v, u, 0] | image[v, u, 1] << 8 | image[v, u, 2] << 16


def _mirrored(site: Site, view: View) -> U32:
    """What still water would show in the view and some way below it, at `_MIRROR_STEP` times fewer pixels."""
    scene, small = site.scene, view.shrunk(_MIRROR_STEP, _MIRROR_STEP)
    camera, per_row = small.camera, small.shape[0] / (site.band.stop - site.band.start)
    shape, top = (max(round(scene.shape[0] * per_row), 1), small.shape[1]), round(site.band.start * per_row)
    waterlines = top + camera.project(0.0, site.depth_m, resize_nearest(scene.depth, shape))[1]
    out = np.empty((small.shape[0] * 4 // 3, shape[1]), np.uint32)
    _mirror(resize_nearest(scene.image, shape), waterlines, top + camera.horizon_v, top, out)
    return out


@helper
def _share(value: Any) -> Any:
    return min(max(value, np.float32(0)), np.float32(1))


@helper
def _channel(own: Any, through: Any, mirrored: Any, foam: Any, white: Any) -> Any:
    """A channel's light as a byte. The root is bent to lie within a few steps of sRGB."""
    water = own * own * through + mirrored
    root = np.sqrt(_share(water + foam * (white - water)))
    return root * (np.float32(288) - np.float32(33) * root)


@kernel
def _shade(
    facets: U32,
    maps: tuple[WithTaps, WithTaps],
    lines: F32,
    mirror: U32,
    palette: U32,
    bed: U32,
    grains: F32,
    optics: tuple[float, float, float],
) -> None:
    """Each row of `lines` has the sine of the viewing angle, and the bed's row, first column and step.

    `optics` has the focal lengths and the reflectance.
    """
    f, columns = np.float32, facets.shape[1]
    held, line = np.empty((4, 4, columns), np.float32), np.empty((5, columns), np.float32)
    swell, steep, depth, froth, clarity = line[0], line[1], line[2], line[3], line[4]
    sway, swing, reflectance = f(optics[0]), f(optics[1] / _MIRROR_STEP), f(optics[2])
    last_row, last_column = f(len(mirror) - 1), f(mirror.shape[1] - 1)
    places, found = np.empty((5, columns), np.uint32), np.empty((5, columns), np.uint32)
    above = np.zeros(columns, np.float32)  # The row of the mirror that the last row of water showed.
    facing, crests = np.empty(columns, np.float32), np.empty(columns, np.float32)
    mirror_texels, bed_texels = mirror.ravel(), bed.ravel()
    for v in range(len(facets)):
        enlarge_row(maps[0], v, held[:2], line[:4])
        enlarge_row(maps[1], v, held[2:], line[4:])
        row, bubbles = facets[v], grains[v & 127]
        dip, bed_row, bed_column, bed_step = lines[v, 0], lines[v, 1], lines[v, 2], lines[v, 3]
        for u in range(columns):  # Where each pixel looks: into the mirror, at the bed, and how deep.
            across = steep[u] * (byte(row[u], 0) - f(128))
            away = steep[u] * (byte(row[u], 1) - f(128)) + swell[u]
            crest, column = byte(row[u], 2) * f(1 / 128) - f(1), f(np.int32(u))
            tilt = max(away, f(-0.45) * dip)  # A facet that turns farther would mirror other waves.
            y = min(max(f(v / _MIRROR_STEP) + tilt * swing, f(0)), last_row)
            x = (column - across * sway * (f(1.5) * dip + f(0.05))) * f(1 / _MIRROR_STEP)
            left, third = np.int32(min(max(x, f(0)), last_column)), (above[u] - y) * f(1 / 3)
            places[0, u] = np.int32(y) * mirror.shape[1] + left  # A ripple mirrors all that lies between.
            places[3, u] = np.int32(y + third) * mirror.shape[1] + left
            places[4, u], above[u] = np.int32(y + third + third) * mirror.shape[1] + left, y
            i = np.int32(bed_column + column * bed_step + across * f(28))
            j = np.int32(bed_row + away * f(28) + crest * f(14))
            places[1, u] = (j & (BED_TEXELS - 1)) * BED_TEXELS + (i & (BED_TEXELS - 1))
            places[2, u] = np.int32(f(255) * _share(depth[u] + f(1.3) * away - f(0.15) * crest))
            facing[u], crests[u] = dip + tilt, crest
        for u in range(columns):
            found[0, u], found[1, u] = mirror_texels[places[0, u]], bed_texels[places[1, u]]
            found[2, u], found[3, u] = mirror_texels[places[3, u]], mirror_texels[places[4, u]]
            found[4, u] = palette[places[2, u]]
        for u in range(columns):
            seen = mix(found[0, u], mix(found[2, u], found[3, u], 128), 171)
            own, lace, amount = found[4, u], found[1, u], froth[u]
            grazing = f(1) - _share(facing[u])
            squared = grazing * grazing  # Schlick's fifth power is eased, for pale water's sake.
            fresnel = reflectance * (f(0.02) + f(0.98) * squared * squared)
            focus = clarity[u] * _share(f(8) * dip - f(0.16)) * (byte(lace, 0) * f(1 / 64) - f(1))
            open_sky = min(f(0.5) + byte(seen, 1) * f(1.5 / 255), f(1.1))  # What is mirrored also shades it.
            through = (f(1) - fresnel) * (f(1) + focus) * open_sky * f(1 / 255 / 255)
            gain = fresnel * f(1 / 255 / 255) * (f(0.7) + byte(seen, 2) * f(0.7 / 255))  # White was clipped.
            thickness = (
                byte(lace, 1) * f(1 / 255) + amount + f(0.2) * crests[u] + f(0.045) * bubbles[u] - f(1)
            )
            foam = (f(0.1) * _share(amount) + f(0.9) * _share(thickness * f(2.8))) * _share(amount * f(8))
            lumpy = (byte(lace, 2) - byte(lace, 1)) * f(1 / 330) - f(0.04) * bubbles[u]
            hollow = f(0.7) * _share(f(0.52) + f(1.5) * (facing[u] - dip) + lumpy - f(0.4) * thickness)
            red, green, blue = byte(seen, 0), byte(seen, 1), byte(seen, 2)
            row[u] = pack(
                _channel(byte(own, 0), through, red * red * gain, foam, f(1) - _FOAM_SHADE[0] * hollow),
                _channel(byte(own, 1), through, green * green * gain, foam, f(1) - _FOAM_SHADE[1] * hollow),
                _channel(byte(own, 2), through, blue * blue * gain, foam, f(1) - _FOAM_SHADE[2] * hollow),
            )


def light_water(
    facets: U8, site: Site, view: View, maps: F32, palette: F32, bed: U8, reflectance: float
) -> None:
    """Turn facets into colours.

    `maps` are coarse: the swells' slope away, the slope of a facet's byte, depth, foam and clarity.
    """
    camera, per_m = view.camera, BED_TEXELS / _BED_M
    dip = view.dips() / camera.fy
    # The bed's pattern is stretched with distance, so that it never gets much finer than the rows.
    bed_row = 4 * per_m * exact.log(view.distances()) + BED_TEXELS * (9 + site.rng.random())
    step = camera.height_m * per_m / camera.fx / (0.75 * dip + 0.05)
    lines = np.hstack([dip, bed_row, 65536 - camera.u0 * step, step]).astype(np.float32)
    _shade(
        packed(facets),
        (view.stretched(*maps[:4]), view.stretched(maps[4])),
        lines,
        _mirrored(site, view),
        packed(np.pad(np.sqrt(palette) * 255, ((0, 0), (0, 1))).astype(np.uint8)),
        packed(bed),
        grain(view.shape[1]),
        (camera.fx, camera.fy, reflectance),
    )
