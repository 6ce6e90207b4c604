"""Matching a model's files with the frames that they answer: predictions, confidences, scores, samples."""

import difflib
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from corruptions.formats.bravo import KNOWN_SUBSETS, OFFICIAL_SUBSETS, Subset, generated_subset
from corruptions.formats.places import TRACK_NAMES, download_place
from corruptions.formats.trees import Member

AnswerRole = Literal["prediction", "confidence", "encoded", "samples", "scores"]

IMAGE_ENDING = "(?:_leftImg8bit|_rgb_anon)"  # Which an answer may keep or drop, so no key has it.
# ACDC's own server takes a folder for each kind of map, and knows a frame by the start of its file name.
_ACDC_SERVER = r"(?:.*/)?{}/(?:.*/)?([^/]+_frame_\d{{6}})[^/]*\.png"
_PATTERNS: list[tuple[AnswerRole, re.Pattern[str]]] = [
    (role, re.compile(pattern, re.IGNORECASE))  # type: ignore[misc]
    for role, pattern in (
        ("prediction", rf"(.+?){IMAGE_ENDING}?_pred\.png"),
        ("confidence", rf"(.+?){IMAGE_ENDING}?_conf\.(?:png|npy)"),
        ("encoded", r"(.+)_encoded\.bin"),
        ("samples", r"(.+)_samples\.bin"),
        ("prediction", _ACDC_SERVER.format("labelTrainIds")),
        ("confidence", _ACDC_SERVER.format("confidence")),
        ("scores", rf"(.+?){IMAGE_ENDING}?\.(?:png|npy|hdf5|h5)"),
    )
]
# cityscapesScripts takes any name that begins with the scene's.
_CITYSCAPES_NAME = re.compile(r"^([a-z-]+_\d{6}_\d{6})\D.*", re.IGNORECASE)
_NEAR_MATCHES = 20  # Searching is slow, and a few examples show the pattern.


class _File(NamedTuple):
    member: Member
    role: AnswerRole
    parts: list[str]  # Of its full name, without the suffix.

    @property
    def folder(self) -> str:
        return self.member.name.rpartition("/")[0]

    @property
    def label(self) -> str:
        """Its key if it has one, and else its name in the tree."""
        starts = [i for i, part in enumerate(self.parts[:-1]) if part.startswith("bravo_")]
        return "/".join(self.parts[starts[-1] if starts else -1 - self.member.name.count("/") :])


def _named_after_scene(file: _File) -> _File:
    return file._replace(parts=[*file.parts[:-1], _CITYSCAPES_NAME.sub(r"\1", file.parts[-1])])


def _files(
    members: Iterable[Member], roles: Collection[AnswerRole], any_png: Collection[str] = ()
) -> list[_File]:
    """`any_png` holds the frames' own names, if any picture that is named after one may be its prediction."""
    files = []
    for member in members:
        for role, pattern in _PATTERNS:
            if match := pattern.fullmatch(member.full_name):
                files.append(_File(member, role, match[1].split("/")))
                break
    if "prediction" in roles and not any(file.role in ("prediction", "encoded") for file in files):
        # MMSegmentation names a prediction just as its image.
        plain = (f for f in files if re.search(rf"{IMAGE_ENDING}\.png$", f.member.name, re.IGNORECASE))
        if any_png:
            pictures = (f for f in files if f.role == "scores" and f.member.name.lower().endswith(".png"))
            plain = (f if f.parts[-1] in any_png else _named_after_scene(f) for f in pictures)
        files += [file._replace(role="prediction") for file in plain]
    return [file for file in files if file.role in roles]


def stem_of(key: str, subset: Subset) -> str:
    """What the path of a frame's answer ends in. Published frames have names of their own."""
    if subset.publisher:
        return key.rpartition("/")[2]
    return key.removeprefix(subset.prefix).removeprefix("images/" if subset.kind == "anomaly" else "")


class _Matcher:
    """Subsets share file names, so a file fits a frame only if no folder above it names another subset."""

    def __init__(self, frames: Mapping[str, Subset], files: Sequence[_File], named: Iterable[str]) -> None:
        self._by_name: defaultdict[str, list[tuple[str, Subset]]] = defaultdict(list)
        for key, subset in frames.items():
            self._by_name[key.rpartition("/")[2]].append((key, subset))
        names = {*OFFICIAL_SUBSETS, *named, *(subset.name for subset in frames.values())}
        self._homes = {name.lower() for name in names if not _has_unique_names(name)}
        self._folders: defaultdict[AnswerRole, set[str]] = defaultdict(set)
        for file in files:
            self._folders[file.role].add(file.folder)

    def _home(self, file: _File, below: int, subset: Subset) -> tuple[str, int] | None:
        """The nearest subset that a folder names, above the last `below` parts, and how far above."""
        depth = file.member.name.count("/") + 1
        for height, part in enumerate(reversed(file.parts[:-below]), below + 1):
            name, prefixed = part.lower().removeprefix("bravo_"), part.startswith("bravo_")
            known = name in self._homes and (prefixed or height <= depth + 1)
            if known or (prefixed and height <= depth and subset.kind in ("scene", "photograph")):
                return name, height - below
        return None

    def _fit(self, file: _File, key: str, subset: Subset) -> int:
        """0 if the file cannot be this frame's, and else more for a path that says more."""
        if _has_unique_names(subset.name):
            download = _download_named(file)
            return 1 if download is None else 4 * (download == subset)
        stem = stem_of(key, subset).split("/")
        whole = file.parts[-len(stem) :] == stem
        if home := self._home(file, len(stem) if whole else 1, subset):
            return (3 + whole) * (
                home[0] == subset.name.lower() and (whole or home[1] == 1 or not subset.generated)
            )
        if subset.condition in [part.lower() for part in file.parts[-len(stem) - 2 : -1]]:
            return 3
        # A bare number is no name, unless nothing at all stands before it.
        flat = not file.folder or (len(self._folders[file.role]) == 1 and subset.kind != "object")
        return 2 if whole else int(flat)

    def best(self, file: _File) -> tuple[int, list[str]]:
        """How well the file fits the frames that it fits best, and their keys."""
        fits = {key: self._fit(file, key, subset) for key, subset in self._by_name.get(file.parts[-1], ())}
        top = max(fits.values(), default=0)
        return top, [key for key, fit in fits.items() if fit == top > 0]


