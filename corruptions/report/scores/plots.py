"""The plots of the table of results: against severity, against distance, and by subset or model."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from corruptions.core.arrays import F64
from corruptions.evaluation.figures.bootstrap import Measure
from corruptions.evaluation.figures.traits import CLEAN, TRAITS
from corruptions.evaluation.results.headlines import detection
from corruptions.evaluation.results.ranking import hardest_first, main_figure
from corruptions.evaluation.results.table import ALL, MEAN
from corruptions.report.scores.comparison import differences, ranking
from corruptions.report.scores.drawing import FAINT, INK, PERCENT, Plot, drawing, folded, line_styles
from corruptions.report.scores.view import View
from corruptions.report.scores.wording import file_name, listed

_MOST_TICKS = 11
_LETTERS_IN_A_LABEL = 44
_FILE_NAMES = {"miou_present": "miou_valid", "changed_valid": "changed"}


class _Line(NamedTuple):
    model: str
    subset: str
    style: dict[str, Any]


def _floats(values: Sequence[float | None]) -> F64:
    return np.array(values, np.float64)


def _styles(view: View) -> dict[str, dict[str, Any]]:
    """Each model's line in a comparison, and else each subset's. It is the same in every plot."""
    if not view.ranked:
        return line_styles(list(view.scores.levels))
    return dict(zip(view.names, line_styles(list(view.names.values())).values(), strict=True))


def _title(figure: str, subject: str = "") -> str:
    traits = TRAITS[figure]
    label = traits.column if figure == "miou_present" else traits.label
    return (label if label[:2] == "mI" else label[0].upper() + label[1:]) + subject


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


def cost_plot(view: View) -> list[Plot]:
    """What each subset costs one model."""
    paired, styles = bool(view.scores.paired), _styles(view)
    figure, what = (
        ("miou_drop", "points of mIoU lost") if paired else ("miou_shared", "mIoU on shared classes (%)")
    )
    rows = {
        s: (view.measure(s, MEAN, figure), styles[s]["color"]) for s in hardest_first(view.scores, view.model)
    }
    return _dots("costs", what.replace("points", "Points"), what, rows, zero=paired) if len(rows) > 1 else []


def ranking_plot(view: View) -> list[Plot]:
    styles, label = _styles(view), TRAITS[main_figure(view.scores)].column
    rows = {view.names[own.model]: (own.measure, styles[own.model]["color"]) for own in ranking(view)}
    return _dots("ranking", "The models, best first", f"{label} (%)", rows, zero=False)


def difference_plot(view: View, figure: str) -> list[Plot]:
    """Of two models, every subset's difference, in the colour of the model that is surely better."""
    styles, (first, second) = _styles(view), view.names.values()
    rows = {
        subset or "mean": (difference, styles[better]["color"] if better else FAINT)
        for subset, (difference, better) in differences(view, figure).items()
    }
    x_label = folded(f"{TRAITS[figure].column} of {second} less that of {first}, in points", 34)
    return _dots(f"difference-{_FILE_NAMES.get(figure, figure)}", _title(figure), x_label, rows, zero=True)


def severity_axis(view: View, subsets: Sequence[str], severities: Sequence[float]) -> tuple[str, list[str]]:
    """Its label and ticks: in the world's units if it is of one subset, and with all else that changes."""
    ticks = [f"{severity:g}" for severity in severities]
    conditions = [view.conditions(subsets[0], severity)[:1] for severity in severities if len(subsets) == 1]
    if not (known := [own[0] for own in conditions if own]):
        return "severity", ticks
    numbers = [
        "clean" if not severity else own[0].number() if own else ""
        for severity, own in zip(severities, conditions, strict=True)
    ]
    others = view.companions(subsets[0])
    also = "\n" + folded(f"levels also set {listed(others)}", _LETTERS_IN_A_LABEL) if others else ""
    return f"{folded(known[-1].axis_label, 34)} / severity{also}", [
        f"{number}\n{tick}" for number, tick in zip(numbers, ticks, strict=True)
    ]


def _with_range(view: View, subset: str, style: Mapping[str, Any]) -> dict[str, Any]:
    """A subset's line among others, whose legend says what its severities mean."""
    levels = view.scores.levels[subset]
    first, last = (view.conditions(subset, level)[:1] for level in (levels[0], levels[-1]))
    if not (first and last) or len(view.scores.levels) > 6:
        return dict(style)
    span = last[0].wording.replace("{}", f"{first[0].number()} to {last[0].amount()}")
    return {**style, "label": folded(f"{subset}: {span}", 52)}


def _draw_line(
    axes: Axes, view: View, line: _Line, figure: str, severities: Sequence[float], shade: float
) -> None:
    curve = [view.measure(line.subset, severity, figure, model=line.model) for severity in severities]
    axes.plot(severities, _floats([own.value for own in curve]), **line.style)
    low, high = np.array([own.interval or (np.nan, np.nan) for own in curve]).T
    axes.fill_between(severities, low, high, color=line.style["color"], alpha=shade, linewidth=0)


