"""The one scorer. A validation loop, the file reader and `benchmark` all add their frames to it."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from numpy.typing import ArrayLike

from corruptions.core.errors import InputError, suggestion
from corruptions.evaluation.counting.frames import PredictedFrame
from corruptions.evaluation.counting.pictures import picture_of
from corruptions.evaluation.counting.step import FrameTally, tally_frame
from corruptions.evaluation.counting.tally import Tally
from corruptions.evaluation.figures.bootstrap import Resampler
from corruptions.evaluation.figures.levels import clean_figures, level_figures
from corruptions.evaluation.figures.objects import confidence_limit, distance_figures, outcomes
from corruptions.evaluation.options import DEFAULT_OPTIONS, Options
from corruptions.evaluation.provenance import SubsetInfo, header_infos, index_reasons
from corruptions.evaluation.reading.batches import batch_frames, batch_names
from corruptions.evaluation.results.details import subset_details
from corruptions.evaluation.results.documents import Result
from corruptions.evaluation.results.layouts import result_of
from corruptions.evaluation.results.notes import COUNTED_BY_EARLIER_RULES, scoring_notes
from corruptions.evaluation.results.scores import COMMON_PIXELS, UNNAMED, ModelRecord, Place, Scores
from corruptions.evaluation.results.table import ALL, POOLED, Table
from corruptions.evaluation.road_users.close_ups import gravest_loss, with_panels
from corruptions.formats.bravo import OFFICIAL_SUBSETS, Scoring
from corruptions.formats.manifest import Header

DEFAULT_SUBSET = "val"
Subsets = Header | Mapping[str, Scoring | SubsetInfo] | None
Names = str | int | Sequence[str] | ArrayLike | None
Frames = Mapping[float | None, PredictedFrame]  # One frame at each of its subset's levels.


def _subset_infos(subsets: Subsets) -> dict[str, SubsetInfo]:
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
        if info.scoring not in ("semantic", "ood", "both"):
            raise InputError(f"{name} has the scoring {info.scoring!r}; give 'semantic', 'ood' or 'both'")
    return {name: info.named(name) for name, info in infos.items()}


@dataclass(frozen=True)
class Counted:
    """One frame's tally at each of its subset's levels. It can be made in a worker."""

    subset: str
    key: str | None
    levels: dict[float | None, FrameTally]


class Scorer:
    """Scores frames from memory. It can be pickled, and neither order nor merging changes its result.

    >>> scorer = Scorer()
    >>> labels = np.array([[0, 0, 13, 255]])
    >>> scorer.update(np.array([[0, 13, 13, 2]]), np.array([[0.9, 0.4, 0.8, 0.5]]), labels)
    >>> scorer.compute().metrics["val_miou_valid"]
    0.5

    `subsets` maps names to 'semantic', 'ood' or 'both', or is a dataset's manifest. By default BRAVO's nine
    are known, and 'val'. Only those that receive frames appear in the result. `options` say how intervals are
    drawn. Whatever is refused leaves the scorer as it was.
    """

    def __init__(self, subsets: Subsets = None, options: Options = DEFAULT_OPTIONS) -> None:
        self.options = options
        self.sweep = False  # Whether the result has curves, and not one level beside its clean frames.
        self.infos: dict[str, dict[float | None, SubsetInfo]] = {}
        self.tallies: dict[Place, Tally] = {}
        self.keys: set[tuple[str, str]] = set()  # The subset and key of each frame that has a key.
        self.declare(subsets)

    def declare(self, subsets: Subsets, severity: float | None = None) -> None:
        """Make `subsets` known at this `severity`, or else at the one that they state, if they state one."""
        for name, info in _subset_infos(subsets).items():
            info = info if severity is None else replace(info, severity=float(severity))
            self.infos.setdefault(name, {})[info.severity] = info

    def levels_of(self, subset: str) -> dict[float | None, SubsetInfo]:
        if subset not in self.infos:
            raise InputError(
                f"The subset {subset!r} is unknown; declare it, as in Scorer({{{subset!r}: 'semantic'}})"
                f"{suggestion(subset, self.infos)}"
            )
        return self.infos[subset]

    def update(
        self,
        prediction: ArrayLike,
        confidence: ArrayLike | None,
        labels: ArrayLike,
        invalid: ArrayLike | None = None,
        *,
        subset: str | Sequence[str] = DEFAULT_SUBSET,
        scene: Names = None,
    ) -> None:
        """Add a frame of (rows, columns), or a batch of (frames, rows, columns) or a list of frames.

        `prediction` and `labels` are train ids. `confidence` is floats from 0 to 1, uint16 or uint8 levels,
        or None. `invalid` is set wherever it is not zero. All are arrays, or tensors on any device. `subset`
        and `scene` are one for all frames or one for each. Frames with the same `scene` are resampled
        together, and without one, so are frames with the same labels.
        """
        self._add_batch(batch_frames(prediction, confidence, labels, invalid), subset, scene)

    def _add_batch(self, batch: Sequence[PredictedFrame | Frames], subset: Names, scene: Names) -> None:
        subsets = batch_names("subset", subset, len(batch))
        scenes = batch_names("scene", "" if scene is None else scene, len(batch))
        batch = [self._by_level(frames, name) for frames, name in zip(batch, subsets, strict=True)]
        self.add_counted(*map(self.count, batch, subsets, [None] * len(batch), scenes))

    def add(
        self,
        frames: PredictedFrame | Frames,
        *,
        subset: str = DEFAULT_SUBSET,
        key: str | None = None,
        scene: str | None = None,
    ) -> None:
        """Add a checked frame, which may have objects and an image, or a mapping from its levels to such.

        A `key` names it in its `subset`, and is refused a second time. `scene` is as in `update`.
        """
        self.add_counted(self.count(self._by_level(frames, subset), subset, key, scene))

    def _by_level(self, frames: PredictedFrame | Frames, subset: str) -> Frames:
        levels = self.levels_of(subset)
        if isinstance(frames, PredictedFrame):
            frames = {next(iter(levels)): frames}
        if frames.keys() != levels.keys():
            given, wanted = (sorted(own, key=lambda level: level or 0) for own in (frames, levels))
            raise InputError(f"The frame has the severities {given}; give {wanted}")
        return frames

    def count(self, frames: Frames, subset: str, key: str | None, scene: str | None) -> Counted:
        """Count a frame without adding it."""
        lowest = frames[min(frames, key=lambda level: level or 0)]
        # An unnamed scene gets a name that is the same in every process and for every model.
        scene = scene or key or hashlib.sha256(lowest.labels.data).hexdigest()[:16]
        levels = {
            level: self.count_level(frames[level], frames.get(0), (subset, level), key or scene, scene)
            for level in self.levels_of(subset)
        }
        return Counted(subset, key, levels)

    def count_level(
        self, frame: PredictedFrame, clean: PredictedFrame | None, place: Place, key: str, scene: str
    ) -> FrameTally:
        """Count one level of a frame, and draw what a report may show of it. Its maps can then be let go."""
        subset, level = place
        info, total = self.infos[subset][level], self.tallies.get(place, Tally())
        tally = tally_frame(frame, clean, key=key, scene=scene, info=info, options=self.options)
        if level in self._pictured_levels(subset) and key in total.pictured_keys(tally):
            tally.picture = picture_of(frame, clean)
        before = clean.image if clean and self.options.pictures else None
        if tally.road_users and frame.census and before is not None and frame.image is not None:
            loss = gravest_loss(tally.road_users.users, key=key, scene=scene)
            if loss and total.road_users.among_gravest(loss):
                tally.close_up = with_panels(
                    loss, frame.census, clean=before, image=frame.image, prediction=frame.prediction
                )
        return tally

    def _check(self, keys: Iterable[tuple[str, str]], confident: Iterable[tuple[Place, bool | None]]) -> None:
        """Refuse frames that are scored already, and those that have confidences where others have none."""
        for subset, key in sorted(self.keys.intersection(keys))[:1]:
            raise InputError(f"{key} is already scored in {subset}; add each frame once")
        known: dict[Place, bool | None] = {}
        for place, has_confidence in confident:
            earlier = self.tallies[place].records.has_confidence if place in self.tallies else has_confidence
            if known.setdefault(place, earlier) != has_confidence:
                raise InputError("Some frames of a subset have confidences and others none; give all or none")

    def add_counted(self, *frames: Counted) -> None:
        """Add all of these `frames`, or none."""
        keys = {(own.subset, own.key) for own in frames if own.key is not None}
        tallies = [((own.subset, level), tally) for own in frames for level, tally in own.levels.items()]
        self._check(keys, ((place, tally.has_confidence) for place, tally in tallies))
        for place, tally in tallies:
            self.tallies.setdefault(place, Tally()).add(tally)
        self.keys |= keys

    def _pictured_levels(self, subset: str) -> list[float | None]:
        levels = list(self.levels_of(subset)) if self.options.pictures else []
        return [level for level in levels if level != 0 or levels == [0]]

    def wanted_pictures(self, subset: str) -> dict[float | None, set[str]]:
        """By level, the keys of the worst frames so far that lack their picture, if pictures are kept."""
        tallies = {level: self.tallies[subset, level] for level in self._pictured_levels(subset)}
        return {level: own.pictured_keys() - own.records.pictures.keys() for level, own in tallies.items()}

    def merge(self, other: "Scorer") -> "Scorer":
        """Add everything that `other` has seen, as from another process, and return this scorer."""
        same_subsets = all(self.infos.get(subset) == other.infos[subset] for subset, _ in other.tallies)
        if other is self or other.options != self.options or not same_subsets:
            raise InputError(
                "Only separate scorers with the same subsets, severities and options can be merged"
            )
        self._check(other.keys, ((place, own.records.has_confidence) for place, own in other.tallies.items()))
        for place, tally in other.tallies.items():
            self.tallies.setdefault(place, Tally()).merge(tally)
        self.keys |= other.keys
        return self

    def _places(self) -> list[Place]:
        """Those with frames: BRAVO's subsets in their own order, the others by name, and real sets last."""
        official = list(OFFICIAL_SUBSETS)

        def order(place: Place) -> tuple[bool, int, str, float]:
            subset, level = place
            rank = official.index(subset) if subset in official else len(official)
            return level is None and self.sweep, rank, subset, level or 0

        return sorted(self.tallies, key=order)

    def scores(self, name: str = UNNAMED, *, sampled: bool = False) -> Scores:
        """The table of results so far, for a model of this `name`. `sampled` marks the server's protocol."""
        if not self.tallies:
            raise InputError("There is nothing to score yet; call update first")
        table, details = Table(self.options.bootstrap), {}
        for subset, level in self._places():
            tally, info = self.tallies[subset, level], self.infos[subset][level]
            table.add(name, subset, level, level_figures(tally, info, table.bootstrap))
            details[subset, level] = subset_details(tally, info)
        record = ModelRecord(details=details)
        scores = Scores(
            table=table,
            models={name: record},
            protocol="sampled" if sampled else "all-pixels",
            sweep=self.sweep,
            uiou_thresholds=self.options.uiou_thresholds,
        )
        if any(tally.common for tally in self.tallies.values()):
            scores.pixels, scores.earlier_rules = COMMON_PIXELS, True
            record.warnings.append(COUNTED_BY_EARLIER_RULES)
        self._add_pooled(scores.summarised())
        scores.unofficial = index_reasons(scores.infos, scores.frames, sampled)
        record.notes += scoring_notes(scores)
        return scores

    def _add_pooled(self, scores: Scores) -> None:
        """What needs the frames of several tallies: distances, and the clean mIoU of all scenes."""
        table = scores.table
        for subset, levels in scores.levels.items():
            tallies = [self.tallies[subset, level] for level in levels]
            known = [
                o
                for t in tallies
                if t.records.sightings
                for o in outcomes(t.records.sightings, confidence_limit(t))
            ]
            resampler = Resampler(tallies[0].records.scenes, table.bootstrap)
            table.add(scores.model, subset, POOLED, distance_figures(known, resampler))
        at_0 = [self.tallies[subset, 0] for subset in scores.averaged if (subset, 0) in self.tallies]
        if frames := {frame for tally in at_0 for frame in tally.records.clean_frames}:
            clean = clean_figures(frames, table.bootstrap)
            table.add(scores.model, ALL, 0.0, clean)
            if table.has(scores.model, ALL, 0, "miou_whole"):
                table.add(scores.model, ALL, 0.0, {("miou_whole", ""): clean["miou_present", ""]})

    def compute(self, *, sampled: bool = False) -> Result:
        """The result so far, which `sampled` marks as of the server's protocol. More frames may follow."""
        return result_of(self.scores(sampled=sampled))


