"""What goes into an effect and what comes out."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Literal

import numpy as np

from corruptions.core.arrays import F32, REFERENCE_HEIGHT, U8, U16, Mask, frozen
from corruptions.core.errors import FrameError, InputError
from corruptions.core.records import Record
from corruptions.scene.camera import Camera
from corruptions.scene.daylight import estimate_light
from corruptions.scene.depth import estimate_depth
from corruptions.scene.light import SceneLight
from corruptions.scene.weather import Weather
from corruptions.sensor.estimate import estimate_sensor
from corruptions.sensor.film import Film, Grade
from corruptions.sensor.sensor import Sensor


@dataclass(frozen=True, kw_only=True, eq=False)
class Layout:
    """A scene without its picture: all that planning reads. Arrays are contiguous and read-only."""

    id: str  # Such as 'lindau/lindau_000000_000019'.
    labels: U8  # Train ids, with 255 for void.
    camera: Camera  # In this scene's own pixels.
    label_ids: U8 | None = None  # Cityscapes ids, unless the source has train ids only.
    instances: U16 | None = None  # Present only if the recipe or one of its effects reads them.
    disparity: U16 | None = None  # Only if the recipe names it; as stored by Cityscapes.

    def __post_init__(self) -> None:
        if np.ndim(self.labels) != 2:
            raise InputError(f"labels have shape {np.shape(self.labels)}; they must be (rows, columns)")
        maps = {"labels": np.uint8, "label_ids": np.uint8, "instances": np.uint16, "disparity": np.uint16}
        for name, dtype in maps.items():
            if (array := getattr(self, name)) is not None:
                object.__setattr__(self, name, frozen(name, array, dtype, np.shape(self.labels)))

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns."""
        return self.labels.shape[0], self.labels.shape[1]

    @property
    def scale(self) -> float:
        """This scene's pixels for each pixel of a 2048x1024 frame."""
        return self.shape[0] / REFERENCE_HEIGHT


@dataclass(frozen=True, kw_only=True, eq=False)
class Changes:
    """What an effect leaves to those after it, beside its picture. None is unchanged.

    `Scene` explains `depth`, `surfaces`, `light` and `weather`. They are of use only if `Scene.is_followed`,
    so effects work out the costly ones only then.
    """

    film: Film | None = None  # That the picture was recorded on. Without one, it is read anew from its bytes.
    sensor: Sensor | None = None  # The film's, unless this says otherwise.
    depth: F32 | None = None
    surfaces: U8 | None = None
    light: SceneLight | None = None
    weather: Weather | None = None

    def then(self, later: "Changes") -> "Changes":
        """These changes and the next effect's together."""
        given = {item.name: getattr(later, item.name) for item in fields(later)}
        given["sensor"] = later.sensor or (later.film and later.film.sensor)
        both = replace(self, **{name: value for name, value in given.items() if value is not None})
        return replace(both, film=later.film)


