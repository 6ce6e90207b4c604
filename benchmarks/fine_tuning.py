"""Whether fine-tuning with `RandomCorruption` helps on real weather. The results are in fine_tuning.md.

python benchmarks/fine_tuning.py --model FILE.py:FUNCTION --source CITYSCAPES --real ACDC --cache FOLDER

FUNCTION takes no argument and returns a trained PyTorch module, from batches of RGB with ImageNet's mean and
deviation to 19 planes of logits at any resolution. Scoring here is plain NumPy, apart from the tool's own.
"""

import argparse
import hashlib
import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch.nn import functional

from corruptions import RandomCorruption
from corruptions.core.arrays import I64, U8
from corruptions.core.classes import CLASS_COUNT, VOID
from corruptions.formats.truth import find_truth
from corruptions.models.functions import NamedFunction
from corruptions.models.networks import resized_image
from corruptions.models.preprocessing import IMAGENET_MEAN, IMAGENET_STD
from corruptions.models.scores import resized_classes

Pair = tuple[U8, U8]  # A picture and its train ids.
Augmentation = Callable[[U8, U8], Pair]
Counts = dict[str, I64]  # By set of frames: (frame, true class, predicted class).

CHANCE = 0.5  # That a training frame is augmented: `RandomCorruption`'s default.
CROPS_PER_FRAME = 2
LEAST_CLASS_SHARE = 0.002  # Of a set's labelled pixels, for a class to count in its mIoU.
RESAMPLES = 2000
CLEAN, REAL = "clean", "all real"
ARMS = ("plain", "jitter", "corruptions")


def jitter(seed: int) -> Augmentation:
    """What costs nothing: exposure from 3 stops under to 1 over, with contrast, colour cast and noise."""
    rng = np.random.default_rng([seed, 1])

    def augment(image: U8, labels: U8) -> Pair:
        if rng.random() >= CHANCE:
            return image, labels
        gain = 2 ** (rng.uniform(-3, 1) / 2.2) * rng.uniform(0.85, 1.15, 3)
        values = image * gain.astype(np.float32)
        values = values.mean() + (values - values.mean()) * rng.uniform(0.5, 1.5)
        values += rng.standard_normal(image.shape, np.float32) * rng.uniform(0, 8)
        return values.clip(0, 255).astype(np.uint8), labels

    return augment


def augmentation(arm: str, seed: int, effects: list[str]) -> Augmentation:
    if arm == "plain":
        return lambda image, labels: (image, labels)
    if arm == "jitter":
        return jitter(seed)
    return RandomCorruption(effects, p=CHANCE, seed=seed)


def labelled(paths: list[Path], split: str, size_wh: tuple[int, int]) -> dict[str, list[Pair]]:
    """Each subset's frames, with the pictures at this size and the labels at no more than it."""
    sets = defaultdict(list)
    for frame in find_truth(paths, split=split).select().frames.values():
        labels = frame.read("labels")
        if len(labels) > size_wh[1]:
            labels = resized_classes(labels, size_wh[::-1])
        sets[frame.subset.name].append((resized_image(frame.read("image"), size_wh[::-1]), labels))
    return dict(sets)


def logits_of(network: Any, images: list[U8], shape: tuple[int, ...]) -> Any:
    values = (torch.from_numpy(np.stack(images)) / 255 - torch.tensor(IMAGENET_MEAN)) / torch.tensor(
        IMAGENET_STD
    )
    logits = network(values.permute(0, 3, 1, 2).to(next(network.parameters()).device))
    return functional.interpolate(logits[:, :CLASS_COUNT], shape, mode="bilinear")


def crops(frames: list[Pair], augment: Augmentation, side: int, seed: int) -> Iterator[Pair]:
    """Every arm has the same frames, places and flips under one seed."""
    rng = np.random.default_rng([seed, 0])
    while True:
        image, labels = frames[rng.integers(len(frames))]
        image, labels = augment(image, resized_classes(labels, image.shape[:2]))
        for _ in range(CROPS_PER_FRAME):
            top, left = rng.integers(np.array(labels.shape) - side + 1)
            window, direction = np.s_[top : top + side, left : left + side], rng.choice([-1, 1])
            yield image[window][:, ::direction], labels[window][:, ::direction]


