"""How pixel loops are compiled."""

import re
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# No `fastmath`: it lets the compiler fuse and reorder arithmetic, differently on each CPU.
_OPTIONS = {"nogil": True, "error_model": "numpy"}
_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from corruptions\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _source(file: Path) -> tuple[int, list[Path]]:
    """A file's checksum, and the files of this package that it imports."""
    text = file.read_text("utf-8")
    imported: list[Path] = []
    for module, names in _IMPORT.findall(text):
        path = _PACKAGE.joinpath(*module.split("."))
        candidates = [path.with_suffix(".py"), path / "__init__.py"]
        candidates += [path / f"{name}.py" for name in re.findall(r"\w+", names)] if path.is_dir() else []
        imported += filter(Path.is_file, candidates)
    return zlib.crc32(text.encode()), imported


@cache
def _checksum(file: Path) -> str:
    """Of a file, and of everything of ours that it imports directly or not."""
    files = [file]
    for known in files:
        files += [path for path in _source(known)[1] if path not in files]
    return f"{zlib.crc32(repr([_source(path)[0] for path in files]).encode()):08x}"


def kernel(function: F) -> F:
    """Compile on first use and cache on disk: beside the source, or else in the user's cache folder."""
    # Numba checks only the kernel's own file, so after a `git pull` it would keep the old helpers and
    # constants of other files, and give the old pixels. It names the cache after the function.
    function.__qualname__ += f"_{_checksum(Path(function.__code__.co_filename))}"
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither place is writable.
        return cast(F, numba.njit(**_OPTIONS)(function))


def helper(function: F) -> F:
    """A function that kernels can call, and that stays plain Python when Python calls it."""
    return cast(F, numba.extending.register_jitable(error_model="numpy")(function))
