"""How often the 95% intervals hold the true figure, by simulation.

    python benchmarks/interval_coverage.py [--trials 400] [--scenes 10 50 500] [--cases spread paired]

A population of small scenes is drawn, in which difficulty varies from scene to scene and seven classes are
rare. Its pooled figures are the truth. Each trial scores a random sample of its scenes.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from corruptions.evaluation.counting.counts import count_pixels
from corruptions.evaluation.counting.objects import Sighting
from corruptions.evaluation.counting.tally import Tally
from corruptions.evaluation.figures.bootstrap import Estimate
from corruptions.evaluation.figures.levels import level_figures
from corruptions.evaluation.figures.traits import OOD, SEMANTIC
from corruptions.evaluation.options import Bootstrap, even_thresholds
from corruptions.evaluation.provenance import SubsetInfo
from corruptions.evaluation.results.summaries import bravo_means

FIGURES = (*SEMANTIC, "auiou", *OOD, "bravo_index", "miou_present", "overconfidence", "objects_found")
PIXELS = 2000
# How often a scene has each class, and the class's relative area where it does: a street's long tail.
PRESENCE = np.array(
    [1, 0.9, 1, 0.35, 0.4, 1, 0.55, 0.95, 1, 0.5, 0.9, 0.8, 0.35, 0.95, 0.15, 0.12, 0.05, 0.18, 0.6]
)
AREA = np.array([35, 6, 22, 2, 2, 1.5, 0.4, 0.6, 16, 2, 4, 1.5, 0.5, 7, 2, 3, 4, 0.6, 1])
# What a model's logits are multiplied by. At 4, most pixels are at the highest level.
SHARPNESS = {"spread": 1.0, "saturated": 4.0}
CASES = (*SHARPNESS, "paired")


def draw_scene(number: int, sharpness: float, skill: float) -> tuple[np.ndarray, ...]:
    """(labels, invalid, prediction, confidence). Models of different `skill` share half their luck."""
    rng, own = np.random.default_rng(number), np.random.default_rng([number, round(100 * skill)])
    areas = AREA * rng.lognormal(0, 0.7, 19) * (rng.random(19) < PRESENCE)
    labels = rng.choice(19, PIXELS, p=areas / areas.sum()).astype(np.uint8)
    invalid = rng.random(PIXELS) < min(rng.lognormal(-3, 0.6), 0.5)
    ease = skill + 0.6 * np.log(AREA) + rng.normal(0, 0.7) + rng.normal(0, 0.7, 19) + own.normal(0, 0.5, 19)
    margin = ease[labels] + rng.normal(0, 1.5, PIXELS) - invalid * rng.normal(2.5, 1)
    right = own.random(PIXELS) < 1 / (1 + np.exp(-margin))
    prediction = np.where(right, labels, (labels + own.integers(1, 19, PIXELS)) % 19).astype(np.uint8)
    confidence = 1 / (1 + np.exp(-sharpness * (margin + own.normal(0.5, 0.4))))
    return labels, invalid, prediction, np.rint(confidence * 65535).astype(np.uint16)


class Population:
    """One model's counts on every scene, kept sparse so that a sample's tally is quick to sum."""

    def __init__(self, size: int, sharpness: float, skill: float = 2.0) -> None:
        self.coarse, self.cells, self.doubts, top = [], [], [], 0
        for number in range(size):
            scene = draw_scene(number, sharpness, skill)
            middle = int(np.quantile(scene[3][scene[1]], 0.5, method="lower"))  # The mask is one object.
            self._shapes = count_pixels(*scene, even_thresholds(21))
            self.doubts.append(65535 - middle)
            packed = self._shapes.packed()
            self.coarse.append(self._shapes.coarse().packed())
            self.cells.append((used := np.flatnonzero(packed), packed[used]))
            top += np.count_nonzero(scene[3] == 65535)
        self.top_share = top / (size * PIXELS)
        self.truth = {name: estimate.value for name, estimate in self.estimates(range(size), None).items()}

    def estimates(self, scenes: "np.ndarray | range", bootstrap: Bootstrap | None) -> dict[str, Estimate]:
        total, tally = np.zeros_like(self._shapes.packed()), Tally()
        for place, number in enumerate(scenes):
            used, counts = self.cells[number]
            total[used] += counts
            tally.own.groups.add(scene := f"scene {place}", self.coarse[number])
            tally.records.scenes.add(scene)
            tally.records.sightings.append(Sighting(scene, (), self.doubts[number], self.doubts[number]))
        stacked = self._shapes.unpacked(total)
        tally.own.counts = replace(stacked, **{name: array[0] for name, array in vars(stacked).items()})
        tally.records.has_confidence, tally.levels[Tally.NORMAL] = (
            True,
            tally.own.total.levels[:2].sum(axis=0),
        )
        found = level_figures(tally, SubsetInfo(scoring="both"), bootstrap)
        found |= bravo_means({"subset": found})
        return {name: found[name, ""] for name in FIGURES}


def trials(
    first: Population, second: Population | None, scenes: int, count: int, bootstrap: Bootstrap
) -> Iterator[dict[str, Estimate]]:
    """Each sample's estimates: of the first model, or with a second, of their paired difference."""
    rng = np.random.default_rng(scenes)
    for trial in range(count):
        sample, seeded = rng.integers(len(first.cells), size=scenes), replace(bootstrap, seed=trial)
        ones = first.estimates(sample, seeded)
        yield {n: e - ones[n] for n, e in second.estimates(sample, seeded).items()} if second else ones


def coverage(
    first: Population, second: Population | None, scenes: int, count: int, bootstrap: Bootstrap
) -> dict[str, float]:
    """The share of trials whose interval holds the truth. A missing interval counts as a miss.

    A figure that no resample moves has none either, and must then be the truth itself.
    """
    truth = {name: second.truth[name] - value if second else value for name, value in first.truth.items()}
    held: Counter[str] = Counter()
    for estimates in trials(first, second, scenes, count, bootstrap):
        for name, estimate in estimates.items():
            unmoved = None if estimate.obstacle() else (estimate.value, estimate.value)
            interval = estimate.interval(bootstrap.level, -1, 1) or unmoved
            held[name] += bool(interval and interval[0] <= truth[name] <= interval[1])
    return {name: held[name] / count for name in FIGURES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--scenes", type=int, nargs="+", default=[10, 50, 500])
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--resamples", type=int, default=400)
    parser.add_argument("--population", type=int, default=2000)
    arguments = parser.parse_args()
    models = {name: Population(arguments.population, sharpness) for name, sharpness in SHARPNESS.items()}
    cases = {name: (model, None) for name, model in models.items()}
    cases["paired"] = models["spread"], Population(arguments.population, 1.0, skill=2.3)
    print(f"Saturated: {models['saturated'].top_share:.0%} of the pixels are at the highest level.\n")
    print(f"| case | scenes | {' | '.join(FIGURES)} |")
    for name in arguments.cases:
        for scenes in arguments.scenes:
            shares = coverage(
                *cases[name], scenes, arguments.trials, Bootstrap(resamples=arguments.resamples)
            )
            print(
                f"| {name} | {scenes} | {' | '.join(f'{100 * s:.0f}' for s in shares.values())} |", flush=True
            )


if __name__ == "__main__":
    main()
