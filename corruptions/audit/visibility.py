"""How far one sees through fog or falling snow, from how the scene's contrast fades with its distance.

Where 5% gets through, no single patch can tell that from 3% or 7%. But nearer things show plainly how fast
the contrast fades, and the scene's depth says which pixels lie beyond the visibility. That depth is an
estimate, and the frame may have been made with another. So it only picks the suspects, which are then
measured all together.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from corruptions.audit.patches import DEPENDENT_PX, PatchFit, cut, reduction, shares
from corruptions.audit.reference import Reference
from corruptions.audit.regions import around, eroded, resized
from corruptions.core.arrays import F32, F64, Mask
from corruptions.core.classes import VEGETATION
from corruptions.imaging.filters import resize_nearest
from corruptions.scene.depth import FAR_M

# The patches to fit on.
_ONE_DISTANCE = 1.2  # The ratio of a patch's farthest pixel to its nearest, at most.
_BRIGHTEST = 0.25  # In linear light. The grade of a foggy day flattens what is brighter.
_LARGEST_SLOPE_ERROR = 0.15
_FEWEST_PATCHES, _MOST_PATCHES = 60, 1500

# The fit.
_DARKEST, _USUAL_LIGHT = 0.004, 0.04
_GAIN_ERROR = 0.15  # The share by which a patch's gain may differ from that of others like it.
_LEAST_SLOPE_ERROR = 0.002
_DEPENDENT_PATCHES = 12.0  # Patches share their surface and their air, so this many count as one sample.
_OUTLIER_ERRORS = 2.5
_LARGEST_ERROR = 0.2  # Of the logarithm of the visibility.
_MOST_OUTLIERS = 0.2  # With more, the frame was made with quite another depth.
_ROUNDS, _LONGEST_STEP = 10, 0.5
# Priors on logarithms, as (mean, standard deviation). The air may be thinner close to the camera.
_VISIBILITY_M, _THINNING_M, _GAIN = (np.log(150), 3.0), (np.log(20), 0.7), (0.0, 0.5)

# The verdict.
_WITHIN = 0.85  # In visibilities, which differ a little between directions.
# Suspects beyond so many visibilities must get less through than this share of what the mask's edge does.
# The gain is unsure, so the nearer they are, the more plainly they must fail.
_JUST_BEYOND, _WELL_BEYOND = (1.1, 0.6), (1.25, 0.88)
_LESS_SURE = 1.13  # The factor on those distances if snow or another effect disturbs the fit.
_WIDELY_BEYOND, _WIDE_SHARE = 1.15, 0.006  # Or they fill more of the frame than a snowy roof does.
_FRINGE_LEAVES = 0.6  # Of the detail in the valid pixels of a chain, on average.
_STANDARD_ERRORS = 2.5
_DETAIL_PX = 9
_DEPENDENT_FINE_PX = 2 * DEPENDENT_PX  # At the frame's own size, more pixels share their noise.
_FEWEST_PX = 100


@dataclass(frozen=True)
class Visibility:
    light: F32  # Of the frame.
    clean_light: F32
    reach: F32  # Each pixel's distance, in visibilities. NaN in the sky.
    snowy: Mask  # Where lying snow may take detail, or add it.
    edge: float  # The transmission at the visibility.
    gain: F64  # By patch: what the grade multiplies the scene's contrast by.

    @cached_property
    def near(self) -> Mask:
        return self.reach < _WITHIN

    def hidden(self, valid: Mask, as_light_as_air: Mask, *, alone: bool) -> Mask:
        """The valid pixels that two things speak against, of their distance, their detail and their light.

        A snowy roof is as light as the air and has no detail, so in snow the distance must speak. Unless
        the veil is `alone`, other effects take some of the detail too.
        """
        snow = self.snowy.any()
        farther = 1 if alone and not snow else _LESS_SURE
        hidden = as_light_as_air & (self.reach > farther * _WELL_BEYOND[0])
        trials = [
            (eroded(self.reach > farther * beyond, 1) & valid, share, _STANDARD_ERRORS)
            for beyond, share in (_JUST_BEYOND, _WELL_BEYOND)
        ]
        wide = eroded(self.reach > _WIDELY_BEYOND, 1) & valid
        if alone and np.count_nonzero(wide) > _WIDE_SHARE * wide.size:
            trials.append((wide, _WELL_BEYOND[1], _STANDARD_ERRORS))
        if not snow:  # What is surely as light as the air needs only detail that agrees.
            trials.append((as_light_as_air, _WELL_BEYOND[1], 1))
        for suspects, share, errors in trials:
            through, error = self._transmission(suspects)
            # A step in depth can give any slope, so one under 0 is no stronger evidence than 0.
            if max(through, 0) + errors * error < self.edge * share * (1 if alone else _FRINGE_LEAVES):
                hidden |= suspects
        return hidden

    def _transmission(self, among: Mask) -> tuple[float, float]:
        """With its standard error, from one regression of the frame's detail over all these pixels."""
        if np.count_nonzero(among) >= _FEWEST_PX:
            among = among & (self.clean_light < _BRIGHTEST) & ~self.snowy
        if np.count_nonzero(among) < _FEWEST_PX or not (window := around(among, 0)):
            return 0.0, np.inf
        among, size = among[window], (_DETAIL_PX, _DETAIL_PX)
        weight = among.astype(np.float32)
        count = cv2.blur(weight, size)[among]
        x, y = (
            light[window][among] - cv2.blur(weight * light[window], size)[among] / count
            for light in (self.clean_light, self.light)
        )
        x *= resized(self.gain.astype(np.float32), self.light.shape)[window][among]
        squares = max(float(x @ x), 1e-12)
        slope = float(x @ y) / squares
        return slope, float(np.sqrt(_DEPENDENT_FINE_PX * np.mean(np.square(y - slope * x)) / squares))


