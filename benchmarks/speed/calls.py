"""CPU time of the library's calls on scenes that they have not seen: `python calls.py FOLDER [CALL ...]`.

FOLDER is a flat Cityscapes source. It uses only what 0.2.0 had too, so that it can time that beside this.
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

import corruptions
from corruptions.core.classes import TRAIN_ID_OF_ID

Call = Callable[[int], object]  # Of a scene's number.
SCENES = 27  # Each class of object and kind of ground comes up.


def calls(source: Path) -> dict[str, Callable[[], Call]]:
    """How to set up each call."""
    paths = sorted(source.glob("*_leftImg8bit.png"))[:SCENES]
    images = [np.array(Image.open(path)) for path in paths]
    ids = (str(path).replace("leftImg8bit", "gtFine_labelIds") for path in paths)
    labels = [TRAIN_ID_OF_ID[np.array(Image.open(path))] for path in ids]

    def transform(effect: str) -> Call:
        corrupted = corruptions.RandomCorruption([effect], p=1, seed=0)
        return lambda n: corrupted(images[n], labels[n])

    def rendering(recipe: str) -> Call:
        job = corruptions.Job(recipe, source)
        plan = job.plan(corruptions.Filter(limit=SCENES), workers=1)
        plan = (list(plan) * SCENES)[:SCENES]
        scenes = [job.read(planned.scene) for planned in plan]
        return lambda n: job.renderer.render(scenes[n], job.renderer.sample(scenes[n], plan[n]), 3)

    def scoring() -> Call:
        scorer, confidence = corruptions.Scorer(), np.full(labels[0].shape, 0.9, np.float32)
        return lambda n: scorer.update(labels[n], confidence, labels[n], labels[n] == 8)

    setups: dict[str, Callable[[], Call]] = {
        "load_recipe": lambda: lambda n: corruptions.load_recipe("bravo", seed=n),
        "corrupt": lambda: lambda n: corruptions.corrupt(images[n], "rain", labels=labels[n]),
        "CorruptedDataset": lambda: corruptions.CorruptedDataset("synrain", source).__getitem__,
        "Scorer.update": scoring,
    }
    for effect in ("rain", "flare", "fog", "objects", "ground"):
        setups[f"RandomCorruption-{effect}"] = lambda effect=effect: transform(effect)
    recipes = ("synrain", "synflare", "synobjs", "outofcontext", "obstacles", "lensrain", "fog")
    for recipe in (*recipes, "night", "snow", "camera"):
        setups[f"render-{recipe}"] = lambda recipe=recipe: rendering(recipe)
    return setups


def main(source: str, *wanted: str) -> None:
    for name, setup in calls(Path(source)).items():
        if wanted and not name.startswith(wanted):
            continue
        call, times = setup(), []
        for number in range(SCENES):
            start = time.process_time()
            call(number)
            times.append(1000 * (time.process_time() - start))
        later = times[1:]
        print(
            f"{name}: first {times[0]:.0f} ms, then {statistics.mean(later):.0f} on average "
            f"(median {statistics.median(later):.0f})",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
