"""Corrupting, predicting and scoring in memory, with the result that the three commands would give."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from corruptions.core.parallel import Progress, no_progress, worker_count
from corruptions.evaluation.options import DEFAULT_OPTIONS, Options
from corruptions.evaluation.results.documents import Result
from corruptions.evaluation.results.layouts import result_of
from corruptions.evaluation.results.scores import Scores
from corruptions.evaluation.running import Run
from corruptions.evaluation.stored.files import is_stored
from corruptions.evaluation.stored.runs import CLEAN_SCENES, ModelRun
from corruptions.formats.frame_files import FrameFiles
from corruptions.formats.guards import FolderGuard, entries, remove_partials
from corruptions.formats.layout_files import LayoutChoice
from corruptions.formats.manifest import MANIFESTS_FOLDER
from corruptions.formats.trees import Paths, as_paths
from corruptions.generation.job import Job
from corruptions.generation.plan import PlannedFrame
from corruptions.generation.run_manifests import RunManifests
from corruptions.generation.selection import Filter
from corruptions.models.contestants import AnyPredictor, Contestant
from corruptions.models.methods import write_methods
from corruptions.models.overlap import ahead, behind
from corruptions.models.predictor import Predictor
from corruptions.models.programme import Photograph, Programme, programme, real_sets
from corruptions.models.resuming import Earlier
from corruptions.models.shots import Shoot, Shot, shots

Jobs = Job | Sequence[Job]


class _Work:
    """The frames that are still to do, each with the models that lack it."""

    def __init__(
        self,
        plan: Programme,
        contestants: Sequence[Contestant],
        manifests: Sequence[RunManifests],
        options: Options,
    ) -> None:
        def lacking(subset: str, key: str) -> list[Contestant]:
            return [contestant for contestant in contestants if contestant.lacks(subset, key)]

        self.parts, self._manifests, self._census = plan.parts, manifests, options.road_users
        self.frames: list[dict[PlannedFrame, list[Contestant]]] = [
            {
                planned: own
                for planned in part.plan
                if (own := lacking(part.names[planned.subset], planned.key))
            }
            for part in plan.parts
        ]
        for kept, part, frames in zip(manifests, self.parts, self.frames, strict=False):
            for planned in kept.lacking(
                part.plan
            ):  # A frame that no model lacks is rendered for its row alone.
                frames.setdefault(planned, [])
        self.photographs = [
            (files, own)
            for subset, frames in plan.photographs.items()
            for files in frames
            if (own := lacking(subset, files.key))
        ]
        shots = (
            len(frames) * len(part.severities) for part, frames in zip(self.parts, self.frames, strict=True)
        )
        self.size = sum(shots) + len(self.photographs)

    def check_readable(self, workers: int | None) -> None:
        """Decode every picture once, so that a damaged file does not end the run hours later."""
        checked: set[tuple[str, str]] = set()
        for part, frames in zip(self.parts, self.frames, strict=True):
            reading = part.job.sources, part.job.recipe.extra_inputs
            scenes = {(repr(reading), planned.scene) for planned in frames} - checked
            part.job.check_readable(sorted(scene for _, scene in scenes), workers, whole=self._census)
            checked |= scenes
        run = Run(workers=workers, refusal="The real sets cannot be read:")
        list(run.each(_check_photograph, [files for files, _ in self.photographs]))

    def do(self, earlier: Earlier, workers: int, progress: Progress) -> None:
        """Other processes render, this thread runs the models, and one more counts."""
        finished = count(1)
        progress(0, self.size)
        with behind(int(workers > 1)) as hand_over:
            self._rendered(earlier, workers, hand_over, lambda: progress(next(finished), self.size))
            pictures = (Photograph.read(files) for files, _ in self.photographs)
            with ahead(pictures, threaded=workers > 1) as coming:
                for (files, contestants), photograph in zip(self.photographs, coming, strict=True):
                    earlier.check_picture(files.subset.name, files.key, photograph.digests)
                    for own in contestants:
                        hand_over(partial(own.count_photograph, photograph, own.start(photograph.image)))
                    progress(next(finished), self.size)

    def _rendered(
        self,
        earlier: Earlier,
        workers: int,
        hand_over: Callable[[Callable[[], None]], object],
        advance: Callable[[], None],
    ) -> None:
        wanting: dict[tuple[int, str], dict[Contestant, None]] = defaultdict(dict)
        for number, frames in enumerate(self.frames):
            for planned, contestants in frames.items():
                wanting[number, planned.scene] |= dict.fromkeys(contestants)
        shoots = [
            Shoot(part.job, own, part.severities) for part, own in zip(self.parts, self.frames, strict=True)
        ]
        last_clean: dict[Contestant, str] = {}
        with closing(shots(shoots, workers, census=self._census, rows=bool(self._manifests))) as coming:
            for shot in coming:
                if shot.planned is None:
                    earlier.check_shot(CLEAN_SCENES, shot)
                    self._record(shot)
                    for own in wanting[shot.shoot, shot.scene]:
                        known, last_clean[own] = last_clean.get(own) == shot.image_digest, shot.image_digest
                        hand_over(partial(own.count_clean, shot, None if known else own.start(shot.image)))
                    continue
                subset = self.parts[shot.shoot].names[shot.planned.subset]
                earlier.check_shot(subset, shot)
                self._record(shot)
                for own in self.frames[shot.shoot][shot.planned]:
                    hand_over(
                        partial(own.count, subset, shot, own.start(shot.image) if shot.severity else None)
                    )
                advance()

    def _record(self, shot: Shot) -> None:
        for row in shot.rows:
            self._manifests[shot.shoot].record(shot.severity, row)


def _check_photograph(files: FrameFiles) -> None:
    Photograph.read(files)


def _foreign(folder: Path) -> set[str]:
    """Once a folder holds tallies, it may hold their report and figures too."""
    return set() if is_stored(folder) else set(entries(folder)) - {MANIFESTS_FOLDER}


def _enlist(run: ModelRun, plan: Programme) -> None:
    """Add the programme's subsets to those that a run has."""
    run.scorer.infos |= plan.levels
    run.planned |= {subset: len(keys) for subset, keys in plan.keys.items()}
    run.swept |= {name for part in plan.parts if len(part.severities) > 1 for name in part.names.values()}


