"""One model's answers, in words and in the tables that bear them out."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean
from typing import Any

from corruptions.core.classes import CLASS_NAMES
from corruptions.evaluation.answers import Answers, ClassAnswer, CorruptionAnswer
from corruptions.evaluation.figures.bootstrap import Measure
from corruptions.evaluation.figures.traits import TRAITS
from corruptions.evaluation.results.details import SubsetResult
from corruptions.report.scores.tables import Cell, Figure, Rows, Table, shown
from corruptions.report.scores.wording import (
    COMMON_PIXELS,
    FOUND_MEANS,
    NO_PIXEL,
    OBJECT_PIXELS,
    OWN_PIXELS,
    counted,
    listed,
    severities_text,
)

_NOTABLE = 0.01  # A gap of under one point is not put into words.
_RARE_SHARE = 1e-4  # A class with a smaller share of the pixels is too uncertain to be named as the worst.
_STRIKING = 0.05  # A wider gap is named even if its interval takes in 0.
_FULL_SHADE_DROP = 0.6
_OWN_CLEAN = "Each subset has its own frames and pixels, and so its own clean mIoU."


def sign(measure: Measure, least: float = 0.0) -> int:
    """1 or -1 if the figure lies beyond `least` on that side and its interval leaves out 0, and else 0."""
    if measure.value is None or abs(measure.value) <= least:
        return 0
    low, high = measure.interval or (measure.value, measure.value)
    return (low > 0) - (high < 0)


def _scored(answers: Answers) -> list[CorruptionAnswer]:
    return [corruption for corruption in answers.corruptions if corruption.miou.value is not None]


def _cost_sentence(answers: Answers) -> str:
    if not (ranked := _scored(answers)):
        return "No class has valid pixels in every subset, so they cannot be ranked." * bool(
            answers.corruptions
        )
    worst = ranked[0]
    close = (
        f" It is too close to {ranked[1].subset} to be sure."
        if ranked[1:] and not sign(worst.beyond_next)
        else ""
    )
    if answers.severities:
        unsure = " These scenes cannot tell that from no cost." * (
            worst.drop.interval is not None and not sign(worst.drop)
        )
        return (
            f"{worst.subset} costs {'most: ' if ranked[1:] else ''}{shown(worst.drop)} points of mIoU "
            f"{severities_text(answers.severities)}, against the same pixels and classes of the clean frames."
            f"{unsure or close}"
        )
    classes = counted(len(answers.shared_classes), "class", "classes")
    if not ranked[1:]:
        return (
            f"{worst.subset} has an mIoU of {shown(worst.miou)} on its {classes}. "
            "There are no clean predictions to measure a drop from."
        )
    return (
        f"{worst.subset} is hardest, with an mIoU of {shown(worst.miou)}.{close} There are no clean "
        f"predictions, so the subsets are compared on the {classes} that all of them have."
    )


def _worst_classes(corruption: CorruptionAnswer, paired: bool) -> list[ClassAnswer]:
    least = _RARE_SHARE * sum(row.pixels for row in corruption.classes)
    common = [row for row in corruption.classes if row.pixels >= least]
    return [row for row in common if not paired or (row.drop.value or 0) > _NOTABLE][:3]


def _classes_text(corruption: CorruptionAnswer, paired: bool, count: int = 3) -> str:
    rows = _worst_classes(corruption, paired)[:count]
    return ", ".join(f"{row.name} {100 * ((row.drop if paired else row.iou).value or 0):.0f}" for row in rows)


def _class_sentence(answers: Answers) -> str:
    paired = bool(answers.severities)
    for corruption in answers.corruptions:
        if text := _classes_text(corruption, paired):
            what = "lose the most points of IoU" if paired else "have the lowest IoU"
            return f"In {corruption.subset}, these classes {what}: {text}."
    return "No class loses as much as one point of IoU." if paired and answers.corruptions else ""


def _verdict(corruption: CorruptionAnswer) -> str:
    gap = corruption.overconfidence.value or 0
    side, word = (1, "over") if gap > 0 else (-1, "under")
    if not sign(corruption.overconfidence, _NOTABLE):
        return f"may be {word}-confident" * (abs(gap) > _STRIKING)
    return f"{'grows' if sign(corruption.overconfidence_growth, _NOTABLE) == side else 'is'} {word}-confident"


def _confidence_sentence(answers: Answers, inputs: Mapping[str, Any]) -> str:
    rated = [corruption for corruption in answers.corruptions if corruption.confidence is not None]
    if not rated:
        return ""
    rated.sort(key=lambda corruption: -abs(corruption.overconfidence.value or 0))
    groups: dict[str, list[str]] = {}
    for corruption in filter(_verdict, rated):
        groups.setdefault(_verdict(corruption), []).append(corruption.subset)
    verdicts = ", and ".join(f"{verdict} in {listed(names)}" for verdict, names in groups.items())
    where = f"The gap is widest in {rated[0].subset}, where it" if rated[1:] else "It"
    kind = inputs.get("confidence", "probability")
    return (
        f"The model {verdicts or 'is not clearly over- or under-confident'}. {where} is "
        f"{Figure(rated[0].confidence).text}% sure on average, and {Figure(rated[0].accuracy).text}% right."
        + ("" if kind == "probability" else f" Its confidence is {kind}, though, which is no probability.")
    )


def _object_sentence(answers: Answers) -> str:
    parts = [
        f"{shown(row.found, '%')} of the {counted(row.objects, 'unknown object')} in {row.subset}"
        for row in answers.objects
        if row.found.value is not None
    ]
    mean = f", {severities_text(answers.severities)}" if answers.severities[1:] else ""
    alarms = f"With false alarms on {answers.false_alarm_rate:.0%} of the normal pixels"
    return f"{alarms}, it finds {listed(parts)}{mean}." if parts else ""


def _saturation_sentence(answers: Answers) -> str:
    if not answers.saturation:
        confident = answers.objects or any(c.confidence is not None for c in answers.corruptions)
        return "No figure is spoiled by saturated confidences." if confident else ""
    figures = dict.fromkeys(TRAITS[name].label for row in answers.saturation for name in row.spoiled)
    share, subsets = max(row.share for row in answers.saturation), [row.subset for row in answers.saturation]
    return (
        f"Up to {share:.0%} of the pixels share the highest confidence, which spoils {listed(list(figures))} "
        f"in {listed(subsets)}, and so BRAVO's means. Give confidences that do not saturate."
    )


def sentences(answers: Answers, inputs: Mapping[str, Any]) -> dict[str, str]:
    """The answers that there are, by their questions."""
    found = {
        "What hurts most?": _cost_sentence(answers),
        "Which classes suffer?": _class_sentence(answers),
        "Does it know when it is wrong?": _confidence_sentence(answers, inputs),
        "Does it notice unknown objects?": _object_sentence(answers),
        "Are the confidences usable?": _saturation_sentence(answers),
    }
    return {question: text for question, text in found.items() if text}


def _cost_cells(corruption: CorruptionAnswer, answers: Answers) -> dict[str, Cell]:
    if answers.severities:
        clean, corrupted = Figure(corruption.clean_miou.value), Figure(corruption.miou.value)
        return {"clean mIoU": clean, "corrupted": corrupted, "drop": Figure.of(corruption.drop)}
    behind = {"below the best": Figure.of(corruption.drop)} if answers.corruptions[1:] else {}
    return {"mIoU": Figure.of(corruption.miou), **behind}


def _table(
    name: str, title: str, rows: Mapping[str, Mapping[str, Cell]], answers: Answers, note: str
) -> Table:
    cells: Rows = [[subset, *row.values()] for subset, row in rows.items()]
    mean = f" Corrupted figures are {severities_text(answers.severities)}." if answers.severities else ""
    pixels = COMMON_PIXELS if answers.severities else OWN_PIXELS
    return Table(
        name, title, ("subset", *next(iter(rows.values()), ())), cells, (note + mean).strip(), pixels
    )


def overview_table(answers: Answers) -> Table:
    """Cost, confidence and classes in one table, for a terminal."""
    paired = bool(answers.severities)
    rows = {
        c.subset: _cost_cells(c, answers)
        | {"confidence": Figure(c.confidence), "accuracy": Figure(c.accuracy)}
        | {"largest drops of IoU" if paired else "lowest IoU": _classes_text(c, paired, 2)}
        for c in answers.corruptions
    }
    return replace(_table("overview", "", rows, answers, ""), note=_OWN_CLEAN * (paired and len(rows) > 1))


def _cost_table(answers: Answers) -> Table:
    paired = bool(answers.severities)
    rows = {
        c.subset: _cost_cells(c, answers) | {"classes": len(c.classes if paired else answers.shared_classes)}
        for c in answers.corruptions
    }
    note = (
        _OWN_CLEAN
        if paired
        else f"There are no clean predictions, so mIoU is on the classes that all subsets have: "
        f"{', '.join(answers.shared_classes) or 'none'}. The subsets' scenes may differ."
    )
    return _table(
        "costs", "What each corruption costs" if paired else "The subsets, hardest first", rows, answers, note
    )


def _drop_table(answers: Answers) -> Table:
    rows: Rows = [[c.subset, *map(Figure.of, c.drops)] for c in answers.corruptions if answers.severities[1:]]
    columns = ("subset", *(f"severity {severity:g}" for severity in answers.severities))
    return Table("drops", "Points of mIoU lost at each severity", columns, rows, "", COMMON_PIXELS)


def _confidence_table(answers: Answers) -> Table:
    rows: dict[str, dict[str, Cell]] = {}
    for c in (c for c in answers.corruptions if c.confidence is not None):
        rows[c.subset] = {"confidence": Figure(c.confidence), "accuracy": Figure(c.accuracy)}
        rows[c.subset]["gap"] = Figure.of(c.overconfidence, signed=True)
        if answers.severities:
            rows[c.subset]["change from clean"] = Figure.of(c.overconfidence_growth, signed=True)
    note = "The gap is mean confidence less accuracy: above 0, the model is over-confident."
    return _table("confidence", "Confidence beside accuracy", rows, answers, note)


def _by_class(columns: Mapping[str, Mapping[str, Figure]]) -> Rows:
    """A row for each class, by its figures' mean shade. Those without a valid pixel anywhere come last."""

    def badness(name: str) -> float:
        shades = [own[name].shade for own in columns.values() if name in own]
        return fmean(shades) if shades else float("-inf")

    absent = Figure(None, absent=NO_PIXEL)
    return [
        [name, *(own.get(name, absent) for own in columns.values())]
        for name in sorted(CLASS_NAMES, key=badness, reverse=True)
        if columns
    ]


