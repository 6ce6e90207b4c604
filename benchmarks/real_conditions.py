"""The part of evidence.py that holds our weather against photographs of the real thing.

Each set of pictures becomes a confusion matrix for each frame and model. Two things are read from those: how
the set ranks the models, and which mistakes it adds to those on the clean frames.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.stats import rankdata

from corruptions.core.arrays import F64, I64, U8
from corruptions.core.classes import CLASS_COUNT, CLASS_NAMES
from corruptions.formats.images import read_map, read_rgb
from corruptions.formats.trees import file_member
from corruptions.generation.job import Job
from corruptions.imaging.filters import resize_nearest

Model = Callable[[U8], U8]  # From a picture to train ids.
Pairs = Iterable[tuple[U8, U8]]  # Pictures and their labels.
Table = tuple[list[str], list[list[str]]]  # Its head and its rows.

# For each real condition, the recipes that imitate it. Clear frames differ from Cityscapes by their camera.
IMITATIONS = {
    "fog": ("fog",),
    "night": ("night",),
    "snow": ("snow",),
    "rain": ("synrain", "lensrain"),
    "clear": ("camera",),
}
CLEAN, DARKENED, COMMON = "Clean", "Darkened", "Common, all"
LEVEL = 3
DARKENING = 0.3  # Of each byte. It brings Cityscapes' median to about that of ACDC's nights.
REAL_SIZE = (1280, 720)  # The photographs are predicted at this size.
LEAST_CLASS_SHARE = 0.002  # A class counts if it covers this much of the source and of the photographs.
RESAMPLES = 1000


@dataclass(frozen=True)
class Figures:
    """Of one set of pictures. Each array has the figure itself first, and then a row for each resample."""

    miou: F64  # For each model.
    mistakes: F64  # For each class and each other class, the share of the one that is taken for the other.


def confusions(models: Sequence[Model], pairs: Pairs) -> I64:
    """(frames, models, true class, predicted class), over every labelled pixel, whatever a mask says."""
    counts = []
    for image, labels in pairs:
        known = labels < CLASS_COUNT
        cells = labels[known].astype(np.int64) * CLASS_COUNT
        answers = (resize_nearest(model(image), labels.shape)[known] for model in models)
        counts.append([np.bincount(cells + answer, minlength=CLASS_COUNT**2) for answer in answers])
    return np.reshape(counts, (-1, len(models), CLASS_COUNT, CLASS_COUNT))


def photographs(folder: Path) -> Iterator[tuple[U8, U8]]:
    for path in sorted((folder / "images").iterdir()):
        image = cv2.resize(read_rgb(file_member(path)), REAL_SIZE, interpolation=cv2.INTER_CUBIC)
        yield image, read_map(file_member(folder / "labels" / f"{path.stem}.png"))


def generated(models: Sequence[Model], source: Path, recipe: str, level: float = LEVEL) -> dict[str, I64]:
    """The confusions of each subset of a recipe, with the scenes in one order."""
    job = Job(recipe, source)
    plan = sorted(job.plan(), key=lambda planned: planned.scene)
    found = {}
    for subset in job.recipe.subsets:
        frames = (job.render(planned, level) for planned in plan if planned.subset == subset)
        found[subset] = confusions(models, ((frame.image, frame.labels) for frame in frames))
    return found


def synthetic_sets(models: Sequence[Model], source: Path, recipes: Iterable[str]) -> dict[str, I64]:
    """Ours and the baselines. The common corruptions' have a further axis in front, one for each."""
    job = Job("fog", source)
    scenes = [job.read(name) for name in sorted(job.scenes)]
    common = generated(models, source, "common")
    return {
        **{recipe: generated(models, source, recipe)[recipe] for recipe in recipes},
        CLEAN: confusions(models, ((scene.image, scene.labels) for scene in scenes)),
        DARKENED: confusions(models, ((np.uint8(scene.image * DARKENING), scene.labels) for scene in scenes)),
        COMMON: np.array(list(common.values())),
        "Common fog": common["fog"],
        "Common snow": common["snow"],
    }


def picks(count: int, seed: int) -> I64:
    """Everything once, and then each resample's draw."""
    return np.vstack([np.arange(count), np.random.default_rng(seed).integers(count, size=(RESAMPLES, count))])


