"""ROC and precision-recall figures from counts of positives and negatives at each score.

Counts run along the last axis from the highest score to the lowest. Leading axes, such as resamples,
are kept. An undefined figure is NaN.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import F64

_PLOT_STEPS = 400  # Along each axis: finer than a plot shows.


def ratio(numerator: Any, denominator: Any) -> F64:
    """The quotient, and NaN where the denominator is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(denominator != 0, np.true_divide(numerator, denominator), np.nan)


def _running_totals(counts: NDArray[Any]) -> F64:
    """NumPy accumulates integers several times as fast as floats."""
    return counts.astype(np.int64).cumsum(-1).astype(np.float64)


class Roc:
    """How well a score puts positives above negatives. Every figure needs some of both."""

    def __init__(self, positives: NDArray[Any], negatives: NDArray[Any]) -> None:
        # Floats hold these counts exactly, and their products cannot overflow.
        self.positives, self.negatives = positives.astype(np.float64), negatives.astype(np.float64)
        self.hits, self.alarms = _running_totals(positives), _running_totals(negatives)
        both = (self.hits[..., -1] > 0) & (self.alarms[..., -1] > 0)
        self.positive_total = np.where(both, self.hits[..., -1], np.nan)
        self.negative_total = np.where(both, self.alarms[..., -1], np.nan)

    def auroc(self) -> F64:
        """The trapezoidal area under the ROC curve, in which a tie counts half."""
        pairs = (self.negatives * (self.hits - self.positives / 2)).sum(-1)
        return pairs / (self.positive_total * self.negative_total)

    def precision(self) -> F64:
        return self.hits / np.maximum(self.hits + self.alarms, 1)

    def auprc(self) -> F64:
        """Average precision: each gain in recall times the precision after it."""
        return (self.positives * self.precision()).sum(-1) / self.positive_total

    def fpr95(self) -> F64:
        """The false-positive rate at the first point whose true-positive rate is at least 0.95."""
        first = (20 * self.hits >= 19 * self.hits[..., -1:]).argmax(-1)
        return np.take_along_axis(self.alarms, first[..., None], -1)[..., 0] / self.negative_total

    def best_f1_point(self) -> int:
        """Where F1 is highest. A tie goes to the highest score."""
        return int(np.argmax(2 * self.hits / np.maximum(self.hits + self.alarms + self.hits[-1], 1)))

    def curve(self) -> "Curve | None":
        """Enough points to draw both curves."""
        if np.isnan(self.positive_total):
            return None
        recall, fpr = self.hits / self.positive_total, self.alarms / self.negative_total
        steps = np.linspace(0, 1, _PLOT_STEPS + 1)
        reached = np.concatenate([np.searchsorted(recall, steps), np.searchsorted(fpr, steps)])
        points = np.unique(np.concatenate([reached, np.maximum(reached - 1, 0)]))
        points = points[self.hits[points] + self.alarms[points] > 0]
        return Curve(recall[points], fpr[points], self.precision()[points])


@dataclass(frozen=True, eq=False)
class Curve:
    """Points of the ROC and precision-recall curves, by falling threshold."""

    recall: F64
    false_positive_rate: F64
    precision: F64
