"""Ground made of things that stand on it: thousands of clumps, drawn from far to near at the size of their distance."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import F64, I64
from corruptions.core.classes import paved
from corruptions.core.jit import kernel
from corruptions.core.seeding import Rng
from corruptions.effects.ground.clumps import SCALES, Atlas, build_atlas
from corruptions.effects.ground.cover import Edge
from corruptions.effects.ground.kind import Colour, Job, Kind
from corruptions.effects.ground.patterns import mottle, whole
from corruptions.effects.ground.shapes import Mesh
from corruptions.effects.ground.view import OPAQUE, U32

_CLOSEST_PX = (0.9, 8.0)  # (down, across) between the farthest clumps.
_WIDEST_M = 0.4  # How far a clump reaches sideways.
_SOIL_EDGE = Edge(width=0.3, fraying=0.1)  # Bare soil stays well inside the cover, where clumps hide it.


@dataclass(frozen=True, kw_only=True)
class Layer:
    """One species, and how it is spread."""

    model: Callable[[Rng], Mesh]
    clumps: int  # How many different ones are modelled.
    crowding_m: float  # The distance to the neighbours that shade it.
    spacing_m: tuple[float, float]  # (along, across) between clumps.
    # Far clumps hide each other, so they are thinned until each rises this much above the one in front.
    rise_m: float
    sizes: tuple[float, float] = (0.8, 1.1)
    # It grows where noise of unit variance, in patches of `patch_m`, exceeds a level drawn from this range.
    rarity: tuple[float, float] | None = None
    patch_m: float = 1.5
    unevenness: float = 0.08
    casts_shadow: bool = False  # Onto the ground, as a thing that stands alone does.
    tints: tuple[Colour, Colour] = ((1.0, 1.0, 1.0), (0.85, 0.85, 0.85))  # Patches vary between these.


def _sites(layer: Layer, job: Job, rng: Rng, tallest_px: int) -> tuple[F64, F64]:
    """A jittered grid of feet (u, v), reaching as far as a clump can lean over the ground that shows."""
    view = job.view
    # Count the grid's lines down to each pixel row, and place one wherever that count passes a whole number.
    rows = np.arange(-2.0, view.rows + tallest_px)
    px_per_m = np.clip((rows - view.horizon_v) / view.height_m, SCALES[-1], SCALES[0])
    foreshortening = np.clip(px_per_m * view.height_m / view.fy, layer.rise_m / layer.spacing_m[0], 0.3)
    steps = np.maximum(layer.spacing_m[0] * px_per_m * foreshortening, _CLOSEST_PX[0])
    row = np.repeat(np.arange(len(rows)), np.diff(whole(np.cumsum(1 / steps) + rng.random()), prepend=0))
    gaps = np.maximum(layer.spacing_m[1] * px_per_m[row], _CLOSEST_PX[1])

    # Far rows are mostly buildings and cars.
    ground, cell_px = paved(job.cell_labels), view.columns / job.grid.columns
    reached = np.logical_or.accumulate(ground, axis=0)
    cell = np.minimum((row + whole(0.2 * px_per_m[row])) * len(ground) // view.rows + 1, len(ground) - 1)
    margin = _WIDEST_M * px_per_m[row] + cell_px
    left = reached.argmax(axis=1)[cell] * cell_px - margin
    right = view.columns - reached[:, ::-1].argmax(axis=1)[cell] * cell_px + margin
    counts = whole((right - left) / gaps) + 1

    line = np.repeat(np.arange(len(row)), counts)
    place = np.arange(len(line)) - (np.cumsum(counts) - counts)[line]
    u = left[line] + (place + rng.randoms(len(row))[line] + 0.8 * rng.randoms(len(line))) * gaps[line]
    return u, rows[row][line] + rng.randoms(len(line)) * steps[row][line]


def _stamps(layer: Layer, job: Job, rng: Rng, first_clump: int, tallest_px: int) -> NDArray[np.int32]:
    """A row for each clump of a layer: its foot's row and column, its sprite, and its tint in 256ths."""
    view = job.view
    u, v = _sites(layer, job, rng, tallest_px)
    px_per_m = np.maximum(v - view.horizon_v, 1.0) / view.height_m
    x, z = (u - view.u0) / px_per_m, view.fy / px_per_m
    chance, grows = rng.randoms(len(u)), np.ones(len(u), np.bool_)
    vigour = mottle(rng, x, z, layer.patch_m)
    if layer.rarity:
        vigour -= rng.uniform(*layer.rarity)
        grows = vigour + 1.9 > 2.8 * np.sqrt(np.sqrt(chance))
    u, v, x, z, px_per_m, vigour = (values[grows] for values in (u, v, x, z, px_per_m, vigour))

    size, clump, brightness, outlier = rng.randoms(4, len(u))
    size = layer.sizes[0] + (layer.sizes[1] - layer.sizes[0]) * np.clip(
        0.2 + 0.6 * size + 0.25 * vigour, 0, 1
    )
    level = np.minimum(np.searchsorted(-SCALES, -1.09 * size * px_per_m), len(SCALES) - 1)
    sprite = (first_clump + whole(clump * layer.clumps)) * len(SCALES) + level
    share = np.clip(0.33 * mottle(rng, x, z, 2.5) + 0.4 * brightness + 0.1 + 0.3 * rng.random(), 0, 1)
    # The ground undulates under all layers alike, and its hollows are darker.
    hummocks = mottle(job.rng.fork("hummocks"), x, z, 1.1)
    light = 256 * np.clip(1 + layer.unevenness * (hummocks - brightness), 0.45, 1)
    foot = v - 0.25 * layer.unevenness * hummocks * np.minimum(px_per_m, SCALES[0])
    tints = [light * (a + (b - a) * share) for a, b in zip(*layer.tints, strict=True)]
    stamps = np.stack([foot, u, sprite, *tints], axis=1).astype(np.int32)
    # Clumps thin out towards the edge of a partial cover.
    return stamps[job.cover.at(view, u, v) > 0.3 * outlier] if job.cover else stamps


