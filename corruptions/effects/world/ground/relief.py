"""Uneven surfaces in perspective: a fine repeating tile, on broad swells that hide what lies behind them.

The swells also bend and fade the tile, which hides its repetition.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corruptions.core.arrays import F32, U8
from corruptions.core.jit import kernel
from corruptions.core.seeding import Rng
from corruptions.effects.world.ground.fill import Site
from corruptions.effects.world.ground.packing import U32, mix, packed
from corruptions.effects.world.ground.patterns import Shape, read, slopes, to_bytes
from corruptions.effects.world.ground.view import View
from corruptions.imaging.filters import WithTaps, enlarge_row, resize_bytes
from corruptions.imaging.noise import tiling_noise

SWELL_SHAPE: Shape = (256, 256)
_SWELL_M = 32.0  # The side of the swells' tile.
_LEVELS = 7


@kernel
def _lay(tile: U32, rays: F32, maps: WithTaps, top: int, per_m: tuple[float, float], out: U32) -> None:
    last_row, last_column = np.int32(tile.shape[0] - 1), np.int32(tile.shape[1] - 1)
    down, across = np.float32(256 * per_m[0]), np.float32(256 * per_m[1])
    places, corners = np.empty((2, rays.size), np.int32), np.empty((4, rays.size), np.uint32)
    held, line = np.empty((2, 4, rays.size), np.float32), np.empty((2, rays.size), np.float32)
    for v in range(len(out)):
        enlarge_row(maps, top + v, held, line)
        for u in range(rays.size):  # Three loops, so that the first and last run in vectors.
            places[0, u] = np.int32((rays[u] * line[0, u] + line[1, u]) * across)
            places[1, u] = np.int32(line[0, u] * down)
        for u in range(rays.size):
            i, j = places[0, u] >> 8, places[1, u] >> 8
            left, right = np.uint32(i & last_column), np.uint32((i + 1) & last_column)
            near, far = np.uint32(j & last_row), np.uint32((j + 1) & last_row)
            corners[0, u], corners[1, u] = tile[near, left], tile[near, right]
            corners[2, u], corners[3, u] = tile[far, left], tile[far, right]
        for u in range(rays.size):
            s, t = places[0, u] & 255, places[1, u] & 255
            out[v, u] = mix(mix(corners[0, u], corners[1, u], s), mix(corners[2, u], corners[3, u], s), t)


def lay(levels: Sequence[U8], size_m: tuple[float, float], view: View, along: F32, sideways: F32) -> U8:
    """A tile of (along, across) `size_m` on the ground. Each of its levels has half the rows of the last.

    `along` is a coarse map of the distance on the tile that shows, and `sideways` of how far it is shifted.
    """
    rays = ((np.arange(view.shape[1]) - view.camera.u0) / view.camera.fx).astype(np.float32)
    texels_per_row = (view.distances() / view.dips())[:, 0] * (len(levels[0]) / size_m[0])
    level_of_row = np.searchsorted([1.5 * (1 << n) for n in range(len(levels) - 1)], texels_per_row)
    out = np.empty((*view.shape, 4), np.uint8)
    for number, tile in enumerate(levels):
        top, bottom = int(np.count_nonzero(level_of_row > number)), np.count_nonzero(level_of_row >= number)
        per_m = tile.shape[0] / size_m[0], tile.shape[1] / size_m[1]
        _lay(packed(tile), rays, view.stretched(along, sideways), top, per_m, packed(out)[top:bottom])
    return out


class Swells(NamedTuple):
    """Maps of the broad shape of a surface."""

    height_m: F32
    slope_x: F32
    slope_z: F32
    strength: F32  # What the fine tile's slopes are multiplied by.
    bend_x_m: F32
    bend_z_m: F32


@dataclass(frozen=True)
class Relief:
    levels: list[U8]  # Slope to the right, slope away and tone, as `to_bytes` gives them.
    size_m: tuple[float, float]
    steepest: float  # What the highest byte of a slope stands for.
    swells: Swells

    @classmethod
    def of(
        cls, rng: Rng, fine_m: F32, tone: F32, size_m: tuple[float, float], swell_m: F32, strength: F32
    ) -> "Relief":
        """From the tile's heights and tones (-1 to 1), the swells, and the tile's strength on them."""
        across, along = slopes(fine_m, size_m)
        steepest = 0.7 * float(max(np.abs(across).max(), np.abs(along).max()))
        levels = [np.dstack([to_bytes(c) for c in (across / steepest, along / steepest, tone, 0 * tone)])]
        for level in range(1, _LEVELS):  # Perspective shrinks depth twice as fast as width.
            levels.append(resize_bytes(levels[-1], (len(tone) >> level, tone.shape[1] >> level // 2)))
        bends = (tiling_noise(rng, SWELL_SHAPE, (11, 11)) * 0.3 for _ in range(2))
        return cls(
            levels,
            size_m,
            steepest,
            Swells(swell_m, *slopes(swell_m, (_SWELL_M, _SWELL_M)), strength, *bends),
        )

    def seen(self, site: Site, view: View) -> tuple[U8, Swells]:
        """The tile's bytes at each pixel of a view, and the swells on the site's grid."""
        camera, (rows, columns) = site.grid.camera, site.grid.shape
        rays = ((np.arange(columns) - camera.u0) / camera.fx + site.rng.uniform(-0.4, 0.4)).astype(np.float32)
        left, front = _SWELL_M * site.rng.random(), _SWELL_M * site.rng.random()

        def at(z: F32, tiles: Sequence[F32]) -> list[F32]:
            x = left + rays * z
            away = np.broadcast_to(front + z, x.shape).copy()
            return [read(tile, x, away, SWELL_SHAPE[0] / _SWELL_M) for tile in tiles]

        # Slices of the surface, from near to far. Each shows where it rises above all nearer ones.
        flat = (np.arange(int(1.4 * (rows - camera.horizon_v)) + 2, 0, -1) - 0.75).astype(np.float32)
        [height_m] = at(camera.fy * camera.height_m / flat[:, None], self.swells[:1])
        shown = _first_above(flat[:, None] * (1 - height_m / camera.height_m), flat, site.grid.dips()[:, 0])
        z = camera.fy * camera.height_m / shown
        swells = Swells(*at(z, self.swells))
        return lay(self.levels, self.size_m, view, z + swells.bend_z_m, left + swells.bend_x_m), swells


@kernel
def _first_above(slices: F32, values: F32, dips: F32) -> F32:
    """For each dip and column, the value of the first slice that shows at or above it, interpolated."""
    out = np.empty((dips.size, slices.shape[1]), np.float32)
    for u in range(slices.shape[1]):
        n = 1
        for v in range(dips.size - 1, -1, -1):
            while n < values.size - 1 and slices[n, u] > dips[v]:
                n += 1
            share = (dips[v] - slices[n, u]) / max(slices[n - 1, u] - slices[n, u], np.float32(1e-3))
            out[v, u] = values[n] + (values[n - 1] - values[n]) * min(max(share, 0.0), 1.0)
    return out
