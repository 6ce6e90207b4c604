"""The worst losses as pictures: one road user on the clean frame, the corrupted one and the prediction."""

import base64
import io
from collections.abc import Iterable

import numpy as np
from PIL import Image

from corruptions.core.arrays import REFERENCE_HEIGHT, U8, Mask
from corruptions.core.classes import COLOUR_OF_TRAIN_ID
from corruptions.core.records import Record
from corruptions.evaluation.road_users.census import Census, Rows, of_group
from corruptions.evaluation.road_users.sightings import Fate, fates, found_when_clean
from corruptions.imaging.sheet import outlined_thumbnail

NEAR_M = 30  # About what a car needs to stop from 50 km/h.
PANEL_PX = 224
_ROOM = 1.7  # A panel's side over the road user's longer one.
_LEAST_SIDE_PX = 96  # Of a frame 1024 tall.
_CLEAR_LOSS = 0.25  # A road user that loses less of itself than this was on the edge anyway.
_PREDICTION_OPACITY = 0.75
_JPEG_QUALITY = 88
_OUTLINE = (255, 255, 255)  # No class has this colour.


class CloseUp(Record):
    """One road user, whom the model finds on the clean frame and not on this one."""

    key: str
    scene: str
    number: int  # In its scene's census.
    # Lower is worse: a vehicle, beyond `NEAR_M`, a narrow loss, hidden. The level and distance come after.
    excuses: tuple[bool, bool, bool, bool]
    distance_m: float
    panels: tuple[str, str, str]  # JPEG files in base64: clean, corrupted and predicted.


def excuses(users: Rows) -> Mask:
    """For each row of `SIGHTED`, what makes its loss less grave, the weightiest first."""
    narrow = users["clean_matched_px"] - users["matched_px"] < _CLEAR_LOSS * users["pixels"]
    reasons = (of_group(users, "vehicles"), users["distance_m"] > NEAR_M, narrow, fates(users) == Fate.HIDDEN)
    return np.stack(reasons, axis=1)


def worst_loss(users: Rows) -> int | None:
    """The number of the road user whose loss in this frame is the gravest."""
    lost, why = (
        np.flatnonzero(found_when_clean(users) & (fates(users) != Fate.FOUND)),
        excuses(users).tolist(),
    )
    return min(lost.tolist(), key=lambda number: (why[number], users["distance_m"][number]), default=None)


def gravest(close_ups: Iterable[CloseUp], count: int) -> list[CloseUp]:
    return sorted(close_ups, key=lambda shown: (shown.excuses, shown.distance_m, shown.key))[:count]


def _window(box_xywh: Iterable[int], shape: tuple[int, int]) -> tuple[slice, slice]:
    left, top, width, height = map(int, box_xywh)
    wanted = max(_ROOM * max(width, height), _LEAST_SIDE_PX * shape[0] / REFERENCE_HEIGHT)
    side = min(round(wanted), *shape)
    left = min(max(left + (width - side) // 2, 0), shape[1] - side)
    top = min(max(top + (height - side) // 2, 0), shape[0] - side)
    return slice(top, top + side), slice(left, left + side)


def _jpeg(picture: U8) -> str:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=_JPEG_QUALITY, subsampling=0)
    return base64.b64encode(file.getvalue()).decode()


def _panel(array: U8, resampling: Image.Resampling) -> U8:
    return np.asarray(Image.fromarray(array).resize((PANEL_PX, PANEL_PX), resampling, reducing_gap=1))


def close_up(
    census: Census, users: Rows, number: int, *, key: str, scene: str, clean: U8, image: U8, prediction: U8
) -> CloseUp:
    """The corrupted panel has no outline, so that a reader can judge whether the road user shows."""
    window = _window(users["box_xywh"][number], census.shape)
    before, after = (_panel(picture[window], Image.Resampling.BILINEAR) for picture in (clean, image))
    inside = _panel(census.mask_of(number)[window].view(np.uint8), Image.Resampling.NEAREST).view(np.bool_)
    colours = COLOUR_OF_TRAIN_ID[_panel(prediction[window], Image.Resampling.NEAREST)]
    predicted = (_PREDICTION_OPACITY * colours + (1 - _PREDICTION_OPACITY) * after).astype(np.uint8)
    before, predicted = (outlined_thumbnail(each, inside, PANEL_PX, _OUTLINE) for each in (before, predicted))
    return CloseUp(
        key=key,
        scene=scene,
        number=number,
        excuses=excuses(users)[number].tolist(),
        distance_m=float(users["distance_m"][number]),
        panels=(_jpeg(before), _jpeg(after), _jpeg(predicted)),
    )
