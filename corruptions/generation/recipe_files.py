"""Recipe files as plain data: finding, parsing, extending and overriding them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from corruptions.core.errors import InputError, suggestion
from corruptions.core.shipped import SHIPPED
from corruptions.core.validation import KeyPath
from corruptions.effects.registry import built_in_effects, effect_class, effect_names
from corruptions.formats.manifest import MANIFEST_NAME
from corruptions.formats.yaml_files import Layer, nested, parsed_layer, read_layer

_DEFAULTS = SHIPPED / "defaults.yaml"


def shipped_recipes() -> dict[str, Path]:
    files = sorted(SHIPPED.glob("*.yaml"), key=lambda path: path.stem)
    return {path.stem: path for path in files if path != _DEFAULTS}


def find_recipe(name: str | Path, beside: Path | None = None) -> Path | None:
    """A shipped recipe by its name, or else a file, relative to the recipe `beside`. None for an effect."""
    shipped = shipped_recipes()
    if str(name).lower() in shipped:
        return shipped[str(name).lower()]
    file = (beside.parent if beside else Path()) / Path(name).expanduser()
    if file.is_file() and (file.suffix.lower() == ".zip" or file.name == MANIFEST_NAME):
        raise InputError(f"{file} is a manifest or bundle, and no recipe; `corruptions generate` rebuilds it")
    for candidate in (file, Path(f"{file}.yaml"), Path(f"{file}.yml")):
        if candidate.is_file() and not (name in effect_names() and beside and candidate.samefile(beside)):
            return candidate
    if name in effect_names():
        return None
    raise InputError(
        f"{f'{beside} extends ' if beside else ''}{str(name)!r}{', which' if beside else ''} is neither a "
        f"file, a shipped recipe ({', '.join(shipped)}) nor a known effect (see --plugin)"
        f"{suggestion(str(name), [*shipped, *effect_names()])}"
    )


def _field_defaults(model: type[BaseModel], path: KeyPath, comments: dict[KeyPath, list[str]]) -> Any:
    values = {}
    for key, info in model.model_fields.items():
        comments[(*path, key)] = [f"# {line}" for line in (info.description or "").splitlines()]
        if isinstance(info.annotation, type) and issubclass(info.annotation, BaseModel):
            values[key] = _field_defaults(info.annotation, (*path, key), comments)
        if not info.is_required():
            values[key] = to_jsonable_python(info.get_default(call_default_factory=True))
    return values


@cache
def base_defaults() -> Layer:
    return read_layer(_DEFAULTS)


@cache
def _built_in_defaults(name: str) -> Layer:
    return read_layer(built_in_effects()[name], ("effects", name))


def effect_defaults(name: str) -> Layer:
    """An effect's section of a recipe, with its comments."""
    if name in built_in_effects():
        return _built_in_defaults(name)
    comments: dict[KeyPath, list[str]] = {}
    values = _field_defaults(effect_class(name).settings_type, ("effects", name), comments)
    return Layer(f"The effect {name}", nested(("effects", name), values), comments, shipped=True)


def effect_recipe(name: str) -> Layer:
    """The recipe that an effect's name stands for: one subset of that name."""
    return Layer(name, {"name": name, "subsets": {name: {"effects": [name]}}}, shipped=True)


def recipe_layers(name: str | Path) -> list[Layer]:
    """A recipe after its ancestors. One that is reached twice counts once, at its first place."""
    done: set[Path] = set()

    def visit(name: str | Path, heirs: tuple[Path, ...]) -> Iterator[Layer]:
        if (file := find_recipe(name, heirs[-1] if heirs else None)) is None:
            yield effect_recipe(str(name))
            return
        if any(map(file.samefile, heirs)):
            raise InputError(f"{file} extends itself, directly or through another recipe")
        if file.resolve() in done:
            return
        layer = read_layer(file)
        parents = layer.values.pop("extends", None) or []
        for parent in parents if isinstance(parents, list) else [parents]:
            yield from visit(str(parent), (*heirs, file))
        layer.values.setdefault("name", file.stem)
        if heirs:  # These describe one file, and are not inherited.
            layer.values.pop("description", None)
            del layer.values["name"]
        done.add(file.resolve())
        yield replace(layer, inherited=bool(heirs))

    return list(visit(name, ()))


def override_layer(assignment: str) -> Layer:
    """The layer of one `key.path=value`, whose value is YAML."""
    key, equals, text = assignment.partition("=")
    origin, path = f"--set {assignment}", tuple(part.strip().lower() for part in key.split("."))
    if not (equals and all(path) and text.strip()):
        raise InputError(f"{origin}: write KEY=VALUE, such as --set seed=7")
    return parsed_layer(origin, text, path)


def merged(base: Any, change: Any, origin: str, path: KeyPath = ()) -> Any:
    """`change` laid over `base`.

    Mappings merge, and null drops an inherited mapping. A list is replaced whole, or by position where
    `change` is a mapping such as {3: 50}.
    """
    if isinstance(base, list) and isinstance(change, dict):
        items = {str(i): item for i, item in enumerate(base)}
        if stray := sorted(change.keys() - items.keys()):
            raise InputError(
                f"{origin}: {'.'.join(path)} is a list with positions 0 to {len(base) - 1}, not {stray[0]!r}"
            )
        return list(merged(items, change, origin, path).values())
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    result = dict(base)
    for key, value in change.items():
        if value is None and isinstance(base.get(key), dict):
            if path:  # At the top, it is only a heading with nothing under it.
                del result[key]
        else:
            result[key] = merged(base.get(key), value, origin, (*path, key))
    return result
