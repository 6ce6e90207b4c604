"""The two models whose predictions, tallies and results are stored here."""

import numpy as np

# Road, building, vegetation, sky and car.
COLOURS = {0: (85, 85, 85), 2: (150, 130, 110), 8: (60, 80, 45), 10: (190, 205, 225), 13: (35, 40, 60)}


def colours(image):
    logits = np.full((19, *image.shape[:2]), -30, np.float32)
    for train_id, colour in COLOURS.items():
        logits[train_id] = -np.abs(image - np.float32(colour)).sum(axis=2) / 32
    return logits


def greys(image):
    return colours(image[..., 1:2].repeat(3, axis=2))
