"""What a model makes of one frame's road users, and whom it sees that is not there."""

from typing import Literal

import cv2
import numpy as np

from corruptions.core.arrays import REFERENCE_HEIGHT, U8, Mask
from corruptions.core.errors import InputError
from corruptions.core.records import Record
from corruptions.evaluation.road_users.census import (
    GROUP_NUMBER,
    GROUPS,
    Census,
    Group,
    RoadUser,
    cells,
    with_margin,
)

# In the pixels of a frame 1024 tall. A pedestrian at about 90 m has as many.
SMALLEST_PHANTOM_PX = 400

# 'missed' is not found on the clean frame either. The other two were: 'hidden' is more than half masked.
Fate = Literal["found", "missed", "lost", "hidden"]


class Sighting(Record):
    """One frame's counts. The first two have a number for each of its scene's road users."""

    matched_px: tuple[int, ...]  # Given a class of the user's group.
    hidden_px: tuple[int, ...]  # Invalid, or behind an inserted object.
    phantoms: dict[Group, int]
    phantom_cells: dict[Group, int]  # Of the free road, under those phantoms.
    free_cells: int

    def finds(self, number: int, user: RoadUser) -> bool:
        return 2 * self.matched_px[number] >= user.pixels

    def fate(self, number: int, user: RoadUser, clean: "Sighting | None") -> Fate:
        """Without a `clean` frame's sighting, nobody is known to be missed there too."""
        if self.finds(number, user):
            return "found"
        if clean and not clean.finds(number, user):
            return "missed"
        return "hidden" if 2 * self.hidden_px[number] > user.pixels else "lost"


def _phantom_areas(claimed: Mask) -> list[int]:
    """The cells of each connected region that is large enough to count."""
    least = SMALLEST_PHANTOM_PX * (len(claimed) / REFERENCE_HEIGHT) ** 2
    if np.count_nonzero(claimed) < least:
        return []
    areas = cv2.connectedComponentsWithStats(claimed.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    return [int(area) for area in areas if area >= least]


def sight(census: Census, prediction: U8, invalid: Mask, inserted: Mask | None = None) -> Sighting:
    """Hold a frame's `prediction` against its scene's `census`. `inserted` is where added objects show."""
    if prediction.shape != census.shape:
        raise InputError(
            f"The frame is {prediction.shape[1]}x{prediction.shape[0]}, but its scene is "
            f"{census.shape[1]}x{census.shape[0]}; give --source the scenes that it was made from"
        )
    users, starts = census.listed.users, census.starts

    def per_user(hits: Mask) -> tuple[int, ...]:
        return tuple(np.add.reduceat(hits, starts, dtype=np.int64).tolist()) if users else ()

    numbers = np.array([GROUPS.index(user.group) + 1 for user in users], np.uint8)
    wanted = np.repeat(numbers, [user.pixels for user in users]) if users else numbers
    hidden, free = invalid.ravel()[census.pixels], census.free_road
    if inserted is not None:
        hidden |= inserted.ravel()[census.pixels]
        free = free & ~with_margin(cells(inserted.view(np.uint8)).view(np.bool_))
    claimed = cv2.LUT(cells(prediction), GROUP_NUMBER)
    areas = {group: _phantom_areas(free & (claimed == number)) for number, group in enumerate(GROUPS, 1)}
    return Sighting(
        matched_px=per_user(GROUP_NUMBER.take(prediction.ravel()[census.pixels]) == wanted),
        hidden_px=per_user(hidden),
        phantoms={group: len(own) for group, own in areas.items()},
        phantom_cells={group: sum(own) for group, own in areas.items()},
        free_cells=int(np.count_nonzero(free)),
    )
