"""Frames without labels, in words and tables."""

from corruptions.report.scores.tables import Rows, Table, shown
from corruptions.report.scores.view import View
from corruptions.report.scores.wording import level_text


def change_sentence(view: View) -> str:
    if not (subsets := view.scores.subsets_with("changed_valid")):
        return ""
    parts = ["The frames have no labels, so predictions are set against those for the clean frames."]
    for model, name in view.names.items():
        last = {subset: view.scores.levels[subset][-1] or 0 for subset in subsets}
        shares = {
            subset: view.measure(subset, last[subset], "changed_valid", model=model) for subset in subsets
        }
        worst = max(shares, key=lambda subset: shares[subset].value or 0)
        if shares[worst].value is not None:
            level = level_text(last[worst], view.conditions(worst, last[worst]))
            parts.append(
                f"At {level}, {name} changes its class for "
                f"{shown(shares[worst], '%')} of the valid pixels in {worst}"
                f"{', the most of any subset' if len(shares) > 1 else ''}."
            )
    return " ".join(parts)


def change_tables(view: View) -> list[Table]:
    """Of the valid pixels, and of all."""
    places, models = view.places("changed_valid"), view.names if view.ranked else {view.model: "changed"}

    def table(figure: str, which: str, pixels: str) -> Table:
        rows: Rows = [
            [*place, view.condition(*place), *(view.cell(*place, figure, model=model) for model in models)]
            for place in places
        ]
        title = f"The share of {which} pixels whose class differs from the clean frame's"
        note = view.companions_note(list(dict.fromkeys(subset for subset, _ in places)))
        return Table(figure, title, ("subset", "severity", "condition", *models.values()), rows, note, pixels)

    return [
        table("changed_valid", "valid", "those that the corruption does not hide"),
        table("changed_all", "all", "every one"),
    ]
