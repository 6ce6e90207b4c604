"""Do the levels of objects and obstacles get harder, once finds are held to their controls?

    python benchmarks/objects_found.py MODEL... --source CITYSCAPES [--recipe obstacles] [--preprocess
    imagenet]

Each model gives two detectors, its top probability and its top logit. Every figure is the mean over them, and
every interval is over scenes. 'Blind' scores the clean frame's confidences in place of each level's, and is
given no clean frames, so only the control for distance holds it back.
"""

import argparse
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from corruptions import Inference, Job, Runtime, SweepScorer, load_predictor, load_recipe
from corruptions.evaluation.counting.frames import predicted_frame
from corruptions.evaluation.figures.bootstrap import Estimate, mean_estimate
from corruptions.evaluation.figures.objects import BANDS
from corruptions.evaluation.options import Options
from corruptions.evaluation.results.scores import Scores
from corruptions.evaluation.results.table import POOLED, Level
from corruptions.models.decide import decide
from corruptions.models.shots import Shoot, shots

CONFIDENCES = ("probability", "max-logit")
OPTIONS = Options(uiou_thresholds=(0.0,))


def score(arguments: argparse.Namespace) -> dict[str, list[Scores]]:
    """Each detector's scores: beside the clean frames, without them, and blind."""
    frames = f"subsets.{arguments.recipe}.frames_per_500_scenes={500 * arguments.frames_per_scene}"
    job = Job(load_recipe(arguments.recipe, [frames, *arguments.set]), arguments.source)
    levels = {severity: job.header(severity) for severity in job.recipe.whole_levels}
    corrupted = {severity: header for severity, header in levels.items() if severity}
    settings = {"inference": Inference(preprocess=arguments.preprocess), "runtime": Runtime(threads=1)}
    models = load_predictor(arguments.models, **settings).models
    detectors = [(model.name, confidence) for model in models for confidence in CONFIDENCES]
    scorers = {
        kind: {own: SweepScorer(levels if kind == "paired" else corrupted, OPTIONS) for own in detectors}
        for kind in ("paired", "alone", "blind")
    }
    answers, truths = {}, {}
    for shot in shots([Shoot(job, job.plan(workers=1), list(corrupted))], 1):
        truths[shot.severity] = shot
        for model in models:
            scores = model.scores(shot.image)
            for kind in CONFIDENCES:
                answers[model.name, kind, shot.severity] = decide([scores], shot.labels.shape, kind)
        for kind, own in scorers.items() if shot.severity == max(levels) else ():
            for detector, scorer in own.items():
                frames = {
                    severity: predicted_frame(
                        *answers[*detector, 0 if kind == "blind" else severity],
                        truth.labels,
                        truth.invalid,
                        objects=truth.objects,
                        object_map=truth.object_map,
                    )
                    for severity, truth in truths.items()
                    if severity or kind == "paired"
                }
                scorer.add(frames, subset=arguments.recipe, key=shot.planned.key, scene=shot.scene)
    return {kind: [s.scores(" ".join(name)) for name, s in own.items()] for kind, own in scorers.items()}


def cell(estimate: Estimate) -> str:
    measure = estimate.measure(OPTIONS.bootstrap)
    interval = (
        " ({:.0f}, {:.0f})".format(*(100 * end for end in measure.interval)) if measure.interval else ""
    )
    return f"{100 * estimate.value:.0f}{interval}"


def print_table(*rows: Sequence[str]) -> None:
    head, *body = rows
    print(*(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body)), "", sep="\n")


def report(results: dict[str, list[Scores]], subset: str) -> None:
    def figures(kind: str, level: Level, figure: str = "objects_found", part: str = "") -> list[Estimate]:
        return [own.table.estimate(own.model, subset, level, figure, part) for own in results[kind]]

    levels = results["paired"][0].levels[subset]
    rows = {
        "Found": ("paired", "objects_found"),
        "Found without clean frames": ("alone", "objects_found"),
        "Any alarm": ("paired", "objects_alarmed"),
        "Blind: found": ("blind", "objects_found"),
        "Blind: any alarm": ("blind", "objects_alarmed"),
        "Taken for road": ("paired", "objects_as_road"),
    }
    print_table(
        ["Level", *(f"{level:g}" for level in levels)],
        ["Objects", *(str(figures("paired", level)[0].trials) for level in levels)],
        *([name, *(cell(mean_estimate(figures(k, s, f))) for s in levels)] for name, (k, f) in rows.items()),
        *(
            [own.model, *(f"{100 * figures('paired', s)[n].value:.0f}" for s in levels)]
            for n, own in enumerate(results["paired"])
        ),
    )
    steps = [*pairwise(levels), (levels[0], levels[-1])]

    def fall(figure: str, near: Level, far: Level) -> str:
        falls = [a - b for a, b in zip(*(figures("paired", s, figure) for s in (near, far)), strict=True)]
        return f"{cell(mean_estimate(falls))} {sum(own.value > 0 for own in falls)}/{len(falls)}"

    print_table(
        ["Fall, and detectors with one", *(f"{near:g} to {far:g}" for near, far in steps)],
        *([name, *(fall(rows[name][1], *step) for step in steps)] for name in ("Found", "Taken for road")),
    )
    bands = [band.name for band in BANDS if figures("blind", POOLED, part=band.name)[0].defined]
    print_table(
        ["Distance", *bands],
        ["Objects", *(str(figures("blind", POOLED, part=band)[0].trials) for band in bands)],
        ["Found", *(cell(mean_estimate(figures("paired", POOLED, part=band))) for band in bands)],
        [
            "Blind: the most that any finds",
            *(f"{100 * max(own.value for own in figures('blind', POOLED, part=b)):.0f}" for b in bands),
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("--recipe", choices=["obstacles", "synobjs"], default="obstacles")
    parser.add_argument("--preprocess", choices=["unit", "imagenet", "bytes"], help="for ONNX files")
    parser.add_argument("--frames-per-scene", type=int, default=1)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    report(score(arguments), arguments.recipe)


if __name__ == "__main__":
    main()
