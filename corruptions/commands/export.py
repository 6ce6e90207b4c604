"""`export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from corruptions.commands import common
from corruptions.commands.groups import grouped
from corruptions.commands.plan_options import AssetOptions, Only


class Format(StrEnum):
    bravo = "bravo"
    cityscapes = "cityscapes"
    smiyc = "smiyc"
    coco = "coco"
    bundle = "bundle"
    mended = "mended"


@grouped
def export(
    dataset: Annotated[Path, typer.Argument(help="A dataset or a sweep: a folder or archive.")],
    layout: Annotated[Format, typer.Option("--format", help="Whose layout to write.")],
    out: Annotated[Path, typer.Option(help="An empty or new folder, or for a bundle a new zip file.")],
    source: common.OptionalSources = None,
    subsets: common.Subsets = None,
    exclude: common.Exclude = None,
    only: Only = None,
    workers: common.Workers = None,
    *,
    assets: AssetOptions,
) -> None:
    """Write a dataset in another tool's layout, or as a bundle for others to rebuild it from.

    The layouts are those of the BRAVO toolkit, Cityscapes (which needs --source), SegmentMeIfYouCan and COCO.
    A bundle holds the manifest and the assets that it needs from --objects, --textures and --flares.
    `mended` copies a dataset whose masks or labels you changed by hand, as one of its own that can be scored.

    Example: corruptions export data --format bundle --objects bank --out data.zip
    """
    from corruptions.exporting import export as exporting

    with common.progress_bar("Frames") as progress:
        frames = exporting.export(
            dataset,
            layout.value,
            out,
            sources=source or (),
            library=assets.library(),
            subsets=common.comma_list(subsets),
            exclude=common.excluded_names(exclude),
            only=only or (),
            workers=workers,
            progress=progress,
        )
    purposes = {
        Format.bundle: "to rebuild with `corruptions generate`",
        Format.mended: "as a dataset of their own, with the truth as you mended it",
    }
    print(f"{out}: {frames} frames {purposes.get(layout, f'in the {layout.value} layout')}")


def register(app: typer.Typer) -> None:
    app.command()(export)
