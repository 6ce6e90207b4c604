"""Whether an unknown object raises an alarm. Every command asks this module, so they all agree.

An object is found if at least half of its pixels score above both of these:

- all but `FALSE_ALARM_RATE` of its subset's normal pixels, which is the alarm;
- all but that share of the normal pixels at its own distance: those in its rows, of the class that it hides.

The second is the control for a model that doubts distant road whether or not anything lies on it. Where the
clean frame was scored too, the same place must not pass the same test there. The first limit is known only
once all frames are counted, so a `Sighting` keeps the scores that it will be held against.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import REFERENCE_HEIGHT, REFERENCE_WIDTH, U8, Mask, bounding_box
from corruptions.core.classes import ROAD, VOID
from corruptions.scene.scene import InsertedObject

FALSE_ALARM_RATE = 0.05

# An object's size is the side of a square of its visible area, in the pixels of a 2048x1024 frame.
SIZE_LIMITS_PX = (64, 128, 256)
SIZE_NAMES = ("under 64 px", "64 to 128 px", "128 to 256 px", "256 px or more")

_LEAST_REGION_PX = 10  # SegmentMeIfYouCan's smallest obstacle.
_LEAST_NEIGHBOURS = 20  # Of fewer normal pixels, 5% is not one.
_MOST_NEIGHBOURS = 1 << 15  # Beyond about this many, columns are skipped.

Category = tuple[str, str]  # Such as ('class', 'vase'), ('size', 'under 64 px') or ('origin', 'prop').
Box = tuple[slice, slice]


@dataclass(frozen=True)
class ObjectTag:
    """What scoring needs to know of an inserted object."""

    class_name: str
    origin: str = "unknown"
    train_id: int | None = None  # Set for a known-class control.
    distance_m: float | None = None


def object_tags(objects: Sequence[InsertedObject]) -> tuple[ObjectTag, ...]:
    return tuple(ObjectTag(item.class_name, item.origin, item.train_id, item.distance_m) for item in objects)


def size_name(area_px: int, frame_px: int) -> str:
    area = area_px * REFERENCE_WIDTH * REFERENCE_HEIGHT / frame_px
    return SIZE_NAMES[sum(area >= limit * limit for limit in SIZE_LIMITS_PX)]


def categories(tag: ObjectTag | None, size: str) -> list[Category]:
    """The rows of a breakdown that an object counts in."""
    return [("size", size), *((("class", tag.class_name), ("origin", tag.origin)) if tag else ())]


def category_order(category: Category) -> tuple[str, int, str]:
    by, name = category
    return by, SIZE_NAMES.index(name) if by == "size" else 0, name


@dataclass(frozen=True)
class Sighting:
    """One unknown object in one frame. Each score is the highest that half of its pixels reach."""

    scene: str
    categories: tuple[Category, ...]
    score: float
    # Counting only pixels that stand out at their distance, and None if under half do:
    controlled: float | None
    in_clean_frame: float | None = None  # the same at its place in the clean frame, if that was scored.
    distance_m: float | None = None
    as_road: float | None = None  # The share of it that is predicted as road, if classes were predicted,
    as_road_when_clean: float | None = (
        None  # and of its place in the clean frame. A tall one hides more than road.
    )

    def alarms(self, limit: float) -> bool:
        """Whether it raises an alarm, whatever the cause."""
        return self.score > limit

    def found(self, limit: float) -> bool:
        """Whether it caused one."""
        here, before = (
            score is not None and score > limit for score in (self.controlled, self.in_clean_frame)
        )
        return here and not before


@dataclass(frozen=True, eq=False)
class Region:
    """Where an unknown object shows."""

    box: Box
    shows: Mask  # Within the box.
    categories: tuple[Category, ...]
    distance_m: float | None


def alarm_limit(rising_scores: NDArray[Any], normal_pixels: NDArray[Any]) -> float:
    """The lowest score that at most `FALSE_ALARM_RATE` of the normal pixels exceed; NaN without any."""
    if not (total := int(normal_pixels.sum())):
        return np.nan
    rank = total - 1 - int(FALSE_ALARM_RATE * total)
    return float(rising_scores[np.searchsorted(normal_pixels.cumsum(), rank, side="right")])


def _limit_of(scores: NDArray[Any]) -> float:
    """`alarm_limit` of unsorted scores. Where there are none, nothing is ruled out."""
    rank = len(scores) - 1 - int(FALSE_ALARM_RATE * len(scores))
    return float(np.partition(scores, rank)[rank]) if len(scores) else -np.inf


def _middle(scores: NDArray[Any]) -> float:
    """The highest score that at least half reach."""
    return float(np.partition(scores, len(scores) // 2)[len(scores) // 2])


def _cropped(mask: Mask, within: Box) -> tuple[Box, Mask] | None:
    if not (found := bounding_box(mask)):
        return None
    x, y, width, height = found
    top, left = within[0].start + y, within[1].start + x
    return np.s_[top : top + height, left : left + width], mask[y : y + height, x : x + width]


def unknown_regions(
    labels: U8, invalid: Mask, tags: Sequence[ObjectTag], object_map: U8 | None, *, one_object: bool
) -> list[Region]:
    """A frame's unknown objects. Without `tags`, the mask is `one_object`, or each of its components is."""
    if not (masked := _cropped(invalid, np.s_[0:, 0:])):
        return []
    box, shows = masked[0], masked[1] & (labels[masked[0]] != VOID)
    parts: list[tuple[ObjectTag | None, Mask]] = [(None, shows)]
    if tags:
        parts = [
            (tag, shows if object_map is None else shows & (object_map[box] == k))
            for k, tag in enumerate(tags, 1)
            if tag.train_id is None
        ]
    elif not one_object:
        return _components(shows, box)
    return [
        Region(
            *place,
            tuple(categories(tag, size_name(int(part.sum()), labels.size))) if tag else (),
            tag.distance_m if tag else None,
        )
        for tag, part in parts
        if (place := _cropped(part, box))
    ]


