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
from corruptions.evaluation.results.files import read_result
from corruptions.evaluation.results.ranking import Comparison, Scored, rank_results
from corruptions.evaluation.running import Run
from corruptions.evaluation.stored import is_stored, read_results
from corruptions.formats.frame_lists import frame_names
from corruptions.formats.trees import Paths

# A result, its JSON file, a folder that `benchmark --out` wrote, or a submission.
Entry = Scored | Path | str
_Entries = list[tuple[list[str], Scored | Path]]  # Each with the ever longer names that it may go by.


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


def _from_json(path: Path) -> Scored:
    result = read_result(path)
    if not isinstance(result, Scored):
        raise InputError(
            f"{path} is of the kind '{result.kind}'; give one model's scores on labelled frames, "
            "or the folder of `benchmark --out`"
        )
    return result


def _given_names(result: Scored) -> list[str]:
    """What `benchmark --name` called it. Without that option, a result is called after its models."""
    name, models = result.inputs.get("name", ""), " + ".join(result.inputs.get("models") or ())
    return [name] if name and name.removeprefix("ensemble of ") != models else []


def _common_bootstrap(results: Iterable[Scored], asked: Bootstrap | None) -> Bootstrap | None:
    """Finished results cannot be resampled anew, so the others follow them."""
    stored = [result.bootstrap for result in results if result.bootstrap]
    if asked == DEFAULT_OPTIONS.bootstrap:
        return next(iter(stored), asked)
    for other in stored:
        if other != asked:
            raise InputError(
                f"A stored result has {other.resamples} resamples with seed {other.seed}, which cannot be "
                "drawn anew; leave out --resamples and --seed"
            )
    return asked


def _entries(given: Entry | Sequence[Entry] | Mapping[str, Entry]) -> _Entries:
    """Each entry with the names that it may go by, and with JSON files read."""
    listed = [given] if isinstance(given, Scored | str | PathLike) else given
    named = listed.items() if isinstance(listed, Mapping) else [("", entry) for entry in listed]
    entries: _Entries = []
    for name, entry in named:
        if isinstance(entry, Scored):
            entries.append(([name or entry.inputs.get("name", "model")], entry))
            continue
        if not isinstance(entry, str | PathLike):
            raise InputError(f"A {type(entry).__name__} cannot be compared; give paths, or computed results")
        path = Path(entry)
        if not path.exists():
            raise InputError(f"{path} does not exist")
        stored = path.is_file() and path.suffix.lower() == ".json"
        names = _path_names(path.resolve(), path.stem if stored else path.resolve().name)
        result = _from_json(path) if stored else None
        names = [*_given_names(result), *names] if result else names
        entries.append(([name] if name else names, result or path))
    return entries


def _with_tallies(entries: _Entries, bootstrap: Bootstrap | None, *, named: bool) -> _Entries:
    """With each folder of `benchmark --out` replaced by its models. A caller's name for it stands."""
    expanded: _Entries = []
    for names, entry in entries:
        if not (isinstance(entry, Path) and is_stored(entry)):
            expanded.append((names, entry))
            continue
        results = read_results(entry, bootstrap)
        for model, result in results.items():
            longer = [f"{name}/{model}" for name in names]
            expanded.append(((longer if len(results) > 1 else names) if named else [model, *longer], result))
    return expanded


def compare(
    first: Entry | Sequence[Entry] | Mapping[str, Entry],
    second: Entry | None = None,
    truth: Paths | None = None,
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
) -> Comparison:
    """Rank models on the same frames, with a paired interval for each difference.

    Give two models, or as `first` a list of any number, or a mapping from their names. Each is a result, its
    JSON file, a folder that `benchmark --out` wrote, or a submission. Submissions are scored as `evaluate`
    does, by `truth` and the options after it.
    """
    entries = _entries(first) + ([] if second is None else _entries(second))
    finished = sorted((e for _, e in entries if not isinstance(e, Path)), key=lambda e: not e.can_be_paired)
    options = replace(options, pictures=False, bootstrap=_common_bootstrap(finished, options.bootstrap))
    entries = _with_tallies(entries, options.bootstrap, named=isinstance(first, Mapping))
    submissions, exclude = [entry for _, entry in entries if isinstance(entry, Path)], frame_names(exclude)
    scored: dict[Path, Scored] = {}
    if submissions:
        if not truth:
            raise InputError(
                f"{submissions[0]} is no stored result; to score it as a submission, give --truth"
            )
        truths = select_truth(truth, subsets=subsets, exclude=exclude, split=split)
        tasks = {
            s: prepare(s, truths, samples=samples, label_ids=label_ids, resize=resize) for s in submissions
        }
        run = Run(workers=workers, scheduler=scheduler, progress=progress)
        count = len(next(iter(truths.values())).frames)
        for n, (path, task) in enumerate(tasks.items()):
            scored[path] = task.score(options, run.within(n * count, len(tasks) * count))
    else:
        given = {"truth": truth, "samples": samples, "subsets": subsets, "exclude": exclude, "resize": resize}
        given |= {"split": split != "val", "label-ids": label_ids, "scheduler": scheduler}
        given |= {"uiou-thresholds": options.uiou_thresholds != DEFAULT_OPTIONS.uiou_thresholds}
        refuse_all(
            "These results are scored already, so leave out the options for submissions:",
            [f"--{name}" for name, value in given.items() if value],
        )
    results = [scored[entry] if isinstance(entry, Path) else entry for _, entry in entries]
    return rank_results(dict(zip(_distinct([names for names, _ in entries]), results, strict=True)))
