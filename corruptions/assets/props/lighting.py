"""Soft shadows and ambient occlusion, from depth maps of the prop as seen from many directions.

The sun's disc and the sky are each stood in for by a spiral of directions. A point's light from either is
the share of those in which nothing lies in front of it.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from corruptions.assets.props.mesh import Mesh
from corruptions.assets.props.raster import FACE_BITS, I32, NEAREST, rasterise
from corruptions.assets.props.shapes import frames, unit, xyz
from corruptions.assets.sprite import Light
from corruptions.core import exact
from corruptions.core.arrays import F32, F64
from corruptions.core.jit import kernel

_GOLDEN_ANGLE = 2.399963229728653
_SKY_DIRECTIONS = 32
_SKY_TEXELS = 80
_SUN_TEXELS = 480  # Across one map; several maps share this many squared.
_LOWEST_SUN = 0.1  # The sine of its height. Lower still, shadows would have no end.
_RIM = 2  # Empty texels round each map.


@dataclass(frozen=True, eq=False)
class Views:
    """Depth maps of a prop from several directions."""

    directions: F64
    matrices: F32  # For each: rows that take (x, y, z, 1) to column, row and nearness.
    maps: I32

    def openness(self, probes: F32) -> F32:
        """For rows of position and normal: the cosine-weighted share of directions that are clear."""
        return _openness(probes, self.directions.astype(np.float32), self.matrices, self.maps)


@cache
def _spiral(count: int) -> tuple[F64, F64]:
    """Points spread evenly over the unit disc, and centred on it."""
    radius, angle = np.sqrt((np.arange(count) + 0.5) / count), np.arange(count) * _GOLDEN_ANGLE
    x, y = radius * exact.cos(angle), radius * exact.sin(angle)
    return x - math.fsum(x) / count, y - math.fsum(y) / count


@kernel
def _draw(points: F32, faces: I32, matrices: F32, maps: I32) -> None:
    """Fit each matrix, which comes as three unit axes, round the points; then draw its map."""
    seen = np.empty_like(points)
    level = np.zeros(4, np.float32)
    for view in range(maps.shape[0]):
        for axis in range(3):
            row = matrices[view, axis]
            low, high = np.float32(np.inf), np.float32(-np.inf)
            for i in range(points.shape[0]):
                value = row[0] * points[i, 0] + row[1] * points[i, 1] + row[2] * points[i, 2]
                seen[i, axis], low, high = value, min(low, value), max(high, value)
            span = NEAREST - _RIM if axis == 2 else maps.shape[1] - 1.0 - 2 * _RIM
            scale = np.float32(span / max(high - low, 0.05))
            for i in range(3):
                row[i] *= scale
            row[3] = _RIM - low * scale
            for i in range(points.shape[0]):
                seen[i, axis] = seen[i, axis] * scale + row[3]
        rasterise(seen, faces, level, maps[view])


@kernel
def _openness(probes: F32, directions: F32, matrices: F32, maps: I32) -> F32:
    one, zero = np.float32(1), np.float32(0)
    clear, total = np.zeros(probes.shape[0], np.float32), np.zeros(probes.shape[0], np.float32)
    last = np.float32(maps.shape[1] - 1)
    for view in range(maps.shape[0]):
        m, depths = matrices[view], maps[view]
        coarsest = min(
            m[0, 0] * m[0, 0] + m[0, 1] * m[0, 1] + m[0, 2] * m[0, 2],
            m[1, 0] * m[1, 0] + m[1, 1] * m[1, 1] + m[1, 2] * m[1, 2],
        )
        # Lifted by a texel, and by the rough faces' error, a surface does not shadow itself.
        lift = np.float32(1.0 / math.sqrt(coarsest) + 0.003)
        dx, dy, dz = directions[view, 0], directions[view, 1], directions[view, 2]
        for i in range(probes.shape[0]):
            nx, ny, nz = probes[i, 3], probes[i, 4], probes[i, 5]
            weight = nx * dx + ny * dy + nz * dz
            if weight <= 0:
                continue
            total[i] += weight
            # The ground is not in the maps, so it needs no lift.
            up = lift if probes[i, 1] > 0 else zero
            x, y, z = probes[i, 0] + nx * up, probes[i, 1] + ny * up, probes[i, 2] + nz * up
            u = m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]
            v = m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]
            if not (0 < u < last and 0 < v < last):
                clear[i] += weight
                continue
            near = m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3] if up > 0 else zero
            limit = (np.int64(max(near, zero)) + 1) << FACE_BITS
            left, top = np.uint32(u), np.uint32(v)
            right, bottom = np.uint32(left + 1), np.uint32(top + 1)
            s, t = u - np.float32(left), v - np.float32(top)
            above = (
                np.float32(depths[top, left] < limit) * (one - s) + np.float32(depths[top, right] < limit) * s
            )
            below = np.float32(depths[bottom, left] < limit) * (one - s)
            below += np.float32(depths[bottom, right] < limit) * s
            clear[i] += weight * (above + (below - above) * t)
    for i in range(clear.size):  # What faces away from every direction counts as half open.
        clear[i] = (clear[i] + 0.0005) / (total[i] + 0.001) if probes[i, 1] > 0 else clear[i] / total[i]
    return clear


def _square_to(directions: F64) -> tuple[F64, F64]:
    across, down = frames(np.stack([np.zeros_like(directions), directions], axis=-2), (1.0, -0.01, 0.013))
    return across[..., 0, :], down[..., 0, :]


def _views(mesh: Mesh, directions: F64, texels: int) -> Views:
    matrices = np.zeros((len(directions), 3, 4), np.float32)
    matrices[..., :3] = np.stack([*_square_to(directions), directions], axis=1)
    maps = np.zeros((len(directions), texels, texels), np.int32)
    _draw(mesh.rough_points, mesh.rough_faces, matrices, maps)
    return Views(directions, matrices, maps)


def sky_views(mesh: Mesh) -> Views:
    """Even over the sky above about ten degrees; houses hide the rest."""
    x, z = _spiral(_SKY_DIRECTIONS)
    drop = 0.82 * (x * x + z * z)
    spread = np.sqrt(0.82 * (2 - drop))
    return _views(mesh, unit(xyz(x * spread, 1 - drop, z * spread)), _SKY_TEXELS)


def sun_views(mesh: Mesh, light: Light) -> Views:
    """The softer the sun, the more directions it takes and the coarser each map can be."""
    count = min(3 + int(light.softness * 70), 16)
    centre = np.array(light.towards_sun, np.float64)
    across, down = _square_to(centre)
    x, y = _spiral(count)
    directions = unit(centre + light.softness * (x[:, None] * across + y[:, None] * down))
    directions[:, 1] = np.maximum(directions[:, 1], _LOWEST_SUN)
    return _views(mesh, unit(directions), int(_SUN_TEXELS / math.sqrt(count)))
