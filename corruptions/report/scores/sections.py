"""What the report of each kind of result shows, and in which order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from corruptions.evaluation.anomaly.results import AnomalyEvaluation
from corruptions.evaluation.changes import Change, ChangeComparison
from corruptions.evaluation.counting.frames import FrameScore
from corruptions.evaluation.counting.pictures import Picture
from corruptions.evaluation.counting.tally import WORST_PICTURED
from corruptions.evaluation.figures.metrics import MEANS
from corruptions.evaluation.figures.traits import TRAITS
from corruptions.evaluation.results.documents import Evaluation, Result
from corruptions.evaluation.results.ranking import Comparison
from corruptions.evaluation.sweeps import SweepEvaluation
from corruptions.report.scores import plots
from corruptions.report.scores.answers import sentences
from corruptions.report.scores.comparison import model_names
from corruptions.report.scores.contents import figure, result_tables
from corruptions.report.scores.drawing import Plot
from corruptions.report.scores.panels import Panel, panels
from corruptions.report.scores.summary import answers_in_words, detailed
from corruptions.report.scores.tables import Figure, Table
from corruptions.report.scores.wording import BRAVO_CAUTION, BRAVO_MEANS, label


@dataclass(frozen=True)
class Strip:
    """A frame's pictures, side by side."""

    caption: str
    panels: list[Panel]


@dataclass(frozen=True, kw_only=True)
class Section:
    title: str
    text: str = ""
    answers: Mapping[str, str] = field(default_factory=dict)  # By their questions.
    headlines: Mapping[str, Figure] = field(default_factory=dict)
    plots: Sequence[Plot] = ()
    tables: Sequence[Table] = ()
    matrices: Mapping[str, list[list[int]]] = field(default_factory=dict)
    strips: Mapping[str, list[Strip]] = field(default_factory=dict)
    class_colours: bool = False  # Whether the strips need their legend.
    folded: Sequence[Table] = ()  # Long tables, which open on a click.

    def __bool__(self) -> bool:
        return any((self.answers, self.plots, self.tables, self.matrices, self.strips, self.folded))


def _some(tables: Mapping[str, Table], *names: str) -> list[Table]:
    return [tables[name] for name in names if name in tables]


def _strips(
    worst: Mapping[str, list[FrameScore]], pictures: Mapping[str, Picture], semantic: bool
) -> list[Strip]:
    captions: dict[str, list[str]] = {}
    for by, scores in worst.items():
        for score in scores[:WORST_PICTURED]:
            measure = "error rate" if by == "error_rate" else "OOD AUPRC"
            captions.setdefault(score.key, []).append(f"{measure} {Figure(getattr(score, by)).text}%")
    return [
        Strip(f"{key}: {', '.join(parts)}", panels(pictures[key], semantic=semantic))
        for key, parts in captions.items()
        if key in pictures
    ]


def _model_sections(result: Evaluation | SweepEvaluation, tables: Mapping[str, Table]) -> list[Section]:
    level, where = detailed(result)
    subsets = level.subsets.items()
    curves = plots.severity_plots(result) if isinstance(result, SweepEvaluation) else {}
    first = [curves.pop(name) for name in list(curves) if TRAITS[name].leading]
    if not first:
        first = plots.cost_plot(result.answers, list(level.subsets))
    strips = {
        name: own for name, s in subsets if (own := _strips(s.worst_frames, s.pictures, bool(s.classes)))
    }
    return [
        Section(
            title="Answers",
            answers=answers_in_words(result),
            plots=first + plots.reliability_plot(level, where),
            tables=_some(tables, "costs", "confidence", "found"),
        ),
        Section(
            title="Classes",
            tables=_some(tables, "class_drops", "iou"),
            matrices={f"{name}{where}": s.confusion for name, s in subsets if s.confusion},
            folded=_some(tables, "classes"),
        ),
        Section(title=f"Objects{where}", tables=_some(tables, "objects", "controls")),
        Section(
            title=f"BRAVO's own figures{where}",
            text=f"{BRAVO_MEANS} {BRAVO_CAUTION}",
            headlines={
                label(name, level): figure(level, name) for name in MEANS if level.metrics[name] is not None
            },
            tables=_some(tables, "semantic", "ood"),
            folded=_some(tables, "means", "levels"),
        ),
        Section(
            title="Against severity",
            text="Every level is scored on the same pixels and classes: those that are valid at all levels. "
            "The OOD curves set each level's own objects against those pixels.",
            plots=list(curves.values()),
            tables=_some(tables, "drops", "robustness"),
            folded=_some(tables, "severity"),
        ),
        Section(title=f"Curves{where}", plots=plots.evaluation_plots(level)),
        Section(
            title=f"Worst frames{where}",
            class_colours=any(level.subsets[name].classes for name in strips),
            strips=strips,
            folded=_some(tables, "worst_frames"),
        ),
        Section(title="Data", tables=_some(tables, "subsets", "datasets")),
    ]


def _anomaly_sections(result: AnomalyEvaluation, tables: Mapping[str, Table]) -> list[Section]:
    tracks = result.tracks.items()
    curves = {name: track.curve for name, track in tracks if track.curve}
    return [
        Section(
            title="Scores",
            answers=answers_in_words(result),
            tables=_some(tables, "pixels", "components", "component_counts"),
        ),
        Section(
            title="Curves", plots=plots.threshold_plots("anomalies", "anomalies", curves, list(result.tracks))
        ),
        Section(
            title="Objects", plots=plots.distance_plot(result), tables=_some(tables, "distances", "objects")
        ),
        Section(
            title="Worst frames",
            strips={name: own for name, t in tracks if (own := _strips(t.worst_frames, t.pictures, False))},
            folded=_some(tables, "worst_frames"),
        ),
        Section(title="Data", tables=_some(tables, "subsets")),
    ]


def _comparison_sections(result: Comparison, tables: Mapping[str, Table]) -> list[Section]:
    names = model_names(result)
    return [
        Section(
            title="Ranking",
            answers=answers_in_words(result),
            plots=plots.ranking_plots(result) if result.ranking else [],
            tables=_some(tables, "ranking"),
        ),
        Section(
            title="Subsets and pairs", tables=_some(tables, "model_drops", "by_subset", "behind", "pairs")
        ),
        Section(
            title="Each model",
            answers={
                names[s.name]: " ".join(sentences(s.answers, s.inputs).values())
                for s in result.ranking
                if s.answers
            },
        ),
        Section(title="BRAVO's own figures", tables=_some(tables, "means")),
        Section(
            title="Differences",
            text="In blue the second model is better, in orange the first, and grey is undecided.",
            plots=plots.difference_plots(result),
            tables=_some(tables, "comparison"),
            folded=_some(tables, "all_differences"),
        ),
        Section(title="Data", tables=_some(tables, "subsets", "datasets")),
    ]


def sections(result: Result, name: str = "") -> list[Section]:
    """Those that have something to show, for the model of this `name`."""
    tables = result_tables(result, name)
    match result:
        case Evaluation() | SweepEvaluation():
            found = _model_sections(result, tables)
        case AnomalyEvaluation():
            found = _anomaly_sections(result, tables)
        case Comparison():
            found = _comparison_sections(result, tables)
        case Change() | ChangeComparison():
            answers, curves = answers_in_words(result), plots.change_plots(result)
            found = [Section(title="Answers", answers=answers, plots=curves, tables=list(tables.values()))]
    return [section for section in found if section]
