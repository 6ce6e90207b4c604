"""The work at full size, a row at a time: relighting the picture, and exposing it.

Between the two, a row's fourth plane is `OWN`: the luminance that comes from the scene and its sky, without
lamps or veil. A chain carries it in the film's grain, which the effects between dim as they dim the scene.
"""

from typing import NamedTuple

import numpy as np

from corruptions.core.arrays import F32, I64, U8, Mask
from corruptions.core.classes import BUILDING
from corruptions.core.colour import LINEAR_OF_BYTE, luminance
from corruptions.core.jit import helper, kernel
from corruptions.effects.air.gloom import Paving, even_row
from corruptions.effects.air.night.photometry import Glows
from corruptions.effects.air.sky import sky_share
from corruptions.imaging.filters import WithTaps, enlarge_row
from corruptions.imaging.noise import hash_unit, value_noise
from corruptions.sensor.film import GRAIN, Rows, read_row, record_row

OWN = GRAIN
BLOCK_PX = 32  # Along a row, this many pixels share their motion.
CORE_REACH = 5  # A lamp's core ends at this many times its radius.
CLEAR = 16  # The `clarity` of a pixel whose own light is just at the mask's threshold.
_GRAIN_PER_LIGHT = np.float32(0.01)
_MOST_PAIRS, _PAIR_SPACING_PX = 5, 1.3
_PANE_EDGE_PX = 3
_CURTAIN_TINT = (0.2, -0.03, -0.35)
_ZERO, _ONE = np.float32(0), np.float32(1)


class Panes(NamedTuple):
    """Lit windows, one to a row."""

    box: I64  # Left, top, right, bottom.
    light: F32  # Red, green and blue.
    glass: F32  # The glass's usual green light by day, and that from which a pixel is frame or wall.
    is_shop: Mask
    surfaces: U8  # The whole frame's. What stands before a window stays dark.


class Lighting(NamedTuple):
    """All that turns the light of the day into that of the night."""

    paving: Paving
    gain: WithTaps  # For red, green and blue; and one over the light at which a surface's own levels off.
    sky_blue: WithTaps  # Those of `Sky`.
    sky_possible: WithTaps
    sky_rows: int  # No sky shows below these.
    sky: F32  # The night sky's light in each row.
    day_share: np.float32
    panes: Panes
    cores: Glows


class Exposure(NamedTuple):
    """What the lens and the sensor do."""

    glare: WithTaps
    motion: F32  # For each row and block, half the way that it moves across and down.
    reach: int  # The most rows that this is.
    balance: F32  # The part of the sensor's cast that the light already has.
    white: F32  # The light of each channel that is recorded as white.
    noise: (
        F32  # The variance for each unit of light, the floor, and the share of that in the picture already.
    )
    least_signal_to_noise: np.float32
    day_share: np.float32  # The threshold is that much lower, so that what was black by day fades in too.


@helper
def _room(seed: int, across: float, down: float) -> tuple[float, float]:
    """The light at a place in a window, from 0 to 1 either way, and 1 if a blind or a curtain is there."""
    if down < 1.5 * hash_unit(seed, 0, 0) - 0.8:
        return 0.3, 1.0
    if abs(across - 0.3 - 0.4 * hash_unit(seed, 1, 0)) > 0.12 + 0.6 * hash_unit(seed, 2, 0):
        return 0.1 + 0.45 * value_noise(seed, 11 * across, 0.6 * down), 1.0
    aside, below = across - hash_unit(seed, 3, 0), down - 0.5 * hash_unit(seed, 4, 0)
    bulb = 1 / (0.12 + 14 * aside * aside + 30 * below * below)
    furniture = min(
        max(5 * (1.0 - down - 0.55 * value_noise(seed + 1, 4 * across, 2 * down)) + 0.4, 0.12), 1.0
    )
    return (0.25 + 0.7 * value_noise(seed + 2, 3 * across, 4 * down) + bulb) * furniture, 0.0


