"""What results record of a model, so that a reader knows which one it was and how it was run."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from corruptions.core.records import Record

ModelKind = Literal["onnx", "hugging-face", "baseline", "function"]


class ModelCard(Record):
    """One model. It names no folder.

    `digest` is the SHA-256 of its one file or, of several, that of their sorted digests, each on a line. It
    is None for a function that was passed as an object. `files` has the names of what it covers.
    `preprocessing` is a phrase that can follow 'It was given', and `confidences` is false after an argmax.
    """

    name: str
    kind: ModelKind
    digest: str | None = None
    files: tuple[str, ...] = ()
    preprocessing: str
    confidences: bool = True


def united_digest(digests: Iterable[str]) -> str | None:
    """One digest for several, in any order. A single one stands for itself."""
    lines = sorted(digests)
    if len(lines) < 2:
        return lines[0] if lines else None
    return hashlib.sha256("".join(f"{line}\n" for line in lines).encode()).hexdigest()


def files_digest(files: Iterable[Path]) -> str | None:
    """Of the files' content alone, so that moving or renaming a model leaves it the same."""
    digests = []
    for file in files:
        with file.open("rb") as stream:
            digests.append(hashlib.file_digest(stream, "sha256").hexdigest())
    return united_digest(digests)
