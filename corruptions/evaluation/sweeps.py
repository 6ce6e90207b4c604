"""Scores against severity.

A corruption's mask grows with its severity, so BRAVO's figures at two levels rest on different pixels:
masking the road lowers mIoU even for a model that never saw the corruption. The curves here use only the
pixels that are valid, with one label, at every level, and only the classes that those pixels have.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from corruptions.core.arrays import U8, Mask
from corruptions.core.classes import VOID
from corruptions.core.errors import InputError
from corruptions.evaluation.answers import paired_answers
from corruptions.evaluation.counting.frames import (
    FrameTally,
    PredictedFrame,
    count_frame,
    number,
    tally_frame,
)
from corruptions.evaluation.figures.bootstrap import Estimate, Interval, Measure, mean_estimate, uncertainty
from corruptions.evaluation.figures.curves import ratio
from corruptions.evaluation.figures.metrics import SEMANTIC, Key, key_text
from corruptions.evaluation.figures.traits import TRAITS, bounds_of
from corruptions.evaluation.options import DEFAULT_OPTIONS, Options
from corruptions.evaluation.reading.batches import batch_frames, batch_names
from corruptions.evaluation.results.documents import Evaluation, ModelResult
from corruptions.evaluation.scorer import DEFAULT_SUBSET, Scorer, Subsets, scene_name
from corruptions.formats.bravo import Scoring

DEFAULT_SEVERITY = 3  # The official look.
_NO_UIOU = (0.0,)  # UIoU is about masked pixels, which the curves leave out.

# A figure's subset and name, then 'at_<severity>', 'mpc' or 'rpc'.
SweepKey = tuple[str, str, str]


def _at(severity: float) -> str:
    return f"at_{severity:g}"


def common_pixels(truths: Sequence[tuple[U8, Mask]]) -> Mask:
    """Where one frame is valid, with the same label, at every level of these (labels, invalid) pairs."""
    first = truths[0][0]
    common = first != VOID
    for labels, invalid in truths:
        if labels.shape != first.shape:
            raise InputError("A frame's levels differ in size; score one sweep at a time")
        common &= (labels == first) & ~invalid
    return common


def tally_level(
    frame: PredictedFrame,
    common: Mask,
    *,
    key: str,
    scene: str,
    scoring: Scoring,
    thresholds: tuple[float, ...],
) -> tuple[FrameTally, FrameTally]:
    """One level's tally as BRAVO counts it, and on the common pixels.

    The second keeps the level's own invalid pixels, which are the positives of the OOD curves.
    """
    official = tally_frame(frame, key=key, scene=scene, scoring=scoring, thresholds=thresholds)
    labels = np.where(common | frame.invalid, frame.labels, np.uint8(VOID))
    counts = count_frame(replace(frame, labels=labels), _NO_UIOU)
    return official, replace(official, counts=replace(counts, objects=official.counts.objects), objects=())


@dataclass(frozen=True)
class SeverityCurve:
    """One figure on the common pixels, at each of the sweep's severities."""

    subset: str  # Empty for a figure over all subsets.
    metric: str
    values: list[float | None]
    intervals: list[Interval | None]

    @property
    def measures(self) -> list[Measure]:
        return list(map(Measure, self.values, self.intervals))


@dataclass(kw_only=True)
class SweepEvaluation(ModelResult):
    """One model on a sweep. `metrics` has `<figure>_mpc` and `<figure>_rpc`, on the common pixels.

    mPC is a figure's mean over the severities above 0, and rPC is that divided by its value at 0.
    """

    kind = "sweep"

    severities: list[float]
    curves: dict[str, SeverityCurve]
    common_share: dict[str, float | None]  # Of each subset's valid pixels at the lowest severity.
    levels: dict[float, Evaluation]  # BRAVO's figures, each on that level's own valid pixels.

    @property
    def detailed_severity(self) -> float:
        return detailed_severity(self.severities)

    def paired_level(self) -> Evaluation:
        """Of a sweep of the clean frames and one severity, that severity's result with the paired answers."""
        return replace(self.levels[self.detailed_severity], answers=self.answers)

    def measures(self) -> dict[SweepKey, Measure]:
        found = {}
        for curve in self.curves.values():
            for severity, measure in zip(self.severities, curve.measures, strict=True):
                found[curve.subset, curve.metric, _at(severity)] = measure
            for key in ((curve.subset, curve.metric, summary) for summary in ("mpc", "rpc")):
                if (name := key_text(key)) in self.metrics:
                    found[key] = Measure(self.metrics[name], self.intervals.get(name))
        return found

    def ranked_keys(self) -> list[SweepKey]:
        keys = [(s, name, "mpc") for name in ("miou_valid", "objects_found") for s in self.common_share]
        if "miou_valid" not in self.curves:
            return [("", "ood_hmean", "mpc"), *keys]
        return [*(("", "miou_valid", summary) for summary in ("mpc", _at(0), "rpc")), *keys]


