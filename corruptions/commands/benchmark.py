"""`corruptions benchmark`."""

import shlex
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from corruptions.commands import common
from corruptions.commands.groups import grouped
from corruptions.commands.model_options import ModelNames, ModelOptions
from corruptions.commands.plan_options import FilterOptions, PlanOptions
from corruptions.commands.scoring import OutputOptions, whole_folder
from corruptions.core.errors import InputError, refuse_all

if TYPE_CHECKING:
    from corruptions.generation.job import Job
    from corruptions.models.predictor import Predictor
    from corruptions.report.scores.rebuilding import Rebuilding

DEFAULT_RECIPE, DEFAULT_REPORT = "bravo", Path("benchmark.html")


@dataclass(frozen=True, kw_only=True)
class FrameOptions(PlanOptions):
    """Which frames a benchmark scores."""

    source: common.OptionalSources = None  # type: ignore[assignment]
    recipe: Annotated[
        list[str] | None,
        typer.Option(help="A shipped recipe's name or a YAML file. Repeatable.", show_default=DEFAULT_RECIPE),
    ] = None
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
    real: Annotated[
        list[Path] | None,
        typer.Option(
            help="Labelled photographs for further rows, such as ACDC or an anomaly track. Repeatable."
        ),
    ] = None
    real_layout: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE.yaml", help="Where the files of --real lie.", show_default="as recognised"
        ),
    ] = None
    real_split: Annotated[str, typer.Option(help="The split of --real, or all.")] = "val"

    def jobs(self) -> list["Job"]:
        if (self.real_layout or self.real_split != "val") and not self.real:
            raise InputError("--real-layout and --real-split describe --real; give that too, or neither")
        if any(own.partition("=")[0].strip().lower() == "severity" for own in self.overrides or ()):
            raise InputError("benchmark runs every level whatever the recipe's severity; give --severity")
        if self.source:
            return [own.job_of(name) for name, own in self._each_recipe()]
        if not self.real:
            raise InputError("Give the clean scenes as --source, or labelled photographs as --real")
        idle = {
            name: getattr(self, name)
            for name in ("recipe", "sweep", "layout", "frames", "objects", "textures", "flares")
        }
        idle |= {"set": self.overrides, "seed": self.seed is not None, "split": self.split != "val"}
        refuse_all(
            "These options are for corrupted frames, which need --source:",
            [f"--{n}" for n, own in idle.items() if own],
        )
        return []

    def _each_recipe(self) -> list[tuple[str, PlanOptions]]:
        recipes = self.recipe or [DEFAULT_RECIPE]
        shares = zip(recipes, self._overrides(recipes), strict=True)
        return [(name, replace(self, overrides=own)) for name, own in shares]

    def rebuilding(self, jobs: list["Job"], out: Path | None) -> "Rebuilding":
        """How to make a frame of these `jobs` again: from the manifests in `out`, or else from its recipe."""
        from corruptions.report.scores.rebuilding import Rebuilding

        recipes = zip(jobs, self._each_recipe() if jobs else (), strict=True)
        words = {job.recipe.name: [name, *own.words()] for job, (name, own) in recipes}
        return Rebuilding([out] if out else [], self.input_words(), words)

    def _overrides(self, recipes: list[str]) -> list[list[str]]:
        """Each recipe's. A key of an effect or subset that only some of them have is set in those."""
        shares: list[list[str]] = [[] for _ in recipes]
        plain = [replace(self, overrides=None).loaded(name) for name in recipes if recipes[1:]]
        for assignment in self.overrides or ():
            group, name, *_ = (*assignment.partition("=")[0].strip().lower().split("."), "")
            takers = [
                n
                for n, own in enumerate(plain)
                if group in ("effects", "subsets") and name in getattr(own, group)
            ]
            for number in takers or range(len(recipes)):
                shares[number].append(assignment)
        return shares

    def severities(self) -> list[float] | None:
        return None if self.sweep is None else common.number_list("--sweep", self.sweep)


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
    chosen: FilterOptions,
    out: Annotated[
        Path | None,
        typer.Option(
            help="Keep tallies, manifests and methods.md here, to resume, add to, cite and `compare`."
        ),
    ] = None,
    road_users: Annotated[bool, typer.Option(help="Count people and vehicles one by one.")] = True,
    places: OutputOptions,
    workers: common.Workers = None,
    running: ModelOptions,
) -> None:
    """Corrupt, predict and score in memory, at every severity, and write a robustness report.

    The report is benchmark.html, unless --report names another. It gets a number beside another run's.

    Example: corruptions benchmark --model a.onnx --model b.onnx --separately --preprocess imagenet
    --source cityscapes --out results
    """
    from corruptions.core.parallel import share_one_heap
    from corruptions.evaluation.compare import ranked
    from corruptions.evaluation.options import Options
    from corruptions.evaluation.results.layouts import result_of
    from corruptions.evaluation.stored.files import tallies_files
    from corruptions.models.benchmark import benchmark_scores

    share_one_heap()
    jobs = frames.jobs()
    inputs = [path for job in jobs for path in (*job.sources, *job.renderer.library.folders)]
    # What a folder holds is one table, however many commands have added to it.
    scored = (out,) if out else (frames, chosen, running)
    outputs_of = partial(
        places.checked,
        [*inputs, *(frames.real or ())],
        rebuilding=frames.rebuilding(jobs, out),
        default_report=DEFAULT_REPORT,
    )
    outputs = outputs_of("benchmark", name or model, separately, *scored)
    for note in dict.fromkeys(note for job in jobs for note in job.renderer.notes()):
        typer.echo(note, err=True)
    predictor = running.load(model, workers)
    predictors = _by_name(predictor.separately() if separately else [predictor], name)
    with common.resumable() if out else nullcontext(), common.progress_bar("Frames") as progress:
        scores = benchmark_scores(
            predictors,
            jobs,
            severities=frames.severities(),
            only=chosen.filter(),
            real=frames.real or (),
            real_layout=frames.real_layout,
            real_split=frames.real_split,
            options=Options(pictures=places.pictures, road_users=road_users),
            out=out,
            workers=workers,
            progress=progress,
        )
    result = ranked(scores) if len(scores) > 1 else result_of(*scores.values())
    stored = tallies_files(out) if out else []
    if out and len(stored) == len(scores) > 1:
        outputs = outputs_of(*whole_folder(out))
    print(outputs.write(result), *_notes(jobs), f"The report is {outputs.report}.", sep="\n")
    if out and len(stored) > len(scores):
        print(_what_is_held(out, stored))


def _what_is_held(out: Path, stored: list[Path]) -> str:
    from corruptions.evaluation.stored.files import read_run
    from corruptions.evaluation.stored.runs import most_planned

    runs = [read_run(path, counts=False) for path in stored]
    most, command = most_planned(runs), f"corruptions compare {shlex.quote(str(out))}"
    behind = [run.name for run in runs if any(run.done()[subset] < most[subset] for subset in run.planned)]
    first = f"once {', '.join(behind)} is run again on all these frames, " if behind else ""
    return f"{out} now holds {len(runs)} models; {first}`{command}` shows them all."


def _notes(jobs: list["Job"]) -> list[str]:
    """On what was given and is not used. An option that any recipe uses is not idle."""
    notes = [note for job in jobs for note in job.notes()]
    return [own for own in dict.fromkeys(notes) if not own.startswith("--") or notes.count(own) == len(jobs)]


def register(app: typer.Typer) -> None:
    app.command()(benchmark)
