"""The object that frames are added to, by a validation loop or by the file reader."""

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from corruptions.core.errors import InputError, suggestion
from corruptions.evaluation.answers import unpaired_answers
from corruptions.evaluation.counting.frames import FrameTally, PredictedFrame, number, tally_frame
from corruptions.evaluation.counting.pictures import picture_of
from corruptions.evaluation.counting.tally import Tally
from corruptions.evaluation.estimates import figure_estimates
from corruptions.evaluation.figures.bootstrap import Estimate, uncertainty
from corruptions.evaluation.figures.metrics import (
    METRICS_OF,
    Key,
    key_text,
    why_undefined,
)
from corruptions.evaluation.figures.traits import TRAITS, bounds_of
from corruptions.evaluation.options import DEFAULT_OPTIONS, Options
from corruptions.evaluation.reading.batches import batch_frames, batch_names
from corruptions.evaluation.results.details import SubsetResult, subset_result
from corruptions.evaluation.results.documents import Evaluation
from corruptions.evaluation.results.provenance import SubsetInfo, header_infos, index_reasons
from corruptions.formats.bravo import OFFICIAL_SUBSETS, Scoring
from corruptions.formats.manifest import Header

DEFAULT_SUBSET = "val"
Subsets = Header | Mapping[str, Scoring | SubsetInfo] | None

_HALVES = {"semantic": "semantics", "ood": "OOD"}
_FEW_LEVELS = 256  # As many as an 8-bit file can have.


def subset_infos(subsets: Subsets) -> dict[str, SubsetInfo]:
    if isinstance(subsets, Header):
        subsets = header_infos(subsets)
    if subsets is None:
        subsets = {DEFAULT_SUBSET: "semantic", **{s.name: s.scoring for s in OFFICIAL_SUBSETS.values()}}
    if not isinstance(subsets, Mapping):
        raise InputError(
            f"subsets is a {type(subsets).__name__}; map each name to 'semantic', 'ood' or 'both', as in "
            "{'fog': 'semantic'}"
        )
    infos = {n: s if isinstance(s, SubsetInfo) else SubsetInfo(scoring=s) for n, s in subsets.items()}
    for name, info in infos.items():
        if name in ("", "semantic", "ood"):
            raise InputError(
                f"A subset named {name!r} would share its keys with the overall means; rename it"
            )
        if info.scoring not in METRICS_OF:
            raise InputError(f"{name} has the scoring {info.scoring!r}; give 'semantic', 'ood' or 'both'")
    return infos


def scene_name(frame: PredictedFrame) -> str:
    """A name for an unnamed scene, the same in every process and for every model."""
    return hashlib.sha256(frame.labels.data).hexdigest()[:16]


