"""The pixel loops that take the fine detail out of a frame and its scene, and sum it over cells."""

import numpy as np

from corruptions.core.arrays import F32, F64, U8, Mask
from corruptions.core.jit import helper, kernel

ROUNDING_NOISE = 0.05  # The variance that rounding three channels to bytes leaves in detail, in grey levels.
BLOCK_PX = 8  # The gain is fitted on blocks of this size.
CELL_PX = 16  # Masks are tested on cells of this size.
SHOULDER = 0.55  # Above this light, a camera compresses the detail.
STRONG_GLARE = 0.16  # Added linear light whose rays spoil the detail.

# A band is (m, a, b): a times the pixel, plus b times the 3x3 filter whose rows and columns are 1, m, 1.
# Both keep the variance of white noise. GRAIN ignores smooth shapes and level or upright edges, such as a
# shadow's, but only a frame that is largely untouched keeps its grain.
EDGES = np.array([1, 9 / np.sqrt(72), -1 / np.sqrt(72)], np.float32)
GRAIN = np.array([-2, 0, 1 / 6], np.float32)
_WINDOW_PX = 5  # Over which strong detail is weighed down.


@helper
def grey_level(light: F32) -> F32:
    """About how much linear light one step of a byte is worth at this brightness."""
    return np.float32(0.008) * np.sqrt(light + np.float32(0.001))


@helper
def _band_of_row(light: F32, row: int, band: F32, scale: F32, columns: F32, out: F32) -> None:
    middle, own, around = band[0], band[1], band[2]
    above, here, below = light[max(row - 1, 0)], light[row], light[min(row + 1, len(light) - 1)]
    left, centre, right = columns[:-2], columns[1:-1], columns[2:]
    for u in range(here.size):
        centre[u] = above[u] + middle * here[u] + below[u]
    columns[0], columns[-1] = centre[0], centre[-1]
    for u in range(here.size):
        out[u] = (own * here[u] + around * (left[u] + middle * centre[u] + right[u])) * scale[u]


