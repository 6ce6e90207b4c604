"""The clean scenes of a stored dataset's frames, for `evaluate --source`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from corruptions.core.arrays import U8, Mask
from corruptions.core.errors import InputError, refuse_all
from corruptions.evaluation.road_users.census import cells, surveyed
from corruptions.formats.cameras import CITYSCAPES_CAMERA, CameraSettings
from corruptions.formats.frame_files import FrameFiles
from corruptions.formats.layout_files import LayoutChoice, load_layout
from corruptions.formats.manifest import Header
from corruptions.formats.scene_files import SceneFiles
from corruptions.formats.source_layouts import SourceLayout
from corruptions.formats.sources import find_scenes
from corruptions.formats.truth import Truth
from corruptions.scene.scene import Scene

# Label maps that were redrawn from polygons differ along edges, and those of other scenes by far more.
_MOST_RELABELLED = 0.02


@dataclass(frozen=True)
class CleanScene:
    """Where a frame's scene lies. It can be pickled and read in a worker."""

    files: SceneFiles
    camera: CameraSettings

    def read(self, labels: U8, inserted: Mask | None) -> Scene:
        """The scene, refused unless it has the frame's `labels` wherever no object is `inserted`."""
        scene = surveyed(self.files, self.camera)
        if scene.shape != labels.shape:
            raise self._not_its_scene(f"is {scene.shape[1]}x{scene.shape[0]}, which its frames are not")
        differs = cells(scene.labels) != cells(labels)
        if np.mean(differs if inserted is None else differs & ~cells(inserted)) > _MOST_RELABELLED:
            raise self._not_its_scene("has other labels than its frames")
        return scene

    def _not_its_scene(self, why: str) -> InputError:
        return InputError(
            f"{self.files.id} in --source {why}; give the scenes that the dataset was made from"
        )


def _how_read(
    header: Header | None, frame: FrameFiles, layout: LayoutChoice
) -> tuple[SourceLayout | None, CameraSettings] | None:
    """The layout and camera of a frame's scene. None if it has no labels, or nothing tells its camera."""
    if frame.scene == frame.key or (header and not header.labelled):
        return None
    if header is None and isinstance(layout, str | Path):
        return load_layout(layout)
    if header is None:
        return None if frame.source and frame.source.layout else (None, CITYSCAPES_CAMERA)
    try:
        stated = header.recipe.get("layout")
        return stated and SourceLayout.model_validate(stated), CameraSettings.model_validate(
            header.recipe["camera"]
        )
    except (KeyError, ValidationError) as error:
        raise InputError(f"The manifest of {header.dataset_id} has a damaged camera or layout") from error


def clean_scenes(
    truth: Truth, sources: Sequence[Path], layout: LayoutChoice
) -> tuple[dict[str, CleanScene], list[str]]:
    """Each frame's scene by its key, and a note on any subsets whose frames do not tell their scenes."""
    found: dict[str, CleanScene] = {}
    absent, untold = set[str](), []
    listings: dict[str, dict[str, SceneFiles]] = {}
    for name in truth.subsets:
        frames = [frame for frame in truth.frames.values() if frame.subset.name == name]
        if not (frames and (how := _how_read(truth.index.headers.get(name), frames[0], layout))):
            untold.append(name)
            continue
        where, camera = how
        if repr(where) not in listings:
            listings[repr(where)] = find_scenes(sources, split=None, skip_unlabelled=True, layout=where)
        scenes = listings[repr(where)]
        absent |= {frame.scene for frame in frames} - scenes.keys()
        found |= {f.key: CleanScene(scenes[f.scene], camera) for f in frames if f.scene in scenes}
    refuse_all("--source lacks these scenes, or their labels:", sorted(absent))
    why = f"the frames of {', '.join(untold)} do not tell which labelled scenes they show, or by which camera"
    if not found:
        raise InputError(f"--source is for counting road users, but {why}; leave it out")
    return found, [f"Road users are not counted everywhere, since {why}."] * bool(untold)
