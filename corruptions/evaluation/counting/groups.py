"""Counts by scene, kept so that scenes can be resampled."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import I64, narrowed
from corruptions.core.seeding import address_number

# Beyond this many, scenes are pooled at random into this many groups, which bounds the memory.
MAX_GROUPS = 64
NUMBER_LIMIT = 1 << 52  # JSON holds smaller numbers exactly.


def scene_number(scene: str) -> int:
    """A hash of a scene's name, which decides its group."""
    return address_number("scene", scene) % NUMBER_LIMIT


@dataclass(frozen=True, eq=False)
class PackedCounts:
    """A vector of counts in half the memory: its few sums of confidences would make all of it 64 bits."""

    small: NDArray[Any]  # Narrowed, with 0 for the large ones.
    places: I64
    large: I64

    @classmethod
    def of(cls, counts: NDArray[Any]) -> "PackedCounts":
        is_large = counts > np.iinfo(np.int32).max
        return cls(narrowed(np.where(is_large, 0, counts)), np.flatnonzero(is_large), counts[is_large])

    def whole(self) -> I64:
        counts = self.small.astype(np.int64)
        counts.flat[self.places] = self.large
        return counts


@dataclass
class SceneGroups:
    """A vector of counts for each scene, or each group of scenes. The order of adding does not matter."""

    scenes: set[int] = field(default_factory=set)  # By their `scene_number`.
    vectors: dict[int, PackedCounts] = field(default_factory=dict)  # By scene number or by group.

    def add(self, scene: str, vector: I64) -> None:
        number = scene_number(scene)
        self.merge(SceneGroups({number}, {number: PackedCounts.of(vector)}))

    def merge(self, other: "SceneGroups") -> None:
        pooled_before = len(self.scenes) > MAX_GROUPS
        self.scenes |= other.scenes
        pooled = len(self.scenes) > MAX_GROUPS
        added = list(other.vectors.items())
        if pooled and not pooled_before:
            added, self.vectors = [*self.vectors.items(), *added], {}
        for number, vector in added:
            group = number % MAX_GROUPS if pooled else number
            known = self.vectors.get(group)
            self.vectors[group] = PackedCounts.of(known.whole() + vector.whole()) if known else vector

    def matrix(self) -> I64:
        """A row for each of `vectors`."""
        return np.array([vector.whole() for vector in self.vectors.values()], np.int64)
