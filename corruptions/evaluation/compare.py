"""Gathering the results of several models, from memory, files and submissions, to rank them."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from corruptions.core.errors import InputError, refuse_all
from corruptions.core.parallel import Progress, no_progress
from corruptions.evaluation.evaluate import prepare, select_truth
from corruptions.evaluation.options import DEFAULT_OPTIONS, Bootstrap, Options
from corruptions.evaluation.results.documents import Change, Evaluation, Result, SweepEvaluation
from corruptions.evaluation.results.files import read_result
from corruptions.evaluation.results.layouts import comparison_of, result_of
from corruptions.evaluation.results.ranking import can_be_paired, together, without_resamples
from corruptions.evaluation.results.scores import Scores
from corruptions.evaluation.running import Run
from corruptions.evaluation.stored.files import is_stored, read_runs
from corruptions.evaluation.stored.runs import ModelRun
from corruptions.formats.frame_lists import frame_names
from corruptions.formats.layout_files import LayoutChoice
from corruptions.formats.trees import Paths

# A result, its JSON file, a folder that `benchmark --out` wrote, or a submission.
Entry = Result | Path | str
# Each with the ever longer names that it may go by. A path is a submission.
_Entries = list[tuple[list[str], Result | ModelRun | Path]]


def _distinct(candidates: Sequence[Sequence[str]]) -> list[str]:
    """Of each list of ever longer names, the first that no other list has. Equal lists are numbered."""
    holders = Counter(name for names in set(map(tuple, candidates)) for name in set(names))
    chosen = [next((name for name in names if holders[name] == 1), names[-1]) for names in candidates]
    return [
        f"{name} ({chosen[: place + 1].count(name)})" if chosen.count(name) > 1 else name
        for place, name in enumerate(chosen)
    ]


def _path_names(path: Path, last: str) -> list[str]:
    parts = [*path.parts[1:-1], last]
    return ["/".join(parts[start:]) for start in reversed(range(len(parts)))]


def _of_one_model(result: Result, name: object) -> Result:
    if not isinstance(result, Evaluation | SweepEvaluation | Change):
        raise InputError(
            f"{name} is of the kind '{result.kind}'; give one model's scores, "
            "or the folder of `benchmark --out`"
        )
    return result


def _given_names(result: Result) -> list[str]:
    """What `benchmark --name` called it. Without that option, a result is called after its models."""
    name, models = result.inputs.get("name", ""), " + ".join(result.inputs.get("models") or ())
    return [name] if name and name.removeprefix("ensemble of ") != models else []


def _common_bootstrap(results: Iterable[Result], asked: Bootstrap | None) -> Bootstrap | None:
    """Finished results cannot be resampled anew, so the others follow them."""
    stored = [
        own.bootstrap for own in sorted(results, key=lambda r: not can_be_paired(r.scores)) if own.bootstrap
    ]
    if asked == DEFAULT_OPTIONS.bootstrap:
        return next(iter(stored), asked)
    for other in stored:
        if other != asked:
            raise InputError(
                f"A stored result has {other.resamples} resamples with seed {other.seed}, which cannot be "
                "drawn anew; leave out --resamples and --seed"
            )
    return asked


def _path_entries(path: Path, name: str) -> _Entries:
    """What a path holds. A caller's `name` for it stands."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_file() and path.suffix.lower() == ".json":
        result = _of_one_model(read_result(path), path)
        return [
            ([name] if name else [*_given_names(result), *_path_names(path.resolve(), path.stem)], result)
        ]
    names = [name] if name else _path_names(path.resolve(), path.resolve().name)
    if not is_stored(path):
        return [(names, path)]
    runs = read_runs(path)
    if name and len(runs) == 1:
        return [(names, run) for run in runs.values()]
    return [([model] * (not name) + [f"{own}/{model}" for own in names], run) for model, run in runs.items()]


