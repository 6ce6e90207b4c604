"""The table of results, with what it was measured on. It is the same for one model or many, at any levels."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from corruptions.evaluation.figures.traits import Figures
from corruptions.evaluation.provenance import SubsetInfo, bravo_subsets
from corruptions.evaluation.results import summaries
from corruptions.evaluation.results.details import SubsetResult
from corruptions.evaluation.results.table import ALL, MEAN, POOLED, RELATIVE, Level, Table

DEFAULT_SEVERITY = 3  # The official look.
UNNAMED = "model"
# Answering 'road' everywhere gives about 0.02 on Cityscapes, and the smallest trained models over 0.4.
NEAR_CHANCE_MIOU = 0.15
COMMON_PIXELS = "valid at every level"  # What the curves of releases 0.1.0 and 0.2.0 counted.
OWN_PIXELS = "valid at each level"

Place = tuple[str, float | None]  # A subset and a level.


@dataclass(kw_only=True)
class ModelRecord:
    """What is known of one model beside its figures."""

    details: dict[Place, SubsetResult]
    inputs: dict[str, Any] = field(default_factory=dict)  # How it ran, or how its files were read.
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # Why its figures mean little. They come first.


@dataclass(kw_only=True)
class Scores:
    """All that a result knows. Every model in it was scored on the same frames."""

    table: Table
    models: dict[str, ModelRecord]
    protocol: str = "all-pixels"
    sweep: bool = False  # Whether several levels were asked for, and not one beside its clean frames.
    unofficial: list[str] = field(default_factory=list)
    uiou_thresholds: tuple[float, ...] = ()
    pixels: str = OWN_PIXELS
    # Of scores that an earlier release counted or computed: objects lack their control, and means hold every
    # subset.
    earlier_rules: bool = False

    @property
    def model(self) -> str:
        """The first model's name."""
        return next(iter(self.models))

    @property
    def details(self) -> dict[Place, SubsetResult]:
        """The first model's, for what all have in common."""
        return self.models[self.model].details

    @cached_property
    def levels(self) -> dict[str, list[float | None]]:
        """Each subset's levels above 0, rising. One that has only level 0, or None, has that."""
        every: dict[str, list[float | None]] = {}
        for subset, level in self.details:
            every.setdefault(subset, []).append(level)
        return {name: sorted(filter(None, own)) or own for name, own in every.items()}  # type: ignore[misc]

    @property
    def severities(self) -> list[float]:
        """Those of any subset, with 0."""
        return sorted({level for _, level in self.details if level is not None})

    def nearest_level(self, subset: str, severity: float = DEFAULT_SEVERITY) -> float | None:
        """The subset's level that is shown in detail: by default, the one nearest to the official look."""
        return min(self.levels[subset], key=lambda level: (abs((level or 0) - severity), -(level or 0)))

    @property
    def detailed_level(self) -> Level:
        """Where to read BRAVO's figures over all subsets."""
        corrupted = [severity for severity in self.severities if severity]
        return min(corrupted, key=lambda s: (abs(s - DEFAULT_SEVERITY), -s)) if self.sweep else MEAN

    @cached_property
    def infos(self) -> dict[str, SubsetInfo]:
        """Each subset's, at its `nearest_level`."""
        return {name: self.details[name, self.nearest_level(name)].info for name in self.levels}

    @property
    def frames(self) -> dict[str, int]:
        return {name: self.details[name, own[0]].frames for name, own in self.levels.items()}

    def subsets_with(self, figure: str, level: Level = MEAN) -> list[str]:
        """Those in which some model has a defined value of this figure."""
        return [
            subset
            for subset in self.levels
            if any(self.table.estimate(model, subset, level, figure).defined for model in self.models)
        ]

    @property
    def paired(self) -> list[str]:
        """The subsets whose drops every model has, since it predicted their clean frames too."""
        return [
            subset
            for subset, levels in self.levels.items()
            if levels[0]
            and all(self.table.has(model, subset, levels[0], "miou_drop") for model in self.models)
        ]

    @property
    def averaged(self) -> list[str]:
        """The subsets that the plain means hold."""
        if self.earlier_rules:
            return [name for name, info in self.infos.items() if info.semantic]
        return summaries.averaged_subsets(self.infos, self.paired)

    @property
    def in_bravo_means(self) -> list[str]:
        return list(self.levels) if self.earlier_rules else bravo_subsets(self.levels)

    def near_chance(self, model: str) -> bool:
        """Whether a model is no better on the clean scenes than a broken one would be."""
        clean = self.table.estimate(model, ALL, 0, "miou_present")
        return bool(self.paired) and clean.value < NEAR_CHANCE_MIOU

    def named(self, name: str) -> "Scores":
        """One model's scores under another name."""
        rows = {key._replace(model=name): own for key, own in self.table.estimates.items()}
        return replace(self, table=self.table.with_rows(rows), models={name: self.models[self.model]})

    def of_model(self, name: str) -> "Scores":
        rows = {key: own for key, own in self.table.estimates.items() if key.model == name}
        return replace(self, table=self.table.with_rows(rows), models={name: self.models[name]})

    def at_level(self, severity: float) -> "Scores":
        """What scoring just this level of a sweep gives, beside its clean frames and any real sets."""
        subsets = {subset for subset, level in self.details if level in (severity, None)}
        return self.within(
            {place for place in self.details if place[0] in subsets and place[1] in (severity, 0, None)},
            sweep=False,
        )

    def within(self, places: Collection[Place], *, sweep: bool) -> "Scores":
        """The rows of these places alone, summarised anew."""
        rows = {key: own for key, own in self.table.estimates.items() if key[1:3] in places}
        models = {
            name: replace(own, details={place: d for place, d in own.details.items() if place in places})
            for name, own in self.models.items()
        }
        return replace(self, table=self.table.with_rows(rows), models=models, sweep=sweep).summarised()

    def summarised(self) -> "Scores":
        """Add the rows over levels and subsets, and return itself."""
        for model in self.models:
            self._summarise(model, self.table.places(model))
        return self

    def _summarise(self, model: str, places: Mapping[tuple[str, Level], Figures]) -> None:
        means = {
            subset: summaries.over_levels({level: places[subset, level] for level in levels})
            for subset, levels in self.levels.items()
        }
        shared = {} if self.paired else summaries.on_shared_classes(means)
        overall = summaries.plain_means(means, self.averaged)
        of_bravo = {}
        for severity in self.severities if self.sweep or self.paired else ():
            there = {s: own for s in self.levels if (own := places.get((s, severity), places.get((s, None))))}
            of_bravo[severity] = self._bravo_means(there)
            self.table.add(
                model, ALL, severity, summaries.plain_means(there, self.averaged) | of_bravo[severity]
            )
        if self.sweep:
            overall |= summaries.over_levels({s: own for s, own in of_bravo.items() if s})
        else:
            overall |= self._bravo_means(means)
        for subset, own in (means | {ALL: overall}).items():
            self.table.add(model, subset, MEAN, own | shared.get(subset, {}))
            if self.sweep or self.paired:
                has_objects = bool(subset) and self.infos[subset].has_objects
                self.table.add(model, subset, RELATIVE, summaries.relative(own, has_objects=has_objects))

    def _bravo_means(self, subsets: Mapping[str, Figures]) -> Figures:
        return summaries.bravo_means(
            {name: own for name, own in subsets.items() if name in self.in_bravo_means}
        )

    def pooled(self, subset: str) -> bool:
        """Whether a subset's objects are counted by distance."""
        return any(self.table.has(model, subset, POOLED, "half_missed_m") for model in self.models)