class Scorer:
    """Scores frames from memory. It can be pickled, and neither order nor merging changes its result.

    >>> scorer = Scorer()
    >>> labels = np.array([[0, 0, 13, 255]])
    >>> scorer.update(np.array([[0, 13, 13, 2]]), np.array([[0.9, 0.4, 0.8, 0.5]]), labels)
    >>> scorer.compute().metrics["val_miou_valid"]
    0.5

    `subsets` maps names to 'semantic', 'ood' or 'both', or is a dataset's manifest. By default BRAVO's nine
    are known, and 'val'. Only those that receive frames appear in the result.
    """

    def __init__(self, subsets: Subsets = None, options: Options = DEFAULT_OPTIONS) -> None:
        self.infos = subset_infos(subsets)
        self.options = options
        self._tallies: dict[str, Tally] = {}
        self._named: set[tuple[str, str]] = set()

    def update(
        self,
        prediction: ArrayLike,
        confidence: ArrayLike | None,
        labels: ArrayLike,
        invalid: ArrayLike | None = None,
        *,
        subset: str | Sequence[str] = DEFAULT_SUBSET,
        scene: str | int | Sequence[str] | ArrayLike | None = None,
    ) -> None:
        """Add a frame of (rows, columns), or a batch of (frames, rows, columns) or a list of frames.

        The maps are those of `predicted_frame`, as arrays or as tensors on any device. `subset` and `scene`
        are one for all frames or one for each. Frames with the same `scene` are resampled together, and
        without one, so are frames with the same labels.
        """
        frames = batch_frames(prediction, confidence, labels, invalid)
        subsets = batch_names("subset", subset, len(frames))
        scenes = batch_names("scene", "" if scene is None else scene, len(frames))
        for name in subsets:  # So that a batch is added whole or not at all.
            self.scoring_of(name)
            self._tallies.get(name, Tally()).check_confidence(confidence is not None)
        for frame, name, own_scene in zip(frames, subsets, scenes, strict=True):
            self.add(frame, subset=name, scene=own_scene)

    def add(
        self,
        frame: PredictedFrame,
        *,
        subset: str = DEFAULT_SUBSET,
        key: str | None = None,
        scene: str | None = None,
    ) -> None:
        """Add a frame that may have objects and an image. A `key` names it, and is refused a second time."""
        scene = scene or key or scene_name(frame)
        scoring, grid = self.scoring_of(subset), self.options.uiou_thresholds
        self.check_new(subset, key)
        self.add_tally(
            subset, tally_frame(frame, key=key or scene, scene=scene, scoring=scoring, thresholds=grid)
        )
        self.remember(subset, key)
        self.offer_picture(subset, key or scene, frame)

    def remember(self, subset: str, key: str | None) -> None:
        if key is not None:
            self._named.add((subset, key))

    def check_new(self, subset: str, key: str | None) -> None:
        if (subset, key) in self._named:
            raise InputError(f"{key} is already scored in {subset}; add each frame once")

    def scoring_of(self, subset: str) -> Scoring:
        if subset not in self.infos:
            raise InputError(
                f"The subset {subset!r} is unknown; declare it, as in Scorer({{{subset!r}: 'semantic'}})"
                f"{suggestion(subset, self.infos)}"
            )
        return self.infos[subset].scoring

    def add_tally(self, subset: str, frame: FrameTally) -> None:
        """Add a frame that was counted elsewhere, such as in a worker."""
        self._tallies.setdefault(subset, Tally()).add(frame, grouped=self.options.bootstrap is not None)

    def offer_picture(self, subset: str, key: str, frame: PredictedFrame) -> None:
        """Keep a picture of a frame that has been added, if pictures are wanted and it is among the worst."""
        if self.options.pictures and key in self._tallies[subset].pictured_keys():
            self._tallies[subset].keep_pictures({key: picture_of(frame)})

    def check_mergeable(self, other: "Scorer") -> None:
        same_subsets = all(self.infos.get(name) == other.infos[name] for name in other._tallies)
        if other is self or other.options != self.options or not same_subsets:
            raise InputError("Only separate scorers with the same subsets and options can be merged")
        for subset, key in sorted(other._named):
            self.check_new(subset, key)
        for name in self._tallies.keys() & other._tallies.keys():
            self._tallies[name].check_confidence(other._tallies[name].has_confidence)

    def merge(self, other: "Scorer") -> "Scorer":
        """Add everything that `other` has seen, as from another process. `other` stays as it is."""
        self.check_mergeable(other)
        for name, tally in other._tallies.items():
            self._tallies.setdefault(name, Tally()).merge(tally)
        self._named |= other._named
        return self

    @property
    def tallies(self) -> dict[str, Tally]:
        """Those of the subsets that have frames: BRAVO's in their official order, then the others by name."""
        order = (*OFFICIAL_SUBSETS, *sorted(self._tallies))
        return {name: self._tallies[name] for name in order if name in self._tallies}

    @property
    def scoring(self) -> dict[str, Scoring]:
        return {name: self.infos[name].scoring for name in self.tallies}

    def estimates(self, *, true_classes: bool = False) -> dict[Key, Estimate]:
        """Every figure, with its resamples if the options ask for intervals."""
        if not self._tallies:
            raise InputError("There is nothing to score yet; call update first")
        return figure_estimates(self.tallies, self.scoring, self.options.bootstrap, true_classes=true_classes)

    def why_undefined(self, key: Key) -> str:
        if key[0]:
            return why_undefined(key[1], self._tallies[key[0]].total)
        for half in TRAITS[key[1]].joins:
            if not {half, "both"} & set(self.scoring.values()):
                return f"no subset is scored for {_HALVES[half]}"
        return "one of its terms is undefined"

    def compute(self, *, sampled: bool = False) -> Evaluation:
        """The result so far. More frames may follow."""
        figures = self.estimates()
        estimates = {key: estimate for key, estimate in figures.items() if key[1] in TRAITS}
        subsets = {name: subset_result(tally, self.infos[name]) for name, tally in self.tallies.items()}
        metrics: dict[str, object] = {}
        extras: dict[str, float | None] = {}
        for key, estimate in estimates.items():
            if TRAITS[key[1]].family == "extra":
                extras[key_text(key)] = number(estimate.value)
            else:
                metrics[key_text(key)] = number(estimate.value)
        metrics |= {f"{n}_iou_valid": [row.iou for row in s.classes] for n, s in subsets.items() if s.classes}
        spread = uncertainty(estimates, self.options.bootstrap, bounds_of)
        frames = {name: subset.frames for name, subset in subsets.items()}
        return Evaluation(
            protocol="sampled" if sampled else "all-pixels",
            metrics=metrics,
            intervals={key_text(key): interval for key, interval in spread.intervals.items()},
            bootstrap=self.options.bootstrap,
            undefined={key_text(k): self.why_undefined(k) for k, e in estimates.items() if np.isnan(e.value)},
            unofficial=index_reasons(self.infos, frames, sampled),
            notes=_notes(subsets) + spread.notes,
            extra_metrics=extras,
            uiou_thresholds=self.options.uiou_thresholds,
            dataset_ids=sorted({s.info.dataset_id for s in subsets.values() if s.info.dataset_id}),
            subsets=subsets,
            answers=unpaired_answers(self.tallies, figures, self.options.bootstrap),
            estimates=estimates,
        )


def _notes(subsets: Mapping[str, SubsetResult]) -> list[str]:
    findings = {
        "There are no confidences, so only mIoU is scored": [
            name for name, s in subsets.items() if not s.confidence_levels and s.valid_pixels
        ],
        "The confidences have few distinct levels, which makes the curves coarse": [
            f"{name} has {s.confidence_levels}"
            for name, s in subsets.items()
            if 0 < s.confidence_levels <= _FEW_LEVELS
        ],
        "Predictions of no class (19 or 255) count as wrong": [
            f"{name} has {100 * s.no_class_pixels / s.valid_pixels:.2g}%"
            for name, s in subsets.items()
            if s.no_class_pixels and s.classes
        ],
    }
    return [f"{finding}: {', '.join(names)}." for finding, names in findings.items() if names]
