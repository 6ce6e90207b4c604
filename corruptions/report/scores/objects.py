"""Unknown objects, in words and tables: how many are found, how far away, and what the rest is taken for."""

from corruptions.evaluation.figures.objects import BANDS
from corruptions.evaluation.figures.traits import CLEAN, TAUS, TRAITS
from corruptions.evaluation.results.headlines import detection, object_answers
from corruptions.evaluation.results.table import POOLED
from corruptions.report.scores.tables import Figure, Rows, Table, shown
from corruptions.report.scores.view import View
from corruptions.report.scores.wording import FOUND_MEANS, OBJECT_PIXELS, counted, listed

_MOST_CLASSES_NAMED = 8
_COLUMNS_MEAN = (
    "'Any alarm' is the first of those tests alone. 'As road' is the share of an object that is taken for "
    "free road, and 'as road when clean' that of its place without it."
)


def found_note(view: View) -> str:
    """What found means here, with the control that it had."""
    if view.scores.earlier_rules:
        return "An object is found if half of it scores above 95% of the normal pixels, whatever the cause."
    places = [
        place
        for place in view.places("objects_found")
        if place[0] in view.scores.subsets_with("objects_found")
    ]
    alone = dict.fromkeys(
        subset
        for subset, level in places
        for model, record in view.scores.models.items()
        if view.measure(subset, level, "objects_found", model=model).value is not None
        and not record.details[subset, level].held_against_clean
    )
    return FOUND_MEANS + (f" No clean frames were scored for {listed(list(alone))}." if alone else "")


def _tested(classes: list[str], planned: bool) -> str:
    if len(classes) > _MOST_CLASSES_NAMED:
        return (
            f" ({len(classes)} classes{'' if planned else f', from {classes[0]} to {classes[-1]} by name'})"
        )
    return f" ({', '.join(classes)})" if classes else ""


def object_sentence(view: View) -> str:
    parts = []
    for row in object_answers(view.scores, view.model):
        info, frames = view.scores.infos[row.subset], view.scores.frames[row.subset]
        tested = _tested(row.classes, frames >= (info.planned_frames or 0))
        found = f"it finds {shown(row.found, '%')} of the {counted(row.objects, 'object')}{tested}"
        road = f"it takes {shown(row.as_road, '%')} of an object for free road"
        said = [
            text for text, measure in ((found, row.found), (road, row.as_road)) if measure.value is not None
        ]
        parts.append(f"In {row.subset}{view.when(row.subset)}, {', and '.join(said)}.")
    return " ".join(parts)


def distance_sentence(view: View) -> str:
    parts = []
    for subset, own in detection(view.scores, view.model).items():
        nearest, farthest = own.tested_m or (0, 0)
        interval = " [{:.0f}, {:.0f}]".format(*own.interval) if own.interval else ""
        reach = own.undefined or f"half are missed from about {own.half_missed_m:.0f} m{interval}"
        parts.append(f"The objects in {subset} lie {nearest:.0f} to {farthest:.0f} m away, and {reach}.")
    return " ".join(parts)


def _found_table(view: View) -> Table:
    scored = view.scores.subsets_with("objects_found") + view.scores.subsets_with("objects_as_road")
    rows: Rows = [
        [
            subset,
            level,
            view.condition(subset, level),
            view.scores.table.estimate(view.model, subset, level, "objects_found").trials or None,
            view.cell(subset, level, "objects_found"),
            view.bare(subset, level, "objects_alarmed"),
            view.cell(subset, level, "objects_as_road"),
            view.bare(subset, level, "objects_as_road", CLEAN),
        ]
        for subset, level in view.places()
        if subset in scored
    ]
    tested = (
        f"Tested in {row.subset}: {', '.join(row.classes)}."
        for row in object_answers(view.scores, view.model)
        if row.classes
    )
    note = " ".join([found_note(view), _COLUMNS_MEAN, *tested])
    columns = (
        "subset",
        "severity",
        "condition",
        "objects",
        "found",
        "any alarm",
        "as road",
        "as road when clean",
    )
    return Table("found", "Unknown objects found", columns, rows, note, OBJECT_PIXELS)


def distance_table(view: View) -> Table:
    """For one model or several."""
    table, models = view.scores.table, view.names if view.ranked else {view.model: "found"}
    rows: Rows = [
        [
            subset,
            band.name,
            objects,
            *(view.cell(subset, POOLED, "objects_found", band.name, model=m) for m in models),
        ]
        for subset in view.scores.levels
        for band in BANDS
        if (
            objects := max(
                table.estimate(m, subset, POOLED, "objects_found", band.name).trials for m in models
            )
        )
    ]
    columns = ("subset", "distance", "objects", *models.values())
    note = f"The objects of all levels count together. {found_note(view)}"
    return Table("distances", "Objects found by distance", columns, rows, note, OBJECT_PIXELS)


def _group_table(view: View) -> Table:
    rows: Rows = [
        [
            subset,
            own.by,
            own.name,
            own.objects,
            *map(Figure, (own.mean_confidence, own.auroc, own.fpr95, own.found)),
        ]
        for subset, details in view.detailed().items()
        for own in details.objects
    ]
    columns = ("subset", "by", "group", "objects", "confidence", "AUROC", "FPR95", "found")
    note = f"Sizes are the side of a square of the visible area, in a 2048x1024 frame. {found_note(view)}"
    return Table("objects", f"Unknown objects{view.where}", columns, rows, note, OBJECT_PIXELS)


def _track_tables(view: View) -> list[Table]:
    """SegmentMeIfYouCan's figures."""
    places = view.places("auprc")

    def table(name: str, title: str, figures: list[str]) -> Table:
        rows: Rows = [[*place, *(view.cell(*place, figure) for figure in figures)] for place in places]
        columns = ["track", "severity", *(TRAITS[figure].label for figure in figures)]
        controlled = [f for f in figures if any(view.cell(*place, f, CLEAN) for place in places)]
        for row, place in zip(rows, places, strict=True):
            row += [view.cell(*place, figure, CLEAN) for figure in controlled]
        columns += [f"blind {TRAITS[figure].label}" for figure in controlled]
        note = "'Blind' is what the scores of the clean frames earn on the same masks." if controlled else ""
        return Table(name, title, columns, rows, note, "the anomalous against the normal ones")

    counts: Rows = [
        [
            *place,
            view.measure(*place, "threshold").value,
            text,
            *(view.measure(*place, f"{n}_{tau}").value for n in ("tp", "fn", "fp")),
        ]
        for place in places
        for tau, text in TAUS.items()
    ]
    groups: Rows = [
        [*place, own.by, own.name, own.components, Figure(own.siou), Figure(own.found_50)]
        for place in places
        for own in view.scores.details[place].components
    ]
    group_columns = ("track", "severity", "by", "group", "components", "sIoU", "found at 0.5")
    return [
        table("pixels", "Pixel scores", ["auprc", "auroc", "fpr95"]),
        table("components", "Component scores", ["siou", "ppv", *(f"f1_{tau}" for tau in TAUS)]),
        Table(
            "component_counts",
            "Component counts",
            ("track", "severity", "threshold", "tau", "TP", "FN", "FP"),
            counts,
        ),
        Table("component_groups", "True components", group_columns, groups),
    ]


def object_tables(view: View) -> list[Table]:
    return [_found_table(view), distance_table(view), _group_table(view), *_track_tables(view)]
