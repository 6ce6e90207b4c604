"""What every kind of ground is given, and what it gives back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from corruptions.core.arrays import U8
from corruptions.core.jit import helper
from corruptions.core.scene import Scene
from corruptions.core.seeding import Rng
from corruptions.effects.ground.cover import Cover, Edge
from corruptions.effects.ground.view import View
from corruptions.effects.ground.words import U32

Colour = tuple[float, float, float]  # Linear RGB.


@dataclass(frozen=True, kw_only=True)
class Job:
    """One canvas to paint."""

    scene: Scene
    band: slice  # The scene's rows that the canvas lies over.
    view: View
    grid: View  # A coarse view of the same band, for whatever is smooth.
    cell_labels: U8  # The labels on that grid.
    rng: Rng  # Unfolds the frame's stored seed, the same at every severity.
    cover: Cover | None  # None where all the ground is covered.


@dataclass(frozen=True, kw_only=True)
class Kind(ABC):
    standing_m: float = 0.0  # How high it rises above the place that it covers.
    dappling: float = 0.0  # From 0 to 1: how unevenly it is lit, as through trees.

    @abstractmethod
    def paint(self, job: Job) -> U32:
        """The canvas, evenly lit."""


@dataclass(frozen=True, kw_only=True)
class Surface(Kind):
    """Ground that lies flat enough to be painted everywhere and then cut to its cover."""

    edge: Edge = Edge()  # noqa: RUF009 (it is immutable)

    @abstractmethod
    def colours(self, job: Job) -> U32:
        """An opaque canvas."""

    def paint(self, job: Job) -> U32:
        canvas = self.colours(job)
        if job.cover:
            job.cover.cut(canvas, self.edge)
        return canvas


@helper
def photographed(light: Any) -> Any:
    """A camera's response: linear up to 0.6, then a shoulder that nears white without clipping."""
    over = np.maximum(light - 0.6, 0.0)
    return light - over + 0.4 * over / np.sqrt(0.16 + over * over)
