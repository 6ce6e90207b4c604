"""How much of the scene gets through a thick veil, such as fog.

By Koschmieder's law, a thing with light L shows as t L + (1 - t) A, where A is the veil's own light. Where
t is 5%, too little fine detail is left to measure, but a dark thing is still 5% darker than the veil, and
that is what visibility means. So A is fitted as a smooth field, from the sky and from the patches whose
contrast is nearly gone, without a look at the mask. Each dark pixel then has bounds on t.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from corruptions.audit.patches import (
    DEPENDENT_PX,
    PatchFit,
    per_pixel,
    reduction,
    shares,
)
from corruptions.audit.reference import Reference, Scale
from corruptions.audit.regions import at_size, dilated, eroded, resized
from corruptions.core.arrays import F32, F64, U8, Mask
from corruptions.core.classes import CAR, CLASS_COUNT, SKY, TRAFFIC_LIGHT
from corruptions.core.colour import LINEAR_OF_BYTE

_THICK = 0.3  # A patch whose slope is steeper says too little of the veil's light.
_GAIN_ERROR = 0.45  # The share by which a patch's gain may differ from that of others like it.
# No wall stays much brighter than the veil. So above this share of its light, the error grows at this rate.
_FLATTENED_FROM, _FLATTENING = 0.4, 4.0
_PATCH_ERROR = 0.004  # Of the veil's light, however plain the patch.
_DEPENDENT_PATCHES = 8.0  # Likewise for patches, which share their surface and their depth.
_FEWEST_PATCHES = 12

# The prior on the logarithm of the veil's light: it changes much with height, and a little with direction.
# Each term is (knots down, knots across, standard deviation).
_FIELD = ((4, 1, 0.4), (9, 1, 0.08), (20, 1, 0.015), (7, 7, 0.035), (13, 12, 0.014))
_VIGNETTING = 0.2  # Likewise for what the lens takes at the sides.
_GAIN_DEVIATION = 0.4  # The prior on the inverse of the grade's gain, about 1.
_OUTLIER_ERRORS = 2.5
_ROUNDS = 3

_STANDARD_ERRORS = 3.0
_UNEVENNESS = 0.004  # Of the veil's light, in detail that is finer than the fit.
_DARK = 0.4  # The least contrast with the veil that a thing must have had, to be judged.
_MOST_LIFT = 2.0  # Only shadows on the road are lifted by more than a stop.
_WINDOW_PX, _FEWEST_IN_WINDOW = 9, 5
_LAMP_OVER_VEIL = 1.06
_GLOW_SHARE = 0.05  # Of the frame's height: how far a lamp glows.
_BARE_WITHIN_SHARE = 0.02  # Likewise: how far from bare leaves or wall any snow on them lies.
# Of the transmission at the mask's edge. Air near the camera may be darker, which adds to a thing's contrast.
_SURELY_HIDDEN, _SEEMINGLY_HIDDEN, _SURELY_UNTOUCHED = 0.65, 0.86, 1.7


@dataclass(frozen=True)
class Airlight:
    """Maps of the reduced frame. Contrasts are shares of the veil's light, and positive if darker."""

    contrast: F32  # Of the frame.
    error: F32  # Its standard error, from that of the veil's light.
    noise: float  # Of one pixel.
    least_own: F32  # The contrast that the scene would have had in clear air, at least and at most.
    most_own: F32
    ground: Mask
    glowing: Mask  # Near a lamp, whose glow may make up for what is darker than the veil.

    def transmission(self, among: Mask) -> tuple[F32, F32]:
        """The least and the most that gets through, around each of these pixels. NaN where nothing tells."""
        counted = (among & (self.least_own > _DARK)).astype(np.float32)
        count, contrast, least_own, most_own = (
            cv2.boxFilter(counted * layer, -1, (_WINDOW_PX, _WINDOW_PX), normalize=False)
            for layer in (np.float32(1), self.contrast, self.least_own, self.most_own)
        )
        unknown = (count < _FEWEST_IN_WINDOW) | ~among
        least_own[unknown] = most_own[unknown] = np.nan
        noise = np.float32(DEPENDENT_PX * self.noise**2) * np.maximum(count, 1)
        error = np.float32(_STANDARD_ERRORS) * np.sqrt(np.square(count * self.error) + noise)
        return (contrast - error) / most_own, (np.abs(contrast) + error) / least_own

    def hidden(self, valid: Mask, judged: Mask, covered: Mask, edge: float) -> tuple[Mask, Mask]:
        """The valid pixels that seem to get less than `edge` through, and those that surely do.

        Snow may lie on what is `covered`, and is as bright as the veil. It can hide all the ground, but not
        all of a wall or a crown.
        """
        shape = self.contrast.shape
        most = self.transmission(at_size(valid, shape, wholly=True) & ~self.glowing)[1]
        covered = at_size(covered, shape)
        hidden, surely = most < edge * _SEEMINGLY_HIDDEN, (most < edge * _SURELY_HIDDEN) & ~covered
        if (hidden & covered).any():
            showing = (self.transmission(at_size(judged, shape, wholly=True))[1] > edge) | self.ground
            hidden &= ~(covered & dilated(showing, round(_BARE_WITHIN_SHARE * len(hidden))))
        return at_size(hidden, valid.shape), at_size(surely, valid.shape)

    def untouched(self, invalid: Mask, edge: float) -> Mask:
        """The invalid pixels that get more than `edge` through."""
        least = self.transmission(at_size(invalid, self.contrast.shape, wholly=True))[0]
        return at_size(least > edge * _SURELY_UNTOUCHED, invalid.shape)