@helper
def _light_panes(panes: Panes, v: int, day: F32, light: F32) -> None:
    """A shop shows its wares, much brighter. In a room what is as dark as glass shines, and frames do not."""
    for n in range(len(panes.box)):
        left, top, right, bottom = panes.box[n]
        if not top <= v < bottom:
            continue
        usual, frame, down = panes.glass[n, 0], panes.glass[n, 1], (v - top + 0.5) / (bottom - top)
        lit = min((v - top + 0.5) / _PANE_EDGE_PX, (bottom - v - 0.5) / _PANE_EDGE_PX, 1.0)
        lit *= 1.25 - 0.7 * down  # Rooms are lit from the ceiling.
        for u in range(left, right):
            if panes.surfaces[v, u] != BUILDING:
                continue
            green = max(day[1, u], _ZERO)
            shine = lit * min((u - left + 0.5) / _PANE_EDGE_PX, (right - u - 0.5) / _PANE_EDGE_PX, 1.0)
            over = green / frame
            if panes.is_shop[n]:
                shine /= 1 + 0.35 * over * over
                shine *= 0.3 + 1.4 * value_noise(left, 2.5 * (u - left) / (bottom - top), 2.5 * down)
                for c in range(3):
                    light[c, u] += shine * panes.light[n, c] * max(day[c, u], _ZERO) / (usual + 0.25 * green)
                continue
            room, curtain = _room(left + top, (u - left + 0.5) / (right - left), down)
            shine *= room * (0.7 + 0.3 * min(green / usual, 2.0)) / (1 + over * over * over)
            for c in range(3):
                light[c, u] += shine * panes.light[n, c] * (1 + curtain * _CURTAIN_TINT[c])


@helper
def _add_cores(cores: Glows, v: int, light: F32) -> None:
    """Each is an ellipse, wider than tall, whose proportions and slant go by its place."""
    for n in range(len(cores.place)):
        middle, radius = cores.place[n, 0], cores.radius[n]
        down = (np.float32(v) - cores.place[n, 1]) / radius
        if abs(down) >= CORE_REACH:
            continue
        column, row = int(middle), int(cores.place[n, 1])
        squash = np.float32(1.1 + 0.8 * hash_unit(1, column, row))
        slant = np.float32(0.6 * hash_unit(2, column, row) - 0.3)
        reach = 1.5 * CORE_REACH * radius
        for u in range(max(int(middle - reach), 0), min(int(middle + reach) + 1, light.shape[1])):
            across = (np.float32(u) - middle) / radius + slant * down
            away = across * across / squash + down * down * squash
            bell = _ONE / (_ONE + np.float32(4) * away * away)
            share = bell * max(_ONE - away * np.float32(1 / (CORE_REACH * CORE_REACH)), _ZERO)
            for c in range(3):
                light[c, u] += share * cores.light[n, c]


@helper
def _scratch(columns: int) -> tuple[F32, F32, F32]:
    return (
        np.empty((3, 4, columns), np.float32),
        np.empty((2, 4, columns), np.float32),
        np.empty((2, 2, 1, columns), np.float32),
    )


@helper
def _relit_row(film: Rows, v: int, night: Lighting, scratch: tuple[F32, F32, F32], light: F32) -> None:
    rows, wide, narrow = scratch
    day, gain, maps, columns = rows[0], rows[1], rows[2], light.shape[1]
    kept, sky = maps[2], maps[3]
    read_row(film, v, 0, day)
    even_row(night.paving, v, day)
    enlarge_row(night.gain, v, wide, gain)
    reds, greens, blues, softness = day[0], day[1], day[2], gain[3]
    for u in range(columns):
        brightest = max(max(reds[u], greens[u]), max(blues[u], _ZERO)) * softness[u]
        kept[u], sky[u] = _ONE / np.sqrt(_ONE + brightest * brightest), _ZERO
    if v < night.sky_rows:
        enlarge_row(night.sky_blue, v, narrow[0], maps[0:1])
        enlarge_row(night.sky_possible, v, narrow[1], maps[1:2])
        pixels, sky_blue, possible = film.pixels[v], maps[0], maps[1]
        for u in range(columns):
            sky[u] = LINEAR_OF_BYTE[pixels[np.uint64(3 * u + 2)]]
        for u in range(columns):
            ratio = sky[u] / sky_blue[u]
            share = sky_share(ratio)
            solid = _ONE - share
            kept[u] *= _ONE - possible[u] * (_ONE - solid * solid * solid)
            sky[u] = possible[u] * share * (np.float32(0.5) + np.float32(0.5) * min(ratio, np.float32(1.5)))
    for c in range(3):
        source, target, factor, rest = day[c], light[c], gain[c], night.day_share
        for u in range(columns):
            target[u] = max(source[u], _ZERO) * factor[u] * kept[u] + source[u] * rest
    _light_panes(night.panes, v, day, light)
    for c in range(3 if v < night.sky_rows else 0):
        target, glow = light[c], night.sky[v, c]
        for u in range(columns):
            target[u] += glow * sky[u]
    reds, greens, blues, own = light[0], light[1], light[2], light[OWN]
    for u in range(columns):
        own[u] = luminance(reds[u], greens[u], blues[u])
    _add_cores(night.cores, v, light)


@kernel
def relight(film: Rows, night: Lighting) -> None:
    """Record the street by night, for the next effect of a chain."""
    columns = film.pixels.shape[1] // 3
    light, scratch = np.empty((4, columns), np.float32), _scratch(columns)
    own = light[OWN]
    for v in range(len(film.pixels)):
        _relit_row(film, v, night, scratch, light)
        for u in range(columns):
            grain = max(own[u], _ZERO) * _GRAIN_PER_LIGHT
            own[u] = grain * grain
        record_row(film, v, 0, light)


