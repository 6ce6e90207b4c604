"""Effects by name: built in, installed with an entry point, loaded as a plugin, or registered in Python."""

import hashlib
import importlib.util
import inspect
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle

from corruptions.core.errors import InputError, refuse_all, suggestion
from corruptions.core.records import Record
from corruptions.core.shipped import SHIPPED
from corruptions.core.user_code import import_user_code
from corruptions.effects.base import Effect
from corruptions.effects.common import COMMON_EFFECTS, common_effect

ENTRY_POINT_GROUP = "corruptions.effects"

_FOLDERS = ("world.", "air.", "glass.", "lens.", "")
_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the recipes inside the package; a checkout has them beside it.


EffectClass = type[Effect[Any, Any]]
EffectClassT = TypeVar("EffectClassT", bound=EffectClass)


@dataclass(frozen=True)
class _Plugin:
    """How a module was loaded, so that a worker can load the same code."""

    where: str
    folder: Path
    module: str
    digest: str  # Of its source.


_registered: dict[str, EffectClass] = {}
_plugins: dict[str, _Plugin] = {}  # By the names of their effects.


@cache
def built_in_effects() -> dict[str, Path]:
    """Each one's file of defaults."""
    return {path.stem: path for path in sorted((SHIPPED / "effects").glob("*.yaml"))}


def is_ours(name: str) -> bool:
    """Whether an effect comes with the package, and not from a plugin."""
    return name in built_in_effects() or name in COMMON_EFFECTS


@cache
def _installed() -> tuple[EntryPoint, ...]:
    return tuple(entry_points(group=ENTRY_POINT_GROUP))


def effect_names() -> list[str]:
    """Every effect that a recipe may name. Listing them imports nothing."""
    installed = (point.name for point in _installed())
    return list(dict.fromkeys([*built_in_effects(), *COMMON_EFFECTS, *_registered, *installed]))


def missing_effect_advice(name: str) -> str:
    names = effect_names()
    return (
        f"{suggestion(name, names) or '; the effects are ' + ', '.join(names) + '.'} "
        "If it is someone else's, install its package or give its code with --plugin"
    )


def effect_class(name: str) -> EffectClass:
    if name in built_in_effects():
        modules = (f"corruptions.effects.{folder}{name}" for folder in _FOLDERS)
        return importlib.import_module(next(filter(importlib.util.find_spec, modules))).EFFECT
    if name in COMMON_EFFECTS:
        return common_effect(name)
    if name not in _registered:
        if not (points := {point.value: point for point in _installed() if point.name == name}):
            raise InputError(f"There is no effect {name!r}{missing_effect_advice(name)}")
        if len(points) > 1:
            raise InputError(f"{' and '.join(points)} are both installed as {name!r}; pick one with --plugin")
        [point] = points.values()
        try:
            effect = point.load()
        except (ImportError, AttributeError) as error:
            raise InputError(f"The installed effect {name!r} cannot be loaded: {error}") from error
        if getattr(effect, "name", None) != name:
            raise InputError(f"{point.value} is installed as {name!r}, but is no effect of that name")
        register_effect(effect)
    return _registered[name]


def _contract_problems(effect: EffectClass) -> Iterable[str]:
    name = getattr(effect, "name", "")
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,63}", name):
        yield "give it a `name` of small letters, digits, '-' and '_', which begins with a letter"
    elif is_ours(name):
        yield f"{name!r} is the name of a built-in effect; choose another"
    elif _full_name(other := _registered.get(name, effect)) != _full_name(effect):
        yield f"{_full_name(other)} is already called {name!r}; choose another name"
    if not isinstance(getattr(effect, "version", None), int):
        yield "give it a whole number as `version`"
    for attribute in ("settings_type", "parameters_type"):
        if not (inspect.isclass(record := getattr(effect, attribute, None)) and issubclass(record, Record)):
            yield f"give it a subclass of Record as `{attribute}`"
    yield from (f"define `{method}`" for method in sorted(effect.__abstractmethods__))


def _full_name(effect: EffectClass) -> str:
    return f"{effect.__module__}.{effect.__qualname__}"


def register_effect(effect: EffectClassT) -> EffectClassT:
    """Let recipes name an `effect`, a subclass of `Effect`. It is returned, so this can decorate it."""
    if not (inspect.isclass(effect) and issubclass(effect, Effect)):
        raise InputError(f"{effect!r} is not a subclass of corruptions.Effect")
    refuse_all(f"The effect {_full_name(effect)} cannot be used:", list(_contract_problems(effect)))
    _registered[effect.name] = effect
    return effect


def load_plugin(where: str | Path) -> list[str]:
    """Run the module or `.py` file `where`, register each named effect in it, and return their names."""
    return _load(str(where), Path.cwd())


def _load(where: str, folder: Path) -> list[str]:
    module = import_user_code(where, f"--plugin {where}", folder)
    effects = [
        value
        for value in vars(module).values()
        if inspect.isclass(value) and issubclass(value, Effect) and "name" in vars(value)
    ]
    if not effects:
        raise InputError(f"--plugin {where} holds no subclass of corruptions.Effect that has a `name`")
    digest = hashlib.sha256(Path(inspect.getfile(module)).read_bytes()).hexdigest()
    for effect in effects:
        if _registered.get(effect.name) is not effect or effect.name not in _plugins:
            _plugins[register_effect(effect).name] = _Plugin(where, folder, module.__name__, digest)
    return [effect.name for effect in effects]


def plugin_sources() -> list[str]:
    """What `--plugin` has been given."""
    return list(dict.fromkeys(plugin.where for plugin in _plugins.values()))


def packed_effects(names: Iterable[str]) -> dict[str, _Plugin | bytes]:
    """What another process needs to know these effects. A script's or notebook's class travels whole."""
    outside = (name for name in names if not is_ours(name))
    return {name: _plugins.get(name) or cloudpickle.dumps(effect_class(name)) for name in outside}


def unpack_effects(packed: dict[str, _Plugin | bytes]) -> None:
    """Learn what `packed_effects` gave. A long-lived worker forgets an earlier run's effect of that name."""
    for name, source in packed.items():
        if isinstance(source, bytes):
            _registered[name] = cloudpickle.loads(source)
        elif _plugins.get(name) != source:
            _registered.pop(name, None)
            if stale := _plugins.pop(name, None):
                sys.modules.pop(stale.module, None)
            _load(source.where, source.folder)
            if _plugins.get(name) != source:
                raise InputError(f"--plugin {source.where} changed during the run, or differs on a worker")
