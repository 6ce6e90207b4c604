"""The pictures of a worst frame."""

import io
from dataclasses import dataclass

import matplotlib
import numpy as np
from PIL import Image

from corruptions.core.arrays import U8, Mask
from corruptions.core.classes import COLOUR_OF_TRAIN_ID, VOID
from corruptions.evaluation.counting.pictures import Picture

_RIGHT, _WRONG, _MASKED, _OUTLINE = (225, 228, 232), (213, 40, 30), (0, 114, 178), (0, 255, 200)


@dataclass(frozen=True)
class Panel:
    caption: str
    media_type: str
    content: bytes


def _panel(caption: str, pixels: U8, *, photograph: bool = False) -> Panel:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG" if photograph else "PNG", quality=85)
    return Panel(caption, "image/jpeg" if photograph else "image/png", file.getvalue())


def _painted(base: U8, *layers: tuple[Mask, tuple[int, int, int]]) -> U8:
    pixels = base.copy()
    for where, colour in layers:
        pixels[where] = colour
    return pixels


def _outline(mask: Mask) -> Mask:
    """The pixels just outside the mask."""
    padded = np.pad(mask, 1)
    return (padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]) & ~mask


def panels(picture: Picture, *, semantic: bool) -> list[Panel]:
    """Those of image, truth, prediction, errors and doubt that the frame has. Void is black."""
    void, blank = (picture.labels == VOID, (0, 0, 0)), np.full((*picture.labels.shape, 3), _RIGHT, np.uint8)
    masked, outline = (picture.invalid, _MASKED), (_outline(picture.invalid), _OUTLINE)
    found = [] if picture.image is None else [_panel("image", picture.image, photograph=True)]
    if semantic and picture.prediction is not None:
        wrong = (picture.prediction != picture.labels, _WRONG)
        found += [
            _panel("truth, mask outlined", _painted(COLOUR_OF_TRAIN_ID[picture.labels], outline)),
            _panel("prediction", COLOUR_OF_TRAIN_ID[picture.prediction]),
            _panel("wrong in red, masked in blue", _painted(blank, wrong, masked, void)),
        ]
    else:
        found.append(_panel("anomaly in blue, void in black", _painted(blank, masked, void)))
    if picture.doubt is not None:
        shades = matplotlib.colormaps["magma"](picture.doubt, bytes=True)[..., :3]
        found.append(_panel("doubt: brighter is more", _painted(shades, outline), photograph=True))
    return found
