"""Everything that a benchmark has counted of one model, and by which it knows the model and frames again."""

import copy
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from corruptions.core.arrays import U8, U16
from corruptions.evaluation.figures.levels import clean_figures
from corruptions.evaluation.options import Bootstrap
from corruptions.evaluation.provenance import images_digest
from corruptions.evaluation.results.notes import explain_missing_confidences, senseless_warnings
from corruptions.evaluation.results.scores import NEAR_CHANCE_MIOU, Scores
from corruptions.evaluation.scorer import Scorer

CLEAN_SCENES = ""  # The subset under which the digests and probes of clean scenes are kept.


@dataclass(frozen=True, eq=False)
class Probe:
    """A sample of the prediction for one picture."""

    subset: str
    key: str  # Of a frame, or the id of a clean scene.
    severity: float | None
    classes: U8
    confidence: U16 | None


@dataclass(eq=False)
class ModelRun:
    """One model in a benchmark, on any subsets. Its result follows from this alone."""

    name: str
    scorer: Scorer
    settings: dict[str, Any] = field(default_factory=dict)
    planned: dict[str, int] = field(default_factory=dict)  # Each subset's frames, which have all its levels.
    swept: set[str] = field(default_factory=set)  # The subsets of which several levels were asked for.
    # By subset and picture, the digests of the picture and of its truth.
    digests: dict[str, dict[str, tuple[str, str]]] = field(default_factory=dict)
    probes: list[Probe] = field(default_factory=list)
    sizes: set[tuple[int, int]] = field(default_factory=set)  # The rows and columns of its clean scenes.
    release_020: bool = False  # Such a run opens, but takes no further frames.

    def lacking(self) -> int:
        """How many of its planned frames are still to do."""
        return sum(self.planned.values()) - len(self.scorer.keys)

    def done(self) -> Counter[str]:
        """How many frames of each subset it has."""
        return Counter(subset for subset, _ in self.scorer.keys)

    def finished(self) -> set[str]:
        """The subsets that lack none."""
        done = self.done()
        return {subset for subset, frames in self.planned.items() if done[subset] >= frames}

    def chance_warning(self) -> str | None:
        """What to check, if the model is no better on the clean scenes than a broken one would be."""
        clean = {frame for tally in self.scorer.tallies.values() for frame in tally.records.clean_frames}
        miou = clean_figures(clean, None)["miou_present", ""].value if clean else np.nan
        if not miou < NEAR_CHANCE_MIOU:
            return None
        return (
            f"{self.name} is near chance on the clean scenes, with an mIoU of {100 * miou:.1f}%, so its "
            f"scores say little. Likely causes: {self._causes_of_chance()}."
        )

    def _causes_of_chance(self) -> str:
        first = "another --preprocess" if self.settings.get("preprocess") else "another normalisation"
        return (
            f"it wants {first}, BGR or another --height; its classes are not Cityscapes' train ids with void "
            "last; or its weights are not loaded"
        )

    def scores(self, bootstrap: Bootstrap | None, subsets: Collection[str] | None = None) -> Scores:
        """Its table of results with this `bootstrap`, on these `subsets` or all."""
        subsets = self.planned if subsets is None else subsets
        scorer = copy.copy(self.scorer)
        scorer.options = replace(scorer.options, bootstrap=bootstrap)
        scorer.tallies = {place: tally for place, tally in scorer.tallies.items() if place[0] in subsets}
        scorer.sweep = not self.swept.isdisjoint(subsets)
        scores = scorer.scores(self.name)
        record = scores.models[self.name]
        images = (image for subset in subsets for image, _ in self.digests.get(subset, {}).values())
        record.inputs = {"name": self.name, **self.settings, "images_digest": images_digest(images)}
        on_clean = self.chance_warning()
        record.warnings += [on_clean] if on_clean else senseless_warnings(scores, self._causes_of_chance())
        explain_missing_confidences(record)
        if left_out := sorted(self.planned.keys() - subsets):
            record.notes.append(f"Left out, since not every model has finished them: {', '.join(left_out)}.")
        return scores


def most_planned(runs: Collection[ModelRun]) -> dict[str, int]:
    """For each subset of any of these runs, the most frames that one is to have."""
    subsets = sorted({subset for run in runs for subset in run.planned})
    return {subset: max(run.planned.get(subset, 0) for run in runs) for subset in subsets}
