"""From the class scores of one model or several to a class and a confidence at every pixel."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import cv2
import numpy as np

from corruptions.core.arrays import F32, U8, U16
from corruptions.core.classes import CLASS_COUNT
from corruptions.core.errors import InputError

# "masks" are a mask classifier's sums over its queries: never negative, and not bounded by 1.
ScoreKind = Literal["logits", "probabilities", "masks"]
Confidence = Literal["probability", "entropy", "max-logit"]

# Mask scores up to here are read as probabilities, and the rest share what is left below 1.
MASK_KNEE = 0.9
# The logit that gets confidence 0.75. Trained heads mostly give top logits between 0 and 20.
LOGIT_SCALE = 10.0
# Pixels whose 19 scores are worked on at once, few enough to stay in the CPU's cache.
_BAND_PIXELS = 8192


@dataclass(frozen=True, eq=False)
class Scores:
    """A model's output for a whole picture, at any resolution."""

    values: F32  # (class, row, column)
    kind: ScoreKind


class Prediction(NamedTuple):
    """What a submission holds for one frame."""

    classes: U8  # Train ids.
    confidence: U16  # Level v stands for (v + 0.5) / 65536.


def resized_scores(values: F32, shape: tuple[int, int]) -> F32:
    """Each class's plane at (rows, columns), bilinearly, as PyTorch does with `align_corners=False`."""
    if values.shape[1:] == shape:
        return values
    planes = np.empty((len(values), *shape), np.float32)
    for plane, target in zip(values, planes, strict=True):
        cv2.resize(plane, shape[::-1], dst=target, interpolation=cv2.INTER_LINEAR)
    return planes


def bounded(mask_scores: F32) -> F32:
    """Mask scores in [0, 1): unchanged up to the knee, then bent smoothly towards 1.

    The map rises strictly and is the same everywhere, so it keeps the order of classes and of pixels.
    Clipping would tie the surest pixels. Dividing by the sum over classes would make a pixel that no
    query claims, which is how these models see an unknown object, look as sure as any other.
    """
    room = np.float32(1 - MASK_KNEE)
    excess = np.maximum(mask_scores - np.float32(MASK_KNEE), 0)
    return np.minimum(mask_scores, np.float32(MASK_KNEE)) + room * excess / (room + excess)


def softmax(logits: F32) -> F32:
    """Probabilities along the first axis."""
    weights = logits - logits.max(axis=0)
    np.maximum(weights, -60, out=weights)  # Still no probability at all, but never a slow subnormal number.
    np.exp(weights, out=weights)
    weights *= 1 / weights.sum(axis=0)
    return weights


def _probabilities(band: Scores) -> F32:
    if band.kind == "probabilities":
        return band.values
    return softmax(band.values) if band.kind == "logits" else bounded(band.values)


def _rows(values: F32, start: int, stop: int, height: int) -> F32:
    """Rows `start` to `stop` of the planes once they are stretched to `height`."""
    if values.shape[1] == height:
        return values[:, start:stop]
    last = values.shape[1] - 1
    position = np.clip((np.arange(start, stop) + 0.5) * values.shape[1] / height - 0.5, 0, last)
    above = position.astype(np.intp)
    upper, band = values.take(above, axis=1), values.take(np.minimum(above + 1, last), axis=1)
    band -= upper
    band *= (position - above).astype(np.float32)[:, None]
    band += upper
    return band


def _first_best(probabilities: F32, top: F32) -> U8:
    """`argmax` along the first axis, several times as fast."""
    countdown = np.arange(CLASS_COUNT, 0, -1, dtype=np.uint8)[:, None, None]
    return CLASS_COUNT - ((probabilities == top).view(np.uint8) * countdown).max(axis=0)


def _certainty(probabilities: F32) -> F32:
    """One minus the entropy, as a share of the largest possible."""
    shares = np.maximum(probabilities, 1e-20)
    shares /= shares.sum(axis=0)
    return 1 + (shares * np.log(shares)).sum(axis=0) / math.log(CLASS_COUNT)


def _scaled_top_logit(bands: Sequence[Scores]) -> F32:
    if any(band.kind == "probabilities" for band in bands):
        raise InputError("--confidence max-logit needs logits, but the model returns probabilities")
    top = np.mean([band.values.max(axis=0) for band in bands], axis=0)
    return 0.5 + 0.5 * top / (np.abs(top) + LOGIT_SCALE)


def decide(members: Sequence[Scores], shape: tuple[int, int], confidence: Confidence) -> Prediction:
    """Enlarge each member's scores to (rows, columns), average their probabilities, and pick the best.

    No confidence depends on another pixel's, so all images share one scale.
    """
    rows, columns = shape
    wide = [Scores(resized_scores(m.values, (m.values.shape[1], columns)), m.kind) for m in members]
    prediction = Prediction(np.empty(shape, np.uint8), np.empty(shape, np.uint16))
    step = max(_BAND_PIXELS // columns, 1)
    for start in range(0, rows, step):
        stop = min(start + step, rows)
        bands = [Scores(_rows(m.values, start, stop, rows), m.kind) for m in wide]
        each = [_probabilities(band) for band in bands]
        probabilities = each[0] if len(each) == 1 else np.mean(each, axis=0)
        sureness = probabilities.max(axis=0)
        prediction.classes[start:stop] = _first_best(probabilities, sureness)
        if confidence != "probability":
            sureness = _certainty(probabilities) if confidence == "entropy" else _scaled_top_logit(bands)
        prediction.confidence[start:stop] = np.clip(sureness * 65536, 0, 65535)
    return prediction
