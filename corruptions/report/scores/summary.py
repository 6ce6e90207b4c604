"""A result as the commands print it: the answers first, and only the tables that bear them out."""

import textwrap
from collections.abc import Iterable, Mapping

from corruptions.evaluation.figures.traits import MEANS, OOD, SEMANTIC, TRAITS
from corruptions.evaluation.results.documents import Result
from corruptions.evaluation.results.ranking import main_figure, remarks
from corruptions.evaluation.results.table import ALL
from corruptions.report.scores.changes import change_sentence
from corruptions.report.scores.comparison import ranking_sentences
from corruptions.report.scores.contents import result_tables
from corruptions.report.scores.objects import found_note
from corruptions.report.scores.road_users.sentences import (
    FOUND_MEANS,
    census_note,
    ranking_answers,
    road_user_answers,
)
from corruptions.report.scores.sentences import model_sentences
from corruptions.report.scores.tables import TEXT_WIDTH, Rows, Table, as_text, printable, shown
from corruptions.report.scores.view import View
from corruptions.report.scores.wording import BRAVO_CAUTION, DROP_MEANS, listed

_NAMED_PER_REASON = 4
# The figures whose absence a reader would wonder at.
_EXPLAINED = (*SEMANTIC, *OOD, "objects_found", "changed_valid", "auprc", "siou", "ppv", "f1_mean")


def undefined_lines(view: View) -> list[str]:
    """Each reason once, with the figures that it leaves undefined and where."""
    by_reason: dict[str, tuple[dict[str, None], dict[str, None]]] = {}
    for model in view.scores.models:
        for subset, level in view.places():
            for figure in _EXPLAINED:
                estimate = view.scores.table.estimate(model, subset, level, figure)
                if view.scores.table.has(model, subset, level, figure) and not estimate.defined:
                    figures, subsets = by_reason.setdefault(estimate.reason, ({}, {}))
                    figures[TRAITS[figure].label] = subsets[subset] = None

    def some(names: Mapping[str, None]) -> str:
        more = [f"{len(names) - _NAMED_PER_REASON} more"] if len(names) > _NAMED_PER_REASON else []
        return listed([*names][:_NAMED_PER_REASON] + more)

    return [
        f"{some(figures)} in {some(subsets)}: {reason}." for reason, (figures, subsets) in by_reason.items()
    ]


def answers_in_words(view: View) -> dict[str, str]:
    """The answers that there are, by their questions."""
    if not view.ranked:
        users, others = road_user_answers(view), model_sentences(view)
        # A run on objects asks first whether those are found.
        return users | others if main_figure(view.scores) == "miou_present" else others | users
    changes = change_sentence(view)
    return (
        ranking_sentences(view) | ranking_answers(view) | ({"What changes most?": changes} if changes else {})
    )


def _wrapped(lines: Iterable[str], indent: str = "") -> list[str]:
    wrapper = textwrap.TextWrapper(
        TEXT_WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    return [wrapper.fill(printable(line)) for line in lines if line]


def _bravo_lines(view: View) -> list[str]:
    scores, figures = view.scores, (*SEMANTIC, *OOD)
    rows: Rows = [
        [s, *(view.bare(s, scores.nearest_level(s), name) for name in figures)] for s in scores.levels
    ]
    table = Table(
        "bravo", f"BRAVO's own figures{view.where}", ("subset", *(TRAITS[n].column for n in figures)), rows
    )
    means = {view.label(name): view.measure(ALL, scores.detailed_level, name) for name in MEANS}
    said = ", ".join(f"{label} {shown(mean)}" for label, mean in means.items() if mean.value is not None)
    below = _wrapped([f"  {said}{view.bravo_holds}"], "    ") if said else []
    return [
        as_text(table.without_empty_columns(undefined_too=True)),
        *below,
        *_wrapped([BRAVO_CAUTION * bool(scores.averaged)]),
    ]


def _table_paragraphs(view: View, tables: Mapping[str, Table]) -> list[list[str]]:
    scores = view.scores
    if view.ranked:
        names = ["ranking", *["by_subset"] * (len(scores.levels) > 1), *["means"] * view.of_bravo]
    elif "pixels" in tables:
        names = ["distances", "found", "pixels", "components"]
    elif main_figure(scores) != "miou_present":
        names = ["found", "distances"]
    else:
        names = ["drops" if len(scores.levels) == 1 and "drops" in tables else "costs"]
    shown_tables = [tables[name] for name in (*names, "changed_valid", "changed_all") if name in tables]
    paragraphs = [
        [as_text(own.without_intervals() if own.name == "by_subset" else own)] for own in shown_tables
    ]
    meanings = [DROP_MEANS] * bool(scores.paired and main_figure(scores) == "miou_present")
    meanings += [found_note(view)] if scores.subsets_with("objects_found") else []
    if paragraphs:
        paragraphs[-1] += _wrapped([" ".join(meanings)])
    if not view.ranked and ("semantic" in tables or "ood" in tables) and (view.of_bravo or view.details):
        paragraphs.append(_bravo_lines(view))
    return paragraphs


def summary_of(view: View, tables: Mapping[str, Table]) -> str:
    """The answers, their main tables and the notes."""
    title = view.byline if view.ranked else f"{view.names[view.model]}: {view.byline}"
    notes = [f"Note: {note}" for note in remarks(view.scores, "notes")]
    paragraphs = [
        _wrapped([title, " ".join(view.sources)]),
        _wrapped((f"Warning: {warning}" for warning in remarks(view.scores, "warnings")), "  "),
        _wrapped(answers_in_words(view).values(), "  "),
        *_table_paragraphs(view, tables),
        _wrapped([f"{FOUND_MEANS} {note}" for note in [census_note(view)] if note]),
        _wrapped([*notes, *(f"Undefined: {line}" for line in undefined_lines(view))], "  "),
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def summary_text(result: Result, name: str = "") -> str:
    """`summary_of` a result, whose one model is called `name` if that is given."""
    view = View.of(result, name)
    return summary_of(view, result_tables(view))
