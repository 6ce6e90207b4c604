"""Nearness from labels: each thing is as near as the ground that it stands on."""

import cv2
import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, U8, U16, Mask
from corruptions.core.jit import kernel
from corruptions.core.spreading import spread
from corruptions.imaging.filters import blur, enlarged
from corruptions.scene.camera import Camera
from corruptions.scene.depth.regions import GROUND, spread_within
from corruptions.scene.depth.road_users import road_user_nearness
from corruptions.scene.depth.street import ground_nearness, side_nearness

# By group: the height that it seldom exceeds, and its nearness as a share of what hides its foot.
_TALLEST_M = np.full(256, 12.0, np.float32)
_TALLEST_M[[classes.BUILDING, classes.VEGETATION]] = 26.0, 19.0
_LOWEST_HOUSE_M = 8.0  # What seems lower under the open sky stands on falling ground, and is farther.
_TALLEST_M[[classes.PERSON, classes.RIDER, classes.CAR]] = 2.6
_BEHIND = np.full(256, 0.85, np.float32)
_BEHIND[[classes.BUILDING, classes.VEGETATION, classes.POLE, classes.VOID]] = 0.65, 0.75, 1.0, 1.0
_BEHIND_TRAFFIC = (
    0.6  # The same for a pole, a hedge or the like above a vehicle or a person: it stands off the road.
)
_HIDDEN_FOOT_WEIGHT = 0.1
_MOST_OVER_FOOT = 4.0
_OVERHANG_WEIGHT = 0.004  # Of the part of a pole that leans or hangs before a wall or a crown.
# By group: the share of a foot's say that passes to the next cell sideways.
_SIDEWAYS = np.full(256, 0.88, np.float32)
_SIDEWAYS[[classes.BUILDING, classes.VEGETATION]] = 0.985, 0.975
_SIDEWAYS[classes.PERSON : classes.BICYCLE + 1] = 0.6
# Usual widths. A pole's lies between a sign's post and a lamp's, as they are outlined.
_WIDTH_M = np.ones(256, np.float32)
_WIDTH_M[[classes.POLE, classes.TRAFFIC_LIGHT, classes.TRAFFIC_SIGN]] = 0.15, 0.45, 0.65
_WIDEST_OVER_WALL = np.float32(0.3)  # What a street shows is seldom farther aside than its walls over this.
_BANK_OVER_WALL = 0.55  # The nearness of ground that rises above the horizon, over that of a street's wall.
_SLOPE_NEARNESS = np.float32(1 / 200)
_LACE_EDGES = 20  # In 9x9 cells. An outline has about 9, and a thin branch 18.


@kernel
def _pixels_per_metre(labels: U8, step: int, cells: U8) -> F32:
    """The scale of each pole, light and sign, by its width. `labels` have the frame's size."""
    widths = np.zeros(cells.shape, np.float32)
    for v in range(len(cells)):
        line, left, right = labels[v * step], 0, -1
        for u in range(cells.shape[1]):
            if cells[v, u] != classes.POLE:
                continue
            label = line[u * step]
            if u * step > right:
                left = right = u * step
                while left > 0 and line[left - 1] == label:
                    left -= 1
                while right < line.size - 1 and line[right + 1] == label:
                    right += 1
            widths[v, u] = (right - left + 1) / _WIDTH_M[label]
    return widths


