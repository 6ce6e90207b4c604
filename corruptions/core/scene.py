"""What goes into an effect and what comes out."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from corruptions.core.arrays import F32, REFERENCE_HEIGHT, U8, U16, Mask, frozen
from corruptions.core.camera import Camera
from corruptions.core.errors import InputError
from corruptions.core.records import Record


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

    def depth_m(self) -> F32 | None:
        """Measured depth, if there is disparity: NaN where it is unknown, infinite where it is zero."""
        if self.disparity is None or self.camera.depth_at_unit_disparity_m is None:
            return None
        with np.errstate(divide="ignore"):
            table = self.camera.depth_at_unit_disparity_m * 256 / (np.arange(65536) - 1.0)
        table[0] = np.nan
        return table.astype(np.float32)[self.disparity]


@dataclass(frozen=True, kw_only=True, eq=False)
class Scene(Layout):
    """A street, before an effect."""

    image: U8

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "image", frozen("image", self.image, np.uint8, (*self.shape, 3)))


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

    def __post_init__(self) -> None:
        shape = self.labels.shape
        object.__setattr__(self, "image", frozen("image", self.image, np.uint8, (*shape, 3)))
        for name, dtype in {"labels": np.uint8, "invalid": np.bool_, "owners": np.uint8}.items():
            if (array := getattr(self, name)) is not None:
                object.__setattr__(self, name, frozen(name, array, dtype, shape))

    @classmethod
    def clean(cls, scene: Scene) -> "Frame":
        return cls(image=scene.image, labels=scene.labels, invalid=np.zeros(scene.shape, np.bool_))
