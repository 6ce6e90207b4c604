"""Results as their JSON lays them out. These records hold no logic: `layouts` fills them from the table."""

import json
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, ClassVar, cast

from pydantic import BaseModel

from corruptions import __version__
from corruptions.core.conditions import Condition
from corruptions.evaluation.anomaly.components import SizeLimits
from corruptions.evaluation.counting.objects import FALSE_ALARM_RATE
from corruptions.evaluation.counting.step import FrameScore
from corruptions.evaluation.figures.bootstrap import Interval, Measure, Resamples
from corruptions.evaluation.options import Bootstrap
from corruptions.evaluation.provenance import SubsetInfo
from corruptions.evaluation.results.details import NOT_STORED, ComponentRow, SubsetResult
from corruptions.evaluation.results.scores import COMMON_PIXELS, Scores
from corruptions.evaluation.results.table import Row, Table
from corruptions.evaluation.road_users.answers import RoadUsers

# In version 1, curves were on the pixels that are valid at every level, and objects had no control.
RESULT_VERSION = 2


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | float | int):
        return value
    if is_dataclass(value):
        stored = (own for own in fields(value) if own.metadata.get("stored", True))
        return {own.metadata.get("key", own.name): _plain(getattr(value, own.name)) for own in stored}
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if isinstance(value, dict):
        return {f"{key:g}" if isinstance(key, float) else key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value]


@dataclass(frozen=True)
class ClassAnswer:
    name: str
    pixels: int
    iou: Measure
    drop: Measure  # Undefined without clean predictions.
    hidden: float | None = None  # The share of its pixels that the mask hid.
    scenes: int | None = None  # How many equal scenes its pixels amount to.


@dataclass(frozen=True, kw_only=True)
class LevelAnswer:
    """One subset at one level. Nothing in it depends on the other levels."""

    severity: float
    conditions: tuple[Condition, ...]  # All that the level changes, the main quantity first.
    miou: Measure  # On the level's valid pixels,
    clean_on_same_pixels: Measure  # where the clean prediction has this.
    drop: Measure
    hidden: float | None
    miou_whole: Measure  # On all labelled pixels, where the labels hold under the mask.
    drop_whole: Measure
    overconfidence: Measure


@dataclass(frozen=True, kw_only=True)
class CorruptionAnswer:
    """One subset that is scored for semantics. Without clean predictions, what needs them is undefined."""

    subset: str
    miou: Measure
    clean_miou: Measure  # Of its scenes, on all their pixels.
    drop: Measure  # From the clean prediction on the same pixels, or else from the best subset.
    drops: list[Measure]  # At each of its severities.
    beyond_next: Measure = field(default_factory=Measure)  # Its drop less that of the next in the ranking.
    classes: list[ClassAnswer]  # Those with a valid pixel: the largest drop, or else the lowest IoU, first.
    confidence: float | None
    accuracy: float | None
    overconfidence: Measure  # Mean confidence less accuracy.
    overconfidence_growth: Measure  # From the clean frames.
    levels: list[LevelAnswer] = field(default_factory=list)


@dataclass(frozen=True)
class ObjectAnswer:
    subset: str
    objects: int
    found: Measure
    as_road: Measure = field(default_factory=Measure)  # The mean share of an object that is taken for road.
    classes: list[str] = field(default_factory=list)  # Those that were tested.


@dataclass(frozen=True)
class Saturation:
    """A subset in which so many pixels share the highest confidence that figures suffer."""

    subset: str
    share: float
    spoiled: list[str]


@dataclass(frozen=True, kw_only=True)
class Answers:
    severities: list[float]  # Figures are means over these. Empty without clean predictions.
    shared_classes: list[str]  # What mIoU averages without clean predictions.
    corruptions: list[CorruptionAnswer]  # The most costly first.
    false_alarm_rate: float = FALSE_ALARM_RATE
    objects: list[ObjectAnswer]
    saturation: list[Saturation]


@dataclass(frozen=True)
class DistanceBand:
    from_m: float
    to_m: float | None  # None for the last band.
    objects: int
    median_m: float
    found: float
    interval: Interval | None


