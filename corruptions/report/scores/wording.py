"""Phrases that tables, plots, the page and the terminal share."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from corruptions.core.conditions import Condition, described
from corruptions.evaluation.figures.traits import TRAITS

NO_PIXEL = "no valid pixel"

OWN_PIXELS = "each level's valid ones, which leave out void and what the corruption hid"
COMMON_PIXELS = "those that are valid at every severity, and only the classes that they have"
OBJECT_PIXELS = "the unknown objects' against the normal ones"

FOUND_MEANS = TRAITS["objects_found"].meaning
DROP_MEANS = TRAITS["miou_drop"].meaning
BRAVO_MEANS = (
    "Semantic joins mIoU, calibration and how well confidence sorts right from wrong pixels. OOD is how well "
    "low confidence marks unknown objects. The index joins both; for all three, higher is better. "
    "They hold BRAVO's own subsets alone, where any is scored."
)
BRAVO_CAUTION = (
    "BRAVO's mIoU is not the one above: it counts a class that is only predicted as 0, even if the mask hid "
    "all of it. It compares models, not corruptions."
)


def listed(names: Sequence[str]) -> str:
    """Such as 'a, b and c'."""
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def severities_named(severities: Sequence[float]) -> str:
    """Such as 'severity 3', 'severities 1 to 5' or 'severities 2 and 5'."""
    names = [f"{severity:g}" for severity in severities]
    if len(names) == 1:
        return f"severity {names[0]}"
    even = len(names) > 2 and list(severities) == [severities[0] + n for n in range(len(names))]
    return f"severities {f'{names[0]} to {names[-1]}' if even else listed(names)}"


def severities_text(severities: Sequence[float]) -> str:
    """Such as ' at severity 3', or for a mean ', averaged over severities 1 to 5'. Empty without levels."""
    if not severities:
        return ""
    return f"{', averaged over' if severities[1:] else ' at'} {severities_named(severities)}"


def level_text(severity: float, conditions: Sequence[Condition]) -> str:
    """With all that it changes: 'severity 3 (17% of the glass under water, with a wet road)'."""
    meaning = described(conditions)
    says_more = meaning not in ("", f"level {severity:g}")  # The common corruptions have no units.
    return f"severity {severity:g}" + (f" ({meaning})" if says_more else "")


def file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", text).strip("_")[:80]


def is_ensemble(inputs: Mapping[str, Any]) -> bool:
    return len(inputs.get("models") or ()) > 1


def model_name(name: str, inputs: Mapping[str, Any]) -> str:
    """The name, made to say so if the model is an ensemble."""
    if not is_ensemble(inputs) or "ensemble of " in name:
        return name
    ensemble = f"ensemble of {' + '.join(inputs['models'])}"
    return f"{name} ({ensemble})" if name else ensemble
