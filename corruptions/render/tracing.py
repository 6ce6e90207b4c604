"""The second back end: a whole street by rays, where a sprite's depth maps would be too coarse.

Each pixel has one ray through its centre, which also gives its label and depth, and edges get more. Rays
find the shadows, one mirror reflection and one diffuse bounce. `shade` does the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corruptions.core.arrays import F32, F64, I64, Mask
from corruptions.core.colour import luminance
from corruptions.core.spreading import spread
from corruptions.render.fragments import Surface
from corruptions.render.mesh import MATERIAL, NORMAL, TANGENT, Mesh, U, V
from corruptions.render.shading import Setting, Traced, dot, normalised, shade
from corruptions.render.shapes import unit
from corruptions.render.tracer import FAR_M, Tracer
from corruptions.scene.camera import Camera
from corruptions.scene.light import Light

_BATCH = 1 << 14  # Points shaded at a time, so that their arrays stay in the cache.
_EDGE_OFFSETS = ((-0.12, -0.4), (0.4, 0.1), (-0.28, 0.3))
_EDGE_CONTRAST = 0.06
_POLISHED = 0.2  # A material of less roughness mirrors the street by rays.
_OPEN_SKY = 0.33  # What a surface is taken to see where a reflected ray lands.
_FOOTPRINTS_M = (0.008, 0.016, 0.032, 0.064, 0.128, 0.256)  # Textures are softened in these steps.
_STEPS = len(_FOOTPRINTS_M) + 1
_LEVEL = 0.999  # The upward part of the ground's normal. Only there are penumbras soft.


Sky = Callable[[F64], F64]  # The light from each of some directions. Both have three rows.


class Sight(NamedTuple):
    light: F32  # Linear RGB.
    faces: I64  # The mesh's face at each pixel, or -1 for the sky.
    depth_m: F64


class _Landing(NamedTuple):
    """The rays that met a surface, in runs that are shaded alike."""

    rays: I64
    faces: I64
    points: F64
    fields: F32  # As `Surface.of` takes them.
    runs: I64  # The material's number, and then the step of the ray's footprint.


def _scatter(u: I64, v: I64) -> F64:
    """A unit vector for each pixel, such that any small block of pixels covers the sphere evenly."""
    first, second = u * 0.7548776662 + v * 0.5698402910, u * 0.4142135624 + v * 0.2360679775 + 0.3
    height, turn = 2.0 * (first - np.floor(first)) - 1.0, 4.0 * (second - np.floor(second))
    # A diamond, pushed out to the circle, needs no trigonometry.
    x, z = np.abs(turn - 2.0) - 1.0, np.abs(np.abs(turn - 1.0) - 2.0) - 1.0
    radius = np.sqrt((1.0 - height * height) / (x * x + z * z))
    return np.stack([x * radius, height, z * radius])


def _edges(light: F32) -> Mask:
    tone = np.sqrt(luminance(*light))
    edges = np.zeros(tone.shape, np.bool_)
    for marks, values in ((edges, tone), (edges.T, tone.T)):
        step = np.abs(values[1:] - values[:-1]) > _EDGE_CONTRAST
        marks[1:] |= step
        marks[:-1] |= step
    return edges


def _links(normal: F32, depth_m: F32) -> F32:
    """How much light may be shared between each pixel and the one below: none across a corner or a gap."""
    gap = np.square(25 * (depth_m[1:] / depth_m[:-1] - 1))
    return 0.02 + (0.3 + 0.68 * (dot(normal[:, 1:], normal[:, :-1]) > 0.7)) / (1 + gap * gap)


@dataclass(frozen=True)
class _Street:
    mesh: Mesh
    tracer: Tracer
    light: Light
    sky: Sky
    camera: Camera

    def trait(self, name: str, at: _Landing) -> F64:
        return np.array([getattr(material, name) for material in self.mesh.materials])[at.runs // _STEPS]

    def land(self, origins: F64, directions: F64, widening: float) -> _Landing:
        """Where rays end that grow wider by this much for each metre."""
        hits = self.tracer.cast(origins, directions)
        rays = np.flatnonzero(hits.face >= 0)
        runs = self.mesh.vertices[self.mesh.faces[hits.face[rays], 0], MATERIAL].astype(np.uint16) * _STEPS
        runs += np.searchsorted(_FOOTPRINTS_M, hits.distance[rays] * widening).astype(np.uint16)
        order = np.argsort(runs, kind="stable")
        rays = rays[order]
        faces, along, (b, c) = hits.face[rays], directions.take(rays, 1), hits.weights.take(rays, 1)
        points = np.broadcast_to(origins, directions.shape).take(rays, 1) + along * hits.distance[rays]
        fields = np.empty((MATERIAL, len(rays)), np.float32)
        for start in range(0, len(rays), _BATCH):
            some = slice(start, start + _BATCH)
            p, q, r = (self.mesh.vertices.take(corner, 0) for corner in self.mesh.faces[faces[some], :3].T)
            fields[:, some] = (p + (q - p) * b[some, None] + (r - p) * c[some, None]).T[:MATERIAL]
        normal, (x, y, z) = fields[NORMAL:TANGENT], fields[:NORMAL]
        normal[:] = normalised(normal) * np.where(dot(normal, along) > 0, np.float32(-1), np.float32(1))
        # Textures run through the street as through a solid, so that no two bays of a house are alike.
        level = np.abs(normal[1]) > 0.7
        fields[U], fields[V] = np.where(level, x, x + z), np.where(level, z, y)
        return _Landing(rays, faces, points, fields, runs[order].astype(np.int64))

    def sunlit(self, points: F64, jitter: F64) -> Mask:
        to_sun = np.array(self.light.towards_sun)[:, None] + self.light.softness * jitter
        return self.tracer.cast(points, to_sun, any_hit=True).face < 0

    def _openness(self, at: _Landing, around: F32 | None) -> F32:
        """As `shade` takes it."""
        normal, openness = at.fields[NORMAL:TANGENT], np.zeros((3, len(at.rays)), np.float32)
        facing = (dot(normal, self.light.towards_sun) > 0) | (self.trait("translucency", at) > 0)
        openness[0] = _OPEN_SKY
        if around is not None:
            openness[0], openness[1] = np.minimum(around[1] / (1 - self.light.sun_share), 1), around[3]
            facing &= normal[1] < _LEVEL
        asked = np.flatnonzero(facing & (self.light.sun_share > 0))
        openness[1:, asked] = self.sunlit(at.points.take(asked, 1), np.zeros((3, len(asked))))
        return openness

    def shaded(self, at: _Landing, directions: F64, around: F32 | None = None) -> F32:
        """The light along each ray. The camera's own rays have the light `around` them, and are mirrored."""
        out, missed = np.empty(directions.shape, np.float32), np.ones(directions.shape[1], np.bool_)
        missed[at.rays] = False
        out[:, missed] = self.sky(directions.compress(missed, 1))
        if around is not None:
            around, polished = (
                around.take(at.rays, 1),
                np.flatnonzero(self.trait("roughness", at) < _POLISHED),
            )
            normal, along = at.fields[NORMAL:TANGENT, polished], directions[:, at.rays[polished]]
            mirrored = around[:3].copy()
            mirrored[:, polished] = self.seen(at.points[:, polished], along - 2 * dot(normal, along) * normal)
        openness, changes = (
            self._openness(at, around),
            np.flatnonzero(np.diff(at.runs, prepend=-1, append=-1)),
        )
        for start, stop in pairwise(np.union1d(changes, np.arange(0, len(at.rays), _BATCH)).tolist()):
            (number, step), some = divmod(int(at.runs[start]), _STEPS), slice(start, stop)
            px_per_m = 1.5 / _FOOTPRINTS_M[0] / (1 << step)
            out[:, at.rays[some]] = shade(
                Surface.of(at.fields[:, some]),
                self.mesh.materials[number],
                openness[:, some],
                Setting(light=self.light, eye_m=self.camera.height_m, px_per_m=px_per_m),
                None if around is None else Traced(around[:3, some], mirrored[:, some]),
            )
        return np.maximum(out, 0)

    def seen(self, origins: F64, directions: F64) -> F32:
        """The light that reflected rays bring back. They see no fine texture."""
        return self.shaded(self.land(origins, directions, 1000.0), directions)

    def through(self, u: F64, v: F64) -> tuple[_Landing, F64]:
        """Where the rays through these places in the frame land, and their directions."""
        camera = self.camera
        ahead = np.stack([(u - camera.u0) / camera.fx, (camera.horizon_v - v) / camera.fy, np.ones(len(u))])
        directions = ahead / np.sqrt(dot(ahead, ahead))
        return self.land(np.array([[0.0], [camera.height_m], [0.0]]), directions, 1 / camera.fx), directions

    def around(self, at: _Landing, depth_m: F32) -> F32:
        """Each pixel's ambient light (3) and sun on level ground (1), pooled with its neighbours'."""
        (v, u), normal = np.divmod(at.rays, depth_m.shape[1]), at.fields[NORMAL:TANGENT]
        scatter, level = _scatter(u, v), np.flatnonzero(normal[1] >= _LEVEL)
        planes = np.zeros((9, depth_m.size), np.float32)
        some = np.flatnonzero((u + v) % 2)  # Bounces are the dearest rays, and half of them are enough.
        onward = unit((normal[:, some] + 0.99 * scatter[:, some]).T).T
        planes[:3, at.rays[some]] = self.seen(at.points[:, some], onward)
        if self.light.sun_share:
            planes[3, at.rays[level]] = self.sunlit(at.points[:, level], scatter[:, level])
        planes[4, at.rays[some]] = planes[5, at.rays[level]] = 1
        # Leaves point every way, so they count as one surface.
        planes[6:, at.rays] = np.where(self.trait("translucency", at) > 0, 0.5, normal)
        ambient, sun, (hit, ground), normal = np.split(planes.reshape(9, *depth_m.shape), (3, 4, 6))
        down, across = _links(normal, depth_m), _links(normal.swapaxes(1, 2), depth_m.T).T
        # Pooling roots keeps a narrow dark place, as under a car, from being washed out by the light by it.
        roots = spread(np.sqrt(ambient), hit + 1e-9, 0.62 * down, 0.86 * across)
        return np.concatenate([1.08 * roots * roots, spread(sun, ground + 1e-9, 0.2, 0.6)]).reshape(4, -1)


def trace(mesh: Mesh, camera: Camera, shape: tuple[int, int], light: Light, sky: Sky) -> Sight:
    """A mesh as the camera sees it."""
    street = _Street(mesh, Tracer(mesh), light, sky, camera)
    v, u = np.indices(shape, np.float64).reshape(2, -1)
    at, directions = street.through(u, v)
    faces, depth_m = np.full(shape, -1, np.int64), np.full(shape, FAR_M)
    faces.flat[at.rays], depth_m.flat[at.rays] = at.faces, at.points[2]
    around = street.around(at, depth_m.astype(np.float32))
    seen = street.shaded(at, directions, around)
    edges = np.flatnonzero(_edges(seen.reshape(3, *shape)))
    for right, below in _EDGE_OFFSETS:
        seen[:, edges] += street.shaded(*street.through(u[edges] + right, v[edges] + below), around[:, edges])
    seen[:, edges] /= 1 + len(_EDGE_OFFSETS)
    return Sight(np.moveaxis(seen.reshape(3, *shape), 0, 2), faces, depth_m)
