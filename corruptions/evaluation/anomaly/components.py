"""SegmentMeIfYouCan's component metrics (Chan et al., NeurIPS 2021 Datasets and Benchmarks).

A true component's sIoU is its overlap with the predicted components that touch it, over their union less
what lies on other true components. A predicted component's PPV is the share of it that lies on any truth.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import F64, I64, Mask
from corruptions.core.errors import InputError
from corruptions.evaluation.figures.roc import ratio

# The ratios at which a component counts as found. The toolkit's eighth is 0.6000000000000001.
EXACT_TAUS = np.arange(5, 16) / 20
TOOLKIT_TAUS = np.linspace(0.25, 0.75, 11)
_NAMED_TAUS = {"25": 0, "50": 5, "75": 10}
_FIXED_POINT = 1 << 32  # Ratios are summed as integers, so that the order of frames does not matter.


@dataclass(frozen=True)
class SizeLimits:
    """Predicted components under `predicted_px` are deleted, and true ones under `true_px` become void."""

    predicted_px: int
    true_px: int

    def __post_init__(self) -> None:
        if min(self.predicted_px, self.true_px) < 0:
            raise InputError("component size limits cannot be negative")


@dataclass(frozen=True, eq=False)
class Components:
    """One frame's components."""

    siou: F64  # Of each true one,
    true_px: I64
    true_pixel: I64  # and the row-major index of one of its pixels.
    ppv: F64  # Of each predicted one.

    def counts(self, taus: F64) -> I64:
        """[true, predicted][how many, the sum of their ratios, then how many reach each tau]."""
        rows = [
            [
                len(own),
                np.rint(own * _FIXED_POINT).astype(np.int64).sum(),
                *(own >= taus[:, None]).sum(axis=1),
            ]
            for own in (self.siou, self.ppv)
        ]
        return np.array(rows, np.int64)


def _labelled(mask: Mask) -> tuple[NDArray[np.int32], I64]:
    """The 8-connected components, numbered from 1, and each number's area."""
    import cv2  # Slow to import, and `evaluate` loads this module only for its types.

    _, numbers, stats, _ = cv2.connectedComponentsWithStats(
        mask.view(np.uint8), connectivity=8, ltype=cv2.CV_32S
    )
    return numbers.ravel(), stats[:, cv2.CC_STAT_AREA].astype(np.int64)


def find_components(predicted: Mask, anomalous: Mask, void: Mask, limits: SizeLimits) -> Components:
    """Sizes are checked once: a prediction that then loses pixels to a tiny true component still counts."""
    truth, true_px = _labelled(anomalous & ~void)
    guess, guess_px = _labelled(predicted & ~void)
    pixels = np.flatnonzero(truth)
    on_true, on_guess = truth[pixels].astype(np.int64), guess[pixels].astype(np.int64)
    true_kept, guess_kept = true_px >= limits.true_px, guess_px >= limits.predicted_px
    true_kept[0] = guess_kept[0] = False
    normal_px = guess_px - np.bincount(on_guess, minlength=len(guess_px))

    both = true_kept[on_true] & guess_kept[on_guess]
    pairs, overlap = np.unique(on_true[both] * len(guess_px) + on_guess[both], return_counts=True)
    of_true, of_guess = np.divmod(pairs, len(guess_px))
    found_px = np.bincount(of_true, overlap, len(true_px))
    union_px = true_px + np.bincount(of_true, normal_px[of_guess], len(true_px))
    right_px = np.bincount(of_guess, overlap, len(guess_px))
    guess_kept &= right_px + normal_px > 0

    some_pixel = np.zeros(len(true_px), np.int64)
    np.maximum.at(some_pixel, on_true, pixels)
    return Components(
        siou=found_px[true_kept] / union_px[true_kept],
        true_px=true_px[true_kept],
        true_pixel=some_pixel[true_kept],
        ppv=right_px[guess_kept] / (right_px + normal_px)[guess_kept],
    )


def component_figures(counts: NDArray[np.number]) -> dict[str, F64]:
    """sIoU, PPV, and F1, TP, FN and FP at three taus and on average, from summed `Components.counts`."""
    true, predicted = counts[..., 0, :].astype(np.float64), counts[..., 1, :].astype(np.float64)
    tp = true[..., 2:]
    fn, fp = true[..., :1] - tp, predicted[..., :1] - predicted[..., 2:]
    by_tau = {"f1": ratio(2 * tp, 2 * tp + fn + fp), "tp": tp, "fn": fn, "fp": fp}
    figures = {
        "siou": ratio(true[..., 1], true[..., 0] * _FIXED_POINT),
        "ppv": ratio(predicted[..., 1], predicted[..., 0] * _FIXED_POINT),
    }
    for name, values in by_tau.items():
        figures |= {f"{name}_{tau}": values[..., index] for tau, index in _NAMED_TAUS.items()}
        figures[f"{name}_mean"] = values.mean(axis=-1)
    return figures
