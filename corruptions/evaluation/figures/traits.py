"""What each figure is called, which way is better, what values it can take, and how it is reported."""

from dataclasses import dataclass
from typing import Literal

from corruptions.evaluation.counting.objects import FALSE_ALARM_RATE
from corruptions.evaluation.figures.bootstrap import Estimate
from corruptions.evaluation.road_users.census import GROUPS

# By figure and part. The part is empty, a class, a band of distance, or one of these:
Figures = dict[tuple[str, str], Estimate]
CLEAN = "clean"  # The control: what the clean prediction scores on the same pixels.
COMMON = "common"  # As release 0.2.0 counted: on the pixels that were valid at every level of its run.

Half = Literal["semantic", "ood"]
# BRAVO's two kinds and its means; ours that enter no mean, which are an evaluation's `extra_metrics`; those
# of unlabelled frames; SegmentMeIfYouCan's; and those that only the table of results has.
Family = Literal["semantic", "ood", "mean", "extra", "change", "track", "detail"]


@dataclass(frozen=True)
class Traits:
    label: str
    family: Family
    better: Literal["higher", "lower"] | None = "higher"  # None if neither is, as for a gap.
    bounds: tuple[float, float] = (0.0, 1.0)
    short: str = ""  # For a narrow column, if the label will not do.
    meaning: str = ""  # For the note of a table, if the label will not do.
    lacking: str = ""  # Why it is undefined although there are valid pixels with confidences.
    joins: tuple[Half, ...] = ()  # Of one of BRAVO's means over subsets: the kinds of figure that enter it.
    swept: bool = True  # Whether a sweep's JSON has its curve against severity.
    ranked: bool = False  # Whether models are ranked by it, so that the JSON keeps its resamples.
    averaged: bool = False  # Whether it has a plain mean over subsets.
    on_leaderboard: bool = False  # It is marked wherever it is unofficial.

    @property
    def column(self) -> str:
        return self.short or self.label


_SIGNED, _POSITIVE = (-1.0, 1.0), (0.0, float("inf"))
_NO_INVALID = "no scored pixel is invalid"
_OF_ROAD_USERS = {
    "missed": ("{} missed on the clean frame too", (0.0, 1.0)),
    "lost": ("{} lost while visible", (0.0, 1.0)),
    "hidden": ("{} hidden by the mask", (0.0, 1.0)),
    "loss": ("{} lost, hidden or swamped, of those found on the clean frame", (0.0, 1.0)),
    "phantoms": ("phantom {} in a frame", _POSITIVE),
    "phantom_road": ("free road under phantom {}", (0.0, 1.0)),
}
TAUS = {"25": "0.25", "50": "0.5", "75": "0.75", "mean": "mean"}