def severity_plot(view: View, figure: str, subset: str | None = None) -> list[Plot]:
    """A figure against severity: in one subset, or else one model's subsets or several models' means."""
    scores, styles = view.scores, _styles(view)
    swept = [name for name in scores.subsets_with(figure) if scores.levels[name] != [None]]
    if view.ranked:
        of_all = [name for name in swept if name in scores.averaged or not TRAITS[figure].averaged]
        subsets = [subset] if subset else of_all
        lines = [
            _Line(model, subsets[0] if len(subsets) == 1 else ALL, style) for model, style in styles.items()
        ]
    else:
        subsets = [subset] if subset else swept
        lines = [
            _Line(view.model, s, _with_range(view, s, styles[s]) if subsets[1:] else styles[s])
            for s in subsets
        ]
        if TRAITS[figure].joins:
            lines = [_Line(view.model, ALL, {"color": INK, "marker": "o"})]
    severities = [
        severity
        for severity in scores.severities
        if any(
            view.measure(line.subset, severity, figure, model=line.model).value is not None for line in lines
        )
    ]
    plots: list[Plot] = []
    if not scores.sweep or len(severities) < 2:
        return plots
    name = file_name("-".join(filter(None, ("severity", _FILE_NAMES.get(figure, figure), subset))))
    where = f" in {listed(subsets)}" if 0 < len(subsets) < 4 and (view.ranked or not subsets[1:]) else ""
    x_label, ticks = severity_axis(view, subsets, severities)
    unit = "points" if TRAITS[figure].bounds[0] < 0 else "%"
    with drawing(plots, name, _title(figure, where), x_label, f"{TRAITS[figure].column} ({unit})") as axes:
        for line in lines:
            _draw_line(axes, view, line, figure, severities, min(0.1, 0.32 / len(lines)))
        if figure == "miou_present" and len(lines) == 1:
            _draw_controls(axes, view, lines[0], severities)
        if len(severities) <= _MOST_TICKS:
            axes.set_xticks(severities, ticks)
        axes.yaxis.set_major_formatter(PERCENT)
    return plots


def _draw_controls(axes: Axes, view: View, line: _Line, severities: Sequence[float]) -> None:
    """Beside one curve of mIoU: the clean prediction's on the same pixels, and that on all pixels."""

    def values(figure: str, part: str = "") -> F64:
        return _floats(
            [view.measure(line.subset, s, figure, part * bool(s), model=line.model).value for s in severities]
        )

    own, clean, whole = values("miou_present"), values("miou_present", CLEAN), values("miou_whole")
    if not np.isnan(clean[1:]).all():
        axes.plot(severities, clean, color=FAINT, linestyle="--", label="clean, same pixels")
    if (np.abs(whole - own) > 0).any():
        axes.plot(severities, whole, color=line.style["color"], linestyle=":", label="with hidden pixels")


def distance_plots(view: View) -> list[Plot]:
    """The objects found by distance: one model's subsets together, or each subset's models."""
    styles, plots = _styles(view), list[Plot]()
    found = {model: detection(view.scores, model) for model in view.scores.models}
    subsets = list(dict.fromkeys(subset for own in found.values() for subset in own))
    charts = {"": {subset: found[view.model][subset] for subset in subsets if not view.ranked}}
    if view.ranked:
        charts = {s: {model: own[s] for model, own in found.items() if s in own} for s in subsets}
    for subset, lines in charts.items():
        name = f"distances-{file_name(subset)}" if len(charts) > 1 else "distances"
        title = f"Objects found by distance{subset and f' in {subset}'}"
        with drawing(plots, name, title, "distance (m)", "found (%)") as axes:
            for owner, own in lines.items():
                places, colour = [band.median_m for band in own.bands], styles[owner]["color"]
                axes.plot(places, [band.found for band in own.bands], **styles[owner])
                low, high = np.array([band.interval or (np.nan, np.nan) for band in own.bands]).T
                axes.vlines(places, low, high, color=colour, alpha=0.35)
                if own.half_missed_m:
                    axes.axvline(own.half_missed_m, color=colour, linewidth=0.8, linestyle=":")
            axes.set(xlim=(0, None), ylim=(-0.02, 1.02))
            axes.yaxis.set_major_formatter(PERCENT)
    return plots


def paper_plots(view: View) -> list[Plot]:
    """The few that answer the main questions."""
    if view.scores.subsets_with("changed_valid") and not view.scores.averaged:
        subsets = list(view.scores.levels) if view.ranked and len(view.scores.levels) > 1 else [None]
        return [plot for subset in subsets for plot in severity_plot(view, "changed_valid", subset)]
    of_objects = main_figure(view.scores) != "miou_present"
    plots = distance_plots(view) if of_objects else []
    plots += severity_plot(view, "objects_found" if of_objects else "miou_present")
    if view.scores.paired and not of_objects:
        plots += severity_plot(view, "miou_drop")
    return plots or (ranking_plot(view) if view.ranked else cost_plot(view))
