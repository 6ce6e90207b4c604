"""Levels fitted to a model: the settings at which it keeps given shares of its clean score.

A recipe's levels trace a path through its settings, which is continued past the last one. Each new level is a
point on that path, so the new levels are nested as the old were. Every candidate is a whole recipe, and is
scored by `benchmark` itself.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count, pairwise
from pathlib import Path
from typing import Any

from corruptions.assets.library import AssetLibrary
from corruptions.core.errors import InputError, refuse_all
from corruptions.core.parallel import Progress, no_progress
from corruptions.core.records import MAX_LEVELS, level_lists
from corruptions.core.validation import KeyPath
from corruptions.evaluation.figures.bootstrap import Estimate, joined
from corruptions.evaluation.figures.traits import CLEAN
from corruptions.evaluation.options import Options
from corruptions.evaluation.results.scores import Scores
from corruptions.formats.files import write_file
from corruptions.formats.guards import guard_files
from corruptions.formats.trees import Paths
from corruptions.generation.job import Job
from corruptions.generation.selection import Filter
from corruptions.models.benchmark import benchmark_scores
from corruptions.models.contestants import AnyPredictor
from corruptions.tuning.draft import Draft
from corruptions.tuning.keys import level_keys
from corruptions.tuning.ladder import FittedLevel, Ladder, Outcome, ShareOf
from corruptions.tuning.search import Round, search

TOLERANCE = 0.01
_REACH = 2  # The path is continued to this many times the last level,
_LEAST_SCORED_SHARE = 0.2  # while this share of the pixels stays valid.
_OPTIONS = Options(uiou_thresholds=(0.0,), road_users=False)


class _Fit:
    """One subset's levels."""

    def __init__(self, draft: Draft, job: Job, subset: str) -> None:
        self.draft, self.job, self.subset = draft, job, subset
        effects = job.recipe.subsets[subset].effects
        self.lists = list(level_lists({name: job.recipe.effects[name] for name in effects}, ("effects",)))
        self.keys = level_keys(job.renderer, effects)
        if not self.keys:
            raise InputError(f"No key of {subset} changes with the level; leave it out with --subsets")
        self.last_level = max(len(key.value) for key in self.keys) - 1
        # Unknown objects leave mIoU nearly as it is, and have no clean score.
        unknown = any(job.renderer.effects[name].scoring != "semantic" for name in effects)
        unknown &= job.recipe.subsets[subset].scored_as != "semantic"
        self.measure: ShareOf = "prediction" if not job.labelled else "objects" if unknown else "miou"

    def edits(self, places: Iterable[float]) -> dict[KeyPath, Any]:
        places = [0, *places]
        # A list that is constant or idle would otherwise add levels that repeat the last.
        cut = {path: list(values[: len(places)]) for path, values in self.lists}
        return cut | {key.path: [key.continued(at, self.last_level) for at in places] for key in self.keys}

    def _kept(self, scores: Scores, level: int) -> Estimate:
        """Just what `benchmark` gives for this level, whichever others there are."""
        figure = partial(scores.table.estimate, scores.model, self.subset, level)
        if self.measure == "prediction":
            return joined([figure("changed_valid")], lambda changed: 1 - changed[0])
        if self.measure == "objects":
            return figure("objects_found")
        return figure("miou_present") / figure("miou_present", CLEAN)

    def _round(self, places: Sequence[float], scores: Scores) -> Round | None:
        levels, frames = range(1, len(places) + 1), scores.frames[self.subset]
        estimates = [self._kept(scores, level) for level in levels]
        hidden = [scores.table.measure(scores.model, self.subset, level, "hidden").value for level in levels]
        too_hidden = places[-1] > self.last_level and (hidden[-1] or 0) > 1 - _LEAST_SCORED_SHARE
        if too_hidden or not all(own.defined for own in estimates):
            return None
        bounds = (0, float("inf") if self.measure == "miou" else 1)
        return Round(
            places,
            [own.value for own in estimates],
            [own.measure(_OPTIONS.bootstrap, bounds).interval for own in estimates],
            hidden if self.measure == "miou" else [None] * len(places),
            frames,
            # Objects are counted whole.
            max(TOLERANCE, 0.5 / frames) if self.measure == "objects" else TOLERANCE,
        )

    def ladder(self, targets: Sequence[float], only: Filter, score: Callable[..., Scores]) -> Ladder:
        only, numbers = replace(only, subsets=[self.subset]), count(1)

        def measure(places: Sequence[float]) -> Round | None:
            try:
                job = self.job.with_recipe(self.draft.edited(self.edits(places) | {("severity",): 0}).recipe)
                job.plan(replace(only, limit=1), workers=1)
            except InputError:  # The effect does not go as far as this.
                if places[-1] <= self.last_level:
                    raise
                return None
            return self._round(places, score(job, only, f"{self.subset}, round {next(numbers)}"))

        first = 1 if self.measure == "objects" else 0  # Below level 1, objects fade in.
        rounds = search(measure, targets, first=first, usual=self.last_level, last=_REACH * self.last_level)
        if not rounds:
            raise InputError(
                f"The model has no score on {self.subset} to keep a share of: it gets nothing right, or "
                "has no confidence to find objects by. Look at it with `corruptions benchmark`"
            )
        best, seen = rounds[0], [kept for own in rounds for kept in own.kept] + [1.0] * (first == 0)

        def outcome(target: float, kept: float) -> Outcome:
            if abs(kept - target) <= TOLERANCE:
                return "met"
            within_reach = abs(kept - target) <= best.tolerance or min(seen) <= target <= max(seen)
            return "near" if within_reach else "out of reach"

        levels = [
            FittedLevel(target, kept, interval, place, outcome(target, kept), hidden)
            for target, kept, interval, place, hidden in zip(
                targets, best.kept, best.intervals, best.places, best.hidden, strict=True
            )
        ]
        return Ladder(self.subset, self.measure, best.frames, tuple(levels), self.last_level)


