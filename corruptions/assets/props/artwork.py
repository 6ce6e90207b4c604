"""A small canvas for what is printed on props, with a stroke alphabet. Positions are metres, with y down."""

import math
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from corruptions.core.arrays import F32, F64
from corruptions.core.jit import kernel
from corruptions.core.seeding import Rng
from corruptions.imaging.filters import resize
from corruptions.render.materials import Colour

# Pen strokes through points of a grid 6 wide and 8 tall, two digits to a point.
_GLYPHS = {
    "A": "083068 1656",
    "B": "04445557480800405153 5344",
    "C": "61402011030517284867",
    "D": "00305163655738 380800",
    "E": "60000868 0454",
    "F": "600008 0454",
    "G": "614020110305172848676444",
    "H": "0008 6068 0464",
    "I": "0008",
    "K": "0008 6005 2368",
    "L": "000858",
    "M": "0800458088",
    "N": "08006860",
    "O": "20110305172848576563514020",
    "P": "0800406163544505",
    "R": "08004061624404 3468",
    "S": "615020010213556667481807",
    "T": "0060 3038",
    "U": "0006172848576660",
    "V": "003860",
    "W": "0028426880",
    "X": "0068 6008",
    "Y": "003460 3438",
    "Z": "00600868",
    "0": "201103051728384755534130 3020",
    "1": "023038",
    "2": "0120305153 530858",
    "3": "01204051522455563818 1807",
    "5": "50100333555638 381807",
    "9": "5435150301204051563818",
    "%": "1860 0010110100 6777786867",
    " ": "",
    ".": "0808",
    "-": "0444",
    "^": "2820 032043",
}
_FILLER = (
    "AND",
    "THE",
    "MIT",
    "INFO",
    "HERE",
    "2019",
    "ALLE",
    "MORE",
    "AB",
    "TODAY",
    "PRO",
    "25",
    "CITY",
    "IN",
)
_CAP_HEIGHT = 8
_SPACE = 2.6


@cache
def _strokes(text: str) -> tuple[F64, float]:
    """A line of text as rows of (x0, y0, x1, y1) on the alphabet's grid, and its width."""
    segments, pen = [], 0.0
    for letter in text:
        strokes = [
            list(zip(map(int, s[::2]), map(int, s[1::2]), strict=True)) for s in _GLYPHS[letter].split()
        ]
        segments += [(pen + a[0], a[1], pen + b[0], b[1]) for stroke in strokes for a, b in pairwise(stroke)]
        pen += max((x for stroke in strokes for x, _ in stroke), default=2) + _SPACE
    return np.array(segments, np.float64), pen - _SPACE


@kernel
def _ink(pixels: F32, segments: F64, radius: float, colour: Colour, opacity: float) -> None:
    for i in range(segments.shape[0]):
        x0, y0, x1, y1 = segments[i, 0], segments[i, 1], segments[i, 2], segments[i, 3]
        dx, dy, reach = x1 - x0, y1 - y0, radius + 1.5
        scale = 1.0 / (dx * dx + dy * dy + 1e-9)
        for y in range(max(int(min(y0, y1) - reach), 0), min(int(max(y0, y1) + reach), pixels.shape[0])):
            for x in range(max(int(min(x0, x1) - reach), 0), min(int(max(x0, x1) + reach), pixels.shape[1])):
                t = min(max(((x - x0) * dx + (y - y0) * dy) * scale, 0.0), 1.0)
                across, down = x - x0 - t * dx, y - y0 - t * dy
                cover = opacity * min(
                    radius + 0.5 - math.sqrt(across * across + down * down), 1.0, 2 * radius
                )
                if cover > 0:
                    for channel, value in enumerate((colour[0], colour[1], colour[2], 1.0)):
                        pixels[y, x, channel] += cover * (value - pixels[y, x, channel])


class Canvas:
    """Premultiplied linear RGBA that starts out clear."""

    def __init__(self, width_m: float, height_m: float, px_per_m: float) -> None:
        self.px_per_m = px_per_m
        self.pixels = np.zeros((int(height_m * px_per_m) + 2, int(width_m * px_per_m) + 2, 4), np.float32)

    def _region(self, x: float, y: float, width: float, height: float) -> F32:
        left, top, right, bottom = (max(round(m * self.px_per_m), 0) for m in (x, y, x + width, y + height))
        return self.pixels[top:bottom, left:right]

    def fill(self, x: float, y: float, width: float, height: float, colour: Colour) -> None:
        self._region(x, y, width, height)[:] = (*colour, 1.0)

    def paste(self, x: float, y: float, width: float, height: float, picture: F32) -> None:
        """Fill a rectangle with the middle of a linear RGB picture, keeping its proportions."""
        region = self._region(x, y, width, height)
        rows, columns = region.shape[:2]
        zoom = min(picture.shape[0] / rows, picture.shape[1] / columns)
        top, left = int(picture.shape[0] - rows * zoom) // 2, int(picture.shape[1] - columns * zoom) // 2
        region[..., :3] = resize(
            picture[top : picture.shape[0] - top, left : picture.shape[1] - left], (rows, columns)
        )
        region[..., 3] = 1.0

    def lines(self, segments: Any, thickness: float, colour: Colour, opacity: float = 1.0) -> None:
        """Rows of (x0, y0, x1, y1), with round ends."""
        scaled = np.array(segments, np.float64).reshape(-1, 4) * self.px_per_m
        _ink(self.pixels, scaled, float(thickness * self.px_per_m / 2), colour, opacity)

    def disc(self, x: float, y: float, diameter: float, colour: Colour) -> None:
        self.lines([x, y, x, y], diameter, colour)

    def text(
        self,
        text: str,
        x: float,
        y: float,
        width: float,
        height: float,
        colour: Colour,
        *,
        slant: float = 0.0,
        weight: float = 1.9,
    ) -> None:
        """Capitals centred on (x, y), condensed if they would be wider than `width`."""
        segments, natural = _strokes(text)
        down = height / _CAP_HEIGHT
        across = min(0.9 * down, width / natural)
        placed = np.empty_like(segments)
        placed[:, 1::2] = y + (segments[:, 1::2] - _CAP_HEIGHT / 2) * down
        placed[:, 0::2] = x + (segments[:, 0::2] - natural / 2) * across + slant * (y - placed[:, 1::2])
        self.lines(placed, min(weight * across, 0.2 * height), colour)

    def small_print(
        self, rng: Rng, x: float, y: float, width: float, lines: int, pitch: float, colour: Colour
    ) -> None:
        """Lines of filler words, from the left."""
        unit = 0.55 * pitch / _CAP_HEIGHT
        for line in range(lines):
            pen = x
            words: list[F64] = []
            while not words or pen < x + 0.72 * width:
                segments, natural = _strokes(rng.choice(_FILLER))
                scale = min(0.8 * unit, (x + width - pen) / natural)
                words.append(segments * (scale, unit, scale, unit) + (pen, y + (line + 0.2) * pitch) * 2)
                pen += natural * scale + 6 * unit
            self.lines(np.concatenate(words), 1.3 * unit, colour)
