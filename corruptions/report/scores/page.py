"""A result as one HTML file, which needs no network and runs no script."""

import base64
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from corruptions.core.classes import CLASS_NAMES, COLOUR_OF_TRAIN_ID
from corruptions.evaluation.results.documents import Result
from corruptions.report.scores.sections import Section
from corruptions.report.scores.summary import byline, undefined_lines
from corruptions.report.scores.tables import Figure, Table, cell_text, interval_text, printable
from corruptions.report.scores.wording import is_warning

_CLASS_COLOURS = {name: f"#{bytes(COLOUR_OF_TRAIN_ID[c]).hex()}" for c, name in enumerate(CLASS_NAMES)}
_LETTER_PX, _SMALL_LETTER_PX, _PADDING_PX = 8.2, 6.6, 16
_WRAPPED_LETTERS = 24  # Longer text is broken to this width.


def _width_px(table: Table) -> int:
    """About how much room a table needs. In less, the page shows each of its rows as a block."""
    width = 0.0
    for heading, cells in zip(table.columns, zip(*table.rows, strict=True), strict=True):
        absent = [cell for cell in cells if isinstance(cell, Figure) and cell.value is None]
        large = [*heading.split(), *(cell_text(cell) for cell in cells if cell not in absent)]
        letters = max(map(len, large), default=0)
        interval = max(map(len, [*map(interval_text, cells), *map(cell_text, absent)]))
        width += max(min(letters, _WRAPPED_LETTERS) * _LETTER_PX, interval * _SMALL_LETTER_PX) + _PADDING_PX
    return round(width)


def _data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def score_page(result: Result, name: str, sections: Sequence[Section]) -> str:
    """The report. It shows the worst frames if they were scored with `Options(pictures=True)`."""
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {
        "cell": cell_text,
        "interval": interval_text,
        "width": _width_px,
        "uri": _data_uri,
    }
    environment.tests["warning"] = is_warning
    remarks = {"Undefined": undefined_lines(result), "Why this is not a leaderboard score": result.unofficial}
    return environment.get_template("page.html").render(
        result=result,
        title=name or ("Models compared" if result.kind.endswith("comparison") else "Scores"),
        byline=byline(result),
        remarks={heading: lines for heading, lines in remarks.items() if lines},
        sections=sections,
        wrapped_letters=_WRAPPED_LETTERS,
        class_colours=_CLASS_COLOURS,
    )
