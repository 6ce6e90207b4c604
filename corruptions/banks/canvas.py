"""The square of a scene that an object is painted into, and what is taken back from the painting."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from corruptions.assets.bank import OPAQUE
from corruptions.banks import matting, screening
from corruptions.banks.cutting import Segmenter, confident_masks
from corruptions.banks.writer import UnusableError
from corruptions.core.arrays import F32, U8, Mask, bounding_box
from corruptions.core.classes import paved
from corruptions.core.colour import luminance, to_linear
from corruptions.effects.world.objects import Spot
from corruptions.scene.scene import Scene

# The hole's margins around the planned box, as shares of the object's height. A shadow needs the sides.
_MARGIN_ABOVE, _MARGIN_BESIDE, _MARGIN_BELOW = 0.15, 0.3, 0.2
_CONTEXT = 1.5  # The square's side over the hole's.
_HEIGHT_RATIO = (0.7, 1.25)  # The real height that the painting implies, over the planned one.
_NEW_STEPS, _NEW_SHARE = 12, 0.5  # So much of an object must differ by so many 8-bit steps from the scene.
_SHADOW_CELLS = 32  # Across the hole's longer side: too coarse to carry the scene's detail.
_FAINTEST_SHADOW, _DEEPEST_SHADOW = 0.88, 0.15


@dataclass(frozen=True, eq=False)
class Painted:
    """An object and its shadow, placed in the scene's pixels."""

    rgba: U8
    left_top: tuple[int, int]
    height_m: float
    shadow: U8
    shadow_xywh: tuple[int, int, int, int]


