"""The picture that an effect works on: it is read as light, changed, and recorded again.

Light is handed out as float32 (4, columns) for a row, or (rows, 4, columns) for a window. The first three
planes are red, green and blue before the sensor. The fourth, `GRAIN`, is the variance of the noise that the
photograph itself brings along: whoever multiplies the light by g multiplies it by g * g. Recording adds the
noise that is then missing, so light that comes back unchanged gives the very bytes that it was read from.

In a chain the film also keeps the light unrounded and unclipped, and the next effect goes on from that.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corruptions.core.arrays import F32, I64, U8
from corruptions.core.colour import luminance
from corruptions.core.jit import cached_helper, kernel
from corruptions.imaging.filters import U32, WithTaps, enlarge_row, with_taps
from corruptions.imaging.overlay import OPACITY
from corruptions.sensor.noise import TILE_PX, noise_tile, tile_shifts
from corruptions.sensor.response import STEPS_PER_WHITE, response
from corruptions.sensor.sensor import Sensor

GRAIN = 3
_STRONG_SATURATION = np.float32(0.5)  # In linear light.
_ONE, _ZERO, _HALF = np.float32(1), np.float32(0), np.float32(0.5)
_NEXT, _LAST = np.uint64(1), np.uint64(2)  # A pixel's other channels. Unsigned indices are faster.
_NOT_KEPT = np.zeros((0, 4, 0), np.float32)

Window = tuple[slice, slice]


@dataclass(frozen=True, kw_only=True, eq=False)
class Grade:
    """Another reading of a picture's bytes, and the `sensor` that then records it."""

    sensor: Sensor
    light_of_byte: F32  # (3, 256).
    greying: float = 0.0  # The share of its colour that a pale pixel loses. Strong colours keep theirs.
    highlight_greying: float = 0.0  # The share that a bright one loses, if that is more.


class _Reading(NamedTuple):
    """From pixels to light."""

    tables: F32  # The light of each byte or, beside unrounded light, what is added to that.
    greying: np.float32
    highlight_greying: np.float32
    variance_per_light: np.float32
    noise_floor: np.float32


class _Recording(NamedTuple):
    """From light to pixels."""

    black: F32  # In steps of the response.
    gain: F32  # Steps for each unit of light.
    variance_per_light: np.float32
    noise_floor: np.float32
    noise: F32
    shifts: I64
    response: U8


class Rows(NamedTuple):
    """A film as kernels take it, for `read_row` and `record_row`."""

    pixels: U8  # Each row is flat.
    source: F32  # The unrounded light that is read. If it is empty, the pixels are.
    unrounded: F32  # Where recorded light is kept, unless it is empty.
    reading: _Reading
    recording: _Recording


@cached_helper
def _light_of(pixels: U8, reading: _Reading, unrounded: F32, left: int, light: F32) -> None:
    """`pixels` are flat. `unrounded` is empty, or holds their planes from the column `left` on."""
    reds, greens, blues, grain = light[0], light[1], light[2], light[GRAIN]
    of_red, of_green, of_blue = reading.tables[0], reading.tables[1], reading.tables[2]
    for u in range(reds.size):
        i = np.uint64(3 * u)
        reds[u] = of_red[pixels[i]]
        greens[u] = of_green[pixels[i + _NEXT]]
        blues[u] = of_blue[pixels[i + _LAST]]
        grain[u] = 0
    for plane in range(len(unrounded)):
        kept, target = unrounded[plane, left:], light[plane]
        for u in range(target.size):
            target[u] += kept[u]
    pale, bright = reading.greying, reading.highlight_greying
    for u in range(reds.size if pale > 0 or bright > 0 else 0):
        red, green, blue = reds[u], greens[u], blues[u]
        grey = luminance(red, green, blue)
        most, least = max(max(red, green), blue), min(min(red, green), blue)
        strength = (most - least) / (abs(most) * _STRONG_SATURATION + np.float32(1e-6))
        share = max(max(pale * (_ONE - strength * strength), bright * min(grey + grey, _ONE)), _ZERO)
        reds[u] = red + share * (grey - red)
        greens[u] = green + share * (grey - green)
        blues[u] = blue + share * (grey - blue)
    per_light, floor = reading.variance_per_light, reading.noise_floor
    for u in range(0 if len(unrounded) else reds.size):
        grain[u] = per_light * (max(greens[u], _ZERO) + floor)


