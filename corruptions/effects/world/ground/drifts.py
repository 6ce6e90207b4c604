"""Sand and snow: wind-shaped relief under the scene's sun and a blue sky."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from corruptions.core.arrays import F32
from corruptions.core.exact import TAU, sin, smoothstep
from corruptions.core.jit import kernel
from corruptions.core.seeding import Rng
from corruptions.effects.world.ground.fields import Scatter, Species
from corruptions.effects.world.ground.fill import Canvas, Edge, Fill, Site
from corruptions.effects.world.ground.litter import stones
from corruptions.effects.world.ground.packing import U32, byte, pack, packed
from corruptions.effects.world.ground.patterns import grain, wave_train
from corruptions.effects.world.ground.plants import tuft
from corruptions.effects.world.ground.relief import SWELL_SHAPE, Relief
from corruptions.formats.cache import kept
from corruptions.imaging.filters import WithTaps, enlarge_row
from corruptions.imaging.noise import tiling_noise
from corruptions.render.materials import Colour

_TILE, _TILE_M = (1024, 1024), (7.0, 4.2)
# How much a slope towards the sun's bearing brightens it: under cloud or in shade, and more in the sun.
_RELIEF_IN_SHADE, _RELIEF_BY_SUN = 2.2, 1.4


def _footprints(rng: Rng, softness: float) -> F32:
    """A wandering trail across the tile: -1 in each print, and a little above 0 on its rim."""
    steps, trail = 12, np.zeros(_TILE, np.float32)
    offsets = np.arange(-64, 65)
    along, across = offsets[:, None] * (_TILE_M[0] / _TILE[0]), offsets * (_TILE_M[1] / _TILE[1])
    for step in range(steps):
        turn = rng.uniform(-0.3, 0.3)
        a, b = (along + turn * across) / 0.18, (across - turn * along) / 0.085
        distance = np.sqrt(a * a + b * b)
        pit = smoothstep(1 - softness, 1 + softness, distance) - 1
        rim = 0.22 * smoothstep(0.8, 1.3, distance) * smoothstep(2.3, 1.3, distance)
        row = int((step + 0.2 * rng.random()) * _TILE[0] / steps)
        column = int(70 * sin(step * TAU / steps) + (48 + rng.uniform(0, 16)) * (step % 2))
        place = np.ix_((row + offsets) % _TILE[0], (column + offsets) % _TILE[1])
        trail[place] += ((pit + rim) * rng.uniform(0.75, 1.0)).astype(np.float32)
    return trail


@kept
def _sand() -> Relief:
    rng = Rng("ground", "sand")
    wave, quarter = wave_train(rng, _TILE, (15, 33), (32, 20))
    size = np.sqrt(wave * wave + quarter * quarter + 0.05)
    wave /= size
    quarter /= size
    # A sharp crest between round troughs, with the lee side the steep one.
    ripples = 1 - 1.5 * np.sqrt(1.1 - wave) + 0.3 * wave * quarter
    trail, lumps = _footprints(rng, 0.45), tiling_noise(rng, _TILE, (60, 52), 4, 0.5)
    trodden = np.minimum(np.abs(trail) * 5, 1)
    fine_m = 0.0072 * ripples * (1 - trodden) + 0.032 * trail + (0.0019 + 0.004 * trodden) * lumps
    fine_m += 0.0007 * tiling_noise(rng, _TILE, (400, 420))
    tone = 0.11 * tiling_noise(rng, _TILE, (12, 8), 6, 0.9) + 0.14 * wave + 0.3 * trail
    dune, lee = wave_train(rng, SWELL_SHAPE, (4, 8), (9, 9))
    swell_m = 0.06 * dune + 0.02 * dune * lee + 0.03 * tiling_noise(rng, SWELL_SHAPE, (26, 32), 2, 0.22)
    strength = np.clip(0.8 + 0.36 * tiling_noise(rng, SWELL_SHAPE, (22, 26)), 0.3, 1.2)
    return Relief.of(rng, fine_m, tone, _TILE_M, swell_m, strength)


@kept
def _snow() -> Relief:
    rng = Rng("ground", "snow")
    trail, crumbs = _footprints(rng, 0.5), tiling_noise(rng, _TILE, (62, 70), 4, 0.55)
    trodden = np.minimum(np.abs(trail) * 6, 1)
    fine_m = (
        0.022 * tiling_noise(rng, _TILE, (9, 11), 3, 0.4)
        + 0.048 * trail
        + (0.0022 + 0.005 * trodden) * crumbs
    )
    tone = 0.05 * crumbs + 0.35 * trail
    # Wind piles drifts up to a ridge.
    drift = tiling_noise(rng, SWELL_SHAPE, (11, 17))
    swell_m = 0.055 * tiling_noise(rng, SWELL_SHAPE, (21, 33), 2, 0.36) + 0.075 * (
        0.8 - np.sqrt(drift * drift + 0.02)
    )
    strength = np.clip(0.9 + 0.25 * tiling_noise(rng, SWELL_SHAPE, (14, 14)), 0.3, 1.2)
    return Relief.of(rng, fine_m, tone, _TILE_M, swell_m, strength)


@kernel
def _light(facets: U32, maps: WithTaps, grains: F32, bearing: tuple[float, float], colours: F32) -> None:
    """Turn facets into colours.

    `maps` has the shading of the swells and the gain on a facet's, and `colours` the light that the sky and
    the sun give on level ground.
    """
    f = np.float32
    per_x, per_z = f(bearing[0]), f(bearing[1])
    sky_red, sky_green, sky_blue, sun_red, sun_green, sun_blue = colours
    held, line = np.empty((2, 4, facets.shape[1]), np.float32), np.empty((2, facets.shape[1]), np.float32)
    for v in range(len(facets)):
        enlarge_row(maps, v, held, line)
        row, rough, speck = facets[v], grains[v & 127], grains[(v * 3 + 50) & 127]
        coarse = f(0.35 + 0.65 * v / len(facets))  # Grains shrink with distance.
        for u in range(row.size):
            slope = per_x * (byte(row[u], 0) - f(128)) + per_z * (byte(row[u], 1) - f(128))
            facing = f(1) - line[0, u] - line[1, u] * slope + f(0.15) * coarse * rough[u]
            # Light wraps a little way round loose grains, so a face that turns from the sun keeps its form.
            facing = f(0.5) * (facing + np.sqrt(facing * facing + f(0.15)))
            tone = f(0.3) + byte(row[u], 2) * f(1.4 / 255) + f(0.08) * coarse * speck[u]
            scale = max(tone, f(0)) * f(255 * 255) / (f(0.88) + f(0.12) * facing)  # Highlights roll off.
            row[u] = pack(
                np.sqrt(scale * (sky_red + sun_red * facing)),
                np.sqrt(scale * (sky_green + sun_green * facing)),
                np.sqrt(scale * (sky_blue + sun_blue * facing)),
            )


@dataclass(frozen=True, kw_only=True)
class Drift(Fill):
    """A matte surface of grains."""

    relief: Callable[[], Relief]
    albedos: tuple[Colour, Colour]  # Each frame's lies between these.
    sunlight: Colour
    skylight: Colour
    swell_gain: float  # On the shading of its swells, which cast no shadows.
    strewn: Scatter  # What lies on it or pokes through.

    def paint(self, site: Site) -> Canvas:
        relief, hue = self.relief(), site.rng.random()
        pixels, swells = relief.seen(site, site.view)
        x, _, z = site.scene.light.sun.towards_sun
        # Ripples that run towards the sun would vanish, so it always stands somewhat to one side.
        x, z = math.copysign(max(abs(x), 0.75), x), 0.8 * float(z)
        contrast = _RELIEF_IN_SHADE + _RELIEF_BY_SUN * site.sunlit
        tilts = (contrast * self.swell_gain * (swells.slope_x * x + swells.slope_z * z)).astype(np.float32)
        gains = contrast * swells.strength * (relief.steepest / 127)
        albedo = np.array(self.albedos[0]) * (1 - hue) + np.array(self.albedos[1]) * hue
        colours = (albedo * np.array([self.skylight, self.sunlight])).astype(np.float32).ravel()
        _light(packed(pixels), site.view.stretched(tilts, gains), grain(site.view.shape[1]), (x, z), colours)
        return Canvas(self.strewn.drawn(pixels, site), 0.4 * swells.height_m)


_SUNKEN_STONE = partial(stones, count=1, radius_m=(0.012, 0.06), spread_m=0.0, sides=14)
_MARRAM = partial(tuft, count=60, length_m=0.26, radius_m=0.04, width_m=0.004, dry=0.9)
_STUBBLE = partial(tuft, count=42, length_m=0.15, radius_m=0.2, width_m=0.0028, dry=1.0)

SAND = Drift(
    edge=Edge(width_m=0.012, fraying_m=0.007, darkening=0.3),
    relief=_sand,
    swell_gain=1.5,
    albedos=((0.62, 0.47, 0.27), (0.62, 0.39, 0.17)),
    sunlight=(0.55, 0.52, 0.47),
    skylight=(0.33, 0.29, 0.3),
    strewn=Scatter(
        "sand",
        Species(
            _SUNKEN_STONE, clumps=5, spacing_m=(0.5, 0.45), rise_m=0.04, rarity=(1.3, 2.1), sizes=(0.4, 1.1)
        ),
        Species(_MARRAM, clumps=3, spacing_m=(0.7, 0.5), rise_m=0.05, rarity=(1.5, 2.3), sizes=(0.5, 1.2)),
    ),
)
SNOW = Drift(
    edge=Edge(width_m=0.008, fraying_m=0.005, darkening=0.25),
    shadowing=0.9,  # Sunlit snow is brighter than white, which leaves more for its shade.
    relief=_snow,
    swell_gain=2.0,
    albedos=((0.88, 0.88, 0.89), (0.85, 0.88, 0.92)),
    sunlight=(0.47, 0.44, 0.35),
    skylight=(0.29, 0.33, 0.42),
    strewn=Scatter(
        "snow",
        Species(_STUBBLE, clumps=4, spacing_m=(0.6, 0.4), rise_m=0.05, rarity=(2.1, 3.0), sizes=(0.5, 1.2)),
    ),
)
