"""The worst losses as pictures: one road user on the clean frame, the corrupted one and the prediction."""

import base64
import io
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from corruptions.core.arrays import REFERENCE_HEIGHT, U8
from corruptions.core.classes import COLOUR_OF_TRAIN_ID
from corruptions.evaluation.road_users.census import Census, Rows, of_group
from corruptions.evaluation.road_users.sightings import Fate, fates, found_when_clean
from corruptions.imaging.sheet import outlined_thumbnail

NEAR_M = 30  # About what a car needs to stop from 50 km/h.
SHOWN = 3
PANEL_PX = 224
_ROOM = 1.7  # A panel's side over the road user's longer one.
_LEAST_SIDE_PX = 96  # Of a frame 1024 tall.
_CLEAR_LOSS = 0.25  # A road user that loses less of itself than this was on the edge anyway.
_PREDICTION_OPACITY = 0.75
_JPEG_QUALITY = 88
_OUTLINE = (255, 255, 255)  # No class has this colour.

Place = tuple[str, float | None]  # A subset and a level.


@dataclass(frozen=True, order=True)
class Loss:
    """A road user whom the model finds on the clean frame and not on this one. The gravest sorts first."""

    excuses: tuple[bool, ...]  # It is a vehicle; beyond `NEAR_M`; narrowly lost; hidden.
    distance_m: float
    key: str
    scene: str
    number: int  # In its scene's census.
    panels: tuple[str, ...] = field(default=(), compare=False)  # Once they are drawn: JPEG files in base64.


def gravest_loss(users: Rows, *, key: str, scene: str) -> Loss | None:
    """Among one frame's rows of `SIGHTED`."""
    fate = fates(users)
    narrow = users["clean_matched_px"] - users["matched_px"] < _CLEAR_LOSS * users["pixels"]
    reasons = (of_group(users, "vehicles"), users["distance_m"] > NEAR_M, narrow, fate == Fate.HIDDEN)
    losses = (
        Loss(
            tuple(bool(own[number]) for own in reasons),
            float(users["distance_m"][number]),
            key,
            scene,
            number,
        )
        for number in np.flatnonzero(found_when_clean(users) & (fate != Fate.FOUND)).tolist()
    )
    return min(losses, default=None)


def first_screen(losses: Mapping[Place, Sequence[Loss]]) -> list[tuple[Place, Loss]]:
    """The few to show: the nearest people at the mildest level, each once, and of different scenes."""
    every = [(place, loss) for place, own in losses.items() for loss in own]
    every.sort(key=lambda pair: (pair[1].excuses, pair[0][1] or 0, pair[1], pair[0][0]))
    users: dict[tuple[str, int], tuple[Place, Loss]] = {}
    for place, loss in every:
        users.setdefault((loss.scene, loss.number), (place, loss))
    earlier: Counter[str] = Counter()
    ranked = []
    for position, (place, loss) in enumerate(users.values()):
        ranked.append(((loss.excuses, earlier[loss.scene], position), (place, loss)))
        earlier[loss.scene] += 1
    return [pair for _, pair in sorted(ranked)[:SHOWN]]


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


def with_panels(loss: Loss, census: Census, *, clean: U8, image: U8, prediction: U8) -> Loss:
    """Draw a `loss`. The corrupted panel has no outline, so that a reader can judge whether anyone shows."""
    window = _window(census.users["box_xywh"][loss.number], census.shape)
    before, after = (_panel(picture[window], Image.Resampling.BICUBIC) for picture in (clean, image))
    inside = _panel(census.mask_of(loss.number)[window].view(np.uint8), Image.Resampling.NEAREST) > 0
    colours = COLOUR_OF_TRAIN_ID[_panel(prediction[window], Image.Resampling.NEAREST)]
    predicted = (_PREDICTION_OPACITY * colours + (1 - _PREDICTION_OPACITY) * after).astype(np.uint8)
    before, predicted = (outlined_thumbnail(each, inside, PANEL_PX, _OUTLINE) for each in (before, predicted))
    return replace(loss, panels=(_jpeg(before), _jpeg(after), _jpeg(predicted)))
