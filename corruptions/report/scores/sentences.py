"""One model's answers, in words."""

from corruptions.core.classes import CLASS_NAMES
from corruptions.evaluation.figures.bootstrap import Measure
from corruptions.evaluation.figures.traits import TRAITS
from corruptions.evaluation.results.headlines import saturation
from corruptions.evaluation.results.ranking import hardest_first
from corruptions.evaluation.results.table import ALL, MEAN, RELATIVE
from corruptions.report.scores.changes import change_sentence
from corruptions.report.scores.objects import distance_sentence, object_sentence
from corruptions.report.scores.tables import Figure, shown
from corruptions.report.scores.view import View
from corruptions.report.scores.wording import counted, level_text, listed, severities_named

_NOTABLE = 0.01  # A gap of under one point is not put into words.
_STRIKING = 0.05  # A wider gap is named even if its interval takes in 0.
_ROAD_USERS = ("person", "rider", "car")
_MOSTLY_HIDDEN = 0.25  # One of those classes is named if a mask takes more of its pixels.
_RARE_SHARE = 1e-4  # A class with a smaller share of the pixels is too uncertain to be named as the worst.
_MOST_NAMED = 4


def mean_text(view: View) -> str:
    """Which subsets the means hold, if they leave any out."""
    scores = view.scores
    others = [name for name, info in scores.infos.items() if name not in scores.averaged and info.semantic]
    masked = [name for name in others if not scores.infos[name].labels_hold]
    real = [name for name in others if name not in masked]
    parts = [f"{listed(masked)}, whose masks hold objects or new ground"] if masked else []
    parts += [f"{listed(real)}, for want of clean frames"] if real else []
    return f"The mean leaves out {', and '.join(parts)}." if parts else ""


def averaged_text(view: View) -> str:
    averaged = view.scores.averaged
    return listed(averaged) if len(averaged) <= _MOST_NAMED else f"{len(averaged)} subsets"


def _overall_sentence(view: View) -> str:
    clean, kept = view.measure(ALL, 0, "miou_present"), view.measure(ALL, RELATIVE, "miou_present")
    if clean.value is None or kept.value is None:
        return ""
    where = averaged_text(view) + view.when(*view.scores.averaged)
    return (
        f"Its mIoU is {shown(clean)} on the clean scenes. In {where}, "
        f"it keeps {shown(kept, '%')} of what it scores clean on the same pixels. {mean_text(view)}"
    ).strip()


def _hidden_text(view: View, subset: str, level: float) -> str:
    """What a level's mask takes out of its drop."""
    hidden = view.measure(subset, level, "hidden").value or 0
    shares = {name: view.measure(subset, level, "hidden", name).value or 0 for name in _ROAD_USERS}
    gone = [f"{share:.0%} of {name}" for name, share in shares.items() if share > _MOSTLY_HIDDEN]
    if hidden < _NOTABLE and not gone:
        return "hides under 1% of the pixels" if hidden else "hides nothing"
    text = f"hides {hidden:.0%} of the pixels" + (f" ({', '.join(gone)})" if gone else "")
    whole = view.measure(subset, level, "drop_whole")
    return text if whole.value is None else f"{text}; with those, the drop is {shown(whole)}"


def _heaviest_level(view: View, subset: str) -> str:
    """What the last level is, what it costs and what it hides."""
    levels = view.scores.levels[subset]
    level = levels[-1] or 0
    cost = f"costs {shown(view.measure(subset, level, 'miou_drop'))}, and " if levels[1:] else ""
    return (
        f"Its {level_text(level, view.conditions(subset, level))} {cost}{_hidden_text(view, subset, level)}."
    )


