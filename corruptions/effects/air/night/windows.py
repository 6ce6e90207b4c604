"""Lit windows. By day a window is a dark, upright patch of about its size in a wall."""

import math

import cv2
import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32
from corruptions.core.ranks import quantile
from corruptions.effects.air.night.hour import Hour
from corruptions.effects.air.night.passes import Panes
from corruptions.effects.air.night.photometry import Glows
from corruptions.effects.air.night.records import TINTS, Colour
from corruptions.effects.air.night.street import Street, regions
from corruptions.imaging.noise import hash_unit

_ROOM_COLOURS: tuple[Colour, ...] = ("warm", "warm", "warm", "led", "led", "xenon")
_GLASS_OVER_WALL = 0.55  # In the root of the light.
_WIDTH_M, _HEIGHT_M = (0.2, 5.0), (0.55, 4.0)
_LEAST_FILL = 0.6  # Of a window's box.
_ROOM_M = (3.0, 2.8)  # Panes within a cell this wide and tall are lit together.
_SHOP_BELOW_M, _SHOP_CHANCE_FACTOR = 3.2, 2.5
_ROOM_LUX, _SHOP_LUX = (2.0, 24.0), (6.0, 30.0)  # A pane is as bright as a white wall under this light.
_WALL_CELLS = 19
_GLOW_SHARE, _MOST_GLOW_PX = 0.05, 30


def lit_windows(street: Street, green: F32, hour: Hour) -> Panes:
    """The windows in a map of the day's light that are lit at this hour. A later one only puts some out."""
    walls = street.surfaces == classes.BUILDING
    shade = (np.sqrt(np.minimum(green, 1)) * np.float32(255)).astype(np.uint8) * walls
    # A closing fills each window with the wall around it, and an opening then drops ledges and cables.
    wall_shade = cv2.morphologyEx(shade, cv2.MORPH_CLOSE, np.ones((_WALL_CELLS, _WALL_CELLS), np.uint8))
    glass = walls & (shade < wall_shade * np.float32(_GLASS_OVER_WALL))
    glass = cv2.morphologyEx(glass.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 1), np.uint8)).view(np.bool_)
    seed, camera = hour.drawn.seed, street.camera
    boxes, lights, levels, shops = [], [], [], []
    for box in regions(glass, least_cells=4):
        v, u = box.top + box.height // 2, box.left + box.width // 2
        z, y = float(street.z[v, u]), float(street.y[v, u])
        width_m, height_m = box.width * z / camera.fx, box.height * z / camera.fy
        fits = _WIDTH_M[0] < width_m < _WIDTH_M[1] and _HEIGHT_M[0] < height_m < _HEIGHT_M[1]
        if not fits or box.area < _LEAST_FILL * box.width * box.height or not 0.35 < height_m / width_m < 5:
            continue
        room = int((float(street.x[v, u]) + 0.3 * z) // _ROOM_M[0]), int(y // _ROOM_M[1])
        is_shop = y < _SHOP_BELOW_M
        if y < 0.8 or hash_unit(seed, *room) >= hour.lit_window_share * (
            _SHOP_CHANCE_FACTOR if is_shop else 1
        ):
            continue
        (dim, bright), chance = _SHOP_LUX if is_shop else _ROOM_LUX, hash_unit(seed + 1, *room)
        lux = (dim + (bright - dim) * chance * chance) * (0.7 + 0.6 * hash_unit(seed, u, v))
        colour = _ROOM_COLOURS[int(hash_unit(seed + 2, *room) * len(_ROOM_COLOURS))]
        wall = int(wall_shade[v, u]) / 255
        usual = quantile(green[box.window][glass[box.window]], 0.6) + 0.002
        rows, columns = street.pixels_of(box)
        boxes.append((columns.start, rows.start, columns.stop, rows.stop))
        lights.append([hour.per_lux * lux * channel for channel in TINTS[colour]])
        levels.append((usual, max(0.7 * math.sqrt(usual) * wall, 1.6 * usual)))
        shops.append(is_shop)
    margin = round(2 * street.scene.scale) * np.array([-1, -1, 1, 1])
    height, width = street.scene.shape
    return Panes(
        box=np.clip(np.array(boxes, np.int64).reshape(-1, 4) + margin, 0, (width, height, width, height)),
        light=np.array(lights, np.float32).reshape(-1, 3),
        glass=np.array(levels, np.float32).reshape(-1, 2),
        is_shop=np.array(shops, np.bool_),
        surfaces=street.scene.surfaces,
    )


def with_window_glow(cores: Glows, panes: Panes) -> Glows:
    """These `cores`, and a faint one for each window, which is what the lens makes of its light."""
    corner, size = panes.box[:, :2], panes.box[:, 2:] - panes.box[:, :2]
    radius = np.clip(0.7 * np.sqrt(size[:, 0] * size[:, 1]), 1, _MOST_GLOW_PX)
    glows = corner + size / 2, _GLOW_SHARE * panes.light, radius
    return Glows(*(np.concatenate(pair).astype(np.float32) for pair in zip(cores, glows, strict=True)))
