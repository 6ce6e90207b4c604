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
from corruptions.effects.ground.maps import unit
from corruptions.effects.ground.patterns import fractal, grain, noise, wave_train
from corruptions.effects.ground.plants import tuft
from corruptions.effects.ground.relief import SWELL_SHAPE, Relief, build_relief, trace
from corruptions.effects.ground.shapes import Mesh
from corruptions.effects.ground.words import OPAQUE, U32, byte, pack, widened

_TILE, _TILE_M = (1024, 1024), (7.0, 4.2)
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
    wave, quarter = wave_train(rng, _TILE, (15, 33), (32, 20))
    size = np.sqrt(wave * wave + quarter * quarter + 0.05)
    wave /= size
    quarter /= size
    # A sharp crest between round troughs, with the lee side the steep one.
    ripples = 1 - 1.5 * np.sqrt(1.1 - wave) + 0.3 * wave * quarter
    trail, lumps = _footprints(rng, 0.45), fractal(rng, _TILE, (60, 52), 4, 0.5)
    trodden = np.minimum(np.abs(trail) * 5, 1)
    fine_m = 0.0072 * ripples * (1 - trodden) + 0.032 * trail + (0.0019 + 0.004 * trodden) * lumps
    fine_m += 0.0006 * noise(rng, _TILE, (400, 420))
    tone = 0.11 * fractal(rng, _TILE, (12, 8), 6, 0.9) + 0.1 * wave
    dune, lee = wave_train(rng, SWELL_SHAPE, (4, 8), (9, 9))
    swell_m = 0.06 * dune + 0.02 * dune * lee + 0.03 * fractal(rng, SWELL_SHAPE, (26, 32), 2, 0.22)
    strength = np.clip(0.8 + 0.36 * noise(rng, SWELL_SHAPE, (22, 26)), 0.3, 1.2)
    return build_relief(
        rng, fine_m=fine_m, tone=tone, size_m=_TILE_M, swell_m=swell_m, strength=strength, steepest=0.9
    )


@cache
def _snow() -> Relief:
    rng = Rng("ground", "snow")
    trail, crumbs = _footprints(rng, 0.5), fractal(rng, _TILE, (62, 70), 4, 0.55)
    trodden = np.minimum(np.abs(trail) * 6, 1)
    fine_m = (
        0.016 * fractal(rng, _TILE, (12, 11), 3, 0.42) + 0.048 * trail + (0.0026 + 0.005 * trodden) * crumbs
    )
    tone = 0.05 * crumbs + 0.35 * trail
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
    """Turn facets into colours. `sun` has the light on level ground, and its change with each slope byte."""
    f = np.float32
    level, per_x, per_z, top = f(sun[0]), f(sun[1]), f(sun[2]), f(_SHADES - 1)
    for v in range(len(facets)):
        row, rough, speck = facets[v], grains[v & 127], grains[(v * 3 + 50) & 127]
        coarse = f(roughness * (0.35 + 0.65 * v / len(facets)))  # Grains shrink with distance.
        for u in range(row.size):
            tilt = per_x * (byte(row[u], 0) - f(128)) + per_z * (byte(row[u], 1) - f(128))
            facing = level + tilt + coarse * rough[u]
            # Light wraps a little way round loose grains, so a face that turns from the sun keeps its form.
            facing = f(0.5) * (facing + np.sqrt(facing * facing + f(0.012)))
            sunlight = unit(facing) * byte(row[u], 3) * f(1 / 255)
            glint = f(0.6) * max(speck[u] * rough[u] - f(3.6), f(0))
            tone = unit(
                byte(row[u], 2) * f(1 / 255) + f(1.3) * coarse * speck[u] + f(0.33) * tilt + glint * sunlight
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
        facets = widened(
            trace(relief, job.view.narrowed(), rng, sun_slope=height, far_m=13.0), job.view.columns
        )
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
        colours = to_srgb(
            photographed((0.3 + 1.4 * steps)[:, None, None] * light * albedo).astype(np.float32)
        )
        return pack(np.pad(colours, ((0, 0), (0, 0), (0, 1)))).ravel() | np.uint32(OPAQUE)


def _sunken_stone(rng: Rng) -> Mesh:
    mesh = stones(rng, count=1, radius_m=(0.012, 0.06), spread_m=0.0, rings=10)
    heights = mesh.vertices[:, 1]
    heights[:] = np.maximum(heights - (0.6 * heights.min() + 0.4 * heights.max()), 0)
    return mesh


SAND = Drift(
    edge=Edge(width=0.3, fraying=0.3, darkening=0.3),
    relief=_sand,
    albedos=((0.62, 0.46, 0.25), (0.62, 0.36, 0.14)),
    sunlight=(0.47, 0.43, 0.38),
    skylight=(0.35, 0.3, 0.3),
    roughness=0.045,
    strewn=Scatter(
        Layer(
            model=_sunken_stone,
            clumps=8,
            crowding_m=0.5,
            spacing_m=(0.5, 0.45),
            rise_m=0.04,
            rarity=(0.6, 1.3),
            sizes=(0.4, 1.1),
            casts_shadow=True,
            tints=((1.0, 0.94, 0.84), (0.95, 0.85, 0.72)),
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
    sunlight=(0.43, 0.36, 0.24),
    skylight=(0.24, 0.37, 0.58),
    roughness=0.04,
    strewn=Scatter(
        Layer(
            model=partial(tuft, count=42, length_m=0.15, radius_m=0.2, width_m=0.0028, dry=1.0),
            clumps=6,
            crowding_m=0.6,
            spacing_m=(0.6, 0.4),
            rise_m=0.05,
            rarity=(1.6, 2.6),
            sizes=(0.5, 1.2),
            patch_m=2.5,
            casts_shadow=True,
            tints=((0.8, 0.74, 0.75), (0.55, 0.5, 0.5)),
        ),
    ),
)
