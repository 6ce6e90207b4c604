"""A mask that ends short of the outlines which it should reach.

Night's mask is a threshold on light, and fog's on distance. A threshold is crossed most often where its
quantity changes fastest. So on average that changes most steeply right at a true mask's edge, and the frame's
light with it, whatever the lamps, the noise or the visibility are.
"""

import cv2
import numpy as np

from corruptions.audit.regions import dilated
from corruptions.core.arrays import F32, Mask

_SHELL_PX = 3  # The way out of the mask is cut into such shells. A mask is smoothed over about one.
_SURELY_OFF_SHELLS, _MOST_SHELLS = 2, 13
_FEWEST_SAMPLES = 250  # In a shell, from every other row and column.
_STEEPER = (2.5, 1.3)  # Than at the mask's edge: the quantity itself, and the frame's light.
_LIT = 0.1  # In linear light. At night, a brighter invalid pixel is under glare.
_SCENE_LIGHTS = (0.004, 0.1)  # Beyond these, the scene's light makes no odds to what is lost.
_REACHES = (0.4, 1.3)  # Likewise for its distance, in visibilities.
_LEAST_RISE = 0.08  # In the logarithm of either, on average over 4 px.
_SAMPLED = np.s_[::2, ::2]


def dark_rim(mask: Mask, unjudged: Mask, light: F32, clean_light: F32) -> Mask:
    """The valid rim of the dark things that a night's mask covers, if it lacks one."""
    dark = mask & (light < _LIT)
    cause = np.log(np.clip(clean_light[_SAMPLED], *_SCENE_LIGHTS))
    return _rim(dark, unjudged | (mask & ~dark), cause, np.sqrt(light[_SAMPLED]))


def far_rim(mask: Mask, unjudged: Mask, light: F32, reach: F32) -> Mask:
    """The same for far things in fog, before which near ones are dark. The sky's `reach` is NaN."""
    cause = -np.log(np.clip(reach[_SAMPLED], *_REACHES))
    return _rim(mask, unjudged | np.isnan(reach), cause, -light[_SAMPLED])


def _rim(mask: Mask, unjudged: Mask, cause: F32, effect: F32) -> Mask:
    """Both maps are sampled, and rise on the way out of a true mask."""
    nothing = np.zeros_like(mask)
    if np.count_nonzero(mask) < _FEWEST_SAMPLES:
        return nothing
    outside = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3)
    away = outside[_SAMPLED]
    shells = np.ceil(np.minimum(away / _SHELL_PX, _MOST_SHELLS + 1)).astype(np.intp) - 1
    judged = (shells >= 0) & (shells < _MOST_SHELLS) & ~dilated(unjudged[_SAMPLED], 1)
    shells = shells[judged]
    counts = np.bincount(shells, minlength=_MOST_SHELLS + 1)
    if (known := int(np.argmax(counts < _FEWEST_SAMPLES))) <= _SURELY_OFF_SHELLS:
        return nothing
    outwards = _gradient(away)[:, judged]
    outwards /= np.maximum(np.hypot(*outwards), 1e-3)
    rises = [(_gradient(each)[:, judged] * outwards).sum(axis=0) for each in (cause, effect)]
    means = np.array([np.bincount(shells, rise)[:known] for rise in rises]) / counts[:known]
    steepest = int(means[0].argmax())
    if steepest < _SURELY_OFF_SHELLS or means[0, steepest] < _LEAST_RISE:
        return nothing
    if (means[:, steepest] <= np.maximum(means[:, 0], 0) * _STEEPER).any():
        return nothing
    return (outside <= _SHELL_PX * (steepest + 0.5)) & ~mask & ~unjudged


def _gradient(sampled: F32) -> F32:
    """Across and down: the change from the sample before to the one after."""
    return np.stack([cv2.Sobel(sampled, cv2.CV_32F, dx, 1 - dx, ksize=1) for dx in (1, 0)])
