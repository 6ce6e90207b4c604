"""A frame's files as arrays, with whatever is wrong in how they are stored."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.audit.findings import Finding, finding, located
from corruptions.core.arrays import U8, Mask
from corruptions.core.classes import CLASS_COUNT, LARGEST_ID, ROAD, VOID
from corruptions.core.errors import InputError
from corruptions.formats.frame_files import FrameFiles
from corruptions.formats.images import read_labels, read_map, read_rgb
from corruptions.formats.manifest import FileRole
from corruptions.formats.scene_files import SceneFiles
from corruptions.formats.trees import Member

_READERS: dict[FileRole, Callable[[Member], NDArray[Any]]] = {
    "image": read_rgb,
    "labels": read_labels,
    "mask": read_map,
    "layers": read_labels,
}
_PNG_COLOUR_TYPES = {0: "grey", 2: "RGB", 3: "palette", 4: "grey with alpha", 6: "RGBA"}
_ROAD_ID = 7


@dataclass(frozen=True)
class Decoded:
    """What could be read of a frame. All arrays have one size; a file that is unusable is None."""

    image: U8 | None
    labels: U8 | None
    mask: Mask | None
    layers: U8 | None


def decode(files: FrameFiles) -> tuple[Decoded, list[Finding]]:
    """Read a frame's files, and check their depths, sizes and values."""
    key = files.key
    findings: list[Finding] = []
    arrays: dict[FileRole, NDArray[Any]] = {}
    for role, reader in _READERS.items():
        if member := files.members.get(role):
            try:
                arrays[role] = _as_described(files.source, role) if files.source else reader(member)
            except InputError as error:
                message = f"{error}.".replace(str(member), member.name)
                findings.append(finding("fault", key, "unreadable-file", 1, message))
            else:
                findings += _check_depth(key, role, member)
    if arrays:
        first = next(iter(arrays))
        rows, columns = arrays[first].shape[:2]
        for role in [role for role, array in arrays.items() if array.shape[:2] != (rows, columns)]:
            height, width = arrays.pop(role).shape
            message = f"The {role} file is {width}x{height}, but the {first} file is {columns}x{rows}."
            off_px = max(abs(width - columns), abs(height - rows))
            findings.append(finding("fault", key, "size", off_px, message, (0, 0, columns, rows)))
    labels, mask = arrays.get("labels"), arrays.get("mask")
    if labels is not None and (wrong := _check_labels(key, labels)):
        findings += wrong
        labels = None if wrong[0].check == "label-ids" else labels
    if mask is not None:
        smiyc = files.kind == "anomaly"
        findings += _check_anomaly_map(key, mask) if smiyc else _check_mask(key, mask)
        # SMIYC's maps hold 255 for void, whereas a plain mask may hold it for invalid.
        mask = (mask != 0) & (mask != VOID) if smiyc else mask != 0
    return Decoded(arrays.get("image"), labels, mask, arrays.get("layers")), findings


def _as_described(source: SceneFiles, role: FileRole) -> NDArray[Any]:
    """A file of a layout. Train ids and masks stay as they are, so that stray values can be located."""
    layout = source.layout
    if role == "image":
        return read_rgb(source.members["image"])
    if role == "mask":
        plain = source.members.get("mask")
        return source.upright(read_map(plain)) if plain else source.read_anomaly_map()
    if layout and layout.classes == "train-ids" and not layout.void:
        return source.upright(read_labels(source.members["labelTrainIds"]))
    return source.read_train_ids()


def _check_depth(key: str, role: FileRole, member: Member) -> list[Finding]:
    header = member.read()[:26]
    if not header.startswith(b"\x89PNG"):
        return []
    bits, colours = header[24], _PNG_COLOUR_TYPES[header[25]]
    usual = "RGB" if role == "image" else "grey"
    if (bits, colours) == (8, usual):
        return []
    message = f"The {role} file is {bits}-bit {colours}, not 8-bit {usual}; other tools may misread it."
    return [finding("note", key, "bit-depth", bits, message)]


def _values(array: NDArray[Any]) -> str:
    found = np.unique(array).tolist()
    return ", ".join(map(str, found[:6])) + (" and more" if len(found) > 6 else "")


def _check_labels(key: str, labels: U8) -> list[Finding]:
    stray = (labels >= CLASS_COUNT) & (labels != VOID)
    if not stray.any():
        return []
    # A map of ids has no 255, and has road as 7 or more than a speck of 21 to 33 (vegetation, sky, cars).
    like_ids = np.count_nonzero(labels == _ROAD_ID) > np.count_nonzero(labels == ROAD) or (
        np.count_nonzero(labels > CLASS_COUNT + 1) > labels.size // 100
    )
    if labels.max() <= LARGEST_ID and like_ids:
        what = f"hold {_values(labels[stray])}: these labels are Cityscapes ids, where train ids belong"
        return located("fault", key, "label-ids", stray, what)
    what = f"hold the label {_values(labels[stray])}, but train ids are 0 to 18 and 255"
    return located("fault", key, "label-values", stray, what)


def _check_mask(key: str, values: NDArray[Any]) -> list[Finding]:
    """Any one value may stand for invalid. Several mean a soft or resampled edge, which widens the mask."""
    if not ((values != 0) & (values != values.max())).any():
        return []
    usual = np.bincount(values[values != 0]).argmax()
    odd = (values != 0) & (values != usual)
    what = f"of the mask hold {_values(values[odd])} beside 0 and {usual}, and all count as invalid"
    return located("fault", key, "mask-values", odd, what)


def _check_anomaly_map(key: str, values: NDArray[Any]) -> list[Finding]:
    odd = (values > 1) & (values != VOID)
    what = f"hold {_values(values[odd])}, but an anomaly map has 0, 1 and 255"
    return located("fault", key, "mask-values", odd, what)
