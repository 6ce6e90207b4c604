"""How many anomalous and normal pixels have each score, in bounded memory."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import F64, I64
from corruptions.evaluation.curves import Ranking

U64 = NDArray[np.uint64]

MAX_SCORES = 1 << 21
_SIGNIFICAND_BITS = 53
_SIGN = np.uint64(1 << 63)
_TOOLKIT_QUANTILES = 384  # For each of a frame's two classes.
_COARSE_QUANTILES = 256  # Likewise, of the pooled scores.


def _keys(scores: NDArray[Any]) -> U64:
    """Integers in the order of the scores. Clearing their low bits rounds a score down."""
    bits = (scores.astype(np.float64) + 0.0).view(np.uint64)  # The sum turns -0.0 into 0.0.
    return np.where(bits & _SIGN, ~bits, bits | _SIGN)


def _bits_to_drop(keys: U64, least: int) -> int:
    """The fewest low bits, `least` or more, without which these sorted keys take `MAX_SCORES` values."""
    changes = keys[1:] ^ keys[:-1]
    if np.count_nonzero(changes >> np.uint64(least)) < MAX_SCORES:
        return least
    low, high = least + 1, _SIGNIFICAND_BITS
    while low < high:
        middle = (low + high) // 2
        fits = np.count_nonzero(changes >> np.uint64(middle)) < MAX_SCORES
        low, high = (low, middle) if fits else (middle + 1, high)
    return low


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
        scores, counts = np.unique(anomalous, return_counts=True)
        first = cls(_keys(scores), counts, np.zeros_like(counts))
        scores, counts = np.unique(normal, return_counts=True)
        return first + cls(_keys(scores), np.zeros_like(counts), counts)

    def __add__(self, other: "ScorePool") -> "ScorePool":
        keys = np.concatenate([self.keys, other.keys])
        if not keys.size:
            return self
        order = np.argsort(keys, kind="stable")  # Which merges two sorted runs in linear time.
        keys = keys[order]
        dropped = _bits_to_drop(keys, max(self.dropped_bits, other.dropped_bits))
        keys &= ~np.uint64((1 << dropped) - 1)
        starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
        pairs = ((self.anomalous, other.anomalous), (self.normal, other.normal))
        anomalous, normal = (np.add.reduceat(np.concatenate(pair)[order], starts) for pair in pairs)
        return ScorePool(keys[starts], anomalous, normal, dropped)

    @property
    def scores(self) -> F64:
        return np.where(self.keys & _SIGN, self.keys ^ _SIGN, ~self.keys).view(np.float64)

    @property
    def significant_bits(self) -> int | None:
        """How many bits of each score were kept; None if all were."""
        return _SIGNIFICAND_BITS - self.dropped_bits if self.dropped_bits else None

    def ranking(self) -> Ranking:
        """By falling score."""
        if not self.keys.size:
            return Ranking(np.zeros(1), np.zeros(1))
        return Ranking(self.anomalous[::-1], self.normal[::-1])

    def auroc_error_bound(self) -> float:
        """The most that rounding can have moved AUROC: half the share of pairs that it may have tied."""
        pairs = float(self.anomalous.sum()) * float(self.normal.sum())
        tied = (self.anomalous.astype(np.float64) * self.normal).sum()
        return float(tied / pairs / 2) if self.dropped_bits and pairs else 0.0

    def _at_ranks(self, counts: I64, ranks: NDArray[Any]) -> F64:
        return self.scores[np.searchsorted(counts.cumsum(), ranks, side="right")]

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
        bins = np.searchsorted(edges, self.scores, side="right") - 1
        return np.array(
            [np.bincount(bins, own, len(edges)) for own in (self.anomalous, self.normal)], np.int64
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
