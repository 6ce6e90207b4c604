"""Cars and bicycles, pointing along z with their middles at the origin."""

from typing import NamedTuple

import numpy as np

from corruptions.core.arrays import F64
from corruptions.core.classes import BICYCLE, CAR
from corruptions.core.exact import PI
from corruptions.core.seeding import Rng
from corruptions.demo.finishes import grey, paint, polished
from corruptions.demo.lettering import lettering
from corruptions.render.groups import Group, join, labelled, mirrored, placed
from corruptions.render.materials import Material
from corruptions.render.mesh import Part
from corruptions.render.shapes import box, circle, disc, ellipsoid, panel, patch, polygon, sheet, tube, xyz


class _Shape(NamedTuple):
    length: float
    width: float
    waist: float  # The height of the windows' lower edge.
    height: float
    boot: float  # From the tail to the rear window's foot.
    rear_rake: float  # How far the rear window leans.
    bonnet: float
    front_rake: float


_SHAPES = (
    _Shape(4.1, 1.76, 0.98, 1.46, 0.1, 0.42, 0.95, 0.8),  # Hatchback
    _Shape(4.6, 1.8, 0.98, 1.43, 0.5, 0.65, 1.15, 0.8),  # Saloon
    _Shape(4.6, 1.8, 0.97, 1.47, 0.08, 0.4, 1.1, 0.8),  # Estate
    _Shape(4.4, 1.86, 1.12, 1.66, 0.08, 0.35, 1.05, 0.7),  # Off-roader
    _Shape(3.6, 1.64, 0.96, 1.48, 0.07, 0.28, 0.7, 0.7),  # Small car
    _Shape(4.9, 1.92, 1.2, 1.95, 0.04, 0.12, 0.75, 0.75),  # Van
)
_COLOURS = (
    (0.72, 0.72, 0.7),
    (0.36, 0.38, 0.4),
    (0.3, 0.31, 0.32),
    (0.008, 0.008, 0.01),
    (0.05, 0.055, 0.065),
    (0.012, 0.035, 0.14),
    (0.22, 0.012, 0.014),
    (0.07, 0.17, 0.3),
    (0.02, 0.07, 0.05),
    (0.62, 0.55, 0.36),
)
_GLASS = polished((0.008, 0.012, 0.013), gloss=2.0)
_RUBBER = paint(grey(0.016))
_ALLOY = paint(grey(0.36))
_TAIL_LAMP = polished((0.24, 0.006, 0.005), gloss=1.1, glow=0.08)
_HEAD_LAMP = polished((0.3, 0.32, 0.34), gloss=6.7, glow=0.15)

# Half of the body's outline from above, from the middle of the tail to the middle of the nose.
# An end's points are (share of the half-width, share of the corner's length).
_END = np.array(
    [(0, 0), (0.3, 0.02), (0.52, 0.08), (0.7, 0.17), (0.84, 0.32), (0.93, 0.55), (0.98, 0.8), (1, 1)]
)
_FLANK = np.array([0.14, 0.17, 0.178, 0.44, 0.485, 0.493, 0.7, 0.86, 0.868])
_CELLS = 2 * len(_END) + len(_FLANK) - 1


def _outline(y: float, tail: float, nose: float, half_width: float, corner: float, rake: float) -> F64:
    """A closed ring round the body, whose nose lies `rake` lower than its tail."""
    flank = tail + corner + (nose - tail - 2 * corner) * _FLANK
    x = half_width * np.concatenate([_END[:, 0], np.ones(len(_FLANK)), _END[::-1, 0]])
    z = np.concatenate([tail + corner * _END[:, 1], flank, nose - corner * _END[::-1, 1]])
    forward = np.maximum(z / nose, 0.0)
    half = np.stack([x, y - rake * forward * forward * forward, z], axis=1)
    return np.concatenate([half, half[-2::-1] * (-1, 1, 1)])


def _body(shape: _Shape, lacquer: Material) -> Group:
    end, half, waist, roof = shape.length / 2, shape.width / 2, shape.waist, shape.height
    cabin = (shape.boot - end, end - shape.bonnet)
    top = (cabin[0] + shape.rear_rake, cabin[1] - shape.front_rake)
    rings = [
        _outline(0.19, 0.3 - end, end - 0.3, half - 0.2, 0.4, 0),
        _outline(0.2, 0.12 - end, end - 0.08, half - 0.04, 0.45, 0),
        _outline(0.34, 0.03 - end, end - 0.02, half - 0.012, 0.45, 0),
        _outline(0.48, -end, end, half, 0.45, 0.02),
        _outline(0.6, -end, end, half, 0.45, 0.06),
        _outline(0.63, 0.04 - end, end - 0.02, half - 0.004, 0.45, 0.07),
        _outline(waist - 0.23, 0.04 - end, end - 0.04, half, 0.45, 0.13),
        _outline(waist - 0.09, 0.05 - end, end - 0.12, half - 0.015, 0.45, 0.16),
        _outline(waist - 0.02, 0.08 - end, end - 0.28, half - 0.045, 0.45, 0.14),
        _outline(waist + 0.03, cabin[0], cabin[1], half - 0.08, 0.34, 0),
        _outline(
            0.5 * (waist + roof),
            0.55 * cabin[0] + 0.45 * top[0],
            0.55 * cabin[1] + 0.45 * top[1],
            half - 0.135,
            0.3,
            0,
        ),
        _outline(roof - 0.09, top[0], top[1], half - 0.22, 0.26, 0.02),
        _outline(roof - 0.035, top[0] + 0.06, top[1] - 0.14, half - 0.28, 0.26, 0.02),
        _outline(roof, top[0] + 0.4, top[1] - 0.45, half - 0.5, 0.2, 0),
        _outline(roof + 0.005, top[0] + 0.6, top[1] - 0.6, 0.0, 0.1, 0),
    ]
    shell, cells = sheet(np.stack(rings), lacquer, closed=True), np.full((len(rings) - 1, _CELLS), lacquer)
    # Bands are counted from the ground, and cells from the tail.
    for bands, around, material in (
        (slice(0, 2), slice(None), _RUBBER),
        (slice(2, 9), [9, 12, 15], _RUBBER),
        (slice(4, 5), slice(0, 7), _RUBBER),
        (slice(6, 7), slice(2, 7), _TAIL_LAMP),
        (slice(6, 7), slice(_CELLS - 6, _CELLS - 2), _HEAD_LAMP),
        (slice(5, 7), slice(_CELLS - 2, None), _RUBBER),
        (slice(2, 3), slice(_CELLS - 3, None), _RUBBER),
        (slice(9, 11), [0, 1, 2, 3, 7, 10, 13, 14, 15, 16, *range(_CELLS - 5, _CELLS)], _GLASS),
        (slice(9, 11), [8, 9, 11, 12], _RUBBER),
    ):
        cells[bands, around] = material
    faces = np.hstack([cells, cells[:, ::-1]]).repeat(2).tolist()
    return [
        shell.only([face is one for face in faces], one)
        for one in (lacquer, _RUBBER, _GLASS, _TAIL_LAMP, _HEAD_LAMP)
    ]