def iou_table(subsets: Mapping[str, SubsetResult]) -> Table:
    columns = {
        name: {
            row.name: Figure(row.iou, shade=(1 - (row.iou or 0)) ** 2) for row in subset.classes if row.pixels
        }
        for name, subset in subsets.items()
        if subset.classes
    }
    return Table(
        "iou", "IoU by class", ("class", *columns), _by_class(columns), "The lowest come first.", OWN_PIXELS
    )


def _class_drop_table(answers: Answers) -> Table:
    columns = {
        c.subset: {
            row.name: Figure.of(row.drop, shade=(row.drop.value or 0) / _FULL_SHADE_DROP) for row in c.classes
        }
        for c in answers.corruptions
    }
    note = f"The classes that suffer most come first. Drops are {severities_text(answers.severities)}."
    return Table(
        "class_drops",
        "Points of IoU lost, by class",
        ("class", *columns),
        _by_class(columns),
        note,
        COMMON_PIXELS,
    )


def answer_tables(answers: Answers | None) -> list[Table]:
    if answers is None:
        return []
    found: dict[str, dict[str, Cell]] = {
        row.subset: {"objects": row.objects, "found": Figure.of(row.found)} for row in answers.objects
    }
    return [
        _cost_table(answers),
        _drop_table(answers),
        _confidence_table(answers),
        replace(_table("found", "Unknown objects found", found, answers, FOUND_MEANS), pixels=OBJECT_PIXELS),
        *([_class_drop_table(answers)] if answers.severities else []),
    ]
