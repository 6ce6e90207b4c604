"""Models in plain NumPy, for `module:function`."""

import numpy as np


def all_road(image):
    logits = np.zeros((19, 2, 2), np.float32)
    logits[0] = 3
    return logits


def voc_classes(image):
    return np.zeros((21, 8, 8), np.float32)


def road_below_sky(image):
    return np.array([[10], [0]])
