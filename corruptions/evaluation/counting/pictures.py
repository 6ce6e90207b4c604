"""Small copies of a frame's maps, kept for the worst frames so that a report can show them."""

import base64
import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from corruptions.core.arrays import U8, Mask
from corruptions.evaluation.counting.frames import PredictedFrame
from corruptions.imaging.filters import resize_nearest

_LONGEST_SIDE_PX = 480
_LOSSY = ("image", "doubt")


@dataclass(frozen=True)
class Picture:
    """Maps of one small size, each as an image file in base64.

    It has `labels` and `invalid`, and those that were at hand of `image`, `prediction`, `clean_prediction`
    and `doubt`, which runs from 0 where the model is sure that all is normal up to 255.
    """

    files: dict[str, str]

    @classmethod
    def of(cls, labels: U8, invalid: Mask, image: U8 | None, **maps: U8 | None) -> "Picture":
        """From maps of any size."""
        scale = min(1.0, _LONGEST_SIDE_PX / max(labels.shape))
        shape = max(1, round(labels.shape[0] * scale)), max(1, round(labels.shape[1] * scale))
        maps |= {"labels": labels, "invalid": invalid.view(np.uint8)}
        small = {n: Image.fromarray(resize_nearest(own, shape)) for n, own in maps.items() if own is not None}
        if image is not None:
            small["image"] = Image.fromarray(image).resize(shape[::-1], Image.Resampling.BOX)
        files = {}
        for name, picture in small.items():
            picture.save(
                file := io.BytesIO(), "JPEG" if name in _LOSSY else "PNG", quality=88, compress_level=3
            )
            files[name] = base64.b64encode(file.getvalue()).decode()
        return cls(files)

    def maps(self) -> dict[str, U8]:
        return {name: np.array(Image.open(io.BytesIO(base64.b64decode(f)))) for name, f in self.files.items()}


def picture_of(frame: PredictedFrame, clean: PredictedFrame | None) -> Picture:
    dense = frame.confidence if frame.samples is None else None
    return Picture.of(
        frame.labels,
        frame.invalid,
        frame.image,
        prediction=frame.prediction,
        clean_prediction=None if clean is None or clean is frame else clean.prediction,
        doubt=None if dense is None else (~dense >> 8).astype(np.uint8),
    )
