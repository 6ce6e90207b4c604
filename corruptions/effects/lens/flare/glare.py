"""The light around the source: core, glare with its rays, halo and veil.

At r pixels from the source the light is core / r^3 + glare / r^falloff + halo + veil. The diffraction
pattern shares the first two out among the angles.
"""

import math

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, REFERENCE_HEIGHT, REFERENCE_WIDTH
from corruptions.core.jit import helper, kernel
from corruptions.effects.lens.flare.diffraction import ANGLES, RADII, REACH_PX, ray_pattern
from corruptions.effects.lens.flare.records import FlareParameters, Lens
from corruptions.imaging.noise import hash_unit
from corruptions.imaging.overlay import pixels_per_reference
from corruptions.sensor.response import WHITE

_SOURCE_RADIUS_PX = 10.0  # The sun's, at Cityscapes' focal length.
_BLOOM_SHARE = 0.7  # Of the sun's core, by radius, which spills over what is near. The rest is bright sky.
_GLARE_RADIUS_PX = 200.0
_GLARE_KNEE_PX = 85.0
_RAY_LENGTH_PX = 520.0  # Beyond this, rays dissolve into the glare.
_PROFILE_STEPS = 16  # Entries of the radial profile to each radius of the pattern.
_HALO_SCALE_OF_CHANNEL = (1.05, 1.0, 0.94)  # Red is diffracted farthest.
_HALO_WIDTH = 0.07
_FAN_DEPTH = 0.24
_FANS_FROM_PX = 520.0  # By this radius, only the fans have rays.
_BEND_TURNS_PER_PX = 2.4e-5  # At most. A curved windscreen bends every ray towards one side.
_SINE = exact.sin(exact.PI * np.arange(2 * ANGLES) / ANGLES)


def _softened(radius: np.ndarray, knee: float, power: float) -> np.ndarray:
    return exact.power(radius * radius + knee * knee, -power / 2)


def core_radius_px(parameters: FlareParameters) -> float:
    return math.sqrt(parameters.core_share * REFERENCE_HEIGHT * REFERENCE_WIDTH / math.pi)


def _profile(parameters: FlareParameters, lens: Lens) -> F32:
    """By radius: three channels of even light, then three of light that the rays carry."""
    roots = np.arange(RADII * _PROFILE_STEPS) / ((RADII - 1) * _PROFILE_STEPS)
    core_px = core_radius_px(parameters) * (_BLOOM_SHARE if parameters.behind_scene else 1)
    # The last two radii are those at which the core and the glare are specified.
    radius = np.concatenate([REACH_PX * roots * roots, [core_px, _GLARE_RADIUS_PX]])[:, None]
    tint = np.array(parameters.tint)
    glare = _softened(radius, _GLARE_KNEE_PX, lens.falloff_power)
    glare = glare * (lens.glare_linear / glare[-1]) * tint
    # An overexposed sensor leaks between its channels, so the core is paler than the glare.
    core = _softened(radius, _SOURCE_RADIUS_PX, 3.0) * exact.power(tint, 0.85)
    core *= max(WHITE - glare[-2].min() - lens.veil_linear * tint.min(), 0.1) / core[-2].min()
    off_ring = (radius / (lens.halo_radius_px * np.array(_HALO_SCALE_OF_CHANNEL)) - 1) / _HALO_WIDTH
    halo = lens.halo_linear * exact.exp(-off_ring * off_ring / 2) * np.sqrt(tint)
    # The source's own width smooths the rays next to it into a corona.
    in_rays = lens.ray_share * (0.15 + 0.85 * exact.smoothstep(0.7 * core_px, 3.5 * core_px, radius))
    in_rays = in_rays / (1 + radius * radius / (_RAY_LENGTH_PX * _RAY_LENGTH_PX) * np.sqrt(radius / REACH_PX))
    direct = core + glare + halo
    even = direct * (1 - in_rays) + lens.veil_linear * tint
    return np.concatenate([even, direct * in_rays], axis=1).astype(np.float32)


