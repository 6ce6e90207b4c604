"""Each built-in kind of ground at level 3: how vivid, sharp and bright it is, and how long it takes.

    python benchmarks/ground.py --source CITYSCAPES [--limit N]

Saturation is HSV's, sharpness the mean absolute 4-neighbour Laplacian of luma, and all are out of 255.
Each is a mean over a frame's replaced pixels; the table has the median frame, then the least and the most.
"""

import argparse
import statistics
import time
from pathlib import Path

import cv2
import numpy as np

from corruptions.core.scene import Frame
from corruptions.effects.ground.effect import KINDS, GroundParameters
from corruptions.generation.job import Job


def likeness(frame: Frame) -> tuple[float, float, float]:
    inside = (
        cv2.erode(frame.invalid.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    )  # Without the cut's edge.
    luma, saturation = (
        cv2.cvtColor(frame.image, cv2.COLOR_RGB2GRAY),
        cv2.cvtColor(frame.image, cv2.COLOR_RGB2HSV),
    )
    sharpness = np.abs(cv2.Laplacian(luma, cv2.CV_32F))
    return saturation[..., 1][inside].mean(), sharpness[inside].mean(), luma[inside].mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--source", type=Path, required=True, help="Cityscapes, at 2048x1024")
    parser.add_argument("--limit", type=int, default=12, help="how many val scenes to use")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    job = Job("outofcontext", arguments.source)
    scenes = [job.read(name) for name in list(job.scenes)[: arguments.limit]]
    ground = job.renderer.effects["ground"]
    print("| Kind | Saturation | Sharpness | Luma | CPU ms | First use, s |\n|---|---|---|---|---|---|")
    for kind in KINDS:
        start = time.process_time()
        ground.render(scenes[0], GroundParameters(kind=kind, seed=0), 3)
        first_use, rows = time.process_time() - start, []
        for seed, scene in enumerate(scenes):
            start = time.process_time()
            frame = ground.render(scene, GroundParameters(kind=kind, seed=seed), 3)
            milliseconds = 1000 * (time.process_time() - start)
            rows.append((*likeness(frame), milliseconds))
        cells = (
            f"{statistics.median(c):.0f} ({min(c):.0f} to {max(c):.0f})" for c in zip(*rows, strict=True)
        )
        print(f"| `{kind}` | {' | '.join(cells)} | {first_use:.2f} |", flush=True)


if __name__ == "__main__":
    main()
