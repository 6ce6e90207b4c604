"""What trained models say of the effects: is each a ladder, and does it rank them as real photographs do?

    python benchmarks/evidence.py MODEL... --source CITYSCAPES --cache DIR [--preprocess imagenet]
        [--acdc DIR] [--drops DIR] [--obstacles DIR] [--peer PYTHON] [--figure FILE.png]

A model is named as for `corruptions benchmark`, and must give logits. Its predictions are kept in the cache
by each picture's digest, at about 4 MB each, so a second run predicts only the pictures that have changed.
"""

import argparse
import hashlib
import os
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import zstandard
from matplotlib.figure import Figure
from real_conditions import compare_with_photographs
from scipy.stats import rankdata

from corruptions import corrupt
from corruptions.core.arrays import F64, U8, pixel_digest
from corruptions.evaluation.figures.bootstrap import Estimate, mean_estimate
from corruptions.evaluation.options import Bootstrap, Options
from corruptions.evaluation.results.scores import DEFAULT_SEVERITY, Scores
from corruptions.evaluation.results.table import RELATIVE, Level
from corruptions.evaluation.scorer import Scorer
from corruptions.formats.files import write_file
from corruptions.formats.images import read_map, read_rgb
from corruptions.formats.trees import file_member
from corruptions.generation.job import Job
from corruptions.generation.recipe import load_recipe
from corruptions.models.benchmark import benchmark_scores
from corruptions.models.decide import decide
from corruptions.models.options import Inference, Runtime
from corruptions.models.predictor import load_predictor
from corruptions.models.scores import Confidence, Prediction

# Each effect's recipe, which has one subset of the same name.
RECIPES = {
    "rain": "synrain",
    "lensrain": "lensrain",
    "flare": "synflare",
    "ground": "outofcontext",
    "fog": "fog",
    "snow": "snow",
    "night": "night",
    "camera": "camera",
    "objects": "synobjs",
    "obstacles": "obstacles",
}
DROPS, OBJECTS = ("rain", "lensrain"), ("objects", "obstacles")
CONFIDENCES: tuple[Confidence, ...] = ("probability", "max-logit")
DETECTION = {"AuPRC": "auprc_ood", "AUROC": "auroc_ood"}
BOOTSTRAP = Bootstrap()

SPATTER = """
import sys, albumentations, numpy
for seed, path in enumerate(sys.argv[1:]):
    transform = albumentations.Compose([albumentations.Spatter(p=1)], seed=seed, telemetry=False)
    numpy.save(path, transform(image=numpy.load(path))["image"])
"""
PEER_SETTINGS = {"ALBUMENTATIONS_NO_TELEMETRY": "1", "ALBUMENTATIONS_OFFLINE": "1"}

# For each model, a figure for each of its detectors. Higher is better.
Standings = list[list[Estimate]]


class CachedModel:
    """A model whose predictions are kept on disk."""

    def __init__(self, source: str, arguments: argparse.Namespace) -> None:
        preprocess = arguments.preprocess if source.endswith(".onnx") else None
        inference, runtime = Inference(preprocess=preprocess), Runtime(threads=arguments.workers)
        self._model = load_predictor(source, inference=inference, runtime=runtime).models[0]
        self.name = self._model.name.removesuffix(".onnx").rpartition(":")[2]
        weights = Path(source).read_bytes() if Path(source).is_file() else source.encode()
        self._folder = arguments.cache / hashlib.sha256(weights + str(preprocess).encode()).hexdigest()[:16]

    def __call__(
        self, image: U8, confidence: Confidence = "probability", also: Iterable[Confidence] = ()
    ) -> Prediction:
        """If the model has to run, the confidences in `also` are kept too."""
        digest, shape = pixel_digest(image), image.shape[:2]
        path = self._folder / f"{digest}.{confidence}"
        if not path.exists():
            scores = self._model.scores(image)
            for kind in {confidence, *also}:
                classes, levels = decide([scores], shape, kind)
                packed = zstandard.compress(levels.tobytes() + classes.tobytes(), 1)
                write_file(self._folder / f"{digest}.{kind}", packed)
        data, pixels = zstandard.decompress(path.read_bytes()), shape[0] * shape[1]
        classes = np.frombuffer(data, np.uint8, offset=2 * pixels)
        return Prediction(classes.reshape(shape), np.frombuffer(data, np.uint16, pixels).reshape(shape))

    def classes(self, image: U8) -> U8:
        return self(image).classes


