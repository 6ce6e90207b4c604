"""Checking a dataset's files against its manifest."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from corruptions.core.arrays import pixel_digest
from corruptions.core.errors import InputError
from corruptions.core.parallel import FRAMES_WORTH_PROCESSES, Progress, no_progress, parallel_map
from corruptions.formats.datasets import StoredDataset, stored_datasets
from corruptions.formats.frame_files import read_pixels
from corruptions.formats.manifest import (
    FRAME_TREES,
    FileRole,
    read_manifest,
)
from corruptions.formats.trees import Member, tidy_name


@dataclass(frozen=True)
class Verification:
    """The result for the dataset `dataset_id` at `path`: how many `frames` it lists, and any `faults`."""

    path: Path
    dataset_id: str
    frames: int
    faults: tuple[str, ...]


def file_faults(files: Mapping[FileRole, Member | str], digests: Mapping[FileRole, str]) -> list[str]:
    """What is wrong with one frame's files. Pixels are compared, so lossless re-saving is no fault."""
    faults = []
    for role, member in files.items():
        if isinstance(member, str):
            faults.append(f"{member} is missing")
            continue
        try:
            read_pixels(member, role, digests[role])
        except InputError as error:
            faults.append(str(error).replace(str(member), member.name))
    return faults


def edited_truth(files: Mapping[FileRole, Member], digests: Mapping[FileRole, str]) -> list[str]:
    """A frame's masks and labels that can be read but have other pixels, which may be someone's work."""
    edited = []
    for role, member in files.items():
        with suppress(InputError):
            if role != "image" and pixel_digest(read_pixels(member, role)) != digests[role]:
                edited.append(str(member))
    return edited


def _verify_one(dataset: StoredDataset, workers: int | None, progress: Progress) -> Verification:
    if dataset.manifest is None:
        return Verification(dataset.path, "", 0, ("it is unfinished; run the same `generate` command again",))
    manifest = read_manifest(dataset.manifest)
    rows, faults = manifest.frames, []
    files = ((dataset.members(manifest, row), row.digests) for row in rows)
    few = len(rows) < FRAMES_WORTH_PROCESSES
    checks = parallel_map(lambda own: file_faults(*own), files, workers=workers, threads=few)
    for finished, found in enumerate(checks, 1):
        faults += found
        progress(finished, len(rows))
    listed = {tidy_name(name) for row in rows for name in manifest.files(row).values()}
    # Loaders take every file under these folders for a frame, so a stray one there changes results.
    strays = (name for name in dataset.files.keys() - listed if name.partition("/")[0] in FRAME_TREES)
    faults += [f"{name} is not in the manifest" for name in sorted(strays)]
    return Verification(dataset.path, manifest.dataset_id, len(rows), tuple(faults))


def verify(
    dataset: Path | str, *, workers: int | None = None, progress: Progress = no_progress
) -> list[Verification]:
    """Compare every file of a `dataset` or sweep with its manifest, and return each level's `Verification`.

    `workers` is the number of cores, and `progress` hears of each frame.
    """
    return [_verify_one(own, workers, progress) for own in stored_datasets(Path(dataset))]