@kernel
def _draw(canvas: U32, stamps: NDArray[np.int32], order: I64, atlas: Atlas) -> None:
    """Lay sprites over the canvas. Coverage is the greatest of any layer, so more clumps never cover less."""
    words, boxes, spans = atlas
    rows, columns = canvas.shape
    flat = canvas.reshape(-1)
    for i in order:
        sprite = stamps[i, 2]
        first, height = boxes[sprite, 0], boxes[sprite, 1]
        top, left = stamps[i, 0] - boxes[sprite, 3], stamps[i, 1] - boxes[sprite, 4]
        red, green, blue = stamps[i, 3] & 511, stamps[i, 4] & 511, stamps[i, 5] & 511
        for v in range(max(top, 0), min(top + height, rows)):
            span = first + v - top
            begin = left + spans[span, 1]
            start, stop = max(begin, 0), min(begin + spans[span, 2], columns)
            source, target = np.uint64(spans[span, 0] + start - begin), np.uint64(v * columns + start)
            for k in range(np.uint64(max(stop - start, 0))):
                over, under = np.int64(words[source + k]), np.int64(flat[target + k])
                clear = 256 - (over >> 24)
                outer = (over & 255) * red + (over & 0xFF0000) * blue + (under & 0xFF00FF) * clear
                middle = (over & 0xFF00) * green + (under & 0xFF00) * clear
                coverage = max(np.uint32(over), np.uint32(under)) & OPAQUE
                flat[target + k] = (np.uint32((outer & 0xFF00FF00) | (middle & 0xFF0000)) >> 8) | coverage


def _merged(atlases: list[Atlas]) -> Atlas:
    word_count = row_count = 0
    for atlas in atlases:
        atlas.spans[:, 0] += word_count
        atlas.boxes[:, 0] += row_count
        word_count, row_count = word_count + len(atlas.words), row_count + len(atlas.spans)
    words, boxes, spans = (np.concatenate(parts) for parts in zip(*atlases, strict=True))
    return Atlas(words, boxes, spans)


class Scatter:
    """Layers of clumps, photographed when first needed."""

    def __init__(self, *layers: Layer) -> None:
        self._layers = layers

    @cached_property
    def _atlas(self) -> Atlas:
        atlases = []
        for index, layer in enumerate(self._layers):
            meshes = [layer.model(Rng("ground", index, n)) for n in range(layer.clumps)]
            atlases.append(build_atlas(meshes, layer.crowding_m, layer.casts_shadow))
        return _merged(atlases)

    def draw(self, canvas: U32, job: Job) -> None:
        parts, first = [], 0
        for index, layer in enumerate(self._layers):
            feet = self._atlas.boxes[first * len(SCALES) : (first + layer.clumps) * len(SCALES), 3]
            parts.append(_stamps(layer, job, job.rng.fork(index), first, int(feet.max())))
            first += layer.clumps
        stamps = np.concatenate(parts)
        # Within a row the order is scrambled, or clumps would all overlap one way, like roof tiles.
        order = np.lexsort(((stamps[:, 1] * 157).astype(np.uint8), stamps[:, 0].astype(np.int16)))
        _draw(canvas, stamps, order, self._atlas)


@dataclass(frozen=True, kw_only=True)
class Field(Kind):
    """Clumps that stand so close that their dark soil shows only in the deepest gaps."""

    clumps: Scatter
    soil: tuple[int, int, int]  # In sRGB.

    def paint(self, job: Job) -> U32:
        soil = self.soil[0] | self.soil[1] << 8 | self.soil[2] << 16
        canvas = np.full((job.view.rows, job.view.columns), soil | OPAQUE, np.uint32)
        if job.cover:
            job.cover.cut(canvas, _SOIL_EDGE)
        self.clumps.draw(canvas, job)
        return canvas
