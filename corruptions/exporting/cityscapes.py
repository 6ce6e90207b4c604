"""One Cityscapes tree for each subset, with label ids and instances taken from the source."""

import json
import re
from functools import partial
from pathlib import Path

import numpy as np

from corruptions.core.arrays import U8, U16, Mask
from corruptions.core.classes import COLOUR_OF_TRAIN_ID, ID_OF_TRAIN_ID, TRAIN_ID_OF_ID
from corruptions.core.errors import InputError, refuse_all
from corruptions.exporting.frames import Selection, StoredFrame
from corruptions.formats.files import write_file
from corruptions.formats.images import encode_png
from corruptions.formats.manifest import Row
from corruptions.formats.scene_files import SceneFiles
from corruptions.formats.source_layouts import SourceLayout
from corruptions.formats.sources import find_scenes
from corruptions.formats.splits import usual_name

UNLABELED, DYNAMIC = 0, 5
_COLOUR_OF_ID = COLOUR_OF_TRAIN_ID[TRAIN_ID_OF_ID]
_COLOUR_OF_ID[DYNAMIC] = (111, 74, 0)


def _name(row: Row) -> str:
    """`<city>/<city>_<sequence>_<frame>`, the only form that cityscapesScripts parses."""
    if row.stem == row.scene and re.fullmatch(r"([^_/]+)/\1_\d+_\d+", row.stem):
        return row.stem
    return f"frames/frames_000000_{row.position:06d}"


def _relabelled(frame: StoredFrame, files: SceneFiles) -> tuple[U8, U16]:
    """The frame's Cityscapes ids and instance ids."""
    scene = files.read_layout(["instances"] if "instances" in files.members else [])
    if scene.shape != frame.labels.shape or ((scene.labels != frame.labels) & _untouched(frame)).any():
        raise InputError(f"The source has other labels for {files.id}; give the one that made the dataset")
    ids = ID_OF_TRAIN_ID[scene.labels] if scene.label_ids is None else scene.label_ids.copy()
    instances = ids.astype(np.uint16) if scene.instances is None else scene.instances.copy()
    for number, item in enumerate(frame.row.objects, 1):
        if item.train_id is not None:
            label, shown = int(ID_OF_TRAIN_ID[item.train_id]), frame.objects == number
            last = int(instances[instances // 1000 == label].max(initial=0))
            ids[shown], instances[shown] = label, max(last + 1, 1000 * label)
    for label, region in ((UNLABELED, frame.invalid), (DYNAMIC, frame.unknown_objects())):
        ids[region] = instances[region] = label
    return ids, instances


def _untouched(frame: StoredFrame) -> Mask:
    """Where the scene's own labels must have stayed."""
    return (frame.objects == 0) & ~frame.invalid


def _write(out: Path, frame: StoredFrame, name: str, scene: SceneFiles) -> None:
    ids, instances = _relabelled(frame, scene)
    root = out / frame.row.subset
    write_file(root / f"leftImg8bit/{name}_leftImg8bit.png", frame.image_file.read())
    maps: dict[str, U8 | U16] = {
        "labelIds": ids,
        "labelTrainIds": TRAIN_ID_OF_ID[ids],
        "instanceIds": instances,
        "color": _COLOUR_OF_ID[ids],
    }
    for kind, values in maps.items():
        write_file(root / f"gtFine/{name}_gtFine_{kind}.png", encode_png(values))
    # Detectron2 reads the size from here. With no "objects", a tool that would redraw the labels from
    # polygons, and so undo the mask, stops instead.
    size = {"imgHeight": ids.shape[0], "imgWidth": ids.shape[1]}
    write_file(root / f"gtFine/{name}_gtFine_polygons.json", json.dumps(size))


def write_cityscapes(selection: Selection, out: Path, *, sources: tuple[Path, ...]) -> dict[str, str]:
    """Write `<subset>/leftImg8bit` and `<subset>/gtFine`, and return each frame's `<split>/<city>/<name>`."""
    needed = {row.scene for row in selection.rows}
    scenes = find_scenes(sources, split=None, only=needed, layout=SourceLayout.of(selection.header.recipe))
    refuse_all("The source lacks these scenes:", sorted(needed - scenes.keys()))
    names = {
        row.key: f"{usual_name(scenes[row.scene].split or 'val')}/{_name(row)}" for row in selection.rows
    }

    list(selection.each(partial(_write, out), names, {row.key: scenes[row.scene] for row in selection.rows}))
    return names
