"""The plots of each kind of result."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from corruptions.core.arrays import F64
from corruptions.evaluation.anomaly.results import AnomalyEvaluation
from corruptions.evaluation.answers import Answers
from corruptions.evaluation.changes import Change, ChangeComparison
from corruptions.evaluation.figures.bootstrap import Measure
from corruptions.evaluation.figures.curves import Curve
from corruptions.evaluation.figures.metrics import MEANS
from corruptions.evaluation.figures.traits import TRAITS
from corruptions.evaluation.results.details import CalibrationBin
from corruptions.evaluation.results.documents import Evaluation
from corruptions.evaluation.results.ranking import Comparison
from corruptions.evaluation.sweeps import SweepEvaluation
from corruptions.report.scores.changes import changed, changes_by_model
from corruptions.report.scores.comparison import figure_label, first_and_second, model_names
from corruptions.report.scores.drawing import COLOURS, FAINT, INK, PERCENT, Plot, drawing, folded, line_styles
from corruptions.report.scores.wording import ALL_SUBSETS, label

# A bin of the reliability diagram with fewer of the pixels is noise, yet would catch the eye.
_LEAST_BIN_SHARE, _LEAST_BIN_PIXELS = 0.001, 30


def _floats(values: Sequence[float | None]) -> F64:
    return np.array(values, np.float64)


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


def threshold_plots(task: str, what: str, curves: Mapping[str, Curve], names: Sequence[str]) -> list[Plot]:
    """The ROC and precision-recall curves of one task, for some of the subsets in `names`."""
    plots: list[Plot] = []
    with drawing(plots, f"roc-{task}", f"ROC: {what}", "false-positive rate", "true-positive rate") as axes:
        for name, curve in curves.items():
            style = line_styles(names, markers=False)[name]
            axes.plot([0, *curve.false_positive_rate], [0, *curve.recall], **style)
        _unit_square(axes)
    return plots + _precision_plot(task, what, curves, names)


def distance_plot(result: AnomalyEvaluation) -> list[Plot]:
    plots: list[Plot] = []
    styles = line_styles(list(result.detection))
    with drawing(plots, "distances", "Objects found by distance", "distance (m)", "found (%)") as axes:
        for name, detection in result.detection.items():
            places, colour = [band.median_m for band in detection.bands], styles[name]["color"]
            axes.plot(places, [band.found for band in detection.bands], **styles[name])
            low, high = np.array([band.interval or (np.nan, np.nan) for band in detection.bands]).T
            axes.vlines(places, low, high, color=colour, alpha=0.35)
            if detection.half_missed_m:
                axes.axvline(detection.half_missed_m, color=colour, linewidth=0.8, linestyle=":")
        axes.set(xlim=(0, None), ylim=(-0.02, 1.02))
        axes.yaxis.set_major_formatter(PERCENT)
    return plots


def _filled_bins(bins: Sequence[CalibrationBin]) -> list[CalibrationBin]:
    least = max(_LEAST_BIN_SHARE * sum(b.pixels for b in bins), _LEAST_BIN_PIXELS)
    return [b for b in bins if b.pixels >= least]


def reliability_plot(result: Evaluation, where: str) -> list[Plot]:
    plots: list[Plot] = []
    styles = line_styles(list(result.subsets))
    with drawing(plots, "reliability", f"Reliability{where}", "mean confidence", "accuracy") as axes:
        for name, subset in result.subsets.items():
            if bins := _filled_bins(subset.calibration):
                axes.plot(
                    _floats([b.mean_confidence for b in bins]),
                    _floats([b.accuracy for b in bins]),
                    **styles[name],
                )
        _unit_square(axes)
        axes.text(0.97, 0.04, "over-confident", color=INK, style="italic", ha="right")
        axes.text(0.03, 0.96, "under-confident", color=INK, style="italic", va="top")
    return plots


def evaluation_plots(result: Evaluation) -> list[Plot]:
    def curves(task: str) -> dict[str, Curve]:
        return {name: subset.curves[task] for name, subset in result.subsets.items() if task in subset.curves}

    names = list(result.subsets)
    plots = threshold_plots("right", "right pixels", curves("success"), names)
    plots += _precision_plot("wrong", "wrong pixels", curves("error"), names)
    with drawing(plots, "uiou", "UIoU", "confidence threshold", "mean UIoU") as axes:
        for name, subset in result.subsets.items():
            if any(value is not None for value in subset.uiou):
                axes.plot(
                    result.uiou_thresholds, _floats(subset.uiou), **line_styles(names)[name], markersize=2
                )
        axes.set_ylim(bottom=0)
    return plots + threshold_plots("unknown", "unknown objects", curves("ood"), names)


def _dots(
    name: str, title: str, x_label: str, rows: Mapping[str, tuple[Measure, str]], zero: bool
) -> list[Plot]:
    """Named figures with their intervals and colours, one under the other."""
    plots: list[Plot] = []
    rows = {folded(text, 22): row for text, row in rows.items() if row[0].value is not None}
    if rows:
        with drawing(plots, name, title, x_label, rows=list(rows)) as axes:
            for place, (measure, colour) in enumerate(rows.values()):
                axes.plot(measure.interval or (np.nan, np.nan), (place, place), color=colour)
                axes.plot(_floats([measure.value]), [place], "o", color=colour, markersize=4.5)
            if zero:
                axes.axvline(0, color=INK, linewidth=0.8)
            axes.xaxis.set_major_formatter(PERCENT)
    return plots


def cost_plot(answers: Answers | None, names: Sequence[str]) -> list[Plot]:
    if answers is None or len(answers.corruptions) < 2:
        return []
    paired, styles = bool(answers.severities), line_styles(names)
    rows = {c.subset: (c.drop if paired else c.miou, styles[c.subset]["color"]) for c in answers.corruptions}
    what = "points of mIoU lost" if paired else "mIoU on shared classes (%)"
    return _dots("costs", what.replace("points", "Points"), what, rows, zero=paired)


def _severity_plot(
    name: str,
    title: str,
    y_label: str,
    severities: Sequence[float],
    curves: Mapping[str, Sequence[Measure]],
    names: Sequence[str],
) -> list[Plot]:
    """One figure's curves by subset or model, with their intervals as bands."""
    plots: list[Plot] = []
    curves = {owner: curve for owner, curve in curves.items() if any(m.value is not None for m in curve)}
    if not curves:
        return plots
    styles = line_styles(names)
    with drawing(plots, f"severity-{_file_name(name)}", title, "severity", f"{y_label} (%)") as axes:
        for owner, curve in curves.items():
            style = styles.get(owner, {"color": INK, "marker": "o"})
            axes.plot(severities, _floats([measure.value for measure in curve]), **style)
            low, high = np.array([measure.interval or (np.nan, np.nan) for measure in curve]).T
            axes.fill_between(
                severities, low, high, color=style["color"], alpha=min(0.08, 0.32 / len(curves)), linewidth=0
            )
        if all((measure.value or 0) == 0 for curve in curves.values() for measure in curve):
            axes.set_ylim(-0.05, 1.05)
        if len(severities) <= 11:
            axes.set_xticks(severities, [f"{severity:g}" for severity in severities])
        axes.yaxis.set_major_formatter(PERCENT)
    return plots


