"""Plain, hand-checkable streets: quick to draw, and independent of the demo's."""

import json
from dataclasses import replace

import numpy as np
from PIL import Image

from corruptions.core.classes import TRAIN_ID_OF_ID
from corruptions.formats.cityscapes import DEFAULT_CAMERA
from corruptions.scene.scene import Scene
from corruptions.sensor.sensor import Sensor

COLOURS = {
    1: (40, 45, 42),
    7: (84, 88, 86),
    8: (128, 124, 118),
    11: (150, 126, 108),
    17: (70, 74, 76),
    21: (52, 84, 44),
    23: (205, 218, 232),
    24: (150, 50, 46),
    26: (44, 62, 120),
}
CAMERA_FILE = {
    "extrinsic": {"baseline": 0.21, "pitch": 0.038, "roll": 0, "yaw": 0, "x": 1.7, "y": 0, "z": 1.22},
    "intrinsic": {"fx": 2262.52, "fy": 2265.3, "u0": 1096.98, "v0": 513.137},
}


def draw_street(number=0, shape=(128, 256)):
    """(image, Cityscapes ids, instance ids, disparity) of a road with a car, a person and a pole on it."""
    rng = np.random.RandomState(number)
    camera = DEFAULT_CAMERA.scaled_to(shape)
    v, u = np.mgrid[: shape[0], : shape[1]]
    x, z = camera.ground_point(u, np.maximum(v, camera.horizon_v + 0.01))
    ids = np.where(abs(x) < 4, 7, np.where(abs(x) < 7, 8, 11)).astype(np.uint8)
    ids[z > 150] = 11
    ids[(v < shape[0] * 0.3) & (abs(u / shape[1] - 0.5) < 0.25)] = 23
    ids[(v < shape[0] * 0.4) & (u < shape[1] * rng.uniform(0.1, 0.2))] = 21
    z = np.minimum(z, 150)
    instances = ids.astype(np.uint16)
    side = 1 if number % 2 else -1
    for label, across, away, width, height in (
        (26, side * rng.uniform(2.4, 3), rng.uniform(16, 22), 1.8, 1.5),
        (24, -side * rng.uniform(4.2, 4.8), rng.uniform(13, 15), 0.5, 1.75),
        (17, side * 4.3, rng.uniform(11, 12), 0.12, 4),
    ):
        left, top = camera.project(across - width / 2, height, away)
        right, foot = camera.project(across + width / 2, 0, away)
        box = (u >= left) & (u <= right) & (v >= top) & (v <= foot)
        ids[box], z[box], instances[box] = label, away, label * 1000 if label > 23 else label
    ids[v > shape[0] * 0.94] = instances[v > shape[0] * 0.94] = 1
    palette = np.zeros((34, 3))
    palette[list(COLOURS)] = np.array(list(COLOURS.values())) + rng.uniform(-12, 12, (len(COLOURS), 1))
    panels = rng.uniform(0.7, 1.15, (17, 33))[v * 16 // shape[0], u * 32 // shape[1]]
    image = palette[ids] * np.where(np.isin(ids, (11, 21)), panels, 1)[..., None]
    image = np.clip(image + rng.normal(0, 2.5, (*shape, 1)), 0, 255).astype(np.uint8)
    return image, ids, instances, np.rint(2262.52 * 0.21 / z * 256 + 1).astype(np.uint16)


def scene_name(number):
    return f"testville_000000_{number:06d}"


def street(number=0, shape=(128, 256)):
    image, ids, _, _ = draw_street(number, shape)
    labels = TRAIN_ID_OF_ID[ids]
    camera = DEFAULT_CAMERA.scaled_to(shape).fitted_to(labels)
    return Scene(
        id=f"testville/{scene_name(number)}", image=image, labels=labels, label_ids=ids, camera=camera
    )


def write_source(root, count=4, shape=(128, 256), *, split="val", calibrated=False):
    """A Cityscapes tree of `count` streets; `calibrated` adds instances, disparity and cameras."""
    for number in range(count):
        image, ids, instances, disparity = draw_street(number, shape)
        files = {"leftImg8bit.png": image, "gtFine_labelIds.png": ids}
        if calibrated:
            files |= {"gtFine_instanceIds.png": instances, "disparity.png": disparity, "camera.json": None}
        for ending, values in files.items():
            kind = ending.replace(".", "_").split("_")[0]
            path = root / kind / split / "testville" / f"{scene_name(number)}_{ending}"
            path.parent.mkdir(parents=True, exist_ok=True)
            if values is None:
                path.write_text(json.dumps(CAMERA_FILE))
            else:
                Image.fromarray(values).save(path, compress_level=1)
    return root


def colour_model(image):
    """Logits from each pixel's distance to the streets' colours: a model for `predict`."""
    logits = np.full((19, *image.shape[:2]), -30, np.float32)
    for label_id, colour in list(COLOURS.items())[1:]:
        logits[TRAIN_ID_OF_ID[label_id]] = -np.abs(image - np.float32(colour)).sum(axis=2) / 20
    return logits


def taken_with(scene, **faults):
    """The scene, as if its camera were known to have these faults and no others."""
    scene = replace(scene)
    vars(scene)["sensor"] = Sensor(**faults)
    return scene
