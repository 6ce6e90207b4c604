"""Winter's trees: crowns shed their leaves, and branches grow out to where the leaves ended.

A bare crown is still labelled vegetation, as it is in ACDC. Nobody knows what stood behind it, so sky shows
through it only near the sky, and elsewhere a thicket of farther twigs.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, F64, U8, Mask
from corruptions.core.exact import clamp, smoothstep
from corruptions.core.jit import helper, kernel
from corruptions.core.ranks import quantile
from corruptions.core.seeding import Rng
from corruptions.core.spreading import spread
from corruptions.effects.air.night.street import Street
from corruptions.imaging.filters import blur, enlarged
from corruptions.imaging.noise import hash_unit
from corruptions.imaging.overlay import pixels_per_reference

LEAF_LIGHT = 0.22  # What is lighter is sky or wall between the leaves.
_HEDGE_M = 1.8, 3.4  # Below the first nothing is shed, and above the second all.
_YELLOWNESS = -0.03, 0.1  # Green less blue, over green. Conifers and twigs have less than summer's leaves.
_LACE_SHARE = 0.2, 0.4  # A crown through which this much sky shows is bare already.
_MOST_OPEN = 0.66  # The share of the sky's light that passes the finest twigs.
_LEAST_OPEN = 0.3  # With far less sky behind it, a bare crown would be a flat patch on a wall.
_MOST_TREES = 40
_CROWN_RADIUS_M = 2.0, 9.0
_SHORTEST_TWIG_PX = 13.0, 7.0  # In reference pixels: of a tree, and of the thicket that stands for the rest.
_FORKS = 9  # Along each branch.
_WIDTH_OVER_LENGTH = 0.027
_FAINTEST_TWIG = 0.42  # Each that is drawn stands for several.
_MOST_WAITING = 256
_COARSE = np.s_[::4, ::4]
_THICKET_PX, _THICKET_TREES = 384, 40


class Crowns(NamedTuple):
    """Two maps on a street's grid, and the branches in the frame's upper rows."""

    shed: F32  # From 0 to 1. It reaches a little into the sky, as leaves do past their label.
    open: F32  # The share of sky behind the branches.
    wood: U8  # How much of each pixel they hide, with 255 for all.


@helper
def _draw_stretch(wood: U8, x: float, y: float, dx: float, dy: float, width: float) -> None:
    """A soft line from (`x`, `y`) that runs on by (`dx`, `dy`)."""
    f, (rows, columns), steep, flat = np.float32, wood.shape, abs(dy) > abs(dx), wood.reshape(-1)
    along, across, run, drift = (y, x, dy, dx) if steep else (x, y, dx, dy)
    last, last_across, pace, pace_across = (
        (rows, columns, columns, 1) if steep else (columns, rows, 1, columns)
    )
    slope, strength = f(drift / run), f(min(max(width, _FAINTEST_TWIG), 1.0))
    half = f(0.5 * max(width, 1.0)) * np.sqrt(f(1) + slope * slope) + f(0.55)
    for i in range(max(int(min(along, along + run) + 1), 0), min(int(max(along, along + run) + 1), last)):
        middle = f(across) + f(i - along) * slope
        for j in range(max(int(middle - half + f(1)), 0), min(int(middle + half + f(1)), last_across)):
            at = np.uint64(i * pace + j * pace_across)
            share = strength * min(max(f(0.85) * (half - abs(f(j) - middle)), f(0)), f(1))
            flat[at] += np.uint8(f(255 - flat[at]) * share)


@helper
def _room_ahead(room: Mask, cell_px: float, x: float, y: float, dx: float, dy: float, most: float) -> float:
    """How far a branch may grow before it leaves the crown. The frame's edge does not stop it."""
    gone = 0.0
    while gone < most:
        v = min(max(int((y + gone * dy) / cell_px), 0), len(room) - 1)
        if not room[v, min(max(int((x + gone * dx) / cell_px), 0), room.shape[1] - 1)]:
            return gone
        gone += cell_px
    return most


