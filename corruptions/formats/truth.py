"""Ground truth as users have it: a dataset of ours, a BRAVO tree, or ACDC's or SMIYC's own download."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from corruptions.core.arrays import U8, Mask
from corruptions.core.classes import CLASS_COUNT, VOID
from corruptions.core.errors import InputError, refuse_all, suggestion
from corruptions.core.scene import InsertedObject
from corruptions.formats.bravo import LAYERS_SUFFIX, NAMINGS, Subset, generated_subset
from corruptions.formats.frame_lists import excluded_keys
from corruptions.formats.images import read_labels, read_mask
from corruptions.formats.layouts import (
    KNOWN_SUBSETS,
    OBSTACLE_TRACK,
    acdc_key,
    bravo_key,
    full_name,
    smiyc_key,
    split_levels,
    without_suffix,
)
from corruptions.formats.manifest import MANIFEST_NAME, Manifest, Owner, Row, read_manifest
from corruptions.formats.trees import Member, Paths, as_paths, list_tree

_RUN_IDENTITY = ".run/identity.json"  # A dataset has this until its manifest is written.
# SMIYC's own loader leaves these out of the obstacle track's validation split.
_DROPPED_OBSTACLES = {f"{OBSTACLE_TRACK.prefix}images/validation_{n}" for n in (19, *range(21, 30))}


def size_text(shape: tuple[int, ...]) -> str:
    return f"{shape[1]}x{shape[0]}"


def check_labels(labels: U8, name: object) -> None:
    """Refuse anything but train ids and void."""
    if labels.size and (labels + np.uint8(1)).max() > CLASS_COUNT:  # Void wraps round to 0.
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
    def objects(self) -> tuple[InsertedObject, ...]:
        return self.row.objects if self.row else ()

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

    def _check_size(self, member: Member, shape: tuple[int, ...], expected: tuple[int, ...]) -> None:
        if shape != expected:
            raise InputError(
                f"{member} is {size_text(shape)} but {self.labels} is {size_text(expected)}; "
                "copy or generate the frame again"
            )


@dataclass
class Truth:
    """Frames by key, in order. Nothing is decoded."""

    frames: dict[str, TruthFrame] = field(default_factory=dict)
    manifests: dict[str, Manifest] = field(default_factory=dict)  # By subset, for those that have one.
    downloads: set[str] = field(default_factory=set)  # Subsets read from ACDC's or SMIYC's own layout.
    left_out: set[str] = field(default_factory=set)  # Keys that `select` dropped.
    excluded: int = 0  # How many of those an exclusion list dropped.
    problems: list[str] = field(default_factory=list)  # Missing and doubled files; see `scan_truth`.
    notes: list[str] = field(default_factory=list)

    @property
    def subsets(self) -> dict[str, Subset]:
        """The subsets that have frames: BRAVO's in their official order, then the others by name."""
        found = {frame.subset.name: frame.subset for frame in self.frames.values()}
        return {name: found[name] for name in (*KNOWN_SUBSETS, *sorted(found)) if name in found}

    def select(self, subsets: Collection[str] | None = None, exclude: Iterable[str] = ()) -> "Truth":
        """Only these subsets, without the frames and scenes that `exclude` names."""
        present = self.subsets
        for name in subsets or ():
            if name not in present:
                raise InputError(
                    f"The truth has {', '.join(present)}, but no subset {name!r}{suggestion(name, present)}"
                )
        dropped = excluded_keys(exclude, {key: frame.scene for key, frame in self.frames.items()})
        chosen = {k: f for k, f in self.frames.items() if subsets is None or f.subset.name in subsets}
        kept = {key: frame for key, frame in chosen.items() if key not in dropped}
        if not kept:
            raise InputError("--subsets and --exclude leave no frame of the truth; choose more")
        return replace(
            self,
            frames=kept,
            left_out=self.left_out | (self.frames.keys() - kept.keys()),
            excluded=self.excluded + len(chosen) - len(kept),
        )