def figures(counts: I64, classes: I64, seed: int) -> Figures:
    """Sets with one `seed` draw the same frames, and all draw the same models. Of several sets, the mean."""
    if counts.ndim > 4:
        each = [figures(one, classes, seed) for one in counts]
        return Figures(np.mean([f.miou for f in each], axis=0), np.mean([f.mistakes for f in each], axis=0))
    frames, models = counts.shape[:2]
    weights = np.array([np.bincount(row, minlength=frames) for row in picks(frames, seed)], np.float64)
    pooled = np.take_along_axis(np.tensordot(weights, counts, 1), picks(models, 0)[..., None, None], axis=1)
    hits, truths = pooled[..., classes, classes], pooled.sum(axis=3)[..., classes]
    with np.errstate(invalid="ignore"):  # A resample may lack a class.
        iou = np.where(truths > 0, hits / (truths + pooled.sum(axis=2)[..., classes] - hits), np.nan)
        taken_for = pooled[:, :, classes].sum(axis=1) / truths.sum(axis=1)[..., None]
    return Figures(np.nanmean(iou, axis=2), taken_for[:, np.arange(CLASS_COUNT) != classes[:, None]])


def pearson(one: F64, other: F64) -> F64:
    """Row by row, over the columns that both have. It is NaN for a row without any spread."""
    both = ~np.isnan(one + other)
    one, other = (np.where(both, x - np.mean(x, axis=1, where=both, keepdims=True), 0) for x in (one, other))
    with np.errstate(invalid="ignore"):
        return (one * other).sum(axis=1) / np.sqrt((one * one).sum(axis=1) * (other * other).sum(axis=1))


def same_ranks(one: Figures, other: Figures, clean: Figures) -> F64:
    return pearson(rankdata(one.miou, axis=1), rankdata(other.miou, axis=1))


def same_mistakes(one: Figures, other: Figures, clean: Figures) -> F64:
    return pearson(one.mistakes - clean.mistakes, other.mistakes - clean.mistakes)


def with_interval(draws: F64, digits: int = 2) -> str:
    if np.isnan(draws[0]):
        return ""
    value, low, high = (f"{x:.{digits}f}" for x in (draws[0], *np.nanquantile(draws[1:], [0.025, 0.975])))
    return f"{value} ({low}, {high})"


def common_classes(*sets: I64) -> I64:
    pixels = [counts[:, 0].sum(axis=(0, 2)) for counts in sets]
    return np.flatnonzero(np.all([own >= LEAST_CLASS_SHARE * own.sum() for own in pixels], axis=0))


def tables(synthetic: Mapping[str, I64], real: Mapping[str, I64]) -> Iterator[Table]:
    """The sets' mIoU, their agreement with each real condition, and our lead over the baselines."""
    classes = common_classes(synthetic[CLEAN], np.concatenate(list(real.values())))
    ours = {name: figures(counts, classes, seed=1) for name, counts in synthetic.items()}
    theirs = {name: figures(counts, classes, seed) for seed, (name, counts) in enumerate(real.items(), 2)}
    clean, sets = ours[CLEAN], ours | {f"Real {name}": own for name, own in theirs.items()}
    yield (
        [f"mIoU of {', '.join(CLASS_NAMES[c] for c in classes)}", "Mean of the models"],
        [[name, with_interval(100 * own.miou.mean(axis=1), 0)] for name, own in sets.items()],
    )
    halves = [
        [figures(counts[start::2], classes, seed=start + 20) for start in (0, 1)] for counts in real.values()
    ]
    leads = []
    for title, agreement in (("Ranks", same_ranks), ("Added mistakes", same_mistakes)):
        found = {
            name: {condition: agreement(own, other, clean) for condition, other in theirs.items()}
            for name, own in ours.items()
        }
        rows = [[name, *map(with_interval, own.values())] for name, own in found.items()]
        rows.append(["Its own other half", *(with_interval(agreement(*pair, clean)) for pair in halves)])
        yield [title, *(f"Real {name}" for name in real)], [row for row in rows if any(row[1:])]
        leads += [
            [
                f"{title}: {recipe} for real {condition}",
                *(
                    with_interval(found[recipe][condition] - found[b][condition])
                    for b in (CLEAN, DARKENED, COMMON)
                ),
            ]
            for condition in real
            for recipe in IMITATIONS[condition]
        ]
    yield ["Our lead over", CLEAN, DARKENED, COMMON], leads


def compare_with_photographs(models: Sequence[Model], source: Path, folder: Path) -> Iterator[Table]:
    """`folder` has CONDITION/images/X.* and CONDITION/labels/X.png, for some of `IMITATIONS`."""
    real = {
        name: confusions(models, photographs(folder / name))
        for name in IMITATIONS
        if (folder / name).is_dir()
    }
    recipes = [recipe for name in real for recipe in IMITATIONS[name]]
    return tables(synthetic_sets(models, source, recipes), real)
