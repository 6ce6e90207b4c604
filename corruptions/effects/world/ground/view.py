"""The scene's camera for the band of rows that new ground is painted on, at any resolution."""

from dataclasses import dataclass, replace

import numpy as np

from corruptions.core.arrays import F32
from corruptions.core.classes import SIDEWALK, VOID
from corruptions.imaging.filters import WithTaps, with_taps
from corruptions.scene.camera import Camera
from corruptions.scene.scene import Layout

# Rows that a sloping street lifts to or above the horizon are drawn as if they lay this far away.
FARTHEST_M = 250.0


@dataclass(frozen=True)
class View:
    """A grid of (rows, columns) over the band, and the camera in its pixels. The horizon lies above it."""

    camera: Camera
    shape: tuple[int, int]

    def shrunk(self, down: float, across: float) -> "View":
        """A grid with about this many times fewer rows and columns."""
        shape = max(round(self.shape[0] / down), 1), max(round(self.shape[1] / across), 1)
        return _under_horizon(self.camera.scaled_to(shape, stated=self.shape, squeezed=True), shape)

    def dips(self) -> F32:
        """How many rows under the horizon each row lies, as a column."""
        return (np.arange(self.shape[0])[:, None] - self.camera.horizon_v).astype(np.float32)

    def distances(self) -> F32:
        """The z of the ground in each row, in metres, as a column."""
        return self.camera.ground_point(0.0, np.arange(self.shape[0], dtype=np.float32)[:, None])[1]

    def stretched(self, *maps: F32) -> WithTaps:
        """One to four coarse maps, for `enlarge_row` to bring to this view's size row by row."""
        planes = np.zeros((len(maps[0]), 4 if len(maps) > 1 else 1, maps[0].shape[1]), np.float32)
        planes[:, : len(maps)] = np.stack(maps, axis=1)
        return with_taps(planes, self.shape)

    def ground(self) -> tuple[F32, F32]:
        """The x of the ground at each pixel and the z of each row, in metres."""
        return self.camera.ground_point(
            np.arange(self.shape[1], dtype=np.float32), np.arange(self.shape[0], dtype=np.float32)[:, None]
        )


def _under_horizon(camera: Camera, shape: tuple[int, int]) -> View:
    lowest = -camera.fy * camera.height_m / FARTHEST_M
    return View(replace(camera, horizon_v=min(camera.horizon_v, lowest)), shape)


def ground_band(layout: Layout) -> slice | None:
    """The rows that new ground can show in, if the scene has any road or sidewalk."""
    least = layout.labels.min(axis=1)
    if least.min() > SIDEWALK:
        return None
    top = min(int(np.argmax(least <= SIDEWALK)), max(int(layout.camera.horizon_v + 12 * layout.scale), 0))
    return slice(top, int(np.flatnonzero(least != VOID)[-1]) + 1)


def view_of(layout: Layout, band: slice) -> View:
    camera, (rows, columns) = layout.camera, layout.shape
    # The bounds lie far outside any driving camera, and keep the work per frame finite.
    bounded = replace(
        camera,
        fx=float(np.clip(camera.fx, columns / 8, columns * 8)),
        fy=float(np.clip(camera.fy, rows / 8, rows * 8)),
        u0=float(np.clip(camera.u0, 0, columns)),
        horizon_v=float(max(camera.horizon_v - band.start, -2 * rows)),
        height_m=float(np.clip(camera.height_m, 0.5, 5.0)),
    )
    return _under_horizon(bounded, (band.stop - band.start, columns))
