"""Choosing where an object stands at every level.

Level 3 is at the distance that the recipe states, or that makes the object as tall in pixels as it asks. The
other levels lie on one straight, free line through that spot, at the recipe's ratios of that distance. Where
the free line is too short for them, they close up towards level 3.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from corruptions.core.arrays import F64, I64, Mask
from corruptions.core.classes import ROAD, paved
from corruptions.core.ranks import quantile
from corruptions.core.records import at
from corruptions.core.seeding import Rng, rounded
from corruptions.effects.world.objects.room import (
    BANDS_M,
    OFFSETS_M,
    PIVOT_M,
    SLOPES,
    Room,
    band_at,
    free_runs,
)
from corruptions.effects.world.objects.settings import Track, Wish
from corruptions.scene.camera import Camera
from corruptions.scene.scene import Scene

SIDE_GAP_M = 0.12
# Free ground before the feet, as a share of their distance, so that nothing seems to perch on the bonnet.
FRONT_GAP = 0.05
BACK_GAP_M = 0.5
# An object too small for the asked height, or a picture too small, may stand up to this far for level 3.
SMALL_OBJECT_M, SMALL_PICTURE_RATIO = 8.0, 1.2
# Of the narrower of two objects, the share that the other may cover.
MAX_OVERLAP = 0.3

_WIDE_VIEW_M = 12.0
_ALL = 1 << 30
_PLACES_SCORED = 2000  # An open square has ten times as many, nearly all alike.
_PLACES_MEASURED = 30  # Stereo may put a place's feet on taken ground after all, and then the next is tried.


@dataclass(frozen=True, kw_only=True)
class Body:
    """The space that an object takes as it is turned, in metres."""

    width_m: float
    height_m: float
    depth_m: float
    picture_height_px: int | None = None  # None for a 3D model, which is sharp at any size.
    bearing: float | None = None  # The x / z at which a picture's perspective is right, if that is known.


def flat_body(height_m: float, aspect: float, picture_height_px: int | None) -> Body:
    """The body of a picture that is `aspect` times as wide as tall. Its depth is a guess."""
    depth_m = 0.6 * height_m * min(aspect, 1.0)
    return Body(
        width_m=height_m * aspect, height_m=height_m, depth_m=depth_m, picture_height_px=picture_height_px
    )


@dataclass(frozen=True, kw_only=True)
class Stand:
    """Where an object is at one severity."""

    u: float
    v: float
    x_m: float
    z_m: float
    camera: Camera  # The scene's, with the horizon that puts level ground through the feet.

    @classmethod
    def at_pixel(cls, u: float, v: float, camera: Camera) -> "Stand":
        x, z = camera.ground_point(u, v)
        return cls(u=u, v=v, x_m=x, z_m=z, camera=camera)

    @classmethod
    def on(cls, track: Track, severity: float, camera: Camera) -> "Stand":
        u, v = at(track.foot_u, severity), at(track.foot_v, severity)
        z = 1 / at([1 / distance for distance in track.distance_m], severity)
        camera = replace(camera, horizon_v=v - camera.fy * camera.height_m / z)
        return cls(u=u, v=v, x_m=(u - camera.u0) * z / camera.fx, z_m=z, camera=camera)


@dataclass(frozen=True, eq=False)
class Footprint:
    """The ground that a body takes at each level. The arrays may have a row for each of many places."""

    body: Body
    x_m: F64
    z_m: F64

    @classmethod
    def of(cls, body: Body, track: Track, camera: Camera) -> "Footprint":
        stands = [Stand.on(track, level, camera) for level in range(len(track.distance_m))]
        return cls(body, np.array([stand.x_m for stand in stands]), np.array([stand.z_m for stand in stands]))

    def _steps(self, count: int) -> tuple[F64, F64]:
        """The x and z at both ends (last axis) of `count` steps from one level to the next."""
        ends = np.minimum(np.arange(count)[:, None] + (0, 1), self.z_m.shape[-1] - 1)
        return self.x_m[..., ends], self.z_m[..., ends]

    def is_apart_from(self, other: "Footprint") -> Mask:
        """Whether the two never meet: all through each step, one is beside the other or before it."""
        count = max(self.z_m.shape[-1], other.z_m.shape[-1])
        (x, z), (other_x, other_z) = self._steps(count), other._steps(count)
        across_m = (self.body.width_m + other.body.width_m) / 2 + SIDE_GAP_M
        along_m = (self.body.depth_m + other.body.depth_m) / 2 + BACK_GAP_M
        left, right = other_x.min(axis=-1) - x.max(axis=-1), x.min(axis=-1) - other_x.max(axis=-1)
        # Inverse distances are linear in severity, so a gap at both ends of a step holds between them.
        before, behind = (other_z - z).min(axis=-1), (z - other_z).min(axis=-1)
        apart = (np.maximum(left, right) > across_m) | (np.maximum(before, behind) > along_m)
        return np.asarray(apart.all(axis=-1))


def sharp_from_m(body: Body, camera: Camera, wish: Wish) -> float:
    """The nearest distance at which the object's picture is not enlarged too much."""
    if body.picture_height_px is None:
        return 0.0
    return max(camera.fx, camera.fy) * body.height_m / (body.picture_height_px * wish.max_enlargement)


