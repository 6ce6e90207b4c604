"""Rectangles of a frame's pixels."""

import math
from dataclasses import dataclass

from corruptions.core.arrays import F64


@dataclass(frozen=True)
class Window:
    """A rectangle of the frame's pixels."""

    left: int
    top: int
    columns: int
    rows: int

    @classmethod
    def around(cls, u: F64, v: F64, shape: tuple[int, ...]) -> "Window":
        left, top = max(math.floor(u.min()) - 1, 0), max(math.floor(v.min()) - 1, 0)
        right, bottom = min(math.ceil(u.max()) + 2, shape[1]), min(math.ceil(v.max()) + 2, shape[0])
        return cls(left, top, right - left, bottom - top)

    def __bool__(self) -> bool:
        return self.columns > 0 and self.rows > 0

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.rows), slice(self.left, self.left + self.columns)

    def grown(self, margin: int, shape: tuple[int, ...]) -> "Window":
        """With a margin all round, as far as a frame of this shape reaches."""
        left, top = max(self.left - margin, 0), max(self.top - margin, 0)
        right = min(self.left + self.columns + margin, shape[1])
        return Window(left, top, right - left, min(self.top + self.rows + margin, shape[0]) - top)

    def within(self, patch: "Window") -> tuple[slice, slice]:
        top, left = self.top - patch.top, self.left - patch.left
        return slice(top, top + self.rows), slice(left, left + self.columns)


def union(windows: list[Window]) -> Window:
    left, top = min((w.left for w in windows), default=0), min((w.top for w in windows), default=0)
    right = max((w.left + w.columns for w in windows), default=0)
    return Window(left, top, right - left, max((w.top + w.rows for w in windows), default=0) - top)