def _cost_sentence(view: View) -> str:
    scores = view.scores
    every = hardest_first(scores, view.model)
    if not (costs := {subset: cost for subset, cost in every.items() if cost.defined}):
        return "No class has valid pixels in every subset, so they cannot be ranked." if every else ""
    worst, *others = costs
    lead = (costs[worst] - costs[others[0]]).measure(scores.table.bootstrap) if others else Measure()
    sure = lead.sure_sign() if scores.table.bootstrap else lead.sign()
    close = f" It is too close to {others[0]} to be sure." if others and not sure else ""
    if uneven := len(view.ladders(*costs)) > 1:
        close = " The subsets were scored at different levels, though, so that is not like with like."
    if scores.paired:
        drop = view.measure(worst, MEAN, "miou_drop")
        if max(cost.value for cost in costs.values()) <= 0:
            return "No corruption lowers its mIoU below the clean prediction's on the same pixels."
        unsure = " These scenes cannot tell that from no cost." if drop.interval and not drop.sign() else ""
        return (
            f"{worst} costs {'most: ' if others else ''}{shown(drop)} points of mIoU{view.when(worst)}."
            f"{unsure}{close * (uneven or not unsure)} {_heaviest_level(view, worst)}"
        )
    miou = f"an mIoU of {shown(view.measure(worst, MEAN, 'miou_shared'))}{view.when(worst)}"
    shared = [n for n in CLASS_NAMES if all(view.cell(subset, MEAN, "iou", n) for subset in costs)]
    classes = counted(len(shared), "class", "classes")
    if not others:
        return f"{worst} has {miou}, on its {classes}. There are no clean predictions to measure a drop from."
    return (
        f"{worst} is hardest, with {miou} on the {classes} that all subsets have.{close} There are no clean "
        "predictions to measure a drop from."
    )


def _real_sentence(view: View) -> str:
    """Of the real sets beside corrupted ones."""
    scores = view.scores
    real = [
        name for name in scores.subsets_with("miou_present") if scores.paired and name not in scores.paired
    ]
    real.sort(key=lambda name: view.measure(name, MEAN, "miou_present").value or 0)
    parts = [f"{shown(view.measure(name, MEAN, 'miou_present'))} in {name}" for name in real]
    return f"Its mIoU is {listed(parts)}. A real set has its own camera, scenes and classes." if parts else ""


def worst_classes(view: View, subset: str) -> list[tuple[str, float]]:
    """The classes with the largest sure drop, or else the lowest IoU. One scene's word is not taken."""
    paired, table = subset in view.scores.paired, view.scores.table
    pixels = {
        row.name: row.pixels for row in view.scores.details[subset, view.scores.levels[subset][0]].classes
    }
    found = []
    for name, count in pixels.items():
        figure = "iou_drop" if paired else "iou"
        measure, estimate = (
            view.measure(subset, MEAN, figure, name),
            table.estimate(view.model, subset, MEAN, figure, name),
        )
        supported = (estimate.groups > 1 or measure.interval) and count >= _RARE_SHARE * sum(pixels.values())
        if supported and measure.value is not None and (not paired or measure.sign(_NOTABLE) > 0):
            found.append((name, measure.value))
    return sorted(found, key=lambda row: -row[1] if paired else row[1])


def classes_text(view: View, subset: str, count: int = 3) -> str:
    return ", ".join(f"{name} {100 * value:.0f}" for name, value in worst_classes(view, subset)[:count])


def _class_sentence(view: View) -> str:
    subsets = [
        name for name in hardest_first(view.scores, view.model) if name in (view.scores.paired or [name])
    ]
    for subset in subsets:
        if text := classes_text(view, subset):
            what = "lose the most points of IoU" if subset in view.scores.paired else "have the lowest IoU"
            return f"In {subset}, of the classes that enough scenes bear out, these {what}: {text}."
    return (
        "These scenes show no class to lose a point of IoU for sure."
        if view.scores.paired and subsets
        else ""
    )


def _verdict(gap: Measure) -> str:
    word = "over" if (gap.value or 0) > 0 else "under"
    if gap.sign(_NOTABLE):
        return f"is {word}-confident"
    return f"may be {word}-confident" if abs(gap.value or 0) > _STRIKING else ""


