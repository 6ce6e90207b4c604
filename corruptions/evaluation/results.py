"""Results, and their JSON form."""

import json
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, ClassVar

from corruptions import __version__
from corruptions.evaluation.bootstrap import Estimate, Interval
from corruptions.evaluation.breakdowns import NOT_STORED, SubsetResult
from corruptions.evaluation.metrics import Key
from corruptions.evaluation.options import Bootstrap

RESULT_VERSION = 1


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {
            f.name: _plain(getattr(value, f.name)) for f in fields(value) if f.metadata.get("stored", True)
        }
    if isinstance(value, dict):
        return {f"{key:g}" if isinstance(key, float) else key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value


@dataclass(kw_only=True)
class Result:
    """What every kind of result has. An undefined figure is None."""

    kind: ClassVar[str]

    protocol: str
    metrics: dict[str, Any]
    intervals: dict[str, Interval | None]  # By the keys of the figures; empty without a bootstrap.
    bootstrap: Bootstrap | None
    undefined: dict[str, str]  # The reason, for each figure that is None.
    unofficial: list[str]  # Why this is no leaderboard score; empty if nothing says so.
    notes: list[str]
    inputs: dict[str, Any] = field(default_factory=dict)  # How files were read, such as what was resized.

    def as_dict(self) -> dict[str, Any]:
        """Plain data, as the JSON has it."""
        header = {"format": f"bravo-corruptions-{self.kind}", "format_version": RESULT_VERSION}
        return {**header, "release": __version__, **_plain(self)}

    def to_json(self) -> str:
        return json.dumps(self.as_dict(), indent=1, allow_nan=False) + "\n"


@dataclass(kw_only=True)
class Evaluation(Result):
    """One submission on one severity. `metrics` has BRAVO's keys and no others."""

    kind = "evaluation"

    extra_metrics: dict[str, float | None]  # `<subset>_auiou`, `_miou_all` and `_control_gap`.
    uiou_thresholds: tuple[float, ...]
    dataset_ids: list[str]
    subsets: dict[str, SubsetResult]
    estimates: dict[Key, Estimate] = field(metadata=NOT_STORED, repr=False)  # For paired comparisons.
