"""Cameras as recipes, layouts and Cityscapes' calibration files state them."""

import json
from typing import Annotated

from pydantic import Field, model_validator

from corruptions.core import exact
from corruptions.core.arrays import U8
from corruptions.core.errors import InputError
from corruptions.core.records import Record
from corruptions.formats.trees import Member
from corruptions.scene.camera import Camera

_Pixels = Annotated[float, Field(ge=0, le=100_000)]
_Focal = Annotated[float, Field(ge=10, le=100_000)]
_Side = Annotated[int, Field(ge=16, le=100_000)]


class CameraSettings(Record):
    """A camera, in the pixels of an image of a stated size."""

    width_px: _Side
    height_px: _Side
    fx_px: _Focal
    fy_px: _Focal
    u0_px: _Pixels
    v0_px: _Pixels
    horizon_row_px: _Pixels
    height_m: Annotated[float, Field(ge=0.1, le=20)]
    squeezed: bool = False

    @model_validator(mode="after")
    def _looks_through_its_image(self) -> "CameraSettings":
        if self.u0_px > self.width_px or max(self.v0_px, self.horizon_row_px) >= self.height_px:
            raise ValueError(
                f"u0_px, v0_px and horizon_row_px must lie within {self.width_px}x{self.height_px}; "
                "state all of them for the image size that width_px and height_px give"
            )
        return self

    @property
    def shape(self) -> tuple[int, int]:
        return self.height_px, self.width_px

    def camera(self) -> Camera:
        return Camera(
            fx=self.fx_px,
            fy=self.fy_px,
            u0=self.u0_px,
            v0=self.v0_px,
            horizon_v=self.horizon_row_px,
            height_m=self.height_m,
        )

    def for_image(self, shape: tuple[int, ...], *, squeezed: bool = False) -> Camera:
        return self.camera().scaled_to(shape, stated=self.shape, squeezed=squeezed or self.squeezed)

    def for_scene(self, labels: U8, image: U8 | None, *, squeezed: bool = False) -> Camera:
        """The camera at a scene's size, with its horizon fitted to the `labels` or else the `image`."""
        camera = self.for_image(labels.shape, squeezed=squeezed)
        zoom = camera.fy / self.fy_px
        whole, lost = (self.horizon_row_px + 0.5) * zoom - 0.5, self.height_px * zoom - len(labels)
        # A crop has usually lost the bonnet, the sky, or as much of both.
        rows = (whole, whole - lost, whole - lost / 2) if lost > 1 else ()
        return camera.fitted_to(labels, image, among_rows=rows)


# A typical calibration.
CITYSCAPES_CAMERA = CameraSettings(
    width_px=2048,
    height_px=1024,
    fx_px=2262.52,
    fy_px=2265.3,
    u0_px=1096.98,
    v0_px=513.137,
    horizon_row_px=427,
    height_m=1.22,
)


def read_calibration(member: Member) -> Camera:
    """The camera in a Cityscapes `_camera.json`, for 2048x1024."""
    content = member.read()
    try:
        data = json.loads(content)
        fx, fy, u0, v0 = (float(data["intrinsic"][key]) for key in ("fx", "fy", "u0", "v0"))
        height, pitch, baseline = (float(data["extrinsic"][key]) for key in ("z", "pitch", "baseline"))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{member} is not a Cityscapes camera file ({error!r}); copy it again") from error
    if not (all(0 < x < 1e6 for x in (fx, fy, u0, v0, height, baseline)) and abs(pitch) < 1):
        raise InputError(f"{member} has an impossible focal length, centre, height, pitch or baseline")
    horizon = v0 - fy * float(exact.tan(pitch))
    return Camera(
        fx=fx,
        fy=fy,
        u0=u0,
        v0=v0,
        horizon_v=horizon,
        height_m=height,
        depth_at_unit_disparity_m=fx * baseline,
    )
