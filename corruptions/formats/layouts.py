"""Which frame a path belongs to, in BRAVO's layout or in ACDC's and SegmentMeIfYouCan's own."""

import re
import unicodedata
from collections.abc import Iterable

from corruptions.formats.bravo import OFFICIAL_SUBSETS, Naming, Subset
from corruptions.formats.trees import Member

# BRAVO's SMIYC subset is the anomaly track alone, so the obstacle track is a subset of its own.
OBSTACLE_TRACK = Subset(
    "ObstacleTrack",
    "bravo_ObstacleTrack/",
    Naming(".webp", OFFICIAL_SUBSETS["SMIYC"].naming.labels, OFFICIAL_SUBSETS["SMIYC"].naming.mask),
    "ood",
)
KNOWN_SUBSETS = {**OFFICIAL_SUBSETS, OBSTACLE_TRACK.name: OBSTACLE_TRACK}

_ACDC = re.compile(r"(?:^|/)((?:fog|night|rain|snow)/(?:train|val|test)/[^/]+/[^/]+)$")
_SMIYC = re.compile(r"(?:^|/)(?:([^/]+)/)?(?:labels_masks|images)/([^/]+)$")
_LEVEL = re.compile(r"(?:^|/)severity-(\d(?:\.\d+)?)/")


def full_name(member: Member) -> str:
    """A member's name with the folders above its tree, since users may point at any depth of a layout."""
    if member.container != "folder":
        return member.name
    return unicodedata.normalize("NFC", member.path.as_posix())


def bravo_key(base: str, subsets: Iterable[Subset]) -> tuple[Subset, str] | None:
    """The subset and key of a path that has lost its suffix, if it lies in the folder of one of `subsets`."""
    starts = [(f"/{base}".rfind(f"/{subset.prefix}"), subset) for subset in subsets]
    start, subset = max(starts, key=lambda pair: pair[0])
    return None if start < 0 else (subset, base[start:])


def acdc_key(base: str) -> tuple[Subset, str] | None:
    """The same for `<condition>/<split>/<sequence>/<stem>`, as ACDC's downloads have it."""
    if not (match := _ACDC.search(base)):
        return None
    return OFFICIAL_SUBSETS[f"ACDC{match[1].partition('/')[0]}"], f"bravo_ACDC/{match[1]}"


def smiyc_key(base: str) -> tuple[Subset, str] | None:
    """The same for `<track>/labels_masks/<id>` and `<track>/images/<id>`.

    If the track's folder was renamed, the id tells: only the obstacle track's have an underscore.
    """
    if not (match := _SMIYC.search(base)):
        return None
    folder, frame = (match[1] or "").lower(), match[2]
    if "obstacle" in folder or ("anomaly" not in folder and "_" in frame):
        return OBSTACLE_TRACK, f"{OBSTACLE_TRACK.prefix}images/{frame}"
    return OFFICIAL_SUBSETS["SMIYC"], f"bravo_SMIYC/RoadAnomaly21/images/{frame}"


def without_suffix(name: str, suffix: str) -> str | None:
    """`name` less `suffix`, in any letter case, or None if it ends otherwise."""
    return name[: -len(suffix)] if name[-len(suffix) :].lower() == suffix.lower() else None


def split_levels(members: Iterable[Member]) -> dict[float, list[Member]]:
    """The members under each `severity-N` folder, by rising severity; empty if there is no such folder."""
    levels: dict[float, list[Member]] = {}
    for member in members:
        if found := _LEVEL.findall(member.name):
            levels.setdefault(float(found[-1]), []).append(member)
    return dict(sorted(levels.items()))
