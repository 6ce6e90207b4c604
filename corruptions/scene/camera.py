"""A pinhole camera above flat ground."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from corruptions.core.arrays import REFERENCE_HEIGHT, REFERENCE_WIDTH, U8
from corruptions.core.classes import VOID
from corruptions.scene.horizon import horizon_by_labels, horizon_by_lines


def same_proportions(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Whether two shapes are resized copies of each other, up to a rounded row and column."""
    (rows, columns), (large_rows, large_columns) = sorted((one[:2], other[:2]))
    return abs(rows * large_columns - columns * large_rows) < large_rows + large_columns


@dataclass(frozen=True, kw_only=True)
class Camera:
    """Looks level along +z, with x to the right and y up from the ground, all in metres.

    A driving camera is pitched by two or three degrees. That is modelled as a shift of the horizon, which
    keeps verticals upright and misjudges sizes by about one per cent. Roll is ignored.

    `fx` and `fy` are the focal lengths, (`u0`, `v0`) is the principal point and `horizon_v` the horizon's
    row, all in pixels. The camera is `height_m` above the ground.
    """

    fx: float
    fy: float
    u0: float
    v0: float
    horizon_v: float
    height_m: float
    depth_at_unit_disparity_m: float | None = None  # Focal length times baseline, as calibrated.

    def project(self, x: Any, y: Any, z: Any) -> tuple[Any, Any]:
        """The column and row of the point (`x`, `y`, `z`) in front of the camera. Arrays will do."""
        return self.u0 + self.fx * x / z, self.horizon_v + self.fy * (self.height_m - y) / z

    def ground_point(self, u: Any, v: Any) -> tuple[Any, Any]:
        """The (x, z) of the ground seen at column `u` and row `v`, below the horizon. Arrays will do."""
        z = self.fy * self.height_m / (v - self.horizon_v)
        return (u - self.u0) * z / self.fx, z

    def scaled_to(
        self,
        shape: tuple[int, ...],
        *,
        stated: tuple[int, int] = (REFERENCE_HEIGHT, REFERENCE_WIDTH),
        squeezed: bool = False,
    ) -> "Camera":
        """This camera, whose image has `stated` rows and columns, for an image of another `shape`.

        One with other proportions is taken for a crop, whose pixels stay square, unless it is `squeezed`.
        """
        down, across = shape[0] / stated[0], shape[1] / stated[1]
        whole_view = squeezed or same_proportions(shape, stated)
        return replace(
            self,
            fx=self.fx * (across if whole_view else max(down, across)),
            fy=self.fy * (down if whole_view else max(down, across)),
            u0=(self.u0 + 0.5) * across - 0.5,
            v0=(self.v0 + 0.5) * down - 0.5,
            horizon_v=(self.horizon_v + 0.5) * down - 0.5,
        )

    def fitted_to(self, labels: U8, image: U8 | None = None, *, among_rows: Sequence[float] = ()) -> "Camera":
        """This camera with the horizon that a scene's `labels` show or, if they have no paving, its `image`.

        The stated horizon stays if the scene agrees with it. A crop's may lie in any of `among_rows`.
        """
        seen = horizon_by_labels(labels, self.fy, self.height_m)
        if seen is None and image is not None and labels.min() == VOID:
            seen = horizon_by_lines(image, self.fy)
        if seen is None:
            return self
        believed = [row for row in among_rows or (self.horizon_v,) if seen.highest <= row <= seen.lowest]
        return replace(self, horizon_v=min(believed, key=lambda row: abs(row - seen.row), default=seen.row))
