"""One subset's running total. Its size depends on neither the pixels nor, beyond a few bytes, the frames."""

import heapq
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from corruptions.core.arrays import I64, narrowed
from corruptions.core.errors import InputError
from corruptions.evaluation.counting.counts import Counts
from corruptions.evaluation.counting.frames import Category, FrameScore, FrameTally
from corruptions.evaluation.counting.pictures import Picture
from corruptions.evaluation.figures.bootstrap import SceneGroups
from corruptions.formats.score_maps import LEVELS

WORST_LISTED = 10
WORST_PICTURED = 3


def worst_frames(scores: Iterable[FrameScore], count: int) -> dict[str, list[FrameScore]]:
    """The frames with the highest `error_rate`, and those with the lowest `auprc_ood`."""
    scores = list(scores)
    badness = {
        "error_rate": [(-s.error_rate, s.key, s) for s in scores if s.error_rate is not None],
        "auprc_ood": [(s.auprc_ood, s.key, s) for s in scores if s.auprc_ood is not None],
    }
    return {
        name: [row[2] for row in heapq.nsmallest(count, rows, key=lambda row: row[:2])]
        for name, rows in badness.items()
        if rows
    }


@dataclass
class Tally:
    """Full counts for the figures, and coarse ones by scene group for their intervals."""

    counts: Counts | None = None  # Narrowed, as `object_levels` are: read `total` and `levels_of`.
    groups: SceneGroups = field(default_factory=SceneGroups)
    scenes: set[str] = field(default_factory=set)
    scores: list[FrameScore] = field(default_factory=list)
    has_confidence: bool | None = None
    origins: Counter[str] = field(default_factory=Counter)
    object_middles: dict[Category, list[int]] = field(default_factory=dict)  # A level for each object.
    object_levels: dict[Category, I64] = field(default_factory=dict)
    pictures: dict[str, Picture] = field(default_factory=dict)

    @property
    def total(self) -> Counts:
        assert self.counts is not None
        return self.counts.widened()

    def check_confidence(self, has_confidence: bool | None) -> None:
        if {self.has_confidence, has_confidence} == {True, False}:
            raise InputError("Some frames of a subset have confidences and others none; give all or none")

    def _add_counts(self, counts: Counts, has_confidence: bool | None) -> None:
        self.check_confidence(has_confidence)
        self.has_confidence = has_confidence
        self.counts = (counts if self.counts is None else self.total + counts).narrowed()

    def levels_of(self, category: Category) -> I64:
        """How many pixels of these objects have each confidence level, as a new array."""
        return np.zeros(LEVELS, np.int64) + self.object_levels.get(category, 0)

    def add(self, frame: FrameTally, *, grouped: bool) -> None:
        self._add_counts(frame.counts, frame.has_confidence)
        if grouped:
            self.groups.add(frame.scene, frame.counts.coarse().packed())
        self.scenes.add(frame.scene)
        self.scores.append(frame.score)
        self.origins.update(frame.origins)
        for item in frame.objects:
            for category in item.categories:
                self.object_middles.setdefault(category, []).append(item.middle)
                levels = self.levels_of(category)
                levels[item.levels] += item.pixels
                self.object_levels[category] = narrowed(levels)

    def merge(self, other: "Tally") -> None:
        self._add_counts(other.total, other.has_confidence)
        self.groups.merge(other.groups)
        self.scenes |= other.scenes
        self.scores += other.scores
        self.origins += other.origins
        for category, levels in other.object_levels.items():
            self.object_levels[category] = narrowed(self.levels_of(category) + levels)
            self.object_middles.setdefault(category, []).extend(other.object_middles[category])
        self.keep_pictures(other.pictures)

    def pictured_keys(self) -> set[str]:
        """The frames that the report shows, as things stand."""
        return {score.key for worst in worst_frames(self.scores, WORST_PICTURED).values() for score in worst}

    def keep_pictures(self, new: dict[str, Picture]) -> None:
        wanted = self.pictured_keys()
        self.pictures = {key: picture for key, picture in (self.pictures | new).items() if key in wanted}
