"""Reading each frame's score map beside its truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import U8, Mask
from corruptions.core.errors import InputError
from corruptions.evaluation.reading.files import AnswerFiles, check_size, read_answer
from corruptions.evaluation.reading.matching import Submission
from corruptions.evaluation.running import Problems
from corruptions.formats.frame_files import FrameFiles
from corruptions.formats.score_maps import level_scores, read_confidence, read_scores
from corruptions.formats.trees import Member
from corruptions.formats.truth import Truth, TruthMaps, anomaly_regions, located_objects, read_truth

# Half of float16's largest number, so that the toolkit's differences of scores stay finite too.
_FLOAT16_LIMIT = 32752


@dataclass(frozen=True, eq=False)
class ScoredMap:
    """A frame's scores and truth, of one size."""

    scores: NDArray[Any]
    anomalous: Mask
    void: Mask
    truth: TruthMaps
    resized: bool


@dataclass(frozen=True, kw_only=True)
class MapReader:
    """One frame's files and how to read them. It can be pickled and used in a worker."""

    truth: FrameFiles
    member: Member
    on_road: bool
    reversed_confidence: bool
    resize: bool
    float16: bool
    prediction: Member | None = None  # The classes, if the scores are a submission's confidences.
    clean: "MapReader | None" = None  # The same frame at level 0.

    def classes(self, shape: tuple[int, ...]) -> U8 | None:
        """The predicted train ids, if they are at hand and sound. No figure of SMIYC's needs them."""
        classes = read_answer(AnswerFiles(self.prediction), False, Problems())[0] if self.prediction else None
        return classes if classes is not None and classes.shape == shape else None

    def _scores(self) -> NDArray[Any]:
        if self.reversed_confidence:
            return level_scores(~read_confidence(self.member))
        return read_scores(self.member)

    def read(self) -> ScoredMap:
        problems = Problems()
        truth, scores = problems.attempt(read_truth, self.truth), problems.attempt(self._scores)
        if truth is None or scores is None:
            raise InputError("\n".join(problems.lines))
        labels = truth.labels
        if resized := scores.shape != labels.shape:
            check_size(self.member, scores.shape, labels.shape, resize=self.resize)
            scores = cv2.resize(scores, labels.shape[::-1], interpolation=cv2.INTER_LINEAR)
        if self.float16:
            if np.abs(scores).max() > _FLOAT16_LIMIT:
                raise InputError(
                    f"{self.member} has scores beyond {_FLOAT16_LIMIT}, too large for the toolkit's float16; "
                    "scale them down, or use --protocol exact"
                )
            scores = scores.astype(np.float16).astype(np.float32)
        objects = located_objects(self.truth) if self.truth.kind == "object" else None
        return ScoredMap(scores, *anomaly_regions(truth, objects, self.on_road), truth, resized)


def map_readers(
    members: Sequence[Member], truth: Truth, where: object, *, resize: bool, float16: bool
) -> tuple[list[MapReader], list[str]]:
    """A reader for each frame of the truth, and notes. Missing and doubled files are refused."""
    submission = Submission.among(members, truth, where)
    answers, predictions = submission.score_maps(), submission.raw_predictions()
    readers = [
        MapReader(
            truth=truth.frames[key],
            member=own.get("scores") or own["confidence"],
            on_road=truth.on_road(truth.frames[key].subset.name),
            reversed_confidence="scores" not in own,
            resize=resize,
            float16=float16,
            prediction=None if "scores" in own else predictions.get(key),
        )
        for key, own in answers.frames.items()
    ]
    return readers, answers.notes
