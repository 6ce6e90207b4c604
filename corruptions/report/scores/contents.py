"""The tables that each kind of result has."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from corruptions.evaluation.anomaly.results import AnomalyEvaluation
from corruptions.evaluation.answers import Answers
from corruptions.evaluation.changes import FIGURES, Change, ChangeComparison
from corruptions.evaluation.counting.frames import FrameScore
from corruptions.evaluation.figures.metrics import MEANS, OOD, SEMANTIC, key_text
from corruptions.evaluation.figures.traits import TRAITS
from corruptions.evaluation.results.documents import Evaluation, Result
from corruptions.evaluation.results.provenance import SubsetInfo
from corruptions.evaluation.results.ranking import Comparison
from corruptions.evaluation.sweeps import SeverityCurve, SweepEvaluation
from corruptions.report.scores.anomalies import distance_table
from corruptions.report.scores.answers import answer_tables, iou_table
from corruptions.report.scores.changes import change_tables
from corruptions.report.scores.comparison import comparison_tables
from corruptions.report.scores.tables import Cell, Figure, Rows, Table
from corruptions.report.scores.wording import (
    ALL_SUBSETS,
    COMMON_PIXELS,
    FOUND_MEANS,
    NO_PIXEL,
    OBJECT_PIXELS,
    OWN_PIXELS,
    label,
    listed,
    scale_note,
    short_warnings,
)

# Every table that a result may have, so that their files can be checked before there is a result.
TABLE_NAMES = {"subsets", "semantic", "ood", "controls", "means", "iou", "classes", "uiou", "objects"}
TABLE_NAMES |= {"worst_frames", "datasets", "severity", "levels", "comparison", "all_differences", "pixels"}
TABLE_NAMES |= {"robustness", "frames", "components", "component_counts", "costs", "drops", "confidence"}
TABLE_NAMES |= {"distances"}
TABLE_NAMES |= {"found", "class_drops", "ranking", "by_subset", "behind", "pairs", "model_drops", *FIGURES}


def figure(result: Result, *key: str) -> Figure:
    name = key_text(key)
    extras = result.extra_metrics if isinstance(result, Evaluation) else {}
    return Figure(extras.get(name, result.metrics.get(name)), result.intervals.get(name))


def _provenance(info: SubsetInfo, origins: Mapping[str, int]) -> list[Cell]:
    objects = ", ".join(f"{count} {origin}" for origin, count in origins.items())
    return [
        info.dataset_id or ("public download" if info.public_download else "unknown"),
        info.severity,
        objects,
    ]


def _subsets(result: Evaluation) -> Table:
    rows: Rows = [
        [name, s.frames, s.scenes, s.confidence_levels, *_provenance(s.info, s.object_origins)]
        for name, s in result.subsets.items()
    ]
    columns = ("subset", "frames", "scenes", "confidence levels", "dataset", "severity", "objects")
    return Table("subsets", "What was scored", columns, rows)


def _by_subset(result: Evaluation, name: str, title: str, metrics: Sequence[str], pixels: str) -> Table:
    rows: Rows = [
        [subset, *(figure(result, subset, metric) for metric in metrics)]
        for subset in result.subsets
        if key_text((subset, metrics[0])) in result.metrics
    ]
    labels = {metric: TRAITS[metric].label.removeprefix("OOD ") for metric in metrics}
    lower = listed([text for metric, text in labels.items() if TRAITS[metric].better == "lower"])
    return Table(name, title, ("subset", *labels.values()), rows, f"Lower is better for {lower}.", pixels)


def _means(result: Evaluation) -> Table:
    rows: Rows = [[subset, figure(result, subset, "hmean")] for subset in result.subsets]
    rows += [[label(name, result), figure(result, name)] for name in MEANS]
    note = "Only a subset with unknown objects takes in OOD figures, so these do not rank corruptions."
    return Table("means", "Harmonic means", ("of", "score"), rows, note, OWN_PIXELS)


def _controls(result: Evaluation) -> Table:
    rows: Rows = []
    for name, subset in result.subsets.items():
        for c in subset.controls:
            shares = (c.own_confidence, c.pasted_confidence, c.own_accuracy, c.pasted_accuracy)
            rows.append(
                [name, c.name, c.pasted_pixels, *map(Figure, shares), Figure(c.gap, signed=True, decimals=2)]
            )
        if subset.controls:
            gap, pixels = figure(result, name, "control_gap"), sum(c.pasted_pixels for c in subset.controls)
            rows.append([name, ALL_SUBSETS, pixels, *[None] * 4, replace(gap, signed=True, decimals=2)])
    columns = ("own confidence", "pasted confidence", "own accuracy", "pasted accuracy", "confidence gap")
    note = "A positive gap means less confidence on pasted objects of a known class than on the scenes' own."
    return Table(
        "controls",
        "Known-class controls",
        ("subset", "class", "pasted pixels", *columns),
        rows,
        note,
        OWN_PIXELS,
    )


def _worst(by_subset: Mapping[str, Mapping[str, list[FrameScore]]]) -> Table:
    rows: Rows = [
        [subset, score.key, "error rate" if by == "error_rate" else "OOD AUPRC", Figure(getattr(score, by))]
        for subset, lists in by_subset.items()
        for by, scores in lists.items()
        for score in scores
    ]
    return Table(
        "worst_frames",
        "The worst frames",
        ("subset", "frame", "by", "value"),
        rows,
        pixels="each frame's own labelled ones",
    )


def _breakdowns(result: Evaluation) -> list[Table]:
    subsets = result.subsets.items()
    semantic = {name: subset for name, subset in subsets if subset.classes}
    classes: Rows = [
        [
            name,
            c.name,
            c.pixels,
            *(
                Figure(v) if c.pixels else Figure(None, absent=NO_PIXEL)
                for v in (c.iou, c.precision, c.recall, c.mean_confidence)
            ),
        ]
        for name, subset in subsets
        for c in subset.classes
    ]
    uiou: Rows = [
        [name, row, *map(Figure, values)]
        for name, subset in semantic.items()
        for row, values in (*((c.name, c.uiou) for c in subset.classes), ("mean", subset.uiou))
    ]
    objects: Rows = [
        [name, o.by, o.name, o.objects, *map(Figure, (o.mean_confidence, o.auroc, o.fpr95, o.found))]
        for name, subset in subsets
        for o in subset.objects
    ]
    frames: Rows = [
        [name, score.key, *(None if v is None else Figure(v) for v in (score.error_rate, score.auprc_ood))]
        for name, subset in subsets
        for score in subset.frame_scores
    ]
    return [
        Table(
            "classes",
            "Every class",
            ("subset", "class", "pixels", "IoU", "precision", "recall", "confidence"),
            classes,
            pixels=OWN_PIXELS,
        ),
        Table(
            "uiou",
            "UIoU by threshold",
            ("subset", "class", *(f"{t:.4g}" for t in result.uiou_thresholds)),
            uiou,
            pixels="all labelled ones, masked or not",
        ),
        Table(
            "objects",
            "Unknown objects",
            ("subset", "by", "group", "objects", "confidence", "AUROC", "FPR95", "found"),
            objects,
            f"Sizes are the side of a square of the visible area, in a 2048x1024 frame. {FOUND_MEANS}",
            OBJECT_PIXELS,
        ),
        _worst({name: subset.worst_frames for name, subset in subsets}),
        Table(
            "frames", "Every frame", ("subset", "frame", "error rate", "OOD AUPRC"), frames, pixels=OWN_PIXELS
        ),
    ]


def _level_tables(result: Evaluation) -> list[Table]:
    return [
        _by_subset(result, "semantic", "Semantic scores", (*SEMANTIC, "auiou"), OWN_PIXELS),
        _by_subset(result, "ood", "Out-of-distribution scores", OOD, OBJECT_PIXELS),
        _controls(result),
        _means(result),
        *_breakdowns(result),
    ]


def _sweep_curves(result: SweepEvaluation) -> list[SeverityCurve]:
    """By metric, then by subset. A mean over one subset would only repeat it."""
    order = list(TRAITS)
    several = sum(curve.metric == "miou_valid" for curve in result.curves.values()) > 2
    curves = [c for c in result.curves.values() if c.subset or several or c.metric in MEANS]
    return sorted(
        (c for c in curves if any(v is not None for v in c.values)), key=lambda c: order.index(c.metric)
    )


def _relative(result: SweepEvaluation, curve: SeverityCurve) -> Figure | None:
    """rPC reads as the share of a figure that is kept, which misleads unless more of it is better."""
    rpc = figure(result, curve.subset, curve.metric, "rpc")
    return rpc if TRAITS[curve.metric].better == "higher" and rpc.value is not None else None


def _sweep_tables(result: SweepEvaluation) -> list[Table]:
    levels = [f"{severity:g}" for severity in result.severities]
    curves: Rows = [
        [
            label(c.metric, result),
            c.subset or ALL_SUBSETS,
            *(Figure(value, interval) for value, interval in zip(c.values, c.intervals, strict=True)),
            figure(result, c.subset, c.metric, "mpc"),
            _relative(result, c),
        ]
        for c in _sweep_curves(result)
    ]
    robustness: Rows = [[*row[1:3], *row[-2:]] for row in curves if row[0] == TRAITS["miou_valid"].label]
    shown = result.levels[result.detailed_severity]
    official: Rows = [
        [
            label(metric, result),
            subset or ALL_SUBSETS,
            *(figure(e, subset, metric) for e in result.levels.values()),
        ]
        for metric in TRAITS
        for subset in (*shown.subsets, "")
        if key_text((subset, metric)) in shown.metrics | shown.extra_metrics
    ]
    subsets: Rows = [
        [
            name,
            s.frames,
            s.scenes,
            Figure(result.common_share[name]),
            _provenance(s.info, s.object_origins)[2],
        ]
        for name, s in shown.subsets.items()
    ]
    ids: Rows = [
        [severity, ", ".join(level.dataset_ids) or "unknown"] for severity, level in result.levels.items()
    ]
    note = "mPC is the mean over the severities above 0, and rPC is mPC over the figure at 0."
    return [
        Table(
            "subsets",
            "What was scored",
            ("subset", "frames", "scenes", "% valid at every level", "objects"),
            subsets,
        ),
        Table(
            "robustness",
            "mIoU under corruption",
            ("subset", f"at {levels[0]}", "mPC", "rPC"),
            robustness,
            note,
            COMMON_PIXELS,
        ),
        Table("datasets", "Datasets", ("severity", "dataset"), ids),
        Table(
            "severity",
            "Every figure by severity",
            ("figure", "subset", *levels, "mPC", "rPC"),
            curves,
            note,
            COMMON_PIXELS,
        ),
        Table(
            "levels",
            "BRAVO's figures at each level",
            ("figure", "subset", *levels),
            official,
            "The mask moves these as well as the model, so do not read them as a curve.",
            "each level's own valid ones",
        ),
    ]


def _anomaly_tables(result: AnomalyEvaluation) -> list[Table]:
    tracks = result.tracks.items()

    def table(name: str, title: str, columns: Mapping[str, str]) -> Table:
        rows: Rows = [
            [n, *(Figure(t.metrics[key], t.intervals.get(key)) for key in columns)] for n, t in tracks
        ]
        return Table(
            name, title, ("track", *columns.values()), rows, pixels="the anomalous against the normal ones"
        )

    scored: Rows = [
        [n, t.frames, t.metrics["threshold"], t.distinct_scores, *_provenance(t.info, t.object_origins)]
        for n, t in tracks
    ]
    taus = {"25": "0.25", "50": "0.5", "75": "0.75", "mean": "mean"}
    counts: Rows = [
        [n, text, *(t.metrics[f"{c}_{tau}"] for c in ("tp", "fn", "fp"))]
        for n, t in tracks
        for tau, text in taus.items()
    ]
    groups: Rows = [
        [n, c.by, c.name, c.components, Figure(c.siou), Figure(c.found_50)]
        for n, t in tracks
        for c in t.components
    ]
    threshold = "tuned threshold" if result.threshold_tuned else "fixed threshold"
    f1_columns = {f"f1_{tau}": f"F1 {text}" for tau, text in taus.items()}
    return [
        Table(
            "subsets",
            "What was scored",
            ("track", "frames", threshold, "distinct scores", "dataset", "severity", "objects"),
            scored,
        ),
        table("pixels", "Pixel scores", {"auprc": "AuPRC", "auroc": "AUROC", "fpr95": "FPR95"}),
        table("components", "Component scores", {"siou": "sIoU", "ppv": "PPV"} | f1_columns),
        distance_table(result),
        Table("component_counts", "Component counts", ("track", "tau", "TP", "FN", "FP"), counts),
        Table(
            "objects",
            "True components",
            ("track", "by", "group", "components", "sIoU", "found at 0.5"),
            groups,
        ),
        _worst({name: track.worst_frames for name, track in tracks}),
    ]


def _detail_tables(result: Evaluation, answers: Answers | None, where: str = "") -> list[Table]:
    """BRAVO's figures at one level, what lies behind them, and the `answers` that rest on that level."""
    tables = [*_level_tables(result), iou_table(result.subsets), *answer_tables(answers)]
    return [replace(table, title=table.title + where) for table in tables]


def result_tables(result: Result, model: str = "") -> dict[str, Table]:
    """Every table that has rows, by name, captioned as those of this `model`."""
    match result:
        case Evaluation():
            tables = [_subsets(result), *_detail_tables(result, result.answers)]
        case SweepEvaluation():
            severity, paired = result.detailed_severity, result.severities[0] == 0
            tables = _sweep_tables(result) + answer_tables(result.answers if paired else None)
            tables += _detail_tables(
                result.levels[severity], None if paired else result.answers, f" at severity {severity:g}"
            )
        case Comparison():
            tables = comparison_tables(result)
        case AnomalyEvaluation():
            tables = _anomaly_tables(result)
        case Change() | ChangeComparison():
            tables = change_tables(result)
        case _:
            raise TypeError(f"{type(result).__name__} has no tables")
    return {
        table.name: replace(
            table.without_empty_columns() if table.name in ("subsets", "ranking") else table,
            model=model,
            scale=scale_note(result) if table.figures else "",
            warning=short_warnings(result) if table.figures else "",
        )
        for table in tables
        if table.rows
    }
