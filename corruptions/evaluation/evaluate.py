"""Score a submission's files against the truth's."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from corruptions.core.errors import InputError, refuse_all
from corruptions.core.parallel import Progress, no_progress
from corruptions.evaluation.counting.frames import FrameTally, tally_frame
from corruptions.evaluation.options import DEFAULT_OPTIONS, Options
from corruptions.evaluation.reading.files import AnswerFiles, FrameReader
from corruptions.evaluation.reading.matching import Submission
from corruptions.evaluation.results.documents import Evaluation, Result
from corruptions.evaluation.results.provenance import images_digest, truth_infos
from corruptions.evaluation.running import Problems, Run
from corruptions.evaluation.scorer import Scorer
from corruptions.evaluation.sweeps import SweepEvaluation, SweepScorer, common_pixels, tally_level
from corruptions.formats.frame_lists import frame_names
from corruptions.formats.layout_files import LayoutChoice
from corruptions.formats.manifest import level_folder
from corruptions.formats.marks import check_samples
from corruptions.formats.places import split_levels
from corruptions.formats.trees import Member, Paths, list_tree
from corruptions.formats.truth import ALL_VOID, Truth, find_levels, read_truth


def _count_frame(thresholds: tuple[float, ...], reader: FrameReader) -> tuple[FrameTally, bool]:
    frame, resized = reader.read()
    truth = reader.truth
    tally = tally_frame(
        frame, key=truth.key, scene=truth.scene, scoring=truth.subset.scoring, thresholds=thresholds
    )
    return tally, resized


def _count_levels(
    thresholds: tuple[float, ...], readers: Mapping[float, FrameReader]
) -> tuple[dict[float, tuple[FrameTally, FrameTally]], int]:
    problems = Problems()
    truths = {
        s: maps for s, reader in readers.items() if (maps := problems.attempt(read_truth, reader.truth))
    }
    problems.raise_any()
    if len({maps.labels.shape for maps in truths.values()}) > 1:
        raise InputError(
            f"{readers[min(readers)].truth.key} differs in size between levels; generate it again"
        )
    common = common_pixels([(maps.labels, maps.invalid) for maps in truths.values()])
    tallies, resized = {}, 0
    for severity, reader in readers.items():
        if read := problems.attempt(reader.read, truths.pop(severity)):
            truth = reader.truth
            tallies[severity] = tally_level(
                read[0],
                common,
                key=truth.key,
                scene=truth.scene,
                scoring=truth.subset.scoring,
                thresholds=thresholds,
            )
            resized += read[1]
    problems.raise_any()
    return tallies, resized


def _add_pictures(scorer: Scorer, readers: Mapping[str, FrameReader]) -> None:
    if scorer.options.pictures:
        for subset, tally in scorer.tallies.items():
            for key in tally.pictured_keys():
                scorer.offer_picture(subset, key, readers[key].read_for_picture())


@dataclass(frozen=True, kw_only=True)
class Task:
    """A submission whose files are all matched with the truth's. Nothing is decoded until `score`."""

    truths: dict[float | None, Truth]  # By severity for a sweep; else one, under None.
    readers: dict[float | None, dict[str, FrameReader]]
    sampled: bool
    notes: list[str]
    inputs: dict[str, Any]

    def score(self, options: Options, run: Run) -> Evaluation | SweepEvaluation:
        result, resized = (
            self._score_level(options, run) if None in self.truths else self._score_sweep(options, run)
        )
        levels = list(result.levels.values()) if isinstance(result, SweepEvaluation) else [result]
        refuse_all(
            ALL_VOID,
            [name for name, s in levels[0].subsets.items() if not s.valid_pixels + s.invalid_pixels],
        )
        excluded = max(truth.excluded for truth in self.truths.values())
        for part in (result, *(level for level in levels if level is not result)):
            record_reading(part, self.inputs, excluded=excluded, resized=resized)
        result.notes = self.notes + result.notes
        return result

    def _score_level(self, options: Options, run: Run) -> tuple[Evaluation | SweepEvaluation, int]:
        readers, scorer, resized = self.readers[None], Scorer(truth_infos(self.truths[None]), options), 0
        count = partial(_count_frame, options.uiou_thresholds)
        for reader, (tally, was_resized) in run.each(count, list(readers.values())):
            scorer.add_tally(reader.truth.subset.name, tally)
            resized += was_resized
        _add_pictures(scorer, readers)
        return scorer.compute(sampled=self.sampled), resized

    def _score_sweep(self, options: Options, run: Run) -> tuple[Evaluation | SweepEvaluation, int]:
        levels = {s: truth_infos(truth) for s, truth in self.truths.items() if s is not None}
        scorer, resized = SweepScorer(levels, options), 0
        frames = [{s: self.readers[s][key] for s in levels} for key in self.readers[min(levels)]]
        for readers, (tallies, count) in run.each(partial(_count_levels, options.uiou_thresholds), frames):
            scorer.add_tallies(readers[min(levels)].truth.subset.name, tallies)
            resized += count
        for severity, level in scorer.levels.items():
            _add_pictures(level, self.readers[severity])
        return scorer.compute(), resized


