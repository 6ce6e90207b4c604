"""Changes that were not saved, which wait in a recipe beside the output until they are."""

import re
from itertools import count
from pathlib import Path

from corruptions.formats.files import write_file
from corruptions.formats.guards import has_mark

MARK = "Unsaved changes from `corruptions tune`."


class UnsavedFile:
    """This run's `<out>.unsaved.yaml`. It takes a number where an earlier run's is still there."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self.path: Path | None = None  # While there is such a file.

    def write(self, text: str) -> None:
        names = (f"{self._out.stem}.unsaved{f'-{n}' if n > 1 else ''}.yaml" for n in count(1))
        path = self.path or next(own for own in map(self._out.with_name, names) if not own.exists())
        write_file(path, text)
        self.path = path

    def remove(self) -> None:
        if self.path:
            self.path.unlink(missing_ok=True)
        self.path = None

    def earlier(self) -> list[Path]:
        """Those that other runs left for the same output, the newest first."""
        name = re.compile(rf"{re.escape(self._out.stem)}\.unsaved(-\d+)?\.yaml")
        beside = (path for path in self._out.parent.glob("*.yaml") if name.fullmatch(path.name))
        left = [path for path in beside if path != self.path and has_mark(path, [MARK])]
        return sorted(left, key=lambda path: -path.stat().st_mtime_ns)
