"""Plain Cityscapes, or whatever a layout describes, as frames to predict, score or audit."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corruptions.core.classes import ROAD
from corruptions.core.errors import InputError
from corruptions.formats import cityscapes
from corruptions.formats.answers import IMAGE_ENDING
from corruptions.formats.bravo import NAMINGS, Kind, Naming, Subset, unclaimed
from corruptions.formats.claims import layout_claims
from corruptions.formats.frame_files import FrameFiles
from corruptions.formats.layout_files import LayoutChoice, as_layout, load_layout
from corruptions.formats.manifest import FileRole
from corruptions.formats.scene_files import SceneFiles
from corruptions.formats.source_layouts import SourceLayout, file_name, usable_name
from corruptions.formats.sources import index_scenes
from corruptions.formats.splits import DEFAULT_SPLIT, SPLIT_OF_FOLDER, usual_name
from corruptions.formats.trees import Member, list_downloads

OWN_LAYOUT_NAME = "layout.yaml"  # In a folder, it describes that folder.

_NAMING = Naming(".png", "_labels.png", "_mask.png")
_ROLES: dict[str, FileRole] = {
    "image": "image",
    "labelTrainIds": "labels",
    "labelIds": "labels",  # Which wins, as in `SceneFiles.label_map`.
    "anomalies": "mask",
    "mask": "mask",
}
_CONDITIONS = ("clear", "fog", "night", "rain", "snow")
_FRAMES_CHECKED = 8


class LayoutFrames(NamedTuple):
    frames: dict[str, FrameFiles]  # By key, in order.
    notes: list[str]
    guessed: dict[Path, list[SceneFiles]]  # Folders whose labels are taken for train ids, unasked.


def _subset(scene: SceneFiles) -> Subset:
    """Clean frames are named after their split, and all others after their layout and condition."""
    layout, split = scene.layout, usable_name(usual_name(scene.split or DEFAULT_SPLIT), "split")
    if layout is None:
        return Subset(split, f"bravo_{split}/", NAMINGS["scene"], "semantic", "photograph")
    kind: Kind = "anomaly" if layout.marks_anomalies else "photograph"
    if layout.masks:
        kind = "object" if layout.scoring in ("ood", "both") else "scene"
    condition = scene.condition and scene.condition.lower()
    if condition:
        name = usable_name(f"{layout.name}_{condition}", "layout")
    else:
        name = split if kind == "photograph" and layout.labels else layout.name
    name = unclaimed(name)
    scoring = "ood" if layout.marks_anomalies else layout.scoring or "semantic"
    return Subset(name, f"bravo_{name}/", _NAMING, scoring, kind, condition, layout.size_limits)


def _frame(scene: SceneFiles) -> FrameFiles:
    subset = _subset(scene)
    members = {role: scene.members[own] for own, role in _ROLES.items() if own in scene.members}
    path = re.sub(f"{IMAGE_ENDING}$", "", scene.path, flags=re.IGNORECASE)
    key = subset.prefix + "/".join(map(file_name, path.split("/")))
    return FrameFiles(key, subset, members, split=scene.split, source=scene)


def _plain_layout(root: Path, members: Sequence[Member]) -> SourceLayout | None:
    """For `images/` beside `labels/`, which may lie in a folder for each condition."""

    own = root.name.partition(".")[0]
    name = "real" if own.lower() in _CONDITIONS else usable_name(own, "data")

    def under(folder: str) -> SourceLayout:
        images, labels = (f"{folder}{kind}/{{name}}.png" for kind in ("images", "labels"))
        return SourceLayout(name=name, images=(images,), labels=(labels,), classes="train-ids")

    by_condition = under("{condition}/")
    claims = layout_claims(by_condition, root, members)
    if len({claim.role for claim in claims}) < 2:
        return None
    folders = {str(claim.condition).lower() for claim in claims}
    several = len(folders) > 1 and folders.isdisjoint(SPLIT_OF_FOLDER)
    return by_condition if several or folders <= set(_CONDITIONS) else under("")


def require_train_ids(scenes: Sequence[SceneFiles], where: Path) -> None:
    """Most datasets' own numbers are small too. Few of them give 0 to the road, as train ids do."""
    labelled = [scene for scene in scenes if scene.label_map]
    above = below = 0
    for scene in labelled[:: max(len(labelled) // _FRAMES_CHECKED, 1)]:
        road = scene.read_train_ids() == ROAD
        above += int(np.count_nonzero(road[: len(road) // 4]))
        below += int(np.count_nonzero(road[len(road) // 2 :]))
    if labelled and below <= 20 * above:
        raise InputError(
            f"The labels in {where} do not look like train ids, where 0 is the road; say what their values "
            f"mean in a layout file, and give it with --layout or save it there as {OWN_LAYOUT_NAME}"
        )


def refuse_unread_masks(scenes: Sequence[SceneFiles], where: Path) -> None:
    """Beside `images/` and `labels/`, nothing says what `masks/` holds. The advice keeps the frames' keys."""
    if not any(path.name.lower() == "masks" for path in (*where.glob("*/"), *where.glob("*/*/"))):
        return
    by_condition = any(scene.condition for scene in scenes)
    lines = [] if by_condition else [f"name: {DEFAULT_SPLIT}"]
    lines += [
        f'{kind}: "{"{condition}/" * by_condition}{kind}/{{name}}.png"'
        for kind in ("images", "labels", "masks")
    ]
    raise InputError(
        f"{where} also has masks, which count only if a layout names them. If they mark invalid pixels, save "
        f"this there as {OWN_LAYOUT_NAME}:"
        + "".join(f"\n    {line}" for line in (*lines, "classes: train-ids"))
    )


def _recognised(roots: Sequence[Path], split: str | None, found: LayoutFrames) -> list[SceneFiles]:
    """Folders that describe themselves, Cityscapes, and `images/` beside `labels/`. Nothing else."""
    scenes, cityscapes_roots, notes = [], [], found.notes
    for root in roots:
        if (root / OWN_LAYOUT_NAME).is_file():
            scenes += index_scenes([root], split, load_layout(root / OWN_LAYOUT_NAME, root.name)[0], notes)
        elif any(cityscapes.claims(root, members := list_downloads(root))):
            cityscapes_roots.append(root)
        elif layout := _plain_layout(root, members):
            found.guessed[root] = index_scenes([root], split, layout, notes)
            scenes += found.guessed[root]
            notes.append(
                f"The labels in {root.name} were read as train ids; a layout file can say otherwise."
            )
    return scenes + (index_scenes(cityscapes_roots, split, None, notes) if cityscapes_roots else [])


def layout_frames(roots: Sequence[Path], layout: LayoutChoice, split: str | None) -> LayoutFrames:
    """The frames of a split (or of all, for None). Without a `layout`, there may be none."""
    found = LayoutFrames({}, [], {})
    if layout is None:
        scenes = _recognised(roots, split, found)
    else:
        scenes = index_scenes(roots, split, as_layout(layout), found.notes)
    frames: dict[str, FrameFiles] = {}
    for frame in map(_frame, scenes):
        if (first := frames.setdefault(frame.key, frame)) is not frame:
            raise InputError(
                f"{first.files[0]} and {frame.files[0]} would both be the frame {frame.key}; "
                "give their folders one at a time"
            )
    return found._replace(frames=dict(sorted(frames.items())))