def row(scores: Scores, subset: str, level: Level, figure: str) -> Estimate:
    return scores.table.estimate(scores.model, subset, level, figure)


def job_of(effect: str, arguments: argparse.Namespace) -> Job:
    recipe, frames = RECIPES[effect], 500 * (arguments.objects_per_scene if effect in OBJECTS else 1)
    return Job(load_recipe(recipe, f"subsets.{recipe}.frames_per_500_scenes={frames}"), arguments.source)


def sweeps(
    effect: str,
    models: Sequence[CachedModel],
    arguments: argparse.Namespace,
    severities: Sequence[float] | None = None,
    confidences: Sequence[Confidence] = CONFIDENCES[:1],
) -> list[list[Scores]]:
    """Each model's result under each confidence."""
    also = CONFIDENCES if effect in OBJECTS else ()
    predictors = {f"{m.name} {c}": partial(m, confidence=c, also=also) for m in models for c in confidences}
    job, options = job_of(effect, arguments), Options(road_users=False)
    results = benchmark_scores(predictors, job, severities=severities, options=options, workers=1)
    return [[results[f"{m.name} {c}"] for c in confidences] for m in models]


def print_table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(
        *(f"| {' | '.join(line)} |" for line in (head, ["---"] * len(head), *rows)), "", sep="\n", flush=True
    )


def ladder(effect: str, models: Sequence[CachedModel], arguments: argparse.Namespace) -> list[list[Estimate]]:
    """For each level from 0, each model's clean mIoU less its drop there, or its objects found."""

    def score(scores: Scores, severity: float) -> Estimate:
        figure = partial(row, scores, RECIPES[effect])
        if effect in OBJECTS:
            return figure(severity, "objects_found")
        clean = figure(0, "miou_present")
        return clean - figure(severity, "miou_drop") if severity else clean

    results = [own[0] for own in sweeps(effect, models, arguments)]
    return [[score(result, severity) for result in results] for severity in results[0].severities]


def step_text(lighter: Sequence[Estimate], heavier: Sequence[Estimate]) -> str:
    """The mean loss in points with its interval, and how many of the models lose."""
    losses = [before - after for before, after in zip(lighter, heavier, strict=True)]
    loss = mean_estimate(losses).measure(BOOTSTRAP)
    if loss.value is None:
        return ""
    interval = " ({:.1f}, {:.1f})".format(*np.multiply(loss.interval, 100)) if loss.interval else ""
    return f"{100 * loss.value:.1f}{interval} {sum(own.value > 0 for own in losses)}/{len(losses)}"


def print_ladders(ladders: Mapping[str, list[list[Estimate]]]) -> None:
    levels = range(max(map(len, ladders.values())))
    print_table(
        ["Mean score", *map(str, levels)],
        (
            [effect, *(f"{100 * mean_estimate(level).value:.1f}".replace("nan", "") for level in own)]
            for effect, own in ladders.items()
        ),
    )
    print_table(
        ["Loss at each step", *(f"{level - 1} to {level}" for level in levels[1:])],
        ([effect, *(step_text(*pair) for pair in pairwise(own))] for effect, own in ladders.items()),
    )


