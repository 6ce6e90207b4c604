"""What the tuner shows and saves, apart from its page."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from corruptions.core.errors import InputError
from corruptions.core.parallel import parallel_map
from corruptions.core.records import level_lists
from corruptions.core.validation import KeyPath
from corruptions.formats.files import write_file
from corruptions.formats.guards import guard_files
from corruptions.formats.yaml_files import read_layer
from corruptions.generation.job import Job
from corruptions.generation.plan import PlannedFrame
from corruptions.generation.recipe import leaves
from corruptions.generation.recipe_files import effect_defaults
from corruptions.generation.recipe_text import inline_yaml
from corruptions.generation.renderer import Renderer
from corruptions.generation.selection import Filter
from corruptions.scene.scene import Frame
from corruptions.tuning.draft import Draft
from corruptions.tuning.keys import Key, level_keys, offered_names, recipe_keys
from corruptions.tuning.unsaved import MARK as UNSAVED_MARK
from corruptions.tuning.unsaved import UnsavedFile
from corruptions.tuning.view import View

_MARK = "Saved by `corruptions tune`."
_AIMS = 6  # Tries at the settings that bring an object to a click.
_AIMED_SHARE = 0.004  # Of the frame's width. An object that is this near has arrived.


class Session:
    """A draft, one of its frames, and the file that it is saved to. A refused change changes nothing."""

    def __init__(self, draft: Draft, job: Job, out: Path, workers: int | None = None) -> None:
        self.out, self._workers = out, workers
        self._inputs = (*job.sources, *job.renderer.library.folders)
        draft.check_out(out)
        guard_files([out], marks=[_MARK], inputs=self._inputs)
        self._written: bytes | None = None
        self.edits = dict(draft.edits)  # With those that do nothing for now, which the draft leaves out.
        self.idle: dict[KeyPath, tuple[Any, str]] = {}  # What the draft leaves out: each value, and its need.
        self.unsaved = UnsavedFile(out)
        self._start = replace(draft, edits={})
        self._saved = draft.recipe.as_data(), dict(self.idle)
        self._offered: dict[KeyPath, tuple[str, ...]] = {}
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

    def shown_keys(self) -> list[Key]:
        """Those of the subset that is shown, and the recipe's own. Idle ones have the user's values."""
        view, keys = self.view, []
        for key in recipe_keys(view.job.recipe):
            if key.path[0] == "effects" and key.path[1] not in view.effects:
                continue
            if key.kind == "names":
                if key.path not in self._offered:
                    self._offered[key.path] = offered_names(key, view.job.renderer.library)
                key = replace(key, choices=tuple(dict.fromkeys([*self._offered[key.path], *key.value])))
            keys.append(replace(key, value=self.idle[key.path][0]) if key.path in self.idle else key)
        return keys

    def place(self, column: float, row: float) -> str:
        """Put the light or the object at a pixel. Returns a sentence if that took another level."""
        if not (edits := self.view.placing(column, row)):
            raise InputError(f"The recipe's keys cannot place {' or '.join(self.view.effects)}.")
        self.edit(edits, stay=True)
        pinned, recipe = self.view, self.view.job.recipe
        if not pinned.at(recipe.last_level).objects or self._aim(column, row):
            return ""
        level = int(min(recipe.whole_levels, key=lambda own: pinned.miss_px(own, column, row)))
        self.edit(edits | {("severity",): level}, stay=True)
        return f"At level {recipe.severity:g} it cannot stand there, so this is level {level}."

    def _aim(self, column: float, row: float) -> bool:
        """The keys pin an object at one level, and the others move it along the ground. Make up for that."""
        aim = (column, row)
        with suppress(InputError):  # The pin has left the ground.
            for _ in range(_AIMS):
                view = self.view
                miss_px = view.miss_px(view.job.recipe.checked_severity(), column, row)
                if miss_px <= max(_AIMED_SHARE * view.scene.shape[1], 1) or not view.frame.objects:
                    return math.isfinite(miss_px)
                aim = view.corrected(aim, column, row)
                self.edit(view.placing(*aim), stay=True)
        return False

    def add_level(self) -> None:
        """Show a heavier level, which repeats the subset's last step."""
        if not (keys := level_keys(self.view.job.renderer, self.view.effects)):
            raise InputError("No key of this subset changes with the level.")
        # Another subset may have more levels already, through which this one only held its last value.
        last = max(key.last_step for key in keys)
        new = max(last + 1, self.view.job.recipe.last_level)
        lists = {key.path: [key.continued(level, last) for level in range(new + 1)] for key in keys}
        if all(values[-1] == values[last] for values in lists.values()):
            raise InputError(f"Every key is at its limit in level {last}, so there is no heavier one.")
        self.edit(lists | {("severity",): new})

    def _lists(self) -> dict[KeyPath, tuple[float, ...]]:
        effects = self.view.job.recipe.effects
        return dict(level_lists({name: effects[name] for name in self.view.effects}, ("effects",)))

    def added_level(self) -> int | None:
        """The subset's last level, if it lies beyond the shipped ones."""
        last = max(map(len, self._lists().values()), default=0) - 1
        shipped = {name: dict(leaves(effect_defaults(name).values)) for name in self.view.effects}
        usual = (shipped[path[1]].get(path) for path in self._lists())
        return (
            last
            if last >= max((len(own) for own in usual if isinstance(own, list)), default=last + 1)
            else None
        )

    def remove_level(self) -> None:
        """Take the `added_level` away."""
        if (last := self.added_level()) is None:
            return
        cut: dict[KeyPath, Any] = {
            path: list(own[:last]) for path, own in self._lists().items() if len(own) > last
        }
        cut["severity",] = min(self.view.job.recipe.severity, last - 1)
        start = dict(leaves(self._start.recipe.as_data()))
        wanted = {p: v for p, v in (self.edits | cut).items() if p not in cut or start.get(p) != v}
        self._apply(wanted, cut, False)

    def _apply(self, wanted: dict[KeyPath, Any], changed: Iterable[KeyPath], stay: bool) -> None:
        old, draft = self.view, replace(self.view.draft, edits=wanted)
        lenient = Renderer(draft.recipe.as_stored(), old.job.renderer.library)
        values = dict(leaves(draft.recipe.as_data()))
        idle = {
            path: (values.get(path), need)
            for path in draft.recipe.changed_keys
            if (need := lenient.need_of(path))
        }
        draft = draft.without(idle) if idle else draft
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
        self.edits, self.idle = wanted, idle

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
        return self._text(_MARK)

    def _text(self, mark: str) -> str:
        notes = ["", "Left out:", *(f"  {line}" for line in self.left_out())] if self.idle else []
        return self.view.draft.text(self.out, [mark, *notes])

    def left_out(self) -> list[str]:
        """The user's values that the other settings leave nothing to do. A recipe may not hold those."""
        return [
            f"{'.'.join(path)}: {inline_yaml(value)} does nothing without {need}."
            for path, (value, need) in self.idle.items()
        ]

    @property
    def is_saved(self) -> bool:
        """Whether nothing has changed since the start or the last save."""
        return self._saved == (self.view.draft.recipe.as_data(), self.idle)

    def keep_unsaved(self) -> None:
        """Bring the file of unsaved changes up to date, so that the end of the process loses nothing."""
        if self.is_saved:
            self.unsaved.remove()
        else:
            self.unsaved.write(self._text(UNSAVED_MARK))

    def restorable(self) -> Path | None:
        """The newest file of unsaved changes that an earlier run on the same recipe left."""
        for path in self.unsaved.earlier():
            with suppress(InputError):
                values = read_layer(path).values
                alike = values.get("extends") == self._start.parent_name(self.out)
                if alike and (
                    self._start.file or self._start.recipe.subsets.keys() <= values["subsets"].keys()
                ):
                    return path
        return None

    def restore(self, path: Path) -> None:
        """Take a file of unsaved changes over as edits of this run."""
        start = dict(leaves(self._start.recipe.as_data()))
        stated = {own: value for own, value in leaves(read_layer(path).values) if own != ("extends",)}
        edits = {own: value for own, value in stated.items() if own[0] == "camera" or start.get(own) != value}
        self.edit(edits)
        self.keep_unsaved()
        path.unlink()

    def would_replace(self) -> bool:
        """Whether `out` holds something that this session did not write."""
        return self.out.exists() and (not self.out.is_file() or self.out.read_bytes() != self._written)

    def save(self, *, replace: bool = False) -> str:
        """Write the short recipe and return it. Where it `would_replace` a file, the user must agree."""
        guard_files([self.out], inputs=self._inputs, replace=replace or not self.would_replace())
        write_file(self.out, written := self.text().encode())
        self._written, self._saved = written, (self.view.draft.recipe.as_data(), self.idle)
        self.unsaved.remove()
        return written.decode()
