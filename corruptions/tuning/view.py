"""The frame that the tuner shows."""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from corruptions.core.validation import KeyPath
from corruptions.effects.lens.flare.placement import sun_showing
from corruptions.formats.manifest import Step
from corruptions.generation.job import Job
from corruptions.generation.plan import PlannedFrame
from corruptions.scene.scene import Frame, Scene
from corruptions.tuning.draft import Draft

_HIDDEN_SHOWING = 0.1  # A flare with less of its strength looks like none.


@dataclass(frozen=True)
class View:
    """One frame of the draft, as `generate` would make it."""

    draft: Draft
    job: Job
    planned: PlannedFrame
    scene: Scene
    steps: tuple[Step, ...]
    settled: bool  # If not, `planned` is the last view's, and these settings may yet give another.
    _frames: dict[float, Frame] = field(default_factory=dict)

    def at(self, severity: float) -> Frame:
        if severity not in self._frames:
            self._frames[severity] = self.job.renderer.render(self.scene, self.steps, severity)[0]
        return self._frames[severity]

    @property
    def frame(self) -> Frame:
        return self.at(self.job.recipe.checked_severity())

    @property
    def effects(self) -> tuple[str, ...]:
        return self.job.recipe.subsets[self.planned.subset].effects

    def placing(self, column: float, row: float) -> dict[KeyPath, Any]:
        """The edits that put the subset's last effect that can be placed at this pixel, if it has one."""
        for name in reversed(self.effects):
            if settings := self.job.renderer.effects[name].placed_at(self.scene, column, row):
                return {("effects", name, *key.split(".")): value for key, value in settings.items()}
        return {}

    def miss_px(self, severity: float, column: float, row: float) -> float:
        """How far from a pixel the nearest object stands."""
        return min(
            (math.dist(own.foot_uv, (column, row)) for own in self.at(severity).objects), default=math.inf
        )

    def corrected(self, aim: tuple[float, float], column: float, row: float) -> tuple[float, float]:
        """Where to pin the object that is pinned at `aim`, for it to stand at a pixel in the level shown."""
        camera = self.scene.camera
        foot = min((own.foot_uv for own in self.frame.objects), key=partial(math.dist, (column, row)))
        (aim_x, aim_z), (x, z) = camera.ground_point(*aim), camera.ground_point(*foot)
        wanted_x, wanted_z = camera.ground_point(column, row)
        u, v = camera.project(aim_x + wanted_x - x, 0, aim_z * wanted_z / z)
        return float(u), float(v)

    def remark(self) -> str:
        """Why the frame lacks what one would expect to see, if it does."""
        flares = (step.parameters for step in self.steps if step.effect == "flare")
        suns = ((own["across"], own["down"]) for own in flares if own.get("behind_scene"))
        if any(sun_showing(self.scene, place) < _HIDDEN_SHOWING for place in suns):
            return "The scene hides the light there. Click the sky, or set behind_scene: false."
        return ""

    def lack(self, job: Job) -> str | None:
        """What this frame would need under another job's settings, if it cannot be made with them."""
        for name, turn in zip(self.effects, self.planned.turns, strict=True):
            effect = job.renderer.effects[name]
            if turn.variant not in (effect.accepts(self.scene) if effect.needs_labels else effect.variants()):
                return effect.why_refused()
        return None
