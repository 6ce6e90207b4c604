"""A table, and its forms as plain text, CSV and Markdown. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from corruptions.evaluation.figures.bootstrap import Interval, Measure

TEXT_WIDTH = 110
_NO_WIDTH = 1e-9


@dataclass(frozen=True)
class Figure:
    """A fraction, shown in percent, with its interval if it has one."""

    value: float | None
    interval: Interval | None = None
    signed: bool = False
    decimals: int = 1
    absent: str = "n/a"  # What stands for an undefined value.
    shade: float | None = None  # How bad it is, up to 1, for a page to show.
    rank: int | None = None  # Among the models of its row.

    @classmethod
    def of(cls, measure: Measure, **look: Any) -> "Figure":
        return cls(measure.value, measure.interval, **look)

    @property
    def vague(self) -> bool:
        """Whether the interval is so wide that it says nothing, or so narrow that it feigns certainty."""
        return self.interval is not None and not _NO_WIDTH < self.interval[1] - self.interval[0] < 1

    def _percent(self, fraction: float) -> str:
        return f"{100 * fraction:{'+' if self.signed else ''}z.{self.decimals}f}"

    @property
    def text(self) -> str:
        return self.absent if self.value is None else self._percent(self.value)

    @property
    def interval_text(self) -> str:
        return f"[{', '.join(map(self._percent, self.interval))}]" if self.interval and not self.vague else ""


# A plain float is not a fraction, such as a threshold. None is an empty cell.
Cell = str | int | float | Figure | None
Rows = list[list[Cell]]


def shown(measure: Measure, unit: str = "", **look: Any) -> str:
    """A figure with its interval, for a sentence."""
    figure = Figure.of(measure, **look)
    return f"{figure.text}{unit} {figure.interval_text}".rstrip()


@dataclass(frozen=True)
class Table:
    name: str  # For its files.
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    pixels: str = ""  # Which ones its figures rest on.
    model: str = ""
    scale: str = ""  # How to read its figures.
    warning: str = ""  # Why not to trust them.
    sources: Sequence[str] = ()  # The recipes and models, in a sentence each.

    @property
    def figures(self) -> list[Figure]:
        return [cell for row in self.rows for cell in row if isinstance(cell, Figure)]

    @property
    def explanation(self) -> str:
        vague = "An interval is left out if it spans 100 points."
        vague *= any(figure.vague for figure in self.figures)
        return " ".join(filter(None, (self.note, self.pixels and f"Pixels: {self.pixels}.", vague)))

    @property
    def caption(self) -> str:
        """All that the table needs to stand alone, but for its title."""
        model = self.model and f"Model: {self.model}."
        return " ".join(filter(None, (model, self.warning, self.explanation, self.scale)))

    def without_empty_columns(self, *, undefined_too: bool = False) -> "Table":
        def empty(cell: Cell) -> bool:
            return undefined_too and cell.value is None if isinstance(cell, Figure) else cell in (None, "")

        kept = [c for c in range(len(self.columns)) if not all(empty(row[c]) for row in self.rows)]
        rows = [[row[c] for c in kept] for row in self.rows]
        return replace(self, columns=[self.columns[c] for c in kept], rows=rows)

    def without_intervals(self, kept: int = 0) -> "Table":
        """But for those of the first `kept` columns."""

        def bare(cell: Cell) -> Cell:
            return replace(cell, interval=None) if isinstance(cell, Figure) else cell

        return replace(self, rows=[[*row[:kept], *map(bare, row[kept:])] for row in self.rows])

    @property
    def text_columns(self) -> list[bool]:
        """Which columns hold words, and so are aligned left."""
        return [any(isinstance(cell, str) for cell in column) for column in zip(*self.rows, strict=True)]


def printable(text: str) -> str:
    """Without the control characters and undecodable bytes that a file's name may hold."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def cell_text(cell: Cell) -> str:
    """A cell without its interval."""
    if isinstance(cell, Figure):
        return cell.text
    return "" if cell is None else f"{cell:.6g}" if isinstance(cell, float) else printable(str(cell))


def aside_text(cell: Cell) -> str:
    """What stands beside a figure in small type: its interval and its rank."""
    if not isinstance(cell, Figure):
        return ""
    return f"{cell.interval_text} {f'({cell.rank})' if cell.rank else ''}".strip()


def with_aside(cell: Cell) -> str:
    return f"{cell_text(cell)} {aside_text(cell)}".rstrip()


def as_text(table: Table) -> str:
    """Aligned columns. Where they would be too wide, the intervals go on a line below their row."""
    stacked = (
        sum(
            2 + max(len(with_aside(cell)) for cell in column)
            for column in zip(table.columns, *table.rows, strict=True)
        )
        > TEXT_WIDTH
    )
    lines = [[*map(printable, table.columns)]]
    for row in table.rows:
        lines.append([cell_text(cell) if stacked else with_aside(cell) for cell in row])
        if stacked and any(below := [aside_text(cell).replace(" ", "") for cell in row]):
            lines.append(below)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    aligns = [str.ljust if text else str.rjust for text in table.text_columns]
    body = [
        "  ".join(a(t, w) for a, t, w in zip(aligns, line, widths, strict=True)).rstrip() for line in lines
    ]
    return "\n".join([*filter(None, [printable(table.title)]), *(f"  {line}" for line in body)])


def csv_value(cell: Cell) -> object:
    if isinstance(cell, str):  # A spreadsheet would run text that begins like a formula.
        return re.sub(r"^(?=\s*[=+\-@])", "'", printable(cell))
    return cell.value if isinstance(cell, Figure) else cell


def as_csv(table: Table) -> str:
    """Unrounded fractions, with two more columns for each that has intervals, then what they are of."""

    def interval(cell: Cell) -> Interval | None:
        wide = isinstance(cell, Figure) and cell.interval and cell.interval[1] - cell.interval[0] > _NO_WIDTH
        return cell.interval if isinstance(cell, Figure) and wide else None

    doubled = [any(map(interval, column)) for column in zip(*table.rows, strict=True)]
    about = {"model": table.model, "scored pixels": table.pixels, "made with": " ".join(table.sources)}
    about = {name: text for name, text in about.items() if text}
    headings = [
        name + end
        for name, wide in zip(table.columns, doubled, strict=True)
        for end in (("", " low", " high") if wide else ("",))
    ]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(csv_value, (*headings, *about)))
    for row in table.rows:
        values: list[object] = []
        for cell, wide in zip(row, doubled, strict=True):
            values += [csv_value(cell), *((interval(cell) or (None, None)) if wide else ())]
        writer.writerow([*values, *map(csv_value, about.values())])
    return text.getvalue()


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", printable(text))


def as_markdown(table: Table) -> str:
    rule = [":--" if text else "--:" for text in table.text_columns]
    rows = [[_markdown(c) if isinstance(c, str) else with_aside(c) for c in row] for row in table.rows]
    lines = [f"| {' | '.join(row)} |" for row in ([*map(_markdown, table.columns)], rule, *rows)]
    parts = (
        f"**{_markdown(table.title)}**",
        "\n".join(lines),
        _markdown(" ".join([table.caption, *table.sources]).strip()),
    )
    return "\n\n".join(part for part in parts if part) + "\n"
