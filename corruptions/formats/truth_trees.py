"""Finding ground truth as users have it: our datasets, BRAVO trees, and ACDC's or SMIYC's downloads."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from corruptions.core.errors import InputError
from corruptions.formats.bravo import LAYERS_SUFFIX, NAMINGS, Subset, generated_subset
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
from corruptions.formats.manifest import EXPORT_INDEX_NAME, MANIFEST_NAME, ExportIndex, Row, read_manifest
from corruptions.formats.marks import archive_marks, short_digest
from corruptions.formats.trees import Member, Paths, as_paths, list_downloads, list_tree
from corruptions.formats.truth import BrokenFrame, Truth, TruthFrame

_RUN_IDENTITY = ".run/identity.json"  # A dataset has this until its manifest is written.
# SMIYC's own loader leaves these out of the obstacle track's validation split.
_DROPPED_OBSTACLES = {f"{OBSTACLE_TRACK.prefix}images/validation_{n}" for n in (19, *range(21, 30))}


def _listing(path: Path) -> list[Member]:
    """A tree's members. For `OUT/truth`, the dataset's manifest, images and layers come along."""
    members = list_downloads(path)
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
        self.rows: dict[str, Row] = {}
        self.subsets = dict(KNOWN_SUBSETS)
        self.doubled: dict[str, list[str]] = {}
        for mark in archive_marks(members):
            self.truth.image_digests |= mark.get("image_digests", {})
            for name, dataset_id in mark["dataset_ids"].items():
                self._claim(name, dataset_id)
        for member in members:
            if member.name.rpartition("/")[2] == MANIFEST_NAME:
                self._add_manifest(member)
        names = {full_name(member) for member in members}
        for name in sorted(name for name in names if f"/{name}".endswith(f"/{_RUN_IDENTITY}")):
            if (folder := name.removesuffix(_RUN_IDENTITY)) + MANIFEST_NAME not in names:
                raise InputError(f"{folder or 'The dataset'} is unfinished; run `generate` again")
        for name, subset in _unlisted_subsets(members, self.subsets).items():
            self.subsets[name] = subset
            self.truth.notes.append(f"{name} has no manifest; its file names imply {subset.scoring} scoring.")
        for member in members:
            self._add_file(member)
        for member in members:
            if member.name.rpartition("/")[2] == EXPORT_INDEX_NAME:
                self._add_export(member)
        self._pair()

    def _add_export(self, member: Member) -> None:
        """Our own frames in the obstacle track's layout are no download."""
        with suppress(ValidationError):  # Another tool's file of that name.
            index = ExportIndex.model_validate_json(member.read())
            if index.layout == "smiyc":
                self._claim(OBSTACLE_TRACK.name, index.dataset_id)
                self.truth.downloads.discard(OBSTACLE_TRACK.name)

    def _claim(self, subset: str, dataset_id: str) -> None:
        if (first := self.truth.dataset_ids.setdefault(subset, dataset_id)) != dataset_id:
            raise InputError(
                f"The truth holds {subset} twice, from datasets {first} and {dataset_id}; "
                "give --truth one of them"
            )

    def _add_manifest(self, member: Member) -> None:
        """Parts of one dataset that were generated apart count as one."""
        manifest = read_manifest(member)
        # The effects' parameters are most of a manifest's size, and scoring never reads them.
        self.rows |= {row.key: row.model_copy(update={"steps": ()}) for row in manifest.frames}
        self.truth.image_digests |= {row.key: short_digest(row) for row in manifest.frames}
        for name in dict.fromkeys(row.subset for row in manifest.frames):
            self._claim(name, manifest.dataset_id)
            self.truth.manifests[name] = manifest.header()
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
            self.doubled[key] = [f"{first} and {member} differ but claim the same frame; keep one"]

    def _pair(self) -> None:
        labelled = {key for key, files in self.files.items() if {"labels", "mask"} & files.keys()}
        for key in sorted(labelled | self.rows.keys()):
            files, row = self.files.get(key, {}), self.rows.get(key)
            subset = self.subsets[row.subset] if row else self.subset_of[key]
            by_scene = subset.naming == NAMINGS["scene"]
            scene = row.scene if row else key.removeprefix(subset.prefix) if by_scene else key
            needed = {"labels": subset.naming.labels, "mask": subset.naming.mask}
            problems = [f"{key}{suffix} is missing" for role, suffix in needed.items() if role not in files]
            if row is None and subset.name in self.truth.manifests:
                problems = [f"{key} is not in the dataset's manifest; remove its files"]
            if problems := problems + self.doubled.get(key, []):
                self.truth.broken[key] = BrokenFrame(subset, scene, problems)
            else:
                self.truth.frames[key] = TruthFrame(key, subset, scene, row=row, **files)
        if lacking := sum(frame.lacks_layers for frame in self.truth.frames.values()):
            self.truth.notes.append(
                f"{lacking} frame(s) lack their file under layers/, so their objects and controls are "
                "left out of the breakdowns and the confidence gap."
            )


def _scan(members: list[Member], split: str, paths: list[Path]) -> Truth:
    scan = _Scan(members, split)
    if not (scan.truth.frames or scan.truth.broken):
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
        if not truth.broken and used.isdisjoint(members):
            _scan(members, split, [path])  # Refuses a path that adds nothing, unless it is a mere copy.
    return truth


def find_levels(paths: Paths, *, split: str = "val") -> Truth | dict[float, Truth]:
    """What folders and archives hold, or for a sweep of two levels or more, each level's. `select` from it.

    `split` chooses among the splits of an ACDC download, and matters nowhere else.
    """
    listings = {path: _listing(path) for path in as_paths(paths)}
    sweeps = {path: split_levels(members) for path, members in listings.items()}
    if all(len(levels) < 2 for levels in sweeps.values()):
        return _scan_together(listings, split)
    severities = max((list(levels) for levels in sweeps.values()), key=len)
    if odd := [str(path) for path, levels in sweeps.items() if list(levels) != severities]:
        raise InputError(
            f"A sweep is scored alone or with sweeps of the same levels, unlike {', '.join(odd)}; "
            "score that separately, or name one severity-N folder"
        )
    return {
        severity: _scan_together({path: levels[severity] for path, levels in sweeps.items()}, split)
        for severity in severities
    }


def find_truth(paths: Paths, *, split: str = "val") -> Truth:
    """The same for one severity. A sweep is refused."""
    truth = find_levels(paths, split=split)
    if not isinstance(truth, Truth):
        raise InputError("The truth is a sweep, and this needs one level; name one severity-N folder")
    return truth
