"""Finding the places on a path at which a falling score meets given targets.

One measurement scores a whole set of places, and is dear. The next moves each place to where the curve that
is known so far meets its target.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from corruptions.evaluation.figures.bootstrap import Interval

_ROUNDS = 7
_OVERSHOOT = 1.3  # Curves flatten, and a target is found sooner from both sides.


@dataclass(frozen=True)
class Round:
    """One measurement."""

    places: Sequence[float]
    kept: Sequence[float]
    intervals: Sequence[Interval | None]
    hidden: Sequence[float | None]  # The share of the pixels that each place's mask takes out of its score.
    frames: int
    tolerance: float  # A place this near to its target is not moved again.


def place_for(target: float, points: Iterable[tuple[float, float]], first: float, last: float) -> float:
    """Where a curve of (place, kept) first falls to the target, or is expected to, from `first` to `last`."""
    curve = sorted(points)
    if curve[0][1] <= target:
        return first
    for (near, more), (far, less) in pairwise(curve):
        if less <= target:
            return near + (far - near) * (more - target) / (more - less)
    far, less = curve[-1]
    near, more = min(curve, key=lambda point: abs(point[0] - 0.7 * far))
    return (
        min(far + _OVERSHOOT * (far - near) * (less - target) / (more - less), last) if more > less else last
    )


def _next_places(rounds: Sequence[Round], targets: Sequence[float], first: float, last: float) -> list[float]:
    latest = rounds[-1]
    points = {place: kept for own in rounds for place, kept in zip(own.places, own.kept, strict=True)}
    if first == 0:
        points[0] = 1
    places: list[float] = []
    for target, place, kept in zip(targets, latest.places, latest.kept, strict=True):
        if len(rounds) > 2 and min(points.values()) > target + latest.tolerance:
            place = last
        elif abs(kept - target) > latest.tolerance:
            place = place_for(target, points.items(), first, last)
        places.append(round(min(max([place, *places]), last), 3))
    return places


def search(
    measure: Callable[[Sequence[float]], Round | None],
    targets: Sequence[float],
    *,
    first: float,
    usual: float,
    last: float,
) -> list[Round]:
    """The rounds that were measured, the best first. The places of the first to be measured end at `usual`.

    If `first` is 0, all is kept there. `measure` gives None if the places go too far to be scored.
    """
    count, start = len(targets), first or usual / len(targets)
    places = [usual - (usual - start) * i / max(count - 1, 1) for i in reversed(range(count))]
    rounds: list[Round] = []
    failures = 0
    while len(rounds) < _ROUNDS and failures < _ROUNDS:
        if (measured := measure(places)) is None:
            reached = max((own.places[-1] for own in rounds), default=first)
            failures += 1
            last = (reached + places[-1]) / 2 if failures < 3 or not rounds else reached
            places = [round(min(place, last), 3) for place in places]
            continue
        rounds.append(measured)
        places = _next_places(rounds, targets, first, last)
        if any(places == list(own.places) for own in rounds):
            break
    return sorted(rounds, key=lambda own: sum(abs(a - b) for a, b in zip(own.kept, targets, strict=True)))
