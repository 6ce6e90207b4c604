"""One model's tallies in a benchmark, which last as a file in the folder of `benchmark --out`."""

import re
import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from corruptions.core.arrays import I64, U8, U16
from corruptions.core.classes import CLASS_COUNT
from corruptions.core.errors import InputError
from corruptions.evaluation.changes import Change, Changes, change_result, count_changes
from corruptions.evaluation.counting.counts import Counts, count_pixels
from corruptions.evaluation.counting.frames import FrameScore, PredictedFrame
from corruptions.evaluation.counting.pictures import Picture
from corruptions.evaluation.counting.tally import Tally
from corruptions.evaluation.figures.bootstrap import SceneGroups
from corruptions.evaluation.options import DEFAULT_OPTIONS, Bootstrap, Options
from corruptions.evaluation.packing import read_packed, write_packed
from corruptions.evaluation.results.documents import Evaluation
from corruptions.evaluation.results.provenance import SubsetInfo, images_digest
from corruptions.evaluation.scorer import Scorer
from corruptions.evaluation.sweeps import SweepEvaluation, SweepScorer
from corruptions.formats.guards import entries

SUFFIX = ".tallies.npz"
# The fields of `ModelTallies` and of the records in it are the format. A change to them needs a new version.
FORMAT, FORMAT_VERSION = "bravo-corruptions-tallies", 1

# Answering 'road' everywhere gives about 0.02 on Cityscapes, and the smallest trained models over 0.4.
NEAR_CHANCE_MIOU = 0.15

BenchmarkResult = Evaluation | SweepEvaluation | Change


@dataclass(frozen=True)
class Basis:
    """What all the models in a folder are scored on."""

    severities: tuple[float, ...]  # One alone, or a sweep from 0.
    subsets: dict[float, dict[str, SubsetInfo]]  # By severity, and always at 0.
    labelled: bool
    options: Options


@dataclass(frozen=True, eq=False)
class Probe:
    """A sample of one clean scene's prediction, by which the model is known again."""

    scene: str
    classes: U8
    confidence: U16 | None


@dataclass(eq=False)
class ModelTallies:
    """Everything counted so far of one model, from which its result follows."""

    name: str
    basis: Basis
    planned: int = 0  # Frames, each of which has all severities.
    settings: dict[str, Any] = field(default_factory=dict)
    probe: Probe | None = None
    done: set[tuple[str, str]] = field(default_factory=set)  # Each frame's subset and key.
    # The digests of each picture and its truth: a clean scene's by its id, and a frame's by key and severity.
    digests: dict[str, tuple[str, str]] = field(default_factory=dict)
    clean_scenes: set[str] = field(default_factory=set)
    clean_confusion: I64 = field(default_factory=lambda: np.zeros((CLASS_COUNT, CLASS_COUNT + 1), np.int64))
    # By severity and subset: as BRAVO counts, and on the pixels that are valid at every severity.
    own_pixels: dict[float, dict[str, Tally]] = field(default_factory=dict)
    common_pixels: dict[float, dict[str, Tally]] = field(default_factory=dict)
    changes: Changes = field(default_factory=dict)  # In their place, where there are no labels.

    def _scorer(self, options: Options) -> Scorer | SweepScorer:
        """A scorer that counts into these tallies."""
        if len(self.basis.subsets) == 1:
            alone = Scorer(self.basis.subsets[0], options)
            alone._tallies = self.own_pixels.setdefault(0.0, {})
            return alone
        sweep = SweepScorer(self.basis.subsets, options)
        for severity in sweep.severities:
            sweep.levels[severity]._tallies = self.own_pixels.setdefault(severity, {})
            sweep._common[severity]._tallies = self.common_pixels.setdefault(severity, {})
        return sweep

    def add_clean(self, scene: str, frame: PredictedFrame) -> None:
        if scene not in self.clean_scenes:
            self.clean_scenes.add(scene)
            counts = count_pixels(frame.labels, frame.invalid, frame.prediction, None, (0.0,))
            self.clean_confusion += counts.confusion[0]

    def add(self, levels: Mapping[float, PredictedFrame], *, subset: str, key: str, scene: str) -> None:
        """Add a frame at every severity, and at 0."""
        if not self.basis.labelled:
            for severity in self.basis.severities:
                groups = self.changes.setdefault(severity, {}).setdefault(subset, SceneGroups())
                groups.add(scene, count_changes(levels[severity], levels[0].prediction))
        elif isinstance(scorer := self._scorer(self.basis.options), Scorer):
            scorer.add(levels[0], subset=subset, key=key, scene=scene)
        else:
            scorer.add({s: levels[s] for s in scorer.severities}, subset=subset, key=key, scene=scene)
        self.done.add((subset, key))

    def chance_warning(self) -> str | None:
        """What to check, if the model is no better on the clean scenes than a broken one would be."""
        confusion = self.clean_confusion
        truths, right = confusion.sum(axis=1), confusion.diagonal()
        unions = truths + confusion.sum(axis=0)[:CLASS_COUNT] - right
        if not truths.any() or (miou := np.mean(right[truths > 0] / unions[truths > 0])) >= NEAR_CHANCE_MIOU:
            return None
        first = "another --preprocess, " if self.settings.get("preprocess") else "another normalisation, "
        return (
            f"{self.name} is near chance on the clean scenes, with an mIoU of {100 * miou:.1f}%, so its "
            f"scores say little. Likely causes: it wants {first}BGR or another --height; its classes are not "
            "Cityscapes' train ids with void last; or its weights are not loaded."
        )

    def result(self, bootstrap: Bootstrap | None) -> BenchmarkResult:
        result: BenchmarkResult
        if not self.basis.labelled:
            frames = Counter(subset for subset, _ in sorted(self.done))
            result = change_result(self.changes, dict(frames), bootstrap)
        else:
            result = self._scorer(replace(self.basis.options, bootstrap=bootstrap)).compute()
        if isinstance(result, SweepEvaluation) and len(self.basis.severities) == 1:
            result = result.paired_level()
        images = [image for name, (image, _) in self.digests.items() if name not in self.clean_scenes]
        result.inputs = {"name": self.name, **self.settings, "images_digest": images_digest(images)}
        result.notes = [*filter(None, [self.chance_warning()]), *result.notes]
        return result

    def save(self, folder: Path) -> None:
        values = {own.name: getattr(self, own.name) for own in fields(self)}
        write_packed(tallies_path(folder, self.name), FORMAT, FORMAT_VERSION, values)


