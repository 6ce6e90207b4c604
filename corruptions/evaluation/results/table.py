"""The table of results, which every report, plot and comparison reads."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from corruptions.evaluation.figures.bootstrap import Estimate, Interval, Measure
from corruptions.evaluation.figures.traits import TRAITS
from corruptions.evaluation.options import Bootstrap

# A severity, None for a subset without levels, or a summary over levels: 'mpc', 'rpc' or 'pooled'.
Level = float | str | None
MEAN = "mpc"  # The mean over the levels above 0. A subset with one level, or none, has it too.
RELATIVE = "rpc"  # That mean, over the mean of what the clean predictions score on the same pixels.
POOLED = "pooled"  # The objects of all levels together.
ALL = ""  # The subset of a figure over several.

_ABSENT = Estimate.undefined("it is not scored")


class Key(NamedTuple):
    """A figure's address: its `model`, `subset` ('' for a mean over several) and `level`."""

    model: str
    subset: str
    level: Level
    figure: str  # Such as 'miou_drop'. `TRAITS` has them all.
    part: str = ""  # A class, a band of distance, or 'clean' for the figure's control.


@dataclass(frozen=True)
class Row:
    """One model's row, as the JSON has it."""

    subset: str
    level: float | str | None
    figure: str
    part: str
    value: float | None
    interval: Interval | None
    scenes: int  # That it rests on, or groups of them. 0 if that is not known.
    count: int = 0  # Of the things that it is a share of, if it is one.
    undefined: str = ""


@dataclass
class Table:
    """Every figure of every model, with its resamples. Any two can be subtracted, and are then paired.

    `table.measure(model, "fog", 3, "miou_drop")` has the `value` and `interval` of a figure, which are None
    if it is undefined or absent. `estimates` has the rows by their `Key`, which iterating gives, and
    `bootstrap` says how they were resampled.
    """

    bootstrap: Bootstrap | None
    estimates: dict[Key, Estimate] = field(default_factory=dict)
    _measures: dict[tuple[Estimate, Interval], Measure] = field(
        default_factory=dict, repr=False, compare=False, init=False
    )

    def __iter__(self) -> Iterator[Key]:
        return iter(self.estimates)

    def has(self, model: str, subset: str, level: Level, figure: str, part: str = "") -> bool:
        """Whether there is a row of this `model`, `subset`, `level`, `figure` and `part`."""
        return Key(model, subset, level, figure, part) in self.estimates

    def estimate(self, model: str, subset: str, level: Level, figure: str, part: str = "") -> Estimate:
        """The row of this `model`, `subset`, `level`, `figure` and `part`. An absent one is undefined."""
        return self.estimates.get(Key(model, subset, level, figure, part), _ABSENT)

    def measure(self, model: str, subset: str, level: Level, figure: str, part: str = "") -> Measure:
        """The value and interval of the row of this `model`, `subset`, `level`, `figure` and `part`."""
        bounds = (0.0, float("inf")) if level == RELATIVE else TRAITS[figure].bounds
        known = self.estimate(model, subset, level, figure, part), bounds
        if known not in self._measures:
            self._measures[known] = known[0].measure(self.bootstrap, bounds)
        return self._measures[known]

    def lead(self, model: str, other: str, subset: str, level: Level, figure: str, part: str = "") -> Measure:
        """A `model`'s row of this `subset`, `level`, `figure` and `part` less the `other`'s, paired."""
        first, second = (self.estimate(name, subset, level, figure, part) for name in (model, other))
        return (first - second).measure(self.bootstrap)

    def add(self, model: str, subset: str, level: Level, figures: Mapping[tuple[str, str], Estimate]) -> None:
        """Add rows, by their figure and part."""
        self.estimates |= {Key(model, subset, level, *name): own for name, own in figures.items()}

    def places(self, model: str) -> dict[tuple[str, Level], dict[tuple[str, str], Estimate]]:
        """One model's rows, by subset and level and then by figure and part."""
        found: dict[tuple[str, Level], dict[tuple[str, str], Estimate]] = {}
        for key, estimate in self.estimates.items():
            if key.model == model:
                found.setdefault((key.subset, key.level), {})[key.figure, key.part] = estimate
        return found

    def with_rows(self, estimates: Mapping[Key, Estimate]) -> "Table":
        """Another table, which need not work out again the intervals that this one has."""
        table = Table(self.bootstrap, dict(estimates))
        table._measures = self._measures
        return table

    def rows(self, model: str) -> list[Row]:
        return [
            Row(*key[1:], measure.value, measure.interval, own.groups, own.trials, own.reason)
            for key, own in self.estimates.items()
            if key.model == model and (measure := self.measure(*key))
        ]

    def add_rows(self, model: str, rows: Iterable[Row]) -> None:
        """Add stored rows, which have their intervals but no resamples."""
        for row in rows:
            stored = Estimate.alone(row.value, row.interval)
            self.estimates[Key(model, row.subset, row.level, row.figure, row.part)] = replace(
                stored, groups=row.scenes, trials=row.count, reason=row.undefined
            )
