"""One scene's files, and reading them into a `Scene`."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import astuple, dataclass
from typing import Any, Literal, get_args

import cv2
import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import U8, pixel_digest
from corruptions.core.classes import CLASS_COUNT, LARGEST_ID, TRAIN_ID_OF_ID, VOID
from corruptions.core.errors import InputError
from corruptions.formats.cameras import CITYSCAPES_CAMERA, CameraSettings, read_calibration
from corruptions.formats.images import (
    QUARTER_TURNS,
    image_shape,
    orientation_of,
    read_labels,
    read_map,
    read_rgb,
    turned_like,
)
from corruptions.formats.source_layouts import SourceLayout
from corruptions.formats.squeezing import lie_across, looks_cropped, looks_turned
from corruptions.formats.trees import Member
from corruptions.imaging.filters import resize_nearest
from corruptions.scene.camera import same_proportions
from corruptions.scene.scene import Layout, Scene

# Inputs that a recipe may name beside the image and the label map.
Extra = Literal["camera", "disparity", "instances"]


@dataclass(frozen=True)
class SceneFiles:
    """The files of one scene. It can be pickled and read in a worker."""

    id: str  # '<city or layout>/<name>'. The name alone is unique too.
    members: dict[str, Member]  # 'image', 'labelIds', 'labelTrainIds', 'anomalies', 'mask' or an `Extra`.
    split: str | None = None  # If it is known.
    layout: SourceLayout | None = None  # None for Cityscapes.
    condition: str | None = None  # What its layout's {condition} stood for.
    path: str = ""  # What its layout's {name} stood for, folders included. In Cityscapes, its id.

    @property
    def extras(self) -> list[Extra]:
        """The further inputs that it has. Disparity gives no metres without the camera's baseline."""
        usable = self.members.keys() - (set() if "camera" in self.members else {"disparity"})
        return [name for name in get_args(Extra) if name in usable]

    @property
    def label_map(self) -> Member | None:
        return self.members.get("labelIds") or self.members.get("labelTrainIds")

    @property
    def truth_roles(self) -> set[str]:
        """Which of 'labels' and 'mask' a frame of its layout has, when it is read as truth."""
        if self.layout is None:
            return {"labels"}
        if self.layout.marks_anomalies:
            return {"mask"}
        return {role for role, own in (("labels", self.layout.labels), ("mask", self.layout.masks)) if own}

    def read_train_ids(self) -> U8:
        """Its label map at the file's own size, and upright."""
        labels: U8 = self._label_maps()["labels"]
        return self.upright(labels) if self.layout else labels

    def upright(self, values: NDArray[Any]) -> NDArray[Any]:
        """One of its maps, turned with the picture if it clearly is of the picture's stored pixels."""
        if (image := self.members.get("image")) is None:
            return values
        orientation = orientation_of(image)
        turned = orientation in QUARTER_TURNS and lie_across(values.shape, image_shape(image))
        return turned_like(values, orientation) if turned else values

    def read_anomaly_map(self) -> U8:
        """0 where its layout says normal, 1 for an anomaly and 255 for void."""
        assert self.layout
        return self.upright(self.layout.read_labels(self.members["anomalies"]))

    def read_layout(
        self, extras: Collection[Extra] = (), camera: CameraSettings = CITYSCAPES_CAMERA
    ) -> Layout:
        """Everything but the picture, at the picture's size."""
        return Layout(**self._fields(image_shape(self.members["image"]), None, extras, camera))

    def read(self, extras: Collection[Extra] = (), camera: CameraSettings = CITYSCAPES_CAMERA) -> Scene:
        """The scene. Unless `extras` names the scene's own, its camera is `camera` with a fitted horizon."""
        image = read_rgb(self.members["image"])
        return Scene(image=image, **self._fields((image.shape[0], image.shape[1]), image, extras, camera))

    def _fields(
        self, shape: tuple[int, int], image: U8 | None, extras: Collection[Extra], camera: CameraSettings
    ) -> dict[str, Any]:
        maps = self._label_maps() or {"labels": np.full(shape, VOID, np.uint8)}
        if lie_across(maps["labels"].shape, shape):
            maps = {name: self.upright(values) for name, values in maps.items()}
        whole = maps["labels"].shape
        if image is not None and self.label_map:
            self._require_upright(maps["labels"], image)
        if squeezed := not same_proportions(whole, shape):
            self._require_squeezed(maps["labels"], shape, image, camera)
        for name in ("instances", "disparity"):
            if name in extras:
                maps[name] = self._read_sixteen_bits(name, whole, shape)
        # Users often resize the images alone.
        fields = {name: a if a.shape == shape else resize_nearest(a, shape) for name, a in maps.items()}
        if "camera" in extras:
            own = read_calibration(self.members["camera"])
            placed = own.scaled_to(shape, squeezed=squeezed or camera.squeezed)
        else:
            placed = camera.for_scene(fields["labels"], image, squeezed=squeezed)
        return fields | {"id": self.id, "camera": placed}

    def _label_maps(self) -> dict[str, Any]:
        """Train ids, and Cityscapes ids if the file holds those."""
        if (member := self.label_map) is None:
            return {}
        values = self.layout.read_labels(member) if self.layout else read_labels(member)
        if "labelIds" in self.members:
            _require_ids(values, member)
            return {"label_ids": values, "labels": _look_up(TRAIN_ID_OF_ID, values)}
        _require_train_ids(values, member)
        return {"labels": values}

    def _require_upright(self, labels: U8, image: U8) -> None:
        """Nothing but their edges shows whether labels were drawn before or after a half turn or a flip."""
        member, suspected = self.members["image"], []
        if not same_proportions(labels.shape, image.shape):
            suspected = [6, 8]  # A quarter turn each way.
        elif (self.layout or not member.name.lower().endswith(".png")) and (
            orientation := orientation_of(member)
        ) != 1:
            suspected = [orientation]
        if lie_across(labels.shape, image.shape) or (suspected and looks_turned(image, labels, suspected)):
            raise InputError(
                f"{member} is turned or mirrored against its labels, {self.label_map}; save both upright "
                "and without an EXIF rotation, or leave the scene out with --exclude"
            )

    def _read_sixteen_bits(self, name: str, whole: tuple[int, ...], shape: tuple[int, ...]) -> Any:
        values = read_map(member := self.members[name])
        if values.dtype != np.uint16:
            raise InputError(f"{member} has 8 bits, which cannot hold {name}; use the 16-bit original")
        if lie_across(values.shape, shape):
            values = self.upright(values)
        if not (same_proportions(values.shape, whole) or same_proportions(values.shape, shape)):
            raise InputError(
                f"{member} is {values.shape[1]}x{values.shape[0]}, which fits neither its image nor its "
                "label map; crop or resize all alike"
            )
        return values

    def _require_squeezed(
        self, labels: U8, shape: tuple[int, int], image: U8 | None, camera: CameraSettings
    ) -> None:
        """An image with other proportions than its label map must be a squeezed copy of the camera's view."""
        whole_view = same_proportions(labels.shape, camera.shape) or self.layout is not None
        if not whole_view or (image is not None and looks_cropped(image, labels)):
            # --exclude filters a finished plan, and planning stops at labels that are not the whole view.
            way = (
                "leave the scene out with --exclude" if whole_view else "list the other scenes with --frames"
            )
            raise InputError(
                f"{self.label_map} is {labels.shape[1]}x{labels.shape[0]} but its image is "
                f"{shape[1]}x{shape[0]}, and they do not show the same view; crop both alike, or {way}"
            )


