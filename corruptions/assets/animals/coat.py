"""The colour, hair and relief at each point of the skin, from where that point lay in the rest pose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from corruptions.assets.animals.anatomy import Coat
from corruptions.assets.animals.forms import (
    AXES,
    BLEND,
    CHUNK,
    RADII,
    SIDE,
    SQUASH,
    Form,
    boxed,
    distances,
    enclose,
    pack,
    touches,
)
from corruptions.assets.animals.skin import bind
from corruptions.core.arrays import F32, F64
from corruptions.core.jit import kernel
from corruptions.imaging.solid import solid_noise, worley_noise
from corruptions.render.fragments import Surface
from corruptions.render.materials import rgb
from corruptions.render.shading import clipped, dot, normalised
from corruptions.render.shapes import lengths, unit

# What a marking can set besides `colour`. `density` is that of spots and patches; the rest are in `Coat`.
# It also takes `opacity`, and for stripes and wrinkles their `period` and how fast they `fan` out upwards.
CHANNELS = ("fur", "lift", "gloss", "ink", "wrinkles", "density")
_FUR, _LIFT, _GLOSS, _INK, _WRINKLES, _DENSITY, _WAVE, _OPACITY, _FAN = range(3, 12)
_UNSET = -1.0
_MUSCLE_STEEPNESS = 0.13  # Of the swells that muscle, bone and loose skin raise on the smooth flesh.
_PARTING_SHADE = 0.3
_DUST = (0.2, 0.16, 0.115)


def _stuck(forms: Sequence[Form], flesh: F32) -> list[Form]:
    """The markings, with those that ask for it moved onto the skin and deepened across it."""
    ends = np.array([(form.start, form.end) for form in forms], np.float64).reshape(-1, 3)
    steps, nothing = 0.05 * np.eye(4, 3), np.zeros((len(flesh), 2, 4), np.float32)
    for _ in range(5):
        around = (ends[:, None] + steps).reshape(-1, 3)
        found = bind(flesh, nothing, np.ascontiguousarray(around.T, np.float32))[0].reshape(-1, 4)
        normals = unit((found[:, :3] - found[:, 3:]).astype(np.float64))
        ends -= normals * found[:, 3:]
    out = []
    for form, pair, (one, other) in zip(
        forms, ends.reshape(-1, 2, 3), normals.reshape(-1, 2, 3), strict=True
    ):
        if form.stuck:
            start, end = (tuple(point) for point in (pair + form.shift).tolist())
            depth = 1 + 0.35 * float(lengths(pair[1] - pair[0])) / form.radii[0]
            end = (end[0] + 1e-3, end[1] + 1e-3, end[2])
            form = replace(form, start=start, end=end, side=tuple(one + other), stretch=(1.0, 1.0, depth))
        out.append(form)
    return out


def _values(paint: dict[str, float]) -> list[float]:
    colour = rgb(int(paint["colour"])) if "colour" in paint else (_UNSET,) * 3
    waves = 1 / paint["period"] if "period" in paint else _UNSET
    if unknown := set(paint) - {*CHANNELS, "colour", "period", "opacity", "fan"}:
        raise ValueError(f"A marking cannot set {sorted(unknown)}")
    return [
        *colour,
        *(paint.get(name, _UNSET) for name in CHANNELS),
        waves,
        paint.get("opacity", 1),
        paint.get("fan", 0),
    ]


@dataclass(frozen=True, eq=False)
class Markings:
    """A species' paint as kernels take it. The last row of `values` is the ground coat."""

    forms: F32
    values: F32

    @classmethod
    def of(cls, coat: Coat, forms: Sequence[Form], flesh: F32) -> "Markings":
        forms = _stuck([form for form in forms if form.paint], flesh)
        rows: F64 = pack([replace(form, blend=None) for form in forms])
        rows[:, RADII:SQUASH] += [
            [0.0 if form.blend is None else form.soft + 0.3 * form.blend] for form in forms
        ]
        ground = {name: getattr(coat, name, 1.0) for name in ("colour", *CHANNELS)}
        values = [_values(paint) for paint in (*(form.paint for form in forms), ground)]
        return cls(boxed(rows, 1.5 * rows[:, BLEND] + 0.5), np.array(values, np.float32))