@kernel
def _stood_up(groups: U8, ground: F32, users: F32, hidden: Mask, poles: F32) -> tuple[F32, F32]:
    """Each upright run's nearness, by its foot or else by what hides that, and how far to trust it.

    `users` and `poles` hold the nearness that the size of those gives, and `hidden` the users without a foot.
    """
    rows, columns = groups.shape
    nearness, trust = np.empty((rows, columns), np.float32), np.empty((rows, columns), np.float32)
    for u in range(columns):
        value, weight, below, behind = ground[-1, u], 1.0, GROUND, 0.0
        for v in range(rows - 1, -1, -1):
            group = groups[v, u]
            if group == GROUND:
                value, weight = ground[v, u], 1.0
            elif group == classes.SKY:
                weight = 1e-4
            elif group == classes.VOID and below == GROUND and groups[max(v - 2, 0), u] != classes.VOID:
                group = below  # A seam of void, which hides no foot.
            elif users[v, u] > 0 and not hidden[v, u]:
                value, weight = users[v, u], 1.0
            elif users[v, u] > 0:
                if group != below or not hidden[v + 1, u]:
                    behind = value * _BEHIND_TRAFFIC if below != GROUND else 0.0
                # Its size says how far it can be at most, and what hides it how near.
                value, weight = max(users[v, u], np.sqrt(users[v, u] * behind)), _HIDDEN_FOOT_WEIGHT
            elif group != below and below != GROUND:
                off_road = group != classes.BUILDING and classes.PERSON <= below < classes.VOID
                value *= _BEHIND_TRAFFIC if off_road else _BEHIND[group]
                weight = min(weight, _HIDDEN_FOOT_WEIGHT)
                if group == classes.POLE:
                    if below == classes.BUILDING or below == classes.VEGETATION:
                        weight = _OVERHANG_WEIGHT
                    # Its lowest row may be cut aslant.
                    by_width = max(max(poles[v, u], poles[max(v - 1, 0), u]), poles[max(v - 2, 0), u])
                    value = min(value, np.sqrt(np.sqrt(value * by_width) * by_width))
            elif group == classes.POLE and below == GROUND:
                # One that is far too wide for this foot only leans over the ground behind it.
                weight = _OVERHANG_WEIGHT if poles[v, u] > _MOST_OVER_FOOT * value else weight
            nearness[v, u], trust[v, u], below = value, weight, group
    return nearness, trust


@kernel
def _too_far_back(groups: U8, nearness: F32) -> F32:
    """The nearness that each crown lacks to stand before the building which shows above it."""
    lacking, wall = np.empty(groups.shape, np.float32), np.zeros(groups.shape[1], np.float32)
    for v in range(len(groups)):
        for u in range(wall.size):
            is_crown, is_wall = groups[v, u] == classes.VEGETATION, groups[v, u] == classes.BUILDING
            wall[u] = nearness[v, u] if is_wall else wall[u] * np.float32(groups[v, u] != classes.SKY)
            lacking[v, u] = max(wall[u] - nearness[v, u], np.float32(0)) * np.float32(is_crown)
    return lacking


def _ground(groups: U8, camera: Camera, rows: F32, sides: F32) -> F32:
    """Flat ground, which to the sides cannot be endlessly far, least of all where it rises in a bank."""
    rises = (groups[rows < camera.horizon_v] == GROUND).any(axis=0).astype(np.float32)[None]
    banks = (
        np.minimum(2 * spread(rises, np.ones_like(rises), 0, 0.9), 1) * np.float32(_BANK_OVER_WALL) * sides
    )
    return np.maximum(ground_nearness(camera, rows)[:, None], np.maximum(banks, _WIDEST_OVER_WALL * sides))


def _gaps_in_crowns(groups: U8) -> Mask:
    """Where wall or sky shows between leaves. Rendered datasets label each leaf, and people draw outlines."""
    leaves = (groups == classes.VEGETATION).view(np.uint8)
    edges = np.zeros_like(leaves)
    edges[1:] = leaves[1:] ^ leaves[:-1]
    lace = (cv2.boxFilter(edges, -1, (9, 9), normalize=False) > _LACE_EDGES).view(np.uint8)
    window = np.ones((9, 9), np.uint8)
    closed = cv2.morphologyEx(leaves, cv2.MORPH_CLOSE, window) & cv2.dilate(lace, window, iterations=2)
    return closed.view(np.bool_) & ((groups == classes.BUILDING) | (groups == classes.SKY))


def _nearest_house(groups: U8, rise: F32) -> F32:
    """For each column, the most nearness at which its skyline is as high as a house."""
    sky = groups[::2] == classes.SKY
    skyline = rise[np.minimum(2 * np.count_nonzero(sky, axis=0), len(rise) - 1), 0]
    most = np.where(
        sky[0], np.maximum(skyline, np.float32(0.02)) / np.float32(_LOWEST_HOUSE_M), np.float32(1)
    )
    return np.asarray(cv2.dilate(most[None], np.ones((1, 15), np.uint8)), np.float32)


def _evened(groups: U8, nearness: F32) -> F32:
    """Walls and crowns, smoothed across what stands before them. Fog would show each wrong foot as smoke."""
    cells, root = groups[::4, ::4], np.sqrt(nearness[::4, ::4])
    is_open = (cells == classes.SKY) | (cells == GROUND)
    across = np.where(is_open[:, 1:], np.float32(0.3), np.float32(0.84))
    for group in (classes.BUILDING, classes.VEGETATION):
        even = np.square(spread(root, (cells == group) + np.float32(1e-5), 0.8, across))
        np.copyto(nearness, enlarged(even[:, None], groups.shape)[:, 0], where=groups == group)
    return nearness