def fit_airlight(
    image: U8, light: F32, patches: PatchFit, scene: Reference, gains: tuple[float, float]
) -> Airlight | None:
    """None if no part of the frame is thickly veiled. The scene's grade multiplies its light by `gains`."""
    clean = scene.at(reduction(light.shape))
    light = resized(light, clean.light.shape)
    if (samples := _Samples.of(patches, clean)) is None:
        return None
    fitted, fit_error = _smooth_field(samples)
    veil, error = per_pixel(np.exp(fitted), light.shape), per_pixel(fit_error, light.shape)
    own = clean.light / veil
    most_gain = np.where(dilated(clean.paved, 1), np.float32(gains[1]), np.float32(min(gains[1], _MOST_LIFT)))
    return Airlight(
        contrast=1 - light / veil,
        error=np.hypot(error, np.float32(_UNEVENNESS)),
        noise=samples.noise,
        least_own=1 - most_gain * own,
        most_own=1 - np.float32(gains[0]) * own,
        ground=clean.ground,
        glowing=_near_lamps(resized(image, light.shape), veil, clean.labels),
    )


def _near_lamps(image: U8, veil: F32, labels: U8) -> Mask:
    """Around vehicles and traffic lights that outshine the veil. No lamp of theirs is blue."""
    red, green = (cv2.LUT(cv2.extractChannel(image, channel), LINEAR_OF_BYTE) for channel in (0, 1))
    lit = (labels == TRAFFIC_LIGHT) | ((labels >= CAR) & (labels < CLASS_COUNT))
    lamps = dilated(lit, 2) & (cv2.blur(np.maximum(red, green), (2, 2)) > np.float32(_LAMP_OVER_VEIL) * veil)
    side = 2 * round(_GLOW_SHARE * len(veil)) + 1
    return cv2.dilate(lamps.view(np.uint8), np.ones((side, side), np.uint8)).view(np.bool_)