_RECORDS = (Basis, Bootstrap, Counts, FrameScore, Options, Picture, Probe, SceneGroups, SubsetInfo, Tally)
_COUNTS = ("own_pixels", "common_pixels", "changes")


def tallies_path(folder: Path, name: str) -> Path:
    """Where a model's file goes. The checksum parts names that differ only in case or punctuation."""
    stem = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:80] or "model"
    return folder / f"{stem}-{zlib.crc32(name.encode(errors='replace')):08x}{SUFFIX}"


def tallies_files(path: Path) -> list[Path]:
    """Those in a folder, or the path itself if it is one."""
    files = [path / name for name in entries(path)] if path.is_dir() else [path]
    return [file for file in files if file.name.endswith(SUFFIX) and file.is_file()]


def read_tallies(path: Path, *, counts: bool = True) -> ModelTallies:
    """A model's file. Without `counts`, only what says whose it is and how far it got."""
    names = [own.name for own in fields(ModelTallies) if counts or own.name not in _COUNTS]
    return ModelTallies(**read_packed(path, FORMAT, FORMAT_VERSION, names, _RECORDS))


def is_stored(path: Path | str) -> bool:
    """Whether this is a folder of `benchmark --out`, or one model's file from it."""
    return bool(tallies_files(Path(path)))


def read_results(
    path: Path | str, bootstrap: Bootstrap | None = DEFAULT_OPTIONS.bootstrap
) -> dict[str, Evaluation | SweepEvaluation]:
    """The result of each model in a folder of `benchmark --out`, or of one model's file, by name."""
    results = {}
    for file in tallies_files(Path(path)):
        own = read_tallies(file)
        if len(own.done) < own.planned:
            raise InputError(
                f"{file} has {len(own.done)} of its {own.planned} frames; run its `corruptions benchmark` "
                "command again to finish it"
            )
        if own.name in results:
            raise InputError(f"{file} is a second file for {own.name}; remove one")
        result = own.result(bootstrap if own.basis.options.bootstrap else None)
        if isinstance(result, Change):
            raise InputError(
                f"{file} is from unlabelled frames, which cannot rank models; `corruptions benchmark "
                "--separately` with the same --out shows their changes side by side"
            )
        results[own.name] = result
    if not results:
        raise InputError(f"{path} holds no *{SUFFIX}; give the folder of `corruptions benchmark --out`")
    return results
