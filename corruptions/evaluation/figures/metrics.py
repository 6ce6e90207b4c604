"""BRAVO's metrics and ours, as pure functions of `Counts`. Leading axes are kept; undefined is NaN."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import F64
from corruptions.core.classes import CLASS_COUNT
from corruptions.evaluation.counting.counts import CORRECT, INVALID, LEVEL_SUM, PIXELS, RIGHT, WRONG, Counts
from corruptions.evaluation.figures.roc import Roc, ratio
from corruptions.evaluation.figures.traits import TRAITS
from corruptions.formats.score_maps import LEVELS

NO_CONFIDENCES = "there are no confidences"


def mean_of_defined(values: F64) -> F64:
    """The mean along the last axis of whatever is not NaN."""
    return ratio(np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1))


def class_iou(confusion: NDArray[Any]) -> F64:
    """Intersection over union for each class; NaN for one that is neither true nor predicted anywhere."""
    hits = confusion.diagonal(axis1=-2, axis2=-1)
    # Along such short axes, `sum` takes three times as long.
    true, predicted = np.einsum("...tp->...t", confusion), np.einsum("...tp->...p", confusion)
    return ratio(hits, true + predicted[..., :CLASS_COUNT] - hits)


def present_iou(confusion: NDArray[Any]) -> F64:
    """Likewise, but also NaN for a class that is only predicted."""
    return np.where(confusion.any(axis=-1), class_iou(confusion), np.nan)


def mean_confidence(level_sum: Any, pixels: Any) -> F64:
    """Level v stands for the confidence (v + 0.5) / 65536."""
    return (ratio(level_sum, pixels) + 0.5) / LEVELS


def confidence_and_accuracy(rows: NDArray[Any]) -> tuple[F64, F64]:
    """Of counts whose last two axes are [PIXELS, CORRECT, LEVEL_SUM][bin or class]."""
    pixels = rows[..., PIXELS, :]
    return mean_confidence(rows[..., LEVEL_SUM, :], pixels), ratio(rows[..., CORRECT, :], pixels)


def _overall(counts: Counts) -> tuple[F64, F64]:
    confidence, accuracy = confidence_and_accuracy(counts.calibration.sum(axis=-1, keepdims=True))
    return confidence[..., 0], accuracy[..., 0]


def calibration_error(calibration: NDArray[Any]) -> F64:
    """ECE: the count-weighted mean, over bins, of the gap between mean confidence and accuracy."""
    pixels, correct, level_sum = (calibration[..., row, :] for row in (PIXELS, CORRECT, LEVEL_SUM))
    return ratio(np.abs((level_sum + pixels / 2) / LEVELS - correct).sum(axis=-1), pixels.sum(axis=-1))


def class_uiou(counts: Counts) -> F64:
    """UIoU by threshold and class."""
    return ratio(counts.uiou[..., 0, :, :], counts.uiou[..., 1, :, :])


def control_gap(counts: Counts) -> F64:
    """Mean confidence on the scenes' own pixels less that on pasted ones.

    It is taken class by class and weighted by pasted pixels, so the mix of classes cannot make a gap.
    """
    own, pasted = (confidence_and_accuracy(side)[0] for side in (counts.own, counts.pasted))
    weights = np.where(np.isnan(own), 0, counts.pasted[..., PIXELS, :])
    return ratio(np.nansum((own - pasted) * weights, axis=-1), weights.sum(axis=-1))


def success_roc(levels: NDArray[Any]) -> Roc:
    """Right pixels against wrong ones, by confidence."""
    return Roc(levels[..., RIGHT, ::-1], levels[..., WRONG, ::-1])


def error_roc(levels: NDArray[Any]) -> Roc:
    """Wrong pixels against right ones, by reversed confidence."""
    return Roc(levels[..., WRONG, :], levels[..., RIGHT, :])


def ood_roc(levels: NDArray[Any]) -> Roc:
    """Invalid pixels against valid ones, by reversed confidence."""
    return Roc(levels[..., INVALID, :], levels[..., WRONG, :] + levels[..., RIGHT, :])


def semantic_figures(counts: Counts) -> dict[str, F64]:
    """The figures of valid pixels that a clean prediction can be held to as well."""
    valid = counts.confusion[..., 0, :, :]
    success, (confidence, accuracy) = success_roc(counts.levels), _overall(counts)
    return {
        "miou_valid": mean_of_defined(class_iou(valid)),
        "ece_valid": calibration_error(counts.calibration),
        "auroc_valid": success.auroc(),
        "auprc_success_valid": success.auprc(),
        "auprc_error_valid": error_roc(counts.levels).auprc(),
        "fpr95_valid": success.fpr95(),
        "miou_present": mean_of_defined(present_iou(valid)),
        "miou_whole": mean_of_defined(present_iou(counts.confusion.sum(axis=-3))),
        "confidence": confidence,
        "accuracy": accuracy,
        "overconfidence": confidence - accuracy,
    }


def mask_figures(counts: Counts) -> dict[str, F64]:
    """The figures that take in the masked pixels."""
    pixels = counts.confusion.sum(axis=(-2, -1))
    return {
        "auiou": mean_of_defined(class_uiou(counts)).mean(axis=-1),
        "miou_all": mean_of_defined(class_iou(counts.confusion.sum(axis=-3))),
        "hidden": ratio(pixels[..., 1], pixels.sum(axis=-1)),
    }


def ood_figures(counts: Counts) -> dict[str, F64]:
    ood = ood_roc(counts.levels)
    return {"auroc_ood": ood.auroc(), "auprc_ood": ood.auprc(), "fpr95_ood": ood.fpr95()}


def harmonic_mean(terms: F64) -> F64:
    """Along the first axis: 0 if any term is 0, and NaN if any is NaN."""
    with np.errstate(divide="ignore"):
        return len(terms) / np.sum(1 / terms, axis=0)


def why_undefined(name: str, counts: Counts) -> str:
    """The reason that one of a subset's figures is NaN."""
    wrong, right, invalid = counts.levels.sum(axis=-1)
    if not counts.confusion[0].any():
        return "the truth has no valid pixel"
    if name == "iou":
        return "the class has no valid pixel"
    if wrong + right + invalid == 0:
        return NO_CONFIDENCES
    if wrong + right == 0:
        return "no valid pixel is sampled"
    return TRAITS[name].lacking or f"no scored pixel is classified {'rightly' if wrong else 'wrongly'}"
