"""The road users of one subset at one level: a row for each in each frame."""

from dataclasses import dataclass, field

import numpy as np

from corruptions.core.arrays import I64
from corruptions.evaluation.road_users.census import Rows
from corruptions.evaluation.road_users.close_ups import SHOWN, Loss, gravest_loss
from corruptions.evaluation.road_users.sightings import FRAME, SIGHTED, FrameUsers


@dataclass
class Listed:
    """The plain part of a tally, which is stored as JSON."""

    keys: list[str] = field(default_factory=list)  # One for each frame, as `scenes`.
    scenes: list[str] = field(default_factory=list)
    gravest: list[Loss] = field(default_factory=list)


@dataclass
class RoadUserTally:
    """Neither the order of adding nor merging changes any figure."""

    listed: Listed = field(default_factory=Listed)
    # In pieces, so that adding a frame copies nothing: read `users` and `frames`.
    user_rows: list[Rows] = field(default_factory=list)
    frame_rows: list[Rows] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.listed.keys)

    @property
    def users(self) -> Rows:
        """Rows of `SIGHTED`, frame after frame."""
        self.user_rows = [np.concatenate([np.empty(0, SIGHTED), *self.user_rows])]
        return self.user_rows[0]

    @property
    def frames(self) -> Rows:
        """Rows of `FRAME`."""
        self.frame_rows = [np.concatenate([np.empty(0, FRAME), *self.frame_rows])]
        return self.frame_rows[0]

    @property
    def frame_numbers(self) -> I64:
        """Each of the `users`' frames."""
        return np.repeat(np.arange(len(self.frames)), self.frames["users"])

    def add(self, frame: FrameUsers, *, key: str, scene: str) -> None:
        loss = gravest_loss(frame.users, key=key, scene=scene)
        self.merge(
            RoadUserTally(Listed([key], [scene], [loss] if loss else []), [frame.users], [frame.frame])
        )

    def merge(self, other: "RoadUserTally") -> None:
        self.listed.keys += other.listed.keys
        self.listed.scenes += other.listed.scenes
        self.listed.gravest = sorted(self.listed.gravest + other.listed.gravest)[:SHOWN]
        self.user_rows += other.user_rows
        self.frame_rows += other.frame_rows

    def among_gravest(self, loss: Loss) -> bool:
        """Whether a new `loss` would be."""
        return sum(known <= loss for known in self.listed.gravest) < SHOWN

    def keep(self, drawn: Loss) -> None:
        self.listed.gravest = [drawn if loss == drawn else loss for loss in self.listed.gravest]
