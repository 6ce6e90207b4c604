"""Writing a result's JSON, report, tables and figures, and losing nothing that is there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path

from corruptions.core.errors import InputError
from corruptions.evaluation.results.documents import RESULT_FORMATS, Result
from corruptions.evaluation.results.ranking import main_figure
from corruptions.formats.files import write_file
from corruptions.formats.guards import guard_files, has_mark
from corruptions.report.scores.contents import paper_tables, result_tables, results_csv
from corruptions.report.scores.latex import as_latex
from corruptions.report.scores.rebuilding import Rebuilding
from corruptions.report.scores.road_users.tables import LOST
from corruptions.report.scores.shelf import Content, Kind, Shelf, command_digest
from corruptions.report.scores.summary import summary_of
from corruptions.report.scores.tables import Table, as_csv, as_markdown
from corruptions.report.scores.view import View
from corruptions.report.scores.wording import file_name, is_ensemble

_RENDERERS = {"csv": as_csv, "md": as_markdown, "tex": as_latex}
_MARKS = [f'"{name}"' for name in RESULT_FORMATS]
_OF_EACH_MODEL = ("costs", "drops", "class_drops", "iou", "classes", "found", "worst_frames")


def _rendered(render: Callable[[Table], str], table: Table, stem: str) -> str:
    return render(replace(table, name=stem))


def _table_files(view: View, tables: dict[str, Table]) -> dict[str, Content]:
    chosen = dict(tables) if view.details else {name: tables[name] for name in paper_tables(view, tables)}
    chosen |= {LOST: tables[LOST]} if LOST in tables else {}
    for number, model in enumerate(view.scores.models if view.ranked and view.details else (), 1):
        own = result_tables(view.of_model(model))
        chosen |= {
            f"{name}-model{number}-{file_name(model)}": own[name] for name in _OF_EACH_MODEL if name in own
        }
    files: dict[str, Content] = {
        f"{name}.{end}": partial(_rendered, render, table)
        for name, table in chosen.items()
        for end, render in _RENDERERS.items()
        if end == "csv" or not name.startswith(LOST)
    }
    return files | {"results.csv": lambda stem: results_csv(view)}


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """Where a result goes. Call `check` before the work, so that a bad path costs no time."""

    json: Path | None = None
    report: Path | None = None
    tables: Path | None = None  # A folder.
    figures: Path | None = None  # A folder, which may be that of the tables.
    details: bool = False  # Every table and plot, and not only the few that a paper needs.
    pictures: bool = True  # Whether the report may show scenes.
    command: str = ""  # What is run on what. Only the same again may replace its tables and figures.
    rebuilding: Rebuilding | None = None

    def _shelves(self, command: str = "") -> dict[Kind, Shelf]:
        folders: dict[Kind, Path | None] = {"tables": self.tables, "figures": self.figures}
        return {kind: Shelf(folder, kind, command) for kind, folder in folders.items() if folder}

    def check(self, inputs: Sequence[Path] = ()) -> None:
        guard_files([self.json, self.report], marks=_MARKS, inputs=inputs)
        for shelf in self._shelves().values():
            shelf.guard(inputs).check()
            for file in filter(None, (self.json, self.report)):
                if shelf.folder.resolve().is_relative_to(file.resolve()):
                    raise InputError(f"{file} is named for two outputs; choose another place")

    def with_report_near(self, wanted: Path) -> "Outputs":
        """For a report that the user did not name. It gets a number rather than replace another command's."""
        paths = (wanted if n == 1 else wanted.with_stem(f"{wanted.stem}-{n}") for n in count(1))
        mark = command_digest(self.command)
        return replace(self, report=next(own for own in paths if not own.exists() or has_mark(own, [mark])))

    def write(self, result: Result, name: str = "") -> str:
        """Write a result, whose one model is called `name` if that is given, and return what to print."""
        self.check()
        view = View.of(result, name, details=self.details, pictures=self.pictures, rebuilding=self.rebuilding)
        shelves, tables = self._shelves(self.command or repr([result.kind, *view.names])), result_tables(view)
        if self.json:
            write_file(self.json, result.to_json())
        notes = shelves["tables"].fill(_table_files(view, tables)) if self.tables else []
        if self.report or self.figures:
            notes += self._draw(result, view, tables, shelves.get("figures"))
        return "\n\n".join([summary_of(view, tables), *notes])

    def _draw(self, result: Result, view: View, tables: dict[str, Table], shelf: Shelf | None) -> list[str]:
        from corruptions.report.scores.page import score_page  # Matplotlib is slow to import.
        from corruptions.report.scores.plots import paper_plots
        from corruptions.report.scores.road_users.plots import people_plots
        from corruptions.report.scores.sections import sections

        plots = paper_plots(view)
        if main_figure(view.scores) == "miou_present":
            plots = people_plots(view, slice(1)) + plots
        parts = sections(view, tables, plots) if self.report or self.details else []
        if self.report:
            write_file(self.report, score_page(result, view, parts, command_digest(self.command)))
        if not shelf:
            return []
        plots = [plot for part in parts for plot in part.plots] if self.details else plots
        model = "" if view.ranked else view.names[view.model]
        for plot in plots if model and is_ensemble(view.inputs) else ():
            plot.sign(model)
        saved = {f"{plot.name}.{end}": plot.saved(end, model) for plot in plots for end in ("pdf", "svg")}
        return shelf.fill({name: partial(_whatever_the_stem, content) for name, content in saved.items()})


def _whatever_the_stem(content: bytes, stem: str) -> bytes:
    return content
