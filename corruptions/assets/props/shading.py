"""From the z-buffer to colour.

Each pixel has four samples, and is shaded once for each distinct facet among them. Shadows and occlusion
change slowly, so they are measured at a lattice of probes and spread over like surfaces. Light is the sun,
a sky that is open along the street, a grey road's bounce, and a mirrored street; bounces within the prop
are only estimated from its colour.
"""

import math
from typing import Any

import numpy as np

from corruptions.assets.props.materials import Material, Tile
from corruptions.assets.props.mesh import EDGE, MATERIAL, NORMAL, TANGENT, TONE, U, V
from corruptions.assets.props.patterns import TEXELS, level_for, pattern, surroundings
from corruptions.assets.props.raster import FACE_BITS, FACE_MASK, I32
from corruptions.core.arrays import F32
from corruptions.core.jit import helper, kernel

# Four rows of samples to a pixel, each at its own column: a rotated grid.
SAMPLES = 4
STAGGER = np.array([-0.125, 0.375, -0.375, 0.125], np.float32)

# Columns of the table of materials. A tile takes three: its number, and texels per metre along u and v.
_COLOUR, _SECOND, _DIRT_COLOUR, _WORN_COLOUR, _FIGURE, _RELIEF, _GRAIN, _STAINS = range(0, 24, 3)
_MIRROR, _RELIEF_M, _MOTTLE, _GLOSS, _ROUGHNESS, _METAL, _SHEEN, _THROUGH, _DIRT, _WEAR, _PRINT = range(
    24, 35
)

_ROAD_ALBEDO = 0.16
_SPLASH_M = 0.16  # Road dirt reaches this high.
_SAME_SURFACE = 250  # In steps of nearness: about 1.5% of the prop's depth.


def material_table(materials: list[Material], px_per_m: float, artwork_px_per_m: float) -> tuple[F32, F32]:
    """The materials as rows of numbers, and the stack of patterns that those refer to."""
    stack: dict[tuple[str, float], tuple[int, F32]] = {}

    def number(key: tuple[str, float], texels: F32) -> int:
        return stack.setdefault(key, (len(stack), texels))[0]

    def tile(tile: Tile) -> tuple[float, float, float]:
        key = tile.name, level_for(min(tile.u_m, tile.v_m) * px_per_m)
        return number(key, pattern(*key)), TEXELS / tile.u_m, TEXELS / tile.v_m

    def mirror(roughness: float) -> int:
        sigma = 1.5 if roughness < 0.15 else 9.0 if roughness < 0.33 else 20.0
        return number(("street", sigma), surroundings(sigma))

    rows = [
        (
            *m.colour, *m.second, *m.dirt_colour, *m.worn_colour,
            *tile(m.figure), *tile(m.relief), *tile(m.grain), *tile(m.stains),
            mirror(m.roughness), m.relief_m, m.mottle, m.gloss, m.roughness, m.metal, m.sheen,
            m.translucency, m.dirt, m.wear, artwork_px_per_m * m.printed,
        )
        for m in materials
    ]  # fmt: skip
    return np.array(rows, np.float32), np.stack([texels for _, texels in stack.values()])


