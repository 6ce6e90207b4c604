"""Measure the inserted objects' heights and cost: `python benchmarks/objects.py --source CITYSCAPES`."""

import argparse
import resource
import time
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import numpy as np

from corruptions import AssetLibrary, load_recipe
from corruptions.assets import animals, props
from corruptions.assets.props import cargo
from corruptions.core.seeding import Rng
from corruptions.effects.base import Turn
from corruptions.effects.registry import effect_class
from corruptions.formats.scene_files import SceneFiles
from corruptions.formats.sources import find_scenes
from corruptions.scene.scene import Frame

FAMILIES = {"props": props.CLASSES, "animals": animals.CLASSES, "cargo": cargo.CLASSES}


def measure(name: str, classes: Sequence[str], scenes: Sequence[SceneFiles], levels: Sequence[int]) -> None:
    """One frame for each scene that can take it, with the classes in turn."""
    effect = effect_class(name)(load_recipe(name).effects[name], AssetLibrary())
    heights: dict[int, list[int]] = {level: [] for level in levels}
    seconds = []
    for files, class_name in zip(scenes, cycle(classes)):
        if class_name not in effect.accepts(scene := files.read()):
            continue
        start = time.process_time()
        parameters = effect.sample(scene, Turn(class_name), Rng(scene.id, class_name))
        frames: dict[int, Frame] = {3: effect.render(scene, parameters, 3)}
        seconds.append(time.process_time() - start)
        for level in levels:
            frame = frames.get(level) or effect.render(scene, parameters, level)
            heights[level] += [found.box_xywh[3] for found in frame.objects]
    print(f"  {len(seconds)} frames; level 3 takes a median of {1000 * np.median(seconds):.0f} ms of CPU")
    for level, values in heights.items():
        quartiles = " / ".join(f"{value:.0f}" for value in np.percentile(values, (25, 50, 75)))
        print(f"  level {level}: {len(values)} masks, whose heights have the quartiles {quartiles} px")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, nargs="+", required=True, help="Cityscapes, at 2048x1024")
    parser.add_argument("--limit", type=int, default=50, help="how many scenes to use, from any split")
    arguments = parser.parse_args()
    scenes = list(find_scenes(arguments.source, split=None).values())[: arguments.limit]
    for family, classes in FAMILIES.items():
        print(family)
        if family == "cargo":
            measure("obstacles", classes, scenes, range(1, 6))
        else:
            measure("objects", classes, scenes, [3])
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
