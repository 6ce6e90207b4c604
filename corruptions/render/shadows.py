"""A mesh's shadows on level ground, in the frame's pixels."""

import math

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, F64
from corruptions.imaging.filters import blur, resize
from corruptions.render.fragments import SAMPLES, STAGGER
from corruptions.render.lighting import HARD_BELOW, Views, darken_under_feet
from corruptions.render.mesh import Mesh
from corruptions.render.raster import rasterise
from corruptions.render.window import Window
from corruptions.scene.camera import Camera

CLIP_M = 0.2  # Nothing nearer to the camera is drawn.
_PROBES = 6000  # About the most for a soft shadow.
_SKY_REACH = 1.1  # How far the contact shadow spreads, in heights of the mesh, or widths if those are less.
_LENS_PX = (0.6, 0.9)  # The blur of a hard edge, down and across.
# The bright haze round the sun gives this share of its light, and blurs a shadow this far down and across.
_AUREOLE_SHARE, _AUREOLE_M = 0.22, (0.007, 0.02)
_SEAM = (0.72, 0.95)  # Where the sky is this much hidden, the sun is too.


def _ground_window(x: F64, z: F64, camera: Camera, shape: tuple[int, ...]) -> Window:
    return Window.around(*camera.project(x, 0.0, np.maximum(z, CLIP_M)), shape)


def _shadow(views: Views, window: Window, camera: Camera) -> tuple[F32, F64, F64]:
    """The share of the views hidden from a lattice over the window's ground, and the lattice's x and z."""
    # Perspective squeezes the ground's detail into few rows, so the lattice is finer that way.
    step = math.sqrt(window.rows * window.columns / (2.5 * _PROBES))
    rows, columns = (
        math.ceil(n / max(s, 1.0)) for n, s in ((window.rows, step), (window.columns, 2.5 * step))
    )
    u = window.left - 0.5 + (np.arange(columns) + 0.5) * (window.columns / columns)
    v = window.top - 0.5 + (np.arange(rows)[:, None] + 0.5) * (window.rows / rows)
    x, z = camera.ground_point(u, np.maximum(v, camera.horizon_v + 1e-3))
    probes = np.zeros((6, rows, columns), np.float32)
    probes[0], probes[2], probes[4] = x, z, 1.0
    return 1 - views.openness(probes.reshape(6, -1)).reshape(rows, columns), x, z


def _enlarged(shadow: F32, window: Window, sigma: float) -> F32:
    return resize(np.clip(blur(shadow, 0.6 * sigma, sigma), 0, 0.999999), (window.rows, window.columns))


def _soft_shadow(mesh: Mesh, sun: Views, camera: Camera, shape: tuple[int, ...]) -> tuple[Window, F32 | None]:
    x, y, z = mesh.rough_points.astype(np.float64).T
    run = sun.directions[:, :, None] / sun.directions[:, 1:2, None]
    xs, zs = x - y * run[:, 0], z - y * run[:, 2]
    tight = _ground_window(xs, zs, camera, shape)
    if not tight:
        return tight, None
    pad = 0.03 * np.array([-1, 1]) * np.array([[tight.columns], [tight.rows]])  # Room for the blur.
    corners = np.array([[tight.left, tight.left + tight.columns], [tight.top, tight.top + tight.rows]]) + pad
    window = Window.around(corners[0], corners[1], shape)
    return window, _enlarged(_shadow(sun, window, camera)[0], window, 0.5 + 0.05 * len(sun.directions))


def _hard_shadow(mesh: Mesh, sun: Views, camera: Camera, shape: tuple[int, ...]) -> tuple[Window, F32 | None]:
    """The mesh itself, laid flat along each of the sun's directions and drawn as the camera sees it.

    A row of pixels spans several centimetres of road, so a leg's or a board's shadow is often thinner than
    one. Each direction samples other rows, and together they give it its true weight.
    """
    x, y, z = mesh.vertices[:, :3].astype(np.float64).T
    run = sun.directions[:, :, None] / sun.directions[:, 1:2, None]
    u, v = camera.project(x - y * run[:, 0], 0.0, np.maximum(z - y * run[:, 2], CLIP_M))
    down, across = (min(size_m * camera.fy / max(float(z.min()), CLIP_M), 8.0) for size_m in _AUREOLE_M)
    spill = np.array([[-1], [1]]) * [3 + 2 * across, 2 + 2 * down]
    corners = np.array([[u.min(), v.min()], [u.max(), v.max()]]) + spill
    window = Window.around(corners[:, 0], corners[:, 1], shape)
    if not window:
        return window, None
    covered = np.zeros((window.rows * SAMPLES, window.columns), np.uint8)
    points, count = np.ones((len(x), 3), np.float32), len(sun.directions)
    for number in range(count):
        points[:, 0] = u[number] - window.left
        points[:, 1] = (v[number] - window.top + 0.5) * SAMPLES - (number + 0.5) / count
        samples = np.zeros(covered.shape, np.int32)
        rasterise(points, mesh.faces, STAGGER, samples)
        covered += samples > 0
    hits = covered.reshape(window.rows, SAMPLES, window.columns).sum(axis=1, dtype=np.uint8)
    sharp = blur(hits * np.float32(0.999999 / (SAMPLES * count)), *_LENS_PX)
    return window, sharp + np.float32(_AUREOLE_SHARE) * (blur(sharp, down, across) - sharp)


def cast_shadow(
    mesh: Mesh, sun: Views, softness: float, camera: Camera, shape: tuple[int, ...]
) -> tuple[Window, F32 | None]:
    """The share of the sun that is hidden from the ground, and where in the frame."""
    return (_hard_shadow if softness < HARD_BELOW else _soft_shadow)(mesh, sun, camera, shape)


def in_the_seam(sky_hidden: F32) -> F32:
    """The sun that is hidden in the gap under a thing's edge, since no road is flat and no base flush."""
    return np.clip((sky_hidden - np.float32(_SEAM[0])) * np.float32(1 / (_SEAM[1] - _SEAM[0])), 0, 1)


def contact_shadow(
    mesh: Mesh, sky: Views, camera: Camera, shape: tuple[int, ...]
) -> tuple[Window, F32 | None]:
    """The share of the sky that is hidden from the ground, and where in the frame."""
    (x0, x1), (_, height), (z0, z1) = ((float(axis.min()), float(axis.max())) for axis in mesh.rough_points.T)
    reach = _SKY_REACH * min(height, max(x1 - x0, z1 - z0))
    window = _ground_window(
        np.array([x0 - reach, x1 + reach]), np.array([[z0 - reach], [z1 + reach]]), camera, shape
    )
    if not window:
        return window, None
    hidden, x, z = _shadow(sky, window, camera)
    beside, beyond = np.maximum(np.maximum(x0 - x, x - x1), 0), np.maximum(np.maximum(z0 - z, z - z1), 0)
    fade = exact.smoothstep(0.95 * reach, 0.2 * reach, np.sqrt(beside * beside + beyond * beyond))
    hidden = _enlarged(hidden * fade.astype(np.float32), window, 0.7)
    rows = np.maximum(window.top + np.arange(window.rows), camera.horizon_v + 1e-3)
    x, z = camera.ground_point(window.left, rows)
    darken_under_feet(hidden, x, z / camera.fx, z, mesh.vertices, mesh.faces)
    return window, blur(hidden, 0.6)
