"""Where an object would go, for tools that paint one there."""

from dataclasses import dataclass, replace

from corruptions.core.errors import InputError, suggestion
from corruptions.core.seeding import Rng
from corruptions.effects.world.objects.placement import Search, Stand, flat_body
from corruptions.effects.world.objects.room import Room
from corruptions.effects.world.objects.settings import Settings
from corruptions.scene.scene import Layout


@dataclass(frozen=True, kw_only=True)
class Spot:
    """A free place for an object at level 3, in the scene's own pixels."""

    foot_uv: tuple[float, float]
    width_px: float
    height_px: float
    height_m: float
    distance_m: float

    @property
    def box_xywh(self) -> tuple[int, int, int, int]:
        width, height = max(round(self.width_px), 1), max(round(self.height_px), 1)
        return round(self.foot_uv[0] - (width - 1) / 2), round(self.foot_uv[1]) + 1 - height, width, height


def plan_spot(
    layout: Layout, settings: Settings, class_name: str, rng: Rng, *, height_m: float | None = None
) -> Spot | None:
    """An unhidden place for a class, on a line that is free at every level, or None if the scene has none.

    The height is drawn from the recipe's range unless it is given. The box is as wide as the class is long,
    but at most twice its height.
    """
    if class_name not in settings.sizes:
        raise InputError(f"The recipe has no size for {class_name!r}{suggestion(class_name, settings.sizes)}")
    size = settings.sizes[class_name]
    height_m = rng.uniform(*settings.height_m or size.height_m) if height_m is None else height_m
    body = flat_body(height_m, min(size.length_m / size.height_m[1], 2.0), None)
    unhidden = replace(settings.wish(), partly_hidden_chance=0.0)
    if (track := Search(Room(layout, unhidden.ground), body, unhidden).choose(rng)) is None:
        return None
    stand = Stand.on(track, 3, layout.camera)
    return Spot(
        foot_uv=(stand.u, stand.v),
        width_px=layout.camera.fx * body.width_m / stand.z_m,
        height_px=layout.camera.fy * height_m / stand.z_m,
        height_m=height_m,
        distance_m=stand.z_m,
    )
