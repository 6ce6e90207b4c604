"""A mask that ends short of the outlines which it should reach.

Night's mask is a threshold on light, and fog's on distance. A threshold is crossed most often where its
quantity changes fastest. So on average that changes most steeply right at a true mask's edge, and the frame's
light with it, whatever the lamps, the noise or the visibility are.
"""

import cv2
import numpy as np

from corruptions.audit.regions import eroded
from corruptions.core.arrays import F32, Mask

_SHELL_PX = 3  # The way out of the mask is cut into such shells. A mask is smoothed over about one.
_FEWEST_SHELLS, _MOST_SHELLS = 4, 14
_FEWEST_SAMPLES = 250  # In a shell, from every other row and column.
_STEEPER = (2.5, 1.3)  # Than at the mask's edge: the quantity itself, and the frame's light.
_LIT = 0.1  # In linear light. At night, a brighter invalid pixel is under glare.
_SCENE_LIGHTS = (0.004, 0.1)  # Beyond these, the scene's light makes no odds to what is lost.
_REACHES = (0.4, 1.3)  # Likewise for its distance, in visibilities.
_LEAST_STEP = 0.1  # In the logarithm of either, on average.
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
    shells = np.ceil(np.minimum(outside[_SAMPLED] / _SHELL_PX, _MOST_SHELLS)).astype(np.intp)
    judged = ~(unjudged | eroded(mask, _SHELL_PX))[_SAMPLED] & (shells < _MOST_SHELLS)
    shells = shells[judged]
    counts = np.bincount(shells, minlength=_MOST_SHELLS + 1)
    if (known := int(np.argmax(counts < _FEWEST_SAMPLES))) < _FEWEST_SHELLS:
        return nothing
    means = np.array([np.bincount(shells, each[judged])[:known] for each in (cause, effect)]) / counts[:known]
    rises = means[:, 2:] - means[:, :-2]  # Across each shell, from the first one outside.
    steepest = int(rises[0].argmax())
    at_edge = np.maximum(rises[:, 0], 0) * _STEEPER
    if rises[0, steepest] < _LEAST_STEP or (rises[:, steepest] <= at_edge).any():
        return nothing
    return (outside <= _SHELL_PX * (steepest + 0.5)) & ~mask & ~unjudged
