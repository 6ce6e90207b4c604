"""A benchmark's pictures, rendered beside the model and not in its way."""

import pickle
from collections.abc import Collection, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from corruptions.core.arrays import U8, Mask, pixel_digest
from corruptions.core.parallel import FRAMES_WORTH_PROCESSES, parallel_map
from corruptions.evaluation.road_users.census import Census, surveyed, take_census
from corruptions.formats.manifest import Row, Step
from corruptions.formats.scene_files import SceneFiles
from corruptions.formats.truth import object_map
from corruptions.generation.job import Job
from corruptions.generation.plan import PlannedFrame
from corruptions.generation.renderer import Renderer
from corruptions.generation.rows import SceneRows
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
    census: Census | None = None  # Of a clean scene, if it was asked for.
    rows: tuple[Row, ...] = ()  # For the manifest of this severity, if they were asked for.
    shoot: int = 0  # Which of the shoots it belongs to.

    @property
    def name(self) -> str:
        return f"{self.planned.key} at severity {self.severity:g}" if self.planned else self.scene


class Shoot(NamedTuple):
    """Frames of one recipe to render."""

    job: Job
    plan: Collection[PlannedFrame]
    severities: Sequence[float]
    clean_too: Collection[str] = ()  # Further scenes, of which only the clean frame comes.


class _Order(NamedTuple):
    shoot: int
    files: SceneFiles
    planned: PlannedFrame | None = None
    severity: float = 0.0
    census: bool = False
    listed: tuple[PlannedFrame, ...] = ()  # The frames whose rows are wanted. A clean scene stands for all.


class _Painter:
    """Keeps the scene and the frame at hand, whose levels are asked for one after another."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer = renderer
        self._scene: Scene | None = None
        self._steps: dict[PlannedFrame | None, Sequence[Step]] = {}
        self._rows: SceneRows | None = None

    def __call__(self, order: _Order) -> Shot:
        files, planned, severity = order.files, order.planned, order.severity
        if self._scene is None or self._scene.id != files.id:
            self._scene, self._steps, self._rows = self._renderer.read(files), {}, None
        scene = self._scene
        for each in {planned, *order.listed} - self._steps.keys():
            self._steps[each] = self._renderer.sample(scene, each) if each else ()
        frame, owners = self._renderer.render(scene, self._steps[planned], severity)
        rows = []
        for each in order.listed:
            self._rows = self._rows or SceneRows(self._renderer, scene)
            rows.append(self._rows.row(each, self._steps[each], severity, frame, owners))
        return Shot(
            scene=files.id,
            planned=planned,
            severity=severity,
            image=frame.image,
            invalid=frame.invalid,
            labels=frame.labels,
            objects=frame.objects,
            object_map=None if frame.owners is None else object_map(frame.owners, owners),
            image_digest=rows[0].digests["image"] if rows else pixel_digest(frame.image),
            truth_digest=pixel_digest(np.packbits(frame.invalid) if planned else frame.labels),
            census=take_census(surveyed(files, self._renderer.recipe.camera, scene))
            if order.census
            else None,
            rows=tuple(rows),
            shoot=order.shoot,
        )


class _Studio:
    """A painter for each shoot."""

    def __init__(self, renderers: Sequence[Renderer]) -> None:
        self._painters = list(map(_Painter, renderers))
        self._renderers = renderers

    def __reduce__(self) -> tuple[object, ...]:
        return _studio_of, (pickle.dumps(self._renderers),)

    def __call__(self, order: _Order) -> Shot:
        return self._painters[order.shoot](order)


@lru_cache(maxsize=1)
def _studio_of(pickled: bytes) -> _Studio:
    """A worker's one studio. It is sent the same renderers with every task."""
    return _Studio(pickle.loads(pickled))


def _orders(number: int, shoot: Shoot, *, census: bool, rows: bool) -> list[_Order]:
    job, plan, severities, clean_too = shoot
    orders = [
        _Order(number, job.scenes[scene]) for scene in {*clean_too} - {planned.scene for planned in plan}
    ]
    for scene, group in groupby(sorted(plan, key=lambda p: p.scene), key=lambda p: p.scene):
        files, frames = job.scenes[scene], tuple(group)
        orders.append(
            _Order(
                number,
                files,
                census=census and job.labelled,
                listed=frames if rows and 0 in severities else (),
            )
        )
        orders += [
            _Order(number, files, p, s, listed=(p,) if rows else ()) for p in frames for s in severities
        ]
    return orders


def shots(
    shoots: Sequence[Shoot], workers: int, *, census: bool = False, rows: bool = False
) -> Generator[Shot, None, None]:
    """Scene by scene, and then shoot by shoot: the clean frame, and each planned frame at each severity.

    With `census`, each clean frame brings its road users, and with `rows`, each shot its rows for the
    manifest.
    """
    orders = [own for n, shoot in enumerate(shoots) for own in _orders(n, shoot, census=census, rows=rows)]
    orders.sort(key=lambda order: order.files.id)
    rendered = [order for order in orders if order.planned is None or order.severity > 0]
    # A process, since on a thread the effects' Python would hold up the Python that drives a GPU.
    apart = workers > 1 and len(rendered) >= FRAMES_WORTH_PROCESSES
    count = min(workers - 1, _MOST_RENDERERS) if apart else 1
    studio = _Studio([shoot.job.renderer for shoot in shoots])
    with closing(parallel_map(studio, rendered, workers=count, apart=apart)) as made:
        for order in orders:
            if order.planned is None:
                yield (clean := next(made))
            elif order.severity == 0:
                yield replace(clean, planned=order.planned, rows=())
            else:  # Most effects leave the labels alone, and the clean ones are held anyway.
                shot = next(made)
                yield replace(shot, labels=clean.labels) if (shot.labels == clean.labels).all() else shot
