"""Two models on the same frames, and whether they really differ."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from corruptions.core.errors import InputError
from corruptions.core.parallel import Progress, no_progress
from corruptions.evaluation.bootstrap import Estimate, uncertainty
from corruptions.evaluation.evaluate import prepare, select_truth
from corruptions.evaluation.frames import number
from corruptions.evaluation.metrics import LOWER_IS_BETTER, key_text
from corruptions.evaluation.options import DEFAULT_OPTIONS, Options
from corruptions.evaluation.results import Evaluation, Result
from corruptions.evaluation.running import Run
from corruptions.evaluation.sweeps import SweepEvaluation
from corruptions.formats.trees import Paths


@dataclass(frozen=True)
class Difference:
    """One figure of both models."""

    subset: str  # Empty for a figure over all subsets.
    metric: str
    summary: str  # On a sweep: 'mpc', 'rpc' or 'at_<severity>'. Else empty.
    first: float | None
    second: float | None
    better: str | None  # 'first' or 'second', if the interval of the difference leaves out 0.


@dataclass(kw_only=True)
class Comparison(Result):
    """`metrics` and `intervals` hold the second model's figures less the first's."""

    kind = "comparison"

    dataset_ids: list[str]
    figures: dict[str, Difference]


def _levels(result: Evaluation | SweepEvaluation) -> dict[float | None, Evaluation]:
    return {None: result} if isinstance(result, Evaluation) else dict(result.levels.items())


def _basis(result: Evaluation | SweepEvaluation) -> object:
    """What must be equal for two results to be paired."""
    truths = {
        (severity, name): (s.info, s.scene_ids, s.frames, s.valid_pixels, s.invalid_pixels)
        for severity, level in _levels(result).items()
        for name, s in level.subsets.items()
    }
    return (
        result.protocol,
        result.bootstrap,
        truths,
        [level.uiou_thresholds for level in _levels(result).values()],
    )


def compare_results(first: Evaluation | SweepEvaluation, second: Evaluation | SweepEvaluation) -> Comparison:
    """The paired differences of two results on the same frames, with the same options.

    Each resample draws the same scenes for both, so what a hard scene costs both models cancels.
    """
    if _basis(first) != _basis(second):
        raise InputError("Only results on the same frames, with the same options, can be compared")
    ones: dict[tuple[str, ...], Estimate] = dict(first.estimates.items())
    twos: dict[tuple[str, ...], Estimate] = dict(second.estimates.items())
    differences = {key: twos[key] - ones[key] for key in ones if key in twos}
    spread = uncertainty(differences, first.bootstrap, lambda key: (-np.inf, np.inf))
    figures = {}
    for key in differences:
        low, high = spread.intervals.get(key) or (0, 0)
        decided = (low > 0 or high < 0) and key[1] != "control_gap"
        better = "second" if (low > 0) != (key[1] in LOWER_IS_BETTER) else "first"
        values = number(ones[key].value), number(twos[key].value)
        figures[key_text(key)] = Difference(
            key[0], key[1], "".join(key[2:]), *values, better if decided else None
        )
    metrics = {key_text(key): number(estimate.value) for key, estimate in differences.items()}
    reasons = second.undefined | first.undefined
    both = [note for note in first.notes if note in second.notes]
    own = [
        f"{who}: {n}" for who, r in (("First", first), ("Second", second)) for n in r.notes if n not in both
    ]
    return Comparison(
        protocol=first.protocol,
        metrics=metrics,
        intervals={key_text(key): interval for key, interval in spread.intervals.items()},
        bootstrap=first.bootstrap,
        undefined={
            k: reasons.get(k, "a model's figure is undefined") for k, v in metrics.items() if v is None
        },
        unofficial=list(dict.fromkeys(first.unofficial + second.unofficial)),
        notes=list(dict.fromkeys(both + own + spread.notes)),
        inputs={"first": first.inputs, "second": second.inputs},
        dataset_ids=[name for level in _levels(first).values() for name in level.dataset_ids],
        figures=figures,
    )


def compare(
    first: Path | str,
    second: Path | str,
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
) -> Comparison:
    """Score two submissions as `evaluate` does, and pair the results."""
    truths = select_truth(truth, subsets=subsets, exclude=exclude, split=split)
    tasks = [prepare(s, truths, samples=samples, label_ids=label_ids, resize=resize) for s in (first, second)]
    run = Run(workers=workers, scheduler=scheduler, progress=progress)
    plain = replace(options, pictures=False)
    count = len(next(iter(truths.values())).frames)
    return compare_results(
        *(task.score(plain, run.within(n * count, 2 * count)) for n, task in enumerate(tasks))
    )
