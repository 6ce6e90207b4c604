"""Score a submission's files against the truth's."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from corruptions.core.errors import InputError, refuse_all
from corruptions.core.parallel import Progress, no_progress
from corruptions.evaluation.counting.pictures import picture_of
from corruptions.evaluation.counting.step import tally_frame
from corruptions.evaluation.options import DEFAULT_OPTIONS, Options
from corruptions.evaluation.provenance import SubsetInfo, images_digest, truth_infos
from corruptions.evaluation.reading.files import AnswerFiles, FrameReader
from corruptions.evaluation.reading.matching import Submission
from corruptions.evaluation.results.documents import Result
from corruptions.evaluation.results.layouts import result_of
from corruptions.evaluation.results.notes import explain_missing_confidences, senseless_warnings
from corruptions.evaluation.results.scores import Scores
from corruptions.evaluation.road_users.census import take_census
from corruptions.evaluation.road_users.close_ups import first_screen, with_panels
from corruptions.evaluation.road_users.sources import CleanScene, clean_scenes
from corruptions.evaluation.running import Problems, Run
from corruptions.evaluation.scorer import Counted, Scorer
from corruptions.formats.frame_lists import frame_names
from corruptions.formats.layout_files import LayoutChoice
from corruptions.formats.manifest import level_folder
from corruptions.formats.marks import check_samples
from corruptions.formats.places import split_levels
from corruptions.formats.trees import Member, Paths, as_paths, list_tree
from corruptions.formats.truth import ALL_VOID, Truth, find_levels

# One frame at each of its subset's levels, rising.
_Levels = dict[float | None, tuple[FrameReader, SubsetInfo]]


def _count(options: Options, work: tuple[_Levels, CleanScene | None]) -> tuple[Counted, int]:
    """A frame's tallies, and how many of its levels were resized. Only the clean one is kept meanwhile."""
    problems, tallies, resized, clean = Problems(), {}, 0, None
    (levels, scene), census = work, None
    for level, (reader, info) in levels.items():
        truth = reader.truth
        if read := problems.attempt(reader.read):
            frame, resized = read[0], resized + read[1]
            if scene and not census:
                census = take_census(scene.read(frame.labels, frame.inserted))
            frame = replace(frame, census=census)
            clean = frame if level == 0 else clean
            if not problems.lines:
                tallies[level] = tally_frame(
                    frame, clean, key=truth.key, scene=truth.scene, info=info, options=options
                )
    problems.raise_any()
    return Counted(truth.subset.name, truth.key, tallies), resized


def _add_pictures(scorer: Scorer, frames: Mapping[str, _Levels]) -> None:
    for subset in {subset for subset, _ in scorer.tallies}:
        for level, keys in scorer.wanted_pictures(subset).items():
            for key in keys:
                clean = frames[key][0][0].read()[0] if level and 0 in frames[key] else None
                picture = picture_of(frames[key][level][0].read_for_picture(), clean)
                scorer.tallies[subset, level].keep_pictures({key: picture})


def _add_close_ups(scorer: Scorer, frames: Mapping[str, _Levels], scenes: Mapping[str, CleanScene]) -> None:
    tallies = {place: tally.road_users for place, tally in scorer.tallies.items()}
    for (subset, level), loss in first_screen({place: own.listed.gravest for place, own in tallies.items()}):
        frame = frames[loss.key][level][0].read_for_picture()
        if frame.image is not None:
            scene = scenes[loss.key].read(frame.labels, frame.inserted)
            pictures = {"clean": scene.image, "image": frame.image, "prediction": frame.prediction}
            tallies[subset, level].keep(with_panels(loss, take_census(scene), **pictures))


