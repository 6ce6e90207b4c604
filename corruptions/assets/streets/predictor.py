"""A small segmentation model for the demo: a two-layer perceptron on colour, texture and position.

It reads nothing but the image. Its weights come from `benchmarks/fit_demo_predictor.py`, which fits them
on streets that the demo does not show. It is of no use on real photographs.
"""

import json
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from scipy.special import softmax

from corruptions.core.arrays import F32, U8, U16, frozen

WORKING_SHAPE = (256, 512)
WEIGHTS_FILE = Path(__file__).with_name("predictor.json")


def features(image: U8) -> F32:
    """What the model knows about each pixel of `WORKING_SHAPE`, along the last axis."""
    small = cv2.resize(image, WORKING_SHAPE[::-1], interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    tone = small.mean(axis=2)
    colour = np.dstack([tone, small[..., 0] - small[..., 2], small[..., 1] - tone])
    edges = np.abs(np.dstack([*np.gradient(tone), tone - cv2.blur(tone, (3, 3))]))
    both = np.dstack([colour, np.sqrt(edges)])
    windows = [cv2.blur(both, size) for size in ((3, 3), (9, 9), (3, 25), (25, 3), (33, 33))]
    v, u = np.indices(WORKING_SHAPE, np.float32)
    return np.dstack([colour, *windows, v, u, np.abs(u - WORKING_SHAPE[1] // 2)])


@cache
def _model() -> tuple[U8, list[tuple[F32, F32]]]:
    stored = json.loads(WEIGHTS_FILE.read_bytes())
    layers = [(np.array(w, np.float32), np.array(b, np.float32)) for w, b in stored["layers"]]
    return np.array(stored["classes"], np.uint8), layers


def predict_street(image: U8) -> tuple[U8, U16]:
    """Train ids and 16-bit confidences for an RGB image of any size."""
    rows, columns = np.shape(image)[:2]
    classes, ((hidden, hidden_bias), (output, output_bias)) = _model()
    inputs = features(frozen("image", image, np.uint8, (rows, columns, 3)))
    scores = np.maximum(inputs @ hidden + hidden_bias, 0) @ output + output_bias
    shares = cv2.resize(softmax(cv2.blur(scores, (3, 3)), axis=2), (columns, rows))
    return classes[shares.argmax(axis=2)], np.rint(65535 * shares.max(axis=2).clip(0, 1)).astype(np.uint16)
