"""Frames of ground truth, whatever layout they came in."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from corruptions.core.arrays import U8, Mask
from corruptions.core.classes import CLASS_COUNT, VOID
from corruptions.core.errors import InputError, refuse_all, suggestion
from corruptions.core.scene import InsertedObject
from corruptions.formats.bravo import NAMINGS, Subset
from corruptions.formats.frame_lists import excluded_keys, frame_name
from corruptions.formats.images import read_labels, read_mask
from corruptions.formats.layouts import KNOWN_SUBSETS, bravo_key
from corruptions.formats.manifest import Header, Owner, Row
from corruptions.formats.trees import Member


def size_text(shape: tuple[int, ...]) -> str:
    return f"{shape[1]}x{shape[0]}"


def check_labels(labels: U8, name: object) -> None:
    """Refuse anything but train ids and void."""
    signed = labels.view(np.int8)  # In which void is -1.
    if labels.size and (signed.min() < -1 or signed.max() >= CLASS_COUNT):
        raise InputError(
            f"{name} holds the value {labels[labels != VOID].max()}, but labels are train ids: 0 to 18, "
            "and 255 for void; convert Cityscapes ids first"
        )


def object_map(layers: U8, owners: Sequence[Owner]) -> U8:
    """A layer map as k where the frame's `objects[k - 1]` shows, and 0 elsewhere."""
    numbers = [0 if owner.object is None else owner.object + 1 for owner in owners]
    return np.array([0, *numbers, *[0] * 255][:256]).astype(np.uint8)[layers]


@dataclass(frozen=True)
class TruthFrame:
    """The files of one frame. It can be pickled and read in a worker."""

    key: str  # `bravo_<folder>/<stem>`, whatever the layout.
    subset: Subset
    scene: str  # Equal for frames that show the same scene, where that is known; else the key.
    labels: Member
    mask: Member  # In SMIYC's own layout, the same file as `labels`.
    image: Member | None = None
    layers: Member | None = None
    row: Row | None = None

    @property
    def lacks_layers(self) -> bool:
        """Whether only a layer map that is not at hand could say where its objects show."""
        return bool(self.row and self.row.owners and self.row.objects and not self.layers)

    @property
    def objects(self) -> tuple[InsertedObject, ...]:
        """Those that can be located."""
        return self.row.objects if self.row and not self.lacks_layers else ()

    def read(self) -> tuple[U8, Mask]:
        """The labels and the invalid mask. Labels of a subset scored for OOD alone only mark void."""
        if self.mask == self.labels:
            values = read_labels(self.labels)
            return np.where(values > 1, np.uint8(VOID), np.uint8(0)), values == 1
        problems = []
        try:
            labels = read_labels(self.labels)
            if self.subset.scoring == "ood":
                labels = np.where(labels == VOID, np.uint8(VOID), np.uint8(0))
            check_labels(labels, self.labels)
        except InputError as error:
            problems.append(str(error))
        try:
            invalid = read_mask(self.mask)
        except InputError as error:
            problems.append(str(error))
        if problems:
            raise InputError("\n".join(problems))
        self._check_size(self.mask, invalid.shape, labels.shape)
        return labels, invalid

    def read_object_map(self, shape: tuple[int, ...]) -> U8 | None:
        """The frame's `object_map`; None if it needs no layer map, or has none at hand."""
        if not (self.row and self.row.owners and self.row.objects and self.layers):
            return None
        layers = read_labels(self.layers)
        self._check_size(self.layers, layers.shape, shape)
        return object_map(layers, self.row.owners)

    def read_hidden(self, invalid: Mask) -> Mask:
        """In a subset of objects, the invalid pixels that belong to a chained effect instead."""
        chained = self.row and any(owner.object is None for owner in self.row.owners)
        if not (chained and self.subset.naming == NAMINGS["object"]):
            return np.zeros_like(invalid)
        if self.lacks_layers:
            raise InputError(f"{self.key} lacks the file under layers/ that shows its objects; copy it too")
        objects = self.read_object_map(invalid.shape)
        return invalid if objects is None else invalid & (objects == 0)

    def _check_size(self, member: Member, shape: tuple[int, ...], expected: tuple[int, ...]) -> None:
        if shape != expected:
            raise InputError(
                f"{member} is {size_text(shape)} but {self.labels} is {size_text(expected)}; "
                "copy or generate the frame again"
            )


