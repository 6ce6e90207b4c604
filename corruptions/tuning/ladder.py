"""What fitted levels reach."""

from dataclasses import dataclass
from typing import Literal

from corruptions.evaluation.figures.bootstrap import Interval

ShareOf = Literal["miou", "objects", "prediction"]
Outcome = Literal["met", "near", "out of reach"]

_MEASURES = {
    "miou": "the share of the clean prediction's mIoU on the same pixels that is kept",
    "objects": "the share of the unknown objects that is found",
    "prediction": "the share of the valid pixels that keep their clean prediction",
}
_REMARKS = {"met": "", "near": "the nearest found", "out of reach": "OUT OF REACH"}


@dataclass(frozen=True)
class FittedLevel:
    """A level that was fitted to keep the share `target`, the share that is `kept`, and the `outcome`."""

    target: float
    kept: float
    interval: Interval | None  # Of 95%, by resampling scenes.
    old_severity: float  # Whose settings it has. Past the old last level, they are extrapolated.
    outcome: Outcome
    # For mIoU, the share of the labelled pixels that the level's mask leaves out.
    hidden: float | None = None


@dataclass(frozen=True)
class Ladder:
    """The new `levels` of one `subset`, from 1, which were fitted on so many `frames`.

    `measure` says what their shares are of, and `old_last_level` is the recipe's before the fit.
    """

    subset: str
    measure: ShareOf
    frames: int
    levels: tuple[FittedLevel, ...]
    old_last_level: int

    def lines(self) -> list[str]:
        """The table that `corruptions levels` prints."""
        lines = [f"{self.subset}: {_MEASURES[self.measure]}, on {self.frames} frames"]
        lines.append("  Level  Target   Kept  95% interval    Old severity")
        places = [0, *(level.old_severity for level in self.levels)]
        for number, level in enumerate(self.levels, 1):
            interval = f"{level.interval[0]:.3f} to {level.interval[1]:.3f}" if level.interval else "none"
            remarks = [_REMARKS[level.outcome], "extrapolated" * (level.old_severity > self.old_last_level)]
            remarks += [f"hides {level.hidden:.0%} of the pixels"] if round(level.hidden or 0, 2) else []
            if (first := places.index(level.old_severity)) < number:
                remarks.append(f"THE SAME AS LEVEL {first}")
            lines.append(
                f"  {number:>5}  {level.target:>6.3f}  {level.kept:.3f}  {interval:<14}  "
                f"{level.old_severity:>5.2f}  {', '.join(filter(None, remarks))}".rstrip()
            )
        if any(level.outcome == "out of reach" for level in self.levels):
            lines.append("  A level that is out of reach has the nearest settings that were found.")
        return lines
