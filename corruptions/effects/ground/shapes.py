"""Triangle meshes of blades, leaves, petals and stones. Each function builds many at once.

Positions are (x right, y up, z away) in metres. Angles are in radians; a heading of 0 points right.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from corruptions.core.arrays import F64, I64
from corruptions.core.exact import PI, TAU, cos, sin
from corruptions.core.seeding import Rng

# The columns of a vertex.
POSITION, NORMAL, ALBEDO = slice(0, 3), slice(3, 6), slice(6, 9)
GLOSS, TRANSLUCENCY, SPECKLE = 9, 10, 11


class Finish(NamedTuple):
    gloss: float
    translucency: float  # The share of sunlight that shows on the far side.
    speckle: float  # How much fine blotches vary the colour.


@dataclass(frozen=True)
class Mesh:
    vertices: F64  # (count, 12)
    triangles: I64  # (count, 3)


def joined(*meshes: Mesh) -> Mesh:
    offsets = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])])
    return Mesh(
        np.concatenate([mesh.vertices for mesh in meshes]),
        np.concatenate([mesh.triangles + offset for mesh, offset in zip(meshes, offsets, strict=True)]),
    )


def vectors(x: Any, y: Any, z: Any) -> F64:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1).astype(np.float64)


def direction(heading: Any, elevation: Any) -> F64:
    level = cos(elevation)
    return vectors(cos(heading) * level, sin(elevation), sin(heading) * level)


def scattered(rng: Rng, count: int, radius_m: float, height_m: Any = 0.0) -> F64:
    """Points on a level disc, thinning towards its rim so that neighbouring discs blend."""
    heading = rng.uniforms(count, 0, TAU)
    reach = radius_m * np.sqrt(rng.randoms(count) * rng.uniforms(count, 0.4, 1))
    return vectors(reach * cos(heading), height_m, reach * sin(heading))


def shades(rng: Rng, count: int, palette: Sequence[Sequence[float]], spread: float = 0.2) -> F64:
    """Colours from anywhere along a palette, each up to `spread` lighter or darker."""
    colours, place = np.array(palette), rng.randoms(count) * (len(palette) - 1)
    first = place.astype(np.int64)
    share = (place - first)[:, None]
    mixed = colours[first] * (1 - share) + colours[np.minimum(first + 1, len(palette) - 1)] * share
    return mixed * rng.uniforms(count, 1 - spread, 1 + spread)[:, None]


def _sheets(points: F64, albedo: F64, finish: Finish) -> Mesh:
    """Grids of (count, rows, columns, 3) points as triangles with smooth normals."""
    count, rows, columns, _ = points.shape
    normals = np.cross(np.gradient(points, axis=1), np.gradient(points, axis=2))
    vertices = np.empty((count, rows, columns, 12))
    vertices[..., POSITION], vertices[..., ALBEDO], vertices[..., GLOSS:] = points, albedo, finish
    squares = normals * normals
    vertices[..., NORMAL] = normals / np.sqrt(squares[..., :1] + squares[..., 1:2] + squares[..., 2:] + 1e-30)
    corners = np.arange(count * rows * columns, dtype=np.int64).reshape(count, rows, columns)[:, :-1, :-1]
    triangles = corners.reshape(-1, 1) + np.array([0, 1, columns, 1, columns + 1, columns])
    return Mesh(vertices.reshape(-1, 12), triangles.reshape(-1, 3))


@dataclass(frozen=True)
class Spines:
    """Curves that start in a direction and bend down."""

    points: F64  # (count, joints, 3)
    heading: F64  # (count,)
    elevation: F64  # (count, joints)

    @property
    def tips(self) -> F64:
        return self.points[:, -1]


def spines(roots: F64, heading: F64, elevation: F64, droop: Any, length_m: F64, joints: int) -> Spines:
    along = np.arange(joints) / (joints - 1)
    angles = elevation[:, None] - np.reshape(droop, (-1, 1)) * (along * (0.4 + 0.6 * along))
    steps = direction(heading[:, None], angles) * (length_m / (joints - 1))[:, None, None]
    return Spines(roots[:, None] + np.cumsum(steps, axis=1) - steps, heading, angles)


def ribbons(
    curves: Spines,
    width_m: Any,
    outline: Sequence[float],
    colours: tuple[F64, F64],
    finish: Finish,
    *,
    roll: Any,
    fold: Any = 0.5,
) -> Mesh:
    """Blades and leaves, folded along a midrib. `outline` has each joint's width; colours go root to tip."""
    heading, turn = curves.heading[:, None], np.reshape(roll, (-1, 1, 1))
    level, up = direction(heading + PI / 2, 0.0), direction(heading, curves.elevation + PI / 2)
    half = np.reshape(width_m, (-1, 1, 1)) * np.array(outline)[:, None] / 2
    side = (level * cos(turn) + up * sin(turn)) * half
    lift = (up * cos(turn) - level * sin(turn)) * half * np.reshape(fold, (-1, 1, 1))
    points = np.stack([curves.points - side + lift, curves.points, curves.points + side + lift], axis=2)
    along = (np.arange(len(outline)) / (len(outline) - 1))[:, None, None]
    albedo = colours[0][:, None, None] * (1 - along) + colours[1][:, None, None] * along
    return _sheets(points, albedo, finish)


