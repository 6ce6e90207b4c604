"""Photograph a clump of plants or stones, once, at every size at which it will be drawn.

The view is orthographic, from a little above. The sun casts shadows and the sky is hidden by what lies over
each point, both by height maps along the light. Those maps repeat, which shades a clump as if it stood among
others like it. Light that bounces between parts is taken to have their own colour.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32, F64, I64
from corruptions.core.colour import encode
from corruptions.core.filters import blur, resize
from corruptions.core.jit import helper, kernel
from corruptions.effects.ground.kind import photographed
from corruptions.effects.ground.patterns import clouds
from corruptions.effects.ground.shapes import GLOSS, SPECKLE, TRANSLUCENCY, Mesh, direction
from corruptions.effects.ground.view import U32, sample

_PER_OCTAVE = 4
# Pixels per metre, largest first. Plants differ in size by more than these steps do.
SCALES: F64 = 620.0 * exact.power(2.0, -np.arange(17) / _PER_OCTAVE)
_PITCH_SIN, _PITCH_COS = 0.25, math.sqrt(1 - 0.25 * 0.25)  # How the camera sees ground 5 m away.
_SUN = (-0.74, 0.66, -0.13)  # Towards it: high, to the left and slightly behind.
_SUNLIGHT, _SKYLIGHT = (1.9, 1.8, 1.55), (0.46, 0.53, 0.62)
_SUN_MAP_PX, _SKY_MAP_PX, _SKY_DIRECTIONS = 256, 64, 8
_SUPERSAMPLING = 2
_NOTHING = -1e9
_LITTER_M = 0.02  # The height of what a shadow falls on.
_SHADOW_BLUR_PX = 3.0
_BLOCK = 16  # Rows are padded to a multiple of this, which vector instructions draw in whole steps.


class Atlas(NamedTuple):
    """Pictures of several clumps. Sprite `clump * len(SCALES) + size` has a row in `boxes`."""

    words: U32  # Premultiplied, as on a canvas.
    boxes: I64  # Its first entry in `spans`, its height and width, and the row and column of its foot.
    spans: I64  # For each row: where its words start, its first column that shows, and how many follow.


@kernel
def _rasterise(points: F64, triangles: I64, rows: int, columns: int, repeat: bool) -> tuple[F32, I64]:
    """The greatest third coordinate over each (first, second) pixel, and the triangle that has it."""
    nearest, owner = np.full((rows, columns), _NOTHING, np.float32), np.empty((rows, columns), np.int64)
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        x, y = points[a, 0], points[a, 1]
        bx, by, cx, cy = points[b, 0] - x, points[b, 1] - y, points[c, 0] - x, points[c, 1] - y
        area = bx * cy - by * cx
        if abs(area) < 1e-9:
            continue
        left, right = math.ceil(x + min(0.0, bx, cx)), math.floor(x + max(0.0, bx, cx))
        bx, by, cx, cy, top, bottom = (
            bx / area,
            by / area,
            cx / area,
            cy / area,
            min(0.0, by, cy),
            max(0.0, by, cy),
        )
        for v in range(math.ceil(y + top), math.floor(y + bottom) + 1):
            for u in range(left, right + 1):
                s, r = (u - x) * cy - (v - y) * cx, (v - y) * bx - (u - x) * by
                if min(s, r, 1 - s - r) >= 0:
                    depth = points[a, 2] * (1 - s - r) + points[b, 2] * s + points[c, 2] * r
                    row, column = (v & (rows - 1), u & (columns - 1)) if repeat else (v, u)
                    if depth > nearest[row, column]:
                        nearest[row, column], owner[row, column] = depth, t
    return nearest, owner


def _along_light(mesh: Mesh, light: Sequence[float], size_px: int, period_m: float) -> tuple[F64, F32]:
    """Each vertex's place and height in a light's map, and that map."""
    x, y, z = mesh.vertices[:, :3].T
    scale = size_px / period_m
    places = np.stack(
        [(x - y * (light[0] / light[1])) * scale, (z - y * (light[2] / light[1])) * scale, y], axis=1
    )
    return places, _rasterise(places, mesh.triangles, size_px, size_px, True)[0]


def _open_sky(mesh: Mesh, period_m: float) -> F64:
    """The share of the sky that each vertex sees."""
    seen = np.zeros(len(mesh.vertices))
    turn = np.arange(_SKY_DIRECTIONS)
    for light in direction(turn * 2.4, 0.45 + turn / _SKY_DIRECTIONS):  # A golden-angle spiral.
        places, highest = _along_light(mesh, light, _SKY_MAP_PX, period_m)
        u, v = (np.floor(places[:, :2] + 0.5).astype(np.int64) & (_SKY_MAP_PX - 1)).T
        seen += np.clip(1.4 - (highest[v, u] - places[:, 2]) * (_SKY_MAP_PX / period_m / 2.5), 0, 1)
    return seen / _SKY_DIRECTIONS


@helper
def _shade(at: F64, sun_map: F32, blotches: F32, out: F32) -> None:
    """Add the light from a point, given as a vertex followed by its place in the sun's map and its open sky."""
    towards = at[4] * _PITCH_SIN - at[5] * _PITCH_COS
    flip = (1.0 if towards > 0 else -1.0) / math.sqrt(at[3] * at[3] + at[4] * at[4] + at[5] * at[5] + 1e-12)
    nx, ny, nz = at[3] * flip, at[4] * flip, at[5] * flip
    facing = nx * _SUN[0] + ny * _SUN[1] + nz * _SUN[2]
    above = sun_map[
        math.floor(at[13] + 0.5) & (_SUN_MAP_PX - 1), math.floor(at[12] + 0.5) & (_SUN_MAP_PX - 1)
    ]
    sunlit = min(max(1.6 - (above - at[1]) * 130, 0.0), 1.0)
    through = at[TRANSLUCENCY]
    direct = sunlit * (max(facing, 0.0) * (1 - 0.4 * through) + through * (0.3 + 0.6 * max(-facing, 0.0)))
    open_sky = at[14] * (0.3 + 0.7 * at[14])
    sky = open_sky * (0.65 + 0.35 * ny)
    bounced = (0.05 + open_sky) * (0.15 + through * through * (2.6 - 1.3 * sunlit))
    # Halfway between the sun and the camera, raised to the 16th power.
    glint = max(-0.46 * nx + 0.566 * ny - 0.684 * nz, 0.0)
    for _ in range(4):
        glint *= glint
    grazing = 1 - min(abs(towards * flip), 1.0)
    sheen = at[GLOSS] * (glint * sunlit + 0.3 * grazing * grazing * sky)
    blotch = 1.0
    if at[SPECKLE]:
        x, y = (at[0] + 0.4 * at[2]) * 1500, (at[1] + 0.6 * at[2]) * 1500
        blotch = max(1 + at[SPECKLE] * (sample(blotches, x, y) + sample(blotches, 5 * y, 5 * x)), 0.2)
    for c in range(3):
        albedo = at[6 + c] * blotch
        out[c] += albedo * (direct * _SUNLIGHT[c] + sky * _SKYLIGHT[c] + bounced * min(albedo, 0.7)) + sheen
    out[3] += 1


