"""Choosing what to export, and making the output appear whole or not at all."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, get_args

from corruptions.assets.library import AssetLibrary
from corruptions.core.errors import InputError, suggestion
from corruptions.core.parallel import Progress, no_progress
from corruptions.evaluation.running import Run
from corruptions.exporting.bravo import write_bravo
from corruptions.exporting.bundle import write_bundle
from corruptions.exporting.cityscapes import write_cityscapes
from corruptions.exporting.coco import write_coco
from corruptions.exporting.frames import Selection
from corruptions.exporting.mended import write_mended
from corruptions.exporting.smiyc import write_smiyc
from corruptions.formats.datasets import StoredDataset, stored_datasets
from corruptions.formats.files import write_file
from corruptions.formats.frame_lists import frame_names
from corruptions.formats.guards import FolderGuard
from corruptions.formats.manifest import (
    EXPORT_INDEX_NAME,
    MANIFEST_NAME,
    ExportIndex,
    Manifest,
    read_manifest,
)
from corruptions.formats.trees import Paths, as_paths, file_member
from corruptions.generation.selection import Filter

Format = Literal["bravo", "cityscapes", "smiyc", "coco", "bundle", "mended"]


def export(
    dataset: Path | str,
    format: Format,
    out: Path | str,
    *,
    sources: Paths = (),
    library: AssetLibrary | None = None,
    subsets: Sequence[str] | None = None,
    exclude: Iterable[str] = (),
    only: Iterable[str] = (),
    workers: int | None = None,
    progress: Progress = no_progress,
) -> int:
    """Write a `dataset`, or each level of a sweep, to the new or empty folder `out`; return the frame count.

    `format` is whose layout to write. 'cityscapes' needs the `sources` that the dataset was made from.
    Without `subsets`, 'smiyc' and 'coco' take those that they suit. `exclude` and `only` hold frames' keys or
    scenes' names, to leave out and to keep. Files that differ from the manifest are refused.

    'bundle' writes the one file `out`, with the assets in `library` that the frames need. It reads no frame,
    so `dataset` may be a manifest alone.

    'mended' copies the dataset with any masks and labels that were changed by hand, under an id of its own.

    `workers` is the number of cores, and `progress` is told of the finished frames and of all.
    """
    dataset, out, sources, library = Path(dataset), Path(out), as_paths(sources), library or AssetLibrary()
    if format not in (formats := get_args(Format)):
        raise InputError(f"The format is {format!r}, not {', '.join(formats)}{suggestion(format, formats)}")
    if format == "cityscapes" and not sources:
        raise InputError("The cityscapes format takes label ids and instances from the scenes; add --source")
    if format != "bundle" and library.folders:
        raise InputError("Only --format bundle packs assets; leave out --objects, --textures and --flares")
    wanted = Filter(subsets, exclude=frame_names(exclude), keys=frame_names(only))
    if format == "bundle" and dataset.suffix.lower() == ".json":
        levels = [StoredDataset(dataset, "", {MANIFEST_NAME: file_member(dataset)})]
    else:
        levels = stored_datasets(dataset)
    inputs = (dataset, *(level.path for level in levels), *sources)
    if format == "bundle":
        manifests = {own.level: _chosen(own, format, wanted) for own in levels}
        write_bundle(manifests, library, out, inputs=inputs)
        return sum(len(manifest.frames) for manifest in manifests.values())
    run = Run(workers=workers, progress=progress, refusal="Nothing was exported:")
    if format == "mended":
        return _export_mended(levels, wanted, out, inputs, run)
    writers: dict[Format, Callable[[Selection, Path], dict[str, str]]] = {
        "bravo": write_bravo,
        "cityscapes": partial(write_cityscapes, sources=sources),
        "smiyc": write_smiyc,
        "coco": write_coco,
    }
    total = 0
    with FolderGuard(out, inputs).staged(last=EXPORT_INDEX_NAME) as stage:
        for own in levels:
            level, manifest = own.level, _chosen(own, format, wanted)
            (stage / level).mkdir(exist_ok=True)
            selection = Selection(own, manifest.header(), manifest.frames, run)
            names = writers[format](selection, stage / level)
            index = ExportIndex(
                layout=format, dataset_id=manifest.dataset_id, severity=manifest.severity, frames=names
            )
            write_file(stage / level / EXPORT_INDEX_NAME, index.model_dump_json(indent=1) + "\n")
            total += len(names)
    return total


def _export_mended(
    levels: Sequence[StoredDataset], wanted: Filter, out: Path, inputs: Sequence[Path], run: Run
) -> int:
    rows = []
    with FolderGuard(out, inputs).staged(last=MANIFEST_NAME) as stage:
        for own in levels:
            manifest = _chosen(own, "mended", wanted)
            rows += write_mended(Selection(own, manifest.header(), manifest.frames, run), stage / own.level)
        if not any(row.mended for row in rows):
            raise InputError("No mask or label map differs from the manifest; save the mended ones in place")
    return len(rows)


def _chosen(dataset: StoredDataset, format: Format, only: Filter) -> Manifest:
    """A dataset's manifest, with only the frames to export."""
    if dataset.manifest is None:
        raise InputError(f"{dataset.path} is unfinished; run the same `corruptions generate` command again")
    manifest = read_manifest(dataset.manifest)
    if format == "smiyc" and not manifest.labelled:
        raise InputError(f"{dataset.path} has no labels, so all of it would be void; use --format bravo")
    if format == "bundle":
        manifest.require_generated(dataset.path)
    if only.subsets is None and not any("/" in key for key in only.keys):
        only = replace(only, subsets=_suited_subsets(manifest, format))
    if not (rows := only.within(manifest).apply(manifest.frames, manifest.subsets)):
        raise InputError("--subsets and --exclude leave no frame to export; choose more")
    return manifest.model_copy(update={"frames": tuple(rows)})


def _suited_subsets(manifest: Manifest, format: Format) -> list[str] | None:
    if format == "smiyc":
        names = [name for name, entry in manifest.subsets.items() if entry.scoring != "semantic"]
    elif format == "coco":
        inserted = {row.subset for row in manifest.frames if row.objects}
        names = [
            name for name, entry in manifest.subsets.items() if entry.naming == "object" or name in inserted
        ]
    else:
        return None
    if not any(row.subset in names for row in manifest.frames):
        raise InputError(f"The dataset has no frames with objects, which {format} is for; generate synobjs")
    return names
