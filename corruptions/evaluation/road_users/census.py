"""The road users of a clean scene: who they are, where, and how far away."""

from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

import cv2
import numpy as np
from numpy.typing import NDArray

from corruptions.core import classes
from corruptions.core.arrays import I64, REFERENCE_HEIGHT, Mask
from corruptions.formats.cameras import CITYSCAPES_CAMERA, CameraSettings
from corruptions.formats.scene_files import SceneFiles
from corruptions.scene.scene import Layout, Scene

# Cityscapes' categories `human` and `vehicle`.
Group = Literal["people", "vehicles"]
GROUPS: tuple[Group, ...] = get_args(Group)
# By train id: 1 for people, 2 for vehicles and 0 for all else.
GROUP_NUMBER = np.zeros(256, np.uint8)
GROUP_NUMBER[[classes.PERSON, classes.RIDER]] = 1
GROUP_NUMBER[classes.CAR : classes.CLASS_COUNT] = 2

# Sizes are in the pixels of a frame 1024 tall. cityscapesScripts ignores smaller instances too.
SMALLEST_PX = 100
# Road this near to a road user, or to anything unlabelled, is not free: outlines and shadows are ambiguous.
MARGIN_PX = 16
_CELL_PX = 4  # Phantoms are sought on a grid.
_FIRST_INSTANCE = 1000  # Lower values are a class's id, as on a crowd that was not told apart.
_LEAST_STEREO_SHARE = 0.25  # Of a road user's pixels that must have a disparity.
_DISPARITY_STEPS = 256  # Cityscapes stores disparity * 256 + 1, and 0 for none.


# One person or vehicle of a scene.
USER = np.dtype(
    [
        ("train_id", "u1"),
        ("box_xywh", "<i4", 4),
        ("pixels", "<i4"),
        ("distance_m", "<f4"),  # Along the optical axis.
        ("by_stereo", "?"),  # Or else the distance is an estimate.
        ("instance", "?"),  # Or else it is a connected region of its class, which may hold several.
    ]
)
Rows = NDArray[np.void]


@dataclass(frozen=True, eq=False)
class Census:
    """A scene's road users with their pixels, and its free road. `take_census` makes one."""

    users: Rows  # Of `USER`.
    pixels: I64  # Their flat indices, user after user.
    too_small: tuple[int, ...]  # How many of each group are left out.
    shape: tuple[int, int]
    free_road: Mask  # On the grid of `cells`.
    background: Mask  # Likewise: all that is labelled and clear of road users.

    def counts(self, hits: Mask) -> I64:
        """How many of each user's pixels are set in `hits`, which has a value for each of `pixels`."""
        sizes = self.users["pixels"]
        return np.add.reduceat(hits, np.cumsum(sizes) - sizes, dtype=np.int64)

    def mask_of(self, number: int) -> Mask:
        sizes, mask = self.users["pixels"], np.zeros(self.shape, np.bool_)
        mask.ravel()[self.pixels[sizes[:number].sum() :][: sizes[number]]] = True
        return mask


def of_group(users: Rows, group: Group) -> Mask:
    return GROUP_NUMBER[users["train_id"]] == GROUPS.index(group) + 1


def _cell_side(rows: int) -> int:
    return max(round(_CELL_PX * rows / REFERENCE_HEIGHT), 1)


def cells(array: NDArray[Any]) -> NDArray[Any]:
    """A map at the middle of each cell of the grid."""
    side = _cell_side(len(array))
    return np.ascontiguousarray(array[side // 2 :: side, side // 2 :: side])


def with_margin(taken: Mask) -> Mask:
    """These cells, and all within `MARGIN_PX` of one."""
    reach = max(round(MARGIN_PX * len(taken) / REFERENCE_HEIGHT), 1)
    return cv2.dilate(taken.view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)).view(np.bool_)


def _members(scene: Layout) -> list[tuple[I64, bool]]:
    """The flat indices of each instance, and of each connected region of the other road users' pixels."""
    rest = cv2.LUT(scene.labels, GROUP_NUMBER) > 0
    members: list[tuple[I64, bool]] = []
    if scene.instances is not None:
        named = np.flatnonzero(rest & (scene.instances >= _FIRST_INSTANCE))
        members += [(own, True) for own in _split(named, scene.instances.ravel()[named])]
        rest.ravel()[named] = False
    for train_id in np.unique(scene.labels[rest]):
        mask = rest & (scene.labels == train_id)
        regions, inside = cv2.connectedComponents(mask.view(np.uint8))[1], np.flatnonzero(mask)
        # OpenCV's numbering depends on its threads, and the order of the first pixels does not.
        members += [
            (own, False) for own in sorted(_split(inside, regions.ravel()[inside]), key=lambda o: o[0])
        ]
    return members


def _split(indices: I64, owners: NDArray[np.integer]) -> list[I64]:
    order = np.argsort(owners, kind="stable")
    return np.split(indices[order], np.flatnonzero(np.diff(owners[order])) + 1) if order.size else []


def _stereo_distance_m(scene: Layout, own: I64) -> float | None:
    unit_m = scene.camera.depth_at_unit_disparity_m
    if scene.disparity is None or unit_m is None:
        return None
    stored = scene.disparity.ravel()[own]
    measured = stored[stored > 1]
    if measured.size < _LEAST_STEREO_SHARE * own.size:
        return None
    return unit_m * _DISPARITY_STEPS / (float(np.median(measured)) - 1)


def _user(scene: Scene, own: I64, instance: bool) -> tuple[object, ...]:
    train_id = np.bincount(scene.labels.ravel()[own]).argmax()
    rows, columns = np.divmod(own, scene.shape[1])
    box = (columns.min(), rows[0], np.ptp(columns) + 1, rows[-1] - rows[0] + 1)
    stereo_m = _stereo_distance_m(scene, own)
    distance_m = round(stereo_m or float(np.median(scene.depth.ravel()[own])), 1)
    return train_id, box, own.size, distance_m, stereo_m is not None, instance


def take_census(scene: Scene) -> Census:
    """The road users of a clean `scene`, by its instances and its stereo where it has them."""
    members, least = _members(scene), SMALLEST_PX * scene.scale**2
    kept = [(own, instance) for own, instance in members if own.size >= least]
    small = [GROUP_NUMBER[scene.labels.ravel()[own[0]]] for own, _ in members if own.size < least]
    coarse = cells(scene.labels)
    background = ~with_margin((GROUP_NUMBER[coarse] > 0) | (coarse == classes.VOID))
    return Census(
        users=np.array([_user(scene, own, instance) for own, instance in kept], USER),
        pixels=np.concatenate([np.empty(0, np.int64), *(own for own, _ in kept)]),
        too_small=tuple(small.count(number) for number, _ in enumerate(GROUPS, 1)),
        shape=scene.shape,
        free_road=background & (coarse == classes.ROAD),
        background=background,
    )


def surveyed(
    files: SceneFiles, camera: CameraSettings = CITYSCAPES_CAMERA, read: Scene | None = None
) -> Scene:
    """A scene with all of its instances, stereo and calibration that the source has, whatever a recipe reads.

    `camera` stands in for a calibration. `read` is the scene if it is at hand already, which saves decoding.
    """
    extras = files.extras
    if read is None:
        return files.read(extras, camera)
    if extras == (["instances"] if read.instances is not None else []):
        return read
    layout = files.read_layout(extras, camera)
    return Scene(image=read.image, **{field.name: getattr(layout, field.name) for field in fields(Layout)})