@dataclass(frozen=True)
class Detection:
    """One subset's objects by distance, over all levels that were scored."""

    bands: list[DistanceBand]  # Those that have objects.
    half_missed_m: float | None
    undefined: str | None  # Why that is None.
    interval: Interval | None = None  # Of that distance.
    tested_m: Interval | None = None  # The nearest and the farthest object.


@dataclass(kw_only=True)
class Result:
    """What every scoring function returns. An undefined figure is None.

    `metrics` and `intervals` have the main figures by their keys, and `table` has every figure. `to_json`
    gives what `--json` writes. The subclasses add the other keys of their kind of JSON, as attributes.

    `kind` and `format_version` say which JSON that is. `protocol` is 'all-pixels' or 'sampled', or for
    anomalies the one that was asked for. `bootstrap` drew the intervals, and `notes` are sentences to read
    with the figures.
    """

    kind: ClassVar[str]

    format_version: int = RESULT_VERSION
    release: str = __version__  # That computed it.
    protocol: str
    metrics: dict[str, Any]
    intervals: dict[str, Interval | None]  # By the keys of the figures; empty without a bootstrap.
    bootstrap: Bootstrap | None
    undefined: dict[str, str]  # The reason, for each figure that is None.
    unofficial: list[str]  # Why this is no leaderboard score; empty if nothing says so.
    notes: list[str]
    warnings: list[str] = field(default_factory=list)  # Those of the notes by which the figures mean little.
    inputs: dict[str, Any] = field(default_factory=dict)  # How the model ran, or how its files were read.
    pixels: str = COMMON_PIXELS  # Which ones the drops and curves count. Version 1 did not say.
    earlier_rules: bool = True  # Likewise; as in `Scores`.
    mean_of: list[str] = field(default_factory=list)  # The subsets that plain means hold.
    detection: dict[str, Detection] = field(default_factory=dict)  # By subset, where distances are known.
    road_users: RoadUsers | None = None  # If they were counted.
    resamples: dict[str, Resamples] = field(default_factory=dict, repr=False)  # Of the ranked figures.
    rows: list[Row] = field(default_factory=list, metadata={"key": "table"}, repr=False)
    # Pydantic builds a result that is read, and the reader then sets this.
    scores: Scores = field(default=cast(Scores, None), metadata=NOT_STORED, repr=False, compare=False)

    @classmethod
    def format(cls) -> str:
        return f"bravo-corruptions-{cls.kind}"

    @property
    def table(self) -> Table:
        """The table of every figure, by model, subset and level."""
        return self.scores.table

    def as_dict(self) -> dict[str, Any]:
        """The plain data that the JSON has."""
        return {"format": self.format(), **_plain(self)}

    def to_json(self) -> str:
        """The text that `--json` writes, and `read_result` opens."""
        return json.dumps(self.as_dict(), indent=1, allow_nan=False) + "\n"


@dataclass(kw_only=True)
class Evaluation(Result):
    """One model on one severity. `metrics` has BRAVO's keys and no others.

    `subsets` has each one's classes, frames and curves, with UIoU at the `uiou_thresholds`. `dataset_ids` are
    those of the generated datasets among the truth.
    """

    kind = "evaluation"

    answers: Answers | None = None  # Release 0.1.0 stored none.
    extra_metrics: dict[str, float | None]  # The figures whose family in `TRAITS` is 'extra'.
    uiou_thresholds: tuple[float, ...]
    dataset_ids: list[str]
    subsets: dict[str, SubsetResult]


@dataclass(frozen=True)
class SeverityCurve:
    """One figure at each of the sweep's severities."""

    subset: str  # Empty for a figure over all subsets.
    metric: str
    values: list[float | None]
    intervals: list[Interval | None]