def _wheel(radius: float) -> Group:
    """A wheel about the z axis, with its outer face at z = 0 and its arch behind it."""
    x, y = circle(20)
    profile = ((0.66, 0.0), (0.8, -0.015), (0.95, 0.0), (1.0, 0.035), (1.0, 0.2), (0.0, 0.21))
    tyre = np.stack([xyz(radius * r * x, radius * r * y, z) for r, z in profile])
    rim = 0.6 * radius
    gaps = [
        polygon(
            [
                (0.3 * rim * x[i], 0.3 * rim * y[i], -0.004),
                *((rim * x[j], rim * y[j], -0.004) for j in (i - 1, i, i + 1)),
            ],
            _RUBBER,
        )
        for i in range(1, 20, 4)
    ]
    reach = radius + 0.06
    arch = [(reach * x[i], reach * y[i], 0.012) for i in (*range(14, 20), *range(7))]
    return join(
        sheet(tyre, paint(grey(0.028)), closed=True),
        disc(0.68 * radius, 0, _ALLOY),
        *gaps,
        polygon(arch, paint(grey(0.004))),
    )


def car(rng: Rng) -> Group:
    shape, lacquer = rng.choice(_SHAPES), polished(rng.choice(_COLOURS), gloss=1.3)
    end, half, radius = shape.length / 2, shape.width / 2, 0.32 * shape.waist + 0.01
    wheel = placed(_wheel(radius), half + 0.016, radius, yaw=-PI / 2)
    right = join(
        placed(wheel, z=0.82 - end),
        placed(wheel, z=end - 0.85),
        ellipsoid((half + 0.05, shape.waist + 0.08, end - shape.bonnet - 0.45), (0.11, 0.065, 0.05), lacquer),
        *(
            box((half - 0.01, half + 0.015), (shape.waist - 0.16, shape.waist - 0.13), (z, z + 0.17), _ALLOY)
            for z in (-0.95, 0.05)
        ),
    )
    number = "".join(map(rng.choice, ("BFHKM", " ", "AEKT", "357", "0357", "0357")))
    plate = join(
        box((-0.26, 0.26), (-0.056, 0.056), (0, 0.05), paint(grey(0.75))),
        panel((-0.26, -0.22), (-0.056, 0.056), -0.002, paint((0.02, 0.08, 0.4))),
        placed(lettering(number, 0, -0.002, 0.075, _RUBBER, 1.15), 0.02),
    )
    plates = [placed(plate, 0, shape.waist - 0.25, 0.02 - end), placed(plate, 0, 0.45, end + 0.015, yaw=PI)]
    slats = [
        box((-0.42, 0.42), (y, y + 0.012), (end - 0.2, end - 0.035), _ALLOY)
        for y in np.arange(0.62, shape.waist - 0.27, 0.05).tolist()
    ]
    floor = patch((0.05 - half, half - 0.05), 0.21, (0.3 - end, end - 0.3), _RUBBER)
    return labelled(CAR, [_body(shape, lacquer), floor, right, mirrored(right), *plates, *slats])


def bicycle(rng: Rng) -> Group:
    across, up = circle(16)
    frame = paint(rng.choice(_COLOURS))
    rear, crank, saddle = (0, 0.34, -0.53), (0, 0.29, -0.1), (0, 0.92, -0.27)
    head, front = (0, 0.92, 0.36), (0, 0.34, 0.55)
    bars = ((rear, crank), (rear, saddle), (crank, saddle), (crank, head), (saddle, head), (head, front))
    return labelled(
        BICYCLE,
        [
            *(tube(xyz(0.0, y + 0.32 * up, z + 0.32 * across), 0.025, _RUBBER) for _, y, z in (rear, front)),
            *(tube(bar, 0.02, frame) for bar in bars),
            tube([(-0.28, 1.03, 0.25), (0, 0.98, 0.35), (0.28, 1.03, 0.25)], 0.018, _ALLOY, side=(0, 1, 0)),
            ellipsoid((0, 0.96, -0.28), (0.08, 0.035, 0.14), _RUBBER),
        ],
    )


def own_bonnet() -> Part:
    """The front of the car that carries the camera."""
    return ellipsoid((-0.03, 0.59, 1.2), (1.5, 0.3, 0.85), polished((0.02, 0.024, 0.03), gloss=0.4), sides=96)
