"""Drops as a camera sees them on the glass before its lens, with sizes and blur that follow from the optics.

With a focal length of f pixels, a drop of radius r on glass at distance d is f r / d pixels in radius. A lens
with an aperture A, focused on the street, spreads each point of that glass over a disc f A / d pixels wide.
So near glass gives a few broad smudges and far glass many beads, and a drop narrower than A is never opaque.
"""

import math
from collections.abc import Mapping
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from corruptions.core import exact
from corruptions.core.arrays import F32, F64
from corruptions.core.colour import luminance
from corruptions.core.records import Levels, MaskRule, Range, Record, Share, at
from corruptions.core.seeding import Rng
from corruptions.effects.air.sky import sky_light
from corruptions.effects.base import Effect, Stage, Turn
from corruptions.effects.glass.lensrain.landing import MOST_DROPS, wet_glass
from corruptions.effects.glass.rain.mist import PATCHINESS, mist_layer
from corruptions.effects.glass.rain.records import ContactAngle
from corruptions.effects.glass.rain.refraction import Refraction, water_layer, wet_frame
from corruptions.imaging import overlay
from corruptions.imaging.filters import blur_disc, blur_planes, enlarged, resize
from corruptions.scene.scene import Frame, Scene
from corruptions.sensor.response import WHITE

_CELL_PX = (2.5, 6.0)  # In reference pixels: a quarter of the blur's radius, within these limits.
_WIDEST_BLUR_CELLS = 10.0
_ABERRATION = 0.07  # Softens the edge of the defocus disc, by this share of its radius.
_ZENITH_TINT = (0.76, 1.02, 1.4)
# Beads are near to hemispheres, and gather light from all round them. Broad drops lie flatter, and show the
# street clearly within a dark rim. Each pair has the value for beads and that for broad drops.
_BEADS_AND_BROAD_MM = (0.8, 1.5)  # Median radii.
_RIM_SHARE = (0.75, 0.12)  # Of the picture's mean light, which a steep rim passes after more reflections.
_DIFFUSE_SHARE = (0.2, 0.0)
_HAZE_SKY_FACTOR = (1.0, 0.2)  # Fine spray catches the sky's light, and heavy rain washes it off.
_UPWARD_SHARE, _ARC_SHARE, _SKYLINE_SHARE = 0.1, 0.08, 0.6
_GLINT_ARC = (0.58, -0.36), (0.68, -0.12), (0.68, 0.12), (0.58, 0.36)  # In the drop's radii.
_GLINT_DISPERSION = 0.7
_HAZE_PATCH_MM, _HAZE_STEP = 14.0, 2
_BELOW_SHARE = 0.85
_WOBBLE_MM = 2.5
_MIRRORED_SKY = (0.3, 2.5)  # How much the glass mirrors of the sky differs from frame to frame.
_SPRAY_RADIUS_MM = (0.04, 0.16)
_SPRAY_PER_MM2 = 0.5  # At a `haze_share` of 1.

Distance = Annotated[float, Field(ge=10, le=300)]
Aperture = Annotated[float, Field(ge=0.1, le=10)]
Radius = Annotated[float, Field(ge=0.15, le=2.5)]
SkyFactor = Annotated[float, Field(ge=0, le=10)]


class LensRainLevels(Record):
    cover_share: Levels[Annotated[float, Field(ge=0, le=0.6)]]
    haze_share: Levels[Annotated[float, Field(ge=0, le=0.3)]]


class LensRainSettings(Record):
    levels: LensRainLevels
    glass_distance_mm: Range[Distance]
    aperture_mm: Range[Aperture]
    median_radius_mm: Range[Radius]
    size_spread: Range[Share]
    trailing_share: Share
    contact_angle_deg: Range[ContactAngle]
    sky_factor: Range[SkyFactor]
    glint_linear: Annotated[float, Field(ge=0, le=5)]
    invalid_above_opacity: Annotated[float, Field(ge=0, lt=1)]


