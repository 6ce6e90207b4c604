"""What a report shows, and in which order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from corruptions.evaluation.figures.traits import MEANS, TRAITS, family
from corruptions.evaluation.results.ranking import hardest_first, harm_figure, main_figure
from corruptions.evaluation.results.table import ALL, MEAN, RELATIVE
from corruptions.report.scores import curves, plots
from corruptions.report.scores.comparison import ranking
from corruptions.report.scores.contents import WORST_BY, result_tables
from corruptions.report.scores.drawing import Plot
from corruptions.report.scores.panels import Panel, panels
from corruptions.report.scores.road_users.close_ups import CloseUp, close_ups, gravest_of_each
from corruptions.report.scores.road_users.plots import people_plots
from corruptions.report.scores.road_users.sentences import road_user_answers
from corruptions.report.scores.road_users.tables import LOST, abridged
from corruptions.report.scores.sentences import model_sentences
from corruptions.report.scores.summary import answers_in_words
from corruptions.report.scores.tables import Figure, Table
from corruptions.report.scores.view import View
from corruptions.report.scores.wording import BRAVO_CAUTION, BRAVO_MEANS

_MOST_SUBSET_PLOTS = 8  # Beyond this, each subset's own plot is a detail.
_MOST_OPEN_SUBSETS = 2  # Beyond this, tables with a row for each level are folded.


@dataclass(frozen=True)
class Strip:
    """A frame's pictures, side by side."""

    caption: str
    panels: list[Panel]


@dataclass(frozen=True, kw_only=True)
class Section:
    """Its parts show in this order."""

    title: str
    text: str = ""
    headlines: Mapping[str, Figure] = field(default_factory=dict)
    close_ups: Sequence[CloseUp] = ()
    strips: Sequence[Strip] = ()
    answers: Mapping[str, str] = field(default_factory=dict)  # By their questions.
    plots: Sequence[Plot] = ()
    tables: Sequence[Table] = ()
    # The rest opens on a click.
    galleries: Mapping[str, list[Strip]] = field(default_factory=dict)
    matrices: Mapping[str, list[list[int]]] = field(default_factory=dict)
    folded: Sequence[Table] = ()
    downloads: Mapping[str, bytes] = field(default_factory=dict)  # Gzipped files, by their names.

    def __bool__(self) -> bool:
        return any(
            (self.answers, self.plots, self.tables, self.matrices, self.strips, self.galleries, self.folded)
        )


def _some(tables: Mapping[str, Table], *names: str) -> list[Table]:
    return [tables[name] for name in names if name in tables]


def _strips(view: View, subset: str, level: float | None) -> list[Strip]:
    """The worst frames of one level, by each of their figures."""
    details, captions = view.scores.details[subset, level], dict[str, list[str]]()
    for by, scores in details.worst_frames.items():
        for score in (
            own for own in scores[: 1 if subset in view.scores.paired else 3] if own.key in details.pictures
        ):
            captions.setdefault(score.key, []).append(f"{WORST_BY[by]} {Figure(getattr(score, by)).text}")
    condition = view.condition(subset, level)
    where = "" if level is None else f" at severity {level:g}{condition and f' ({condition})'}"
    return [
        Strip(
            f"{key}{where}: {', '.join(parts)}", panels(details.pictures[key], semantic=bool(details.classes))
        )
        for key, parts in captions.items()
        if view.pictures
    ]


def _galleries(view: View) -> dict[str, list[Strip]]:
    """Each subset's worst frames at every level."""
    galleries = {
        f"The worst frames of {subset}": [strip for level in levels for strip in _strips(view, subset, level)]
        for subset, levels in view.scores.levels.items()
    }
    return {title: strips for title, strips in galleries.items() if strips}


def _gravest(view: View) -> list[Strip]:
    """One failure, from the subset that costs most."""
    subsets = [*hardest_first(view.scores, view.model), *view.scores.levels]
    strips = _strips(view, subsets[0], view.scores.nearest_level(subsets[0]))
    return strips[-1:] if main_figure(view.scores) != "miou_present" else strips[:1]


