"""The 19 Cityscapes training classes (Cordts et al., CVPR 2016)."""

import numpy as np

from corruptions.core.arrays import U8, Mask

# Name, Cityscapes id and colour, in train-id order.
_TABLE = (
    ("road", 7, (128, 64, 128)),
    ("sidewalk", 8, (244, 35, 232)),
    ("building", 11, (70, 70, 70)),
    ("wall", 12, (102, 102, 156)),
    ("fence", 13, (190, 153, 153)),
    ("pole", 17, (153, 153, 153)),
    ("traffic light", 19, (250, 170, 30)),
    ("traffic sign", 20, (220, 220, 0)),
    ("vegetation", 21, (107, 142, 35)),
    ("terrain", 22, (152, 251, 152)),
    ("sky", 23, (70, 130, 180)),
    ("person", 24, (220, 20, 60)),
    ("rider", 25, (255, 0, 0)),
    ("car", 26, (0, 0, 142)),
    ("truck", 27, (0, 0, 70)),
    ("bus", 28, (0, 60, 100)),
    ("train", 31, (0, 80, 100)),
    ("motorcycle", 32, (0, 0, 230)),
    ("bicycle", 33, (119, 11, 32)),
)

CLASS_NAMES = tuple(name for name, _, _ in _TABLE)
CLASS_COUNT = len(_TABLE)
VOID = 255
ROAD, SIDEWALK, BUILDING, WALL, FENCE, POLE, TRAFFIC_LIGHT, TRAFFIC_SIGN, VEGETATION, TERRAIN = range(10)
SKY, PERSON, RIDER, CAR, TRUCK, BUS, TRAIN, MOTORCYCLE, BICYCLE = range(10, 19)
INSERTED = CLASS_COUNT  # In `Scene.surfaces`, never in labels: an object of no known class.

LARGEST_ID = 33

# Lookup tables of 256 entries. Void maps to id 0 (unlabeled) and to black.
ID_OF_TRAIN_ID = np.zeros(256, np.uint8)
ID_OF_TRAIN_ID[:CLASS_COUNT] = [label_id for _, label_id, _ in _TABLE]
TRAIN_ID_OF_ID = np.full(256, VOID, np.uint8)
TRAIN_ID_OF_ID[ID_OF_TRAIN_ID[:CLASS_COUNT]] = np.arange(CLASS_COUNT)
COLOUR_OF_TRAIN_ID = np.zeros((256, 3), np.uint8)
COLOUR_OF_TRAIN_ID[:CLASS_COUNT] = [colour for _, _, colour in _TABLE]


def paved(labels: U8) -> Mask:
    """Road and sidewalk."""
    return labels <= SIDEWALK
