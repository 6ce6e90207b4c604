"""Water: waves that mirror the street and the sky by Fresnel's law, over a bed lit by caustics, with foam.

Each column is mirrored about the place where the water meets whatever stands above it, which is right for
upright things and close for a car's underside. What lies above the frame is taken to be blue sky.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, F64, I64, U8
from corruptions.core.colour import LINEAR_OF_BYTE, encode
from corruptions.core.filters import blur, resize, resize_nearest
from corruptions.core.jit import helper, kernel
from corruptions.core.seeding import Rng
from corruptions.effects.ground.cover import Edge
from corruptions.effects.ground.kind import Colour, Job, Surface
from corruptions.effects.ground.patterns import (
    fractal,
    grain,
    mottle_view,
    noise,
    slopes,
    to_bytes,
    wave_train,
    whole,
)
from corruptions.effects.ground.relief import SWELL_SHAPE, Relief, build_relief, trace
from corruptions.effects.ground.shadows import rows_below_edge
from corruptions.effects.ground.view import OPAQUE, U32, View, unit, widened

_TILE, _TILE_M = (512, 512), (5.0, 5.0)
_BED_M = 2.8  # The side of the tile of caustics and foam.
_STEEPEST = 0.45
_DEPTHS = 256  # Steps in the palette of the water's own colour.
_SURROUND = (256, 512)  # The size at which the scene is mirrored.
_SKY_ROWS = 256  # How many rows of sky go on top of that.
_SKY = ((0.22, 0.48, 1.0), (0.8, 0.98, 1.25))  # High up, and just above the frame.
_SHORE = Edge(width=0.22, darkening=0.75)
_RAGGED_ROWS = 6  # Rectification leaves streaks in the top rows of a Cityscapes frame.
_LIGHT_STEPS = 2000  # White, in sums whose channels have 21 bits each.
_FOAM_SHADE = (np.float32(0.0), np.float32(0.45), np.float32(0.6))


def _waves(name: str, trains: tuple[tuple[int, float], ...], swell_m: float) -> Relief:
    """Each train has a number of crests on the tile and a steepness, and runs three ways."""
    rng = Rng("ground", name)
    fine_m = np.zeros(_TILE, np.float32)
    for crests, steepness in trains:
        for turn in (-0.65, 0.1, 0.8):
            way = (round(crests * exact.cos(turn)), round(crests * exact.sin(turn)))
            wave, quarter = wave_train(rng, _TILE, way, (crests + 2, crests * 3 // 4 + 2))
            # The second harmonic sharpens crests and flattens troughs.
            fine_m += (wave + 0.12 * (wave * wave - quarter * quarter)) * (
                steepness * _TILE_M[0] / crests / exact.TAU
            )
    swell = (
        wave_train(rng, SWELL_SHAPE, (11, 4), (11, 8))[0]
        + 0.5 * wave_train(rng, SWELL_SHAPE, (20, -11), (20, 15))[0]
    )
    strength = np.clip(0.9 + 0.28 * noise(rng, SWELL_SHAPE, (12, 7)), 0.35, 1.4)
    return build_relief(
        rng,
        fine_m=fine_m,
        tone=fine_m / float(fine_m.max()),
        size_m=_TILE_M,
        swell_m=swell * swell_m,
        strength=strength,
        steepest=_STEEPEST,
    )


@cache
def _choppy() -> Relief:
    return _waves("choppy", ((6, 0.036), (13, 0.036), (29, 0.03), (61, 0.026)), 0.026)


@cache
def _calm() -> Relief:
    return _waves("calm", ((7, 0.005), (16, 0.006), (37, 0.004)), 0.003)


def _caustics(rng: Rng, cells: int, focus: float) -> F32:
    """Sunlight on the bed, 1 on average: rays are bent by ripples and counted where they land."""
    rays = (1024, 1024)
    across, along = slopes(fractal(rng, rays, (cells, cells), 2, 0.16), (cells, cells))
    reach, start = focus * _TILE[0] / cells, (np.arange(rays[0]) * 0.5 + 0.25).astype(np.float32)
    u, v = whole(start + across * reach) & 511, whole(start[:, None] + along * reach) & 511
    counts = np.bincount((v * 512 + u).ravel(), minlength=512 * 512).reshape(_TILE)
    return blur(np.pad(counts.astype(np.float32) / 4, 3, mode="wrap"), 0.7)[3:-3, 3:-3]


@cache
def _bed() -> U8:
    """Two tiles: the light on the bed in 64ths, and the lace in which foam lasts longest."""
    rng = Rng("ground", "bed")
    light = _caustics(rng, 22, 0.42) * (1 + 0.14 * fractal(rng, _TILE, (9, 9), 5, 0.7))
    lace = np.sqrt(_caustics(rng, 30, 0.55)) * 0.6 + 0.24 * fractal(rng, _TILE, (7, 7), 6, 0.8) - 0.6
    return np.stack([to_bytes(np.minimum(light, 4) / 2 - 1), to_bytes(lace)])


@kernel
def _surround(scene: U8, sky: F32) -> I64:
    """Running sums down each column of the sky and then the scene, with three channels in a number.

    They give the mean over any range of rows, which is what one pixel of a ripple mirrors.
    """
    sums = np.zeros((scene.shape[1], len(sky) + len(scene) + 1), np.int64)
    for u in range(scene.shape[1]):
        for v in range(len(sky) + len(scene)):
            row = max(v - len(sky), _RAGGED_ROWS)
            # A white sky was brighter than the camera could record.
            gain = 1 + 0.5 * LINEAR_OF_BYTE[scene[row, u, 2]]
            total = sums[u, v]
            for c in range(3):
                light = LINEAR_OF_BYTE[scene[row, u, c]] * gain
                if v < len(sky):
                    light += (sky[v, c] - light) * sky[v, 3]
                total += int(light * _LIGHT_STEPS) << (21 * c)
            sums[u, v + 1] = total
    return sums


@cache
def _sky() -> F32:
    """Colour and opacity for each row above the frame. What touches its top edge goes on for a while."""
    low = (np.arange(_SKY_ROWS) / _SKY_ROWS)[:, None]
    colour = np.array(_SKY[0]) * (1 - low) + np.array(_SKY[1]) * low
    return np.column_stack([colour, exact.smoothstep(1.0, 0.65, low)]).astype(np.float32)


@helper
def _slope(word: int, shift: int) -> float:
    return np.float32(np.int32((word >> shift) & 255) - 128) * np.float32(_STEEPEST / 127)


@helper
def _reflect(
    facets: U32,
    dip: float,
    mirrored: F32,
    sums: I64,
    optics: tuple[float, float, float],
    rows: F32,
    light: F32,
) -> None:
    """Set a row's reflected light, and the share of light from below. `rows` holds what the row above mirrored."""
    f = np.float32
    reflectance, fx, fy = f(optics[0]), f(optics[1]), f(optics[2])
    last_column, last_row, per_column = f(len(sums) - 1), f(sums.shape[1] - 2), f(len(sums) / facets.size)
    first, count = np.empty(facets.size, np.uint32), np.empty(facets.size, np.uint32)
    for u in range(facets.size):
        along = max(
            _slope(facets[u], 8), f(-0.45) * dip
        )  # One that turns farther away would mirror other waves.
        grazing = f(1) - unit(dip + along)
        squared = grazing * grazing
        light[3, u] = reflectance * (
            f(0.02) + f(0.98) * squared * squared * grazing
        )  # Schlick's approximation.
        row = mirrored[u] - f(2) * along * fy
        half = min(abs(row - rows[u]) * f(0.6), f(60))
        rows[u] = row
        top, bottom = (
            np.int32(min(max(row - half, f(0)), last_row)),
            np.int32(min(max(row + half, f(0)), last_row)),
        )
        column = f(np.int32(u)) * per_column - _slope(facets[u], 0) * fx * (f(1.5) * dip + f(0.08))
        first[u], count[u] = (
            np.int32(min(max(column, f(0)), last_column)) * sums.shape[1] + top,
            bottom + 1 - top,
        )
    flat, totals = sums.reshape(-1), np.empty(facets.size, np.int64)
    for u in range(facets.size):
        totals[u] = flat[first[u] + count[u]] - flat[first[u]]
    for u in range(facets.size):
        weight = light[3, u] / (f(np.int32(count[u])) * f(_LIGHT_STEPS))
        for c in range(3):
            light[c, u] = f(np.int32((totals[u] >> (21 * c)) & 0x1FFFFF)) * weight


