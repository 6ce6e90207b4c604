"""One track, in two passes: the pixel curves give the thresholds that components and objects need."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from corruptions.core.arrays import F64, I64, Mask
from corruptions.core.classes import VOID
from corruptions.core.parallel import FRAMES_WORTH_PROCESSES, worker_count
from corruptions.evaluation.anomaly.components import (
    EXACT_TAUS,
    TOOLKIT_TAUS,
    SizeLimits,
    component_figures,
    find_components,
    labelled,
)
from corruptions.evaluation.anomaly.distances import Sighting, found_estimates, found_interval
from corruptions.evaluation.anomaly.files import MapReader, ScoredMap
from corruptions.evaluation.anomaly.pooling import ScorePool, SortedScores
from corruptions.evaluation.anomaly.results import ComponentRow, TrackResult
from corruptions.evaluation.counting.frames import (
    Category,
    FrameScore,
    categories,
    category_order,
    number,
    size_name,
)
from corruptions.evaluation.counting.pictures import Picture, small_image, small_shape
from corruptions.evaluation.counting.tally import WORST_LISTED, WORST_PICTURED, worst_frames
from corruptions.evaluation.detection import FALSE_ALARM_RATE
from corruptions.evaluation.figures.bootstrap import Estimate, Resampler, SceneGroups, uncertainty
from corruptions.evaluation.figures.curves import Ranking
from corruptions.evaluation.options import Options
from corruptions.evaluation.reading.files import frame_objects, optional_image
from corruptions.evaluation.results.provenance import SubsetInfo
from corruptions.evaluation.running import Run
from corruptions.formats.frame_files import FrameFiles
from corruptions.formats.truth import located_objects
from corruptions.imaging.filters import resize_nearest

_NO_LIMITS = (
    "nothing shows this set to be one of SMIYC's tracks; give --size-limits 500 100 for large anomalies, "
    "or 50 10 for obstacles"
)
_COUNTS = ("tp_", "fn_", "fp_")
_POOLING_WORKERS = (
    3  # One process merges their scores. More would only wait, with a frame each in its memory.
)
_SHADED_SHARES = np.array([0.02, 0.999])  # A picture's shades span these quantiles of the track's scores.


def _frame_scores(frame: ScoredMap, toolkit: bool) -> SortedScores | ScorePool:
    scores = SortedScores.of(frame.scores[frame.anomalous], frame.scores[~(frame.anomalous | frame.void)])
    return scores.pool().binned_like_toolkit() if toolkit else scores


def _first_pass(reader: MapReader) -> tuple[SortedScores | ScorePool, FrameScore, bool]:
    frame = reader.read()
    scores = _frame_scores(frame, reader.float16)
    auprc = scores.ranking().auprc() if isinstance(scores, ScorePool) else scores.auprc()
    return scores, FrameScore(reader.truth.key, None, number(auprc)), frame.resized


def _predicted(frame: ScoredMap, threshold: float, toolkit: bool) -> Mask:
    """The toolkit tunes its threshold with 'at least', but applies it with 'more than', in float16."""
    if toolkit:
        with np.errstate(over="ignore"):
            return frame.scores > np.float32(np.float16(threshold))
    return np.greater_equal(frame.scores, threshold, signature="dd->?")


def _sightings(
    frame: ScoredMap, truth: FrameFiles, alarm: float, limits: SizeLimits | None
) -> list[Sighting]:
    """Each inserted object. Where no manifest tells them apart, each true component counts as one."""
    distances_m: list[float | None]
    if objects := located_objects(truth) if truth.kind == "object" else ():
        owners = frame.anomalous.view(np.uint8) if frame.objects is None else frame.objects
        distances_m, least_px = [item.distance_m for item in objects], 1
    else:
        owners, areas = labelled(frame.anomalous)  # type: ignore[assignment]
        distances_m, least_px = [None] * (len(areas) - 1), max(limits.true_px if limits else 0, 1)
    owner = owners.reshape(frame.void.shape)[frame.anomalous]
    reached = frame.scores[frame.anomalous].astype(np.float64) >= alarm
    pixels, alarmed = (np.bincount(own, minlength=len(distances_m) + 1) for own in (owner, owner[reached]))
    return [
        Sighting(truth.scene, bool(2 * alarmed[k] >= pixels[k]), distance_m)
        for k, distance_m in enumerate(distances_m, 1)
        if pixels[k] >= least_px
    ]


def _components(
    frame: ScoredMap, reader: MapReader, threshold: float, limits: SizeLimits
) -> tuple[I64, list[tuple[Category, float]], list[int]]:
    """A frame's component counts, and each true component's sIoU by category and its area."""
    found = find_components(_predicted(frame, threshold, reader.float16), frame.anomalous, frame.void, limits)
    tags, sious = frame_objects(reader.truth), []
    for siou, area, pixel in zip(found.siou, found.true_px, found.true_pixel, strict=True):
        owner = len(tags[:1]) if frame.objects is None else frame.objects.flat[pixel]
        tag = tags[owner - 1] if 0 < owner <= len(tags) else None
        sious += [(category, float(siou)) for category in categories(tag, size_name(area, frame.void.size))]
    return found.counts(TOOLKIT_TAUS if reader.float16 else EXACT_TAUS), sious, found.true_px.tolist()


def _second_pass(
    threshold: float, alarm: float, limits: SizeLimits | None, edges: F64 | None, reader: MapReader
) -> tuple[I64, list[tuple[Category, float]], list[int], I64, list[Sighting]]:
    """A frame's `_components`, its coarse histogram and its objects."""
    frame = reader.read()
    components = _components(frame, reader, threshold, limits) if limits else (_no_components(), [], [])
    histogram = (
        np.zeros(0, np.int64) if edges is None else _frame_scores(frame, reader.float16).histogram(edges)
    )
    return *components, histogram, _sightings(frame, reader.truth, alarm, limits)


