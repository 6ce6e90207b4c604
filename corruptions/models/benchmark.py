"""Corrupting, predicting and scoring in memory, with the result that the three commands would give."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import NoReturn

from corruptions.core.errors import InputError
from corruptions.core.parallel import Progress, no_progress, worker_count
from corruptions.evaluation.options import DEFAULT_OPTIONS, Options
from corruptions.evaluation.results.provenance import header_infos
from corruptions.evaluation.stored import (
    Basis,
    BenchmarkResult,
    ModelTallies,
    is_stored,
    read_tallies,
    tallies_files,
    tallies_path,
)
from corruptions.formats.guards import FolderGuard, entries, remove_partials
from corruptions.generation.job import Job
from corruptions.generation.plan import PlannedFrame
from corruptions.generation.selection import Filter
from corruptions.models.contestants import AnyPredictor, Contestant
from corruptions.models.overlap import behind
from corruptions.models.predictor import Predictor
from corruptions.models.shots import Shot, shots


def _basis(job: Job, severities: Iterable[float] | None, options: Options) -> Basis:
    asked = job.recipe.whole_levels if severities is None else severities
    levels = sorted(set(map(job.recipe.checked_severity, asked)))
    if not levels:
        raise InputError("Give at least one severity")
    if levels == [0] and not job.labelled:
        raise InputError("Unlabelled frames are compared with the clean ones; give a severity above 0")
    counted = {s: header_infos(job.header(s)) for s in sorted({0.0, *levels})}  # Costs are drops from 0.
    return Basis(tuple(counted if len(levels) > 1 else levels), counted, job.labelled, options)


class _Earlier:
    """The models that a folder holds. Nothing joins them that is scored on anything else."""

    def __init__(self, out: Path | None, basis: Basis) -> None:
        self._out, self._basis = out, basis
        self._models = []
        for path in tallies_files(out) if out else ():
            self._models.append(own := read_tallies(path, counts=False))
            if own.basis.severities != basis.severities:
                self._refuse(own, "the severities " + ",".join(f"{s:g}" for s in own.basis.severities))
            if own.basis != basis:
                self._refuse(own, "another recipe, seed or source, or other assets or scoring options")
            if path != (proper := tallies_path(path.parent, own.name)):
                raise InputError(f"{path} has been renamed; call it {proper.name} again")

    def _refuse(self, own: ModelTallies, what: str) -> NoReturn:
        raise InputError(
            f"{self._out} holds {own.name}, scored with {what}; use the same, or choose another --out"
        )

    def check(self, shot: Shot) -> None:
        for own in self._models:
            image, truth = own.digests.get(shot.name, (shot.image_digest, shot.truth_digest))
            if shot.planned and (image, truth) != (shot.image_digest, shot.truth_digest):
                self._refuse(own, f"other pixels for {shot.name}, so an effect's code or an input changed")
            if image != shot.image_digest:
                self._refuse(own, f"another image of {shot.name}")
            if truth != shot.truth_digest:
                self._refuse(own, f"other labels of {shot.name}")

    def check_finished(self, job: Job, plan: Sequence[PlannedFrame], workers: int) -> None:
        """Read their scenes again, and render one frame of each subset."""
        done = [p for p in plan if any((p.subset, p.key) in own.done for own in self._models)]
        samples, scenes = {p.subset: p for p in done}.values(), {p.scene for p in done}
        with closing(shots(job, samples, self._basis.severities[-1:], workers, scenes)) as coming:
            for shot in coming:
                self.check(shot)


def _contestant(
    name: str, predictor: AnyPredictor, basis: Basis, plan: Sequence[PlannedFrame], out: Path | None
) -> Contestant:
    stored = out and tallies_path(out, name)
    tallies = read_tallies(stored) if stored and stored.exists() else ModelTallies(name, basis)
    if surplus := tallies.done - {(planned.subset, planned.key) for planned in plan}:
        raise InputError(
            f"{out} holds {name} on frames that are now left out, such as {min(surplus)[1]}, and tallies "
            "cannot be taken apart; take those frames in again, or choose another --out"
        )
    contestant = Contestant(predictor, tallies, out)
    tallies.planned = len(plan)
    return contestant


# For each frame that is still to do, the models that lack it.
_Work = Mapping[PlannedFrame, Sequence[Contestant]]


def _run(
    job: Job, work: _Work, earlier: _Earlier, severities: Sequence[float], workers: int, progress: Progress
) -> None:
    """Other processes render, this thread runs the models, and one more counts."""
    finished, total = 0, len(work) * len(severities)
    progress(finished, total)
    wanting: dict[str | PlannedFrame, dict[Contestant, None]] = defaultdict(dict)
    for planned, contestants in work.items():
        for key in (planned.scene, planned):
            wanting[key] |= dict.fromkeys(contestants)
    with closing(shots(job, work, severities, workers)) as coming, behind(int(workers > 1)) as hand_over:
        for shot in coming:
            earlier.check(shot)
            for contestant in wanting[shot.planned or shot.scene]:
                known = shot.planned and shot.severity == 0  # That is the clean scene again.
                hand_over(partial(contestant.count, shot, None if known else contestant.start(shot.image)))
            progress(finished := finished + bool(shot.planned), total)


def benchmark_each(
    predictors: Mapping[str, AnyPredictor],
    job: Job,
    *,
    severities: Iterable[float] | None = None,
    only: Filter | None = None,
    options: Options = DEFAULT_OPTIONS,
    out: Path | str | None = None,
    workers: int | None = None,
    progress: Progress = no_progress,
) -> dict[str, BenchmarkResult]:
    """Score several predictors, by name, on frames that are rendered once. The rest is as in `benchmark`."""
    basis, folder = _basis(job, severities, options), None if out is None else Path(out)
    with ExitStack() as stack:
        if folder:
            # Once it holds tallies, it may hold their report and figures too.
            inputs = (*job.sources, *job.renderer.library.folders)
            stack.enter_context(
                FolderGuard(folder, inputs, lambda f: [] if is_stored(f) else entries(f)).locked()
            )
        earlier = _Earlier(folder, basis)
        if not (plan := job.plan(only, workers=workers)):
            raise InputError("No frame is left to score: all are excluded, or no scene can take the effects")
        contestants = [
            _contestant(name, predictor, basis, plan, folder) for name, predictor in predictors.items()
        ]
        work = {
            planned: lacking for planned in plan if (lacking := [c for c in contestants if c.lacks(planned)])
        }
        job.check_readable(sorted({planned.scene for planned in work}), workers)
        earlier.check_finished(job, plan, worker_count(workers))
        for contestant in contestants:
            contestant.check_resumable(job.read)
        if folder:
            remove_partials(folder)
        for contestant in contestants:
            stack.callback(contestant.save)
        _run(job, work, earlier, basis.severities, worker_count(workers), progress)
    return {c.tallies.name: c.tallies.result(options.bootstrap) for c in contestants}


def benchmark(
    predictor: AnyPredictor,
    job: Job,
    *,
    severities: Iterable[float] | None = None,
    only: Filter | None = None,
    options: Options = DEFAULT_OPTIONS,
    out: Path | str | None = None,
    workers: int | None = None,
    progress: Progress = no_progress,
) -> BenchmarkResult:
    """Score a predictor on a recipe's frames, by default at all its levels.

    Several severities give a `SweepEvaluation`, one an `Evaluation`, and unlabelled frames a `Change`.
    Nothing is written unless `out` names a folder for the tallies, from which the same call or a wider one
    resumes. Every scene is decoded once beforehand, so that a damaged file does not end the run hours later.
    """
    name = predictor.name if isinstance(predictor, Predictor) else getattr(predictor, "__name__", "model")
    results = benchmark_each(
        {name: predictor},
        job,
        severities=severities,
        only=only,
        options=options,
        out=out,
        workers=workers,
        progress=progress,
    )
    return results[name]
