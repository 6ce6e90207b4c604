"""Sand and snow: wind-shaped relief under a low sun and a blue sky."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from corruptions.core.arrays import F32
from corruptions.core.colour import to_srgb
from corruptions.core.jit import kernel
from corruptions.core.seeding import Rng
from corruptions.effects.ground.kind import Colour, Job, Surface, photographed
from corruptions.effects.ground.patterns import fractal, grain, noise, wave_train
from corruptions.effects.ground.relief import SWELL_SHAPE, Relief, build_relief, trace
from corruptions.effects.ground.view import OPAQUE, U32, pack, unit

_TILE, _TILE_M = (1024, 1024), (7.0, 4.5)
_SHADES = 128  # Steps of sunlight, and of tone, in a palette.


@cache
def _sand() -> Relief:
    rng = Rng("ground", "sand")
    wave, quarter = wave_train(rng, _TILE, (30, 27), (17, 15))
    size = np.sqrt(wave * wave + quarter * quarter + 0.08)
    wave, quarter = wave / size, quarter / size
    # The second harmonic makes the lee side of a ripple the steep one.
    ripples = wave + 0.42 * wave * quarter + 0.12 * (wave * wave - quarter * quarter)
    fine_m = 0.0062 * ripples + 0.0028 * fractal(rng, _TILE, (50, 36), 5, 0.48)
    tone = 0.16 * fractal(rng, _TILE, (12, 8), 6, 0.85) + 0.13 * wave
    dune, lee = wave_train(rng, SWELL_SHAPE, (5, 7), (8, 8))
    swell_m = 0.05 * dune + 0.012 * dune * lee + 0.022 * fractal(rng, SWELL_SHAPE, (28, 28), 2, 0.3)
    strength = np.clip(0.85 + 0.35 * noise(rng, SWELL_SHAPE, (26, 26)), 0.12, 1.25)
    return build_relief(
        rng, fine_m=fine_m, tone=tone, size_m=_TILE_M, swell_m=swell_m, strength=strength, steepest=0.9
    )


@cache
def _snow() -> Relief:
    rng = Rng("ground", "snow")
    # Wind cuts a crust into terraces with sharp risers.
    crust = fractal(rng, _TILE, (11, 9), 6, 0.5) * 1.3
    step = np.floor(crust)
    terraces = step + np.clip((crust - step) * 5 - 2, 0, 1)
    fine_m = 0.006 * terraces + 0.005 * crust + 0.003 * fractal(rng, _TILE, (70, 45), 4, 0.6)
    tone = 0.08 * fractal(rng, _TILE, (40, 26), 3, 0.9)
    swell_m = 0.055 * fractal(rng, SWELL_SHAPE, (16, 20), 3, 0.38)
    strength = np.clip(0.75 + 0.4 * noise(rng, SWELL_SHAPE, (24, 24)), 0.2, 1.4)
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

    def colours(self, job: Job) -> U32:
        rng, relief = job.rng, self.relief()
        height, behind = rng.uniform(0.3, 0.42), rng.uniform(-0.15, 0.55)
        facets = trace(relief, job.view, rng, sun_slope=height)
        per_byte = relief.steepest / 127
        sun = (height, 0.85 * per_byte, -behind * per_byte)
        _light(facets, self._palette(rng.random(), height), grain(), sun, self.roughness)
        return np.ascontiguousarray(facets[:, ::-1]) if rng.chance(0.5) else facets

    def _palette(self, hue: float, sun_height: float) -> U32:
        """Colours by tone and sunlight, exposed for level ground."""
        steps = np.arange(_SHADES) / (_SHADES - 1)
        albedo = np.array(self.albedos[0]) * (1 - hue) + np.array(self.albedos[1]) * hue
        light = np.array(self.skylight) + (steps / sun_height)[:, None] * np.array(self.sunlight)
        colours = to_srgb(photographed((0.3 + 1.4 * steps)[:, None, None] * light * albedo))
        return pack(np.pad(colours, ((0, 0), (0, 0), (0, 1)))).ravel() | np.uint32(OPAQUE)


SAND = Drift(
    fraying=0.25,
    relief=_sand,
    albedos=((0.66, 0.43, 0.21), (0.7, 0.33, 0.11)),
    sunlight=(0.72, 0.7, 0.64),
    skylight=(0.22, 0.21, 0.27),
    roughness=0.075,
)
SNOW = Drift(
    fraying=0.18,
    relief=_snow,
    albedos=((0.92, 0.93, 0.95), (0.88, 0.93, 1.0)),
    sunlight=(0.6, 0.5, 0.3),
    skylight=(0.2, 0.33, 0.6),
    roughness=0.055,
)
