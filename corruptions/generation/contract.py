"""A test, for an effect's author, of what every effect must keep to."""

import pickle
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from corruptions.core.arrays import pixel_digest
from corruptions.core.classes import CLASS_COUNT, VOID
from corruptions.core.errors import CheckError, bullet_list
from corruptions.core.parallel import parallel_map
from corruptions.effects.registry import EffectClass, register_effect
from corruptions.formats.trees import Paths
from corruptions.generation.job import Job
from corruptions.generation.plan import PlannedFrame
from corruptions.generation.recipe import resolved
from corruptions.generation.recipe_files import effect_recipe, override_layer
from corruptions.generation.selection import Filter
from corruptions.scene.scene import Frame, Scene

_FAINT = 0.001  # A severity at which a frame must be all but clean:
_FAINT_STEPS, _FAINT_SHARE = 1.0, 0.001  # its mean change in 8-bit steps, and its invalid share.
_KEPT_SHARE = 0.95  # Of a mask, in the next level's. Soft edges shift a little.


def _digest(frame: Frame) -> list[str]:
    return [pixel_digest(array) for array in (frame.image, frame.labels, frame.invalid)]


def _inputs(scene: Scene) -> list[str]:
    arrays = (scene.image, scene.labels, scene.label_ids, scene.instances, scene.disparity)
    return [pixel_digest(array) for array in arrays if array is not None]


def _last_digest(job: Job, planned: PlannedFrame) -> list[str]:
    return _digest(job.render(planned, job.recipe.last_level))


def _breaches(job: Job, planned: PlannedFrame) -> Iterator[str]:
    scene, renderer = job.read(planned.scene), job.renderer
    before, steps = _inputs(scene), renderer.sample(scene, planned)
    if renderer.sample(scene, planned) != steps:
        yield "same bits: `sample` gave other parameters the second time; draw from its `rng` alone"
    levels = job.recipe.whole_levels[1:]
    frames = [renderer.render(scene, steps, level)[0] for level in levels]
    digests, faint = list(map(_digest, frames)), renderer.render(scene, steps, _FAINT)[0]
    if _digest(renderer.render(scene, steps, levels[0])[0]) != digests[0]:
        yield "same bits: `render` gave other pixels the second time; it must draw and remember nothing"
    if _inputs(scene) != before:
        yield "inputs untouched: the scene's arrays were changed; work on copies"
    change = np.abs(faint.image.astype(np.int16) - scene.image).mean()
    if change > _FAINT_STEPS or faint.invalid.mean() > _FAINT_SHARE:
        yield (
            f"clean at 0: severity {_FAINT} changes pixels by {change:.1f} steps on average, and "
            f"{faint.invalid.mean():.1%} are invalid; the effect must fade out towards 0"
        )
    if digests[-1] == _digest(Frame.clean(scene)):
        yield f"level {levels[-1]:g} is the clean frame"
    if any(((frame.labels >= CLASS_COUNT) & (frame.labels != VOID)).any() for frame in frames):
        yield "the labels hold values that are no train ids"
    for level, (lower, higher) in zip(levels[1:], pairwise(frames), strict=True):
        if lower.objects or higher.objects:  # These may move, and be hidden, but remain the same.
            below, above = ({seen.class_name for seen in frame.objects} for frame in (lower, higher))
            if not (below <= above or above <= below):
                yield f"nested levels: level {level:g} has other objects than the level before"
        elif np.count_nonzero(lower.invalid & higher.invalid) < _KEPT_SHARE * np.count_nonzero(lower.invalid):
            yield f"nested levels: the mask of level {level:g} leaves out part of the level before's"


def check_effect(
    effect: EffectClass | str,
    sources: Paths,
    overrides: Iterable[str] = (),
    *,
    limit: int = 2,
    workers: int = 2,
) -> None:
    """Raise `CheckError` unless an `effect` keeps its contract on the first `limit` frames of `sources`.

    It must give the same bits again, also in other processes unless `workers` is 1; fade to the clean frame
    at severity 0; have nested levels; and leave its inputs untouched. `overrides` are as for `--set`.
    """
    name = effect if isinstance(effect, str) else register_effect(effect).name
    job = Job(resolved([effect_recipe(name), *map(override_layer, overrides)]), sources)
    plan = job.plan(Filter(limit=limit), workers=1)
    breaches = [breach for planned in plan for breach in _breaches(job, planned)]
    # A fresh instance, as a worker has, takes the frames in the other order.
    fresh = partial(_last_digest, pickle.loads(pickle.dumps(job)))
    elsewhere = list(parallel_map(fresh, plan[::-1], workers=workers))[::-1]
    if elsewhere != [_last_digest(job, planned) for planned in plan]:
        breaches.append("same bits: another worker gave other pixels")
    if breaches:
        raise CheckError(bullet_list(f"The effect {name} breaks its contract:", dict.fromkeys(breaches)))
