"""Scores without labels: how much of a model's clean prediction a corruption changes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from corruptions.core.arrays import F64, I64, U8
from corruptions.evaluation.counting.frames import PredictedFrame, number
from corruptions.evaluation.figures.bootstrap import Estimate, Resampler, SceneGroups, uncertainty
from corruptions.evaluation.figures.curves import ratio
from corruptions.evaluation.options import Bootstrap
from corruptions.evaluation.results.documents import Result

Changes = dict[float, dict[str, SceneGroups]]  # By severity and subset, of what `count_changes` gives.

FIGURES = ("changed_valid", "changed_all")


def count_changes(frame: PredictedFrame, clean: U8) -> I64:
    """The changed and the counted pixels, first outside the invalid mask and then in the whole frame."""
    changed, valid = frame.prediction != clean, ~frame.invalid
    return np.array([*map(np.count_nonzero, (changed & valid, valid, changed)), changed.size], np.int64)


def change_key(subset: str, figure: str, severity: float) -> str:
    return f"{subset}_{figure}_at_{severity:g}"


@dataclass(kw_only=True)
class Change(Result):
    """One model on unlabelled frames.

    `metrics` has `<subset>_changed_valid_at_<severity>` and `<subset>_changed_all_at_<severity>`: the share
    of the valid pixels, or of all, whose class is not what it was in the clean frame.
    """

    kind = "change"

    severities: list[float]
    frames: dict[str, int]  # By subset.


@dataclass(kw_only=True)
class ChangeComparison(Result):
    """Several models on the same unlabelled frames. They are not ranked, since a change need be no error."""

    kind = "change-comparison"

    severities: list[float]
    frames: dict[str, int]
    models: dict[str, Change]

    @classmethod
    def of(cls, models: Mapping[str, Change]) -> "ChangeComparison":
        first = next(iter(models.values()))
        return cls(
            protocol=first.protocol,
            metrics={},
            intervals={},
            bootstrap=first.bootstrap,
            undefined={},
            unofficial=first.unofficial,
            notes=list(dict.fromkeys(note for own in models.values() for note in own.notes)),
            severities=first.severities,
            frames=first.frames,
            models=dict(models),
        )


def _shares(sums: Mapping[str, F64]) -> dict[tuple[str, str], F64]:
    return {
        (subset, figure): ratio(counts[..., 2 * n], counts[..., 2 * n + 1])
        for subset, counts in sums.items()
        for n, figure in enumerate(FIGURES)
    }


def change_result(changes: Changes, frames: dict[str, int], bootstrap: Bootstrap | None) -> Change:
    estimates = {}
    for severity, groups in sorted(changes.items()):
        resampler = Resampler(groups, bootstrap or Bootstrap())
        for (subset, figure), draws in resampler.figures(groups, _shares).items():
            estimates[change_key(subset, figure, severity)] = Estimate(
                draws[0], draws, resampler.size([subset])
            )
    spread = uncertainty(estimates, bootstrap, lambda key: (0.0, 1.0))
    return Change(
        protocol="all-pixels",
        metrics={key: number(estimate.value) for key, estimate in estimates.items()},
        intervals=spread.intervals,
        bootstrap=bootstrap,
        undefined={
            key: "no pixel is valid" for key, estimate in estimates.items() if np.isnan(estimate.value)
        },
        unofficial=["the frames have no labels"],
        notes=[
            "A change is not always an error, and a model that ignores the picture has none.",
            *spread.notes,
        ],
        severities=sorted(changes),
        frames=frames,
    )