def _fans(seed: int) -> F32:
    """The rays' strength by angle over a whole turn: near the source, and in the fans that reach far."""
    waves = np.array([1, 2, 3, 5, 8, 13, 23, 41], np.int64)
    phases = np.array([int(hash_unit(seed, count, 0) * _SINE.size) for count in waves.tolist()])
    steps = (waves[:, None] * np.arange(_SINE.size + 1) + phases[:, None]) % _SINE.size
    near = np.cumprod(1 + _FAN_DEPTH * _SINE[steps], axis=0)[-1]
    far = near * near * near
    far = far / (1 + far / 4)
    return np.stack([near, far * (far.size / np.cumsum(far)[-1])], axis=1).astype(np.float32)


@helper
def _turns(y: np.float32, x: np.float32) -> np.float32:
    """The angle of (x, y) in turns from 0 to 1, to within 1e-4: `exact.atan2` is too slow for each pixel."""
    ratio = (abs(y) - abs(x)) / (abs(y) + abs(x) + np.float32(1e-12))
    squared = ratio * ratio
    octant = ratio * (np.float32(0.15842) + squared * (np.float32(0.01263) * squared - np.float32(0.04605)))
    angle = np.float32(0.125) + octant
    angle = np.float32(0.5) - angle if x < 0 else angle
    return np.float32(1) - angle if y < 0 else angle


@kernel
def _paint(rays: F32, fans: F32, profile: F32, xs: F32, ys: F32, warp: F32, layer: F32) -> None:
    """`warp` is the pattern's turn, its further turn per pixel across and down, and its zoom."""
    turn, bend_x, bend_y, zoom = warp[0], warp[1], warp[2], warp[3]
    to_fans = np.float32(REACH_PX / _FANS_FROM_PX / (RADII - 1) ** 2)
    one = np.float32(1)
    angles, roots = np.empty(xs.size, np.float32), np.empty(xs.size, np.float32)
    outermost, to_pattern = np.float32(RADII - 1.001), one / np.sqrt(zoom)
    for v in range(ys.size):
        y = ys[v]
        for u in range(xs.size):
            angle = _turns(y, xs[u]) + (one + turn + bend_x * xs[u] + bend_y * y)
            angles[u] = (angle - np.floor(angle)) * np.float32(2 * ANGLES)
            root = np.sqrt(np.sqrt(xs[u] * xs[u] + y * y) * np.float32(1 / REACH_PX))
            roots[u] = min(root * np.float32(RADII - 1), outermost)
        for u in range(xs.size):
            whole, ring = np.uint32(angles[u]), min(roots[u] * to_pattern, outermost)
            a, j = np.uint32(whole & (ANGLES - 1)), np.uint32(ring)
            b, k = np.uint32(a + 1), np.uint32(j + 1)
            s, t = angles[u] - np.float32(whole), ring - np.float32(j)
            step = np.uint32(roots[u] * np.float32(_PROFILE_STEPS) + np.float32(0.5))
            far = min(roots[u] * roots[u] * to_fans, one)
            strength = fans[whole, 0] + far * (fans[whole, 1] - fans[whole, 0])
            for c in range(3):
                inner = rays[j, a, c] * (one - s) + rays[j, b, c] * s
                outer = rays[k, a, c] * (one - s) + rays[k, b, c] * s
                ray = (inner + t * (outer - inner)) * strength
                layer[v, c, u] = profile[step, c] + profile[step, c + 3] * ray


def offsets_px(parameters: FlareParameters, grid: tuple[int, int]) -> tuple[F32, F32]:
    """From the source to each column and each row of a grid, in reference pixels of the round flare."""
    per_px, root = pixels_per_reference(grid), math.sqrt(parameters.stretch)
    xs = (np.arange(grid[1]) + 0.5 - parameters.across * grid[1]) / (per_px * root)
    ys = (np.arange(grid[0]) + 0.5 - parameters.down * grid[0]) * (root / per_px)
    return xs.astype(np.float32), ys.astype(np.float32)


def paint_glare(layer: F32, parameters: FlareParameters, lens: Lens, brightness: float) -> None:
    """Fill the colour planes of `layer`."""
    xs, ys = offsets_px(parameters, (layer.shape[0], layer.shape[2]))
    profile = _profile(parameters, lens) * np.float32(brightness)
    bends = (_BEND_TURNS_PER_PX * (hash_unit(lens.seed, 0, axis) - 0.5) for axis in (5, 6))
    warp = np.array([parameters.turn, *bends, lens.zoom], np.float32)
    _paint(ray_pattern(lens.pattern), _fans(lens.seed), profile, xs, ys, warp, layer)
