"""The frame index: which frames some trees hold, and what is missing, doubled or stray.

It decodes no picture and refuses nothing that `audit` should report. Each caller refuses what it cannot use.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import ValidationError

from corruptions.core.errors import InputError, refuse_all
from corruptions.formats import bundles
from corruptions.formats.bravo import (
    KNOWN_FOLDERS,
    KNOWN_SUBSETS,
    OBSTACLE_TRACK,
    NamingKind,
    generated_subset,
)
from corruptions.formats.frame_files import FrameFiles
from corruptions.formats.layout_files import LayoutChoice, is_published
from corruptions.formats.layout_frames import OWN_LAYOUT_NAME, layout_frames
from corruptions.formats.manifest import (
    EXPORT_INDEX_NAME,
    FRAME_TREES,
    MANIFEST_NAME,
    RUN_FOLDER,
    ExportIndex,
    Header,
    Row,
    read_manifest,
)
from corruptions.formats.marks import archive_marks, united
from corruptions.formats.places import (
    Place,
    bravo_places,
    download_place,
    is_expected,
    level_of,
    split_levels,
    track_places,
)
from corruptions.formats.scene_files import SceneFiles
from corruptions.formats.splits import is_in_split
from corruptions.formats.trees import Member, Paths, as_paths, list_downloads, list_tree, tidy_name

_IN_FRAME_TREE = re.compile(rf"(^|/)({'|'.join(FRAME_TREES)})/")
_NAMING_SHOWN_BY: dict[NamingKind, tuple[str, ...]] = {
    "scene": ("_gt_labeltrainids.png", "_gt_invids.png"),
    "object": ("_gt.png", "_mask.png"),
}


@dataclass
class FrameIndex:
    """The frames of one severity."""

    frames: dict[str, FrameFiles] = field(default_factory=dict)  # By key, in order.
    strays: list[Member] = field(default_factory=list)  # Files that lie among frames but belong to none.
    outside: set[str] = field(default_factory=set)  # Keys of frames beside the folder that was asked for.
    manifest_files: list[Member] = field(default_factory=list)
    # By subset, as far as a manifest, a mark or a folder's name tells:
    headers: dict[str, Header] = field(default_factory=dict)
    dataset_ids: dict[str, str] = field(default_factory=dict)
    severities: dict[str, float] = field(default_factory=dict)
    # Whole datasets that are unfinished or at odds, or whose manifest is damaged:
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # What was assumed in reading it.
    guessed: dict[Path, list[SceneFiles]] = field(default_factory=dict)  # As `LayoutFrames` has them.

    def refuse_problems(self) -> None:
        refuse_all("The dataset cannot be used:", self.problems)

    def asked(self) -> list[FrameFiles]:
        return [frame for key, frame in self.frames.items() if key not in self.outside]

    def is_unlisted(self, frame: FrameFiles) -> bool:
        """Whether its subset has a manifest, and that lacks it."""
        return frame.row is None and frame.subset.name in self.headers


def in_split(
    frames: Sequence[FrameFiles], split: str | None, where: str, default: str | None
) -> list[FrameFiles]:
    """Without the frames of other splits. A split that cannot be applied is refused."""
    splits = sorted({frame.split for frame in frames if frame.split})
    if not splits and split != default:
        raise InputError(
            f"--split chooses a split of a download or a layout, and {where} holds none; leave it out"
        )
    if splits and split and not any(is_in_split(own, split) for own in splits):
        raise InputError(
            f"{where} has no split {split!r}; use {' or '.join(f'--split {own}' for own in splits)}"
        )
    return [frame for frame in frames if is_in_split(frame.split, split)]


def _base_name(member: Member) -> str:
    return member.name.rpartition("/")[2]


class _Indexer:
    """Sorts files into frames: first what describes them, and then the pictures."""

    def __init__(self, members: Sequence[Member]) -> None:
        self.index, self.subsets = FrameIndex(), dict(KNOWN_SUBSETS)
        self.rows: dict[str, Row] = {}
        self.listed_paths: set[str] = set()
        marks = archive_marks(members)
        self.image_digests = united(marks, "image_digests")
        for name, dataset_id in (claim for mark in marks for claim in mark["dataset_ids"].items()):
            self._claim(name, dataset_id)
        for member in members:
            if _base_name(member) == MANIFEST_NAME:
                self._add_manifest(member)
            elif _base_name(member) == EXPORT_INDEX_NAME:
                self._add_export(member)
        self._note_unfinished(members)
        self._add_unlisted_subsets(members)
        self._add_files(members)
        self.index.frames = dict(sorted(self.index.frames.items()))

    def _claim(self, subset: str, dataset_id: str) -> None:
        if (first := self.index.dataset_ids.setdefault(subset, dataset_id)) != dataset_id:
            self.index.problems.append(
                f"it holds {subset} twice, from datasets {first} and {dataset_id}; give one of them"
            )

    def _add_manifest(self, member: Member) -> None:
        """Parts of one dataset that were generated apart count as one."""
        if (content := member.read()) and b"bravo-corruptions" not in content:
            return  # Another tool's file of that name.
        self.index.manifest_files.append(member)
        try:
            manifest = read_manifest(member)
        except InputError as error:
            self.index.problems.append(str(error))
            return
        for name in dict.fromkeys(row.subset for row in manifest.frames):
            self._claim(name, manifest.dataset_id)
            self.index.headers[name], self.index.severities[name] = manifest.header(), manifest.severity
            self.subsets[name] = manifest.subset(name)
        folder = member.full_name.removesuffix(MANIFEST_NAME)
        for row in manifest.frames:
            key = tidy_name(row.key)
            self.rows[key] = row
            self.index.frames[key] = FrameFiles(key, self.subsets[row.subset], row=row, digests=row.digests)
            self.listed_paths.update(folder + tidy_name(path) for path in manifest.files(row).values())

    def _add_export(self, member: Member) -> None:
        with suppress(ValidationError):  # Another tool's file of that name.
            export = ExportIndex.model_validate_json(member.read())
            names = {key.partition("/")[0].removeprefix("bravo_") for key in export.frames}
            for name in {"smiyc": {OBSTACLE_TRACK.name}, "bravo": names}.get(export.layout, ()):
                self._claim(name, export.dataset_id)
                self.index.severities[name] = export.severity

    def _note_unfinished(self, members: Sequence[Member]) -> None:
        finished = {member.full_name.removesuffix(MANIFEST_NAME) for member in self.index.manifest_files}
        running = {m.full_name.partition(f"{RUN_FOLDER}/")[0] for m in members if _in_run_folder(m)}
        self.index.problems += [
            f"{folder or 'it'} is unfinished; run the same `corruptions generate` command again"
            for folder in sorted(running - finished)
        ]

    def _add_unlisted_subsets(self, members: Sequence[Member]) -> None:
        """Subsets of a user's recipe whose manifest is not at hand, by how their files are named."""
        known = {*self.subsets, *KNOWN_FOLDERS}
        for member in members:
            folders = re.findall(r"(?:^|(?<=/))bravo_([\w-]+)/", member.name)
            if not folders or known.intersection(folders) or download_place(member.name):
                continue
            name, lower = folders[-1], member.name.lower()
            kinds = [kind for kind, endings in _NAMING_SHOWN_BY.items() if lower.endswith(endings)]
            if name in self.index.dataset_ids and lower.endswith(".png"):  # An exported archive's image.
                kinds.append("scene" if lower.endswith("_leftimg8bit.png") else "object")
            if kinds:
                scoring = "both" if kinds[0] == "object" else "semantic"
                self.subsets[name] = generated_subset(name, kinds[0], scoring)  # type: ignore[arg-type]

    def _add_files(self, members: Sequence[Member]) -> None:
        tracks, others = track_places(members), []
        # The file that a manifest names comes before any copy of it.
        for member in sorted(members, key=lambda member: member.full_name not in self.listed_paths):
            places = bravo_places(member.full_name, self.subsets.values())
            listed = next((place for place in places if place.key in self.rows), None)
            place = (
                listed or tracks.get(member) or (places[0] if places else download_place(member.full_name))
            )
            if place is None:
                others.append(member)
            elif place.role:
                self._add_file(member, place)
            elif not is_expected(place):
                self.index.strays.append(member)
        if any(re.search(r"(^|/)truth/bravo_", member.name) for member in members):
            self.index.strays += [member for member in others if _IN_FRAME_TREE.search(member.name)]

    def _add_file(self, member: Member, place: Place) -> None:
        assert place.role
        if place.key not in self.index.frames:
            digest = self.image_digests.get(place.key)
            self.index.frames[place.key] = FrameFiles(
                place.key,
                place.subset,
                digests={"image": digest} if digest else {},
                download=place.download,
                split=place.split,
            )
            if place.subset.generated and (level := level_of(member.place)) is not None:
                self.index.severities.setdefault(place.subset.name, level)
        frame = self.index.frames[place.key]
        first = frame.members.setdefault(place.role, member)
        if (first.path, first.position) != (member.path, member.position):
            frame.doubles.append((place.role, member))
        if place.role != "image" and frame.download != place.download:  # The truth's layout counts.
            self.index.frames[place.key] = replace(frame, download=place.download, split=place.split)


