"""Rays against triangles, through a hierarchy of bounding boxes."""

from functools import partial
from typing import NamedTuple

import numpy as np

from corruptions.core.arrays import F32, F64, I64
from corruptions.core.jit import helper, kernel
from corruptions.core.parallel import parallel_map
from corruptions.render.mesh import Mesh

FAR_M = 1e4
_NEAR_M = 1e-3  # A ray that leaves a surface must not meet it again.
_LEAF_SIZE = 4
_RAYS_AT_ONCE = 1 << 14  # For each thread.
_MAX_DEPTH = 60


class Hits(NamedTuple):
    face: I64  # -1 for the sky.
    distance: F64
    weights: F32  # Of the face's second and third corners.


@helper
def _low(a: float, b: float) -> float:
    """One instruction, where `min` spends several on NaN."""
    return a if a < b else b


@helper
def _high(a: float, b: float) -> float:
    return a if a > b else b


@kernel
def _build(extents: F64, order: I64, boxes: F64, links: I64) -> None:
    """Split each node at the middle of whichever of its faces' six bounds varies most.

    So large faces soon part from small ones. A row of `links` is (first child, 0, depth), or for a leaf
    (first face, count, depth). `extents` and `order` are permuted together.
    """
    links[0, 1], node, used = len(order), -1, 1
    while (node := node + 1) < used:
        start, count, widest, best, cut = links[node, 0], links[node, 1], 0.0, 0, 0.0
        for bound in range(6):
            low, high = FAR_M, -FAR_M
            for i in range(start, start + count):
                low, high = _low(low, extents[i, bound]), _high(high, extents[i, bound])
            boxes[node, bound] = low if bound < 3 else high
            if high - low > widest:
                widest, best, cut = high - low, bound, 0.5 * (low + high)
        if count <= _LEAF_SIZE or links[node, 2] == _MAX_DEPTH or widest < 1e-6:
            continue
        middle = start
        for i in range(start, start + count):
            if extents[i, best] < cut:
                order[i], order[middle] = order[middle], order[i]
                for k in range(6):
                    extents[i, k], extents[middle, k] = extents[middle, k], extents[i, k]
                middle += 1
        links[used, 0], links[used, 1] = start, middle - start
        links[used + 1, 0], links[used + 1, 1] = middle, start + count - middle
        links[used, 2] = links[used + 1, 2] = links[node, 2] + 1
        links[node, 0], links[node, 1] = used, 0
        used += 2


@kernel
def _trace(
    boxes: F64, links: I64, edges: F64, rays: F64, any_hit: bool, found: I64, hits: F64, first_ray: int
) -> None:
    """Visit the nearer child first, and test triangles by Möller and Trumbore's method.

    It takes the `_RAYS_AT_ONCE` from `first_ray` on.
    """
    stack, entries = np.empty(_MAX_DEPTH + 2, np.int64), np.empty(_MAX_DEPTH + 2)
    for ray in range(first_ray, min(first_ray + _RAYS_AT_ONCE, len(found))):
        ox, oy, oz = rays[0, ray], rays[1, ray], rays[2, ray]
        dx, dy, dz = rays[3, ray], rays[4, ray], rays[5, ray]
        ix, iy, iz = 1.0 / (dx + 1e-20), 1.0 / (dy + 1e-20), 1.0 / (dz + 1e-20)
        nearest, triangle, waiting = FAR_M, -1, 1
        stack[0], entries[0] = 0, 0.0
        while waiting > 0 and not (any_hit and triangle >= 0):
            waiting -= 1
            if entries[waiting] > nearest:
                continue
            node = np.uint64(stack[waiting])
            first, count = links[node, 0], links[node, 1]
            if count == 0:
                earlier = np.inf
                for child in (np.uint64(first), np.uint64(first + 1)):
                    x0, x1 = (boxes[child, 0] - ox) * ix, (boxes[child, 3] - ox) * ix
                    y0, y1 = (boxes[child, 1] - oy) * iy, (boxes[child, 4] - oy) * iy
                    z0, z1 = (boxes[child, 2] - oz) * iz, (boxes[child, 5] - oz) * iz
                    enter = _high(_high(_low(x0, x1), _low(y0, y1)), _high(_low(z0, z1), 0.0))
                    if enter <= _low(_low(_high(x0, x1), _high(y0, y1)), _low(_high(z0, z1), nearest)):
                        stack[waiting], entries[waiting] = child, enter
                        if enter > earlier:
                            stack[waiting - 1], stack[waiting] = first + 1, first
                            entries[waiting - 1], entries[waiting] = enter, earlier
                        earlier = enter
                        waiting += 1
            for i in range(np.uint64(first), np.uint64(first + count)):
                ax, ay, az = edges[i, 3], edges[i, 4], edges[i, 5]
                bx, by, bz = edges[i, 6], edges[i, 7], edges[i, 8]
                px, py, pz = dy * bz - dz * by, dz * bx - dx * bz, dx * by - dy * bx
                scale = 1.0 / (ax * px + ay * py + az * pz)
                sx, sy, sz = ox - edges[i, 0], oy - edges[i, 1], oz - edges[i, 2]
                qx, qy, qz = sy * az - sz * ay, sz * ax - sx * az, sx * ay - sy * ax
                a, b = (sx * px + sy * py + sz * pz) * scale, (dx * qx + dy * qy + dz * qz) * scale
                distance = (bx * qx + by * qy + bz * qz) * scale
                if (a >= 0.0) & (b >= 0.0) & (a + b <= 1.0) & (distance > _NEAR_M) & (distance < nearest):
                    nearest, triangle = distance, int(np.int64(i))
                    hits[1, ray], hits[2, ray] = a, b
        found[ray], hits[0, ray] = triangle, nearest


class Tracer:
    """A mesh that rays can be cast at."""

    def __init__(self, mesh: Mesh) -> None:
        a, b, c = (mesh.vertices[corner, :3].astype(np.float64) for corner in mesh.faces[:, :3].T)
        extents = np.hstack([np.minimum(np.minimum(a, b), c) - 1e-6, np.maximum(np.maximum(a, b), c) + 1e-6])
        order = np.arange(len(a), dtype=np.int64)
        self._boxes, self._links = np.zeros((2 * len(a), 6)), np.zeros((2 * len(a), 3), np.int64)
        _build(extents, order, self._boxes, self._links)
        self._edges, self._faces = np.hstack([a, b - a, c - a])[order], np.append(order, -1)

    def cast(self, origins: F64, directions: F64, *, any_hit: bool = False) -> Hits:
        """The nearest hit of each of (3, n) rays, or with `any_hit` the first that is found."""
        rays = np.empty((6, directions.shape[1]))
        rays[:3], rays[3:] = origins, directions
        found, hits = np.empty(rays.shape[1], np.int64), np.zeros((3, rays.shape[1]))
        trace = partial(_trace, self._boxes, self._links, self._edges, rays, any_hit, found, hits)
        list(parallel_map(trace, range(0, len(found), _RAYS_AT_ONCE), threads=True))
        return Hits(self._faces[found], hits[0], hits[1:].astype(np.float32))