def input_digests(scene: Scene, extras: Collection[Extra]) -> dict[str, str]:
    """A digest of each input that `scene` was read from: of its values, however the file was saved."""
    maps = {
        "image": scene.image,
        "labelIds": scene.label_ids,
        "labelTrainIds": scene.labels if scene.label_ids is None else None,
        "instanceIds": scene.instances,
        "disparity": scene.disparity,
    }
    digests = {name: pixel_digest(values) for name, values in maps.items() if values is not None}
    if "camera" in extras:
        digests["camera"] = hashlib.sha256(json.dumps(astuple(scene.camera)).encode()).hexdigest()
    return digests


def _look_up(table: U8, values: U8) -> U8:
    """`table[values]`, several times as fast."""
    return np.asarray(cv2.LUT(values, table), np.uint8)


def _require_ids(ids: U8, member: Member) -> None:
    largest = ids.max()
    if largest > LARGEST_ID:
        found = f"holds the value {largest}, but Cityscapes ids end at {LARGEST_ID}"
    elif 7 < largest <= CLASS_COUNT and np.count_nonzero(ids) < 0.85 * ids.size:  # Road is train id 0.
        found = f"is largely 0 and ends at {largest}, which Cityscapes ids do not"
    else:
        return
    raise InputError(
        f"{member} {found}; if these are train ids with 255 for void, end the name with "
        "_gtFine_labelTrainIds.png, and else describe them with --layout"
    )


def _require_train_ids(labels: U8, member: Member) -> None:
    if not (stray := labels[(labels >= CLASS_COUNT) & (labels != VOID)]).size:
        return
    advice = (
        "if 19 is void, save void as 255, or give a --layout with 'classes: train-ids' and 'void: [19]'"
        if stray.max() == CLASS_COUNT
        else "if these are Cityscapes ids, end the name with _gtFine_labelIds.png, and else describe them "
        "with --layout"
    )
    raise InputError(f"{member} holds the value {stray.max()}, but train ids are 0 to 18 and 255; {advice}")
