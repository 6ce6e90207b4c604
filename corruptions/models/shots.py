"""A benchmark's pictures, rendered beside the model and not in its way."""

from collections.abc import Collection, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

import numpy as np

from corruptions.core.arrays import U8, Mask, pixel_digest
from corruptions.core.parallel import FRAMES_WORTH_PROCESSES, parallel_map
from corruptions.formats.manifest import Step
from corruptions.formats.scene_files import SceneFiles
from corruptions.formats.truth import object_map
from corruptions.generation.job import Job
from corruptions.generation.plan import PlannedFrame
from corruptions.generation.renderer import Renderer
from corruptions.scene.scene import InsertedObject, Scene

# These keep up with the one thread that counts. Each more would only add waiting pictures.
_MOST_RENDERERS = 3


@dataclass(frozen=True, eq=False)
class Shot:
    """A picture for the models: a planned frame at a severity, or without one the clean scene."""

    scene: str
    planned: PlannedFrame | None
    severity: float
    image: U8
    invalid: Mask
    labels: U8
    objects: tuple[InsertedObject, ...]
    object_map: U8 | None
    image_digest: str
    truth_digest: str  # Of the clean scene's labels, or of a frame's mask.

    @property
    def name(self) -> str:
        return f"{self.planned.key} at severity {self.severity:g}" if self.planned else self.scene


_Order = tuple[SceneFiles, PlannedFrame | None, float]


class _Painter:
    """Keeps the scene and the frame at hand, whose levels are asked for one after another."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer = renderer
        self._scene: Scene | None = None
        self._steps: dict[PlannedFrame | None, Sequence[Step]] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return _painter_of, (self._renderer,)

    def __call__(self, order: _Order) -> Shot:
        files, planned, severity = order
        if self._scene is None or self._scene.id != files.id:
            self._scene, self._steps = self._renderer.read(files), {}
        if planned not in self._steps:
            self._steps[planned] = self._renderer.sample(self._scene, planned) if planned else ()
        frame, owners = self._renderer.render(self._scene, self._steps[planned], severity)
        objects = None if frame.owners is None else object_map(frame.owners, owners)
        pixels = frame.image, frame.invalid, frame.labels
        digests = map(pixel_digest, (frame.image, np.packbits(frame.invalid) if planned else frame.labels))
        return Shot(files.id, planned, severity, *pixels, frame.objects, objects, *digests)


@lru_cache(maxsize=1)
def _painter_of(renderer: Renderer) -> _Painter:
    """A worker's one painter. It unpickles the same renderer for every task."""
    return _Painter(renderer)


def shots(
    job: Job,
    plan: Collection[PlannedFrame],
    severities: Sequence[float],
    workers: int,
    clean_too: Collection[str] = (),
) -> Generator[Shot, None, None]:
    """Scene by scene: the clean frame once, then each planned frame at each severity.

    Of the other scenes in `clean_too`, only the clean frame comes.
    """
    others = sorted({*clean_too} - {planned.scene for planned in plan})
    orders: list[_Order] = [(job.scenes[scene], None, 0.0) for scene in others]
    for scene, frames in groupby(sorted(plan, key=lambda p: p.scene), key=lambda p: p.scene):
        files = job.scenes[scene]
        orders += [(files, None, 0.0), *((files, p, s) for p in frames for s in severities)]
    rendered = [order for order in orders if order[1] is None or order[2] > 0]
    # A process, since on a thread the effects' Python would hold up the Python that drives a GPU.
    apart = workers > 1 and len(rendered) >= FRAMES_WORTH_PROCESSES
    count = min(workers - 1, _MOST_RENDERERS) if apart else 1
    with closing(parallel_map(_Painter(job.renderer), rendered, workers=count, apart=apart)) as made:
        for _, planned, severity in orders:
            if planned is None:
                yield (clean := next(made))
            elif severity == 0:
                yield replace(clean, planned=planned)
            else:  # Most effects leave the labels alone, and a frame's levels wait for its last.
                shot = next(made)
                yield replace(shot, labels=clean.labels) if (shot.labels == clean.labels).all() else shot
