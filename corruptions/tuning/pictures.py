"""Frames as the page shows them. They travel as data URLs, so the server has no files to give out."""

import base64
from collections.abc import Sequence

import cv2
import numpy as np

from corruptions.core.arrays import U8
from corruptions.formats.images import encode_png
from corruptions.generation.preview import close_ups, invalid_share_text, smallest_object
from corruptions.scene.scene import Frame

_THUMBNAIL_PX = 256
_TINT = (127, 20, 75, 0)


def address(picture: U8, *, exact: bool = False) -> str:
    if exact:
        return f"data:image/png;base64,{base64.b64encode(encode_png(picture)).decode()}"
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 90])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.data).decode()}"


def thumbnail(picture: U8) -> str:
    while picture.shape[1] >= 2 * _THUMBNAIL_PX and len(picture) > 1:  # Halving is OpenCV's quick case.
        picture = np.asarray(cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return address(picture)


def _distance(frame: Frame) -> str:
    return f": at {seen.distance_m:.0f} m" if (seen := smallest_object(frame)) else ""


def strip(frames: Sequence[Frame]) -> list[tuple[str, str]]:
    """Each level's thumbnail, close up if an object would be too small to see, and its caption's end."""
    if windows := close_ups(frames, _THUMBNAIL_PX):
        return [
            (thumbnail(frame.image[window]), _distance(frame))
            for frame, window in zip(frames, windows, strict=True)
        ]
    return [(thumbnail(frame.image), f": {invalid_share_text(frame)} invalid") for frame in frames]


def masked(frame: Frame) -> U8:
    """The frame, dimmed, with its invalid pixels tinted."""
    picture = np.asarray(frame.image >> 1, np.uint8)
    cv2.add(picture, _TINT, picture, frame.invalid.view(np.uint8))
    return picture


def focus(frame: Frame) -> tuple[float, float]:
    """Where to look at 1:1, in shares of the width and height: the first object, or the mask's middle."""
    rows, columns = frame.invalid.shape
    if frame.objects:
        x, y, across, down = frame.objects[0].box_xywh
        return (x + across / 2) / columns, (y + down / 2) / rows
    moments = cv2.moments(frame.invalid.view(np.uint8), binaryImage=True)
    area = moments["m00"]
    return (moments["m10"] / area / columns, moments["m01"] / area / rows) if area else (0.5, 0.5)
