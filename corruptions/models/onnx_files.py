"""Models in ONNX files, run by ONNX Runtime without PyTorch."""

import json
import mmap
import re
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.special import expit, softmax

from corruptions.core.arrays import F32, U8
from corruptions.core.classes import CLASS_COUNT
from corruptions.core.errors import InputError
from corruptions.models.hub import QUERIES_AT_ONCE, class_channels
from corruptions.models.networks import resized_image
from corruptions.models.onnx_sessions import open_session
from corruptions.models.options import ModelSettings, Runtime
from corruptions.models.outputs import PLANE_COUNTS
from corruptions.models.preprocessing import PROCESSOR_FILE, Preprocessing, processor_steps
from corruptions.models.scores import resized_scores

_INPUT_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}
_CHANNEL_NAME = re.compile(r"(?i)c|ch|.*(channel|colou?r|rgb).*")
# What Hugging Face's exporter calls the input, and a mask classifier's outputs.
_HUB_INPUT, _HUB_MASK_OUTPUTS = "pixel_values", ["class_queries_logits", "masks_queries_logits"]
# An output that agrees this well with the argmax of another is that argmax. Two heads differ by more.
_ARGMAX_AGREEMENT = 0.99
# In protobuf's wire format: a tensor's entry with the key "location", and the length of its value.
_EXTERNAL_DATA = re.compile(rb"\x0a\x08location\x12([\x01-\x7f]|[\x80-\xff][\x01-\x7f])")


def external_data(path: Path) -> list[Path]:
    """The files beside an ONNX file that hold its weights, as exports of over 2 GB must have."""
    names = set()
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for entry in _EXTERNAL_DATA.finditer(content):
            length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(entry[1]))
            names.add(content[entry.end() : entry.end() + length].decode(errors="replace"))
    return [file for name in sorted(names) if (file := path.parent / name).is_file()]


def _is_fixed(side: Any) -> bool:
    return isinstance(side, int) and side > 0


def _has_channels_first(shape: list[Any]) -> bool | None:
    """Of an input's last three axes, by their lengths or else their names. None if it takes no RGB."""
    first, last = shape[0], shape[-1]
    if 3 in (first, last):
        return bool(first == 3)
    if not _is_fixed(last) and _CHANNEL_NAME.fullmatch(str(last)):
        return False
    return None if _is_fixed(first) else True  # ONNX's own convention for images.


def _is_float(output: Any) -> bool:
    return "float" in output.type or "double" in output.type


def _is_argmax_of(classes: Any, scores: Any) -> bool:
    classes, scores = np.squeeze(classes), np.squeeze(scores).astype(np.float32)
    if classes.ndim != 2 or scores.ndim != 3:
        return False
    return any(
        np.mean(resized_scores(planes, classes.shape).argmax(axis=0) == classes) >= _ARGMAX_AGREEMENT
        for planes in (scores, scores.transpose(2, 0, 1))
        if len(planes) in PLANE_COUNTS
    )


def _mask_scores(class_logits: Any, mask_logits: Any, shape: tuple[int, int]) -> F32:
    """A mask classifier's sums, as `hub` makes them in PyTorch."""
    classes = softmax(class_logits[0].astype(np.float32), axis=1)[:, :-1]
    total = np.zeros((classes.shape[1], shape[0] * shape[1]), np.float32)
    for start in range(0, len(classes), QUERIES_AT_ONCE):
        some = slice(start, start + QUERIES_AT_ONCE)
        masks = expit(resized_scores(mask_logits[0, some].astype(np.float32), shape))
        total += classes[some].T @ masks.reshape(len(masks), -1)
    return total.reshape(-1, *shape)


class _HubExport:
    """What Hugging Face's exporter leaves beside a model, or above its folder `onnx`."""

    def __init__(self, model: Path) -> None:
        folders = [model.parent, *([model.parent.parent] if model.parent.name == "onnx" else [])]
        self.files: list[Path] = []
        config, processor = (self._read(name, folders) for name in ("config.json", PROCESSOR_FILE))
        try:
            steps = processor_steps(processor, config.get("model_type", ""))
            self.preprocessing = Preprocessing.of_processor(steps) if processor else None
            names = {int(number): name for number, name in config.get("id2label", {}).items()}
        except (TypeError, ValueError, AttributeError) as error:
            raise InputError(f"{' or '.join(map(str, self.files))} is damaged ({error})") from error
        self.channels = None
        if len(names) in PLANE_COUNTS:
            self.channels = class_channels(str(model), names, with_void=len(names) > CLASS_COUNT)

    def _read(self, name: str, folders: list[Path]) -> Any:
        for file in (folder / name for folder in folders if (folder / name).is_file()):
            self.files.append(file)
            try:
                return dict(json.loads(file.read_bytes()))
            except (TypeError, ValueError) as error:
                raise InputError(f"{file} is not a JSON object ({error}); copy it again") from error
        return {}


