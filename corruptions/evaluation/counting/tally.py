"""One subset's running total at one level. Its size depends on no pixels, and little on the frames."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import I64, narrowed
from corruptions.evaluation.counting.counts import Counts
from corruptions.evaluation.counting.groups import SceneGroups
from corruptions.evaluation.counting.objects import Category, Sighting
from corruptions.evaluation.counting.pictures import Picture
from corruptions.evaluation.counting.step import CleanFrame, FrameScore, FrameTally
from corruptions.evaluation.road_users.tally import RoadUserTally
from corruptions.formats.score_maps import LEVELS

WORST_LISTED = 10
# The figures by which frames are worst, each with the sign that puts the worst first.
_BADNESS = {"miou_drop": -1, "error_rate": -1, "auprc_ood": 1}


def worst_frames(scores: Iterable[FrameScore], count: int) -> dict[str, list[FrameScore]]:
    """The worst frames by each of their figures."""
    scores, worst = list(scores), {}
    for name, sign in _BADNESS.items():
        rated = [(sign * value, own.key, own) for own in scores if (value := getattr(own, name)) is not None]
        if rated:
            worst[name] = [row[2] for row in heapq.nsmallest(count, rated, key=lambda row: row[:2])]
    return worst


@dataclass
class Sum:
    """Full counts for the figures, and coarse ones by scene for their intervals."""

    counts: Counts | None = None  # Narrowed: read `total`.
    groups: SceneGroups = field(default_factory=SceneGroups)

    def __bool__(self) -> bool:
        return self.counts is not None

    @property
    def total(self) -> Counts:
        assert self.counts is not None
        return self.counts.widened()

    def add(self, scene: str, counts: Counts | None) -> None:
        if counts is not None:
            self.counts = (self.total + counts if self else counts).narrowed()
            self.groups.add(scene, counts.coarse().packed())

    def merge(self, other: "Sum") -> None:
        if other:
            self.counts = (self.total + other.total if self else other.total).narrowed()
            self.groups.merge(other.groups)


@dataclass
class Records:
    """The plain part of a tally, which is stored as JSON."""

    scenes: set[str] = field(default_factory=set)
    scores: list[FrameScore] = field(default_factory=list)  # One for each frame.
    has_confidence: bool | None = None
    clean_frames: set[CleanFrame] = field(default_factory=set)
    origins: Counter[str] = field(default_factory=Counter)
    sightings: list[Sighting] = field(default_factory=list)
    held_against_clean: bool = False
    pictures: dict[str, Picture] = field(default_factory=dict)  # Of the worst frames, by key.

    def merge(self, other: "Records") -> None:
        self.scenes |= other.scenes
        self.scores += other.scores
        self.has_confidence = other.has_confidence
        self.clean_frames |= other.clean_frames
        self.origins += other.origins
        self.sightings += other.sightings
        self.held_against_clean |= other.held_against_clean


@dataclass
class Tally:
    """Frames' tallies, added up. Neither their order nor merging changes any figure."""

    records: Records = field(default_factory=Records)
    own: Sum = field(default_factory=Sum)
    control: Sum = field(default_factory=Sum)  # The clean predictions, on the same pixels.
    # Only from release 0.2.0, whose curves used the pixels that were valid at every level of their run.
    common: Sum = field(default_factory=Sum)
    changes: SceneGroups = field(default_factory=SceneGroups)
    # How many pixels have each confidence, narrowed: the objects of a category, and under NORMAL the others.
    levels: dict[Category, NDArray[Any]] = field(default_factory=dict)
    road_users: RoadUserTally = field(default_factory=RoadUserTally)

    NORMAL = ("", "normal")

    def levels_of(self, category: Category) -> I64:
        """One of `levels`, as a new array."""
        return np.zeros(LEVELS, np.int64) + self.levels.get(category, 0)

    def add(self, frame: FrameTally) -> None:
        self.records.merge(
            Records(
                scenes={frame.scene},
                scores=[frame.score],
                has_confidence=frame.has_confidence,
                clean_frames={frame.clean_frame} if frame.clean_frame else set(),
                origins=Counter(frame.origins),
                sightings=frame.sightings,
                held_against_clean=frame.held_against_clean,
            )
        )
        self.own.add(frame.scene, frame.counts)
        self.control.add(frame.scene, frame.control)
        if frame.road_users:
            self.road_users.add(frame.road_users, key=frame.score.key, scene=frame.scene)
        if frame.close_up:
            self.road_users.keep(frame.close_up)
        if frame.picture:
            self.keep_pictures({frame.score.key: frame.picture} | self.records.pictures)
        if frame.changes is not None:
            self.changes.add(frame.scene, frame.changes)
        if frame.normal_levels is not None:
            self.levels[self.NORMAL] = narrowed(self.levels_of(self.NORMAL) + frame.normal_levels)
        for item in frame.object_levels:
            for category in item.categories:
                levels = self.levels_of(category)
                levels[item.levels] += item.pixels
                self.levels[category] = narrowed(levels)

    def merge(self, other: "Tally") -> None:
        self.records.merge(other.records)
        self.own.merge(other.own)
        self.control.merge(other.control)
        self.changes.merge(other.changes)
        self.road_users.merge(other.road_users)
        for category, levels in other.levels.items():
            self.levels[category] = narrowed(self.levels_of(category) + levels)
        self.keep_pictures(other.records.pictures)

    def pictured_keys(self, coming: FrameTally | None = None) -> set[str]:
        """The frames that a report shows, as things stand or once the `coming` one is added.

        Where there are levels, each gets fewer.
        """
        scores = self.records.scores + ([coming.score] if coming else [])
        worst = worst_frames(scores, 1 if self.control or (coming and coming.control) else 3)
        return {score.key for scores in worst.values() for score in scores}

    def keep_pictures(self, new: Mapping[str, Picture]) -> None:
        wanted = self.pictured_keys()
        pictures = self.records.pictures | dict(new)
        self.records.pictures = {key: picture for key, picture in pictures.items() if key in wanted}
