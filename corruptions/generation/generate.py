"""Making datasets on disk: from a recipe, or again from a manifest."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from corruptions import __version__
from corruptions.assets.library import AssetLibrary
from corruptions.assets.needed import find_assets
from corruptions.core.errors import InputError, refuse_all
from corruptions.core.parallel import Progress, no_progress
from corruptions.effects.registry import built_in_effects, effect_class
from corruptions.formats.bundles import is_bundle, read_bundle
from corruptions.formats.guards import FolderGuard, entries
from corruptions.formats.layout_files import load_layout
from corruptions.formats.manifest import Header, level_folder, manifest_member, read_manifest, sweep_levels
from corruptions.formats.sources import find_scenes, require_extras
from corruptions.formats.trees import Member, Paths, as_paths
from corruptions.generation.job import Job, needs_scenes
from corruptions.generation.output import Output, StoredRow
from corruptions.generation.recipe import Recipe, recipe_from_data
from corruptions.generation.renderer import Renderer
from corruptions.generation.run import DatasetWriter, Shard
from corruptions.generation.selection import Filter
from corruptions.generation.summary import Summary


def generate(
    recipe: Recipe | str | Path,
    sources: Paths,
    out: Path | str,
    *,
    split: str = "val",
    severity: float | None = None,
    sweep: Sequence[float] | None = None,
    library: AssetLibrary | None = None,
    layout: str | Path | None = None,
    frames: Path | Iterable[str] | None = None,
    only: Filter | None = None,
    shard: Shard | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> list[Summary]:
    """Write the dataset that a `recipe` makes of the scenes in `sources` to the folder `out`, or resume it.

    `split`, `layout`, `library` and `frames` are as in `Job`. `severity` is the recipe's by default, and
    `sweep` writes one dataset for each of several, as `out/severity-0` and so on. `only` and `shard` pick
    from the finished plan. The work goes to `workers` processes or a Dask `scheduler`, and `progress` hears
    of each frame.

    Returns a `Summary` for each severity.
    """
    if severity is not None and sweep is not None:
        raise InputError("Give either --severity or --sweep, not both")
    job = Job(recipe, sources, split=split, library=library, frames=frames, layout=layout)
    out = _checked_out(out, job.sources, job.renderer.library)
    outputs = [Output(out, job.header(severity))] if sweep is None else _sweep_outputs(job, out, sweep)
    writer = DatasetWriter(
        renderer=job.renderer,
        scenes=job.scenes,
        plan=partial(job.plan, workers=workers),
        whole_plan=partial(job.whole_plan, workers),
        only=only or Filter(),
        shard=shard or Shard(),
        workers=workers,
        scheduler=scheduler,
        progress=progress,
    )
    return [replace(s, shortfalls=job.shortfalls, notes=job.notes()) for s in writer.write(outputs)]


def replay(
    manifest: Path | str,
    sources: Paths,
    out: Path | str,
    *,
    library: AssetLibrary | None = None,
    layout: str | Path | None = None,
    only: Filter | None = None,
    shard: Shard | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Summary:
    """Rebuild in `out` exactly the frames that a `manifest` lists, or a bundle of one level.

    `sources` hold its scenes, in any split, and `library` has the assets that it was made with. The manifest
    knows its source's `layout`; give one only if your copy's files lie otherwise. `only`, `shard`, `workers`,
    `scheduler` and `progress` are as in `generate`.

    Returns the `Summary`. Raises `CheckError` if the digest of an input, an asset or a result differs.
    """
    if is_bundle(manifest) and read_bundle(Path(manifest)).sweep:
        raise InputError(f"{manifest} holds a sweep; rebuild it with `replay_levels`")
    return replay_levels(
        manifest,
        sources,
        out,
        library=library,
        layout=layout,
        only=only,
        shard=shard,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
    )[0]


def replay_levels(
    manifest: Path | str,
    sources: Paths,
    out: Path | str,
    *,
    library: AssetLibrary | None = None,
    layout: str | Path | None = None,
    only: Filter | None = None,
    shard: Shard | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> list[Summary]:
    """Rebuild a `manifest`, a bundle, or a folder with a manifest for each level of a sweep.

    Returns a `Summary` for each severity. `sources`, `out`, `library`, `layout`, `only`, `shard`, `workers`,
    `scheduler` and `progress` are as in `replay`.
    """
    sources, library = as_paths(sources), library or AssetLibrary()
    out, manifests, sweep = _checked_out(out, sources, library), [manifest_member(Path(manifest))], False
    if levels := sweep_levels(Path(manifest)):
        manifests, sweep = [manifest_member(level) for level in levels.values()], True
    elif not manifest_member(Path(manifest)).path.exists():
        below = sorted({path.parent for path in Path(manifest).glob("**/severity-*")})
        refuse_all(f"{manifest} is no run's own folder; give one of these:", list(map(str, below)))
    if is_bundle(manifest):
        if library.folders:
            raise InputError("A bundle brings its own assets; leave out --objects, --textures and --flares")
        bundle = read_bundle(Path(manifest))
        manifests, sweep, library = bundle.manifests, bundle.sweep, AssetLibrary(**bundle.assets)  # type: ignore[arg-type]
    stored = [_stored(member, only or Filter(), library) for member in manifests]
    outputs = [Output(out / level_folder(h.severity) if sweep else out, h) for h, _, _ in stored]
    if sweep:
        FolderGuard(out, foreign=lambda path: set(entries(path)) - {o.path.name for o in outputs}).check()
    for output in outputs:
        output.guard.check()

    def rebuild(output: Output, rows: list[StoredRow], only: Filter) -> Summary:
        subsets, recipe = output.header.subsets, recipe_from_data(output.header.recipe, str(manifest))
        where = load_layout(layout)[0] if layout else recipe.layout
        scenes = find_scenes(sources, split=None, only={row.scene for row in rows}, layout=where)
        needed = {row.scene for row in only.apply(rows, subsets)}
        require_extras([files for scene, files in scenes.items() if scene in needed], recipe.extra_inputs)
        # A scene that was rendered without instances is so again, even if this copy of it has them.
        for scene in {row.scene for row in rows if "instanceIds" not in row.row().inputs} & scenes.keys():
            members = {role: file for role, file in scenes[scene].members.items() if role != "instances"}
            scenes[scene] = replace(scenes[scene], members=members)
        donors = (
            find_scenes(sources, split=None, skip_unlabelled=True, layout=where)
            if needs_scenes(recipe)
            else {}
        )
        renderer = Renderer(recipe, replace(library, scenes=donors))
        _require_packages(manifest, output.header.packages, renderer.packages())
        writer = DatasetWriter(
            renderer=renderer,
            scenes=scenes,
            plan=lambda wanted: wanted.apply(rows, subsets),
            whole_plan=lambda: rows,
            only=only,
            shard=shard or Shard(),
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
        return writer.write([output])[0]

    return [rebuild(output, rows, only) for output, (_, rows, only) in zip(outputs, stored, strict=True)]


def _stored(path: Member, only: Filter, library: AssetLibrary) -> tuple[Header, list[StoredRow], Filter]:
    """A manifest that this release can rebuild, with these assets."""
    manifest = read_manifest(path)
    manifest.require_generated(path)
    versions = {name: effect_class(name).version for name in manifest.effect_versions}
    changed = {
        name: f"{name} is at version {version}, not {manifest.effect_versions[name]}"
        for name, version in versions.items()
        if version != manifest.effect_versions[name]
    }
    refuse_all(
        f"{path} was made by bravo-corruptions {manifest.release}; install that release to rebuild it. "
        f"This is {__version__}, which gives other pixels:",
        [text for name, text in changed.items() if name in built_in_effects()],
    )
    refuse_all(f"{path} needs the version of each plugin that made it:", list(changed.values()))
    only = only.within(manifest)
    rows = only.apply(manifest.frames, manifest.subsets)
    find_assets((use for row in rows for use in row.assets), library)
    return manifest.header(), [StoredRow.of(row) for row in manifest.frames], only


def _require_packages(manifest: object, recorded: dict[str, str], here: dict[str, str]) -> None:
    refuse_all(
        f"{manifest} was painted by other releases; install those, or generate its recipe anew:",
        [
            f"{name}=={release}, where this is {here.get(name)}"
            for name, release in recorded.items()
            if here.get(name) != release
        ],
    )


def _checked_out(out: Path | str, sources: Sequence[Path], library: AssetLibrary) -> Path:
    out = Path(out).absolute()
    FolderGuard(out, (*sources, *library.folders), foreign=lambda _: ()).check()  # The writer checks inside.
    return out


def _sweep_outputs(job: Job, out: Path, sweep: Sequence[float]) -> list[Output]:
    levels = sorted({job.recipe.checked_severity(level) for level in sweep})
    if not levels:
        raise InputError("The sweep has no level; give severities such as 0,1,2,3,4,5")
    present = sweep_levels(out)
    # Another shard may make one of our levels at any moment.
    ours = {folder.name for folder in present.values()} | {level_folder(level) for level in levels}
    FolderGuard(out, foreign=lambda folder: set(entries(folder)) - ours).check()
    for level, folder in present.items():
        if level not in levels:
            Output(folder, job.header(level)).check_identity()
    return [Output(out / level_folder(level), job.header(level)) for level in levels]
