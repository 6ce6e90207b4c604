"""Every figure of one subset at one level. They follow from its tally alone."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from corruptions.core.arrays import F64
from corruptions.core.classes import CLASS_NAMES
from corruptions.evaluation.counting.counts import Counts
from corruptions.evaluation.counting.groups import SceneGroups
from corruptions.evaluation.counting.step import CleanFrame
from corruptions.evaluation.counting.tally import Sum, Tally
from corruptions.evaluation.figures import metrics
from corruptions.evaluation.figures.bootstrap import Estimate, Resampler, effective_scenes, joined
from corruptions.evaluation.figures.objects import confidence_limit, object_figures
from corruptions.evaluation.figures.roc import ratio
from corruptions.evaluation.figures.traits import CLEAN, COMMON, OOD, SEMANTIC, TRAITS, Figures, family
from corruptions.evaluation.options import Bootstrap
from corruptions.evaluation.provenance import SubsetInfo
from corruptions.evaluation.road_users.figures import road_user_figures

# The figures that are differences from the control, with what they are of and whether they count a fall.
_CHANGES = {
    "miou_drop": ("miou_present", True),
    "drop_whole": ("miou_whole", True),
    "iou_drop": ("iou", True),
    "overconfidence_growth": ("overconfidence", False),
}

_Compute = Callable[[Counts], dict[tuple[str, str], F64]]


def bravo_mean(terms: Iterable[tuple[str, Estimate]]) -> Estimate:
    """The harmonic mean of named figures, with those that are better lower as 1 - x."""
    names, estimates = zip(*terms, strict=True)
    lower = [TRAITS[name].better == "lower" for name in names]
    mean = joined(
        estimates,
        lambda rows: metrics.harmonic_mean(
            np.array([1 - r if x else r for r, x in zip(rows, lower, strict=True)])
        ),
    )
    return mean.unless_defined("one of its terms is undefined")


def _by_class(name: str, values: F64) -> dict[tuple[str, str], F64]:
    return {(name, own): values[..., c] for c, own in enumerate(CLASS_NAMES)}


def _comparable(info: SubsetInfo) -> _Compute:
    """The figures that the control has too."""

    def compute(counts: Counts) -> dict[tuple[str, str], F64]:
        whole = metrics.semantic_figures(counts) if info.semantic else {}
        if not info.labels_hold:
            whole.pop("miou_whole", None)
        whole |= metrics.ood_figures(counts) if info.has_objects else {}
        classes = (
            _by_class("iou", metrics.present_iou(counts.confusion[..., 0, :, :])) if info.semantic else {}
        )
        return {(name, ""): values for name, values in whole.items()} | classes

    return compute


def _everything(info: SubsetInfo, *, pasted: bool) -> _Compute:
    def compute(counts: Counts) -> dict[tuple[str, str], F64]:
        figures = _comparable(info)(counts)
        if info.semantic:
            figures |= {(name, ""): values for name, values in metrics.mask_figures(counts).items()}
            figures |= {("control_gap", ""): metrics.control_gap(counts)} if pasted else {}
        return figures

    return compute


def _estimates(counted: Sum, compute: _Compute, resampler: Resampler) -> Figures:
    """Values come from the full counts, and resamples from the coarse ones."""
    total = counted.total
    shapes, values = total.coarse(), compute(total)
    draws = resampler.figures(counted.groups, lambda sums: compute(shapes.unpacked(sums)))
    by_scene = shapes.unpacked(counted.groups.matrix()).confusion[:, 0].sum(axis=-1)
    groups = dict(zip(CLASS_NAMES, effective_scenes(by_scene).tolist(), strict=True))
    figures = {}
    for (name, part), value in values.items():
        estimate = Estimate.of(float(value), draws[name, part], groups.get(part, resampler.groups))
        if estimate.defined:
            figures[name, part] = estimate
        elif not part:  # A class without a valid pixel has no row.
            figures[name, part] = estimate.unless_defined(metrics.why_undefined(name, total))
    return figures


def _hidden_classes(counts: Counts) -> Figures:
    valid, hidden = counts.confusion.sum(axis=-1)
    shares = _by_class("hidden", ratio(hidden, valid + hidden))
    return {key: Estimate.alone(float(share)) for key, share in shares.items() if not np.isnan(share)}


def _with_mean(figures: Figures) -> Figures:
    terms = [(name, figures[name, ""]) for name in (*SEMANTIC, *OOD) if (name, "") in figures]
    return figures | {("hmean", ""): bravo_mean(terms)}


def _as_part(figures: Figures, part: str) -> Figures:
    return {(name, part): estimate for (name, own), estimate in figures.items() if not own}


def _against(figures: Figures, control: Figures) -> Figures:
    """The control's own figures, and the changes from them."""
    changes = {
        (change, part): control[key] - figures[key] if fall else figures[key] - control[key]
        for change, (name, fall) in _CHANGES.items()
        for part in ("", *CLASS_NAMES)
        if (key := (name, part)) in figures and key in control
    }
    return changes | _as_part(control, CLEAN)