# Tables follow this order, which begins as the challenge report's columns do.
TRAITS = {
    "miou_valid": Traits("mIoU", "semantic", averaged=True),
    "ece_valid": Traits("ECE", "semantic", "lower", averaged=True),
    "auroc_valid": Traits("AUROC", "semantic", averaged=True),
    "fpr95_valid": Traits("FPR95", "semantic", "lower", averaged=True),
    "auprc_success_valid": Traits("AUPR success", "semantic", short="AUPR-S", averaged=True),
    "auprc_error_valid": Traits("AUPR error", "semantic", short="AUPR-E", averaged=True),
    "auprc_ood": Traits("OOD AUPRC", "ood", lacking=_NO_INVALID),
    "auroc_ood": Traits("OOD AUROC", "ood", lacking=_NO_INVALID),
    "fpr95_ood": Traits("OOD FPR95", "ood", "lower", lacking=_NO_INVALID),
    "hmean": Traits("harmonic mean", "mean"),
    "semantic_hmean": Traits("Semantic", "mean", joins=("semantic",)),
    "ood_hmean": Traits(
        "OOD",
        "mean",
        joins=("ood",),
        meaning="OOD is BRAVO's mean of AUPRC, AUROC and 1 - FPR95.",
        ranked=True,
    ),
    "bravo_index": Traits("BRAVO index", "mean", joins=("semantic", "ood"), on_leaderboard=True),
    "miou_present": Traits(
        "mIoU on present classes",
        "extra",
        short="mIoU",
        meaning="Unlike BRAVO's, this mIoU leaves out every class without a valid pixel.",
        swept=False,  # It is the curve `miou_valid`.
        ranked=True,
        averaged=True,
    ),
    "miou_drop": Traits(
        "drop in mIoU",
        "extra",
        "lower",
        _SIGNED,
        short="drop",
        meaning="A drop is against the clean prediction on the same pixels.",
        ranked=True,
        averaged=True,
    ),
    "hidden": Traits("pixels hidden", "extra", None, short="hidden"),
    "miou_whole": Traits("mIoU on all pixels", "extra", ranked=True, averaged=True),
    "drop_whole": Traits("drop on all pixels", "extra", "lower", _SIGNED, averaged=True),
    "overconfidence": Traits("confidence less accuracy", "extra", None, _SIGNED),
    "objects_found": Traits(
        "objects found",
        "extra",
        short="found",
        meaning=f"An object is found if half of it scores above {1 - FALSE_ALARM_RATE:.0%} of the normal "
        "pixels, both of all and of those at its own distance, unless its place does so in the clean "
        "frame too.",
        ranked=True,
    ),
    "objects_alarmed": Traits("objects with an alarm, whatever its cause", "extra", None, short="alarm"),
    "objects_as_road": Traits("share of an object taken for road", "extra", "lower", short="taken for road"),
    "auiou": Traits("AUIoU", "extra", swept=False),
    "miou_all": Traits("mIoU with masked pixels", "extra", swept=False),
    "control_gap": Traits(
        "confidence gap",
        "extra",
        None,
        _SIGNED,
        lacking="no frame with a control has pixels of its own of that class",
        swept=False,
    ),
    **{f"{group}_found": Traits(f"{group} found", "extra", ranked=True) for group in GROUPS},
    **{
        f"{group}_{name}": Traits(label.format(group), "detail", "lower", bounds)
        for group in GROUPS
        for name, (label, bounds) in _OF_ROAD_USERS.items()
    },
    "iou": Traits("IoU", "detail"),
    "iou_drop": Traits("drop in IoU", "detail", "lower", _SIGNED),
    "miou_shared": Traits("mIoU on shared classes", "detail", short="mIoU"),
    "confidence": Traits("confidence", "detail", None),
    "accuracy": Traits("accuracy", "detail"),
    "overconfidence_growth": Traits("change from clean", "detail", None, (-2.0, 2.0)),
    "distance_m": Traits("distance", "detail", None, _POSITIVE),
    "half_missed_m": Traits("distance at which half are missed", "detail", bounds=_POSITIVE),
    "changed_valid": Traits("valid pixels changed", "change", None, short="changed"),
    "changed_all": Traits("all pixels changed", "change", None),
    "auprc": Traits("AuPRC", "track"),
    "auroc": Traits("AUROC", "track"),
    "fpr95": Traits("FPR95", "track", "lower"),
    "threshold": Traits("threshold", "track", None),
    "siou": Traits("sIoU", "track"),
    "ppv": Traits("PPV", "track"),
    **{f"f1_{tau}": Traits(f"F1 {text}", "track") for tau, text in TAUS.items()},
    **{f"{n}_{tau}": Traits(n.upper(), "track", None, _POSITIVE) for n in ("tp", "fn", "fp") for tau in TAUS},
}


def family(*names: Family) -> tuple[str, ...]:
    """The figures of these families."""
    return tuple(figure for figure, traits in TRAITS.items() if traits.family in names)


SEMANTIC, OOD = family("semantic"), family("ood")
MEANS = tuple(name for name, traits in TRAITS.items() if traits.joins)
