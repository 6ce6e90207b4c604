"""The pictures of a worst frame."""

import base64
import io
from dataclasses import dataclass

import matplotlib
import numpy as np
from PIL import Image

from corruptions.core.arrays import U8, Mask
from corruptions.core.classes import COLOUR_OF_TRAIN_ID, VOID
from corruptions.evaluation.counting.pictures import Picture

_RIGHT, _WRONG, _MASKED, _OUTLINE = (225, 228, 232), (213, 40, 30), (0, 114, 178), (0, 255, 200)
_WRONG_ANYWAY = (150, 155, 163)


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
    """Those of image, clean prediction or truth, prediction, errors and doubt that it has. Void is black."""
    maps = picture.maps()
    labels, invalid = maps["labels"], maps["invalid"] != 0
    void, blank = (labels == VOID, (0, 0, 0)), np.full((*labels.shape, 3), _RIGHT, np.uint8)
    masked, outline = (invalid, _MASKED), (_outline(invalid), _OUTLINE)
    found = (
        [Panel("image", "image/jpeg", base64.b64decode(picture.files["image"]))] if "image" in maps else []
    )
    if semantic and "prediction" in maps:
        wrong = maps["prediction"] != labels
        before, layers, legend = "labels", [(wrong, _WRONG)], "wrong in red"
        if "clean_prediction" in maps:
            before, legend = "clean_prediction", "lost in red, wrong anyway in grey"
            layers.append((wrong & (maps[before] != labels), _WRONG_ANYWAY))
        name = "truth" if before == "labels" else "clean prediction"
        found += [
            _panel(f"{name}, mask outlined", _painted(COLOUR_OF_TRAIN_ID[maps[before]], outline)),
            _panel("prediction", COLOUR_OF_TRAIN_ID[maps["prediction"]]),
            _panel(f"{legend}, masked in blue", _painted(blank, *layers, masked, void)),
        ]
    else:
        found.append(_panel("anomaly in blue, void in black", _painted(blank, masked, void)))
    if "doubt" in maps:
        shades = matplotlib.colormaps["magma"](maps["doubt"], bytes=True)[..., :3]
        found.append(_panel("doubt: brighter is more", _painted(shades, outline), photograph=True))
    return found
