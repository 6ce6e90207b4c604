"""What an audit looks for, and how it reports what it sees."""

import zlib
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from pydantic import Field

from corruptions.core.arrays import Mask, bounding_box
from corruptions.core.records import Record

Box = tuple[int, int, int, int]  # x, y, width, height
Level = Literal["fault", "note"]
HIDDEN, UNTOUCHED = "hidden-left-valid", "untouched-marked-invalid"  # The two ways in which a mask is wrong.
_MOST_PATCHES = 16

# Each check's name, and the unit of its measured amount. Both are part of the stored format.
UNITS = {
    "missing-file": "files",
    "stray-file": "files",
    "unreadable-file": "files",
    "not-audited": "frames",
    "size": "px",
    "bit-depth": "bits",
    "label-values": "px",
    "label-ids": "px",
    "mask-values": "px",
    "full-mask": "share",
    "empty-mask": "share",
    "manifest-share": "share",
    "unusual-share": "share",
    "repeated-image": "frames",
    "object-on-void": "px",
    "object-off-ground": "px",
    "object-on-bonnet": "px",
    "wrong-scene": "correlation",
    HIDDEN: "px",
    UNTOUCHED: "px",
    "shadow-marked-invalid": "px",
    "labels-differ": "px",
    "pasted-known-class": "px",
}


@dataclass(frozen=True)
class CloseUp:
    """A finding's pictures for the review page, at the frame's own pixels."""

    box_xywh: Box  # The part of the frame that `image` and `clean` show.
    pixels: bytes  # One-bit PNG of all the finding's pixels, over its own box.
    image: bytes | None  # WebP
    clean: bytes | None  # WebP


class Finding(Record):
    """One observation. A fault changes scores or breaks a reader; a note is merely unusual.

    `level` is 'fault' or 'note', and `check` names what found it. `amount` is its size in `unit`, and
    `message` says it all in a sentence.
    """

    dataset: str = ""  # The level's folder, in a sweep.
    frame: str | None  # A frame's key; None if it concerns no single frame.
    check: str
    level: Level
    amount: float
    unit: str
    box_xywh: Box | None  # In the frame's pixels; None if it concerns a whole file.
    patches_xywh: tuple[Box, ...] = ()  # The largest separate patches within that box, largest first.
    message: str
    packed_pixels: bytes | None = Field(default=None, exclude=True, repr=False)
    close_up: CloseUp | None = Field(default=None, exclude=True, repr=False)

    def pixels(self, size_wh: tuple[int, int]) -> Mask | None:
        """The pixels that it concerns in a frame of the size `size_wh`, if the audit kept `pictures`."""
        if self.packed_pixels is None or self.box_xywh is None:
            return None
        (x, y, width, height), where = self.box_xywh, np.zeros(size_wh[::-1], np.bool_)
        bits = np.unpackbits(
            np.frombuffer(zlib.decompress(self.packed_pixels), np.uint8), count=width * height
        )
        where[y : y + height, x : x + width] = bits.reshape(height, width)
        return where


def finding(
    level: Level, frame: str | None, check: str, amount: float, message: str, box: Box | None = None
) -> Finding:
    return Finding(
        frame=frame,
        check=check,
        level=level,
        amount=round(float(amount), 6),
        unit=UNITS[check],
        box_xywh=box,
        message=message.encode(errors="replace").decode(),  # A stray file may have any name.
    )


def located(level: Level, frame: str, check: str, where: Mask, what: str) -> list[Finding]:
    """A finding about the pixels `where`, if there are any. `what` ends the sentence that they begin."""
    if not (box := bounding_box(where)):
        return []
    count = int(np.count_nonzero(where))
    pixels = np.ascontiguousarray(where).view(np.uint8)
    outlines, _ = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = sorted(outlines, key=cv2.contourArea, reverse=True)[:_MOST_PATCHES]
    patches = tuple(cv2.boundingRect(outline) for outline in largest)
    x, y, width, height = patches[0]
    place = f"columns {x} to {x + width - 1}, rows {y} to {y + height - 1}"
    if len(outlines) > 1:
        place = f"{len(outlines):,} patches, the largest at {place}"
    found = finding(level, frame, check, count, f"{count:,} px ({place}) {what}.", box)
    bits = np.packbits(where[box[1] : box[1] + box[3], box[0] : box[0] + box[2]])
    return [found.model_copy(update={"patches_xywh": patches, "packed_pixels": zlib.compress(bits.data, 1)})]
