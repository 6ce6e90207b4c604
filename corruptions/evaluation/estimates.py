"""From the subsets' tallies to every figure with its resamples."""

from collections.abc import Mapping

from corruptions.core.arrays import F64
from corruptions.evaluation.counting.counts import Counts
from corruptions.evaluation.counting.tally import Tally
from corruptions.evaluation.figures.bootstrap import Estimate, Resampler
from corruptions.evaluation.figures.metrics import (
    Key,
    all_figures,
    answer_figures,
    contributors,
    shared_classes,
)
from corruptions.evaluation.figures.traits import TRAITS
from corruptions.evaluation.options import Bootstrap
from corruptions.formats.bravo import Scoring


def figure_estimates(
    tallies: Mapping[str, Tally],
    scoring: Mapping[str, Scoring],
    bootstrap: Bootstrap | None,
    *,
    true_classes: bool = False,
) -> dict[Key, Estimate]:
    """Values come from the full counts, and resamples, if there is a `bootstrap`, from the coarse ones.

    Beside the figures of `TRAITS` stand those of `answer_figures`.
    """
    totals = {name: tally.total for name, tally in tallies.items()}
    semantic = [name for name in totals if scoring[name] != "ood"]
    shared = shared_classes(totals[name] for name in semantic)

    def figures(counts: Mapping[str, Counts]) -> dict[Key, F64]:
        working = {(s, name): v for s in semantic for name, v in answer_figures(counts[s], shared).items()}
        return all_figures(counts, scoring, true_classes=true_classes) | working

    idle = {
        (subset, name)
        for subset, total in totals.items()
        for name, traits in TRAITS.items()
        if traits.of_controls and not total.pasted.any()
    }
    values = {key: value for key, value in figures(totals).items() if key not in idle}
    if bootstrap is None:
        return {key: Estimate.alone(float(value)) for key, value in values.items()}
    shapes = next(iter(totals.values())).coarse()
    groups = {name: tally.groups for name, tally in tallies.items()}
    resampler = Resampler(groups, bootstrap)
    draws = resampler.figures(groups, lambda sums: figures({n: shapes.unpacked(v) for n, v in sums.items()}))
    return {
        key: Estimate.of(float(value), draws[key], resampler.size(contributors(key, scoring)))
        for key, value in values.items()
    }
