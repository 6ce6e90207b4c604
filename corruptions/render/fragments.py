"""From the z-buffer to points on the surface.

Each pixel has four samples, and gives one fragment for each distinct facet among them. Shadows and occlusion
change slowly, so they are measured at a lattice of probes and spread over like surfaces.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from corruptions.core.arrays import F32, U8
from corruptions.core.jit import helper, kernel
from corruptions.render.mesh import MATERIAL, NORMAL, TANGENT, TONE, Mesh, U
from corruptions.render.raster import FACE_BITS, FACE_MASK, I32

# Four rows of samples to a pixel, each at its own column: a rotated grid.
SAMPLES = 4
STAGGER = np.array([-0.125, 0.375, -0.375, 0.125], np.float32)

_SAME_SURFACE = 250  # In steps of nearness: about 1.5% of the prop's depth.


@dataclass(frozen=True, eq=False)
class Surface:
    """Points of a prop, with a column for each. Vectors have three rows."""

    position: F32
    normal: F32  # Of unit length, on the side that shows.
    tangent: F32  # Along u.
    u: F32
    v: F32
    edge: F32
    tone: F32  # Red, green and blue.
    polish: F32 | None = None  # Set by a hide: the share of its material's gloss,
    hair: F32 | None = None  # and rows of a hair's vector in metres and of how unlike the next one it is.

    @classmethod
    def at(cls, spots: I32, screen: F32, mesh: Mesh) -> "Surface":
        """What lies at rows of (sample row, column, face, ...)."""
        return cls.of(_interpolate(spots, screen, mesh.faces, mesh.vertices))

    @classmethod
    def of(cls, fields: F32) -> "Surface":
        """From a row for each column of `Mesh.vertices` but the material."""
        u, v, edge = fields[U:TONE]
        return cls(fields[:NORMAL], fields[NORMAL:TANGENT], fields[TANGENT:U], u, v, edge, fields[TONE:])


@helper
def _facet(faces: I32, vertices: F32, face: int) -> int:
    """A number that is equal among faces of one material that face much the same way."""
    a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
    facet = int(vertices[a, MATERIAL])
    for axis in range(NORMAL, NORMAL + 3):
        facet = 8 * facet + int(3.5 + 0.8 * (vertices[a, axis] + vertices[b, axis] + vertices[c, axis]))
    return facet


@kernel
def find_fragments(samples: I32, faces: I32, vertices: F32) -> tuple[I32, U8]:
    """Rows of (sample row, column, face, number of samples), and the material of each."""
    facets = np.empty(faces.shape[0], np.int32)
    for face in range(facets.size):
        facets[face] = _facet(faces, vertices, face)
    spots, materials, total = np.empty((samples.size, 4), np.int32), np.empty(samples.size, np.uint8), 0
    for top in range(0, samples.shape[0], SAMPLES):
        for column in range(samples.shape[1]):
            waiting = 0
            for k in range(SAMPLES):
                waiting |= (samples[np.uint32(top + k), np.uint32(column)] != 0) << k
            k = 0
            while waiting:
                while not waiting >> k & 1:
                    k += 1
                sample = samples[top + k, column]
                face, count = sample & FACE_MASK, 0
                for other in range(SAMPLES):
                    rival = samples[np.uint32(top + other), np.uint32(column)]
                    near = abs((rival >> FACE_BITS) - (sample >> FACE_BITS)) < _SAME_SURFACE
                    same = (waiting >> other) & near & (facets[rival & FACE_MASK] == facets[face])
                    waiting, count = waiting ^ (same << other), count + same
                spots[total, 0], spots[total, 1], spots[total, 2], spots[total, 3] = (
                    top + k,
                    column,
                    face,
                    count,
                )
                materials[total] = facets[face] >> 9
                total += 1
    return spots[:total], materials[:total]


@kernel
def find_probes(samples: I32, step: int) -> tuple[I32, I32]:
    """One spot in each `step` x `step` cell of pixels that the prop touches: its middle, if possible.

    Returns each cell's probe number or -1, with a border of one cell, and the spots.
    """
    rows, columns = samples.shape
    tall = step * SAMPLES
    cells = np.empty(((rows - 1) // tall + 3, (columns - 1) // step + 3), np.int32)
    cells[:] = -1
    spots, total = np.empty((cells.size, 4), np.int32), 0
    for j in range(cells.shape[0] - 2):
        for i in range(cells.shape[1] - 2):
            row, column = min(j * tall + tall // 2, rows - 1), min(i * step + step // 2, columns - 1)
            if samples[row, column] == 0:
                for y in range(j * tall, min((j + 1) * tall, rows)):
                    for x in range(i * step, min((i + 1) * step, columns)):
                        if samples[np.uint32(y), np.uint32(x)] != 0:
                            row, column = y, x
            if samples[row, column] != 0:
                spots[total, 0], spots[total, 1], spots[total, 2] = (
                    row,
                    column,
                    samples[row, column] & FACE_MASK,
                )
                cells[j + 1, i + 1] = total
                total += 1
    return cells, spots[:total]


@helper
def _weights(screen: F32, a: Any, b: Any, c: Any, x: Any, y: Any) -> Any:
    """The weights of three corners at a sample, in perspective, and 1 or -1 for the side that shows."""
    x0, y0, x1, y1 = screen[a, 0] - x, screen[a, 1] - y, screen[b, 0] - x, screen[b, 1] - y
    x2, y2 = screen[c, 0] - x, screen[c, 1] - y
    p, q, r = x1 * y2 - x2 * y1, x2 * y0 - x0 * y2, x0 * y1 - x1 * y0
    side = np.float32(1.0 if p + q + r > 0 else -1.0)
    p, q, r = abs(p) * screen[a, 3] + np.float32(1e-20), abs(q) * screen[b, 3], abs(r) * screen[c, 3]
    scale = np.float32(1) / (p + q + r)
    return p * scale, q * scale, r * scale, side


@kernel
def _interpolate(spots: I32, screen: F32, faces: I32, vertices: F32) -> F32:
    count = spots.shape[0]
    fields, sides = np.empty((MATERIAL, count), np.float32), np.empty(count, np.float32)
    for i in range(count):
        row, face = spots[i, 0], np.uint32(spots[i, 2])
        a, b, c = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
        p, q, r, sides[i] = _weights(
            screen, a, b, c, np.float32(spots[i, 1]) + STAGGER[row & 3], np.float32(row)
        )
        for field in range(MATERIAL):
            fields[field, i] = vertices[a, field] * p + vertices[b, field] * q + vertices[c, field] * r
    for i in range(count):
        x, y, z = fields[NORMAL, i], fields[NORMAL + 1, i], fields[NORMAL + 2, i]
        scale = sides[i] / math.sqrt(x * x + y * y + z * z + np.float32(1e-20))
        fields[NORMAL, i], fields[NORMAL + 1, i], fields[NORMAL + 2, i] = x * scale, y * scale, z * scale
    return fields


@kernel
def spread_probes(spots: I32, position: F32, normal: F32, cells: I32, probes: F32, step: int) -> F32:
    """Three measures at each spot, from the four probes round it: rows of z, normal and those measures.

    A probe counts for little if it faces another way or lies at another depth.
    """
    out = np.empty((3, spots.shape[0]), np.float32)
    one, half, per_step = np.float32(1), np.float32(0.5), np.float32(1 / step)
    for n in range(spots.shape[0]):
        x = (np.float32(spots[n, 1]) + half) * per_step + half
        y = (np.float32(spots[n, 0] // SAMPLES) + half) * per_step + half
        first = second = third = total = np.float32(0)
        for corner in range(4):
            i, j = np.uint32(int(x) + (corner & 1)), np.uint32(int(y) + (corner >> 1))
            if cells[j, i] >= 0:
                p = np.uint32(cells[j, i])
                alike = (
                    normal[0, n] * probes[p, 1] + normal[1, n] * probes[p, 2] + normal[2, n] * probes[p, 3]
                )
                weight = (one - abs(x - np.float32(i))) * (one - abs(y - np.float32(j)))
                weight *= max(alike - np.float32(0.6), np.float32(0.004))
                weight *= max(one - np.float32(8) * abs(position[2, n] - probes[p, 0]), np.float32(0.01))
                first, second = first + weight * probes[p, 4], second + weight * probes[p, 5]
                third, total = third + weight * probes[p, 6], total + weight
        out[0, n], out[1, n], out[2, n] = first / total, second / total, third / total
    return out


@kernel
def add_fragments(spots: I32, light: F32, colour: F32, alpha: F32) -> None:
    """Add each fragment's light to its pixel, by the share of it that the fragment covers."""
    for i in range(spots.shape[0]):
        row, column = np.uint32(spots[i, 0] // SAMPLES), np.uint32(spots[i, 1])
        cover = np.float32(spots[i, 3] / SAMPLES)
        alpha[row, column] += cover
        for channel in range(3):
            colour[row, column, channel] += cover * light[channel, i]
