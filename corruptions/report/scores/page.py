"""A result as one HTML file, which needs no network and runs no script."""

import base64
import re
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from corruptions.core.classes import CLASS_NAMES, COLOUR_OF_TRAIN_ID
from corruptions.evaluation.results.documents import Result
from corruptions.evaluation.results.ranking import remarks
from corruptions.report.scores.sections import Section
from corruptions.report.scores.summary import undefined_lines
from corruptions.report.scores.tables import Figure, Table, aside_text, cell_text, printable
from corruptions.report.scores.view import View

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
        interval = max(map(len, [*map(aside_text, cells), *map(cell_text, absent)]))
        width += max(min(letters, _WRAPPED_LETTERS) * _LETTER_PX, interval * _SMALL_LETTER_PX) + _PADDING_PX
    return round(width)


def _data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _breakable(text: str) -> Markup:
    """A key or a name that may break after its slashes and underscores, and so not within its numbers."""
    return Markup("<wbr>").join(re.split(r"(?<=[/_])", printable(text)))


def score_page(result: Result, view: View, sections: Sequence[Section], command: str) -> str:
    """The report, marked with a digest of its `command`.

    It shows the worst frames if they were scored with `Options(pictures=True)`.
    """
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
        "aside": aside_text,
        "width": _width_px,
        "uri": _data_uri,
        "breakable": _breakable,
    }
    closing = {
        "Undefined": undefined_lines(view),
        "Why this is not a leaderboard score": view.scores.unofficial if view.of_bravo else [],
    }
    return environment.get_template("page.html").render(
        result=result,
        command=command,
        title="Models compared" if view.ranked else view.names[view.model],
        byline=view.byline,
        warnings=remarks(view.scores, "warnings"),
        notes=remarks(view.scores, "notes"),
        closing={heading: lines for heading, lines in closing.items() if lines},
        sections=sections,
        wrapped_letters=_WRAPPED_LETTERS,
        class_colours=_CLASS_COLOURS,
    )
