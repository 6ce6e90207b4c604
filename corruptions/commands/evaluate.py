"""`corruptions evaluate` and `compare`."""

from pathlib import Path
from typing import Annotated

import typer

from corruptions.commands.common import progress_bar
from corruptions.commands.groups import grouped
from corruptions.commands.scoring import (
    TRUTH_HELP,
    Intervals,
    OutputOptions,
    Submission,
    SubmissionOptions,
    Truths,
    rebuilding_from,
    truth_trees,
    whole_folder,
)
from corruptions.core.errors import InputError


@grouped
def evaluate(
    submission: Submission,
    truth: Truths,
    *,
    scoring: SubmissionOptions,
    intervals: Intervals = True,
    places: OutputOptions,
) -> None:
    """Score predictions: what each corruption costs, then BRAVO's metrics, on one severity or a sweep.

    Example: corruptions evaluate demo/predictions --truth demo/dataset --report scores.html
    """
    from corruptions.core.parallel import fork_workers

    fork_workers()
    from corruptions.evaluation.evaluate import evaluate as run

    outputs = places.checked(
        [*truth_trees(truth), *(scoring.source or ())],
        "evaluate",
        submission,
        truth,
        scoring.subsets,
        scoring.samples,
        rebuilding=rebuilding_from(truth, scoring.source),
    )
    arguments = scoring.arguments(intervals=intervals, pictures=places.shows_scenes)
    with progress_bar("Scoring", animated=False) as progress:
        result = run(submission, truth, **arguments, progress=progress)
    typer.echo(outputs.write(result, submission.resolve().name))


@grouped
def compare(
    results: Annotated[
        list[Path],
        typer.Argument(help="Folders of `benchmark --out`, one model's --json, or submissions with --truth."),
    ],
    truth: Annotated[
        list[Path] | None, typer.Option(help=f"For submissions: {TRUTH_HELP} Repeatable.")
    ] = None,
    *,
    scoring: SubmissionOptions,
    places: OutputOptions,
) -> None:
    """Rank any number of models on the same frames, with a paired interval for each difference.

    Example: corruptions compare results other.json --report ranking.html --figures paper
    """
    from corruptions.evaluation.compare import compare as run

    command = "compare", results, truth, scoring.subsets, scoring.samples
    outputs = places.checked(
        [*truth_trees(truth), *(scoring.source or ())],
        *(command if truth or results[1:] else whole_folder(results[0])),
        rebuilding=rebuilding_from([*results, *(truth or ())], scoring.source),
    )
    if places.json and places.json.resolve() in [path.resolve() for path in results]:
        raise InputError(f"{places.json} is one of the results to compare; give --json another name")
    arguments = scoring.arguments(intervals=True, pictures=places.shows_scenes)
    with progress_bar("Scoring") as progress:
        result = run(results, truth=truth, **arguments, progress=progress)
    typer.echo(outputs.write(result))


def register(app: typer.Typer) -> None:
    for command in (evaluate, compare):
        app.command()(command)