def _entries(given: Entry | Sequence[Entry] | Mapping[str, Entry]) -> _Entries:
    listed = [given] if isinstance(given, Result | str | PathLike) else given
    named = listed.items() if isinstance(listed, Mapping) else [("", entry) for entry in listed]
    entries: _Entries = []
    for name, entry in named:
        if isinstance(entry, Result):
            entries.append(
                ([name or entry.inputs.get("name", "model")], _of_one_model(entry, name or "A result"))
            )
        elif isinstance(entry, str | PathLike):
            entries += _path_entries(Path(entry), name)
        else:
            raise InputError(f"A {type(entry).__name__} cannot be compared; give paths, or computed results")
    return entries


def _stored_scores(result: Result, results: Sequence[Result | ModelRun | Path]) -> Scores:
    """Version 1 of the JSON was resampled in another way, which pairs only with its like."""
    all_old = all(isinstance(other, Result) and other.format_version == 1 for other in results)
    return result.scores if all_old or result.format_version > 1 else without_resamples(result.scores)


def ranked(results: Mapping[str, Scores]) -> Result:
    """The comparison of these named models. Those on unlabelled frames are only set side by side."""
    scores = together(results)
    return (
        comparison_of(scores) if any(info.labelled for info in scores.infos.values()) else result_of(scores)
    )


def compare(
    first: Entry | Sequence[Entry] | Mapping[str, Entry],
    second: Entry | None = None,
    truth: Paths | None = None,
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
    """Rank models on the same frames, and return a `Comparison` with a paired interval for each difference.

    Give a `first` and a `second` model, or as `first` a list of any number, or a mapping from their names.
    Each is a result, its JSON file, a folder that `benchmark --out` wrote, or a submission. Submissions are
    scored as in `evaluate`, which explains `truth`, `source`, `samples`, `subsets`, `exclude`, `split`,
    `layout`, `label_ids`, `resize`, `options`, `workers`, `scheduler` and `progress`. Without labels, models
    are set side by side.
    """
    entries = _entries(first) + ([] if second is None else _entries(second))
    given, exclude = [entry for _, entry in entries], frame_names(exclude)
    finished = [entry for entry in given if isinstance(entry, Result)]
    options = replace(options, bootstrap=_common_bootstrap(finished, options.bootstrap))
    scored: dict[Path, Scores] = {}
    if submissions := [entry for entry in given if isinstance(entry, Path)]:
        if not truth:
            raise InputError(
                f"{submissions[0]} is no stored result; to score it as a submission, give --truth"
            )
        truths = select_truth(truth, subsets=subsets, exclude=exclude, split=split, layout=layout)
        tasks = {
            s: prepare(
                s, truths, samples=samples, label_ids=label_ids, resize=resize, source=source, layout=layout
            )
            for s in submissions
        }
        run = Run(workers=workers, scheduler=scheduler, progress=progress)
        count = len(next(iter(truths.values())).frames)
        for n, (path, task) in enumerate(tasks.items()):
            scored[path] = task.score(options, run.within(n * count, len(tasks) * count))
    else:
        idle: dict[str, object] = {
            "truth": truth,
            "source": source,
            "samples": samples,
            "subsets": subsets,
            "exclude": exclude,
            "resize": resize,
        }
        idle |= {"split": split != "val", "layout": layout, "label-ids": label_ids, "scheduler": scheduler}
        idle |= {"uiou-thresholds": options.uiou_thresholds != DEFAULT_OPTIONS.uiou_thresholds}
        refuse_all(
            "These results are scored already, so leave out the options for submissions:",
            [f"--{name}" for name, value in idle.items() if value],
        )
    others: list[Iterable[str]] = [own.planned for own in given if isinstance(own, ModelRun)]
    others += [own.levels for own in (*scored.values(), *(result.scores for result in finished))]

    def scores_of(entry: Result | ModelRun | Path) -> Scores:
        if isinstance(entry, ModelRun):
            return entry.scores(options.bootstrap, set(entry.planned).intersection(*others) or None)
        return scored[entry] if isinstance(entry, Path) else _stored_scores(entry, given)

    return ranked(dict(zip(_distinct([names for names, _ in entries]), map(scores_of, given), strict=True)))
