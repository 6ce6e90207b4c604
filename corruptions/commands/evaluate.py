"""`corruptions evaluate`, `compare`, `anomaly`, `sample` and `encode`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from corruptions.commands.common import (
    Exclude,
    JsonFile,
    ReportFile,
    Scheduler,
    Subsets,
    Workers,
    comma_list,
    excluded_names,
    number_list,
    progress_bar,
)

if TYPE_CHECKING:
    from corruptions.evaluation.options import Options
    from corruptions.evaluation.results import Result
    from corruptions.evaluation.sampling import Written
    from corruptions.report.scores.outputs import Outputs

Submission = Annotated[Path, typer.Argument(help="Predictions: a folder or archive, raw or encoded.")]
_TRUTH_HELP = "A dataset, a BRAVO truth tree, or an ACDC or SMIYC download."
Truths = Annotated[list[Path], typer.Option("--truth", help=f"{_TRUTH_HELP} Repeatable.")]
Samples = Annotated[Path | None, typer.Option(help="Score confidences at these pixels, as the server does.")]
AcdcSplit = Annotated[str, typer.Option(help="The split of an ACDC download.")]
LabelIds = Annotated[
    bool, typer.Option("--label-ids", help="Predictions hold Cityscapes ids, not train ids.")
]
Resize = Annotated[bool, typer.Option("--resize", help="Scale maps of another size to their truth.")]
Tables = Annotated[
    Path | None, typer.Option(help="Also write CSV, Markdown and LaTeX tables to this folder.")
]
Intervals = Annotated[bool, typer.Option(help="Give 95% intervals, by resampling scenes.")]
Resamples = Annotated[int, typer.Option(help="How many resamples the intervals take.")]
BootstrapSeed = Annotated[int, typer.Option(help="The seed of the resamples.")]
Thresholds = Annotated[
    str, typer.Option(metavar="N|A,B", help="UIoU's thresholds: how many from 0 to 1, or a list.")
]
Archive = Annotated[Path, typer.Argument(metavar="OUT.tar", help="The archive to write.")]


class Protocol(StrEnum):
    exact = "exact"
    smiyc = "smiyc"


def _options(intervals: bool, resamples: int, seed: int, report: Path | None, grid: str = "21") -> "Options":
    from corruptions.evaluation.options import Bootstrap, Options, even_thresholds

    return Options(
        bootstrap=Bootstrap(resamples=resamples, seed=seed) if intervals else None,
        uiou_thresholds=even_thresholds(int(grid))
        if grid.isdecimal()
        else tuple(number_list("--uiou-thresholds", grid)),
        pictures=report is not None,
    )


def _checked_outputs(
    json: Path | None, report: Path | None, tables: Path | None, truths: list[Path]
) -> "Outputs":
    from corruptions.formats.manifest import frame_trees
    from corruptions.report.scores.outputs import Outputs

    outputs = Outputs(json=json, report=report, tables=tables)
    outputs.check([tree for truth in truths for tree in frame_trees(truth)])
    return outputs


def _deliver(result: "Result", outputs: "Outputs", *scored: Path) -> None:
    from corruptions.report.scores.summary import summary_text

    typer.echo(summary_text(result))
    names = [path.resolve().name for path in scored]
    outputs.write(result, "First: {}; second: {}".format(*names) if names[1:] else names[0])


def evaluate(
    submission: Submission,
    truth: Truths,
    samples: Samples = None,
    subsets: Subsets = None,
    exclude: Exclude = None,
    split: AcdcSplit = "val",
    label_ids: LabelIds = False,
    resize: Resize = False,
    intervals: Intervals = True,
    resamples: Resamples = 1000,
    seed: BootstrapSeed = 0,
    uiou_thresholds: Thresholds = "21",
    json: JsonFile = None,
    report: ReportFile = None,
    tables: Tables = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Score predictions with BRAVO's metrics and ACDC's UIoU, on one severity or a sweep."""
    from corruptions.evaluation.evaluate import evaluate as run

    outputs = _checked_outputs(json, report, tables, truth)
    with progress_bar("Scoring") as progress:
        result = run(
            submission,
            truth,
            samples=samples,
            subsets=comma_list(subsets),
            exclude=excluded_names(exclude),
            split=split,
            label_ids=label_ids,
            resize=resize,
            options=_options(intervals, resamples, seed, report, uiou_thresholds),
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    _deliver(result, outputs, submission)


def compare(
    first: Submission,
    second: Submission,
    truth: Truths,
    samples: Samples = None,
    subsets: Subsets = None,
    exclude: Exclude = None,
    split: AcdcSplit = "val",
    label_ids: LabelIds = False,
    resize: Resize = False,
    resamples: Resamples = 1000,
    seed: BootstrapSeed = 0,
    uiou_thresholds: Thresholds = "21",
    json: JsonFile = None,
    report: ReportFile = None,
    tables: Tables = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Say whether two submissions really differ, with a paired interval for each difference."""
    from corruptions.evaluation.compare import compare as run

    outputs = _checked_outputs(json, report, tables, truth)
    with progress_bar("Scoring") as progress:
        result = run(
            first,
            second,
            truth,
            samples=samples,
            subsets=comma_list(subsets),
            exclude=excluded_names(exclude),
            split=split,
            label_ids=label_ids,
            resize=resize,
            options=_options(True, resamples, seed, None, uiou_thresholds),
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    _deliver(result, outputs, first, second)


def anomaly(
    scores: Annotated[Path, typer.Argument(help="PNG, .npy or HDF5 score maps, or a raw BRAVO submission.")],
    truth: Truths,
    protocol: Annotated[
        Protocol, typer.Option(help="smiyc keeps the official code's quirks.")
    ] = Protocol.exact,
    threshold: Annotated[
        float | None, typer.Option(help="The score at which components form.", show_default="best pixel F1")
    ] = None,
    size_limits: Annotated[
        tuple[int, int] | None,
        typer.Option(
            metavar="PREDICTED TRUE", help="The smallest components, in pixels.", show_default="the track's"
        ),
    ] = None,
    subsets: Subsets = None,
    exclude: Exclude = None,
    resize: Resize = False,
    intervals: Intervals = True,
    resamples: Resamples = 1000,
    seed: BootstrapSeed = 0,
    json: JsonFile = None,
    report: ReportFile = None,
    tables: Tables = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Score anomaly maps with SegmentMeIfYouCan's pixel and component metrics."""
    from corruptions.evaluation.anomaly.components import SizeLimits
    from corruptions.evaluation.anomaly.score import score_anomalies

    outputs = _checked_outputs(json, report, tables, truth)
    with progress_bar("Scoring") as progress:
        result = score_anomalies(
            scores,
            truth,
            protocol="smiyc" if protocol is Protocol.smiyc else "exact",
            threshold=threshold,
            subsets=comma_list(subsets),
            exclude=excluded_names(exclude),
            size_limits=SizeLimits(*size_limits) if size_limits else None,
            resize=resize,
            options=_options(intervals, resamples, seed, report),
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    _deliver(result, outputs, scores)


def _announce(written: "Written", out: Path) -> None:
    typer.echo("\n".join([f"Wrote {written.frames} frame(s) to {out}.", *written.notes]))


def sample(
    truth: Annotated[list[Path], typer.Argument(help=f"{_TRUTH_HELP} One or more.")],
    out: Archive,
    subsets: Subsets = None,
    exclude: Exclude = None,
    split: AcdcSplit = "val",
    workers: Workers = None,
) -> None:
    """Draw the pixels at which the challenge server scores confidences, as the official sampler does."""
    from corruptions.evaluation.sampling import sample as run

    with progress_bar("Sampling") as progress:
        written = run(
            truth,
            out,
            subsets=comma_list(subsets),
            exclude=excluded_names(exclude),
            split=split,
            workers=workers,
            progress=progress,
        )
    _announce(written, out)


def encode(
    submission: Annotated[Path, typer.Argument(help="Raw predictions: a folder or archive.")],
    out: Archive,
    samples: Annotated[Path, typer.Option(help="The sampling archive, such as bravo_SAMPLING.tar.")],
    subsets: Subsets = None,
    label_ids: LabelIds = False,
    workers: Workers = None,
) -> None:
    """Check a whole submission, and pack it as the challenge server takes it."""
    from corruptions.evaluation.sampling import encode as run

    with progress_bar("Encoding") as progress:
        written = run(
            submission,
            out,
            samples,
            subsets=comma_list(subsets),
            label_ids=label_ids,
            workers=workers,
            progress=progress,
        )
    _announce(written, out)


def register(app: typer.Typer) -> None:
    for command in (evaluate, compare, anomaly, sample, encode):
        app.command()(command)
