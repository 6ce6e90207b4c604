"""A dataset's folder while it is written: whose it is, what is finished, and who is writing.

Until the manifest is written, a hidden folder in it holds the run's identity, one record for each finished
frame and half-written files. Runs share no file but that identity, so shards can write at once.
"""

import json
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from corruptions.core.errors import InputError
from corruptions.formats.files import atomic_path, write_file
from corruptions.formats.guards import FolderGuard
from corruptions.formats.manifest import (
    CARD_NAME,
    MANIFEST_NAME,
    RUN_FOLDER,
    Header,
    Row,
    canonical_json,
    manifest_lines,
    read_manifest,
    row_line,
)
from corruptions.formats.trees import is_litter, list_tree


@dataclass(frozen=True)
class StoredRow:
    """A finished frame's row, as its line of the manifest. Parsed rows take ten times the memory."""

    subset: str
    position: int
    stem: str
    scene: str
    key: str
    where: str | Path  # The line itself, or the record that holds it.

    @classmethod
    def of(cls, row: Row, record: Path | None = None) -> "StoredRow":
        where = record or row_line(row)
        return cls(row.subset, row.position, row.stem, row.scene, row.key, where)

    def line(self) -> str:
        return self.where if isinstance(self.where, str) else self.where.read_text("utf-8")

    def row(self) -> Row:
        return Row.model_validate(json.loads(self.line()))


def dataset_files(path: Path) -> set[str]:
    """The relative names of a folder's files, without litter and a run's own bookkeeping."""
    names: set[str] = set()
    for entry in path.iterdir() if path.exists() else ():
        if not (is_litter(entry.name) or entry.name.startswith(RUN_FOLDER)):
            inside = [f"/{member.name}" for member in list_tree(entry)] if entry.is_dir() else [""]
            names.update(entry.name + name for name in inside)
    return names


def stored_header(path: Path) -> Header | None:
    """The identity of the finished or unfinished dataset in a folder, if there is one."""
    # The identity file goes only after the manifest has come, so this order cannot miss both.
    with suppress(FileNotFoundError, NotADirectoryError, ValidationError):
        return Header.model_validate_json((path / RUN_FOLDER / "identity.json").read_bytes())
    return read_manifest(path).header() if (path / MANIFEST_NAME).is_file() else None


def _difference(ours: Header, theirs: Header) -> str:
    aspects = {
        "seed": "seed",
        "severity": "severity",
        "effect_versions": "effect version",
        "packages": "release of a package",
        "recipe": "recipe",
    }
    differing = (word for field, word in aspects.items() if getattr(ours, field) != getattr(theirs, field))
    return next(differing, "list of scenes or assets")


@dataclass(frozen=True)
class Output:
    """One dataset's folder. It can be pickled, and workers write through it."""

    path: Path
    header: Header

    @property
    def _run(self) -> Path:
        return self.path / RUN_FOLDER

    @property
    def guard(self) -> FolderGuard:
        """Takes any files for foreign unless this dataset was begun here."""

        def foreign(path: Path) -> Iterable[str]:
            files = dataset_files(path)  # First, since another shard writes the identity before any frame.
            return () if self.check_identity() else files

        return FolderGuard(self.path, foreign=foreign)

    def check_identity(self) -> bool:
        """Whether this dataset was begun here. Refuses a folder where another was."""
        theirs = stored_header(self.path)
        if theirs and theirs.dataset_id != self.header.dataset_id:
            release = "" if theirs.release == self.header.release else f" with release {theirs.release}"
            raise InputError(
                f"{self.path} holds another dataset, with a different {_difference(self.header, theirs)}; "
                f"repeat that run's options{release} to resume it, or give a new folder to --out"
            )
        return theirs is not None

    def finished_rows(self, *, locked: bool) -> dict[str, StoredRow]:
        """Finished frames by key. Only under `writing` are records sure to stay, and so left on disk."""
        rows = {}
        for record in self._records():
            with suppress(FileNotFoundError, ValueError):  # Tidied away, or cut short by a power failure.
                row = Row.model_validate(json.loads(record.read_bytes()))
                rows[row.key] = StoredRow.of(row, record if locked else None)
        return self.manifest_rows() | rows

    def manifest_rows(self) -> dict[str, StoredRow]:
        if not (self.path / MANIFEST_NAME).is_file():
            return {}
        return {row.key: StoredRow.of(row) for row in read_manifest(self.path).frames}

    def _records(self) -> list[Path]:
        try:
            return [path for path in (self._run / "rows").iterdir() if not is_litter(path.name)]
        except FileNotFoundError:
            return []

    def _record_of(self, subset: str, position: int) -> Path:
        return self._run / "rows" / f"{subset}.{position}.json"

    @contextmanager
    def writing(self, writer: str) -> Iterator[None]:
        """Claim the folder for this dataset, and this `writer`'s part of it for this process."""
        with self.guard.locked(writer):
            self._run.mkdir(exist_ok=True)
            with FileLock(self._run / "identity.claim"):
                self.check_identity()
                self.write(f"{RUN_FOLDER}/identity.json", canonical_json(self.header.model_dump(mode="json")))
            yield

    def write(self, name: str, content: bytes | str) -> None:
        write_file(self.path / name, content, scratch=self._run / "scratch")

    def record(self, row: Row) -> None:
        """Note a frame as finished, once its files are in place."""
        record = self._record_of(row.subset, row.position)
        self.write(record.relative_to(self.path).as_posix(), StoredRow.of(row).line())

    def finish(self, rows: Iterable[StoredRow], card: str) -> None:
        """Write the card, and last the manifest."""
        self.write(CARD_NAME, card)
        self.write_manifest(rows)

    def write_manifest(self, rows: Iterable[StoredRow]) -> None:
        with (
            atomic_path(self.path / MANIFEST_NAME, scratch=self._run / "scratch") as partial,
            partial.open("w", encoding="utf-8", newline="\n") as file,
        ):
            file.writelines(manifest_lines(self.header, (row.line() for row in rows)))

    def tidy(self, in_manifest: Iterable[StoredRow]) -> None:
        """Remove the bookkeeping, unless someone is writing or it records more than the manifest does."""
        listed = {self._record_of(row.subset, row.position) for row in in_manifest}
        with suppress(FileNotFoundError):
            if not self.guard.other_writers() and set(self._records()) <= listed:
                self._run.rename(self.path / f"{RUN_FOLDER}-{uuid.uuid4().hex}")  # Gone in one step.
        for leftover in self.path.glob(f"{RUN_FOLDER}-*"):
            shutil.rmtree(leftover, ignore_errors=True)
