"""`generate`, `preview`, `recipes` and `verify`."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from corruptions.commands import common
from corruptions.commands.groups import grouped
from corruptions.commands.plan_options import FilterOptions, Only, PlanOptions
from corruptions.core.errors import InputError

if TYPE_CHECKING:
    from corruptions.generation.run import Shard
    from corruptions.generation.summary import Summary
    from corruptions.generation.verify import Verification


@dataclass(frozen=True, kw_only=True)
class LevelOptions:
    """How hard the frames are."""

    severity: Annotated[
        float | None, typer.Option(help="From 0 to the last level.", show_default="the recipe's")
    ] = None
    sweep: Annotated[str | None, typer.Option(metavar="0,1,2", help="One dataset for each severity.")] = None


@dataclass(frozen=True, kw_only=True)
class MachineOptions:
    """Where the work is done."""

    workers: common.Workers = None
    shard: Annotated[str, typer.Option(metavar="I/N", help="Make part I of N, counting from 0.")] = "0/1"
    scheduler: common.Scheduler = None

    def part(self) -> "Shard":
        from corruptions.generation.run import Shard

        if not (match := re.fullmatch(r"(\d+)/(\d+)", self.shard.strip())):
            raise InputError(f"--shard is {self.shard!r}; write I/N, such as 0/8")
        return Shard(int(match[1]), int(match[2]))


def print_summary(summary: "Summary") -> None:
    from corruptions.core.conditions import described
    from corruptions.generation.summary import share_text

    header = summary.header
    reused = f", {summary.reused} of them from an earlier run" if summary.reused else ""
    identity = f"dataset {header.dataset_id}, severity {header.severity:g}"
    print(f"{summary.path}: {summary.frames} frames{reused} ({identity})")
    if summary.waiting:
        print(
            f"  This shard is done. The last shard writes the manifest; {summary.waiting} frames are to come."
        )
        return
    for name, entry in header.subsets.items():
        if not (subset := summary.subsets.get(name)):
            print(f"  {name:<14}{0:>6} of {entry.planned_frames} frames: left out")
            continue
        counts = f"{subset.frames:>6} of {entry.planned_frames} frames"
        wetted = f", {subset.mean_wetted_share:.1%} wetted" if subset.wetted_shares else ""
        print(f"  {name:<14}{counts}, {share_text(subset.mean_invalid_share)} invalid{wetted}")
        if conditions := header.conditions(name):
            print(f"    {described(conditions)}")
        if need := summary.shortfalls.get(name):
            print(f"    the other scenes lack {need}")
        for origin in sorted({origin for _, origin in subset.objects}):
            classes = sorted(kind for kind, its_origin in subset.objects if its_origin == origin)
            print(f"    {origin}: {', '.join(classes)}")
        if lacking := entry.classes_without_asset:
            print(f"    no asset for {len(lacking)} classes (add some with --objects): {', '.join(lacking)}")
    for note in (*header.notes, *summary.notes):
        print(f"  {note}")


def print_verification(result: "Verification") -> None:
    if result.faults:
        print(f"{result.path}: {len(result.faults)} fault(s)", *result.faults, sep="\n  - ")
    else:
        print(f"{result.path}: all {result.frames} frames match the manifest (dataset {result.dataset_id})")


def _refuse_planning(plan: PlanOptions, levels: LevelOptions) -> None:
    planning = {
        "--severity": levels.severity,
        "--sweep": levels.sweep,
        "--seed": plan.seed,
        "--set": plan.overrides or None,
        "--frames": plan.frames,
    }
    if given := [name for name, value in planning.items() if value is not None]:
        pick = "; --only KEY picks some of them" * ("--frames" in given)
        raise InputError(
            f"A manifest fixes its frames, so leave out {' and '.join(given)}, or give a recipe{pick}"
        )


@grouped
def generate(
    recipe: Annotated[
        str,
        typer.Argument(
            help="A shipped recipe's or an effect's name, a YAML file, or what to rebuild: a manifest, a "
            "bundle, or the path of a folder of manifests."
        ),
    ],
    out: Annotated[Path, typer.Option(help="An empty or new folder, or this run's own to resume it.")],
    *,
    plan: PlanOptions,
    levels: LevelOptions,
    wanted: FilterOptions,
    machines: MachineOptions,
) -> None:
    """Make a corrupted dataset from a recipe, or rebuild one from its manifest.

    Example: corruptions generate bravo --source cityscapes --out bravo-val --sweep 0,1,2,3,4,5
    """
    from corruptions.core.parallel import fork_workers

    if machines.workers != 1:  # Else this process does the work, and a plugin's libraries may use every core.
        fork_workers()
    from corruptions.formats.bundles import is_bundle
    from corruptions.generation import generate as generation

    with common.resumable(), common.progress_bar("Frames", animated=False) as progress:
        shared: dict[str, Any] = {
            "library": plan.library(),
            "layout": plan.layout,
            "only": wanted.filter(),
            "shard": machines.part(),
            "workers": machines.workers,
            "scheduler": machines.scheduler,
            "progress": progress,
        }
        # A bare name is a recipe's even beside a folder of that name, such as this command's own --out.
        is_folder = Path(recipe).name != recipe and Path(recipe).is_dir()
        if recipe.lower().endswith(".json") or is_folder or is_bundle(recipe):
            _refuse_planning(plan, levels)
            summaries = generation.replay_levels(recipe, plan.source, out, **shared)
        else:
            summaries = generation.generate(
                plan.loaded(recipe),
                plan.source,
                out,
                split=plan.split,
                severity=levels.severity,
                sweep=None if levels.sweep is None else common.number_list("--sweep", levels.sweep),
                frames=plan.frames,
                **shared,
            )
    for summary in summaries:
        print_summary(summary)


@grouped
def preview(
    recipe: Annotated[str, typer.Argument(help="A recipe's or an effect's name, or a YAML file.")],
    out: Annotated[Path, typer.Option(help="The PNG file to write.")],
    *,
    plan: PlanOptions,
    subsets: common.Subsets = None,
    only: Only = None,
    sweep: Annotated[str | None, typer.Option(help="The severities to show.", show_default="all")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, max=50, help="Rows for each subset.", show_default="1")
    ] = None,
    tile_width: Annotated[int, typer.Option(min=256, max=2048, help="Each picture's width in pixels.")] = 512,
    outlines: Annotated[bool, typer.Option(help="Draw the masks' outlines.")] = True,
    workers: common.Workers = None,
) -> None:
    """Draw one sheet of a recipe's effects by severities, with mask outlines.

    Example: corruptions preview bravo --source cityscapes --out sheet.png
    """
    from corruptions.generation.preview import preview_sheet
    from corruptions.generation.selection import Filter
    from corruptions.report.sheet import check_sheet_path, write_sheet

    check_sheet_path(out, (*plan.source, *plan.library().folders))
    job = plan.job_of(recipe)
    with common.progress_bar("Rows") as progress:
        sheet = preview_sheet(
            job,
            levels=None if sweep is None else common.number_list("--sweep", sweep),
            only=Filter(common.comma_list(subsets), limit or (None if only else 1), keys=only or ()),
            tile_width=tile_width,
            outlines=outlines,
            workers=workers,
            progress=progress,
        )
    write_sheet(sheet, out)
    print(*job.renderer.notes(), *job.notes(), f"Wrote {out}", sep="\n")


def recipes(
    name: Annotated[
        str | None, typer.Argument(help="A recipe's or an effect's name, or a YAML file.")
    ] = None,
    overrides: common.Overrides = None,
    plugins: common.Plugins = None,
) -> None:
    """List the shipped recipes, or print one with every key and its comment.

    Example: corruptions recipes synrain --set effects.rain.grade=false
    """
    from corruptions.generation.recipe_files import recipe_layers, shipped_recipes

    if name is None:
        for shipped, file in shipped_recipes().items():
            print(f"{shipped:<18}{recipe_layers(file)[-1].values['description']}")
        return
    from corruptions.generation.recipe_text import recipe_text

    print(recipe_text(name, overrides), end="")


def verify(
    dataset: Annotated[Path, typer.Argument(help="A dataset or a sweep: a folder or archive.")],
    workers: common.Workers = None,
) -> None:
    """Check that a dataset's files have the pixels that its manifest records.

    Example: corruptions verify bravo-val
    """
    from corruptions.generation import verify as verification

    with common.progress_bar("Frames") as progress:
        results = verification.verify(dataset, workers=workers, progress=progress)
    for result in results:
        print_verification(result)
    raise typer.Exit(1 if any(result.faults for result in results) else 0)


def register(app: typer.Typer) -> None:
    for command in (generate, preview, recipes, verify):
        app.command()(command)
