"""A user's picture as ground: flat over the frame, or laid on the street in perspective."""

from dataclasses import dataclass

import numpy as np

from corruptions.assets.textures import Texture
from corruptions.core.arrays import F32, I64
from corruptions.core.filters import resize
from corruptions.core.jit import helper, kernel
from corruptions.core.noise import hash_bits
from corruptions.effects.ground.kind import Job, Surface
from corruptions.effects.ground.patterns import mottle_view, whole
from corruptions.effects.ground.view import OPAQUE, U32, View, gather, mix, pack, spread, unit

_MOST_TAPS = 4  # Samples along the line of sight, over which one pixel stretches.


@helper
def _between(picture: U32, x: int, y: int) -> int:
    """The lanes at a position in 256ths of a pixel, which must lie within the picture."""
    left, top = np.uint64(x >> 8), np.uint64(y >> 8)
    right, bottom = (
        np.uint64(min((x >> 8) + 1, picture.shape[1] - 1)),
        np.uint64(min((y >> 8) + 1, len(picture) - 1)),
    )
    return mix(
        mix(spread(picture[top, left]), spread(picture[top, right]), x & 255),
        mix(spread(picture[bottom, left]), spread(picture[bottom, right]), x & 255),
        y & 255,
    )


@kernel
def _stretch(picture: U32, rows: I64, columns: I64) -> U32:
    canvas = np.empty((rows.size, columns.size), np.uint32)
    for v in range(rows.size):
        for u in range(columns.size):
            canvas[v, u] = gather(_between(picture, columns[u], rows[v])) | OPAQUE
    return canvas


@dataclass(frozen=True, kw_only=True)
class FlatPicture(Surface):
    """The picture fills the frame, keeping its proportions, and shows wherever there is ground."""

    texture: Texture

    def colours(self, job: Job) -> U32:
        picture, (rows, columns) = pack(self.texture.upright), job.scene.shape
        step = min(picture.shape[0] / rows, picture.shape[1] / columns)
        # The bottom edges meet, so that a landscape's foreground becomes the near ground.
        top = picture.shape[0] - rows * step
        left = (picture.shape[1] - columns * step) * job.rng.random()
        v = (
            job.band.start
            + (np.arange(job.view.rows) + 0.5) * (job.band.stop - job.band.start) / job.view.rows
        )
        u = (np.arange(job.view.columns) + 0.5) * columns / job.view.columns
        y = np.clip(top + v * step - 0.5, 0, picture.shape[0] - 1)
        x = np.clip(left + u * step - 0.5, 0, picture.shape[1] - 1)
        return _stretch(picture, whole(y * 256), whole(x * 256))


@helper
def _mirrored(position: int, size: int) -> int:
    """Fold a position in 256ths into a side whose size is a power of two, so that any picture joins itself."""
    folded = position & (512 * size - 1)
    return max(min(folded, 512 * size - 1 - folded) - 128, 0)


@helper
def _copy_at(tile: U32, x: int, y: int, stride: int, taps: int, copy: int) -> int:
    """The mean of 1, 2 or 4 samples of one of the shifted copies of the tile."""
    shift, total = hash_bits(1, copy, 0), 0
    x = _mirrored(x + ((shift & 0xFFFF) * tile.shape[1] >> 7), tile.shape[1])
    y += ((shift >> 16) * tile.shape[0] >> 7) - stride * (taps - 1) // 2
    for tap in range(taps):
        total += _between(tile, x, _mirrored(y + tap * stride, tile.shape[0]))
    return (total >> (taps >> 1)) & 0x00FF00FF00FF00FF


@kernel
def _project(canvas: U32, rows: I64, view: View, tile: U32, size_m: tuple[float, float], copies: F32) -> None:
    per_z, per_x = 256 * tile.shape[0] / size_m[0], 256 * tile.shape[1] / size_m[1]
    for v in rows:
        z = view.fy * view.height_m / (v - view.horizon_v)
        stretch = z / (v - view.horizon_v) * per_z
        taps = 1 if stretch < 384 else 2 if stretch < 768 else _MOST_TAPS
        y, stride, step = int(-z * per_z), int(stretch / taps), z / view.fx * per_x
        for u in range(view.columns):
            x, which = int((u - view.u0) * step), np.floor(copies[v, u])
            lanes = _copy_at(tile, x, y, stride, taps, int(which))
            # Only a narrow seam is blended, since blending blurs.
            share = int(256 * unit((copies[v, u] - which) * 5 - 4))
            if share:
                lanes = mix(lanes, _copy_at(tile, x, y, stride, taps, int(which) + 1), share)
            canvas[v, u] = gather(lanes) | OPAQUE


@dataclass(frozen=True, kw_only=True)
class ProjectedPicture(Surface):
    """The picture lies on the ground. Irregular patches each show it shifted, so that it forms no grid."""

    texture: Texture
    width_m: float

    def colours(self, job: Job) -> U32:
        view, levels = job.view, self.texture.levels
        size_m = (self.width_m * self.texture.upright.shape[0] / self.texture.upright.shape[1], self.width_m)
        patches = mottle_view(job.rng, view.coarse(8), 2 * self.width_m) + job.rng.integer(0, 999)
        copies = resize(patches, (view.rows, view.columns))
        z = view.ground()[1][:, 0]
        texels = z * z / (view.fy * view.height_m) * (len(levels[0]) / size_m[0]) / _MOST_TAPS
        level_of_row = np.searchsorted([1.5 * (1 << level) for level in range(len(levels) - 1)], texels)
        canvas = np.empty((view.rows, view.columns), np.uint32)
        for level, tile in enumerate(levels):
            _project(canvas, np.flatnonzero(level_of_row == level), view, pack(tile), size_m, copies)
        return canvas
