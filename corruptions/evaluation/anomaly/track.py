"""One track, in two passes: the pixel curves give the thresholds that components and objects need."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from corruptions.core.arrays import F64, I64, Mask
from corruptions.core.classes import VOID
from corruptions.core.errors import InputError
from corruptions.core.parallel import FRAMES_WORTH_PROCESSES, no_progress, worker_count
from corruptions.evaluation.anomaly.components import (
    EXACT_TAUS,
    TOOLKIT_TAUS,
    SizeLimits,
    component_figures,
    find_components,
)
from corruptions.evaluation.anomaly.files import MapReader, ScoredMap
from corruptions.evaluation.anomaly.pooling import ScorePool, SortedScores
from corruptions.evaluation.counting.groups import SceneGroups
from corruptions.evaluation.counting.objects import (
    Category,
    Sighting,
    alarm_limit,
    categories,
    category_order,
    sight,
    size_name,
    unknown_regions,
    with_classes,
)
from corruptions.evaluation.counting.pictures import Picture
from corruptions.evaluation.counting.step import FrameScore
from corruptions.evaluation.counting.tally import Records, Tally
from corruptions.evaluation.figures.bootstrap import Estimate, Resampler, number
from corruptions.evaluation.figures.objects import object_figures
from corruptions.evaluation.figures.roc import Roc
from corruptions.evaluation.figures.traits import CLEAN, Figures
from corruptions.evaluation.options import Options
from corruptions.evaluation.provenance import SubsetInfo
from corruptions.evaluation.reading.files import frame_objects, optional_image
from corruptions.evaluation.results.details import ComponentRow, SubsetResult, frame_details
from corruptions.evaluation.running import Run

_NO_LIMITS = (
    "nothing shows this set to be one of SMIYC's tracks; give --size-limits 500 100 for large anomalies, "
    "or 50 10 for obstacles, or state size_limits in its layout"
)
COUNTS = ("tp_", "fn_", "fp_")  # The figures that are no shares.
# One process merges their scores. More would only wait, with a frame each in its memory.
_POOLING_WORKERS = 3
_SHADED_SHARES = np.array([0.02, 0.999])  # A picture's shades span these quantiles of the track's scores.


class _Components(NamedTuple):
    """One frame's."""

    counts: I64
    sious: list[tuple[Category, float]]  # Of each true component, in each of its categories.
    true_px: list[int]


def _no_components() -> _Components:
    return _Components(np.zeros((2, 2 + len(EXACT_TAUS)), np.int64), [], [])


def _frame_scores(frame: ScoredMap, toolkit: bool) -> SortedScores | ScorePool:
    scores = SortedScores.of(frame.scores[frame.anomalous], frame.scores[~(frame.anomalous | frame.void)])
    return scores.pool().binned_like_toolkit() if toolkit else scores


def _first_pass(reader: MapReader) -> tuple[SortedScores | ScorePool, FrameScore, bool]:
    frame = reader.read()
    scores = _frame_scores(frame, reader.float16)
    auprc = scores.roc().auprc() if isinstance(scores, ScorePool) else scores.auprc()
    return scores, FrameScore(reader.truth.key, None, number(auprc)), frame.resized


def _predicted(frame: ScoredMap, threshold: float, toolkit: bool) -> Mask:
    """The toolkit tunes its threshold with 'at least', but applies it with 'more than', in float16."""
    if toolkit:
        with np.errstate(over="ignore"):
            return frame.scores > np.float32(np.float16(threshold))
    return np.greater_equal(frame.scores, threshold, signature="dd->?")


