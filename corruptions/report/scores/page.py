"""A result as one HTML file, which needs no network and runs no script."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from jinja2 import Environment, PackageLoader, StrictUndefined

from corruptions import __version__
from corruptions.core.classes import CLASS_NAMES, COLOUR_OF_TRAIN_ID
from corruptions.evaluation.anomaly.results import AnomalyEvaluation
from corruptions.evaluation.compare import Comparison
from corruptions.evaluation.frames import FrameScore
from corruptions.evaluation.metrics import MEANS
from corruptions.evaluation.pictures import Picture
from corruptions.evaluation.results import Evaluation, Result
from corruptions.evaluation.sweeps import SweepEvaluation
from corruptions.evaluation.tally import WORST_PICTURED
from corruptions.report.scores import plots
from corruptions.report.scores.contents import figure, mean_label, result_tables, scale_note
from corruptions.report.scores.panels import Panel, panels
from corruptions.report.scores.plots import Plot
from corruptions.report.scores.summary import byline, remarks
from corruptions.report.scores.tables import Figure, Table, cell_text, interval_text, printable

_CLASS_LEGEND = {name: f"#{bytes(COLOUR_OF_TRAIN_ID[c]).hex()}" for c, name in enumerate(CLASS_NAMES)}


@dataclass(frozen=True)
class Strip:
    """A frame's pictures, side by side."""

    caption: str
    panels: list[Panel]


@dataclass(frozen=True, kw_only=True)
class Section:
    title: str
    text: str = ""
    legend: Mapping[str, str] = field(default_factory=dict)
    plots: Sequence[Plot] = ()
    tables: Sequence[Table] = ()
    matrices: Mapping[str, list[list[int]]] = field(default_factory=dict)
    strips: Mapping[str, list[Strip]] = field(default_factory=dict)
    folded: Sequence[Table] = ()  # Long tables, which open on a click.

    def __bool__(self) -> bool:
        return any((self.plots, self.tables, self.matrices, self.strips, self.folded))


def _some(tables: Mapping[str, Table], *names: str) -> list[Table]:
    return [tables[name] for name in names if name in tables]


def _strips(
    worst: Mapping[str, list[FrameScore]], pictures: Mapping[str, Picture], semantic: bool
) -> list[Strip]:
    captions: dict[str, list[str]] = {}
    for by, scores in worst.items():
        for score in scores[:WORST_PICTURED]:
            label = "error rate" if by == "error_rate" else "OOD AUPRC"
            captions.setdefault(score.key, []).append(f"{label} {Figure(getattr(score, by)).text}%")
    return [
        Strip(printable(f"{key}: {', '.join(parts)}"), panels(pictures[key], semantic=semantic))
        for key, parts in captions.items()
        if key in pictures
    ]


def _evaluation_sections(result: Evaluation, suffix: str = "") -> list[Section]:
    tables, palette, subsets = (
        result_tables(result),
        plots.colours(list(result.subsets)),
        result.subsets.items(),
    )
    strips = {name: _strips(s.worst_frames, s.pictures, bool(s.classes)) for name, s in subsets}
    return [
        Section(title=f"Scores{suffix}", tables=_some(tables, "semantic", "ood", "means", "subsets")),
        Section(title=f"Curves{suffix}", legend=palette, plots=plots.evaluation_plots(result, palette)),
        Section(
            title=f"Classes{suffix}",
            tables=_some(tables, "iou"),
            matrices={name: s.confusion for name, s in subsets if s.confusion},
            folded=_some(tables, "classes", "uiou"),
        ),
        Section(title=f"Objects{suffix}", tables=_some(tables, "objects", "controls")),
        Section(
            title=f"Worst frames{suffix}",
            legend=_CLASS_LEGEND if any(s.classes for _, s in subsets) and any(strips.values()) else {},
            strips={name: own for name, own in strips.items() if own},
            folded=_some(tables, "worst_frames"),
        ),
    ]


def _sweep_sections(result: SweepEvaluation) -> list[Section]:
    tables, shown = result_tables(result), result.levels[result.detailed_severity]
    palette = plots.colours(list(shown.subsets))
    curves = Section(
        title="Against severity",
        text="Every level is scored on the same pixels and classes: those that are valid at all levels. "
        "The OOD curves set each level's own objects against those pixels.",
        legend=palette,
        plots=plots.severity_plots(result, palette),
        tables=_some(tables, "robustness", "subsets", "datasets"),
        folded=_some(tables, "severity", "levels"),
    )
    return [curves, *_evaluation_sections(shown, f" at severity {result.detailed_severity:g}")]


def _anomaly_sections(result: AnomalyEvaluation) -> list[Section]:
    tables, palette, tracks = result_tables(result), plots.colours(list(result.tracks)), result.tracks.items()
    curves = {name: track.curve for name, track in tracks if track.curve}
    strips = {name: _strips(track.worst_frames, track.pictures, False) for name, track in tracks}
    return [
        Section(title="Scores", tables=_some(tables, "pixels", "components", "component_counts", "subsets")),
        Section(title="Curves", legend=palette, plots=plots.ranking_plots("anomalies", curves, palette)),
        Section(title="Objects", tables=_some(tables, "objects")),
        Section(
            title="Worst frames",
            strips={name: own for name, own in strips.items() if own},
            folded=_some(tables, "worst_frames"),
        ),
    ]


def _comparison_sections(result: Comparison) -> list[Section]:
    tables = result_tables(result)
    return [
        Section(title="Differences", legend=plots.DIFFERENCE_LEGEND, plots=plots.difference_plots(result)),
        Section(title="Scores", tables=_some(tables, "comparison"), folded=_some(tables, "all_differences")),
    ]


def _contents(result: Result) -> tuple[dict[str, Figure], list[Section]]:
    """The headline figures, and the sections."""
    match result:
        case Evaluation():
            return {mean_label(name, result): figure(result, name) for name in MEANS}, _evaluation_sections(
                result
            )
        case SweepEvaluation():
            keys = {"mIoU, mPC": ("miou_valid", "mpc"), "mIoU, rPC": ("miou_valid", "rpc")}
            keys |= {f"{mean_label(name, result)}, mPC": (name, "mpc") for name in MEANS}
            return {label: figure(result, *key) for label, key in keys.items()}, _sweep_sections(result)
        case AnomalyEvaluation():
            headlines = {
                f"{name} {label}": Figure(track.metrics[key], track.intervals.get(key))
                for name, track in result.tracks.items()
                for key, label in (("auprc", "AuPRC"), ("f1_mean", "mean F1"))
            }
            return headlines, _anomaly_sections(result)
        case Comparison():
            means = {name: figure(result, name, "" if name in result.metrics else "mpc") for name in MEANS}
            headlines = {
                f"{mean_label(name, result)}, second - first": Figure(f.value, f.interval, signed=True)
                for name, f in means.items()
            }
            return headlines, _comparison_sections(result)
    raise TypeError(f"{type(result).__name__} has no page")


def _data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def score_page(result: Result, title: str) -> str:
    """The report. It shows the worst frames if they were scored with `Options(pictures=True)`."""
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": cell_text, "interval": interval_text, "data_uri": _data_uri}
    headlines, sections = _contents(result)
    return environment.get_template("page.html").render(
        result=result,
        title=printable(title),
        release=__version__,
        byline=byline(result),
        scale_note=scale_note(result),
        headlines={label: value for label, value in headlines.items() if value.value is not None},
        remarks=remarks(result),
        sections=[section for section in sections if section],
        class_names=CLASS_NAMES,
    )