def _listing(path: Path) -> list[Member]:
    """A tree's members. For `OUT/truth`, the dataset's manifest, images and layers come along."""
    members = list_tree(path)
    folder = Path(os.path.abspath(path))  # noqa: PTH100 (`resolve` would follow a link out of the dataset)
    if folder.name == "truth" and (folder.parent / _RUN_IDENTITY).is_file():
        members.append(Member(_RUN_IDENTITY, folder.parent / _RUN_IDENTITY))
    if folder.name == "truth" and (folder.parent / MANIFEST_NAME).is_file():
        members.append(Member(MANIFEST_NAME, folder.parent / MANIFEST_NAME))
        for beside in ("images", "layers"):
            members += list_tree(folder.parent / beside) if (folder.parent / beside).is_dir() else []
    return members


def _unlisted_subsets(members: Iterable[Member], known: Collection[str]) -> dict[str, Subset]:
    """Subsets of a user's recipe whose manifest is not at hand, by how their label files are named."""
    found = {}
    for member in members:
        folders = re.findall(r"(?:^|(?<=/))bravo_([\w-]+)/", member.name)
        if not folders or {*folders} & {*known, "ACDC"} or acdc_key(member.name):
            continue
        for kind, naming in NAMINGS.items():
            if without_suffix(member.name, naming.labels):
                scoring = "both" if kind == "object" else "semantic"
                found[folders[-1]] = generated_subset(folders[-1], kind, scoring)  # type: ignore[arg-type]
    return found


class _Scan:
    """Sorts the members of several trees into frames."""

    def __init__(self, members: list[Member], split: str) -> None:
        self.truth = Truth()
        self.split = split
        self.other_splits: set[str] = set()
        self.files: dict[str, dict[str, Member]] = {}
        self.subset_of: dict[str, Subset] = {}
        self.subsets = dict(KNOWN_SUBSETS)
        for member in members:
            if member.name.rpartition("/")[2] == MANIFEST_NAME:
                self._add_manifest(member)
        names = {full_name(member) for member in members}
        for name in sorted(name for name in names if f"/{name}".endswith(f"/{_RUN_IDENTITY}")):
            if (folder := name.removesuffix(_RUN_IDENTITY)) + MANIFEST_NAME not in names:
                self.truth.problems.append(f"{folder or 'The dataset'} is unfinished; run `generate` again")
        for name, subset in _unlisted_subsets(members, self.subsets).items():
            self.subsets[name] = subset
            self.truth.notes.append(f"{name} has no manifest; its file names imply {subset.scoring} scoring.")
        for member in members:
            self._add_file(member)
        self._pair()

    def _add_manifest(self, member: Member) -> None:
        manifest = read_manifest(member)
        for name in dict.fromkeys(row.subset for row in manifest.frames):
            if (first := self.truth.manifests.setdefault(name, manifest)) != manifest:
                raise InputError(
                    f"The truth holds {name} twice, from datasets {first.dataset_id} and "
                    f"{manifest.dataset_id} ({member}); give --truth one of them"
                )
            self.subsets[name] = manifest.subset(name)

    def _add_file(self, member: Member) -> None:
        name = full_name(member)
        found = bravo_key(name, self.subsets.values())
        download = found is None
        if not (found := found or acdc_key(name) or smiyc_key(name)):
            return
        subset, path = found
        naming = subset.naming
        suffixes = {"labels": naming.labels, "mask": naming.mask, "layers": LAYERS_SUFFIX}
        for role, suffix in (suffixes | {"image": naming.image}).items():
            if key := without_suffix(path, suffix):
                if not download or self._wanted_from_download(subset, key, role):
                    self._store(key, subset, role, member)
                    if download and role == "mask" and subset.scoring == "ood":
                        self._store(key, subset, "labels", member)
                return

    def _wanted_from_download(self, subset: Subset, key: str, role: str) -> bool:
        if subset.scoring == "semantic" and (split := key.split("/")[2]) != self.split:
            if role == "labels":
                self.other_splits.add(split)
            return False
        if role == "mask":
            self.truth.downloads.add(subset.name)
            if key in _DROPPED_OBSTACLES:
                self.truth.notes.append(f"{key} is left out, as SMIYC's own validation split leaves it out.")
        return key not in _DROPPED_OBSTACLES

    def _store(self, key: str, subset: Subset, role: str, member: Member) -> None:
        self.subset_of[key] = subset
        first = self.files.setdefault(key, {}).setdefault(role, member)
        if role != "image" and first != member and first.read() != member.read():
            self.truth.problems.append(f"{first} and {member} differ but claim the same frame; keep one")

    def _pair(self) -> None:
        manifests = self.truth.manifests
        rows = {row.key: row for name, m in manifests.items() for row in m.frames if row.subset == name}
        labelled = {key for key, files in self.files.items() if {"labels", "mask"} & files.keys()}
        for key in sorted(labelled | rows.keys()):
            files, row = self.files.get(key, {}), rows.get(key)
            subset = self.subsets[row.subset] if row else self.subset_of[key]
            needed = {"labels": subset.naming.labels, "mask": subset.naming.mask}
            if missing := [key + suffix for role, suffix in needed.items() if role not in files]:
                self.truth.problems += [f"{name} is missing; copy it again" for name in missing]
            elif row is None and subset.name in manifests:
                self.truth.problems.append(f"{files['labels']} is not in the dataset's manifest; remove it")
            else:
                by_scene = subset.naming == NAMINGS["scene"]
                scene = row.scene if row else key.removeprefix(subset.prefix) if by_scene else key
                self.truth.frames[key] = TruthFrame(key, subset, scene, row=row, **files)


