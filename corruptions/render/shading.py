"""The light that leaves a surface.

It comes from the sun, from a sky that is open along the street, and off a grey road and sunlit walls. Gloss
mirrors a made-up street. Bounces within the prop are only estimated from its colour.

Everything is float32 arrays and Python floats, so that every NumPy version rounds alike.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from corruptions.core.arrays import F32
from corruptions.core.jit import kernel
from corruptions.imaging.noise import look_up
from corruptions.render.fragments import Surface
from corruptions.render.materials import Colour, Material, Tile
from corruptions.render.patterns import TEXELS, level_for, pattern, surroundings
from corruptions.scene.light import Light

_ROAD_ALBEDO = 0.18
_DUST = (0.2, 0.195, 0.18)
_WALL_BOUNCE = 0.11  # Of the sunlight, onto an upright surface that has its back to the sun.
_SPLASH_M = 0.16  # Road dirt reaches this high.
_FOOT_M = 0.04  # Below this, a surface faces the dark seam that it makes on the ground.
_COAT_REFLECTANCE = 0.045  # Head on, for a refractive index a little over 1.5.
_BRIGHTEST_GLINT = 2.0  # More would only clip, and make edges ragged.
_BRIGHTEST_RIM = 0.3  # Likewise for the sky along an outline, where it is narrower than a pixel.
_THROUGH_LEAF = (1.2, 1.2, 0.4)  # Light that has been through a leaf is yellower.


@dataclass(frozen=True, kw_only=True, eq=False)
class Setting:
    """What all of a prop's surfaces share."""

    light: Light
    eye_m: float  # The camera's height.
    px_per_m: float
    artwork: F32 | None = None
    artwork_px_per_m: float = 0.0
    detail_share: float = 1.0  # Of the finest pattern that a pixel could show, how fine a one is drawn.
    dust: float = 0.0  # How much of every surface a coat of road dust covers.


class Traced(NamedTuple):
    """Light that rays brought back from a modelled street. It takes the place of the made-up one's."""

    ambient: F32
    mirrored: F32


@kernel
def _overprint(colour: F32, artwork: F32, x: F32, y: F32) -> None:
    for n in range(x.size):
        s, t = min(max(x[n], 0.0), artwork.shape[1] - 1.001), min(max(y[n], 0.0), artwork.shape[0] - 1.001)
        left, top = int(s), int(t)
        bare = 1.0
        for channel in range(3, -1, -1):
            a, b = artwork[top, left, channel], artwork[top, left + 1, channel]
            c, d = artwork[top + 1, left, channel], artwork[top + 1, left + 1, channel]
            above, below = a + (b - a) * (s - left), c + (d - c) * (s - left)
            ink = above + (below - above) * (t - top)
            if channel == 3:
                bare -= ink
            else:
                colour[channel, n] = bare * colour[channel, n] + ink


def _tiled(tile: Tile, surface: Surface, setting: Setting) -> F32:
    texels = pattern(tile.name, level_for(min(tile.u_m, tile.v_m) * setting.px_per_m * setting.detail_share))
    return look_up(texels, surface.u, surface.v, TEXELS / tile.u_m, TEXELS / tile.v_m)


def _column(triple: Colour) -> F32:
    return np.array(triple, np.float32)[:, None]


def dot(a: Any, b: Any) -> F32:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def normalised(vectors: F32) -> F32:
    return vectors * (1 / np.sqrt(dot(vectors, vectors) + 1e-12))


def clipped(values: F32) -> F32:
    return values.clip(0.0, 1.0)


def _roughened(surface: Surface, material: Material, view: F32, setting: Setting) -> F32:
    """The normal, tilted by the relief. Seen edge on, relief is finer than a pixel and would only sparkle."""
    if not material.relief_m:
        return surface.normal
    _, along_u, along_v = _tiled(material.relief, surface, setting)
    depth = material.relief_m * clipped(4 * dot(surface.normal, view))
    (nx, ny, nz), (tx, ty, tz) = surface.normal, surface.tangent
    across = np.array([ny * tz - nz * ty, nz * tx - nx * tz, nx * ty - ny * tx])
    return normalised(surface.normal - (depth * along_u) * surface.tangent + (depth * along_v) * across)


def _albedo(surface: Surface, material: Material, open_sky: F32, setting: Setting) -> tuple[F32, F32]:
    """The surface's own colour, from figure, print, wear and dirt in turn; and how clean its coat is."""
    if surface.polish is not None:
        return surface.tone, surface.polish
    grain = _tiled(material.grain, surface, setting)[0] - 0.5
    stain = _tiled(material.stains, surface, setting)[0] - 0.5
    first, second = _column(material.colour), _column(material.second)
    colour = first + (second - first) * _tiled(material.figure, surface, setting)[0]
    if material.printed and setting.artwork is not None:
        scale = setting.artwork_px_per_m
        _overprint(colour, setting.artwork, surface.u * scale, surface.v * scale)
    if material.wear:
        worn = material.wear * (0.35 + surface.edge) - 0.9 * stain + 0.7 * grain
        colour += (_column(material.worn_colour) - colour) * (0.8 * clipped(4 * (worn - 0.6)))
    splash = clipped(1 - surface.position[1] * (1 / _SPLASH_M))
    dirt = material.dirt * clipped(2.6 * stain + 0.5 * grain + 0.9 * splash * splash + 0.4 * (1 - open_sky))
    colour += (_column(material.dirt_colour) - colour) * dirt
    colour *= surface.tone * (1 + material.mottle * grain)
    return colour, (1 - dirt) * (1 - 0.9 * stain)


