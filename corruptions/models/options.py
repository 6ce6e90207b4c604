"""How models are run."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from corruptions.core.errors import InputError
from corruptions.core.records import Record
from corruptions.models.preprocessing import PRESETS, Colour, Preprocess, Preprocessing
from corruptions.models.scores import Confidence, ScoreKind

Side = Annotated[int, Field(ge=16, le=8192)]
ClassAxis = Literal["first", "last"]

PREPROCESSING_KEYS = frozenset({"preprocess", "mean", "std", "bgr"})


def _number(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        above, _, below = value.partition("/")
        return float(above) / float(below or 1)
    except (ValueError, ZeroDivisionError) as error:
        raise ValueError("give numbers such as 0.485, or shares such as 123.675/255") from error


def _per_colour(value: Any) -> Any:
    parts = value.split(",") if isinstance(value, str) else value if hasattr(value, "__len__") else [value]
    if len(parts) not in (1, 3):
        raise ValueError("give a number each for red, green and blue, or one for all")
    return tuple(map(_number, parts)) * (3 // len(parts))


def _shares_of_white(mean: Colour) -> Colour:
    if not all(0 <= value <= 1 for value in mean):
        shares = ",".join(f"{abs(value):g}/255" for value in mean)
        raise ValueError(f"it is in units of 0 to 1, so divide it and the deviation by 255, as in {shares}")
    return mean


def _positive(std: Colour) -> Colour:
    if min(std) <= 0:
        raise ValueError("a deviation is above 0")
    return std


def _width_and_height(value: Any) -> Any:
    if not isinstance(value, str | int):
        return value
    sides = str(value).lower().split("x", 1)
    return sides[0], sides[-1]


Mean = Annotated[Colour, BeforeValidator(_per_colour), AfterValidator(_shares_of_white)]
Deviation = Annotated[Colour, BeforeValidator(_per_colour), AfterValidator(_positive)]
Window = Annotated[tuple[Side, Side], BeforeValidator(_width_and_height)]


class CheckedSettings(Record):
    """Settings that refuse a bad value with an `InputError`."""

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            found = f"{first['loc'][0]} is {first['input']!r}: " if first["loc"] else ""
            raise InputError(found + first["msg"].removeprefix("Value error, ")) from error


class ModelSettings(Record):
    """What may differ between the models of one run."""

    height: Side | None = None  # Images are scaled to this many rows. None: the baseline's own, or unscaled.
    window: Window | None = None  # Width and height of sliding windows, after scaling.
    overlap: Annotated[float, Field(ge=0, le=0.9)] = 0.25  # The least share that neighbouring windows have.
    # What an ONNX model's input holds: a preset, or else a mean and deviation in units of 0 to 1.
    preprocess: Preprocess | None = None
    mean: Mean | None = None  # Of red, green and blue, also with `bgr`.
    std: Deviation | None = None
    bgr: bool = False  # Whether blue goes in first.
    # The name of the output to score, where the file has several. PyTorch names them by number.
    onnx_output: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    # Of a function's or an ONNX model's scores. None: as its first output shows, if that leaves no doubt.
    output: ScoreKind | None = None
    class_axis: ClassAxis | None = None

    @model_validator(mode="after")
    def _one_normalisation(self) -> Self:
        if (self.mean is None) != (self.std is None):
            raise ValueError("Give mean and std together; a mean of 0 or a deviation of 1 changes nothing")
        if self.mean and self.preprocess:
            raise ValueError("Give either preprocess, or mean and std, which stand in for it")
        return self

    def preprocessing(self) -> Preprocessing | None:
        """What these settings say of an ONNX model's input, or None if they do not say."""
        if self.preprocess:
            return Preprocessing(*PRESETS[self.preprocess], self.bgr)
        return Preprocessing(self.mean, self.std, self.bgr) if self.mean and self.std else None


class Inference(ModelSettings, CheckedSettings):
    """What decides a prediction, besides the models. A model's own file of settings comes before it.

    `height` scales images to that many rows, and `window` (width, height) slides over them with at least
    `overlap` in common. An ONNX model's input is `preprocess` ('unit', 'imagenet' or 'bytes'), or else has
    `mean` and `std`, for red, green and blue in units of 0 to 1; `bgr` puts blue first. `onnx_output` names
    the output to score. `output` says what the scores are, and `class_axis` where their classes lie.
    `confidence` is 'probability', 'entropy' or 'max-logit'.
    """

    confidence: Confidence = "probability"


class Runtime(CheckedSettings):
    """Where and how a network runs. A `module:function` model sees to all this itself.

    `device` is 'auto' (a CUDA GPU if there is one, else the CPU), or a name such as 'cpu' or 'cuda:1'.
    `precision` is that of PyTorch's arithmetic, and `threads` bounds the CPU's. With `allow_pickle`, weights
    may come from a `pytorch_model.bin`.
    """

    device: str = "auto"
    precision: Literal["float32", "bfloat16", "float16"] = "float32"
    threads: Annotated[int, Field(ge=1)] | None = None
    allow_pickle: bool = False
