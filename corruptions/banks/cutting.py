"""`objects cut`: cut-outs from the user's own photographs, by SAM."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path, PurePosixPath

import numpy as np

from corruptions.assets.bank import OPAQUE
from corruptions.banks import matting, screening
from corruptions.banks.importing import find_pictures
from corruptions.banks.naming import Facts
from corruptions.banks.writer import BankWriter, Outcome, UnusableError, file_name
from corruptions.core.arrays import U8, Mask, pixel_digest
from corruptions.core.errors import InputError
from corruptions.core.parallel import Progress, no_progress
from corruptions.formats.images import read_photo
from corruptions.formats.trees import Member, Paths, as_paths
from corruptions.models.networks import resized_image
from corruptions.models.sam import Box, Point, Proposal, Sam

# Takes an image, boxes and points, as `Sam` does.
Segmenter = Callable[[U8, Sequence[Box], Sequence[Point]], list[Proposal]]

_MIN_SCORE = 0.85
_MIN_STABILITY = 0.8  # A mask that spills into its surroundings can still score well, but is unstable.
_WORKING_SIDE = 1600
_OUTLINE_SLACK = 0.008  # SAM's masks are a quarter of its input's size.
_BORDER_SHARE = 0.003
# Without a box, the subject is looked for at these shares of the picture's width and height.
_GUESSED_POINTS = tuple(product((0.3, 0.4, 0.5, 0.6, 0.7), (0.35, 0.5, 0.65)))
_GUESSED_MARGINS = (0.05, 0.2)
_MIN_GUESSED_SHARE = 0.05  # Of the picture. Anything smaller is a detail and not its subject.


def confident_masks(proposals: Sequence[Proposal]) -> list[Mask]:
    """The masks that SAM is sure of, cleaned, largest first."""
    sure = [p for p in proposals if p.score >= _MIN_SCORE and p.stability >= _MIN_STABILITY and p.mask.any()]
    if not sure:
        raise UnusableError("no outline", "SAM finds no clear edge between it and its surroundings")
    masks = [matting.despeckled(proposal.mask) for proposal in sure]
    return sorted(masks, key=np.count_nonzero, reverse=True)


def _subject(image: U8, segment: Segmenter) -> Mask:
    """The largest thing around the picture's middle that is wholly in view."""
    rows, columns = image.shape[:2]
    boxes = [(m * columns, m * rows, (1 - m) * columns, (1 - m) * rows) for m in _GUESSED_MARGINS]
    masks = confident_masks(segment(image, boxes, [(x * columns, y * rows) for x, y in _GUESSED_POINTS]))
    for mask in masks:
        if mask.mean() >= _MIN_GUESSED_SHARE:
            with suppress(UnusableError):
                screening.require_whole(mask, _BORDER_SHARE)
                return mask
    raise UnusableError("no subject", "nothing large in the middle is wholly in view; try --box")


def _cut(photo: U8, box: Box | None, segment: Segmenter, min_height_px: int) -> U8:
    if box:  # SAM sees a fixed number of pixels, so spend them on the object.
        margin = 0.2 * max(box[2] - box[0], box[3] - box[1])
        left, top = (max(round(edge - margin), 0) for edge in box[:2])
        photo = photo[top : round(box[3] + margin), left : round(box[2] + margin)]
    scale = min(_WORKING_SIDE / max(photo.shape[:2]), 1.0)
    image = resized_image(photo, (max(round(scale * len(photo)), 1), max(round(scale * photo.shape[1]), 1)))
    if box:
        moved = (
            scale * (box[0] - left),
            scale * (box[1] - top),
            scale * (box[2] - left),
            scale * (box[3] - top),
        )
        mask = confident_masks(segment(image, [moved], []))[0]
        screening.require_whole(mask, _BORDER_SHARE)
    else:
        mask = _subject(image, segment)
    rgba = matting.cut_out(image, mask, _OUTLINE_SLACK)
    screening.require_size(rgba[..., 3] >= OPAQUE, min_height_px)
    return rgba


def _read(member: Member, box: Box | None) -> U8:
    photo = np.ascontiguousarray(read_photo(member)[..., :3])
    rows, columns = photo.shape[:2]
    if box and not (0 <= box[0] <= box[2] - 2 <= columns - 2 and 0 <= box[1] <= box[3] - 2 <= rows - 2):
        raise InputError(f"--box must be LEFT,TOP,RIGHT,BOTTOM within {member}, which is {columns}x{rows}")
    return photo


def cut_objects(
    photos: Paths,
    out: Path,
    *,
    facts: Facts | None = None,
    box: Box | None = None,
    min_height_px: int = screening.MIN_HEIGHT_PX,
    load_segmenter: Callable[[], Segmenter] = Sam,
    progress: Progress = no_progress,
) -> Outcome:
    """Add the subject of each photograph to the bank `out`: what lies in `box`, or else in its middle.

    The segmenter is loaded only if a photograph needs it.
    """
    facts, paths, segment = facts or Facts(), as_paths(photos), None
    with BankWriter(out, paths) as bank:
        members = find_pictures(paths)
        for done, member in enumerate(members, 1):
            with bank.trying(str(member)):
                class_name, path, photo = facts.class_of_picture(member), PurePosixPath(member.name), None
                with bank.reading():
                    photo = _read(member, box)
                if photo is not None:
                    tag = hashlib.sha256(f"{pixel_digest(photo)} {box}".encode()).hexdigest()[:8]
                    name, entry = file_name(class_name, path.stem, tag), facts.entry(path.name)
                    if not bank.has(name, entry):
                        segment = segment or load_segmenter()
                        bank.add(name, _cut(photo, box, segment, min_height_px), entry)
            progress(done, len(members))
    return bank.outcome
