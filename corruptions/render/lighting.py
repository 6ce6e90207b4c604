"""Soft shadows and ambient occlusion, from depth maps of the prop as seen from many directions.

The sun's disc and the sky are each stood in for by a spiral of directions. A point's light from either is
the share of those in which nothing lies in front of it.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, F64
from corruptions.core.jit import helper, kernel
from corruptions.render.mesh import Mesh
from corruptions.render.raster import FACE_BITS, I32, NEAREST, rasterise
from corruptions.render.shapes import frames, unit, xyz
from corruptions.scene.light import Light

_GOLDEN_ANGLE = 2.399963229728653
_SKY_DIRECTIONS, _FEWER_SKY_DIRECTIONS = 22, 12
_SMALL_PX = 90  # On a thing of this size or less, the steps between the fewer directions do not show.
_SKY_TEXELS = 72
_SUN_TEXELS = 400  # Across one map; several maps share this many squared.
_LOWEST_SUN = 0.1  # The sine of its height. Lower still, shadows would have no end.
_FOOT_M = 0.012  # Anything lower touches the ground,
_FOOT_REACH_M = 0.1  # and darkens it this far to either side.
_FOOT_SQUEEZE = 0.55
_FOOT_DETAIL_M = 0.04  # A short edge this near to the last adds nothing.
_ROW_SLACK = 0.6  # Of the ground that one row spans.
HARD_BELOW = 0.05  # A sun of less softness casts sharp edges,
_FEW_FACES = 9000  # which a mesh of fewer faces casts itself, since its rough faces would show as teeth.
_RIM = 2  # Empty texels round each map.


@dataclass(frozen=True, eq=False)
class Views:
    """Depth maps of a prop from several directions."""

    directions: F64
    matrices: F32  # For each: rows that take (x, y, z, 1) to column, row and nearness.
    maps: I32

    def openness(self, probes: F32) -> F32:
        """For columns of position and normal: the cosine-weighted share of directions that are clear."""
        flat, size = self.maps.reshape(len(self.maps), -1), self.maps.shape[1]
        return _openness(probes, self.directions.astype(np.float32), self.matrices, flat, size)


@cache
def _spiral(count: int) -> tuple[F64, F64]:
    """Points spread evenly over the unit disc, and centred on it."""
    radius, angle = np.sqrt((np.arange(count) + 0.5) / count), np.arange(count) * _GOLDEN_ANGLE
    x, y = radius * exact.cos(angle), radius * exact.sin(angle)
    return x - math.fsum(x) / count, y - math.fsum(y) / count


@kernel
def _draw(points: F32, faces: I32, matrices: F32, maps: I32) -> None:
    """Fit each matrix, which comes as three unit axes, round the points; then draw its map."""
    seen = np.empty(points.shape, np.float32)
    level = np.zeros(4, np.float32)
    for view in range(maps.shape[0]):
        for axis in range(3):
            row = matrices[view, axis]
            low, high = np.float32(np.inf), np.float32(-np.inf)
            for i in range(points.shape[0]):
                value = row[0] * points[i, 0] + row[1] * points[i, 1] + row[2] * points[i, 2]
                seen[i, axis], low, high = value, min(low, value), max(high, value)
            span = NEAREST - _RIM if axis == 2 else maps.shape[1] - 1.0 - 2 * _RIM
            scale = np.float32(span / max(np.float64(high - low), np.float64(0.05)))
            for i in range(3):
                row[i] *= scale
            row[3] = _RIM - low * scale
            for i in range(points.shape[0]):
                seen[i, axis] = seen[i, axis] * scale + row[3]
        rasterise(seen, faces, level, maps[view])


@helper
def _four(row: F32) -> tuple[float, float, float, float]:
    return row[0], row[1], row[2], row[3]


@kernel
def _openness(probes: F32, directions: F32, matrices: F32, maps: I32, size: int) -> F32:
    """Each of the `maps` is flat, and `size` texels wide."""
    one, zero, count = np.float32(1), np.float32(0), probes.shape[1]
    clear, total = np.zeros(count, np.float32), np.zeros(count, np.float32)
    work = np.empty((3, count), np.float32)
    columns, rows, weights = work[0], work[1], work[2]
    limits, last = np.empty(count, np.int32), np.float32(size - 1.5)
    for view in range(maps.shape[0]):
        depths = maps[view]
        ux, uy, uz, u0 = _four(matrices[view, 0])
        vx, vy, vz, v0 = _four(matrices[view, 1])
        wx, wy, wz, w0 = _four(matrices[view, 2])
        # Lifted by a texel, and by the rough faces' error, a surface does not shadow itself.
        coarsest = min(ux * ux + uy * uy + uz * uz, vx * vx + vy * vy + vz * vz)
        lift = np.float32(one / math.sqrt(coarsest) + 0.003)
        dx, dy, dz = directions[view, 0], directions[view, 1], directions[view, 2]
        for i in range(count):
            nx, ny, nz = probes[3, i], probes[4, i], probes[5, i]
            weight = max(nx * dx + ny * dy + nz * dz, zero)
            up = lift if probes[1, i] > zero else zero  # The ground is not in the maps.
            x, y, z = probes[0, i] + nx * up, probes[1, i] + ny * up, probes[2, i] + nz * up
            u = min(max(ux * x + uy * y + uz * z + u0, zero), last)
            v = min(max(vx * x + vy * y + vz * z + v0, zero), last)
            near = min(max(wx * x + wy * y + wz * z + w0, zero), np.float32(NEAREST)) if up > zero else zero
            limits[i] = (np.int32(near) + 1) << FACE_BITS
            columns[i], rows[i], weights[i] = u, v, weight
            total[i] += weight
        for i in range(count):  # Apart from the loop above, so that that one can run on vectors.
            if weights[i] > zero:
                left, top, limit = np.int32(columns[i]), np.int32(rows[i]), limits[i]
                at, under = np.uint32(top * size + left), np.uint32(top * size + left + size)
                a, b = depths[at] < limit, depths[np.uint32(at + 1)] < limit
                c, d = depths[under] < limit, depths[np.uint32(under + 1)] < limit
                if a & b & c & d:
                    clear[i] += weights[i]
                elif a | b | c | d:
                    s, t = columns[i] - left, rows[i] - top
                    clear[i] += weights[i] * ((a + (b - a) * s) * (1 - t) + (c + (d - c) * s) * t)
    for i in range(count):  # What faces away from every direction counts as half open.
        clear[i] = (clear[i] + 0.0005) / (total[i] + 0.001) if probes[1, i] > 0 else clear[i] / total[i]
    return clear


@kernel
def darken_under_feet(hidden: F32, x: F64, per_column: F64, z: F64, vertices: F32, faces: I32) -> None:
    """Add the tight shadow round whatever touches the ground, which is finer than the sky's maps.

    Each row of `hidden` is ground at one z, whose x begins at `x` and grows by `per_column`.
    """
    last_x = last_z = np.float32(np.inf)
    for face in range(faces.shape[0]):
        a, b = faces[face, 0], faces[face, 1]
        if max(vertices[a, 1], vertices[b, 1]) > _FOOT_M:
            a, b = b, faces[face, 2]
            if max(vertices[a, 1], vertices[b, 1]) > _FOOT_M:
                continue
        x0, z0 = vertices[a, 0], vertices[a, 2]
        dx, dz = vertices[b, 0] - x0, vertices[b, 2] - z0
        if abs(x0 - last_x) + abs(z0 - last_z) + abs(dx) + abs(dz) < _FOOT_DETAIL_M:
            continue
        last_x, last_z = x0, z0
        for row in range(z.size):
            # Depth is so foreshortened that a round seam would be less than a pixel tall, and far away it
            # would fall between two rows.
            slack = _ROW_SLACK * (z[max(row - 1, 0)] - z[row])
            if abs(z[row] - z0 - dz / 2) > abs(dz) / 2 + _FOOT_REACH_M / _FOOT_SQUEEZE + slack:
                continue
            first = (x0 + min(dx, 0.0) - _FOOT_REACH_M - x[row]) / per_column[row]
            last = first + (abs(dx) + 2 * _FOOT_REACH_M) / per_column[row]
            for column in range(max(int(first), 0), min(int(last) + 1, hidden.shape[1])):
                across, back = x[row] + column * per_column[row] - x0, z[row] - z0
                t = min(max((across * dx + back * dz) / (dx * dx + dz * dz + 1e-12), 0.0), 1.0)
                across, back = across - t * dx, max(abs(back - t * dz) - slack, 0.0) * _FOOT_SQUEEZE
                close = max(1.0 - math.sqrt(across * across + back * back) / _FOOT_REACH_M, 0.0)
                hidden[row, column] = max(hidden[row, column], close * close * (0.25 + 0.7 * close))


def _square_to(directions: F64) -> tuple[F64, F64]:
    across, down = frames(np.stack([np.zeros_like(directions), directions], axis=-2), (1.0, -0.01, 0.013))
    return across[..., 0, :], down[..., 0, :]


def _views(points: F32, faces: I32, directions: F64, texels: int) -> Views:
    matrices = np.zeros((len(directions), 3, 4), np.float32)
    matrices[..., :3] = np.stack([*_square_to(directions), directions], axis=1)
    maps = np.zeros((len(directions), texels, texels), np.int32)
    _draw(points, faces, matrices, maps)
    return Views(directions, matrices, maps)


def sky_views(mesh: Mesh, size_px: float) -> Views:
    """Even over the sky above about ten degrees; houses hide the rest."""
    x, z = _spiral(_SKY_DIRECTIONS if size_px > _SMALL_PX else _FEWER_SKY_DIRECTIONS)
    drop = 0.82 * (x * x + z * z)
    spread = np.sqrt(0.82 * (2 - drop))
    directions = unit(xyz(x * spread, 1 - drop, z * spread))
    return _views(mesh.rough_points, mesh.rough_faces, directions, int(min(_SKY_TEXELS, size_px / 2 + 20)))


def sun_views(mesh: Mesh, light: Light, size_px: float) -> Views:
    """The softer the sun, the more directions it takes and the coarser each map can be."""
    count = min(3 + int(light.softness * 40), 10)
    centre = np.array(light.towards_sun, np.float64)
    across, down = _square_to(centre)
    x, y = _spiral(count)
    directions = unit(centre + light.softness * (x[:, None] * across + y[:, None] * down))
    directions[:, 1] = np.maximum(directions[:, 1], _LOWEST_SUN)
    texels = int(min(_SUN_TEXELS / math.sqrt(count), 2 * size_px + 16))
    if light.softness < HARD_BELOW and len(mesh.faces) < _FEW_FACES:
        return _views(mesh.vertices[:, :3].copy(), mesh.faces, unit(directions), texels)
    return _views(mesh.rough_points, mesh.rough_faces, unit(directions), texels)