def _in_run_folder(member: Member) -> bool:
    return f"/{RUN_FOLDER}/" in f"/{member.name}"


def index_frames(members: Sequence[Member]) -> FrameIndex:
    """The index of files that are all of one severity."""
    return _Indexer(members).index


def is_described(paths: Sequence[Path], layout: LayoutChoice) -> bool:
    """Whether a layout, given or kept in a folder, says how to read these paths."""
    if layout is None:
        return any((path / OWN_LAYOUT_NAME).is_file() for path in paths)
    return not is_published(layout)


def index_layout(paths: Paths, layout: LayoutChoice, split: str | None = None) -> FrameIndex:
    """The index of plain Cityscapes, or of what a layout describes. `split` is None for all splits."""
    found = layout_frames(as_paths(paths), layout, split)
    return FrameIndex(frames=found.frames, notes=found.notes, guessed=found.guessed)


def without_manifest(path: Path) -> Path:
    """A manifest's folder, which it stands for. Any other path as it is."""
    return path.parent if path.name == MANIFEST_NAME and path.is_file() else path


def dataset_root(path: Path) -> tuple[Path, str]:
    """The dataset in whose images, truth or layers a path lies, and what the keys under it begin with.

    A manifest stands for its folder, and any other path is its own root.
    """
    if (folder := without_manifest(path)) != path:
        return folder, ""
    for inside in (Path(os.path.abspath(path)), path.resolve()):  # noqa: PTH100 (a link may lead in, or out)
        for tree in (inside, *inside.parents):
            root = tree.parent
            if tree.name in FRAME_TREES and (
                (root / MANIFEST_NAME).is_file() or (root / RUN_FOLDER).is_dir()
            ):
                return root, "".join(f"{tidy_name(part)}/" for part in inside.relative_to(tree).parts)
    return path, ""


