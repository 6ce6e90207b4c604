"""`tune` and `levels`."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from corruptions.commands import common
from corruptions.commands.groups import grouped
from corruptions.commands.model_options import ModelNames, ModelOptions
from corruptions.commands.plan_options import PlanOptions
from corruptions.core.errors import InputError

RecipeName = Annotated[str, typer.Argument(help="A shipped recipe's or an effect's name, or a YAML file.")]


@dataclass(frozen=True, kw_only=True)
class SceneOptions(PlanOptions):
    """What the recipe is tried on."""

    def arguments(self) -> dict[str, Any]:
        return {
            "sources": self.source,
            "split": self.split,
            "layout": self.layout,
            "frames": self.frames,
            "seed": self.seed,
            "overrides": self.overrides or (),
            "library": self.library(),
        }


@grouped
def tune(
    recipe: RecipeName,
    *,
    scenes: SceneOptions,
    out: Annotated[Path, typer.Option(help="The YAML file that the page saves your changes to.")],
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Show this model's prediction and the harm. As in `benchmark`."),
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port on loopback.", show_default="a free one")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    workers: common.Workers = None,
    running: ModelOptions,
) -> None:
    """Change a recipe by eye on a local page, and save what changed. Needs the `tune` extra.

    Example: corruptions tune synrain --source cityscapes --out downpour.yaml
    """
    from corruptions.tuning.tune import tune as serve_page

    if not model and running != ModelOptions():
        raise InputError("The options for running a model do nothing without --model; leave them out")
    unsaved = serve_page(
        recipe,
        out=out,
        predictor=running.load(model, workers) if model else None,
        port=port,
        browser=browser,
        workers=workers,
        ready=lambda address: print(f"The tuner is at {address}\nStop it with Ctrl-C.", flush=True),
        **scenes.arguments(),
    )
    if unsaved:
        typer.echo(f"Your unsaved changes are in {unsaved}. Run this command again to restore them.")


@grouped
def levels(
    recipe: RecipeName,
    *,
    model: ModelNames,
    scenes: SceneOptions,
    out: Annotated[Path, typer.Option(help="The new YAML file for the fitted recipe.")],
    keep: Annotated[
        str,
        typer.Option(metavar="A,B,...", help="The share of the clean score to keep at each level from 1."),
    ] = "0.95,0.85,0.7,0.55,0.4",
    subsets: common.Subsets = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Fit on the first N frames of each subset.")
    ] = None,
    exclude: common.Exclude = None,
    workers: common.Workers = None,
    running: ModelOptions,
) -> None:
    """Find the settings at which a model keeps given shares of its clean score, and write them as levels.

    Example: corruptions levels fog --model model.onnx --preprocess imagenet --source cityscapes
    --keep 0.9,0.7,0.5 --limit 50 --out equal-fog.yaml
    """
    from corruptions.generation.selection import Filter
    from corruptions.tuning.fitting import fit_levels

    targets = common.number_list("--keep", keep)
    with common.progress_bar("Fitting") as progress:
        ladders = fit_levels(
            running.load(model, workers),
            recipe,
            out=out,
            keep=targets,
            only=Filter(common.comma_list(subsets), limit, common.excluded_names(exclude)),
            workers=workers,
            progress=progress,
            announce=lambda name: print(f"Fitting {name}", file=sys.stderr),
            **scenes.arguments(),
        )
    for ladder in ladders:
        print(*ladder.lines(), "", sep="\n")
    print(f"Wrote {out}")


def register(app: typer.Typer) -> None:
    app.command()(tune)
    app.command()(levels)
