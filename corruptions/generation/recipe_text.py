"""A resolved recipe as YAML for people to read and edit."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from corruptions.core.validation import KeyPath
from corruptions.formats.yaml_files import Layer
from corruptions.generation.recipe import load_recipe
from corruptions.generation.recipe_files import base_defaults, effect_defaults, recipe_layers


def inline_yaml(value: Any) -> str:
    """A value on one line, as a recipe or `--set` takes it."""
    if isinstance(value, list):
        return f"[{', '.join(map(inline_yaml, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{inline_yaml(key)}: {inline_yaml(item)}' for key, item in value.items())}}}"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if (
        isinstance(value, str)
        and re.fullmatch(r"[A-Za-z][\w -]*\w", value)
        and yaml.safe_load(value) == value
    ):
        return value
    return json.dumps(value, ensure_ascii=False)


def _lines(data: dict[str, Any], comments: dict[KeyPath, list[str]], path: KeyPath) -> Iterator[str]:
    indent = "  " * len(path)
    for key, value in data.items():
        yield from (indent + line for line in comments.get((*path, key), []))
        if isinstance(value, dict) and value:
            yield f"{indent}{inline_yaml(key)}:"
            yield from _lines(value, comments, (*path, key))
        else:
            yield f"{indent}{inline_yaml(key)}: {inline_yaml(value)}"


def key_comments(layers: Iterable[Layer], effects: Iterable[str]) -> dict[KeyPath, list[str]]:
    """Each key's comment lines, from the file that introduced it."""
    comments: dict[KeyPath, list[str]] = {}
    for layer in reversed([base_defaults(), *map(effect_defaults, effects), *layers]):
        comments |= {path: lines for path, lines in layer.comments.items() if lines}
    return comments


def commented_yaml(data: dict[str, Any], comments: dict[KeyPath, list[str]]) -> str:
    return "\n".join(_lines(data, comments, ())) + "\n"


def recipe_text(name: str | Path, overrides: list[str] | None = None) -> str:
    """Every key of a recipe, inherited ones too, each under its comment."""
    data = load_recipe(name, overrides or ()).as_data()
    del data["name"]  # A saved copy takes its own file's name.
    return commented_yaml(data, key_comments(recipe_layers(name), data["effects"]))
