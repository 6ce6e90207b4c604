"""Where a scene that was lit anew, as at night, is lost in the frame's noise.

Lamps multiply the scene, and their glare adds a smooth veil. So within a patch the frame's slope on the scene
is the lamps' gain, and that times the scene's light is the scene's own light in the frame. Shot noise has a
variance in proportion to all the light, which the plainest patches give. And since the mask ends where the
scene's own light sinks below a limit, its valid side is the brighter one all along its edge.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from corruptions.audit.patches import (
    DEPENDENT_PX,
    Patches,
    PatchFit,
    beyond_chance,
    pixels_of,
    reduction,
    shares,
    sides_of,
)
from corruptions.audit.reference import Reference
from corruptions.audit.regions import dilated, resized
from corruptions.core.arrays import F32, F64, Mask
from corruptions.core.classes import POLE, VEGETATION

_PLAINEST_PERCENTILE = 30
_DARK_PERCENTILE = 50  # The noise is measured on the darker patches, which have least else in them.
_BLACK_PERCENTILE = 0.1
# A patch's plane takes up some of the noise, which demosaicing spreads, and the plainest patches have less.
_MISSED_VARIANCE = 1.4
_SAMPLED_BAND_PX, _SAMPLED_EVERY_PX = 16, 64  # The rows in which the noise is measured at full size.
_STANDARD_ERRORS = 2.0
_LARGEST_ERROR = 0.35  # Of the threshold, for a patch to be tested.
_MOST_UNEXPLAINED = 1.3  # Times the noise's variance. More is an edge of the light, or a lit window.
# In deviations of the noise above the frame's darkest. What is brighter may be smeared road, or near a lamp.
_DARK = 10.0
_FLOOR_PATCHES = 5
_NEAR_BELOW = 0.55  # Of the frame's height. What lies lower is near, and so smeared too.
_UNSMEARED = 0.72  # The share of the frame's width, about its middle.
_BRIGHTEST_LEAF = 0.1  # In linear light.
# The shares of a right mask's patches that may be suspects.
_CHANCE, _CHANCE_IF_UNLIT, _CHANCE_AT_EDGE, _CHANCE_IN_GLARE = 0.025, 0.01, 0.05, 0.2


@dataclass(frozen=True)
class Darkness:
    patches: Patches  # Of the reduced pictures.
    # By patch. A road's texture may go with the sun's shadows, and the car's motion smears the frame's sides.
    # It smears a pole too, which is lit otherwise than the wall far behind it.
    smoothed: Mask
    gaps: Mask  # Of the reduced scene. Sky among leaves is bright by day and dark at night.
    scene_black: float
    darkest: float  # Of the frame.
    floor: F64  # By patch: the frame's least light nearby, which is mostly glare.
    variance_per_light: float  # Of the frame's noise.
    reduced_variance_per_light: float
    # Of the noise's deviation. At dusk the rest is the scene's grain, which passes for signal.
    fresh_share: float
    scene_dark: float  # Below this light, the scene's unknown black decides what is its own.

    def lost(self, mask: Mask, unjudged: Mask, edge: float) -> Mask:
        """The valid pixels whose signal is under `edge` times the noise."""
        valid, _ = sides_of(mask, unjudged, self.patches.shape)
        return pixels_of(self._below(self.patches.fit(valid & ~self.gaps), edge), valid, mask.shape)

    def contradictions(self, mask: Mask, unjudged: Mask, edge: float) -> tuple[Mask, Mask]:
        """The valid pixels that are `lost`, and the invalid ones that are not."""
        valid, invalid = sides_of(mask, unjudged, self.patches.shape)
        valid, invalid = valid & ~self.gaps, invalid & ~self.gaps
        outside, inside = self.patches.fit(valid), self.patches.fit(invalid)
        along_edge = self._dark(inside) & (outside.count > 0)
        backwards = self._brighter_inside(outside, inside, along_edge)
        return (
            pixels_of(self._below(outside, edge) | backwards, valid, mask.shape),
            pixels_of(self._above(inside, edge, along_edge) | backwards, invalid, mask.shape),
        )

    def _below(self, fit: PatchFit, edge: float) -> Mask:
        ratio, error = self._signal_to_noise(fit)
        tested = (error < _LARGEST_ERROR * edge) & self._dark(fit) & ~self.smoothed
        tested &= fit.scatter < _MOST_UNEXPLAINED * self._reduced_variance(fit)
        faint = np.maximum(ratio, 0) + _STANDARD_ERRORS * error < edge
        # Motion takes detail from a lit thing too, but leaves it brighter than the dark around it.
        unlit = fit.frame_mean < self.floor + edge * self._deviation(fit)
        return beyond_chance(tested & faint & unlit, tested, _CHANCE_IF_UNLIT)

    def _above(self, fit: PatchFit, edge: float, along_edge: Mask) -> Mask:
        ratio, error = self._signal_to_noise(fit)
        least, dark = (ratio - _STANDARD_ERRORS * error) * self.fresh_share, self._dark(fit)
        least *= fit.scene_mean > self.scene_dark
        bright = (fit.count > 0) & ~dark  # Rightly invalid under glare, where lamps mimic the scene's own.
        return (
            beyond_chance(dark & (least > edge), dark, _CHANCE)
            | beyond_chance(along_edge & (least > edge), along_edge, _CHANCE_AT_EDGE)
            | beyond_chance(bright & (least > 2 * edge), bright, _CHANCE_IN_GLARE)
        )

    def _brighter_inside(self, outside: PatchFit, inside: PatchFit, along_edge: Mask) -> Mask:
        """The patches whose invalid pixels are brighter than their valid ones, in frame and scene alike."""
        variance = DEPENDENT_PX * self._reduced_variance(inside)
        variance *= 1 / np.maximum(outside.count, 1) + 1 / np.maximum(inside.count, 1)
        step = (outside.frame_mean - inside.frame_mean) / np.sqrt(variance)
        tested = along_edge & (np.abs(step) > _STANDARD_ERRORS)
        return beyond_chance(tested & (step < 0) & (outside.scene_mean < inside.scene_mean), tested, _CHANCE)

    def _reduced_variance(self, fit: PatchFit) -> F64:
        return self.reduced_variance_per_light * np.maximum(fit.frame_mean, 1e-5)

    def _deviation(self, fit: PatchFit) -> F64:
        return np.sqrt(self.variance_per_light * np.maximum(fit.frame_mean, 1e-5))

    def _dark(self, fit: PatchFit) -> Mask:
        return (fit.count > 0) & (fit.frame_mean < self.darkest + _DARK * self._deviation(fit))

    def _signal_to_noise(self, fit: PatchFit) -> tuple[F64, F64]:
        """The scene's own light over the noise, and its standard error."""
        own = np.maximum(fit.scene_mean - self.scene_black, fit.scene_mean / 4) / self._deviation(fit)
        scatter = np.maximum(fit.scatter, self._reduced_variance(fit))
        return fit.slope * own, np.sqrt(DEPENDENT_PX * scatter / fit.xx) * own