@helper
def _crest(word: int) -> float:
    """-1 in a trough and 1 on a crest."""
    return np.float32(np.int32((word >> 16) & 255) - 128) * np.float32(1 / 128)


@helper
def _add_depths(
    facets: U32,
    depths: F32,
    palette: F32,
    bed: U8,
    line: tuple[float, float, float],
    clarity: float,
    light: F32,
) -> None:
    """Add the light from under a row. `line` is where its first pixel lies on the bed, and the step to the next."""
    f = np.float32
    places, shades = np.empty(facets.size, np.uint32), np.empty(facets.size, np.uint32)
    for u in range(facets.size):
        along = _slope(facets[u], 8)
        x = np.int32(line[0] + f(np.int32(u)) * line[2] + _slope(facets[u], 0) * f(60))
        places[u] = ((np.int32(line[1] + along * f(90)) & 511) << 9) | (x & 511)
        shades[u] = np.int32(unit(depths[u] + f(0.8) * along - f(0.12) * _crest(facets[u])) * f(_DEPTHS - 1))
    flat = bed.reshape(-1)
    for u in range(facets.size):
        sunbeams = f(flat[places[u]]) * f(1 / 64) - f(1)
        glow = (f(1) + palette[shades[u], 3] * clarity * sunbeams) * (f(1) - light[3, u])
        for c in range(3):
            light[c, u] += palette[shades[u], c] * glow


