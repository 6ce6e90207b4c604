"""`predict`, `baseline fit` and `benchmark`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from corruptions.commands import common


class ConfidenceChoice(StrEnum):
    PROBABILITY = "probability"
    ENTROPY = "entropy"
    MAX_LOGIT = "max-logit"


class PrecisionChoice(StrEnum):
    FLOAT32 = "float32"
    BFLOAT16 = "bfloat16"
    FLOAT16 = "float16"


_PANEL = "Running the model"
ModelNames = Annotated[
    list[str],
    typer.Option(
        "--model",
        metavar="NAME",
        help="A Hugging Face id or folder, a baseline, or module:function. Repeat it for an ensemble.",
    ),
]
Confidence = Annotated[ConfidenceChoice, typer.Option(help="What the confidence is.", rich_help_panel=_PANEL)]
Height = Annotated[
    int | None,
    typer.Option(
        help="Scale images to this many rows.",
        show_default="unscaled, or a baseline's own",
        rich_help_panel=_PANEL,
    ),
]
Window = Annotated[
    str | None,
    typer.Option(
        metavar="W[xH]", help="Slide a window of this size over the scaled image.", rich_help_panel=_PANEL
    ),
]
Overlap = Annotated[
    float, typer.Option(help="The least share that windows overlap by.", rich_help_panel=_PANEL)
]
Device = Annotated[
    str, typer.Option(help="auto (a CUDA GPU if there is one), cpu, cuda:1, ...", rich_help_panel=_PANEL)
]
Precision = Annotated[
    PrecisionChoice, typer.Option(help="Of the network's arithmetic.", rich_help_panel=_PANEL)
]
AllowPickle = Annotated[
    bool,
    typer.Option("--allow-pickle", help="Accept a pytorch_model.bin that you trust.", rich_help_panel=_PANEL),
]


def _inference(confidence: ConfidenceChoice, height: int | None, window: str | None, overlap: float) -> Any:
    from corruptions.models.options import Inference

    sides = None if window is None else window.lower().split("x", 1)
    size = sides and (sides[0], sides[-1])
    return Inference(confidence=confidence.value, height=height, window=size, overlap=overlap)


def _runtime(device: str, precision: PrecisionChoice, workers: int | None, allow_pickle: bool) -> Any:
    from corruptions.models.options import Runtime

    return Runtime(device=device, precision=precision.value, threads=workers, allow_pickle=allow_pickle)


def predict(
    dataset: Annotated[
        list[Path], typer.Argument(help="A dataset, a sweep, or the official image folders or archives.")
    ],
    model: ModelNames,
    out: Annotated[Path, typer.Option(help="The submission's folder. The same command resumes.")],
    subsets: common.Subsets = None,
    workers: common.Workers = None,
    confidence: Confidence = ConfidenceChoice.PROBABILITY,
    height: Height = None,
    window: Window = None,
    overlap: Overlap = 0.25,
    device: Device = "auto",
    precision: Precision = PrecisionChoice.FLOAT32,
    allow_pickle: AllowPickle = False,
) -> None:
    """Run a segmentation model on a dataset, and write its BRAVO submission."""
    from corruptions.models.predict import predict as write_submission

    with common.resumable(), common.progress_bar("Predicting") as progress:
        summary = write_submission(
            dataset,
            model,
            out,
            subsets=common.comma_list(subsets),
            inference=_inference(confidence, height, window, overlap),
            runtime=_runtime(device, precision, workers, allow_pickle),
            progress=progress,
        )
    levels = f", at {len(summary.submissions)} levels" if len(summary.submissions) > 1 else ""
    resumed = f"; {summary.resumed} were already there" if summary.resumed else ""
    print(f"Predicted {summary.predicted} frames into {out}{levels}{resumed}.")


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
    device: Device = "auto",
    precision: Precision = PrecisionChoice.FLOAT32,
    allow_pickle: AllowPickle = False,
) -> None:
    """Train a linear head on a frozen DINOv2, for `predict` and `benchmark` to take as --model."""
    from corruptions.models.baseline import fit_baseline

    runtime = _runtime(device, precision, workers, allow_pickle)
    with common.progress_bar("Extracting features") as progress:
        card = fit_baseline(
            source,
            out,
            split=split,
            backbone=backbone,
            height=height,
            limit=limit,
            runtime=runtime,
            progress=progress,
        )
    print(
        f"Fitted {out} on {card.patches:,} patches of {card.frames} frames, "
        f"with {card.train_accuracy:.1%} of their pixels right."
    )
    if card.unseen_classes:
        print(f"These frames have no {', '.join(card.unseen_classes)}, so the model has not learnt them.")


def benchmark(
    model: ModelNames,
    source: common.Sources,
    report: Annotated[Path, typer.Option(help="The offline HTML page to write.")] = Path("benchmark.html"),
    json: common.JsonFile = None,
    tables: Annotated[
        Path | None, typer.Option(help="Also write CSV, Markdown and LaTeX tables here.")
    ] = None,
    recipe: Annotated[str, typer.Option(help="A shipped recipe's name or a YAML file.")] = "bravo",
    sweep: Annotated[
        str, typer.Option("--sweep", "--severity", metavar="S,...", help="One severity or several.")
    ] = "0,1,2,3,4,5",
    split: common.Split = "val",
    subsets: common.Subsets = None,
    seed: common.Seed = None,
    overrides: common.Overrides = None,
    objects: common.ObjectFolders = None,
    textures: common.TextureFolders = None,
    flares: common.FlareFolders = None,
    frames: Annotated[Path | None, typer.Option(help="Use these scenes, as `generate` does.")] = None,
    exclude: common.Exclude = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Only the first N frames of each subset.")] = None,
    workers: common.Workers = None,
    confidence: Confidence = ConfidenceChoice.PROBABILITY,
    height: Height = None,
    window: Window = None,
    overlap: Overlap = 0.25,
    device: Device = "auto",
    precision: Precision = PrecisionChoice.FLOAT32,
    allow_pickle: AllowPickle = False,
) -> None:
    """Corrupt, predict and score in memory, at every severity, and write a model's robustness report."""
    from corruptions.evaluation.options import Options
    from corruptions.generation.job import Job
    from corruptions.generation.recipe import load_recipe
    from corruptions.generation.selection import Filter
    from corruptions.models.benchmark import benchmark as run
    from corruptions.models.predictor import load_predictor
    from corruptions.report.scores.outputs import Outputs
    from corruptions.report.scores.summary import summary_text

    outputs = Outputs(json=json, report=report, tables=tables)
    severities = common.number_list("--sweep", sweep)
    only = Filter(common.comma_list(subsets), limit, common.excluded_names(exclude))
    library = common.asset_library(objects, textures, flares)
    outputs.check((*source, *library.folders))
    job = Job(
        load_recipe(recipe, overrides or (), seed=seed), source, split=split, library=library, frames=frames
    )
    predictor = load_predictor(
        model,
        inference=_inference(confidence, height, window, overlap),
        runtime=_runtime(device, precision, workers, allow_pickle),
    )
    with common.progress_bar("Frames") as progress:
        options = Options(pictures=True)
        result = run(
            predictor,
            job,
            severities=severities,
            only=only,
            options=options,
            workers=workers,
            progress=progress,
        )
    result.inputs = predictor.settings
    print(summary_text(result))
    outputs.write(result, predictor.name)
    print(f"The report is {report}.")


def register(app: typer.Typer) -> None:
    app.command()(predict)
    baseline = typer.Typer(no_args_is_help=True, help="A small model to try things with.")
    baseline.command()(fit)
    app.add_typer(baseline, name="baseline")
    app.command()(benchmark)
