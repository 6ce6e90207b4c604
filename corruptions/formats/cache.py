"""What is costly to build and the same in every run, kept on disk beside the compiled kernels."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TypeVar, cast

import numpy as np

from corruptions.core.jit import cache_folder
from corruptions.formats.files import write_file

T = TypeVar("T")
_CHECKSUM_BYTES = 4


@cache
def _code_checksum() -> int:
    """Of all our source and of the NumPy that reads the files, so that nothing outlives an upgrade."""
    checksum = zlib.crc32(np.__version__.encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        checksum = zlib.crc32(path.read_bytes(), checksum)
    return checksum


def _seal(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content, _code_checksum()).to_bytes(_CHECKSUM_BYTES, "big")


def built_once(name: str, build: Callable[[], T]) -> T:
    """What `build` gives, from the file of that `name` if this very code has written it and it is whole."""
    if (folder := cache_folder()) is None:
        return build()
    path = folder / f"{name}.kept"
    with suppress(OSError):
        stored = memoryview(path.read_bytes())
        if stored[:_CHECKSUM_BYTES] == _seal(stored[_CHECKSUM_BYTES:]):
            return cast(T, pickle.loads(stored[_CHECKSUM_BYTES:]))
    value = build()
    content = pickle.dumps(value)
    with suppress(OSError):  # A full disk only costs the next run some time.
        write_file(path, _seal(content) + content)
    return value


def kept(build: Callable[[], T]) -> Callable[[], T]:
    """Keep a function's result in memory and on disk."""
    return cache(partial(built_once, f"{build.__module__}-{build.__name__}", build))
