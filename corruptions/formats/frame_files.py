"""One frame's files, and the one way to read them against their manifest."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from corruptions.core.arrays import U8, pixel_digest
from corruptions.core.errors import InputError
from corruptions.formats.bravo import OFFICIAL_SUBSETS, Kind, Subset
from corruptions.formats.images import read_labels, read_mask, read_rgb
from corruptions.formats.manifest import FileRole, Row
from corruptions.formats.scene_files import SceneFiles
from corruptions.formats.trees import Member


def read_pixels(member: Member, role: FileRole, digest: str | None = None) -> U8:
    """A frame's file as the values that its digest is of, refused if they do not have this `digest`.

    Pixels are compared, so saving a file again without loss changes nothing. The digest may be cut short.
    """
    if role == "image":
        pixels = read_rgb(member)
    else:
        pixels = read_mask(member).view(np.uint8) if role == "mask" else read_labels(member)
    if digest and not pixel_digest(pixels).startswith(digest):
        mended = "if you mended it, `corruptions export --format mended` makes a dataset that has it; else "
        raise InputError(
            f"{member} has other pixels than the manifest says; {mended * (role != 'image')}"
            "restore it, or delete it and generate it again"
        )
    return pixels


@dataclass(frozen=True)
class FrameFiles:
    """What a tree holds of one frame, and what its manifest says of it. It can be pickled."""

    key: str  # `bravo_<folder>/<stem>`, whatever the layout.
    subset: Subset
    members: dict[FileRole, Member] = field(default_factory=dict)
    doubles: list[tuple[FileRole, Member]] = field(default_factory=list)  # Further claims to a role.
    row: Row | None = None
    digests: Mapping[FileRole, str] = field(default_factory=dict)  # From the row, or an archive's mark.
    download: bool = False  # In its publisher's own layout. There, an anomaly map also marks void.
    split: str | None = None  # In a download or a layout that has splits.
    # For a frame of plain Cityscapes or of a layout file: its scene's files, and what their values mean.
    source: SceneFiles | None = None

    @property
    def kind(self) -> Kind:
        return self.subset.kind

    @property
    def generated(self) -> bool:
        return self.subset.generated

    @property
    def scene(self) -> str:
        """Equal for frames that show the same scene, where that is known; else the key."""
        if self.row:
            return self.row.scene
        if self.source and not self.generated:
            return self.source.id
        return self.key.removeprefix(self.subset.prefix) if self.kind == "scene" else self.key

    @property
    def objects_only(self) -> bool:
        """Whether the mask is known to hold objects and nothing else. Chains are named after objects too."""
        if self.row:
            return self.kind == "object" and all(owner.object is not None for owner in self.row.owners)
        return self.kind == "object" and self.subset.name in OFFICIAL_SUBSETS and "layers" not in self.members

    @property
    def files(self) -> list[Member]:
        """All of them, doubles too."""
        return [*self.members.values(), *(member for _, member in self.doubles)]

    def missing(self, roles: Iterable[FileRole]) -> list[FileRole]:
        """Those of `roles` that a frame of this layout has, and this one lacks."""
        unused = {"labels"} if self.download and self.kind == "anomaly" else set()
        if self.source:
            unused = {"labels", "mask"} - self.source.truth_roles
        unused |= set() if "layers" in self.digests else {"layers"}
        return [role for role in roles if role not in self.members and role not in unused]

    def read(self, role: FileRole) -> U8:
        """A file's pixels: labels as train ids, and a mask as 0 and 1."""
        if self.source and role == "labels":
            return self.source.read_train_ids()
        if self.source and role == "mask":
            return self.source.upright(read_pixels(self.members[role], role))
        return read_pixels(self.members[role], role, self.digests.get(role))
