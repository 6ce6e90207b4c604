"""From the subsets' tallies to every figure with its resamples."""

from collections.abc import Mapping

import numpy as np

from corruptions.core.arrays import F64
from corruptions.evaluation.bootstrap import Estimate, Resampler
from corruptions.evaluation.metrics import Key, all_figures, contributors
from corruptions.evaluation.options import Bootstrap
from corruptions.evaluation.tally import Tally
from corruptions.formats.bravo import Scoring


def figure_estimates(
    tallies: Mapping[str, Tally],
    scoring: Mapping[str, Scoring],
    bootstrap: Bootstrap | None,
    *,
    true_classes: bool = False,
) -> dict[Key, Estimate]:
    """Values come from the full counts, and resamples, if there is a `bootstrap`, from the coarse ones."""
    values = all_figures({n: t.total for n, t in tallies.items()}, scoring, true_classes=true_classes)
    for name, tally in tallies.items():
        if not tally.total.pasted.any():
            values.pop((name, "control_gap"), None)
    if bootstrap is None:
        return {key: Estimate(float(value), np.array([value]), 0) for key, value in values.items()}
    shapes = next(iter(tallies.values())).total.coarse()

    def compute(sums: dict[str, F64]) -> dict[Key, F64]:
        counts = {name: shapes.unpacked(rows) for name, rows in sums.items()}
        return all_figures(counts, scoring, true_classes=true_classes)

    groups = {name: tally.groups for name, tally in tallies.items()}
    resampler = Resampler(groups, bootstrap)
    draws = resampler.figures(groups, compute)
    return {
        key: Estimate.of(float(value), draws[key], resampler.size(contributors(key, scoring)))
        for key, value in values.items()
    }
