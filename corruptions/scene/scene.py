"""What goes into an effect and what comes out."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from corruptions.core.arrays import F32, REFERENCE_HEIGHT, U8, U16, Mask, frozen
from corruptions.core.errors import FrameError, InputError
from corruptions.core.records import Record
from corruptions.scene.camera import Camera
from corruptions.scene.light import SceneLight


@dataclass(frozen=True, kw_only=True, eq=False)
class Layout:
    """A scene without its picture: all that planning reads. Arrays are contiguous and read-only."""

    id: str  # Such as 'lindau/lindau_000000_000019'.
    labels: U8  # Train ids, with 255 for void.
    camera: Camera  # In this scene's own pixels.
    label_ids: U8 | None = None  # Cityscapes ids, unless the source has train ids only.
    instances: U16 | None = None  # Present only if the recipe names them as an input.
    disparity: U16 | None = None  # Likewise; as stored by Cityscapes.

    def __post_init__(self) -> None:
        if np.ndim(self.labels) != 2:
            raise InputError(f"labels have shape {np.shape(self.labels)}; they must be (rows, columns)")
        maps = {"labels": np.uint8, "label_ids": np.uint8, "instances": np.uint16, "disparity": np.uint16}
        for name, dtype in maps.items():
            if (array := getattr(self, name)) is not None:
                object.__setattr__(self, name, frozen(name, array, dtype, np.shape(self.labels)))

    @property
    def shape(self) -> tuple[int, int]:
        return self.labels.shape[0], self.labels.shape[1]

    @property
    def scale(self) -> float:
        """This scene's pixels per reference pixel."""
        return self.shape[0] / REFERENCE_HEIGHT


@dataclass(frozen=True, kw_only=True, eq=False)
class Scene(Layout):
    """A street, before an effect."""

    image: U8
    _clean: "Scene | None" = field(default=None, init=False, repr=False)  # Set by `repainted`.

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "image", frozen("image", self.image, np.uint8, (*self.shape, 3)))

    @cached_property
    def depth(self) -> F32:
        """Each pixel's distance along the optical axis, in metres, without holes. The sky is at 10 km.

        It comes from stereo if the recipe reads disparity, and otherwise from where labelled things stand on
        flat ground. Without labels it is that of a straight street under the picture's own skyline.
        """
        from corruptions.scene.depth import estimate_depth

        return (
            self._clean.depth
            if self._clean
            else frozen("depth", estimate_depth(self), np.float32, self.shape)
        )

    @cached_property
    def light(self) -> SceneLight:
        """The sun, the sky, the scene's own shadows and the camera's faults, read from the picture."""
        from corruptions.scene.daylight import estimate_light

        return self._clean.light if self._clean else estimate_light(self.image, self.labels, self.camera)

    def repainted(self, image: U8, labels: U8) -> "Scene":
        """This scene as an effect left it. Its estimates remain those of the clean street."""
        scene = replace(self, image=image, labels=labels)
        object.__setattr__(scene, "_clean", self._clean or self)
        return scene


class InsertedObject(Record):
    """An object as it shows in a frame."""

    class_name: str
    box_xywh: tuple[int, int, int, int]  # Of its visible pixels.
    origin: Literal["prop", "cut-out", "inpainted"]
    visible_px: int
    height_m: float
    distance_m: float
    foot_uv: tuple[float, float]
    height_px: float  # Whole, whether or not part of it is hidden.
    moved_back: bool = False  # Stands farther away than the level asks, to keep a small cut-out sharp.
    train_id: int | None = None  # Set for a known-class control, which is labelled as such and stays valid.


@dataclass(frozen=True, kw_only=True, eq=False)
class Frame:
    """A corrupted scene with its truth."""

    image: U8
    labels: U8
    invalid: Mask
    objects: tuple[InsertedObject, ...] = ()
    # Only where `invalid` does not say it all: k on the pixels that owner k shows on, and 0 elsewhere.
    # In one effect's frame, owner k is `objects[k - 1]`.
    owners: U8 | None = None
    wetted: Mask | None = None  # Where over 5% of the light comes through water on the glass.

    def __post_init__(self) -> None:
        shape = np.shape(self.labels)
        maps = {"labels": np.uint8, "invalid": np.bool_, "owners": np.uint8, "wetted": np.bool_}
        try:
            for name, dtype in maps.items():
                if (array := getattr(self, name)) is not None or name in ("labels", "invalid"):
                    object.__setattr__(self, name, frozen(name, array, dtype, shape))
            object.__setattr__(self, "image", frozen("image", self.image, np.uint8, (*shape, 3)))
        except InputError as error:
            raise FrameError(str(error)) from error

    @classmethod
    def clean(cls, scene: Scene) -> "Frame":
        return cls(image=scene.image, labels=scene.labels, invalid=np.zeros(scene.shape, np.bool_))
