"""Every table of a result, and the few that a paper needs."""

import csv
import io
from dataclasses import replace

from corruptions.core.conditions import described
from corruptions.evaluation.counting.step import FrameScore
from corruptions.evaluation.results.ranking import main_figure, remarks
from corruptions.report.scores.bravo import bravo_tables
from corruptions.report.scores.changes import change_tables
from corruptions.report.scores.comparison import comparison_tables
from corruptions.report.scores.costs import cost_tables
from corruptions.report.scores.objects import object_tables
from corruptions.report.scores.road_users.tables import road_user_tables
from corruptions.report.scores.tables import Figure, Rows, Table, csv_value
from corruptions.report.scores.view import View
from corruptions.report.scores.wording import OWN_PIXELS

WORST_BY = {"miou_drop": "drop in mIoU", "error_rate": "error rate", "auprc_ood": "OOD AUPRC"}


def _frame_cells(score: FrameScore) -> list[Figure | None]:
    return [None if (value := getattr(score, name)) is None else Figure(value) for name in WORST_BY]


def _frame_tables(view: View) -> list[Table]:
    details = {place: view.scores.details[place] for place in view.places()}
    worst: Rows = [
        [*place, score.key, WORST_BY[by], Figure(getattr(score, by))]
        for place, own in details.items()
        for by, scores in own.worst_frames.items()
        for score in scores
    ]
    every: Rows = [
        [*place, score.key, *_frame_cells(score)]
        for place, own in details.items()
        for score in own.frame_scores
        if own.info.labelled
    ]
    return [
        Table(
            "worst_frames",
            "The worst frames",
            ("subset", "severity", "frame", "by", "value"),
            worst,
            pixels=OWN_PIXELS,
        ),
        Table(
            "frames",
            "Every frame",
            ("subset", "severity", "frame", *WORST_BY.values()),
            every,
            pixels=OWN_PIXELS,
        ),
    ]


def _data_tables(view: View) -> list[Table]:
    subsets: Rows = [
        [
            name,
            own.frames,
            own.scenes or None,
            own.info.recipe or ("public download" if own.info.public_download else None),
            own.info.seed,
            ", ".join(f"{count} {origin}" for origin, count in own.object_origins.items()),
        ]
        for name, own in view.detailed().items()
    ]
    levels: Rows = [
        [subset, level, described(own.info.conditions), own.info.dataset_id]
        for (subset, level), own in view.scores.details.items()
        if own.info.dataset_id and (level or view.scores.sweep or view.scores.levels[subset] == [0])
    ]
    return [
        Table(
            "subsets", "What was scored", ("subset", "frames", "scenes", "recipe", "seed", "objects"), subsets
        ),
        Table("levels", "What each level is", ("subset", "severity", "condition", "dataset"), levels),
    ]


def result_tables(view: View) -> dict[str, Table]:
    """Every table that has rows, by name, with all that it needs to stand alone."""
    if view.ranked:
        tables = comparison_tables(view)
    else:
        tables = [*cost_tables(view), *object_tables(view), *bravo_tables(view), *_frame_tables(view)]
    # The first sentence of a warning says what is wrong, and the rest what to do.
    warning = " ".join(f"{own.partition('. ')[0].rstrip('.')}." for own in remarks(view.scores, "warnings"))
    return {
        table.name: replace(
            table.without_empty_columns(),
            model="" if view.ranked else view.names[view.model],
            scale=view.scale_note if table.figures else "",
            warning=warning if table.figures else "",
            sources=view.sources,
        )
        for table in (*tables, *road_user_tables(view), *change_tables(view), *_data_tables(view))
        if table.rows
    }


def paper_tables(view: View, tables: dict[str, Table]) -> list[str]:
    """The names of the few that answer the main questions."""
    of_objects = main_figure(view.scores) != "miou_present"
    if view.ranked:
        names = ["ranking", "by_subset", "distances" if of_objects else "model_classes"]
    elif "pixels" in tables:
        names = ["distances", "found", "pixels", "components"]
    elif of_objects:
        names = ["found", "distances", "ood"]
    elif view.scores.paired:
        names = ["costs", "drops", "class_drops"]
    else:
        names = ["costs", *(("semantic", "ood") if view.of_bravo else ("iou",))]
    return [
        name for name in (*names, "changed_valid", *["breaking_points"] * (not of_objects)) if name in tables
    ]


def results_csv(view: View) -> str:
    """The whole table of results, with a row for each figure."""
    text, table = io.StringIO(), view.scores.table
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(("model", "subset", "level", "condition", "figure", "part", "value", "low", "high"))
    for key in table:
        measure = table.measure(*key)
        conditions = () if isinstance(key.level, str) else view.conditions(key.subset, key.level)
        level = f"{key.level:g}" if isinstance(key.level, float) else key.level
        address = (view.names[key.model], key.subset, level, described(conditions), key.figure, key.part)
        writer.writerow([*map(csv_value, address), measure.value, *(measure.interval or (None, None))])
    return text.getvalue()
