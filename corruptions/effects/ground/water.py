"""Water: waves that mirror the street and the sky by Fresnel's law, over a bed lit by caustics, with foam.

Each column is mirrored about the place where the water meets whatever stands above it, which is right for
upright things and close for a car's underside. What lies above the frame is taken to be blue sky.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, U8
from corruptions.core.classes import SIDEWALK
from corruptions.core.colour import LINEAR_OF_BYTE, encode
from corruptions.core.filters import blur, resize, resize_nearest
from corruptions.core.jit import kernel
from corruptions.core.seeding import Rng
from corruptions.effects.ground.kind import Colour, Job, Surface, photographed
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
from corruptions.effects.ground.view import OPAQUE, U32, View, pack, sample_words, unit

_TILE, _TILE_M = (512, 512), (5.0, 5.0)
_BED_M = 3.6  # The side of the tile of caustics and foam.
_STEEPEST = 0.45
_DEPTHS = 256  # Steps in the palette of the water's own colour.
_SURROUND = (256, 512)  # The size at which the scene is mirrored.
_SKY_ROWS = 256  # How many rows of sky go on top of that.
_SKY = ((0.22, 0.48, 1.0), (0.8, 0.98, 1.25))  # High up, and just above the frame.
_CELL_PX = 8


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
    return _waves("choppy", ((6, 0.036), (13, 0.036), (29, 0.03), (61, 0.02)), 0.026)


@cache
def _calm() -> Relief:
    return _waves("calm", ((7, 0.008), (16, 0.009), (37, 0.005)), 0.004)


def _caustics(rng: Rng, cells: int, focus: float) -> F32:
    """Sunlight on the bed, 1 on average: rays are bent by ripples and counted where they land."""
    rays = (1024, 1024)
    across, along = slopes(fractal(rng, rays, (cells, cells), 2, 0.16), (cells, cells))
    reach, start = focus * _TILE[0] / cells, (np.arange(rays[0]) * 0.5 + 0.25).astype(np.float32)
    u, v = whole(start + across * reach) & 511, whole(start[:, None] + along * reach) & 511
    counts = np.bincount((v * 512 + u).ravel(), minlength=512 * 512).reshape(_TILE)
    return blur(np.pad(counts.astype(np.float32) / 4, 3, mode="wrap"), 0.7)[3:-3, 3:-3]


@cache
def _bed() -> U32:
    """Bytes of the light on the bed, and of the lace in which foam lasts longest."""
    rng = Rng("ground", "bed")
    light = _caustics(rng, 26, 0.42) * (1 + 0.16 * fractal(rng, _TILE, (9, 9), 5, 0.7))
    lace = np.sqrt(_caustics(rng, 34, 0.5)) * 0.55 + 0.2 * fractal(rng, _TILE, (10, 10), 6, 0.8) - 0.55
    channels = [to_bytes(np.minimum(light, 4) / 2 - 1), to_bytes(lace)]
    return pack(np.stack(channels * 2, axis=-1))


def _surround(image: U8) -> F32:
    """The scene in linear light under a band of sky, as (rows, columns, 3)."""
    scene = LINEAR_OF_BYTE[resize_nearest(image, _SURROUND)]
    scene *= 1 + 0.5 * scene[..., 2:]  # A white sky was brighter than the camera could record.
    low = (np.arange(_SKY_ROWS) / _SKY_ROWS)[:, None, None]
    sky = np.array(_SKY[0]) * (1 - low) + np.array(_SKY[1]) * low
    # What touches the frame's top edge goes on for a while above it.
    stays = exact.smoothstep(0.55, 1.0, low)
    edge = blur(scene[4:12], 4.0, 8.0)[4]
    return np.concatenate([(sky * (1 - stays)).astype(np.float32) + edge * stays.astype(np.float32), scene])


@kernel
def _shores(labels: U8) -> F32:
    """For each cell, how many rows above it the ground ends."""
    gaps = np.zeros(labels.shape, np.float32)
    for v in range(1, labels.shape[0]):
        for u in range(labels.shape[1]):
            gaps[v, u] = gaps[v - 1, u] + 1 if labels[v - 1, u] <= SIDEWALK else 0
    return gaps


@kernel
def _shade(
    facets: U32,
    view: View,
    maps: tuple[F32, F32, F32],
    palette: F32,
    surround: F32,
    bed: U32,
    bed_rows: F32,
    grains: F32,
    mirror: tuple[float, float],
) -> None:
    """Turn facets into colours. `maps` has the depth, the foam, and the row of `surround` that still water shows."""
    f = np.float32
    per_byte, columns = f(_STEEPEST / 127), facets.shape[1]
    reflectance, surround_fy = f(mirror[0]), f(mirror[1])
    per_column, last_row, last_column = (
        f(surround.shape[1] / columns),
        f(len(surround) - 1),
        f(surround.shape[1] - 1),
    )
    for v in range(facets.shape[0]):
        dip = f((v - view.horizon_v) / view.fy)  # The sine of the angle at which the water is seen, nearly.
        texels = f(256 * bed.shape[0] / _BED_M)
        step = f(view.height_m / view.fx) / max(dip, f(0.05)) * texels
        clarity = unit((dip - f(0.03)) * f(7))
        for u in range(columns):
            word = np.int64(facets[v, u])
            across, along = f((word & 255) - 128) * per_byte, f(((word >> 8) & 255) - 128) * per_byte
            crest = f(((word >> 16) & 255) - 128) * f(1 / 128)
            along = max(along, f(-0.45) * dip)  # A facet that turns farther away would mirror other waves.
            grazing = f(1) - unit(dip + along)
            squared = grazing * grazing
            fresnel = reflectance * (f(0.02) + f(0.98) * squared * squared * grazing)
            row = np.uint32(min(max(maps[2][v, u] - f(2) * along * surround_fy, f(0)), last_row))
            column = np.uint32(
                min(max((f(u) - across * f(1.2 * view.fx) * (dip + f(0.04))) * per_column, f(0)), last_column)
            )

            x, z = (f(u) - f(view.u0)) * step, bed_rows[v] * texels
            sunbeams = f(
                sample_words(bed, int(x + across * f(0.3) * texels), int(z + along * f(0.5) * texels)) & 255
            )
            depth = np.uint32(unit(maps[0][v, u] + f(0.7) * along - f(0.12) * crest) * f(_DEPTHS - 1))
            glow = (f(1) + palette[depth, 3] * clarity * (sunbeams * f(1 / 64) - f(1))) * (f(1) - fresnel)
            red = palette[depth, 0] * glow + fresnel * surround[row, column, 0]
            green = palette[depth, 1] * glow + fresnel * surround[row, column, 1]
            blue = palette[depth, 2] * glow + fresnel * surround[row, column, 2]

            if maps[1][v, u] > 0:
                lace = f(
                    (sample_words(bed, int(x * f(1.3)), int((z + crest * f(0.06) * texels) * f(1.3))) >> 32)
                    & 255
                ) * f(1 / 255)
                bubbles = grains[v & 127, u & 4095]
                thickness = lace + maps[1][v, u] + f(0.15) * crest + f(0.03) * bubbles - f(1)
                foam = unit(thickness * f(4)) * unit(maps[1][v, u] * f(8))
                white = (
                    f(0.62)
                    + f(0.5) * min(thickness, f(0.5))
                    + f(0.9) * across
                    - f(0.5) * along
                    + f(0.05) * bubbles
                )
                red += foam * (white * white - red)
                green += foam * (white * (f(0.3) + f(0.7) * white) - green)
                blue += foam * (white * (f(0.4) + f(0.6) * white) - blue)
            facets[v, u] = (
                np.int64(encode(red)) | np.int64(encode(green)) << 8 | np.int64(encode(blue)) << 16 | OPAQUE
            )


@dataclass(frozen=True, kw_only=True)
class Water(Surface):
    relief: Callable[[], Relief]
    colours_by_depth: tuple[Colour, ...]  # What comes up from shallow to deep water.
    clarity: float  # How strongly caustics show in the shallows.
    reflectance: float  # Below 1, as through a polarising filter.
    surf: float  # How much foam there is.

    def colours(self, job: Job) -> U32:
        view, scene, rng = job.view, job.scene, job.rng
        facets = trace(self.relief(), view, rng, sun_slope=1.0)
        grid = view.coarse(max(round(_CELL_PX * min(scene.scale, 1) / 2), 1))
        gaps = _shores(resize_nearest(scene.labels[job.band], (grid.rows, grid.columns)))
        rows = np.arange(grid.rows)[:, None]
        z = grid.ground()[1]
        offshore_m = blur(np.minimum(gaps * (z / grid.fy), 1.0).astype(np.float32), 1.0, 5.0)  # As a height.
        depth = 0.22 + 0.17 * mottle_view(rng, grid, 4.0) + 0.5 * offshore_m
        lapping = np.maximum(1 - offshore_m * 9, 0)
        foam = self.surf * (0.3 * mottle_view(rng, grid, 3.0) + 0.6 * lapping + rng.uniform(-0.02, 0.12))
        scene_rows = (job.band.stop - job.band.start) / grid.rows
        mirrored = (job.band.start + (rows - 0.5 - 2 * gaps) * scene_rows) * (
            _SURROUND[0] / scene.shape[0]
        ) + _SKY_ROWS
        a, b, c = (resize(m.astype(np.float32), (view.rows, view.columns)) for m in (depth, foam, mirrored))
        # The bed's pattern is stretched with distance, so that it never gets finer than the rows.
        bed_rows = (6 * exact.log(view.ground()[1][:, 0]) + _BED_M * rng.random()).astype(np.float32)
        mirror = (self.reflectance, grid.fy * scene_rows * _SURROUND[0] / scene.shape[0])
        _shade(
            facets,
            view,
            (a, b, c),
            self._palette(),
            _surround(scene.image),
            _bed(),
            bed_rows,
            grain(),
            mirror,
        )
        return facets

    def _palette(self) -> F32:
        """For each depth, a colour and the strength of caustics."""
        stops = np.array(self.colours_by_depth, np.float32)
        clarity = self.clarity * (1 - 0.9 * np.arange(len(stops)) / (len(stops) - 1))
        return resize(np.column_stack([stops, clarity]).astype(np.float32), (_DEPTHS, 4))


LAGOON = Water(
    relief=_choppy,
    colours_by_depth=(
        (0.36, 0.56, 0.34),
        (0.1, 0.52, 0.36),
        (0.015, 0.38, 0.33),
        (0.003, 0.22, 0.27),
        (0.002, 0.12, 0.2),
    ),
    clarity=0.6,
    reflectance=0.6,
    surf=1.0,
)
SEA = Water(
    relief=_choppy,
    colours_by_depth=((0.02, 0.26, 0.32), (0.006, 0.13, 0.27), (0.003, 0.06, 0.19), (0.002, 0.03, 0.11)),
    clarity=0.0,
    reflectance=0.9,
    surf=0.85,
)
FLOOD = Water(
    relief=_calm,
    colours_by_depth=((0.3, 0.19, 0.07), (0.22, 0.135, 0.05), (0.15, 0.1, 0.04)),
    clarity=0.0,
    reflectance=1.0,
    surf=0.0,
)