def clean_figures(frames: Collection[CleanFrame], bootstrap: Bootstrap | None) -> Figures:
    """The one clean mIoU of these scenes, and its classes."""
    ordered = sorted(frames)
    scenes = [frame.scene for frame in ordered]
    counts = np.array([(frame.true, frame.predicted, frame.right) for frame in ordered])
    resampler = Resampler(scenes, bootstrap)
    sums = resampler.sums(scenes, counts.reshape(len(counts), -1)).reshape(-1, *counts.shape[1:])
    true, predicted, right = np.moveaxis(sums, 1, 0)
    iou = np.where(true > 0, ratio(right, true + predicted - right), np.nan)
    by_scene = np.zeros((len(set(scenes)), len(CLASS_NAMES)))
    np.add.at(by_scene, np.unique(scenes, return_inverse=True)[1], counts[:, 0])
    classes = {
        ("iou", name): Estimate.of(iou[0, c], iou[:, c], int(groups))
        for c, (name, groups) in enumerate(zip(CLASS_NAMES, effective_scenes(by_scene), strict=True))
        if true[0, c]
    }
    miou = resampler.estimate(metrics.mean_of_defined(iou)).unless_defined("the truth has no valid pixel")
    return classes | {("miou_present", ""): miou}


def _change_figures(changes: SceneGroups, bootstrap: Bootstrap | None) -> Figures:
    resampler, names = Resampler(changes.scenes, bootstrap), family("change")
    draws = resampler.figures(
        changes,
        lambda sums: {name: ratio(sums[:, 2 * n], sums[:, 2 * n + 1]) for n, name in enumerate(names)},
    )
    return {(name, ""): resampler.estimate(draws[name]).unless_defined("no pixel is valid") for name in names}


def _as_release_020(counted: Sum, info: SubsetInfo, resampler: Resampler) -> Figures:
    figures = _estimates(counted, _comparable(info), resampler)
    if info.semantic:
        figures["miou_valid", ""] = figures["miou_present", ""]
    return _with_mean(figures)


def level_figures(tally: Tally, info: SubsetInfo, bootstrap: Bootstrap | None) -> Figures:
    """The figures of a `tally`, with resamples if there is a `bootstrap`."""
    if not info.labelled:
        return _change_figures(tally.changes, bootstrap)
    resampler, total = Resampler(tally.records.scenes, bootstrap), tally.own.total
    figures = _with_mean(_estimates(tally.own, _everything(info, pasted=bool(total.pasted.any())), resampler))
    if info.semantic:
        figures |= _hidden_classes(total)
    if tally.common:
        common = _as_release_020(tally.common, info, resampler)
        figures = {key: own for key, own in figures.items() if key[0] != "iou"} | _as_part(common, COMMON)
        figures |= {key: own for key, own in common.items() if key[0] not in (*SEMANTIC, *OOD, "hmean")}
        figures |= _against(common, _as_release_020(tally.control, info, resampler)) if tally.control else {}
        figures = {key: own for key, own in figures.items() if key[0] not in ("miou_whole", "drop_whole")}
    elif tally.control:
        figures |= _against(figures, _with_mean(_estimates(tally.control, _comparable(info), resampler)))
    elif info.semantic and tally.records.clean_frames:
        figures |= _at_level_0(figures, clean_figures(tally.records.clean_frames, bootstrap))
    if info.has_objects:
        figures |= object_figures(tally.records.sightings, confidence_limit(tally), resampler)
    return figures | road_user_figures(tally.road_users, resampler, clean=info.severity == 0)


def _at_level_0(figures: Mapping[tuple[str, str], Estimate], clean: Figures) -> Figures:
    """The clean figures count each scene once, and nothing has dropped."""
    miou = clean["miou_present", ""]
    none = replace(miou - miou, groups=0)
    whole = {("miou_whole", ""): miou, ("drop_whole", ""): none}
    unmasked = ("miou_whole", "") in figures and not figures["hidden", ""].value
    return clean | {("miou_drop", ""): none} | (whole if unmasked else {})
