"""The report's plots, as SVG."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from corruptions.evaluation.breakdowns import SubsetResult
from corruptions.evaluation.compare import Comparison
from corruptions.evaluation.curves import Curve
from corruptions.evaluation.metrics import LOWER_IS_BETTER, MEANS
from corruptions.evaluation.results import Evaluation
from corruptions.evaluation.sweeps import SweepEvaluation
from corruptions.report.scores.contents import ALL_SUBSETS, LABELS, sweep_curves

# Okabe and Ito's colours, which most colour-blind readers can tell apart, and two more.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#8c564b", "#999933")
_INK, _FAINT = "#1b1e24", "#9aa3b2"
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e9ee",
    "lines.linewidth": 1.4,
    "svg.fonttype": "none",
    "svg.hashsalt": "scores",  # With no date either, equal results give equal pages.
    "text.parse_math": False,
}


@dataclass
class Plot:
    title: str
    svg: bytes = b""


def colours(names: Sequence[str]) -> dict[str, str]:
    """Each subset's colour, in every plot of a page."""
    return {name: _COLOURS[number % len(_COLOURS)] for number, name in enumerate(names)}


@contextmanager
def _drawing(
    plots: list[Plot], title: str, x_label: str, y_label: str, height_in: float = 2.9
) -> Iterator[Axes]:
    """Axes to draw on. They are added to `plots` unless they stay empty."""
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure(figsize=(3.7, height_in), layout="constrained")
        axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
        yield axes
        if axes.has_data():
            file = io.BytesIO()
            figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
            plots.append(Plot(title, file.getvalue()))


def _unit_square(axes: Axes, *, diagonal: bool = False) -> None:
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    if diagonal and axes.has_data():
        axes.plot((0, 1), (0, 1), color=_FAINT, linestyle=":", zorder=1)


def _floats(values: Sequence[float | None]) -> np.ndarray:
    return np.array(values, np.float64)


def ranking_plots(what: str, curves: Mapping[str, Curve], palette: Mapping[str, str]) -> list[Plot]:
    """The ROC and precision-recall curves of one task."""
    plots: list[Plot] = []
    with _drawing(plots, f"ROC: {what}", "false-positive rate", "true-positive rate") as axes:
        for name, curve in curves.items():
            axes.plot([0, *curve.false_positive_rate], [0, *curve.recall], color=palette[name])
        _unit_square(axes, diagonal=True)
    return plots + _precision_plot(what, curves, palette)


def _precision_plot(what: str, curves: Mapping[str, Curve], palette: Mapping[str, str]) -> list[Plot]:
    plots: list[Plot] = []
    with _drawing(plots, f"Precision and recall: {what}", "recall", "precision") as axes:
        for name, curve in curves.items():
            axes.step(
                [0, *curve.recall], [curve.precision[0], *curve.precision], where="pre", color=palette[name]
            )
        # Precision on right pixels never falls below the accuracy, so most of a unit square would be empty.
        lowest = min((curve.precision.min() for curve in curves.values()), default=0)
        floor = min(np.floor(10 * lowest) / 10, 0.9)
        axes.set(xlim=(-0.02, 1.02), ylim=(floor - 0.02 * (1 - floor), 1 + 0.02 * (1 - floor)))
    return plots


def _calibration_plots(subsets: Mapping[str, SubsetResult], palette: Mapping[str, str]) -> list[Plot]:
    plots: list[Plot] = []
    filled = {name: bins for name, s in subsets.items() if (bins := [b for b in s.calibration if b.pixels])}
    with _drawing(plots, "Reliability", "mean confidence (dot area: share of pixels)", "accuracy") as axes:
        for name, bins in filled.items():
            x, y = _floats([b.mean_confidence for b in bins]), _floats([b.accuracy for b in bins])
            shares = _floats([b.pixels for b in bins]) / sum(b.pixels for b in bins)
            axes.plot(x, y, color=palette[name])
            axes.scatter(x, y, 4 + 200 * shares, color=palette[name], alpha=0.6, linewidths=0, clip_on=False)
        _unit_square(axes, diagonal=True)
    return plots


