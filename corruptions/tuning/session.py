"""What the tuner shows and saves, apart from its page."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from corruptions.core.errors import InputError
from corruptions.core.parallel import parallel_map
from corruptions.core.validation import KeyPath
from corruptions.effects.lens.flare.placement import sun_showing
from corruptions.formats.files import write_file
from corruptions.formats.guards import guard_files
from corruptions.formats.manifest import Step
from corruptions.generation.job import Job
from corruptions.generation.plan import PlannedFrame
from corruptions.generation.renderer import Renderer
from corruptions.generation.selection import Filter
from corruptions.scene.scene import Frame, Scene
from corruptions.tuning.draft import Draft
from corruptions.tuning.keys import level_keys

_MARK = "Saved by `corruptions tune`."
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


class Session:
    """A draft, one of its frames, and the file that it is saved to. A refused change changes nothing."""

    def __init__(self, draft: Draft, job: Job, out: Path, workers: int | None = None) -> None:
        self.out, self._workers = out, workers
        self._inputs = (*job.sources, *job.renderer.library.folders)
        draft.check_out(out)
        guard_files([out], marks=[_MARK], inputs=self._inputs)
        self._written: bytes | None = None
        self.edits = dict(draft.edits)  # With those that do nothing for now, which the draft leaves out.
        planned = self._plan(job, "", 0)[-1]
        scene = job.read(planned.scene)
        self.view = View(draft, job, planned, scene, job.renderer.sample(scene, planned), True)
        self.view.at(job.recipe.checked_severity())

    def _plan(self, job: Job, subset: str, position: int) -> list[PlannedFrame]:
        """A subset's frames up to a position. The first subset stands in for one that the recipe lacks."""
        subset = subset if subset in job.recipe.subsets else next(iter(job.recipe.subsets))
        return job.plan(Filter([subset], position + 1), workers=self._workers)

    def _successor(self, job: Job) -> PlannedFrame:
        """The frame that takes the shown one's place under other settings: on its scene, if that is near."""
        old = self.view.planned
        plan = self._plan(job, old.subset, old.position)
        same = (new for new in plan if (new.scene, new.repeat) == (old.scene, old.repeat))
        return next(same, plan[-1]) if job.recipe.seed == self.view.job.recipe.seed else plan[-1]

    def _show(self, draft: Draft, job: Job, planned: PlannedFrame, *, settled: bool = True) -> None:
        old, recipe = self.view, job.recipe
        before, files = old.job.recipe, job.scenes[planned.scene]
        alike = (recipe.camera, recipe.inputs_of(files)) == (before.camera, before.inputs_of(files))
        scene = old.scene if alike and planned.scene == old.planned.scene else job.read(planned.scene)
        view = View(draft, job, planned, scene, job.renderer.sample(scene, planned), settled)
        view.at(recipe.checked_severity())
        self.view = view

    def edit(self, edits: Mapping[KeyPath, Any], *, stay: bool = False) -> None:
        """Change some keys, or raise `InputError`. With `stay`, the scene that is shown must take them."""
        self._apply(self.edits | dict(edits), edits, stay)

    def undo(self, path: KeyPath) -> None:
        """Give a key the value that it began with."""
        self._apply({key: value for key, value in self.edits.items() if key != path}, [path], False)

    def place(self, column: float, row: float) -> None:
        if not (edits := self.view.placing(column, row)):
            raise InputError(f"The recipe's keys cannot place {' or '.join(self.view.effects)}.")
        self.edit(edits, stay=True)

    def add_level(self) -> None:
        """Show a new last level, which repeats the subset's last step."""
        last = self.view.job.recipe.last_level
        if not (keys := level_keys(self.view.job.renderer, self.view.effects)):
            raise InputError("No key of this subset changes with the level.")
        lists = {key.path: [key.continued(level, last) for level in range(last + 2)] for key in keys}
        self.edit(lists | {("severity",): last + 1})

    def _apply(self, wanted: dict[KeyPath, Any], changed: Iterable[KeyPath], stay: bool) -> None:
        old, draft = self.view, replace(self.view.draft, edits=wanted)
        lenient = Renderer(draft.recipe.as_stored(), old.job.renderer.library)
        if any(map(lenient.need_of, wanted)):
            working = {path: value for path, value in wanted.items() if not lenient.need_of(path)}
            draft = replace(draft, edits=working)
        job, sections = old.job.with_recipe(draft.recipe), {path[0] for path in changed}
        if sections == {"severity"}:
            whole = {level: frame for level, frame in old._frames.items() if level.is_integer()}
            view = replace(old, draft=draft, job=job, _frames=whole)
            view.at(job.recipe.checked_severity())
            self.view = view
        elif sections <= {"effects", "severity"}:
            if stay and (lack := old.lack(job)):
                raise InputError(f"It cannot be put there: it needs {lack}.")
            with suppress(InputError):  # Planning can take long, and seldom gives another frame.
                if stay or not old.lack(job):
                    self._show(draft, job, old.planned, settled=False)
        if self.view is old:
            self._show(draft, job, self._successor(job))
        self.edits = wanted

    def go_to(self, subset: str, position: int) -> None:
        """Show a subset's frame, or its last if it has fewer."""
        view = self.view
        self._show(view.draft, view.job, self._plan(view.job, subset, max(position, 0))[-1])

    def settle(self) -> bool:
        """Make sure that the plan still has the frame that is shown, and say whether that had to change."""
        view = self.view
        if view.settled:
            return False
        if (planned := self._successor(view.job)) == view.planned:
            self.view = replace(view, settled=True)
            return False
        self._show(view.draft, view.job, planned)
        return True

    def levels(self) -> Iterable[Frame]:
        whole = self.view.job.recipe.whole_levels
        return parallel_map(self.view.at, whole, workers=self._workers, threads=True)

    def text(self) -> str:
        """The short recipe."""
        return self.view.draft.text(self.out, [_MARK])

    def would_replace(self) -> bool:
        """Whether `out` holds something that this session did not write."""
        return self.out.exists() and (not self.out.is_file() or self.out.read_bytes() != self._written)

    def save(self, *, replace: bool = False) -> str:
        """Write the short recipe and return it. Where it `would_replace` a file, the user must agree."""
        guard_files([self.out], inputs=self._inputs, replace=replace or not self.would_replace())
        write_file(self.out, written := self.text().encode())
        self._written = written
        return written.decode()
