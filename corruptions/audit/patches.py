"""Regressions of a frame's light on its scene's, patch by patch.

In thick fog and at night the finest detail drowns in noise. These regressions use all the contrast within
a patch instead, but for a plane, which takes up a veil's or a lamp's gradient.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from corruptions.audit.regions import at_size, eroded, resized
from corruptions.core.arrays import F32, F64, Mask

PATCH_PX = 8
DEPENDENT_PX = 2.0  # Neighbouring pixels share their noise, so this many count as one sample.
_ROWS = 512  # Larger frames are reduced to about this.
_FEWEST_PX = 8  # In one regression.
_STANDARD_ERRORS = 4.7
_DOWN, _ACROSS = np.indices((PATCH_PX, PATCH_PX), np.float32).reshape(2, -1) - np.float32((PATCH_PX - 1) / 2)
_POWERS = np.stack([_DOWN**0, _ACROSS, _DOWN, _ACROSS**2, _ACROSS * _DOWN, _DOWN**2], axis=1)


def reduction(shape: tuple[int, ...]) -> int:
    """The factor by which a frame of this shape is reduced before it is cut into patches."""
    return max(round(shape[0] / _ROWS), 1)


def sides_of(mask: Mask, unjudged: Mask, shape: tuple[int, ...]) -> tuple[Mask, Mask]:
    """The pixels of a reduced frame that are wholly valid, and those that are wholly invalid."""
    valid, invalid = (at_size(eroded(side, 1) & ~unjudged, shape, wholly=True) for side in (~mask, mask))
    return valid, invalid


def cut(layer: F32 | Mask) -> F32:
    """(patch's row, patch's column, pixel). What is left over at the right and the foot is dropped."""
    rows, columns = layer.shape[0] // PATCH_PX, layer.shape[1] // PATCH_PX
    whole = layer[: rows * PATCH_PX, : columns * PATCH_PX].reshape(rows, PATCH_PX, columns, PATCH_PX)
    return np.ascontiguousarray(whole.swapaxes(1, 2), np.float32).reshape(rows, columns, -1)


def shares(mask: Mask) -> F32:
    """How much of each patch is set."""
    return np.asarray(cut(mask).mean(axis=2))


def per_pixel(by_patch: F64 | Mask, shape: tuple[int, ...]) -> F32:
    """A value for each pixel: interpolated or, for a mask, its own patch's."""
    rows, columns = (PATCH_PX * size for size in by_patch.shape)
    if by_patch.dtype == np.bool_:
        whole = by_patch.repeat(PATCH_PX, axis=1).repeat(PATCH_PX, axis=0).view(np.uint8)
    else:
        whole = resized(by_patch.astype(np.float32), (rows, columns))
    return cv2.copyMakeBorder(whole, 0, shape[0] - rows, 0, shape[1] - columns, cv2.BORDER_REPLICATE)


def pooled(by_patch: F64, side: int) -> F64:
    """The sum over a square of patches around each."""
    return cv2.boxFilter(by_patch, -1, (side, side), normalize=False, borderType=cv2.BORDER_CONSTANT)


def beyond_chance(suspects: Mask, tested: Mask, share: float) -> Mask:
    """The suspects, if they are surely more than this share of the tested patches; else none.

    No single patch is proof. A right mask has a few suspects, under lamps or at a step in depth.
    """
    expected = share * np.count_nonzero(tested)
    sure = np.count_nonzero(suspects) > expected + _STANDARD_ERRORS * np.sqrt(expected + 1)
    return suspects & sure


def pixels_of(chosen: Mask, among: Mask, shape: tuple[int, ...]) -> Mask:
    """Those pixels of a reduced frame, `among`, that lie in the chosen patches, at the frame's `shape`."""
    if not chosen.any():
        return np.zeros(shape, np.bool_)
    return at_size(per_pixel(chosen, among.shape).view(np.bool_) & among, shape)


@dataclass(frozen=True)
class PatchFit:
    """By patch: sums of squares and products about the planes, of the scene x and the frame y."""

    count: F64  # 0 where a patch has too few pixels.
    scene_mean: F64
    frame_mean: F64
    xx: F64
    xy: F64
    yy: F64

    @property
    def slope(self) -> F64:
        return self.xy / self.xx

    @property
    def scatter(self) -> F64:
        """The variance of what neither the scene nor the plane explains."""
        return np.maximum(self.yy - self.xy * self.slope, 0) / np.maximum(self.count - 4, 1)


class Patches:
    """A frame's light and its scene's, which have one size."""

    def __init__(self, light: F32, clean_light: F32) -> None:
        self.shape = light.shape
        self._x, self._y = cut(clean_light), cut(light)
        self._means = self._x.mean(axis=2), self._y.mean(axis=2)
        self._x -= self._means[0][..., None]  # Single precision would not survive the means.
        self._y -= self._means[1][..., None]

    def fit(self, among: Mask | None = None) -> PatchFit:
        """The regression over these pixels of each patch, or over all."""
        weight = np.ones_like(self._x) if among is None else cut(among)
        chosen = weight @ _POWERS[:, 0] >= _FEWEST_PX
        weight = weight[chosen]
        x, y = self._x[chosen] * weight, self._y[chosen] * weight
        count, u, v, uu, uv, vv = (weight @ _POWERS).astype(np.float64).T
        uu, uv, vv = uu - u * u / count + 1e-3, uv - u * v / count, vv - v * v / count + 1e-3

        def along_plane(values: F32) -> F64:
            """Its coordinates on an orthonormal basis of the planes over these pixels."""
            total, by_u, by_v = (values @ _POWERS[:, :3]).astype(np.float64).T
            by_u, by_v = by_u - total * u / count, by_v - total * v / count
            down = (by_v - by_u * uv / uu) / np.sqrt(vv - uv * uv / uu)
            return np.stack([total / np.sqrt(count), by_u / np.sqrt(uu), down])

        of_x, of_y = along_plane(x), along_plane(y)
        pairs = ((x, x, of_x, of_x), (x, y, of_x, of_y), (y, y, of_y, of_y))
        maps = np.zeros((6, *chosen.shape))
        maps[:, chosen] = [
            count,
            *(
                mean[chosen] + own[0] / np.sqrt(count)
                for mean, own in zip(self._means, (of_x, of_y), strict=True)
            ),
            *(np.einsum("ij,ij->i", a, b) - (of_a * of_b).sum(axis=0) for a, b, of_a, of_b in pairs),
        ]
        maps[3] = np.maximum(maps[3], 1e-12)
        return PatchFit(*maps)
