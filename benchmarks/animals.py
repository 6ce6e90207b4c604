"""Whether a classifier of photographs knows the built-in animals, and what they cost beside the props.

    python benchmarks/animals.py --source CITYSCAPES [--objects CUTOUTS] [--sheet crops.png]

It renders `synobjs` at level 3 and asks ResNet-50 about a square round each animal. With `--objects`, the
classes that have cut-outs are drawn from those, which gives the figure for photographs.
"""

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoModelForImageClassification

from corruptions import AssetLibrary, Frame, Job, load_recipe
from corruptions.assets import animals, props
from corruptions.core.arrays import U8
from corruptions.generation.selection import Filter
from corruptions.imaging.sheet import Tile, close_up, contact_sheet

CLASSIFIER = "microsoft/resnet-50"
# ImageNet has no giraffe and no baby. Its only kangaroo is the wallaby, and it has three kinds of elephant.
IMAGENET = {
    "cheetah": {293},
    "chimpanzee": {367},
    "elephant": {101, 385, 386},
    "flamingo": {130},
    "gorilla": {366},
    "hippopotamus": {344},
    "kangaroo": {104},
    "koala": {105},
    "lion": {291},
    "panda": {388},
    "penguin": {145},
    "polar bear": {296},
    "tiger": {292},
    "zebra": {340},
}
SIDE_PX, MEAN, SPREAD = 224, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def frames(arguments: argparse.Namespace, classes: Sequence[str], each: int) -> Iterator[tuple[Frame, float]]:
    """`each` frames of every class, with the CPU seconds that one took to render."""
    changes = [
        f"effects.objects.classes=[{', '.join(classes)}]",
        f"subsets.synobjs.frames_per_500_scenes={500 * each * len(classes)}",
    ]
    library = AssetLibrary(objects=tuple(arguments.objects))
    job = Job(load_recipe("synobjs", changes, seed=arguments.seed), arguments.source, library=library)
    plan = job.plan(Filter(limit=each * len(classes)))
    job.render(plan[0])  # Compiling is not counted.
    for planned in plan:
        scene, start = job.read(planned.scene), time.process_time()
        frame, *_ = job.renderer.render(scene, job.renderer.sample(scene, planned), 3)
        yield frame, time.process_time() - start


def top_five(model: torch.nn.Module, crop: U8) -> list[int]:
    pixels = torch.tensor((crop / 255 - MEAN) / SPREAD, dtype=torch.float32).permute(2, 0, 1)
    with torch.inference_mode():
        return model(pixels[None]).logits[0].topk(5).indices.tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--source", type=Path, nargs="+", required=True)
    parser.add_argument("--objects", type=Path, nargs="+", default=[])
    parser.add_argument("--classes", nargs="+", default=animals.CLASSES)
    parser.add_argument("--each", type=int, default=20, help="frames of each class")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sheet", type=Path, help="also save the crops")
    arguments = parser.parse_args()

    crops, seconds = defaultdict(list), []
    for frame, cost in frames(arguments, arguments.classes, arguments.each):
        crops[frame.objects[0].class_name].append(close_up(frame.image, frame.objects[0].box_xywh, SIDE_PX))
        seconds.append(cost)
    if arguments.sheet:
        rows = [[Tile(crop, name) for crop in some] for name, some in sorted(crops.items())]
        Image.fromarray(contact_sheet(rows)).save(arguments.sheet)

    model, named = AutoModelForImageClassification.from_pretrained(CLASSIFIER).eval(), []
    print("| Class | First | Among five | Crops |\n|---|---|---|---|")
    for name in sorted(crops.keys() & IMAGENET.keys()):
        hits = np.array([np.isin(top_five(model, crop), list(IMAGENET[name])) for crop in crops[name]])
        print(f"| {name} | {hits[:, 0].sum()} | {hits.any(axis=1).sum()} | {len(hits)} |")
        named.append(hits)
    hits = np.concatenate(named)
    print(f"| All | {hits[:, 0].mean():.0%} | {hits.any(axis=1).mean():.0%} | {len(hits)} |")

    animal = statistics.mean(seconds)
    prop = statistics.mean(cost for _, cost in frames(arguments, props.CLASSES, arguments.each))
    print(f"\nCPU for an animal: {1000 * animal:.0f} ms, or {animal / prop:.2f} times that for a prop.")


if __name__ == "__main__":
    main()