@lru_cache(maxsize=256)
def _footprints(depth_m: float) -> tuple[I64, I64]:
    """For an object in each band: the first and the last band that must be free."""
    front = BANDS_M * (1 - FRONT_GAP) - depth_m / 2
    back = BANDS_M + BACK_GAP_M + depth_m / 2
    return np.searchsorted(BANDS_M, front, "right") - 1, np.searchsorted(BANDS_M, back, "right") - 1


def ground_depth_m(scene: Scene, u: float, v: float, otherwise_m: float) -> float:
    """The scene's depth at a foot point: the median over the paving in a short stretch of its row."""
    row, column = (min(max(round(x), 0), size - 1) for x, size in zip((v, u), scene.shape, strict=True))
    reach = round(24 * scene.scale)
    stretch = np.s_[row, max(column - reach, 0) : column + reach + 1]
    measured_m = quantile(scene.depth[stretch][paved(scene.labels[stretch])], 0.5, otherwise_m)
    # Beyond a factor of two, it is the stereo matching that has failed.
    return measured_m if otherwise_m / 2 < measured_m < otherwise_m * 2 else otherwise_m


class Search:
    """The places for one body in one scene, off the ground that other effects' objects have `taken`."""

    def __init__(self, room: Room, body: Body, wish: Wish, taken: Sequence[Footprint] = ()) -> None:
        self._room, self._body, self._wish, self._taken = room, body, wish, taken
        self._camera = camera = room.layout.camera
        self._ratios = wish.ratios
        self._half_m = body.width_m / 2 + SIDE_GAP_M
        self._front, self._back = _footprints(body.depth_m)
        self._sharp_m = sharp_from_m(body, camera, wish)
        self._metre_px = camera.fy * body.height_m / room.layout.scale  # Reference height at one metre.

        nearer, farther = (band_at(BANDS_M[0] * ratio) for ratio in (1 / wish.reach[0], wish.reach[1]))
        if wish.distance_m:
            nearest, farthest = (band_at(distance_m) - 1 for distance_m in wish.distance_m)
            farther = max(farther, 1)  # It may stand anywhere within its band.
        else:
            nearest = max(band_at(self._tallest_from_m()), band_at(self._sharp_m) + nearer)
            farthest_m = max(
                self._metre_px / wish.height_px[0], SMALL_OBJECT_M, self._sharp_m * SMALL_PICTURE_RATIO
            )
            farthest = max(band_at(farthest_m) - 1, nearest)
        self._bands = np.arange(max(nearest, nearer), min(farthest + 1, BANDS_M.size - farther))
        self._needs = np.stack([self._front[self._bands - nearer], self._back[self._bands + farther]], axis=1)

    def _tallest_from_m(self) -> float:
        """The distance at which the object is as tall as allowed, its top and near side included."""
        body, camera = self._body, self._camera
        limit_px = self._wish.height_px[1] * self._room.layout.scale
        distance = camera.fy * body.height_m / limit_px
        if body.picture_height_px is not None:
            return distance
        top_in_view_m = max(camera.height_m - body.height_m, 0) * body.depth_m / (distance + body.depth_m)
        return camera.fy * (body.height_m + top_in_view_m) / limit_px + body.depth_m / 2

    def _pinned(self, foot_share: tuple[float, float]) -> tuple[float, float]:
        rows, columns = self._room.layout.shape
        return foot_share[0] * columns - 0.5, foot_share[1] * rows - 0.5

    def fits(self) -> bool:
        """Whether `choose` finds a place, if there are no other objects and nothing is taken."""
        if self._wish.foot_share:
            return self._room.holds(*self._pinned(self._wish.foot_share))
        return len(free_runs(self._room.seen_m, self._half_m, self._needs, 1)) > 0

    def _distances(self, base_m: F64, first: I64, last: I64) -> F64:
        """Each level's distance (one row a place), inside free stretches from band `first` to `last`."""
        near = np.maximum(np.searchsorted(self._front, first), band_at(self._sharp_m))
        far = np.searchsorted(self._back, last, "right") - 1
        near_m, far_m = (BANDS_M[np.clip(band, 0, BANDS_M.size - 1)] for band in (near, far))
        inwards = np.clip((1 - near_m / base_m) / max(1 - min(self._ratios), 1e-9), 0, 1)
        outwards = np.clip((far_m / base_m - 1) / max(max(self._ratios) - 1, 1e-9), 0, 1)
        return np.stack(
            [base_m * (1 + (ratio - 1) * (outwards if ratio > 1 else inwards)) for ratio in self._ratios], 1
        )

    def _clear_of(self, u: F64, z: F64, other: Body, track: Track) -> Mask:
        """Which places keep to one side of another object at all levels, and hide little of it."""
        other_z, fx = np.array(track.distance_m), self._camera.fx
        half, other_half = fx * self._body.width_m / 2 / z, fx * other.width_m / 2 / other_z
        apart = np.abs(z - other_z) > (self._body.depth_m + other.depth_m) / 2 + BACK_GAP_M
        shared = np.where(apart.all(axis=1, keepdims=True), 2 * MAX_OVERLAP, -0.1)
        least = half + other_half - shared * np.minimum(half, other_half)
        gap = u - np.array(track.foot_u)
        return (gap >= least).all(axis=1) | (-gap >= least).all(axis=1)

    def _is_free(self, track: Track) -> bool:
        return all(Footprint.of(self._body, track, self._camera).is_apart_from(each) for each in self._taken)

    def _spread(self, base_m: F64, z: F64) -> F64:
        """From 0 to 1: how much of the range that the levels ask for a place gives."""
        inwards = (1 - z.min(axis=1) / base_m) / max(1 - min(self._ratios), 1e-9)
        outwards = (z.max(axis=1) / base_m - 1) / max(max(self._ratios) - 1, 1e-9)
        return 0.25 * inwards + 0.75 * outwards

    def choose(self, rng: Rng, others: Sequence[tuple[Body, Track]] = ()) -> Track | None:
        """The best place by a score that wants room for all levels, a drawn size and a drawn direction."""
        room, camera, wish = self._room, self._camera, self._wish
        if wish.foot_share and not others:
            return self.through(*self._pinned(wish.foot_share)) if self.fits() else None
        asked_m = (
            rng.uniform(*wish.distance_m)
            if wish.distance_m
            else self._metre_px / rng.uniform(*wish.height_px)
        )
        # Far down a street, the road fills less of the view.
        narrowing = min(_WIDE_VIEW_M / asked_m, 1.0)
        bearing = rng.uniform(-0.3, 0.25) * narrowing if self._body.bearing is None else self._body.bearing
        hiding = rng.chance(wish.partly_hidden_chance)
        clearance = room.partly_seen_m if hiding else room.seen_m
        runs = free_runs(clearance, self._half_m, self._needs, _ALL)
        if not len(runs):
            return None
        if len(runs) > _PLACES_SCORED and not others:
            runs = runs[(rng.randoms(_PLACES_SCORED) * len(runs)).astype(np.int64)]
        line, need, first, last = runs.T
        band = self._bands[need]
        base_m, offset, slope = BANDS_M[band], OFFSETS_M[line], SLOPES[line]
        if wish.distance_m:
            base_m = np.clip(asked_m, base_m, BANDS_M[band + 1])
        z = self._distances(base_m, first, last)
        places = Footprint(self._body, offset[:, None] + slope[:, None] * (z - PIVOT_M), z)
        u, _ = camera.project(places.x_m, 0.0, z)
        allowed = np.ones(line.size, np.bool_)
        for body, track in others:
            allowed &= self._clear_of(u, z, body, track)
        for footprint in self._taken:
            allowed &= places.is_apart_from(footprint)
        if not allowed.any():
            return None

        x = offset + slope * (base_m - PIVOT_M)
        ends = (x - 0.4 * self._body.width_m, x + 0.4 * self._body.width_m)
        left, right = (room.labels_at(end, base_m) for end in ends)
        if wish.distance_m:
            misfit = 20.0 * np.abs(base_m - asked_m) / base_m
        else:
            shortfall = np.maximum(base_m * wish.height_px[0] / self._metre_px - 1, 0)
            misfit = 1.5 * np.abs(base_m - asked_m) / base_m + (shortfall > 0) * (2.0 + 3.0 * shortfall)
        score = (
            2.0 * self._spread(base_m, z)
            - misfit
            - (4.0 * np.abs(x / base_m - bearing) + 0.5 * np.abs(slope)) / narrowing
            + 0.2 * (left == ROAD)
            - 1.5 * ((left != right) & paved(left) & paved(right))  # Across the kerb.
            + 0.3 * room.sunlit_share(x, base_m)
            + 0.15 * rng.randoms(line.size)
        )
        if hiding:
            bands = np.minimum(np.searchsorted(BANDS_M, z), BANDS_M.size - 1)
            hidden = room.seen_m[line[:, None], bands] < 0.3 * self._body.width_m
            score += 2.5 * hidden.any(axis=1) + 1.5 * hidden[:, :4][:, -1]
        score[~allowed] = -np.inf
        for _ in range(min(int(np.count_nonzero(allowed)), _PLACES_MEASURED)):
            best, flat = int(np.argmax(score)), bool(wish.distance_m)
            track = self._track(float(offset[best]), float(slope[best]), z[best], asked_m, flat=flat)
            if self._is_free(track):
                return track
            score[best] = -np.inf
        return None

    def through(self, u: float, v: float) -> Track | None:
        """The longest track whose level 3 is at a given pixel of the ground, unless that track is taken."""
        x, base_m = self._camera.ground_point(u, v)
        slopes = np.append(np.unique(SLOPES), x / base_m)
        offsets = x - slopes * (base_m - PIVOT_M)
        band = min(band_at(base_m), BANDS_M.size - 1)
        clearance = self._room.along(offsets, slopes)
        clearance[:, band] = np.inf  # It was painted or put there, so it stands there.
        line, _, first, last = free_runs(clearance, self._half_m, np.array([[band, band]]), _ALL).T
        z = self._distances(np.full(line.size, base_m), first, last)
        best = int(np.argmax(self._spread(np.full(line.size, base_m), z) - 0.1 * np.abs(slopes[line])))
        track = self._track(float(offsets[line[best]]), float(slopes[line[best]]), z[best], base_m, flat=True)
        return track if self._is_free(track) else None

    def _track(self, offset_m: float, slope: float, z: F64, asked_m: float, *, flat: bool = False) -> Track:
        """Feet go where level ground puts them. Unless `flat`, their distance is the measured one if any."""
        u, v = self._camera.project(offset_m + slope * (z - PIVOT_M), 0.0, z)
        scene = self._room.layout
        if not flat and isinstance(scene, Scene) and scene.disparity is not None:
            measured = [ground_depth_m(scene, *foot) for foot in zip(u, v, z, strict=True)]
            # Noise in the measurements must not make the object grow as it recedes.
            order = np.argsort(z, kind="stable")
            middle = int(np.searchsorted(z[order], at(z.tolist(), 3)))
            farther, nearer = order[middle:], order[middle::-1]
            z = np.maximum(measured, self._sharp_m)
            z[farther], z[nearer] = np.maximum.accumulate(z[farther]), np.minimum.accumulate(z[nearer])
        return Track(
            foot_u=tuple(round(value, 2) for value in u.tolist()),
            foot_v=tuple(round(value, 2) for value in v.tolist()),
            distance_m=tuple(rounded(min(max(value, 1), 1000)) for value in z.tolist()),
            asked_m=rounded(min(max(asked_m, 1), 1000)),
        )
