"""Checking a dataset's files against its manifest."""

from dataclasses import dataclass
from pathlib import Path

from corruptions.core.arrays import U8, pixel_digest
from corruptions.core.errors import InputError
from corruptions.core.parallel import Progress, no_progress, parallel_map
from corruptions.formats.images import read_labels, read_mask, read_rgb
from corruptions.formats.manifest import MANIFEST_NAME, FileRole, dataset_folders, read_manifest
from corruptions.formats.trees import file_member
from corruptions.generation.output import RUN_FOLDER, dataset_files


@dataclass(frozen=True)
class Verification:
    """The result for one dataset."""

    path: Path
    dataset_id: str
    frames: int
    faults: tuple[str, ...]


def read_pixels(path: Path, role: FileRole) -> U8:
    """A dataset's file as the values that its digest is of."""
    member = file_member(path)
    if role == "image":
        return read_rgb(member)
    return read_mask(member).view("uint8") if role == "mask" else read_labels(member)


def file_faults(folder: Path, files: dict[FileRole, str], digests: dict[FileRole, str]) -> list[str]:
    """What is wrong with one frame's files. Pixels are compared, so lossless re-saving is no fault."""
    faults = []
    for role, name in files.items():
        try:
            if not (folder / name).is_file():
                faults.append(f"{name} is missing")
            elif pixel_digest(read_pixels(folder / name, role)) != digests[role]:
                faults.append(f"{name} has other pixels than the manifest says")
        except InputError as error:
            faults.append(str(error))
    return faults


def _verify_one(folder: Path, workers: int | None, progress: Progress) -> Verification:
    if not (folder / MANIFEST_NAME).is_file():
        if (folder / RUN_FOLDER).is_dir():
            return Verification(folder, "", 0, ("it is unfinished; run the same `generate` command again",))
        raise InputError(f"{folder} has no {MANIFEST_NAME}; give the folder that `generate --out` wrote")
    manifest = read_manifest(folder)
    rows, faults = manifest.frames, []
    checks = parallel_map(
        lambda row: file_faults(folder, manifest.files(row), row.digests), rows, workers=workers, threads=True
    )
    for finished, found in enumerate(checks, 1):
        faults += found
        progress(finished, len(rows))
    listed = {name for row in rows for name in manifest.files(row).values()}
    # Loaders take every file under these folders for a frame, so a stray one there changes results.
    strays = (
        name for name in dataset_files(folder) - listed if name.startswith(("images/", "truth/", "layers/"))
    )
    faults += [f"{name} is not in the manifest" for name in sorted(strays)]
    return Verification(folder, manifest.dataset_id, len(rows), tuple(faults))


def verify(
    dataset: Path | str, *, workers: int | None = None, progress: Progress = no_progress
) -> list[Verification]:
    """Compare every file of a dataset, or of each level of a sweep, with its manifest's digests."""
    return [_verify_one(folder, workers, progress) for folder in dataset_folders(Path(dataset))]
