"""What every kind of ground is given, and what it gives back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from corruptions.core.arrays import F32, F64, U8
from corruptions.core.scene import Scene
from corruptions.core.seeding import Rng
from corruptions.effects.ground.cover import Cover, Edge
from corruptions.effects.ground.view import U32, View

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


def photographed(light: F32 | F64) -> F32:
    """A camera's response: linear up to 0.6, then a shoulder that nears white without clipping."""
    over = np.maximum(light - 0.6, 0)
    return (light - over + 0.4 * over / np.sqrt(0.16 + over * over)).astype(np.float32)
