"""`predict`, `baseline fit` and `benchmark`."""

import shlex
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from corruptions.commands import common, scoring
from corruptions.commands.groups import grouped
from corruptions.commands.model_options import ModelNames, ModelOptions, RuntimeOptions
from corruptions.core.errors import InputError

if TYPE_CHECKING:
    from corruptions.generation.job import Job
    from corruptions.generation.selection import Filter
    from corruptions.models.predictor import Predictor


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


@dataclass(frozen=True, kw_only=True)
class FrameOptions:
    """Which frames a benchmark makes."""

    source: common.Sources
    recipe: Annotated[str, typer.Option(help="A shipped recipe's name or a YAML file.")] = "bravo"
    sweep: Annotated[
        str | None,
        typer.Option(
            "--sweep",
            "--severity",
            metavar="S,...",
            help="One severity or several.",
            show_default="every level",
        ),
    ] = None
    split: common.Split = "val"
    layout: common.SourceLayout = None
    subsets: common.Subsets = None
    limit: Annotated[int | None, typer.Option(min=1, help="Only the first N frames of each subset.")] = None
    frames: Annotated[Path | None, typer.Option(help="Use these scenes, as `generate` does.")] = None
    exclude: common.Exclude = None
    seed: common.Seed = None
    overrides: common.Overrides = None
    plugins: common.Plugins = None
    objects: common.ObjectFolders = None
    textures: common.TextureFolders = None
    flares: common.FlareFolders = None

    def job(self) -> "Job":
        from corruptions.generation.job import Job
        from corruptions.generation.recipe import load_recipe

        return Job(
            load_recipe(self.recipe, self.overrides or (), seed=self.seed),
            self.source,
            split=self.split,
            library=common.asset_library(self.objects, self.textures, self.flares),
            frames=self.frames,
            layout=self.layout,
        )

    def only(self) -> "Filter":
        from corruptions.generation.selection import Filter

        return Filter(common.comma_list(self.subsets), self.limit, common.excluded_names(self.exclude))

    def severities(self) -> list[float] | None:
        return None if self.sweep is None else common.number_list("--sweep", self.sweep)


@dataclass(frozen=True, kw_only=True)
class ResultOptions:
    """Where a benchmark's results go."""

    out: Annotated[
        Path | None,
        typer.Option(help="Keep each model's tallies in this folder, to resume, add models and `compare`."),
    ] = None
    report: Annotated[
        Path | None, typer.Option(help="The offline HTML page to write.", show_default="benchmark.html")
    ] = None
    json: common.JsonFile = None
    tables: scoring.Tables = None
    figures: scoring.Figures = None


def _by_name(predictors: list["Predictor"], names: list[str] | None) -> dict[str, "Predictor"]:
    if names is None:
        names = [predictor.name for predictor in predictors]
    elif len(names) != len(predictors) or not all(map(str.strip, names)):
        raise InputError("Give one --name, or with --separately one for each --model, and none that is empty")
    if doubled := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two models are called {doubled[0]}; give each --model a --name of its own")
    return dict(zip(names, predictors, strict=True))


@grouped
def benchmark(
    model: ModelNames,
    separately: Annotated[
        bool, typer.Option("--separately", help="Score each --model by itself, on frames that are made once.")
    ] = False,
    name: Annotated[
        list[str] | None, typer.Option(help="What results call the model. With --separately, one for each.")
    ] = None,
    *,
    frames: FrameOptions,
    places: ResultOptions,
    workers: common.Workers = None,
    running: ModelOptions,
) -> None:
    """Corrupt, predict and score in memory, at every severity, and write a robustness report.

    Example: corruptions benchmark --model a.onnx --model b.onnx --separately --preprocess imagenet
    --source cityscapes --out results
    """
    from corruptions.evaluation.options import Options
    from corruptions.evaluation.stored import tallies_files
    from corruptions.models.benchmark import benchmark_each
    from corruptions.report.scores.outputs import Outputs

    job = frames.job()
    report = places.report or Path("benchmark.html")
    outputs = Outputs(json=places.json, report=report, tables=places.tables, figures=places.figures)
    outputs.check((*job.sources, *job.renderer.library.folders))
    for note in job.renderer.notes():
        typer.echo(note, err=True)
    predictor = running.load(model, workers)
    predictors = _by_name(predictor.separately() if separately else [predictor], name)
    with common.resumable() if places.out else nullcontext(), common.progress_bar("Frames") as progress:
        results = benchmark_each(
            predictors,
            job,
            severities=frames.severities(),
            only=frames.only(),
            options=Options(pictures=True),
            out=places.out,
            workers=workers,
            progress=progress,
        )
    print(outputs.present(results), *job.notes(), sep="\n")
    print(f"The report is {report}.")
    if places.out and len(stored := tallies_files(places.out)) > len(results):
        command = f"corruptions compare {shlex.quote(str(places.out))}"
        print(f"{places.out} now holds {len(stored)} models; `{command}` shows them all.")


def register(app: typer.Typer) -> None:
    app.command()(predict)
    baseline = typer.Typer(no_args_is_help=True, help="A small model to try things with.")
    baseline.command()(fit)
    app.add_typer(baseline, name="baseline")
    app.command()(benchmark)