def measure_darkness(light: F32, scene: Reference) -> Darkness | None:
    """None if the frame is too small, or has no noise."""
    if min(light.shape) < _SAMPLED_BAND_PX * reduction(light.shape):
        return None
    clean = scene.at(reduction(light.shape))
    patches = Patches(resized(light, clean.light.shape), clean.light)
    rows = np.arange(light.shape[0]) % _SAMPLED_EVERY_PX < _SAMPLED_BAND_PX
    reduced, whole = patches.fit(), Patches(light[rows], scene.light[rows]).fit()
    if not (variance := _variance_per_light(reduced, reduced.scatter)) > 0:
        return None
    black, darkest = (
        np.percentile(each, _BLACK_PERCENTILE) for each in (clean.light[::4, ::4], reduced.frame_mean)
    )
    gaps = dilated((clean.labels == VEGETATION) & (clean.light > _BRIGHTEST_LEAF), 2)
    rows, columns = reduced.count.shape
    down, across = np.linspace(0, 1, rows)[:, None], np.linspace(-1, 1, columns)
    noise = _variance_per_light(whole, whole.scatter)
    return Darkness(
        patches=patches,
        smoothed=(shares(clean.paved | (clean.labels == POLE)) > 0)
        | (np.abs(across) > _UNSMEARED)
        | (down > _NEAR_BELOW),
        gaps=gaps,
        scene_black=float(black),
        scene_dark=float(scene.darkest),
        darkest=float(darkest),
        floor=ndimage.minimum_filter(reduced.frame_mean, _FLOOR_PATCHES),
        variance_per_light=noise,
        reduced_variance_per_light=variance,
        fresh_share=(noise / _variance_per_light(whole, whole.yy / (whole.count - 3))) ** 0.5,
    )


def _variance_per_light(fit: PatchFit, variance: F64) -> float:
    dark = fit.frame_mean <= np.percentile(fit.frame_mean, _DARK_PERCENTILE)
    per_light = variance[dark] / (fit.frame_mean[dark] + 1e-6)
    return _MISSED_VARIANCE * float(np.percentile(per_light, _PLAINEST_PERCENTILE))
