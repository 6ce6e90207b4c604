"""`corruptions anomaly`, `sample` and `encode`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from corruptions.commands.common import (
    Exclude,
    Subsets,
    Workers,
    comma_list,
    excluded_names,
    progress_bar,
)
from corruptions.commands.groups import grouped
from corruptions.commands.scoring import (
    TRUTH_HELP,
    Intervals,
    LabelIds,
    OutputOptions,
    TruthOptions,
    Truths,
    TruthSplit,
    truth_trees,
)

if TYPE_CHECKING:
    from corruptions.evaluation.reading.sampling import Written

Archive = Annotated[Path, typer.Argument(metavar="OUT.tar", help="The archive to write.")]


class Protocol(StrEnum):
    exact = "exact"
    smiyc = "smiyc"


@grouped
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
    *,
    scoring: TruthOptions,
    intervals: Intervals = True,
    places: OutputOptions,
) -> None:
    """Score anomaly maps with SegmentMeIfYouCan's pixel and component metrics.

    Inserted objects are also counted by distance, over all levels if the truth is a sweep. Its level 0 is
    their control.

    Example: corruptions anomaly demo/predictions --truth demo/dataset --report anomalies.html
    """
    from corruptions.evaluation.anomaly.components import SizeLimits
    from corruptions.evaluation.anomaly.score import score_anomalies

    outputs = places.checked(truth_trees(truth), "anomaly", scores, truth, scoring.subsets, protocol)
    with progress_bar("Scoring") as progress:
        result = score_anomalies(
            scores,
            truth,
            protocol="smiyc" if protocol is Protocol.smiyc else "exact",
            threshold=threshold,
            size_limits=SizeLimits(*size_limits) if size_limits else None,
            **scoring.arguments(intervals=intervals, pictures=places.shows_scenes),
            progress=progress,
        )
    typer.echo(outputs.write(result, scores.resolve().name))


def _announce(written: "Written", out: Path) -> None:
    typer.echo("\n".join([f"Wrote {written.frames} frame(s) to {out}.", *written.notes]))


def sample(
    truth: Annotated[list[Path], typer.Argument(help=f"{TRUTH_HELP} One or more.")],
    out: Archive,
    subsets: Subsets = None,
    exclude: Exclude = None,
    split: TruthSplit = "val",
    workers: Workers = None,
) -> None:
    """Draw the pixels at which the challenge server scores confidences, as the official sampler does.

    Example: corruptions sample demo/dataset samples.tar
    """
    from corruptions.evaluation.reading.sampling import sample as run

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
    """Check a whole submission, and pack it as the challenge server takes it.

    Example: corruptions encode demo/predictions encoded.tar --samples samples.tar
    """
    from corruptions.evaluation.reading.sampling import encode as run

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
    for command in (anomaly, sample, encode):
        app.command()(command)
