"""Each built-in kind of ground at level 3: how vivid, sharp and bright it is, and how long it takes.

    python benchmarks/ground.py --source CITYSCAPES [--limit N]

Saturation is HSV's, sharpness the mean absolute 4-neighbour Laplacian of luma, and all are out of 255.
Each is a mean over a frame's replaced pixels; the table has the median frame, then the least and the most.
A second table gives the share of each group of classes that every level hides.
"""

import argparse
import statistics
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np

from corruptions.core import classes
from corruptions.effects.base import Effect
from corruptions.effects.world.ground.effect import KINDS, GroundParameters
from corruptions.generation.job import Job
from corruptions.scene.scene import Frame, Scene

GROUPS = {
    "Road and sidewalk": [classes.ROAD, classes.SIDEWALK],
    "Terrain": [classes.TERRAIN],
    "Vehicles": list(range(classes.CAR, classes.BICYCLE + 1)),
    "People": [classes.PERSON, classes.RIDER],
}


def likeness(frame: Frame) -> tuple[float, float, float]:
    inside = cv2.erode(frame.invalid.view(np.uint8), np.ones((3, 3), np.uint8)) > 0  # Without the cut's edge.
    luma = cv2.cvtColor(frame.image, cv2.COLOR_RGB2GRAY)
    saturation = cv2.cvtColor(frame.image, cv2.COLOR_RGB2HSV)[..., 1]
    sharpness = np.abs(cv2.Laplacian(luma, cv2.CV_32F))
    return saturation[inside].mean(), sharpness[inside].mean(), luma[inside].mean()


def print_kinds(ground: Effect, scenes: list[Scene]) -> None:
    print("| Kind | Saturation | Sharpness | Luma | CPU ms | First use, s |\n|---|---|---|---|---|---|")
    for kind in KINDS:
        start = time.process_time()
        ground.render(replace(scenes[0]), GroundParameters(kind=kind, seed=0), 3)
        first_use, rows = time.process_time() - start, []
        for seed, scene in enumerate(scenes):
            start = time.process_time()  # A copy of the scene has yet to estimate its depth and light.
            frame = ground.render(replace(scene), GroundParameters(kind=kind, seed=seed), 3)
            milliseconds = 1000 * (time.process_time() - start)
            rows.append((*likeness(frame), milliseconds))
        cells = (
            f"{statistics.median(c):.0f} ({min(c):.0f} to {max(c):.0f})" for c in zip(*rows, strict=True)
        )
        print(f"| `{kind}` | {' | '.join(cells)} | {first_use:.2f} |", flush=True)


def print_hidden(ground: Effect, scenes: list[Scene]) -> None:
    counts = np.zeros((6, 256), np.int64)  # By class: all pixels, and then those that each level hides.
    for seed, (scene, kind) in enumerate(zip(scenes, cycle(ground.settings.kinds))):
        counts[0] += np.bincount(scene.labels.ravel(), minlength=256)
        for level in range(1, 6):
            frame = ground.render(scene, GroundParameters(kind=kind, seed=seed), level)
            counts[level] += np.bincount(scene.labels[frame.invalid], minlength=256)
    print("\n| Hidden, % | 1 | 2 | 3 | 4 | 5 |\n|---|---|---|---|---|---|")
    for name, group in GROUPS.items():
        whole, *hidden = counts[:, group].sum(axis=1).tolist()
        print(f"| {name} | {' | '.join(f'{100 * part / whole:.0f}' if whole else '' for part in hidden)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--source", type=Path, required=True, help="Cityscapes, at 2048x1024")
    parser.add_argument("--limit", type=int, default=12, help="how many val scenes to use")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    job = Job("outofcontext", arguments.source)
    scenes = [job.read(name) for name in list(job.scenes)[: arguments.limit]]
    print_kinds(job.renderer.effects["ground"], scenes)
    print_hidden(job.renderer.effects["ground"], scenes)


if __name__ == "__main__":
    main()
