"""The tables of road users."""

import gzip
from collections.abc import Sequence
from dataclasses import replace

from corruptions.evaluation.road_users.answers import LostUser, lost_users
from corruptions.evaluation.road_users.breaking import counted_subsets
from corruptions.evaluation.road_users.census import GROUPS, Group
from corruptions.evaluation.road_users.figures import BANDS
from corruptions.report.scores.road_users.sentences import (
    BREAKING_MEANS,
    FATES_MEAN,
    FOUND_MEANS,
    census_note,
    point_text,
    points_by_urgency,
    rankings_by_urgency,
    reach_text,
    shown_levels,
    unranked_notes,
)
from corruptions.report.scores.tables import Cell, Rows, Table, as_csv
from corruptions.report.scores.view import View

LOST = "lost_road_users"
_FATES = {
    "found": "found",
    "missed": "missed when clean too",
    "lost": "lost while visible",
    "hidden": "hidden",
}
_MOST_ON_A_PAGE = 500
_NOT_ON_A_PAGE = ("subset", "all severities")  # Columns, for want of room.
_PLACE = ("subset", "severity", "condition")
_BREAKING_MEANS = (
    f"{BREAKING_MEANS} An interval runs from where so many may be lost to where they surely are. It allows "
    "for the choice of scenes, and not for what happens between two levels."
)


def _places(view: View) -> list[tuple[str, float | None]]:
    return [(s, level) for s in counted_subsets(view.scores) for level in shown_levels(view, s)]


def _place_cells(view: View, subset: str, level: float | None) -> list[Cell]:
    return [subset, level, "clean" if level == 0 else view.condition(subset, level)]


def _note(view: View, meaning: str) -> str:
    return " ".join(
        filter(None, (meaning, census_note(view), view.companions_note(counted_subsets(view.scores))))
    )


def _fate_table(view: View, group: Group) -> Table:
    rows: Rows = []
    for place in _places(view):
        count = view.scores.table.estimate(view.model, *place, f"{group}_found").trials
        shares = [view.cell(*place, f"{group}_{fate}", decimals=0) for fate in _FATES]
        phantoms = round(view.measure(*place, f"{group}_phantoms").value or 0, 2)
        rows.append([*_place_cells(view, *place), count, *shares, phantoms])
    columns = (*_PLACE, group, *_FATES.values(), "phantoms a frame")
    meaning = f"{FATES_MEAN} A phantom is a region of the group's classes on free road."
    return Table(group, f"What becomes of {group}", columns, rows, _note(view, meaning))


def _distance_table(view: View, group: Group) -> Table:
    rows: Rows = []
    for subset in counted_subsets(view.scores):
        levels = shown_levels(view, subset)
        counts = (
            view.scores.table.estimate(view.model, subset, levels[0], f"{group}_found", b).trials
            for b in BANDS
        )
        rows.append([subset, None, f"how many {group}", *(count or None for count in counts)])
        for level in levels:
            found = (view.cell(subset, level, f"{group}_found", band, decimals=0) for band in BANDS)
            rows.append([*_place_cells(view, subset, level), *found])
    title = f"{group.capitalize()} found, by distance"
    return Table(f"{group}_by_distance", title, (*_PLACE, *BANDS), rows, _note(view, FOUND_MEANS))


def _breaking_table(view: View) -> Table:
    rows: Rows = [
        [
            half.subset,
            f"{group} {reach_text(half.within_m)}",
            half.found_when_clean,
            point_text(view, tenth),
            point_text(view, half),
        ]
        for group in GROUPS
        for half, tenth in points_by_urgency(view, group)
    ]
    columns = ("subset", "who", "found when clean", "loses a tenth", "loses half")
    return Table("breaking_points", "Breaking points", columns, rows, _note(view, _BREAKING_MEANS))


def _ranking_table(view: View) -> Table:
    groups = GROUPS if view.details else GROUPS[:1]
    sure = {True: "yes", False: "no", None: None}
    rows: Rows = [
        [
            place.point.subset,
            f"{group} {reach_text(place.point.within_m)}",
            place.rank,
            view.names[place.model],
            place.point.found_when_clean,
            point_text(view, place.point),
            sure[place.surely_beyond_next],
        ]
        for group in groups
        for places in rankings_by_urgency(view, group)
        for place in places
    ]
    columns = (
        "subset",
        "who",
        "rank",
        "model",
        "found when clean",
        "loses half",
        "surely later than the next",
    )
    unranked = dict.fromkeys(note for group in groups for note in unranked_notes(view, group))
    meaning = " ".join([_BREAKING_MEANS, "A model that finds only the easiest has fewer to lose.", *unranked])
    return Table(
        "breaking_points", "The models, by where they lose half", columns, rows, _note(view, meaning)
    )


def _found_by_model(view: View) -> Table:
    rows: Rows = [
        [
            *_place_cells(view, *place),
            *(view.cell(*place, "people_found", model=m, decimals=0) for m in view.names),
        ]
        for place in _places(view)
    ]
    return Table("people", "People found", (*_PLACE, *view.names.values()), rows, _note(view, FOUND_MEANS))


def lost_table(view: View, users: Sequence[LostUser]) -> Table:
    rows: Rows = [
        [
            user.class_name,
            user.distance_m,
            "stereo" if user.by_stereo else "estimated",
            user.fate,
            *_place_cells(view, user.subset, user.severity),
            " ".join(f"{level:g}" for level in user.severities if level is not None),
            user.key,
            " ".join(map(str, user.box_xywh)),
            view.command(user.subset, user.severity, user.key),
        ]
        for user in users
    ]
    columns = ("who", "metres", "distance is", "fate", *_PLACE, "all severities", "frame", "box", "command")
    paired = any(user.recognised_when_clean is not None for user in users)
    note = "Each is found on the clean frame, and stands once, at the mildest level that loses it. " * paired
    note += "People come first, and the nearest first. A box is left, top, width and height in pixels."
    return Table(LOST, f"Every road user who is {'lost' if paired else 'not found'}", columns, rows, note)


def _lost_by_model(view: View) -> Table:
    tables = {
        shown: lost_table(view.of_model(model), lost_users(view.scores, model))
        for model, shown in view.names.items()
    }
    first = next(iter(tables.values()))
    rows: Rows = [[shown, *row] for shown, table in tables.items() for row in table.rows]
    return replace(first, columns=("model", *first.columns), rows=rows)


def road_user_tables(view: View) -> list[Table]:
    if not counted_subsets(view.scores):
        return []
    if view.ranked:
        return [_ranking_table(view), _found_by_model(view), _lost_by_model(view)]
    return [
        _breaking_table(view),
        *(make(view, group) for group in GROUPS for make in (_fate_table, _distance_table)),
        lost_table(view, lost_users(view.scores, view.model)),
    ]


def abridged(lost: Table | None) -> tuple[list[Table], dict[str, bytes]]:
    """The table of the `lost` for a page, and all of it as a gzipped file if it is too long for that."""
    if lost is None:
        return [], {}
    kept = [number for number, name in enumerate(lost.columns) if name not in _NOT_ON_A_PAGE]
    rows = [[row[number] for number in kept] for row in lost.rows[:_MOST_ON_A_PAGE]]
    shown = replace(lost, columns=[lost.columns[number] for number in kept], rows=rows)
    if len(rows) == len(lost.rows):
        return [shown], {}
    note = f"These are the first {len(rows)}; the file below has all {len(lost.rows)}. {lost.note}"
    return [replace(shown, note=note)], {f"{LOST}.csv.gz": gzip.compress(as_csv(lost).encode(), mtime=0)}
