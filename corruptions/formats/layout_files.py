"""Layouts as users name them: a shipped one, or a YAML file."""

from pathlib import Path

from corruptions.core.errors import InputError, refuse_all, suggestion
from corruptions.core.shipped import SHIPPED
from corruptions.core.validation import Problem, validated
from corruptions.formats.bravo import PUBLISHED_LAYOUTS
from corruptions.formats.cameras import CITYSCAPES_CAMERA, CameraSettings
from corruptions.formats.source_layouts import SourceLayout, usable_name
from corruptions.formats.yaml_files import read_layer

LAYOUT_VERSION = 1
CITYSCAPES = "cityscapes"  # Its files are known by their names alone, so it has no layout file.
SHIPPED_LAYOUTS = {file.stem: file for file in sorted((SHIPPED / "layouts").glob("*.yaml"))}

LayoutChoice = SourceLayout | Path | str | None


def _find(name: str | Path) -> Path:
    given = Path(name).expanduser()
    candidates = [SHIPPED_LAYOUTS.get(str(name).lower(), given), Path(f"{given}.yaml"), Path(f"{given}.yml")]
    if not (file := next(filter(Path.is_file, candidates), None)):
        raise InputError(
            f"The layout {str(name)!r} is neither a file nor one of {CITYSCAPES}, "
            f"{', '.join(SHIPPED_LAYOUTS)}{suggestion(str(name), [CITYSCAPES, *SHIPPED_LAYOUTS])}"
        )
    return file


def refuse_layout(file: str | Path, problems: list[Problem]) -> None:
    lines = [f"{'.'.join(problem.path) or 'It'} {problem.text}" for problem in problems]
    refuse_all(f"The layout {file} cannot be used:", lines)


def load_layout(name: str | Path, called: str | None = None) -> tuple[SourceLayout | None, CameraSettings]:
    """A shipped layout by name, or a YAML file, with its camera. One that states none has `folder`'s.

    Unless the file states a name, it is `called` so, or else after the file.
    """
    if str(name).lower() == CITYSCAPES:
        return None, CITYSCAPES_CAMERA
    file = _find(name)
    values = {"name": usable_name(called or file.stem, "layout")} | read_layer(file).values
    if (version := values.pop("format_version", LAYOUT_VERSION)) not in (LAYOUT_VERSION, str(LAYOUT_VERSION)):
        raise InputError(f"{file} has format version {version!r}; this release reads {LAYOUT_VERSION}")
    stated = values.pop("camera", None) or {}
    # Pixels mean nothing without their image's size, so a camera that states any of them states all.
    if isinstance(stated, dict) and stated.keys() <= {"height_m", "squeezed"}:
        stated = read_layer(SHIPPED_LAYOUTS["folder"]).values["camera"] | stated
    problems: list[Problem] = []
    layout = validated(SourceLayout, values, (), problems)
    camera = validated(CameraSettings, stated, ("camera",), problems)
    refuse_layout(file, problems)
    return layout, camera


def as_layout(choice: LayoutChoice) -> SourceLayout | None:
    """The layout that a name or file stands for. None for Cityscapes, whose files need none."""
    return load_layout(choice)[0] if isinstance(choice, Path | str) else choice


def is_published(choice: LayoutChoice) -> bool:
    """Whether it names a benchmark whose truth is recognised, and scored under its own subsets' names."""
    return isinstance(choice, Path | str) and str(choice).lower() in PUBLISHED_LAYOUTS
