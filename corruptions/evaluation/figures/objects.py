"""How many unknown objects are found, and how far away. `counting.objects` says what found means."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from corruptions.core.arrays import F64
from corruptions.evaluation.counting.objects import Sighting, alarm_limit
from corruptions.evaluation.counting.tally import Tally
from corruptions.evaluation.figures.bootstrap import Estimate, Interval, Resampler
from corruptions.evaluation.figures.metrics import NO_CONFIDENCES
from corruptions.evaluation.figures.traits import CLEAN, Figures
from corruptions.formats.score_maps import LEVELS

NEAREST, FARTHEST = "nearest", "farthest"  # Parts of the figure `distance_m`, beside each band's median.
_LEAST_OBJECTS = 4  # Fewer say nothing about a distance.
_LEAST_SPAN = 1.5  # Of the farthest object over the nearest. Within less, a fall with distance is luck.
_RESAMPLED_STEP_M = 0.5


class Band(NamedTuple):
    from_m: float
    to_m: float | None

    @property
    def name(self) -> str:
        return f"{self.from_m:g} m or more" if self.to_m is None else f"{self.from_m:g} to {self.to_m:g} m"


# Over each band, an object's area in the picture halves.
_EDGES_M = (0.0, 5.0, 7.0, 10.0, 14.0, 20.0, 28.0, 40.0, 56.0, 80.0, 112.0)
BANDS = tuple(map(Band, _EDGES_M, (*_EDGES_M[1:], None)))


class Outcome(NamedTuple):
    """One object at a known distance."""

    scene: str
    distance_m: float
    found: bool


def confidence_limit(tally: Tally) -> float | None:
    """The alarm's limit in reversed confidence levels: NaN without normal pixels, None without levels."""
    if not tally.records.has_confidence:
        return None
    return alarm_limit(np.arange(LEVELS), tally.levels_of(Tally.NORMAL)[::-1])


def object_figures(sightings: Sequence[Sighting], limit: float | None, resampler: Resampler) -> Figures:
    """The shares of one level's objects that are found, that raise any alarm, and that are taken for road."""
    scenes = [own.scene for own in sightings]
    if not sightings or limit is None or np.isnan(limit):
        reason = "no unknown object is marked" if not sightings else "no scored pixel is normal"
        found = alarmed = Estimate.undefined(NO_CONFIDENCES if limit is None else reason)
    else:
        found = resampler.share(scenes, [own.found(limit) for own in sightings])
        alarmed = resampler.share(scenes, [own.alarms(limit) for own in sightings])
    figures = {("objects_found", ""): found, ("objects_alarmed", ""): alarmed}
    shares = {"": [own.as_road for own in sightings], CLEAN: [own.as_road_when_clean for own in sightings]}
    for part, values in shares.items():
        # Sorted, since the order of frames must not reach the last bit of a sum.
        if known := sorted(pair for pair in zip(scenes, values, strict=True) if pair[1] is not None):
            figures["objects_as_road", part] = resampler.mean(*zip(*known, strict=True))
    return figures


def outcomes(sightings: Sequence[Sighting], limit: float | None) -> list[Outcome]:
    """Those of one level's objects whose distance is known."""
    if limit is None or np.isnan(limit):
        return []
    return [Outcome(s.scene, s.distance_m, s.found(limit)) for s in sightings if s.distance_m is not None]


def half_missed(distances_m: F64, balance: F64) -> F64:
    """Where the best falling fit of found against distance crosses one half. Leading axes are kept.

    `balance` is the objects found less those missed, at each of the rising `distances_m`. The crossing is the
    cut with the most found before it and missed beyond, and equal cuts are averaged. It is minus infinity if
    half are missed from the nearest on, and infinity if half are found out to the farthest.
    """
    lead = np.concatenate([np.zeros_like(balance[..., :1]), balance.cumsum(axis=-1)], axis=-1)
    first, last = lead.argmax(axis=-1), len(distances_m) - lead[..., ::-1].argmax(axis=-1)
    before, beyond = np.append(-np.inf, distances_m)[first], np.append(distances_m, np.inf)[last]
    return np.where(first == 0, -np.inf, (np.where(first == 0, 0, before) + beyond) / 2)