def list_frames(path: Path) -> list[Member]:
    """The files in a folder or archive of frames. A manifest stands for its folder."""
    members = list_downloads(without_manifest(path))
    if any(member.name == bundles.INDEX_NAME for member in members) and bundles.is_bundle(path):
        raise InputError(f"{path} is a bundle, which holds no frames; make them with `corruptions generate`")
    return members


def _list(path: Path) -> list[Member]:
    """For a folder inside a dataset, the whole dataset's files, since its manifest vouches."""
    members = list_frames(path)
    if (root := dataset_root(path)[0]) == path:
        return members
    own = {*FRAME_TREES, MANIFEST_NAME, RUN_FOLDER}
    return [member for member in list_tree(root) if member.name.partition("/")[0] in own]


def _index_together(listings: dict[Path, list[Member]]) -> FrameIndex:
    index = index_frames(list(dict.fromkeys(member for members in listings.values() for member in members)))
    index.outside = set(index.frames)
    for path, members in listings.items():
        start, places = dataset_root(path)[1], {member.place for member in members}
        asked = {
            key
            for key, frame in index.frames.items()
            if key.startswith(start) and (not frame.members or any(m.place in places for m in frame.files))
        }
        index.outside -= asked
        if not asked and len(listings) > 1:
            index.problems.append(f"{path} holds no frames; leave it out")
    return index


def index_levels(
    paths: Paths, layout: LayoutChoice = None, split: str | None = None
) -> dict[float | None, FrameIndex]:
    """The index of folders and archives: by severity if they hold `severity-N` folders, else under None.

    Without a `layout`, they are read as BRAVO's trees or published downloads, or else as `layout_frames`
    recognises them. `split` limits the frames of a layout; `in_split` must still be asked for the others.
    """
    if not is_described(as_paths(paths), layout):
        levels = _index_known({path: _list(path) for path in as_paths(paths)})
        if layout or any(index.frames or index.manifest_files for index in levels.values()):
            return levels
        plain = index_layout(paths, None, split)
        return {None: plain} if plain.frames else levels
    return {None: index_layout(paths, layout, split)}


def _index_known(listings: dict[Path, list[Member]]) -> dict[float | None, FrameIndex]:
    sweeps = {path: split_levels(members) for path, members in listings.items()}
    severities = max((list(levels) for levels in sweeps.values()), key=len, default=[])
    odd = [str(path) for path, levels in sweeps.items() if list(levels) != severities]
    if len(severities) < 2:
        return {severities[0] if severities and not odd else None: _index_together(listings)}
    if odd:
        raise InputError(
            f"A sweep goes alone or with sweeps of the same levels, unlike {', '.join(odd)}; "
            "give that separately, or name one severity-N folder"
        )
    indexes = {s: _index_together({path: own[s] for path, own in sweeps.items()}) for s in severities}
    for severity, index in indexes.items():
        index.problems += [
            f"the folder severity-{severity:g} holds severity {held:g}; generate that level again"
            for held in set(index.severities.values()) - {severity}
            if f"{held:g}" != f"{severity:g}"
        ]
    return {severity: index for severity, index in indexes.items()}  # noqa: C416 (widens the key's type)