def _file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", text)


def _title(metric: str, subject: str = "") -> str:
    traits = TRAITS[metric]
    title = traits.label.capitalize() if traits.label.islower() else traits.label
    return title + subject + (" (lower is better)" if traits.better == "lower" else "")


def change_plots(result: Change | ChangeComparison) -> list[Plot]:
    """The changed share against severity: one model's subsets together, or each subset's models."""
    if len(result.severities) < 2:
        return []
    title, models = "Valid pixels that change their class", changes_by_model(result)

    def plot(name: str, title: str, lines: Mapping[str, tuple[Change, str]]) -> list[Plot]:
        curves = {n: [changed(*line, s) for s in result.severities] for n, line in lines.items()}
        return _severity_plot(name, title, "changed", result.severities, curves, list(lines))

    if isinstance(result, Change):
        return plot("changed", title, {subset: (result, subset) for subset in result.frames})
    return [
        own
        for subset in result.frames
        for own in plot(
            f"changed-{subset}", f"{title} in {subset}", {n: (m, subset) for n, m in models.items()}
        )
    ]


def severity_plots(result: SweepEvaluation) -> dict[str, Plot]:
    """Each figure against severity, by its name."""
    plots = {}
    for metric in TRAITS:
        own = {
            c.subset: c.measures
            for c in result.curves.values()
            if c.metric == metric and (c.subset or metric in MEANS)
        }
        if TRAITS[metric].family == "mean" and metric not in MEANS:
            continue  # The subsets' own means have different terms, so one plot would mislead.
        for plot in _severity_plot(
            metric, _title(metric), label(metric, result), result.severities, own, list(result.common_share)
        ):
            plots[metric] = plot
    return plots


def ranking_plots(result: Comparison) -> list[Plot]:
    """All models against severity, overall and in each subset; or without a sweep, their ranked figure."""
    names = model_names(result)
    styles, plots = line_styles(list(names.values())), []
    if not result.severities:
        main = result.ranked_figures[0]
        rows = {text: (main.values[name], styles[text]["color"]) for name, text in names.items()}
        return _dots("ranking", "The models, best first", f"{figure_label(main)} (%)", rows, zero=False)
    for figure in (f for f in result.ranked_figures if f.summary == "mpc"):
        key = figure.subset, figure.metric
        if figure.subset and len(result.frames) == 1 and figure.metric == result.ranked_figures[0].metric:
            continue  # The mean over one subset is the same plot.
        curves = {
            names[s.name]: c.measures for s in result.ranking for c in s.curves if (c.subset, c.metric) == key
        }
        name = "-".join(filter(None, reversed(key)))
        where = f" in {figure.subset}" if figure.subset else ""
        title = _title(figure.metric, where or " against severity")
        plots += _severity_plot(
            name, title, TRAITS[figure.metric].column + where, result.severities, curves, list(styles)
        )
    return plots


def difference_plots(result: Comparison) -> list[Plot]:
    """Of two models and for each figure, every subset's difference with its paired interval."""
    colours = {"first": COLOURS[1], "second": COLOURS[0], None: FAINT}
    plots = []
    for metric in TRAITS:
        rows = {
            d.subset or (TRAITS[d.metric].label if d.metric in MEANS else ALL_SUBSETS): (
                Measure(result.metrics[key], result.intervals.get(key)),
                colours[d.better],
            )
            for key, d in result.figures.items()
            if d.summary in ("", "mpc") and ("hmean" if d.metric in MEANS else d.metric) == metric
        }
        plots += _dots(
            f"difference-{metric}", _title(metric), "second less first, in points", rows, zero=True
        )
    for plot in plots:
        plot.sign(first_and_second(result))
    return plots