def _sightings(frame: ScoredMap, reader: MapReader, info: SubsetInfo) -> list[Sighting]:
    labels, invalid, object_map = frame.truth
    tags = frame_objects(reader.truth) if reader.truth.kind == "object" else ()
    if not (
        regions := unknown_regions(labels, invalid, tags, object_map, one_object=info.mask_is_one_object)
    ):
        return []
    clean = reader.clean.read().scores if reader.clean else None
    if clean is not None and clean.shape != labels.shape:
        raise InputError(f"{reader.truth.key} differs in size between levels; generate it again")
    classes = reader.classes(labels.shape), reader.clean.classes(labels.shape) if reader.clean else None
    return [
        with_classes(seen, region, *classes)
        for region in regions
        if (
            seen := sight(region, frame.scores, labels, invalid, scene=reader.truth.scene, clean_scores=clean)
        )
    ]


def _components(frame: ScoredMap, reader: MapReader, threshold: float, limits: SizeLimits) -> _Components:
    found = find_components(_predicted(frame, threshold, reader.float16), frame.anomalous, frame.void, limits)
    tags, owners, sious = frame_objects(reader.truth), frame.truth.objects, []
    for siou, area, pixel in zip(found.siou, found.true_px, found.true_pixel, strict=True):
        owner = len(tags[:1]) if owners is None else owners.flat[pixel]
        tag = tags[owner - 1] if 0 < owner <= len(tags) else None
        sious += [(category, float(siou)) for category in categories(tag, size_name(area, frame.void.size))]
    counts = found.counts(TOOLKIT_TAUS if reader.float16 else EXACT_TAUS)
    return _Components(counts, sious, found.true_px.tolist())


def _second_pass(
    threshold: float, limits: SizeLimits | None, edges: F64 | None, info: SubsetInfo, reader: MapReader
) -> tuple[_Components, I64, list[Sighting]]:
    """A frame's components, its coarse histogram and its objects."""
    frame = reader.read()
    components = _components(frame, reader, threshold, limits) if limits else _no_components()
    histogram = (
        np.zeros(0, np.int64) if edges is None else _frame_scores(frame, reader.float16).histogram(edges)
    )
    return components, histogram, _sightings(frame, reader, info)


def _picture(reader: MapReader, shades: F64) -> Picture:
    frame = reader.read()
    doubt = np.interp(frame.scores, shades, (0, 255)).astype(np.uint8)
    return Picture.of(frame.void * np.uint8(VOID), frame.anomalous, optional_image(reader.truth), doubt=doubt)


def _pixel_figures(roc: Roc) -> dict[str, F64]:
    return {"auprc": roc.auprc(), "auroc": roc.auroc(), "fpr95": roc.fpr95()}