@dataclass(frozen=True)
class BrokenFrame:
    """A frame with missing or doubled files. It is refused, unless it is left out anyway."""

    subset: Subset
    scene: str
    problems: list[str]


@dataclass
class Truth:
    """Frames by key, in order. Nothing is decoded."""

    frames: dict[str, TruthFrame] = field(default_factory=dict)
    broken: dict[str, BrokenFrame] = field(default_factory=dict)  # Empty after `select`.
    manifests: dict[str, Header] = field(default_factory=dict)  # By subset, for those that have one.
    dataset_ids: dict[str, str] = field(default_factory=dict)  # By subset, from a manifest or a mark.
    image_digests: dict[str, str] = field(default_factory=dict)  # Short ones by key, likewise.
    downloads: set[str] = field(default_factory=set)  # Subsets read from ACDC's or SMIYC's own layout.
    left_out: set[str] = field(default_factory=set)  # Keys that `select` dropped.
    excluded: int = 0  # How many of those an exclusion list dropped.
    notes: list[str] = field(default_factory=list)

    @property
    def _entries(self) -> dict[str, TruthFrame | BrokenFrame]:
        return {**self.frames, **self.broken}

    @property
    def subsets(self) -> dict[str, Subset]:
        """The subsets that have frames: BRAVO's in their official order, then the others by name."""
        found = {frame.subset.name: frame.subset for frame in self._entries.values()}
        return {name: found[name] for name in (*KNOWN_SUBSETS, *sorted(found)) if name in found}

    def _absent(self, names: Iterable[str]) -> list[str]:
        """The names of an exclusion list that are rightly not here, as after `generate --exclude`."""
        entries, subsets = self._entries, self.subsets
        counts = Counter(frame.subset.name for frame in entries.values())
        partial = {
            n for n, manifest in self.manifests.items() if counts[n] < manifest.subsets[n].planned_frames
        }
        present = entries.keys() | {frame.scene.rpartition("/")[2] for frame in entries.values()}

        def explained(name: str) -> bool:
            if "/" not in name:
                return bool(partial)
            home = bravo_key(name, [*KNOWN_SUBSETS.values(), *subsets.values()])
            return home is not None and (home[0].name in partial or home[0].name not in subsets)

        return [name for name in names if name not in present and explained(name)]

    def select(self, subsets: Collection[str] | None = None, exclude: Iterable[str] = ()) -> "Truth":
        """Only these subsets, without the frames and scenes that `exclude` names. They must be complete."""
        present, entries, names = self.subsets, self._entries, [frame_name(name) for name in exclude]
        for name in subsets or ():
            if name not in present:
                raise InputError(
                    f"The truth has {', '.join(present)}, but no subset {name!r}{suggestion(name, present)}"
                )
        absent = self._absent(names)
        scenes = {key: frame.scene for key, frame in entries.items()}
        chosen = {key for key, f in entries.items() if subsets is None or f.subset.name in subsets}
        kept = chosen - excluded_keys((name for name in names if name not in absent), scenes)
        if not kept:
            raise InputError("--subsets and --exclude leave no frame of the truth; choose more")
        refuse_all(
            "The truth is incomplete or doubled. Mend it, or choose a part with --subsets or --exclude:",
            [line for key, frame in self.broken.items() if key in kept for line in frame.problems],
        )
        notes = (
            [f"{len(absent)} excluded name(s) are not in the truth, such as {absent[0]}."] if absent else []
        )
        return replace(
            self,
            frames={key: frame for key, frame in self.frames.items() if key in kept},
            broken={},
            left_out=self.left_out | (entries.keys() - kept),
            excluded=self.excluded + len(chosen) - len(kept),
            notes=self.notes + notes,
        )