@helper
def _add_foam(
    facets: U32, amounts: F32, lace: U8, line: tuple[float, float, float], bubbles: F32, light: F32
) -> None:
    f = np.float32
    for u in range(facets.size):
        if amounts[u] > 0:
            crest, across = _crest(facets[u]), _slope(facets[u], 0)
            x, z = np.int32(line[0] + f(u) * line[2] + across * f(20)), np.int32(line[1] + crest * f(16))
            thickness = (
                f(lace[z & 511, x & 511]) * f(1 / 255)
                + amounts[u]
                + f(0.12) * crest
                + f(0.025) * bubbles[u]
                - f(1)
            )
            foam = (f(0.8) * unit(thickness * f(5)) + f(0.2) * unit(amounts[u])) * unit(amounts[u] * f(8))
            white = (
                f(0.8)
                + f(0.3) * min(thickness, f(0.5))
                + f(0.7) * across
                + f(0.002) * (f(lace[(z - 3) & 511, (x + 2) & 511]) - f(lace[z & 511, x & 511]))
                - f(0.4) * _slope(facets[u], 8)
                + f(0.035) * bubbles[u]
            )
            for c in range(3):  # Its shadows are blue.
                light[c, u] += foam * (white * (white + _FOAM_SHADE[c] * (f(1) - white)) - light[c, u])


@kernel
def _shade(
    facets: U32,
    view: View,
    maps: tuple[F32, F32, F32],
    palette: F32,
    sums: I64,
    bed: U8,
    bed_rows: F32,
    grains: F32,
    optics: tuple[float, float, float],
) -> None:
    """Turn facets into colours. `maps` has the depth, the foam, and the row of `sums` that still water mirrors."""
    light, mirrored_rows = np.empty((4, view.columns), np.float32), maps[2][0].copy()
    for v in range(view.rows):
        row, dip = (
            facets[v],
            np.float32((v - view.horizon_v) / view.fy),
        )  # Nearly the sine of the viewing angle.
        step = view.height_m / view.fx / (0.75 * dip + 0.05) * (_TILE[1] / _BED_M)
        line = (np.float32(65536 - view.u0 * step), bed_rows[v], np.float32(step))
        _reflect(row, dip, maps[2][v], sums, optics, mirrored_rows, light)
        _add_depths(row, maps[0][v], palette, bed[0], line, unit((dip - 0.02) * 8), light)
        _add_foam(row, maps[1][v], bed[1], line, grains[v & 127], light)
        for u in range(view.columns):
            row[u] = (
                np.uint32(encode(light[0, u])) | encode(light[1, u]) << 8 | encode(light[2, u]) << 16 | OPAQUE
            )


def _surf(rng: Rng, grid: View) -> F64:
    """Lines of broken waves that run towards the camera, each dense at its front and thinning behind."""
    x, z = grid.ground()
    phase = (
        1.25 * exact.log(z)
        + rng.uniform(-0.5, 0.5) * x / z
        + 0.07 * mottle_view(rng, grid, 1.9)
        + rng.random()
    )
    behind = phase - np.floor(phase)
    left = 1 - behind
    return (
        np.minimum(behind * 45, 0.92)
        * left
        * left
        * np.clip(0.8 + 0.3 * mottle_view(rng, grid, 7.0), 0, 1.15)
    )


