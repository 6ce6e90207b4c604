"""How pixel loops are compiled."""

import logging
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding as llvm
from numba.core import event

from corruptions.core import process

F = TypeVar("F", bound=Callable[..., Any])

# No `fastmath`: it lets the compiler fuse and reorder arithmetic, differently on each CPU.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# LLVM otherwise copies the body of each loop up to ten times over. That takes a tenth of the compiling, and
# makes no pixel loop faster. It has these options only for a whole process.
_FEWER_COPIES = (
    "-unroll-runtime=false",
    "-force-vector-interleave=1",
    "-enable-epilogue-vectorization=false",
)
_ROOT = Path(__file__).parents[2]
_NOTICE = "Compiling pixel loops for this machine. That takes some seconds, once for each effect and command."
_NOTICE_LASTS_S = 120


@cache
def _source(file: Path) -> tuple[int, list[Path]]:
    """A file's checksum, and the files of this package that it imports."""
    # Python's own compiled form, which it keeps on disk, lists every module and name that is imported.
    code = SourceFileLoader(file.stem, str(file)).get_code(file.stem)
    names = code.co_names if code else ()
    paths = [_ROOT.joinpath(*name.split(".")) for name in names if name.startswith("corruptions.")]
    paths += [path / name for path in paths if path.is_dir() for name in ("__init__", *names)]
    imported = [path.with_name(f"{path.name}.py") for path in paths]
    return zlib.crc32(file.read_bytes()), list(filter(Path.is_file, imported))


@cache
def source_checksum(file: Path) -> str:
    """Of a file, and of everything of ours that it imports directly or not."""
    if not file.is_file():  # A kernel that was typed at a prompt.
        return ""
    files = [file]
    for known in files:
        files += [path for path in dict.fromkeys(_source(known)[1]) if path not in files]
    return f"{zlib.crc32(repr([_source(path)[0] for path in files]).encode()):08x}"


@cache
def cache_folder() -> Path | None:
    """Where Numba keeps what is compiled from this folder, if any place is writable."""
    try:
        return Path(numba.njit(cache=True)(kernel).stats.cache_path)
    except RuntimeError:
        return None


@cache
def _say_that_it_compiles() -> None:
    """A file in the cache keeps the other workers from repeating it."""
    said = (folder := cache_folder()) and folder / "compiling"
    with suppress(OSError):
        if said and said.exists() and time.time() - said.stat().st_mtime < _NOTICE_LASTS_S:
            return
        logging.getLogger("corruptions").warning(_NOTICE)
        if said:
            said.touch()


@cache
def _shorten_compiling() -> None:
    for option in _FEWER_COPIES if process.is_ours else ():
        llvm.set_option("corruptions", option)


class _Compiling(event.Listener):
    def on_start(self, started: Any) -> None:
        if str(started.data["dispatcher"].py_func.__module__).startswith("corruptions."):
            _say_that_it_compiles()
            _shorten_compiling()

    def on_end(self, ended: Any) -> None:
        """Numba asks for both."""


event.register("numba:compile", _Compiling())


def _name_after_source(function: Callable[..., Any]) -> None:
    # Numba checks only a function's own file, so after a `git pull` it would keep the old helpers and
    # constants of other files, and give the old pixels. It names the cache after the function.
    function.__qualname__ += f"_{source_checksum(Path(function.__code__.co_filename))}"


def kernel(function: F) -> F:
    """Compile on first use and cache on disk: beside the source, or else in the user's cache folder."""
    _name_after_source(function)
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither place is writable.
        return cast(F, numba.njit(**_OPTIONS)(function))


def helper(function: F) -> F:
    """A function that kernels can call, and that stays plain Python when Python calls it.

    It compiles sooner than a kernel, so a loop that only kernels call should be one too.
    """
    return cast(F, numba.extending.register_jitable(**_OPTIONS)(function))


def cached_helper(function: F) -> F:
    """A long `helper` that many kernels call. It is cached on disk, so that no second process compiles it."""
    _name_after_source(function)
    register = numba.extending.register_jitable(cache=cache_folder() is not None, **_OPTIONS)
    return cast(F, register(function))
