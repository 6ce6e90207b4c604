"""Finding and reading each frame's score map."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import Mask
from corruptions.core.classes import VOID
from corruptions.core.errors import InputError, refuse_all
from corruptions.evaluation.reading import level_members, size_mismatch
from corruptions.evaluation.running import Problems
from corruptions.formats.layouts import KNOWN_SUBSETS, OBSTACLE_TRACK, bravo_key, full_name, split_levels
from corruptions.formats.marks import read_marks
from corruptions.formats.score_maps import level_scores, read_confidence, read_scores
from corruptions.formats.submissions import check_dataset, extra_note, missing_files
from corruptions.formats.trees import Member, list_tree
from corruptions.formats.truth import Truth, TruthFrame

_SCORE_FILE = re.compile(
    r"(?P<base>.+?)(?:_leftImg8bit)?(?:_conf\.(?:png|npy)|(?<!_pred)\.(?:png|npy|hdf5|h5))",
    re.IGNORECASE,
)
# Half of float16's largest number, so that the toolkit's differences of scores stay finite too.
_FLOAT16_LIMIT = 32752


@dataclass(frozen=True, eq=False)
class ScoredMap:
    """A frame's scores and truth, of one size."""

    scores: NDArray[Any]
    anomalous: Mask
    void: Mask
    resized: bool


@dataclass(frozen=True)
class MapReader:
    """One frame's files and how to read them. It can be pickled and used in a worker."""

    truth: TruthFrame
    member: Member
    reversed_confidence: bool
    resize: bool
    float16: bool

    def _scores(self) -> NDArray[Any]:
        if self.reversed_confidence:
            return level_scores(~read_confidence(self.member))
        return read_scores(self.member)

    def read(self) -> ScoredMap:
        problems = Problems()
        truth, scores = problems.attempt(self.truth.read), problems.attempt(self._scores)
        if truth is None or scores is None:
            raise InputError("\n".join(problems.lines))
        labels, invalid = truth
        if resized := scores.shape != labels.shape:
            if not self.resize:
                raise size_mismatch(self.member, scores.shape, labels.shape)
            scores = cv2.resize(scores, labels.shape[::-1], interpolation=cv2.INTER_LINEAR)
        if self.float16:
            if np.abs(scores).max() > _FLOAT16_LIMIT:
                raise InputError(
                    f"{self.member} has scores beyond {_FLOAT16_LIMIT}, too large for the toolkit's float16; "
                    "scale them down, or use --protocol exact"
                )
            scores = scores.astype(np.float16).astype(np.float32)
        void = (labels == VOID) | self.truth.read_hidden(invalid)
        return ScoredMap(scores, invalid & ~void, void, resized)


def _short_name(frame: TruthFrame) -> str:
    """What a score file's path ends in: a SMIYC frame's id, or else the frame's stem."""
    if frame.subset.name in ("SMIYC", OBSTACLE_TRACK.name):
        return frame.key.rpartition("/")[2]
    return frame.key.removeprefix(frame.subset.prefix)


def _sort_files(members: Sequence[Member], truth: Truth) -> tuple[dict[str, list[Member]], list[str]]:
    """The score files of each frame, and the names of those that belong to no frame."""
    frames: dict[str, list[TruthFrame]] = {}
    for frame in truth.frames.values():
        frames.setdefault(_short_name(frame), []).append(frame)
    truth_files = {
        member for frame in truth.frames.values() for member in (frame.labels, frame.mask, frame.image)
    }
    subsets = [*KNOWN_SUBSETS.values(), *truth.subsets.values()]
    found: dict[str, list[Member]] = {}
    extra = []
    left_out = truth.left_out | {key.partition("/")[2] for key in truth.left_out}
    left_out |= {key.rpartition("/images/")[2] for key in truth.left_out}
    for member in members:
        if member in truth_files or not (match := _SCORE_FILE.fullmatch(full_name(member))):
            continue
        parts, home = match["base"].split("/"), bravo_key(match["base"], subsets)
        endings = ["/".join(parts[start:]) for start in range(len(parts))]
        owners = [frame for ending in endings for frame in frames.get(ending, ())]
        owners = [frame for frame in owners if home is None or home[0].name == frame.subset.name]
        for frame in owners:
            found.setdefault(frame.key, []).append(member)
        expected = home is None or home[0].name in truth.subsets
        if expected and not owners and left_out.isdisjoint(endings):
            extra.append(member.name)
    return found, extra


def find_score_maps(
    path: Path, truth: Truth, *, resize: bool, float16: bool
) -> tuple[list[MapReader], list[str]]:
    """A reader for each frame of the truth, and notes. Missing and doubled files are refused."""
    members = list_tree(path)
    own = level_members(members, split_levels(members), truth)
    check_dataset(read_marks(own), truth, path)
    found, extra = _sort_files(own, truth)
    absent = [_short_name(frame) for key, frame in truth.frames.items() if key not in found]
    if not found:
        raise InputError(
            f"{path} has no scores for this truth; name them like {absent[0]}.png, .npy or .hdf5, or give "
            f"a raw BRAVO submission, with {absent[0]}_conf.png"
        )
    refuse_all(
        f"{path} does not have each frame exactly once. Complete it, or choose a part with "
        "--subsets or --exclude:",
        missing_files({name: f"the score map for {name}" for name in absent}, extra)
        + [
            f"{key} is doubled, as {files[0]} and {files[1]}; keep one"
            for key, files in found.items()
            if files[1:]
        ],
    )
    readers = [
        MapReader(frame, found[key][0], "_conf." in found[key][0].name.lower()[-9:], resize, float16)
        for key, frame in truth.frames.items()
    ]
    return readers, extra_note(extra)