def detailed_severity(severities: Sequence[float]) -> float:
    """The level that a report shows in detail: the one nearest to the official look."""
    return min((s for s in severities if s > 0), key=lambda s: (abs(s - DEFAULT_SEVERITY), -s))


class SweepScorer:
    """Scores a sweep from memory: like `Scorer`, but each frame arrives with all its levels.

    `levels` maps each severity to what `Scorer` takes as `subsets`, such as that level's manifest header.
    Plain severities will do for the default subsets. With severity 0, the result has paired drops.
    """

    def __init__(
        self, levels: Mapping[float, Subsets] | Iterable[float], options: Options = DEFAULT_OPTIONS
    ) -> None:
        levels = levels if isinstance(levels, Mapping) else dict.fromkeys(map(float, levels))
        self.severities = sorted(map(float, levels))
        if len(levels) < 2 or not all(0 <= severity < float("inf") for severity in levels):
            raise InputError("A sweep needs two or more severities of 0 or more")
        self.options = options
        shown = detailed_severity(self.severities)
        self.levels = {
            s: Scorer(levels[s], replace(options, pictures=options.pictures and s == shown))
            for s in self.severities
        }
        plain = replace(options, pictures=False, uiou_thresholds=_NO_UIOU)
        self._common = {severity: Scorer(levels[severity], plain) for severity in self.severities}

    def update(
        self,
        levels: Mapping[float, Sequence[ArrayLike | None]],
        *,
        subset: str | Sequence[str] = DEFAULT_SUBSET,
        scene: str | int | Sequence[str] | ArrayLike | None = None,
    ) -> None:
        """Add a frame or a batch. Each severity maps to the three or four maps of `Scorer.update`."""
        if not isinstance(levels, Mapping) or not all(
            isinstance(maps, tuple | list) and len(maps) in (3, 4) for maps in levels.values()
        ):
            raise InputError("Map each severity to (prediction, confidence, labels), or to those and invalid")
        batches = {float(severity): batch_frames(*maps) for severity, maps in levels.items()}
        if len(counts := set(map(len, batches.values()))) != 1:
            raise InputError("Give the same number of frames at every severity")
        count = counts.pop()
        subsets, scenes = (
            batch_names("subset", subset, count),
            batch_names("scene", "" if scene is None else scene, count),
        )
        for name in subsets:
            self.levels[self.severities[0]].scoring_of(name)
        for n, (name, own_scene) in enumerate(zip(subsets, scenes, strict=True)):
            self.add({s: frames[n] for s, frames in batches.items()}, subset=name, scene=own_scene)

    def add(
        self,
        frames: Mapping[float, PredictedFrame],
        *,
        subset: str,
        key: str | None = None,
        scene: str | None = None,
    ) -> None:
        """Add one frame at every severity. `key` and `scene` are as in `Scorer.add`."""
        if sorted(frames) != self.severities:
            raise InputError(f"The frame has the severities {sorted(frames)}; give {self.severities}")
        first = self.levels[self.severities[0]]
        first.check_new(subset, key)
        scene = scene or key or scene_name(frames[self.severities[0]])
        common = common_pixels([(frame.labels, frame.invalid) for frame in frames.values()])
        grid, name = self.options.uiou_thresholds, key or scene
        tallies = {
            s: tally_level(
                frame,
                common,
                key=name,
                scene=scene,
                scoring=self.levels[s].scoring_of(subset),
                thresholds=grid,
            )
            for s, frame in frames.items()
        }
        self.add_tallies(subset, tallies)
        first.remember(subset, key)
        for severity, frame in frames.items():
            self.levels[severity].offer_picture(subset, name, frame)

    def add_tallies(self, subset: str, tallies: Mapping[float, tuple[FrameTally, FrameTally]]) -> None:
        """Add a frame that `tally_level` counted elsewhere."""
        for severity, (official, common) in tallies.items():
            self.levels[severity].add_tally(subset, official)
            self._common[severity].add_tally(subset, common)

    def merge(self, other: "SweepScorer") -> "SweepScorer":
        """Add everything that `other` has seen."""
        if other.severities != self.severities:
            raise InputError("Only scorers with the same severities can be merged")
        for severity in self.severities:
            self.levels[severity].check_mergeable(other.levels[severity])
        for severity in self.severities:
            self.levels[severity].merge(other.levels[severity])
            self._common[severity].merge(other._common[severity])
        return self

    def _curve_estimates(self, severity: float) -> dict[Key, Estimate]:
        """One level's figures on the common pixels, with each semantic one's plain mean over the subsets."""
        figures = self._common[severity].estimates(true_classes=True)
        for name in SEMANTIC:
            if terms := [estimate for key, estimate in figures.items() if key[0] and key[1] == name]:
                figures["", name] = mean_estimate(terms)
        return figures

    def _why_undefined(self, key: SweepKey, estimates: Mapping[SweepKey, Estimate]) -> str:
        if key[2] == "rpc" and not np.isnan(estimates[key[0], key[1], "mpc"].value):
            if self.severities[0] > 0:
                return "the sweep has no severity 0"
            return "the figure is 0 or undefined at severity 0"
        gap = next(s for s in self.severities if s > 0 and np.isnan(estimates[key[0], key[1], _at(s)].value))
        return f"on the common pixels at severity {gap:g}, {self._common[gap].why_undefined(key[:2])}"

    def compute(self) -> SweepEvaluation:
        """The result so far. Every level is resampled with the same draws, since all have the same scenes."""
        by_level = {severity: self._curve_estimates(severity) for severity in self.severities}
        figures = [key for key in by_level[self.severities[0]] if key[1] in TRAITS and TRAITS[key[1]].swept]
        estimates: dict[SweepKey, Estimate] = {}
        for key in figures:
            estimates |= {(*key, _at(severity)): own[key] for severity, own in by_level.items()}
            mpc = estimates[*key, "mpc"] = mean_estimate([own[key] for s, own in by_level.items() if s > 0])
            clean = by_level[0][key] if 0 in by_level else replace(mpc, value=np.nan)
            if TRAITS[key[1]].family != "extra":
                estimates[*key, "rpc"] = mpc / clean
        spread = uncertainty(estimates, self.options.bootstrap, bounds_of)
        summary = {key: estimate for key, estimate in estimates.items() if key[2] in ("mpc", "rpc")}
        levels = {severity: scorer.compute() for severity, scorer in self.levels.items()}
        lowest, detailed = self.severities[0], detailed_severity(self.severities)
        shown = levels[detailed]
        answers = shown.answers
        if answers and lowest == 0:
            tallies = self._common[detailed].tallies
            answers = paired_answers(tallies, by_level, answers.saturation, self.options.bootstrap)
        return SweepEvaluation(
            protocol=shown.protocol,
            metrics={key_text(key): number(estimate.value) for key, estimate in summary.items()},
            intervals={
                key_text(key): interval for key, interval in spread.intervals.items() if key in summary
            },
            bootstrap=self.options.bootstrap,
            undefined={
                key_text(k): self._why_undefined(k, estimates)
                for k, e in summary.items()
                if np.isnan(e.value)
            },
            unofficial=list(shown.unofficial),
            notes=list(dict.fromkeys(shown.notes + spread.notes)),
            severities=self.severities,
            curves={
                key_text(key): SeverityCurve(
                    *key,
                    values=[number(own[key].value) for own in by_level.values()],
                    intervals=[spread.intervals.get((*key, _at(s))) for s in self.severities],
                )
                for key in figures
            },
            common_share={
                name: number(ratio(tally.total.confusion[0].sum(), levels[lowest].subsets[name].valid_pixels))
                for name, tally in self._common[lowest].tallies.items()
            },
            levels=levels,
            answers=answers,
            estimates=estimates,
        )
