"""The images to predict: a dataset's, each level's of a sweep, the official downloads, or any others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from corruptions.core.arrays import U8
from corruptions.core.errors import InputError, refuse_all
from corruptions.formats.bravo import Subset
from corruptions.formats.frame_files import read_pixels
from corruptions.formats.frame_lists import chosen_subsets
from corruptions.formats.index import FrameIndex, in_split, index_levels
from corruptions.formats.layout_files import LayoutChoice
from corruptions.formats.manifest import level_folder
from corruptions.formats.marks import short_digest
from corruptions.formats.splits import DEFAULT_SPLIT
from corruptions.formats.trees import Member

_ANY_PICTURES = "folder"  # The layout.


@dataclass(frozen=True)
class InputImage:
    key: str
    subset: Subset
    file: Member
    dataset_id: str | None = None  # None without a manifest or a mark.
    digest: str | None = None  # Likewise.
    wanted: bool = True  # Otherwise it only serves to check an earlier run against.

    def read(self) -> U8:
        """The picture, which must be the one that the manifest lists."""
        return read_pixels(self.file, "image", self.digest)


def _images(
    index: FrameIndex, subsets: Iterable[str] | None, split: str | None, where: str
) -> list[InputImage]:
    index.refuse_problems()
    frames = [f for f in index.asked() if f.row or ("image" in f.members and not index.is_unlisted(f))]
    if not frames:
        raise InputError(
            f"{where} holds no images to predict; give their folder, or say where they lie with --layout"
        )
    chosen = chosen_subsets(subsets, sorted({frame.subset.name for frame in frames}))
    wanted = {f.key: f for f in in_split(frames, split, where, default=None) if f.subset.name in chosen}
    refuse_all(
        "Images that the manifest lists are missing; run `corruptions generate` again:",
        [key + frame.subset.naming.image for key, frame in wanted.items() if frame.missing(["image"])],
    )
    refuse_all(
        "These images claim the same frame; give one of each pair:",
        [
            f"{frame.members[role]} and {other}"
            for frame in wanted.values()
            for role, other in frame.doubles
            if role == "image" and not frame.row
        ],
    )
    return [
        InputImage(
            key,
            frame.subset,
            frame.members["image"],
            index.dataset_ids.get(frame.subset.name),
            short_digest(frame.digests) if frame.digests else None,
            wanted=key in wanted,
        )
        for key, frame in index.frames.items()
        if "image" in frame.members and not index.is_unlisted(frame)
    ]


def find_images(
    paths: Sequence[Path],
    subsets: Iterable[str] | None = None,
    split: str | None = None,
    layout: LayoutChoice = None,
) -> dict[str, list[InputImage]]:
    """The images in folders or archives, by their level's folder in a sweep, or else under ''.

    Without a `split`, that is all of an ACDC download, and the val split of Cityscapes or a `layout`. Where
    there is no layout and none is recognised, every picture counts.
    """
    where = ", ".join(map(str, paths))
    levels = index_levels(paths, layout, split or DEFAULT_SPLIT)
    if layout is None and not any(i.frames or i.problems or i.manifest_files for i in levels.values()):
        levels = index_levels(paths, _ANY_PICTURES)
    return {
        "" if severity is None else level_folder(severity): _images(index, subsets, split, where)
        for severity, index in levels.items()
    }