@cached_helper
def read_row(film: Rows, v: int, left: int, light: F32) -> None:
    """Fill `light`, (4, columns), with row `v` from the column `left` on."""
    unrounded = film.source[v] if len(film.source) else light[:0]
    _light_of(film.pixels[v, 3 * left :], film.reading, unrounded, left, light)


@cached_helper
def record_row(film: Rows, v: int, left: int, light: F32) -> None:
    """Record `light`, (4, columns), in row `v` from the column `left` on."""
    columns, sensor = light.shape[1], film.recording
    for plane in range(4 if len(film.unrounded) else 0):
        kept, source = film.unrounded[v, plane, left:], light[plane]
        for u in range(columns):
            kept[u] = source[u]
    deviation, steps = np.empty(columns, np.float32), np.empty((3, columns), np.uint16)
    greens, grain = light[1], light[GRAIN]
    per_light, floor = sensor.variance_per_light, sensor.noise_floor
    for u in range(columns):
        deviation[u] = np.sqrt(max(per_light * (max(greens[u], _ZERO) + floor) - grain[u], _ZERO))
    brightest, start = np.float32(sensor.response.size - 1), 0
    while start < columns:  # A strip of the noise's tile at a time.
        strip, offset = divmod(left + start, TILE_PX)
        count, noise = (
            min(TILE_PX - offset, columns - start),
            sensor.noise[(v + sensor.shifts[strip]) % TILE_PX],
        )
        for c in range(3):
            black, gain, pattern = sensor.black[c], sensor.gain[c], noise[c, offset:]
            channel, strength, target = light[c, start:], deviation[start:], steps[c, start:]
            for u in range(count):
                step = (channel[u] + strength[u] * pattern[u]) * gain + black
                target[u] = np.int32(min(step, brightest) if step > 0 else _ZERO)
        start += count
    row, table = film.pixels[v, 3 * left :], sensor.response
    reds, greens_, blues = steps[0], steps[1], steps[2]
    for u in range(columns):
        i = np.uint64(3 * u)
        row[i], row[i + _NEXT], row[i + _LAST] = table[reds[u]], table[greens_[u]], table[blues[u]]


@cached_helper
def veil_row(light: F32, over: F32) -> None:
    """Lay one row of an overlay over one of light."""
    opacity, grain = over[OPACITY], light[GRAIN]
    for c in range(3):
        channel, added = light[c], over[c]
        for u in range(channel.size):
            channel[u] = channel[u] * (_ONE - opacity[u]) + added[u]
    for u in range(grain.size):
        grain[u] *= (_ONE - opacity[u]) * (_ONE - opacity[u])


@kernel
def _read_window(film: Rows, top: int, left: int, light: F32) -> None:
    for v in range(len(light)):
        read_row(film, top + v, left, light[v])


@kernel
def _record_window(film: Rows, top: int, left: int, light: F32) -> None:
    for v in range(len(light)):
        record_row(film, top + v, left, light[v])


@kernel
def _overlaid(film: Rows, layer: WithTaps) -> None:
    columns = film.pixels.shape[1] // 3
    light, over = np.empty((4, columns), np.float32), np.empty((4, columns), np.float32)
    wide = np.empty((2, 4, columns), np.float32)
    for v in range(len(film.pixels)):
        read_row(film, v, 0, light)
        enlarge_row(layer, v, wide, over)
        veil_row(light, over)
        record_row(film, v, 0, light)


@kernel
def _shrunk(film: Rows, down: U32, across: U32, out: F32) -> None:
    """Each cell is the mean of two pixels: `down` and `across` hold the first's place, then the second's."""
    columns = out.shape[2]
    picks, light = np.empty(6 * columns, np.uint8), np.empty((4, 2 * columns), np.float32)
    unrounded = np.empty((4 if len(film.source) else 0, 2 * columns), np.float32)
    for v in range(len(out)):
        for side in range(2):
            row = film.pixels[down[2 * v + side]]
            for u in range(columns):
                i, j = np.uint64(3 * (side * columns + u)), np.uint64(3 * across[np.uint64(2 * u + side)])
                picks[i], picks[i + _NEXT], picks[i + _LAST] = row[j], row[j + _NEXT], row[j + _LAST]
            for plane in range(len(unrounded)):
                kept = film.source[down[2 * v + side], plane]
                for u in range(columns):
                    unrounded[plane, side * columns + u] = kept[across[2 * u + side]]
        _light_of(picks, film.reading, unrounded, 0, light)
        for c in range(3):
            for u in range(columns):
                out[v, c, u] = max(_HALF * (light[c, u] + light[c, np.uint32(columns + u)]), _ZERO)


