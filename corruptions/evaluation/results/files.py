"""Reading the JSON that this or an earlier release wrote."""

import json
from pathlib import Path
from statistics import fmean
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from corruptions.core.errors import InputError
from corruptions.evaluation.anomaly.results import AnomalyEvaluation
from corruptions.evaluation.changes import Change, ChangeComparison
from corruptions.evaluation.figures.bootstrap import Estimate, Resamples
from corruptions.evaluation.figures.metrics import key_text
from corruptions.evaluation.results.documents import RESULT_VERSION, Evaluation, ModelResult, Result
from corruptions.evaluation.results.ranking import Comparison
from corruptions.evaluation.sweeps import SweepEvaluation

RESULT_FORMATS = {
    kind.format(): kind
    for kind in (Evaluation, SweepEvaluation, Comparison, AnomalyEvaluation, Change, ChangeComparison)
}
_WITH_ARRAYS = ConfigDict(arbitrary_types_allowed=True)  # Only fields that are not stored hold any.


def _add_present_miou(result: Evaluation) -> None:
    """Release 0.1.0 did not store the figure that models are ranked by, but its rows of classes give it."""
    ious = {n: [c.iou or 0.0 for c in s.classes if c.pixels] for n, s in result.subsets.items() if s.classes}
    means = {name: fmean(own) for name, own in ious.items() if own}
    for name, mean in (means | {"": fmean(means.values())} if means else {}).items():
        result.extra_metrics.setdefault(key_text((name, "miou_present")), mean)


def _restore_estimates(result: ModelResult, stored: dict[str, Resamples]) -> None:
    for key, measure in result.measures().items():
        value = float("nan") if measure.value is None else measure.value
        resamples = stored.get(key_text(key))
        result.estimates[key] = resamples.estimate(value) if resamples else Estimate.alone(value)
        if (
            resamples
            and result.bootstrap
            and len(result.estimates[key].draws) != result.bootstrap.resamples + 1
        ):
            raise ValueError(f"the resamples of {key_text(key)} are cut short")


def read_result(path: Path | str) -> Result:
    """A result as `--json` or `to_json` stored it, which is without curves of thresholds and pictures."""
    try:
        data = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}); write it again with --json") from error
    if not isinstance(data, dict) or str(data.get("format")) not in RESULT_FORMATS:
        raise InputError(f"{path} is no result of this tool; give a file that --json wrote")
    if data.get("format_version") != RESULT_VERSION:
        raise InputError(f"{path} comes from a later release; update bravo-corruptions")
    shape: Any = tuple[RESULT_FORMATS[data["format"]], dict[str, Resamples]]  # type: ignore[valid-type]
    try:
        result, stored = TypeAdapter(shape, config=_WITH_ARRAYS).validate_python(
            (data, data.get("resamples", {}))
        )
        if isinstance(result, Evaluation):
            _add_present_miou(result)
        if isinstance(result, ModelResult):
            _restore_estimates(result, stored)
    except ValueError as error:
        raise InputError(f"{path} is damaged; write it again with --json") from error
    return result