def _no_components() -> I64:
    return np.zeros((2, 2 + len(EXACT_TAUS)), np.int64)


def _picture(reader: MapReader, shades: F64) -> Picture:
    frame = reader.read()
    shape = small_shape(frame.void.shape)
    scores = resize_nearest(frame.scores, shape)
    return Picture(
        labels=resize_nearest(frame.void, shape).astype(np.uint8) * np.uint8(VOID),
        invalid=resize_nearest(frame.anomalous, shape),
        image=small_image(optional_image(reader.truth), shape),
        prediction=None,
        doubt=np.interp(scores, shades, (0, 255)).astype(np.uint8),
    )


def _pixel_figures(ranking: Ranking) -> dict[str, F64]:
    return {"auprc": ranking.auprc(), "auroc": ranking.auroc(), "fpr95": ranking.fpr95()}


@dataclass
class TrackScorer:
    """Call `pool_scores`, `find_components` and `result`, in that order."""

    readers: Sequence[MapReader]
    info: SubsetInfo
    limits: SizeLimits | None  # Without them, there are no component figures.
    options: Options
    threshold: float | None  # None until it is tuned, and after that only if the curve is undefined.
    resized: int = 0
    notes: list[str] = field(default_factory=list)
    sightings: list[Sighting] = field(default_factory=list)
    true_px: list[int] = field(default_factory=list)  # Of each true component that is scored.

    def __post_init__(self) -> None:
        self._pool = ScorePool.of(np.empty(0), np.empty(0))
        self._scores: list[FrameScore] = []
        self._counts = _no_components()
        self._groups = SceneGroups()
        self._sious: dict[Category, list[float]] = {}

    def pool_scores(self, run: Run) -> None:
        most = 1 if len(self.readers) < FRAMES_WORTH_PROCESSES else _POOLING_WORKERS
        run = replace(run, workers=min(worker_count(run.workers), most))
        for _, (scores, score, resized) in run.each(_first_pass, self.readers):
            self._pool = self._pool + scores if isinstance(scores, ScorePool) else scores.pool(self._pool)
            self._scores.append(score)
            self.resized += resized
        ranking = self._pool.ranking()
        if self.threshold is None and not np.isnan(ranking.positive_total):
            self.threshold = float(self._pool.scores[::-1][ranking.best_f1_point()])

    def find_components(self, run: Run) -> None:
        if self.threshold is None:
            return
        edges = self._pool.coarse_edges() if self.options.bootstrap else None
        alarm = self._pool.alarm_threshold(FALSE_ALARM_RATE)
        second_pass = partial(_second_pass, self.threshold, alarm, self.limits, edges)
        for reader, (counts, sious, true_px, histogram, sightings) in run.each(second_pass, self.readers):
            self._counts += counts
            self.sightings += sightings
            self.true_px += true_px
            self._groups.add(reader.truth.scene, np.concatenate([counts.ravel(), histogram.ravel()]))
            for category, siou in sious:
                self._sious.setdefault(category, []).append(siou)

    def _resampled(self, sums: dict[str, F64]) -> dict[str, F64]:
        counts, histograms = (
            part.reshape(len(part), 2, -1) for part in np.hsplit(sums[""], [self._counts.size])
        )
        return _pixel_figures(Ranking(histograms[:, 0, ::-1], histograms[:, 1, ::-1])) | component_figures(
            counts
        )

    def _estimates(self, values: dict[str, float]) -> dict[str, Estimate]:
        """The threshold stays fixed from one resample to the next."""
        if not (self.options.bootstrap and self._groups.scenes):
            return {}
        groups = {"": self._groups}
        resampler = Resampler(groups, self.options.bootstrap)
        draws = resampler.figures(groups, self._resampled)
        names = [name for name in draws if not name.startswith(_COUNTS)]
        return {name: Estimate.of(values[name], draws[name], resampler.size(groups)) for name in names}

    def _why_undefined(self, name: str) -> str:
        if name in ("auprc", "auroc", "fpr95") or self.threshold is None:
            return f"no scored pixel is {'normal' if self._pool.anomalous.any() else 'anomalous'}"
        if name == "objects_found":
            return "there is no object, or no normal pixel"
        if self.limits is None:
            return _NO_LIMITS
        kind = {"siou": "true ", "ppv": "predicted "}.get(name, "")
        return f"no {kind}component reaches the size limit"

    def _pictures(self) -> dict[str, Picture]:
        shown = (
            worst_frames(self._scores, WORST_PICTURED).get("auprc_ood", []) if self.options.pictures else []
        )
        keys = {score.key for score in shown}
        shades = self._pool.quantiles(self._pool.anomalous + self._pool.normal, _SHADED_SHARES)
        return {r.truth.key: _picture(r, shades) for r in self.readers if r.truth.key in keys}

    def result(self) -> TrackResult:
        pool, ranking = self._pool, self._pool.ranking()
        values = {name: float(value) for name, value in _pixel_figures(ranking).items()}
        values["threshold"] = np.nan if self.threshold is None else self.threshold
        for name, value in component_figures(self._counts).items():
            values[name] = np.nan if self.threshold is None or self.limits is None else float(value)
        found = Estimate.alone(np.nan)
        if self.sightings and pool.normal.any():
            found = found_estimates(self.sightings, [0] * len(self.sightings), self.options.bootstrap)[0]
        values["objects_found"] = found.value
        metrics = {name: number(value) for name, value in values.items()}
        whole = {
            n: int(v)
            for n, v in metrics.items()
            if v is not None and n.startswith(_COUNTS) and n[-1].isdigit()
        }
        spread = uncertainty(self._estimates(values), self.options.bootstrap, lambda name: (0.0, 1.0))
        self.notes = spread.notes
        if spread.intervals:
            spread.intervals["objects_found"] = found_interval(found, self.options.bootstrap)
        origins = Counter(tag.origin for reader in self.readers for tag in frame_objects(reader.truth))
        return TrackResult(
            metrics=metrics | whole,
            intervals=spread.intervals,
            undefined={name: self._why_undefined(name) for name, value in metrics.items() if value is None},
            info=self.info,
            frames=len(self.readers),
            anomalous_pixels=int(pool.anomalous.sum()),
            normal_pixels=int(pool.normal.sum()),
            size_limits=self.limits,
            distinct_scores=len(pool.keys),
            significant_bits=pool.significant_bits,
            auroc_error_bound=pool.auroc_error_bound(),
            object_origins=dict(sorted(origins.items())),
            components=[
                ComponentRow(*category, len(own), float(np.mean(own)), float(np.mean(np.array(own) >= 0.5)))
                for category, own in sorted(self._sious.items(), key=lambda item: category_order(item[0]))
            ],
            worst_frames=worst_frames(self._scores, WORST_LISTED),
            curve=ranking.curve(),
            pictures=self._pictures(),
        )
