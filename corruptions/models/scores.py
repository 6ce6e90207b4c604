"""A model's class scores, as NumPy arrays or as PyTorch tensors that are still on their accelerator."""

import sys
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np

from corruptions.core.arrays import U8, U16

# "masks" are a mask classifier's sums over its queries: never negative, and not bounded by 1.
# "classes" are train ids, from a model that ends in an argmax.
ScoreKind = Literal["logits", "probabilities", "masks", "classes"]
Confidence = Literal["probability", "entropy", "max-logit"]

# Mask scores up to here are read as probabilities, and the rest share what is left below 1. That keeps the
# order of classes and of pixels. Clipping would tie the surest pixels, and dividing by the sum over classes
# would make a pixel that no query claims, which is how these models see an unknown object, look sure.
MASK_KNEE = 0.9
# The logit that gets confidence 0.75. Trained heads mostly give top logits between 0 and 20.
LOGIT_SCALE = 10.0

# Another CPU or GPU rounds differently. That moves a few pixels' classes, and confidences by far less
# than this on average; other weights move more.
_SAME_CLASS_SHARE = 0.995
_SAME_CONFIDENCE = 0.001


@dataclass(frozen=True, eq=False)
class Scores:
    """A model's output for a whole picture, at any resolution.

    `values` is float32 of shape (class, row, column). A 20th plane is void, and only takes part in a softmax.
    Classes are one plane of bytes instead, in a NumPy array.
    """

    values: Any
    kind: ScoreKind

    @property
    def on_device(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    def copy(self) -> "Scores":
        return Scores(self.values.clone() if self.on_device else self.values.copy(), self.kind)


class Prediction(NamedTuple):
    """What a submission holds for one frame: the `classes` as train ids, and their `confidence`.

    A level v of confidence stands for (v + 0.5) / 65536. There is none if the model ends in an argmax.
    """

    classes: U8
    confidence: U16 | None


def resized_scores(values: Any, shape: tuple[int, int]) -> Any:
    """Each class's plane at (rows, columns), bilinearly, with the corners of pixels aligned."""
    if tuple(values.shape[1:]) == shape:
        return values
    if not isinstance(values, np.ndarray):
        return sys.modules["torch"].nn.functional.interpolate(values[None], shape, mode="bilinear")[0]
    planes = np.empty((len(values), *shape), np.float32)
    for plane, target in zip(values, planes, strict=True):
        cv2.resize(plane, shape[::-1], dst=target, interpolation=cv2.INTER_LINEAR)
    return planes


def resized_classes(classes: U8, shape: tuple[int, int]) -> U8:
    """A map of classes at (rows, columns), each pixel from the cell that holds its centre."""
    return np.asarray(cv2.resize(classes, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT))


def same_prediction(first: tuple[U8, U16 | None], second: tuple[U8, U16 | None]) -> bool:
    """Whether two pairs of classes and confidences may come from the same weights and picture."""
    if first[0].shape != second[0].shape or np.mean(first[0] == second[0]) < _SAME_CLASS_SHARE:
        return False
    if first[1] is None or second[1] is None:
        return first[1] is second[1]
    return bool(cv2.absdiff(first[1], second[1]).mean() / 65536 <= _SAME_CONFIDENCE)
