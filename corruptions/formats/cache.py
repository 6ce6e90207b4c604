"""What is costly to build and the same in every run, kept on disk beside the compiled kernels."""

import inspect
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TypeVar, cast

import numpy as np

from corruptions.core.jit import cache_folder, source_checksum
from corruptions.formats.files import write_file

T = TypeVar("T")
_CHECKSUM_BYTES = 4


def _seal(content: bytes | memoryview, module: str) -> bytes:
    """It covers the code that built the content, and the NumPy that reads it, so none outlives an upgrade."""
    code = source_checksum(Path(inspect.getfile(sys.modules[module]))) + np.__version__
    return zlib.crc32(content, zlib.crc32(code.encode())).to_bytes(_CHECKSUM_BYTES, "big")


def built_once(name: str, build: Callable[[], T], module: str) -> T:
    """What `build` gives, from the file of that `name` if this very code has written it and it is whole.

    The `module` of that name must hold or import all that the result depends on.
    """
    if (folder := cache_folder()) is None:
        return build()
    path = folder / f"{name}.kept"
    with suppress(OSError):
        stored = memoryview(path.read_bytes())
        if stored[:_CHECKSUM_BYTES] == _seal(stored[_CHECKSUM_BYTES:], module):
            return cast(T, pickle.loads(stored[_CHECKSUM_BYTES:]))
    value = build()
    content = pickle.dumps(value)
    with suppress(OSError):  # A full disk only costs the next run some time.
        write_file(path, _seal(content, module) + content)
    return value


def kept(build: Callable[[], T]) -> Callable[[], T]:
    """Keep a function's result in memory and on disk."""
    return cache(partial(built_once, f"{build.__module__}-{build.__name__}", build, build.__module__))
