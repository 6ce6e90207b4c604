"""From what a validation loop has at hand to checked frames."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.classes import CLASS_COUNT, LARGEST_ID, VOID
from corruptions.core.errors import InputError
from corruptions.core.tensors import as_array, as_map
from corruptions.evaluation.counting.frames import PredictedFrame, predicted_frame

_ROUNDING = 1e-3
_ADVICE = {"prediction": "of scores, give their argmax", "confidence": "of probabilities, give their maximum"}


def _maps(name: str, value: Any) -> list[NDArray[Any]]:
    """Each frame's map, from one map, a list of them or a batch. A channel axis of length 1 is dropped."""
    if isinstance(value, list | tuple) and value and not isinstance(value[0], list | tuple):
        parts = [as_array(name, part) for part in value]
        if parts[0].ndim > 1:
            return [plane for part in parts for plane in _maps(name, part)]
    array = as_array(name, value)
    shape = array.shape
    if array.ndim > 2 and shape[-1] == 1:
        array = array[..., 0]
    elif array.ndim == 4 and shape[1] == 1:
        array = array[:, 0]
    if array.ndim not in (2, 3):
        advice = _ADVICE.get(name, "of one-hot planes, give their argmax")
        raise InputError(
            f"{name} has shape {shape}, not (rows, columns) or (frames, rows, columns); "
            f"{advice} over the classes"
        )
    return [array] if array.ndim == 2 else list(array)


def _whole(name: str, values: NDArray[Any]) -> NDArray[Any]:
    """Loaders often turn labels and masks into floats."""
    if values.dtype.kind != "f":
        return values
    if name != "labels" and (values != np.rint(values)).any():
        advice = _ADVICE.get(name, "give 0 and 1, and resize masks by nearest neighbour only")
        raise InputError(f"{name} holds fractions; {advice}")
    return as_map(name, values, values.shape).astype(np.int64)


def _classes(values: NDArray[Any]) -> NDArray[Any]:
    values = _whole("prediction", values)
    if CLASS_COUNT < (highest := values.max(initial=0, where=values != VOID)) <= LARGEST_ID:
        raise InputError(
            f"prediction holds the value {highest}, but train ids are 0 to 18; convert Cityscapes ids with "
            "corruptions.core.classes.TRAIN_ID_OF_ID[ids]"
        )
    return values


def _confidences(values: NDArray[Any]) -> NDArray[Any]:
    """Resizing or averaging probabilities may round a 1 upwards."""
    if values.dtype.kind == "f" and 1 < values.max(initial=0) < 1 + _ROUNDING:
        return np.minimum(values, 1)
    return values


def batch_frames(prediction: Any, confidence: Any, labels: Any, invalid: Any = None) -> list[PredictedFrame]:
    """The frames of what `Scorer.update` takes. All are checked before any is returned."""
    truths = _maps("labels", labels)

    def beside(name: str, value: Any, convert: Callable[[NDArray[Any]], NDArray[Any]]) -> list[Any]:
        if value is None and name != "prediction":
            return [None] * len(truths)
        maps = _maps(name, value)
        if len(maps) != len(truths):
            advice = f", or {_ADVICE[name]} over the classes" if name in _ADVICE else ""
            raise InputError(
                f"labels hold {len(truths)} frame(s), but {name} {len(maps)}; give as many of each{advice}"
            )
        return list(map(convert, maps))

    columns = (
        beside("prediction", prediction, _classes),
        beside("confidence", confidence, _confidences),
        beside("invalid", invalid, partial(_whole, "invalid")),
    )
    return [
        predicted_frame(classes, levels, _whole("labels", truth), mask)
        for truth, classes, levels, mask in zip(truths, *columns, strict=True)
    ]


def batch_names(name: str, value: Any, count: int) -> list[str]:
    """A name for each frame, from one for all, or from a list, array or tensor of names or numbers."""
    value = value.tolist() if hasattr(value, "tolist") else value
    names = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value] * count
    if len(names) != count:
        raise InputError(f"labels hold {count} frame(s), but {name} {len(names)}; give one, or one for each")
    return [str(item) for item in names]
