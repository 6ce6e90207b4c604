"""Intervals by resampling scenes.

Pixels of one scene are far from independent, so a resample draws whole scenes. How often it draws one is a
Poisson variate that is addressed by the scene (the Poisson bootstrap: Hanley and MacGibbon, 2006). A subset's
resamples therefore depend on nothing that is scored beside it, and yet any two figures that share scenes are
paired, whichever subset, level, model or run they come from.
"""

import base64
import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import NormalDist
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from corruptions.core.arrays import F64
from corruptions.core.seeding import Rng
from corruptions.evaluation.counting.groups import MAX_GROUPS, SceneGroups, scene_number
from corruptions.evaluation.figures.roc import ratio
from corruptions.evaluation.options import Bootstrap

K = TypeVar("K", bound=Hashable)
Interval = tuple[float, float]
UNBOUNDED = (-np.inf, np.inf)

_CHUNK = 100  # Resamples that are worked on at once.
# If the coarse counts move a figure by more than this, they cannot speak for its scatter either.
_MAX_COARSE_ERROR = 0.05
_NO_WIDTH = 1e-9
_POISSON_CDF = np.cumsum([1 / math.factorial(count) for count in range(16)]) / math.e

ONE_SCENE = "one scene cannot be resampled"
TOO_COARSE = "the confidences lie closer together than the bins that resampling uses"


def number(value: Any) -> float | None:
    """A figure as results hold it: None where it is undefined."""
    return None if np.isnan(value) else float(value)


@dataclass(frozen=True)
class Measure:
    """A figure's `value` and its `interval`, as fractions. Either is None where it is undefined."""

    value: float | None = None
    interval: Interval | None = None

    def sign(self, least: float = 0.0) -> int:
        """Return 1 or -1 if it lies beyond `least` on that side and no interval takes in 0, and else 0."""
        if self.value is None or abs(self.value) <= least:
            return 0
        low, high = self.interval or (self.value, self.value)
        return (low > 0) - (high < 0)

    def sure_sign(self, least: float = 0.0) -> int:
        """The `sign` beyond `least`, but 0 without an interval."""
        return self.sign(least) if self.interval else 0


def _t_over_z(groups: int, level: float) -> float:
    from scipy.special import stdtrit

    upper = (1 + level) / 2
    return float(stdtrit(groups - 1, upper) / NormalDist().inv_cdf(upper))