@kernel
def _expose(
    points: F64, triangles: I64, values: F64, depth: F32, owner: I64, sun_map: F32, blotches: F32
) -> F32:
    """Sums of light and coverage over each pixel's samples."""
    rows, columns = depth.shape
    picture = np.zeros((rows // _SUPERSAMPLING, columns // _SUPERSAMPLING, 4), np.float32)
    at = np.empty(values.shape[1])
    for v in range(rows):
        for u in range(columns):
            if depth[v, u] > _NOTHING:
                a, b, c = triangles[owner[v, u], 0], triangles[owner[v, u], 1], triangles[owner[v, u], 2]
                x, y = points[a, 0], points[a, 1]
                bx, by, cx, cy = points[b, 0] - x, points[b, 1] - y, points[c, 0] - x, points[c, 1] - y
                area = bx * cy - by * cx
                s, r = ((u - x) * cy - (v - y) * cx) / area, ((v - y) * bx - (u - x) * by) / area
                for k in range(at.size):
                    at[k] = values[a, k] * (1 - s - r) + values[b, k] * s + values[c, k] * r
                _shade(at, sun_map, blotches, picture[v // _SUPERSAMPLING, u // _SUPERSAMPLING])
    return picture


def _photograph(mesh: Mesh, period_m: float, casts_shadow: bool) -> tuple[F32, tuple[float, float]]:
    """Premultiplied linear RGBA at the largest scale, and the foot's place as shares of its height and width."""
    x, y, z = mesh.vertices[:, :3].T
    scale = float(SCALES[0]) * _SUPERSAMPLING
    u, v = x * scale, -(y * _PITCH_COS + z * _PITCH_SIN) * scale
    rise = np.maximum(y - _LITTER_M, 0) * casts_shadow / _SUN[1]
    shadow_u, shadow_v = (
        u - rise * _SUN[0] * scale,
        v + rise * (_SUN[1] * _PITCH_COS + _SUN[2] * _PITCH_SIN) * scale,
    )
    margin = 1 + 8 * _SHADOW_BLUR_PX * casts_shadow
    left, top = float(u.min()) - margin, float(v.min()) - 1
    rows, columns = (
        _SUPERSAMPLING * (int(span / _SUPERSAMPLING) + 2)
        for span in (shadow_v.max() + margin - top, shadow_u.max() + margin - left)
    )
    points = np.stack([u - left, v - top, y * _PITCH_SIN - z * _PITCH_COS], axis=1)
    places, sun_map = _along_light(mesh, _SUN, _SUN_MAP_PX, period_m)
    values = np.column_stack([mesh.vertices, places[:, :2], _open_sky(mesh, period_m)])
    depth, owner = _rasterise(points, mesh.triangles, rows, columns, False)
    sums = _expose(points, mesh.triangles, values, depth, owner, sun_map, clouds())
    samples = sums[..., 3:]
    sums[..., :3] = photographed(sums[..., :3] / np.maximum(samples, 1)) * samples
    picture = sums / (_SUPERSAMPLING * _SUPERSAMPLING)
    if casts_shadow:
        points = np.stack([shadow_u - left, shadow_v - top, y], axis=1)
        hit = (
            _rasterise(points, mesh.triangles, rows, columns, False)[0][::_SUPERSAMPLING, ::_SUPERSAMPLING]
            > _NOTHING
        )
        shadow = np.minimum(blur(hit.astype(np.float32), _SHADOW_BLUR_PX, 2 * _SHADOW_BLUR_PX) * 0.8, 0.49)
        picture[..., 3] += (1 - picture[..., 3]) * shadow  # Under one half, so that it never counts as cover.
    return picture, (-top / rows, -left / columns)


@kernel
def _encode_rows(picture: F32, start: int) -> tuple[U32, I64]:
    """The words that show, row after row, and their spans in an atlas where they begin at `start`."""
    rows, columns, _ = picture.shape
    words, spans, count = np.zeros(rows * (columns + _BLOCK), np.uint32), np.zeros((rows, 3), np.int64), 0
    for v in range(rows):
        first, last = columns, -1
        for u in range(columns):
            if picture[v, u, 3] > 0.02:
                first, last = min(first, u), u
        padding = (first - last - 1) % _BLOCK if last >= 0 else 0
        spans[v, 0], spans[v, 1], spans[v, 2] = start + count, first, max(last + 1 - first, 0) + padding
        for u in range(first, last + 1):
            alpha = min(int(picture[v, u, 3] * 255 + 0.5), 255)
            word = alpha << 24
            for c in range(3 if alpha else 0):
                word |= (int(encode(picture[v, u, c] / picture[v, u, 3])) * alpha // 255) << (8 * c)
            words[count] = word
            count += 1
        count += padding
    return words[:count].copy(), spans


def build_atlas(meshes: Sequence[Mesh], period_m: float, casts_shadow: bool) -> Atlas:
    """Pictures of clumps, each lit as if copies of it stood `period_m` apart."""
    words, boxes, spans = [], [], []
    word_count = row_count = 0
    for mesh in meshes:
        largest, foot = _photograph(mesh, period_m, casts_shadow)
        pictures = [largest]
        for size, scale in enumerate(SCALES / SCALES[0]):
            rows, columns = (max(round(side * scale), 1) for side in largest.shape[:2])
            if size:  # From a picture two to four times as large: as sharp, and far quicker.
                pictures.append(
                    resize(pictures[max(size // _PER_OCTAVE - 1, 0) * _PER_OCTAVE], (rows, columns))
                )
            row_words, row_spans = _encode_rows(pictures[size], word_count)
            words.append(row_words)
            spans.append(row_spans)
            boxes.append((row_count, rows, columns, round(foot[0] * rows), round(foot[1] * columns)))
            word_count, row_count = word_count + len(row_words), row_count + rows
    return Atlas(np.concatenate(words), np.array(boxes, np.int64), np.concatenate(spans))