def _crossing_interval(known: Sequence[Outcome], value_m: float, resampler: Resampler) -> Interval | None:
    """From resampled scenes, within the range tested, and at least the gap in which the crossing lies."""
    scenes, distances_m, found = map(np.array, zip(*known, strict=True))
    if resampler.bootstrap is None or len(set(scenes)) < 2:
        return None
    steps_m, place = np.unique(
        np.rint(distances_m / _RESAMPLED_STEP_M) * _RESAMPLED_STEP_M, return_inverse=True
    )
    balance = np.zeros((len(known), len(steps_m)))
    balance[np.arange(len(known)), place] = 2 * found - 1
    sums = resampler.sums(scenes.tolist(), balance)[1:]
    draws = half_missed(steps_m, sums[sums.any(axis=1)]).clip(distances_m.min(), distances_m.max())
    tail = (1 - resampler.bootstrap.level) / 2
    low, high = np.quantile(np.append(draws, value_m), [tail, 1 - tail])
    before, beyond = distances_m[distances_m <= value_m].max(), distances_m[distances_m >= value_m].min()
    return float(min(low, before)), float(max(high, beyond))


def _reach(known: Sequence[Outcome], bands: dict[str, Estimate], resampler: Resampler) -> Estimate:
    """The distance at which half are missed, unless the objects cannot bear one out."""
    _, distances_m, found = map(np.array, zip(*known, strict=True))
    nearest_m, farthest_m = distances_m.min(), distances_m.max()
    if farthest_m < _LEAST_SPAN * nearest_m:
        return Estimate.undefined("their distances are too alike to tell at which half are missed")
    pairs = combinations(
        ((name, own.value) for name, own in bands.items() if own.trials >= _LEAST_OBJECTS), 2
    )
    if rising := [(near, far) for near, far in pairs if near[1] < 0.5 < far[1]]:
        near, far = max(rising, key=lambda pair: pair[1][1] - pair[0][1])
        shares = f"{near[1]:.0%} are found at {near[0]}, and {far[1]:.0%} at {far[0]}"
        return Estimate.undefined(f"detection does not fall steadily with distance: {shares}")
    steps_m, place = np.unique(distances_m, return_inverse=True)
    cut_m = float(half_missed(steps_m, np.bincount(place, 2 * found - 1).astype(float)))
    if next(iter(bands.values())).value <= 0.5 or cut_m == -np.inf:
        band_end_m = next((edge for edge in _EDGES_M if edge > nearest_m), farthest_m)
        return Estimate.undefined(f"half or more are missed even within {min(band_end_m, farthest_m):.0f} m")
    if cut_m == np.inf:
        return Estimate.undefined(f"half or more are found out to the farthest distance, {farthest_m:.0f} m")
    if np.count_nonzero(distances_m > cut_m) < _LEAST_OBJECTS:
        return Estimate.undefined(
            f"most are found out to about {cut_m:.0f} m, and too few objects lie beyond to say more"
        )
    return Estimate.alone(cut_m, _crossing_interval(known, cut_m, resampler))


def distance_figures(known: Sequence[Outcome], resampler: Resampler) -> Figures:
    """The share found in each band of distance, and where half are missed, over any number of levels."""
    if not known:
        return {}
    distances_m = np.array([own.distance_m for own in known])
    numbers = np.searchsorted(_EDGES_M[1:], distances_m, side="right")
    bands, places = {}, {NEAREST: distances_m.min(), FARTHEST: distances_m.max()}
    for number in np.unique(numbers):
        inside = [known[n] for n in np.flatnonzero(numbers == number).tolist()]
        name = BANDS[number].name
        bands[name] = resampler.share([own.scene for own in inside], [own.found for own in inside])
        places[name] = np.median(distances_m[numbers == number])
    return {
        **{("objects_found", name): share for name, share in bands.items()},
        **{("distance_m", name): Estimate.alone(place) for name, place in places.items()},
        ("half_missed_m", ""): _reach(known, bands, resampler),
    }
