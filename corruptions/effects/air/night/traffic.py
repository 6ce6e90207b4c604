"""The lamps of vehicles and traffic lights, placed by the labels and by what the picture shows of them."""

from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import I64, U8, Mask, bounding_box
from corruptions.core.ranks import quantile
from corruptions.core.seeding import Rng
from corruptions.effects.air.night.fixtures import lamp_at
from corruptions.effects.air.night.records import Colour, Lamp
from corruptions.effects.air.night.street import Box, Street, regions
from corruptions.imaging.filters import resize_nearest
from corruptions.scene.scene import Scene

_MOST_VEHICLES, _MOST_SIGNALS = 24, 16
_CAR_HEIGHT_M, _CAR_WIDTH_M, _LORRY_WIDTH_M = 1.5, 1.8, 2.4
_HEAD_LAMP_M, _TAIL_LAMP_M = 0.68, 0.88  # Above the road.
_LAMP_OFFSET = 0.36  # From the middle of a vehicle's face, over its width.
_OWN_LANE_M = 1.5  # Either side of the camera.
_SIDE_ON = 2.1  # A car that is this many times as wide as it is tall shows its side.
_LIT_REDNESS = 75
_BRAKING_CHANCE, _FACING_CHANCE, _KERBSIDE_DRIVING_CHANCE = 0.35, 0.6, 0.2


class Vehicle(NamedTuple):
    """A car, lorry, bus or tram on a street's grid. Its face is its front or its rear."""

    box: Box
    cells: Mask  # In the box.
    is_car: bool
    distance_m: float
    aside_m: float  # To the right of the camera.
    cells_per_m: float
    face_middle: float
    face_width: float
    is_side_on: bool
    is_driving: bool  # As far as its place tells.


_found: WeakKeyDictionary[Scene, list[Vehicle]] = WeakKeyDictionary()


def _peeled(own: Mask, box: Box, horizon_v: float) -> Iterator[tuple[Box, Mask]]:
    """A row of vehicles as single ones: each is a run of columns whose feet are about as near."""
    feet = np.where(own.any(axis=0), box.top + len(own) - own[::-1].argmax(axis=0) - horizon_v, -np.inf)
    while np.isfinite(foot := feet.max()):
        level = feet >= foot - max(0.45 * abs(foot), 2)
        start = end = int(feet.argmax())
        while start > 0 and level[start - 1]:
            start -= 1
        while end < len(feet) and level[end]:
            end += 1
        feet[start:end] = -np.inf
        left, top, width, height = bounding_box(own[:, start:end]) or (0, 0, 0, 0)
        part = own[top : top + height, start + left : start + left + width]
        yield Box(box.left + start + left, box.top + top, width, height, int(np.count_nonzero(part))), part


def _outlines(street: Street) -> list[tuple[Box, Mask]]:
    """Each vehicle's box and its cells in that, the largest first."""
    motors = (street.surfaces >= classes.CAR) & (street.surfaces <= classes.TRAIN)
    found: list[tuple[Box, Mask]] = []
    if street.scene.instances is None:
        for box in regions(motors, least_cells=6):
            found += _peeled(motors[box.window], box, street.camera.horizon_v)
    else:
        v, u = np.nonzero(motors)
        instances = resize_nearest(street.scene.instances, street.grid)
        numbers = instances[v, u]
        for number in np.unique(numbers):
            rows, columns = v[numbers == number], u[numbers == number]
            left, top = int(columns.min()), int(rows[0])
            box = Box(left, top, int(columns.max()) + 1 - left, int(rows[-1]) + 1 - top, rows.size)
            found.append((box, (instances[box.window] == number) & motors[box.window]))
    whole = [(box, own) for box, own in found if box.area >= 6 and box.width >= 0.55 * box.height]
    return sorted(whole, key=lambda pair: (-pair[0].area, pair[0]))[:_MOST_VEHICLES]


