"""The `objects` effect: things of no Cityscapes class, from the user's banks or built in."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import ClassVar

from corruptions.assets import catalogue, props
from corruptions.assets.bank import MAX_HEIGHT_M, Banks, CutOut, tidy_class
from corruptions.assets.props import cargo
from corruptions.core import exact
from corruptions.core.errors import InputError, refuse_all, suggestion
from corruptions.core.records import AssetUse
from corruptions.core.seeding import Rng, rounded
from corruptions.effects.base import Turn
from corruptions.effects.world.objects.exposure import Exposure
from corruptions.effects.world.objects.insertion import Insertion, SettingsT
from corruptions.effects.world.objects.mattes import (
    Matte,
    as_reflectance,
    cleaned,
    kept_shape,
    matte_sprite,
    painted_foot,
    painted_sprite,
)
from corruptions.effects.world.objects.placement import Body, Footprint, Search, Stand, flat_body
from corruptions.effects.world.objects.room import Room
from corruptions.effects.world.objects.settings import Parameters, Placed, Pose, Settings, Track
from corruptions.formats.bravo import Scoring
from corruptions.render.mesh import cos_sin
from corruptions.render.sprite import Sprite
from corruptions.scene.scene import Scene

_TRIES, _END_ON_TRIES = 4, 3
_END_ON_RAD = 0.08  # Off its axis, so that a little of its side still shows.
# Up to this many pictures of a class take turns. From more, each frame draws one.
_FEW_PICTURES = 8


@lru_cache(maxsize=4)  # Enough for the levels of one frame.
def _matte(cut_out: CutOut) -> Matte:
    return as_reflectance(cleaned(cut_out.rgba()))


class Unknown(Insertion[SettingsT]):
    """Inserts photographs where the user has some of a class, and built-in models where not."""

    scoring: ClassVar[Scoring] = "both"
    asset_option = "objects"

    @cached_property
    def _banks(self) -> Banks:
        return Banks(self.library.objects)

    @cached_property
    def _cut_outs(self) -> dict[str, list[CutOut]]:
        """By the classes that frames go round, inpainted ones first."""
        listed, sizes, banks = self.settings.classes, self.settings.sizes, self._banks
        known = sorted({*map(tidy_class, sizes), *catalogue.CLASSES})
        own = [name for name in banks.classes if name not in {*known, *map(tidy_class, listed)}]
        names = (*listed, *filter(self.joins, own))
        refuse_all(
            "These classes have no built-in model, and no cut-outs whose height is known. Correct the name, "
            "import cut-outs with --height-m, or give the class an entry in the recipe's sizes:",
            [
                f"{name!r}{suggestion(name, known)}"
                for name in (*listed, *own)
                if tidy_class(name) not in known and not self._has_heights(name)
            ],
        )
        return {name: sorted(banks.of_class(name), key=lambda c: c.origin != "inpainted") for name in names}

    @abstractmethod
    def shipped_classes(self) -> Iterable[str]:
        """The classes that the effect has unless a recipe names others."""

    def joins(self, class_name: str) -> bool:
        """A class of the user's own joins the shipped ones, but not a choice that was made among them."""
        return set(self.settings.classes) >= set(self.shipped_classes())

    def _has_heights(self, name: str) -> bool:
        cut_outs = self._banks.of_class(name)
        return bool(cut_outs) and all(self.settings.height_m or c.entry.height_m for c in cut_outs)

    @cached_property
    def _painted_into(self) -> dict[tuple[str, str], CutOut]:
        """An inpainted object for each scene and class that has one."""
        return {
            (cut_out.entry.inpainting.scene, name): cut_out
            for name, cut_outs in self._cut_outs.items()
            for cut_out in cut_outs
            if cut_out.entry.inpainting
        }

    def variants(self) -> tuple[str, ...]:
        return tuple(name for name, some in self._cut_outs.items() if some or name in catalogue.CLASSES)

    def missing_variants(self) -> tuple[str, ...]:
        return tuple(name for name in self._cut_outs if name not in self.variants())

    def notes(self) -> tuple[str, ...]:
        replaced = [
            f"{name} ({len(some)}, {'up to ' * (len(some) > 1)}{max(c.opaque_xywh[3] for c in some)} px tall)"
            for name, some in self._cut_outs.items()
            if name in catalogue.CLASSES and 0 < len(some) < _FEW_PICTURES
        ]
        advice = "Add more cut-outs for variety, or remove a class's folder to get its model back."
        said = f"Few cut-outs replace the built-in model in every frame of: {', '.join(replaced)}. {advice}"
        return (said,) if replaced else ()

    def idle_keys(self) -> dict[str, str]:
        idle = super().idle_keys()
        if not self.library.objects:
            idle["max_enlargement"] = "cut-outs from --objects"
        if self.settings.height_m:
            return idle | {"sizes": "height_m: null"}
        need = "cut-outs of that class whose bank states no height; height_m sizes any object"
        for name in self.settings.sizes:
            some = self._banks.of_class(name)
            if all(cut_out.entry.height_m for cut_out in some) and (some or name in catalogue.CLASSES):
                idle[f"sizes.{name}"] = need
        return idle

    def asset_names(self) -> tuple[str, ...]:
        self._banks.check()
        return self._banks.names

    @property
    def _stays_home(self) -> bool:
        """An inpainted object keeps its place and size unless the recipe states them."""
        wish = self.wish
        return not (self.settings.height_m or wish.distance_m or wish.foot_share) and wish.ground == "paved"

    def home(self, turn: Turn) -> str | None:
        cut_outs = self._cut_outs[turn.variant] if self._stays_home else []
        place = cut_outs[turn.number].entry.inpainting if turn.number < len(cut_outs) else None
        return place.scene if place else None

    def assets(self, parameters: Parameters) -> tuple[AssetUse, ...]:
        poses = (placed.pose for placed in parameters.objects)
        uses = (
            AssetUse(kind="prop", name=pose.asset)
            if pose.origin == "prop"
            else self._banks.get(pose.asset).use
            for pose in poses
        )
        return tuple(dict.fromkeys(uses))

    def _height_m(self, name: str, cut_out: CutOut, rank: float) -> float:
        """Unless a height is stated, one that lies or crouches is lower than its class stands."""
        if stated_m := self.stated_height_m(rank) or cut_out.entry.height_m:
            return stated_m
        if name not in self.settings.sizes:
            raise InputError(f"{cut_out.picture} has no height; import it with --height-m, or set height_m")
        size, (_, _, width, height) = self.settings.sizes[name], cut_out.opaque_xywh
        low, high = size.height_m
        return min(low + rank * (high - low), size.length_m * height / width)

    def _prop(self, name: str, seed: int, rank: float) -> Pose:
        model = catalogue.specimen(name, seed)
        height_m, yaw_rad = rounded(self.stated_height_m(rank) or model.height_m), rounded(model.yaw_rad)
        return Pose(class_name=name, origin="prop", asset=name, height_m=height_m, seed=seed, yaw_rad=yaw_rad)

    def _end_on(self, pose: Pose) -> Pose:
        """A model turned to take the least of the street's width, for a place where no other pose fits."""
        if pose.asset in props.CLASSES:  # Furniture is known by its front.
            return pose
        model = catalogue.specimen(pose.asset, pose.seed)
        yaw_rad = _END_ON_RAD if model.width_m <= model.depth_m else exact.PI / 2 - _END_ON_RAD
        return pose.model_copy(update={"yaw_rad": rounded(math.copysign(yaw_rad, pose.yaw_rad))})

    def _photograph(self, name: str, cut_out: CutOut, rank: float, mirrored: bool) -> Pose:
        return Pose(
            class_name=name,
            origin=cut_out.origin,
            asset=cut_out.name,
            height_m=max(rounded(self._height_m(name, cut_out, rank)), 0.001),
            mirrored=mirrored,
        )

    def _at_home(self, room: Room, name: str, cut_out: CutOut) -> Pose | None:
        """An inpainted object as tall as it was painted, if its feet are on this scene's ground."""
        layout = room.layout
        u, v, height_px = painted_foot(cut_out, layout.shape)
        if not (self._stays_home and room.holds(u, v)):
            return None
        height_m = height_px * layout.camera.ground_point(u, v)[1] / layout.camera.fy
        height_m = min(max(rounded(height_m), 0.001), MAX_HEIGHT_M)
        return Pose(class_name=name, origin="inpainted", asset=cut_out.name, height_m=height_m, at_home=True)

    def poses(self, room: Room, turn: Turn, rng: Rng) -> Iterator[Pose]:
        name, cut_outs = turn.variant, self._cut_outs[turn.variant]
        if self.home(turn) == room.layout.id and (pose := self._at_home(room, name, cut_outs[turn.number])):
            yield pose
        first = turn.number if len(cut_outs) <= _FEW_PICTURES else rng.seed()
        for attempt in range(_TRIES):
            if cut_outs:
                cut_out = cut_outs[(first + attempt // 2) % len(cut_outs)]
                yield self._photograph(name, cut_out, rng.random(), rng.chance(0.5))
            else:
                yield self._prop(name, rng.seed(), rng.random())
        for _ in range(0 if cut_outs else _END_ON_TRIES):
            yield self._end_on(self._prop(name, rng.seed(), rng.random()))

    def last_resort(self, room: Room, class_name: str) -> Pose | None:
        painted = self._painted_into.get((room.layout.id, class_name))
        if painted and (pose := self._at_home(room, class_name, painted)):
            return pose
        if cut_outs := self._cut_outs[class_name]:
            return self._photograph(class_name, cut_outs[0], 0.0, False)
        seed = cargo.narrowest_seed(class_name) if class_name in cargo.CLASSES else 0
        return self._end_on(self._prop(class_name, seed, 0.0))

    def body(self, pose: Pose) -> Body:
        if pose.origin != "prop":
            _, _, width, height = self._banks.get(pose.asset).opaque_xywh
            return flat_body(pose.height_m, width / height, kept_shape(height, width)[0])
        size = catalogue.specimen(pose.asset, pose.seed).scaled_to(pose.height_m)
        along, across = map(math.fabs, cos_sin(pose.yaw_rad))
        return Body(
            width_m=size.width_m * along + size.depth_m * across,
            height_m=size.height_m,
            depth_m=size.depth_m * along + size.width_m * across,
        )

    def track(
        self, room: Room, pose: Pose, rng: Rng, others: list[Placed], taken: Sequence[Footprint]
    ) -> Track | None:
        if not pose.at_home:
            return super().track(room, pose, rng, others, taken)
        u, v, _ = painted_foot(self._banks.get(pose.asset), room.layout.shape)
        return Search(room, self.body(pose), self.wish, taken).through(u, v)

    def sprite(self, scene: Scene, pose: Pose, stand: Stand, exposure: Exposure, dust: float) -> Sprite:
        if pose.origin == "prop":
            model = catalogue.specimen(pose.asset, pose.seed).scaled_to(pose.height_m)
            return model.render(
                camera=stand.camera,
                shape=scene.shape,
                x_m=stand.x_m,
                z_m=stand.z_m,
                yaw_rad=pose.yaw_rad,
                light=exposure.light,
                blur_px=scene.sensor.blur_px,
                dust=dust,
            )
        cut_out = self._banks.get(pose.asset)
        if pose.at_home and cut_out.entry.inpainting:
            return painted_sprite(cut_out, pose.height_m, stand, scene)
        matte = _matte(cut_out).mirrored() if pose.mirrored else _matte(cut_out)
        return matte_sprite(matte, self.body(pose), stand, exposure.light, scene.shape)


class Objects(Unknown[Settings]):
    """An object stands on the road or sidewalk, at the size that its real height and the camera give."""

    version = 3
    settings_type = Settings

    def shipped_classes(self) -> Iterable[str]:
        return (name for name in catalogue.CLASSES if name not in cargo.CLASSES)
