"""How many anomalous and normal pixels have each score, in bounded memory."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import F64, I64
from corruptions.core.jit import kernel
from corruptions.evaluation.figures.roc import Roc

U64 = NDArray[np.uint64]
_Columns = tuple[U64, I64, I64]  # A pool's keys, and its anomalous and normal counts.

MAX_SCORES = 1 << 20  # With its copies and curves, each takes about 150 bytes.
_SIGNIFICAND_BITS = 53
_SIGN = np.uint64(1 << 63)
_TOOLKIT_QUANTILES = 384  # For each of a frame's two classes.
_COARSE_QUANTILES = 256  # Likewise, of the pooled scores.


def _keys(scores: NDArray[Any]) -> U64:
    """Integers in the order of the scores. Clearing their low bits rounds a score down."""
    bits = np.add(scores, 0.0, dtype=np.float64).view(np.int64)  # The sum turns -0.0 into 0.0.
    bits ^= (bits >> 63) | np.iinfo(np.int64).min  # All bits of a negative score, else the sign alone.
    return bits.view(np.uint64)


def _scores(keys: U64) -> F64:
    return np.where(keys & _SIGN, keys ^ _SIGN, ~keys).view(np.float64)


@kernel
def _merge(mine: _Columns, theirs: _Columns, kept_bits: np.uint64, out: _Columns) -> int:
    """Merge two pools into `out`, by their keys' `kept_bits`. Returns the length, or -1 for lack of room."""
    i = j = size = 0
    while i < len(mine[0]) or j < len(theirs[0]):
        if j == len(theirs[0]) or (i < len(mine[0]) and mine[0][i] <= theirs[0][j]):
            key, anomalous, normal = mine[0][i] & kept_bits, mine[1][i], mine[2][i]
            i += 1
        else:
            key, anomalous, normal = theirs[0][j] & kept_bits, theirs[1][j], theirs[2][j]
            j += 1
        if size and key == out[0][size - 1]:
            out[1][size - 1] += anomalous
            out[2][size - 1] += normal
        elif size == len(out[0]):
            return -1
        else:
            out[0][size], out[1][size], out[2][size] = key, anomalous, normal
            size += 1
    return size


def _runs(rising: NDArray[Any]) -> tuple[NDArray[Any], I64]:
    """The distinct values of a sorted array, and how often each occurs."""
    starts = np.flatnonzero(np.append(rising[:1] == rising[:1], rising[1:] != rising[:-1]))
    return rising[starts], np.diff(starts, append=len(rising))


@dataclass(frozen=True, eq=False)
class SortedScores:
    """One frame's scores, rising. For a map of floats, they take a sixth of the memory of their pool."""

    anomalous: NDArray[Any]
    normal: NDArray[Any]

    @classmethod
    def of(cls, anomalous: NDArray[Any], normal: NDArray[Any]) -> "SortedScores":
        """It sorts the two arrays in place."""
        anomalous.sort()
        normal.sort()
        return cls(anomalous, normal)

    def histogram(self, edges: NDArray[Any]) -> I64:
        """[anomalous, normal][bin], for bins that include their lower edges."""
        both = self.anomalous, self.normal
        return np.array([np.diff(np.searchsorted(own, edges), append=len(own)) for own in both])

    def auprc(self) -> F64:
        """Precision counts only where recall rises, so a bin for each anomalous score is exact."""
        edges = np.append(np.array(-np.inf, self.anomalous.dtype), _runs(self.anomalous)[0])
        return Roc(*self.histogram(edges)[:, ::-1]).auprc()

    def pool(self, onto: "ScorePool | None" = None) -> "ScorePool":
        """These scores alone, or added to a pool. They go in a part at a time, which bounds the memory."""
        pool = onto or ScorePool(np.empty(0, np.uint64), np.empty(0, np.int64), np.empty(0, np.int64))
        for own, anomalous in ((self.anomalous, True), (self.normal, False)):
            for start in range(0, len(own), MAX_SCORES):
                scores, counts = _runs(own[start : start + MAX_SCORES])
                none = np.zeros(len(counts), np.int64)
                pool += ScorePool(_keys(scores), *((counts, none) if anomalous else (none, counts)))
        return pool


