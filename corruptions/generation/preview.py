"""One sheet of a recipe's subsets by severities."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corruptions.core.arrays import U8
from corruptions.core.errors import InputError
from corruptions.core.parallel import Progress, no_progress, parallel_map
from corruptions.generation.job import Job
from corruptions.generation.plan import PlannedFrame
from corruptions.generation.selection import Filter
from corruptions.generation.summary import share_text
from corruptions.imaging.sheet import Tile, contact_sheet, outlined_thumbnail
from corruptions.scene.scene import Frame, InsertedObject

_TINY_PX = 24  # An object shorter than this in a tile gets close-ups.
_MOST_ZOOM = 6

Window = tuple[slice, slice]


@dataclass(frozen=True)
class _RowMaker:
    job: Job
    levels: Sequence[float]
    tile_width: int
    outlines: bool

    def __call__(self, planned: PlannedFrame) -> list[list[Tile]]:
        """The frame's row, and under it one of close-ups if an object is too small to judge in the first."""
        scene, renderer = self.job.read(planned.scene), self.job.renderer
        steps = renderer.sample(scene, planned)
        frames = [renderer.render(scene, steps, level)[0] for level in self.levels]
        whole = [
            self._tile(
                frame,
                np.s_[:, :],
                f"{planned.subset}, severity {level:g}: {invalid_share_text(frame)} invalid",
            )
            for level, frame in zip(self.levels, frames, strict=True)
        ]
        if not (windows := close_ups(frames, self.tile_width)):
            return [whole]
        zoom = self.tile_width / (windows[0][1].stop - windows[0][1].start)
        pairs = zip(frames, windows, strict=True)
        return [
            whole,
            [self._tile(frame, part, f"{zoom:.2g}x close-up{_size(frame)}") for frame, part in pairs],
        ]

    def _tile(self, frame: Frame, window: Window, caption: str) -> Tile:
        mask = frame.invalid[window] & self.outlines
        return Tile(outlined_thumbnail(frame.image[window], mask, self.tile_width), caption)


def invalid_share_text(frame: Frame) -> str:
    return share_text(np.count_nonzero(frame.invalid) / frame.invalid.size)


def smallest_object(frame: Frame) -> InsertedObject | None:
    return min(frame.objects, key=lambda inserted: inserted.visible_px, default=None)


def _size(frame: Frame) -> str:
    if not (seen := smallest_object(frame)):
        return ""
    return f": {seen.class_name} at {seen.distance_m:.0f} m, {seen.box_xywh[2]}x{seen.box_xywh[3]} px"


def close_ups(frames: Sequence[Frame], tile_width: int) -> list[Window]:
    """A window round each level's smallest object, all of one size, if one is tiny in a tile this wide."""
    rows, columns = frames[0].labels.shape
    boxes = [seen.box_xywh if (seen := smallest_object(frame)) else None for frame in frames]
    found = [box for box in boxes if box]
    if not found or min(max(box[2:]) for box in found) * tile_width / columns >= _TINY_PX:
        return []
    # The largest object fits with a margin, unless the smallest would then still be tiny.
    fitting = 1.5 * max(max(box[2], box[3] * columns / rows) for box in found)
    showing = min(max(box[2:]) for box in found) * tile_width / _TINY_PX
    width = min(math.ceil(max(min(fitting, showing), tile_width / _MOST_ZOOM)), columns)
    height = math.ceil(width * rows / columns)

    def around(x: int, y: int, across: int, down: int) -> Window:
        left = min(max(x + (across - width) // 2, 0), columns - width)
        top = min(max(y + (down - height) // 2, 0), rows - height)
        return slice(top, top + height), slice(left, left + width)

    return [around(*(box or found[0])) for box in boxes]


def preview_sheet(
    job: Job,
    *,
    levels: Sequence[float] | None = None,
    only: Filter | None = None,
    tile_width: int = 512,
    outlines: bool = True,
    workers: int | None = None,
    progress: Progress = no_progress,
) -> U8:
    """A column for each level, and a row for each frame of `only`: by default, each subset's first."""
    planned = job.plan(only or Filter(limit=1), workers=workers)
    if not planned:
        raise InputError("No frame is left to show: every one is excluded")
    levels = [job.recipe.checked_severity(level) for level in levels or job.recipe.whole_levels]
    make_row = _RowMaker(job, levels, tile_width, outlines)
    rows = []
    for finished, own in enumerate(parallel_map(make_row, planned, workers=workers, threads=True), 1):
        rows += own
        progress(finished, len(planned))
    return contact_sheet(rows)