class LensRainParameters(Record):
    seed: Annotated[int, Field(ge=0, lt=1 << 31)]  # Of every drop's place, size and outline.
    glass_distance_mm: Distance
    aperture_mm: Aperture
    median_radius_mm: Radius
    size_spread: Share
    contact_angle_deg: ContactAngle
    sky_factor: SkyFactor


def _by_size(values: tuple[float, float], parameters: LensRainParameters) -> float:
    broad = float(exact.smoothstep(*_BEADS_AND_BROAD_MM, parameters.median_radius_mm))
    return values[0] + broad * (values[1] - values[0])


def _add_glints(water: F32, drops: F64, scene: Scene, light: F64) -> None:
    """The sun in some drops: a short arc on the flank away from it, with its colours parted along it."""
    columns, rows, radii, chance = drops.T
    right, up, _ = scene.light.sun.towards_sun
    # Only a drop whose flank is steep enough catches the sun.
    energy = np.pi * radii * radii * exact.power(chance, 12) / len(_GLINT_ARC)
    for inward, aside in _GLINT_ARC:
        v = np.rint(rows + (inward * up + aside * right) * radii).astype(np.int64)
        u = np.rint(columns + (aside * up - inward * right) * radii).astype(np.int64)
        inside = (v > 0) & (v < len(water) - 1) & (u > 0) & (u < water.shape[2] - 1)
        for c in range(3):
            added = light[c] * energy[inside] * (1 + (1 - c) * _GLINT_DISPERSION * aside)
            np.add.at(water[:, c], (v[inside], u[inside]), added.astype(np.float32))


def _add_spray(water: F32, count: float, cells_per_mm: float, light: F64, seed: int) -> None:
    """Droplets far narrower than the aperture. Out of focus, each is a faint disc of the aperture's shape."""
    (rows, _, columns), whole = water.shape, math.ceil(count)
    across, down, size, shine = Rng("spray", seed).randoms(whole, 4).T
    radii = cells_per_mm * (_SPRAY_RADIUS_MM[0] + (_SPRAY_RADIUS_MM[1] - _SPRAY_RADIUS_MM[0]) * size * size)
    areas = np.pi * radii * radii * np.minimum(count - np.arange(whole), 1)
    v, u = (down * rows).astype(np.int64), (across * columns).astype(np.int64)
    for c in range(3):
        np.add.at(water[:, c], (v, u), (areas * light[c] * (0.2 + shine * shine)).astype(np.float32))


def _zenith_light(scene: Scene) -> F64:
    """The sky above the frame, before its clipping is undone: bluer than what the picture shows."""
    shown, blue = sky_light(scene), 0.65 * scene.weather.daylight_share
    zenith = (1 - blue) * shown + blue * luminance(*shown) * np.array(_ZENITH_TINT)
    return zenith / np.array(scene.sensor.cast)  # These are the colours that it is recorded in.