@dataclass(frozen=True, eq=False)
class ScorePool:
    """Distinct scores, rising, with their counts. Pools add up to the same in any order.

    Scores are exact while there are at most `MAX_SCORES` of them. Beyond that, all are rounded down to
    as many significant bits as fit.
    """

    keys: U64
    anomalous: I64
    normal: I64
    dropped_bits: int = 0

    @classmethod
    def of(cls, anomalous: NDArray[Any], normal: NDArray[Any]) -> "ScorePool":
        """The pool of two flat arrays of scores."""
        return SortedScores.of(anomalous.copy(), normal.copy()).pool()

    def __add__(self, other: "ScorePool") -> "ScorePool":
        room = min(len(self.keys) + len(other.keys), MAX_SCORES)
        out = np.empty(room, np.uint64), np.empty(room, np.int64), np.empty(room, np.int64)
        mine, theirs = ((pool.keys, pool.anomalous, pool.normal) for pool in (self, other))

        def merged(dropped: int) -> int:
            return _merge(mine, theirs, ~np.uint64((1 << dropped) - 1), out)

        dropped = max(self.dropped_bits, other.dropped_bits)
        if (size := merged(dropped)) < 0:
            dropped = bisect_left(range(_SIGNIFICAND_BITS), True, dropped + 1, key=lambda n: merged(n) >= 0)
            size = merged(dropped)
        return ScorePool(out[0][:size], out[1][:size], out[2][:size], dropped)

    @property
    def scores(self) -> F64:
        return _scores(self.keys)

    @property
    def significant_bits(self) -> int | None:
        """How many bits of each score were kept; None if all were."""
        return _SIGNIFICAND_BITS - self.dropped_bits if self.dropped_bits else None

    def roc(self) -> Roc:
        """By falling score."""
        if not self.keys.size:
            return Roc(np.zeros(1), np.zeros(1))
        return Roc(self.anomalous[::-1], self.normal[::-1])

    def auroc_error_bound(self) -> float:
        """The most that rounding can have moved AUROC: half the share of pairs that it may have tied."""
        pairs = float(self.anomalous.sum()) * float(self.normal.sum())
        tied = (self.anomalous.astype(np.float64) * self.normal).sum()
        return float(tied / pairs / 2) if self.dropped_bits and pairs else 0.0

    def _at_ranks(self, counts: I64, ranks: NDArray[Any]) -> F64:
        return _scores(self.keys[np.searchsorted(counts.cumsum(), ranks, side="right")])

    def quantiles(self, counts: I64, shares: F64) -> F64:
        """The scores at these shares of `counts`, without interpolation; none if it is empty."""
        return self._at_ranks(counts, np.floor(shares * (counts.sum() - 1))) if counts.any() else np.empty(0)

    def coarse_edges(self) -> F64:
        """Lower bin edges that follow both classes' scores, however those are scaled."""
        shares = np.linspace(0, 1, _COARSE_QUANTILES + 1)
        return np.unique(
            [-np.inf, *self.quantiles(self.anomalous, shares), *self.quantiles(self.normal, shares)]
        )

    def histogram(self, edges: F64) -> I64:
        """[anomalous, normal][bin], for bins that include their lower edges."""
        starts = np.searchsorted(self.keys, _keys(np.append(edges, np.inf)))
        return np.array(
            [np.diff(np.append(0, own.cumsum())[starts]) for own in (self.anomalous, self.normal)]
        )

    def _toolkit_edges(self, counts: I64) -> F64:
        """`np.quantile` as it treats a float16 array: the step between neighbours is rounded to float16."""
        if not (total := int(counts.sum())):
            return np.empty(0)
        positions = (total - 1) * np.linspace(0, 1, min(_TOOLKIT_QUANTILES, total))
        ranks = np.floor(positions)
        below, above = self._at_ranks(counts, ranks), self._at_ranks(counts, np.minimum(ranks + 1, total - 1))
        step, share = (above - below).astype(np.float16).astype(np.float64), positions - ranks
        return np.where(share >= 0.5, above - step * (1 - share), below + step * share)

    def binned_like_toolkit(self) -> "ScorePool":
        """One frame's pool with each score lowered to the edge of its bin, as SMIYC's code does."""
        edges = np.unique(np.concatenate([self._toolkit_edges(own) for own in (self.anomalous, self.normal)]))
        anomalous, normal = self.histogram(edges)
        used = anomalous + normal > 0
        return ScorePool(_keys(edges[used]), anomalous[used], normal[used])
