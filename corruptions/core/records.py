"""Validated plain data: the building blocks of recipes, sampled parameters and manifests."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_serializer

MAX_LEVELS = 100  # In one list.

T = TypeVar("T")


class Record(BaseModel):
    """A pydantic model that is immutable, and refuses unknown keys, NaN and infinity."""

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
        return (value,)
    if not 1 <= len(value) <= MAX_LEVELS:
        raise ValueError(f"give a value for each severity from 0, up to {MAX_LEVELS}, or one number for all")
    return value


class PerLevel(tuple[float, ...]):
    """What a `Levels` key holds, which tells it from other lists."""


Share = Annotated[float, Field(ge=0, le=1)]  # The type of a key that holds a number from 0 to 1.

# The type of a key that holds [smallest, largest], as in `Range[float]`. One number stands for both.
Range = Annotated[
    tuple[T, T], BeforeValidator(_pair), AfterValidator(_ordered), Field(json_schema_extra={"ordered": True})
]
# The type of a key with a value for each whole severity from 0, as in `Levels[Share]`. It holds its last
# value beyond its end, so read it with `at` and never by index.
Levels = Annotated[tuple[T, ...], BeforeValidator(_one_per_level), AfterValidator(PerLevel)]


def at(levels: Sequence[float], severity: float) -> float:
    """The value of `levels` at a `severity`: linear between whole levels, and the last beyond the end."""
    below = min(int(severity), len(levels) - 1)
    if below in (severity, len(levels) - 1):
        return float(levels[below])
    return levels[below] + (levels[below + 1] - levels[below]) * (severity - below)


def level_lists(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], PerLevel]]:
    """Every `Levels` key in a record, however deep, with its path."""
    if isinstance(value, PerLevel):
        yield path, value
    elif isinstance(value, Record | dict):
        for key, item in (value if isinstance(value, dict) else vars(value)).items():
            if isinstance(item, PerLevel | BaseModel | dict):
                yield from level_lists(item, (*path, key))


class MaskRule(Record):
    """Where an effect's mask ends, for `audit` to hold it against the pixels. Manifests record it."""

    # Invalid where the effect hides more than this share of the scene. None if it adds light, or is solid.
    above_opacity: Share | None = None
    # Any light that it adds is invalid just where that alone shows as white.
    glare_at_white: bool = True
    # Train ids that stay valid however hidden they are, such as the sky.
    spared_classes: tuple[int, ...] = ()
    # For a veil over the whole frame, which leaves no clear part to read the exposure from: the least and the
    # most that it multiplies the scene's contrast by, apart from the opacity.
    contrast_factor: Range[Annotated[float, Field(gt=0)]] | None = None
    # Train ids that it may cover with something valid, such as lying snow.
    covered_classes: tuple[int, ...] = ()
    # Small things before a veil, such as snowflakes, are invalid where they hide more than this share.
    flakes_above_opacity: Share | None = None
    # For an effect that lights the scene anew, such as night: invalid where the scene's own recorded light
    # is less than this many standard deviations of the frame's noise.
    below_signal_to_noise: Annotated[float, Field(gt=0)] | None = None
    # It marks nothing invalid, whatever it does to the pixels, as another camera or a blur does.
    empty: bool = False

    @model_serializer(mode="wrap")
    def _without_unused_keys(self, serialise: Any) -> dict[str, Any]:
        """A replay of an old manifest writes that manifest again."""
        later = ("covered_classes", "flakes_above_opacity", "below_signal_to_noise", "empty")
        unused = {key for key in later if getattr(self, key) == type(self).model_fields[key].default}
        return {key: value for key, value in serialise(self).items() if key not in unused}


class AssetUse(Record):
    """An asset that a frame was painted with."""

    kind: str  # Such as 'prop', 'cut-out', 'texture' or 'flare'.
    name: str  # A built-in's name, or a path relative to the user's folder.
    digest: str | None = None  # Of the decoded pixels; built-ins have none.
    licence: str | None = None  # None if the asset does not state one.
    source: str | None = None  # Where its bank says that it came from.

    @model_serializer(mode="wrap")
    def _without_unknown_source(self, serialise: Any) -> dict[str, Any]:
        """A replay of an old manifest writes that manifest again."""
        return {key: value for key, value in serialise(self).items() if key != "source" or self.source}