def _headlines(view: View) -> dict[str, Figure]:
    paired, by_miou = bool(view.scores.paired), main_figure(view.scores) == "miou_present"
    of_objects, tracks = view.scores.subsets_with("objects_as_road"), view.scores.subsets_with("auprc")
    cells = {
        "Clean mIoU": view.cell(ALL, 0, "miou_present") if paired else None,
        "Corrupted mIoU" if paired else "mIoU": view.cell(ALL, MEAN, "miou_present") if by_miou else None,
        "Share of mIoU kept": view.cell(ALL, RELATIVE, "miou_present") if by_miou else None,
        "AuPRC": view.cell(tracks[0], MEAN, "auprc") if len(tracks) == 1 else None,
        "Unknown objects found": view.cell(ALL, MEAN, "objects_found"),
        "Taken for free road": view.cell(of_objects[0], MEAN, "objects_as_road")
        if len(of_objects) == 1
        else None,
        view.label("bravo_index"): view.cell(ALL, view.scores.detailed_level, "bravo_index")
        if view.of_bravo and not view.scores.sweep
        else None,
    }
    return {label: cell for label, cell in cells.items() if cell and cell.value is not None}


def _subset_plots(view: View) -> list[Plot]:
    """Each subset's harm against its own units, where there are several."""
    subsets = [name for name, info in view.scores.infos.items() if info.labelled and info.severity]
    if len(subsets) < 2 or (len(subsets) > _MOST_SUBSET_PLOTS and not view.details):
        return []
    return [
        plot for name in subsets for plot in plots.severity_plot(view, harm_figure(view.scores, name), name)
    ]


def _minor_plots(view: View) -> list[Plot]:
    figures = [name for name in family("semantic", "ood", "mean") if name not in ("miou_valid", "hmean")]
    return [plot for figure in figures for plot in plots.severity_plot(view, figure)] if view.details else []


def _data_section(view: View, tables: Mapping[str, Table]) -> Section:
    return Section(
        title="Data",
        text=" ".join(view.sources),
        tables=_some(tables, "subsets"),
        folded=_some(tables, "levels"),
    )


def _road_user_section(view: View, tables: Mapping[str, Table]) -> Section:
    """What the first screen does not show of them."""
    first_is_shown = main_figure(view.scores) == "miou_present"
    lost, downloads = abridged(None if view.ranked else tables.get(LOST))  # Each model has its section.
    few = len(view.scores.levels) <= _MOST_OPEN_SUBSETS
    people = _some(tables, "people", "people_by_distance")
    return Section(
        title="Road users",
        close_ups=[] if first_is_shown or view.ranked else close_ups(view),
        plots=people_plots(view, slice(first_is_shown, None if view.details else _MOST_SUBSET_PLOTS)),
        tables=_some(tables, "breaking_points") + people * few,
        folded=people * (not few) + _some(tables, "vehicles", "vehicles_by_distance") + lost,
        downloads=downloads,
    )


