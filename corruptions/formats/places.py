"""What a path says about its frame, in BRAVO's layout or in a published benchmark's own."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from corruptions.formats.bravo import (
    KNOWN_SUBSETS,
    LAYERS_SUFFIX,
    Subset,
    anomaly_set,
    unclaimed,
)
from corruptions.formats.manifest import FileRole
from corruptions.formats.trees import Member

_IMAGE_END = r"(?<!_pred)(?<!_conf)\.(?:png|jpe?g|webp)"  # Images may be saved again in another format.
_DOWNLOADS = {
    subset: re.compile(rf"(?:^|/){subset.download.path}$")
    for subset in KNOWN_SUBSETS.values()
    if subset.download
}
_TRACKS = {subset: subset.track for subset in KNOWN_SUBSETS.values() if subset.track}
_TRACK_FILE = re.compile(
    rf"(?P<folder>.*/|)(?:images/(?P<image>[^/]+){_IMAGE_END}"
    r"|labels_masks/(?P<mask>[^/]+?)(?:_labels_semantic)?(?<!_color)\.png)",
    re.IGNORECASE,
)
# Any folder may be called `images`. Without labels beside it, its parent's name must show what it is.
_TRACK_FOLDER = re.compile(r"track|anomaly|obst[ai]cle|smiyc", re.IGNORECASE)
TRACK_NAMES = {folder: subset for subset, track in _TRACKS.items() for folder in track.folders}
_LEVEL = re.compile(r"(?:^|/)severity-(\d+(?:\.\d+)?)(?=/|\.(?:zip|tar|tgz))")


class Place(NamedTuple):
    """Where a file belongs. Without a role, it lies in the subset's folder but is no frame's file."""

    subset: Subset
    key: str
    role: FileRole | None
    download: bool = False
    split: str | None = None


def _named(subset: Subset, path: str, *, download: bool = False) -> Place:
    """The place of a path that begins with the subset's prefix."""
    naming = subset.naming
    suffixes: dict[FileRole, str] = {"labels": naming.labels, "mask": naming.mask, "layers": LAYERS_SUFFIX}
    for role, suffix in suffixes.items():
        if path.lower().endswith(suffix.lower()):
            return Place(subset, path[: -len(suffix)], role, download)
    ending = re.escape(naming.image.rpartition(".")[0]) + _IMAGE_END
    image = re.fullmatch(f"(.+){ending}", path, re.IGNORECASE)
    return Place(subset, image[1], "image", download) if image else Place(subset, path, None, download)


def subset_starts(path: str, subsets: Collection[Subset]) -> Iterator[tuple[Subset, str]]:
    """Each subset whose folder the path lies in, innermost first, with the path from that folder on."""
    for start in reversed([match.end() for match in re.finditer(r"(?:^|/)(?=bravo_)", path)]):
        yield from ((subset, path[start:]) for subset in subsets if path.startswith(subset.prefix, start))


def bravo_places(path: str, subsets: Collection[Subset]) -> list[Place]:
    """Innermost first. There are several only if a scene or a wrapper is named like a subset's folder."""
    return [_named(subset, rest) for subset, rest in subset_starts(path, subsets)]


def download_place(path: str) -> Place | None:
    """For a file in a published download, such as `<condition>/<split>/<sequence>/<file>` in ACDC's."""
    for subset, ending in _DOWNLOADS.items():
        if match := ending.search(path):
            return _named(subset, subset.prefix + match["inside"], download=True)._replace(
                split=match["split"]
            )
    return None


def is_expected(place: Place) -> bool:
    """Whether a file without a role is one that its publisher's download has."""
    download = place.subset.download
    return bool(download and re.search(f"{download.other_files}$", place.key, re.IGNORECASE))


def _track_by_id(frame: str) -> Subset | None:
    """Only their labelled frames' names tell the published tracks apart for certain."""
    return next((own for own, track in _TRACKS.items() if re.fullmatch(track.labelled_frames, frame)), None)


def _track_of_folder(name: str, files: Sequence[re.Match[str]]) -> Subset | None:
    """The track of a folder's other frames: that of its validation frames, the one published under just
    this name, or else a set of its own.
    """
    labelled = any(file["mask"] for file in files)
    tracks = {_track_by_id(file["image"] or file["mask"]) for file in files} - {None}
    if len(tracks) == 1:
        return tracks.pop()
    if name.lower() in TRACK_NAMES:
        return TRACK_NAMES[name.lower()]
    if not labelled and not _TRACK_FOLDER.search(name):
        return None
    for subset, track in _TRACKS.items():
        if not labelled and all(re.fullmatch(f".*/{track.unlabelled_files}", file[0]) for file in files):
            return subset
    return anomaly_set(unclaimed(re.sub(r"[^\w-]+", "_", name)))


def track_places(members: Iterable[Member]) -> dict[Member, Place]:
    """The files of folders that hold `images/<id>.*` and `labels_masks/<id>[_labels_semantic].png`."""
    folders: defaultdict[str, dict[Member, re.Match[str]]] = defaultdict(dict)
    for member in members:
        if file := _TRACK_FILE.fullmatch(member.full_name):
            folders[file["folder"].rstrip("/") or member.path.name.partition(".")[0]][member] = file
    places = {}
    for folder, files in folders.items():
        labelled = any(file["mask"] for file in files.values())
        if not labelled and any(subset_starts(f"{folder}/", KNOWN_SUBSETS.values())):
            continue  # BRAVO's own copy of the anomaly track.
        usual = _track_of_folder(folder.rpartition("/")[2], list(files.values()))
        for member, file in files.items():
            frame = file["image"] or file["mask"]
            if track := _track_by_id(frame) or usual:
                inside = track.track.keys_under if track.track else "images"
                key = f"{track.prefix}{inside}/{frame}"
                places[member] = Place(track, key, "image" if file["image"] else "mask", download=True)
    return places


def level_of(path: str) -> float | None:
    """The N of the innermost `severity-N` folder or archive above a path's frames."""
    found = _LEVEL.findall(re.split(r"(?:^|(?<=/))(?:images|truth|layers)/bravo_", path)[0])
    return float(found[-1]) if found else None


def split_levels(members: Iterable[Member]) -> dict[float, list[Member]]:
    """The members under each `severity-N` folder, by rising severity; empty if there is no such folder."""
    levels: dict[float, list[Member]] = {}
    for member in members:
        if (level := level_of(member.name)) is not None:
            levels.setdefault(level, []).append(member)
    return dict(sorted(levels.items()))
