"""Remarks on a model's figures, which follow from its scores."""

from corruptions.evaluation.figures.bootstrap import ONE_SCENE, TOO_COARSE
from corruptions.evaluation.results.scores import ModelRecord, Scores

_FEW_LEVELS = 256  # As many as an 8-bit file can have.
_FEW_SCENES = 20
_SENSELESS_MIOU = 0.06  # Small trained models keep about 0.1 even in ACDC's nights.

COUNTED_BY_EARLIER_RULES = (
    "An earlier release counted this, so its objects are found without a control, which flatters distant "
    "ones. Its curves, drops and clean mIoU are on the pixels that are valid at every level of its run, and "
    "its means hold every subset. For today's figures, score the model again."
)


def _prediction_notes(scores: Scores) -> list[str]:
    subsets = {name: [scores.details[name, level] for level in own] for name, own in scores.levels.items()}
    semantic = {name: own for name, own in subsets.items() if own[0].classes}
    levels = {
        name: min(d.confidence_levels for d in own if d.valid_pixels)
        for name, own in subsets.items()
        if any(d.valid_pixels for d in own)
    }
    unanswered = {
        name: max(d.no_class_pixels / max(d.valid_pixels, 1) for d in own) for name, own in semantic.items()
    }
    findings = {
        "There are no confidences, so only the classes are scored": [
            n for n, count in levels.items() if not count
        ],
        "The confidences have few distinct levels, which makes the curves coarse": [
            f"{name} has {count}" for name, count in levels.items() if 0 < count <= _FEW_LEVELS
        ],
        "Predictions of no class (19 or 255) count as wrong": [
            f"{name} has {float(f'{100 * share:.2g}'):g}%" for name, share in unanswered.items() if share
        ],
    }
    notes = [f"{finding}: {', '.join(names)}." for finding, names in findings.items() if names]
    if not all(info.labelled for info in scores.infos.values()):
        notes.append("A change is not always an error, and a model that ignores the picture has none.")
    return notes


def interval_notes(scores: Scores) -> list[str]:
    """On the intervals that are missing or rough."""
    if scores.table.bootstrap is None:
        return []
    scenes = [own.scenes for own in scores.details.values()]
    notes = [f"Some intervals are missing: {ONE_SCENE}."] if min(scenes) < 2 else []
    if any(own.obstacle() == TOO_COARSE for key, own in scores.table.estimates.items() if not key.part):
        notes.append(f"Some intervals are missing: {TOO_COARSE}.")
    if (fewest := min((count for count in scenes if count > 1), default=_FEW_SCENES)) < _FEW_SCENES:
        notes.append(f"Some intervals rest on only {fewest} scenes; read them as rough.")
    return notes


def scoring_notes(scores: Scores) -> list[str]:
    """All that one model's `scores` call for."""
    return _prediction_notes(scores) + interval_notes(scores)


def senseless_warnings(scores: Scores, causes: str) -> list[str]:
    """For one model without clean frames to judge it by, if it is at chance in every subset and level."""
    estimates = (scores.table.estimate(scores.model, *place, "miou_present") for place in scores.details)
    best = max((own.value for own in estimates if own.defined), default=1)
    if best >= _SENSELESS_MIOU:
        return []
    return [f"The predictions are near chance, with an mIoU of {100 * best:.1f}%. Likely causes: {causes}."]


def explain_missing_confidences(record: ModelRecord) -> None:
    """Say so if a model has none because it ends in an argmax."""
    if any(output.get("kind") == "classes" for output in record.inputs.get("outputs") or ()):
        record.notes.append(
            "The model ends in an argmax, so it has no confidences, and the figures that need them are "
            "undefined. To have them, export it with its logits."
        )
