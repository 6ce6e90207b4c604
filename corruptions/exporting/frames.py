"""What every layout starts from: a dataset's frames, checked against its manifest as they are read."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from corruptions.core.arrays import U8, Mask
from corruptions.evaluation.running import Problems, Run
from corruptions.formats.datasets import StoredDataset
from corruptions.formats.frame_files import read_pixels
from corruptions.formats.manifest import FileRole, Header, Row
from corruptions.formats.trees import Member
from corruptions.formats.truth import object_map

R = TypeVar("R")


@dataclass(frozen=True)
class StoredFrame:
    header: Header
    row: Row
    image: U8
    image_file: Member
    labels: U8
    invalid: Mask
    objects: U8  # k where `row.objects[k - 1]` shows, and 0 elsewhere.

    def unknown_objects(self) -> Mask:
        """Where an inserted object shows that is no known-class control."""
        return np.array([False, *(item.train_id is None for item in self.row.objects)])[self.objects]


def present_members(files: Mapping[FileRole, Member | str]) -> dict[FileRole, Member]:
    """A frame's files, refused if one is missing."""
    missing = [f"{name} is missing; generate it again" for name in files.values() if isinstance(name, str)]
    Problems(missing).raise_any()
    return {role: member for role, member in files.items() if isinstance(member, Member)}


def stored_objects(row: Row, pixels: Mapping[FileRole, U8]) -> U8:
    """k where `row.objects[k - 1]` shows, and 0 elsewhere."""
    if "layers" in pixels:
        return object_map(pixels["layers"], row.owners)
    return pixels["mask"] if row.objects else np.zeros_like(pixels["mask"])


def _read(header: Header, row: Row, files: Mapping[FileRole, Member | str]) -> StoredFrame:
    members, problems = present_members(files), Problems()
    read = {r: problems.attempt(read_pixels, member, r, row.digests[r]) for r, member in members.items()}
    problems.raise_any()
    pixels = {role: values for role, values in read.items() if values is not None}
    objects = stored_objects(row, pixels)
    invalid = pixels["mask"].view(np.bool_)
    return StoredFrame(header, row, pixels["image"], members["image"], pixels["labels"], invalid, objects)


def _work_on(work: Callable[..., R], header: Header, item: tuple[Any, ...]) -> R:
    row, files, *more = item
    return work(_read(header, row, files), *more)


@dataclass(frozen=True)
class Selection:
    """The frames to export from one dataset."""

    dataset: StoredDataset
    header: Header
    rows: Sequence[Row]
    run: Run

    def each(self, work: Callable[..., R], *more: Mapping[str, object]) -> Iterator[R]:
        """`work(frame, *values)` of each frame in order, with its value from each table in `more`, by key.

        It may run in another process. Frames that differ from the manifest are refused together.
        """
        items = [
            (row, self.dataset.members(self.header, row), *(table[row.key] for table in more))
            for row in self.rows
        ]
        return (result for _, result in self.run.each(partial(_work_on, work, self.header), items))
