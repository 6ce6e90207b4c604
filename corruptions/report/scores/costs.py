"""The tables that bear out one model's answers: what each subset, level and class costs."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean

from corruptions.core.classes import CLASS_NAMES
from corruptions.evaluation.figures.traits import CLEAN
from corruptions.evaluation.results.ranking import hardest_first
from corruptions.evaluation.results.table import ALL, MEAN, Level
from corruptions.report.scores.objects import found_note
from corruptions.report.scores.sentences import averaged_text, mean_text
from corruptions.report.scores.tables import Cell, Figure, Rows, Table
from corruptions.report.scores.view import View
from corruptions.report.scores.wording import DROP_MEANS, NO_PIXEL

FULL_SHADE_DROP = 0.6
ON_ALL_PIXELS = (
    "'On all pixels' is the mIoU with the hidden ones, where the labels still hold under the mask. That is "
    "the one that ACDC's own benchmark gives."
)
ONE_SCENE = "A class that lies mostly in one scene has no interval."


def _hides(view: View, subsets: list[str]) -> bool:
    return any(view.measure(name, MEAN, "hidden").value for name in subsets)


def _whole(view: View, subset: str, level: Level) -> Figure | None:
    """The mIoU on all pixels, unless no mask hides any and the column would only repeat another."""
    return (
        view.bare(subset, level, "miou_whole")
        if _hides(view, view.scores.subsets_with("miou_whole"))
        else None
    )


def clean_there(view: View, subset: str, *, model: str = "") -> Figure | None:
    """What a mean drop starts from, unless no mask hides any pixel and that is the clean mIoU."""
    return (
        view.bare(subset, MEAN, "miou_present", CLEAN, model=model)
        if _hides(view, view.scores.paired)
        else None
    )


def cost_table(view: View) -> Table:
    """A row for each subset, real ones too."""
    scores, paired = view.scores, bool(view.scores.paired)
    semantic = list(hardest_first(scores, view.model))
    others = [name for name in scores.subsets_with("auprc_ood") if name not in semantic]
    by_shared_classes = not paired and len(semantic) > 1

    def row(subset: str) -> list[Cell]:
        return [
            subset or "mean",
            scores.details[subset, scores.levels[subset][0]].scenes or None if subset else None,
            view.bare(subset, 0, "miou_present") if paired else None,
            clean_there(view, subset),
            view.cell(subset, MEAN, "miou_present"),
            view.cell(subset, MEAN, "miou_shared") if by_shared_classes else None,
            view.cell(subset, MEAN, "miou_drop"),
            view.bare(subset, MEAN, "hidden"),
            _whole(view, subset, MEAN),
            view.cell(subset, MEAN, "objects_found") if subset else None,
            view.cell(subset, MEAN, "auprc_ood") if others else None,
        ]

    with_mean = paired and len(scores.averaged) > 1
    rows = [row(subset) for subset in (*semantic, *others, *[ALL] * with_mean) if semantic]
    notes = [f"Figures are{view.when().removeprefix(',')}." if view.when() else ""]
    if paired:
        notes += [DROP_MEANS, "That is 'clean there'." * _hides(view, scores.paired)]
        notes += ["The clean mIoU is on all pixels of the subset's scenes."]
        notes += [f"The mean is of {averaged_text(view)}.", mean_text(view)] if with_mean else []
    elif by_shared_classes:
        notes.append("There are no clean predictions, so the order is by the classes that all subsets have.")
    notes += [ON_ALL_PIXELS] if any(_whole(view, subset, MEAN) for subset in semantic) else []
    notes += [found_note(view)] if scores.subsets_with("objects_found") else []
    columns = (
        "subset",
        "scenes",
        "clean mIoU",
        "clean there",
        "mIoU",
        "on shared classes",
        "drop",
        "hidden",
        "on all pixels",
        "objects found",
        "OOD AUPRC",
    )
    title = "What each corruption costs" if paired else "The subsets, hardest first"
    return Table("costs", title, columns, rows, " ".join(filter(None, notes)), view.pixels)


def _level_table(view: View) -> Table:
    places = [place for place in view.places("miou_present") if place[1] and view.scores.sweep]
    rows: Rows = [
        [
            *place,
            view.condition(*place),
            view.bare(*place, "miou_present", CLEAN),
            view.bare(*place, "miou_present"),
            view.cell(*place, "miou_drop"),
            view.bare(*place, "hidden"),
            _whole(view, *place),
        ]
        for place in places
    ]
    columns = (
        "subset",
        "severity",
        "condition",
        "clean there",
        "mIoU",
        "drop",
        "hidden",
        "on all pixels",
    )
    notes = [
        "'Clean there' is the clean prediction's mIoU on the same pixels.",
        view.companions_note(list(dict.fromkeys(s for s, _ in places))),
        ON_ALL_PIXELS * any(row[-1] for row in rows),
    ]
    return Table("drops", "What each level costs", columns, rows, " ".join(filter(None, notes)), view.pixels)


def _confidence_table(view: View) -> Table:
    rows: Rows = [
        [
            *place,
            view.condition(*place),
            view.bare(*place, "confidence"),
            view.bare(*place, "accuracy"),
            view.cell(*place, "overconfidence", signed=True),
            view.cell(*place, "overconfidence_growth", signed=True),
        ]
        for place in view.places()
        if view.measure(*place, "overconfidence").value is not None
    ]
    columns = ("subset", "severity", "condition", "confidence", "accuracy", "gap", "change from clean")
    note = "The gap is mean confidence less accuracy: above 0, the model is over-confident."
    return Table("confidence", "Confidence beside accuracy", columns, rows, note, view.pixels)


def by_class(columns: Mapping[str, Mapping[str, Figure | None]]) -> Rows:
    """A row for each class that any column has. The worst come first, but those without an interval last."""

    def badness(name: str) -> tuple[bool, float]:
        cells = [cell for own in columns.values() if (cell := own.get(name)) and cell.shade is not None]
        return any(cell.interval_text for cell in cells), fmean([cell.shade or 0 for cell in cells] or [0])

    def shown(cell: Figure | None) -> Figure:
        """A figure without an interval, among others with one, must not catch the eye."""
        if cell is None:
            return Figure(None, absent=NO_PIXEL)
        return replace(cell, shade=None) if some_are_sure and not cell.interval_text else cell

    some_are_sure = any(cell and cell.interval_text for own in columns.values() for cell in own.values())
    present = [name for name in CLASS_NAMES if any(own.get(name) for own in columns.values())]
    return [
        [name, *(shown(own.get(name)) for own in columns.values())]
        for name in sorted(present, key=badness, reverse=True)
    ]


def _iou_table(view: View) -> Table:
    columns = {
        subset: {
            name: view.cell(
                subset,
                MEAN,
                "iou",
                name,
                shade=(1 - (view.measure(subset, MEAN, "iou", name).value or 0)) ** 2,
            )
            for name in CLASS_NAMES
        }
        for subset in view.scores.subsets_with("miou_present")
    }
    note = f"The lowest come first{view.when()}. {ONE_SCENE}"
    return Table("iou", "IoU by class", ("class", *columns), by_class(columns), note, view.pixels)


def _class_drop_table(view: View) -> Table:
    columns: dict[str, dict[str, Figure | None]] = {}
    for subset in (name for name in hardest_first(view.scores, view.model) if name in view.scores.paired):
        drops = {name: view.measure(subset, MEAN, "iou_drop", name) for name in CLASS_NAMES}
        columns[subset] = {
            name: Figure.of(drop, shade=drop.value / FULL_SHADE_DROP)
            for name, drop in drops.items()
            if drop.value is not None
        }
        if view.measure(subset, MEAN, "hidden").value:
            columns[f"hidden in {subset}"] = {
                name: view.bare(subset, MEAN, "hidden", name) for name in CLASS_NAMES
            }
    when = view.when(*view.scores.paired).removeprefix(",")
    note = f"Drops and the shares that the mask hid are{when}. {ONE_SCENE}"
    return Table(
        "class_drops",
        "Points of IoU lost, by class",
        ("class", *columns),
        by_class(columns),
        note,
        view.pixels,
    )


def _class_level_table(view: View) -> Table:
    rows: Rows = [
        [
            *place,
            row.name,
            row.pixels,
            view.bare(*place, "hidden", row.name),
            view.cell(*place, "iou", row.name) or Figure(None, absent=NO_PIXEL),
            view.cell(*place, "iou_drop", row.name),
            *(
                Figure(own) if row.pixels else None
                for own in (row.precision, row.recall, row.mean_confidence)
            ),
        ]
        for place in view.places()
        for row in view.scores.details[place].classes
        if row.pixels or view.cell(*place, "hidden", row.name)
    ]
    columns = (
        "subset",
        "severity",
        "class",
        "pixels",
        "hidden",
        "IoU",
        "drop",
        "precision",
        "recall",
        "confidence",
    )
    return Table("classes", "Every class at every level", columns, rows, ONE_SCENE, view.pixels)


def cost_tables(view: View) -> list[Table]:
    makers = (cost_table, _level_table, _confidence_table, _class_drop_table, _iou_table, _class_level_table)
    return [make(view) for make in makers]
