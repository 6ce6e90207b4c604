"""Models that take no CPU: one answers at once, and one after 50 ms, as a network on a GPU might."""

import functools
import time
from pathlib import Path

import cv2
import numpy as np

MODEL_S = 0.05


@functools.cache
def logits() -> np.ndarray:
    """Like a network's: large regions with soft edges, and a confidence that differs from pixel to pixel."""
    rng = np.random.default_rng(0)

    def field(rows: int) -> np.ndarray:
        coarse = rng.standard_normal((rows, 2 * rows), np.float32)
        return cv2.resize(coarse, (512, 256), interpolation=cv2.INTER_CUBIC)

    return np.array([10 * field(4) + 2 * field(32) + field(64) - c for c in range(19)])


def model(image: np.ndarray) -> np.ndarray:
    with Path("calls").open("ab") as calls:
        calls.write(b".")
    time.sleep(MODEL_S)
    return logits()


def instant(image: np.ndarray) -> np.ndarray:
    return logits()
