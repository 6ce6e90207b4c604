"""`corruptions audit`."""

from pathlib import Path
from typing import Annotated

import typer

from corruptions.commands.common import (
    JsonFile,
    OptionalSources,
    ReportFile,
    Scheduler,
    SourceLayout,
    Workers,
    progress_bar,
)


def audit(
    dataset: Annotated[Path, typer.Argument(help="A folder or archive: a dataset, a sweep, ACDC or SMIYC.")],
    source: OptionalSources = None,
    split: Annotated[str | None, typer.Option(help="Where to look for scenes.", show_default="all")] = None,
    layout: SourceLayout = None,
    dataset_layout: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A layout file with the dataset's `images`, `masks` and `labels`."),
    ] = None,
    opacity: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            help="The opacity from which the masks count.",
            show_default="the manifest's, or 0.5",
        ),
    ] = None,
    json: JsonFile = None,
    report: ReportFile = None,
    maps: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write each mask's wrong pixels as a PNG map.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Find wrong masks and labels from the pixels, and write a page to review the frames by eye.

    The exit status is 1 if there is a fault. The dataset is never changed.

    Example: corruptions audit data --source cityscapes --report review.html
    """
    from corruptions.audit import audit_dataset
    from corruptions.audit.result import Audit
    from corruptions.formats.files import write_file
    from corruptions.formats.guards import guard_files
    from corruptions.formats.layout_files import load_layout
    from corruptions.report.audit_summary import summary_text
    from corruptions.report.review import write_review
    from corruptions.report.review.originals import copies_folder

    mark = Audit.model_fields["format"].default  # Both the JSON and the page begin with it.
    inputs = [dataset, *(source or ())]
    guard_files([json, report], marks=[mark], inputs=[*inputs, *filter(None, [maps])])
    if report:
        copies_folder(report, inputs).check()
    with progress_bar("Auditing") as progress:
        result = audit_dataset(
            dataset,
            source or (),
            split=split,
            layout=load_layout(layout)[0] if layout else None,
            dataset_layout=dataset_layout,
            opacity=opacity,
            pictures=report is not None,
            maps=maps,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    typer.echo(summary_text(result))
    if json:
        write_file(json, result.model_dump_json(indent=1) + "\n")
    if report:
        write_review(result, report, dataset.resolve().name)
        if (copies := copies_folder(report).path).exists():
            typer.echo(f"Browsers cannot read archives, so {copies} has copies of the pictures.", err=True)
    if result.faults:
        raise typer.Exit(1)


def register(app: typer.Typer) -> None:
    app.command()(audit)