@dataclass(kw_only=True)
class SweepEvaluation(Result):
    """One model on a sweep. `metrics` has `<figure>_mpc` and `<figure>_rpc`.

    mPC is a figure's mean over the severities above 0. rPC is that, divided by the mean of what the clean
    predictions score on the same pixels.

    `curves` has each figure along the `severities`, and `levels` the whole result at each. `answers` holds
    what the report opens with.
    """

    kind = "sweep"

    answers: Answers | None = None
    severities: list[float]
    # For each subset and severity, all that the level changes.
    conditions: dict[str, list[tuple[Condition, ...]]] = field(default_factory=dict)
    curves: dict[str, SeverityCurve]
    common_share: dict[str, float | None]  # The share of a subset's pixels that its largest mask leaves.
    levels: dict[float, Evaluation]


@dataclass(frozen=True)
class Difference:
    """One figure of two models."""

    subset: str  # Empty for a figure over all subsets.
    metric: str
    summary: str  # On a sweep: 'mpc', 'rpc' or 'at_<severity>'. Else empty.
    first: float | None
    second: float | None
    better: str | None  # 'first' or 'second', if the interval of the difference leaves out 0.


@dataclass(frozen=True)
class RankedFigure:
    """One of the figures that a ranking shows, by model."""

    subset: str
    metric: str
    summary: str
    values: dict[str, Measure]
    behind_first: dict[str, Measure]  # The figure of the ranking's first model less each other's, paired.
    ranks: dict[str, int] = field(default_factory=dict)  # By this figure.
    measures_harm: bool = False  # Whether it is the figure by which its subset ranks the models.


@dataclass(frozen=True, kw_only=True)
class Standing:
    """One model of a comparison."""

    name: str
    rank: int  # Models with the same figure share one.
    inputs: dict[str, Any]
    leads: dict[str, Measure]  # Its ranked figure less that of each model after it, paired.
    bravo: dict[str, Measure]  # BRAVO's means, at the severity that is shown in detail.
    curves: list[SeverityCurve]  # Of the kinds of the ranked figures.
    answers: Answers | None


@dataclass(kw_only=True)
class Comparison(Result):
    """Several models. Of just two, `metrics` and `intervals` hold the second's figures less the first's.

    `figures` has each of those differences with both models' values. `dataset_ids` are those of the generated
    datasets that were scored.
    """

    kind = "comparison"

    dataset_ids: list[str]
    figures: dict[str, Difference]
    ranking: list[Standing] = field(default_factory=list)  # The best first.
    ranked_figures: list[RankedFigure] = field(default_factory=list)  # The first one decides.
    severities: list[float] = field(default_factory=list)  # Of a sweep.
    frames: dict[str, int] = field(default_factory=dict)  # By subset.
    models: dict[str, SweepEvaluation | Evaluation] = field(default_factory=dict)  # Each one's own result.


@dataclass(kw_only=True)
class Change(Result):
    """One model on unlabelled frames.

    `metrics` has `<subset>_changed_valid_at_<severity>` and `<subset>_changed_all_at_<severity>`: the share
    of the valid pixels, or of all, whose class is not what it was in the clean frame.

    `conditions` says, for each subset, what each of the `severities` is in the world's units.
    """

    kind = "change"

    severities: list[float]
    frames: dict[str, int]  # By subset.
    conditions: dict[str, list[tuple[Condition, ...]]] = field(default_factory=dict)


@dataclass(kw_only=True)
class ChangeComparison(Result):
    """Several models on the same unlabelled frames. They are not ranked, since a change need be no error.

    `models` has each one's result at the `severities`, and `frames` counts each subset's.
    """

    kind = "change-comparison"

    severities: list[float]
    frames: dict[str, int]
    models: dict[str, Change]


@dataclass(frozen=True, kw_only=True)
class TrackResult:
    """One track, or one subset at one level, which has a threshold of its own."""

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


@dataclass(kw_only=True)
class AnomalyEvaluation(Result):
    """With several tracks, each key of `metrics` begins with its track's name; `tracks` is always plain.

    `dataset_ids` are those of the generated datasets among the truth.
    """

    kind = "anomaly"

    threshold_tuned: bool  # On the scored frames themselves, as SMIYC does.
    dataset_ids: list[str]
    tracks: dict[str, TrackResult]


RESULT_FORMATS: dict[str, type[Result]] = {
    kind.format(): kind
    for kind in (Evaluation, SweepEvaluation, Comparison, AnomalyEvaluation, Change, ChangeComparison)
}
