"""A recipe that is being changed, and the short file that says how."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from corruptions.core.errors import InputError
from corruptions.core.shipped import SHIPPED
from corruptions.core.validation import KeyPath
from corruptions.formats.yaml_files import Layer, nested
from corruptions.generation.recipe import Recipe, effect_data, leaves, resolved
from corruptions.generation.recipe_files import find_recipe, override_layer, recipe_layers
from corruptions.generation.recipe_text import commented_yaml, key_comments


def _difference(old: Any, new: Any) -> Any:
    """What `merged` must lay over `old` to give `new`."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    changed = {key: _difference(old.get(key), value) for key, value in new.items() if old.get(key) != value}
    return dict.fromkeys(key for key in old if key not in new) | changed


@dataclass(frozen=True)
class Draft:
    """A recipe's name or file, under `--set` and then under edits."""

    file: Path | None  # None for an effect's name.
    base: tuple[Layer, ...]
    overrides: tuple[Layer, ...]
    edits: Mapping[KeyPath, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str | Path, overrides: Iterable[str] = (), seed: int | None = None) -> "Draft":
        base = tuple(replace(layer, inherited=True) for layer in recipe_layers(name))
        resolved(base)  # The new recipe extends this one, which must therefore be valid by itself.
        edits: dict[KeyPath, Any] = {} if seed is None else {("seed",): seed}
        overrides = [overrides] if isinstance(overrides, str) else overrides
        return cls(find_recipe(name), base, tuple(map(override_layer, overrides)), edits)

    def edited(self, edits: Mapping[KeyPath, Any]) -> "Draft":
        return replace(self, edits={**self.edits, **edits})

    @cached_property
    def recipe(self) -> Recipe:
        edits = (Layer("", nested(path, value)) for path, value in self.edits.items())
        return resolved([*self.base, *self.overrides, *edits])

    @cached_property
    def comments(self) -> dict[KeyPath, list[str]]:
        """Without the claim of where the levels end, since a draft may add some."""
        return {
            path: [re.sub(r"(severity|severities) (from )?0 to \d+", r"\1 from 0", line) for line in lines]
            for path, lines in key_comments(self.base, self.recipe.effects).items()
        }

    def without(self, paths: Iterable[KeyPath]) -> "Draft":
        """With these keys as they are shipped, whether an edit, `--set` or the extended file changed them."""
        paths = set(paths)
        draft = replace(self, edits={path: value for path, value in self.edits.items() if path not in paths})
        shipped = [layer for layer in self.base if layer.shipped]
        resets = {}
        for path in paths & draft.recipe.changed_keys.keys():
            if path[0] == "effects":
                value: Any = effect_data(path[1], shipped)
                depth = 2
                while value is not None and depth < len(path):  # Null drops a mapping that the user added.
                    value, depth = value.get(path[depth]), depth + 1
                resets[path[:depth]] = value
        return draft.edited(resets)

    def changes(self) -> dict[str, Any]:
        """The keys that differ from the recipe that was named."""
        new = self.recipe.as_data()
        old = (named := resolved(self.base)).as_data()
        for path in self.recipe.changed_keys.keys() - named.changed_keys.keys():
            if path[0] == "camera":  # A layout may have another value.
                del old["camera"][path[1]]
        old["effects"] = {name: effect_data(name, self.base) for name in new["effects"]}
        return _difference(old, new)

    def check_out(self, out: Path) -> None:
        """Refuse a place from which the short file could not be read back."""
        if out.suffix.lower() not in (".yaml", ".yml"):
            raise InputError(f"{out} does not end in .yaml; the result is a recipe")
        if any(out.resolve() == Path(layer.origin).resolve() for layer in self.base):
            raise InputError(f"{out} is a recipe that the new one extends; give another file to --out")

    def parent_name(self, out: Path) -> str | None:
        """What a recipe at `out` writes after `extends`."""
        if self.file is None or self.file.parent == SHIPPED:
            return self.file.stem if self.file else None
        parent = Path(os.path.relpath(self.file.resolve(), out.resolve().parent)).as_posix()
        return parent if Path(parent).suffix else f"./{parent}"

    def text(self, out: Path, heading: Iterable[str], *, renumbered: bool = False) -> str:
        """The short recipe, to be saved as `out`, under some lines of comment.

        If its levels are `renumbered`, comments that name a level say that they mean an old one.
        """
        if self.file is None:
            data = self.changes() | {"subsets": self.recipe.as_data()["subsets"]}
        else:
            data = {"extends": self.parent_name(out)} | self.changes()
        # The comment of a group, or of the severity, may speak of keys and levels that are not here.
        paths = (path for path, _ in leaves(data) if path not in (("extends",), ("severity",)))
        comments = {path: self.comments.get(path, []) for path in paths}
        for path, lines in comments.items() if renumbered else ():
            comments[path] = [re.sub(r"(?i)\b(levels?) (\d)", r"old \1 \2", line) for line in lines]
        top = "".join(f"# {line}".rstrip() + "\n" for line in heading)
        return f"{top}\n{commented_yaml(data, comments)}"
