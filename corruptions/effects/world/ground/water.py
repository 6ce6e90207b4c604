"""Water: waves that mirror the street by Fresnel's law, over a bed lit by caustics, and foam."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, U8
from corruptions.core.seeding import Rng
from corruptions.effects.world.ground.fill import Canvas, Edge, Fill, Site
from corruptions.effects.world.ground.patterns import mottle, slopes, to_bytes, wave_train
from corruptions.effects.world.ground.relief import SWELL_SHAPE, Relief
from corruptions.effects.world.ground.view import View
from corruptions.effects.world.ground.water_light import BED_TEXELS, light_water
from corruptions.formats.cache import kept
from corruptions.imaging.filters import blur_tile, resize
from corruptions.imaging.noise import tiling_noise
from corruptions.render.materials import Colour

_TILE, _TILE_M = (BED_TEXELS, BED_TEXELS), (4.0, 4.0)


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
    strength = np.clip(0.9 + 0.28 * tiling_noise(rng, SWELL_SHAPE, (12, 7)), 0.35, 1.4)
    return Relief.of(
        rng, fine_m, fine_m / float(fine_m.max()), _TILE_M, swell * np.float32(swell_m), strength
    )


@kept
def _choppy() -> Relief:
    return _waves("choppy", ((5, 0.018), (11, 0.018), (23, 0.016), (47, 0.014), (89, 0.012)), 0.009)


@kept
def _calm() -> Relief:
    return _waves("calm", ((6, 0.002), (13, 0.003), (31, 0.004), (67, 0.003)), 0.0015)


def _caustics(rng: Rng, cells: int, focus: float) -> F32:
    """Sunlight on the bed, 1 on average: rays are bent by ripples and counted where they land."""
    rays = (1024, 1024)
    across, along = slopes(tiling_noise(rng, rays, (cells, cells), 2, 0.16), (cells, cells))
    reach, start = focus * _TILE[0] / cells, (np.arange(rays[0]) * 0.5 + 0.25).astype(np.float32)
    u, v = (
        np.floor(landing).astype(np.int64) % BED_TEXELS
        for landing in (start + across * reach, start[:, None] + along * reach)
    )
    counts = np.bincount((v * BED_TEXELS + u).ravel(), minlength=BED_TEXELS * BED_TEXELS).reshape(_TILE)
    return blur_tile((counts / 4).astype(np.float32), 0.7)


@kept
def _bed() -> U8:
    """Light on the bed in 64ths, the lace in which foam lasts longest, and that lace a little way on."""
    rng = Rng("ground", "bed")
    light = _caustics(rng, 27, 0.38) * (1 + 0.14 * tiling_noise(rng, _TILE, (9, 9), 5, 0.7))
    lace = to_bytes(
        np.sqrt(_caustics(rng, 44, 0.55)) * 0.5 + 0.3 * tiling_noise(rng, _TILE, (7, 7), 6, 0.95) - 0.5
    )
    return np.dstack([to_bytes(np.minimum(light, 4) / 2 - 1), lace, np.roll(lace, (-3, 2), (0, 1)), 0 * lace])


def _surf(rng: Rng, grid: View) -> tuple[F32, F32]:
    """Broken waves that run towards the camera: the foam behind each, and the dark face before it."""
    x, z = grid.ground()
    phase = 1.25 * exact.log(z).astype(np.float32) + rng.uniform(-0.6, 0.6) * x / z + rng.random()
    phase += 0.075 * mottle(rng, grid, 2.2) + 0.022 * mottle(rng, grid, 0.4)
    behind, strength = phase - np.floor(phase), np.clip(0.85 + 0.25 * mottle(rng, grid, 7.0), 0.2, 1.15)
    left = np.minimum(1.08 - behind, 1)
    face = np.maximum(6 * behind - 5, 0) + np.maximum(1 - 30 * behind, 0)
    return np.minimum(behind * 30, 1) * left * left * strength, face * face * strength


@dataclass(frozen=True, kw_only=True)
class Water(Fill):
    """Waves over a colour that deepens from place to place."""

    relief: Callable[[], Relief]
    colours_by_depth: tuple[Colour, ...]  # What comes up from shallow to deep water.
    clarity: float  # How strongly caustics show in sunlit shallows.
    surf: float  # How much foam there is.
    reflectance: float  # Below 1, as through a polarising filter.
    shadowing: float = 0.65  # A shadow does not dim what water mirrors.
    edge: Edge = Edge(width_m=0.02, darkening=0.45)  # noqa: RUF009 (it is immutable)

    def paint(self, site: Site) -> Canvas:
        view, relief = site.view.shrunk(1, 2), self.relief()  # Ripples are far wider on screen than tall.
        pixels, swells = relief.seen(site, view)
        depth, foam = self._depth_and_foam(site)
        wind = np.clip(0.25 + 0.5 * site.cover, 0.25, 1)  # A puddle is calmer than open water.
        clarity = self.clarity * (0.4 + 0.6 * site.sunlit) * np.clip(1.1 - depth, 0, 1)
        maps = np.stack(
            [swells.slope_z * wind, swells.strength * wind * (relief.steepest / 127), depth, foam, clarity]
        )
        palette = resize(np.array(self.colours_by_depth, np.float32), (256, 3))
        light_water(pixels, site, view, maps, palette, _bed(), self.reflectance)
        return Canvas(pixels, swells.height_m)

    def _depth_and_foam(self, site: Site) -> tuple[F32, F32]:
        """Both run from about 0 to 1. It is shallow far away, and to one side."""
        rng, grid = site.rng, site.grid
        down, across = (np.arange(size, dtype=np.float32) / size for size in grid.shape)
        depth = rng.uniform(0.2, 0.35) + 0.35 * down[:, None] + rng.uniform(-0.6, 0.6) * (across - 0.5)
        depth += 0.13 * mottle(rng, grid, 4.0)
        surf, face = (self.surf * layer for layer in _surf(rng, grid))
        lapping = np.maximum(0.45 + 0.3 * self.surf - 14 * site.shore_m, 0)
        inside = np.clip(2 * site.cover, 0, 1)  # It grows shallow and still towards its edge.
        # Bubbles under the foam make the water pale.
        return ((depth + 0.3 * (face - surf)) * inside).astype(np.float32), np.maximum(
            surf * inside, lapping
        ) - 0.06


_TURQUOISE = (
    (0.3, 0.5, 0.3),
    (0.08, 0.46, 0.32),
    (0.012, 0.34, 0.3),
    (0.002, 0.23, 0.24),
    (0.001, 0.13, 0.18),
)
_BLUE = ((0.025, 0.36, 0.35), (0.002, 0.19, 0.28), (0.001, 0.1, 0.22), (0.001, 0.05, 0.12))
_MUD = ((0.26, 0.17, 0.06), (0.17, 0.12, 0.036), (0.07, 0.07, 0.02))

LAGOON = Water(relief=_choppy, colours_by_depth=_TURQUOISE, clarity=0.55, surf=0.85, reflectance=0.8)
SEA = Water(relief=_choppy, colours_by_depth=_BLUE, clarity=0.0, surf=0.95, reflectance=0.8)
FLOOD = Water(relief=_calm, colours_by_depth=_MUD, clarity=0.0, surf=0.0, reflectance=1.0)
