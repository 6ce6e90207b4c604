"""Every key of a recipe, with its kind, unit and limits, read from the effects' own settings."""

import math
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel

from corruptions.assets.library import AssetLibrary
from corruptions.core.records import at, level_lists
from corruptions.core.validation import KeyPath
from corruptions.effects.registry import effect_class
from corruptions.generation.recipe import Recipe, leaves
from corruptions.generation.recipe_files import effect_defaults
from corruptions.generation.renderer import Renderer

_NOT_SETTINGS = ("format_version", "name", "layout", "effects")
_JUST_INSIDE = 0.001  # Of a bound that is itself excluded.
# By the last word of a key's name.
_UNITS = {"px": "px", "m": "m", "cm": "cm", "mm": "mm", "deg": "°", "k": "K", "stops": "stops"}
_UNITS |= {"lux": "lux", "ms": "ms", "kmh": "km/h"}

Schema = dict[str, Any]


@dataclass(frozen=True)
class Key:
    path: KeyPath
    value: Any
    kind: Literal["number", "range", "levels", "choice", "names", "text"]
    lowest: float = -math.inf  # Of each of its numbers.
    highest: float = math.inf
    whole: bool = False
    choices: tuple[Any, ...] = ()

    @property
    def unit(self) -> str | None:
        return "m/s" if self.path[-1].endswith("_m_per_s") else _UNITS.get(self.path[-1].rpartition("_")[2])

    @property
    def numbers(self) -> list[float]:
        return self.value if isinstance(self.value, list) else [] if self.value is None else [self.value]

    @property
    def last_step(self) -> int:
        """The last level at which a list of levels changes."""
        return max((n for n in range(1, len(self.value)) if self.value[n] != self.value[n - 1]), default=0)

    def named(self, value: Any) -> Any:
        """Names as people type them: one alone or with commas between, and in any letter case."""
        names = value.split(",") if isinstance(value, str) else value
        if not isinstance(names, list):
            return value
        spelt = {str(choice).lower(): choice for choice in self.choices}
        return [spelt.get(str(name).strip().lower(), str(name).strip()) for name in names]

    def picked(self, name: str) -> list[str]:
        """The names after a click on one. Where all are chosen, that singles it out."""
        if len(self.choices) > 2 and set(self.value) >= set(self.choices):
            return [name]
        return [own for own in self.value if own != name] if name in self.value else [*self.value, name]

    def moved(self, level: int, value: float, last_level: int) -> list[float]:
        """A list of levels with one value changed. A ladder stays one: it pushes its neighbours along."""
        count = max(len(self.value), min(level + 1, last_level) + 1)
        values = [at(self.value, own) for own in range(count)]
        if len(set(values)) > 1 and values in (sorted(values), sorted(values, reverse=True)):
            below, above = (min, max) if values[0] < values[-1] else (max, min)
            values[1:level] = [below(own, value) for own in values[1:level]]
            values[level:] = [above(own, value) for own in values[level:]]
        values[level] = value
        return values

    def continued(self, place: float, last_level: int) -> float:
        """A list of levels at any severity. Past `last_level`, the last step goes on within the limits."""
        value, before, beyond = at(self.value, place), at(self.value, last_level - 1), place - last_level
        if beyond > 0 and 0 < value < before:  # Such as a distance, which must not reach 0.
            value *= (value / before) ** beyond
        elif beyond > 0:
            value += (value - before) * beyond
        if beyond > 0 or place % 1:
            value = min(max(float(f"{value:.4g}"), self.lowest), self.highest)
        return round(value) if self.whole else value


@cache
def _schema(model: type[BaseModel]) -> Schema:
    return model.model_json_schema()


def _plain(schema: Schema, definitions: Schema) -> Schema:
    """Without a reference, and without the choice of null."""
    options = [option for option in schema.get("anyOf", [schema]) if option.get("type") != "null"]
    if len(options) != 1:
        return {}
    return definitions[options[0]["$ref"].rpartition("/")[2]] if "$ref" in options[0] else options[0]


def _numeric(path: KeyPath, value: Any, kind: Any, schema: Schema) -> Key:
    whole = schema["type"] == "integer"
    inside = 1 if whole else _JUST_INSIDE
    lowest = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf) + inside)
    highest = schema.get("maximum", schema.get("exclusiveMaximum", math.inf) - inside)
    return Key(path, value, kind, lowest, highest, whole)


def _keys(path: KeyPath, value: Any, schema: Schema, root: Schema, levels: set[KeyPath]) -> Iterator[Key]:
    schema = _plain(schema, root.get("$defs", {}))
    pair = schema.get("prefixItems", ())
    item = pair[0] if pair else schema.get("items", schema)
    if isinstance(value, dict) and value:
        others: Any = schema.get("additionalProperties") or next(
            iter(schema.get("patternProperties", {}).values()), {}
        )
        for key, own in value.items():
            own_schema = schema.get("properties", {}).get(key, others if isinstance(others, dict) else {})
            yield from _keys((*path, key), own, own_schema, root, levels)
    elif choices := (True, False) if schema.get("type") == "boolean" else tuple(schema.get("enum", ())):
        yield Key(path, value, "choice", choices=choices)
    elif schema.get("type") == "array" and item.get("type") == "string" and path[0] != "subsets":
        yield Key(path, value, "names", choices=tuple(item.get("enum", ())))
    elif item.get("type") not in ("number", "integer"):
        yield Key(path, value, "text")
    elif path in levels:
        yield _numeric(path, value, "levels", item)
    else:
        kind = "range" if schema.get("ordered") else "number" if item is schema else "text"
        yield _numeric(path, value, kind, item)


def recipe_keys(recipe: Recipe) -> list[Key]:
    """The effects' keys, and then the recipe's own."""
    data, keys = recipe.as_data(), list[Key]()
    levels = {path for path, _ in level_lists(recipe.effects, ("effects",))}
    for name, settings in recipe.effects.items():
        model: Any = type(settings)
        schema = _schema(model)
        found = (
            _keys(("effects", name), data["effects"][name], schema, schema, levels) if dict(settings) else ()
        )
        # In the order of the effect's defaults, which put the main keys first.
        order = {path: place for place, (path, _) in enumerate(leaves(effect_defaults(name).values))}
        keys += sorted(found, key=lambda key: order.get(key.path, len(order)))
    own = {key: value for key, value in data.items() if key not in _NOT_SETTINGS}
    return [*keys, *_keys((), own, _schema(Recipe), _schema(Recipe), levels)]


def offered_names(key: Key, library: AssetLibrary) -> tuple[str, ...]:
    """What a list of names may hold: its effect's defaults, and the variants that the user's assets add."""
    if key.choices or key.path[0] != "effects":
        return key.choices
    effect, defaults = effect_class(key.path[1]), effect_defaults(key.path[1]).values
    usual = dict(leaves(defaults)).get(key.path) or []
    variants: tuple[str, ...] = ()
    with suppress(ValueError):  # The defaults need not suit these assets.
        settings = effect.settings_type.model_validate(defaults["effects"][key.path[1]])
        variants = effect(settings, library).variants()
    return tuple(dict.fromkeys([*usual, *(variants if set(variants) & set(usual) else ())]))


def level_keys(renderer: Renderer, effects: Container[str]) -> list[Key]:
    """The keys of these effects that change with the level, and that do something."""
    keys = (key for key in recipe_keys(renderer.recipe) if key.kind == "levels" and key.path[1] in effects)
    return [key for key in keys if len(set(key.value)) > 1 and not renderer.need_of(key.path)]
