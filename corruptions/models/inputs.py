"""The images to predict: those of a dataset, of each level of a sweep, or of the official downloads."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from corruptions.core.errors import InputError, refuse_all
from corruptions.formats.bravo import Subset
from corruptions.formats.images import IMAGE_SUFFIXES
from corruptions.formats.layouts import (
    KNOWN_SUBSETS,
    acdc_key,
    bravo_key,
    full_name,
    smiyc_key,
    split_levels,
    without_suffix,
)
from corruptions.formats.manifest import MANIFEST_NAME, level_folder, read_manifest
from corruptions.formats.marks import archive_marks, short_digest, united
from corruptions.formats.trees import Member, list_downloads
from corruptions.generation.output import RUN_FOLDER
from corruptions.generation.selection import Filter

# An object's image has a plain `.png`, so what lies beside it must be told apart by name.
_NOT_AN_IMAGE = re.compile(r"_(gt|mask|pred|conf|layers|labels_semantic\w*)$", re.IGNORECASE)


@dataclass(frozen=True)
class InputImage:
    key: str
    subset: Subset
    file: Member
    dataset_id: str | None = None  # None without a manifest or a mark.
    digest: str | None = None  # Likewise.
    wanted: bool = True  # Otherwise it only serves to check an earlier run against.


def dataset_root(path: Path) -> Path:
    """The dataset that `path` is, or lies in the `images` folder of. Otherwise `path` itself."""
    path = path.resolve()
    folders = (folder for folder in (path, *path.parents) if folder.name == "images")
    return next((f.parent for f in folders if (f.parent / MANIFEST_NAME).is_file()), path)


def _listed_images(manifest_file: Member, members: Sequence[Member]) -> list[InputImage]:
    manifest, prefix = read_manifest(manifest_file), manifest_file.name.removesuffix(MANIFEST_NAME)
    files = {member.name: member for member in members}
    names = [prefix + manifest.paths(row.subset, row.stem)["image"] for row in manifest.frames]
    refuse_all(
        f"Images that {manifest_file} lists are missing; run `corruptions generate` again:",
        [name for name in names if name not in files],
    )
    return [
        InputImage(row.key, manifest.subset(row.subset), files[name], manifest.dataset_id, short_digest(row))
        for row, name in zip(manifest.frames, names, strict=True)
    ]


def _official_images(members: Sequence[Member]) -> Iterator[InputImage]:
    marks = archive_marks(members)
    ids, digests = united(marks, "dataset_ids"), united(marks, "image_digests")
    for member in members:
        base, dot, extension = full_name(member).rpartition(".")
        if (dot + extension).lower() not in IMAGE_SUFFIXES or _NOT_AN_IMAGE.search(base):
            continue
        found = bravo_key(base, KNOWN_SUBSETS.values()) or acdc_key(base)
        if not found and "track" in base.lower():  # Any other folder may be called `images` too.
            found = smiyc_key(base)
        if found:
            ending = found[0].naming.image.rpartition(".")[0]
            if key := without_suffix(found[1], ending) if ending else found[1]:
                yield InputImage(key, found[0], member, ids.get(found[0].name), digests.get(key))


def _images_among(members: Sequence[Member], where: Path) -> list[InputImage]:
    manifests = [member for member in members if member.name.rpartition("/")[2] == MANIFEST_NAME]
    if len(manifests) > 1:
        raise InputError(f"{where} holds {len(manifests)} datasets, such as {manifests[0]}; give one of them")
    if manifests:
        return _listed_images(manifests[0], members)
    if any(f"/{RUN_FOLDER}/" in f"/{member.name}" for member in members):
        raise InputError(f"{where} is unfinished; run its `corruptions generate` command again")
    if not (images := list(_official_images(members))):
        raise InputError(
            f"{where} has no {MANIFEST_NAME} and no images in the official layout, such as "
            "bravo_synrain/<city>/*_leftImg8bit.png; make a dataset with `corruptions generate`"
        )
    return images


def find_images(paths: Sequence[Path], subsets: Sequence[str] | None = None) -> dict[str, list[InputImage]]:
    """The images in folders or archives, by their level's folder in a sweep, or else under ''."""
    levels: dict[str, dict[str, InputImage]] = {}
    doubled = []
    for root in dict.fromkeys(map(dataset_root, paths)):
        members = list_downloads(root)
        parts = {level_folder(severity): part for severity, part in split_levels(members).items()}
        for level, part in (parts or {"": members}).items():
            for image in _images_among(part, root / level):
                if (first := levels.setdefault(level, {}).setdefault(image.key, image)).file != image.file:
                    doubled.append(f"{first.file} and {image.file}")
    refuse_all("These images claim the same frame; give one of each pair:", doubled)
    if "" in levels and len(levels) > 1:
        raise InputError("A sweep and a single dataset cannot share a submission; predict them one at a time")
    chosen = Filter(subsets).chosen_subsets(
        sorted({i.subset.name for found in levels.values() for i in found.values()})
    )
    inside = [path.resolve() for path in paths]

    def marked(image: InputImage) -> InputImage:
        wanted = image.subset.name in chosen and any(map(image.file.path.is_relative_to, inside))
        return replace(image, wanted=wanted)

    return {level: [marked(image) for image in found.values()] for level, found in levels.items()}