def _download_named(file: _File) -> Subset | None:
    """The published subset whose folder a file lies in."""
    if place := download_place("/".join(file.parts)):
        return place.subset
    named = (TRACK_NAMES.get(part.lower()) for part in reversed(file.parts[-3:-1]))
    return next(filter(None, named), None)


def _has_unique_names(subset_name: str) -> bool:
    return subset_name in KNOWN_SUBSETS and KNOWN_SUBSETS[subset_name].publisher is not None


@dataclass
class Answers:
    """The files of each wanted frame by role, and what stands in the way of using them."""

    frames: dict[str, dict[AnswerRole, Member]]
    problems: list[str] = field(default_factory=list)  # Doubled files, and those that fit several frames.
    extra: list[str] = field(default_factory=list)  # Files that fit no frame, without their suffix.

    def lacking(self, *roles: AnswerRole) -> list[str]:
        """The keys of the frames that have none of these."""
        return [key for key, files in self.frames.items() if files.keys().isdisjoint(roles)]

    def missing(self, names: Mapping[str, str]) -> list[str]:
        """A line for each missing file in `names` (by key), the first with the nearest unused name."""
        lines = []
        for number, (key, name) in enumerate(names.items()):
            near = difflib.get_close_matches(key, self.extra, 1, 0.5) if number < _NEAR_MATCHES else []
            lines.append(f"{name} is missing" + (f"; the nearest unused frame is {near[0]}" if near else ""))
        return lines

    def doubled(self, first: AnswerRole, second: AnswerRole) -> list[str]:
        """A line for each frame that has both of two files that say the same."""
        both = ((key, own) for key, own in self.frames.items() if first in own and second in own)
        return [_doubled(key, own[first], own[second]) for key, own in both]

    @property
    def notes(self) -> list[str]:
        return (
            [f"{len(self.extra)} extra frame(s) were ignored, such as {self.extra[0]}."] if self.extra else []
        )


def _doubled(key: str, first: Member, second: Member) -> str:
    return f"{key} is doubled, as {first} and {second}; keep one"


def match_answers(
    members: Iterable[Member],
    roles: Collection[AnswerRole],
    wanted: Mapping[str, Subset],
    others: Mapping[str, Subset],
    marked: Iterable[str] = (),
    *,
    any_png: bool = False,
) -> Answers:
    """Give each file to the frame that its path fits best, at any depth or in a flat folder.

    The files of the `others` frames are passed over in silence. `marked` names further subsets. With
    `any_png`, predictions may also be named just as their frames are.
    """
    frames = {**others, **wanted}
    files = _files(members, roles, {key.rpartition("/")[2] for key in frames} if any_png else ())
    matcher, scored = _Matcher(frames, files, marked), set(wanted.values())
    answers, extra = Answers({key: {} for key in wanted}), set()
    claims: defaultdict[tuple[str, AnswerRole], list[tuple[int, _File]]] = defaultdict(list)
    for file in files:
        fit, keys = matcher.best(file)
        rivals = [key for key in keys if frames[key] in scored]
        if not keys:
            extra.add(file.label)
        elif len(rivals) > 1:
            answers.problems.append(
                f"{file.member} fits both {rivals[0]} and {rivals[1]}; put it at that frame's path, or "
                "name in --subsets the one subset that it was predicted on"
            )
        elif rivals and rivals[0] in wanted:
            claims[rivals[0], file.role].append((fit, file))
    for (key, role), claimed in claims.items():
        top = max(fit for fit, _ in claimed)
        first, *equals = (file.member for fit, file in claimed if fit == top)
        answers.frames[key][role] = first
        answers.problems += [_doubled(key, first, other) for other in equals]
        extra.update(file.label for fit, file in claimed if fit < top)
    answers.extra = sorted(extra)
    return answers


def sampled_frames(members: Iterable[Member]) -> dict[str, Subset]:
    """The frames of a sampling archive, for want of their truth."""
    frames = {}
    for key in (file.label for file in _files(members, ["samples"])):
        own = generated_subset(key.partition("/")[0].removeprefix("bravo_"), "scene", "semantic")
        frames[key] = next(
            (subset for subset in KNOWN_SUBSETS.values() if key.startswith(subset.prefix)), own
        )
    return frames
