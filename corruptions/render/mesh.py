"""Parts, and how they join into one mesh. Metres: x right, y up, and a prop's front towards -z."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, F64
from corruptions.core.jit import kernel
from corruptions.imaging.noise import value_noise
from corruptions.render.materials import Material
from corruptions.render.raster import I32

Vector = tuple[float, float, float]
X, Y, Z = range(3)

# Columns of `Mesh.vertices`. EDGE is 1 where a surface wears first; the three of TONE multiply its colour.
NORMAL, TANGENT, U, V, EDGE, TONE, MATERIAL = 3, 6, 9, 10, 11, 12, 15


@dataclass(frozen=True, eq=False)
class Topology:
    """How a part's points connect."""

    faces: I32  # Three points, the first two along u, and 1 if the part is a closed solid.
    rough_faces: I32  # Fewer and larger, for casting shadows.
    twins: I32  # For each point, the first one at the same place: seams share a normal.


@lru_cache(maxsize=512)
def cos_sin(angle_rad: float) -> tuple[float, float]:
    return float(exact.cos(angle_rad)), float(exact.sin(angle_rad))


def turn(points: F64, axis: int, angle_rad: float) -> F64:
    """A positive angle tips the top back (X), the front to the left (Y), or the top to the left (Z)."""
    cos, sin = cos_sin(angle_rad)
    i, j = (axis + 1) % 3, (axis + 2) % 3
    out = points.copy()
    out[..., i] = points[..., i] * cos - points[..., j] * sin
    out[..., j] = points[..., i] * sin + points[..., j] * cos
    return out


@kernel
def rumple(points: F64, seed: int, depth_m: float, size_m: float) -> F64:
    """Rows of points, shifted by up to `depth_m` by a smooth field whose features are `size_m` across."""
    out = points.copy()
    for i in range(points.shape[0]):
        x, y, z = points[i, 0] / size_m, points[i, 1] / size_m, points[i, 2] / size_m
        for axis in range(3):
            out[i, axis] += 2 * depth_m * (value_noise(seed + axis, x + 0.6 * z, y + 0.3 * x - 0.8 * z) - 0.5)
    return out