@kernel
def weighted_bands(
    light: F32, mean: F32, clean_light: F32, lost: Mask, band: F32
) -> tuple[F32, F32, F32, F32]:
    """The scene's detail x, the frame's y, their weight, and by block the means of xx, xy and yy.

    Detail is in grey levels at the frame's `mean` light, times the weight, which evens out grain and strong
    edges and is 0 where the frame is `lost`.
    """
    rows, columns = light.shape
    own, found, weight = np.empty_like(light), np.empty_like(light), np.empty_like(light)
    blocks = np.zeros((3, rows // BLOCK_PX + 1, columns // BLOCK_PX + 1), np.float32)
    scale, scratch = np.empty(columns, np.float32), np.empty(columns + 2, np.float32)
    energies, stacked = np.zeros((_WINDOW_PX, columns), np.float32), np.zeros(columns + 4, np.float32)
    products = np.zeros((3, columns), np.float32)
    for ahead in range(rows + 2):
        if ahead < rows:
            level, x, y, energy = mean[ahead], own[ahead], found[ahead], energies[ahead % _WINDOW_PX]
            for u in range(columns):
                scale[u] = np.float32(1) / grey_level(level[u])
            _band_of_row(clean_light, ahead, band, scale, scratch, x)
            _band_of_row(light, ahead, band, scale, scratch, y)
            for u in range(columns):
                energy[u] = x[u] * x[u] + y[u] * y[u]
        if ahead < 2:
            continue
        v = ahead - 2
        a, b, c, d, e = energies[0], energies[1], energies[2], energies[3], energies[4]
        centre = stacked[2:-2]
        for u in range(columns):
            centre[u] = a[u] + b[u] + c[u] + d[u] + e[u]
        a, b, d, e = stacked[:-4], stacked[1:-3], stacked[3:-1], stacked[4:]
        x, y, w, gone = own[v], found[v], weight[v], lost[v]
        for u in range(columns):
            energy_here = (a[u] + b[u] + centre[u] + d[u] + e[u]) * np.float32(1 / _WINDOW_PX**2)
            w[u] = np.float32(not gone[u]) / np.sqrt(energy_here + np.float32(8 * ROUNDING_NOISE))
        xx, xy, yy = products[0], products[1], products[2]
        for u in range(columns):
            x[u] *= w[u]
            y[u] *= w[u]
        for u in range(columns):
            xx[u] += x[u] * x[u]
            xy[u] += x[u] * y[u]
            yy[u] += y[u] * y[u]
        if v % BLOCK_PX == BLOCK_PX - 1:
            for k in range(3):
                for u in range(columns):
                    blocks[k, v // BLOCK_PX, u // BLOCK_PX] += products[k, u] * np.float32(1 / BLOCK_PX**2)
            products[:] = 0
    return own, found, weight, blocks[:, :-1, :-1]


@helper
def shade_of(light: F32, clean_light: F32, darkest: np.float32) -> F32:
    """The share of the light that a shadow would have left, to make the scene this dark."""
    black = np.minimum(darkest, np.float32(0.9) * clean_light)
    share = (light - black) / (clean_light - black + np.float32(1e-5))
    return np.minimum(np.maximum(share, np.float32(0.02)), np.float32(1))


@kernel
def apply_fit(
    means: tuple[F32, F32],
    tone: U8,
    paved: U8,
    curves: F32,
    fields: F32,
    darkest: np.float32,
    maps: tuple[F32, F32],
) -> F32:
    """Multiply the scene's detail by the gain, take the weight from washed-out pixels, and give the shade.

    `means` are the frame's and the scene's light, and `maps` the scene's detail and the weight. The gain and
    the veil each have a curve of the scene's `tone` and a field of blocks, off and on `paved` ground. A third
    field is the most that the shade may be.
    """
    (mean, clean_mean), (own, weight) = means, maps
    rows, columns = mean.shape
    shade, gain, veil = np.empty_like(mean), np.empty(columns, np.float32), np.empty(columns, np.float32)
    most = np.empty(columns, np.float32)
    blocks = np.minimum(np.arange(columns) // BLOCK_PX, fields.shape[1] - 1).astype(np.uint32)
    for v in range(rows):
        field, tones, sides = fields[min(v // BLOCK_PX, len(fields) - 1)], tone[v], paved[v]
        for u in range(columns):
            gain[u] = curves[sides[u], tones[u], 0] * field[blocks[u], sides[u], 0]
            veil[u] = curves[sides[u], tones[u], 1] + field[blocks[u], sides[u], 1]
            most[u] = field[blocks[u], sides[u], 2]
        light, clean, x, w, out = mean[v], clean_mean[v], own[v], weight[v], shade[v]
        for u in range(columns):
            x[u] *= gain[u]
            added = light[u] - gain[u] * clean[u]
            w[u] *= np.float32((light[u] <= np.float32(SHOULDER)) | (added <= np.float32(STRONG_GLARE)))
        for u in range(columns):
            out[u] = min(shade_of((light[u] - veil[u]) / gain[u], clean[u], darkest), most[u])
    return shade


# What `cell_sums` adds up. The scene's detail is x, the frame's y, and the shaded scene's s.
COUNT, XX, XY, SS, SY, YY, WW = range(7)


@kernel
def cell_sums(zones: U8, zone_count: int, maps: tuple[F32, F32, F32, F32]) -> F64:
    """The sums by zone and cell. `maps` are x, y, the weight and the shade. Zone 0 is left out."""
    (rows, columns), (expected, found, weight, shade) = zones.shape, maps
    sums = np.zeros((zone_count, (rows - 1) // CELL_PX + 1, (columns - 1) // CELL_PX + 1, 7))
    for v in range(rows):
        line, xs, ys, ws, shades = zones[v], expected[v], found[v], weight[v], shade[v]
        u = np.uint64(0)
        while u < columns:  # A run of pixels in one zone and cell is summed in registers.
            zone, cell = line[u], u // np.uint64(CELL_PX)
            end = min((cell + np.uint64(1)) * np.uint64(CELL_PX), np.uint64(columns))
            count = xx = xy = ss = sy = yy = ww = np.float32(0)
            while u < end and line[u] == zone:
                if zone and ws[u] > 0:
                    x, s, y = xs[u], xs[u] * shades[u], ys[u]
                    count, yy, ww = count + np.float32(1), yy + y * y, ww + ws[u] * ws[u]
                    xx, xy, ss, sy = xx + x * x, xy + x * y, ss + s * s, sy + s * y
                u += np.uint64(1)
            if count:
                for k, total in enumerate((count, xx, xy, ss, sy, yy, ww)):
                    sums[zone, v // CELL_PX, cell, k] += total
    return sums
