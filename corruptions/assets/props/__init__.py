"""Built-in 3D props: seeded models of everyday things, lit and rendered through a scene's camera."""

from dataclasses import dataclass

from corruptions.assets.props.designs import DESIGNS
from corruptions.assets.props.designs.base import draw_specimen
from corruptions.assets.specimen import Specimen
from corruptions.core.errors import InputError, suggestion
from corruptions.core.seeding import Rng
from corruptions.render.sprite import Sprite
from corruptions.scene.camera import Camera
from corruptions.scene.light import Light

__all__ = ["CLASSES", "PropSize", "prop_size", "render_prop", "specimen"]

CLASSES: tuple[str, ...] = tuple(DESIGNS)


@dataclass(frozen=True)
class PropSize:
    """The box that a prop fills at yaw 0. Its foot point is the middle of that box's floor."""

    width_m: float
    height_m: float
    depth_m: float


def specimen(name: str, seed: int) -> Specimen:
    """The prop that a seed gives: one of the class's designs, in one of its sizes."""
    if name not in DESIGNS:
        raise InputError(
            f"There is no prop {name!r}{suggestion(name, CLASSES)} The props: {', '.join(CLASSES)}"
        )
    return draw_specimen(DESIGNS[name], Rng("prop", name, int(seed)))


def prop_size(name: str, seed: int) -> PropSize:
    """The extents of the prop that `render_prop` draws for this class and seed, without building it."""
    prop = specimen(name, seed)
    return PropSize(prop.width_m, prop.height_m, prop.depth_m)


def render_prop(
    name: str,
    seed: int,
    *,
    camera: Camera,
    shape: tuple[int, ...],
    x_m: float,
    z_m: float,
    yaw_rad: float,
    light: Light,
) -> Sprite:
    """Draw a prop and its shadows, standing at (x, z) in a frame of (rows, columns) `shape`.

    At yaw 0 its front faces -z, back towards the camera; a positive yaw turns the front to the right.
    """
    prop = specimen(name, seed)
    return prop.render(camera=camera, shape=shape, x_m=x_m, z_m=z_m, yaw_rad=yaw_rad, light=light)