class OnnxModel:
    """A function from a picture to one of the file's outputs.

    A side that the file fixes is reached by resizing the picture. `own` is what the model's own settings
    say of its input, which comes before a Hugging Face export's processor file, and that before `settings`.
    """

    def __init__(
        self, path: Path, settings: ModelSettings, own: Preprocessing | None, runtime: Runtime
    ) -> None:
        if not path.is_file():
            raise InputError(f"There is no model file {path}")
        self._path, self._session = path, open_session(path, runtime)
        self._input = self._picture_input()
        export = _HubExport(path) if self._input.name == _HUB_INPUT else None
        self.files = [path, *external_data(path), *(export.files if export else ())]
        self._channels = export.channels if export else None
        exported = export.preprocessing if export and not own else None
        self.processor_file = export.files[-1] if export and exported else None  # If it is followed.
        self.preprocessing = self._checked(own or exported or settings.preprocessing())
        self._values = self.preprocessing.values().astype(_INPUT_TYPES[self._input.type])
        axes = self._input.shape[-3:]
        self._channels_first = _has_channels_first(axes)
        sides = axes[1:] if self._channels_first else axes[:2]
        self.fixed_shape = tuple(side if _is_fixed(side) else None for side in sides)
        self._outputs = self._chosen_outputs(settings.onnx_output)
        self.is_mask_classifier = self._outputs == _HUB_MASK_OUTPUTS

    def _picture_input(self) -> Any:
        inputs = self._session.get_inputs()
        shape = inputs[0].shape if len(inputs) == 1 and inputs[0].type in _INPUT_TYPES else []
        many_pictures = len(shape) == 4 and _is_fixed(shape[0]) and shape[0] > 1
        if len(shape) not in (3, 4) or many_pictures or _has_channels_first(shape[-3:]) is None:
            found = ", ".join(f"{given.type} of shape {given.shape}" for given in inputs)
            raise InputError(
                f"{self._path} takes {found}; export it with one input of shape (1, 3, rows, columns) or "
                "(1, rows, columns, 3), or run it as module:function"
            )
        return inputs[0]

    def _checked(self, preprocessing: Preprocessing | None) -> Preprocessing:
        if preprocessing is None:
            raise InputError(
                f"{self._path} does not say what its input holds. Give --preprocess unit (RGB from 0 to 1), "
                "imagenet (that, less ImageNet's mean and over its deviation) or bytes (RGB from 0 to 255), "
                "or else --mean and --std, and add --bgr if blue comes first. To keep that with the model, "
                f"write a line such as 'preprocess: imagenet' into {self._path}.yaml"
            )
        if self._input.type == "tensor(uint8)" and preprocessing.preset != "bytes":
            raise InputError(f"{self._path} takes 8-bit values; give --preprocess bytes")
        return preprocessing

    def _chosen_outputs(self, wanted: str | None) -> list[str]:
        """The output to score, and after it any that the first picture must show to be its argmax."""
        outputs = self._session.get_outputs()
        names = [output.name for output in outputs]
        if wanted is not None:
            if wanted not in names:
                raise self._choice_needed(f"has no output {wanted!r}")
            return [wanted]
        if set(_HUB_MASK_OUTPUTS) <= set(names):
            return _HUB_MASK_OUTPUTS
        if len(outputs) > 1 and sum(map(_is_float, outputs)) != 1:
            raise self._choice_needed("has several outputs")
        return [output.name for output in sorted(outputs, key=_is_float, reverse=True)]

    def _choice_needed(self, fault: str) -> InputError:
        listed = "".join(
            f"\n  - {output.name}: {output.type}{f' of shape {output.shape}' if output.shape else ''}"
            for output in self._session.get_outputs()
        )
        return InputError(
            f"{self._path} {fault}. Name its main head with --onnx-output, or as 'onnx_output' in "
            f"{self._path}.yaml:{listed}"
        )

    def __call__(self, image: U8) -> Any:
        rows, columns = (fixed or side for fixed, side in zip(self.fixed_shape, image.shape[:2], strict=True))
        output, *others = self._run(resized_image(image, (rows, columns)))
        if self.is_mask_classifier:
            output = _mask_scores(output, others[0], (rows, columns))[None]
        elif others:
            if not all(_is_argmax_of(other, output) for other in others):
                raise self._choice_needed("has several outputs")
            self._outputs = self._outputs[:1]
        if self._channels and self._channels != sorted(self._channels):
            if output.ndim != 4 or output.shape[1] != len(self._channels):
                raise InputError(
                    f"The config.json beside {self._path} has the classes in another order than Cityscapes; "
                    f"export it with its logits, of shape (1, {len(self._channels)}, rows, columns)"
                )
            return output[:, self._channels]
        return output

    def _run(self, image: U8) -> list[Any]:
        planes = [values.take(plane) for values, plane in zip(self._values, cv2.split(image), strict=True)]
        ordered = planes[::-1] if self.preprocessing.bgr else planes
        picture = np.stack(ordered, axis=0 if self._channels_first else 2)
        batch = picture[None] if len(self._input.shape) == 4 else picture
        try:
            return list(self._session.run(self._outputs, {self._input.name: batch}))
        except Exception as error:
            raise InputError(
                f"The model {self._path} failed on {image.shape[1]}x{image.shape[0]} pixels: {error}\n"
                "Try --height or --window with the size that it was exported at."
            ) from error
