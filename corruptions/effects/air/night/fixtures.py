"""Where a street's own lamps are: on its tall poles, in a row along its road, and on its walls."""

from collections.abc import Iterator

import numpy as np

from corruptions.core import classes
from corruptions.core.ranks import quantile
from corruptions.core.seeding import Rng, rounded
from corruptions.effects.air.night.records import Colour, Kind, Lamp
from corruptions.effects.air.night.street import Street, regions

_ROW_FROM_M, _ROW_TO_M = -20.0, 260.0
_WIDE_ROAD_M = 11.0  # A wider one has a row on either side.
_MOST_OFFSET_M = 9.0
_LAMP_POST_M = (5.0, 14.0)  # A lower pole bears a sign.
_STRENGTHS = 0.4, 2.1  # Lamps age, and differ in their make.
_ODD_LAMP_CHANCE = 0.25  # That a lamp has been replaced by one of another kind.
_WALL_LAMPS, _FAR_LAMPS = 7, 22
_FAR_M = 55.0
_WALL_COLOURS: tuple[Colour, ...] = ("warm", "warm", "led", "xenon", "sodium", "mercury", "led")


def lamp_at(
    street: Street,
    kind: Kind,
    colour: Colour,
    u: float,
    v: float,
    z_m: float,
    strength: float,
    rank: float = 0,
) -> Lamp:
    """The lamp at a cell of the grid."""
    u, v = street.to_pixels(u, v)
    return Lamp(
        kind=kind,
        colour=colour,
        u=round(float(u), 1),
        v=round(float(v), 1),
        distance_m=round(float(z_m), 2),
        strength=rounded(strength),
        rank=rank,
    )


def _course(street: Street) -> tuple[float, float, float]:
    """The road's left and right edges beside the car, in metres, and its veer to the right per metre."""
    road = street.surfaces == classes.ROAD
    x, z = street.x[road], street.z[road]
    if not x.size or street.scene.labels.min() == classes.VOID:
        return -5.0, 3.0, 0.0
    far = z >= quantile(z, 0.985)
    veer = min(max(quantile(x[far] / z[far], 0.5), -0.3), 0.3)
    beside = (x - np.float32(veer) * z)[z > 12]
    left, right = quantile(beside, 0.04, -5.0), quantile(beside, 0.96, 3.0)
    return min(max(left, -_MOST_OFFSET_M), -2.0), max(min(right, _MOST_OFFSET_M), 2.0), veer


def _post_tops(street: Street) -> Iterator[tuple[float, float, float]]:
    """The cell and distance of the top of each pole that is tall enough for a lamp, and ends in the frame."""
    poles = street.surfaces == classes.POLE
    for box in regions(poles, least_cells=8):
        own = poles[box.window]
        u, z = box.left + int(own[0].argmax()), quantile(street.z[box.window][own], 0.5)
        height_m = street.camera.height_m + (street.camera.horizon_v - box.top) * z / street.camera.fy
        tall = _LAMP_POST_M[0] < height_m < _LAMP_POST_M[1] and box.height * z / street.camera.fy > 2.5
        if tall and box.top > len(poles) // 50:
            yield u, box.top, min(z, float(street.z[box.top, u]))


def street_lamps(street: Street, colour: Colour, height_m: float, spacing_m: float, rng: Rng) -> list[Lamp]:
    """Lamps on the posts that show, and in rows over the road wherever no post is near."""
    camera, (left, right, veer) = street.camera, _course(street)
    others: tuple[Colour, ...] = (
        ("led", "warm", "mercury") if colour == "sodium" else ("warm", "sodium", "mercury")
    )
    places = list(_post_tops(street))[:12]
    posts = [((u - camera.u0) * z / camera.fx, z) for u, _, z in places]
    wide = right - left > _WIDE_ROAD_M
    offsets = (0.8 * left, 0.8 * right) if wide else (left + (right - left) * rng.uniform(0.1, 0.9),)
    first = _ROW_FROM_M + spacing_m * rng.random()
    step = spacing_m * (0.75 if wide else 1.0)
    for number in range(int((_ROW_TO_M - first) / step)):
        z = first + step * (number + rng.uniform(-0.25, 0.25))
        z = z if abs(z) > 1 else 1.0
        x = offsets[number % len(offsets)] + veer * z + rng.uniform(-1.3, 1.3)
        if all(abs(z - post_z) > step / 2 or abs(x - post_x) > 7 for post_x, post_z in posts):
            places.append((*camera.project(x, height_m + rng.uniform(-0.8, 0.8), z), z))
    lamps = []
    for u, v, z in places:
        tint = rng.choice(others) if z > 25 and rng.chance(_ODD_LAMP_CHANCE) else colour
        lamps.append(lamp_at(street, "street", tint, u, v, z, rng.log_uniform(*_STRENGTHS)))
    return lamps


def wall_lamps(street: Street, colour: Colour, rng: Rng) -> list[Lamp]:
    """The small lamps of doors and shop fronts, and those of other streets that show in the distance."""
    surfaces, y, z = street.surfaces[::2, ::2], street.y[::2, ::2], street.z[::2, ::2]
    walls = surfaces == classes.BUILDING
    near = walls & (y > 2.4) & (y < 4.0) & (z > 22) & (z < _FAR_M)
    far = (walls | (surfaces == classes.VEGETATION)) & (y > 1.5) & (y < 2.5 + z / 30) & (z >= _FAR_M)
    lamps = []
    for where, most, cells_each in ((near, _WALL_LAMPS, 250), (far, _FAR_LAMPS, 20)):
        cells = np.argwhere(where)
        for _ in range(min(most, len(cells) // cells_each)):
            v, u = cells[rng.integer(0, len(cells) - 1)]
            tint = rng.choice((*_WALL_COLOURS, colour, colour))
            strength, rank = rng.log_uniform(0.15, 2.5), rng.uniform(0, 0.4)
            lamps.append(lamp_at(street, "wall", tint, 2 * u, 2 * v, 0.96 * float(z[v, u]), strength, rank))
    return lamps