class Canvas:
    """`image` is the square, mirrored where it overhangs the frame, and `hole` the part to paint."""

    def __init__(self, scene: Scene, spot: Spot) -> None:
        self.scene, self.spot = scene, spot
        (rows, columns), (left, top, width, height) = scene.shape, spot.box_xywh
        u0, u1 = (
            max(left - round(_MARGIN_BESIDE * height), 0),
            min(left + width + round(_MARGIN_BESIDE * height), columns),
        )
        v0, v1 = (
            max(top - round(_MARGIN_ABOVE * height), 0),
            min(top + height + round(_MARGIN_BELOW * height), rows),
        )
        side = round(_CONTEXT * max(u1 - u0, v1 - v0))
        self._left = max(min((u0 + u1 - side) // 2, columns - side), min((columns - side) // 2, 0))
        self._top = max(min((v0 + v1 - side) // 2, rows - side), min((rows - side) // 2, 0))
        self._inner = np.s_[v0 - self._top : v1 - self._top, u0 - self._left : u1 - self._left]
        self._hole_xywh = (u0, v0, u1 - u0, v1 - v0)
        down = np.pad(np.arange(rows), side, "symmetric")[side + self._top :][:side]
        across = np.pad(np.arange(columns), side, "symmetric")[side + self._left :][:side]
        self.image, self._ground = (
            scene.image[np.ix_(down, across)],
            paved(scene.labels[np.ix_(down, across)]),
        )
        self.hole = np.zeros((side, side), np.bool_)
        self.hole[self._inner] = True

    def blanked(self) -> U8:
        """What the painter is given. It never sees the hole's pixels, so no cut-out can hold a copy."""
        around = np.rint(self.image[~self.hole].mean(axis=0)).astype(np.uint8)
        return np.where(self.hole[..., None], around, self.image)

    def take(self, painting: U8, segment: Segmenter) -> Painted:
        """The object in a painting of this canvas. Raises `UnusableError` if there is no good one."""
        left, top, width, height = self.spot.box_xywh
        left, top = left - self._left, top - self._top
        failures = []
        for mask in confident_masks(segment(painting, [(left, top, left + width, top + height)], [])):
            try:
                return self._lifted(painting, mask)
            except UnusableError as failure:
                failures.append(failure)
        raise failures[0]

    def _lifted(self, painting: U8, mask: Mask) -> Painted:
        change = np.abs(painting[mask].astype(np.int16) - self.image[mask]).max(axis=1)
        if np.mean(change > _NEW_STEPS) < _NEW_SHARE:
            raise UnusableError("nothing painted", "what SAM found looks like the scene")
        if (mask & ~ndimage.binary_erosion(self.hole)).any():
            raise UnusableError("cut off", "it reaches the edge of the painted area")
        screening.require_whole(mask[self._inner], 0)
        rgba = matting.matte(painting, mask, 1.5)
        rgba[~self.hole] = 0
        body = rgba[..., 3] >= OPAQUE
        height_m = self._standing_height_m(body)
        down, across = matting.window(rgba[..., 3] > 0, 1)
        return Painted(
            rgba=rgba[down, across],
            left_top=(self._left + across.start, self._top + down.start),
            height_m=height_m,
            shadow=self._shadow(painting, body),
            shadow_xywh=self._hole_xywh,
        )

    def _standing_height_m(self, body: Mask) -> float:
        screening.require_size(body, 1)
        left, top, width, height = bounding_box(body) or (0, 0, 0, 0)
        camera, foot_u, foot_v = self.scene.camera, round(left + (width - 1) / 2), top + height - 1
        if not self._ground[foot_v, foot_u] or self._top + foot_v <= camera.horizon_v + 1:
            raise UnusableError("not standing", "its feet are not on road or sidewalk")
        height_m = height * camera.height_m / (self._top + foot_v - camera.horizon_v)
        if not _HEIGHT_RATIO[0] <= height_m / self.spot.height_m <= _HEIGHT_RATIO[1]:
            raise UnusableError(
                "wrong size", f"{height_m:.2f} m tall, where {self.spot.height_m:.2f} was planned"
            )
        return height_m

    def _shadow(self, painting: U8, body: Mask) -> U8:
        """How much the painting darkens the ground beside the object, in coarse cells over the hole."""
        width, height = self._hole_xywh[2:]
        cell = max(max(width, height) / _SHADOW_CELLS, 4)
        size = max(round(width / cell), 1), max(round(height / cell), 1)
        seen = self._ground & ~ndimage.binary_dilation(body, iterations=2)

        def coarse(layer: np.ndarray) -> F32:
            small = cv2.resize(layer[self._inner].astype(np.float32), size, interpolation=cv2.INTER_AREA)
            return np.asarray(small, np.float32)

        before, after = (luminance(*np.moveaxis(to_linear(p), 2, 0)) + 1e-3 for p in (self.image, painting))
        drift = np.median(after[~self.hole] / before[~self.hole])  # The autoencoder shifts the whole picture.
        share = coarse(seen)
        if not (known := share > 0.25).any():
            return np.full(size[::-1], 255, np.uint8)
        nearest = tuple(ndimage.distance_transform_edt(~known, return_distances=False, return_indices=True))
        before, after = (
            (coarse(light * seen) / np.maximum(share, 1e-6))[nearest] for light in (before, after)
        )
        # A marking or a pale sidewalk that the model painted over is not a shadow. That must be darker
        # than both the scene and most of the painted ground.
        unmarked = np.minimum(ndimage.grey_opening(before, size=(5, 5)) * 1.1, before)
        gain = after / np.minimum(drift * unmarked, np.percentile(after[known], 60))
        pieces, _ = matting.piece_areas((gain < _FAINTEST_SHADOW) & (coarse(self._ground) > 0.25))
        attached = np.isin(pieces, pieces[ndimage.binary_dilation(coarse(body) > 0) & (pieces > 0)])
        darkness = np.where(attached, 1 - np.maximum(gain, _DEEPEST_SHADOW), 0)
        # It fades towards the hole's edges, where the painting had to meet the scene.
        inset = ndimage.distance_transform_edt(np.pad(np.ones(size[::-1]), 1))[1:-1, 1:-1]
        return np.rint(255 * (1 - darkness * np.minimum((inset - 1) / 2, 1))).astype(np.uint8)
