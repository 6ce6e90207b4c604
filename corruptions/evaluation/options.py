"""The choices that shape a result. All are recorded in it."""

import operator
from dataclasses import dataclass
from itertools import pairwise

from corruptions.core.errors import InputError

MAX_RESAMPLES = 100_000
MAX_THRESHOLDS = 201  # Each scene group keeps counts for every threshold.


def even_thresholds(count: int) -> tuple[float, ...]:
    """`count` thresholds from 0 to 1, both included."""
    if not 2 <= count <= MAX_THRESHOLDS:
        raise InputError(f"{count} UIoU thresholds were asked for; give 2 to {MAX_THRESHOLDS}")
    return tuple(step / (count - 1) for step in range(count))


@dataclass(frozen=True, kw_only=True)
class Bootstrap:
    """How intervals are drawn: from so many `resamples` with this `seed`, to hold a share `level` of them."""

    resamples: int = 1000
    seed: int = 0
    level: float = 0.95

    def __post_init__(self) -> None:
        for name in ("resamples", "seed"):  # NumPy's and PyTorch's integers cannot be written as JSON.
            try:
                object.__setattr__(self, name, operator.index(getattr(self, name)))
            except TypeError as error:
                raise InputError(f"{name} is {getattr(self, name)!r}; give a whole number") from error
        if not 100 <= self.resamples <= MAX_RESAMPLES:
            raise InputError(f"resamples is {self.resamples}; give 100 to {MAX_RESAMPLES}")
        if not 0.5 <= self.level < 1:
            raise InputError(f"the interval level is {self.level}; give at least 0.5 and less than 1")


@dataclass(frozen=True, kw_only=True)
class Options:
    """How frames are scored, from files or from memory.

    `bootstrap` says how intervals are drawn, and is None for none. `uiou_thresholds` are rising confidences.
    `pictures` keeps small copies of the worst frames, for a report. `road_users` counts people and vehicles,
    wherever the clean scenes are at hand.
    """

    bootstrap: Bootstrap | None = Bootstrap()
    uiou_thresholds: tuple[float, ...] = even_thresholds(21)
    pictures: bool = False
    road_users: bool = True

    def __post_init__(self) -> None:
        grid = tuple(map(float, self.uiou_thresholds))
        rising = all(low < high for low, high in pairwise(grid))
        if not (0 < len(grid) <= MAX_THRESHOLDS and rising and grid[0] >= 0 and grid[-1] <= 1):
            raise InputError(f"UIoU thresholds must be at most {MAX_THRESHOLDS} rising numbers from 0 to 1")
        object.__setattr__(self, "uiou_thresholds", grid)


DEFAULT_OPTIONS = Options()
