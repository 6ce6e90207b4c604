"""A result as the commands print it: the answers first, in about 25 lines."""

import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import replace

from corruptions.evaluation.anomaly.results import AnomalyEvaluation
from corruptions.evaluation.changes import FIGURES, Change, ChangeComparison
from corruptions.evaluation.figures.metrics import MEANS, OOD, SEMANTIC
from corruptions.evaluation.figures.traits import TRAITS
from corruptions.evaluation.results.documents import Evaluation, ModelResult, Result
from corruptions.evaluation.results.ranking import Comparison
from corruptions.evaluation.sweeps import SweepEvaluation
from corruptions.report.scores.anomalies import anomaly_sentences
from corruptions.report.scores.answers import overview_table, sentences
from corruptions.report.scores.changes import change_sentences
from corruptions.report.scores.comparison import difference_sentence, ranking_sentences
from corruptions.report.scores.contents import result_tables
from corruptions.report.scores.tables import Figure, Rows, Table, as_text, printable, shown
from corruptions.report.scores.wording import (
    BRAVO_CAUTION,
    BRAVO_MEANS,
    counted,
    is_warning,
    label,
    model_name,
    scale_note,
)

_WIDTH = 110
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


def detailed(result: Evaluation | SweepEvaluation) -> tuple[Evaluation, str]:
    """The result whose BRAVO figures are shown, and the words that say which it is."""
    if isinstance(result, Evaluation):
        return result, ""
    return result.levels[result.detailed_severity], f" at severity {result.detailed_severity:g}"


def byline(result: Result) -> str:
    """What was scored, and how to read the figures."""
    match result:
        case Evaluation() | SweepEvaluation():
            frames = {name: subset.frames for name, subset in detailed(result)[0].subsets.items()}
        case AnomalyEvaluation():
            frames = {name: track.frames for name, track in result.tracks.items()}
        case Comparison() | Change() | ChangeComparison():
            frames = result.frames
    parts = [counted(sum(frames.values()), "frame")] * bool(frames)
    parts += [f"protocol {result.protocol}"] * (result.protocol != "all-pixels" or not frames)
    return f"{', '.join(parts)}. {scale_note(result)}"


def answers_in_words(result: Result) -> dict[str, str]:
    """The answers that there are, by their questions."""
    match result:
        case SweepEvaluation() if result.answers and not result.answers.severities:
            level = f"All answers are at severity {result.detailed_severity:g}."
            words = sentences(result.answers, result.inputs)
            return words | {question: f"{words[question]} {level}" for question in list(words)[:1]}
        case ModelResult() if result.answers:
            return sentences(result.answers, result.inputs)
        case Comparison():
            return ranking_sentences(result)
        case AnomalyEvaluation():
            return anomaly_sentences(result)
        case Change() | ChangeComparison():
            return change_sentences(result)
    return {}


def _wrapped(lines: Iterable[str], indent: str = "") -> list[str]:
    options = {"break_long_words": False, "break_on_hyphens": False, "subsequent_indent": indent}
    return [textwrap.fill(printable(line), _WIDTH, **options) for line in lines]  # type: ignore[arg-type]


def _bravo_lines(result: Evaluation, where: str) -> list[str]:
    measures = result.measures()
    names = [
        n for n in (*SEMANTIC, *OOD) if any(m.value is not None for k, m in measures.items() if k[1] == n)
    ]
    rows: Rows = [
        [subset, *(Figure(measures[subset, n].value) if (subset, n) in measures else None for n in names)]
        for subset in result.subsets
    ]
    columns = ("subset", *(TRAITS[name].column for name in names))
    means = [
        f"{label(n, result)} {shown(measures['', n])}" for n in MEANS if measures["", n].value is not None
    ]
    title = f"BRAVO's own figures{where}"
    compared = bool(result.answers and result.answers.corruptions)
    meaning = [BRAVO_MEANS] * bool(means) + [BRAVO_CAUTION] * compared
    below = [f"  {', '.join(means)}"] * bool(means) + _wrapped([" ".join(meaning)] if meaning else [])
    return [as_text(Table("bravo", title, columns, rows)), *below]


def _model_paragraphs(result: Evaluation | SweepEvaluation) -> list[list[str]]:
    words, (level, where) = answers_in_words(result), detailed(result)
    words.pop("Which classes suffer?", None)  # The table names them.
    cost = _wrapped(filter(None, [words.pop("What hurts most?", "")]))
    if result.answers and result.answers.corruptions:
        table = overview_table(result.answers).without_empty_columns()
        cost += filter(None, (as_text(table), table.note and f"  {table.note}"))
    gaps = [
        TRAITS[name].remark.format(subset=subset, figure=shown(gap, signed=True, decimals=2))
        for (subset, name), gap in level.measures().items()
        if TRAITS[name].remark and gap.value is not None
    ]
    return [cost + _wrapped([*words.values(), *gaps]), _bravo_lines(level, where)]


def _printed(tables: Mapping[str, Table], *names: str) -> list[list[str]]:
    return [[as_text(tables[name])] for name in names if name in tables]


def _ranking_paragraphs(tables: Mapping[str, Table]) -> list[list[str]]:
    """With a line for each model, which leaves room for the intervals of the ranking alone."""
    names = ("ranking", "model_drops" if "model_drops" in tables else "by_subset", "means")
    return [
        [
            as_text(table.without_intervals(kept=4 if table.name == "ranking" else 0)),
            *_wrapped(filter(None, [table.note])),
        ]
        for table in (tables[name] for name in names if name in tables)
    ]


def summary_text(result: Result, name: str = "") -> str:
    """The answers, BRAVO's figures and the notes, for a model of this `name`."""
    paragraphs = [
        _wrapped([f"{model_name(name, result.inputs)}: {byline(result)}" if name else byline(result)]),
        _wrapped((f"Warning: {note}" for note in result.notes if is_warning(note)), "  "),
    ]
    undefined = undefined_lines(result)
    if isinstance(result, Evaluation | SweepEvaluation):
        paragraphs += _model_paragraphs(result)
        # Only what the table above shows as undefined needs a reason here.
        level = detailed(result)[0]
        gaps = {k: why for k, why in level.undefined.items() if k.endswith((*SEMANTIC, *OOD))}
        undefined = undefined_lines(replace(level, undefined=gaps))
    else:
        tables = result_tables(result)
        paragraphs.append(_wrapped(answers_in_words(result).values()))
        if isinstance(result, Comparison):
            paragraphs += [
                *_ranking_paragraphs(tables),
                _wrapped(filter(None, [difference_sentence(result)])),
            ]
            undefined = []
        else:
            paragraphs += _printed(tables, "subsets", "pixels", "components", "distances", *FIGURES)
    remarks = [f"Note: {note}" for note in result.notes if not is_warning(note)]
    remarks += [f"Undefined: {line}" for line in undefined]
    paragraphs.append(_wrapped(remarks, "  "))
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