def _components(shows: Mask, box: Box) -> list[Region]:
    import cv2  # Slow to import, and generated frames never need it.

    _, numbers, stats, _ = cv2.connectedComponentsWithStats(shows.view(np.uint8), connectivity=8)
    regions = []
    for k, (x, y, width, height, area) in enumerate(stats.tolist()):
        if k and area >= _LEAST_REGION_PX:
            top, left = box[0].start + y, box[1].start + x
            own = numbers[y : y + height, x : x + width] == k
            regions.append(Region(np.s_[top : top + height, left : left + width], own, (), None))
    return regions


def sight(
    region: Region,
    scores: NDArray[Any],
    labels: U8,
    invalid: Mask,
    *,
    scene: str,
    clean_scores: NDArray[Any] | None = None,
) -> Sighting | None:
    """What the anomaly `scores` say of one object. Pixels that `labels` has as void are not looked at."""
    shows = region.shows & (labels[region.box] != VOID)
    if not (hidden := labels[region.box][shows]).size:
        return None
    rows = np.s_[region.box[0], :: 1 + labels[region.box[0]].size // _MOST_NEIGHBOURS]
    normal = ~invalid[rows] & (labels[rows] != VOID)
    neighbours = {}
    for own in np.flatnonzero(np.bincount(hidden)):
        alike = normal & (labels[rows] == own)
        neighbours[own] = alike if np.count_nonzero(alike) >= _LEAST_NEIGHBOURS else normal

    def controlled(values: NDArray[Any]) -> float | None:
        limits = np.zeros(VOID)
        limits[list(neighbours)] = [_limit_of(values[rows][alike]) for alike in neighbours.values()]
        on_object = values[region.box][shows]
        standing_out = on_object[on_object > limits[hidden]]
        rank = len(on_object) // 2 - (len(on_object) - len(standing_out))  # The others count as lowest.
        return float(np.partition(standing_out, rank)[rank]) if rank >= 0 else None

    return Sighting(
        scene,
        region.categories,
        _middle(scores[region.box][shows]),
        controlled(scores),
        None if clean_scores is None else controlled(clean_scores),
        region.distance_m,
    )


def with_classes(seen: Sighting, region: Region, prediction: U8 | None, clean: U8 | None) -> Sighting:
    """With how much of the object a `prediction` takes for free road, and how much the `clean` one does."""
    now, before = (
        None if classes is None else float(np.mean(classes[region.box][region.shows] == ROAD))
        for classes in (prediction, clean)
    )
    return replace(seen, as_road=now, as_road_when_clean=before)
