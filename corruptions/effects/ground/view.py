"""The camera that sees new ground, in the pixels of the band of rows that it is painted on."""

from typing import NamedTuple

import numpy as np

from corruptions.core.arrays import F64, REFERENCE_HEIGHT, REFERENCE_WIDTH
from corruptions.core.classes import SIDEWALK
from corruptions.core.scene import Layout

# Rows that a sloping street lifts to or above the horizon are drawn as if they lay this far away.
FARTHEST_M = 250.0


class View(NamedTuple):
    """A camera in the pixels of a canvas, whose row 0 is the scene's first row with ground on it."""

    rows: int
    columns: int
    fx: float
    fy: float
    u0: float
    horizon_v: float  # Always above row 0.
    height_m: float

    def coarse(self, cell_px: int) -> "View":
        """The view of a grid whose cells are about this many pixels wide."""
        return self.resized(-(-self.rows // cell_px), -(-self.columns // cell_px))

    def narrowed(self) -> "View":
        """Half as many columns. Ripples and waves are far wider on screen than tall, so they lose nothing."""
        return self.resized(self.rows, (self.columns + 1) // 2)

    def resized(self, rows: int, columns: int) -> "View":
        down, across = rows / self.rows, columns / self.columns
        u0, horizon_v = (self.u0 + 0.5) * across - 0.5, (self.horizon_v + 0.5) * down - 0.5
        fx, fy = self.fx * across, self.fy * down
        return View(
            rows, columns, fx, fy, u0, min(horizon_v, -fy * self.height_m / FARTHEST_M), self.height_m
        )

    def distances(self) -> F64:
        """The z of the ground in each row, in metres, as a column."""
        return (self.fy * self.height_m / (np.arange(self.rows) - self.horizon_v))[:, None]

    def ground(self) -> tuple[F64, F64]:
        """The x of each pixel and the z of each row."""
        z = self.distances()
        return (np.arange(self.columns) - self.u0) * (z / self.fx), z


def ground_band(layout: Layout) -> slice | None:
    """The rows from the first to the last with road or sidewalk, if there is any."""
    rows = np.flatnonzero(layout.labels.min(axis=1) <= SIDEWALK)
    return slice(int(rows[0]), int(rows[-1]) + 1) if rows.size else None


def view_of(layout: Layout, band: slice) -> View:
    """The scene's camera for a band of its rows, with the horizon raised above them where need be."""
    camera, (rows, columns) = layout.camera, layout.shape
    # The bounds lie far outside any driving camera, and keep the work per frame finite.
    fx, fy = min(max(camera.fx, columns / 8), columns * 8), min(max(camera.fy, rows / 8), rows * 8)
    height_m = min(max(camera.height_m, 0.5), 5.0)
    horizon_v = min(max(camera.horizon_v - band.start, -2 * rows), -fy * height_m / FARTHEST_M)
    u0 = min(max(camera.u0, 0), columns)
    return View(band.stop - band.start, columns, *map(float, (fx, fy, u0, horizon_v, height_m)))


def painted_view(view: View, layout: Layout) -> View:
    """`view`, at no more than the 2048x1024 for which the built-in kinds have detail."""
    rows, columns = layout.shape
    shrink = min(1.0, REFERENCE_HEIGHT / rows, 2 * REFERENCE_WIDTH / columns)
    return view.resized(max(round(view.rows * shrink), 1), max(round(view.columns * shrink), 1))
