"""`export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from corruptions.commands import common


class Format(StrEnum):
    bravo = "bravo"
    cityscapes = "cityscapes"
    smiyc = "smiyc"
    coco = "coco"


def export(
    dataset: Annotated[Path, typer.Argument(help="A dataset's folder, or a sweep's.")],
    layout: Annotated[Format, typer.Option("--format", help="Whose layout to write.")],
    out: Annotated[Path, typer.Option(help="An empty or new folder.")],
    source: common.OptionalSources = None,
    subsets: common.Subsets = None,
    exclude: common.Exclude = None,
    workers: common.Workers = None,
) -> None:
    """Write a dataset for the BRAVO toolkit, Cityscapes loaders, SegmentMeIfYouCan or COCO tools."""
    from corruptions.exporting import export as exporting

    with common.progress_bar("Frames") as progress:
        frames = exporting.export(
            dataset,
            layout.value,
            out,
            sources=source or (),
            subsets=common.comma_list(subsets),
            exclude=common.excluded_names(exclude),
            workers=workers,
            progress=progress,
        )
    print(f"{out}: {frames} frames in the {layout.value} layout")


def register(app: typer.Typer) -> None:
    app.command()(export)
