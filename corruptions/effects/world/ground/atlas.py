"""Pictures of clumps of plants or stones, taken once with the props' renderer, and drawn by the thousand."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, F64, I64, U8
from corruptions.core.colour import to_srgb
from corruptions.core.jit import kernel
from corruptions.effects.world.ground.fill import PLANT_STEP_M
from corruptions.effects.world.ground.packing import U32, packed
from corruptions.imaging.filters import resize
from corruptions.render.drawing import render_model
from corruptions.render.mesh import Assembly, Part, mesh_of
from corruptions.scene.camera import Camera
from corruptions.scene.light import CLOUD_SHARE, CLOUD_SOFTNESS, Light

# Pixels per metre, largest first. Plants differ in size by more than these steps do.
SCALES: F64 = 560 * exact.power(2.0, -np.arange(12) / 3)
# Each clump is seen in shade, and then with the sun on its left.
LIGHTS = (
    Light(towards_sun=(-0.36, 0.9, -0.24), sun_share=CLOUD_SHARE, softness=CLOUD_SOFTNESS),
    Light(towards_sun=(-0.72, 0.68, -0.13), sun_share=0.68, softness=0.02),
)
_DISTANCE_M, _EYE_M = 5.0, 1.3
_FRAME, _FOOT = (640, 1200), (480, 600)  # The studio's (rows, columns), and where a clump stands in them.
_STUDIO = Camera(
    fx=SCALES[0] * _DISTANCE_M,
    fy=SCALES[0] * _DISTANCE_M,
    u0=_FOOT[1],
    v0=0.0,
    horizon_v=_FOOT[0] - SCALES[0] * _EYE_M,
    height_m=_EYE_M,
)
_LIFT_PX = 12  # Off the ground, a clump spares the renderer its dearest shadow, which a dense field hides.
_EXPOSURE = 2.0
_SOLID = 128  # From this coverage up, a pixel counts as part of the clump. Shadows stay under it.
_RUN = 8  # Runs are padded to multiples of this many pixels, which the processor takes at once.


class Atlas(NamedTuple):
    """Sprite `picture * len(SCALES) + size` has the runs from `starts[sprite]` to the next start."""

    texels: U32  # sRGB, multiplied by the coverage in its fourth byte.
    runs: I64  # Each one's row and first column from the foot, its length, and its place in `texels`.
    starts: I64


def photograph(parts: Sequence[Part], light: Light, *, alone: bool) -> tuple[F32, tuple[int, int]]:
    """Premultiplied linear RGBA, and the (row, column) of the foot in it.

    A clump that stands `alone` casts a shadow. Any other is shaded from below by its neighbours.
    """
    lift = 0 if alone else _LIFT_PX
    if not alone:
        top = max(float(part.points[:, 1].max()) for part in parts)
        parts = [p.marked(tone=0.2 + 0.8 * exact.smoothstep(0.0, 0.7 * top, p.points[:, 1])) for p in parts]
    mesh = mesh_of([part.moved(y=lift / SCALES[0], z=_DISTANCE_M) for part in parts])
    sprite = render_model(Assembly(parts), mesh, camera=_STUDIO, shape=_FRAME, light=light)
    hidden = light.sun_share * sprite.sun_hidden + (1 - light.sun_share) * sprite.sky_hidden
    alpha = sprite.alpha + (1 - sprite.alpha) * np.minimum(0.7 * alone * hidden, 0.48)
    rows, columns = (np.flatnonzero(alpha.max(axis=axis) > 0.03) for axis in (1, 0))
    shown = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    seen = _EXPOSURE * sprite.colour[shown]
    picture = np.dstack([seen / np.sqrt(1 + 0.9 * seen * seen), alpha[shown]])  # Highlights roll off.
    return picture, (_FOOT[0] - lift - sprite.top - int(rows[0]), _FOOT[1] - sprite.left - int(columns[0]))


def _runs(picture: F32, foot: tuple[float, float]) -> tuple[U32, I64]:
    """A picture's rows, each from its first to its last pixel that shows."""
    alpha = np.minimum(picture[..., 3:], 1)
    pixels = (to_srgb(np.asarray(picture / np.maximum(alpha, 1e-6), np.float32)) * alpha).astype(np.uint8)
    texels = np.zeros((len(picture), picture.shape[1] + _RUN), np.uint32)
    texels[:, :-_RUN] = packed(pixels)
    shows, columns = texels >= 6 << 24, np.arange(texels.shape[1])
    first, stop = shows.argmax(axis=1), texels.shape[1] - shows[:, ::-1].argmax(axis=1)
    lengths = -((first - stop) // _RUN) * _RUN * shows.any(axis=1)
    kept = (columns >= first[:, None]) & (columns < (first + lengths)[:, None])
    rows = np.arange(len(picture)) - round(foot[0])
    return texels[kept], np.column_stack([rows, first - round(foot[1]), lengths])[lengths > 0]


def build_atlas(photographs: Iterable[tuple[F32, tuple[int, int]]]) -> Atlas:
    sprites = []
    for largest, foot in photographs:
        pictures = [largest]
        for size, scale in enumerate((SCALES / SCALES[0]).tolist()):
            shape = max(round(largest.shape[0] * scale), 1), max(round(largest.shape[1] * scale), 1)
            if size:  # From a picture at least twice as large: as sharp, and far quicker.
                pictures.append(resize(pictures[max(size - 3, 0)], shape))
            sprites.append(_runs(pictures[size], (foot[0] * scale, foot[1] * scale)))
    texels, runs = (np.concatenate(column) for column in zip(*sprites, strict=True))
    places = np.cumsum(runs[:, 2]) - runs[:, 2]
    return Atlas(texels, np.column_stack([runs, places]), np.cumsum([0, *(len(r) for _, r in sprites)]))


@kernel
def _draw(canvas: U32, stamps: I64, steps_per_row: F32, atlas: Atlas) -> None:
    w, (texels, runs, starts), (rows, columns) = np.uint32, atlas, canvas.shape
    flat = canvas.ravel()
    for i in range(len(stamps)):
        foot_v, foot_u, sprite, tint = stamps[i, 0], stamps[i, 1], stamps[i, 2], w(stamps[i, 3])
        green_tint = w(stamps[i, 4])
        for run in range(starts[sprite], starts[sprite + 1]):
            v, left = foot_v + runs[run, 0], foot_u + runs[run, 1]
            if not 0 <= v < rows:
                continue
            height = w(min(max(int(-runs[run, 0] * steps_per_row[i]), 1), 255) << 24)
            first = max(left, 0)
            source, target = np.uint64(runs[run, 3] + first - left), np.uint64(v * columns + first)
            for n in range(np.uint64(max(min(left + runs[run, 2], columns) - first, 0))):
                over, under = texels[source + n], flat[target + n]
                clear = w(256 - w(over >> 24))
                # Red and blue share one multiplication. Every step is cut to 32 bits, to fill the vectors.
                outer = w(w(w(over & 0xFF00FF) * tint) + w(w(under & 0xFF00FF) * clear))
                green = w(w(w(over & 0xFF00) * green_tint) + w(w(under & 0xFF00) * clear))
                tallest = max(w(under & 0xFF000000), height if over >= _SOLID << 24 else w(0))
                flat[target + n] = w(w(w(outer & 0xFF00FF00) | w(green & 0xFF0000)) >> 8) | tallest


def draw_sprites(pixels: U8, stamps: I64, px_per_m: F32, atlas: Atlas) -> None:
    """Draw from far to near, keeping in the fourth byte the greatest height of what shows at each pixel.

    A stamp has its foot's row and column, its sprite, and in 256ths the tint of red and blue, then of green.
    """
    # Within a row the order is scrambled, or clumps would all overlap one way, like roof tiles.
    order = np.lexsort(((stamps[:, 1] * 157).astype(np.uint8), stamps[:, 0].astype(np.int16)))
    _draw(packed(pixels), stamps.take(order, axis=0), 1 / (PLANT_STEP_M * px_per_m[order]), atlas)
