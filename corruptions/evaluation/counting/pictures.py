"""Small copies of a frame's maps, kept for the worst frames so that a report can show them."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from corruptions.core.arrays import U8, Mask
from corruptions.evaluation.counting.frames import PredictedFrame
from corruptions.imaging.filters import resize_nearest

_LONGEST_SIDE_PX = 480


@dataclass(frozen=True, eq=False)
class Picture:
    """Maps of one small size. Whatever was not at hand is None."""

    labels: U8
    invalid: Mask
    image: U8 | None
    prediction: U8 | None
    doubt: U8 | None  # 0 where the model is sure that all is normal, up to 255.


def small_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    scale = min(1.0, _LONGEST_SIDE_PX / max(shape[:2]))
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def small_image(image: U8 | None, shape: tuple[int, int]) -> U8 | None:
    return (
        None if image is None else np.array(Image.fromarray(image).resize(shape[::-1], Image.Resampling.BOX))
    )


def picture_of(frame: PredictedFrame) -> Picture:
    shape = small_shape(frame.labels.shape)
    dense = frame.confidence if frame.samples is None else None
    return Picture(
        labels=resize_nearest(frame.labels, shape),
        invalid=resize_nearest(frame.invalid, shape),
        image=small_image(frame.image, shape),
        prediction=resize_nearest(frame.prediction, shape),
        doubt=None if dense is None else (255 - (resize_nearest(dense, shape) >> 8)).astype(np.uint8),
    )
