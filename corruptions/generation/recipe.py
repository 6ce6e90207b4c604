"""A validated recipe: which subsets to make, with which effects and settings."""

import importlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, Field, ValidationError
from pydantic_core import ErrorDetails

from corruptions.core.camera import Camera
from corruptions.core.errors import InputError, refuse_all, suggestion
from corruptions.core.records import MAX_SEVERITY, Record
from corruptions.effects.base import Effect
from corruptions.formats.bravo import NamingKind, Scoring
from corruptions.formats.cityscapes import Extra
from corruptions.formats.manifest import SubsetName
from corruptions.generation.recipe_files import (
    KeyPath,
    Layer,
    default_layers,
    file_layers,
    find_recipe,
    merged,
    override_layer,
    shipped_effects,
)

REFERENCE_SCENES = 500  # Cityscapes val.
_RESERVED_NAMES = ("semantic", "ood")  # Their `<subset>_hmean` keys would clash with the overall means.

_Pixels = Annotated[float, Field(ge=0, le=100_000)]
_OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


def effect_class(name: str) -> type[Effect[Any, Any]]:
    if name not in shipped_effects():
        raise InputError(f"There is no effect {name!r}{suggestion(name, shipped_effects())}")
    return importlib.import_module(f"corruptions.effects.{name}").EFFECT


class CameraSettings(Record):
    fx_px: Annotated[float, Field(ge=100, le=100_000)]
    fy_px: Annotated[float, Field(ge=100, le=100_000)]
    u0_px: _Pixels
    v0_px: _Pixels
    horizon_row_px: Annotated[float, Field(ge=0, le=1000)]
    height_m: Annotated[float, Field(ge=0.1, le=20)]

    def camera(self) -> Camera:
        return Camera(
            fx=self.fx_px,
            fy=self.fy_px,
            u0=self.u0_px,
            v0=self.v0_px,
            horizon_v=self.horizon_row_px,
            height_m=self.height_m,
        )