@helper
def _share(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@helper
def _locate(screen: F32, faces: I32, face: int, column: int, row: int) -> Any:
    """A sample's corners, their weights in perspective, and 1 or -1 for the side that shows."""
    a, b, c = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
    x, y = column + np.float64(STAGGER[row & 3]), np.float64(row)
    x0, y0, x1, y1 = screen[a, 0] - x, screen[a, 1] - y, screen[b, 0] - x, screen[b, 1] - y
    x2, y2 = screen[c, 0] - x, screen[c, 1] - y
    p, q, r = x1 * y2 - x2 * y1, x2 * y0 - x0 * y2, x0 * y1 - x1 * y0
    side = 1.0 if p + q + r > 0 else -1.0
    p, q, r = abs(p) * screen[a, 3] + 1e-30, abs(q) * screen[b, 3], abs(r) * screen[c, 3]
    scale = 1.0 / (p + q + r)
    return (a, b, c, p * scale, q * scale, r * scale), side


@helper
def _blend(vertices: F32, at: Any, column: int) -> float:
    return vertices[at[0], column] * at[3] + vertices[at[1], column] * at[4] + vertices[at[2], column] * at[5]


@helper
def _blend3(vertices: F32, at: Any, first: int) -> Any:
    return _blend(vertices, at, first), _blend(vertices, at, first + 1), _blend(vertices, at, first + 2)


@helper
def _unit(x: float, y: float, z: float, sign: float) -> Any:
    scale = sign / math.sqrt(x * x + y * y + z * z + 1e-20)
    return x * scale, y * scale, z * scale


@helper
def _texel(tiles: F32, number: float, x: float, y: float) -> Any:
    """A pattern's value, and its slopes per texel."""
    left, top = np.floor(x), np.floor(y)
    s, t = x - left, y - top
    tile, i, j = np.uint32(number), int(left) & (TEXELS - 1), int(top) & (TEXELS - 1)
    k, m = (i + 1) & (TEXELS - 1), (j + 1) & (TEXELS - 1)
    a, b, c, d = tiles[tile, j, i], tiles[tile, j, k], tiles[tile, m, i], tiles[tile, m, k]
    above, below = a + (b - a) * s, c + (d - c) * s
    return above + (below - above) * t, (b - a) + ((d - c) - (b - a)) * t, below - above


@helper
def _tile(tiles: F32, table: F32, m: int, first: int, u: float, v: float) -> Any:
    return _texel(tiles, table[m, first], u * table[m, first + 1], v * table[m, first + 2])


@helper
def _towards(colour: Any, table: F32, m: int, first: int, share: float) -> Any:
    red, green, blue = colour
    return (
        red + (table[m, first] - red) * share,
        green + (table[m, first + 1] - green) * share,
        blue + (table[m, first + 2] - blue) * share,
    )


@helper
def _printed(artwork: F32, x: float, y: float, channel: int) -> float:
    left, top = np.uint32(x), np.uint32(y)
    right, bottom, s = np.uint32(left + 1), np.uint32(top + 1), x - left
    above = artwork[top, left, channel] * (1.0 - s) + artwork[top, right, channel] * s
    below = artwork[bottom, left, channel] * (1.0 - s) + artwork[bottom, right, channel] * s
    return above + (below - above) * (y - top)


@kernel
def place_probes(samples: I32, screen: F32, faces: I32, vertices: F32, step: int) -> tuple[I32, F32]:
    """One probe in each `step` x `step` cell that the prop touches, as near its middle as can be.

    Returns each cell's probe number or -1, with a border of one cell, and the probes' positions and normals.
    """
    rows, columns = samples.shape
    tall = step * SAMPLES
    cells = np.full(((rows - 1) // tall + 3, (columns - 1) // step + 3), -1, np.int32)
    probes = np.empty((cells.size, 6), np.float32)
    count = 0
    for j in range(cells.shape[0] - 2):
        for i in range(cells.shape[1] - 2):
            row, column = min(j * tall + tall // 2, rows - 1), min(i * step + step // 2, columns - 1)
            if samples[row, column] == 0:
                for y in range(j * tall, min((j + 1) * tall, rows)):
                    for x in range(i * step, min((i + 1) * step, columns)):
                        if samples[np.uint32(y), np.uint32(x)] != 0:
                            row, column = y, x
                if samples[row, column] == 0:
                    continue
            at, side = _locate(screen, faces, samples[row, column] & FACE_MASK, column, row)
            x_m, y_m, z_m = _blend3(vertices, at, 0)
            probes[count, 0], probes[count, 1], probes[count, 2] = x_m, max(y_m, 1e-4), z_m
            nx, ny, nz = _blend3(vertices, at, NORMAL)
            probes[count, 3], probes[count, 4], probes[count, 5] = _unit(nx, ny, nz, side)
            cells[j + 1, i + 1] = count
            count += 1
    return cells, probes[:count]


@helper
def _likeness(probes: F32, p: int, z_m: float, normal: Any) -> float:
    """How well a probe stands for a point: by the way that it faces, and by its depth."""
    alike = normal[0] * probes[p, 3] + normal[1] * probes[p, 4] + normal[2] * probes[p, 5]
    return max(alike - 0.6, 0.004) * max(1.0 - 8.0 * abs(z_m - probes[p, 2]), 0.01)


@helper
def _sky_light(normal: Any, sun: Any) -> float:
    """Irradiance from an unhidden sky, 1 on level ground: more along the street and on the sun's side."""
    nx, ny, nz = normal
    upright = 1.0 - ny * ny
    return 0.5 + 0.5 * ny - 0.09 * nx * nx + (0.04 + 0.09 * (nx * sun[0] + nz * sun[2])) * upright


@helper
def _highlight(normal: Any, view: Any, sun: Any, roughness: float, softness: float) -> float:
    """The sun's reflection: a GGX lobe widened by the sun's own size, with Schlick's Fresnel term."""
    hx, hy, hz = _unit(view[0] + sun[0], view[1] + sun[1], view[2] + sun[2], 1.0)
    aligned = normal[0] * hx + normal[1] * hy + normal[2] * hz
    cosine = max(view[0] * hx + view[1] * hy + view[2] * hz, 0.3)
    width = roughness * roughness * roughness * roughness + 0.12 * softness * softness + 0.001
    spread = aligned * aligned * (width - 1.0) + 1.0
    slant = (1.0 - cosine) * (1.0 - cosine)
    return width * (0.04 + slant * slant * (1.0 - cosine)) / (4.0 * spread * spread * cosine * cosine)


@kernel
def shade(
    samples: I32,
    screen: F32,
    faces: I32,
    vertices: F32,
    cells: I32,
    probes: F32,
    step: int,
    table: F32,
    tiles: F32,
    artwork: F32,
    lamp: tuple[float, float, float, float, float, float],
    colour: F32,
    alpha: F32,
    corner: tuple[int, int],
) -> None:
    """Paint premultiplied `colour` and `alpha` from (row, column) `corner` on.

    `lamp` is the direction to the sun, its share, its softness, and the camera's height.
    """
    sun, sun_share, softness, eye_m = (lamp[0], lamp[1], lamp[2]), lamp[3], lamp[4], lamp[5]
    sun_power, sky_power, per_step = sun_share / max(sun[1], 0.25), 1.0 - sun_share, 1.0 / step
    for row in range(samples.shape[0] // SAMPLES):
        for column in range(samples.shape[1]):
            left = 0
            for k in range(SAMPLES):
                left |= (samples[np.uint32(row * SAMPLES + k), np.uint32(column)] != 0) << k
            for k in range(SAMPLES):
                if not left >> k & 1:
                    continue
                # Take every other sample that lies on much the same facet along with this one.
                sample = samples[row * SAMPLES + k, column]
                face, count = sample & FACE_MASK, 0
                for other in range(k, SAMPLES):
                    rival = samples[np.uint32(row * SAMPLES + other), np.uint32(column)]
                    near = abs((rival >> FACE_BITS) - (sample >> FACE_BITS)) < _SAME_SURFACE
                    if left >> other & 1 and near and faces[rival & FACE_MASK, 4] == faces[face, 4]:
                        left, count = left ^ (1 << other), count + 1

                at, side = _locate(screen, faces, face, column, row * SAMPLES + k)
                m = np.uint32(vertices[at[0], MATERIAL])
                x_m, y_m, z_m = _blend3(vertices, at, 0)
                u, v = _blend(vertices, at, U), _blend(vertices, at, V)
                nx, ny, nz = _blend3(vertices, at, NORMAL)
                nx, ny, nz = _unit(nx, ny, nz, side)
                lattice_x, lattice_y = (column + 0.5) * per_step + 0.5, (row + 0.5) * per_step + 0.5
                open_sky, open_sun, open_behind, total = 0.0, 0.0, 0.0, 0.0
                for cell in range(4):
                    i, j = np.uint32(int(lattice_x) + (cell & 1)), np.uint32(int(lattice_y) + (cell >> 1))
                    if cells[j, i] >= 0:
                        p = np.uint32(cells[j, i])
                        weight = (1.001 - abs(lattice_x - i)) * (1.001 - abs(lattice_y - j))
                        weight *= _likeness(probes, p, z_m, (nx, ny, nz))
                        open_sky, open_sun = (
                            open_sky + weight * probes[p, 6],
                            open_sun + weight * probes[p, 7],
                        )
                        open_behind, total = open_behind + weight * probes[p, 8], total + weight
                total = 1.0 / total
                open_sky, open_sun, open_behind = open_sky * total, open_sun * total, open_behind * total

                # Relief tilts the normal along the tangent and its cross product with the normal.
                _, du, dv = _tile(tiles, table, m, _RELIEF, u, v)
                du *= table[m, _RELIEF_M] * table[m, _RELIEF + 1]
                dv *= table[m, _RELIEF_M] * table[m, _RELIEF + 2]
                tx, ty, tz = _blend3(vertices, at, TANGENT)
                normal = _unit(
                    nx - du * tx + dv * (ny * tz - nz * ty),
                    ny - du * ty + dv * (nz * tx - nx * tz),
                    nz - du * tz + dv * (nx * ty - ny * tx),
                    1.0,
                )
                nx, ny, nz = normal

                # The surface's own colour: figure, print, wear, then dirt.
                grain = _tile(tiles, table, m, _GRAIN, u, v)[0] - 0.5
                stain = _tile(tiles, table, m, _STAINS, u, v)[0] - 0.5
                base = _towards((0.0, 0.0, 0.0), table, m, _COLOUR, 1.0)
                base = _towards(base, table, m, _SECOND, _tile(tiles, table, m, _FIGURE, u, v)[0])
                if table[m, _PRINT] > 0:
                    s = min(max(u * table[m, _PRINT], 0.0), artwork.shape[1] - 1.001)
                    t = min(max(v * table[m, _PRINT], 0.0), artwork.shape[0] - 1.001)
                    bare = 1.0 - _printed(artwork, s, t, 3)
                    base = (
                        bare * base[0] + _printed(artwork, s, t, 0),
                        bare * base[1] + _printed(artwork, s, t, 1),
                        bare * base[2] + _printed(artwork, s, t, 2),
                    )
                worn = table[m, _WEAR] * (0.35 + _blend(vertices, at, EDGE)) - 0.9 * stain + 0.7 * grain
                base = _towards(base, table, m, _WORN_COLOUR, 0.8 * _share(4.0 * (worn - 0.6)))
                splash = _share(1.0 - y_m * (1.0 / _SPLASH_M))
                dirt = _share(2.6 * stain + 0.5 * grain + 0.9 * splash * splash + 0.4 * (1.0 - open_sky))
                dirt *= table[m, _DIRT]
                red, green, blue = _towards(base, table, m, _DIRT_COLOUR, dirt)
                tone = _blend(vertices, at, TONE) * (1.0 + table[m, _MOTTLE] * grain)

                view = _unit(-x_m, eye_m - y_m, -z_m, 1.0)
                facing = _share(nx * view[0] + ny * view[1] + nz * view[2])
                grazing = (1.0 - facing) * (1.0 - facing)
                sunward = nx * sun[0] + ny * sun[1] + nz * sun[2]
                direct = sun_power * open_sun * max(sunward + 0.3 * softness * (1.0 - abs(sunward)), 0.0)
                bounce = _ROAD_ALBEDO * (0.5 - 0.5 * ny) * (0.45 + 0.55 * _share(2.0 * y_m))
                light = (
                    direct
                    + sky_power * _sky_light(normal, sun) * open_sky
                    + bounce * (0.25 + 0.75 * open_sky)
                )
                # Where the prop hides the sky, it shines in its own colour instead.
                own = (1.0 - open_sky) * (0.1 + 0.55 * open_sky) * (0.75 + 0.25 * ny)
                through = table[m, _THROUGH] * (
                    sun_power * open_behind * max(-sunward, 0.0) + sky_power * (0.4 - 0.3 * ny) * open_sky
                )
                fuzz = table[m, _SHEEN] * grazing * light
                matt = tone * (1.0 - table[m, _METAL])

                shine, mirrored = 0.0, 0.0
                if table[m, _GLOSS] > 0:
                    rx, ry = 2.0 * facing * nx - view[0], 2.0 * facing * ny - view[1]
                    street = _texel(tiles, table[m, _MIRROR], 127.5 + 126.0 * rx, 127.5 + 126.0 * ry)[0]
                    mirrored = street * (0.35 + 0.65 * sky_power) * open_sky * (0.5 + 0.5 * open_sky)
                    smooth = 1.0 - table[m, _ROUGHNESS]
                    fresnel = 0.045 + 0.9 * smooth * smooth * grazing * grazing * (1.0 - facing)
                    glint = direct * _highlight(normal, view, sun, table[m, _ROUGHNESS], softness)
                    coat = table[m, _GLOSS] * (1.0 - dirt) * (1.0 - 0.9 * stain)
                    shine = coat * (fresnel * mirrored + min(glint, 2.0))
                    matt *= 1.0 - min(coat * fresnel, 0.8)
                    mirrored = table[m, _METAL] * tone * (mirrored + 0.05 + min(8.0 * glint, 2.0))

                cover = count * (1.0 / SAMPLES)
                y, x = np.uint32(corner[0] + row), np.uint32(corner[1] + column)
                light, shine = light + 0.6 * fuzz, shine + 0.03 * fuzz
                colour[y, x, 0] += cover * (
                    red * (matt * (light + own * red + 1.2 * through) + mirrored) + shine
                )
                colour[y, x, 1] += cover * (
                    green * (matt * (light + own * green + 1.2 * through) + mirrored) + shine
                )
                colour[y, x, 2] += cover * (
                    blue * (matt * (light + own * blue + 0.4 * through) + mirrored) + shine
                )
                alpha[y, x] += cover


@kernel
def with_facets(faces: I32, vertices: F32) -> I32:
    """The faces with a fifth column, equal among those of one material that face much the same way."""
    out = np.empty((faces.shape[0], 5), np.int32)
    for face in range(faces.shape[0]):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        facet = int(vertices[a, MATERIAL])
        for axis in range(NORMAL, NORMAL + 3):
            facet = 8 * facet + int(3.5 + 0.8 * (vertices[a, axis] + vertices[b, axis] + vertices[c, axis]))
        out[face, 0], out[face, 1], out[face, 2] = a, b, c
        out[face, 3], out[face, 4] = faces[face, 3], facet
    return out
