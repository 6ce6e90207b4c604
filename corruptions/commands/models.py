"""`predict` and `baseline fit`."""

from pathlib import Path
from typing import Annotated

import typer

from corruptions.commands import common
from corruptions.commands.groups import grouped
from corruptions.commands.model_options import ModelNames, ModelOptions, RuntimeOptions


@grouped
def predict(
    dataset: Annotated[
        list[Path],
        typer.Argument(help="Folders or archives: a dataset, a sweep, the official images, or any pictures."),
    ],
    model: ModelNames,
    out: Annotated[Path, typer.Option(help="The submission's folder. The same command resumes.")],
    subsets: common.Subsets = None,
    split: Annotated[
        str | None, typer.Option(help="Only this split.", show_default="val, or all of an ACDC download")
    ] = None,
    layout: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE.yaml",
            help="Where the images lie: a shipped layout, or your own description.",
            show_default="as recognised, or every picture",
        ),
    ] = None,
    workers: common.Workers = None,
    *,
    running: ModelOptions,
) -> None:
    """Run a segmentation model on a dataset or any pictures, and write its BRAVO submission.

    Example: corruptions predict data --model model.onnx --preprocess imagenet --out predictions
    """
    from corruptions.models.predict import predict as write_submission

    with common.resumable(), common.progress_bar("Predicting") as progress:
        summary = write_submission(
            dataset,
            model,
            out,
            subsets=common.comma_list(subsets),
            split=split,
            layout=layout,
            inference=running.inference(),
            runtime=running.runtime(workers),
            progress=progress,
        )
    levels = f", at {len(summary.submissions)} levels" if len(summary.submissions) > 1 else ""
    resumed = f"; {summary.resumed} were already there" if summary.resumed else ""
    ensemble = f" with an ensemble of {len(model)} models" if len(model) > 1 else ""
    print(f"Predicted {summary.predicted} frames{ensemble} into {out}{levels}{resumed}.")


@grouped
def fit(
    source: common.Sources,
    out: Annotated[Path, typer.Option(help="A new folder for the model.")],
    split: common.Split = "train",
    backbone: Annotated[
        str, typer.Option(help="A DINOv2's Hugging Face id or folder.")
    ] = "facebook/dinov2-small",
    height: Annotated[
        int, typer.Option(help="Scale images to this many rows, now and when predicting.")
    ] = 448,
    limit: Annotated[int | None, typer.Option(min=1, help="Use only this many frames.")] = None,
    workers: common.Workers = None,
    *,
    running: RuntimeOptions,
) -> None:
    """Train a linear head on a frozen DINOv2, for `predict` and `benchmark` to take as --model.

    Example: corruptions baseline fit --source cityscapes --out baseline
    """
    from corruptions.models.baseline import fit_baseline

    with common.progress_bar("Extracting features") as progress:
        card = fit_baseline(
            source,
            out,
            split=split,
            backbone=backbone,
            height=height,
            limit=limit,
            runtime=running.runtime(workers),
            progress=progress,
        )
    print(
        f"Fitted {out} on {card.patches:,} patches of {card.frames} frames, "
        f"with {card.train_accuracy:.1%} of their pixels right."
    )
    if card.unseen_classes:
        print(f"These frames have no {', '.join(card.unseen_classes)}, so the model has not learnt them.")


def register(app: typer.Typer) -> None:
    app.command()(predict)
    baseline = typer.Typer(no_args_is_help=True, help="A small model to try things with.")
    baseline.command()(fit)
    app.add_typer(baseline, name="baseline")