def _model_sections(view: View, tables: Mapping[str, Table], first: Sequence[Plot]) -> list[Section]:
    of_objects, paired = main_figure(view.scores) != "miou_present", bool(view.scores.paired)
    losses = [] if of_objects else close_ups(view)
    of_tracks = "pixels" in tables
    by_objects = _some(tables, "found", "distances")
    bravo, level = _some(tables, "semantic", "ood"), view.scores.detailed_level
    means = {
        view.label(name): cell
        for name in MEANS
        if (cell := view.cell(ALL, level, name)) and cell.value is not None
    }
    return [
        Section(
            title="Answers",
            headlines=_headlines(view),
            close_ups=losses,
            strips=[] if losses else _gravest(view),
            answers=answers_in_words(view),
            plots=first,
            tables=by_objects if of_objects else _some(tables, "costs"),
        ),
        _road_user_section(view, tables),
        Section(title="Changes", tables=_some(tables, "changed_valid"), folded=_some(tables, "changed_all")),
        Section(
            title="Levels", plots=_subset_plots(view), tables=_some(tables, *["costs"] * of_objects, "drops")
        ),
        Section(
            title="Classes",
            tables=_some(tables, "class_drops" if paired else "iou"),
            matrices={
                f"{name}{view.where}": own.confusion for name, own in view.detailed().items() if own.confusion
            },
            folded=_some(tables, *["iou"] * paired, "classes"),
        ),
        Section(
            title="Objects",
            plots=([] if of_objects else plots.distance_plots(view))
            + (curves.anomaly_plots(view) if of_tracks or view.details else []),
            tables=([] if of_objects else by_objects) + _some(tables, "pixels", "components", "controls"),
            folded=_some(tables, "objects", "component_counts", "component_groups"),
        ),
        Section(
            title="Confidence",
            plots=plots.severity_plot(view, "overconfidence")
            + curves.reliability_plot(view)
            + (curves.confidence_plots(view) if view.details else []),
            folded=_some(tables, "confidence"),
        ),
        Section(title="Worst frames", galleries=_galleries(view), folded=_some(tables, "worst_frames")),
        Section(
            title="BRAVO's own figures",
            text=f"{BRAVO_MEANS} {BRAVO_CAUTION}" if view.of_bravo else "",
            headlines={label + view.where: cell for label, cell in means.items() if view.of_bravo},
            plots=_minor_plots(view),
            tables=bravo if view.of_bravo else [],
            folded=([] if view.of_bravo else bravo) + _some(tables, *["means"] * view.of_bravo, "severity"),
        ),
    ]


def _own_section(view: View) -> Section:
    """One model of a comparison."""
    tables = result_tables(view)
    losses, (lost, downloads) = close_ups(view), abridged(tables.get(LOST))
    return Section(
        title=view.names[view.model],
        close_ups=losses,
        strips=[] if losses else _gravest(view),
        answers=road_user_answers(view) | model_sentences(view),
        downloads=downloads,
        galleries=_galleries(view),
        folded=_some(
            tables,
            "costs",
            "drops",
            "class_drops",
            "iou",
            "found",
            "worst_frames",
            "people",
            "people_by_distance",
        )
        + lost,
    )


def _comparison_sections(view: View, tables: Mapping[str, Table], first: Sequence[Plot]) -> list[Section]:
    order, main = [own.model for own in ranking(view)], main_figure(view.scores)
    compared = [
        name for name, traits in TRAITS.items() if traits.family in ("semantic", "ood") and view.details
    ]
    differences = [
        plot
        for f in (main, *compared)
        if len(order) == 2
        for plot in plots.difference_plot(view, f)
        if f != "miou_valid"
    ]
    return [
        Section(
            title="Ranking" if order else "Answers",
            close_ups=gravest_of_each(view, order) if main == "miou_present" else [],
            answers=answers_in_words(view),
            plots=first,
            tables=_some(tables, "ranking", "changed_valid"),
            folded=_some(tables, "changed_all"),
        ),
        _road_user_section(view, tables),
        Section(
            title="Subsets",
            plots=_subset_plots(view) + (plots.distance_plots(view) if main == "miou_present" else []),
            tables=_some(tables, "by_subset", "model_drops"),
            folded=_some(tables, "distances", "behind", "pairs"),
        ),
        Section(title="Classes", tables=_some(tables, "model_classes")),
        Section(
            title="Differences",
            text="A difference has the colour of the model that is surely better, and is grey if neither is.",
            plots=differences,
            folded=_some(tables, "all_differences"),
        ),
        *(_own_section(view.of_model(model)) for model in order),
        Section(
            title="BRAVO's own figures", tables=_some(tables, *["means"] * (view.of_bravo or view.details))
        ),
    ]


def sections(view: View, tables: Mapping[str, Table], first: Sequence[Plot]) -> list[Section]:
    """Those that have something to show, of these `tables` and with these plots `first`."""
    found = (_comparison_sections if view.ranked else _model_sections)(view, tables, first)
    return [section for section in (*found, _data_section(view, tables)) if section]