def fine_tune(network: Any, samples: Iterator[Pair], options: argparse.Namespace) -> None:
    """The network stays in evaluation mode, since batches this small would spoil its batch statistics."""
    optimiser = torch.optim.AdamW(network.parameters(), options.rate)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, options.rate, options.steps, pct_start=0.1, cycle_momentum=False
    )
    for _ in range(options.steps):
        images, labels = zip(*(next(samples) for _ in range(options.batch)), strict=True)
        logits = logits_of(network, list(images), labels[0].shape)
        truth = torch.from_numpy(np.stack(labels)).to(logits.device).long()
        loss = functional.cross_entropy(logits, truth, ignore_index=VOID, reduction="sum")
        optimiser.zero_grad()
        (loss / (truth != VOID).sum().clamp(min=1)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()


@torch.inference_mode()
def confusions(network: Any, frames: list[Pair]) -> I64:
    tables = []
    for image, labels in frames:
        predicted = logits_of(network, [image], labels.shape)[0].max(0).indices.cpu().numpy()
        known = labels != VOID
        cells = labels[known].astype(np.int64) * CLASS_COUNT + predicted[known]
        tables.append(np.bincount(cells, minlength=CLASS_COUNT**2).reshape(CLASS_COUNT, CLASS_COUNT))
    return np.stack(tables)


def ious(counts: I64, weights: Any) -> Any:
    """(draw, class) in percent, with each frame counted as often as `weights` (draw, frame) says."""
    hits, true, predicted = np.einsum("fcc->fc", counts), counts.sum(axis=2), counts.sum(axis=1)
    with np.errstate(invalid="ignore"):
        return np.where(
            weights @ true > 0, 100 * (weights @ hits) / (weights @ (true + predicted - hits)), np.nan
        )


def mious(counts: I64, weights: Any) -> Any:
    true = counts.sum(axis=(0, 2))
    return np.nanmean(ious(counts, weights)[:, true >= LEAST_CLASS_SHARE * true.sum()], axis=1)


def as_they_are(counts: I64) -> Any:
    return np.ones((1, len(counts)))


def level(runs: list[I64]) -> str:
    """The mean over seeds, with their range."""
    scores = [mious(counts, as_they_are(counts))[0] for counts in runs]
    spread = f" ({min(scores):.1f} to {max(scores):.1f})" if len(runs) > 1 else ""
    return f"{np.mean(scores):.1f}{spread}"


def gain(runs: list[I64], others: list[I64]) -> str:
    """The mean difference, with a 95% interval from resampling frames and seeds, both in pairs."""
    rng, frames = np.random.default_rng(0), len(runs[0])
    weights = np.vstack([as_they_are(runs[0]), rng.multinomial(frames, [1 / frames] * frames, RESAMPLES)])
    gains = np.array([mious(a, weights) - mious(b, weights) for a, b in zip(runs, others, strict=True)])
    seeds = rng.integers(len(runs), size=(len(runs), RESAMPLES))
    low, high = np.percentile(np.take_along_axis(gains[:, 1:], seeds, axis=0).mean(axis=0), [2.5, 97.5])
    return f"{gains[:, 0].mean():+.1f} ({low:+.1f}, {high:+.1f})"


def report(results: dict[str, list[Counts]]) -> Iterator[str]:
    sizes = {name: len(counts) for name, counts in results["start"][0].items()}

    def row(title: str, cells: list[str]) -> str:
        return f"| {title} | {' | '.join(cells)} |"

    def runs(arm: str, name: str) -> list[I64]:
        return [run[name] for run in results[arm]]

    yield row("mIoU", [f"{name} ({size})" for name, size in sizes.items()])
    yield "|---" * (len(sizes) + 1) + "|"
    for arm in results:
        yield row(arm, [level(runs(arm, name)) for name in sizes])
    for arm, other in [("jitter", "plain"), ("corruptions", "plain"), ("corruptions", "jitter")]:
        if {arm, other} <= results.keys():
            yield row(f"{arm} less {other}", [gain(runs(arm, name), runs(other, name)) for name in sizes])


def size(text: str) -> tuple[int, int]:
    width, height = map(int, text.split("x"))
    return width, height


def parsed() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", required=True, metavar="FILE.py:FUNCTION")
    parser.add_argument("--source", type=Path, action="append", required=True, help="With train and val.")
    parser.add_argument("--real", type=Path, required=True, help="Labelled photographs, by condition.")
    parser.add_argument(
        "--cache", type=Path, required=True, help="Keeps each run. Empty it if effects change."
    )
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS)
    parser.add_argument(
        "--effects", nargs="+", default=["night", "fog", "snow", "lensrain", "flare", "camera"]
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--batch", type=int, default=4)
    parser.add_argument("--crop", type=int, default=256)
    parser.add_argument("--rate", type=float, default=1e-5)
    parser.add_argument("--size", type=size, default=(1024, 512), help="Of the source's pictures.")
    parser.add_argument("--real-size", type=size, default=(1280, 720))
    parser.add_argument("--device", default="cpu")
    return parser.parse_args()


def main() -> None:
    options = parsed()
    cv2.setNumThreads(1)
    build: Any = NamedFunction(options.model, {})
    [train] = labelled(options.source, "train", options.size).values()
    [clean] = labelled(options.source, "val", options.size).values()
    real = labelled([options.real], "val", options.real_size)

    def run(arm: str, seed: int) -> Counts:
        stated = {key: value for key, value in vars(options).items() if key not in ("arms", "seeds", "cache")}
        stated["effects"] = options.effects if arm == "corruptions" else None
        key = hashlib.sha256(json.dumps(stated, default=str).encode()).hexdigest()[:12]
        if not (file := options.cache / f"{arm}-{seed}-{key}.npz").exists():
            begun = time.process_time()
            torch.manual_seed(seed)
            network = build().to(options.device).eval()
            if arm != "start":
                samples = crops(train, augmentation(arm, seed, options.effects), options.crop, seed)
                fine_tune(network, samples, options)
            options.cache.mkdir(parents=True, exist_ok=True)
            np.savez(file, **{n: confusions(network, frames) for n, frames in {CLEAN: clean, **real}.items()})
            print(f"{arm}, seed {seed}: {time.process_time() - begun:.0f} CPU seconds", flush=True)
        with np.load(file) as stored:
            conditions = {name: stored[name] for name in real}
            return {CLEAN: stored[CLEAN], REAL: np.concatenate(list(conditions.values())), **conditions}

    results = {"start": [run("start", 0)]}
    results |= {arm: [run(arm, seed) for seed in range(options.seeds)] for arm in options.arms}
    print(f"Fine-tuned on {len(train)} frames.", *report(results), sep="\n")


if __name__ == "__main__":
    main()
