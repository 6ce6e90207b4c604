"""The loops that add up lamps on a coarse grid: their light on surfaces, in the road, and in the lens."""

from typing import NamedTuple

import numpy as np

from corruptions.core.arrays import F32
from corruptions.core.jit import kernel

_ZERO, _ONE = np.float32(0), np.float32(1)
_LAMP_SIZE_M2 = np.float32(1.0)  # Added to a squared distance, since neither lamp nor surface is a point.
_WRAP = np.float32(0.1)  # A surface that faces away gets this share, as its normal is only a guess.
_HALF = np.float32(0.5)


class Sources(NamedTuple):
    """Lamps in the street, one to a row."""

    place: F32  # x, y, z.
    intensity: F32  # Red, green and blue along the axis, in white at one metre.
    axis: F32  # A unit vector.
    lobe: F32  # The cosines off the axis at which the beam starts and is whole, and the share that spills.


class Glows(NamedTuple):
    """Lamps in the picture, one to a row."""

    place: F32  # u, v.
    light: F32  # Red, green and blue at the middle.
    radius: F32


@kernel
def illuminate(points: F32, normals: F32, sources: Sources, light: F32) -> None:
    """Add each lamp's light by the inverse square and cosine laws. Maps are (rows, planes, columns)."""
    share = np.empty(points.shape[2], np.float32)
    for v in range(len(points)):
        xs, ys, zs = points[v, 0], points[v, 1], points[v, 2]
        across, up, along = normals[v, 0], normals[v, 1], normals[v, 2]
        for n in range(len(sources.place)):
            x, y, z = sources.place[n, 0], sources.place[n, 1], sources.place[n, 2]
            axis_x, axis_y, axis_z = sources.axis[n, 0], sources.axis[n, 1], sources.axis[n, 2]
            start, spill = sources.lobe[n, 0], sources.lobe[n, 2]
            steepness = _ONE / (sources.lobe[n, 1] - start)
            for u in range(share.size):
                dx, dy, dz = x - xs[u], y - ys[u], z - zs[u]
                nearness = _ONE / np.sqrt(dx * dx + dy * dy + dz * dz + _LAMP_SIZE_M2)
                aim = -(dx * axis_x + dy * axis_y + dz * axis_z) * nearness
                beam = min(max((aim - start) * steepness, _ZERO), _ONE)
                facing = max((dx * across[u] + dy * up[u] + dz * along[u]) * nearness, _ZERO)
                wrapped = facing + _WRAP * (_ONE - up[u])
                share[u] = (beam * beam + spill) * wrapped * nearness * nearness
            for c in range(3):
                channel, intensity = light[v, c], sources.intensity[n, c]
                for u in range(share.size):
                    channel[u] += intensity * share[u]


@kernel
def mirror(points: F32, gloss: F32, eye_m: float, roughness: float, sources: Sources, light: F32) -> None:
    """Add the lamps as level ground mirrors them, whose facets have slopes of about `roughness`.

    A facet must face halfway between lamp and eye. At a grazing view that is far easier along the line
    between them than across it, which draws each lamp out into a streak.
    """
    columns, eye = points.shape[2], np.float32(eye_m)
    share, views = np.empty(columns, np.float32), np.empty(columns, np.float32)
    per_slope = np.float32(1 / (roughness * roughness))
    for v in range(len(points)):
        xs, zs, shine = points[v, 0], points[v, 2], gloss[v]
        for u in range(columns):
            views[u] = _ONE / np.sqrt(xs[u] * xs[u] + eye * eye + zs[u] * zs[u])
        for n in range(len(sources.place)):
            x, y, z = sources.place[n, 0], sources.place[n, 1], sources.place[n, 2]
            for u in range(columns):
                dx, dz, view = x - xs[u], z - zs[u], views[u]
                nearness = _ONE / np.sqrt(dx * dx + y * y + dz * dz + _LAMP_SIZE_M2)
                half_x, half_z = dx * nearness - xs[u] * view, dz * nearness - zs[u] * view
                half_y = y * nearness + eye * view
                level = half_y * half_y
                facets = level / (level + (half_x * half_x + half_z * half_z) * per_slope)
                grazing = max(_ONE - _HALF * half_y, _ZERO)  # Schlick's approximation of Fresnel's law.
                fresnel = grazing * grazing * grazing * grazing * grazing
                share[u] = shine[u] * facets * facets * fresnel * nearness * nearness
            for c in range(3):
                channel, intensity = light[v, c], sources.intensity[n, c]
                for u in range(columns):
                    channel[u] += intensity * share[u]


@kernel
def add_halos(glows: Glows, light: F32) -> None:
    """Add to (rows, planes, columns) a halo round each lamp, which falls with the square of the distance."""
    share, us = np.empty(light.shape[2], np.float32), np.arange(light.shape[2]).astype(np.float32)
    for v in range(len(light)):
        for n in range(len(glows.place)):
            middle, down = glows.place[n, 0], np.float32(v) - glows.place[n, 1]
            size = glows.radius[n] * glows.radius[n]
            for u in range(share.size):
                share[u] = size / ((us[u] - middle) * (us[u] - middle) + (down * down + size))
            for c in range(3):
                channel, peak = light[v, c], glows.light[n, c]
                for u in range(share.size):
                    channel[u] += peak * share[u]


@kernel
def add_streaks(glows: Glows, directions: F32, widths: F32, light: F32) -> None:
    """Add a ray from each lamp along its unit vector. It fades over its radius, and widens as it goes."""
    share, us = np.empty(light.shape[2], np.float32), np.arange(light.shape[2]).astype(np.float32)
    for n in range(len(glows.place)):
        cosine, sine, length = directions[n, 0], directions[n, 1], glows.radius[n]
        middle, row, width = glows.place[n, 0], glows.place[n, 1], widths[n]
        ends = row, row + length * sine
        for v in range(max(int(min(ends) - 6 * width), 0), min(int(max(ends) + 6 * width), len(light))):
            down = np.float32(v) - row
            for u in range(share.size):
                along = ((us[u] - middle) * cosine + down * sine) / length
                aside = ((us[u] - middle) * sine - down * cosine) / (width * (_ONE + abs(along)))
                left, bell = max(_ONE - along, _ZERO), _ONE / (_ONE + _HALF * aside * aside)
                fading = left * left / (_ONE + np.float32(4) * along) if along > 0 else _ZERO
                share[u] = fading * bell * bell
            for c in range(3):
                channel, peak = light[v, c], glows.light[n, c]
                for u in range(share.size):
                    channel[u] += peak * share[u]
