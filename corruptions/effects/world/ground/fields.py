"""Ground made of things that stand on it: thousands of clumps, each at the size of its distance."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import cv2
import numpy as np

from corruptions.core.arrays import F32, I64, U8
from corruptions.core.seeding import Rng
from corruptions.effects.world.ground.atlas import (
    LIGHTS,
    SCALES,
    Atlas,
    build_atlas,
    draw_sprites,
    photograph,
)
from corruptions.effects.world.ground.fill import Canvas, Edge, Fill, Site
from corruptions.effects.world.ground.patterns import mottle
from corruptions.effects.world.ground.view import View
from corruptions.formats.cache import built_once
from corruptions.render.mesh import Part

_CLOSEST_PX = (0.9, 8.0)  # (down, across) between the farthest clumps.
_REACH_M = (0.55, 0.4)  # How far a clump reaches (up, sideways).


@dataclass(frozen=True)
class Species:
    """One species, and how it is spread."""

    model: Callable[[Rng], Sequence[Part]]
    _: KW_ONLY
    clumps: int  # How many different ones are modelled.
    spacing_m: tuple[float, float]  # (along, across) between clumps.
    # Far clumps hide each other, so they are thinned until each rises this much above the one in front.
    rise_m: float
    sizes: tuple[float, float] = (0.8, 1.1)
    # It grows where noise of unit variance exceeds a level drawn from this range, or else everywhere.
    rarity: tuple[float, float] | None = None
    unevenness: float = 0.08  # Of its brightness, and of the ground under it.
    greening: float = 0.15  # How much greener it is where the ground is damp.


def _feet(species: Species, view: View, rng: Rng) -> tuple[F32, F32]:
    """The rows and columns of jittered lines of clumps, as far out as one can lean into the view."""
    camera, (rows, columns) = view.camera, view.shape
    below = _REACH_M[0] * min((rows - camera.horizon_v) / max(camera.height_m - _REACH_M[0], 0.3), SCALES[0])
    v = np.arange(-2.0, rows + below)
    px_per_m = np.clip((v - camera.horizon_v) / camera.height_m, SCALES[-1], SCALES[0])
    squeeze = np.clip(px_per_m * camera.height_m / camera.fy, species.rise_m / species.spacing_m[0], 0.3)
    steps = np.maximum(species.spacing_m[0] * px_per_m * squeeze, _CLOSEST_PX[0])
    # Count the lines down to each pixel row, and place one wherever that count passes a whole number.
    passed = (np.cumsum(1 / steps) + rng.random()).astype(np.int64)
    line = np.repeat(np.arange(len(v)), np.diff(passed, prepend=0))
    gaps, margins = (
        np.maximum(species.spacing_m[1] * px_per_m[line], _CLOSEST_PX[1]),
        _REACH_M[1] * px_per_m[line],
    )
    counts = ((columns + 2 * margins) / gaps).astype(np.int64) + 1
    place = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    left, gap = np.repeat([gaps * rng.randoms(len(line)) - margins, gaps], counts, axis=1)
    top, step = np.repeat([v[line], steps[line]], counts, axis=1)
    down, across = rng.randoms(2, len(place))
    return (top + down * step).astype(np.float32), (left + (place + 0.8 * across) * gap).astype(np.float32)


def _stamps(species: Species, first_clump: int, site: Site, maps: F32, rng: Rng) -> tuple[I64, F32]:
    """Its clumps, as `draw_sprites` takes them. `maps` has cover, sunlight, hummocks and dryness."""
    camera, (rows, columns) = site.view.camera, site.grid.shape
    v, u = _feet(species, site.view, rng)
    row = np.clip(v * (rows / site.view.shape[0]), 0, rows - 1).astype(np.int64)
    cell = row * columns + np.clip(u * (columns / site.view.shape[1]), 0, columns - 1).astype(np.int64)
    vigour = mottle(rng, site.grid, 1.5).ravel()[cell]
    if species.rarity:
        vigour -= rng.uniform(*species.rarity)
        grows = np.flatnonzero(vigour + 1.9 > 2.8 * np.sqrt(np.sqrt(rng.randoms(len(cell)))))
        v, u, cell, vigour = v[grows], u[grows], cell[grows], vigour[grows]
    cover, sunlit, hummocks, dryness = maps.reshape(4, -1).take(cell, axis=1)
    thinning, growth, shade, clump = rng.randoms(4, len(cell)).astype(np.float32)
    px_per_m = np.maximum(v - camera.horizon_v, 1) / camera.height_m
    growth = np.clip(0.2 + 0.6 * growth + 0.25 * vigour, 0, 1)
    wanted = 1.12 * (species.sizes[0] + (species.sizes[1] - species.sizes[0]) * growth) * px_per_m
    picture = (first_clump + (clump * (species.clumps - 1e-3)).astype(np.int64)) * len(LIGHTS) + (
        sunlit > 0.25 + 0.5 * shade
    )
    # The ground undulates under all species alike, and its hollows are darker.
    light = 256 * np.clip(1 + species.unevenness * (hummocks - shade), 0.45, 1)
    stamps = np.column_stack(
        [
            v - 0.25 * species.unevenness * hummocks * np.minimum(px_per_m, float(SCALES[0])),
            u,
            picture * len(SCALES) + np.searchsorted(-SCALES[:-1], -wanted),
            light * (1 - species.greening * np.clip(0.4 - 0.35 * dryness, 0, 1)),
            light,
        ]
    )
    covered = cover > 0.3 * thinning - 0.06  # They thin out towards the edge of the cover.
    return stamps[covered].astype(np.int64), px_per_m[covered]


class Scatter:
    """Clumps, photographed when first needed. Sparse ones cast shadows if the ground is `bare`."""

    def __init__(self, name: str, *mix: Species, bare: bool = True) -> None:
        self._name, self._mix, self._bare = name, mix, bare

    @cached_property
    def _atlas(self) -> Atlas:
        # The species are modelled in files that import this one, and the package imports them all.
        return built_once(f"clumps-{self._name}", self._photographed, "corruptions.effects.world.ground")

    def _photographed(self) -> Atlas:
        return build_atlas(
            photograph(parts, light, alone=self._bare and bool(species.rarity))
            for index, species in enumerate(self._mix)
            for parts in (species.model(Rng("ground", index, n)) for n in range(species.clumps))
            for light in LIGHTS
        )

    def drawn(self, pixels: U8, site: Site) -> U8:
        """The clumps on a canvas, which is used up."""
        rng = site.rng.fork("clumps")
        maps = np.stack([site.cover, site.sunlit, mottle(rng, site.grid, 1.1), mottle(rng, site.grid, 2.5)])
        # Clumps are photographed with the sun on their left, so for one on the right all is drawn mirrored.
        mirrored = site.scene.light.sun.towards_sun[0] > 0
        if mirrored:
            maps, pixels = maps[..., ::-1].copy(), np.asarray(cv2.flip(pixels, 1))
        firsts = np.cumsum([0, *(species.clumps for species in self._mix)]).tolist()
        drawn = [_stamps(species, firsts[n], site, maps, rng.fork(n)) for n, species in enumerate(self._mix)]
        stamps, px_per_m = (np.concatenate(column) for column in zip(*drawn, strict=True))
        draw_sprites(pixels, stamps, px_per_m, self._atlas)
        return np.asarray(cv2.flip(pixels, 1)) if mirrored else pixels


@dataclass(frozen=True, kw_only=True)
class Field(Fill):
    """Clumps that stand so close that their dark soil shows only in the deepest gaps."""

    clumps: Scatter
    soil: int  # In sRGB, with red lowest.
    edge: Edge = Edge(width_m=0.015, fraying_m=0.006)  # noqa: RUF009 (it is immutable)

    def paint(self, site: Site) -> Canvas:
        soil = np.full((*site.view.shape, 1), self.soil, np.uint32).view(np.uint8)
        return Canvas(self.clumps.drawn(soil, site))
