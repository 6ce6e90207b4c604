"""Intervals by resampling scenes.

Pixels of one scene are far from independent, and the same scene shows in several subsets and at every
severity. So a resample draws whole scenes, once for everything that shares them.
"""

import base64
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Generic, TypeVar

import numpy as np

from corruptions.core.arrays import F64, I64, narrowed
from corruptions.core.seeding import Rng, address_number
from corruptions.evaluation.figures.curves import ratio
from corruptions.evaluation.options import Bootstrap

K = TypeVar("K", bound=Hashable)
Interval = tuple[float, float]
UNBOUNDED = (-np.inf, np.inf)

# Beyond this many, scenes are pooled at random into this many groups, which bounds the memory.
MAX_GROUPS = 64
_CHUNK = 100  # Resamples that are worked on at once.
# If the coarse counts move a figure by more than this, they cannot speak for its spread either.
_MAX_COARSE_ERROR = 0.05


@dataclass
class SceneGroups:
    """One subset's counts as a vector for each group of scenes. The order of adding does not matter."""

    scenes: set[int] = field(default_factory=set)  # By a hash of their ids.
    vectors: dict[int, I64] = field(default_factory=dict)  # Narrowed: read `grouped`.

    def add(self, scene: str, vector: I64) -> None:
        number = address_number("scene", scene)
        self.merge(SceneGroups({number}, {number: vector}))

    def merge(self, other: "SceneGroups") -> None:
        pooled_before = len(self.scenes) > MAX_GROUPS
        self.scenes |= other.scenes
        pool = len(self.scenes) > MAX_GROUPS
        if pool and not pooled_before:
            self.vectors = self.grouped(pool)
        for group, vector in other.grouped(pool).items():
            self.vectors[group] = narrowed(self.vectors.get(group, 0) + vector)

    def grouped(self, pool: bool) -> dict[int, I64]:
        groups: dict[int, I64] = {}
        for number, vector in self.vectors.items():
            group = number % MAX_GROUPS if pool else number
            groups[group] = groups.get(group, 0) + vector.astype(np.int64)
        return groups


class Resampler:
    """How often each resample draws each scene group.

    Subsets that share scenes form a family, which is drawn as one. Families are drawn independently, each
    at its own size. The draws depend on the seed and the scenes alone, which pairs two submissions.
    """

    def __init__(self, groups: Mapping[str, SceneGroups], bootstrap: Bootstrap) -> None:
        families: list[set[int]] = []
        for own in groups.values():
            related = [family for family in families if family & own.scenes]
            families = [family for family in families if family not in related]
            families.append(own.scenes.union(*related))
        self._families: dict[str, tuple[bool, list[int], F64]] = {}
        for family in families:
            pool = len(family) > MAX_GROUPS
            order = sorted({number % MAX_GROUPS for number in family} if pool else family)
            draws = Rng(bootstrap.seed, "bootstrap", min(family)).randoms(bootstrap.resamples, len(order))
            weights = np.zeros((bootstrap.resamples + 1, len(order)))
            weights[0] = 1
            np.add.at(weights, (np.arange(1, len(weights))[:, None], (draws * len(order)).astype(int)), 1)
            self._families |= {
                name: (pool, order, weights) for name, own in groups.items() if own.scenes <= family
            }
        self.sizes = {name: len(own.grouped(self._families[name][0])) for name, own in groups.items()}

    def _sums(self, subset: str, groups: SceneGroups) -> Iterator[F64]:
        pool, order, weights = self._families[subset]
        vectors = groups.grouped(pool)
        matrix = np.array(list(vectors.values()), np.float64)
        weights = weights[:, [order.index(group) for group in vectors]]
        # Sums of whole numbers below 2^53 are exact, so any BLAS gives the same bits.
        return (weights[start : start + _CHUNK] @ matrix for start in range(0, len(weights), _CHUNK))

    def figures(
        self, groups: Mapping[str, SceneGroups], compute: Callable[[dict[str, F64]], dict[K, F64]]
    ) -> dict[K, F64]:
        """`compute` on each subset's summed vectors: first of the data as it is, then of every resample."""
        sums = zip(*(self._sums(subset, own) for subset, own in groups.items()), strict=True)
        chunks = [compute(dict(zip(groups, chunk, strict=True))) for chunk in sums]
        return {key: np.concatenate([chunk[key] for chunk in chunks]) for key in chunks[0]}

    def size(self, subsets: Collection[str]) -> int:
        """The fewest scene groups that any of these subsets has."""
        return min((self.sizes[subset] for subset in subsets), default=0)


def _widening(groups: int, level: float) -> float:
    """Percentile intervals are too narrow on few groups: by sqrt((n - 1) / n), and as z is to Student's t."""
    from scipy.special import stdtrit

    upper = (1 + level) / 2
    return float(np.sqrt(groups / (groups - 1)) * stdtrit(groups - 1, upper) / NormalDist().inv_cdf(upper))