def _ambient(normal: F32, height_m: F32, open_sky: F32, light: Light) -> F32:
    """Irradiance from all but the sun. On open, level ground it is the sky's share."""
    nx, ny, nz = normal
    sun_x, _, sun_z = light.towards_sun
    upright, sunward = 1 - ny * ny, nx * sun_x + nz * sun_z
    # The sky is brighter on the sun's side even under cloud, and parked cars hide its foot from low parts.
    side = 0.13 / max(math.sqrt(sun_x * sun_x + sun_z * sun_z), 0.2)
    low = 0.13 * clipped(1 - height_m * (1 / 0.9))
    sky = 0.5 + 0.5 * ny - 0.22 * nx * nx + (0.16 + side * sunward - low) * upright
    walls = upright * (0.45 + 0.55 * nx * nx) * (1 - sunward) * (_WALL_BOUNCE * light.sun_share)
    road = (1 - ny) * (0.4 + 0.6 * clipped(2 * height_m)) * (0.5 * _ROAD_ALBEDO)  # Low down, it is shadowed.
    foot = 0.5 + 0.5 * clipped(height_m * (1 / _FOOT_M))
    return (((1 - light.sun_share) * sky + walls) * open_sky + road * (0.25 + 0.75 * open_sky)) * foot


def _highlight(normal: F32, view: F32, roughness: float, light: Light) -> F32:
    """The sun's reflection: a GGX lobe widened by the sun's own size, with Schlick's Fresnel term."""
    halfway = normalised(view + _column(light.towards_sun))
    aligned, cosine = dot(normal, halfway), np.maximum(dot(view, halfway), 0.3)
    width = roughness * roughness * roughness * roughness + 0.1 * light.softness * light.softness + 0.001
    spread = (aligned * aligned * (width - 1) + 1) * cosine
    slant = (1 - cosine) * (1 - cosine)
    return (width / 4) * (_COAT_REFLECTANCE + slant * slant * (1 - cosine)) / (spread * spread)


def _mirrored(normal: F32, view: F32, facing: F32, roughness: float) -> F32:
    street = surroundings(1.5 if roughness < 0.15 else 9.0 if roughness < 0.33 else 20.0)
    x, y = 2 * facing * normal[:2] - view[:2] + 1.02
    return look_up(street, x, y, 125.0, 125.0)[0]


def shade(
    surface: Surface, material: Material, openness: F32, setting: Setting, traced: Traced | None = None
) -> F32:
    """Linear RGB, with a row for each channel.

    `openness` has rows for the share of the sky that each point sees, of the sun, and of the sun from behind.
    """
    light, (open_sky, open_sun, open_behind) = setting.light, openness
    sun_power, sky_power = light.sun_share / max(light.towards_sun[1], 0.25), 1 - light.sun_share
    view = normalised(_column((0.0, setting.eye_m, 0.0)) - surface.position)
    normal = _roughened(surface, material, view, setting)
    colour, clean = _albedo(surface, material, open_sky, setting)
    if setting.dust:
        colour, clean = colour + setting.dust * (_column(_DUST) - colour), clean * (1 - setting.dust)

    sunward = dot(normal, light.towards_sun)
    direct = sun_power * open_sun * np.maximum(sunward + (0.2 * light.softness) * (1 - np.abs(sunward)), 0.0)
    sun_tint, sky_tint = map(_column, light.tints)
    ambient = traced.ambient if traced else sky_tint * _ambient(normal, surface.position[1], open_sky, light)
    lit = sun_tint * direct + ambient
    # Where the prop hides the sky, it shines in its own colour instead.
    incoming = lit + colour * ((1 - open_sky) * (0.1 + 0.55 * open_sky) * (0.75 + 0.25 * normal[1]))
    if material.translucency:
        behind = (
            sun_power * open_behind * np.maximum(-sunward, 0.0)
            + sky_power * (0.4 - 0.3 * normal[1]) * open_sky
        )
        incoming += _column(_THROUGH_LEAF) * (material.translucency * behind)
    out = colour * (incoming + material.glow)

    facing = clipped(dot(normal, view))
    grazing = (1 - facing) * (1 - facing)
    if material.sheen:
        out += (0.6 * colour + 0.03) * (material.sheen * grazing * lit)
    if material.gloss:
        street = traced.mirrored if traced else _mirrored(normal, view, facing, material.roughness)
        if not traced:
            street *= (0.35 + 0.65 * sky_power) * open_sky * (0.5 + 0.5 * open_sky)
        glint = direct * _highlight(normal, view, material.roughness, light)
        smooth, coat = 1 - material.roughness, material.gloss * clean
        fresnel = np.minimum(
            coat * (_COAT_REFLECTANCE + (0.9 * smooth * smooth) * grazing * grazing * (1 - facing)), 0.8
        )
        if material.metal:
            out += material.metal * (colour * (street + 0.05 + np.minimum(8 * glint, _BRIGHTEST_GLINT)) - out)
        out += np.minimum(fresnel * (street - out), _BRIGHTEST_RIM) + coat * np.minimum(
            glint, _BRIGHTEST_GLINT
        )
    return out
