"""The steps that every inserted object goes through, whether it is unknown or a known-class control."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, bounding_box
from corruptions.core.classes import INSERTED, PERSON, ROAD, SIDEWALK, VOID
from corruptions.core.errors import InputError
from corruptions.core.records import MaskRule, at
from corruptions.core.seeding import Rng, rounded
from corruptions.effects.base import Effect, Stage, Turn
from corruptions.effects.world.objects.compose import Figure, Plate, Shown
from corruptions.effects.world.objects.exposure import Exposure, exposure_at, grey
from corruptions.effects.world.objects.placement import Body, Footprint, Search, Stand, sharp_from_m
from corruptions.effects.world.objects.room import Room
from corruptions.effects.world.objects.settings import (
    InsertionSettings,
    Parameters,
    Placed,
    Pose,
    Track,
    Wish,
)
from corruptions.formats.bravo import NamingKind
from corruptions.render.sprite import Sprite
from corruptions.scene.scene import Changes, Frame, InsertedObject, Layout, Scene

# How many other classes are tried for each further object of a frame.
_COMPANION_TRIES = 3
_LEAST_COVER = 0.02  # Of a pixel. With less, it keeps the depth of what is behind.


SettingsT = TypeVar("SettingsT", bound=InsertionSettings)


class Insertion(Effect[SettingsT, Parameters]):
    """Places, lights and composites objects. A subclass says what they are."""

    parameters_type = Parameters
    naming: ClassVar[NamingKind] = "object"
    stages = (Stage.OBJECTS,)
    needs_labels = True
    level_wording: ClassVar[Mapping[str, str]] = {
        "distance_m": "{} of distance",
        "distance_ratio": "{} the distance of level 3",
        "road_likeness": "a likeness to the road of {}",
    }

    @abstractmethod
    def poses(self, room: Room, turn: Turn, rng: Rng) -> Iterator[Pose]:
        """A few candidates for a turn, the most wanted first."""

    @abstractmethod
    def last_resort(self, room: Room, class_name: str) -> Pose | None:
        """The candidate that is tried when none of `poses` fits. A scene accepts a class if this one does."""

    @abstractmethod
    def body(self, pose: Pose) -> Body:
        """The space that a candidate takes."""

    @abstractmethod
    def sprite(self, scene: Scene, pose: Pose, stand: Stand, exposure: Exposure, dust: float) -> Sprite:
        """The object as the camera sees it. A model's markings lie under this much `dust`."""

    def stated_height_m(self, rank: float) -> float | None:
        """The height at a rank from 0 to 1 in the recipe's `height_m`, if that is set."""
        span = self.settings.height_m
        return span[0] + rank * (span[1] - span[0]) if span else None

    def train_id(self, pose: Pose) -> int | None:
        """The label that the object is given, if its class is a known one."""
        return None

    def track(
        self, room: Room, pose: Pose, rng: Rng, others: list[Placed], taken: Sequence[Footprint]
    ) -> Track | None:
        """Where a candidate stands, if anywhere: beside this effect's `others`, and off what is `taken`."""
        search = Search(room, self.body(pose), self.wish, taken)
        return search.choose(rng, [(self.body(other.pose), other.track) for other in others])

    @cached_property
    def wish(self) -> Wish:
        return self.settings.wish()

    def idle_keys(self) -> dict[str, str]:
        if self.wish.foot_share and self.settings.objects_per_frame[1] == 1:
            keys = ("height_px", "distance_m", "max_enlargement", "partly_hidden_chance", "own_lane")
            return dict.fromkeys(keys, "foot_share: null")
        if self.wish.distance_m:
            return dict.fromkeys(("height_px", "max_enlargement"), "distance_m: null")
        return {"max_enlargement": "foot_share: null"} if self.wish.foot_share else {}

    def placed_at(self, scene: Scene, column: float, row: float) -> dict[str, Any]:
        shares = (column + 0.5) / scene.shape[1], (row + 0.5) / scene.shape[0]
        return {"foot_share": [round(share, 4) for share in shares]}

    def why_refused(self) -> str:
        wish = self.wish
        ground = {"paved": "road or sidewalk", "road": "road", "lane": "road straight ahead"}[wish.ground]
        too_large = " (the object may be too large to fit in view there)"
        if wish.foot_share:
            return f"{ground} at foot_share, below the horizon{too_large}"
        if wish.distance_m is None:
            return f"enough free {ground} at the distance that gives such an object its height_px"
        near_m, far_m = wish.distance_m[1] * wish.reach[0], wish.distance_m[0] * wish.reach[1]
        where = (
            f"from {near_m:.0f} to {far_m:.0f}"
            if near_m < far_m
            else f"at {far_m:g}"
            if near_m == far_m
            else f"between {far_m:g} and {near_m:g}"
        )
        return f"enough free {ground} {where} m{too_large * (near_m >= far_m)}"

    def mask_rule(self) -> MaskRule:
        return MaskRule(above_opacity=self.settings.mask_opacity)

    def accepts(self, layout: Layout) -> frozenset[str]:
        room = Room(layout, self.wish.ground)
        poses = (self.last_resort(room, name) for name in self.variants())
        return frozenset(
            pose.class_name
            for pose in poses
            if pose and (pose.at_home or Search(room, self.body(pose), self.wish).fits())
        )

    def _place(
        self, room: Room, turn: Turn, rng: Rng, others: list[Placed], taken: Sequence[Footprint]
    ) -> Placed | None:
        def candidates() -> Iterator[Pose]:
            yield from self.poses(room, turn, rng.fork("poses"))
            if pose := self.last_resort(room, turn.variant):
                yield pose

        for pose in candidates():
            if others and pose.at_home:
                continue
            if track := self.track(room, pose, rng.fork("track"), others, taken):
                return Placed(pose=pose, track=track)
        return None

    def sample(self, scene: Scene, turn: Turn, rng: Rng) -> Parameters:
        return self.sample_among(scene, turn, rng, ())

    def sample_among(self, scene: Scene, turn: Turn, rng: Rng, taken: Sequence[Footprint]) -> Parameters:
        """As `sample`, but off the ground that is `taken`. If that leaves no room, it has no objects."""
        room = Room(scene, self.wish.ground, scene.light.shade)
        elevation_deg = rng.fork("sun").uniform(*self.settings.sun_elevation_deg)
        if (first := self._place(room, turn, rng.fork("object", 0), [], taken)) is None:
            if taken:
                return Parameters(objects=(), sun_elevation_deg=elevation_deg)
            raise InputError(f"{scene.id} has no place for a {turn.variant}; it needs {self.why_refused()}")
        objects = [first]
        count = rng.integer(*self.settings.objects_per_frame)
        for attempt in range(1, 1 + (count - 1) * _COMPANION_TRIES):
            if len(objects) < count:
                own = rng.fork("object", attempt)
                companion = Turn(own.choice(self.variants()), own.seed())
                if placed := self._place(room, companion, own, objects, taken):
                    objects.append(placed)
        return Parameters(objects=tuple(objects), sun_elevation_deg=elevation_deg)

    def footprints(self, scene: Scene, parameters: Parameters) -> list[Footprint]:
        """The ground that each of a frame's objects takes."""
        return [Footprint.of(self.body(each.pose), each.track, scene.camera) for each in parameters.objects]

    def _figure(self, scene: Scene, placed: Placed, severity: float, sun_elevation_deg: float) -> Figure:
        stand, body = Stand.on(placed.track, severity, scene.camera), self.body(placed.pose)
        exposure = exposure_at(scene, stand, body, sun_elevation_deg)
        level, share = grey(exposure.white), self.settings.colour_cast_share
        gain = float(exact.power(2.0, self.settings.exposure_stops))
        # The film adds the camera's cast, so what is not wanted of it is divided out beforehand.
        red, green, blue = (
            gain * (share * value + (1 - share) * level / cast)
            for value, cast in zip(exposure.white, scene.sensor.cast, strict=True)
        )
        exposure = replace(exposure, white=(red, green, blue))
        dust = at(self.settings.levels.road_likeness, severity)
        sprite = self.sprite(scene, placed.pose, stand, exposure, dust)
        return Figure(sprite=sprite, stand=stand, body=body, exposure=exposure)

    def _record(
        self, placed: Placed, stand: Stand, severity: float, box: tuple[int, int, int, int], visible_px: int
    ) -> InsertedObject:
        pose, asked_m = placed.pose, placed.track.asked_m
        ratio = at(self.wish.ratios, severity)
        too_near = asked_m * min(ratio, 1) < sharp_from_m(self.body(pose), stand.camera, self.wish)
        return InsertedObject(
            class_name=pose.class_name,
            box_xywh=box,
            origin=pose.origin,
            visible_px=visible_px,
            height_m=pose.height_m,
            distance_m=rounded(stand.z_m),
            foot_uv=(round(stand.u, 2), round(stand.v, 2)),
            height_px=rounded(stand.camera.fy * pose.height_m / stand.z_m),
            moved_back=too_near and stand.z_m > asked_m * ratio,
            train_id=self.train_id(pose),
        )

    def render(self, scene: Scene, parameters: Parameters, severity: float) -> Frame:
        settings, objects = self.settings, parameters.objects
        if not objects:
            return Frame.clean(scene)
        opacity = at(settings.levels.opacity, severity)
        likeness = at(settings.levels.road_likeness, severity)
        figures = [self._figure(scene, placed, severity, parameters.sun_elevation_deg) for placed in objects]
        plate = Plate(scene, figures)
        for figure in figures:  # Shadows first: they fall on ground alone.
            plate.cast_shadow(figure, opacity * settings.shadow_strength)
        owners, painted = np.zeros(scene.shape, np.uint8), {}
        for i in sorted(range(len(figures)), key=lambda i: -figures[i].stand.z_m):
            if shown := plate.paint(figures[i], opacity=opacity, road_likeness=likeness):
                owners[shown.window.slices][shown.cover > settings.mask_opacity] = i + 1
                painted[i] = shown

        labels, invalid = scene.labels.copy(), np.zeros(scene.shape, np.bool_)
        records: list[InsertedObject] = []
        for i, shown in sorted(painted.items()):
            window, stand = shown.window.slices, figures[i].stand
            visible = owners[window] == i + 1
            if (box := bounding_box(visible)) is None:
                continue
            box = (box[0] + shown.window.left, box[1] + shown.window.top, box[2], box[3])
            records.append(self._record(objects[i], stand, severity, box, int(np.count_nonzero(visible))))
            owners[window][visible] = len(records)
            if (train_id := records[-1].train_id) is not None:
                labels[window][visible] = train_id
            else:
                # The street's own labels stay under it, and not those of a control that it hides.
                pasted = visible & (labels[window] >= PERSON) & (labels[window] != VOID)
                np.copyto(labels[window], scene.clean.labels[window], where=pasted)
                labels[window][visible & (labels[window] == VOID)] = _ground_class(scene, stand)
                invalid[window] |= visible
        film, changes = plate.recorded(), Changes()
        if scene.is_followed:
            surfaces = np.where(invalid, np.uint8(INSERTED), np.where(owners > 0, labels, scene.surfaces))
            changes = Changes(film=film, depth=_depth_with(scene, painted.values()), surfaces=surfaces)
        told = len(records) <= 1 and all(record.train_id is None for record in records)
        return Frame(
            image=film.image,
            labels=labels,
            invalid=invalid,
            objects=tuple(records),
            owners=None if told else owners,
            changes=changes,
        )


def _depth_with(scene: Scene, far_to_near: Iterable[Shown]) -> F32:
    """The scene's depth with objects in it.

    On a soft edge it is the inverse depths that mix. Fog then leaves about as much of such a pixel as it
    would of its two parts, so the object gets neither a dark rim nor a pale one.
    """
    depth = scene.depth.copy()
    for shown in far_to_near:
        behind = depth[shown.window.slices]
        mixed = 1 / (shown.cover / shown.depth_m + (1 - shown.cover) / behind)
        np.copyto(behind, mixed, where=shown.cover > _LEAST_COVER)
    return depth


def _ground_class(scene: Scene, stand: Stand) -> int:
    v, u = (min(max(round(x), 0), size - 1) for x, size in zip((stand.v, stand.u), scene.shape, strict=True))
    return SIDEWALK if scene.labels[v, u] == SIDEWALK else ROAD
