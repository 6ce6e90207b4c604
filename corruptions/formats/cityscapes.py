"""Cityscapes as users have it: one tree or several, rearranged, unpacked or zipped."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from corruptions.formats.cameras import CITYSCAPES_CAMERA
from corruptions.formats.claims import Claim
from corruptions.formats.splits import SPLIT_OF_FOLDER
from corruptions.formats.trees import Member

DEFAULT_CAMERA = CITYSCAPES_CAMERA.camera()

_ENDINGS = {
    "image": r"_leftImg8bit\.(?:png|jpe?g|webp)",
    "labelIds": r"_gtFine_labelIds\.png",
    "labelTrainIds": r"_gtFine_labelTrainIds\.png",
    "instances": r"_gtFine_instanceIds\.png",
    "disparity": r"_disparity\.png",
    "camera": r"_camera\.json",
}
_FILE = re.compile(
    r"(?P<name>\w[^\\:\x00-\x1f]*)(?:" + "|".join(f"(?P<{k}>{v})" for k, v in _ENDINGS.items()) + ")",
    re.IGNORECASE,
)
_DOWNLOAD = re.compile(
    r"(^|/)(leftImg8bit|gtFine|camera|disparity)(_train\w*)?( \(\d\))?\.zip$", re.IGNORECASE
)
_VIDEO = re.compile(r"(leftImg8bit|disparity)_(sequence|allFrames)[^/]*/", re.IGNORECASE)

_CITIES = {
    "train": "aachen bochum bremen cologne darmstadt dusseldorf erfurt hamburg hanover jena krefeld "
    "monchengladbach strasbourg stuttgart tubingen ulm weimar zurich",
    "val": "frankfurt lindau munster",
    "test": "berlin bielefeld bonn leverkusen mainz munich",
    "train_extra": "augsburg bad-honnef bamberg bayreuth dortmund dresden duisburg erlangen freiburg "
    "heidelberg heilbronn karlsruhe konigswinter konstanz mannheim muhlheim-ruhr nuremberg oberhausen "
    "saarbrucken schweinfurt troisdorf wuppertal wurzburg",
}
_SPLIT_OF_CITY = {city: split for split, cities in _CITIES.items() for city in cities.split()}


def scene_id(name: str) -> str:
    """'lindau/lindau_000000_000019' for 'lindau_000000_000019'."""
    return re.sub(r"_\d+_\d+$", "", name) + "/" + name


def is_download(member: Member) -> bool:
    """Whether a file is one of the zips that hold what recipes read."""
    return bool(_DOWNLOAD.search(member.name))


def is_from_video(member: Member) -> bool:
    """Whether a file is among the frames around the labelled ones."""
    return bool(_VIDEO.search(f"{member.path.as_posix()}/{member.name}"))


def _split_of(root: Path, member: Member, city: str) -> str | None:
    """By a folder of a split's very name, by the city, or by a word in a folder's name such as train_img."""
    inside = member.name.lower().split("/")[-2::-1] if "/" in member.name else []
    around = [part.lower() for part in reversed(root.parts)][: max(2 - len(inside), 0)]
    words = [word for folder in inside for word in re.split(r"[\W_]", folder)]
    clues = [
        *map(SPLIT_OF_FOLDER.get, inside[:3]),
        _SPLIT_OF_CITY.get(city.lower()),
        *map(SPLIT_OF_FOLDER.get, words + around),
    ]
    return next(filter(None, clues), None)


def claims(root: Path, members: Iterable[Member]) -> Iterator[Claim]:
    """The files in a source that have Cityscapes names."""
    for member in members:
        if match := _FILE.fullmatch(member.name.rpartition("/")[2]):
            scene = scene_id(match["name"])
            split = _split_of(root, member, scene.partition("/")[0])
            yield Claim(scene, str(match.lastgroup), split, member, scene)
