"""Which pixels a fault consists of.

The regressions prove a fault on cells of 16 px. Here every pixel is put on one side or the other, by evidence
that is finer but too weak to prove anything, and the proven cells pick their patches out of that.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from corruptions.audit.bands import ROUNDING_NOISE
from corruptions.audit.detail import Detail
from corruptions.audit.regions import around, dilated, eroded, parts_touching, placed, reaching, resized
from corruptions.core.arrays import F32, U8, Mask

_WINDOW = (7, 7)
_SHOWING, _FOREIGN = 0.65, 0.2  # Correlations of the two pictures' grain.
_BRIGHTER_BYTES = 6  # No shadow brightens.
_SIGMAS_PX = (2.5, 7.0)  # The wider one decides where the narrower has too little texture.
_WIDER_WEIGHT = 0.3
_LEAST_SCORE = 0.004


@dataclass(frozen=True)
class Sides:
    """Where the scene is hidden and where it shows. A pixel that tells nothing is on neither side."""

    hidden: Mask
    showing: Mask


def sides_of_solids(detail: Detail, image: U8, clean: U8) -> Sides:
    """For things that were pasted in. Between the pixels that are sure, the edge is the sharpest change."""
    shape, image, clean = image.shape[:2], image[detail.window], clean[detail.window]
    changed = reaching(cv2.absdiff(image, clean), 1)
    changed, hidden = eroded(dilated(changed, 1), 1), np.zeros(changed.shape, np.bool_)
    if window := around(changed, _WINDOW[0]):
        x, y, weight = (layer[window] for layer in (detail.expected, detail.found, detail.weight))
        xx, xy, yy, ww = (cv2.blur(product, _WINDOW) for product in (x * x, x * y, y * y, weight * weight))
        correlation = xy / np.sqrt(xx * yy + 1e-9)
        telling = np.maximum(xx * detail.shade[window] ** 2, yy) > 2 * ROUNDING_NOISE * ww
        difference = image[window].astype(np.int16) - clean[window]
        brighter = difference.max(axis=2) > _BRIGHTER_BYTES
        markers = np.zeros(correlation.shape, np.int32)
        markers[eroded(correlation > _SHOWING, 2)] = 1
        markers[eroded((telling & (correlation < _FOREIGN)) | brighter, 2)] = 2
        markers[~changed[window]] = 1
        ratio = np.log((image[window] + np.float32(8)) / (clean[window] + np.float32(8)))
        relief = cv2.convertScaleAbs(np.clip(ratio, -2, 2) + 2, alpha=63)
        padded = cv2.watershed(np.pad(relief, ((1, 1), (1, 1), (0, 0))), np.pad(markers, 1))[1:-1, 1:-1]
        hidden[window] = (padded != 1) & changed[window]
    hidden = placed(hidden, detail.window, shape)
    return Sides(hidden, ~hidden)


def sides_of_layers(detail: Detail, shape: tuple[int, ...], edge: float, *, shadows: bool) -> Sides:
    """For see-through layers, whose mask ends where they let the share `edge` of the detail through."""
    x = detail.expected * detail.shade if shadows else detail.expected
    score: F32 = x * (detail.found - np.float32(edge) * x)
    narrow, wide = (cv2.GaussianBlur(score, (0, 0), sigma) for sigma in _SIGMAS_PX)
    score = resized(narrow + np.float32(_WIDER_WEIGHT) * wide, shape)
    return Sides(score < -_LEAST_SCORE, score > _LEAST_SCORE)


def outlined(proven: Mask, side: Mask, other_side: Mask, judged: Mask) -> Mask:
    """The patches of `side`, among the pixels `judged`, that hold `proven` ones. Slivers join no patches."""
    if not proven.any():
        return proven
    candidates = side & judged
    patches = dilated(parts_touching(eroded(candidates, 1), proven), 1) & candidates
    found = patches | (proven & ~other_side)
    return found if found.any() else proven