@dataclass(frozen=True)
class _Samples:
    """What the thickly veiled patches say of the veil's light, as if the grade had a gain of 1.

    The slope of the frame on the scene is then t, and the intercept (1 - t) A. The sky is all veil.
    """

    known: Mask  # By patch. The other fields have a value for each of these.
    log_light: F64
    error: F64
    slope: F64
    tone: F64  # The scene's light over the frame's.
    noise: float  # Of a pixel, over its light.

    @classmethod
    def of(cls, fit: PatchFit, clean: Scale) -> "_Samples | None":
        light = np.maximum(fit.frame_mean, 1e-4)
        scatter, sky = np.sqrt(fit.scatter) / light, shares(eroded(clean.labels == SKY, 2)) == 1
        slope_error = np.maximum(scatter, _PATCH_ERROR) * light * np.sqrt(DEPENDENT_PX / fit.xx)
        solid = (np.abs(fit.slope) + 2 * slope_error < _THICK) & (fit.scene_mean < light / 2) & ~sky
        known = sky | (solid & (shares(clean.ground) == 0))
        if np.count_nonzero(known) < _FEWEST_PATCHES:
            return None
        noise = float(np.median(scatter[known]))
        slope, slope_error = (np.where(sky, 0, values)[known] for values in (fit.slope, slope_error))
        # What the scene does not explain, beyond the noise, is a step in depth.
        unexplained = 3 * np.sqrt(np.maximum(np.square(scatter[known]) - noise**2, 0))
        around = cv2.blur(np.where(solid, np.maximum(fit.slope, 0), 0), (3, 3))[known] * ~sky[known]
        brightest = ((fit.scene_mean + 2 * np.sqrt(fit.xx / fit.count)) / light)[known]
        gain_error = _GAIN_ERROR + _FLATTENING * np.maximum(brightest - _FLATTENED_FROM, 0)
        error = np.sqrt((gain_error * around) ** 2 + slope_error**2 + unexplained**2 + _PATCH_ERROR**2)
        tone = (fit.scene_mean / light)[known]
        return cls(known, np.log(light[known] * (1 - slope * tone) / (1 - slope)), error, around, tone, noise)


def _bumps(size: int, count: int) -> F32:
    """(size, count): Gaussian bumps at even distances, whose squares sum to about 1."""
    distance = np.linspace(0, count - 1, size)[:, None] - np.arange(count)
    return (np.exp(-0.5 * distance**2) / np.pi**0.25).astype(np.float32)


@cache
def _basis(rows: int, columns: int) -> F32:
    """(patch, term): smooth fields whose sum, with weights from the standard normal, is the prior."""
    terms = (
        np.kron(_bumps(rows, down), _bumps(columns, across)) * np.float32(size)
        for down, across, size in _FIELD
    )
    down, across = np.meshgrid(np.linspace(-1, 1, rows), np.linspace(-1, 1, columns), indexing="ij")
    aside = np.stack([across**2, across**4 / 4, (across * down) ** 2 / 4], axis=-1).reshape(-1, 3)
    return np.hstack([*terms, (_VIGNETTING * aside).astype(np.float32)])


def _smooth_field(samples: _Samples) -> tuple[F64, F64]:
    """By patch: a Gaussian process through the samples, and its error. Outliers count less.

    Two more terms take up the grade's true gain, and how that changes with the scene's brightness.
    """
    basis, errors = _basis(*samples.known.shape), samples.error
    by_gain = (
        _GAIN_DEVIATION * samples.slope[:, None] * np.stack([np.ones_like(errors), 4 * samples.tone], axis=1)
    )
    design = np.hstack([basis[samples.known.ravel()], by_gain])
    centre = np.median(samples.log_light)
    weights = trust = 1 / (_DEPENDENT_PATCHES * errors**2)
    for _ in range(_ROUNDS):
        covariance = np.linalg.inv(design.T @ (design * weights[:, None]) + np.eye(design.shape[1]))
        coefficients = covariance @ (design.T @ (weights * (samples.log_light - centre)))
        off = (centre + design @ coefficients - samples.log_light) / (_OUTLIER_ERRORS * errors)
        weights = trust / (1 + off**2)
    terms = basis.shape[1]
    spreads = basis @ np.linalg.cholesky(covariance[:terms, :terms]).astype(np.float32)
    fitted = centre + basis @ coefficients[:terms].astype(np.float32)
    return fitted.reshape(samples.known.shape), np.linalg.norm(spreads, axis=1).reshape(samples.known.shape)
