"""The two archives of BRAVO's server protocol: sampled pixels, and submissions encoded at them."""

import filecmp
import tarfile
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from corruptions.core.arrays import I64, U8
from corruptions.core.classes import CLASS_COUNT, VOID
from corruptions.core.errors import InputError, refuse_all
from corruptions.core.parallel import Progress, no_progress
from corruptions.evaluation.reading.files import AnswerFiles, read_answer
from corruptions.evaluation.running import Problems, Run
from corruptions.formats.answers import match_answers, sampled_frames
from corruptions.formats.codecs import (
    ENCODED_SUFFIX,
    SAMPLES_SUFFIX,
    decode_samples,
    encode_prediction,
    encode_samples,
)
from corruptions.formats.files import add_to_tar, atomic_path
from corruptions.formats.frame_files import FrameFiles
from corruptions.formats.frame_lists import chosen_subsets
from corruptions.formats.guards import guard_files
from corruptions.formats.manifest import output_name
from corruptions.formats.marks import mark_text, read_marks, samples_digest, united
from corruptions.formats.trees import Paths, list_tree
from corruptions.formats.truth import ALL_VOID, find_truth, read_truth, size_text

SAMPLES_PER_FRAME = 100_000
SAMPLING_SEED = 1


def sample_indices(labels: U8) -> I64:
    """The official sampler's choice: up to 100,000 labelled pixels, as ascending row-major indices.

    NumPy guarantees the stream of its legacy `RandomState`, so the choice is the same in every version.
    """
    labelled = np.flatnonzero(labels != VOID)
    if len(labelled) <= SAMPLES_PER_FRAME:
        return labelled
    return np.sort(np.random.RandomState(SAMPLING_SEED).choice(labelled, SAMPLES_PER_FRAME, replace=False))


def samples_file(labels: U8) -> bytes:
    """The content of a frame's `_samples.bin`."""
    return encode_samples(sample_indices(labels))


@dataclass(frozen=True)
class Written:
    """What went into an archive."""

    frames: int
    notes: list[str]


def _check_destination(out: Path, suffix: str) -> None:
    """Refuse the place of anything but an archive of the same kind."""
    if not out.name.lower().endswith(".tar"):
        raise InputError(f"{out} must end in .tar, since the official toolkit reads plain tars")
    members = (Problems().attempt(list_tree, out) if out.is_file() else None) or []
    guard_files([out], replace=bool(members) and all(member.name.endswith(suffix) for member in members))


def _write_tar(out: Path, files: Iterable[tuple[str, bytes]], comment: str = "", *, replace: bool) -> None:
    """A tar without times or owners, so that equal content gives equal bytes and may be written again."""
    with atomic_path(out) as partial_path:
        with tarfile.open(partial_path, "w", pax_headers={"comment": comment} if comment else {}) as archive:
            for name, content in files:
                add_to_tar(archive, output_name(name), content)
        guard_files([out], replace=replace or (out.is_file() and filecmp.cmp(partial_path, out, False)))


def _sample_frame(frame: FrameFiles) -> bytes:
    return samples_file(read_truth(frame).labels)


def sample(
    truth: Paths,
    out: Path,
    *,
    subsets: Collection[str] | None = None,
    exclude: Iterable[str] = (),
    split: str = "val",
    workers: int | None = None,
    progress: Progress = no_progress,
) -> Written:
    """Write a tar with the official sampler's `_samples.bin` for every frame of the truth.

    An existing archive of other samples is never replaced, since it may be the organisers' own.
    """
    _check_destination(Path(out), SAMPLES_SUFFIX)
    found = find_truth(truth, split=split).select(subsets, exclude)
    results = Run(workers=workers, progress=progress).each(_sample_frame, list(found.frames.values()))

    def files() -> Iterator[tuple[str, bytes]]:
        void, nothing = dict.fromkeys(found.subsets, True), encode_samples(np.empty(0, np.int64))
        for frame, content in results:
            void[frame.subset.name] &= content == nothing
            yield frame.key + SAMPLES_SUFFIX, content
        refuse_all(ALL_VOID, [name for name in void if void[name]])

    _write_tar(Path(out), files(), replace=False)
    return Written(len(found.frames), found.notes)


