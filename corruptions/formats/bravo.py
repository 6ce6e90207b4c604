"""Subsets: what their files are called and how they are scored. BRAVO's and the published ones are known.

A frame's key is `bravo_<folder>/<stem>`. Each of its files is the key plus a suffix.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import yaml

from corruptions.core.shipped import SHIPPED

Scoring = Literal["semantic", "ood", "both"]
NamingKind = Literal["scene", "object"]
# The first two are corrupted frames. A 'photograph' has class labels, if any. The mask of an 'anomaly' frame
# is a map of 0 (normal), 1 (anomaly) and 255 (void).
Kind = Literal["scene", "object", "photograph", "anomaly"]


@dataclass(frozen=True)
class Naming:
    """The suffixes of one frame's files."""

    image: str
    labels: str
    mask: str

    @property
    def prediction(self) -> str:
        return self.image.rpartition(".")[0] + "_pred.png"

    @property
    def confidence(self) -> str:
        return self.image.rpartition(".")[0] + "_conf.png"


# Generated frames are named after their scene, or as `<object class>/<number>`.
NAMINGS: dict[NamingKind, Naming] = {
    "scene": Naming("_leftImg8bit.png", "_gt_labelTrainIds.png", "_gt_invIds.png"),
    "object": Naming(".png", "_gt.png", "_mask.png"),
}
LAYERS_SUFFIX = "_layers.png"
OBSTACLES = "obstacles"  # The effect, and its shipped subset.
INSERTING_EFFECTS = frozenset({"objects", OBSTACLES, "controls"})


@dataclass(frozen=True)
class Download:
    """How a published subset's files lie in its own download. Both are regular expressions."""

    path: str  # The end of a file's path, with the groups `split` and `inside`, which follows the prefix.
    other_files: str  # Those that belong there, and that nothing reads.


@dataclass(frozen=True)
class Track:
    """How a published anomaly set is told from others of its shape. Names are regular expressions."""

    keys_under: str  # The folders between the subset's prefix and a frame's name.
    folders: tuple[str, ...]  # What its download is called, in small letters.
    labelled_frames: str
    unlabelled_files: str
    left_out: str = "(?!)"  # Labelled frames that are not scored.


@dataclass(frozen=True)
class Subset:
    """A set of frames that is scored as one, with all that scoring and auditing need to know of it."""

    name: str  # The prefix of its metric keys.
    prefix: str  # What the keys of its frames begin with.
    naming: Naming
    scoring: Scoring  # Which metrics apply.
    kind: Kind
    condition: str | None = None  # Of photographs that are sorted by it, such as 'fog', 'night' or 'clear'.
    size_limits: tuple[int, int] | None = None  # The least pixels of a predicted and of a true component.
    alias: str | None = None  # Its publisher's name for it, where BRAVO has another.
    publisher: str | None = None  # Of a benchmark whose frames' names occur nowhere else.
    in_bravo: bool = False
    official_frames: int | None = None  # In BRAVO's test set.
    download: Download | None = None
    track: Track | None = None

    @property
    def generated(self) -> bool:
        return self.kind in ("scene", "object")

    def leaves_out(self, key: str) -> bool:
        """Whether its publisher labelled this frame, and yet does not score it."""
        return bool(self.track and re.fullmatch(self.track.left_out, key.rpartition("/")[2]))


PUBLISHED_LAYOUTS = {file.stem: file for file in sorted((SHIPPED / "layouts/published").glob("*.yaml"))}


def _published_subsets() -> Iterator[Subset]:
    for file in PUBLISHED_LAYOUTS.values():
        shared = yaml.safe_load(file.read_bytes())
        for name, own in shared["subsets"].items():
            if "download" in shared:
                own["download"] = Download(shared["download"].format(**own), shared["other_files"])
            if track := own.get("track"):
                own["track"] = Track(**track | {"folders": tuple(track["folders"])})
            if "size_limits" in own:
                own["size_limits"] = tuple(own["size_limits"])
            traits = {key: shared[key] for key in ("scoring", "kind", "publisher")}
            yield Subset(name, naming=Naming(**shared["naming"]), **traits, **own)


_PUBLISHED = {subset.name: subset for subset in _published_subsets()}
ANOMALY_TRACK, OBSTACLE_TRACK = _PUBLISHED["SMIYC"], _PUBLISHED["ObstacleTrack"]
_GENERATED_FRAMES = {"synrain": 500, "synobjs": 656, "synflare": 308, "outofcontext": 329}  # In BRAVO's.


def generated_subset(name: str, naming: NamingKind, scoring: Scoring) -> Subset:
    frames = _GENERATED_FRAMES.get(name)
    return Subset(
        name,
        f"bravo_{name}/",
        NAMINGS[naming],
        scoring,
        naming,
        in_bravo=bool(frames),
        official_frames=frames,
    )


def anomaly_set(name: str) -> Subset:
    """Photographs with labels of 0, 1 and 255, as SegmentMeIfYouCan's tracks have."""
    return Subset(name, f"bravo_{name}/", ANOMALY_TRACK.naming, "ood", "anomaly")


# In the order of BRAVO's own tables.
OFFICIAL_SUBSETS: dict[str, Subset] = {
    subset.name: subset
    for subset in (
        *(subset for subset in _PUBLISHED.values() if subset.in_bravo and subset.kind == "photograph"),
        generated_subset("synrain", "scene", "semantic"),
        ANOMALY_TRACK,
        generated_subset("synobjs", "object", "both"),
        generated_subset("synflare", "scene", "semantic"),
        generated_subset("outofcontext", "scene", "semantic"),
    )
}
KNOWN_SUBSETS = OFFICIAL_SUBSETS | _PUBLISHED
# The `bravo_<folder>` of each, without its prefix. Several subsets may share one.
KNOWN_FOLDERS = {subset.prefix.split("/")[0].removeprefix("bravo_") for subset in KNOWN_SUBSETS.values()}


def unclaimed(name: str) -> str:
    """The name for a user's own set, which must not pass for a known one."""
    aliases = (subset.alias for subset in KNOWN_SUBSETS.values() if subset.alias)
    taken = {known.lower() for known in (*KNOWN_SUBSETS, *KNOWN_FOLDERS, *aliases)}
    return f"{name}_own" if name.lower() in taken else name
