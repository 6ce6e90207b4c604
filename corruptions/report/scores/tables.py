"""A table, and its forms as plain text, CSV, Markdown and LaTeX. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from corruptions.evaluation.bootstrap import Interval

_LATEX = {char: "\\" + char for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # After a line break, a bracket or a star would be read as its argument.
    "*": "{*}",
}


@dataclass(frozen=True)
class Figure:
    """A fraction, shown in percent, with its interval if it has one."""

    value: float | None
    interval: Interval | None = None
    signed: bool = False

    def _percent(self, fraction: float) -> str:
        return f"{100 * fraction:+.2f}" if self.signed else f"{100 * fraction:.1f}"

    @property
    def text(self) -> str:
        return "n/a" if self.value is None else self._percent(self.value)

    @property
    def interval_text(self) -> str:
        return f"[{', '.join(map(self._percent, self.interval))}]" if self.interval else ""


# A plain float is not a fraction, such as a threshold. None is an empty cell.
Cell = str | int | float | Figure | None


@dataclass(frozen=True)
class Table:
    name: str  # For its files.
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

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


def interval_text(cell: Cell) -> str:
    return cell.interval_text if isinstance(cell, Figure) else ""


def _with_interval(cell: Cell) -> str:
    return f"{cell_text(cell)} {interval_text(cell)}".rstrip()


def as_text(table: Table) -> str:
    """Aligned columns. Where a row has several intervals, they go on a line below it."""
    stacked = any(sum(bool(interval_text(cell)) for cell in row) > 2 for row in table.rows)
    lines = [list(table.columns)]
    for row in table.rows:
        lines.append([cell_text(cell) if stacked else _with_interval(cell) for cell in row])
        if stacked and any(below := [interval_text(cell).replace(" ", "") for cell in row]):
            lines.append(below)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    aligns = [str.ljust if text else str.rjust for text in table.text_columns]
    body = [
        "  ".join(a(t, w) for a, t, w in zip(aligns, line, widths, strict=True)).rstrip() for line in lines
    ]
    return "\n".join([table.title, *(f"  {line}" for line in body)])


def _csv_value(cell: Cell) -> object:
    if isinstance(cell, str):  # A spreadsheet would run text that begins like a formula.
        return re.sub(r"^(?=\s*[=+\-@])", "'", printable(cell))
    return cell.value if isinstance(cell, Figure) else cell


def as_csv(table: Table) -> str:
    """Unrounded fractions, with two more columns for each that has intervals."""
    spread = [any(interval_text(row[column]) for row in table.rows) for column in range(len(table.columns))]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    endings = [("", " low", " high") if wide else ("",) for wide in spread]
    writer.writerow(
        _csv_value(name + end) for name, ends in zip(table.columns, endings, strict=True) for end in ends
    )
    for row in table.rows:
        values: list[object] = []
        for cell, wide in zip(row, spread, strict=True):
            interval = cell.interval if isinstance(cell, Figure) else None
            values += [_csv_value(cell), *((interval or (None, None)) if wide else ())]
        writer.writerow(values)
    return text.getvalue()


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", printable(text))


def as_markdown(table: Table) -> str:
    rule = [":--" if text else "--:" for text in table.text_columns]
    rows = [[_markdown(c) if isinstance(c, str) else _with_interval(c) for c in row] for row in table.rows]
    lines = [f"| {' | '.join(row)} |" for row in ([*map(_markdown, table.columns)], rule, *rows)]
    parts = (f"**{_markdown(table.title)}**", "\n".join(lines), _markdown(table.note))
    return "\n\n".join(part for part in parts if part) + "\n"


def _latex(text: str) -> str:
    return "".join(_LATEX.get(char, char) for char in printable(text))


def _latex_cell(cell: Cell) -> str:
    if not isinstance(cell, Figure):
        return _latex(cell_text(cell))
    return (cell.text + (rf" {{\scriptsize {cell.interval_text}}}" if cell.interval else "")).replace(
        "-", "$-$"
    )


def as_latex(table: Table) -> str:
    """A `table` environment for the booktabs package."""
    layout = "".join("l" if text else "r" for text in table.text_columns)
    head, *rows = (" & ".join(map(_latex_cell, row)) + r" \\" for row in (table.columns, *table.rows))
    caption = _latex(f"{table.title}. {table.note}".strip())
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}", rf"\begin{{tabular}}{{{layout}}}"]
    lines += [r"\toprule", head, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines) + "\n"
