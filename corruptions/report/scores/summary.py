"""A result as the commands print it."""

from dataclasses import replace

from corruptions.evaluation.compare import Comparison
from corruptions.evaluation.results import Result
from corruptions.report.scores.contents import LABELS, result_tables, scale_note
from corruptions.report.scores.tables import Figure, Table, as_text, printable

_PRINTED = {"subsets", "datasets", "semantic", "ood", "controls", "means", "severity", "levels"}
_PRINTED |= {"comparison", "pixels", "components", "component_counts"}
_PRINTED_LEVELS = tuple(
    LABELS[name] for name in ("miou_valid", "control_gap", "semantic_hmean", "bravo_index")
)
_NAMED_PER_REASON = 4


def undefined_lines(result: Result) -> list[str]:
    """Each reason once, with the first of the figures that it leaves undefined."""
    by_reason: dict[str, list[str]] = {}
    for key, reason in result.undefined.items():
        by_reason.setdefault(reason, []).append(key)
    lines = []
    for reason, keys in by_reason.items():
        more = f" and {len(keys) - _NAMED_PER_REASON} more" if len(keys) > _NAMED_PER_REASON else ""
        lines.append(f"{', '.join(keys[:_NAMED_PER_REASON])}{more}: {reason}")
    return lines


def remarks(result: Result) -> dict[str, list[str]]:
    """What a reader must know beside the figures, under headings."""
    lists = {
        "Undefined": undefined_lines(result),
        "Notes": result.notes,
        "Why this is not a leaderboard score": result.unofficial,
    }
    return {heading: [*map(printable, lines)] for heading, lines in lists.items() if lines}


def _shortened(table: Table) -> Table:
    """A sweep's tables are long, so a terminal gets intervals for mPC and rPC only, and few official rows."""
    if table.name not in ("severity", "levels"):
        return table
    plain = len(table.columns) - 2 * (table.name == "severity")
    rows = [
        [Figure(cell.value) if isinstance(cell, Figure) and c < plain else cell for c, cell in enumerate(row)]
        for row in table.rows
        if table.name == "severity" or str(row[0]).removesuffix(" (unofficial)") in _PRINTED_LEVELS
    ]
    return replace(table, rows=rows)


def byline(result: Result) -> str:
    """How it was scored. A comparison has no table of subsets to name its datasets in."""
    datasets = ", ".join(result.dataset_ids) if isinstance(result, Comparison) else ""
    where = f"Dataset: {printable(datasets)}. " if datasets else ""
    return f"Protocol: {result.protocol}. {where}{scale_note(result)}"


def summary_text(result: Result) -> str:
    """The main tables and the remarks."""
    parts = [as_text(_shortened(table)) for name, table in result_tables(result).items() if name in _PRINTED]
    parts.append(byline(result))
    parts += [
        "\n".join([f"{heading}:", *(f"  - {line}" for line in lines)])
        for heading, lines in remarks(result).items()
    ]
    return "\n\n".join(parts)
