"""One frame with its prediction, checked. Files and memory both come through here."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from corruptions.core.arrays import I64, U8, U16, Mask, frozen
from corruptions.core.classes import VOID
from corruptions.core.errors import InputError
from corruptions.core.tensors import as_array
from corruptions.evaluation.counting.objects import ObjectTag, object_tags
from corruptions.evaluation.road_users.census import Census
from corruptions.formats.images import MAX_PIXELS
from corruptions.formats.score_maps import confidence_levels
from corruptions.formats.submissions import train_id_prediction
from corruptions.formats.truth import check_labels
from corruptions.scene.scene import InsertedObject


@dataclass(frozen=True, kw_only=True, eq=False)
class PredictedFrame:
    """A frame's truth and a model's answer, checked and of one size. `predicted_frame` makes one."""

    labels: U8
    invalid: Mask
    prediction: U8
    confidence: U16 | None  # With `samples`, only their levels.
    samples: I64 | None = None
    objects: tuple[ObjectTag, ...] = ()
    object_map: U8 | None = None  # k where `objects[k - 1]` shows. A lone unknown object needs none.
    image: U8 | None = None  # Only for the report's pictures.
    census: Census | None = None  # Its scene's road users, if they are to be counted.

    @property
    def inserted(self) -> Mask | None:
        """Where its objects show, if it has any."""
        if not self.objects:
            return None
        return self.invalid if self.object_map is None else self.object_map > 0


def _bytes(name: str, values: ArrayLike, shape: tuple[int, ...]) -> U8:
    array = as_array(name, values)
    if array.dtype.kind not in "iub":
        raise InputError(f"{name} holds {array.dtype}; give integers")
    if array.dtype.itemsize > 1 or array.dtype.kind == "i":
        low, high = array.min(initial=0), array.max(initial=0)
        if low < 0 or high > VOID:
            raise InputError(f"{name} runs from {low} to {high}; give 0 to 255, with 255 for void labels")
    return frozen(name, array.astype(np.uint8, copy=False), np.uint8, shape)


def predicted_frame(
    prediction: ArrayLike,
    confidence: ArrayLike | None,
    labels: ArrayLike,
    invalid: ArrayLike | None = None,
    *,
    objects: Sequence[InsertedObject] = (),
    object_map: ArrayLike | None = None,
    image: ArrayLike | None = None,
) -> PredictedFrame:
    """Check and convert arrays or tensors of (rows, columns), which are never modified.

    `prediction` and `labels` are train ids of any integer type. `confidence` is floats from 0 to 1, or
    uint16 or uint8 levels. `invalid` is set wherever it is not zero. `object_map` is k where
    `objects[k - 1]` shows, and `image` is 8-bit RGB.
    """
    shape = (labels := as_array("labels", labels)).shape
    if len(shape) != 2 or 0 in shape:
        raise InputError(f"labels have shape {shape}; they must be (rows, columns)")
    if shape[0] * shape[1] > MAX_PIXELS:
        raise InputError(f"labels have shape {shape}, over the limit of 100 megapixels for one frame")
    truth = _bytes("labels", labels, shape)
    check_labels(truth, "labels")
    classes = train_id_prediction(as_array("prediction", prediction), "prediction")
    levels = (
        None if confidence is None else confidence_levels(as_array("confidence", confidence), "confidence")
    )
    if object_map is None and (len(objects) > 1 or any(item.train_id is not None for item in objects)):
        raise InputError("several objects, or a control, need an object_map that says where each shows")
    return PredictedFrame(
        labels=truth,
        invalid=np.zeros(shape, np.bool_) if invalid is None else _bytes("invalid", invalid, shape) != 0,
        prediction=frozen("prediction", classes, np.uint8, shape),
        confidence=None if levels is None else frozen("confidence", levels, np.uint16, shape),
        objects=object_tags(objects),
        object_map=None if object_map is None else _bytes("object_map", object_map, shape),
        image=None if image is None else frozen("image", as_array("image", image), np.uint8, (*shape, 3)),
    )
