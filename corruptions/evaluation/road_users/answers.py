"""The JSON's `road_users`: breaking points, rankings by them, and everyone who was lost."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from corruptions.core.classes import CLASS_NAMES
from corruptions.evaluation.results.scores import Scores
from corruptions.evaluation.results.table import Key
from corruptions.evaluation.road_users.breaking import (
    HALF,
    TENTH,
    BreakingPoint,
    Endurance,
    breaking_point,
    counted_subsets,
    endurance,
    has_enough,
    levels_of,
    nearest_reach,
    swept_subsets,
)
from corruptions.evaluation.road_users.census import GROUP_NUMBER, GROUPS, Group
from corruptions.evaluation.road_users.close_ups import Loss
from corruptions.evaluation.road_users.figures import REACHES
from corruptions.evaluation.road_users.sightings import UNKNOWN, Fate, fates, is_hidden
from corruptions.evaluation.road_users.tally import RoadUserTally


@dataclass(frozen=True, kw_only=True)
class LostUser:
    """A road user in one frame, at the mildest level that loses it."""

    subset: str
    key: str
    number: int  # Among its scene's road users.
    severity: float | None
    group: Group
    class_name: str
    distance_m: float
    by_stereo: bool
    box_xywh: tuple[int, int, int, int]
    fate: Literal["lost", "hidden"]
    recognised: float  # The share of its pixels that get a class of its group,
    recognised_when_clean: float | None  # and that on the clean frame.
    severities: list[float | None]  # All that lose it.


@dataclass(frozen=True, kw_only=True)
class RoadUsers:
    """One model's `breaking_points` and who is `lost`, or several models' `rankings` by subset and group."""

    breaking_points: list[BreakingPoint] = field(default_factory=list)
    lost: list[LostUser] = field(default_factory=list, repr=False)  # People first, and the nearest first.
    rankings: dict[str, dict[Group, list[Endurance]]] = field(default_factory=dict)


def _lost_rows(tally: RoadUserTally) -> Iterator[tuple[int, str, int]]:
    """The row, frame and number of each who is found on the clean frame but not here.

    Without a clean prediction, these are all who are not found.
    """
    frames, sizes = tally.frame_numbers, tally.frames["users"]
    rows = np.flatnonzero(np.isin(fates(tally.users), (Fate.LOST, Fate.HIDDEN)))
    numbers = rows - (np.cumsum(sizes) - sizes)[frames[rows]]
    return zip(rows.tolist(), (tally.listed.keys[f] for f in frames[rows]), numbers.tolist(), strict=True)


def _lost_user(user: Any, subset: str, level: float | None, key: str, number: int) -> LostUser:
    """Of a row of `SIGHTED`."""
    clean, pixels = user["clean_matched_px"], user["pixels"]
    return LostUser(
        subset=subset,
        key=key,
        number=number,
        severity=level,
        group=GROUPS[GROUP_NUMBER[user["train_id"]] - 1],
        class_name=CLASS_NAMES[user["train_id"]],
        distance_m=round(float(user["distance_m"]), 1),
        by_stereo=bool(user["by_stereo"]),
        box_xywh=tuple(user["box_xywh"].tolist()),
        fate="hidden" if is_hidden(user) else "lost",
        recognised=_share(user["matched_px"], pixels),
        recognised_when_clean=None if clean == UNKNOWN else _share(clean, pixels),
        severities=[level],
    )


def lost_user(tally: RoadUserTally, subset: str, level: float | None, loss: Loss) -> LostUser:
    [row] = (row for row, key, number in _lost_rows(tally) if (key, number) == (loss.key, loss.number))
    return _lost_user(tally.users[row], subset, level, loss.key, loss.number)


def _share(part: int, whole: int) -> float:
    """Rounded down, so that nobody who is lost shows a half."""
    return 100 * int(part) // int(whole) / 100


def lost_users(scores: Scores, model: str) -> list[LostUser]:
    first: dict[tuple[str, str, int], LostUser] = {}
    for subset in counted_subsets(scores):
        for level in scores.levels[subset]:
            details = scores.models[model].details[subset, level].road_users
            tally = details.tally if details else RoadUserTally()
            users = tally.users
            for row, key, number in _lost_rows(tally):
                if earlier := first.get((subset, key, number)):
                    earlier.severities.append(level)
                else:
                    first[subset, key, number] = _lost_user(users[row], subset, level, key, number)
    return sorted(first.values(), key=lambda u: (u.group, u.distance_m, u.severity or 0, u.key, u.number))


def breaking_points(scores: Scores, model: str) -> list[BreakingPoint]:
    return [
        breaking_point(scores, model, subset, group, share, nearest_reach(scores, [model], subset, group))
        for subset in swept_subsets(scores)
        for group in GROUPS
        for share in (HALF, TENTH)
    ]


def road_users(scores: Scores) -> RoadUsers | None:
    """None if they were not counted."""
    if not counted_subsets(scores):
        return None
    if len(scores.models) == 1:
        model = scores.model
        return RoadUsers(breaking_points=breaking_points(scores, model), lost=lost_users(scores, model))
    return RoadUsers(
        rankings={s: {group: endurance(scores, s, group) for group in GROUPS} for s in swept_subsets(scores)}
    )


def paired_rows(scores: Scores, model: str) -> dict[str, Key]:
    """The rows whose resamples a result's JSON keeps, for `compare` to tell whether a ranking is sure."""
    keys = (
        Key(model, subset, level, f"{group}_loss", reach)
        for subset in swept_subsets(scores)
        for level in levels_of(scores, subset)
        for group in GROUPS
        for reach in REACHES
    )
    return {
        f"{key.subset}_{key.figure}_at_{key.level:g} {key.part}": key
        for key in keys
        if has_enough(scores.table.estimate(*key))
    }
