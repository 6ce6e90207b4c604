"""Validated plain data: the building blocks of recipes, sampled parameters and manifests."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

MAX_SEVERITY = 5

T = TypeVar("T")


class Record(BaseModel):
    """Immutable, finite, and strict about unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _pair(value: Any) -> Any:
    if not isinstance(value, list | tuple):
        return (value, value)
    if len(value) != 2:
        raise ValueError("give [smallest, largest], or one number")
    return value


def _ordered(bounds: tuple[Any, Any]) -> tuple[Any, Any]:
    if bounds[0] > bounds[1]:
        raise ValueError("put the smaller bound first")
    return bounds


def _one_per_level(value: Any) -> Any:
    if not isinstance(value, list | tuple):
        return (value,) * (MAX_SEVERITY + 1)
    if len(value) != MAX_SEVERITY + 1:
        raise ValueError("give six values, for severities 0 to 5, or one number for all")
    return value


Share = Annotated[float, Field(ge=0, le=1)]

# `Range[float]` is [smallest, largest]; `Levels[Share]` has a value for each whole severity.
Range = Annotated[tuple[T, T], BeforeValidator(_pair), AfterValidator(_ordered)]
Levels = Annotated[tuple[T, T, T, T, T, T], BeforeValidator(_one_per_level)]


def at(levels: Sequence[float], severity: float) -> float:
    """The value at a severity from 0 to 5, linear between whole levels and exact on them."""
    below = int(severity)
    if below == severity:
        return float(levels[below])
    return levels[below] + (levels[below + 1] - levels[below]) * (severity - below)


class AssetUse(Record):
    """An asset that a frame was painted with."""

    kind: str  # Such as 'prop', 'cut-out', 'texture' or 'flare'.
    name: str  # A built-in's name, or a path relative to the user's folder.
    digest: str | None = None  # Of the decoded pixels; built-ins have none.
    licence: str | None = None  # None if the asset does not state one.
