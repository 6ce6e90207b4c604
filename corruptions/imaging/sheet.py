"""Captioned pictures in a grid. For looking at only: these pixels are not reproducible."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from corruptions.core.arrays import U8, Mask

_BACKGROUND, _INK, _OUTLINE = (24, 24, 27), (235, 235, 235), (255, 40, 150)
_GAP, _CAPTION_HEIGHT, _FONT_SIZE = 6, 24, 15


@dataclass(frozen=True)
class Tile:
    picture: U8
    caption: str


def outlined_thumbnail(image: U8, mask: Mask, width: int, colour: tuple[int, int, int] = _OUTLINE) -> U8:
    """The image at this width, with a line just outside the mask."""
    size = (width, max(1, round(width * image.shape[0] / image.shape[1])))
    picture = np.array(Image.fromarray(image).resize(size, Image.Resampling.LANCZOS, reducing_gap=2))
    inside = Image.fromarray(mask * np.uint8(255)).resize(size, Image.Resampling.BOX).point(lambda v: v >= 96)
    picture[np.asarray(inside.filter(ImageFilter.MaxFilter(3))) > np.asarray(inside)] = colour
    return picture


def close_up(image: U8, box_xywh: Sequence[int], side_px: int) -> U8:
    """A square of the image round a box, with a small margin, resized to `side_px`."""
    (left, top, width, height), (rows, columns) = box_xywh, image.shape[:2]
    side = min(1.15 * max(width, height), rows, columns)
    x = min(max(left + (width - side) / 2, 0), columns - side)
    y = min(max(top + (height - side) / 2, 0), rows - side)
    box = (x, y, x + side, y + side)
    return np.asarray(Image.fromarray(image).resize((side_px, side_px), Image.Resampling.LANCZOS, box))


def contact_sheet(rows: Sequence[Sequence[Tile]]) -> U8:
    step_x = max(tile.picture.shape[1] for row in rows for tile in row) + _GAP
    step_y = max(tile.picture.shape[0] for row in rows for tile in row) + _CAPTION_HEIGHT
    sheet = Image.new("RGB", (_GAP + step_x * max(map(len, rows)), _GAP + step_y * len(rows)), _BACKGROUND)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(_FONT_SIZE)
    for down, row in enumerate(rows):
        for across, tile in enumerate(row):
            x, y = _GAP + across * step_x, down * step_y
            pen.text((x, y + _CAPTION_HEIGHT - 6), tile.caption, _INK, font, anchor="ls")
            sheet.paste(Image.fromarray(tile.picture), (x, y + _CAPTION_HEIGHT))
    return np.asarray(sheet)
