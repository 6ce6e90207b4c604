"""A model, through a camera, into a sprite."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from corruptions.core.arrays import F32, F64
from corruptions.imaging.filters import blur, resize
from corruptions.render import fragments
from corruptions.render.fragments import SAMPLES, STAGGER, Surface
from corruptions.render.fur import comb
from corruptions.render.lighting import Views, sky_views, sun_views
from corruptions.render.mesh import Assembly, Mesh
from corruptions.render.raster import I32, NEAREST, rasterise
from corruptions.render.shading import Setting, shade
from corruptions.render.shadows import CLIP_M, cast_shadow, contact_shadow, in_the_seam
from corruptions.render.sprite import Sprite
from corruptions.render.weathering import weathered
from corruptions.render.window import Window, union
from corruptions.scene.camera import Camera
from corruptions.scene.light import Light

_PROBES = 16000  # About the most points at which light is measured.
_BATCH = 10_000  # Fragments shaded at a time: few enough to stay in the cache.
_FINE_PIXELS = 30_000  # A smaller body is always drawn pixel for pixel.
# Demosaicing and denoising keep a strong outline, and lose faint texture and print at about this share of
# the pixels' resolution.
_DETAIL_SHARE = 0.6
_LENS_SHARE = 0.7  # Of the lens's variance, what a coarser grid may take.
_COARSEST, _COARSEST_LIVING = 1.22, 1.45  # In pixels. Straight edges are the first to show steps.


def _screen(u: F64, v: F64, z: F64, window: Window, grid: tuple[int, int]) -> F32:
    """For each vertex: its column and row among the samples of a grid on the window, nearness, and 1 / z."""
    inverse = 1 / np.maximum(z, CLIP_M)
    nearness = 2 + (inverse - inverse.min()) * ((NEAREST - 2) / (inverse.max() - inverse.min() + 1e-12))
    row = (v - window.top + 0.5) * (SAMPLES * grid[0] / window.rows) - 0.5
    column = (u - window.left + 0.5) * (grid[1] / window.columns) - 0.5
    return np.stack([column, row, np.where(z < CLIP_M, -1.0, nearness), inverse], 1).astype(np.float32)


def _lit(probes: Surface, sky: Views, sun: Views, light: Light, *, translucent: bool) -> F32:
    """For each probe: its z and normal, and its openness to the sky, the sun, and the sun from behind."""
    front = np.concatenate([probes.position, probes.normal])
    front[1] = np.maximum(front[1], 1e-4)  # Only the ground itself is at zero.
    behind = sun.openness(np.concatenate([front[:3], -front[3:]])) if translucent else 0 * front[0]
    dapples = light.sun_at(*front[:3])
    return np.stack(
        [*front[2:], sky.openness(front), dapples * sun.openness(front), dapples * behind], axis=1
    )


def _setting(
    model: Assembly, light: Light, camera: Camera, px_per_m: float, dust: float, detail_share: float
) -> Setting:
    artwork = model.artwork
    if artwork is not None and (texels_per_px := model.artwork_px_per_m / (detail_share * px_per_m)) > 1.3:
        artwork = blur(artwork, 0.35 * min(texels_per_px, 8.0))
    x, y, z = map(float, light.towards_sun)  # NumPy's own scalars would widen float32 in some versions.
    return Setting(
        light=replace(
            light, towards_sun=(x, y, z), sun_share=float(light.sun_share), softness=float(light.softness)
        ),
        eye_m=float(camera.height_m),
        px_per_m=px_per_m,
        artwork=artwork,
        artwork_px_per_m=model.artwork_px_per_m,
        detail_share=detail_share,
        dust=dust,
    )


def _shaded(
    mesh: Mesh, screen: F32, grid: tuple[int, int], sky: Views, sun: Views, setting: Setting
) -> Iterator[tuple[I32, Surface, F32]]:
    """Batches of the fragments that show, each of one material, with their surface and light."""
    samples = np.zeros((grid[0] * SAMPLES, grid[1]), np.int32)
    rasterise(screen, mesh.faces, STAGGER, samples)
    step = math.ceil(math.sqrt(grid[0] * grid[1] / (1.5 * _PROBES)))
    cells, probe_spots = fragments.find_probes(samples, step)
    translucent = any(material.translucency for material in mesh.materials)
    probes = _lit(Surface.at(probe_spots, screen, mesh), sky, sun, setting.light, translucent=translucent)
    all_spots, numbers = fragments.find_fragments(samples, mesh.faces, mesh.vertices)
    for number, material in enumerate(mesh.materials):
        chosen = np.flatnonzero(numbers == number)
        for start in range(0, len(chosen), _BATCH):
            spots = all_spots.take(chosen[start : start + _BATCH], axis=0)
            surface = Surface.at(spots, screen, mesh)
            openness = fragments.spread_probes(spots, surface.position, surface.normal, cells, probes, step)
            if material.hide:
                surface = material.hide(surface, setting.px_per_m)
            yield spots, surface, shade(surface, material, openness, setting)


def _drawn(
    mesh: Mesh, screen: F32, grid: tuple[int, int], sky: Views, sun: Views, setting: Setting, worn: bool
) -> tuple[F32, F32]:
    """The premultiplied colour and the alpha of the body."""
    colour, alpha = np.zeros((*grid, 3), np.float32), np.zeros(grid, np.float32)
    height_m, spots_of_hair, roots = float(mesh.rough_points[:, 1].max()), [], []
    for spots, surface, shaded in _shaded(mesh, screen, grid, sky, sun, setting):
        light = (
            weathered(shaded, surface, height_m, setting.px_per_m * setting.detail_share, setting.dust)
            if worn
            else shaded
        )
        fragments.add_fragments(spots, light, colour, alpha)
        if surface.hair is not None:
            spots_of_hair.append(spots)
            roots.append(np.concatenate([surface.position[2:], surface.hair, light]))
    if roots:
        focal_px = setting.px_per_m / float(screen[:, 3].max())
        comb(np.concatenate(spots_of_hair), np.concatenate(roots, axis=1), focal_px, colour, alpha)
    return colour, alpha


def _coarseness(body: Window, blur_px: float, *, living: bool) -> tuple[float, float]:
    """The pitch in pixels at which a body is drawn, and the blur that this leaves it with.

    Detail that the lens is about to blur away need not be shaded. A cell's own width and its bilinear
    enlargement together have a variance of pitch squared over 4, of which a pixel has 1/12 anyway.
    """
    pitch = math.sqrt(4 * (_LENS_SHARE * blur_px * blur_px + 1 / 12))
    pitch = min(pitch, _COARSEST_LIVING if living else _COARSEST)
    if pitch < 1.15 or body.rows * body.columns < _FINE_PIXELS:
        return 1.0, 0.0
    return pitch, math.sqrt(pitch * pitch / 4 - 1 / 12)


def render_model(
    model: Assembly,
    mesh: Mesh,
    *,
    camera: Camera,
    shape: tuple[int, ...],
    light: Light,
    blur_px: float = 0.0,
    worn: bool = False,
    dust: float = 0.0,
) -> Sprite:
    """Draw a model, assembled as `mesh`, and its shadows on a patch of a frame of `shape`.

    `blur_px` is that of the lens, which the caller will apply. A `worn` model has been out in the street,
    and `dust` covers that share of its own colours.
    """
    x, y, z = mesh.vertices[:, :3].astype(np.float64).T
    nearest_m = max(float(z.min()), CLIP_M)
    u, v = camera.project(x, y, np.maximum(z, CLIP_M))
    hair_m = max(material.hide.longest_hair_m if material.hide else 0.0 for material in mesh.materials)
    fringe = np.array([-1, 1]) * (hair_m * camera.fy / nearest_m)
    body = Window.around(np.array([u.min(), u.max()]) + fringe, np.array([v.min(), v.max()]) + fringe, shape)
    size_px = float(max(np.ptp(u), np.ptp(v)))
    sky, sun = sky_views(mesh, size_px), sun_views(mesh, light, size_px)
    shadows = cast_shadow(mesh, sun, light.softness, camera, shape), contact_shadow(mesh, sky, camera, shape)
    patch = union([window for window in (body, shadows[0][0], shadows[1][0]) if window])

    colour = np.zeros((patch.rows, patch.columns, 3), np.float32)
    alpha, sun_hidden, sky_hidden = np.zeros((3, patch.rows, patch.columns), np.float32)
    for layer, (window, shadow) in zip((sun_hidden, sky_hidden), shadows, strict=True):
        if shadow is not None:
            layer[window.within(patch)] = shadow
    if shadows[1][1] is not None:
        part = sun_hidden[shadows[1][0].within(patch)]
        np.maximum(part, in_the_seam(shadows[1][1]), out=part)
    pitch, blurred_px = _coarseness(body, blur_px, living=any(material.hide for material in mesh.materials))
    if body:
        grid = math.ceil(body.rows / pitch), math.ceil(body.columns / pitch)
        setting = _setting(
            model,
            light,
            camera,
            float(camera.fy) / (pitch * nearest_m),
            float(dust),
            _DETAIL_SHARE if blur_px else 1.0,
        )
        layers = _drawn(mesh, _screen(u, v, z, body, grid), grid, sky, sun, setting, worn)
        for whole, layer in zip((colour, alpha), layers, strict=True):
            whole[body.within(patch)] = resize(layer, (body.rows, body.columns)) if blurred_px else layer
    return Sprite(
        left=patch.left,
        top=patch.top,
        colour=colour,
        alpha=alpha,
        sun_hidden=sun_hidden,
        sky_hidden=sky_hidden,
        blur_px=blurred_px,
        dusted=dust > 0,
    )
