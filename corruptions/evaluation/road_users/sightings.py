"""What a model makes of one frame's road users, and whom it sees that is not there."""

from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np

from corruptions.core.arrays import I64, REFERENCE_HEIGHT, U8, Mask
from corruptions.core.errors import InputError
from corruptions.evaluation.road_users.census import (
    GROUP_NUMBER,
    GROUPS,
    USER,
    Census,
    Rows,
    cells,
    with_margin,
)

# In the pixels of a frame 1024 tall. A pedestrian at about 90 m has as many.
SMALLEST_PHANTOM_PX = 400
UNKNOWN = -1

# A road user in one frame.
SIGHTED = np.dtype(
    [
        *USER.descr,
        ("matched_px", "<i4"),  # Given a class of its group.
        ("clean_matched_px", "<i4"),  # The same on the clean frame, or `UNKNOWN`.
        ("hidden_px", "<i4"),  # Invalid, or behind an inserted object.
    ]
)
# The rest of one frame's counts, with a number for each group.
FRAME = np.dtype(
    [
        ("users", "<i4"),
        ("too_small", "<i4", len(GROUPS)),
        ("phantoms", "<i4", len(GROUPS)),
        ("phantom_cells", "<i4", len(GROUPS)),  # Of the free road, under those phantoms.
        ("free_cells", "<i4"),
        ("stray_cells", "<i4", len(GROUPS)),  # Of the whole background, with the group's classes.
        ("background_cells", "<i4"),
    ]
)


class Fate(IntEnum):
    """What becomes of a road user in a frame. The first that fits holds."""

    FOUND = 0  # At least half of its pixels get a class of its group, masked or not.
    MISSED = 1  # It is not found on the clean frame either.
    HIDDEN = 2  # More than half of it is masked.
    LOST = 3  # Although it is visible.


def found_when_clean(users: Rows) -> Mask:
    return 2 * users["clean_matched_px"] >= users["pixels"]


def is_hidden(users: Rows) -> Mask:
    return 2 * users["hidden_px"] > users["pixels"]


def fates(users: Rows) -> I64:
    """The `Fate` of each row of `SIGHTED`. Without a clean prediction, nobody is known to be `MISSED`."""
    cases = {
        Fate.FOUND: 2 * users["matched_px"] >= users["pixels"],
        Fate.MISSED: (users["clean_matched_px"] != UNKNOWN) & ~found_when_clean(users),
        Fate.HIDDEN: is_hidden(users),
    }
    return np.select(list(cases.values()), list(cases), Fate.LOST)


@dataclass(frozen=True, eq=False)
class FrameUsers:
    """One frame's counts."""

    users: Rows  # Of `SIGHTED`, in the order of the census.
    frame: Rows  # One row of `FRAME`.


def _phantom_areas(claimed: Mask) -> list[int]:
    """The cells of each connected region that is large enough to count."""
    least = SMALLEST_PHANTOM_PX * (len(claimed) / REFERENCE_HEIGHT) ** 2
    if np.count_nonzero(claimed) < least:
        return []
    areas = cv2.connectedComponentsWithStats(claimed.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    return [int(area) for area in areas if area >= least]


def _matched_px(census: Census, prediction: U8) -> I64:
    wanted = np.repeat(GROUP_NUMBER[census.users["train_id"]], census.users["pixels"])
    return census.counts(GROUP_NUMBER.take(prediction.ravel()[census.pixels]) == wanted)


def count_users(
    census: Census, prediction: U8, invalid: Mask, *, clean: U8 | None = None, inserted: Mask | None = None
) -> FrameUsers:
    """Hold a frame's `prediction` against its scene's `census`.

    `clean` is the prediction on the clean frame, and `inserted` is where added objects show.
    """
    if prediction.shape != census.shape:
        raise InputError(
            f"The frame is {prediction.shape[1]}x{prediction.shape[0]}, but its scene is "
            f"{census.shape[1]}x{census.shape[0]}; give --source the scenes that it was made from"
        )
    hidden, background = invalid.ravel()[census.pixels], census.background
    if inserted is not None:
        hidden |= inserted.ravel()[census.pixels]
        background = background & ~with_margin(cells(inserted))
    free = census.free_road & background
    users = np.zeros(len(census.users), SIGHTED)
    users[list(USER.names or ())] = census.users
    users["matched_px"] = _matched_px(census, prediction)
    users["clean_matched_px"] = UNKNOWN if clean is None else _matched_px(census, clean)
    users["hidden_px"] = census.counts(hidden)
    claimed = cv2.LUT(cells(prediction), GROUP_NUMBER)
    strays = [background & (claimed == number) for number, _ in enumerate(GROUPS, 1)]
    areas = [_phantom_areas(free & stray) for stray in strays]
    frame = (
        len(users),
        census.too_small,
        list(map(len, areas)),
        list(map(sum, areas)),
        np.count_nonzero(free),
        list(map(np.count_nonzero, strays)),
        np.count_nonzero(background),
    )
    return FrameUsers(users, np.array([frame], FRAME))
