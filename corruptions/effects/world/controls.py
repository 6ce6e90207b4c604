"""The `controls` effect: known-class objects, pasted exactly as unknown ones are.

A model can flag an inserted object for being unknown, or merely for being pasted. These cars and people come
from other scenes of the source, keep their true labels and stay valid, so whatever confidence a model loses
on them is the paste's doing.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import islice

import numpy as np
import scipy

from corruptions.assets.bank import OPAQUE
from corruptions.core import classes
from corruptions.core.arrays import U8, Mask, bounding_box, pixel_digest
from corruptions.core.errors import InputError, refuse_all
from corruptions.core.ranks import quantile
from corruptions.core.records import AssetUse
from corruptions.core.seeding import Rng, rounded
from corruptions.effects.base import Turn
from corruptions.effects.world.objects.exposure import Exposure, exposure_at
from corruptions.effects.world.objects.insertion import Insertion
from corruptions.effects.world.objects.mattes import Matte, cleaned, kept_shape, matte_sprite, sharpened
from corruptions.effects.world.objects.placement import Body, Stand, flat_body
from corruptions.effects.world.objects.room import Room
from corruptions.effects.world.objects.settings import Parameters, Pose, Settings
from corruptions.formats.scene_files import SceneFiles
from corruptions.imaging.filters import blur
from corruptions.render.sprite import Sprite
from corruptions.scene.scene import Layout, Scene
from corruptions.scene.sun import USUAL_ELEVATION_DEG

KNOWN_CLASSES = classes.CLASS_NAMES[classes.PERSON :]

# An instance must be this tall, in pixels of a frame 1024 tall,
_LEAST_HEIGHT_PX = 64
# have no more of its outline against other things, which may hide it,
_MAX_TOUCHED = 0.05
# and be within this factor of its class's heights, as flat ground implies its height.
_HEIGHT_SLACK = 1.3
# A frame looks through at most this many other scenes before it takes the last resort.
_SCENES_TRIED = 12
_POSES_TRIED = 4
# Of the light on level ground, the share that `matte_sprite` gives an upright surface on average.
_UPRIGHT_LIGHT = 0.7
_MOST_REFLECTED = 1.1  # If more seems to be, the old scene's light was misjudged.
_SLIM = (classes.POLE, classes.TRAFFIC_LIGHT, classes.TRAFFIC_SIGN)
_LICENCE = "Cityscapes: non-commercial, no distribution"


@dataclass(frozen=True, kw_only=True, eq=False)
class Instance:
    """A whole, unhidden thing in a scene."""

    name: str  # '<scene>#<number>'
    number: int
    class_name: str
    window: tuple[slice, slice]
    rows: int  # Of its cut-out.
    columns: int
    stand: Stand

    @property
    def implied_height_m(self) -> float:
        return self.rows * self.stand.z_m / self.stand.camera.fy


@dataclass(frozen=True)
class _Donor:
    """A scene that things are cut out of. What was read from it is kept until one of its files changes."""

    files: SceneFiles = field(compare=False)
    state: tuple[object, ...]

    @classmethod
    def of(cls, files: SceneFiles) -> "_Donor":
        statuses = ((member, member.path.stat()) for member in files.members.values())
        return cls(files, tuple((member, status.st_mtime_ns, status.st_size) for member, status in statuses))

    @property
    def instances(self) -> dict[str, Instance]:
        return _instances(self)


@lru_cache(maxsize=4096)
def _instances(donor: _Donor) -> dict[str, Instance]:
    layout = donor.files.read_layout(["instances"])
    assert layout.instances is not None
    boxes = enumerate(scipy.ndimage.find_objects(layout.instances), start=1)
    found = (_whole(layout, number, box) for number, box in boxes if box and number >= 1000)
    return {instance.name: instance for instance in found if instance}


def _whole(layout: Layout, number: int, box: tuple[slice, slice]) -> Instance | None:
    """The instance, unless it is small, cut off by the frame, in pieces, off the ground or partly hidden."""
    assert layout.instances is not None
    rows, columns = box
    edge = max(round(12 * layout.scale), 2)  # Cityscapes frames have a rectification border.
    inside = edge <= min(rows.start, columns.start) and columns.stop <= layout.shape[1] - edge
    grounded = layout.camera.project(0.0, 0.0, 80.0)[1] < rows.stop <= layout.shape[0] - edge
    if not (inside and grounded) or rows.stop - rows.start < _LEAST_HEIGHT_PX * layout.scale:
        return None
    around = np.s_[rows.start - 2 : rows.stop + 2, columns.start - 2 : columns.stop + 2]
    mask, labels = layout.instances[around] == number, layout.labels[around]
    train_id = int(labels[mask][0])
    if not classes.PERSON <= train_id < classes.CLASS_COUNT or scipy.ndimage.label(mask)[1] != 1:
        return None
    outline = scipy.ndimage.binary_dilation(mask, iterations=2) & ~mask
    if not classes.paved(labels[-2:][outline[-2:]]).all():
        return None
    stand = Stand.at_pixel((columns.start + columns.stop - 1) / 2, rows.stop - 1, layout.camera)
    # What touches it may be in front if it reaches down to its feet, or is a pole or on one.
    things = layout.instances[around]
    low = np.isin(things, things[len(things) * 9 // 10 :])
    standing = ~classes.paved(labels) & (labels != classes.TERRAIN)
    hiding = outline & standing & (low | np.isin(labels, _SLIM))
    if np.count_nonzero(hiding) > _MAX_TOUCHED * np.count_nonzero(outline):
        return None
    if (opaque := bounding_box(_alpha(mask[2:-2, 2:-2], layout.scale) >= OPAQUE)) is None:
        return None
    return Instance(
        name=f"{layout.id}#{number}",
        number=number,
        class_name=classes.CLASS_NAMES[train_id],
        window=box,
        rows=opaque[3],
        columns=opaque[2],
        stand=stand,
    )


def _alpha(mask: Mask, scale: float) -> U8:
    """Label polygons have corners, and run a little outside their object."""
    smooth = blur(np.pad(mask, 4).astype(np.float32), 1.3 * scale)[4:-4, 4:-4]
    return np.clip((smooth - np.float32(0.4)) * np.float32(640), 0, 255).astype(np.uint8)


@lru_cache(maxsize=4)
def _cut_out(donor: _Donor, name: str) -> Matte:
    """An instance's picture, with its own scene's light divided out."""
    instance, scene = donor.instances[name], donor.files.read(["instances"])
    assert scene.instances is not None
    alpha = _alpha(scene.instances[instance.window] == instance.number, scene.scale)
    matte = cleaned(np.dstack([scene.image[instance.window], alpha]), 1.2 * scene.scale)
    body = Body(
        width_m=instance.implied_height_m * instance.columns / instance.rows, height_m=0.0, depth_m=0.0
    )
    # The road at its feet is in its own shadow, so the light is read a little nearer.
    foot = instance.stand
    before = Stand.at_pixel(foot.u, scene.camera.project(0.0, 0.0, max(foot.z_m - 2.0, 1.0))[1], scene.camera)
    white = np.array(exposure_at(scene, before, body, USUAL_ELEVATION_DEG).white, np.float32)
    colour = np.maximum(scene.sensor.light_of(matte.colour), np.float32(0))
    colour /= white * np.float32(_UPRIGHT_LIGHT)
    # What burnt out has lost its scene's cast, and would turn pink where that is divided out.
    burnt = np.clip((matte.colour[..., 1:2] - np.float32(0.6)) * np.float32(3), 0, 1)
    colour += burnt * (np.minimum(colour, colour[..., 1:2]) - colour)
    # It has been through the lens once, and compositing blurs it again.
    colour = sharpened(colour, max(scene.sensor.blur_px, 0.5), 1.0)
    lightest = quantile(colour[..., 1][matte.alpha > 0.5], 0.95)
    return replace(matte, colour=colour * np.float32(_MOST_REFLECTED / max(lightest, _MOST_REFLECTED)))


class Controls(Insertion[Settings]):
    """A car or a person from another scene stands on the road or sidewalk."""

    version = 3
    settings_type = Settings
    needs_scenes = True

    @cached_property
    def _donors(self) -> dict[str, _Donor]:
        scenes = self.library.scenes
        return {
            name: _Donor.of(scenes[name]) for name in sorted(scenes) if "instances" in scenes[name].members
        }

    def _usable(self, donor: _Donor, class_name: str) -> list[Instance]:
        size = self.settings.sizes[class_name]
        return [
            instance
            for instance in donor.instances.values()
            if instance.class_name == class_name
            and size.height_m[0] / _HEIGHT_SLACK
            < instance.implied_height_m
            < size.height_m[1] * _HEIGHT_SLACK
            and min(instance.implied_height_m, size.height_m[1]) * instance.columns / instance.rows
            <= size.length_m
        ]

    @cached_property
    def _last_resorts(self) -> dict[str, list[Instance]]:
        """For each class, the tallest instances of the first two scenes that have one."""
        found = {}
        for name in self.settings.classes:
            usable = filter(None, (self._usable(donor, name) for donor in self._donors.values()))
            found[name] = [max(some, key=lambda instance: instance.rows) for some in islice(usable, 2)]
        return found

    def variants(self) -> tuple[str, ...]:
        refuse_all(
            f"effects.controls.classes may name only {', '.join(KNOWN_CLASSES)}, and not:",
            [name for name in self.settings.classes if name not in KNOWN_CLASSES],
        )
        refuse_all(
            "These classes need an entry in effects.controls.sizes:",
            [name for name in self.settings.classes if name not in self.settings.sizes],
        )
        if not self._donors:
            raise InputError(
                "The controls are cut out by instance masks, and the source has no *_gtFine_instanceIds.png; "
                "add gtFine_trainvaltest.zip with --source"
            )
        return tuple(name for name in self.settings.classes if self._last_resorts[name])

    def missing_variants(self) -> tuple[str, ...]:
        return tuple(name for name in self.settings.classes if name not in self.variants())

    def asset_names(self) -> tuple[str, ...]:
        return tuple(self._donors)

    def _source(self, pose: Pose) -> tuple[_Donor, Instance]:
        scene = pose.asset.rpartition("#")[0]
        if scene not in self._donors or pose.asset not in self._donors[scene].instances:
            raise InputError(
                f"The instance {pose.asset} is needed; give that scene and its instances with --source"
            )
        return self._donors[scene], self._donors[scene].instances[pose.asset]

    def _cut_out(self, pose: Pose) -> Matte:
        return _cut_out(self._source(pose)[0], pose.asset)

    def assets(self, parameters: Parameters) -> tuple[AssetUse, ...]:
        poses = {placed.pose.asset: placed.pose for placed in parameters.objects}
        # The light of the whole scene goes into the picture, so the digest is of that and not of the bytes.
        return tuple(
            AssetUse(
                kind="instance", name=name, digest=pixel_digest(self._cut_out(pose).colour), licence=_LICENCE
            )
            for name, pose in poses.items()
        )

    def _pose(self, instance: Instance, rank: float = 0.0) -> Pose:
        low, high = self.settings.sizes[instance.class_name].height_m
        return Pose(
            class_name=instance.class_name,
            origin="cut-out",
            asset=instance.name,
            height_m=rounded(self.stated_height_m(rank) or min(max(instance.implied_height_m, low), high)),
        )

    def poses(self, room: Room, turn: Turn, rng: Rng) -> Iterator[Pose]:
        others = [name for name in rng.shuffled(list(self._donors)) if name != room.layout.id][:_SCENES_TRIED]
        usable = filter(None, (self._usable(self._donors[name], turn.variant) for name in others))
        for instances in islice(usable, _POSES_TRIED):
            sharper = max(rng.choice(instances), rng.choice(instances), key=lambda i: i.rows)
            yield self._pose(sharper, rng.random())

    def last_resort(self, room: Room, class_name: str) -> Pose | None:
        others = (i for i in self._last_resorts[class_name] if i.name.rpartition("#")[0] != room.layout.id)
        return next(map(self._pose, others), None)

    def body(self, pose: Pose) -> Body:
        instance = self._source(pose)[1]
        rows, _ = kept_shape(instance.rows, instance.columns)
        body = flat_body(pose.height_m, instance.columns / instance.rows, rows)
        bearing = instance.stand.x_m / instance.stand.z_m
        length_m = self.settings.sizes[pose.class_name].length_m
        return replace(body, depth_m=max(length_m - 1, body.depth_m / 2), bearing=bearing)

    def train_id(self, pose: Pose) -> int | None:
        return classes.CLASS_NAMES.index(self._source(pose)[1].class_name)

    def sprite(self, scene: Scene, pose: Pose, stand: Stand, exposure: Exposure, dust: float) -> Sprite:
        return matte_sprite(self._cut_out(pose), self.body(pose), stand, exposure.light, scene.shape)


EFFECT = Controls
