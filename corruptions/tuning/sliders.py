"""How a key's values lie along its slider."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from corruptions.tuning.keys import Key

_HEADROOM = 3  # A slider reaches this many times the key's largest value. Its text box takes any value.
_FOOTROOM = 10  # One that goes by ratios reaches down to the smallest value over this.
_WIDE_RATIO = 8  # Between values that no even scale could both set finely.
_LOG_STEP = 0.005  # In powers of ten, or about 1%.


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    step: float
    by_ratio: bool = False
    whole: bool = False

    @classmethod
    def of(cls, key: Key) -> "Scale":
        """By ratios for a quantity such as a visibility, which is never 0 and whose values lie far apart."""
        numbers = key.numbers
        if key.lowest > 0 and max(numbers) >= _WIDE_RATIO * min(numbers):
            low, high = max(key.lowest, min(numbers) / _FOOTROOM), min(key.highest, _HEADROOM * max(numbers))
            return cls(low, high, _LOG_STEP, by_ratio=True, whole=key.whole)
        reach = _HEADROOM * max(map(abs, numbers))
        if not reach:
            reach = max(abs(key.lowest), abs(key.highest)) if key.highest - key.lowest < math.inf else 1
        low, high = max(key.lowest, -reach), min(key.highest, reach)
        step = max(10 ** math.floor(math.log10((high - low or 1) / 100)), key.whole)
        # The slider counts its steps from its minimum, which must be round for the values to be.
        return cls(round(math.ceil(round(low / step, 6)) * step, 12), high, step)

    def holds(self, numbers: Sequence[float]) -> bool:
        return all(self.low <= number <= self.high for number in numbers)

    def position(self, value: float) -> float:
        return math.log10(value / self.low) if self.by_ratio else value

    def value(self, position: float) -> float:
        if not self.by_ratio:
            return position
        value = min(max(float(f"{self.low * 10**position:.3g}"), self.low), self.high)
        return round(value) if self.whole else value

    def props(self) -> dict[str, float]:
        """As Quasar's sliders take it."""
        return {"min": self.position(self.low), "max": self.position(self.high), "step": self.step}