def _encode_frame(label_ids: bool, item: tuple[str, AnswerFiles]) -> bytes:
    files, problems = item[1], Problems()
    classes, confidence = read_answer(files, label_ids, problems)
    indices = problems.attempt(lambda member: decode_samples(member.read(), member), files.samples)
    problems.raise_any()
    assert classes is not None and confidence is not None and indices is not None
    if classes.shape != confidence.shape:
        raise InputError(
            f"{files.prediction} is {size_text(classes.shape)} but {files.confidence} is "
            f"{size_text(confidence.shape)}; save both at the image's size"
        )
    if indices.size and indices[-1] >= classes.size:
        raise InputError(
            f"{files.prediction} is {size_text(classes.shape)}, but {files.samples} lists pixel "
            f"{indices[-1]}; save the prediction at the image's size"
        )
    # Samples do not state their frame's size. Those of a frame with half the sides end within a quarter.
    if indices.size and 3 * indices[-1] < classes.size:
        raise InputError(
            f"{files.prediction} is {size_text(classes.shape)}, but {files.samples} ends at pixel "
            f"{indices[-1]}, as for a much smaller frame; save the prediction at the image's size"
        )
    if classes.max() >= CLASS_COUNT:
        raise InputError(
            f"{files.prediction} predicts no class at {np.count_nonzero(classes >= CLASS_COUNT)} pixel(s), "
            "which the server miscounts (19) or rejects (255); give every pixel one of the 19 classes"
        )
    return encode_prediction(classes, confidence, indices)


def encode(
    submission: Path,
    out: Path,
    samples: Path,
    *,
    subsets: Collection[str] | None = None,
    label_ids: bool = False,
    workers: int | None = None,
    progress: Progress = no_progress,
) -> Written:
    """Write the tar that the challenge server takes: every frame of `samples`, or of these `subsets`.

    The tar appears only if every frame is sound. Its header comment keeps the submission's dataset ids
    and identifies the samples; other readers ignore it.
    """
    _check_destination(Path(out), ENCODED_SUFFIX)
    drawn, members = list_tree(samples), list_tree(submission)
    if not (frames := sampled_frames(drawn)):
        raise InputError(f"{samples} holds no *{SAMPLES_SUFFIX}; make it with `corruptions sample`")
    chosen = chosen_subsets(subsets, sorted({subset.name for subset in frames.values()}))
    wanted, marks = (
        {key: subset for key, subset in frames.items() if subset.name in chosen},
        read_marks(members),
    )
    answers = match_answers(
        members, ("prediction", "confidence"), wanted, frames, united(marks, "dataset_ids")
    )
    indices = match_answers(drawn, ["samples"], wanted, frames)
    problems = answers.problems + indices.problems
    for role in ("prediction", "confidence"):
        problems += answers.missing({key: f"the {role} for {key}" for key in answers.lacking(role)})
    refuse_all(
        f"{submission} needs one raw prediction and one confidence for each frame of {samples}:", problems
    )
    files = {key: AnswerFiles(**answers.frames[key], **indices.frames[key]) for key in wanted}
    comment = mark_text(
        united(marks, "dataset_ids"),
        image_digests=united(marks, "image_digests"),
        samples_digests={key: samples_digest(own["samples"]) for key, own in indices.frames.items()},
    )
    results = Run(workers=workers, progress=progress).each(
        partial(_encode_frame, label_ids), list(files.items())
    )
    _write_tar(
        Path(out), ((key + ENCODED_SUFFIX, content) for (key, _), content in results), comment, replace=True
    )
    return Written(len(files), answers.notes)
