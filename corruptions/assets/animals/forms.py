"""The one shape that both flesh and markings are made of: a tapered rod with round ends, squashed at will.

Points are (forward, up, side) in centimetres. Tables describe one side of an animal, which is mirrored.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from corruptions.core.arrays import F32, F64
from corruptions.core.jit import helper
from corruptions.render.mesh import Vector, cos_sin
from corruptions.render.shapes import cross, lengths, unit

FORWARD, UP, SIDE = range(3)

# Columns of packed forms. LOW and HIGH are the corners of a box round the form and its margin.
AXES, LENGTH, RADII, SQUASH, BLEND, LOW, HIGH, COLUMNS = 3, 12, 13, 15, 18, 19, 22, 25

# Kernels take this many neighbouring points at a time, and skip the forms that are far from all of them.
CHUNK = 64


@dataclass(frozen=True)
class Form:
    """Flesh that melts into what came before it, paint, or both."""

    start: Vector
    end: Vector
    radii: tuple[float, float]
    stretch: Vector = (1.0, 1.0, 1.0)  # Along the rod, across it, and towards `side`.
    side: Vector = (0.0, 0.0, 1.0)
    blend: float | None = None  # How far flesh melts. Less than zero carves, and None only paints.
    bone: str = ""  # What moves it, if not the torso or the head whose table it is in.
    flow: Vector = (-1.0, -0.5, 0.0)  # The way that its hair lies.
    soft: float = 0.3  # Half the width of the paint's edge.
    paint: dict[str, Any] = field(default_factory=dict)  # By the names in `coat.CHANNELS`.
    stuck: bool = False  # It is moved onto the nearest skin, so a table need only say roughly where.
    shift: Vector = (0.0, 0.0, 0.0)  # And then by this.

    def placed(self, origin: Vector, scale: float) -> "Form":
        """This form of a head's table, on a head of that place and size."""
        start, end = (_sum(origin, point, scale) for point in (self.start, self.end))
        return replace(
            self,
            start=start,
            end=end,
            radii=(self.radii[0] * scale, self.radii[1] * scale),
            blend=self.blend and self.blend * scale,
            soft=self.soft * scale,
            bone=self.bone or "head",
            shift=_sum((0, 0, 0), self.shift, scale),
        )


def _sum(a: Vector, b: Vector, times: float) -> Vector:
    return a[0] + b[0] * times, a[1] + b[1] * times, a[2] + b[2] * times


