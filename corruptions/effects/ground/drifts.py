"""Sand and snow: wind-shaped relief under a low sun and a blue sky."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from corruptions.core.arrays import F32
from corruptions.core.colour import to_srgb
from corruptions.core.exact import TAU, sin, smoothstep
from corruptions.core.jit import kernel
from corruptions.core.seeding import Rng
from corruptions.effects.ground.cover import Edge
from corruptions.effects.ground.fields import Layer, Scatter
from corruptions.effects.ground.kind import Colour, Job, Surface, photographed
from corruptions.effects.ground.litter import stones
from corruptions.effects.ground.patterns import fractal, grain, noise, wave_train
from corruptions.effects.ground.plants import tuft
from corruptions.effects.ground.relief import SWELL_SHAPE, Relief, build_relief, trace
from corruptions.effects.ground.view import OPAQUE, U32, pack, unit, widened

_TILE, _TILE_M = (1024, 1024), (7.0, 4.5)
_SHADES = 128  # Steps of sunlight, and of tone, in a palette.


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


@cache
def _sand() -> Relief:
    rng = Rng("ground", "sand")
    wave, quarter = wave_train(rng, _TILE, (17, 34), (37, 24))
    size = np.sqrt(wave * wave + quarter * quarter + 0.05)
    wave, quarter = wave / size, quarter / size
    # A sharp crest between round troughs, with the lee side the steep one.
    ripples = 1 - 1.5 * np.sqrt(1.1 - wave) + 0.3 * wave * quarter
    trail, lumps = _footprints(rng, 0.45), fractal(rng, _TILE, (60, 52), 4, 0.5)
    trodden = np.minimum(np.abs(trail) * 5, 1)
    fine_m = 0.007 * ripples * (1 - trodden) + 0.032 * trail + (0.0019 + 0.004 * trodden) * lumps
    tone = 0.11 * fractal(rng, _TILE, (12, 8), 6, 0.9) + 0.1 * wave
    dune, lee = wave_train(rng, SWELL_SHAPE, (4, 8), (9, 9))
    swell_m = 0.06 * dune + 0.02 * dune * lee + 0.03 * fractal(rng, SWELL_SHAPE, (26, 32), 2, 0.22)
    strength = np.clip(0.75 + 0.42 * noise(rng, SWELL_SHAPE, (22, 26)), 0.15, 1.2)
    return build_relief(
        rng, fine_m=fine_m, tone=tone, size_m=_TILE_M, swell_m=swell_m, strength=strength, steepest=0.9
    )


@cache
def _snow() -> Relief:
    rng = Rng("ground", "snow")
    trail, crumbs = _footprints(rng, 0.35), fractal(rng, _TILE, (130, 90), 3, 0.55)
    trodden = np.minimum(np.abs(trail) * 6, 1)
    fine_m = (
        0.016 * fractal(rng, _TILE, (12, 13), 3, 0.34) + 0.06 * trail + (0.00065 + 0.005 * trodden) * crumbs
    )
    tone = 0.03 * crumbs + 0.35 * trail
    # Wind piles drifts up to a ridge.
    drift = noise(rng, SWELL_SHAPE, (11, 17))
    swell_m = 0.045 * fractal(rng, SWELL_SHAPE, (21, 33), 2, 0.36) + 0.075 * (
        0.8 - np.sqrt(drift * drift + 0.02)
    )
    strength = np.clip(0.9 + 0.25 * noise(rng, SWELL_SHAPE, (14, 14)), 0.3, 1.2)
    return build_relief(
        rng, fine_m=fine_m, tone=tone, size_m=_TILE_M, swell_m=swell_m, strength=strength, steepest=0.9
    )


@kernel
def _light(facets: U32, palette: U32, grains: F32, sun: tuple[float, float, float], roughness: float) -> None:
    """Turn facets into colours. `sun` has the sunlight on level ground, and its change with each slope byte."""
    level, per_x, per_z = np.float32(sun[0]), np.float32(sun[1]), np.float32(sun[2])
    top, rows = np.float32(_SHADES - 1), facets.shape[0]
    for v in range(rows):
        row, rough, speck = facets[v], grains[v & 127], grains[(v * 3 + 50) & 127]
        coarse = np.float32(roughness * (0.35 + 0.65 * v / rows))  # Grains shrink with distance.
        for u in range(row.size):
            word = np.int32(row[u])
            facing = (
                level + per_x * np.float32((word & 255) - 128) + per_z * np.float32(((word >> 8) & 255) - 128)
            )
            sunlight = unit(facing + coarse * rough[u]) * np.float32((word >> 24) & 255) * np.float32(1 / 255)
            tone = unit(
                np.float32((word >> 16) & 255) * np.float32(1 / 255)
                + coarse * speck[u]
                + (facing - level) * np.float32(0.25)
            )
            row[u] = np.int32(tone * top) * _SHADES + np.int32(sunlight * top)
        for u in range(row.size):
            row[u] = palette[row[u]]


@dataclass(frozen=True, kw_only=True)
class Drift(Surface):
    """A matte surface of grains."""

    relief: Callable[[], Relief]
    albedos: tuple[Colour, Colour]  # Each frame's lies between these.
    sunlight: Colour
    skylight: Colour
    roughness: float  # How much single grains vary the light.
    strewn: Scatter  # What lies on it or pokes through.

    def colours(self, job: Job) -> U32:
        rng, relief = job.rng, self.relief()
        height, behind = rng.uniform(0.24, 0.33), rng.uniform(-0.1, 0.3)
        facets = widened(trace(relief, job.view.narrowed(), rng, sun_slope=height), job.view.columns)
        per_byte = relief.steepest / 127
        sun = (height, 0.85 * per_byte, -behind * per_byte)
        _light(facets, self._palette(rng.random(), height), grain(), sun, self.roughness)
        return facets

    def paint(self, job: Job) -> U32:
        canvas = super().paint(job)
        self.strewn.draw(canvas, job)
        return canvas

    def _palette(self, hue: float, sun_height: float) -> U32:
        """Colours by tone and sunlight, exposed for level ground."""
        steps = np.arange(_SHADES) / (_SHADES - 1)
        albedo = np.array(self.albedos[0]) * (1 - hue) + np.array(self.albedos[1]) * hue
        light = np.array(self.skylight) + (steps / sun_height)[:, None] * np.array(self.sunlight)
        colours = to_srgb(photographed((0.3 + 1.4 * steps)[:, None, None] * light * albedo))
        return pack(np.pad(colours, ((0, 0), (0, 0), (0, 1)))).ravel() | np.uint32(OPAQUE)


SAND = Drift(
    edge=Edge(width=0.3, fraying=0.3, darkening=0.3),
    relief=_sand,
    albedos=((0.62, 0.48, 0.29), (0.62, 0.38, 0.17)),
    sunlight=(0.52, 0.49, 0.44),
    skylight=(0.3, 0.26, 0.28),
    roughness=0.06,
    strewn=Scatter(
        Layer(
            model=partial(stones, count=1, radius_m=(0.012, 0.06), spread_m=0.0, rings=8),
            clumps=8,
            crowding_m=0.5,
            spacing_m=(0.5, 0.45),
            rise_m=0.04,
            rarity=(0.3, 1.0),
            sizes=(0.4, 1.1),
            casts_shadow=True,
            tints=((1, 0.94, 0.84), (0.95, 0.85, 0.72)),
        ),
        Layer(
            model=partial(tuft, count=60, length_m=0.26, radius_m=0.04, width_m=0.004, dry=0.65),
            clumps=4,
            crowding_m=0.6,
            spacing_m=(0.7, 0.5),
            rise_m=0.05,
            rarity=(1.0, 1.8),
            sizes=(0.5, 1.2),
            patch_m=2.5,
            casts_shadow=True,
        ),
    ),
)
SNOW = Drift(
    edge=Edge(width=0.2, fraying=0.25, darkening=0.3),
    relief=_snow,
    albedos=((0.92, 0.93, 0.95), (0.88, 0.93, 1.0)),
    sunlight=(0.46, 0.39, 0.28),
    skylight=(0.25, 0.36, 0.53),
    roughness=0.045,
    strewn=Scatter(
        Layer(
            model=partial(tuft, count=42, length_m=0.15, radius_m=0.2, width_m=0.0028, dry=1.0),
            clumps=6,
            crowding_m=0.6,
            spacing_m=(0.6, 0.4),
            rise_m=0.05,
            rarity=(1.3, 2.2),
            sizes=(0.5, 1.2),
            patch_m=2.5,
            casts_shadow=True,
            tints=((0.8, 0.74, 0.75), (0.55, 0.5, 0.5)),
        ),
    ),
)
