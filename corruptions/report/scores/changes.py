"""A benchmark on unlabelled frames, in words and tables."""

from collections.abc import Mapping

from corruptions.evaluation.changes import FIGURES, Change, ChangeComparison, change_key
from corruptions.evaluation.figures.bootstrap import Measure
from corruptions.report.scores.tables import Figure, Rows, Table, shown
from corruptions.report.scores.wording import model_name


def changes_by_model(result: Change | ChangeComparison) -> Mapping[str, Change]:
    if isinstance(result, Change):
        return {model_name(result.inputs.get("name", "the model"), result.inputs): result}
    return {model_name(name, own.inputs): own for name, own in result.models.items()}


def changed(result: Change, subset: str, severity: float, figure: str = FIGURES[0]) -> Measure:
    key = change_key(subset, figure, severity)
    return Measure(result.metrics[key], result.intervals.get(key))


def change_sentences(result: Change | ChangeComparison) -> dict[str, str]:
    severity = result.severities[-1]
    parts = ["The frames have no labels, so predictions are set against those for the clean frames."]
    for name, own in changes_by_model(result).items():
        shares = {subset: changed(own, subset, severity) for subset in own.frames}
        worst = max(shares, key=lambda subset: shares[subset].value or 0)
        if shares[worst].value is not None:
            parts.append(
                f"At severity {severity:g}, {name} changes its class for {shown(shares[worst], '%')} "
                f"of the valid pixels in {worst}{', the most of any subset' * (len(shares) > 1)}."
            )
    return {"What changes most?": " ".join(parts)}


def change_tables(result: Change | ChangeComparison) -> list[Table]:
    """Of the valid pixels, and of all."""
    severities = [severity for severity in result.severities if severity > 0]
    models, several = changes_by_model(result), isinstance(result, ChangeComparison)

    def table(figure: str, which: str, pixels: str) -> Table:
        rows: Rows = [
            [
                subset,
                name if several else None,
                *(Figure.of(changed(own, subset, s, figure)) for s in severities),
            ]
            for subset in result.frames
            for name, own in models.items()
        ]
        columns = ("subset", "model", *(f"severity {s:g}" for s in severities))
        title = f"The share of {which} pixels whose class differs from the clean frame's"
        return Table(figure, title, columns, rows, pixels=pixels).without_empty_columns()

    valid, every = FIGURES
    return [
        table(valid, "valid", "those that the corruption does not hide"),
        table(every, "all", "every one"),
    ]
