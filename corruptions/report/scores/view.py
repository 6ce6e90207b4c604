"""The table of results, as a report reads it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from corruptions.core.conditions import Condition
from corruptions.evaluation.figures.bootstrap import Measure
from corruptions.evaluation.figures.traits import TRAITS
from corruptions.evaluation.results.details import SubsetResult
from corruptions.evaluation.results.documents import Result
from corruptions.evaluation.results.layouts import dataset_ids
from corruptions.evaluation.results.scores import OWN_PIXELS as OWN_PIXELS_COUNTED
from corruptions.evaluation.results.scores import Scores
from corruptions.evaluation.results.table import Level
from corruptions.formats.bravo import OFFICIAL_SUBSETS
from corruptions.report.scores.rebuilding import Rebuilding
from corruptions.report.scores.tables import Figure
from corruptions.report.scores.wording import (
    COMMON_PIXELS,
    OWN_PIXELS,
    counted,
    listed,
    model_name,
    severities_named,
    severities_text,
)


@dataclass(frozen=True)
class View:
    """What is reported, and how much of it. Methods without a `model` speak of the first."""

    scores: Scores
    ranked: bool = False  # Whether its models are compared.
    details: bool = False  # Whether the minor figures get tables and plots too.
    pictures: bool = True  # Whether scenes may be shown.
    rebuilding: Rebuilding | None = None

    @classmethod
    def of(cls, result: Result, name: str = "", **choices: Any) -> "View":
        """Of a result, whose one model is called `name` if that is given."""
        ranked = result.kind.endswith("comparison")
        return cls(result.scores.named(name) if name and not ranked else result.scores, ranked, **choices)

    def of_model(self, model: str) -> "View":
        return replace(self, scores=self.scores.of_model(model), ranked=False)

    @property
    def model(self) -> str:
        return self.scores.model

    @cached_property
    def names(self) -> dict[str, str]:
        """What each model is shown as."""
        return {name: model_name(name, own.inputs) for name, own in self.scores.models.items()}

    @property
    def inputs(self) -> dict[str, Any]:
        return self.scores.models[self.model].inputs

    def measure(self, subset: str, level: Level, figure: str, part: str = "", *, model: str = "") -> Measure:
        return self.scores.table.measure(model or self.model, subset, level, figure, part)

    def cell(
        self, subset: str, level: Level, figure: str, part: str = "", *, model: str = "", **look: Any
    ) -> Figure | None:
        """For a table. A figure that does not apply leaves its cell empty."""
        if not self.scores.table.has(model or self.model, subset, level, figure, part):
            return None
        return Figure.of(self.measure(subset, level, figure, part, model=model), **look)

    def bare(
        self, subset: str, level: Level, figure: str, part: str = "", *, model: str = ""
    ) -> Figure | None:
        """The same without its interval."""
        cell = self.cell(subset, level, figure, part, model=model)
        return cell and replace(cell, interval=None)

    def command(self, subset: str, level: float | None, key: str) -> str | None:
        """What makes this frame again. A report that is to be published names no path of the user's."""
        if not (self.rebuilding and self.pictures):
            return None
        return self.rebuilding.command(subset, self.scores.details[subset, level].info, key)

    def places(self, figure: str = "") -> list[tuple[str, float | None]]:
        """Each subset at each of its levels above 0: all, or those that have a row of this figure."""
        return [
            (subset, level)
            for subset, levels in self.scores.levels.items()
            for level in levels
            if not figure or self.scores.table.has(self.model, subset, level, figure)
        ]

    def detailed(self) -> dict[str, SubsetResult]:
        """Each subset at the level that is shown in detail."""
        return {
            name: self.scores.details[name, self.scores.nearest_level(name)] for name in self.scores.levels
        }

    @property
    def where(self) -> str:
        """The words that say which level that is, if there are several."""
        if not self.scores.sweep:
            return ""
        level = self.scores.detailed_level
        nearest = "" if all(level in levels for levels in self.ladders()) else " or the nearest"
        return f" at severity {level:g}{nearest}"

    def when(self, *subsets: str) -> str:
        """The words that say which levels a mean over these subsets, or over all, takes in."""
        ladders = self.ladders(*subsets)
        if len(ladders) < 2:
            return severities_text(next(iter(ladders), ()))
        each = (f"{listed(names)} at {severities_named(levels)}" for levels, names in ladders.items())
        return f", each over its own levels ({'; '.join(each)})"

    def ladders(self, *subsets: str) -> dict[tuple[float, ...], list[str]]:
        """These subsets, or all, by the levels at which they were scored. Real sets have none."""
        found: dict[tuple[float, ...], list[str]] = {}
        for name in subsets or self.scores.levels:
            if levels := tuple(level for level in self.scores.levels[name] if level is not None):
                found.setdefault(levels, []).append(name)
        return found

    def conditions(self, subset: str, level: float | None) -> tuple[Condition, ...]:
        details = self.scores.details.get((subset, level))
        return details.info.conditions if details else ()

    def condition(self, subset: str, level: float | None) -> str:
        """The main one, such as '130 m of visibility'."""
        return "".join(own.phrase() for own in self.conditions(subset, level)[:1])

    def companions(self, subset: str) -> list[str]:
        """What else a subset's levels change, beside their main quantity."""
        others = (own for level in self.scores.levels[subset] for own in self.conditions(subset, level)[1:])
        return list(dict.fromkeys(own.quantity for own in others))

    def companions_note(self, subsets: list[str]) -> str:
        return " ".join(
            f"The levels of {name} also set {listed(others)}."
            for name in subsets
            if (others := self.companions(name))
        )

    @property
    def of_bravo(self) -> bool:
        """Whether BRAVO's own figures are of interest: its subsets are scored, or the server's protocol."""
        official = (name in OFFICIAL_SUBSETS and info.labelled for name, info in self.scores.infos.items())
        return self.scores.protocol == "sampled" or any(official)

    @property
    def bravo_holds(self) -> str:
        """The words that say which subsets BRAVO's means hold, if they leave any out."""
        held = self.scores.in_bravo_means
        return f" (of {listed(held)})" if len(held) < len(self.scores.levels) else ""

    @property
    def pixels(self) -> str:
        """Which ones the drops and curves rest on."""
        return (
            OWN_PIXELS if self.scores.pixels == OWN_PIXELS_COUNTED or not self.scores.sweep else COMMON_PIXELS
        )

    def label(self, figure: str) -> str:
        unofficial = TRAITS[figure].on_leaderboard and self.scores.unofficial
        return TRAITS[figure].label + (" (unofficial)" if unofficial else "")

    @property
    def scale_note(self) -> str:
        """How to read the figures, and whether they are official."""
        bootstrap = self.scores.table.bootstrap
        level = f", with {100 * bootstrap.level:g}% intervals over scenes" if bootstrap else ""
        unofficial = self.of_bravo and self.scores.unofficial
        return f"In percent{level}." + (" Unofficial: not a leaderboard score." if unofficial else "")

    @property
    def byline(self) -> str:
        """What was scored, and how to read the figures."""
        scores = self.scores
        real = sum(
            count for name, count in scores.frames.items() if scores.sweep and scores.levels[name] == [None]
        )
        frames = counted(sum(scores.frames.values()) - real, "frame")
        each = " at each level" if len(self.ladders()) < 2 else ", each at its subset's levels"
        levels = each * scores.sweep + (f", and {counted(real, 'photograph')}" if real else "")
        protocol = f", protocol {self.scores.protocol}" if self.scores.protocol != "all-pixels" else ""
        return f"{frames}{levels}{protocol}. {self.scale_note}"

    @property
    def sources(self) -> list[str]:
        """The recipes with their seeds, and each model's weights and preprocessing, where known."""
        recipes: dict[str, dict[str, None]] = {}
        for info in self.scores.infos.values():
            if info.recipe:
                recipes.setdefault(f"with seed {info.seed}, from release {info.release}", {})[info.recipe] = (
                    None
                )
        lines = [f"Recipe{'s' * (len(own) > 1)} {listed(list(own))} {how}." for how, own in recipes.items()]
        if mended := [name for name, info in self.scores.infos.items() if info.mended]:
            lines.append(f"Truth was mended by hand in the dataset of {listed(mended)}.")
        # A sweep has one for each level, which its table `levels` lists.
        if not self.scores.sweep and (ids := dataset_ids(self.scores)):
            lines.append(f"Dataset{'s' * (len(ids) > 1)} {listed(ids)}.")
        for name, record in self.scores.models.items():
            if description := record.inputs.get("description"):
                lines.append(
                    f"{'' if description.startswith(name) else f'{name}: '}{description.rstrip('.')}."
                )
        return lines
