"""Reading a model's raw output. What it means is decided once, so that all frames share one scale."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from corruptions.core.arrays import U8
from corruptions.core.classes import CLASS_COUNT, LARGEST_ID, VOID
from corruptions.core.errors import InputError
from corruptions.models.options import ClassAxis
from corruptions.models.scores import ScoreKind, Scores

PLANE_COUNTS = (CLASS_COUNT, CLASS_COUNT + 1)
# How far rounding may move a probability or a pixel's sum of them, given bfloat16's 8 significant bits.
_TOLERANCE = 0.02
# Logits that are never negative and mostly below this would give confidences under 0.3, as no trained
# model does. Mask classifiers' scores are mostly about 1.
_LEAST_TOP_LOGIT = 2.0
# Networks round a side up to a multiple of their stride, which changes proportions by about this at most.
_PADDING_SHARE = 0.125
_RULED_OUT = -1e4  # Stands for the logit minus infinity, which cannot be interpolated.
_WANTED = (
    f"it must give floating-point scores of shape ({CLASS_COUNT}, rows, columns), in train-id order, "
    "with void as a 20th plane if it has one, or else one plane of train ids"
)


def _fits(grid: tuple[int, ...], image_shape: tuple[int, ...]) -> bool:
    """Whether a grid has the picture's proportions, to within a cell or what padding adds."""
    down, across = grid[0] * image_shape[1], grid[1] * image_shape[0]
    return abs(down - across) <= max(*image_shape[:2], _PADDING_SHARE * down)


def _is_one_plane(shape: tuple[int, ...]) -> bool:
    """(rows, columns), with or without axes of length 1 for the batch and the class."""
    if len(shape) not in (2, 3, 4):
        return False
    class_last = {*shape[:-3], shape[-1]} == {1} and shape[-2] > 1  # (19, 1, 1) is one cell's scores.
    return set(shape[:-2]) <= {1} or class_last


