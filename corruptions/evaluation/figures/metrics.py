"""BRAVO's metrics and ours, as pure functions of `Counts`. Leading axes are kept; undefined is NaN."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import F64, Mask
from corruptions.core.classes import CLASS_COUNT, CLASS_NAMES
from corruptions.evaluation.counting.counts import CORRECT, INVALID, LEVEL_SUM, PIXELS, RIGHT, WRONG, Counts
from corruptions.evaluation.detection import found_share
from corruptions.evaluation.figures.curves import Ranking, ratio
from corruptions.evaluation.figures.traits import TRAITS, family
from corruptions.formats.bravo import Scoring
from corruptions.formats.score_maps import LEVELS

SEMANTIC, OOD = family("semantic"), family("ood")
METRICS_OF: dict[Scoring, tuple[str, ...]] = {"semantic": SEMANTIC, "ood": OOD, "both": SEMANTIC + OOD}
MEANS = tuple(name for name, traits in TRAITS.items() if traits.joins)

# A figure's address: its subset ('' for a mean over subsets), then its name.
Key = tuple[str, str]


def key_text(key: tuple[str, ...]) -> str:
    """Such as 'synrain_miou_valid' or 'bravo_index'."""
    return "_".join(part for part in key if part)


def mean_of_defined(values: F64) -> F64:
    """The mean along the last axis of whatever is not NaN."""
    return ratio(np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1))


def class_iou(confusion: NDArray[Any]) -> F64:
    """Intersection over union for each class; NaN for one that is neither true nor predicted anywhere."""
    hits = confusion.diagonal(axis1=-2, axis2=-1)
    return ratio(hits, confusion.sum(axis=-1) + confusion.sum(axis=-2)[..., :CLASS_COUNT] - hits)


def present_iou(confusion: NDArray[Any]) -> F64:
    """Likewise, but also NaN for a class that is only predicted."""
    return np.where(confusion.any(axis=-1), class_iou(confusion), np.nan)


def shared_classes(subsets: Iterable[Counts]) -> Mask:
    """The classes that have a valid pixel in every subset that has any."""
    present = [counts.confusion[0].any(axis=-1) for counts in subsets if counts.confusion[0].any()]
    return np.all(present, axis=0) if present else np.zeros(CLASS_COUNT, np.bool_)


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


def success_ranking(levels: NDArray[Any]) -> Ranking:
    """Right pixels against wrong ones, by confidence."""
    return Ranking(levels[..., RIGHT, ::-1], levels[..., WRONG, ::-1])


def error_ranking(levels: NDArray[Any]) -> Ranking:
    """Wrong pixels against right ones, by reversed confidence."""
    return Ranking(levels[..., WRONG, :], levels[..., RIGHT, :])


def ood_ranking(levels: NDArray[Any]) -> Ranking:
    """Invalid pixels against valid ones, by reversed confidence."""
    return Ranking(levels[..., INVALID, :], levels[..., WRONG, :] + levels[..., RIGHT, :])


def subset_figures(counts: Counts, scoring: Scoring, *, true_classes: bool = False) -> dict[str, F64]:
    """One subset's scalars. With `true_classes`, mIoU leaves out a class that is only predicted."""
    figures: dict[str, F64] = {}
    if scoring != "ood":
        valid = counts.confusion[..., 0, :, :]
        present = mean_of_defined(present_iou(valid))
        success = success_ranking(counts.levels)
        figures |= {
            "miou_valid": present if true_classes else mean_of_defined(class_iou(valid)),
            "ece_valid": calibration_error(counts.calibration),
            "auroc_valid": success.auroc(),
            "auprc_success_valid": success.auprc(),
            "auprc_error_valid": error_ranking(counts.levels).auprc(),
            "fpr95_valid": success.fpr95(),
            "overconfidence": np.subtract(*_overall(counts)),
            "miou_present": present,
            "auiou": mean_of_defined(class_uiou(counts)).mean(axis=-1),
            "miou_all": mean_of_defined(class_iou(counts.confusion.sum(axis=-3))),
            "control_gap": control_gap(counts),
        }
    if scoring != "semantic":
        ood = ood_ranking(counts.levels)
        figures |= {"auroc_ood": ood.auroc(), "auprc_ood": ood.auprc(), "fpr95_ood": ood.fpr95()}
        figures["objects_found"] = found_share(counts.objects, ood.negatives)
    return figures


def answer_figures(counts: Counts, shared: Mask) -> dict[str, F64]:
    """What the answers need beyond a subset's scalars, with each class's IoU under its name."""
    iou, (confidence, accuracy) = present_iou(counts.confusion[..., 0, :, :]), _overall(counts)
    figures = {
        "miou_shared": mean_of_defined(iou[..., shared]),
        "confidence": confidence,
        "accuracy": accuracy,
    }
    return figures | {name: iou[..., c] for c, name in enumerate(CLASS_NAMES)}


def harmonic_mean(values: Iterable[F64], shape: tuple[int, ...]) -> F64:
    """0 if any value is 0; NaN if any is NaN, or if there are none."""
    terms = list(values)
    if not terms:
        return np.full(shape, np.nan)
    with np.errstate(divide="ignore"):
        return len(terms) / np.sum(1 / np.array(terms), axis=0)


def all_figures(
    counts: Mapping[str, Counts], scoring: Mapping[str, Scoring], *, true_classes: bool = False
) -> dict[Key, F64]:
    """Every subset's scalars, then the harmonic means and the index."""
    figures = {
        (subset, name): value
        for subset, own in counts.items()
        for name, value in subset_figures(own, scoring[subset], true_classes=true_classes).items()
    }
    shape = next(iter(figures.values())).shape
    merit = {key: 1 - v if TRAITS[key[1]].better == "lower" else v for key, v in figures.items()}
    for subset in counts:
        own_merits = (merit[subset, name] for name in METRICS_OF[scoring[subset]])
        figures[subset, "hmean"] = harmonic_mean(own_merits, shape)
    halves = [
        harmonic_mean((value for key, value in merit.items() if key[1] in names), shape)
        for names in (SEMANTIC, OOD)
    ]
    means = (*halves, harmonic_mean(halves, shape))
    if present := [value for key, value in figures.items() if key[1] == "miou_present"]:
        figures["", "miou_present"] = np.mean(present, axis=0)
    return figures | {("", name): value for name, value in zip(MEANS, means, strict=True)}


def contributors(key: Key, scoring: Mapping[str, Scoring]) -> list[str]:
    """The subsets that a figure rests on."""
    if key[0]:
        return [key[0]]
    kinds = ("both", *(TRAITS[key[1]].joins or ["semantic"]))
    return [subset for subset, kind in scoring.items() if kind in kinds]


def why_undefined(name: str, counts: Counts) -> str:
    """The reason that one of a subset's figures is NaN."""
    wrong, right, invalid = counts.levels.sum(axis=-1)
    if TRAITS[name].family == "mean":
        return "one of its terms is undefined"
    if not counts.confusion[0].any():
        return "the truth has no valid pixel"
    if wrong + right + invalid == 0:
        return "there are no confidences"
    if wrong + right == 0:
        return "no valid pixel is sampled"
    return TRAITS[name].lacking or f"no scored pixel is classified {'rightly' if wrong else 'wrongly'}"
