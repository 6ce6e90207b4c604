"""How models are run."""

from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from corruptions.core.errors import InputError
from corruptions.core.records import Record
from corruptions.models.scores import Confidence

Side = Annotated[int, Field(ge=16, le=8192)]


class Options(Record):
    """Settings that refuse a bad value with an `InputError`."""

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{first['loc'][0]} is {first['input']!r}: {first['msg']}") from error


class Inference(Options):
    """What decides a prediction, besides the models."""

    confidence: Confidence = "probability"
    height: Side | None = None  # Images are scaled to this many rows. None: the baseline's own, or unscaled.
    window: tuple[Side, Side] | None = None  # Width and height of sliding windows, after scaling.
    overlap: Annotated[float, Field(ge=0, le=0.9)] = 0.25  # The least share that neighbouring windows have.


class Runtime(Options):
    """Where and how PyTorch runs a network. A `module:function` model sees to all this itself."""

    device: str = "auto"  # A GPU if PyTorch finds CUDA, else the CPU. Or a name such as 'cpu' or 'cuda:1'.
    precision: Literal["float32", "bfloat16", "float16"] = "float32"
    threads: Annotated[int, Field(ge=1)] | None = None
    allow_pickle: bool = False  # Whether weights may come from a `pytorch_model.bin`.
