"""Options and output that the scoring commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from corruptions.commands.common import (
    number_list,
)

if TYPE_CHECKING:
    from corruptions.evaluation.options import Options
    from corruptions.evaluation.results.documents import Result
    from corruptions.report.scores.outputs import Outputs

Submission = Annotated[Path, typer.Argument(help="Predictions: a folder or archive, raw or encoded.")]
TRUTH_HELP = "A dataset, a BRAVO truth tree, or an ACDC or SMIYC download."
Truths = Annotated[list[Path], typer.Option("--truth", help=f"{TRUTH_HELP} Repeatable.")]
Samples = Annotated[Path | None, typer.Option(help="Score confidences at these pixels, as the server does.")]
AcdcSplit = Annotated[str, typer.Option(help="The split of an ACDC download.")]
LabelIds = Annotated[
    bool, typer.Option("--label-ids", help="Predictions hold Cityscapes ids, not train ids.")
]
Resize = Annotated[bool, typer.Option("--resize", help="Scale maps of another size to their truth.")]
Tables = Annotated[
    Path | None, typer.Option(help="Also write CSV, Markdown and LaTeX tables to this folder.")
]
Figures = Annotated[Path | None, typer.Option(help="Also write each plot as PDF and SVG to this folder.")]
Intervals = Annotated[bool, typer.Option(help="Give 95% intervals, by resampling scenes.")]
Resamples = Annotated[int, typer.Option(help="How many resamples the intervals take.")]
BootstrapSeed = Annotated[int, typer.Option(help="The seed of the resamples.")]
Thresholds = Annotated[
    str, typer.Option(metavar="N|A,B", help="UIoU's thresholds: how many from 0 to 1, or a list.")
]


def scoring_options(
    intervals: bool, resamples: int, seed: int, report: Path | None, grid: str = "21"
) -> "Options":
    from corruptions.evaluation.options import Bootstrap, Options, even_thresholds

    return Options(
        bootstrap=Bootstrap(resamples=resamples, seed=seed) if intervals else None,
        uiou_thresholds=even_thresholds(int(grid))
        if grid.isdecimal()
        else tuple(number_list("--uiou-thresholds", grid)),
        pictures=report is not None,
    )


def checked_outputs(
    json: Path | None,
    report: Path | None,
    tables: Path | None,
    truths: list[Path],
    figures: Path | None = None,
) -> "Outputs":
    from corruptions.formats.manifest import frame_trees
    from corruptions.report.scores.outputs import Outputs

    outputs = Outputs(json=json, report=report, tables=tables, figures=figures)
    outputs.check([tree for truth in truths for tree in frame_trees(truth)])
    return outputs


def deliver(result: "Result", outputs: "Outputs", scored: Path | None = None) -> None:
    """Print and write a result, whose model goes by the name of what was `scored`."""
    from corruptions.report.scores.summary import summary_text

    name = scored.resolve().name if scored else ""
    typer.echo(summary_text(result, name))
    outputs.write(result, name)
