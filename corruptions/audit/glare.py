"""Evidence about a light that burns the scene out.

A glare mask holds the pixels that the glare alone turns white. So it lies wholly on white. The converse
fails, because the scene's own light helps: the white patch is wider than the mask, by little on a dark
facade and by much on sky. How far the glare alone reaches is found by following its falloff inwards.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from corruptions.audit.detail import STRONG_GLARE, luminance
from corruptions.audit.regions import components
from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.colour import LINEAR_OF_BYTE

WHITE = 252  # In every channel. Published flare masks ask for a mean above 99% of white.
_LOSSY_WHITE = 240  # Compression bleeds the colour of the glare into its core.
_DIRECTIONS = 360
_FEWEST_WHITE_PX = 30
_FAINTEST = 0.08  # Added light below this is lost in the veil and in the exposure's error.
_BELOW_SHOULDER = 0.75  # Cameras compress light above this, so the falloff is measured below it.
_FITTED_SPAN = 1.5  # The falloff steepens inwards, so it is fitted on the innermost radii, over this factor.
_WHITE_LIGHT = (1.0, 1.3)  # What a camera records as white: with a hard clip, and with strong compression.
_FALLOFF_POWERS = (0.5, 4.0)  # Glare falls with a power of distance in this range; a white object does not.
_EDGE_BYTE = 254  # A little whiter than any mask asks for.
# The light that a clean frame's byte stands for, if its camera compressed the highlights as much as any does.
_SCENE_LIGHT = LINEAR_OF_BYTE + np.float32(1.6) * np.maximum(LINEAR_OF_BYTE - np.float32(0.5), 0) ** 2
_RAY_DIRECTIONS = 15  # A ray is narrower than this, and its light falls off more slowly than the rest.


@dataclass(frozen=True)
class Glare:
    white: Mask  # Every white pixel of the frame.
    burnt: Mask  # Those that the glare alone accounts for.
    lit: Mask  # Where glare is so strong that its rays and the camera's compression spoil the detail.


def find_glare(image: U8, clean: U8, exposure: float, *, lossy: bool = False) -> Glare | None:
    """The frame's blinding light, if it has one. `exposure` is the gain on the scene's light."""
    white = cv2.inRange(image, (_LOSSY_WHITE if lossy else WHITE,) * 3, (255,) * 3) > 0
    if np.count_nonzero(white) < _FEWEST_WHITE_PX:
        return None
    # The channel in which the glare is weakest turns white last.
    sparse = LINEAR_OF_BYTE[image[::4, ::4]] - exposure * LINEAR_OF_BYTE[clean[::4, ::4]]
    channel = int(np.maximum(sparse, 0).sum(axis=(0, 1)).argmin())
    light = cv2.LUT(cv2.extractChannel(image, channel), LINEAR_OF_BYTE)
    behind = cv2.extractChannel(clean, channel)
    added = light - np.float32(exposure) * cv2.LUT(behind, LINEAR_OF_BYTE)
    numbers, areas = components(white)
    gains = np.bincount(numbers[white], added[white], areas.size)
    if gains.max() < _FEWEST_WHITE_PX * _FAINTEST:
        return None
    patch = numbers == gains.argmax()
    scene = np.float32(exposure) * cv2.LUT(behind, _SCENE_LIGHT)
    rows, columns = np.nonzero(patch)
    centre = np.average([columns, rows], axis=1, weights=np.maximum(added[patch], 1e-3) ** 2)
    reach = int(4 * np.sqrt(rows.size / np.pi)) + 16
    for _ in range(4):  # The patch leans towards the sky, so its middle is only a first guess.
        if (outline := _burnt_outline(light, scene, centre, reach)) is None:
            return None
        centre = outline.mean(axis=0)
    assert outline is not None
    burnt = np.zeros(white.shape, np.uint8)
    cv2.fillPoly(burnt, [np.rint(outline).astype(np.int32)], (1,))
    lit = luminance(image) - np.float32(exposure) * luminance(clean) > STRONG_GLARE
    return Glare(white, burnt.view(np.bool_) & patch, lit)


def _burnt_outline(light: F32, scene: F32, centre: F32, reach: int) -> F32 | None:
    """Where the glare alone turns white, in each direction from `centre`; None unless light falls off so."""
    angles = np.arange(_DIRECTIONS) * (2 * np.pi / _DIRECTIONS)
    ways = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    radii = np.arange(1, reach + 1)
    points = (centre + ways[:, None] * radii[:, None]).astype(np.float32)
    light, scene = (
        cv2.remap(layer, points, None, cv2.INTER_NEAREST, borderValue=np.nan) for layer in (light, scene)
    )
    added, edge = light - scene, (~(light >= LINEAR_OF_BYTE[_EDGE_BYTE])).argmax(axis=1)
    usable = (light < _BELOW_SHOULDER) & (added > _FAINTEST) & (radii > edge[:, None])
    usable &= radii < _FITTED_SPAN * radii[usable.argmax(axis=1), None] + 4
    seen = usable.sum(axis=1) >= 4
    if seen.sum() < _DIRECTIONS // 8:
        return None
    x = np.ma.masked_array(np.broadcast_to(np.log(radii), usable.shape), ~usable)[seen]
    y = np.ma.masked_array(np.log(np.where(usable, added, 1)), ~usable)[seen]
    off_x = x - x.mean(axis=1, keepdims=True)
    power = -float(np.ma.median((off_x * y).sum(axis=1) / (off_x * off_x).sum(axis=1)))
    if not _FALLOFF_POWERS[0] < power < _FALLOFF_POWERS[1]:
        return None
    scene = scene[np.arange(_DIRECTIONS), edge]
    at_edge = np.exp(y.mean(axis=1) + power * (x.mean(axis=1) - np.log(radii[edge[seen]])))
    white = np.clip(np.ma.median(at_edge + scene[seen]), *_WHITE_LIGHT)
    radius = edge * np.clip(1 - scene / white, 0, 1) ** (1 / power)
    # Where the frame ends before the white does, the other directions stand in.
    if np.isnan(radius).all():
        return None
    radius = np.where(np.isnan(radius), np.nanpercentile(radius, 25), radius)
    return centre + ways * ndimage.grey_opening(radius, _RAY_DIRECTIONS, mode="wrap")[:, None]
