"""A copy of a dataset whose truth was mended by hand, with a manifest and an id of its own."""

import hashlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from corruptions.core.arrays import U8, bounding_box, pixel_digest
from corruptions.core.errors import InputError
from corruptions.exporting.frames import Selection, present_members, stored_objects
from corruptions.formats.files import write_file
from corruptions.formats.frame_files import read_pixels
from corruptions.formats.manifest import (
    CARD_NAME,
    MANIFEST_NAME,
    MANIFEST_VERSION,
    FileRole,
    Header,
    Row,
    canonical_json,
    manifest_lines,
    row_line,
)
from corruptions.formats.trees import Member
from corruptions.formats.truth import check_labels
from corruptions.generation.card import card_text
from corruptions.generation.output import Output
from corruptions.generation.rows import pixel_share
from corruptions.generation.summary import summarise


def _checked(members: Mapping[FileRole, Member], row: Row) -> dict[FileRole, U8]:
    """A frame's pixels. Its image must be the generated one, and its truth must fit that."""
    pixels = {
        role: read_pixels(member, role, row.digests[role] if role == "image" else None)
        for role, member in members.items()
    }
    rows, columns = pixels["image"].shape[:2]
    for role, values in pixels.items():
        if values.shape[:2] != (rows, columns):
            raise InputError(f"{members[role]} is not {columns}x{rows} as its image is; save it at that size")
    check_labels(pixels["labels"], members["labels"])
    if "layers" in pixels and pixels["layers"].max() > len(row.owners):
        raise InputError(f"{members['layers']} has values above {len(row.owners)}, which stand for nothing")
    return pixels


def _as_it_is(row: Row, pixels: Mapping[FileRole, U8]) -> Row:
    """The row with what the files now hold. An object that no longer shows keeps its box."""
    digests = {role: pixel_digest(values) for role, values in pixels.items()}
    changed = [role for role in digests if digests[role] != row.digests[role]]
    if not changed:
        return row
    shown, objects = stored_objects(row, pixels), []
    for number, inserted in enumerate(row.objects, 1):
        own = shown == number
        now = {"box_xywh": bounding_box(own) or inserted.box_xywh, "visible_px": int(np.count_nonzero(own))}
        objects.append(inserted.model_copy(update=now))
    return row.model_copy(
        update={
            "digests": digests,
            "mended": tuple(dict.fromkeys([*row.mended, *changed])),
            "invalid_share": pixel_share(pixels["mask"].view(np.bool_)),
            "objects": tuple(objects),
        }
    )


def _copy_frame(folder: Path, header: Header, item: tuple[Row, Mapping[FileRole, Member | str]]) -> Row:
    row, files = item
    members = present_members(files)
    mended = _as_it_is(row, _checked(members, row))
    for role, name in header.files(row).items():
        write_file(folder / name, members[role].read())
    return mended


def _own_header(header: Header, rows: list[Row]) -> Header:
    """The id follows from the generated dataset's and the mended pixels, so equal work gives an equal id."""
    origin = header.mended_from or header.dataset_id
    identity = [origin, {row.key: row.digests for row in rows if row.mended}]
    return header.model_copy(
        update={
            "format_version": MANIFEST_VERSION,
            "dataset_id": hashlib.sha256(canonical_json(identity).encode()).hexdigest()[:16],
            "mended_from": origin,
            "mask_rules": {effect: header.mask_rule(effect) for effect in header.effect_versions},
            "effect_conditions": {effect: header.conditions_of(effect) for effect in header.effect_versions},
        }
    )


def write_mended(selection: Selection, folder: Path) -> list[Row]:
    """Copy the frames, and return their rows. A level of a sweep in which nothing was mended keeps its id."""
    header = selection.header
    items = [(row, selection.dataset.members(header, row)) for row in selection.rows]
    rows = [row for _, row in selection.run.each(partial(_copy_frame, folder, header), items)]
    if any(row.mended for row in rows):
        header = _own_header(header, rows)
    write_file(folder / CARD_NAME, card_text(summarise(Output(folder, header), rows, reused=0, waiting=0)))
    write_file(folder / MANIFEST_NAME, "".join(manifest_lines(header, map(row_line, rows))))
    return rows