class Film:
    """An effect's own copy of a picture, whose pixels are its `image`. `Scene.film` makes one."""

    def __init__(
        self,
        image: U8,
        sensor: Sensor,
        *,
        name: str = "",
        grade: Grade | None = None,
        unrounded: F32 | None = None,
        keep_unrounded: bool = False,
    ) -> None:
        """`name` chooses the pattern of the noise. Under a `grade`, record every pixel, and each once."""
        source = _NOT_KEPT if unrounded is None else unrounded
        if grade:
            kept = np.empty((len(image), 4, image.shape[1]), np.float32) if keep_unrounded else _NOT_KEPT
        else:  # Windows may be read again once they are recorded, and the rest may never be.
            grade = Grade(sensor=sensor, light_of_byte=sensor.light_of_byte)
            first = keep_unrounded and unrounded is None
            source = kept = Film(image, sensor).read(np.s_[:, :]) if first else source.copy()
        self.image, self.sensor, self._name = image.copy(), grade.sensor, name
        self.rows = self._rows(sensor, grade, source, kept)

    def _rows(self, before: Sensor, grade: Grade, source: F32, unrounded: F32) -> Rows:
        after = grade.sensor
        reading = _Reading(
            tables=grade.light_of_byte - before.light_of_byte if len(source) else grade.light_of_byte,
            greying=np.float32(grade.greying),
            highlight_greying=np.float32(grade.highlight_greying),
            variance_per_light=np.float32(before.variance_per_light),
            noise_floor=np.float32(before.noise_floor),
        )
        recording = _Recording(
            black=(np.array(after.black) * STEPS_PER_WHITE + 0.5).astype(np.float32),
            gain=(np.array(after.cast) * STEPS_PER_WHITE).astype(np.float32),
            variance_per_light=np.float32(after.variance_per_light),
            noise_floor=np.float32(after.noise_floor),
            noise=noise_tile(),
            shifts=tile_shifts(self._name, self.image.shape[1]),
            response=response(),
        )
        return Rows(self.image.reshape(len(self.image), -1), source, unrounded, reading, recording)

    @property
    def unrounded(self) -> F32 | None:
        """The light of the whole frame, if it is kept."""
        return self.rows.unrounded if len(self.rows.unrounded) else None

    def _bounds(self, window: Window) -> tuple[range, range]:
        return range(self.image.shape[0])[window[0]], range(self.image.shape[1])[window[1]]

    def read(self, window: Window) -> F32:
        """The light in a `window` of two slices, as (rows, 4, columns).

        The planes are red, green, blue, and the variance of the noise that the picture has already.
        """
        rows, columns = self._bounds(window)
        light = np.empty((len(rows), 4, len(columns)), np.float32)
        _read_window(self.rows, rows.start, columns.start, light)
        return light

    def record(self, window: Window, light: F32) -> None:
        """Record the `light` that `read` gave for this `window`, once it has been changed."""
        rows, columns = self._bounds(window)
        if light.shape != (len(rows), 4, len(columns)):
            raise ValueError(f"Light of the shape {light.shape} does not fit the window {window}")
        _record_window(self.rows, rows.start, columns.start, np.ascontiguousarray(light, np.float32))

    def overlay(self, layer: F32) -> None:
        """Record the whole frame beneath a layer of `imaging.overlay`, in one pass."""
        _overlaid(self.rows, with_taps(layer, self.image.shape))

    def thumbnail(self, grid: tuple[int, int]) -> F32:
        """The light on a `grid`, as (rows, 3, columns), each cell the mean of two pixels on its diagonal."""
        down, across = (
            ((2 * np.arange(2 * cells) + 1) * pixels // (4 * cells)).astype(np.uint32)
            for cells, pixels in zip(grid, self.image.shape, strict=False)
        )
        out = np.empty((grid[0], 3, grid[1]), np.float32)
        _shrunk(self.rows, down, across, out)
        return out
