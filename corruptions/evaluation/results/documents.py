"""Results, and their JSON form."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, ClassVar

from corruptions import __version__
from corruptions.evaluation.answers import Answers
from corruptions.evaluation.figures.bootstrap import Estimate, Interval, Measure, Resamples
from corruptions.evaluation.figures.metrics import Key, key_text
from corruptions.evaluation.figures.traits import TRAITS
from corruptions.evaluation.options import Bootstrap
from corruptions.evaluation.results.details import NOT_STORED, SubsetResult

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

    release: str = __version__  # That computed it.
    protocol: str
    metrics: dict[str, Any]
    intervals: dict[str, Interval | None]  # By the keys of the figures; empty without a bootstrap.
    bootstrap: Bootstrap | None
    undefined: dict[str, str]  # The reason, for each figure that is None.
    unofficial: list[str]  # Why this is no leaderboard score; empty if nothing says so.
    notes: list[str]
    inputs: dict[str, Any] = field(default_factory=dict)  # How files were read, such as what was resized.

    @classmethod
    def format(cls) -> str:
        return f"bravo-corruptions-{cls.kind}"

    def as_dict(self) -> dict[str, Any]:
        """Plain data, as the JSON has it."""
        return {"format": self.format(), "format_version": RESULT_VERSION, **_plain(self)}

    def to_json(self) -> str:
        return json.dumps(self.as_dict(), indent=1, allow_nan=False) + "\n"


@dataclass(kw_only=True)
class ModelResult(Result, ABC):
    """One model's result, which can be set against another's."""

    answers: Answers | None = None  # Release 0.1.0 stored none.
    estimates: dict[Any, Estimate] = field(default_factory=dict, metadata=NOT_STORED, repr=False)

    @abstractmethod
    def measures(self) -> dict[Any, Measure]:
        """Every scalar figure, by the keys of `estimates`."""

    @abstractmethod
    def ranked_keys(self) -> list[Any]:
        """The figures of a ranking, of which the first decides."""

    @property
    def can_be_paired(self) -> bool:
        return any(estimate.groups for estimate in self.estimates.values())

    def as_dict(self) -> dict[str, Any]:
        ranked = {key_text(k): self.estimates[k] for k in self.ranked_keys() if k in self.estimates}
        resamples = {name: Resamples.of(e) for name, e in ranked.items() if not e.obstacle()}
        return super().as_dict() | {"resamples": _plain(resamples)}


@dataclass(kw_only=True)
class Evaluation(ModelResult):
    """One submission on one severity. `metrics` has BRAVO's keys and no others."""

    kind = "evaluation"

    extra_metrics: dict[str, float | None]  # The figures whose family in `TRAITS` is 'extra'.
    uiou_thresholds: tuple[float, ...]
    dataset_ids: list[str]
    subsets: dict[str, SubsetResult]

    def measures(self) -> dict[Key, Measure]:
        values = self.metrics | self.extra_metrics
        names = {
            (subset, name): key_text((subset, name)) for subset in (*self.subsets, "") for name in TRAITS
        }
        return {key: Measure(values[n], self.intervals.get(n)) for key, n in names.items() if n in values}

    def ranked_keys(self) -> list[Key]:
        keys = [(s, name) for name in ("miou_present", "objects_found") for s in self.subsets]
        semantic = any(subset.classes for subset in self.subsets.values())
        return [("", "miou_present" if semantic else "ood_hmean"), *keys]
