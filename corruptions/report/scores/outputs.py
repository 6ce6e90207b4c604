"""Writing a result's JSON, report and tables without replacing anything but an earlier result's."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from corruptions.core.errors import refuse_all
from corruptions.evaluation.results import Result
from corruptions.formats.files import refuse_inside, replaceable, write_file
from corruptions.report.scores.contents import TABLE_NAMES, result_tables
from corruptions.report.scores.tables import as_csv, as_latex, as_markdown

_RENDERERS = {".csv": as_csv, ".md": as_markdown, ".tex": as_latex}
_INDEX_NAME = "tables.json"  # Lists the tables in a folder, which have no room for a mark of their own.
_MARKS = [
    f'"bravo-corruptions-{kind}"' for kind in ("evaluation", "sweep", "comparison", "anomaly", "tables")
]


def _earlier_tables(folder: Path) -> set[Path]:
    index = folder / _INDEX_NAME
    listed = index.read_text("utf-8") if index.is_file() and replaceable(index, *_MARKS) else ""
    return {folder / name for name in re.findall(r'"(\w+\.(?:csv|md|tex))"', listed)}


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """Where a result goes. Call `check` before the work, so that a bad path costs no time."""

    json: Path | None = None
    report: Path | None = None
    tables: Path | None = None  # A folder.

    def check(self, inputs: Sequence[Path] = ()) -> None:
        files = [path for path in (self.json, self.report) if path]
        for path in filter(None, (*files, self.tables)):
            refuse_inside(path, inputs)
        named = [path.resolve() for path in (*files, *([self.tables] if self.tables else ()))]
        problems = [f"{path} is named for two outputs" for path in set(named) if named.count(path) > 1]
        files += [self.tables / _INDEX_NAME] if self.tables else []
        foreign = [path for path in files if not replaceable(path, *_MARKS)]
        if self.tables:
            names = {self.tables / (name + suffix) for name in TABLE_NAMES for suffix in _RENDERERS}
            foreign += sorted(path for path in names - _earlier_tables(self.tables) if path.exists())
        problems += [f"{path} exists and is no earlier result" for path in foreign]
        problems += [f"{p} is a file, not a folder" for path in files for p in path.parents if p.is_file()]
        refuse_all("Choose another place for the results:", problems)

    def write(self, result: Result, title: str) -> None:
        self.check()
        if self.json:
            write_file(self.json, result.to_json())
        if self.report:
            from corruptions.report.scores.page import score_page  # Matplotlib is slow to import.

            write_file(self.report, score_page(result, title))
        if self.tables:
            _write_tables(result, self.tables)


def _write_tables(result: Result, folder: Path) -> None:
    """Each table in three forms. An earlier result's go first, so that the folder never mixes two."""
    tables = result_tables(result).items()
    files = {name + suffix: render(table) for name, table in tables for suffix, render in _RENDERERS.items()}
    for path in _earlier_tables(folder):
        path.unlink(missing_ok=True)
    index = {"format": "bravo-corruptions-tables", "format_version": 1, "files": list(files)}
    write_file(folder / _INDEX_NAME, json.dumps(index, indent=1) + "\n")
    for name, text in files.items():
        write_file(folder / name, text)
