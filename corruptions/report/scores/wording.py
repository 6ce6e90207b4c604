"""Phrases that tables, plots, the page and the terminal share."""

from collections.abc import Mapping, Sequence
from typing import Any

from corruptions.evaluation.figures.traits import TRAITS
from corruptions.evaluation.results.documents import Result

ALL_SUBSETS = "all"
NO_PIXEL = "no valid pixel"

OWN_PIXELS = "each subset's valid ones, which leave out void and what the corruption hid"
COMMON_PIXELS = "those that are valid at every severity, and only the classes that they have"
OBJECT_PIXELS = "the unknown objects' against the valid ones"

FOUND_MEANS = TRAITS["objects_found"].meaning
BRAVO_MEANS = (
    "Semantic joins mIoU, calibration and how well confidence sorts right from wrong pixels. OOD is how well "
    "low confidence marks unknown objects. The index joins both; for all three, higher is better."
)
BRAVO_CAUTION = (
    "BRAVO's mIoU is not the one above: it scores whatever each mask leaves, and counts a class that is only "
    "predicted as 0. It compares models, not corruptions."
)


def listed(names: Sequence[str]) -> str:
    """Such as 'a, b and c'."""
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def severities_text(severities: Sequence[float]) -> str:
    """Such as 'at severity 3', or for a mean 'averaged over severities 1 to 5'."""
    if len(severities) == 1:
        return f"at severity {severities[0]:g}"
    even = len(severities) > 2 and list(severities) == [severities[0] + n for n in range(len(severities))]
    names = [f"{severity:g}" for severity in severities]
    return f"averaged over severities {f'{names[0]} to {names[-1]}' if even else listed(names)}"


def is_ensemble(inputs: Mapping[str, Any]) -> bool:
    return len(inputs.get("models") or ()) > 1


def model_name(name: str, inputs: Mapping[str, Any]) -> str:
    """The name, made to say so if the model is an ensemble."""
    if not is_ensemble(inputs) or "ensemble of " in name:
        return name
    ensemble = f"ensemble of {' + '.join(inputs['models'])}"
    return f"{name} ({ensemble})" if name else ensemble


def label(metric: str, result: Result) -> str:
    return TRAITS[metric].label + (
        " (unofficial)" if TRAITS[metric].on_leaderboard and result.unofficial else ""
    )


def is_warning(note: str) -> bool:
    """Whether a note says that a model's figures mean little, and so must come before them."""
    return " is near chance " in note


def short_warnings(result: Result) -> str:
    """For a caption: without the advice."""
    return " ".join(note.partition(" Likely causes")[0] for note in result.notes if is_warning(note))


def scale_note(result: Result) -> str:
    """How to read the figures, and whether they are official."""
    level = f", with {100 * result.bootstrap.level:g}% intervals over scenes" if result.bootstrap else ""
    return f"In percent{level}." + (" Unofficial: not a leaderboard score." if result.unofficial else "")
