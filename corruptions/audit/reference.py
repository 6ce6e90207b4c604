"""A clean scene, with what every comparison needs of it. Frames of one scene share this."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from corruptions.audit.regions import dilated, resized
from corruptions.audit.scenes import Signature, signature
from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.classes import TERRAIN, paved
from corruptions.core.colour import LINEAR_OF_BYTE
from corruptions.imaging.filters import resize_nearest
from corruptions.scene.scene import Scene

_LUMINANCE = np.array([[0.2126, 0.7152, 0.0722]], np.float32)
_BLACK_PERCENTILE = 2  # Haze and flare lift a scene's black, and no shadow takes that light away.
_KERB_PX = 2
_PENUMBRA = np.ones((7, 7), np.uint8)
_WIDEST_CRACK = np.ones((9, 9), np.uint8)  # What is narrower, such as a joint or a stain, stays under cloud.
_SHADOW_TONE = 0.6  # Of the sunlit ground's, which is about a third of its light.


def luminance(image: U8) -> F32:
    """An sRGB picture's linear light."""
    return cv2.transform(cv2.LUT(image, LINEAR_OF_BYTE), _LUMINANCE)


def tone_of(light: F32) -> U8:
    """Brightness as a byte, on a scale close to sRGB's."""
    return cv2.convertScaleAbs(cv2.sqrt(np.maximum(light, 0)), alpha=255)


@dataclass(frozen=True)
class Reference:
    """A clean scene at a frame's size."""

    image: U8
    labels: U8
    street: Scene | None = None  # All that is known of it, at its own size.

    @cached_property
    def distance_m(self) -> F32 | None:
        """From the camera to what each pixel shows, by the scene's estimated depth."""
        if self.street is None:
            return None
        camera, (rows, columns) = self.street.camera, self.street.shape
        across = (np.arange(columns, dtype=np.float32) - np.float32(camera.u0)) / np.float32(camera.fx)
        down = (np.arange(rows, dtype=np.float32) - np.float32(camera.v0)) / np.float32(camera.fy)
        slant = np.sqrt(1 + np.square(across) + np.square(down)[:, None])
        return resize_nearest(self.street.depth * slant, self.labels.shape)

    @cached_property
    def signature(self) -> Signature:
        return signature(self.image)

    @cached_property
    def light(self) -> F32:
        return luminance(self.image)

    @cached_property
    def darkest(self) -> np.float32:
        return np.float32(
            np.percentile(luminance(np.ascontiguousarray(self.image[::8, ::8])), _BLACK_PERCENTILE)
        )

    @cached_property
    def _scales(self) -> dict[int, "Scale"]:
        return {}

    def of_classes(self, train_ids: Collection[int]) -> Mask:
        table = np.isin(np.arange(256), list(train_ids)).astype(np.uint8)
        return cv2.LUT(self.labels, table).view(np.bool_)

    def at(self, step: int) -> "Scale":
        """The scene, reduced by this factor."""
        if step not in self._scales:
            shape = (self.labels.shape[0] // step, self.labels.shape[1] // step)
            labels = self.labels[step // 2 :: step, step // 2 :: step][: shape[0], : shape[1]]
            self._scales[step] = Scale(resized(self.light, shape), np.ascontiguousarray(labels))
        return self._scales[step]


@dataclass(frozen=True)
class Scale:
    light: F32
    labels: U8

    @cached_property
    def mean(self) -> F32:
        """The light over 3x3 pixels."""
        return cv2.blur(self.light, (3, 3))

    @cached_property
    def tone(self) -> U8:
        return tone_of(self.mean)

    @cached_property
    def paved(self) -> Mask:
        return paved(self.labels)

    @cached_property
    def ground(self) -> Mask:
        return self.paved | (self.labels == TERRAIN)

    @cached_property
    def kerbs(self) -> Mask:
        """Wet ground darkens and what borders it does not, so their edge can fade with nothing over it."""
        return dilated(self.paved, _KERB_PX) & dilated(~self.paved, _KERB_PX)

    @cached_property
    def shadow_edges(self) -> Mask:
        """Cloud takes the sun's shadows off the road, so their edges too can fade with nothing over them."""
        if not (tones := self.tone[::8, ::8][self.paved[::8, ::8]]).size:
            return np.zeros_like(self.paved)
        tone = cv2.morphologyEx(self.tone, cv2.MORPH_CLOSE, _WIDEST_CRACK)
        darkest, brightest = cv2.erode(tone, _PENUMBRA), cv2.dilate(tone, _PENUMBRA)
        # Beside a painted line, the darker side is the road as usual.
        lit = np.minimum(brightest, np.uint8(np.percentile(tones, 75)))
        return self.paved & (darkest < cv2.convertScaleAbs(lit, alpha=_SHADOW_TONE))
