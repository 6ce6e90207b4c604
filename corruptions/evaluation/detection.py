"""When an unknown object counts as found.

An alarm threshold is set as low as it can be while at most `FALSE_ALARM_RATE` of the normal pixels reach it.
An object is found if at least half of its pixels reach it, so a small object weighs as much as a large one.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import F64
from corruptions.evaluation.figures.curves import Ranking

FALSE_ALARM_RATE = 0.05


def middle_score(scores: NDArray[Any], pixels: NDArray[Any] | None = None) -> Any:
    """The highest anomaly score that half of an object reaches. `pixels` is how often each score occurs."""
    falling = np.argsort(scores)[::-1]
    reached = (np.ones(len(scores), np.int64) if pixels is None else pixels)[falling].cumsum()
    return scores[falling[np.argmax(2 * reached >= reached[-1])]]


def found_share(objects: NDArray[Any], normal: NDArray[Any], rate: float = FALSE_ALARM_RATE) -> F64:
    """The share of objects that is found, or NaN without objects or normal pixels.

    Both arrays count along their last axis from the most to the least anomalous score, as for `Ranking`:
    `objects` how many have their `middle_score` there, and `normal` how many normal pixels do.
    """
    ranking = Ranking(objects, normal)
    allowed = ranking.alarms / ranking.negative_total[..., None] <= rate
    return (ranking.positives * allowed).sum(axis=-1) / ranking.positive_total
