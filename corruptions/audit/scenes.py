"""Which clean scene each generated frame was made from."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from corruptions.audit.regions import at_size, resized
from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.classes import VOID
from corruptions.core.errors import InputError, refuse_all
from corruptions.formats.frame_files import FrameFiles
from corruptions.formats.images import read_rgb
from corruptions.formats.scene_files import SceneFiles
from corruptions.formats.source_layouts import SourceLayout
from corruptions.formats.sources import find_scenes
from corruptions.formats.trees import Member
from corruptions.imaging.filters import resize_nearest

# Unrelated streets reach a likeness of 0.04. All effects chained at severity 5 leave a scene 0.1 of its own.
SAME_SCENE = 0.06
_BEYOND_DOUBT = 0.5  # Below this, the search goes on: a better match may lie in another split.
_SAME_LABELS = 0.95  # The share of a frame that has its scene's labels, whatever was pasted in.
_SIGNATURE_SHAPE = (128, 256)
_CHEQUER = (np.outer([1, -2, 1], [1, -2, 1]) / 6).astype(np.float32)
_BATCH = 128  # Signatures compared at once.

Signature = NDArray[np.int8]
# Applies `file_signature` to many files, in parallel.
Signer = Callable[[list[Member]], Iterable[Signature | None]]


def signature(image: U8) -> Signature:
    """The picture's coarse texture, scaled by the contrast around it.

    The scaling removes exposure, grade and glare, and keeps one vivid object from outweighing the street.
    Level and upright edges, which all streets share, are left out.
    """
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    texture = cv2.filter2D(resized(grey, _SIGNATURE_SHAPE), -1, _CHEQUER)
    texture /= np.sqrt(cv2.blur(texture * texture, (5, 5)) + 0.25)  # No value can exceed 5.
    return np.rint(25 * texture).astype(np.int8).ravel()


def likeness(these: Sequence[Signature], those: Sequence[Signature]) -> F32:
    """The correlation of each of `these` with each of `those`."""
    a, b = (np.array(signatures, np.float32) for signatures in (these, those))
    return a @ b.T / np.maximum(np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=1)), 1)


def likeness_outside(mask: Mask, this: Signature, that: Signature) -> float:
    """The likeness of what a mask leaves valid, scaled down as far as its smaller area favours chance."""
    valid = ~at_size(mask, _SIGNATURE_SHAPE).ravel()
    return float(likeness([this * valid], [that * valid])[0, 0] * np.sqrt(valid.mean()))


def file_signature(member: Member) -> Signature | None:
    """None for a file that cannot be read, which the audit of its own frame reports."""
    try:
        return signature(read_rgb(member))
    except InputError:
        return None


def match_scenes(
    frames: Sequence[FrameFiles],
    sources: Sequence[Path],
    split: str | None,
    layout: SourceLayout | None,
    sign: Signer,
) -> list[SceneFiles | None]:
    """Each frame's scene: the one that the manifest or its name gives, or else the most similar one."""
    names = [_scene_name(frame) for frame in frames]
    known: dict[str, SceneFiles] = {}
    if wanted := {name for name in names if name}:
        found = find_scenes(sources, split=split, only=wanted, layout=layout)
        known = {scene.id.rpartition("/")[2]: scene for scene in found.values()}
        refuse_all(
            "The source lacks these scenes of the dataset; add them with another --source:",
            # A layout's frames may have any names.
            sorted({n for n, f in zip(names, frames, strict=True) if n and not f.source} - known.keys()),
        )
    scenes = [known.get(name or "") for name in names]
    nameless = [i for i, f in enumerate(frames) if f.generated and not scenes[i] and "image" in f.members]
    signatures = sign([frames[i].members["image"] for i in nameless])
    waiting = {i: vector for i, vector in zip(nameless, signatures, strict=True) if vector is not None}
    best = dict.fromkeys(waiting, SAME_SCENE)
    for candidates in _search_order(sources, split, layout) if waiting else ():
        signed = zip(candidates, sign([scene.members["image"] for scene in candidates]), strict=True)
        readable = ((scene, vector) for scene, vector in signed if vector is not None)
        indices = list(waiting)
        while batch := list(islice(readable, _BATCH)):
            for start in range(0, len(indices), _BATCH):
                some = indices[start : start + _BATCH]
                rows = likeness([waiting[i] for i in some], [vector for _, vector in batch])
                for index, row in zip(some, rows, strict=True):
                    if row.max() > best[index]:
                        best[index], scenes[index] = row.max(), batch[row.argmax()][0]
        if not (waiting := {i: vector for i, vector in waiting.items() if best[i] < _BEYOND_DOUBT}):
            break
    if unmatched := [index for index in waiting if scenes[index] is None]:
        found_by_labels = _by_labels(
            [frames[index] for index in unmatched], _search_order(sources, split, layout)
        )
        for index, scene in zip(unmatched, found_by_labels, strict=True):
            scenes[index] = scene
    return scenes


def _by_labels(frames: Sequence[FrameFiles], searches: Iterable[list[SceneFiles]]) -> list[SceneFiles | None]:
    """A strong chain of effects can leave no texture to know a scene by, but it leaves the labels."""
    wanted = [_label_sketch(frame) for frame in frames]
    scenes: list[SceneFiles | None] = [None] * len(frames)
    best = [_SAME_LABELS] * len(frames)
    for candidates in searches:
        if all(scene or sketch is None for scene, sketch in zip(scenes, wanted, strict=True)):
            break
        for candidate in candidates:
            own = _label_sketch(candidate)
            for index, sketch in enumerate(wanted if own is not None else ()):
                if sketch is not None and (share := float(np.mean(sketch == own))) > best[index]:
                    best[index], scenes[index] = share, candidate
    return scenes


def _label_sketch(files: FrameFiles | SceneFiles) -> U8 | None:
    """None for labels that are missing, unreadable or all void."""
    if isinstance(files, FrameFiles) and "labels" not in files.members:
        return None
    try:
        labels = files.read("labels") if isinstance(files, FrameFiles) else files.read_layout().labels
    except InputError:
        return None
    sketch = resize_nearest(labels, _SIGNATURE_SHAPE)
    return sketch if (sketch != VOID).any() else None


def _scene_name(frame: FrameFiles) -> str | None:
    if frame.row:
        return frame.row.scene.rpartition("/")[2]
    return frame.key.rpartition("/")[2] if frame.kind == "scene" else None


def _search_order(
    sources: Sequence[Path], split: str | None, layout: SourceLayout | None
) -> Iterable[list[SceneFiles]]:
    """The scenes to search. Unless a split is named, val comes first: the rest is nine times as large."""
    first: dict[str, SceneFiles] = {}
    try:
        first = find_scenes(sources, split=split or "val", layout=layout)
    except InputError:
        if split:
            raise
    yield list(first.values())
    if not split:
        yield [
            scene
            for name, scene in find_scenes(sources, split=None, layout=layout).items()
            if name not in first
        ]
