"""BRAVO's own figures, and what lies behind them, as tables."""

from collections.abc import Sequence
from dataclasses import replace

from corruptions.evaluation.figures.traits import CLEAN, MEANS, OOD, SEMANTIC, TRAITS, family
from corruptions.evaluation.results.table import ALL, MEAN, RELATIVE
from corruptions.report.scores.tables import Figure, Rows, Table
from corruptions.report.scores.view import View
from corruptions.report.scores.wording import OBJECT_PIXELS, OWN_PIXELS, listed


def _by_subset(view: View, name: str, title: str, figures: Sequence[str], pixels: str) -> Table:
    places = [(subset, view.scores.nearest_level(subset)) for subset in view.scores.levels]
    rows: Rows = [
        [s, *(view.cell(s, level, f) for f in figures)]
        for s, level in places
        if view.cell(s, level, figures[0])
    ]
    labels = {figure: TRAITS[figure].label.removeprefix("OOD ") for figure in figures}
    note = (
        f"Lower is better for {listed([text for f, text in labels.items() if TRAITS[f].better == 'lower'])}."
    )
    if figures == OOD and (controlled := [place for place in places if view.cell(*place, OOD[0], CLEAN)]):
        rows += [[f"{s}, blind", *(view.cell(s, level, f, CLEAN) for f in OOD)] for s, level in controlled]
        note += " 'Blind' is what the confidences of the clean frames score on the same masks."
    return Table(name, title + view.where, ("subset", *labels.values()), rows, note, pixels)


def _means(view: View) -> Table:
    scores = view.scores
    rows: Rows = [
        [s, cell] for s in scores.levels if (cell := view.cell(s, scores.nearest_level(s), "hmean"))
    ]
    rows += [
        [view.label(name), cell] for name in MEANS if (cell := view.cell(ALL, scores.detailed_level, name))
    ]
    note = "Only a subset with unknown objects takes in OOD figures, so these do not rank corruptions."
    return Table("means", f"Harmonic means{view.where}", ("of", "score"), rows, note, OWN_PIXELS)


def _controls(view: View) -> Table:
    rows: Rows = []
    for subset, details in view.detailed().items():
        for own in details.controls:
            shares = (own.own_confidence, own.pasted_confidence, own.own_accuracy, own.pasted_accuracy)
            rows.append(
                [
                    subset,
                    own.name,
                    own.pasted_pixels,
                    *map(Figure, shares),
                    Figure(own.gap, signed=True, decimals=2),
                ]
            )
        if gap := view.cell(subset, view.scores.nearest_level(subset), "control_gap"):
            pixels = sum(own.pasted_pixels for own in details.controls)
            rows.append([subset, "all", pixels, *[None] * 4, replace(gap, signed=True, decimals=2)])
    columns = ("subset", "class", "pasted pixels", "own confidence", "pasted confidence", "own accuracy")
    note = "A positive gap means less confidence on pasted objects of a known class than on the scenes' own."
    title = f"Known-class controls{view.where}"
    return Table("controls", title, (*columns, "pasted accuracy", "confidence gap"), rows, note, OWN_PIXELS)


def _uiou(view: View) -> Table:
    rows: Rows = [
        [subset, name, *map(Figure, values)]
        for subset, details in view.detailed().items()
        if details.classes
        for name, values in (*((own.name, own.uiou) for own in details.classes), ("mean", details.uiou))
    ]
    columns = ("subset", "class", *(f"{threshold:.4g}" for threshold in view.scores.uiou_thresholds))
    return Table(
        "uiou", f"UIoU by threshold{view.where}", columns, rows, pixels="all labelled ones, masked or not"
    )


def _by_severity(view: View) -> Table:
    scores = view.scores
    swept = [
        name for name in scores.subsets_with("hmean") + scores.subsets_with("miou_valid") if scores.sweep
    ]
    swept = [name for name, levels in scores.levels.items() if name in swept and levels != [None]]
    rows: Rows = [
        [
            view.label(figure),
            subset or "mean",
            *(view.cell(subset, level, figure) for level in scores.severities),
            view.cell(subset, MEAN, figure),
            # rPC reads as the share of a figure that is kept, which misleads unless more of it is better.
            view.cell(subset, RELATIVE, figure) if TRAITS[figure].better == "higher" else None,
        ]
        for figure in family("semantic", "ood", "mean", "extra")
        for subset in (*swept, ALL)
        if swept
        and view.measure(subset, MEAN, figure).value is not None
        and (subset or figure in MEANS or swept[1:])
    ]
    columns = ("figure", "subset", *(f"{severity:g}" for severity in scores.severities), "mPC", "rPC")
    note = (
        "The mask moves these as well as the model. mPC is the mean over the severities above 0, and rPC is "
        "that over what the clean predictions score on the same pixels."
    )
    return Table("severity", "Every figure by severity", columns, rows, note, OWN_PIXELS)


def bravo_tables(view: View) -> list[Table]:
    return [
        _by_subset(view, "semantic", "Semantic scores", (*SEMANTIC, "auiou"), OWN_PIXELS),
        _by_subset(view, "ood", "Out-of-distribution scores", OOD, OBJECT_PIXELS),
        _controls(view),
        _means(view),
        _uiou(view),
        _by_severity(view),
    ]