@dataclass(frozen=True, kw_only=True)
class Water(Surface):
    """Waves over a colour that deepens from place to place."""

    relief: Callable[[], Relief]
    colours_by_depth: tuple[Colour, ...]  # What comes up from shallow to deep water.
    clarity: float  # How strongly caustics show in the shallows.
    reflectance: float  # Below 1, as through a polarising filter.
    surf: float  # How much foam there is.

    def colours(self, job: Job) -> U32:
        view, scene, rng = job.view.narrowed(), job.scene, job.rng
        facets = trace(self.relief(), view, rng, sun_slope=1.0)
        gaps = rows_below_edge(np.ascontiguousarray(job.cell_labels[:, ::2]))
        grid = job.grid.resized(*gaps.shape)
        shore_m = blur(np.minimum(gaps * (grid.ground()[1] / grid.fy), 0.2).astype(np.float32), 0.7, 2.5)
        depth = (
            rng.uniform(0.25, 0.45)
            + 0.17 * mottle_view(rng, grid, 4.0)
            + 0.25 * (np.arange(grid.rows) / grid.rows)[:, None]
        )
        foam = np.zeros_like(depth)
        if self.surf:
            surf = _surf(rng, grid)
            foam = self.surf * (surf + np.maximum(0.62 - 9 * shore_m, 0)) - 0.04
            depth -= 0.3 * surf  # Bubbles under the foam make the water pale.
        if job.cover:  # It grows shallow and still towards its edge.
            inside = np.clip(2 * job.cover.depth[:, ::2], 0, 1)
            depth, foam = depth * inside, foam * inside
        scale = _SURROUND[0] / scene.shape[0]
        per_cell = (job.band.stop - job.band.start) / grid.rows * scale
        mirrored = (
            _SKY_ROWS + job.band.start * scale + (np.arange(grid.rows)[:, None] - 0.5 - 2 * gaps) * per_cell
        )
        a, b, c = (resize(m.astype(np.float32), (view.rows, view.columns)) for m in (depth, foam, mirrored))
        # The bed's pattern is stretched with distance, so that it never gets finer than the rows.
        bed_rows = (4 * exact.log(view.ground()[1][:, 0]) / _BED_M + 9 + rng.random()) * _TILE[0]
        optics = (self.reflectance, view.fx * _SURROUND[1] / view.columns, grid.fy * per_cell)
        sums = _surround(resize_nearest(scene.image, _SURROUND), _sky())
        _shade(
            facets,
            view,
            (a, b, c),
            self._palette(),
            sums,
            _bed(),
            bed_rows.astype(np.float32),
            grain(),
            optics,
        )
        return widened(facets, job.view.columns)

    def _palette(self) -> F32:
        """For each depth, a colour and the strength of caustics."""
        stops = np.array(self.colours_by_depth, np.float32)
        clarity = self.clarity * (1 - 0.9 * np.arange(len(stops)) / (len(stops) - 1))
        return resize(np.column_stack([stops, clarity]).astype(np.float32), (_DEPTHS, 4))


LAGOON = Water(
    edge=_SHORE,
    relief=_choppy,
    colours_by_depth=(
        (0.36, 0.56, 0.34),
        (0.1, 0.52, 0.36),
        (0.015, 0.38, 0.33),
        (0.003, 0.22, 0.27),
        (0.002, 0.12, 0.2),
    ),
    clarity=0.5,
    reflectance=0.6,
    surf=1.0,
)
SEA = Water(
    edge=_SHORE,
    relief=_choppy,
    colours_by_depth=((0.03, 0.33, 0.36), (0.006, 0.16, 0.28), (0.003, 0.08, 0.2), (0.002, 0.04, 0.11)),
    clarity=0.0,
    reflectance=0.8,
    surf=0.8,
)
FLOOD = Water(
    edge=_SHORE,
    relief=_calm,
    colours_by_depth=((0.24, 0.17, 0.07), (0.17, 0.125, 0.045), (0.09, 0.085, 0.03)),
    clarity=0.0,
    reflectance=1.0,
    surf=0.0,
)
