"""Corruptions as a random augmentation. PyTorch is not needed."""

import multiprocessing
import random
import sys
from collections.abc import Iterable
from multiprocessing.context import get_spawning_popen
from pathlib import Path
from typing import Any

import numpy as np

from corruptions.assets.library import AssetLibrary
from corruptions.core.classes import VOID
from corruptions.core.errors import InputError
from corruptions.core.seeding import Rng
from corruptions.core.tensors import as_map, as_rgb, map_like, rgb_like
from corruptions.formats.images import turned_upright
from corruptions.generation import single
from corruptions.generation.layouts import with_layout
from corruptions.generation.recipe import Recipe
from corruptions.generation.renderer import Renderer
from corruptions.scene.scene import Frame

_MOST_WORKERS = 1024


def _loader_worker() -> int | None:
    """This process's number among a DataLoader's workers."""
    info = sys.modules["torch"].utils.data.get_worker_info() if "torch" in sys.modules else None
    return info.id % _MOST_WORKERS if info else None


class _Draws:
    """A new random stream for each call.

    A DataLoader copies its dataset into new workers for every epoch, so a plain counter would start again
    each time. The workers therefore count their own starts in memory that they share with the parent.
    """

    def __init__(self, seed: int | None) -> None:
        self._seed, self._calls = seed, 0
        self._starts = multiprocessing.RawArray("q", 0 if seed is None else _MOST_WORKERS)
        self._start: int | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | ({} if get_spawning_popen() else {"_starts": list(self._starts)})

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if isinstance(self._starts, list):
            self._starts = multiprocessing.RawArray("q", self._starts)

    def next(self) -> Rng:
        worker = _loader_worker()
        # Other forked processes inherit one state, and only their names tell them apart.
        process = multiprocessing.current_process().name if worker is None else worker
        if self._seed is None:
            torch = sys.modules.get("torch")
            return Rng(process, int(torch.randint(1 << 62, ())) if torch else random.getrandbits(62))
        if worker is not None and self._start is None:
            self._starts[worker] += 1
            self._start = self._starts[worker]
        self._calls += 1
        return Rng(self._seed, process, self._start or 0, self._calls)


class RandomCorruption:
    """With chance `p`, applies one of `effects` at a severity drawn from the range.

        image, labels = RandomCorruption(["rain", "flare", "fog"], severity=(1, 4))(image, labels)

    Images are PIL images, arrays or CHW tensors, of bytes or of floats from 0 to 1, and labels are train ids.
    Both come back in the form given. Labels under the mask become `invalid_label`, or stay for None.
    Unless it is a class, `invalid_label` is void in the input too. A PIL image is turned as its EXIF says.
    An image with no place for the drawn effect gets another of `effects`, or else stays as it is.

    Every call, worker and epoch draws afresh. The draws repeat under `seed`, or without one under
    `torch.manual_seed` (`random.seed` where PyTorch is not imported). `effects`, `recipe`, `layout` and
    `library` are as for `corrupt`.
    """

    def __init__(
        self,
        effects: str | Iterable[str],
        severity: float | tuple[float, float] = (1, 5),
        p: float = 0.5,
        *,
        seed: int | None = None,
        invalid_label: int | None = VOID,
        recipe: Recipe | str | Path | None = None,
        layout: str | Path | None = None,
        library: AssetLibrary | None = None,
    ) -> None:
        self.effects = (effects,) if isinstance(effects, str) else tuple(effects)
        bounds = np.ravel(severity).tolist()
        if not self.effects:
            raise InputError("Name at least one effect, such as 'rain'")
        if len(bounds) not in (1, 2) or bounds[0] > bounds[-1]:
            raise InputError(f"severity is {severity}; give one number, or (lowest, highest)")
        if not 0 <= p <= 1:
            raise InputError(f"p is {p}; it is a chance from 0 to 1")
        self.severity, self.p, self.invalid_label = (bounds[0], bounds[-1]), p, invalid_label
        self._subsets: list[tuple[Renderer, str]] = []
        for effect in self.effects:
            own, subset = single.find_subset(effect, recipe)
            for bound in bounds:
                own.checked_severity(bound)
            own = with_layout(own if seed is None else own.with_seed(seed), layout)
            self._subsets.append((Renderer(own, library), subset))
        self._draws = _Draws(None if seed is None else own.seed)

    def __repr__(self) -> str:
        return f"RandomCorruption({list(self.effects)}, severity={self.severity}, p={self.p})"

    def __call__(self, image: Any, labels: Any = None) -> Any:
        """The image, or the image and its labels if both are given, apart or as a pair."""
        if labels is None and isinstance(image, tuple | list) and len(image) == 2:
            image, labels = image
        if labels is None:
            for renderer, subset in self._subsets:
                single.require_labels(renderer.recipe, subset)
        image = turned_upright(image, labelled=labels is not None)
        rng = self._draws.next()
        frame = self._frame(image, labels, rng) if rng.chance(self.p) else None
        if frame is None:
            return image if labels is None else (image, labels)
        corrupted = rgb_like(frame.image, image)
        return corrupted if labels is None else (corrupted, self._relabelled(labels, frame))

    def _frame(self, image: Any, labels: Any, rng: Rng) -> Frame | None:
        pixels = as_rgb(image)
        if labels is not None:
            advice = "map the labels to train ids first"
            labels = single.train_ids(labels, pixels.shape[:2], advice, self.invalid_label)
        name, severity = str(rng.integer(0, 1 << 62)), rng.uniform(*self.severity)
        for renderer, subset in rng.shuffled(self._subsets):
            scene = single.scene_of(name, pixels, labels, None, renderer.recipe)
            try:
                planned = single.drawn_plan(subset, renderer, scene)
            except single.UnfitSceneError:
                continue
            return renderer.render(scene, renderer.sample(scene, planned), severity)[0]
        return None

    def _relabelled(self, labels: Any, frame: Frame) -> Any:
        given = as_map("labels", labels, frame.labels.shape)
        values = np.where(frame.labels == VOID, given, frame.labels).astype(given.dtype)
        if self.invalid_label is not None:
            if np.array(self.invalid_label).astype(given.dtype) != self.invalid_label:
                raise InputError(
                    f"invalid_label is {self.invalid_label}, which {given.dtype} labels cannot hold"
                )
            values[frame.invalid] = self.invalid_label
        return map_like(values, labels)
