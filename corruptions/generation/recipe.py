"""A validated recipe: which subsets to make, with which effects and settings."""

import operator
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PrivateAttr

from corruptions.core.errors import InputError, refuse_all
from corruptions.core.records import Record, level_lists
from corruptions.core.validation import KeyPath, Problem, validated
from corruptions.effects.registry import (
    effect_class,
    effect_names,
    missing_effect_advice,
    packed_effects,
    unpack_effects,
)
from corruptions.formats.bravo import NamingKind, Scoring
from corruptions.formats.cameras import CITYSCAPES_CAMERA, CameraSettings
from corruptions.formats.manifest import SubsetName
from corruptions.formats.scene_files import Extra, SceneFiles
from corruptions.formats.source_layouts import SourceLayout
from corruptions.formats.yaml_files import Layer
from corruptions.generation.recipe_files import (
    base_defaults,
    effect_defaults,
    merged,
    override_layer,
    recipe_layers,
)

REFERENCE_SCENES = 500  # Cityscapes val.
_USUAL_LAST_LEVEL = 5
_RESERVED_NAMES = ("semantic", "ood")  # Their `<subset>_hmean` keys would clash with the overall means.

_OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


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
    """Which `subsets` to make, with the settings of their `effects`. Get one from `load_recipe`.

    `format_version`, `name`, `description`, `seed`, `severity`, `extra_inputs`, `camera` and `layout` are the
    other keys of a recipe's file.
    """

    format_version: Literal[1]
    name: Annotated[str, Field(coerce_numbers_to_str=True)]
    description: Annotated[
        str, BeforeValidator(lambda text: text or ""), Field(coerce_numbers_to_str=True)
    ] = ""
    seed: Annotated[int, Field(ge=0, lt=1 << 64)]
    severity: Annotated[float, Field(ge=0)]
    extra_inputs: Annotated[tuple[Extra, ...], _OneOrMany]
    camera: CameraSettings
    layout: SourceLayout | None = None  # Where the scenes lie, unless they are Cityscapes'.
    subsets: dict[SubsetName, SubsetSettings]
    effects: dict[str, Any]  # The settings record of each effect that a subset uses.
    _changed: dict[KeyPath, str] = PrivateAttr(default_factory=dict)

    @property
    def last_level(self) -> int:
        """The highest severity: the end of the longest list of levels, or 5 if no key has such a list."""
        longest = max((len(values) for _, values in level_lists(self.effects)), default=1)
        return longest - 1 or _USUAL_LAST_LEVEL

    @property
    def whole_levels(self) -> tuple[float, ...]:
        """The severities 0, 1 and so on, to the last level."""
        return tuple(map(float, range(self.last_level + 1)))

    def checked_severity(self, severity: float | None = None) -> float:
        """A `severity`, by default the recipe's, to four decimals, so that its folder's name is exact."""
        severity = self.severity if severity is None else severity
        if not 0 <= severity <= self.last_level:
            raise InputError(
                f"The severity is {severity:g}; in {self.name} it must be from 0 to {self.last_level}"
            )
        return abs(round(float(severity), 4))

    def inputs_of(self, files: SceneFiles) -> tuple[Extra, ...]:
        """What is read of a scene's `files` beside its image and labels."""
        wanted = "instances" in files.members and any(effect_class(e).wants_instances for e in self.effects)
        return (*self.extra_inputs, "instances") if wanted else self.extra_inputs

    def with_seed(self, seed: int) -> "Recipe":
        """This recipe with another `seed`."""
        return self.model_copy(update={"seed": _checked_seed(seed)})

    def as_stored(self) -> "Recipe":
        """As a manifest gives it back: none of its keys counts as changed."""
        recipe = self.model_copy()
        recipe._changed = {}
        return recipe

    @property
    def changed_keys(self) -> dict[KeyPath, str]:
        """The effects' and camera's keys that the user's files or `--set` changed, and where each was."""
        return self._changed

    def __reduce__(self) -> tuple[Any, ...]:
        """As plain data, since the settings' classes may be unknown to the process that receives it."""
        return _unpickled, (packed_effects(self.effects), self.as_data())

    def as_data(self) -> dict[str, Any]:
        """The recipe as plain JSON values, complete without any other file."""
        data = self.model_dump(mode="json", exclude={"effects"} if self.layout else {"effects", "layout"})
        for name, subset in self.subsets.items():
            data["subsets"][name]["scoring"] = subset.scored_as
        return data | {
            "effects": {name: value.model_dump(mode="json") for name, value in self.effects.items()}
        }