@dataclass(frozen=True, eq=False)
class Estimate:
    """A figure, and what each resample makes of it. Subtracting or dividing two keeps them paired.

    `value` is NaN if it is undefined, and `reason` then says why. `draws` has it first from the data as it
    is, and then from every resample. It rests on `groups` scenes, or groups of them, and the coarse counts
    that are resampled move it by `coarse_error`. If it is a share of counted things, there are `trials` of
    them. `stated` is its interval, if that is not to be taken from the draws. `of_counts` marks the
    difference of two shares of counted things.
    """

    value: float
    draws: F64
    groups: int
    coarse_error: float = 0.0
    trials: int = 0
    reason: str = ""
    stated: Interval | None = None
    of_counts: bool = False

    @classmethod
    def of(cls, value: float, draws: F64, groups: int) -> "Estimate":
        return cls(float(value), draws, groups, abs(float(value - draws[0])))

    @classmethod
    def alone(cls, value: float | None, interval: Interval | None = None) -> "Estimate":
        """Without resamples."""
        value = math.nan if value is None else float(value)
        return cls(value, np.array([value]), 0, stated=interval)

    @classmethod
    def undefined(cls, reason: str) -> "Estimate":
        return cls.alone(None).unless_defined(reason)

    @property
    def defined(self) -> bool:
        """Whether it has a value."""
        return not math.isnan(self.value)

    def unless_defined(self, reason: str) -> "Estimate":
        """With this as its reason, if it needs one."""
        return self if self.defined else replace(self, reason=reason)

    def __neg__(self) -> "Estimate":
        return joined([self], lambda terms: 0 - terms[0])

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The paired difference."""
        difference = joined([self, other], lambda terms: terms[0] - terms[1])
        return replace(difference, of_counts=bool(self.trials and other.trials))

    def __truediv__(self, other: "Estimate") -> "Estimate":
        return joined([self, other], lambda terms: ratio(terms[0], terms[1]))

    def obstacle(self) -> str | None:
        """Why the draws give no interval, if they give none."""
        if not self.defined:
            return "the figure is undefined"
        if self.groups < 2:
            return ONE_SCENE
        if len(self.draws) < 2:
            return "it has no resamples"
        if not self.coarse_error <= _MAX_COARSE_ERROR:
            return TOO_COARSE
        if np.isnan(self.draws).mean() > 0.5:
            return "the figure is undefined in most resamples"
        return None

    def interval(self, level: float, lowest: float = 0.0, highest: float = 1.0) -> Interval | None:
        """The percentile interval's longer side, widened for few scenes, both ways from the value.

        A resample that loses a rare class has a lower mIoU, and so has a sample against its population. The
        plain percentile interval therefore reaches down just when the truth lies above. It is also too narrow
        on n scenes: by sqrt((n - 1) / n), and as z is to Student's t. An interval without width would only
        feign certainty, so there is none.

        The result has the confidence `level`, such as 0.95, and is cut off at `lowest` and `highest`.
        """
        if self.stated or self.obstacle():
            return self.stated
        moves = self.draws[1:] - self.draws[0]
        moves = moves[~np.isnan(moves)]
        if self.trials:
            return self._binomial_interval(level, float(moves.var()))
        side = np.abs(np.quantile(moves, [(1 - level) / 2, (1 + level) / 2])).max()
        reach = side * math.sqrt(self.groups / (self.groups - 1)) * _t_over_z(self.groups, level)
        if reach < _NO_WIDTH:
            if not self.of_counts:
                return None
            reach = 1 - ((1 - level) / 2) ** (
                1 / self.groups
            )  # So many scenes could differ, and yet none did.
        return float(max(self.value - reach, lowest)), float(min(self.value + reach, highest))

    def _binomial_interval(self, level: float, variance: float) -> Interval:
        """Clopper and Pearson's, for as many independent trials as would scatter as the resamples do.

        That is Korn and Graubard's method (Survey Methodology, 1998). Each scene is worth at least one trial,
        and just one where the resamples all agree, as when nothing is found.
        """
        from scipy.special import betaincinv

        share, trials = self.value, float(self.groups)
        if variance > _NO_WIDTH:
            effective = share * (1 - share) / variance / _t_over_z(self.groups, level) ** 2
            trials = max(min(effective, self.trials), trials)
        hits, misses, tail = share * trials, (1 - share) * trials, (1 - level) / 2
        return (
            float(betaincinv(hits, misses + 1, tail)) if share > 0 else 0.0,
            float(betaincinv(hits + 1, misses, 1 - tail)) if share < 1 else 1.0,
        )

    def measure(self, bootstrap: Bootstrap | None, bounds: Interval = UNBOUNDED) -> Measure:
        """The value, with its interval at the level of `bootstrap` and within the figure's `bounds`."""
        if not self.defined:
            return Measure()
        return Measure(self.value, self.interval(bootstrap.level, *bounds) if bootstrap else None)


def joined(estimates: Sequence[Estimate], function: Callable[[F64], Any]) -> Estimate:
    """A `function` of paired estimates. It takes their values, or their draws, along its first axis."""
    value = float(function(np.array([estimate.value for estimate in estimates])))
    paired = len({len(estimate.draws) for estimate in estimates}) == 1  # A stored one may have no resamples.
    return Estimate(
        value,
        function(np.array([estimate.draws for estimate in estimates])) if paired else np.array([value]),
        min(estimate.groups for estimate in estimates),
        max(estimate.coarse_error for estimate in estimates),
    ).unless_defined(next((e.reason for e in estimates if e.reason), "one of its terms is undefined"))


def mean_estimate(estimates: Sequence[Estimate]) -> Estimate:
    """The mean. That of shares of counted things is such a share too."""
    if len(estimates) == 1:
        return estimates[0]
    mean = joined(estimates, lambda terms: terms.mean(axis=0))
    return replace(mean, trials=min(estimate.trials for estimate in estimates))


@lru_cache(maxsize=4 * MAX_GROUPS)
def _times_drawn(bootstrap: Bootstrap | None, group: int, rank: int) -> F64:
    """Once in the data as it is, and then how often in each resample."""
    if bootstrap is None:
        return np.ones(1)
    uniform = Rng(bootstrap.seed, "bootstrap", group, rank).randoms(bootstrap.resamples)
    return np.append(1.0, np.searchsorted(_POISSON_CDF, uniform))


