"""Tables and figures in a folder that others write to too, such as a paper's."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from corruptions.core.records import Record
from corruptions.formats.files import write_file
from corruptions.formats.guards import FolderGuard, has_mark

Kind = Literal["tables", "figures"]
Content = Callable[[str], str | bytes]  # A file's, given the stem that it gets.


class _Written(Record):
    command: str  # A digest of what it was given.
    sha256: str


class _Index(Record):
    """Version 1 listed only names, which cannot show a file to be unchanged, so its files are kept."""

    format: str
    format_version: Literal[2] = 2
    files: dict[str, _Written]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def command_digest(command: str) -> str:
    return _digest(command.encode(errors="replace"))[:16]


@dataclass(frozen=True)
class Shelf:
    """A command replaces or removes only what the same `command` wrote, and nobody has changed since.

    An index says which files those are, as they have no room for a mark.
    """

    folder: Path
    kind: Kind
    command: str

    @property
    def _index_path(self) -> Path:
        return self.folder / f"{self.kind}.json"

    @property
    def _format(self) -> str:
        return f"bravo-corruptions-{self.kind}"

    def guard(self, inputs: Sequence[Path] = ()) -> FolderGuard:
        def in_the_way(folder: Path) -> list[str]:
            foreign = self._index_path.exists() and not has_mark(self._index_path, [f'"{self._format}"'])
            return [self._index_path.name] if foreign else []

        return FolderGuard(self.folder, inputs, in_the_way)

    def _unchanged(self) -> dict[str, _Written]:
        """The files that are still as some command wrote them."""
        try:
            listed = _Index.model_validate_json(self._index_path.read_bytes()).files
        except (FileNotFoundError, ValidationError):
            return {}
        paths = {
            path.name: path for path in self.folder.iterdir() if path.is_file() and not path.is_symlink()
        }
        return {
            n: own for n, own in listed.items() if n in paths and _digest(paths[n].read_bytes()) == own.sha256
        }

    def fill(self, files: Mapping[str, Content]) -> list[str]:
        """Write these files. One whose name is taken gets a number, and a sentence says so."""
        command, notes = command_digest(self.command), []
        with self.guard().locked():
            index = self._unchanged()
            own = {name for name, written in index.items() if written.command == command}
            contents: dict[str, bytes] = {}
            for wanted, content in files.items():
                name, data = self._free_name(Path(wanted), content, own)
                contents[name] = data
                notes += [f"{wanted} is {name}"] if name != wanted else []
            new = {
                name: data
                for name, data in contents.items()
                if name in own or not (self.folder / name).exists()
            }
            for name in own - contents.keys():
                (self.folder / name).unlink()
                del index[name]
            for name, data in new.items():
                write_file(self.folder / name, data)
                index[name] = _Written(command=command, sha256=_digest(data))
            write_file(
                self._index_path, _Index(format=self._format, files=index).model_dump_json(indent=1) + "\n"
            )
        if not notes:
            return []
        return [
            f"{self.folder} keeps what was edited or written by another command, "
            f"so this one's {', '.join(notes)}."
        ]

    def _free_name(self, wanted: Path, content: Content, own: set[str]) -> tuple[str, bytes]:
        """The first name that is unused or this command's, or whose file is what would be written anyway."""
        for number in count(1):
            stem = wanted.stem if number == 1 else f"{wanted.stem}-{number}"
            path, data = self.folder / f"{stem}{wanted.suffix}", content(stem)
            data = data.encode() if isinstance(data, str) else data
            unused = not path.exists() and not path.is_symlink()
            if unused or path.name in own or (path.is_file() and path.read_bytes() == data):
                return path.name, data
        raise AssertionError