def _checked_targets(keep: Iterable[float]) -> list[float]:
    targets = [float(share) for share in keep]
    falling = all(more > less for more, less in pairwise([1.0, *targets, 0.0]))
    if not (falling and 0 < len(targets) < MAX_LEVELS):
        raise InputError(
            f"--keep is {','.join(f'{share:g}' for share in targets)}; give falling shares between 1 and 0, "
            "such as 0.95,0.85,0.7"
        )
    return targets


def fit_levels(
    predictor: AnyPredictor,
    recipe: str | Path,
    sources: Paths,
    out: Path | str,
    *,
    keep: Iterable[float],
    overrides: Iterable[str] = (),
    seed: int | None = None,
    split: str = "val",
    layout: str | Path | None = None,
    library: AssetLibrary | None = None,
    frames: Path | Iterable[str] | None = None,
    only: Filter | None = None,
    workers: int | None = None,
    progress: Progress = no_progress,
    announce: Callable[[str], object] = lambda name: None,
) -> list[Ladder]:
    """Write to the new file `out` a recipe at whose levels the predictor keeps the shares `keep` of its mIoU.

    Each subset of `only` is fitted by itself, and the others are dropped. For unknown objects the shares are
    of the objects found, and without labels of the pixels that keep their clean prediction. A level whose
    target is out of reach gets the nearest settings, and is marked. `progress` starts anew in each round,
    whose name `announce` is given first. The result has each subset's new levels.

    `recipe`, `overrides` and `seed` are as in `load_recipe`, and `sources`, `split`, `layout`, `library` and
    `frames` as in `Job`. `predictor` and `workers` are as in `benchmark`.
    """
    targets, out, only = _checked_targets(keep), Path(out), only or Filter()
    draft = Draft.of(recipe, overrides, seed)
    job = Job(draft.recipe, sources, split=split, library=library, frames=frames, layout=layout)
    inputs = (*job.sources, *job.renderer.library.folders)
    draft.check_out(out)
    guard_files([out], inputs=inputs)
    subsets = only.chosen_subsets(job.recipe.subsets)
    users = {
        e: [name for name in subsets if e in job.recipe.subsets[name].effects] for e in job.recipe.effects
    }
    refuse_all(
        "An effect has one set of levels, so choose one of its subsets with --subsets:",
        [f"{' and '.join(names)} share {effect}" for effect, names in users.items() if len(names) > 1],
    )
    # Whatever can be refused is refused before any subset is fitted.
    job.plan(only, workers=workers)
    fits = [_Fit(draft, job, subset) for subset in subsets]
    edits: dict[KeyPath, Any] = {
        ("subsets", name): None for name in job.recipe.subsets if name not in subsets
    }
    edits["severity",] = min(job.recipe.severity, len(targets))
    draft.edited(edits | {("severity",): 0}).changes()

    def score(candidate: Job, own: Filter, name: str) -> Scores:
        announce(name)
        levels = range(len(targets) + 1)
        return benchmark_scores(
            {name: predictor},
            candidate,
            severities=levels,
            only=own,
            options=_OPTIONS,
            workers=workers,
            progress=progress,
        )[name]

    ladders = [fit.ladder(targets, only, score) for fit in fits]
    for fit, ladder in zip(fits, ladders, strict=True):
        edits |= fit.edits(level.old_severity for level in ladder.levels)
    heading = ["Fitted by `corruptions levels`.", *(line for ladder in ladders for line in ladder.lines())]
    guard_files([out], inputs=inputs)
    write_file(out, draft.edited(edits).text(out, heading, renumbered=True))
    return ladders
