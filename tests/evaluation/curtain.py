"""An effect, a source and models with which a model goes blind at a known distance."""

import json
from typing import ClassVar

import numpy as np
from PIL import Image

from corruptions.authoring import Effect, Frame, Levels, Record
from corruptions.core.classes import BUILDING, CAR, ID_OF_TRAIN_ID, PERSON, ROAD
from corruptions.core.records import at
from tests.streets import CAMERA_FILE

SHAPE = (128, 256)
UNIT_DISPARITY_M = 2262.52 * 0.21
# Four scenes, each with four people within 30 m and one beyond, and a car.
PEOPLE_M = [[near, near + 6, near + 12, near + 18, 40 + near] for near in (7, 8, 9, 11)]
CAR_M = 10


def box_of(number):
    return [20 + 30 * number, 50, 6, 20]


def write_source(root):
    """A pixel's red is its class, and its green its distance in metres."""
    for scene, distances in enumerate(PEOPLE_M):
        labels, metres = np.full(SHAPE, BUILDING, np.uint8), np.full(SHAPE, 100, np.uint8)
        labels[64:], metres[64:] = ROAD, 1
        instances = ID_OF_TRAIN_ID[labels].astype(np.uint16)
        for number, distance in enumerate([*distances, CAR_M]):
            left, top, width, height = box_of(number)
            box, train_id = np.s_[top : top + height, left : left + width], CAR if number == 5 else PERSON
            labels[box], metres[box] = train_id, distance
            instances[box] = 1000 * int(ID_OF_TRAIN_ID[train_id]) + number
        files = {
            "leftImg8bit": np.dstack([labels, metres, np.full(SHAPE, scene, np.uint8)]),
            "gtFine_labelIds": ID_OF_TRAIN_ID[labels],
            "gtFine_instanceIds": instances,
            "disparity": np.minimum(np.rint(UNIT_DISPARITY_M * 256 / metres + 1), 65535).astype(np.uint16),
        }
        root.mkdir(exist_ok=True)
        for ending, values in files.items():
            Image.fromarray(values).save(root / f"town_000000_00000{scene}_{ending}.png")
        (root / f"town_000000_00000{scene}_camera.json").write_text(json.dumps(CAMERA_FILE))
    return root


class Settings(Record):
    visibility_m: Levels[float] = (200, 64, 32, 16, 8)


class Curtain(Effect[Settings, Record]):
    """Turns all beyond the visibility into a wall, and masks what lies beyond twice that."""

    name, version = "curtain", 1
    settings_type, parameters_type = Settings, Record
    level_wording: ClassVar = {"visibility_m": "{} of visibility"}

    def sample(self, scene, turn, rng):
        return Record()

    def render(self, scene, parameters, severity):
        visibility_m, image = at(self.settings.visibility_m, severity), scene.image.copy()
        image[..., 0][image[..., 1] > visibility_m] = BUILDING
        image[0, 0, 2] = visibility_m
        return Frame(image=image, labels=scene.labels, invalid=image[..., 1] > 2 * visibility_m)


def _scores(classes):
    return np.float32(10) * (classes == np.arange(19)[:, None, None])


def keen(image):
    """Sees whatever shows."""
    return _scores(image[..., 0])


def blind(image):
    """Takes all above the road's first rows for people."""
    return _scores(np.where(np.indices(image.shape[:2])[0] < 72, PERSON, ROAD))


def banded(image):
    """Takes the rows in which people stand for people, and all else for cars."""
    rows = np.indices(image.shape[:2])[0]
    return _scores(np.where((rows >= 50) & (rows < 62), PERSON, CAR))


def dim(image):
    """Sees about half as far under the curtain, and never beyond 45 m."""
    reach_m = min(image[0, 0, 2] / 2 + 2 if image[0, 0, 2] >= len(PEOPLE_M) else 45, 45)
    return _scores(np.where(image[..., 1] > reach_m, BUILDING, image[..., 0]))
