"""Importing a module or file that the user names, such as a model's or an effect's."""

import ast
import importlib
import importlib.util
import os
import sys
import sysconfig
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

from corruptions.core.errors import InputError

_OURS = __name__.partition(".")[0]
_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}
_swapping = threading.RLock()  # There is one `sys.modules` for all threads.


def _file_of(where: str, folder: Path) -> Path | None:
    return folder / Path(where).expanduser() if where.endswith(".py") else None


def import_user_code(where: str, blamed: str, folder: Path | None = None) -> ModuleType:
    """Run `module` or `path/file.py`, relative to `folder` or else the current one. Errors name `blamed`."""
    folder = folder or Path.cwd()
    file = _file_of(where, folder)
    if file and not file.is_file():
        raise InputError(f"{blamed}: there is no file {where}")
    if not (file.stem.count(".") == 0 if file else all(map(str.isidentifier, where.split(".")))):
        raise InputError(f"{blamed}: give a module's name, or a file whose name has one dot and ends in .py")
    if (searched := str(file.parent if file else folder)) not in sys.path:
        sys.path.insert(0, searched)  # As `python file.py` and `python -m module` do, for its neighbours.
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(file.stem if file else where)
    except SystemExit as error:
        raise InputError(
            f"{blamed}: it exits when imported; put its script under `if __name__ == '__main__'`"
        ) from error
    except ModuleNotFoundError as error:
        raise InputError(f"{blamed}: {error}; install it, or give a file's path with its .py") from error
    if file and not (getattr(module, "__file__", None) and file.samefile(str(module.__file__))):
        raise InputError(f"{blamed}: another module is already called {file.stem}; rename the file")
    return module


def _is_installed(place: str) -> bool:
    """Whether a file or folder belongs to Python or to an installed package."""
    path = Path(place)
    return path.is_relative_to(sysconfig.get_path("stdlib")) or not _PACKAGE_FOLDERS.isdisjoint(path.parts)


def _spec_of(module: object) -> ModuleSpec | None:
    # Some modules answer for any attribute, and import on the way.
    return vars(module).get("__spec__") if isinstance(module, ModuleType) else None


def _place(spec: ModuleSpec | None) -> str | None:
    """A module's file, or the first folder of a package that has none."""
    if spec is None:
        return None
    return spec.origin if spec.has_location else next(iter(spec.submodule_search_locations or ()), None)


def _families(names: Collection[str]) -> dict[str, ModuleType]:
    """The loaded modules of these names, with their submodules."""
    return {key: module for key, module in sys.modules.copy().items() if key.partition(".")[0] in names}


def _imported_names(file: Path, package: str) -> Iterator[str]:
    """What a file's import statements may load, those inside functions included."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # Compiled code, or a file for another Python.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                parent = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{parent}.{alias.name}" for alias in node.names)


def _users_files_for(name: str) -> Iterator[tuple[Path, str]]:
    """The user's own files that importing `name` would run, each with its package. None is run."""
    parts, folders = name.split("."), None
    for depth, part in enumerate(parts, 1):
        if folders is None:
            if part == _OURS or part in sys.stdlib_module_names:
                return
            loaded = sys.modules.get(part)
            spec = _spec_of(loaded) if loaded else importlib.util.find_spec(part)
        else:
            spec = PathFinder.find_spec(part, folders)
        if spec is None or not (place := _place(spec)) or _is_installed(place):
            return
        # Copied at once, since a namespace package's folders are looked up again whenever `sys.path` changes.
        folders = list(spec.submodule_search_locations or ())
        if spec.has_location:
            yield Path(place), ".".join(parts[: depth if folders else depth - 1])


class IsolatedModule:
    """A user's module or file whose neighbours no other code sees.

    Two models' folders often both hold a `net.py` or a `models/`. So the modules that this one brings, and
    the folders that it adds to `sys.path`, are in place only while it is `active`. Libraries are shared:
    whatever is installed, a package that Python finds without those folders, and compiled code, which cannot
    be loaded twice.
    """

    def __init__(self, where: str, blamed: str) -> None:
        file = _file_of(where, Path.cwd())
        self._folder = str(file.parent if file else Path.cwd())
        self._path = [self._folder]
        self._modules: dict[str, ModuleType] = {}
        self._depth = 0
        self._shadowed = self._namesakes()
        with self.active():
            self.module = import_user_code(where, blamed)

    def _namesakes(self) -> list[str]:
        """Modules that are loaded from elsewhere, under the name of one in the folder."""
        names = []
        for name in list(sys.modules):
            if "." in name or name in ("__main__", _OURS) or name in sys.stdlib_module_names:
                continue
            own, loaded = PathFinder.find_spec(name, [self._folder]), _place(_spec_of(sys.modules.get(name)))
            if own and own.origin and loaded and os.path.realpath(own.origin) != os.path.realpath(loaded):
                names.append(name)
        return names

    @contextmanager
    def active(self) -> Iterator[None]:
        """Let its code run, and import more."""
        with _swapping:
            if self._depth:
                yield
                return
            own = {*self._shadowed, *(name for name in self._modules if "." not in name)}
            hidden = {key: sys.modules.pop(key) for key in _families(own)}
            known, path = set(sys.modules), list(sys.path)
            sys.modules.update(self._modules)
            sys.path[:0] = self._path
            self._depth = 1
            try:
                yield
            finally:
                self._depth = 0
                self._withdraw(own, known, path)
                sys.modules.update(hidden)

    def _withdraw(self, own: set[str], known: set[str], path: list[str]) -> None:
        """Take back what has joined the `known` modules and the `path`, but for what libraries added."""
        new = {name for name in sys.modules.copy().keys() - known if "." not in name}
        places = {name: _place(_spec_of(sys.modules.get(name))) for name in new}
        added = [entry for entry in dict.fromkeys(sys.path) if entry not in path or entry == self._folder]
        self._path = [entry for entry in added if entry == self._folder or not _is_installed(entry)]
        sys.path[:] = path + [entry for entry in added if entry not in self._path]
        brought = {name for name in new if name in own or _is_own(name, places[name])}
        self._modules = {key: sys.modules.pop(key) for key in _families(brought)}

    def files(self) -> list[Path]:
        """Its file, and those of the user's that it has imported or has statements to import."""
        with self.active():
            specs = [_spec_of(module) for module in (self.module, *self._modules.values())]
            waiting = [(Path(str(s.origin)), s.parent or "") for s in specs if s and s.has_location]
            waiting += _users_files_for(self.module.__name__)
            found: set[Path] = set()
            while waiting:
                file, package = waiting.pop()
                if file.is_file() and file.resolve() not in found:
                    found.add(file.resolve())
                    for name in () if _is_installed(str(file)) else _imported_names(file, package):
                        waiting += _users_files_for(name)
        return sorted(found)


def _is_own(name: str, place: str | None) -> bool:
    """Whether a module that a user's code has just loaded from `place` is no library."""
    if place is None or _is_installed(place):
        return False
    specs = (_spec_of(module) for module in _families({name}).values())
    if any(str(spec.origin).endswith(tuple(EXTENSION_SUFFIXES)) for spec in specs if spec):
        return False
    found = (finder.find_spec(name, None) for finder in sys.meta_path if hasattr(finder, "find_spec"))
    outside = next(filter(None, found), None)
    return not (outside and outside.submodule_search_locations and _place(outside) == place)