@dataclass
class Track:
    """One subset at one level. Call `pool_scores` and then `find_components`, before anything else."""

    readers: Sequence[MapReader]
    info: SubsetInfo
    limits: SizeLimits | None  # Without them, there are no component figures.
    options: Options
    threshold: float | None  # None until it is tuned, and after that only if the curve is undefined.
    resized: int = 0
    records: Records = field(default_factory=Records)
    true_px: list[int] = field(default_factory=list)  # Of each true component that is scored.

    def __post_init__(self) -> None:
        self.pool = ScorePool.of(np.empty(0), np.empty(0))
        self._counts = _no_components().counts
        self._groups = SceneGroups()
        self._sious: dict[Category, list[float]] = {}
        self.records.scenes = {reader.truth.scene for reader in self.readers}
        self.records.origins = Counter(tag.origin for own in self.readers for tag in frame_objects(own.truth))
        self.records.held_against_clean = all(reader.clean for reader in self.readers)

    def pool_scores(self, run: Run) -> None:
        most = 1 if len(self.readers) < FRAMES_WORTH_PROCESSES else _POOLING_WORKERS
        run = replace(run, workers=min(worker_count(run.workers), most))
        for _, (scores, score, resized) in run.each(_first_pass, self.readers):
            self.pool = self.pool + scores if isinstance(scores, ScorePool) else scores.pool(self.pool)
            self.records.scores.append(score)
            self.resized += resized
        roc = self.pool.roc()
        if self.threshold is None and not np.isnan(roc.positive_total):
            self.threshold = float(self.pool.scores[::-1][roc.best_f1_point()])

    def control(self, run: Run) -> Figures:
        """The pixel figures of the clean frames' scores on this level's masks, if there are any."""
        blind = [replace(own.clean, truth=own.truth) for own in self.readers if own.clean]
        if len(blind) < len(self.readers) or self.threshold is None:
            return {}
        track = Track(blind, self.info, None, self.options, self.threshold)
        track.pool_scores(replace(run, progress=no_progress))
        return {
            (name, CLEAN): Estimate.alone(float(own))
            for name, own in _pixel_figures(track.pool.roc()).items()
        }

    def find_components(self, run: Run) -> None:
        if self.threshold is None:
            return
        edges = self.pool.coarse_edges() if self.options.bootstrap else None
        second_pass = partial(_second_pass, self.threshold, self.limits, edges, self.info)
        for reader, (components, histogram, sightings) in run.each(second_pass, self.readers):
            self._counts += components.counts
            self.records.sightings += sightings
            self.true_px += components.true_px
            self._groups.add(
                reader.truth.scene, np.concatenate([components.counts.ravel(), histogram.ravel()])
            )
            for category, siou in components.sious:
                self._sious.setdefault(category, []).append(siou)

    @property
    def alarm_limit(self) -> float:
        return alarm_limit(self.pool.scores, self.pool.normal)

    def _resampled(self, sums: F64) -> dict[str, F64]:
        """The threshold stays fixed from one resample to the next."""
        counts, histograms = (part.reshape(len(part), 2, -1) for part in np.hsplit(sums, [self._counts.size]))
        return _pixel_figures(Roc(histograms[:, 0, ::-1], histograms[:, 1, ::-1])) | component_figures(counts)

    def _why_undefined(self, name: str) -> str:
        if name in ("auprc", "auroc", "fpr95") or self.threshold is None:
            return f"no scored pixel is {'normal' if self.pool.anomalous.any() else 'anomalous'}"
        if self.limits is None:
            return _NO_LIMITS
        kind = {"siou": "true ", "ppv": "predicted "}.get(name, "")
        return f"no {kind}component reaches the size limit"

    def figures(self) -> Figures:
        values = {name: float(value) for name, value in _pixel_figures(self.pool.roc()).items()}
        values["threshold"] = np.nan if self.threshold is None else self.threshold
        for name, value in component_figures(self._counts).items():
            values[name] = np.nan if self.threshold is None or self.limits is None else float(value)
        estimates = {name: Estimate.alone(value) for name, value in values.items()}
        resampler = Resampler(self.records.scenes, self.options.bootstrap)
        if self.options.bootstrap and self._groups.scenes:
            for name, draws in resampler.figures(self._groups, self._resampled).items():
                if not name.startswith(COUNTS):
                    estimates[name] = Estimate.of(values[name], draws, resampler.groups)
        figures = {
            (name, ""): own.unless_defined(self._why_undefined(name)) for name, own in estimates.items()
        }
        return figures | object_figures(self.records.sightings, self.alarm_limit, resampler)

    def details(self) -> SubsetResult:
        if self.options.pictures:
            shades = self.pool.quantiles(self.pool.anomalous + self.pool.normal, _SHADED_SHARES)
            keys = Tally(self.records).pictured_keys()
            self.records.pictures = {
                r.truth.key: _picture(r, shades) for r in self.readers if r.truth.key in keys
            }
        curve = self.pool.roc().curve()
        return replace(
            frame_details(self.records, replace(self.info, scoring="ood")),
            valid_pixels=int(self.pool.normal.sum()),
            invalid_pixels=int(self.pool.anomalous.sum()),
            confidence_levels=len(self.pool.keys),
            components=[
                ComponentRow(*category, len(own), float(np.mean(own)), float(np.mean(np.array(own) >= 0.5)))
                for category, own in sorted(self._sious.items(), key=lambda item: category_order(item[0]))
            ],
            curves={"ood": curve} if curve else {},
        )
