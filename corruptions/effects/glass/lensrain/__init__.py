"""Drops as a camera sees them on the glass before its lens, with sizes and blur that follow from the optics.

With a focal length of f pixels, a drop of radius r on glass at distance d is f r / d pixels in radius. A lens
with an aperture A, focused on the street, spreads each point of that glass over a disc f A / d pixels wide.
So near glass gives a few broad smudges and far glass many beads, and a drop narrower than A is never opaque.
"""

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
from corruptions.effects.glass.lensrain.haze import PATCHINESS, haze_layer
from corruptions.effects.glass.lensrain.landing import wet_glass
from corruptions.effects.glass.rain.records import ContactAngle
from corruptions.effects.glass.rain.refraction import Refraction, water_layer, wet_frame
from corruptions.imaging import overlay
from corruptions.imaging.filters import blur_disc, blur_planes, enlarged, resize
from corruptions.scene.scene import Frame, Scene
from corruptions.sensor.response import WHITE

_CELLS_PER_BLUR = 3.3  # Cells to the blur's radius,
_CELL_PX = (2.5, 7.0)  # within these sizes in reference pixels.
_THUMBNAIL_CELL_PX = 8.0
_WIDEST_BLUR_CELLS = 10.0
# A drop bends light sideways and the glass leans, so the disc of defocus has a soft edge. Its deviation, as a
# share of the radius, at the top and the foot of the frame.
_SOFTNESS = (0.3, 0.2)
_DISC_SHARE = 0.92  # Of the radius, so that disc and edge together are about as wide as the aperture.
_ZENITH_TINT = (0.77, 1.0, 1.55)
_ZENITH_SHARE = 0.8  # Of the sky above the frame, that has another colour than the picture's.
# Beads are near to hemispheres, and gather light from all round them. Broad drops lie flatter, and show the
# street clearly within a dark rim. Each pair has the value for beads and that for broad drops.
_BEADS_AND_BROAD_MM = (0.8, 1.5)  # Median radii.
_RIM_SHARE = (0.85, 0.04)  # Of the picture's mean light, which a steep rim passes after more reflections.
_DIFFUSE_SHARE = (0.2, 0.02)
_BLUE_SHARE = (0.4, 0.8)  # Of the zenith's tint. The rest of it is grey.
_SKY_SHARE = (0.9, 1.3)  # Of the sky's light.
_HAZE_SKY_FACTOR = (1.0, 0.6)  # Fine spray catches the sky's light, and heavy rain washes it off.
_UPWARD_SHARE, _ARC_SHARE, _SKYLINE_SHARE = 0.02, 0.03, 0.8
_GLINT_ARC = (0.58, -0.36), (0.68, -0.12), (0.68, 0.12), (0.58, 0.36)  # In the drop's radii.
_GLINT_DISPERSION = 0.7
_GLINTING_RADII = (3.0, 1.5)  # In the blur's: no glint from the first, and all of it up to the second.
_BELOW_SHARE = 0.95
_WOBBLE_MM, _WOBBLE_SLOPE = 4.5, 0.3
# These differ from frame to frame: how much of the sky the glass mirrors, and how much of it is hidden.
_MIRRORED_SKY, _CANOPY_SHARE = (0.3, 2.5), (0.2, 0.42)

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


def _add_glints(water: F32, drops: F64, scene: Scene, light: F64, blur_cells: float) -> None:
    """The sun in some drops: a short arc on the flank away from it, with its colours parted along it."""
    columns, rows, radii, chance = drops.T
    right, up, _ = scene.light.sun.towards_sun
    # Only a drop whose flank is steep enough catches the sun.
    energy = np.pi * radii * radii * exact.power(chance, 12) / len(_GLINT_ARC)
    # In a drop that is much wider than the blur, the arc's points would show as separate discs.
    energy *= exact.smoothstep(*_GLINTING_RADII, radii / blur_cells)
    for inward, aside in _GLINT_ARC:
        v = np.rint(rows + (inward * up + aside * right) * radii).astype(np.int64)
        u = np.rint(columns + (aside * up - inward * right) * radii).astype(np.int64)
        inside = (v > 0) & (v < len(water) - 1) & (u > 0) & (u < water.shape[2] - 1)
        for c in range(3):
            added = light[c] * energy[inside] * (1 + (1 - c) * _GLINT_DISPERSION * aside)
            np.add.at(water[:, c], (v[inside], u[inside]), added.astype(np.float32))


