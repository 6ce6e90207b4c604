"""Lit windows and shop signs. By day the first are dark patches in a wall, and the others gaudy ones."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32
from corruptions.core.ranks import quantile
from corruptions.effects.air.night.hour import Hour
from corruptions.effects.air.night.passes import Panes
from corruptions.effects.air.night.photometry import Glows, Sources
from corruptions.effects.air.night.records import TINTS, Colour
from corruptions.effects.air.night.street import Box, Street, regions
from corruptions.imaging.noise import hash_unit

_ROOM_COLOURS: tuple[Colour, ...] = ("warm", "warm", "warm", "led", "led", "xenon")
_GLASS_OVER_WALL = 0.62  # In the root of the light.
_WIDTH_M, _HEIGHT_M = (0.15, 6.0), (0.5, 4.0)
_LEAST_FILL = 0.52  # Of a window's box.
_ROOM_M = (3.0, 2.8)  # Panes within a cell this wide and tall are lit together.
_OFFICE_SHARE, _ROOMS_IN_OFFICE = 0.4, 4
_SHOP_BELOW_M, _SHOP_CHANCE_FACTOR = 3.2, 2.5
# A pane is as bright as a white wall under this light.
_ROOM_LUX, _SHOP_LUX, _SIGN_LUX = (3.5, 45.0), (8.0, 60.0), (8.0, 30.0)
_SIGN_ABOVE_M, _SIGN_WIDTH_M, _SIGN_HEIGHT_M = (2.2, 6.5), (0.4, 14.0), (0.25, 1.8)
_GAUDY = 3.0  # A sign's strongest channel over its weakest.
_WALL_CELLS = 19
_GLOW_SHARE, _MOST_GLOW_PX = 0.035, 30
_MOST_SHOP_LIGHTS, _SHOP_SPILL = (
    5,
    1.2,
)  # Those that light the street, and their intensity for a square metre.


class _Pane(NamedTuple):
    box: Box
    light: list[float]
    glass: tuple[float, float]  # See `Panes`.
    is_shop: bool


def _measures(street: Street, box: Box) -> tuple[float, float, float, tuple[int, int]]:
    """A box's width, height and height above the road, in metres, and the room that it belongs to."""
    v, u = box.top + box.height // 2, box.left + box.width // 2
    x, y, z = float(street.x[v, u]), float(street.y[v, u]), float(street.z[v, u])
    room = int((x + 0.3 * z) // _ROOM_M[0]), int(y // _ROOM_M[1])
    return box.width * z / street.camera.fx, box.height * z / street.camera.fy, y, room


def _windows(street: Street, green: F32, hour: Hour) -> Iterator[_Pane]:
    walls, seed = street.surfaces == classes.BUILDING, hour.drawn.seed
    shade = (np.sqrt(np.minimum(green, 1)) * np.float32(255)).astype(np.uint8) * walls
    # A closing fills each window with the wall around it, and an opening then drops ledges and cables.
    wall_shade = cv2.morphologyEx(shade, cv2.MORPH_CLOSE, np.ones((_WALL_CELLS, _WALL_CELLS), np.uint8))
    glass = walls & (shade < wall_shade * np.float32(_GLASS_OVER_WALL))
    glass = cv2.morphologyEx(glass.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 1), np.uint8)).view(np.bool_)
    for box in regions(glass, least_cells=4):
        width_m, height_m, y, room = _measures(street, box)
        fits = _WIDTH_M[0] < width_m < _WIDTH_M[1] and _HEIGHT_M[0] < height_m < _HEIGHT_M[1] and y > 0.8
        if not fits or box.area < _LEAST_FILL * box.width * box.height or not 0.35 < height_m / width_m < 6:
            continue
        is_shop = y < _SHOP_BELOW_M
        if not is_shop and hash_unit(seed + 5, room[0] // _ROOMS_IN_OFFICE, 0) < _OFFICE_SHARE:
            room = room[0] // _ROOMS_IN_OFFICE, room[1]  # Whole floors are lit alike.
        if hash_unit(seed, *room) >= hour.lit_window_share * (_SHOP_CHANCE_FACTOR if is_shop else 1):
            continue
        (dim, bright), chance = _SHOP_LUX if is_shop else _ROOM_LUX, hash_unit(seed + 1, *room)
        lux = (dim + (bright - dim) * chance * chance * chance) * (
            0.7 + 0.6 * hash_unit(seed, box.left, box.top)
        )
        colour = _ROOM_COLOURS[int(hash_unit(seed + 2, *room) * len(_ROOM_COLOURS))]
        wall = int(wall_shade[box.top + box.height // 2, box.left + box.width // 2]) / 255
        usual = quantile(green[box.window][glass[box.window]], 0.6) + 0.002
        light = [hour.per_lux * lux * channel for channel in TINTS[colour]]
        yield _Pane(box, light, (usual, max(0.7 * math.sqrt(usual) * wall, 1.6 * usual)), is_shop)


def _signs(street: Street, thumbnail: F32, hour: Hour) -> Iterator[_Pane]:
    """They shine in their own colours."""
    red, green, blue, seed = thumbnail[:, 0], thumbnail[:, 1], thumbnail[:, 2], hour.drawn.seed
    most, least = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    gaudy = (street.surfaces == classes.BUILDING) & (most > _GAUDY * least + np.float32(0.02))
    for box in regions(gaudy & ((red > green) | (blue > green)), least_cells=6):
        width_m, height_m, y, room = _measures(street, box)
        fits = (
            _SIGN_WIDTH_M[0] < width_m < _SIGN_WIDTH_M[1] and _SIGN_HEIGHT_M[0] < height_m < _SIGN_HEIGHT_M[1]
        )
        is_on = hash_unit(seed + 3, *room) < hour.lit_window_share * _SHOP_CHANCE_FACTOR
        if fits and is_on and _SIGN_ABOVE_M[0] < y < _SIGN_ABOVE_M[1]:
            lux = _SIGN_LUX[0] + (_SIGN_LUX[1] - _SIGN_LUX[0]) * hash_unit(seed + 4, *room)
            yield _Pane(box, [hour.per_lux * lux] * 3, (quantile(most[box.window], 0.6) + 0.002, 1.0), True)


def lit_windows(street: Street, thumbnail: F32, hour: Hour) -> Panes:
    """What is lit at this hour, by a `thumbnail` of the day's light. A later hour only puts some out."""
    panes = [*_windows(street, thumbnail[:, 1], hour), *_signs(street, thumbnail, hour)]
    windows = (street.pixels_of(pane.box) for pane in panes)
    boxes = [(columns.start, rows.start, columns.stop, rows.stop) for rows, columns in windows]
    margin = round(2 * street.scene.scale) * np.array([-1, -1, 1, 1])
    height, width = street.scene.shape
    return Panes(
        box=np.clip(np.array(boxes, np.int64).reshape(-1, 4) + margin, 0, (width, height, width, height)),
        light=np.array([pane.light for pane in panes], np.float32).reshape(-1, 3),
        glass=np.array([pane.glass for pane in panes], np.float32).reshape(-1, 2),
        is_shop=np.array([pane.is_shop for pane in panes], np.bool_),
        surfaces=street.scene.surfaces,
    )


def shop_lights(street: Street, panes: Panes) -> Sources:
    """The brightest shop windows, as lamps that shine out over the sidewalk."""
    scene, camera = street.scene, street.scene.camera
    left, top, right, bottom = panes.box[panes.is_shop].T
    u, v = (left + right) // 2, (top + bottom) // 2
    z = scene.depth[v, u].astype(np.float64)
    x, area_m2 = (u - camera.u0) * z / camera.fx, (right - left) * (bottom - top) * np.square(z / camera.fy)
    intensity = _SHOP_SPILL * np.minimum(area_m2, 6)[:, None] * panes.light[panes.is_shop]
    inwards, level = -np.sign(x), np.zeros_like(x)
    sources = Sources(
        place=np.stack([x + 0.5 * inwards, level + 2, z - 0.5], axis=1),
        intensity=intensity,
        axis=np.stack([0.6 * inwards, level - 0.62, level - 0.5], axis=1),
        lobe=np.tile((0.0, 0.7, 0.02), (len(x), 1)),
    )
    brightest = np.argsort(-intensity[:, 1] / z, kind="stable")[:_MOST_SHOP_LIGHTS]
    return Sources(*(values[brightest].astype(np.float32) for values in sources))


def with_window_glow(cores: Glows, panes: Panes) -> Glows:
    """These `cores`, and a faint one for each window, which is what the lens makes of its light."""
    corner, size = panes.box[:, :2], panes.box[:, 2:] - panes.box[:, :2]
    radius = np.clip(0.7 * np.sqrt(size[:, 0] * size[:, 1]), 1, _MOST_GLOW_PX)
    glows = corner + size / 2, _GLOW_SHARE * panes.light, radius
    return Glows(*(np.concatenate(pair).astype(np.float32) for pair in zip(cores, glows, strict=True)))
