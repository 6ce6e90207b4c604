"""Night beside photographs of it: `python benchmarks/night.py --source CITYSCAPES --acdc DIR --sharp DIR`."""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from real_conditions import photographs
from scipy import ndimage

from corruptions import Job
from corruptions.core.arrays import F64, U8
from corruptions.core.classes import CLASS_NAMES
from corruptions.formats.images import read_rgb
from corruptions.formats.trees import file_member
from corruptions.imaging.filters import resize_nearest

CLASSES = ("road", "sidewalk", "building", "vegetation", "sky", "pole", "traffic sign", "car")
LEAST_CLASS_SHARE = 0.0005  # Of a frame, for it to count.
GREY_BANDS = ((8, 16), (16, 32), (32, 64), (64, 128))
TILE_PX = 24


def grey(image: U8) -> F64:
    return image @ np.array([0.299, 0.587, 0.114])


def class_greys(frames: Sequence[tuple[U8, U8]], name: str) -> str:
    """The median over the frames of a class's median, and of its 10th and 90th percentiles."""
    pixels = ((image[labels == CLASS_NAMES.index(name)], labels.size) for image, labels in frames)
    greys = [
        np.percentile(grey(own), (50, 10, 90)) for own, size in pixels if len(own) > LEAST_CLASS_SHARE * size
    ]
    return "{:.0f} ({:.0f} to {:.0f})".format(*np.median(greys, axis=0)) if greys else ""


def noise_by_band(image: U8) -> list[float]:
    """The deviation of fine detail in the calmer tiles of each band of grey."""

    def tiles(plane: F64) -> F64:
        rows, columns = (size // TILE_PX for size in plane.shape)
        return plane[: rows * TILE_PX, : columns * TILE_PX].reshape(rows, TILE_PX, columns, TILE_PX)

    shown = grey(image)
    level, detail = (
        tiles(shown).mean(axis=(1, 3)),
        tiles(shown - ndimage.gaussian_filter(shown, 3)).std(axis=(1, 3)),
    )
    bands = (detail[(level >= low) & (level < high)] for low, high in GREY_BANDS)
    return [np.percentile(band, 20) if band.size > 20 else np.nan for band in bands]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--source", type=Path, nargs="+", required=True, help="Cityscapes, of which val is used"
    )
    parser.add_argument("--acdc", type=Path, required=True, help="nights as images/X.* and labels/X.png")
    parser.add_argument("--sharp", type=Path, required=True, help="nights at their full resolution")
    arguments = parser.parse_args()
    night, fog = Job("night", arguments.source), Job("fog", arguments.source)
    frames = [night.render(planned, 3) for planned in night.plan()]
    ours = [(frame.image[::4, ::4], frame.labels[::4, ::4]) for frame in frames]
    real = [(image, resize_nearest(labels, image.shape[:2])) for image, labels in photographs(arguments.acdc)]
    for name in CLASSES:
        print(f"| {name.capitalize()} | {class_greys(real, name)} | {class_greys(ours, name)} |")
    sharp = [read_rgb(file_member(path)) for path in sorted(arguments.sharp.iterdir())]
    noises = [
        np.nanmedian(list(map(noise_by_band, own)), axis=0) for own in (sharp, [f.image for f in frames])
    ]
    for (low, high), *pair in zip(GREY_BANDS, *noises, strict=True):
        print(f"| Noise at greys of {low} to {high} | {pair[0]:.1f} | {pair[1]:.1f} |")
    for level in range(1, 6):
        shares = [100 * night.render(planned, level).invalid.mean() for planned in night.plan()]
        print(f"Level {level}: {np.median(shares):.0f}% invalid ({min(shares):.0f} to {max(shares):.0f})")
    seconds: dict[str, list[float]] = {"night": [], "fog": []}
    for plans in zip(night.plan(), fog.plan(), strict=True):
        for times, job, planned in zip(seconds.values(), (night, fog), plans, strict=True):
            scene, start = job.read(planned.scene), time.process_time()
            job.renderer.render(scene, job.renderer.sample(scene, planned), 3)
            times.append(time.process_time() - start)
    print(*(f"{name}: {1000 * np.median(times):.0f} ms of CPU" for name, times in seconds.items()), sep="\n")


if __name__ == "__main__":
    main()