class SweepScorer(Scorer):
    """The `Scorer` for frames that arrive with all their levels.

    `levels` maps each severity to what `Scorer` takes as `subsets`, such as that level's manifest. Plain
    severities will do for the default subsets. With severity 0, the result has drops. `options` are
    `Scorer`'s.
    """

    def __init__(
        self, levels: Mapping[float, Subsets] | Iterable[float], options: Options = DEFAULT_OPTIONS
    ) -> None:
        super().__init__({}, options)
        levels = levels if isinstance(levels, Mapping) else dict.fromkeys(map(float, levels))
        if len(levels) < 2 or not all(0 <= severity < float("inf") for severity in levels):
            raise InputError("A sweep needs two or more severities of 0 or more")
        self.sweep = True
        for severity in sorted(levels):
            self.declare(levels[severity], severity)

    def update(  # type: ignore[override]
        self,
        levels: Mapping[float, Sequence[ArrayLike | None]],
        *,
        subset: str | Sequence[str] = DEFAULT_SUBSET,
        scene: Names = None,
    ) -> None:
        """Add a frame or a batch. `levels` maps each severity to the three or four maps of `Scorer.update`.

        `subset` and `scene` are as there.
        """
        if not isinstance(levels, Mapping) or not all(
            isinstance(maps, tuple | list) and len(maps) in (3, 4) for maps in levels.values()
        ):
            raise InputError("Map each severity to (prediction, confidence, labels), or to those and invalid")
        batches = {float(severity): batch_frames(*maps) for severity, maps in levels.items()}
        if len(set(map(len, batches.values()))) != 1:
            raise InputError("Give the same number of frames at every severity")
        batch = [dict(zip(batches, frames, strict=True)) for frames in zip(*batches.values(), strict=True)]
        self._add_batch(batch, subset, scene)  # type: ignore[arg-type]