def _unpickled(effects: dict[str, Any], data: dict[str, Any]) -> Recipe:
    unpack_effects(effects)
    return recipe_from_data(data, "The recipe")


def _checked_seed(seed: int) -> int:
    if not (hasattr(seed, "__index__") and 0 <= operator.index(seed) < 1 << 64):
        raise InputError(f"The seed is {seed!r}; it must be a whole number from 0 to 2**64 - 1")
    return operator.index(seed)


def _subset_problems(name: str, subset: SubsetSettings) -> Iterator[Problem]:
    known, path = effect_names(), ("subsets", name)
    if name in _RESERVED_NAMES:
        yield Problem(path, "is a name that the scores use; choose another")
    if unknown := [effect for effect in subset.effects if effect not in known]:
        advice = missing_effect_advice(unknown[0])
        yield Problem((*path, "effects"), f"names no effect {unknown[0]!r}{advice}")
    elif subset.naming == "scene" and subset.frames_per_500_scenes > REFERENCE_SCENES:
        text = f"is {subset.frames_per_500_scenes}; frames are named after their scene, so the most is 500"
        yield Problem((*path, "frames_per_500_scenes"), text)


def _sets(values: Any, path: KeyPath) -> bool:
    if not path or not isinstance(values, dict):
        return True
    return path[0] in values and _sets(values[path[0]], path[1:])


