"""The rows of the table that join levels or subsets. No other row depends on what else was scored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from corruptions.core.classes import CLASS_NAMES
from corruptions.evaluation.figures.bootstrap import Estimate, joined, mean_estimate
from corruptions.evaluation.figures.levels import bravo_mean
from corruptions.evaluation.figures.metrics import mean_of_defined
from corruptions.evaluation.figures.traits import CLEAN, COMMON, OOD, SEMANTIC, TRAITS, Figures
from corruptions.evaluation.provenance import SubsetInfo

_HALVES = {"semantic": (SEMANTIC, "semantics"), "ood": (OOD, "OOD")}
_PARTS = ("", CLEAN, COMMON)
# The figures of which it makes sense to keep a share.
_RELATIVE = (*SEMANTIC, "miou_present", "miou_whole", "hmean", "semantic_hmean")


def over_levels(levels: Mapping[float | None, Figures]) -> Figures:
    """Each figure's mean. A class is averaged over the levels that leave any of it."""
    means = {}
    for key in dict.fromkeys(key for figures in levels.values() for key in figures):
        terms = {level: figures[key] for level, figures in levels.items() if key in figures}
        mean = mean_estimate(list(terms.values()))
        if len(terms) > 1 and not mean.defined:
            level, gap = next((level, own) for level, own in terms.items() if not own.defined)
            mean = replace(mean, reason=f"at severity {level:g}, {gap.reason}")
        means[key] = mean
    return means


def relative(means: Figures, *, has_objects: bool) -> Figures:
    """rPC: the share of its control that each figure keeps."""
    shares = {}
    for name in (name for name, part in means if not part and TRAITS[name].family != "detail"):
        if name not in _RELATIVE or (name == "hmean" and has_objects):
            if TRAITS[name].family in ("ood", "mean"):
                shares[name, ""] = Estimate.undefined("the clean frames have no unknown objects")
        elif (name, CLEAN) not in means:
            shares[name, ""] = Estimate.undefined("the sweep has no severity 0")
        else:
            kept = means.get((name, COMMON), means[name, ""])
            share = kept / means[name, CLEAN]
            shares[name, ""] = share.unless_defined(kept.reason or "the clean figure is 0 or undefined")
    return shares


def averaged_subsets(infos: Mapping[str, SubsetInfo], paired: Sequence[str]) -> list[str]:
    """The subsets that a plain mean holds: those whose harm mIoU measures, as far as there are any.

    Objects and new ground lie under their masks, so mIoU would only dilute the mean with them. Real sets have
    no clean frames, and so join it only where no subset is `paired` with those.
    """
    holding = [name for name, info in infos.items() if info.labels_hold]
    without_objects = [name for name, info in infos.items() if info.semantic and not info.has_objects]
    semantic = [name for name, info in infos.items() if info.semantic]
    return [name for name in holding if name in paired] or holding or without_objects or semantic


def plain_means(subsets: Mapping[str, Figures], averaged: Sequence[str]) -> Figures:
    """The means over the `averaged` subsets, and that of the objects found over all that have any."""
    means = {}
    for key in ((name, part) for name, traits in TRAITS.items() if traits.averaged for part in _PARTS):
        if averaged and all(key in subsets.get(name, ()) for name in averaged):
            means[key] = mean_estimate([subsets[name][key] for name in averaged])
    if found := [own["objects_found", ""] for own in subsets.values() if ("objects_found", "") in own]:
        means["objects_found", ""] = mean_estimate(found)
    return means


def bravo_means(subsets: Mapping[str, Figures]) -> Figures:
    """BRAVO's two harmonic means over every figure of every subset, and its index."""
    means = {}
    for part in _PARTS:
        scored = [own for own in subsets.values() if ("hmean", "") in own]
        if not scored or not all(("hmean", part) in own for own in scored):
            continue
        for half, (names, word) in _HALVES.items():
            terms = [(name, own[name, part]) for own in scored for name in names if (name, part) in own]
            nothing = Estimate.undefined(f"no subset is scored for {word}")
            means[f"{half}_hmean", part] = bravo_mean(terms) if terms else nothing
        halves = [(f"{half}_hmean", means[f"{half}_hmean", part]) for half in _HALVES]
        reason = next((own.reason for _, own in halves if own.reason), "")
        means["bravo_index", part] = bravo_mean(halves).unless_defined(reason)
    return means


def shared_classes(subsets: Mapping[str, Figures]) -> list[str]:
    """Those that have a valid pixel in every subset that has any."""
    present = [{name for name in CLASS_NAMES if ("iou", name) in own} for own in subsets.values()]
    return [name for name in CLASS_NAMES if any(present) and all(name in own for own in present if own)]


def on_shared_classes(subsets: Mapping[str, Figures]) -> dict[str, Figures]:
    """Each subset's mIoU on the `shared_classes`, which sets them against each other without clean frames."""
    names, found = shared_classes(subsets), {}
    for subset, own in subsets.items():
        if whole := own.get(("miou_present", "")):
            miou = Estimate.undefined("no class has valid pixels in every subset")
            if names and whole.defined:
                classes = [own["iou", name] for name in names]
                miou = replace(
                    joined(classes, lambda terms: mean_of_defined(np.moveaxis(terms, 0, -1))),
                    groups=whole.groups,
                )
            found[subset] = {("miou_shared", ""): miou}
    return found
