"""Telling a squeezed image from a cropped or turned one, by where its label map's edges fall."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from corruptions.core.arrays import F32, U8
from corruptions.formats.images import turned_like

_SIDE_PX = 256
_CLEARLY_BETTER = 1.06  # On 22 real frames, squeezed copies reach 1.02, and the usual crops at least 1.09.


def _crops(labels: U8, shape: tuple[int, ...]) -> Iterator[U8]:
    """The usual crops of the image's proportions: the largest and the unscaled, at each side or centred."""
    largest = min(labels.shape[0] / shape[0], labels.shape[1] / shape[1])
    for scale in {largest, min(largest, 1.0)}:
        rows, columns = max(round(shape[0] * scale), 1), max(round(shape[1] * scale), 1)
        for top in {(labels.shape[0] - rows) * step // 2 for step in range(3)}:
            for left in {(labels.shape[1] - columns) * step // 2 for step in range(3)}:
                yield labels[top : top + rows, left : left + columns]


def _contrast_on_edges(contrast: F32, labels: U8) -> float:
    small = cv2.resize(labels, (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_NEAREST)
    edges = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0
    return float(contrast[edges].mean()) if edges.sum() >= _SIDE_PX else 0.0


def _fits_better(image: U8, labels: U8, others: Iterable[U8]) -> bool:
    small = cv2.resize(image, (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_AREA)
    steps = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    contrast = np.sqrt(steps.max(axis=2).astype(np.float32))  # So that a few bright edges do not decide.
    best = max(_contrast_on_edges(contrast, other) for other in others)
    return best > _CLEARLY_BETTER * _contrast_on_edges(contrast, labels) > 0


def lie_across(first: tuple[int, ...], second: tuple[int, ...]) -> bool:
    """Whether one shape is wide and the other tall."""
    return (first[0] - first[1]) * (second[0] - second[1]) < 0


def looks_cropped(image: U8, labels: U8) -> bool:
    """Whether a part of the label map fits the image clearly better than the whole of it does."""
    return _fits_better(image, labels, _crops(labels, image.shape))


def looks_turned(image: U8, labels: U8, orientations: Iterable[int]) -> bool:
    """Whether the label map fits the image clearly better in one of these EXIF orientations."""
    return _fits_better(image, labels, (turned_like(labels, own) for own in orientations))
