"""The options of every command that runs a model."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from corruptions.models.options import Inference, Runtime
    from corruptions.models.predictor import Predictor


class ConfidenceChoice(StrEnum):
    PROBABILITY = "probability"
    ENTROPY = "entropy"
    MAX_LOGIT = "max-logit"


class PreprocessChoice(StrEnum):
    UNIT = "unit"
    IMAGENET = "imagenet"
    BYTES = "bytes"


class OutputChoice(StrEnum):
    LOGITS = "logits"
    PROBABILITIES = "probabilities"
    MASKS = "masks"
    CLASSES = "classes"


class AxisChoice(StrEnum):
    FIRST = "first"
    LAST = "last"


class PrecisionChoice(StrEnum):
    FLOAT32 = "float32"
    BFLOAT16 = "bfloat16"
    FLOAT16 = "float16"


def _option(help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Running the model", **more)


ModelNames = Annotated[
    list[str],
    typer.Option(
        "--model",
        metavar="NAME",
        help="An .onnx file, a Hugging Face id or folder, a baseline, or module:function. "
        "Repeat it for an ensemble.",
    ),
]


@dataclass(frozen=True, kw_only=True)
class RuntimeOptions:
    device: Annotated[str, _option("auto (a CUDA GPU if there is one), cpu, cuda:1, ...")] = "auto"
    precision: Annotated[PrecisionChoice, _option("Of PyTorch's arithmetic.")] = PrecisionChoice.FLOAT32
    allow_pickle: Annotated[bool, _option("Accept a pytorch_model.bin that you trust.", "--allow-pickle")] = (
        False
    )

    def runtime(self, workers: int | None) -> "Runtime":
        from corruptions.models.options import Runtime

        return Runtime(
            device=self.device,
            precision=self.precision.value,
            threads=workers,
            allow_pickle=self.allow_pickle,
        )


@dataclass(frozen=True, kw_only=True)
class ModelOptions(RuntimeOptions):
    preprocess: Annotated[
        PreprocessChoice | None,
        _option("What an ONNX model takes: RGB from 0 to 1, that with ImageNet's statistics, or 0 to 255."),
    ] = None
    mean: Annotated[
        str | None, _option("With --std, in place of --preprocess. In units of 0 to 1.", metavar="R,G,B")
    ] = None
    std: Annotated[str | None, _option("The deviation that goes with --mean.", metavar="R,G,B")] = None
    bgr: Annotated[bool, _option("An ONNX model takes blue first.", "--bgr")] = False
    onnx_output: Annotated[
        str | None, _option("The output to score, where an ONNX file has several.", metavar="NAME")
    ] = None
    output: Annotated[
        OutputChoice | None,
        _option("What a function's or ONNX model's scores are.", show_default="as its first output shows"),
    ] = None
    class_axis: Annotated[
        AxisChoice | None,
        _option("Where those scores have the classes.", show_default="as their shape shows"),
    ] = None
    confidence: Annotated[ConfidenceChoice, _option("What the confidence is.")] = ConfidenceChoice.PROBABILITY
    height: Annotated[
        int | None, _option("Scale images to this many rows.", show_default="unscaled, or the model's own")
    ] = None
    window: Annotated[
        str | None, _option("Slide a window of this size over the scaled image.", metavar="W[xH]")
    ] = None
    overlap: Annotated[float, _option("The least share that windows overlap by.")] = 0.25

    def inference(self) -> "Inference":
        from corruptions.models.options import Inference

        choices = {key: getattr(self, key) for key in ("preprocess", "output", "class_axis", "confidence")}
        return Inference(
            **{key: choice and choice.value for key, choice in choices.items()},
            mean=self.mean,
            std=self.std,
            bgr=self.bgr,
            onnx_output=self.onnx_output,
            height=self.height,
            window=self.window,
            overlap=self.overlap,
        )

    def load(self, models: list[str], workers: int | None) -> "Predictor":
        from corruptions.models.predictor import load_predictor

        return load_predictor(models, inference=self.inference(), runtime=self.runtime(workers))
