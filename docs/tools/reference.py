"""Write the reference of recipe keys, options and the library: `python docs/tools/reference.py`."""

import runpy
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import typer

from corruptions import load_recipe
from corruptions.commands import build_app
from corruptions.core.validation import KeyPath
from corruptions.effects.registry import built_in_effects
from corruptions.formats.yaml_files import Layer
from corruptions.generation.recipe_files import base_defaults, effect_defaults, recipe_layers, shipped_recipes
from corruptions.generation.recipe_text import inline_yaml

FOLDER = Path(__file__).parents[1] / "reference"
LIBRARY = runpy.run_path(str(Path(__file__).with_name("library.py")))
_NOTE = (
    "<!-- Written by docs/tools/reference.py. Change the code's comments and help texts, not this page. -->"
)
_LONGEST_DEFAULT = 60


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|").replace("<", "&lt;")


def _table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [list(headings), ["---" for _ in headings], *rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _keys(layer: Layer, values: dict[str, Any], path: KeyPath, root: int) -> Iterator[tuple[str, str, str]]:
    """A row for each key with a comment. A group whose keys have none is one row."""
    for key, value in values.items():
        here = (*path, key)
        comment = " ".join(line.lstrip("# ") for line in layer.comments.get(here, []))
        if isinstance(value, dict) and any(layer.comments.get((*here, inner)) for inner in value):
            yield from _keys(layer, value, here, root)
        else:
            default = inline_yaml(value)
            shown = f"`{default}`" if len(default) <= _LONGEST_DEFAULT else "See `recipes`"
            yield f"`{'.'.join(here[root:])}`", shown, comment


def _recipe_sections() -> Iterator[str]:
    yield "# Recipes and their keys"
    yield "To see a recipe with every key, its value and its comment:"
    yield "```sh\ncorruptions recipes synrain\n```"
    described = ((f"`{name}`", recipe_layers(name)[-1].values["description"]) for name in shipped_recipes())
    yield _table(("Recipe", "Makes"), described)
    yield (
        "A pair is a range, from which each frame draws. Keys under `levels` have a value for each severity "
        "from 0. Pixels are those of a 2048x1024 frame. "
        "[Severities](../severities.md) says how to change keys."
    )
    yield "## Every recipe"
    common = {
        key: value for key, value in load_recipe("bravo").as_data().items() if key in base_defaults().values
    }
    yield _table(("Key", "Default", "Meaning"), _keys(base_defaults(), common, (), 0))
    listed: dict[tuple[str, str, str], str] = {}
    for name in sorted(built_in_effects(), key=lambda name: name == "controls"):
        layer = effect_defaults(name)
        rows = list(_keys(layer, load_recipe(name).as_data()["effects"][name], ("effects", name), 2))
        yield f"## effects.{name}"
        yield _table(("Key", "Default", "Meaning"), (row for row in rows if row not in listed))
        for other in dict.fromkeys(listed[row] for row in rows if row in listed):
            yield f"As in {other}: {', '.join(row[0] for row in rows if listed.get(row) == other)}."
        listed = dict.fromkeys(rows, name) | listed


def commands(group: Any = None, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every command that runs, by its full name."""
    for name, command in (group or typer.main.get_command(build_app())).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def _option(parameter: Any) -> tuple[str, str]:
    is_option = parameter.param_type_name == "option"
    name = ", ".join([*parameter.opts, *parameter.secondary_opts]) if is_option else parameter.name.upper()
    default = parameter.show_default if isinstance(parameter.show_default, str) else parameter.default
    stated = "" if default is None or isinstance(default, bool) else f" Default: {default}."
    choices = ", ".join(f"`{choice}`" for choice in parameter.type_descriptor.choices or ())
    return f"`{name}`", f"{parameter.help or ''}{f' One of {choices}.' if choices else ''}{stated}"


def _command_sections() -> Iterator[str]:
    options = {name: [_option(p) for p in command.params] for name, command in commands()}
    uses = Counter(row for rows in options.values() for row in rows if row[0].startswith("`-"))
    shared: dict[str, tuple[str, str]] = {}
    for row, count in uses.most_common():
        if count > 1:
            shared.setdefault(row[0], row)
    yield "# Commands and their options"
    yield "To see a command's options and an example:"
    yield "```sh\ncorruptions generate --help\n```"
    yield (
        "The exit status is 0 when done, 1 when a check found faults, and 2 for bad input or usage. Progress "
        "goes to standard error, and results to standard output."
    )
    yield "## Shared options"
    yield _table(("Option", "Meaning"), sorted(shared.values()))
    for name, command in commands():
        yield f"## {name}"
        yield " ".join(command.help.partition("\n\n")[0].split())
        if own := [row for row in options[name] if row not in shared.values()]:
            yield _table(("Option", "Meaning"), own)
        if common := [row[0] for row in options[name] if row in shared.values()]:
            yield f"Shared: {', '.join(common)}."


def pages() -> dict[Path, str]:
    sections = {
        "recipes.md": _recipe_sections(),
        "commands.md": _command_sections(),
        "library.md": LIBRARY["sections"](),
    }
    return {FOLDER / name: "\n\n".join([_NOTE, *parts]) + "\n" for name, parts in sections.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