def _has_road_beyond(street: Street, box: Box, outwards: int) -> bool:
    """Whether road shows on the side of a vehicle away from the camera's lane. A parked one has none."""
    reach = max(min(box.height, box.width) // 3, 2)
    start = box.left + box.width if outwards > 0 else box.left - reach
    foot = box.top + box.height
    window = np.s_[foot - max(box.height // 5, 1) : foot, max(start, 0) : max(start + reach, 0)]
    beside = street.labels[window]
    return beside.shape[1] == reach and int(np.count_nonzero(beside == classes.ROAD)) > 0.6 * beside.size


def _vehicle(street: Street, box: Box, own: Mask) -> Vehicle:
    camera, z = street.camera, quantile(street.z[box.window][own], 0.2)
    is_car = quantile(street.surfaces[box.window][own], 0.5) == classes.CAR
    per_m = box.height / _CAR_HEIGHT_M if is_car else min(camera.fy / z, box.height / 2.2)
    middle = box.left + (box.width - 1) / 2
    x_m, outwards = (middle - camera.u0) / per_m, 1 if middle > camera.u0 else -1
    side_on = box.width > _SIDE_ON * box.height
    # A vehicle beside the camera's lane shows its flank towards the middle of the picture.
    face = box.width if side_on else min((_CAR_WIDTH_M if is_car else _LORRY_WIDTH_M) * per_m, box.width)
    return Vehicle(
        box=box,
        cells=own,
        is_car=is_car,
        distance_m=z,
        aside_m=x_m,
        cells_per_m=per_m,
        face_middle=middle + outwards * (box.width - face) / 2,
        face_width=face,
        is_side_on=side_on,
        is_driving=abs(x_m) < _OWN_LANE_M + 0.008 * z or _has_road_beyond(street, box, outwards),
    )


def vehicles_of(street: Street) -> list[Vehicle]:
    """The largest vehicles, and the largest of them first."""
    if street.scene not in _found:
        _found[street.scene] = [_vehicle(street, box, own) for box, own in _outlines(street)]
    return _found[street.scene]


def _redness(pixels: U8) -> I64:
    """By how many 8-bit steps red exceeds what a tail lamp's glass has of the other channels, or 0."""
    others = np.maximum(pixels[..., 1], pixels[..., 2]).astype(np.int64)
    return np.maximum(pixels[..., 0] - others * 5 // 4 - 4, 0)


def _red_glass(street: Street, box: Box, own: Mask) -> tuple[list[tuple[float, float]], bool]:
    """The cells of the tail lamps in a box, and whether both are on. A red car shows none."""
    pixels = street.scene.image[street.pixels_of(box)]
    step = max(len(pixels) // 48, 1)
    red = _redness(pixels[::step, ::step])
    red *= resize_nearest(own, red.shape)
    if np.count_nonzero(red) > 0.16 * red.size:
        return [], False
    red[: len(red) // 6] = red[len(red) * 3 // 4 :] = 0
    rows, columns = red.shape
    places = []
    for start, end in ((0, columns * 2 // 5), (columns * 3 // 5, columns)):
        half = red[:, start:end]
        if np.count_nonzero(half) >= max(0.003 * red.size, 2):
            v, u = np.nonzero(2 * half >= half.max())
            across, down = (start + quantile(u, 0.5) + 0.5) / columns, (quantile(v, 0.5) + 0.5) / rows
            places.append((box.left + across * box.width - 0.5, box.top + down * box.height - 0.5))
    return places, len(places) == 2 and red.max() > _LIT_REDNESS


def _lamps_of(street: Street, vehicle: Vehicle, rng: Rng) -> Iterator[Lamp]:
    box, own, z, face = vehicle.box, vehicle.cells, vehicle.distance_m, vehicle.face_width
    far_and_lucky = z > 35 and rng.chance(_KERBSIDE_DRIVING_CHANCE * (2 if vehicle.aside_m < 0 else 1))
    (glass, is_braking), foot = _red_glass(street, box, own), box.top + box.height - 0.5
    if not (vehicle.is_driving or is_braking or far_and_lucky):
        return
    oncoming = not glass and vehicle.aside_m < -_OWN_LANE_M and not vehicle.is_side_on
    height = foot - (_HEAD_LAMP_M if oncoming else _TAIL_LAMP_M) * vehicle.cells_per_m
    places = [(vehicle.face_middle + side * _LAMP_OFFSET * face, height) for side in (-1, 1)]
    if vehicle.is_side_on or len(glass) == 2:
        places = glass
    elif glass:
        (u, v), apart = glass[0], 2 * _LAMP_OFFSET * face
        places = [(u, v), (u + apart if u < box.left + box.width / 2 else u - apart, v)]
    colour: Colour = rng.choice(("xenon", "led", "warm")) if oncoming else "red"
    strength = rng.uniform(0.6, 1.3) * (
        2.2 if not oncoming and (is_braking or rng.chance(_BRAKING_CHANCE)) else 1
    )
    for u, v in places:
        row, column = round(v) - box.top, round(u) - box.left
        if 0 <= row < box.height and 0 <= column < box.width and own[row, column]:
            near = min(z, float(street.z[box.window][row, column]))
            yield lamp_at(street, "head" if oncoming else "tail", colour, u, v, near, strength)


def vehicle_lamps(street: Street, vehicles: list[Vehicle], rng: Rng) -> list[Lamp]:
    """Head lamps of oncoming `vehicles` and tail lamps of the others. Parked ones stay dark."""
    return [lamp for vehicle in vehicles for lamp in _lamps_of(street, vehicle, rng.fork(*vehicle.box))]


def _signal(street: Street, box: Box, rng: Rng) -> tuple[Colour, float, float] | None:
    """The colour that a traffic light shows, and where, as shares of its box. None if it faces away."""
    pixels = street.scene.image[street.pixels_of(box)].astype(np.int64)
    red, green, blue = np.moveaxis(pixels, 2, 0)
    warm, cool = red - np.maximum(blue, green // 2), np.minimum(green, 2 * blue) - red
    glow = np.maximum(warm - 15, cool) * (np.maximum(red, green) > 110)
    if glow.max() > 45:
        v, u = (int(quantile(where, 0.5)) for where in np.nonzero(4 * glow >= 3 * glow.max()))
        across, down = (u + 0.5) / glow.shape[1], (v + 0.5) / glow.shape[0]
        colour: Colour = "green" if cool[v, u] > warm[v, u] else "amber" if 0.4 < down < 0.6 else "red"
        return colour, across, down
    if box.height < 1.3 * box.width or not rng.chance(_FACING_CHANCE):
        return None
    return ("red", 0.5, 0.2) if rng.chance(0.55) else ("green", 0.5, 0.8)


def signal_lamps(street: Street, rng: Rng) -> list[Lamp]:
    """A traffic light keeps the colour that the picture shows. Of the others, some face the camera."""
    lights, lamps = street.surfaces == classes.TRAFFIC_LIGHT, []
    for box in sorted(regions(lights, least_cells=2), key=lambda box: -box.area)[:_MOST_SIGNALS]:
        if signal := _signal(street, box, rng.fork(*box)):
            colour, across, down = signal
            u, v = box.left + across * box.width - 0.5, box.top + down * box.height - 0.5
            z = quantile(street.z[box.window][lights[box.window]], 0.2)
            # The lens is a third of the housing's height, however wrong the distance is.
            size = min(box.height * z / street.camera.fy, 1.2)
            lamps.append(lamp_at(street, "signal", colour, u, v, z, size * size))
    return lamps