def leaves(values: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    if not isinstance(values, dict):
        yield path, values
        return
    for key, value in values.items():
        yield from leaves(value, (*path, key))


def _section(name: str, layers: Iterable[Layer]) -> Any:
    """An effect's settings as plain data: its defaults, under what the layers say."""
    section = effect_defaults(name).values["effects"][name]
    for layer in layers:
        if isinstance(sections := layer.values.get("effects"), dict) and sections.get(name) is not None:
            section = merged(section, sections[name], layer.origin, ("effects", name))
    return section


def _settings(name: str, layers: Iterable[Layer], problems: list[Problem]) -> Any:
    section = _section(name, layers)
    return validated(effect_class(name).settings_type, section, ("effects", name), problems)


def _changes(name: str, settings: Record, given: Iterable[Layer]) -> list[KeyPath]:
    """The keys in which an effect's settings differ from what the layers `given` make of them.

    A list of levels that is only cut short does not count: that lowers the last level, even in an idle key.
    """
    old, new = dict(leaves(effect_data(name, given))), leaves(settings.model_dump(mode="json"))
    old |= {path: old[path][: len(values)] for path, values in level_lists(settings) if old.get(path)}
    return [("effects", name, *path) for path, value in new if old.get(path) != value]


def _is_printed(layer: Layer) -> bool:
    return base_defaults().values.keys() <= layer.values.keys()


def _stated_camera(layer: Layer, calibrated: bool) -> Collection[str]:
    """The camera keys that a user's layer sets. Even the default's value counts, since a layout has another.

    A printed recipe sets none, or once it is edited all, because its pixels count in its own size.
    """
    stated: dict[str, Any] = layer.values.get("camera") or {}
    if not _is_printed(layer):
        return stated
    usual = dict(CITYSCAPES_CAMERA)
    own = dict(validated(CameraSettings, usual | stated, (), []) or stated)
    edited = [key for key in own if own[key] != usual.get(key)]
    return usual if edited and not calibrated else edited


def effect_data(name: str, layers: Iterable[Layer]) -> dict[str, Any]:
    """What the layers make of an effect's settings, whether or not a subset uses it. Empty if not valid."""
    settings = _settings(name, layers, [])
    return settings.model_dump(mode="json") if settings else {}


def resolved(layers: Sequence[Layer]) -> Recipe:
    """Lay the layers over the defaults and validate the result, listing every problem with its origin."""

    def blamed(path: KeyPath) -> str:
        return next((layer for layer in reversed(layers) if _sets(layer.values, path)), layers[-1]).origin

    def refuse(problems: Iterable[Problem]) -> None:
        lines = [f"{blamed(problem.path)}: {'.'.join(problem.path)} {problem.text}" for problem in problems]
        refuse_all("The recipe cannot be used:", lines)

    data: dict[str, Any] = base_defaults().values | {"effects": {}}
    named: dict[str, Any] = {}
    for layer in layers:
        values = dict(layer.values)
        if isinstance(values.get("effects"), dict):
            named |= values.pop("effects")
        data = merged(data, values, layer.origin)
    problems: list[Problem] = []
    recipe: Recipe | None = validated(Recipe, data, (), problems)
    if recipe and not recipe.subsets:
        problems.append(Problem(("subsets",), "is empty; add one, or begin with 'extends: bravo'"))
    subsets = recipe.subsets if recipe else {}
    for name, subset in subsets.items():
        problems.extend(_subset_problems(name, subset))
    wanted, known = {name for subset in subsets.values() for name in subset.effects}, set(effect_names())
    problems += [
        Problem(("effects", name), f"is not a known effect{missing_effect_advice(name)}")
        for name in named
        if name not in known | wanted
    ]
    settings = {name: _settings(name, layers, problems) for name in sorted((wanted | set(named)) & known)}
    refuse(problems)
    assert recipe is not None

    inputs = {*recipe.extra_inputs, *(extra for name in wanted for extra in effect_class(name).needs_inputs)}
    used = {name: settings[name] for name in sorted(wanted)}
    recipe = recipe.model_copy(update={"effects": used, "extra_inputs": tuple(sorted(inputs))})
    if not any("severity" in layer.values for layer in layers):
        recipe = recipe.model_copy(update={"severity": min(recipe.severity, float(recipe.last_level))})
    elif recipe.severity > recipe.last_level:
        text = f"is {recipe.severity:g}; it must be from 0 to the last level, {recipe.last_level}"
        problems.append(Problem(("severity",), text))
    # A recipe that is extended, or a printed one, may hold settings for effects whose subsets were dropped.
    inherited = [layer for layer in layers if layer.shipped or layer.inherited or _is_printed(layer)]
    problems += [
        Problem(path, f"does nothing, since no subset has the effect {name}; leave it out")
        for name in sorted(settings.keys() - wanted)
        for path in _changes(name, settings[name], inherited)
    ]
    refuse(problems)
    shipped = [layer for layer in layers if layer.shipped]
    changed = (path for name in used if name in named for path in _changes(name, used[name], shipped))
    own = [layer for layer in layers if not layer.shipped]
    stated = (("camera", key) for layer in own for key in _stated_camera(layer, "camera" in inputs))
    recipe._changed = {path: blamed(path) for path in (*changed, *stated)}
    return recipe


def recipe_from_data(data: dict[str, Any], origin: str) -> Recipe:
    """A recipe as a manifest stores it. Keys that came with a later release take their defaults."""
    return resolved([Layer(origin, data, shipped=True)])


def load_recipe(name: str | Path, overrides: Iterable[str] = (), *, seed: int | None = None) -> Recipe:
    """Return the resolved and validated `Recipe` that `name` stands for: a shipped one, an effect or a file.

    Each of `overrides` is `key.path=value`, as `--set` takes it. `seed` replaces the recipe's.
    """
    overrides = [overrides] if isinstance(overrides, str) else overrides
    recipe = resolved([*recipe_layers(name), *map(override_layer, overrides)])
    return recipe if seed is None else recipe.with_seed(seed)