@kernel
def _grow(trees: F64, room: Mask, cell_px: float, shortest_px: float, seed: int, wood: U8) -> None:
    """Draw `trees`, whose rows hold the foot's column and row, the height and the crown's radius."""
    waiting = np.empty((_MOST_WAITING, 6))  # Each branch's start, direction, length and width.
    for tree in range(len(trees)):
        x, y, height, radius = trees[tree]
        waiting[0], count, drawn = (x, y, 0.0, -1.0, height, _WIDTH_OVER_LENGTH * height), 1, 0
        while count:
            count -= 1
            x, y, dx, dy, length, width = waiting[count]
            if y < -length or x < -length or x > wood.shape[1] + length:
                continue
            is_trunk, forks = drawn == 0, min(int(2 * length / shortest_px), _FORKS) * (1 if drawn else 2)
            for fork in range(forks):
                drawn += 4
                bend = (hash_unit(seed, tree, drawn) - 0.5) * (0.3 if is_trunk else 0.6)
                dx, dy = dx - bend * dy, dy + bend * dx - (0.3 if is_trunk else 0.07)  # Towards the light.
                norm = 1 / np.sqrt(dx * dx + dy * dy)
                dx, dy, left, step = dx * norm, dy * norm, 1 - (fork + 0.5) / forks, length / forks
                _draw_stretch(wood, x, y, dx * step, dy * step, width * left)
                x, y = x + dx * step, y + dy * step
                wanted = length * (0.2 + 0.5 * left) * (0.55 + 0.6 * hash_unit(seed, tree, drawn + 1))
                if wanted < shortest_px or count == _MOST_WAITING or (is_trunk and left > 0.88):
                    continue
                turn = 0.45 + 0.9 * hash_unit(seed, tree, drawn + 2)
                turn *= (1 - fork % 2 * 2) * (1 if hash_unit(seed, tree, drawn + 3) < 0.8 else -1)
                norm = 1 / np.sqrt(1 + turn * turn)
                out_x, out_y = (dx - turn * dy) * norm, (dy + turn * dx) * norm
                reach = _room_ahead(room, cell_px, x, y, out_x, out_y, min(wanted, 1.7 * radius))
                if reach >= shortest_px:
                    thick = min(0.75 * width * left, _WIDTH_OVER_LENGTH * reach)
                    waiting[count] = x, y, out_x, out_y, reach, thick
                    count += 1


@cache
def thicket(columns: int, scale: float) -> F32:
    """Rows of tangled twigs that repeat, for a frame of this width and `scale`. They run from -1 to 1."""
    side, rng = max(round(_THICKET_PX * scale), 8), Rng("snow", "thicket")
    across, down, tall = rng.randoms(3, _THICKET_TREES) * side
    trees = np.stack([side + across, 2 * side + down, 0.3 * side + 0.4 * tall, 0.3 * side + 0 * tall], axis=1)
    wood = np.zeros((3 * side, 3 * side), np.uint8)
    _grow(trees, np.ones((1, 1), np.bool_), float(side), max(_SHORTEST_TWIG_PX[1] * scale, 3.0), 0, wood)
    tile = wood.reshape(3, side, 3, side).sum(axis=(0, 2), dtype=np.int64)
    low, high = quantile(tile, 0.08), quantile(tile, 0.92)
    twigs = np.clip(2 * (tile - low) / max(high - low, 1) - 1, -1, 1).astype(np.float32)
    return twigs.take(np.arange(columns), axis=1, mode="wrap")


