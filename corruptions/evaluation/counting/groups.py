"""Counts by scene, kept so that scenes can be resampled."""

from dataclasses import dataclass, field

import numpy as np

from corruptions.core.arrays import I64, narrowed
from corruptions.core.seeding import address_number

# Beyond this many, scenes are pooled at random into this many groups, which bounds the memory.
MAX_GROUPS = 64
NUMBER_LIMIT = 1 << 52  # JSON holds smaller numbers exactly.


def scene_number(scene: str) -> int:
    """A hash of a scene's name, which decides its group."""
    return address_number("scene", scene) % NUMBER_LIMIT


@dataclass
class SceneGroups:
    """A vector of counts for each scene, or each group of scenes. The order of adding does not matter."""

    scenes: set[int] = field(default_factory=set)  # By their `scene_number`.
    vectors: dict[int, I64] = field(default_factory=dict)  # Narrowed, by scene number or by group.

    def add(self, scene: str, vector: I64) -> None:
        number = scene_number(scene)
        self.merge(SceneGroups({number}, {number: vector}))

    def merge(self, other: "SceneGroups") -> None:
        pooled_before = len(self.scenes) > MAX_GROUPS
        self.scenes |= other.scenes
        pooled = len(self.scenes) > MAX_GROUPS
        added = list(other.vectors.items())
        if pooled and not pooled_before:
            added, self.vectors = [*self.vectors.items(), *added], {}
        for number, vector in added:
            group = number % MAX_GROUPS if pooled else number
            self.vectors[group] = narrowed(self.vectors.get(group, 0) + vector.astype(np.int64))

    def matrix(self) -> I64:
        """A row for each of `vectors`."""
        return np.array(list(self.vectors.values()), np.int64)
