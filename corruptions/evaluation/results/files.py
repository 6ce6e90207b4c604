"""Reading the JSON that this or an earlier release wrote."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from corruptions.core.errors import InputError
from corruptions.evaluation.provenance import SubsetInfo
from corruptions.evaluation.results.details import SubsetResult
from corruptions.evaluation.results.documents import (
    RESULT_FORMATS,
    RESULT_VERSION,
    Change,
    ChangeComparison,
    Comparison,
    Evaluation,
    Result,
    SweepEvaluation,
)
from corruptions.evaluation.results.layouts import resampled_names
from corruptions.evaluation.results.old_results import add_version_1
from corruptions.evaluation.results.ranking import together
from corruptions.evaluation.results.scores import UNNAMED, ModelRecord, Place, Scores
from corruptions.evaluation.results.table import Table

_WITH_ARRAYS = ConfigDict(arbitrary_types_allowed=True)  # Only fields that are not stored hold any.


def _details(result: Result) -> dict[Place, SubsetResult]:
    """What the JSON keeps of each subset and level."""
    if isinstance(result, Change):
        unlabelled = SubsetInfo(scoring="semantic", labelled=False)
        return {
            (name, severity): SubsetResult(info=replace(unlabelled, severity=severity), frames=frames)
            for name, frames in result.frames.items()
            for severity in result.severities
        }
    levels = result.levels if isinstance(result, SweepEvaluation) else {}
    found = [
        (name, severity if result.format_version == 1 else own.info.severity, own)
        for severity, level in levels.items()
        for name, own in level.subsets.items()
    ]
    if isinstance(result, Evaluation):
        found = [(name, own.info.severity, own) for name, own in result.subsets.items()]
    return {(name, level): replace(own, info=own.info.named(name)) for name, level, own in found}


def _scores(result: Result) -> Scores:
    """The table of a result that was read, with the resamples that it kept."""
    if isinstance(result, Comparison | ChangeComparison) and result.models:
        for own in result.models.values():
            own.scores = _scores(own)
        return together({name: own.scores for name, own in result.models.items()})
    name, table = result.inputs.get("name", UNNAMED), Table(result.bootstrap)
    table.add_rows(name, result.rows)
    notes = [note for note in result.notes if note not in result.warnings]
    record = ModelRecord(
        details=_details(result), inputs=result.inputs, notes=notes, warnings=list(result.warnings)
    )
    levels = list(result.levels.values()) if isinstance(result, SweepEvaluation) else []
    scores = Scores(
        table=table,
        models={name: record},
        protocol=result.protocol,
        sweep=bool(levels),
        unofficial=result.unofficial,
        uiou_thresholds=getattr([result, *levels][-1], "uiou_thresholds", ()),
        pixels=result.pixels,
        earlier_rules=result.earlier_rules,
    )
    if result.format_version == 1:
        add_version_1(scores, result)
    for text, key in resampled_names(scores, name).items() if record.details else ():
        if text in result.resamples and result.bootstrap:
            table.estimates[key] = result.resamples[text].restored(table.estimate(*key))
            if len(table.estimates[key].draws) != result.bootstrap.resamples + 1:
                raise ValueError(f"the resamples of {text} are cut short")
    for severity, level in result.levels.items() if isinstance(result, SweepEvaluation) else ():
        level.scores = scores.at_level(severity)
    return scores


def _with_field_names(data: Any) -> Any:
    """The JSON calls a result's `rows` its table."""
    models = data.get("models")
    nested = {"models": {n: _with_field_names(own) for n, own in models.items()}} if models else {}
    return data | nested | {"rows": data.get("table", [])}


def read_result(path: Path | str) -> Result:
    """The result in the file at `path`, as `--json` or `to_json` of this or an earlier release stored it.

    It is without curves of thresholds and pictures.
    """
    try:
        data = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}); write it again with --json") from error
    if not isinstance(data, dict) or str(data.get("format")) not in RESULT_FORMATS:
        raise InputError(f"{path} is no result of this tool; give a file that --json wrote")
    if data.get("format_version") not in range(1, RESULT_VERSION + 1):
        raise InputError(f"{path} comes from a later release; update bravo-corruptions")
    shape: Any = tuple[RESULT_FORMATS[data["format"]]]  # type: ignore[valid-type]
    try:
        (result,) = TypeAdapter(shape, config=_WITH_ARRAYS).validate_python((_with_field_names(data),))
        result.scores = _scores(result)
    except (ValueError, KeyError, AttributeError, TypeError) as error:
        raise InputError(f"{path} is damaged; write it again with --json") from error
    return result
