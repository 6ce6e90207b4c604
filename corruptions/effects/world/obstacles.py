"""The `obstacles` effect: lost cargo on the road, at distances that the levels state in metres."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import Field

from corruptions.assets.props import cargo
from corruptions.core.records import Levels, Range, at
from corruptions.effects.world.objects.settings import Appearance, AskedDistance, InsertionSettings, Wish
from corruptions.effects.world.objects.unknown import Unknown
from corruptions.scene.scene import Scene

_CARGO_HEIGHT_M = (0.1, 0.6)


class LevelSettings(Appearance):
    distance_m: Levels[AskedDistance]


class Settings(InsertionSettings):
    """Explained key by key in recipes/effects/obstacles.yaml."""

    distance_factor: Range[Annotated[float, Field(ge=0.5, le=2)]]
    reach_share: Annotated[float, Field(ge=0.1, le=1)]
    levels: LevelSettings

    def wish(self) -> Wish:
        middle_m = at(self.levels.distance_m, 3)
        ratios = tuple(distance_m / middle_m for distance_m in self.levels.distance_m)
        return Wish(
            ratios=ratios,
            reach=(min(min(ratios) / self.reach_share, 1.0), max(max(ratios) * self.reach_share, 1.0)),
            distance_m=(middle_m * self.distance_factor[0], middle_m * self.distance_factor[1]),
            ground="lane" if self.own_lane else "road",
        )


class Obstacles(Unknown[Settings]):
    """Small things lie on the road, as in SegmentMeIfYouCan's obstacle track."""

    version = 2
    settings_type = Settings

    def shipped_classes(self) -> Iterable[str]:
        return cargo.CLASSES

    def joins(self, class_name: str) -> bool:
        """Only if it is of the cargo's size, since one bank serves `objects` too."""
        low, high = _CARGO_HEIGHT_M
        heights = (cut_out.entry.height_m for cut_out in self._banks.of_class(class_name))
        return super().joins(class_name) and all(low <= height <= high for height in heights if height)

    def placed_at(self, scene: Scene, column: float, row: float) -> dict[str, Any]:
        return {}  # The levels say where the pieces lie.


EFFECT = Obstacles