def evaluation_plots(result: Evaluation, palette: Mapping[str, str]) -> list[Plot]:
    def curves(task: str) -> dict[str, Curve]:
        return {name: subset.curves[task] for name, subset in result.subsets.items() if task in subset.curves}

    plots = _calibration_plots(result.subsets, palette)
    plots += ranking_plots("right pixels", curves("success"), palette)
    plots += _precision_plot("wrong pixels", curves("error"), palette)
    with _drawing(plots, "UIoU", "confidence threshold", "mean UIoU") as axes:
        for name, subset in result.subsets.items():
            if any(value is not None for value in subset.uiou):
                axes.plot(
                    result.uiou_thresholds, _floats(subset.uiou), ".-", markersize=3, color=palette[name]
                )
        axes.set_ylim(bottom=0)
    return plots + ranking_plots("unknown objects", curves("ood"), palette)


_PERCENT = FuncFormatter(lambda value, _: f"{100 * value:.4g}")


def _title(metric: str) -> str:
    label = LABELS[metric].capitalize() if LABELS[metric].islower() else LABELS[metric]
    return label + (" (lower is better)" if metric in LOWER_IS_BETTER else "")


def severity_plots(result: SweepEvaluation, palette: Mapping[str, str]) -> list[Plot]:
    """Each metric against severity, with its intervals as bands."""
    plots: list[Plot] = []
    curves = sweep_curves(result)
    for metric in dict.fromkeys(curve.metric for curve in curves):
        with _drawing(plots, _title(metric), "severity", "percent") as axes:
            for curve in (c for c in curves if c.metric == metric and (c.subset or metric in MEANS)):
                colour = palette.get(curve.subset, _INK)
                axes.plot(result.severities, _floats(curve.values), "o-", markersize=3.5, color=colour)
                low, high = np.array([interval or (np.nan, np.nan) for interval in curve.intervals]).T
                axes.fill_between(result.severities, low, high, color=colour, alpha=0.1, linewidth=0)
            axes.set_xticks(result.severities)
            axes.yaxis.set_major_formatter(_PERCENT)
    return plots


def difference_plots(result: Comparison) -> list[Plot]:
    """For each metric, every subset's difference with its paired interval."""
    plots: list[Plot] = []
    shown = {
        k: d for k, d in result.figures.items() if result.metrics[k] is not None and d.summary in ("", "mpc")
    }
    for metric in dict.fromkeys(("hmean", *(name for name in LABELS if name not in MEANS))):
        rows = {
            k: d for k, d in shown.items() if d.metric == metric or (metric == "hmean" and d.metric in MEANS)
        }
        with _drawing(
            plots, _title(metric), "second - first, in points", "", 0.8 + 0.22 * max(len(rows), 1)
        ) as axes:
            for row, (key, difference) in enumerate(rows.items()):
                colour = {"first": _COLOURS[1], "second": _COLOURS[0]}.get(difference.better or "", _FAINT)
                axes.plot(result.intervals.get(key) or (np.nan, np.nan), (row, row), color=colour)
                axes.plot(result.metrics[key], row, "o", color=colour, markersize=4)
            if rows:
                names = [
                    d.subset or (LABELS[d.metric] if d.metric in MEANS else ALL_SUBSETS)
                    for d in rows.values()
                ]
                axes.axvline(0, color=_INK, linewidth=0.8)
                axes.set(yticks=range(len(rows)), yticklabels=names, ylim=(len(rows) - 0.5, -0.5))
                axes.xaxis.set_major_formatter(_PERCENT)
    return plots


DIFFERENCE_LEGEND = {"first is better": _COLOURS[1], "second is better": _COLOURS[0], "undecided": _FAINT}
