"""What `score_anomalies` returns."""

from dataclasses import dataclass, field
from typing import Any

from corruptions.evaluation.anomaly.components import SizeLimits
from corruptions.evaluation.anomaly.distances import Detection
from corruptions.evaluation.counting.frames import FrameScore
from corruptions.evaluation.counting.pictures import Picture
from corruptions.evaluation.figures.bootstrap import Interval
from corruptions.evaluation.figures.curves import Curve
from corruptions.evaluation.results.details import NOT_STORED
from corruptions.evaluation.results.documents import Result
from corruptions.evaluation.results.provenance import SubsetInfo


@dataclass(frozen=True)
class ComponentRow:
    """The true components of one size, or of the objects of one class or origin."""

    by: str
    name: str
    components: int
    siou: float
    found_50: float  # The share with an sIoU of at least 0.5.


@dataclass(frozen=True, kw_only=True)
class TrackResult:
    """One track or subset, which has a threshold of its own."""

    metrics: dict[str, Any]
    intervals: dict[str, Interval | None]
    undefined: dict[str, str]
    info: SubsetInfo
    frames: int
    anomalous_pixels: int
    normal_pixels: int
    size_limits: SizeLimits | None
    distinct_scores: int  # On the curve: after the toolkit's binning, or after any rounding.
    significant_bits: int | None  # What the scores were rounded down to; None if they were not.
    auroc_error_bound: float  # The most that this rounding can have moved AUROC.
    object_origins: dict[str, int]
    components: list[ComponentRow]
    worst_frames: dict[str, list[FrameScore]]
    curve: Curve | None = field(default=None, metadata=NOT_STORED, repr=False)
    pictures: dict[str, Picture] = field(default_factory=dict, metadata=NOT_STORED, repr=False)


@dataclass(kw_only=True)
class AnomalyEvaluation(Result):
    """With several tracks, each key of `metrics` begins with its track's name; `tracks` is always plain."""

    kind = "anomaly"

    threshold_tuned: bool  # On the scored frames themselves, as SMIYC does.
    dataset_ids: list[str]
    tracks: dict[str, TrackResult]
    detection: dict[str, Detection] = field(default_factory=dict)  # By subset, where distances are known.
