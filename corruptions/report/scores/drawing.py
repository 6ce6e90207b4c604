"""How every plot looks: as wide as a paper's column, with its own legend, and readable without colour."""

import io
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FuncFormatter

from corruptions.report.scores.tables import printable

# Okabe and Ito's colours, which most colour-blind readers can tell apart, and two more.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#8c564b", "#999933")
INK, FAINT = "#1b1e24", "#9aa3b2"
PERCENT = FuncFormatter(lambda value, _: f"{100 * value:.4g}")

_MARKERS, _DASHES = "osD^vPX", ("-", "--", "-.", (0, (1, 1)))
_COLUMN_IN, _AXES_IN, _LINE_IN, _HANDLE_IN = 3.25, 1.75, 0.165, 0.45
_LEFT_IN, _RIGHT_IN, _BOTTOM_IN, _TOP_IN = 0.56, 0.12, 0.42, 0.1
_TEXT_LINE_IN = 0.135
_LETTERS_ACROSS = 40
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e9ee",
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0.3,
    "legend.columnspacing": 1.2,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": "scores",  # With no date either, equal results give equal files.
    "text.parse_math": False,
}
_UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None, "Creator": None}}


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # It would warn of each letter in each plot. An SVG holds them as text, for the viewer's fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


@dataclass(frozen=True)
class Plot:
    name: str  # For its files.
    title: str  # It stands outside the picture, as a paper has captions of its own.
    figure: Figure

    def sign(self, model: str) -> None:
        """Say under the plot which model it is of."""
        text, height = folded(model, 60), self.figure.get_figheight()
        room = 0.12 * (text.count("\n") + 1)
        self.figure.set_figheight(height + room)
        for axes in self.figure.axes:
            left, bottom, width, tall = axes.get_position().bounds
            axes.set_position(
                (left, (bottom * height + room) / (height + room), width, tall * height / (height + room))
            )
        with _styled():
            self.figure.text(0.5, 0.01, text, size=6, ha="center", va="bottom")

    def saved(self, kind: str, model: str = "") -> bytes:
        """As 'svg' or 'pdf', whose properties hold the title and the `model`."""
        file, title = io.BytesIO(), printable(f"{model}: {self.title}" if model else self.title)
        with _styled():
            self.figure.savefig(file, format=kind, metadata=_UNDATED[kind] | {"Title": title})
        return file.getvalue()


def folded(text: str, width: int = _LETTERS_ACROSS) -> str:
    """A name on as many lines as a plot needs to hold it."""
    return textwrap.fill(printable(text), width)


def line_styles(names: Sequence[str], *, markers: bool = True) -> dict[str, dict[str, Any]]:
    """Each subset's or model's line, the same in every plot of a result."""
    return {
        name: {
            "label": folded(name).replace("_", "\N{ZERO WIDTH SPACE}_", name.startswith("_")),
            "color": COLOURS[n % len(COLOURS)],
            "marker": _MARKERS[n % len(_MARKERS)] if markers else "",
            "linestyle": _DASHES[n % len(_DASHES)],
        }
        for n, name in enumerate(names)
    }


def _add_legend(figure: Figure, axes: Axes) -> float:
    """At the top, in as many columns as fit. Returns its height in inches."""
    handles, labels = axes.get_legend_handles_labels()
    if not labels:
        return 0
    columns = max(1, min(len(labels), int(_COLUMN_IN // (_width_in(labels) + _HANDLE_IN))))
    rows = -(-len(labels) // columns)
    figure.legend(handles, labels, loc="upper center", ncols=-(-len(labels) // rows))
    return _LINE_IN * (rows + sum(text.count("\n") for text in labels))


def _width_in(texts: Iterable[str]) -> float:
    """Of the longest line."""
    font, lines = FontProperties(), [line for text in texts for line in text.splitlines()]
    return max(text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines) / 72


@contextmanager
def drawing(
    plots: list[Plot], name: str, title: str, x_label: str, y_label: str = "", *, rows: Sequence[str] = ()
) -> Iterator[Axes]:
    """Axes to draw on, which join `plots` unless they stay empty. `rows` are names down the y axis.

    The margins are set here, since Matplotlib's layout engines take twice as long as the drawing.
    """
    with _styled():
        figure = Figure()
        axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
        yield axes
        if not axes.has_data():
            return
        left, height = _LEFT_IN, _AXES_IN
        if rows:
            axes.set(yticks=range(len(rows)), yticklabels=rows, ylim=(len(rows) - 0.5, -0.5))
            left = _width_in(rows) + 0.15
            height = len(rows) * (0.09 + 0.13 * max(text.count("\n") + 1 for text in rows))
        ticks = (label.get_text().count("\n") for label in axes.get_xticklabels())
        bottom = _BOTTOM_IN + _TEXT_LINE_IN * (x_label.count("\n") + max(ticks, default=0))
        whole = bottom + height + _TOP_IN + _add_legend(figure, axes)
        figure.set_size_inches(_COLUMN_IN, whole)
        axes.set_position(
            (left / _COLUMN_IN, bottom / whole, 1 - (left + _RIGHT_IN) / _COLUMN_IN, height / whole)
        )
        plots.append(Plot(name, title, figure))
