"""What each figure is called, which way is better, what values it can take, and how it is reported."""

from dataclasses import dataclass
from typing import Literal

from corruptions.evaluation.detection import FALSE_ALARM_RATE

Half = Literal["semantic", "ood"]


@dataclass(frozen=True)
class Traits:
    label: str
    # BRAVO's two kinds and its means, or one of ours, which enters no mean.
    family: Literal["semantic", "ood", "mean", "extra"]
    better: Literal["higher", "lower"] | None = "higher"  # None for a signed gap, which is best at 0.
    bounds: tuple[float, float] = (0.0, 1.0)
    short: str = ""  # For a narrow column, if the label will not do.
    meaning: str = ""  # For the note of a table, if the label will not do.
    remark: str = ""  # How a summary states it, if no answer does.
    lacking: str = ""  # Why it is undefined although there are valid pixels with confidences.
    joins: tuple[Half, ...] = ()  # Of a mean over subsets: the kinds of figure that enter it.
    swept: bool = True  # Whether it has a curve against severity.
    leading: bool = False  # Whether it is shown before the others.
    of_controls: bool = False  # Only subsets with known-class controls have it.
    on_leaderboard: bool = False  # It is marked wherever it is unofficial.

    @property
    def column(self) -> str:
        return self.short or self.label


_SIGNED = (-1.0, 1.0)
_NO_INVALID = "no scored pixel is invalid"

# Tables follow this order, which begins as the challenge report's columns do.
TRAITS = {
    "miou_valid": Traits("mIoU", "semantic", leading=True),
    "ece_valid": Traits("ECE", "semantic", "lower"),
    "auroc_valid": Traits("AUROC", "semantic"),
    "fpr95_valid": Traits("FPR95", "semantic", "lower"),
    "auprc_success_valid": Traits("AUPR success", "semantic", short="AUPR-S"),
    "auprc_error_valid": Traits("AUPR error", "semantic", short="AUPR-E"),
    "auprc_ood": Traits("OOD AUPRC", "ood", lacking=_NO_INVALID),
    "auroc_ood": Traits("OOD AUROC", "ood", lacking=_NO_INVALID),
    "fpr95_ood": Traits("OOD FPR95", "ood", "lower", lacking=_NO_INVALID),
    "hmean": Traits("harmonic mean", "mean"),
    "semantic_hmean": Traits("Semantic", "mean", joins=("semantic",)),
    "ood_hmean": Traits(
        "OOD", "mean", joins=("ood",), meaning="OOD is BRAVO's mean of AUPRC, AUROC and 1 - FPR95."
    ),
    "bravo_index": Traits("BRAVO index", "mean", joins=("semantic", "ood"), on_leaderboard=True),
    "overconfidence": Traits("confidence less accuracy", "extra", None, _SIGNED, leading=True),
    "objects_found": Traits(
        "objects found",
        "extra",
        short="found",
        meaning=f"An object is found if half of it raises an alarm while {FALSE_ALARM_RATE:.0%} of the "
        "normal pixels do.",
        lacking="no unknown object is marked",
        leading=True,
    ),
    "miou_present": Traits(
        "mIoU on present classes",
        "extra",
        short="mIoU",
        meaning="Unlike BRAVO's, this mIoU leaves out every class without a valid pixel.",
        swept=False,
    ),
    "auiou": Traits("AUIoU", "extra", swept=False),
    "miou_all": Traits("mIoU with masked pixels", "extra", swept=False),
    "control_gap": Traits(
        "confidence gap",
        "extra",
        None,
        _SIGNED,
        remark="In {subset}, confidence is {figure} points higher on own objects than on pasted ones.",
        lacking="no frame with a control has pixels of its own of that class",
        swept=False,
        of_controls=True,
    ),
}


def bounds_of(key: tuple[str, ...]) -> tuple[float, float]:
    """Of a figure's key: its subset, its name and perhaps a sweep's summary, of which rPC is a ratio."""
    return (0.0, float("inf")) if key[2:] == ("rpc",) else TRAITS[key[1]].bounds


def family(name: str) -> tuple[str, ...]:
    """The names of one family's figures."""
    return tuple(figure for figure, traits in TRAITS.items() if traits.family == name)