def _scan(members: list[Member], split: str, paths: list[Path]) -> Truth:
    scan = _Scan(members, split)
    if not (scan.truth.frames or scan.truth.problems):
        where = ", ".join(map(str, paths))
        if scan.other_splits:
            raise InputError(f"{where} has no split {split!r}; use --split {min(scan.other_splits)}")
        raise InputError(
            f"{where} holds no ground truth; give a generated dataset, a tree of bravo_<subset>/ labels and "
            "masks, ACDC's gt_trainval, or one of SMIYC's tracks"
        )
    return scan.truth


def _scan_together(listings: dict[Path, list[Member]], split: str) -> Truth:
    truth = _scan([member for members in listings.values() for member in members], split, list(listings))
    used = {m for f in truth.frames.values() for m in (f.labels, f.mask, f.image) if m}
    for path, members in listings.items():
        if not truth.problems and used.isdisjoint(members):
            _scan(members, split, [path])  # Refuses a path that adds nothing, unless it is a mere copy.
    return truth


def scan_truth(paths: Paths, *, split: str = "val") -> Truth:
    """The complete frames in folders and archives, with every missing or doubled file under `problems`.

    `split` chooses among the splits of an ACDC download, and matters nowhere else.
    """
    return _scan_together({path: _listing(path) for path in as_paths(paths)}, split)


def _complete(truth: Truth) -> Truth:
    refuse_all("The truth is incomplete or doubled:", list(dict.fromkeys(truth.problems)))
    return truth


def find_levels(paths: Paths, *, split: str = "val") -> Truth | dict[float, Truth]:
    """The truth, or for a sweep of two levels or more, each level's. Any of its `problems` is refused."""
    listings = {path: _listing(path) for path in as_paths(paths)}
    sweeps = {path: split_levels(members) for path, members in listings.items()}
    if all(len(levels) < 2 for levels in sweeps.values()):
        return _complete(_scan_together(listings, split))
    severities = max((list(levels) for levels in sweeps.values()), key=len)
    if odd := [str(path) for path, levels in sweeps.items() if list(levels) != severities]:
        raise InputError(
            f"A sweep is scored alone or with sweeps of the same levels, unlike {', '.join(odd)}; "
            "score that separately, or name one severity-N folder"
        )
    return {
        severity: _complete(_scan_together({p: levels[severity] for p, levels in sweeps.items()}, split))
        for severity in severities
    }


def find_truth(paths: Paths, *, split: str = "val") -> Truth:
    """The truth of one severity. A sweep, and any of its `problems`, is refused."""
    truth = find_levels(paths, split=split)
    if not isinstance(truth, Truth):
        raise InputError("The truth is a sweep, and this needs one level; name one severity-N folder")
    return truth
