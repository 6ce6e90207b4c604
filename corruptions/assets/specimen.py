"""What a built-in model is to the code that places it: a size, and a mesh that is built when it is drawn."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from corruptions.render.drawing import render_model
from corruptions.render.mesh import Assembly, assemble
from corruptions.render.sprite import Sprite
from corruptions.scene.camera import Camera
from corruptions.scene.light import Light


@dataclass(frozen=True, kw_only=True)
class Specimen:
    """One member of a class. Its sizes are those of the box that it fills at yaw 0, with its front to -z.

    Placing an object asks for many specimens and builds one, so making one must be cheap. The model is
    stretched to fill the box exactly, and its foot point is the middle of the box's floor.
    """

    width_m: float
    height_m: float
    depth_m: float
    build: Callable[[], Assembly]  # Gives the same model at every call.
    yaw_rad: float  # How it likes to stand. A positive yaw turns its front to the right.

    def scaled_to(self, height_m: float) -> "Specimen":
        """The same thing at another height, with its proportions kept."""
        ratio = height_m / self.height_m
        return replace(self, width_m=self.width_m * ratio, height_m=height_m, depth_m=self.depth_m * ratio)

    def render(
        self,
        *,
        camera: Camera,
        shape: tuple[int, ...],
        x_m: float,
        z_m: float,
        yaw_rad: float,
        light: Light,
        blur_px: float = 0.0,
        dust: float = 0.0,
    ) -> Sprite:
        """Draw it and its shadows, standing at (x, z) in a frame of (rows, columns) `shape`."""
        model = self.build()
        extents = self.width_m, self.height_m, self.depth_m
        mesh = assemble(model.parts, extents, x_m=x_m, z_m=z_m, yaw_rad=yaw_rad)
        return render_model(
            model, mesh, camera=camera, shape=shape, light=light, blur_px=blur_px, worn=True, dust=dust
        )