def _trees(street: Street, leaves: Mask, bare: Mask) -> F64:
    """A tree for `_grow` in each tallest column that no other's crown takes. Such a one often has a trunk."""
    heights = np.count_nonzero(leaves, axis=0) * (np.count_nonzero(bare, axis=0) > 2)
    trees: list[tuple[float, float, float, float]] = []
    while heights.any() and len(trees) < _MOST_TREES:
        tallest = int(heights.argmax())
        shown = np.flatnonzero(leaves[:, tallest])
        per_m = street.camera.fy / quantile(street.z[shown, tallest], 0.5)
        foot = max(float(shown[-1]), min(street.camera.horizon_v, shown[-1] + 3 * per_m))
        height = (foot - shown[0]) * (1.3 if shown[0] < len(leaves) // 50 else 1.0)  # It may leave the frame.
        radius = max(min(max(0.36 * height, _CROWN_RADIUS_M[0] * per_m), _CROWN_RADIUS_M[1] * per_m), 2.0)
        heights[max(int(tallest - radius), 0) : int(tallest + radius) + 1] = 0
        trees.append((tallest + 0.5, foot + 0.5, height, radius))
    return np.array(trees, np.float64).reshape(-1, 4)


def _deciduous(leaves: Mask, thumbnail: F32) -> F32:
    """From 0 to 1 on coarse maps: how far the crown around each cell is one that sheds."""
    green, blue = thumbnail[:, 1], thumbnail[:, 2]
    lace = green > LEAF_LIGHT
    yellowness = np.where(lace, np.float32(_YELLOWNESS[0]), (green - blue) / (green + np.float32(0.004)))
    means = spread(np.stack([yellowness, lace]), leaves + np.float32(1e-4), 0.9, 0.8)
    return (smoothstep(*_YELLOWNESS, means[0]) * (1 - smoothstep(*_LACE_SHARE, means[1]))).astype(np.float32)


def _sky_behind(surfaces: U8) -> F32:
    """A coarse map, from 1 beside the sky to 0 beside what else shows. Over the frame there may be sky."""
    # The least piece of a house says that there is more of it behind the leaves around and below.
    house = cv2.dilate(
        (surfaces == classes.BUILDING).view(np.uint8), np.ones((13, 5), np.uint8), anchor=(2, 11)
    )
    surfaces = np.where(house & (surfaces == classes.VEGETATION), classes.BUILDING, surfaces)[_COARSE]
    sky = (surfaces == classes.SKY).astype(np.float32)
    hides = (surfaces == classes.VEGETATION) | (surfaces == classes.VOID)
    hides |= (surfaces >= classes.POLE) & (surfaces <= classes.TRAFFIC_SIGN)
    weights = np.where(hides, np.float32(1e-5), np.where(surfaces == classes.BUILDING, 3, 1))
    sky[0, hides[0]], weights[0, hides[0]] = 0.7, 1
    return smoothstep(-0.08, 0.62, spread(sky, weights.astype(np.float32), 0.82, 0.7)).astype(np.float32)


def in_leaf(street: Street) -> Crowns:
    """Crowns of which none is bare."""
    nothing = np.zeros(street.grid, np.float32)
    return Crowns(nothing, nothing, np.zeros((0, street.scene.shape[1]), np.uint8))


def bare_crowns(street: Street, thumbnail: F32, clumps: F32, seed: int) -> Crowns:
    """The crowns of a `street`. Its light is the `thumbnail`, and `clumps` is noise on the same grid."""
    scene, surfaces = street.scene, street.surfaces
    leaves, sky = surfaces == classes.VEGETATION, surfaces == classes.SKY
    small = _deciduous(leaves[_COARSE], thumbnail[::4, :, ::4]), _sky_behind(surfaces)
    sheds, behind = (enlarged(plane[:, None], street.grid)[:, 0] for plane in small)
    tall = clamp((street.y - _HEDGE_M[0]) / (_HEDGE_M[1] - _HEDGE_M[0]), 0.0, 1.0) * leaves
    sheds *= cv2.dilate((255 * tall).astype(np.uint8), np.ones((7, 7), np.uint8)) * np.float32(1 / 255)
    sheds *= clamp(behind * np.float32(1 / _LEAST_OPEN), 0.0, 1.0)
    # Ragged, where it ends among evergreens.
    shed = np.clip(6 * (sheds * (1 + np.float32(0.22) * clumps) - np.float32(0.3)), 0, 1)
    bare = leaves & (shed > 0.5)
    rows = (int(np.flatnonzero(shed.any(axis=1)).max(initial=-2)) + 2) * scene.shape[0] // len(shed)
    wood, cell_px = (
        np.zeros((min(rows, scene.shape[0]), scene.shape[1]), np.uint8),
        scene.shape[0] / len(shed),
    )
    room = cv2.morphologyEx(leaves.view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 7), np.uint8)).view(np.bool_)
    shortest_px = max(_SHORTEST_TWIG_PX[0] * pixels_per_reference(scene.shape), 3.0)
    _grow(_trees(street, leaves, bare) * cell_px, room, cell_px, shortest_px, seed, wood)
    outside = np.minimum(np.float32(1.3) * blur(sky.astype(np.float32), 1.0), 1)
    return Crowns(shed, outside + (1 - outside) * np.float32(_MOST_OPEN) * behind, wood)
