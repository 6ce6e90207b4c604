"""People found against condition and distance."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from corruptions.evaluation.figures.bootstrap import Measure
from corruptions.evaluation.road_users.breaking import HALF, levels_of
from corruptions.evaluation.road_users.figures import BANDS
from corruptions.report.scores.drawing import FAINT, PERCENT, Plot, drawing, line_styles
from corruptions.report.scores.plots import severity_axis
from corruptions.report.scores.road_users.sentences import points_by_urgency, rankings_by_urgency, reach_text
from corruptions.report.scores.view import View
from corruptions.report.scores.wording import file_name

_FEWEST_IN_A_LINE = 3
_SPREAD = 0.035  # Lines stand this share of the axis apart in all, so that their intervals show.

_Line = tuple[Sequence[Measure], Mapping[str, Any]]


def _draw(axes: Axes, severities: Sequence[float], ticks: Sequence[str], lines: Sequence[_Line]) -> None:
    for number, (curve, style) in enumerate(lines):
        at = np.array(severities) + _SPREAD * severities[-1] * ((number + 0.5) / len(lines) - 0.5)
        axes.plot(at, np.array([own.value for own in curve], float), **style)
        low, high = np.array([own.interval or (np.nan, np.nan) for own in curve]).T
        axes.vlines(at, low, high, color=style["color"], alpha=0.35, linewidth=0.8)
    axes.set(xticks=severities, xticklabels=ticks, ylim=(-0.03, 1.03))
    axes.yaxis.set_major_formatter(PERCENT)


def _by_distance(view: View, subset: str) -> list[Plot]:
    severities, plots = [0.0, *levels_of(view.scores, subset)], list[Plot]()
    lines: list[_Line] = [
        (
            [view.measure(subset, level, "people_found", band) for level in severities],
            style | {"label": f"{band}, n={count}"},
        )
        for band, style in line_styles(list(BANDS)).items()
        if (count := view.scores.table.estimate(view.model, subset, 0, "people_found", band).trials)
        >= _FEWEST_IN_A_LINE
    ]
    label, ticks = severity_axis(view, [subset], severities)
    title = f"People found in {subset}, by distance"
    with drawing(plots, f"people-{file_name(subset)}", title, label, "people found (%)") as axes:
        _draw(axes, severities, ticks, lines)
    return plots


def _by_model(view: View, subset: str, reach: str) -> list[Plot]:
    severities, plots = [0.0, *levels_of(view.scores, subset)], list[Plot]()
    lines: list[_Line] = [
        (
            [
                Measure(0.0),
                *(view.measure(subset, s, "people_loss", reach, model=model) for s in severities[1:]),
            ],
            style,
        )
        for model, style in zip(view.names, line_styles(list(view.names.values())).values(), strict=True)
    ]
    label, ticks = severity_axis(view, [subset], severities)
    title = f"People lost in {subset}, {reach}"
    with drawing(plots, f"people-{file_name(subset)}", title, label, "people lost (%)") as axes:
        _draw(axes, severities, ticks, lines)
        axes.axhline(HALF, color=FAINT, linewidth=0.8, zorder=1)
    return plots


def people_plots(view: View, which: slice) -> list[Plot]:
    """One for each subset of a sweep, in the order in which they lose people. `which` picks among those."""
    if view.ranked:
        points = [places[0].point for places in rankings_by_urgency(view, "people")][which]
        return [
            plot for point in points for plot in _by_model(view, point.subset, reach_text(point.within_m))
        ]
    return [
        plot
        for half, _ in points_by_urgency(view, "people")[which]
        for plot in _by_distance(view, half.subset)
    ]
