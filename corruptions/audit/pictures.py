"""What the review page carries of a frame: masks and labels at their own size, and photographs reduced."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from corruptions.audit.decoding import Decoded
from corruptions.audit.findings import HIDDEN, UNTOUCHED, Box, CloseUp, Finding
from corruptions.audit.regions import eroded, resized
from corruptions.audit.result import Pictures
from corruptions.core.arrays import U8, Mask
from corruptions.core.classes import COLOUR_OF_TRAIN_ID, VOID
from corruptions.imaging.filters import resize_nearest

# By check, or else by level. The first two differ in hue and lightness for any colour vision.
COLOURS = {
    HIDDEN: (255, 210, 0),
    UNTOUCHED: (0, 160, 255),
    "fault": (255, 40, 40),
    "note": (255, 255, 255),
    "mask": (255, 0, 200),
}

_WIDTHS = (256, 1280)
_PAGE_PIXELS = 190_000_000  # Over all reduced frames. It keeps a page to some tens of megabytes.
_MOST_FRAMES_WITHOUT_LOSS = 100
_CLOSE_UP_WH = (256, 160)
_OVERLAY_WIDTH = 320
_OVERLAY_OPACITIES = (230, 230, 230, 160, 90)  # In the order of COLOURS.


@dataclass(frozen=True)
class Fineness:
    """How good a page's pictures may be."""

    width: int
    lossless_close_ups: bool

    @classmethod
    def of(cls, frame_count: int) -> "Fineness":
        width = int((2 * _PAGE_PIXELS / max(frame_count, 1)) ** 0.5) // 64 * 64
        return cls(min(max(width, _WIDTHS[0]), _WIDTHS[1]), frame_count <= _MOST_FRAMES_WITHOUT_LOSS)


def colour_name(found: Finding) -> str:
    """The key in `COLOURS` of a finding's pixels."""
    return found.check if found.check in COLOURS else found.level


def make_pictures(
    frame: Decoded, clean: U8 | None, findings: list[Finding], size_wh: tuple[int, int], fineness: Fineness
) -> Pictures:
    shape = _shape(size_wh, fineness.width)
    image, clean = (None if photo is None else resized(photo, shape) for photo in (frame.image, clean))
    return Pictures(
        image=_webp(image, 70),
        clean=_webp(clean, 70),
        mask=None if frame.mask is None else _stencil(frame.mask, "mask"),
        labels=None if frame.labels is None else _png(frame.labels, COLOUR_OF_TRAIN_ID.tobytes(), VOID),
        overlay=_overlay(frame.mask, findings, size_wh),
    )


def with_close_up(
    found: Finding, image: U8 | None, clean: U8 | None, size_wh: tuple[int, int], fineness: Fineness
) -> Finding:
    """The finding with pictures of its place, if it has one. `clean` may be of another size."""
    if (pixels := found.pixels(size_wh)) is None or found.box_xywh is None:
        return found
    box = _close_up_box(pixels, found.patches_xywh[0])
    quality = None if fineness.lossless_close_ups else 90
    crops = (None if p is None else _part(resized(p, pixels.shape), box) for p in (image, clean))
    stencil = _stencil(_part(pixels, found.box_xywh), colour_name(found))
    close_up = CloseUp(box, stencil, *(_webp(crop, quality) for crop in crops))
    return found.model_copy(update={"close_up": close_up})


def _close_up_box(pixels: Mask, patch: Box) -> Box:
    """Around the point of the patch's outline that is nearest to its middle, which may lie outside it."""
    rows, columns = np.nonzero(_part(pixels & ~eroded(pixels, 1), patch))
    x, y = patch[2] // 2, patch[3] // 2
    if rows.size and (patch[2] > _CLOSE_UP_WH[0] or patch[3] > _CLOSE_UP_WH[1]):
        nearest = np.hypot(columns - x, rows - y).argmin()
        x, y = int(columns[nearest]), int(rows[nearest])
    width, height = min(_CLOSE_UP_WH[0], pixels.shape[1]), min(_CLOSE_UP_WH[1], pixels.shape[0])
    left = min(max(patch[0] + x - width // 2, 0), pixels.shape[1] - width)
    top = min(max(patch[1] + y - height // 2, 0), pixels.shape[0] - height)
    return left, top, width, height


def _part(picture: np.ndarray, box: Box) -> np.ndarray:
    x, y, width, height = box
    return picture[y : y + height, x : x + width]


def _shape(size_wh: tuple[int, int], widest: int) -> tuple[int, int]:
    width = min(widest, size_wh[0])
    return max(round(size_wh[1] * width / size_wh[0]), 1), width


def _overlay(mask: Mask | None, findings: list[Finding], size_wh: tuple[int, int]) -> bytes:
    """Mask and findings for a thumbnail, in which the thinnest finding still shows."""
    shape, names = _shape(size_wh, _OVERLAY_WIDTH), list(COLOURS)
    indices = np.full(shape, len(names), np.uint8)
    if mask is not None:
        indices[resize_nearest(mask.view(np.uint8), shape) > 0] = names.index("mask")
    for found in findings:
        if (pixels := found.pixels(size_wh)) is not None:
            touched = resized(pixels.view(np.uint8) * np.uint8(255), shape) > 0
            indices[touched] = np.minimum(indices[touched], names.index(colour_name(found)))
    palette = b"".join(map(bytes, [*COLOURS.values(), (0, 0, 0)]))
    return _png(indices, palette, bytes([*_OVERLAY_OPACITIES, 0]))


def _webp(image: U8 | None, quality: int | None) -> bytes | None:
    """Without loss if `quality` is None."""
    if image is None:
        return None
    file = io.BytesIO()
    Image.fromarray(image).save(file, "WEBP", lossless=quality is None, quality=quality or 20, method=2)
    return file.getvalue()


def _stencil(pixels: Mask, colour: str) -> bytes:
    return _png(pixels.astype(np.uint8), bytes((0, 0, 0, *COLOURS[colour])), 0)


def _png(indices: U8, palette: bytes, transparency: int | bytes) -> bytes:
    picture, file = Image.fromarray(indices), io.BytesIO()
    picture.putpalette(palette)
    picture.save(file, "PNG", transparency=transparency)
    return file.getvalue()