class SubsetSettings(Record):
    effects: Annotated[tuple[str, ...], _OneOrMany, Field(min_length=1, max_length=8)]
    frames_per_500_scenes: Annotated[int, Field(ge=1, le=500_000)] = REFERENCE_SCENES
    scoring: Scoring | None = None  # By default, what the effects call for.

    @property
    def naming(self) -> NamingKind:
        return "object" if any(effect_class(name).naming == "object" for name in self.effects) else "scene"

    @property
    def scored_as(self) -> Scoring:
        kinds = {effect_class(name).scoring for name in self.effects}
        return self.scoring or (kinds.pop() if len(kinds) == 1 else "both")

    def frame_count(self, scene_count: int) -> int:
        return -(-self.frames_per_500_scenes * scene_count // REFERENCE_SCENES)


class Recipe(Record):
    """Get one from `load_recipe`."""

    format_version: Literal[1]
    name: Annotated[str, Field(coerce_numbers_to_str=True)]
    description: Annotated[
        str, BeforeValidator(lambda text: text or ""), Field(coerce_numbers_to_str=True)
    ] = ""
    seed: Annotated[int, Field(ge=0, lt=1 << 53)]
    severity: Annotated[float, Field(ge=0, le=MAX_SEVERITY)]
    extra_inputs: Annotated[tuple[Extra, ...], _OneOrMany]
    camera: CameraSettings
    subsets: dict[SubsetName, SubsetSettings]
    effects: dict[str, Any]  # The settings record of each effect that a subset uses.

    def as_data(self) -> dict[str, Any]:
        """Plain JSON values, complete without any other file."""
        data = self.model_dump(mode="json", exclude={"effects"})
        for name, subset in self.subsets.items():
            data["subsets"][name]["scoring"] = subset.scored_as
        return data | {
            "effects": {name: value.model_dump(mode="json") for name, value in self.effects.items()}
        }


@dataclass(frozen=True)
class _Problem:
    path: KeyPath
    text: str


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and not get_args(annotation) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _keys_at(model: type[BaseModel], path: KeyPath) -> list[str]:
    """The keys of the record at `path`. Steps that name no field are list positions or chosen names."""
    for key in path:
        if key in model.model_fields:
            model = next(_models_in(model.model_fields[key].annotation), model)
    return list(model.model_fields)


def _unknown_key(key: str, valid: list[str]) -> str:
    return f"is not a known key{suggestion(key, valid) or '; the keys here are ' + ', '.join(valid)}"


def _explained(model: type[BaseModel], error: ErrorDetails, under: KeyPath) -> _Problem:
    path = tuple(str(part) for part in error["loc"] if part != "[key]")
    if error["type"] == "extra_forbidden":
        valid = _keys_at(model, path[:-1]) + ["extends"] * (len(under + path) == 1)
        text = _unknown_key(path[-1], valid)
    elif error["type"] == "missing":
        text = "is missing"
    elif error["type"] == "string_pattern_mismatch":
        text = "is not a usable name; begin with a letter, and use only letters, digits, '-' and '_'"
    else:
        reason = error["msg"].removeprefix("Value error, ")
        found = "" if isinstance(error["input"], dict) else f"is {repr(error['input'])[:80]}; "
        text = f"{found or 'is wrong: '}{reason[0].lower()}{reason[1:]}"
    return _Problem(under + path, text)


def _validated(model: type[BaseModel], values: Any, under: KeyPath, problems: list[_Problem]) -> Any:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        details = error.errors()
        failed = [detail["loc"] for detail in details]
        problems.extend(
            _explained(model, detail, under)
            for detail in details
            # A list whose item failed is reported as too short as well.
            if not (detail["type"] == "too_short" and any(loc[:-1] == detail["loc"] for loc in failed))
        )
        return None


def _subset_problems(name: str, subset: SubsetSettings) -> Iterator[_Problem]:
    known, path = list(shipped_effects()), ("subsets", name)
    if name in _RESERVED_NAMES:
        yield _Problem(path, "is a name that the scores use; choose another")
    if unknown := [effect for effect in subset.effects if effect not in known]:
        advice = suggestion(unknown[0], known) or f"; the effects are {', '.join(known)}"
        yield _Problem((*path, "effects"), f"names no effect {unknown[0]!r}{advice}")
    elif subset.naming == "scene" and subset.frames_per_500_scenes > REFERENCE_SCENES:
        text = f"is {subset.frames_per_500_scenes}; frames are named after their scene, so the most is 500"
        yield _Problem((*path, "frames_per_500_scenes"), text)


def _sets(values: Any, path: KeyPath) -> bool:
    if not path or not isinstance(values, dict):
        return True
    return path[0] in values and _sets(values[path[0]], path[1:])


def recipe_from_data(data: dict[str, Any], origin: str, layers: Sequence[Layer] = ()) -> Recipe:
    """Validate complete values, listing every problem. `layers` tell which file to blame for each."""
    problems: list[_Problem] = []
    recipe: Recipe | None = _validated(Recipe, data, (), problems)
    if recipe and not recipe.subsets:
        problems.append(_Problem(("subsets",), "is empty; add one, or begin with 'extends: bravo'"))
    subsets = recipe.subsets if recipe else {}
    for name, subset in subsets.items():
        problems.extend(_subset_problems(name, subset))
    used = sorted({name for subset in subsets.values() for name in subset.effects} & shipped_effects().keys())
    sections = data["effects"] if isinstance(data.get("effects"), dict) else {}
    changed = [name for name in sections if any(_sets(layer.values, ("effects", name)) for layer in layers)]
    settings = {}
    for name in dict.fromkeys(used + changed):
        if name in shipped_effects():
            model = effect_class(name).settings_type
            settings[name] = _validated(model, sections.get(name), ("effects", name), problems)
        else:
            problems.append(_Problem(("effects", name), _unknown_key(name, list(shipped_effects()))))

    def blamed(path: KeyPath) -> str:
        return next((layer.origin for layer in reversed(layers) if _sets(layer.values, path)), origin)

    refuse_all(
        "The recipe cannot be used:", [f"{blamed(p.path)}: {'.'.join(p.path)} {p.text}" for p in problems]
    )
    assert recipe is not None
    return recipe.model_copy(
        update={
            "effects": {name: settings[name] for name in used},
            "extra_inputs": tuple(sorted(set(recipe.extra_inputs))),
        }
    )


def load_recipe(name: str | Path, overrides: Iterable[str] = (), *, seed: int | None = None) -> Recipe:
    """A shipped recipe by name, or a YAML file, resolved and validated.

    Each override is `key.path=value`, as `--set` takes it.
    """
    file = find_recipe(name)
    overrides = [*overrides, *([] if seed is None else [f"seed={seed}"])]
    layers = file_layers(file) + [override_layer(assignment) for assignment in overrides]
    data: dict[str, Any] = {"name": file.stem}
    for layer in default_layers() + layers:
        data = merged(data, layer.values, layer.origin)
    return recipe_from_data(data, str(file), layers)
