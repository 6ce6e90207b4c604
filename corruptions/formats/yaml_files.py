"""The YAML that users write: recipes and layouts, with their comments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, ClassVar

import yaml

from corruptions.core.errors import InputError
from corruptions.core.shipped import SHIPPED
from corruptions.core.validation import KeyPath

MAX_RECIPE_BYTES = 1 << 20
_MAX_VALUES = 100_000  # Aliases can make a small file expand without end.

_TAG = "tag:yaml.org,2002:"


@dataclass(frozen=True)
class Layer:
    """What one file or one `--set` says."""

    origin: str
    values: dict[str, Any]
    comments: dict[KeyPath, list[str]] = field(default_factory=dict)  # The lines directly above each key.
    shipped: bool = False  # Not the user's own choice: shipped, an effect's defaults, or a manifest's.
    inherited: bool = False


class _Loader(yaml.SafeLoader):
    """Reads values as people mean them. YAML 1.1 takes 1e-3 for text, 010 for eight and no for false."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]


for _tag, _pattern in {
    "null": r"(?i)(~|null|)$",
    "int": r"[-+]?[0-9]{1,30}$",
    "float": r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$",
    "merge": r"<<$",
}.items():
    _Loader.add_implicit_resolver(_TAG + _tag, re.compile(_pattern), None)
_Loader.add_constructor(_TAG + "int", lambda _, node: int(node.value))


def _key_lines(node: yaml.Node, path: KeyPath, origin: str) -> Iterator[tuple[KeyPath, int | None]]:
    """Each value's path, with its key's line if it begins one. Keys become small letters on the way."""
    if isinstance(node, yaml.SequenceNode):
        for i, item in enumerate(node.value):
            yield (*path, str(i)), None
            yield from _key_lines(item, (*path, str(i)), origin)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            key.value, line = str(key.value).strip().lower(), key.start_mark.line
            key.tag = _TAG + ("merge" if key.value == "<<" else "str")
            if key.value in seen:
                where = ".".join((*path, key.value))
                raise InputError(f"{origin}, line {line + 1}: {where} is given twice; keep one")
            seen.add(key.value)
            yield (*path, key.value), None if node.flow_style else line
            yield from _key_lines(value, (*path, key.value), origin)


def parsed_layer(origin: str, text: str, under: KeyPath = ()) -> Layer:
    """YAML text as the value of the key `under`, with the comments above its keys."""
    try:
        loader = _Loader(text.replace("\N{NO-BREAK SPACE}", " "))  # As copying from a web page leaves them.
        root = loader.get_single_node() or yaml.ScalarNode(_TAG + "null", "")
        keys = list(islice(_key_lines(root, under, origin), _MAX_VALUES + 1))
        if len(keys) > _MAX_VALUES:
            raise InputError(f"{origin} expands to more than the limit of {_MAX_VALUES:,} values")
        values = loader.construct_document(root)
    except InputError:
        raise
    except (yaml.YAMLError, ValueError) as error:
        reason = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise InputError(f"{origin} is not valid YAML: {reason}") from error
    except RecursionError as error:
        raise InputError(f"{origin} is nested too deeply to be a recipe") from error
    lines = [line.strip() for line in text.splitlines()]

    def comment_above(line: int) -> list[str]:
        return [lines[i] for i in takewhile(lambda i: lines[i].startswith("#"), reversed(range(line)))][::-1]

    comments = {path: comment_above(line) for path, line in keys if line is not None}
    return Layer(origin, nested(under, values), comments)


def nested(path: KeyPath, value: Any) -> Any:
    for key in reversed(path):
        value = {key: value}
    return value


def read_layer(file: Path, under: KeyPath = ()) -> Layer:
    with file.open("rb") as stream:
        content = stream.read(MAX_RECIPE_BYTES + 1)
    if len(content) > MAX_RECIPE_BYTES:
        raise InputError(f"{file} is larger than the limit of 1 MiB for a recipe or layout")
    try:
        layer = parsed_layer(str(file), content.decode("utf-8-sig"), under)
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not UTF-8 text; save it as UTF-8") from error
    if not isinstance(layer.values, dict):
        raise InputError(f"{file} holds no keys; write lines such as 'extends: bravo' or 'images: ...'")
    return replace(layer, shipped=file.is_relative_to(SHIPPED))