@helper
def _resumed_row(film: Rows, v: int, light: F32) -> None:
    """A row that `relight` has recorded, as the effects since have left it."""
    read_row(film, v, 0, light)
    own = light[OWN]
    for u in range(own.size):
        own[u] = np.sqrt(max(own[u], _ZERO)) / _GRAIN_PER_LIGHT


@helper
def _smeared_row(ring: F32, v: int, rows: int, motion: F32, light: F32) -> None:
    """Row `v` as the mean along each block's path. `ring` holds the rows around it, each at its remainder."""
    columns, flat, out = light.shape[1], ring.reshape(-1), light.reshape(-1)
    middle = ring[v % len(ring)].reshape(-1)
    for i in range(out.size):
        out[i] = middle[i]
    for block in range(len(motion)):
        across, down, left = motion[block, 0], motion[block, 1], block * BLOCK_PX
        pairs = min(int(max(abs(across), abs(down)) / _PAIR_SPACING_PX + 0.5), _MOST_PAIRS)
        count = min(BLOCK_PX, columns - left)
        for pair in range(1, pairs + 1):
            share = pair / (pairs + 0.5)
            du, dv = int(np.rint(across * share)), int(np.rint(down * share))
            ahead = min(max(v + dv, 0), rows - 1) % len(ring) * out.size
            behind = min(max(v - dv, 0), rows - 1) % len(ring) * out.size
            ahead += min(max(left + du, 0), columns - count)
            behind += min(max(left - du, 0), columns - count)
            weight = np.float32(1 / (2 * pairs + 1)) if pair == pairs else _ONE
            for start in range(0, out.size, columns):
                a, b, to = np.uint64(ahead + start), np.uint64(behind + start), np.uint64(left + start)
                for i in range(np.uint64(count)):
                    out[to + i] = (out[to + i] + flat[a + i] + flat[b + i]) * weight


@helper
def _judge_row(light: F32, camera: Exposure, clarity: U8, whiteness: U8) -> None:
    """Weigh a row's own light against noise and glare, and make it ready to be recorded."""
    reds, greens, blues, own = light[0], light[1], light[2], light[OWN]
    per_light, floor, present = camera.noise[0], camera.noise[1], camera.noise[2]
    red, green, blue = _ONE / camera.balance[0], _ONE / camera.balance[1], _ONE / camera.balance[2]
    white_red, white_green, white_blue = camera.white[0], camera.white[1], camera.white[2]
    steps = np.float32(CLEAR) / camera.least_signal_to_noise
    head_start = np.float32(CLEAR) * camera.day_share + np.float32(0.5)
    for u in range(own.size):
        whiteness[u] = min(min(reds[u] - white_red, greens[u] - white_green), blues[u] - white_blue) >= own[u]
    for u in range(own.size):
        reds[u], greens[u], blues[u] = reds[u] * red, greens[u] * green, blues[u] * blue
    for u in range(own.size):
        variance = per_light * (max(greens[u], _ZERO) + floor)
        ratio = max(own[u], _ZERO) * steps / np.sqrt(variance + np.float32(1e-12))
        clarity[u], own[u] = np.int32(min(ratio + head_start, np.float32(255))), present * variance


@kernel
def expose(film: Rows, night: Lighting | None, camera: Exposure) -> tuple[U8, U8]:
    """Record the street through glare, motion and noise. Without `night`, `relight` has been at the film.

    Returns each pixel's own light in steps of `CLEAR` to the threshold, and 1 where added light is white.
    """
    rows, columns = len(film.pixels), film.pixels.shape[1] // 3
    clarity, whiteness = np.empty((rows, columns), np.uint8), np.empty((rows, columns), np.uint8)
    ring, scratch = np.empty((2 * camera.reach + 1, 4, columns), np.float32), _scratch(columns)
    light, wide = np.empty((4, columns), np.float32), np.empty((2, 4, columns), np.float32)
    for ahead in range(rows + camera.reach):
        if ahead < rows:
            if night is None:
                _resumed_row(film, ahead, ring[ahead % len(ring)])
            else:
                _relit_row(film, ahead, night, scratch, ring[ahead % len(ring)])
        v = ahead - camera.reach
        if v >= 0:
            _smeared_row(ring, v, rows, camera.motion[v], light)
            glare = scratch[0][0, :3]
            enlarge_row(camera.glare, v, wide, glare)
            for c in range(3):
                channel, added = light[c], glare[c]
                for u in range(columns):
                    channel[u] += added[u]
            _judge_row(light, camera, clarity[v], whiteness[v])
            record_row(film, v, 0, light)
    return clarity, whiteness
