"""How many objects are found at each distance. `evaluation.detection` says what found means."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from corruptions.core.arrays import F64, I64
from corruptions.evaluation.figures.bootstrap import Estimate, Interval, Resampler, SceneGroups
from corruptions.evaluation.figures.curves import ratio
from corruptions.evaluation.options import Bootstrap

# Over each band, an object's area in the picture halves.
_EDGES_M = (0, 5, 7, 10, 14, 20, 28, 40, 56, 80, 112)
_LEAST_OBJECTS = 4  # Fewer say nothing about a distance.


@dataclass(frozen=True)
class Sighting:
    """One object in one frame."""

    scene: str
    found: bool
    distance_m: float | None  # Known for an inserted object.


@dataclass(frozen=True)
class DistanceBand:
    from_m: float
    to_m: float | None  # None for the last band.
    objects: int
    median_m: float
    found: float
    interval: Interval | None

    @property
    def name(self) -> str:
        return f"{self.from_m:g} m or more" if self.to_m is None else f"{self.from_m:g} to {self.to_m:g} m"


@dataclass(frozen=True)
class Detection:
    """One subset's objects by distance, over all levels that were scored."""

    bands: list[DistanceBand]  # Those that have objects.
    half_missed_m: float | None
    undefined: str | None  # Why that is None.


def found_estimates(
    sightings: Sequence[Sighting], bands: Sequence[int], bootstrap: Bootstrap | None
) -> dict[int, Estimate]:
    """The share that is found in each band, where `bands` has a number for each sighting."""
    groups, total = SceneGroups(), np.zeros((2, max(bands) + 1), np.int64)
    scenes: dict[int, set[str]] = {band: set() for band in sorted(set(bands))}
    for sighting, band in zip(sightings, bands, strict=True):
        counts: I64 = np.zeros_like(total)
        counts[:, band] = sighting.found, 1
        groups.add(sighting.scene, counts.ravel())
        scenes[band].add(sighting.scene)
        total += counts

    def shares(sums: dict[str, F64]) -> dict[int, F64]:
        return {band: ratio(sums[""][:, band], sums[""][:, total.shape[1] + band]) for band in scenes}

    values = {band: float(total[0, band] / total[1, band]) for band in scenes}
    if bootstrap is None:
        return {band: Estimate.alone(value) for band, value in values.items()}
    resampler = Resampler({"": groups}, bootstrap)
    draws = resampler.figures({"": groups}, shares)
    return {b: Estimate.of(values[b], draws[b], min(len(scenes[b]), resampler.size([""]))) for b in scenes}


def found_interval(estimate: Estimate, bootstrap: Bootstrap | None) -> Interval | None:
    """If all or none are found, every resample agrees. The exact binomial limit over scenes stands in."""
    if not bootstrap or estimate.obstacle():
        return None
    if 0 < estimate.value < 1:
        return estimate.interval(bootstrap.level)
    limit = ((1 - bootstrap.level) / 2) ** (1 / estimate.groups)
    return (limit, 1.0) if estimate.value else (0.0, 1 - limit)


def half_missed(distances_m: F64, found: F64) -> tuple[float | None, str | None]:
    """Where the best falling fit of `found` against distance crosses one half, or why it does not.

    That is the cut with the most found objects before it and missed ones beyond. Equal cuts are averaged.
    """
    distances_m, place = np.unique(distances_m, return_inverse=True)
    lead = np.append(0, np.bincount(place, 2 * found - 1).cumsum())
    cuts = np.flatnonzero(lead == lead.max())
    if cuts[0] == 0:
        return None, f"half or more are missed even at the nearest distance, {distances_m[0]:.0f} m"
    if cuts[-1] == len(distances_m):
        return None, f"half or more are found out to the farthest distance, {distances_m[-1]:.0f} m"
    return float((distances_m[cuts[0] - 1] + distances_m[cuts[-1]]) / 2), None


def _reach(bands: Sequence[DistanceBand], distances_m: F64, found: F64) -> tuple[float | None, str | None]:
    """`half_missed`, unless the bands contradict it or it rests on few objects."""
    pairs = combinations((band for band in bands if band.objects >= _LEAST_OBJECTS), 2)
    if rising := [(near, far) for near, far in pairs if near.found < 0.5 < far.found]:
        near, far = max(rising, key=lambda pair: pair[1].found - pair[0].found)
        shares = f"{near.found:.0%} are found at {near.name}, and {far.found:.0%} at {far.name}"
        return None, f"detection does not fall steadily with distance: {shares}"
    if bands[0].found <= 0.5:
        return None, f"half or more are missed even at the nearest distances, {bands[0].name}"
    cut_m, why = half_missed(distances_m, found)
    if cut_m is not None and np.count_nonzero(distances_m > cut_m) < _LEAST_OBJECTS:
        return None, f"most are found out to about {cut_m:.0f} m, and too few objects lie beyond to say more"
    return cut_m, why


def by_distance(sightings: Sequence[Sighting], bootstrap: Bootstrap | None) -> Detection | None:
    """None unless distances are known."""
    if not (known := [sighting for sighting in sightings if sighting.distance_m is not None]):
        return None
    distances_m, found = np.array([(s.distance_m, s.found) for s in known], np.float64).T
    numbers = np.searchsorted(_EDGES_M[1:], distances_m, side="right")
    bands = [
        DistanceBand(
            from_m=_EDGES_M[band],
            to_m=(*_EDGES_M, None)[band + 1],
            objects=int(np.count_nonzero(numbers == band)),
            median_m=float(np.median(distances_m[numbers == band])),
            found=estimate.value,
            interval=found_interval(estimate, bootstrap),
        )
        for band, estimate in found_estimates(known, numbers.tolist(), bootstrap).items()
    ]
    return Detection(bands, *_reach(bands, distances_m, found))