@dataclass(frozen=True)
class Measure:
    """A figure and its interval. Either is None where it is undefined."""

    value: float | None = None
    interval: Interval | None = None


@dataclass(frozen=True, eq=False)
class Estimate:
    """A figure from the full counts, and what resampling the coarse ones makes of it."""

    value: float
    draws: F64  # As `Resampler.figures` gives them.
    groups: int
    coarse_error: float = 0.0

    @classmethod
    def of(cls, value: float, draws: F64, groups: int) -> "Estimate":
        return cls(value, draws, groups, abs(value - draws[0]))

    @classmethod
    def alone(cls, value: float) -> "Estimate":
        """Without resamples."""
        return cls(value, np.array([value]), 0)

    def __neg__(self) -> "Estimate":
        return Estimate(0 - self.value, 0 - self.draws, self.groups, self.coarse_error)

    def __truediv__(self, other: "Estimate") -> "Estimate":
        groups, error = min(self.groups, other.groups), max(self.coarse_error, other.coarse_error)
        return Estimate(float(ratio(self.value, other.value)), ratio(self.draws, other.draws), groups, error)

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The paired difference. Both must come from the same scenes and seed."""
        groups, error = min(self.groups, other.groups), max(self.coarse_error, other.coarse_error)
        return Estimate(self.value - other.value, self.draws - other.draws, groups, error)

    def obstacle(self) -> str | None:
        """Why there is no interval, if there is none."""
        if np.isnan(self.value):
            return "the figure is undefined"
        if self.groups < 2:
            return "one scene cannot be resampled"
        if not self.coarse_error <= _MAX_COARSE_ERROR:
            return "the confidences lie too close together for the coarse counts; spread them over 0 to 1"
        if np.isnan(self.draws).mean() > 0.5:
            return "the figure is undefined in most resamples"
        return None

    def interval(self, level: float, lowest: float = 0.0, highest: float = 1.0) -> Interval | None:
        """The percentile interval's longer side, widened for few groups, both ways from the value.

        A resample that loses a rare class has a lower mIoU, and so has a sample against its population.
        The plain percentile interval therefore reaches down just when the truth lies above.
        """
        if self.obstacle():
            return None
        sides = np.nanquantile(self.draws[1:] - self.draws[0], [(1 - level) / 2, (1 + level) / 2])
        reach = _widening(self.groups, level) * np.abs(sides).max()
        return float(max(self.value - reach, lowest)), float(min(self.value + reach, highest))

    def measure(self, bootstrap: Bootstrap | None, bounds: Interval = UNBOUNDED) -> Measure:
        if np.isnan(self.value):
            return Measure()
        return Measure(self.value, self.interval(bootstrap.level, *bounds) if bootstrap else None)


def mean_estimate(estimates: Sequence[Estimate]) -> Estimate:
    value, draws = np.mean([e.value for e in estimates]), np.mean([e.draws for e in estimates], axis=0)
    groups, error = min(e.groups for e in estimates), max(e.coarse_error for e in estimates)
    return Estimate(float(value), draws, groups, error)


@dataclass(frozen=True)
class Resamples:
    """An estimate's draws as a result's JSON keeps them, so that it can be paired with another later."""

    groups: int
    draws: str  # Little-endian float32, in base64.

    @classmethod
    def of(cls, estimate: Estimate) -> "Resamples":
        return cls(estimate.groups, base64.b64encode(estimate.draws.astype("<f4").tobytes()).decode())

    def estimate(self, value: float) -> Estimate:
        return Estimate.of(
            value, np.frombuffer(base64.b64decode(self.draws), "<f4").astype(float), self.groups
        )


@dataclass(frozen=True)
class Uncertainty(Generic[K]):
    """The intervals of a set of figures."""

    intervals: dict[K, Interval | None]
    notes: list[str]


def uncertainty(
    estimates: Mapping[K, Estimate], bootstrap: Bootstrap | None, bounds: Callable[[K], Interval]
) -> Uncertainty[K]:
    """Each figure's interval within its `bounds`, and notes on those that are missing or rough."""
    if bootstrap is None:
        return Uncertainty({}, [])
    defined = [estimate for estimate in estimates.values() if not np.isnan(estimate.value)]
    reasons = sorted({reason for estimate in defined if (reason := estimate.obstacle())})
    notes = [f"Some intervals are missing: {reason}." for reason in reasons]
    if (fewest := min((e.groups for e in defined if not e.obstacle()), default=MAX_GROUPS)) < 20:
        notes.append(f"Some intervals rest on only {fewest} scenes; read them as rough.")
    return Uncertainty(
        {key: e.interval(bootstrap.level, *bounds(key)) for key, e in estimates.items()}, notes
    )