def spattered(images: Sequence[U8], peer: str) -> list[U8]:
    """Under AlbumentationsX's `Spatter` with its defaults. It is AGPL, so it runs in its own environment."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.npy") for number in range(len(images))]
        for path, image in zip(paths, images, strict=True):
            np.save(path, image)
        subprocess.run([peer, "-c", SPATTER, *paths], env=os.environ | PEER_SETTINGS, check=True)
        return [np.load(path) for path in paths]


def miou(model: CachedModel, images: Sequence[U8], labels: Sequence[U8]) -> Estimate:
    scorer = Scorer()
    for image, truth in zip(images, labels, strict=True):
        scorer.update(*model(image, also=CONFIDENCES), truth)
    return row(scorer.scores(), "val", None, "miou_present")


def baselines(models: Sequence[CachedModel], arguments: argparse.Namespace) -> dict[str, Standings]:
    job = Job("synrain", arguments.source)
    images, labels = zip(*((scene.image, scene.labels) for scene in map(job.read, job.scenes)), strict=True)
    clean = [miou(model, images, labels) for model in models]
    found = {"Clean mIoU": [[own] for own in clean]}
    if arguments.peer:
        wet = spattered(images, arguments.peer)
        kept = [[miou(model, wet, labels) / own] for model, own in zip(models, clean, strict=True)]
        found["Spatter, mIoU kept"] = kept
    return found


def unchanged(model: CachedModel, dry: Sequence[U8], wet: Sequence[U8]) -> Estimate:
    """The mean share of pixels that keep their class."""
    shares = np.array([np.mean(model(a).classes == model(b).classes) for a, b in zip(dry, wet, strict=True)])
    picks = np.random.default_rng(BOOTSTRAP.seed).integers(len(dry), size=(BOOTSTRAP.resamples, len(dry)))
    return Estimate(shares.mean(), np.append(shares.mean(), shares[picks].mean(axis=1)), len(dry))


def correlation(ours: Standings, real: Standings) -> str:
    """Spearman's, with a percentile interval from drawing models and frames anew together."""

    def draws(standings: Standings) -> F64:
        """(model, detector, resample), with the figures themselves first."""
        table = np.array([[(e.value, *e.draws[1:]) for e in own] for own in standings])
        return np.broadcast_to(table, (len(real), len(real[0]), table.shape[2]))

    picks = np.random.default_rng(BOOTSTRAP.seed).integers(len(real), size=(BOOTSTRAP.resamples, len(real)))
    tables, values = (draws(ours), draws(real)), []
    for number, chosen in enumerate([np.arange(len(real)), *picks]):
        with np.errstate(invalid="ignore"):  # One model may be drawn every time.
            values.append(np.corrcoef([rankdata(table[chosen, :, number]) for table in tables])[0, 1])
    return "{:.2f} ({:.2f}, {:.2f})".format(values[0], *np.nanquantile(values[1:], [0.025, 0.975]))


def value_range(standings: Standings) -> str:
    values = [100 * estimate.value for own in standings for estimate in own]
    return f"{min(values):.0f} to {max(values):.0f}"


def rank_drops(
    models: Sequence[CachedModel], known: Mapping[str, Standings], arguments: argparse.Namespace
) -> None:
    paths = sorted(arguments.drops.glob("*_clean.*"))
    dry = [read_rgb(file_member(path)) for path in paths]
    wet = [read_rgb(file_member(path.with_name(path.name.replace("_clean.", "_rain.")))) for path in paths]
    real = [[unchanged(model, dry, wet)] for model in models]
    ours, imitations = {}, {}
    for effect in (effect for effect in DROPS if effect in arguments.effects):
        results = sweeps(effect, models, arguments, [0, DEFAULT_SEVERITY])
        key = (RECIPES[effect], RELATIVE, "miou_present")
        ours[f"{effect}, mIoU kept"] = [[row(own[0], *key)] for own in results]
        imitations[effect] = [
            corrupt(image, effect, DEFAULT_SEVERITY, layout="folder").image for image in dry
        ]
    if arguments.peer:
        imitations["Spatter"] = spattered(dry, arguments.peer)
    on_dry = {
        f"{name} on the dry photographs, pixels unchanged": [[unchanged(m, dry, images)] for m in models]
        for name, images in imitations.items()
    }
    print(f"Real drops leave {value_range(real)}% of a model's pixels unchanged, in {len(dry)} pairs.\n")
    print_table(
        ["Predictor", "Its range, %", "Correlation"],
        ([name, value_range(own), correlation(own, real)] for name, own in (ours | known | on_dry).items()),
    )


def real_detection(model: CachedModel, folder: Path) -> list[Scores]:
    scorers = [Scorer({"real": "ood"}) for _ in CONFIDENCES]
    for path in sorted((folder / "images").iterdir()):
        image = read_rgb(file_member(path))
        truth = read_map(file_member(folder / "labels_masks" / f"{path.stem}.png"))
        for scorer, confidence in zip(scorers, CONFIDENCES, strict=True):
            prediction = model(image, confidence, CONFIDENCES)
            scorer.update(
                *prediction, np.where(truth == 255, truth, 0), truth == 1, subset="real", scene=path
            )
    return [scorer.scores() for scorer in scorers]