def rotation(yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> F64:
    """Rows of forward, up and side, turned by degrees: nose to the side, nose up, and top to the side."""
    (cy, sy), (cp, sp), (cr, sr) = (cos_sin(angle * (math.pi / 180)) for angle in (yaw, pitch, roll))
    up, side = (-sp * cy, cp, -sp * sy), (-sy, 0.0, cy)
    return np.array([(cp * cy, sp, cp * sy), _mix(up, cr, side, sr), _mix(side, cr, up, -sr)])


def _mix(a: Vector, of_a: float, b: Vector, of_b: float) -> list[float]:
    return [x * of_a + y * of_b for x, y in zip(a, b, strict=True)]


def combined(weights: F64, rows: F64) -> F64:
    """The product of (..., 3) and (..., 3, 3), which `matmul` would round differently on each CPU."""
    return sum(weights[..., i, None] * rows[..., i, :] for i in range(3))  # type: ignore[return-value]


def frame(along: F64, side: F64) -> F64:
    """Three unit rows: along, across, and as near to `side` as can be."""
    along = unit(along)
    across = unit(cross(side, along))
    return np.stack([along, across, cross(along, across)], axis=-2)


def _form(start: Vector, end: Vector, radii: tuple[float, float], **options: Any) -> Form:
    paint = {name: options.pop(name) for name in list(options) if name not in Form.__dataclass_fields__}
    return Form(start, end, radii, paint=paint, **options)


def ball(
    centre: Vector, radii: float | Vector, blend: float | None, turn: Sequence[float] = (), **options: Any
) -> Form:
    """An ellipsoid of flesh, turned by (yaw, pitch, roll). Options set `Form`'s fields, or else paint."""
    a, b, c = radii if isinstance(radii, tuple) else (radii,) * 3
    forward, _, side = map(tuple, rotation(*turn).tolist())
    end, stretch = _sum(centre, forward, 1e-3), (1.0, b / a, c / a)
    return _form(centre, end, (a, a), stretch=stretch, side=side, blend=blend, **options)


def rod(
    start: Vector,
    end: Vector,
    first: float,
    last: float,
    blend: float | None,
    wide: float = 1,
    **options: Any,
) -> Form:
    """Flesh between two points with a radius at each, and `wide` times as thick sideways."""
    return _form(start, end, (first, last), stretch=(1.0, 1.0, wide), blend=blend, **options)


def patch(
    centre: Vector, radii: float | Vector, soft: float, turn: Sequence[float] = (), **paint: Any
) -> Form:
    """Paint on the skin inside an ellipsoid."""
    return ball(centre, radii, None, turn, soft=soft, **paint)


def band(start: Vector, end: Vector, first: float, last: float, soft: float, **paint: Any) -> Form:
    """Paint on the skin inside a rod. Stripes and wrinkles with a `period` are rings about it."""
    return rod(start, end, first, last, None, soft=soft, **paint)


def line(points: Sequence[Vector], width: float, colour: int, soft: float = 0.1, **paint: Any) -> list[Form]:
    """A stroke along the skin nearest to some points, thinner at its ends if it has a middle."""
    radii = [width / 2] * len(points)
    if len(points) > 2:
        radii[0] = radii[-1] = width / 4
    paint = {"colour": colour, "ink": 0, "stuck": True} | paint
    return [
        band(a, b, *ends, soft, **paint)
        for (a, b), ends in zip(pairwise(points), pairwise(radii), strict=True)
    ]


def dot(centre: Vector, radius: float, colour: int, soft: float = 0.1, **paint: Any) -> Form:
    """A round spot on the skin nearest to a point."""
    return patch(centre, radius, soft, (), **{"colour": colour, "ink": 0, "stuck": True} | paint)


def eye(centre: Vector, radius: float, iris: int, pupil: float = 0.5, lid: int = 0x15110F) -> list[Form]:
    """A wet, almond eye under its upper lid, with the sky mirrored in it. No hair hangs over it."""
    forward, _, side = centre
    scale = radius / math.sqrt(forward * forward + 2 * side * side)

    def at(outwards: float, up: float) -> Vector:
        """In radii from its middle, round the head and up."""
        return _sum(_sum(centre, (-math.sqrt(2) * side, 0, forward), outwards * scale), (0, radius, 0), up)

    return [
        patch(centre, 2.6 * radius, 0.5 * radius, stuck=True, fur=0.1 * radius),
        *line([at(-1.3, -0.25), centre, at(1.3, 0.1)], 1.9 * radius, 0x0C0A09, fur=0),  # The lids' wet rims.
        dot(centre, 0.78 * radius, iris, gloss=0.8),
        dot(centre, 0.8 * pupil * radius, 0x050404, shift=(0, 0.1 * radius, 0)),
        *line([at(-1.2, 0.25), at(0, 0.72), at(1.4, 0.4)], 0.75 * radius, lid, gloss=0.1),
        dot(at(0.2, 0.2), 0.17 * radius, 0xF4F8FC, 0.05, opacity=0.8),
    ]


def pack(forms: Sequence[Form]) -> F64:
    """A row for each form, without its box."""
    start, end, side, stretch = (
        np.array([getattr(form, name) for form in forms], np.float64)
        for name in ("start", "end", "side", "stretch")
    )
    rows = np.zeros((len(forms), COLUMNS))
    rows[:, :AXES], rows[:, LENGTH] = start, lengths(end - start)
    rows[:, AXES:LENGTH] = frame(end - start, side + 1e-4).reshape(-1, 9)
    rows[:, RADII:SQUASH], rows[:, SQUASH:BLEND] = [form.radii for form in forms], 1 / stretch
    rows[:, BLEND] = [form.soft if form.blend is None else form.blend for form in forms]
    return rows


def boxed(rows: F64, margin: Any) -> F32:
    """The rows as kernels take them, with boxes that leave this margin."""
    axes, out = rows[:, AXES:LENGTH].reshape(-1, 3, 3), rows.astype(np.float32)
    reach = lengths(np.swapaxes(axes / rows[:, SQUASH:BLEND, None], 1, 2))
    start, first, last = rows[:, :AXES], reach * rows[:, RADII, None], reach * rows[:, RADII + 1, None]
    end, margin = start + axes[:, 0] * rows[:, LENGTH, None], np.reshape(margin, (-1, 1))
    out[:, LOW:HIGH] = np.minimum(start - first, end - last) - margin
    out[:, HIGH:] = np.maximum(start + first, end + last) + margin
    return out


@helper
def distances(form: F32, points: F32, count: int, out: F32) -> None:
    """Roughly how far each of the first `count` columns of `points` is outside a form."""
    x0, y0, z0, length, radius = form[0], form[1], form[2], form[LENGTH], form[RADII]
    ax, ay, az, bx, by, bz = form[3], form[4], form[5], form[6], form[7], form[8]
    cx, cy, cz, thin, flat = form[9], form[10], form[11], form[SQUASH + 1], form[SQUASH + 2]
    zero, tiny = np.float32(0), np.float32(1e-6)
    taper = (form[RADII + 1] - radius) / length
    lean = taper / math.sqrt(max(np.float32(1) - taper * taper, np.float32(0.05)))
    xs, ys, zs = points[0], points[1], points[2]
    for i in range(count):
        x, y, z = xs[i] - x0, ys[i] - y0, zs[i] - z0
        a, b, c = (
            ax * x + ay * y + az * z,
            (bx * x + by * y + bz * z) * thin,
            (cx * x + cy * y + cz * z) * flat,
        )
        round_ = b * b + c * c + tiny
        along = min(max(a + np.float32(lean) * math.sqrt(round_), zero), length)
        a -= along
        square, slope = a * a + round_, a * a + b * b * (thin * thin) + c * c * (flat * flat) + tiny
        out[i] = (math.sqrt(square) - radius - taper * along) * math.sqrt(square / slope)


@helper
def enclose(points: F32, count: int, box: F32) -> None:
    """Set the two corners of a box round the first `count` columns of `points`."""
    for axis in range(3):
        low = high = points[axis, 0]
        for i in range(count):
            low, high = min(low, points[axis, i]), max(high, points[axis, i])
        box[axis], box[3 + axis] = low, high


@helper
def touches(forms: F32, n: int, box: F32) -> bool:
    near = True
    for axis in range(3):
        near &= (forms[n, LOW + axis] < box[3 + axis]) & (forms[n, HIGH + axis] > box[axis])
    return near
