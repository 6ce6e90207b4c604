"""Which clean scene each generated frame was made from."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np

from corruptions.audit.inventory import FrameFiles
from corruptions.audit.regions import grey, resized
from corruptions.core.arrays import F32, U8
from corruptions.core.errors import InputError, refuse_all
from corruptions.formats.cityscapes import SceneFiles, find_scenes
from corruptions.formats.images import read_rgb
from corruptions.formats.trees import Member

# Unrelated streets reach about 0.2, from the bonnet and the horizon that they share.
SAME_SCENE = 0.3
_SIGNATURE_SHAPE = (64, 128)

# Applies `file_signature` to many files, in parallel.
Signer = Callable[[list[Member]], Iterable[F32 | None]]


def signature(image: U8) -> F32:
    """A unit vector of the picture's coarse edges, each scaled by the contrast around it.

    The scaling removes exposure, grade and glare, and keeps one vivid object from outweighing the street.
    """
    small = resized(grey(image), _SIGNATURE_SHAPE).astype(np.float32)
    edges = small - cv2.blur(small, (3, 3))
    edges /= np.sqrt(cv2.blur(edges * edges, (5, 5)) + 1)
    return (edges / max(float(np.linalg.norm(edges)), 1e-6)).ravel()


def file_signature(member: Member) -> F32 | None:
    """None for a file that cannot be read, which the audit of its own frame reports."""
    try:
        return signature(read_rgb(member))
    except InputError:
        return None


def match_scenes(
    frames: Sequence[FrameFiles], sources: Sequence[Path], split: str | None, sign: Signer
) -> list[SceneFiles | None]:
    """Each frame's scene: the one that the manifest or its name gives, or else the most similar one."""
    names = [_scene_name(frame) for frame in frames]
    known: dict[str, SceneFiles] = {}
    if wanted := {name for name in names if name}:
        found = find_scenes(sources, split=split, only=wanted)
        known = {scene.id.rpartition("/")[2]: scene for scene in found.values()}
        refuse_all(
            "The source lacks these scenes of the dataset; add them with another --source:",
            sorted(wanted - known.keys()),
        )
    scenes = [known[name] if name else None for name in names]
    nameless = [i for i, f in enumerate(frames) if f.generated and not names[i] and "image" in f.members]
    signatures = sign([frames[i].members["image"] for i in nameless])
    waiting = {i: vector for i, vector in zip(nameless, signatures, strict=True) if vector is not None}
    for candidates in _search_order(sources, split) if waiting else ():
        signed = zip(candidates, sign([scene.members["image"] for scene in candidates]), strict=True)
        readable = [(scene, vector) for scene, vector in signed if vector is not None]
        if readable:
            likeness = np.stack(list(waiting.values())) @ np.stack([vector for _, vector in readable]).T
            for index, row in zip(list(waiting), likeness, strict=True):
                if row.max() >= SAME_SCENE:
                    scenes[index] = readable[row.argmax()][0]
                    del waiting[index]
        if not waiting:
            break
    return scenes


def _scene_name(frame: FrameFiles) -> str | None:
    if frame.row:
        return frame.row.scene.rpartition("/")[2]
    return frame.key.rpartition("/")[2] if frame.kind == "scene" else None


def _search_order(sources: Sequence[Path], split: str | None) -> Iterable[list[SceneFiles]]:
    """The scenes to search. Unless a split is named, val comes first: the rest is nine times as large."""
    first: dict[str, SceneFiles] = {}
    try:
        first = find_scenes(sources, split=split or "val")
    except InputError:
        if split:
            raise
    yield list(first.values())
    if not split:
        yield [scene for name, scene in find_scenes(sources, split=None).items() if name not in first]