def _stood_on_ground(labels: U8, all_groups: U8, all_regions: U16, step: int, camera: Camera) -> F32:
    groups, regions = all_groups[::step, ::step].copy(), all_regions[::step, ::step].copy()
    gaps = _gaps_in_crowns(groups)  # Each leaf would else stand behind the wall that shows below it.
    groups[gaps] = regions[gaps] = classes.VEGETATION
    rows, columns = (np.arange(0, size, step, dtype=np.float32) for size in all_groups.shape)
    sides = side_nearness(camera, columns)
    ground = _ground(groups, camera, rows, sides)
    users, hidden = road_user_nearness(all_regions, groups, step, camera)
    poles = _pixels_per_metre(labels, step, groups) / np.float32(camera.fx)
    nearness, trust = _stood_up(groups, ground, users, hidden, poles)

    # A foot at the horizon more likely stands on a slight rise than endlessly far away.
    nearness = np.where(users > 0, nearness, np.sqrt(nearness * nearness + _SLOPE_NEARNESS * _SLOPE_NEARNESS))
    # Nothing is taller than its kind, and nothing lies under the ground.
    rise = ((camera.horizon_v - rows) / camera.fy).astype(np.float32)[:, None]
    least = rise / np.maximum(_TALLEST_M - np.float32(camera.height_m), 1).take(groups)
    least = np.where(users > 0, np.float32(0), np.maximum(least, ground))
    # What hides a wall's foot only bounds its distance, so the wall leans towards the side of a usual street.
    backdrop = (groups == classes.BUILDING) | (groups == classes.VEGETATION)
    usual = np.minimum(nearness, np.sqrt(nearness * sides))
    nearness = np.maximum(np.where((trust < 1) & backdrop, usual, nearness), least)
    np.minimum(nearness, _nearest_house(groups, rise), out=nearness, where=groups == classes.BUILDING)
    # Averaging roots keeps a region's near end from prevailing.
    nearness = np.square(
        spread_within(regions, np.sqrt(nearness), trust, 0.99, _SIDEWAYS.take(groups[:, 1:]))
    )
    nearness = _evened(groups, nearness)
    crowns = (groups == classes.VEGETATION).astype(np.float32)
    nearness += (
        crowns * blur(_too_far_back(groups, nearness), 0.0, 3.0) / (blur(crowns, 0.0, 3.0) + np.float32(1e-3))
    )
    # Signs, lamps and half-hidden people are before the walls and crowns around them, and never behind.
    weights = np.where(backdrop[::2, ::2], np.float32(1), np.float32(1e-6))
    around = enlarged(spread(nearness[::2, ::2], weights, 0.36, 0.36)[:, None], nearness.shape)[:, 0]
    hanging = (trust < 1) & ((groups == classes.POLE) | (groups == classes.VOID) | hidden)
    # Of a thing without a label, little is known but that it lies between the two.
    unknown = hanging & (groups == classes.VOID)
    nearness = np.where(unknown, np.sqrt(nearness * np.minimum(around, nearness)), nearness)
    least = np.where(hanging, np.maximum(least, around), least)
    # The far end of the ground rises with the feet that stand on it.
    ground = np.maximum(ground, _SLOPE_NEARNESS + np.float32(0.4) * ground)
    nearness = np.where(groups == GROUND, ground, np.maximum(nearness, least))
    nearness[gaps] *= _BEHIND[classes.BUILDING]
    return nearness


def nearness_from_labels(labels: U8, groups: U8, regions: U16, step: int, camera: Camera) -> F32:
    """The nearness of every `step`th pixel of a frame, given its `groups` and `regions`."""
    cells = groups[::step, ::step]
    rows = np.arange(0, len(labels), step, dtype=np.float32)
    nearness = np.repeat(ground_nearness(camera, rows)[:, None], cells.shape[1], axis=1)
    # The lowest rows usually show nothing but ground.
    last = int(np.flatnonzero((cells != GROUND).any(axis=1)).max(initial=0)) + 2
    upper = np.s_[: max(last, len(cells) // 2) * step]
    standing = _stood_on_ground(labels[upper], groups[upper], regions[upper], step, camera)
    nearness[: len(standing)] = standing
    return nearness