@dataclass(frozen=True, kw_only=True)
class Task:
    """A submission whose files are all matched with the truth's. Nothing is decoded until `score`."""

    truths: dict[float | None, Truth]  # By severity for a sweep; else one, under None.
    readers: dict[float | None, dict[str, FrameReader]]
    sampled: bool
    notes: list[str]
    inputs: dict[str, Any]
    scenes: dict[str, CleanScene] = field(default_factory=dict)  # By key, where road users are counted.

    def score(self, options: Options, run: Run) -> Scores:
        scorer, resized = Scorer({}, options), 0
        scorer.sweep = None not in self.truths
        for severity in sorted(self.truths, key=lambda level: level or 0):
            scorer.declare(truth_infos(self.truths[severity]), severity)
        frames: dict[str, _Levels] = {
            key: {
                level: (self.readers[level if scorer.sweep else None][key], info)
                for level, info in scorer.levels_of(frame.subset.name).items()
            }
            for key, frame in next(iter(self.truths.values())).frames.items()
        }
        if self.scenes and not options.road_users:
            raise InputError(
                "A source is for counting road users, which the options switch off; leave one out"
            )
        work = [(levels, self.scenes.get(key)) for key, levels in frames.items()]
        for _, (counted, count) in run.each(partial(_count, options), work):
            scorer.add_counted(counted)
            resized += count
        _add_pictures(scorer, frames)
        if options.pictures:
            _add_close_ups(scorer, frames, self.scenes)
        scores = scorer.scores(sampled=self.sampled)
        excluded = max(truth.excluded for truth in self.truths.values())
        record_reading(scores, self.inputs, self.notes, excluded=excluded, resized=resized)
        return scores


def record_reading(
    scores: Scores, inputs: Mapping[str, Any], notes: Iterable[str], *, excluded: int, resized: int
) -> None:
    """Make one model's scores say how its files were read. A subset in which nothing counts is refused."""
    labelled = {name: own for (name, _), own in reversed(scores.details.items()) if own.info.labelled}
    refuse_all(
        ALL_VOID, [name for name, own in labelled.items() if not own.valid_pixels + own.invalid_pixels]
    )
    record = scores.models[scores.model]
    record.inputs = {**inputs, "excluded_frames": excluded, "resized_frames": resized}
    record.notes = list(dict.fromkeys([*notes, *record.notes]))
    record.warnings += senseless_warnings(
        scores, "the files' classes count from 1, are not Cityscapes', or are not as --label-ids says"
    )
    explain_missing_confidences(record)
    scores.unofficial += [f"partial: {excluded} frame(s) are excluded"] if excluded else []
    scores.unofficial += [f"{resized} frame(s) were resized to their truth"] if resized else []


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
    source: Paths = (),
    layout: LayoutChoice = None,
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
    first = next(iter(truths.values()))
    scenes, untold = clean_scenes(first, as_paths(source), layout) if source else ({}, [])
    notes = list(dict.fromkeys(notes + untold))
    frames = (frame for truth in truths.values() for frame in truth.frames.values())
    inputs["images_digest"] = images_digest(frame.digests.get("image") for frame in frames)
    return Task(
        truths=truths, readers=readers, sampled=samples is not None, notes=notes, inputs=inputs, scenes=scenes
    )


def evaluate(
    submission: Path | str,
    truth: Paths,
    *,
    source: Paths = (),
    samples: Path | None = None,
    subsets: Collection[str] | None = None,
    exclude: Iterable[str] = (),
    split: str = "val",
    layout: LayoutChoice = None,
    label_ids: bool = False,
    resize: bool = False,
    options: Options = DEFAULT_OPTIONS,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Result:
    """Score a `submission`, raw or encoded, in a folder or an archive. Bad input raises `InputError`.

    `truth` is one or more datasets, BRAVO trees, downloads or labelled folders. `split` picks a download's
    split, and `layout` describes a folder that is not recognised without one. Only its `subsets` are scored,
    without the frame keys or scene names in `exclude`. Every pixel is scored, unless `samples` names a
    sampling archive. `label_ids` reads predictions as Cityscapes ids, and `resize` scales those of another
    size to their truth by nearest neighbour. `options` say how intervals are drawn. The work goes to
    `workers` processes or a Dask `scheduler`, and `progress` hears of each frame.

    With the clean scenes as `source`, people and vehicles are counted one by one too.

    The result is an `Evaluation`, for a sweep a `SweepEvaluation`, and without labels a `Change`.
    """
    truths = select_truth(truth, subsets=subsets, exclude=exclude, split=split, layout=layout)
    task = prepare(
        submission, truths, samples=samples, label_ids=label_ids, resize=resize, source=source, layout=layout
    )
    return result_of(task.score(options, Run(workers=workers, scheduler=scheduler, progress=progress)))