@kernel
def _mark(forms: F32, values: F32, rest: F32, jitter: F32, least_soft: float) -> F32:
    """Lay the markings over one another. Their stripes blend as waves do, and so fork where they meet."""
    out = np.empty((_OPACITY, rest.shape[1]), np.float32)
    chunk, mixed = np.empty((4, CHUNK), np.float32), np.empty((_OPACITY, CHUNK), np.float32)
    cover, box = np.empty(CHUNK, np.float32), np.empty(6, np.float32)
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    for start in range(0, rest.shape[1], CHUNK):
        count = min(CHUNK, rest.shape[1] - start)
        for i in range(count):
            at = np.uint32(start + i)
            chunk[0, i], chunk[1, i], chunk[2, i], chunk[3, i] = (
                rest[0, at],
                rest[1, at],
                abs(rest[SIDE, at]),
                jitter[at],
            )
        for row in range(_OPACITY):
            for i in range(count):
                mixed[row, i] = abs(values[-1, row])
        enclose(chunk, count, box)
        for n in range(len(forms)):
            if not touches(forms, n, box):
                continue
            form = forms[n]
            distances(form, chunk, count, cover)
            soft, opacity = form[BLEND], values[n, _OPACITY]
            steepness = half / (soft + np.float32(least_soft))
            for i in range(count):
                t = min(max(half - (cover[i] + half * soft * chunk[3, i]) * steepness, zero), one)
                cover[i] = t * t * (np.float32(3) - t - t) * opacity
            for row in range(_WAVE):
                value = values[n, row]
                for i in range(count if value >= 0 else 0):
                    mixed[row, i] += (value - mixed[row, i]) * cover[i]
            waves, fan = values[n, _WAVE], values[n, _FAN]
            for i in range(count if waves > 0 else 0):
                x, y, z = chunk[0, i] - form[0], chunk[1, i] - form[1], chunk[2, i] - form[2]
                along = form[AXES] * x + form[AXES + 1] * y + form[AXES + 2] * z
                above = form[AXES + 3] * x + form[AXES + 4] * y + form[AXES + 5] * z
                phase = waves * along / max(one + fan * above, np.float32(0.3)) + chunk[3, i]
                wave = abs(phase - np.floor(phase + half))
                mixed[_WAVE, i] += (wave + wave - mixed[_WAVE, i]) * cover[i]
        for row in range(_OPACITY):
            for i in range(count):
                out[row, np.uint32(start + i)] = mixed[row, i]
    return out


@dataclass(frozen=True, eq=False)
class Painter:
    """One individual's coat. A surface's u, v and edge hold the rest pose's forward, up and side."""

    coat: Coat
    markings: Markings
    seed: int
    tint: F32

    @property
    def longest_hair_m(self) -> float:
        return 0.015 * float(self.markings.values[:, _FUR].max())

    def _inked(self, rest: F32, marked: F32, swell: F32, px: float) -> F32:
        """The pattern's share of each point."""
        coat, ink = self.coat, marked[_INK]
        if coat.pattern == "stripes":
            width, edge = ink * (1 + coat.broken * swell) - marked[_WAVE], 0.06 + 0.25 * px
        else:
            density = np.floor(marked[_DENSITY] + 0.5) * (1 / coat.period)
            nearest, second = worley_noise(self.seed, (rest + coat.wobble * swell) * density)
            width = ink - (nearest if coat.pattern == "spots" else second - nearest)
            edge = 0.04 + px / coat.period
        return clipped(0.5 + width * (1 / edge)) * clipped(12 * ink)

    def __call__(self, surface: Surface, px_per_m: float) -> Surface:
        coat, px, (size, steepness) = self.coat, 100 / px_per_m, self.coat.lumps
        rest = 100 * np.stack([surface.u, surface.v, surface.edge])
        broad = solid_noise(self.seed, rest, 1 / (1.3 * coat.period))
        lumps = solid_noise(self.seed + 1, rest, 1 / size)
        fine = solid_noise(self.seed + 2, rest, 1 / max(0.3 * size, 1.5 * px))
        jitter = coat.wobble * (broad[0] + 0.25 * lumps[0]) + 0.04 * fine[0]
        marked = _mark(self.markings.forms, self.markings.values, rest, jitter, 0.4 * px)
        colour, fur, wrinkles = marked[:3], marked[_FUR], marked[_WRINKLES]
        if coat.ink:
            inked = self._inked(rest, marked, broad[1] + 0.4 * lumps[2], px)
            colour += (np.array(rgb(coat.ink_colour), np.float32)[:, None] - colour) * inked

        # Dust lies on the back and climbs the legs.
        low = clipped(1 - rest[1] * (1 / (6 * coat.period)))
        dusty = low * low + 0.25 * surface.normal[1] + 0.3 * broad[2] + 0.15 * lumps[0]
        matt = clipped(1 - marked[_GLOSS])
        colour += (np.array(_DUST, np.float32)[:, None] - colour) * (coat.dust * clipped(dusty) * matt)
        furrow = wrinkles * clipped(1 - 2.5 * marked[_WAVE]) * clipped(0.7 + lumps[1])
        varied = 1 + coat.blotch * (0.7 * broad[3] + 0.6 * lumps[0] + 0.5 * fine[0]) * (0.4 + 0.6 * matt)
        # Long hair gathers into tufts, and between them the eye sees down into shade.
        varied *= 1 - _PARTING_SHADE * clipped(fur * (1 / size)) * clipped(-1.2 * lumps[0] - fine[0] - 0.2)
        colour *= self.tint * (surface.tone * varied * (1 - 0.5 * furrow))

        rough = steepness * matt * clipped(0.3 + wrinkles + fur * (1 / size))
        bumps = (lumps[1:] + 0.6 * fine[1:]) * rough
        muscles = broad[1:] * (_MUSCLE_STEEPNESS * matt)
        normal = normalised(
            surface.normal + muscles + bumps + surface.tangent * (wrinkles * (marked[_WAVE] - 0.5))
        )
        lie = surface.tangent + bumps + 2 * muscles  # Hair parts and swirls over them.
        lie = normalised(lie - surface.normal * dot(lie, surface.normal))
        hair = normalised(lie + surface.normal * marked[_LIFT]) * (0.01 * fur * (1 + 0.35 * lumps[0]))
        return replace(
            surface,
            normal=normal,
            tone=colour,
            polish=marked[_GLOSS],
            hair=np.concatenate([hair, coat.grizzle * matt[None]]),
        )
