"""One model, from its name or function, with the settings that hold for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike, fspath
from pathlib import Path

from corruptions.core.arrays import U8
from corruptions.core.errors import InputError, refuse_all
from corruptions.core.user_code import IsolatedModule
from corruptions.models.baseline import CARD_NAME, Baseline
from corruptions.models.cards import ModelCard, ModelKind, files_digest
from corruptions.models.functions import FUNCTION_NAME, ModelFunction, NamedFunction
from corruptions.models.hub import load_hub_model
from corruptions.models.networks import scaled_to_height
from corruptions.models.onnx_files import OnnxModel
from corruptions.models.options import PREPROCESSING_KEYS, ClassAxis, Inference, ModelSettings, Runtime
from corruptions.models.outputs import OutputReader
from corruptions.models.preprocessing import Preprocessing
from corruptions.models.scores import ScoreKind, Scores
from corruptions.models.settings_files import SettingsFile, listed_files, read_settings, settings_path
from corruptions.models.windows import slide

# An ONNX file, a Hugging Face id or folder, a baseline's folder, 'module:function', or the function itself.
ModelSource = str | PathLike[str] | ModelFunction

_KIND_NAMES: dict[ModelKind, str] = {
    "function": "functions",
    "onnx": "ONNX files",
    "hugging-face": "Hugging Face models",
    "baseline": "baselines",
}
# The settings that only some kinds of model heed.
_HEEDED_BY: dict[str, tuple[ModelKind, ...]] = {
    **dict.fromkeys(("output", "class_axis"), ("function", "onnx")),
    **dict.fromkeys((*sorted(PREPROCESSING_KEYS), "onnx_output"), ("onnx",)),
    "device": ("onnx", "hugging-face", "baseline"),
    "precision": ("hugging-face", "baseline"),
}


@dataclass(frozen=True)
class _Network:
    """What differs between the kinds of model."""

    name: str  # Without the folders above it, since it is written into results.
    kind: ModelKind
    run: ModelFunction
    files: Sequence[Path] = ()
    preprocessing: Preprocessing | None = None  # None for a function, which sees to that itself.
    output: ScoreKind | None = None  # Where it is known beforehand; the classes then come first.
    height: int | None = None  # What it scales images to unless told otherwise.
    fixed_shape: tuple[int | None, ...] = (None, None)
    stated_in: dict[str, Path] = field(default_factory=dict)  # By key, for what its export has settled.


class Model:
    """A loaded model. `inference` is the run's, under the model's own settings."""

    def __init__(self, network: _Network, inference: Inference, own: SettingsFile, path: Path | None) -> None:
        self._network, self.name, self.kind = network, network.name, network.kind
        self.inference, self.preprocessing = own.over(inference), network.preprocessing
        self.stated_in = network.stated_in | (dict.fromkeys(own.stated(), path) if path else {})
        told = self.inference if self.heeds("output") else Inference()
        known_axis: ClassAxis | None = "first" if network.output else None
        self.reader = OutputReader(self.name, told.output or network.output, told.class_axis or known_axis)
        self.height = self.inference.height or network.height
        idle = [f"{key} is for {who_heeds(key)}" for key in own.model_fields_set if not self.heeds(key)]
        if "overlap" in own.model_fields_set and not self.inference.window:
            idle.append("overlap needs window")
        refuse_all(f"These keys of {path} would do nothing; leave them out:", sorted(idle))
        if self.height and not self.inference.window and network.fixed_shape[0] not in (None, self.height):
            raise InputError(f"{self.name} always takes {network.fixed_shape[0]} rows; leave --height out")
        self._files = sorted({file.absolute() for file in (*network.files, *listed_files(path, own))})
        self._digest = files_digest(self._files)

    def heeds(self, key: str) -> bool:
        return self.kind in _HEEDED_BY.get(key, _KIND_NAMES)

    def scores(self, image: U8) -> Scores:
        """For the whole picture, at the model's own scale."""
        image, window = scaled_to_height(image, self.height), self.inference.window
        return slide(self._run, image, window, self.inference.overlap) if window else self._run(image)

    def _run(self, image: U8) -> Scores:
        """On a copy of the picture, since a model may write to its input."""
        return self.reader(self._network.run(image.copy()), image.shape)

    @property
    def card(self) -> ModelCard:
        return ModelCard(
            name=self.name,
            kind=self.kind,
            digest=self._digest,
            files=tuple(sorted(file.name for file in self._files)),
            preprocessing=", ".join(self._steps()),
        )

    def _steps(self) -> list[str]:
        steps = [str(self.preprocessing or "8-bit RGB, which its own code prepares")]
        rows, columns = self._network.fixed_shape
        if self.height:
            steps.append(f"scaled to {self.height} rows")
        if window := self.inference.window:
            overlap = f"overlap by at least {self.inference.overlap:.0%}"
            steps.append(f"in windows of {window[0]}x{window[1]} pixels that {overlap}")
        if rows or columns:
            side = f"{rows} rows" if rows else f"{columns} columns"
            steps.append(f"resized to {f'{columns}x{rows} pixels' if rows and columns else side}")
        return steps if len(steps) > 1 else [*steps, "at the frame's own size"]