def _zenith_light(scene: Scene, blue_share: float) -> F64:
    """The sky above the frame, before its clipping is undone: bluer than what the picture shows."""
    cast = np.array(scene.sensor.cast)
    shown = sky_light(scene) / cast
    # The film adds the cast. That is read from the ground, which may be grass, so the zenith takes half.
    tint = (1 + blue_share * (np.array(_ZENITH_TINT) - 1)) / np.sqrt(cast)
    return shown + _ZENITH_SHARE * scene.weather.daylight_share * (luminance(*shown) * tint - shown)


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
        cell_px = blur_px / overlay.pixels_per_reference(scene.shape) / _CELLS_PER_BLUR
        grid = overlay.detailed_grid_shape(scene.shape, min(max(cell_px, _CELL_PX[0]), _CELL_PX[1]))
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
        film, zenith = scene.film(), _zenith_light(scene, _by_size(_BLUE_SHARE, parameters))
        thumbnail = film.thumbnail(overlay.grid_shape(scene.shape, _THUMBNAIL_CELL_PX))
        sky = parameters.sky_factor * zenith
        water = _refracted(depth, thumbnail, sky, scene.camera.fy * per_px, parameters)
        glint = settings.glint_linear * zenith * (0.2 + 0.8 * scene.light.sunny)
        _add_glints(water, drops, scene, glint, blur_px * per_px)
        water = overlay.no_finer_than(scene.shape, _defocused(water, blur_px * per_px))

        mirrored = _by_size(_HAZE_SKY_FACTOR, parameters) * Rng("glass", seed).log_uniform(*_MIRRORED_SKY)
        haze_share, per_px = at(settings.levels.haze_share, severity), len(thumbnail) / scene.shape[0]
        haze = haze_layer(thumbnail, haze_share, mirrored * sky, px_per_mm * per_px, blur_px * per_px, seed)
        layer = enlarged(haze, (len(water), water.shape[2]))
        overlay.put_under(layer, water)
        film.overlay(layer)
        return wet_frame(scene, film, water[:, overlay.OPACITY], settings.invalid_above_opacity)


def _refracted(
    depth: F32, thumbnail: F32, sky: F64, focal_cells: float, parameters: LensRainParameters
) -> F32:
    """The water in focus, as an overlay that shows the street of this thumbnail under this sky."""
    street = np.ascontiguousarray(thumbnail[::2, :, ::2])
    mean_light = resize(street.transpose(0, 2, 1), (1, 1))[0, 0].astype(np.float64)
    clipped = np.square(np.clip(street[:, 2:] / np.float32(WHITE), 0, 1))
    unclipped = street * (1 + np.float32(parameters.sky_factor - 1) * clipped * clipped / 2)
    refraction = Refraction(
        contact_angle_deg=parameters.contact_angle_deg,
        focal_cells=focal_cells,
        sky_light=_by_size(_SKY_SHARE, parameters) * sky,
        rim_light=_by_size(_RIM_SHARE, parameters) * mean_light,
        upward_share=_UPWARD_SHARE,
        arc_share=_ARC_SHARE,
        skyline_share=_SKYLINE_SHARE,
        below_share=_BELOW_SHARE,
        diffuse_share=_by_size(_DIFFUSE_SHARE, parameters),
        wobble_cells=_WOBBLE_MM * focal_cells / parameters.glass_distance_mm,
        wobble_slope=_WOBBLE_SLOPE,
        canopy_share=Rng("surroundings", parameters.seed).uniform(*_CANOPY_SHARE),
    )
    return water_layer(depth, unclipped, refraction, parameters.seed)


def _defocused(water: F32, radius: float) -> F32:
    """The water out of focus. A wide disc's cost grows with its area, so it is drawn on coarser cells."""
    rows, _, columns = water.shape
    if radius > _WIDEST_BLUR_CELLS:
        coarse = (max(round(size * _WIDEST_BLUR_CELLS / radius), 1) for size in (rows, columns))
        water = resize(water.transpose(0, 2, 1), (next(coarse), next(coarse))).transpose(0, 2, 1)
        radius = _WIDEST_BLUR_CELLS
    top, foot = _SOFTNESS
    softness = top + (foot - top) * np.arange(len(water)) / len(water)
    water = blur_planes(blur_disc(water, _DISC_SHARE * radius), softness * radius)
    return water if len(water) == rows else enlarged(water, (rows, columns))


EFFECT = LensRain
