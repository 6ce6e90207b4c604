"""What results record of a model, so that a reader knows which one it was and how it was run."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from corruptions.core.records import Record

ModelKind = Literal["onnx", "hugging-face", "baseline", "function"]

_SHOWN_DIGITS = 12


class ModelCard(Record):
    """One model, by its `name` and `kind`. It names no folder.

    `digest` is the SHA-256 of its one file or, of several, that of their sorted digests, each on a line. It
    is None for a function that was passed as an object. `files` has the names of what it covers.
    `preprocessing` is a phrase that can follow 'It was given'.
    """

    name: str
    kind: ModelKind
    digest: str | None = None
    files: tuple[str, ...] = ()
    preprocessing: str

    @property
    def covers_weights(self) -> bool:
        """Whether the digest does, which a function's only does if their files are listed."""
        return any(self.kind != "function" or not name.endswith(".py") for name in self.files)

    @property
    def description(self) -> str:
        """The name, the start of the digest and the preprocessing, as one clause."""
        of = "" if self.covers_weights else " of its code"
        digest = f" (SHA-256 {self.digest[:_SHOWN_DIGITS]}{of})" if self.digest else ""
        return f"{self.name}{digest} was given {self.preprocessing}"


def _file_digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def files_digest(files: Iterable[Path]) -> str | None:
    """Of the files' content alone, so that moving or renaming a model leaves it the same."""
    digests = sorted(map(_file_digest, files))
    if len(digests) < 2:
        return digests[0] if digests else None
    return hashlib.sha256("".join(f"{digest}\n" for digest in digests).encode()).hexdigest()