@dataclass(frozen=True, kw_only=True, eq=False)
class Scene(Layout):
    """A street as an effect finds it: clean or, in a chain, as the effects before left it."""

    image: U8  # RGB, as (rows, columns, 3).
    is_followed: bool = field(default=False, init=False)  # Whether another effect will go on from this one.
    _clean: "Scene | None" = field(default=None, init=False, repr=False)
    _changes: Changes = field(default=Changes(), init=False, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "image", frozen("image", self.image, np.uint8, (*self.shape, 3)))

    @property
    def clean(self) -> "Scene":
        """The street as it was photographed."""
        return self._clean or self

    @cached_property
    def depth(self) -> F32:
        """Each pixel's distance along the optical axis, in metres, without holes. The sky is at 10 km.

        It comes from stereo if the recipe reads disparity, and otherwise from where labelled things stand
        and how tall road users are. Without labels it is that of a straight street under the skyline.
        """
        if self._changes.depth is not None:
            return frozen("depth", self._changes.depth, np.float32, self.shape)
        if self._clean:
            return self._clean.depth
        depth = estimate_depth(
            self.image,
            self.labels,
            self.camera,
            label_ids=self.label_ids,
            instances=self.instances,
            disparity=self.disparity,
        )
        return frozen("depth", depth, np.float32, self.shape)

    @property
    def surfaces(self) -> U8:
        """What each pixel now shows, as train ids: new ground is terrain, and an unknown object `INSERTED`.

        The labels stay as they were under both, so it is these that tell an effect where the road is.
        """
        changed = self._changes.surfaces
        return self.labels if changed is None else frozen("surfaces", changed, np.uint8, self.shape)

    @cached_property
    def sensor(self) -> Sensor:
        """The camera's black level, colour cast, blur, sharpening and noise, read from the picture."""
        if self._clean:
            return self._changes.sensor or self._clean.sensor
        return estimate_sensor(self.image, self.labels)

    @cached_property
    def light(self) -> SceneLight:
        """The sun, the sky and the scene's own shadows, read from the picture."""
        if self._clean:
            return self._changes.light or self._clean.light
        return estimate_light(self.image, self.labels, self.camera, self.sensor.black)

    @property
    def weather(self) -> Weather:
        """The cloud, darkness, water and fog that earlier effects have brought."""
        return self._changes.weather or Weather()

    def film(self, grade: Grade | None = None) -> Film:
        """A copy of the picture to paint on, which is read under `grade` if one is given."""
        before = self._changes.film
        return Film(
            self.image,
            self.sensor,
            name=self.id,
            grade=grade,
            unrounded=before.unrounded if before else None,
            keep_unrounded=self.is_followed,
        )

    def followed(self) -> "Scene":
        """This scene, for an effect that is not the last of its chain."""
        return self._changed(self.image, self.labels, self._changes, is_followed=True)

    def left_by(self, frame: "Frame") -> "Scene":
        """This scene as an effect left it. What that did not change remains as it was estimated before."""
        changes = self._changes.then(frame.changes)
        if frame.changes.film is None and np.may_share_memory(frame.image, self.image):
            changes = replace(changes, film=self._changes.film)  # Nothing was painted.
        if frame.changes.surfaces is None and changes.surfaces is not None:
            relabelled = frame.labels != self.labels
            changes = replace(changes, surfaces=np.where(relabelled, frame.labels, changes.surfaces))
        return self._changed(frame.image, frame.labels, changes, is_followed=False)

    def _changed(self, image: U8, labels: U8, changes: Changes, *, is_followed: bool) -> "Scene":
        scene = replace(self, image=image, labels=labels)
        for name, value in {"_clean": self.clean, "_changes": changes, "is_followed": is_followed}.items():
            object.__setattr__(scene, name, value)
        return scene


class InsertedObject(Record):
    """An object of the class `class_name`, as it shows in a frame.

    `origin` is the kind of asset that it was made from, and `visible_px` counts its pixels. It is `height_m`
    tall, and stands `distance_m` ahead, at the column and row `foot_uv`.
    """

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
    """A corrupted scene with its truth.

    `image` is RGB of shape (rows, columns, 3), and `labels` holds train ids. `invalid` is true where the
    effect hid or replaced the scene. `objects` describes what was inserted.
    """

    image: U8
    labels: U8
    invalid: Mask
    objects: tuple[InsertedObject, ...] = ()
    # Only where `invalid` does not say it all: k on the pixels that owner k shows on, and 0 elsewhere.
    # In one effect's frame, owner k is `objects[k - 1]`.
    owners: U8 | None = None
    wetted: Mask | None = None  # Where over 5% of the light comes through water on the glass.
    changes: Changes = field(default=Changes(), repr=False)  # For the next effect of a chain.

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
        """The frame that shows a `scene` as it is, with nothing invalid."""
        return cls(image=scene.image, labels=scene.labels, invalid=np.zeros(scene.shape, np.bool_))
