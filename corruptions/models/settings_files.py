"""The small YAML file in which a model keeps its own settings."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from corruptions.core.errors import InputError, refuse_all
from corruptions.core.validation import Problem, validated
from corruptions.formats.yaml_files import read_layer
from corruptions.models.options import PREPROCESSING_KEYS, Inference, ModelSettings

FORMAT_VERSION = 1
_STEM_IN_FOLDER = "corruptions"


class SettingsFile(ModelSettings):
    """The content of `model.onnx.yaml`, of `model.py.yaml`, or of `corruptions.yaml` in a model's folder."""

    format_version: Literal[1] = 1
    # Further files that the model reads, such as a function's weights, relative to this one.
    files: Annotated[tuple[str, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)] = ()

    def stated(self) -> dict[str, Any]:
        """The settings that it gives. A normalisation brings its channel order, so none is half replaced."""
        keys = self.model_fields_set | (PREPROCESSING_KEYS if self.preprocessing() else set())
        return {key: getattr(self, key) for key in ModelSettings.model_fields if key in keys}

    def over(self, inference: Inference) -> Inference:
        return inference.model_copy(update=self.stated())


def settings_path(model: Path) -> Path:
    """Where the settings of a model's file or folder lie, or would."""
    stem = model / _STEM_IN_FOLDER if model.is_dir() else model
    usual, short = Path(f"{stem}.yaml"), Path(f"{stem}.yml")
    if usual.is_file() and short.is_file():
        raise InputError(f"{model} has settings in both {usual.name} and {short.name}; keep one")
    if short.is_file():
        return short
    if not usual.is_file() and model.is_file() and _holds_settings(near := model.with_suffix(".yaml")):
        raise InputError(f"{near} holds a model's settings, but is not read; rename it to {usual.name}")
    return usual


def _holds_settings(path: Path) -> bool:
    """Whether a file has only our keys. Other tools keep their configurations under such names too."""
    try:
        return bool(read_settings(path).model_fields_set)
    except InputError:
        return False


def read_settings(path: Path | None) -> SettingsFile:
    """What the file says, which is nothing if there is none."""
    if path is None or not path.is_file():
        return SettingsFile()
    values = read_layer(path).values
    if isinstance(version := values.get("format_version"), int) and version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}; "
            "install a later bravo-corruptions"
        )
    problems: list[Problem] = []
    # Keys may be spelt as the options are.
    settings = validated(SettingsFile, {k.replace("-", "_"): v for k, v in values.items()}, (), problems)
    refuse_all(f"{path} cannot be used:", [f"{'.'.join(p.path) or 'it'} {p.text}" for p in problems])
    return settings


def listed_files(path: Path | None, settings: SettingsFile) -> list[Path]:
    """The files that the key `files` names. A folder stands for all that it holds."""
    places = [path.parent / Path(name).expanduser() for name in settings.files] if path else []
    refuse_all(f"{path} lists files that are not there:", [str(p) for p in places if not p.exists()])
    return [file for place in places for file in (place, *place.rglob("*")) if file.is_file()]