@dataclass
class OutputReader:
    """Turns one model's outputs into `Scores`. Whatever is None is settled by the first of them."""

    name: str
    kind: ScoreKind | None = None
    class_axis: ClassAxis | None = None

    def __call__(self, output: Any, image_shape: tuple[int, ...]) -> Scores:
        """The scores may share the output's memory."""
        scores = self._scores(self._array(output), image_shape)
        grid = tuple(scores.values.shape[1:])
        # A flat grid may be a fixed input's, into which an upright picture was squeezed.
        upright = grid[0] > grid[1] > 1
        if upright and _fits(grid[::-1], image_shape) and not _fits(grid, image_shape):
            raise InputError(
                f"The model {self.name} gave {grid[0]} rows and {grid[1]} columns for a picture of "
                f"{image_shape[0]} and {image_shape[1]}; transpose its output"
            )
        return scores

    def _scores(self, array: Any, image_shape: tuple[int, ...]) -> Scores:
        if self.kind == "classes" or (self.kind is None and _is_one_plane(array.shape)):
            return Scores(self._classes(array)[None], "classes")
        if isinstance(array, np.ndarray):
            if array.dtype.kind != "f":
                raise InputError(
                    f"The model {self.name} gave {array.dtype} of shape {array.shape}; {_WANTED}"
                )
            array = array.astype(np.float32, copy=False)
        values = self._planes(array, image_shape)
        low, high = float(values.min()), float(values.max())
        if not high < np.inf:
            raise InputError(f"The model {self.name} gives NaN or infinity; check its weights and precision")
        if low < _RULED_OUT:
            values = values.clip(min=_RULED_OUT)
        self.kind = self.kind or self._kind_of(values, low, high)
        if (self.kind != "logits" and low < -_TOLERANCE) or (
            self.kind == "probabilities" and high > 1 + _TOLERANCE
        ):
            raise InputError(
                f"The scores of {self.name} are read as {self.kind}, but run from {low:.3g} to {high:.3g}; "
                "say what they are with --output"
            )
        return Scores(values, self.kind)

    def _array(self, output: Any) -> Any:
        output = getattr(output, "logits", output)  # As transformers' models answer.
        if isinstance(output, dict) and "out" in output:  # As torchvision's do.
            output = output["out"]
        if hasattr(output, "detach"):
            if not output.is_floating_point():
                return output.detach().cpu().numpy()
            tensor = output.detach().float()
            return tensor.numpy() if tensor.device.type == "cpu" else tensor
        if not hasattr(output, "__array__"):
            raise InputError(f"The model {self.name} gave {type(output).__name__}; {_WANTED}")
        return np.asarray(output)

    def _classes(self, array: Any) -> U8:
        """What is left after an argmax. OpenVINO's exports hold it in floats."""
        values = array if isinstance(array, np.ndarray) else array.cpu().numpy()
        numbers = values.size and values.dtype.kind in "iuf"
        if not (numbers and _is_one_plane(values.shape) and np.array_equal(values, np.rint(values))):
            raise InputError(f"The model {self.name} gave {values.dtype} of shape {values.shape}; {_WANTED}")
        if (stray := values[((values < 0) | (values > CLASS_COUNT)) & (values != VOID)]).size:
            like_ids = CLASS_COUNT < stray.max() <= LARGEST_ID
            guess = ". It may give Cityscapes ids, or have other classes" if like_ids else ""
            raise InputError(
                f"The model {self.name} gave the class {stray.max():g}, but train ids are 0 to 18, with 19 "
                f"or 255 for none{guess}; map them to train ids in a function, and give it as module:function"
            )
        if self.class_axis:
            raise InputError(f"{self.name} gives classes, which have no class axis; leave --class-axis out")
        self.kind = "classes"
        sides = values.shape[-2:] if set(values.shape[:-2]) <= {1} else values.shape[-3:-1]
        return values.reshape(sides).astype(np.uint8)

    def _planes(self, output: Any, image_shape: tuple[int, ...]) -> Any:
        values = output[0] if output.ndim == 4 and len(output) == 1 else output
        found = f"The model {self.name} gave shape {tuple(output.shape)}"
        if values.ndim != 3 or 0 in values.shape:
            raise InputError(f"{found}; {_WANTED}")
        readings: dict[ClassAxis, Any] = {"first": values, "last": values.swapaxes(0, 2).swapaxes(1, 2)}
        possible = [axis for axis, planes in readings.items() if len(planes) in PLANE_COUNTS]
        if self.class_axis and self.class_axis not in possible:
            raise InputError(f"{found}, where the classes are to come {self.class_axis}; {_WANTED}")
        if not self.class_axis:
            # A side of 19 or 20 cells is no class axis if only the other reading has the picture's form.
            fitting = [axis for axis, planes in readings.items() if _fits(planes.shape[1:], image_shape)]
            likely = [axis for axis in possible if axis in fitting or not fitting]
            if len(likely) != 1:
                doubt = ". If it does, say where the classes are with --class-axis first or last"
                raise InputError(f"{found}; {_WANTED}{doubt if possible else ''}")
            self.class_axis = likely[0]
        return readings[self.class_axis]

    def _kind_of(self, values: Any, low: float, high: float) -> ScoreKind:
        if low < -_TOLERANCE:
            return "logits"
        planes = values if isinstance(values, np.ndarray) else values.cpu().numpy()
        sums = planes.sum(axis=0)
        if sums.max() <= 1 + _TOLERANCE and np.median(sums) >= 1 - _TOLERANCE:  # Void pixels may sum to less.
            return "probabilities"
        if np.median(planes.max(axis=0)) > _LEAST_TOP_LOGIT:
            return "logits"
        raise InputError(
            f"The scores of {self.name} run from {low:.3g} to {high:.3g} and do not sum to 1, so they are "
            "neither clearly logits nor probabilities. Give --output logits to apply a softmax, --output "
            "probabilities to take them as they are, or --output masks for a mask classifier's sums"
        )
