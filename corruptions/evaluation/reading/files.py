"""From the files of a submission and its truth to checked arrays."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from numpy.typing import NDArray

from corruptions.core.arrays import I64, U8, U16
from corruptions.core.classes import VOID
from corruptions.core.errors import InputError
from corruptions.evaluation.counting.frames import PredictedFrame
from corruptions.evaluation.counting.objects import ObjectTag, object_tags
from corruptions.evaluation.running import Problems
from corruptions.formats.codecs import decode_prediction, decode_samples
from corruptions.formats.frame_files import FrameFiles
from corruptions.formats.images import read_labels
from corruptions.formats.score_maps import read_confidence
from corruptions.formats.submissions import train_id_prediction
from corruptions.formats.trees import Member
from corruptions.formats.truth import TruthMaps, located_objects, read_truth, size_text
from corruptions.imaging.filters import resize_nearest


def check_size(member: object, shape: tuple[int, ...], expected: tuple[int, ...], *, resize: bool) -> None:
    """Refuse a map of another size than its truth's, unless it is to be resized and that can be right."""
    found = f"{member} is {size_text(shape)} but its truth is {size_text(expected)}"
    if (shape[0] - shape[1]) * (expected[0] - expected[1]) < 0:
        raise InputError(f"{found}; save it with the rows and columns the other way round")
    if shape != expected and not resize:
        raise InputError(f"{found}; save it at that size, or pass --resize if it shows the whole frame")


def read_samples(member: Member, labels: U8) -> I64:
    """A frame's sampled indices, which must all lie on its labelled pixels."""
    indices = decode_samples(member.read(), member)
    outside = indices.size and indices[-1] >= labels.size
    if outside or (labels.ravel()[indices] == VOID).any() or (not indices.size and (labels != VOID).any()):
        found = "pixels outside the frame" if outside else "void pixels" if indices.size else "no pixels"
        raise InputError(
            f"{member} lists {found}, so it was drawn from another truth; make samples for this one with "
            "`corruptions sample`"
        )
    return indices


@dataclass(frozen=True)
class AnswerFiles:
    """What a submission and a sampling archive hold for one frame."""

    prediction: Member | None = None
    confidence: Member | None = None
    encoded: Member | None = None
    samples: Member | None = None


def read_answer(files: AnswerFiles, label_ids: bool, problems: Problems) -> tuple[U8 | None, U16 | None]:
    """A frame's train ids and confidence levels. What cannot be read is None, and added to `problems`."""
    if files.encoded:
        encoded = problems.attempt(lambda member: decode_prediction(member.read(), member), files.encoded)
        values, confidence = (encoded.classes, encoded.confidence) if encoded else (None, None)
    else:
        values = problems.attempt(read_labels, files.prediction)
        confidence = problems.attempt(read_confidence, files.confidence) if files.confidence else None
    if values is None:
        return None, confidence
    checked = partial(train_id_prediction, label_ids=label_ids and not files.encoded)  # `encode` converts.
    return problems.attempt(checked, values, files.encoded or files.prediction), confidence


def frame_objects(truth: FrameFiles) -> tuple[ObjectTag, ...]:
    """A frame's inserted objects. Without a manifest, an object frame's folder still names its class."""
    if truth.row or truth.kind != "object":
        return object_tags(located_objects(truth))
    return (ObjectTag(truth.key.removeprefix(truth.subset.prefix).rpartition("/")[0] or "unknown"),)


def optional_image(truth: FrameFiles) -> U8 | None:
    """The frame's picture, if it is at hand and sound. No score depends on it."""
    return Problems().attempt(truth.read, "image") if "image" in truth.members else None


@dataclass(frozen=True)
class FrameReader:
    """One frame's files and how to read them. It can be pickled and used in a worker."""

    truth: FrameFiles
    files: AnswerFiles
    label_ids: bool = False
    resize: bool = False

    def read(self, truth_maps: TruthMaps | None = None) -> tuple[PredictedFrame, bool]:
        """The frame, and whether it was resized. The error has a line for every bad file."""
        problems = Problems()
        truth_maps = truth_maps or problems.attempt(read_truth, self.truth)
        prediction, confidence = read_answer(self.files, self.label_ids, problems)
        if truth_maps is None:
            raise InputError("\n".join(problems.lines))
        labels, invalid, object_map = truth_maps
        resized = any(
            a is not None and a.ndim == 2 and a.shape != labels.shape for a in (prediction, confidence)
        )
        files = self.files
        prediction = problems.attempt(
            self._fitted, prediction, files.encoded or files.prediction, labels.shape
        )
        confidence = problems.attempt(
            self._fitted, confidence, files.encoded or files.confidence, labels.shape
        )
        samples = problems.attempt(read_samples, files.samples, labels) if files.samples else None
        problems.raise_any()
        assert prediction is not None
        frame = PredictedFrame(
            labels=labels,
            invalid=invalid,
            prediction=prediction,
            confidence=None if confidence is None else self._scored_levels(confidence, samples),
            samples=samples,
            objects=frame_objects(self.truth),
            object_map=object_map,
        )
        return frame, resized

    def read_for_picture(self) -> PredictedFrame:
        """With the image if it can be read, and with every pixel's confidence if the files have that."""
        raw = self if self.files.encoded else replace(self, files=replace(self.files, samples=None))
        return replace(raw.read()[0], image=optional_image(self.truth))

    def _fitted(
        self, values: NDArray[Any] | None, member: Member, shape: tuple[int, int]
    ) -> NDArray[Any] | None:
        if values is None or values.ndim != 2 or values.shape == shape:
            return values
        if self.files.encoded and self.files.samples:
            raise InputError(
                f"{member} is {size_text(values.shape)} but its truth is {size_text(shape)}; "
                "encode predictions of that size"
            )
        check_size(member, values.shape, shape, resize=self.resize)
        return resize_nearest(values, shape)

    def _scored_levels(self, confidence: U16, samples: I64 | None) -> U16:
        if confidence.ndim == 2:
            return confidence if samples is None else confidence.ravel()[samples]
        if samples is None:
            raise InputError(
                f"{self.files.encoded} has confidences at samples only; give --samples the archive that it "
                "was encoded with"
            )
        if len(samples) != len(confidence):
            raise InputError(
                f"{self.files.encoded} has {len(confidence)} confidences but {self.files.samples} lists "
                f"{len(samples)} pixels; give --samples the archive that it was encoded with"
            )
        return confidence
