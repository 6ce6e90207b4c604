"""What a severity means in the world's units. Effects state it, manifests keep it and reports print it."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import Field

from corruptions.core.records import Record, at

# The unit that a key's last word stands for.
_UNITS = {"share": "%", "factor": "x", "ratio": "x", "gain": "x", "k": "K", "count": ""} | {
    unit: unit for unit in ("m", "mm", "px", "stops", "lux", "ms", "deg")
}
_FAINT_GLARE_LINEAR = 0.01  # Of white. Stops of glare count from here.
_DIGITS = 4  # Significant ones of a stored value, so that its last bits cannot differ between machines.


class Condition(Record):
    """One quantity at one severity, such as 130 m of visibility. `Condition.of` is the short way to one.

    `name` is its key in JSON, such as 'visibility_m'. `value` is in the `unit`, such as 'm' or 'stops'; with
    '%' it is a share from 0 to 1. `wording` has `{}` where the amount goes. `scale` says how to interpolate
    between levels, and `meaning` defines the quantity if the wording does not.
    """

    name: str
    value: float
    unit: str = ""
    wording: Annotated[str, Field(pattern=r"\{\}")]
    scale: Literal["linear", "log"] = "linear"
    meaning: str = ""

    @classmethod
    def of(cls, name: str, value: float, wording: str = "", *, meaning: str = "") -> "Condition":
        """The condition whose unit is the last word of `name`, as in `depth_m` or `cover_share`.

        `value` is in that unit. `wording` has `{}` where the amount goes, and is the name's other words
        unless given. `meaning` defines the quantity. Factors, lux and visibilities have a logarithmic scale.
        """
        *words, last = name.split("_")
        unit, words = (_UNITS[last], words) if words and last in _UNITS else ("", [*words, last])
        by_ratio = value > 0 and (unit in ("x", "lux") or "visibility" in words)
        return cls(
            name=name,
            value=float(f"{value:.{_DIGITS}g}"),
            unit=unit,
            wording=wording or f"{' '.join(words)} {{}}",
            scale="log" if by_ratio else "linear",
            meaning=meaning,
        )

    def number(self, value: float | None = None) -> str:
        """This condition's value, or another `value` of its quantity, as it is printed: '130' or '17'."""
        shown = (self.value if value is None else value) * (100 if self.unit == "%" else 1)
        decimals = max(1 - math.floor(math.log10(abs(shown))), 0) if shown else 0
        return f"{round(shown, decimals):{'+' if self.unit == 'stops' and shown else ''}g}"

    def amount(self, value: float | None = None) -> str:
        """The `number` of this or another `value`, with its unit: '130 m' or '17%'."""
        return f"{self.number(value)}{'' if self.unit in ('', '%', 'x') else ' '}{self.unit}"

    def phrase(self, value: float | None = None) -> str:
        """The `amount` of this or another `value`, in its wording: '130 m of visibility'."""
        return self.wording.replace("{}", self.amount(value))

    @property
    def quantity(self) -> str:
        """The wording without an amount: 'visibility', or 'noise' for 'noise of {} grey levels'."""
        before, _, after = self.wording.partition("{}")
        if before.endswith(" of "):
            return before.removesuffix(" of ")
        light = "light" if self.unit == "lux" and after.startswith(" from ") else ""
        return " ".join(f"{before or light} {after.removeprefix(' of ')}".split())

    @property
    def axis_label(self) -> str:
        """The label of an axis whose ticks are `number`s: 'visibility (m)'."""
        return f"{self.quantity} ({self.unit})" if self.unit else self.quantity

    def towards(self, other: "Condition", share: float) -> float:
        """The value a `share` of the way from this condition to the `other`, of the same quantity."""
        if self.scale == other.scale == "log":
            return float(self.value * (other.value / self.value) ** share)
        return self.value + (other.value - self.value) * share


def glare_conditions(brightness: float, glare_at_200_px_linear: Sequence[float]) -> tuple[Condition, ...]:
    """A flare's stops of glare, from its level's `brightness` and its recipe's range. A dark one has none."""
    if not (glare := brightness * sum(glare_at_200_px_linear) / 2):
        return ()
    meaning = "each stop doubles the mean glare 200 px from an unhidden light, from 1% of white at 0"
    stops = math.log2(glare / _FAINT_GLARE_LINEAR)
    return (Condition.of("glare_stops", stops, "{} of glare", meaning=meaning),)


def level_conditions(
    lists: Mapping[str, Sequence[float]], wording: Mapping[str, str], severity: float
) -> tuple[Condition, ...]:
    """The conditions that keys with `lists` of levels set. `Effect.conditions` says which."""
    conditions: list[Condition] = []
    for name in dict.fromkeys([*wording, *lists]):
        if name not in lists:
            continue
        levels = lists[name]
        value = at(levels, severity)
        faded_in = value == 1 and set(levels[1:]) == {1}
        unremarkable = name not in wording and (len(set(levels)) == 1 or faded_in)
        if not unremarkable and (value != 0 or not conditions):
            conditions.append(Condition.of(name, value, wording.get(name, "")))
    return tuple(conditions)


def chained(by_effect: Mapping[str, Sequence[Condition]]) -> tuple[Condition, ...]:
    """The conditions of several effects: the main ones first, and each name after its effect's."""
    if len(by_effect) == 1:
        return tuple(*by_effect.values())
    renamed = [
        [each.model_copy(update={"name": f"{effect}_{each.name}"}) for each in conditions]
        for effect, conditions in by_effect.items()
    ]
    return *(own[0] for own in renamed if own), *(each for own in renamed for each in own[1:])


def described(conditions: Sequence[Condition]) -> str:
    """All that a level changes, the main quantity first: '17% of the glass under water, with 5% mist'."""
    if not conditions:
        return ""
    main, *others = (condition.phrase() for condition in conditions)
    listed = f"{', '.join(others[:-1])} and {others[-1]}" if len(others) > 1 else "".join(others)
    return f"{main}, with {listed}" if others else main