def rank_obstacles(
    models: Sequence[CachedModel], known: Mapping[str, Standings], arguments: argparse.Namespace
) -> None:
    figures = [real_detection(model, arguments.obstacles) for model in models]
    real = {key: [[row(d, "real", None, key) for d in own] for own in figures] for key in DETECTION.values()}
    ours = {}
    for effect in (effect for effect in OBJECTS if effect in arguments.effects):
        results = sweeps(effect, models, arguments, [0, DEFAULT_SEVERITY], CONFIDENCES)
        ours[f"{effect}, the same figure"] = {
            key: [[row(d, RECIPES[effect], DEFAULT_SEVERITY, key) for d in own] for own in results]
            for key in real
        }
    ours |= {name: dict.fromkeys(real, own) for name, own in known.items()}
    ranges = " and ".join(f"an {name} of {value_range(real[key])}%" for name, key in DETECTION.items())
    print(f"On real obstacles, the detectors have {ranges}.\n")
    print_table(
        ["Predictor", *(f"Correlation with {name}" for name in DETECTION)],
        ([name, *(correlation(own[key], real[key]) for key in real)] for name, own in ours.items()),
    )


def draw(ladders: Mapping[str, list[list[Estimate]]], names: Sequence[str], path: Path) -> None:
    rows = len(ladders) // 3 + 1  # With room for the legend.
    figure = Figure(figsize=(10, 2.5 * rows), layout="constrained")
    panels = figure.subplots(rows, 3, sharex=True).ravel()
    for axes, (effect, levels) in zip(panels, ladders.items(), strict=False):
        values = 100 * np.array([[estimate.value for estimate in level] for level in levels])
        lines = [*axes.plot(values, linewidth=1), *axes.plot(values.mean(axis=1), "ko-", markersize=4)]
        axes.set(title=effect, xticks=range(len(levels)), xlabel="Level", ylim=(0, 102))
        axes.set_ylabel("Objects found, %" if effect in OBJECTS else "mIoU, %")
        axes.tick_params(labelbottom=True)
        axes.spines[["top", "right"]].set_visible(False)
    for axes in panels[len(ladders) :]:
        axes.set_axis_off()
    panels[-1].legend(lines, [*names, "mean"], loc="center", frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("models", nargs="+")
    add("--source", type=Path, required=True, help="Cityscapes, of which the val split is used")
    add("--cache", type=Path, required=True, help="a folder for the predictions")
    add("--preprocess", choices=["unit", "imagenet", "bytes"], help="for the ONNX files")
    add("--effects", nargs="*", choices=RECIPES, default=list(RECIPES), help="all by default")
    add("--ladders", type=int, metavar="N", help="measure the ladders on the first N models only")
    add("--objects-per-scene", type=int, default=2, metavar="N", help="frames with objects; 2 by default")
    add("--acdc", type=Path, help="CONDITION/images/X.* and CONDITION/labels/X.png, with train ids")
    add("--drops", type=Path, help="aligned photographs named X_clean.* and X_rain.*")
    add("--obstacles", type=Path, help="images/X.* and labels_masks/X.png: 0 known, 1 obstacle, 255 void")
    add("--peer", help="a Python that has AlbumentationsX")
    add("--figure", type=Path, help="where to draw the ladders")
    add("--workers", type=int, help="each model's threads")
    arguments = parser.parse_args()
    models = [CachedModel(source, arguments) for source in arguments.models]
    if climbers := models[: arguments.ladders] if arguments.effects else []:
        ladders = {effect: ladder(effect, climbers, arguments) for effect in arguments.effects}
        print_ladders(ladders)
        if arguments.figure:
            draw(ladders, [model.name for model in climbers], arguments.figure)
    if arguments.acdc:
        classifiers = [model.classes for model in models]
        for table in compare_with_photographs(classifiers, arguments.source, arguments.acdc):
            print_table(*table)
    if arguments.drops or arguments.obstacles:
        known = baselines(models, arguments)
        clean = zip(models, known["Clean mIoU"], strict=True)
        print(
            "Clean mIoU:", ", ".join(f"{model.name} {100 * own[0].value:.1f}" for model, own in clean), "\n"
        )
        if arguments.drops:
            rank_drops(models, known, arguments)
        if arguments.obstacles:
            rank_obstacles(models, known, arguments)


if __name__ == "__main__":
    main()
