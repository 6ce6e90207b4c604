"""How many planted faults `audit --source` finds, and whether it blames frames that are right.

    python benchmarks/planted_faults.py SWEEP... --source CITYSCAPES

Give it sweeps that `generate` wrote. Each frame at severities 2 to 5 is audited as it is, and then once for
each kind of fault, in memory. The auditor has the subset's name alone or, for a chain, its effects' rules.
The exit status is 1 after a false alarm, or if an effect falls short of 90%.
"""

import argparse
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from corruptions.audit.conventions import Convention, conventions_of
from corruptions.audit.decoding import decode
from corruptions.audit.evidence import gather_evidence
from corruptions.audit.findings import HIDDEN, UNTOUCHED
from corruptions.audit.frames import read_scene
from corruptions.audit.inventory import take_inventory
from corruptions.audit.reference import Reference
from corruptions.audit.weighing import weigh_evidence
from corruptions.core.arrays import F32, U8, Mask
from corruptions.formats.frame_files import FrameFiles
from corruptions.formats.images import read_labels, read_mask
from corruptions.formats.sources import find_scenes
from corruptions.scene.scene import Scene

TARGET = 0.9
UNALTERED = "Unaltered"
SMALLEST_PX, LARGEST_PX = 8, 32

# When a fault shows. Only the two pictures and the two masks decide this, never the auditor.
FEWEST_SHOWING_PX = 200
TEXTURE_LEVELS = 1.0
DIFFERENCE_LEVELS = 16
WHITE = 252


@dataclass(frozen=True)
class Trial:
    effect: str
    kind: str
    frame: str
    showing_px: int
    found: bool
    wrong_px: int = 0  # Of the mask.
    mapped_px: int = 0
    rightly_mapped_px: int = 0

    @property
    def shows(self) -> bool:
        return self.showing_px >= FEWEST_SHOWING_PX


def _shifted(array: np.ndarray, distance_px: int, rng: np.random.RandomState) -> np.ndarray:
    angle = rng.uniform(0, 2 * np.pi)
    down, across = np.rint(distance_px * np.array([np.sin(angle), np.cos(angle)])).astype(int)
    rows, columns = np.arange(array.shape[0]) - down, np.arange(array.shape[1]) - across
    return array.take(rows, 0, mode="clip").take(columns, 1, mode="clip")