class LensRain(Effect[LensRainSettings, LensRainParameters]):
    """Refracts the scene through defocused drops and a haze between them. Opaque water is invalid."""

    version = 2
    stages = (Stage.GLASS,)
    settings_type = LensRainSettings
    parameters_type = LensRainParameters
    level_wording: ClassVar[Mapping[str, str]] = {
        "cover_share": "{} of the glass under water",
        "haze_share": "{} haze",
    }

    def mask_rule(self) -> MaskRule:
        thickest_haze = (1 + PATCHINESS) * max(self.settings.levels.haze_share)
        return MaskRule(
            above_opacity=self.settings.invalid_above_opacity,
            glare_at_white=False,
            contrast_factor=(1 - thickest_haze, 1),
        )

    def sample(self, scene: Scene, turn: Turn, rng: Rng) -> LensRainParameters:
        settings = self.settings
        return LensRainParameters(
            seed=rng.seed(),
            glass_distance_mm=rng.log_uniform(*settings.glass_distance_mm),
            aperture_mm=rng.log_uniform(*settings.aperture_mm),
            median_radius_mm=rng.log_uniform(*settings.median_radius_mm),
            size_spread=rng.uniform(*settings.size_spread),
            contact_angle_deg=rng.uniform(*settings.contact_angle_deg),
            sky_factor=rng.uniform(*settings.sky_factor),
        )

    def render(self, scene: Scene, parameters: LensRainParameters, severity: float) -> Frame:
        settings, seed = self.settings, parameters.seed
        px_per_mm = scene.camera.fy / parameters.glass_distance_mm
        blur_px = px_per_mm * parameters.aperture_mm / 2
        cell_px = min(max(blur_px / overlay.pixels_per_reference(scene.shape) / 4, _CELL_PX[0]), _CELL_PX[1])
        grid = overlay.detailed_grid_shape(scene.shape, cell_px)
        per_px = grid[0] / scene.shape[0]
        depth, drops = wet_glass(
            grid,
            at(settings.levels.cover_share, severity),
            cells_per_mm=px_per_mm * per_px,
            median_radius_mm=parameters.median_radius_mm,
            size_spread=parameters.size_spread,
            trailing_share=settings.trailing_share,
            seed=seed,
        )
        film, zenith = scene.film(), _zenith_light(scene)
        thumbnail = film.thumbnail(overlay.grid_shape(scene.shape, 8.0))
        clipped = np.square(np.clip(thumbnail[:, 2:] / np.float32(WHITE), 0, 1))
        unclipped = thumbnail * (1 + np.float32(parameters.sky_factor - 1) * clipped * clipped / 2)
        sky = parameters.sky_factor * zenith
        refraction = Refraction(
            contact_angle_deg=parameters.contact_angle_deg,
            focal_cells=scene.camera.fy * per_px,
            sky_light=sky,
            rim_light=_by_size(_RIM_SHARE, parameters)
            * resize(thumbnail.transpose(0, 2, 1), (1, 1))[0, 0].astype(np.float64),
            upward_share=_UPWARD_SHARE,
            arc_share=_ARC_SHARE,
            skyline_share=_SKYLINE_SHARE,
            below_share=_BELOW_SHARE,
            diffuse_share=_by_size(_DIFFUSE_SHARE, parameters),
            wobble_cells=_WOBBLE_MM * px_per_mm * per_px,
        )
        water = water_layer(depth, unclipped, refraction, seed)
        _add_glints(water, drops, scene, settings.glint_linear * zenith * (0.2 + 0.8 * scene.light.sunny))
        haze_share, (height_mm, width_mm) = (
            at(settings.levels.haze_share, severity),
            np.divide(scene.shape, px_per_mm),
        )
        spray_count = min(_SPRAY_PER_MM2 * haze_share * height_mm * width_mm, MOST_DROPS)
        _add_spray(water, spray_count, px_per_mm * per_px, sky, seed)
        water = overlay.no_finer_than(scene.shape, _defocused(water, blur_px * per_px))
        patches_down = min(int(height_mm / _HAZE_PATCH_MM) + 2, 12)
        mirrored = (
            sky * _by_size(_HAZE_SKY_FACTOR, parameters) * Rng("glass", seed).log_uniform(*_MIRRORED_SKY)
        )
        haze = mist_layer(thumbnail[::_HAZE_STEP, :, ::_HAZE_STEP], haze_share, mirrored, patches_down, seed)
        layer = enlarged(haze, (len(water), water.shape[2]))
        overlay.put_under(layer, water)
        film.overlay(layer)
        return wet_frame(scene, film, water[:, overlay.OPACITY], settings.invalid_above_opacity)


def _defocused(water: F32, radius: float) -> F32:
    """The water out of focus. A wide disc's cost grows with its area, so it is drawn on coarser cells."""
    rows, _, columns = water.shape
    if radius > _WIDEST_BLUR_CELLS:
        coarse = (max(round(size * _WIDEST_BLUR_CELLS / radius), 1) for size in (rows, columns))
        water = resize(water.transpose(0, 2, 1), (next(coarse), next(coarse))).transpose(0, 2, 1)
        radius = _WIDEST_BLUR_CELLS
    water = blur_planes(blur_disc(water, radius), _ABERRATION * radius)
    return water if len(water) == rows else enlarged(water, (rows, columns))


EFFECT = LensRain