def fit_visibility(
    light: F32, patches: PatchFit, scene: Reference, edge: float, snowy: Mask
) -> Visibility | None:
    """From the `patches` of a frame with this `light`. None if the scene has no depth, or too few tell."""
    if (distance_m := scene.distance_m) is None:
        return None
    clean = scene.at(reduction(light.shape))
    distances = cut(resize_nearest(distance_m, clean.labels.shape))
    nearest, farthest = distances.min(axis=2), distances.max(axis=2)
    peak = np.minimum(cut(clean.light).max(axis=2) / _BRIGHTEST, 1)
    ground, leaves = shares(clean.ground) > 0, shares(clean.labels == VEGETATION)
    error = np.sqrt(DEPENDENT_PX * patches.scatter / patches.xx)
    usable = (farthest < np.minimum(_ONE_DISTANCE * nearest, FAR_M)) & (peak < 1)
    usable &= error < _LARGEST_SLOPE_ERROR
    usable &= shares(resize_nearest(snowy.view(np.uint8), clean.labels.shape) > 0) == 0
    if (count := np.count_nonzero(usable)) < _FEWEST_PATCHES:
        return None
    chosen = tuple(indices[:: count // _MOST_PATCHES + 1] for indices in np.nonzero(usable))
    tone = np.log(np.clip(patches.scene_mean, _DARKEST, _BRIGHTEST) / _USUAL_LIGHT)
    kinds = (ground, ground * tone, leaves, leaves * tone)
    terms = np.stack([tone**0, tone, tone**2 / 4, peak, peak**2, *kinds], axis=-1)
    middle_m = (nearest + farthest)[chosen] / 2
    if not (fitted := _fit(patches.slope[chosen], error[chosen], middle_m, terms[chosen], edge)):
        return None
    visibility_m, weights = fitted
    reach = distance_m / np.float32(visibility_m)
    reach[distance_m >= FAR_M] = np.nan
    return Visibility(light, scene.light, reach, snowy, edge, np.exp(terms @ weights))


def _fit(slope: F64, error: F64, distance_m: F32, terms: F64, edge: float) -> tuple[float, F64] | None:
    """The visibility, and the weights of the `terms` of the gain's logarithm.

    A patch's slope is its gain times exp(-optical depth). At a distance d, that depth goes with
    d^2 / (d + thinning). This is a Gauss-Newton fit in which outliers count less. None if it fails.
    """
    prior, spread = np.array([_VISIBILITY_M, _THINNING_M, *[_GAIN] * terms.shape[1]]).T
    fitted = prior.copy()
    for _ in range(_ROUNDS):
        visibility_m, thinning_m = np.exp(fitted[:2])
        thin, thin_at_edge = thinning_m / (distance_m + thinning_m), thinning_m / (visibility_m + thinning_m)
        depth = -np.log(edge) * np.square(distance_m / visibility_m) * thin / thin_at_edge
        expected = np.exp(terms @ fitted[2:] - depth)
        rates = np.column_stack([depth * (1 + thin_at_edge), depth * (thin - thin_at_edge), terms])
        jacobian = expected[:, None] * rates
        deviation = np.hypot(error, _GAIN_ERROR * expected * (1 + depth / 2)) + _LEAST_SLOPE_ERROR
        off = slope - expected
        weights = 1 / (_DEPENDENT_PATCHES * (deviation**2 + (off / _OUTLIER_ERRORS) ** 2))
        curvature = jacobian.T @ (jacobian * weights[:, None]) + np.diag(spread**-2)
        step = np.linalg.solve(curvature, jacobian.T @ (weights * off) + (prior - fitted) / spread**2)
        fitted += np.clip(step, -_LONGEST_STEP, _LONGEST_STEP)
    outliers = np.abs(off) > _OUTLIER_ERRORS * deviation
    if outliers.mean() > _MOST_OUTLIERS or np.linalg.inv(curvature)[0, 0] > _LARGEST_ERROR**2:
        return None
    return float(np.exp(fitted[0])), fitted[2:]