def stalks(curves: Spines, width_m: Any, colour: F64, finish: Finish) -> Mesh:
    """Stems and twigs: the half of a tube that faces the camera."""
    tangent = np.gradient(curves.points, axis=1)
    side = vectors(tangent[..., 1], -tangent[..., 0], 0.0)
    side /= np.sqrt(side[..., :1] * side[..., :1] + side[..., 1:2] * side[..., 1:2] + 1e-30)
    angles = (np.arange(4) * (PI / 3))[:, None]
    ring = side[:, :, None] * cos(angles) - np.array([0, 0, 1.0]) * sin(angles)
    points = curves.points[:, :, None] + ring * np.reshape(width_m, (-1, 1, 1, 1)) / 2
    return _sheets(points, colour[:, None, None], finish)


def rosettes(
    rng: Rng,
    centres: F64,
    facing: tuple[F64, F64],
    radius_m: F64,
    outline: Sequence[float],
    rings: Sequence[tuple[float, Any, F64]],
    finish: Finish,
    *,
    crumple: float = 0.0,
) -> Mesh:
    """Flowers and lobed leaves, which face a (heading, elevation).

    `outline` is the radius all the way round. A ring is a share of it, a height in radii, and colours.
    """
    count, (heading, elevation) = len(centres), facing
    axis, first = direction(heading, elevation), direction(heading + PI / 2, 0.0)
    second = np.cross(axis, first)
    angles = rng.uniforms(count, 0, TAU)[:, None] + np.arange(len(outline) + 1) * (TAU / len(outline))
    spokes = first[:, None] * cos(angles)[..., None] + second[:, None] * sin(angles)[..., None]
    rim = np.array([*outline, outline[0]])[:, None]
    waves = (
        sum(sin(angles * k + rng.uniforms(count, 0, TAU)[:, None]) / k for k in (2, 3, 5))
        if crumple
        else 0 * angles
    )
    points = [
        spokes * share * (1 + (rim - 1) * share)
        + axis[:, None] * (np.reshape(height, (-1, 1)) + crumple * share * share * waves)[..., None]
        for share, height, _ in rings
    ]
    albedo = np.stack([np.broadcast_to(colour, (count, 3)) for _, _, colour in rings], axis=1)[:, :, None]
    return _sheets(
        centres[:, None, None] + np.stack(points, axis=1) * radius_m[:, None, None, None], albedo, finish
    )


def lumps(
    rng: Rng, centres: F64, radii_m: F64, colour: F64, finish: Finish, *, rings: int, uneven: float = 0.0
) -> Mesh:
    """Stones and buds: ellipsoids of (count, 3) radii, dented by `uneven` and then tipped and turned."""
    count = len(centres)
    latitude = (np.arange(rings) / (rings - 1) - 0.5) * (0.98 * PI)
    ball = direction(np.arange(2 * rings - 1) * (PI / (rings - 1)) + PI / 2, latitude[:, None])
    size = np.ones((count, *ball.shape[:2]))
    for frequency in (2.0, 2.6, 3.4, 5.0) if uneven else ():
        wave = direction(rng.uniforms(count, 0, TAU), rng.uniforms(count, -1.2, 1.2))[:, None, None] * ball
        phase = (wave[..., 0] + wave[..., 1] + wave[..., 2]) * frequency + rng.uniforms(count, 0, TAU)[
            :, None, None
        ]
        size += uneven * 2 / frequency * sin(phase)
    points = ball * size[..., None] * radii_m[:, None, None]
    for a, b, most in ((0, 1, 0.55), (1, 2, 0.55), (0, 2, 0.9)):
        angle = rng.uniforms(count, -most, most)[:, None, None]
        c, s = cos(angle), sin(angle)
        points[..., a] = c * points[..., a] - s * points[..., b]
        points[..., b] = s * points[..., a] + c * points[..., b]
    return _sheets(centres[:, None, None] + points, colour[:, None, None], finish)