@dataclass(frozen=True, eq=False)
class Part:
    """A surface of one material. Methods return a changed copy."""

    points: F64
    marks: F64  # For each point: u and v in metres, edge and tone.
    topology: Topology
    material: Material
    colours: F64 | None = None  # For each point: red, green and blue, which multiply the material's.
    label: int = 0  # What it is part of, where a picture is to have labels.
    lie: F64 | None = None  # For each point: the way that its hair lies, which takes the tangent's place.

    def shaped(self, points: F64) -> "Part":
        # Designs call this hundreds of times, and `replace` is ten times as slow.
        return Part(points, self.marks, self.topology, self.material, self.colours, self.label, self.lie)

    def coloured(self, colours: F64) -> "Part":
        """Give each of a stack of surfaces, or each point, a row of `colours`."""
        return replace(self, colours=np.repeat(colours, len(self.points) // len(colours), axis=0))

    def only(self, faces: Any, material: Material) -> "Part":
        """The faces that a mask picks, in another material."""
        kept = self.topology.faces[faces]
        return replace(self, topology=Topology(kept, kept, self.topology.twins), material=material)

    def moved(self, x: Any = 0.0, y: Any = 0.0, z: Any = 0.0) -> "Part":
        """Shift by numbers, or by arrays with a value for each point."""
        points = self.points.copy()
        for axis, shift in enumerate((x, y, z)):
            points[:, axis] += shift
        return self.shaped(points)

    def turned(self, axis: int, angle_rad: float) -> "Part":
        return self.shaped(turn(self.points, axis, angle_rad))

    def rumpled(self, seed: int, depth_m: float, size_m: float) -> "Part":
        """Dent by a smooth field of space, so that parts with one seed stay together."""
        return self.shaped(rumple(np.ascontiguousarray(self.points), seed, depth_m, size_m))

    def marked(self, *, edge: Any = None, tone: Any = 1.0) -> "Part":
        marks = self.marks.copy()
        marks[:, 3] *= tone
        if edge is not None:
            marks[:, 2] = edge
        return replace(self, marks=marks)


@dataclass(frozen=True, eq=False)
class Assembly:
    """What a design builds: the parts of one model, before it is stood anywhere."""

    parts: Sequence[Part]
    artwork: F32 | None = None  # Premultiplied RGBA, with its first row at v = 0.
    artwork_px_per_m: float = 0.0


@dataclass(frozen=True, eq=False)
class Mesh:
    """A model as it stands in the scene."""

    vertices: F32
    faces: I32
    rough_points: F32
    rough_faces: I32
    materials: list[Material]


@kernel
def _add_frames(vertices: F32, faces: I32, twins: I32) -> None:
    """Fill in unit normals and tangents, from the faces round each point."""
    for face in range(faces.shape[0]):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        sense = np.float32(1.0 if vertices[b, U] > vertices[a, U] else -1.0)
        for axis in range(3):
            i, j = (axis + 1) % 3, (axis + 2) % 3
            normal = (vertices[b, i] - vertices[a, i]) * (vertices[c, j] - vertices[a, j])
            normal -= (vertices[b, j] - vertices[a, j]) * (vertices[c, i] - vertices[a, i])
            along = (vertices[b, axis] - vertices[a, axis]) * sense
            for corner in (a, b, c):
                vertices[twins[corner], NORMAL + axis] += normal
                vertices[corner, TANGENT + axis] += along
    for point in range(vertices.shape[0]):
        for first, source in ((NORMAL, np.int64(twins[point])), (TANGENT, point)):
            x, y, z = vertices[source, first], vertices[source, first + 1], vertices[source, first + 2]
            scale = 1.0 / math.sqrt(x * x + y * y + z * z + 1e-36)
            vertices[point, first], vertices[point, first + 1] = x * scale, y * scale
            vertices[point, first + 2] = z * scale


def _joined(faces: list[I32], starts: list[int]) -> I32:
    joined = np.concatenate(faces)
    shifts = np.repeat(np.array(starts, np.int32), [len(some) for some in faces])
    for corner in range(3):
        joined[:, corner] += shifts
    return joined


def _chained(parts: Sequence[Part]) -> Topology:
    counts = [len(part.points) for part in parts]
    starts = np.cumsum([0, *counts[:-1]]).tolist()
    twins = np.concatenate([part.topology.twins for part in parts]) + np.repeat(starts, counts)
    return Topology(
        _joined([part.topology.faces for part in parts], starts),
        _joined([part.topology.rough_faces for part in parts], starts),
        twins.astype(np.int32),
    )


def welded(parts: Sequence[Part]) -> Part:
    """Parts as one, which takes the first one's material and label."""
    if len(parts) == 1:
        return parts[0]
    colours = None
    if any(part.colours is not None for part in parts):
        colours = np.concatenate([np.ones_like(p.points) if p.colours is None else p.colours for p in parts])
    points, marks = np.concatenate([p.points for p in parts]), np.concatenate([p.marks for p in parts])
    return Part(points, marks, _chained(parts), parts[0].material, colours, parts[0].label)


def mesh_of(parts: Sequence[Part], points: F64 | None = None) -> Mesh:
    """Parts where they stand, or with all their points moved to `points`. Faces keep their order."""
    whole, counts = welded(parts), [len(part.points) for part in parts]
    numbers: dict[Material, int] = {}
    vertices = np.zeros((len(whole.points), MATERIAL + 1), np.float32)
    vertices[:, :3] = whole.points if points is None else points
    vertices[:, U:TONE] = whole.marks[:, :3]
    vertices[:, TONE:MATERIAL] = whole.marks[:, 3:] * (1.0 if whole.colours is None else whole.colours)
    # Each part is cut from another place in its material, unless a print or the veins of a leaf must line up.
    shifts = [
        0.0 if part.material.printed or part.material.translucency else 0.377 * index
        for index, part in enumerate(parts)
    ]
    for column_index in (U, V):
        vertices[:, column_index] += np.repeat(np.array(shifts, np.float32), counts)
    vertices[:, MATERIAL] = np.repeat([numbers.setdefault(p.material, len(numbers)) for p in parts], counts)
    faces, rough_faces = whole.topology.faces, whole.topology.rough_faces.copy()
    _add_frames(vertices, faces, whole.topology.twins)

    used = np.zeros(len(vertices), np.bool_)
    used[rough_faces[:, :3]] = True
    rough_faces[:, :3] = (np.cumsum(used) - 1)[rough_faces[:, :3]]
    return Mesh(vertices, faces, np.ascontiguousarray(vertices[used, :3]), rough_faces, list(numbers))


def assemble(parts: Sequence[Part], extents: Vector, *, x_m: float, z_m: float, yaw_rad: float) -> Mesh:
    """Join parts, stretch them to fill `extents` exactly, and stand them on the ground at (x, z)."""
    points = np.concatenate([part.points for part in parts])
    for axis, extent in enumerate(extents):
        column = points[:, axis]
        column -= column.min()
        column *= extent / column.max()
        column -= 0.0 if axis == Y else extent / 2
    mesh, start = mesh_of(parts, turn(points, Y, -yaw_rad) + np.array([x_m, 0.0, z_m])), 0
    for part in parts:
        if part.lie is not None:
            mesh.vertices[start : start + len(part.lie), TANGENT:U] = turn(part.lie, Y, -yaw_rad)
        start += len(part.points)
    return mesh
