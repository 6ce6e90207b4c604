"""Running a model on overlapping parts of a picture."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise, product

import numpy as np

from corruptions.core.arrays import U8
from corruptions.models.scores import Scores, resized_classes, resized_scores


def window_spans(length: int, window: int, overlap: float) -> list[slice]:
    """The fewest evenly spaced windows that cover `length` and share at least `overlap` of a window."""
    if window >= length:
        return [slice(0, length)]
    gaps = math.ceil((length - window) / max(int(window * (1 - overlap)), 1))
    starts = ((length - window) * index // gaps for index in range(gaps + 1))
    return [slice(start, start + window) for start in starts]


def _nearest_parts(spans: list[slice]) -> dict[int, slice]:
    """By its start, the part of each window that is nearer to its centre than to another's."""
    cuts = [0, *((first.stop + second.start) // 2 for first, second in pairwise(spans)), spans[-1].stop]
    return {span.start: slice(*ends) for span, ends in zip(spans, pairwise(cuts), strict=True)}


def slide(model: Callable[[U8], Scores], image: U8, window_wh: tuple[int, int], overlap: float) -> Scores:
    """The model's scores for each window, averaged where windows overlap. Classes are the nearest one's."""
    rows, columns = image.shape[:2]
    spans = window_spans(rows, window_wh[1], overlap), window_spans(columns, window_wh[0], overlap)
    nearest_rows, nearest_columns = map(_nearest_parts, spans)
    classes, latest = np.empty((2, rows, columns), np.uint8)
    total = visits = None
    for down, across in product(*spans):
        part = image[down, across]
        scores = model(part)
        if scores.kind == "classes":
            own = nearest_rows[down.start], nearest_columns[across.start]
            latest[down, across] = resized_classes(scores.values[0], (part.shape[0], part.shape[1]))
            classes[own] = latest[own]
            continue
        if total is None or visits is None:
            zeros = scores.values.new_zeros if scores.on_device else partial(np.zeros, dtype=np.float32)
            total, visits = zeros((len(scores.values), rows, columns)), zeros((rows, columns))
        total[:, down, across] += resized_scores(scores.values, (part.shape[0], part.shape[1]))
        visits[down, across] += 1
    if total is None or visits is None:
        return Scores(classes[None], "classes")
    total /= visits
    return Scores(total, scores.kind)