def _finished_scores(runs: Sequence[ModelRun], plan: Programme, options: Options) -> dict[str, Scores]:
    """On every subset that all the runs have finished, now or earlier."""
    shared = set.intersection(*(run.finished() for run in runs))
    found = {}
    for run in runs:
        found[run.name] = run.scores(options.bootstrap, shared)
        record = found[run.name].models[run.name]
        record.notes[:0] = plan.notes
        worst = [own for own in record.details.values() if own.worst_frames]
        if options.pictures and worst and not any(own.pictures for own in worst):
            record.notes.append("There are no pictures, since these frames were scored with --no-pictures.")
    return found


def benchmark_scores(
    predictors: Mapping[str, AnyPredictor],
    job: Jobs,
    *,
    severities: Iterable[float] | None = None,
    only: Filter | None = None,
    real: Paths = (),
    real_layout: LayoutChoice = None,
    real_split: str = "val",
    options: Options = DEFAULT_OPTIONS,
    out: Path | str | None = None,
    workers: int | None = None,
    progress: Progress = no_progress,
) -> dict[str, Scores]:
    """The table of each of the `predictors`, by name, on frames that are rendered once. See `benchmark`."""
    jobs, folder = [job] if isinstance(job, Job) else list(job), None if out is None else Path(out)
    photographs = as_paths(real) if real else ()
    with ExitStack() as stack:
        if folder:
            inputs = [path for own in jobs for path in (*own.sources, *own.renderer.library.folders)]
            guard = FolderGuard(folder, [*inputs, *photographs], _foreign)
            stack.enter_context(guard.locked())
        earlier = Earlier(folder, options)
        real_truths = real_sets(photographs, real_layout, real_split) if photographs else []
        plan = programme(jobs, real_truths, severities, only or Filter(), earlier.recipes(), workers)
        earlier.check_subsets(plan)
        contestants = [
            Contestant(own, earlier.run_of(name, plan), folder) for name, own in predictors.items()
        ]
        manifests = [RunManifests(folder, part.job, part.severities) for part in plan.parts] if folder else []
        work = _Work(plan, contestants, manifests, options)
        work.check_readable(workers)
        earlier.check_finished(plan, contestants, worker_count(workers))
        if folder:
            remove_partials(folder)
        for kept in manifests:
            stack.enter_context(kept.writing())
        for contestant in contestants:
            _enlist(contestant.run, plan)
            stack.callback(contestant.save)
        work.do(earlier, worker_count(workers), progress)
    scores = _finished_scores([contestant.run for contestant in contestants], plan, options)
    if folder:
        write_methods(folder, next(iter(scores.values())))
    return scores


def benchmark_each(predictors: Mapping[str, AnyPredictor], job: Jobs, **arguments: Any) -> dict[str, Result]:
    """The result of each of the `predictors`, by name. The `job` and other `arguments` are `benchmark`'s."""
    return {name: result_of(own) for name, own in benchmark_scores(predictors, job, **arguments).items()}


def benchmark(
    predictor: AnyPredictor,
    job: Jobs,
    *,
    severities: Iterable[float] | None = None,
    only: Filter | None = None,
    real: Paths = (),
    real_layout: LayoutChoice = None,
    real_split: str = "val",
    options: Options = DEFAULT_OPTIONS,
    out: Path | str | None = None,
    workers: int | None = None,
    progress: Progress = no_progress,
) -> Result:
    """Score a `predictor` on the frames of a `job`, or of several, by default at all `severities`.

    `real` adds folders or archives of labelled photographs, on their `real_split`, which `real_layout`
    describes if they are not recognised without it. `only` picks among all these frames, and `options` say
    how intervals are drawn. Each clean scene is predicted once. `workers` render meanwhile, and `progress`
    hears of each picture.

    Nothing is written unless `out` names a folder for the tallies. From it the same call or a wider one
    resumes, and it takes further recipes, real sets and models later; the result then has all that the model
    has there.

    Several severities give a `SweepEvaluation`, one an `Evaluation`, and unlabelled frames a `Change`.
    """
    name = predictor.name if isinstance(predictor, Predictor) else getattr(predictor, "__name__", "model")
    scores = benchmark_scores(
        {name: predictor},
        job,
        severities=severities,
        only=only,
        real=real,
        real_layout=real_layout,
        real_split=real_split,
        options=options,
        out=out,
        workers=workers,
        progress=progress,
    )
    return result_of(scores[name])
