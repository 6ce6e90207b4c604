"""The tallies of release 0.2.0, as a run of today.

Beside BRAVO's counts, that release kept those of the pixels that were valid at every level of the run. The
clean prediction on a level's own pixels cannot be had from them, so its drops stay on those common pixels,
and its objects stay without their control. Results say so.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.evaluation.counting.counts import COARSE_STARTS, INVALID, Counts
from corruptions.evaluation.counting.groups import (
    MAX_GROUPS,
    NUMBER_LIMIT,
    PackedCounts,
    SceneGroups,
    scene_number,
)
from corruptions.evaluation.counting.objects import Sighting
from corruptions.evaluation.counting.pictures import Picture
from corruptions.evaluation.counting.step import FrameScore
from corruptions.evaluation.counting.tally import Records, Sum, Tally
from corruptions.evaluation.options import Bootstrap, Options
from corruptions.evaluation.provenance import SubsetInfo
from corruptions.evaluation.scorer import Scorer
from corruptions.evaluation.stored.runs import ModelRun
from corruptions.formats.score_maps import LEVELS, TOP_LEVEL

_Old = dict[str, Any]  # A record of that release, by its fields.
_OBJECT_BINS = len(COARSE_STARTS)  # Each vector ended in a histogram of its objects' middle confidences.


def _unpacked(value: Any, read_array: Callable[[str], NDArray[Any]]) -> Any:
    """Everything but a plain value was stored as [its type's name, its content]."""
    if not isinstance(value, list):
        return value
    tag, content = value
    if tag == "array":
        return read_array(content)
    if tag in ("dict", "Counter"):
        return {_unpacked(key, read_array): _unpacked(item, read_array) for key, item in content}
    if tag in ("list", "tuple", "set"):
        items = [_unpacked(item, read_array) for item in content]
        return items if tag == "list" else tuple(items)
    return {name: _unpacked(item, read_array) for name, item in content.items()}


def _groups(old: _Old, end: int | None = None) -> SceneGroups:
    vectors = {
        number % NUMBER_LIMIT: PackedCounts.of(vector[:end]) for number, vector in old["vectors"].items()
    }
    return SceneGroups({number % NUMBER_LIMIT for number in old["scenes"]}, vectors)


def _sum(old: _Old) -> Sum:
    counts = Counts(*(old["counts"][part.name] for part in fields(Counts)))
    groups = _groups(old["groups"], -_OBJECT_BINS)
    if not groups.vectors:  # It was counted without intervals, so all scenes are as one.
        groups.add(min(old["scenes"]), counts.widened().coarse().packed())
    return Sum(counts, groups)


def _sightings(old: _Old) -> list[Sighting]:
    """Objects had three lists: overall, by scene and by category. Sorted by confidence, they match."""
    middles = np.repeat(np.arange(LEVELS), old["counts"]["objects"]).tolist()
    names = {
        number: scene
        for scene in sorted(old["scenes"])
        for number in (scene_number(scene), scene_number(scene) % MAX_GROUPS)
    }
    by_scene = sorted(
        (coarse, names[number])
        for number, vector in _groups(old["groups"]).vectors.items()
        for coarse in np.repeat(np.arange(_OBJECT_BINS), vector.whole()[-_OBJECT_BINS:]).tolist()
    )
    scenes = [scene for _, scene in by_scene] or [min(old["scenes"])] * len(middles)
    categories: dict[tuple[int, str], list[tuple[str, str]]] = {}
    for category, own in old["object_middles"].items():
        for middle in own:
            categories.setdefault((middle, category[0]), []).append(category)
    return [
        Sighting(
            scene,
            tuple(left.pop() for by in ("size", "class", "origin") if (left := categories.get((middle, by)))),
            TOP_LEVEL - middle,
            TOP_LEVEL - middle,
        )
        for middle, scene in zip(middles, scenes, strict=True)
    ]


def _tally(own: _Old, common: _Old, clean: _Old | None) -> Tally:
    records = Records(
        scenes=set(own["scenes"]),
        scores=[FrameScore(**score) for score in own["scores"]],
        has_confidence=own["has_confidence"],
        origins=Counter(own["origins"]),
        sightings=_sightings(own),
        pictures={key: Picture.of(**maps) for key, maps in own["pictures"].items()},
    )
    normal = {Tally.NORMAL: common["counts"]["levels"][:INVALID].sum(axis=0, dtype=np.int64)}
    control = _sum(clean) if clean else Sum()
    return Tally(records, _sum(own), control, _sum(common), levels=own["object_levels"] | normal)


def _changes(old: _Old, keys: list[str]) -> Tally:
    groups = _groups(old)
    scores = [FrameScore(key, None, None) for key in keys]
    return Tally(Records(scenes=set(map(str, groups.scenes)), scores=scores), changes=groups)


def read_version_1(index: _Old, read_array: Callable[[str], NDArray[Any]]) -> ModelRun:
    """The run in a file with this `index`."""
    old = {name: _unpacked(value, read_array) for name, value in index.items()}
    basis, options = old["basis"], old["basis"]["options"]
    bootstrap = options["bootstrap"] and Bootstrap(**options["bootstrap"])
    scorer = Scorer({}, Options(**options | {"bootstrap": bootstrap}))
    scorer.keys = set(old["done"])
    for severity, subsets in basis["subsets"].items():
        infos = {name: SubsetInfo(**info, labelled=basis["labelled"]) for name, info in subsets.items()}
        scorer.declare(infos, severity)
    for severity, tallies in old["own_pixels"].items():
        for subset, own in tallies.items():
            common = {level: there[subset] for level, there in old["common_pixels"].items()}
            clean = common[0] if severity else None
            scorer.tallies[subset, severity] = _tally(own, common.get(severity, own), clean)
    for severity, changes in old["changes"].items():
        for subset, groups in changes.items():
            scorer.tallies[subset, severity] = _changes(
                groups, [key for own, key in old["done"] if own == subset]
            )
    planned = Counter(subset for subset, _ in old["done"])
    planned[next(iter(planned))] += old["planned"] - len(old["done"])
    run = ModelRun(old["name"], scorer, old["settings"], dict(planned), release_020=True)
    run.swept = set(planned) if len(basis["severities"]) > 1 else set()
    subset_of = {key: subset for subset, key in old["done"]}
    for name, digests in old["digests"].items():
        if subset := subset_of.get(name.rpartition(" at severity ")[0]):
            run.digests.setdefault(subset, {})[name] = digests
    return run
