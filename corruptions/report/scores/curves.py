"""The plots of confidence: reliability, ROC, precision and UIoU."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from corruptions.evaluation.figures.roc import Curve
from corruptions.evaluation.results.details import CalibrationBin
from corruptions.report.scores.drawing import FAINT, INK, Plot, drawing, line_styles
from corruptions.report.scores.view import View

# A bin of the reliability diagram with fewer of the pixels is noise, yet would catch the eye.
_LEAST_BIN_SHARE, _LEAST_BIN_PIXELS = 0.001, 30


def _unit_square(axes: Axes) -> None:
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    if axes.has_data():
        axes.plot((0, 1), (0, 1), color=FAINT, linewidth=0.8, zorder=1)


def _precision_plot(task: str, what: str, curves: Mapping[str, Curve], names: Sequence[str]) -> list[Plot]:
    plots: list[Plot] = []
    with drawing(plots, f"precision-{task}", f"Precision and recall: {what}", "recall", "precision") as axes:
        for name, curve in curves.items():
            style = line_styles(names, markers=False)[name]
            axes.step([0, *curve.recall], [curve.precision[0], *curve.precision], where="pre", **style)
        # Precision on right pixels never falls below the accuracy, so most of a unit square would be empty.
        lowest = min((curve.precision.min() for curve in curves.values()), default=0)
        floor = min(np.floor(10 * lowest) / 10, 0.9)
        axes.set(xlim=(-0.02, 1.02), ylim=(floor - 0.02 * (1 - floor), 1 + 0.02 * (1 - floor)))
    return plots


def _threshold_plots(task: str, what: str, curves: Mapping[str, Curve], names: Sequence[str]) -> list[Plot]:
    """The ROC and precision-recall curves of one task, for some of the subsets in `names`."""
    plots: list[Plot] = []
    with drawing(plots, f"roc-{task}", f"ROC: {what}", "false-positive rate", "true-positive rate") as axes:
        for name, curve in curves.items():
            style = line_styles(names, markers=False)[name]
            axes.plot([0, *curve.false_positive_rate], [0, *curve.recall], **style)
        _unit_square(axes)
    return plots + _precision_plot(task, what, curves, names)


def _filled_bins(bins: Sequence[CalibrationBin]) -> list[CalibrationBin]:
    least = max(_LEAST_BIN_SHARE * sum(b.pixels for b in bins), _LEAST_BIN_PIXELS)
    return [b for b in bins if b.pixels >= least]


def reliability_plot(view: View) -> list[Plot]:
    plots: list[Plot] = []
    styles = line_styles(list(view.scores.levels))
    with drawing(plots, "reliability", f"Reliability{view.where}", "mean confidence", "accuracy") as axes:
        for name, subset in view.detailed().items():
            if bins := _filled_bins(subset.calibration):
                axes.plot(*np.array([(b.mean_confidence, b.accuracy) for b in bins], float).T, **styles[name])
        _unit_square(axes)
        axes.text(0.97, 0.04, "over-confident", color=INK, style="italic", ha="right")
        axes.text(0.03, 0.96, "under-confident", color=INK, style="italic", va="top")
    return plots


def anomaly_plots(view: View) -> list[Plot]:
    """The ROC and precision-recall curves of unknown objects."""
    curves = {name: own.curves["ood"] for name, own in view.detailed().items() if "ood" in own.curves}
    return _threshold_plots("unknown", f"unknown objects{view.where}", curves, list(view.scores.levels))


def confidence_plots(view: View) -> list[Plot]:
    """How well confidence sorts right pixels from wrong ones, and UIoU."""
    subsets, names = view.detailed(), list(view.scores.levels)

    def curves(task: str) -> dict[str, Curve]:
        return {name: subset.curves[task] for name, subset in subsets.items() if task in subset.curves}

    plots = _threshold_plots("right", f"right pixels{view.where}", curves("success"), names)
    plots += _precision_plot("wrong", f"wrong pixels{view.where}", curves("error"), names)
    with drawing(plots, "uiou", f"UIoU{view.where}", "confidence threshold", "mean UIoU") as axes:
        for name, subset in subsets.items():
            if any(value is not None for value in subset.uiou):
                style = line_styles(names)[name]
                axes.plot(view.scores.uiou_thresholds, np.array(subset.uiou, float), **style, markersize=2)
        axes.set_ylim(bottom=0)
    return plots