def record_reading(result: Result, inputs: Mapping[str, Any], *, excluded: int, resized: int) -> None:
    """Make a result say how its files were read."""
    result.inputs = {**inputs, "excluded_frames": excluded, "resized_frames": resized}
    result.unofficial += [f"partial: {excluded} frame(s) are excluded"] if excluded else []
    result.unofficial += [f"{resized} frame(s) were resized to their truth"] if resized else []


def _selected(truth: Truth, subsets: Collection[str] | None, exclude: Sequence[str]) -> Truth:
    return (truth.scored_by_default() if subsets is None else truth).select(subsets, exclude)


def select_truth(
    paths: Paths,
    *,
    subsets: Collection[str] | None = None,
    exclude: Iterable[str] = (),
    split: str = "val",
    layout: LayoutChoice = None,
) -> dict[float | None, Truth]:
    """The frames to score: by severity for a sweep, and else under None."""
    names = frame_names(exclude)
    levels = find_levels(paths, split=split, layout=layout)
    truths = {s: _selected(truth, subsets, names) for s, truth in levels.items()}
    scenes = {key: frame.scene for truth in truths.values() for key, frame in truth.frames.items()}
    refuse_all(
        "The sweep's levels must have the same frames; finish generating it, or use --exclude:",
        [
            f"{level_folder(severity)} lacks {key}, or has another scene under that name"
            for severity, truth in truths.items()
            if severity is not None
            for key, scene in scenes.items()
            if key not in truth.frames or truth.frames[key].scene != scene
        ],
    )
    return truths


def members_by_level(
    submission: Path, truths: Mapping[float | None, Truth]
) -> dict[float | None, Sequence[Member]]:
    """A submission's files for each level of the truth."""
    members = list_tree(submission)
    levels = split_levels(members)
    if None in truths:
        return {None: members}
    if lacking := [level_folder(s) for s in truths if s is not None and s not in levels]:
        raise InputError(
            f"The truth is a sweep, but {submission} has no {', '.join(lacking)}; put each level's "
            "predictions in such a folder, or give --truth one level"
        )
    return {severity: levels[severity] for severity in truths if severity is not None}


def prepare(
    submission: Path | str,
    truths: dict[float | None, Truth],
    *,
    samples: Path | None = None,
    label_ids: bool = False,
    resize: bool = False,
) -> Task:
    """Match a submission with the truth, refusing whatever can be seen without decoding a file."""
    if samples is not None and None not in truths:
        raise InputError("--samples fits one level; give --truth one severity-N folder, or score every pixel")
    readers, notes, problems = {}, [], []
    inputs: dict[str, Any] = {"label_ids": label_ids}
    for severity, members in members_by_level(Path(submission), truths).items():
        truth = truths[severity]
        where = submission if severity is None else Path(submission) / level_folder(severity)
        try:
            given = Submission.among(members, truth, where)
            answers = given.predictions()
        except InputError as error:
            problems.append(str(error))
            continue
        if samples is not None:
            found = Submission.among(list_tree(Path(samples)), truth, samples).samples()
            check_samples(given.marks, found, where)
            for key, member in found.items():
                answers.frames[key]["samples"] = member
        readers[severity] = {
            key: FrameReader(truth.frames[key], AnswerFiles(**own), label_ids, resize)
            for key, own in answers.frames.items()
        }
        notes += truth.notes + answers.notes
        inputs |= given.models()
    if problems:
        raise InputError("\n".join(problems))
    notes = list(dict.fromkeys(notes))
    frames = (frame for truth in truths.values() for frame in truth.frames.values())
    inputs["images_digest"] = images_digest(frame.digests.get("image") for frame in frames)
    return Task(truths=truths, readers=readers, sampled=samples is not None, notes=notes, inputs=inputs)


def evaluate(
    submission: Path | str,
    truth: Paths,
    *,
    samples: Path | None = None,
    subsets: Collection[str] | None = None,
    exclude: Iterable[str] = (),
    split: str = "val",
    label_ids: bool = False,
    resize: bool = False,
    options: Options = DEFAULT_OPTIONS,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Evaluation | SweepEvaluation:
    """Score a submission, raw or encoded, in a folder or an archive.

    `truth` is one or more datasets, BRAVO trees, or ACDC or SMIYC downloads, of which `split` picks ACDC's.
    A sweep gives a `SweepEvaluation`. Every pixel is scored, unless `samples` names a sampling archive.
    `exclude` holds frame keys or scene names. `label_ids` reads predictions as Cityscapes ids, and `resize`
    scales those of another size to their truth by nearest neighbour. Bad input raises `InputError`.
    """
    truths = select_truth(truth, subsets=subsets, exclude=exclude, split=split)
    task = prepare(submission, truths, samples=samples, label_ids=label_ids, resize=resize)
    return task.score(options, Run(workers=workers, scheduler=scheduler, progress=progress))