class Resampler:
    """Sums over the scenes of one subset: first as they are, and then in every resample.

    A scene is drawn as often as its group is, which pairs few scenes with many that are pooled. Only where
    unpooled scenes share a group do the later ones get draws of their own. Without a `bootstrap` there are no
    resamples.
    """

    def __init__(self, scenes: Iterable[str | int], bootstrap: Bootstrap | None) -> None:
        numbers = sorted({scene_number(scene) if isinstance(scene, str) else scene for scene in scenes})
        self.bootstrap, self._pooled = bootstrap, len(numbers) > MAX_GROUPS
        units = sorted({self._unit(number) for number in numbers})
        self._column = {unit: column for column, unit in enumerate(units)}
        earlier: Counter[int] = Counter()
        columns = []
        for group in (unit % MAX_GROUPS for unit in units):
            columns.append(_times_drawn(bootstrap, group, earlier[group]))
            earlier[group] += 1
        self._weights = np.array(columns).T
        self.groups = len(units)

    def _unit(self, number: int) -> int:
        return number % MAX_GROUPS if self._pooled else number

    def _by_unit(self, numbers: Iterable[int], vectors: ArrayLike) -> F64:
        rows = np.asarray(vectors, np.float64)
        matrix = np.zeros((self.groups, *rows.shape[1:]))
        np.add.at(matrix, [self._column[self._unit(number)] for number in numbers], rows)
        return matrix

    def sums(self, scenes: Sequence[str], vectors: ArrayLike) -> F64:
        """The sum of `vectors`, each of which belongs to one of `scenes`: (1 + resamples, their length)."""
        numbers = {scene: scene_number(scene) for scene in set(scenes)}
        return self._weights @ self._by_unit(map(numbers.__getitem__, scenes), vectors)

    def figures(self, groups: SceneGroups, compute: Callable[[F64], dict[K, F64]]) -> dict[K, F64]:
        """What `compute` makes of the groups' sums, of which it is given some resamples at a time."""
        matrix = self._by_unit(groups.vectors, groups.matrix())
        # Sums of whole numbers below 2^53 are exact, so any BLAS gives the same bits.
        starts = range(0, len(self._weights), _CHUNK)
        chunks = [compute(self._weights[start : start + _CHUNK] @ matrix) for start in starts]
        return {key: np.concatenate([chunk[key] for chunk in chunks]) for key in chunks[0]}

    def estimate(self, draws: F64) -> Estimate:
        """A figure that was computed from `sums`, and rests on all the scenes."""
        return Estimate.of(draws[0], draws, self.groups)

    def mean(self, scenes: Sequence[str], values: ArrayLike) -> Estimate:
        """The mean of `values`, each of which belongs to one of `scenes`."""
        if not scenes:
            return Estimate.undefined("there is nothing to count")
        totals, counts = self.sums(scenes, np.stack([np.asarray(values), np.ones(len(scenes))], axis=1)).T
        draws = ratio(totals, counts)
        return Estimate.of(draws[0], draws, len(set(scenes)))

    def share(self, scenes: Sequence[str], hits: ArrayLike) -> Estimate:
        """The share of `hits` that are true, with a binomial interval."""
        return replace(self.mean(scenes, hits), trials=len(scenes))


def effective_scenes(amounts: ArrayLike) -> Any:
    """How many equal scenes would carry a figure as these `amounts` along the first axis do (Kish, 1965).

    A class with nearly all its pixels in one scene rests on that one, however many have a few.
    """
    amounts = np.asarray(amounts, np.float64)
    return np.rint(np.nan_to_num(ratio(amounts.sum(axis=0) ** 2, (amounts**2).sum(axis=0)))).astype(int)


@dataclass(frozen=True)
class Resamples:
    """An estimate's draws as a result's JSON keeps them, so that it can be paired with another later."""

    groups: int
    draws: str  # Little-endian float32, in base64.

    @classmethod
    def of(cls, estimate: Estimate) -> "Resamples":
        return cls(estimate.groups, base64.b64encode(estimate.draws.astype("<f4").tobytes()).decode())

    def restored(self, estimate: Estimate) -> Estimate:
        """The `estimate`, which was read without its draws, with these."""
        draws = np.frombuffer(base64.b64decode(self.draws), "<f4").astype(float)
        return replace(estimate, draws=draws, groups=self.groups)
