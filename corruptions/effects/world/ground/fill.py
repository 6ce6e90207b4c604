"""What every kind of ground is given, and what it gives back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from corruptions.core.arrays import F32, U8
from corruptions.core.seeding import Rng
from corruptions.effects.world.ground.view import View
from corruptions.scene.scene import Scene


@dataclass(frozen=True, kw_only=True)
class Site:
    """Where a canvas is to be painted. Its maps lie on `grid`."""

    scene: Scene
    band: slice  # The scene's rows that the canvas lies over.
    view: View  # At no more than the 2048x1024 for which the built-in kinds have detail.
    grid: View  # A coarse view of the same band, for whatever is smooth.
    rng: Rng  # Unfolds the frame's stored seed, the same at every severity.
    cover: F32  # How far inside the covered region each cell lies; negative outside it.
    sunlit: F32  # From 0, in shade or under cloud, to 1.
    shore_m: F32  # How far each cell shows below the nearest thing that stands in the ground.
    depth_m: float  # How high the new ground stands above the road.


class Canvas(NamedTuple):
    """New ground as it shows where white is 1, over the whole band."""

    # sRGB, at any resolution. The fourth byte is 0, or the height in `PLANT_STEP_M` of the plant that shows.
    pixels: U8
    swell_m: F32 | float = 0.0  # How far the surface lies above its mean, on the grid.


PLANT_STEP_M = 0.004


class Edge(NamedTuple):
    """How a kind of ground ends, on the road and against things."""

    width_m: float = 0.002  # The depth at which what lies under it no longer shows through.
    fraying_m: float = 0.0  # Over this depth it breaks up into grains.
    darkening: float = 0.0  # At the very edge, as a share. Below 0 it is brighter there.


@dataclass(frozen=True, kw_only=True)
class Fill(ABC):
    standing_m: float = 0.0  # How high its plants or stones stand, on average.
    shadowing: float = 1.0  # How much of a shadow shows on it.
    dappling: float = 0.0  # From 0 to 1: how unevenly it is lit, as through trees.
    edge: Edge = Edge()  # noqa: RUF009 (it is immutable)

    @abstractmethod
    def paint(self, site: Site) -> Canvas: ...