def who_heeds(key: str) -> str:
    *first, last = (_KIND_NAMES[kind] for kind in _HEEDED_BY[key])
    return f"{', '.join(first)} and {last}" if first else last


def _passed_function(function: ModelFunction) -> _Network:
    if hasattr(function, "state_dict"):
        raise InputError(
            f"{type(function).__name__} is a PyTorch module, which does not say what its input holds; give "
            "a function that takes 8-bit RGB of shape (rows, columns, 3), normalises it and calls that"
        )
    return _Network(getattr(function, "__name__", type(function).__name__), "function", function)


def _onnx_network(path: Path, settings: ModelSettings, own: SettingsFile, runtime: Runtime) -> _Network:
    model = OnnxModel(path, settings, own.preprocessing(), runtime)
    if model.processor_file and "bgr" in own.model_fields_set:
        raise InputError(f"{settings_path(path)} has bgr alone; add preprocess, or mean and std")
    return _Network(
        path.name,
        "onnx",
        model,
        model.files,
        model.preprocessing,
        output="masks" if model.is_mask_classifier else None,
        fixed_shape=model.fixed_shape,
        stated_in=dict.fromkeys(PREPROCESSING_KEYS, model.processor_file) if model.processor_file else {},
    )


def _pytorch_network(name: str, runtime: Runtime) -> _Network:
    path = Path(name)
    if not path.exists() and (name.startswith(".") or path.is_absolute() or len(path.parts) > 2):
        raise InputError(f"There is no model folder {name}")
    short = path.resolve().name if path.exists() else name
    if (path / CARD_NAME).is_file():
        model = Baseline(path, runtime)
        preprocessing = model.backbone.preprocessing
        return _Network(short, "baseline", model, model.files, preprocessing, "logits", model.card.height)
    function, output, network = load_hub_model(name, runtime)
    return _Network(short, "hugging-face", function, network.files(), network.preprocessing, output)


def load_model(
    source: ModelSource, inference: Inference, runtime: Runtime, modules: dict[str, IsolatedModule]
) -> Model:
    """`modules` holds the users' modules that were run for the other models of this run."""
    if callable(source):
        return Model(_passed_function(source), inference, SettingsFile(), None)
    name = fspath(source)
    path = Path(name)
    if FUNCTION_NAME.fullmatch(name) and not path.exists():
        function = NamedFunction(name, modules)
        file = getattr(function.code.module, "__file__", None)
        own_path = settings_path(Path(file)) if file else None
        network = _Network(path.name, "function", function, function.code.files())
        return Model(network, inference, read_settings(own_path), own_path)
    own_path = settings_path(path) if path.exists() else None
    own = read_settings(own_path)
    if path.suffix.lower() == ".onnx" and not path.is_dir():
        return Model(_onnx_network(path, own.over(inference), own, runtime), inference, own, own_path)
    return Model(_pytorch_network(name, runtime), inference, own, own_path)
