"""Validating what users write, with every fault explained by its key."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from corruptions.core.errors import suggestion

KeyPath = tuple[str, ...]


@dataclass(frozen=True)
class Problem:
    path: KeyPath
    text: str


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and not get_args(annotation) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _keys_at(model: type[BaseModel], path: KeyPath) -> list[str]:
    """The keys of the record at `path`. Steps that name no field are list positions or chosen names."""
    for key in path:
        if key in model.model_fields:
            model = next(_models_in(model.model_fields[key].annotation), model)
    return list(model.model_fields)


def _unknown_key(key: str, valid: list[str]) -> str:
    return f"is not a known key{suggestion(key, valid) or '; the keys here are ' + ', '.join(valid)}"


def _explained(model: type[BaseModel], error: ErrorDetails, under: KeyPath) -> Problem:
    path = tuple(str(part) for part in error["loc"] if part != "[key]")
    if error["type"] == "extra_forbidden":
        valid = _keys_at(model, path[:-1]) + ["extends"] * (
            len(under + path) == 1 and "subsets" in model.model_fields
        )
        by_level = "levels" in valid and path[-1] in _keys_at(model, (*path[:-1], "levels"))
        key = f"levels.{path[-1]}" if by_level else path[-1]
        text = _unknown_key(key, [key] if by_level else valid)
    elif error["type"] == "missing":
        text = "is missing"
    elif error["type"] == "string_pattern_mismatch":
        text = "is not a usable name; begin with a letter, and use only letters, digits, '-' and '_'"
    elif error["type"] == "tuple_type" and isinstance(error["input"], str | int | float):
        text = f"is {repr(error['input'])[:80]}; write a list, in square brackets"
    else:
        reason = error["msg"].removeprefix("Value error, ")
        found = "" if isinstance(error["input"], dict) else f"is {repr(error['input'])[:80]}; "
        text = f"{found or 'is wrong: '}{reason[0].lower()}{reason[1:]}"
    return Problem(under + path, text)


def validated(model: type[BaseModel], values: Any, under: KeyPath, problems: list[Problem]) -> Any:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        details = error.errors()
        failed = [detail["loc"] for detail in details]
        problems.extend(
            _explained(model, detail, under)
            for detail in details
            # A list whose item failed is reported as too short as well.
            if not (detail["type"] == "too_short" and any(loc[:-1] == detail["loc"] for loc in failed))
        )
        return None
