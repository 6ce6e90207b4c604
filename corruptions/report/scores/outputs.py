"""Writing a result's JSON, report, tables and figures without replacing anything but an earlier result's."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from corruptions.core.errors import InputError
from corruptions.evaluation.changes import Change, ChangeComparison
from corruptions.evaluation.results.documents import Result
from corruptions.evaluation.results.files import RESULT_FORMATS
from corruptions.evaluation.results.ranking import Scored, rank_results
from corruptions.formats.files import write_file
from corruptions.formats.guards import FolderGuard, entries, guard_files, has_mark
from corruptions.report.scores.contents import TABLE_NAMES, result_tables
from corruptions.report.scores.summary import summary_text
from corruptions.report.scores.tables import as_csv, as_latex, as_markdown
from corruptions.report.scores.wording import is_ensemble, model_name

_RENDERERS = {"csv": as_csv, "md": as_markdown, "tex": as_latex}
_MARKS = [f'"{name}"' for name in RESULT_FORMATS]


@dataclass(frozen=True)
class _Shelf:
    """Our files in a folder that may hold others'. An index lists them, as they have no room for a mark."""

    folder: Path
    kind: str
    names: str  # A regular expression for every name that may be written.

    @property
    def _index(self) -> Path:
        return self.folder / f"{self.kind}.json"

    def _earlier(self) -> set[str]:
        if not has_mark(self._index, [f'"bravo-corruptions-{self.kind}"']):
            return set()
        return {self._index.name, *re.findall(f'"({self.names})"', self._index.read_text("utf-8"))}

    def _in_the_way(self, folder: Path) -> set[str]:
        ours = {
            name for name in entries(folder) if re.fullmatch(self.names, name) or name == self._index.name
        }
        return ours - self._earlier()

    def guard(self, inputs: Sequence[Path] = ()) -> FolderGuard:
        return FolderGuard(self.folder, inputs, self._in_the_way)

    def fill(self, files: Mapping[str, str | bytes]) -> None:
        """An earlier result's files go first, so that the folder never mixes two."""
        assert all(re.fullmatch(self.names, name) for name in files)
        with self.guard().locked():
            for name in self._earlier() - {self._index.name}:
                (self.folder / name).unlink(missing_ok=True)
            index = {"format": f"bravo-corruptions-{self.kind}", "format_version": 1, "files": list(files)}
            write_file(self._index, json.dumps(index, indent=1) + "\n")
            for name, content in files.items():
                write_file(self.folder / name, content)


def _table_shelf(folder: Path) -> _Shelf:
    return _Shelf(folder, "tables", rf"(?:{'|'.join(TABLE_NAMES)})\.(?:{'|'.join(_RENDERERS)})")


def _figure_shelf(folder: Path) -> _Shelf:
    plots = "costs|distances|ranking|reliability|uiou|(?:severity|roc|precision|difference)-[A-Za-z0-9_-]+"
    return _Shelf(folder, "figures", rf"(?:{plots})\.(?:pdf|svg)")


def _together(results: Mapping[str, Scored | Change]) -> Result:
    if changes := {name: own for name, own in results.items() if isinstance(own, Change)}:
        return ChangeComparison.of(changes)
    return rank_results({name: own for name, own in results.items() if not isinstance(own, Change)})


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """Where a result goes. Call `check` before the work, so that a bad path costs no time."""

    json: Path | None = None
    report: Path | None = None
    tables: Path | None = None  # A folder.
    figures: Path | None = None  # A folder, which may be that of the tables.

    def check(self, inputs: Sequence[Path] = ()) -> None:
        guard_files([self.json, self.report], marks=_MARKS, inputs=inputs)
        for folder, shelf in ((self.tables, _table_shelf), (self.figures, _figure_shelf)):
            if folder:
                shelf(folder).guard(inputs).check()
                for file in filter(None, (self.json, self.report)):
                    if folder.resolve().is_relative_to(file.resolve()):
                        raise InputError(f"{file} is named for two outputs; choose another place")

    def write(self, result: Result, name: str = "") -> None:
        """Write the result of the model of this `name`. A comparison names its models itself."""
        self.check()
        name = model_name(name, result.inputs)
        if self.json:
            write_file(self.json, result.to_json())
        if self.tables:
            tables = result_tables(result, name).items()
            _table_shelf(self.tables).fill(
                {
                    f"{stem}.{end}": render(table)
                    for stem, table in tables
                    for end, render in _RENDERERS.items()
                }
            )
        if self.report or self.figures:
            from corruptions.report.scores.page import score_page  # Matplotlib is slow to import.
            from corruptions.report.scores.sections import sections

            parts = sections(result, name)
            if self.report:
                write_file(self.report, score_page(result, name, parts))
            if self.figures:
                plots = [plot for part in parts for plot in part.plots]
                for plot in plots if is_ensemble(result.inputs) else ():
                    plot.sign(name)
                _figure_shelf(self.figures).fill(
                    {f"{plot.name}.{end}": plot.saved(end, name) for plot in plots for end in ("pdf", "svg")}
                )

    def present(self, results: Mapping[str, Scored | Change]) -> str:
        """Write one model's result, or the ranking of several, and return the summary for a terminal."""
        name, result = next(iter(results.items())) if len(results) == 1 else ("", _together(results))
        self.write(result, name)
        return summary_text(result, name)
