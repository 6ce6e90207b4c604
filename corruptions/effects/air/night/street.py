"""A street on a coarse grid: what each cell shows, and where that is."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np

from corruptions.core import classes
from corruptions.core.arrays import F32, U8, Mask, bounding_box
from corruptions.effects.air.sky import is_sky
from corruptions.imaging.filters import resize_nearest
from corruptions.imaging.overlay import grid_shape
from corruptions.scene.camera import Camera
from corruptions.scene.scene import Scene

CELL_PX = 4.0
BONNET = 254  # Among `Street.surfaces`.
_LEVEL_M = 0.12  # What has no label and lies this near the ground is part of it.
_FARTHEST_M = 400.0


class Box(NamedTuple):
    """A region's bounds in cells, and how many of them it fills."""

    left: int
    top: int
    width: int
    height: int
    area: int

    @property
    def window(self) -> tuple[slice, slice]:
        return np.s_[self.top : self.top + self.height, self.left : self.left + self.width]


def regions(mask: Mask, least_cells: int = 1) -> list[Box]:
    """The connected regions of a mask, from left to right."""
    if not (bounds := bounding_box(mask)):
        return []
    left, top, width, height = bounds
    part = np.ascontiguousarray(mask[top : top + height, left : left + width]).view(np.uint8)
    stats = cv2.connectedComponentsWithStats(part, connectivity=4)[2][1:] + np.array([left, top, 0, 0, 0])
    return sorted(Box(*row) for row in stats[stats[:, cv2.CC_STAT_AREA] >= least_cells].tolist())


@dataclass(frozen=True, eq=False)
class Street:
    """Maps of a scene, (rows, columns), in cells of about `CELL_PX` reference pixels."""

    scene: Scene

    @cached_property
    def grid(self) -> tuple[int, int]:
        return grid_shape(self.scene.shape, CELL_PX)

    @cached_property
    def camera(self) -> Camera:
        """The scene's, counting in cells."""
        return self.scene.camera.scaled_to(self.grid, stated=self.scene.shape, squeezed=True)

    @cached_property
    def z(self) -> F32:
        return np.minimum(resize_nearest(self.scene.depth, self.grid), np.float32(_FARTHEST_M))

    @cached_property
    def x(self) -> F32:
        return ((np.arange(self.grid[1]) - self.camera.u0) / self.camera.fx).astype(np.float32) * self.z

    @cached_property
    def y(self) -> F32:
        slope = ((self.camera.horizon_v - np.arange(self.grid[0])) / self.camera.fy).astype(np.float32)
        return np.maximum(slope[:, None] * self.z + np.float32(self.camera.height_m), np.float32(0))

    @cached_property
    def labels(self) -> U8:
        return resize_nearest(self.scene.labels, self.grid)

    @cached_property
    def surfaces(self) -> U8:
        """`Scene.surfaces`, with unlabelled ground as road, the car's own `BONNET`, and always a sky."""
        surfaces = resize_nearest(self.scene.surfaces, self.grid)
        void = surfaces == classes.VOID
        surfaces[void & (self.y < _LEVEL_M)] = classes.ROAD
        if void.all():
            surfaces[is_sky(self.scene, self.grid)] = classes.SKY
        else:
            from_below = np.logical_and.accumulate(void[::-1])[::-1]
            surfaces[from_below & ~from_below[len(void) * 7 // 10]] = BONNET
        return surfaces

    def to_pixels(self, u: Any, v: Any) -> tuple[Any, Any]:
        """The frame's (u, v) at these of the grid."""
        (rows, columns), shape = self.grid, self.scene.shape
        return (u + 0.5) * (shape[1] / columns) - 0.5, (v + 0.5) * (shape[0] / rows) - 0.5

    def pixels_of(self, box: Box) -> tuple[slice, slice]:
        """The frame's window under a box."""
        (rows, columns), (height, width) = self.grid, self.scene.shape
        return np.s_[
            box.top * height // rows : (box.top + box.height) * height // rows,
            box.left * width // columns : (box.left + box.width) * width // columns,
        ]