def _distance_to(pixels: Mask) -> F32:
    return cv2.distanceTransform((~pixels).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def wrong_masks(
    mask: Mask, other: Mask, rng: np.random.RandomState, *, drops: bool
) -> Iterator[tuple[str, Mask]]:
    """(kind of fault, mask). `other` is another frame's mask of the same effect and severity."""
    outside, inside = _distance_to(mask), _distance_to(~mask)
    more = rng.randint(SMALLEST_PX + 1, LARGEST_PX + 1)
    for distance, size in ((SMALLEST_PX, SMALLEST_PX), (more, f"{SMALLEST_PX + 1} to {LARGEST_PX}")):
        yield f"Shifted by {size} px", _shifted(mask, distance, rng)
        yield f"Grown by {size} px", outside <= distance
        yield f"Shrunk by {size} px", inside > distance
    yield "Inverted", ~mask
    yield "Emptied", np.zeros_like(mask)
    yield "Flipped", np.ascontiguousarray(mask[:, ::-1])
    yield "Another frame's", other
    if drops and mask.any():
        numbers, count = ndimage.label(mask)
        by_size = np.argsort(np.bincount(numbers.ravel())[1:]) + 1
        yield (
            "One drop of the largest third missing",
            mask & (numbers != rng.choice(by_size[count * 2 // 3 :])),
        )


def wrong_labels(labels: U8, other: U8, rng: np.random.RandomState) -> Iterator[tuple[str, U8]]:
    """(kind of fault, labels). `other` has the labels of another scene."""
    yield f"Labels shifted by {SMALLEST_PX} px", _shifted(labels, SMALLEST_PX, rng)
    yield "Another frame's labels", other


def telling_pixels(image: U8, clean: U8, mask: Mask) -> Mask:
    """Where the pictures have the contrast to tell which side of the true `mask` a pixel is on.

    A valid pixel needs texture in the scene: a deviation of `TEXTURE_LEVELS` over 5x5 pixels. An invalid one
    needs that, or a difference of `DIFFERENCE_LEVELS` between the pictures. Where the frame is white, texture
    is lost, so only an invalid pixel can tell, by its difference.
    """
    grey = cv2.cvtColor(clean, cv2.COLOR_RGB2GRAY).astype(np.float32)
    variance = cv2.blur(grey * grey, (5, 5)) - cv2.blur(grey, (5, 5)) ** 2
    textured = (variance >= TEXTURE_LEVELS**2) & (cv2.inRange(image, (WHITE,) * 3, (255,) * 3) == 0)
    differs = cv2.inRange(cv2.absdiff(image, clean), (0,) * 3, (DIFFERENCE_LEVELS - 1,) * 3) == 0
    return textured | (mask & differs)


def plant(
    effect: str, files: FrameFiles, other: FrameFiles, scene: Scene, convention: Convention, level: str = ""
) -> Iterator[Trial]:
    """Every kind of fault in one frame. `other` is a frame of another scene."""
    frame, _ = decode(files)
    image, labels, mask = frame.image, frame.labels, frame.mask
    assert image is not None and labels is not None and mask is not None
    assert files.row is not None
    name = f"{level}/{files.key}"
    rng = np.random.RandomState(int(files.row.digests["image"][:8], 16))
    evidence = gather_evidence(image, Reference(scene.image, scene.labels, scene), convention)
    alarms = [f.message for f in weigh_evidence(files.key, evidence, mask, labels) if f.level == "fault"]
    yield Trial(effect, UNALTERED, " ".join([name, *alarms]), 0, bool(alarms))
    telling = telling_pixels(image, scene.image, mask)
    for kind, wrong in wrong_masks(
        mask, read_mask(other.members["mask"]), rng, drops=effect.endswith("rain") and "+" not in effect
    ):
        if (differs := wrong != mask).any():
            faults = [f for f in weigh_evidence(files.key, evidence, wrong, None) if f.level == "fault"]
            mapped = np.zeros_like(mask)
            for fault in (f for f in faults if f.check in (HIDDEN, UNTOUCHED)):
                mapped |= fault.pixels(mask.shape[::-1])
            showing, *areas = map(np.count_nonzero, (differs & telling, differs, mapped, mapped & differs))
            yield Trial(effect, kind, name, showing, bool(faults), *areas)
    for kind, wrong in wrong_labels(labels, read_labels(other.members["labels"]), rng):
        found = any(f.check == "labels-differ" for f in weigh_evidence(files.key, evidence, mask, wrong))
        yield Trial(effect, kind, name, np.count_nonzero(wrong != labels), found)


def trials_of(sweep: Path, sources: list[Path], effects: list[str] | None) -> Iterator[Trial]:
    scenes = find_scenes(sources, split=None)
    for level in take_inventory(sweep):
        assert level.manifest is not None
        bare = [replace(files, row=None) for files in level.frames]
        by_name = conventions_of(replace(level, manifest=None, frames=bare), None)
        stated = conventions_of(level, None)
        for index, files in enumerate(level.frames if level.manifest.severity >= 2 else ()):
            assert files.row is not None
            chain = level.manifest.subsets[files.subset.name].effects
            effect, convention = " + ".join(chain), (by_name if len(chain) == 1 else stated)[index]
            if effects and effect not in effects:
                continue
            later = level.frames[index:] + level.frames[:index]
            other = next(f for f in later if f.subset == files.subset and f.row.scene != files.row.scene)
            scene = read_scene(scenes[files.row.scene], [convention])
            yield from plant(effect, files, other, scene, convention, level.name)


def _median_share(trials: list[Trial], whole: str) -> str:
    """Over the faults of masks that were found."""
    shares = [trial.rightly_mapped_px / getattr(trial, whole) for trial in trials if trial.mapped_px]
    return f"{np.median(shares):.0%}" if shares else "-"


def table(trials: list[Trial]) -> tuple[str, bool]:
    """Markdown with found / planted in each cell, and whether every effect reaches the target."""
    cells: dict[str, dict[str, Counter[bool]]] = defaultdict(lambda: defaultdict(Counter))
    shown, apart = "**All that show**", "Too little contrast to show"
    for trial in trials:
        for row in (trial.kind, shown) if trial.shows else (apart,):
            cells[row][trial.effect][trial.found] += 1
    effects = sorted({trial.effect for trial in trials})
    shares = [cells[shown][effect][True] / max(cells[shown][effect].total(), 1) for effect in effects]
    rows = [["Fault", *map(str.capitalize, effects)], ["---"] * (len(effects) + 1)]
    for row in [*dict.fromkeys(t.kind for t in sorted(trials, key=lambda t: not t.wrong_px)), shown, apart]:
        counts = [cells[row][effect] for effect in effects]
        rows.append([row, *(f"{c[True]} / {c.total()}" if c else "-" for c in counts)])
    rows.insert(-1, ["**Share found**", *(f"**{share:.1%}**" for share in shares)])
    rows += [
        [name, *(_median_share([t for t in trials if t.effect == effect], whole) for effect in effects)]
        for name, whole in (
            ("Mapped pixels that are wrong", "mapped_px"),
            ("Wrong pixels mapped", "wrong_px"),
        )
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows), min(shares) >= TARGET


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sweeps", type=Path, nargs="+")
    parser.add_argument("--source", type=Path, action="append", required=True)
    parser.add_argument("--effect", action="append", help="Leave out all other effects.")
    arguments = parser.parse_args()
    every = [
        trial for sweep in arguments.sweeps for trial in trials_of(sweep, arguments.source, arguments.effect)
    ]
    trials, unaltered = ([t for t in every if (t.kind == UNALTERED) == wanted] for wanted in (False, True))
    alarms = [trial for trial in unaltered if trial.found]
    text, reached = table(trials)
    print(f"{text}\n\nFaults were reported on {len(alarms)} of {len(unaltered)} unaltered frames.")
    for alarm in alarms:
        print(f"False alarm: {alarm.frame}")
    for trial in trials:
        if trial.shows and not trial.found:
            print(f"Missed: {trial.frame}: {trial.kind}, with {trial.showing_px} px that show")
    return 0 if reached and not alarms else 1


if __name__ == "__main__":
    sys.exit(main())