def _confidence_sentence(view: View) -> str:
    """Each level is judged by itself, since gaps of both signs would cancel in a mean."""
    gaps = {
        place: gap
        for place in view.places()
        if (gap := view.measure(*place, "overconfidence")).value is not None
    }
    if not gaps:
        return ""
    judged: dict[str, dict[str, list[float | None]]] = {}
    for (subset, level), gap in sorted(gaps.items(), key=lambda item: -(item[1].value or 0)):
        if verdict := _verdict(gap):
            judged.setdefault(verdict, {}).setdefault(subset, []).append(level)

    def place(subset: str, levels: list[float | None]) -> str:
        if len(levels) < len(view.scores.levels[subset]):
            return f"{subset} at {severities_named(sorted(filter(None, levels)))}"
        return f"{subset} at every level" if levels[1:] else subset

    def places(subsets: dict[str, list[float | None]]) -> str:
        texts = [place(*item) for item in subsets.items()]
        more = [counted(len(texts) - _MOST_NAMED, "more subset")] if texts[_MOST_NAMED:] else []
        return listed(texts[:_MOST_NAMED] + more)

    verdicts = "; it ".join(f"{verdict} in {places(subsets)}" for verdict, subsets in judged.items())
    # Being too sure is the unsafe side, so that is the gap to name if there is any.
    too_sure = any("over" in verdict for verdict in judged)
    subset, level = max(
        gaps, key=lambda own: (gaps[own].value or 0) if too_sure else abs(gaps[own].value or 0)
    )
    widest = subset + (f" at severity {level:g}" if view.scores.sweep and level else "")
    sure, right = (
        Figure(view.measure(subset, level, name).value).text for name in ("confidence", "accuracy")
    )
    kind = view.inputs.get("confidence") or "probability"
    return (
        f"The model {verdicts or 'is not clearly over- or under-confident'}. "
        f"{f'In {widest}, it' if len(gaps) > 1 else 'It'} is {sure}% sure on average, and {right}% right."
        + ("" if kind == "probability" else f" Its confidence is {kind}, though, which is no probability.")
    )


def _saturation_sentence(view: View) -> str:
    if not (rows := saturation(view.scores, view.model)):
        return ""
    figures = dict.fromkeys(TRAITS[name].label for row in rows for name in row.spoiled)
    share, subsets = max(row.share for row in rows), [row.subset for row in rows]
    remedy = {
        None: "Give confidences that do not saturate.",
        "max-logit": "",
    }.get(view.inputs.get("confidence"), "For a model with logits, --confidence max-logit does not saturate.")
    return (
        f"Up to {share:.0%} of the pixels share the highest confidence, which spoils {listed(list(figures))} "
        f"in {listed(subsets)}. {remedy}"
    ).strip()


def _pasted_sentence(view: View) -> str:
    gaps = {name: view.measure(name, MEAN, "control_gap") for name in view.scores.subsets_with("control_gap")}
    return " ".join(
        f"In {subset}, confidence is {shown(gap, signed=True, decimals=2)} points higher on own objects than "
        "on pasted ones."
        for subset, gap in gaps.items()
    )


def model_sentences(view: View) -> dict[str, str]:
    """The answers that there are, by their questions."""
    found = {
        "How robust is it?": _overall_sentence(view),
        "What hurts most?": _cost_sentence(view),
        "And on real data?": _real_sentence(view),
        "Which classes suffer?": _class_sentence(view),
        "Does it know when it is wrong?": _confidence_sentence(view),
        "Does it notice unknown objects?": object_sentence(view),
        "How far does it see them?": distance_sentence(view),
        "Does pasting alone show?": _pasted_sentence(view),
        "Are the confidences usable?": _saturation_sentence(view),
        "What changes most?": change_sentence(view),
    }
    return {question: text for question, text in found.items() if text}
