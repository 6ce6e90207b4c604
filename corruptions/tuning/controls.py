"""The tuner's panel: a control for every key of the recipe."""

from collections.abc import Awaitable, Callable, Container, Hashable, Sequence
from functools import partial
from typing import Any

from nicegui import events, ui

from corruptions.core.errors import InputError
from corruptions.core.records import at
from corruptions.core.validation import KeyPath
from corruptions.formats.yaml_files import parsed_layer
from corruptions.generation.recipe_text import inline_yaml
from corruptions.tuning.keys import Key
from corruptions.tuning.sliders import Scale
from corruptions.tuning.view import View

Edit = Callable[[KeyPath, Any], Awaitable[None]]
Undo = Callable[[KeyPath], Awaitable[None]]

_MOST_OPEN_KEYS = 12  # A larger group inside an effect begins folded.
_SEVERITY = ("severity",)


class _Control:
    """A key's name, its value as a recipe states it, a slider if it has numbers, and its comment."""

    def __init__(self, key: Key, comment: str, edit: Edit, undo: Undo) -> None:
        self.key, self._edit, self._undo = key, edit, undo
        self._level = self._last_level = 0
        self.words = f"{'.'.join(key.path)} {comment}".lower()
        self._complaint: str | None = None
        self._state: Any = None  # What is on show.
        self._given: tuple[Key, View, bool] | None = None  # What `show` was last given.
        # A level and the list before its slider was moved, so that levels that were pushed aside come back.
        self._slid_from: tuple[int | None, Key] = None, key
        self._slid_to: list[Any] = []
        self._scale = Scale(0, -1, 1)  # It holds no value, so the first one sets it.
        self._chips: dict[str, ui.element] = {}
        self.slider: Any = None
        with ui.element("div").classes("key") as self.box:
            self.box.props["data-key"] = ".".join(key.path)
            with ui.element("div").classes("line"):
                ui.label(key.path[-1]).classes("name")
                self.undo = ui.button(icon="undo", on_click=self._undone).classes("undo")
                self.undo.props('flat dense size=xs aria-label="Undo"')
                self._field()
            if key.kind in ("number", "range", "levels") and key.path != ("seed",):
                with ui.element("div").classes("line") as self.track:
                    self.level = ui.label().classes("level")
                    self.slider = (ui.range if key.kind == "range" else ui.slider)(min=0, max=1)
                    self.slider.props("dense").on("update:model-value", self._slid, throttle=0.03)
            self.picker = ui.element("div").classes("picker")
            self.message = ui.label().classes("message").props("role=alert")
            ui.label(comment).classes("comment")

    def _field(self) -> None:
        key = self.key
        if key.kind == "choice":
            self.field: Any = ui.select({choice: inline_yaml(choice) for choice in key.choices})
            self.field.on("update:model-value", lambda: self._edit(key.path, self.field.value))
        else:
            self.field = ui.input(suffix=key.unit).on("change", self._typed).props("spellcheck=false")
        self.field.props("dense outlined options-dense").classes(f"value {key.kind}")
        self.field.props["aria-label"] = ".".join(key.path)

    async def _typed(self, event: events.GenericEventArguments) -> None:
        try:
            value = parsed_layer("This", event.args).values
        except InputError as error:
            self.complain(str(error))
        else:
            await self._edit(self.key.path, self.key.named(value) if self.key.kind == "names" else value)

    async def _undone(self) -> None:
        """After a refusal, back to the last good value. Otherwise back to the first."""
        if self._complaint and self._given:
            self.complain(None)
            self.show(*self._given)
        else:
            await self._undo(self.key.path)

    async def _picked(self, name: str | None) -> None:
        """None stands for all."""
        names = list(self.key.choices) if name is None else self.key.picked(name)
        self.field.value = inline_yaml(names)
        await self._edit(self.key.path, names)

    async def _slid(self, event: events.GenericEventArguments) -> None:
        value: Any
        if self.key.kind == "range":
            value = [self._scale.value(event.args[end]) for end in ("min", "max")]
        else:
            value = self._scale.value(event.args)
        if self.key.kind == "levels":
            if self._slid_from[0] != self._level:
                self._slid_from = self._level, self.key
            value = self._slid_from[1].moved(self._level, value, self._last_level)
            self._slid_to.append(value)
        self.field.value = inline_yaml(value)
        await self._edit(self.key.path, value)

    @property
    def refusal(self) -> str | None:
        """What the box holds that was not taken, and why."""
        return (
            self._complaint
            and f"{'.'.join(self.key.path)}: {self.field.value} was refused. {self._complaint}"
        )

    def complain(self, text: str | None) -> None:
        self._complaint, self._state = text, None
        self.message.set_text(text or "")
        if text:
            self.undo.set_visibility(True)

    def show(self, key: Key, view: View, edited: bool) -> None:
        """Take the draft's value, unless the user has yet to mend a refused one."""
        self._given = key, view, edited
        recipe, need = view.job.recipe, view.job.renderer.need_of(key.path)
        self._level, self._last_level = round(recipe.severity), recipe.last_level
        state = (key, need, edited, self._level, self._last_level)
        if state == self._state or (self._complaint and key == self.key):
            return
        self.key, self._state, self._complaint = key, state, None
        if key.value not in self._slid_to:
            self._slid_from, self._slid_to = (None, key), []
        self.box.classes(add="idle" * bool(need) + " edited" * edited, remove="idle edited")
        self.undo.set_visibility(edited)
        self.message.set_text(f"Does nothing without {need}." if need else "")
        self.field.value = key.value if key.kind == "choice" else inline_yaml(key.value)
        self.field.set_enabled(not need)
        if key.kind == "names":
            self._show_picker(key, hidden=bool(need))
        if self.slider:
            self.track.set_visibility(bool(key.numbers) and not need)
            if key.numbers:
                self._show_slider(key)

    def _show_picker(self, key: Key, *, hidden: bool) -> None:
        def chip(text: str, name: str | None) -> ui.element:
            with ui.element("button").classes("chip").on("click", partial(self._picked, name)) as button:
                ui.label(text)
            return button

        if tuple(self._chips) != key.choices:
            with self.picker.clear():
                self._chips = {name: chip(name, name) for name in key.choices}
                chip("all", None).classes("all")
        for name, button in self._chips.items():
            button.props(f"aria-pressed={str(name in key.value).lower()}")
        self.picker.set_visibility(not hidden)

    def _show_slider(self, key: Key) -> None:
        if key.path == _SEVERITY:
            self._scale = Scale(0, self._last_level, 0.05)
        elif not self._scale.holds(key.numbers):
            self._scale = Scale.of(key)
        self.slider.props.update(self._scale.props())
        position = self._scale.position
        if key.kind == "levels":
            self.level.set_text(f"level {self._level}")
            self.slider.value = position(at(key.value, self._level))
        elif key.kind == "range":
            self.slider.value = {"min": position(key.value[0]), "max": position(key.value[1])}
        else:
            self.slider.value = position(key.value)


class Controls:
    """The keys of the subset that is shown, and the recipe's own, in folding groups."""

    def __init__(self, edit: Edit, undo: Undo) -> None:
        self._edit, self._undo = edit, undo
        self._top = ui.element("div")
        self._search = ui.input(placeholder="Find a key", on_change=self._filter).classes("search")
        self._search.props("dense outlined clearable")
        self._box = ui.element("div").classes("keys")
        self._controls: dict[KeyPath, _Control] = {}
        self._groups: list[tuple[ui.expansion, bool, list[Key]]] = []

    def complain(self, path: Hashable, text: str | None) -> bool:
        """Put a message beside a key, or clear it. Returns whether there is such a key."""
        if control := self._controls.get(path) if isinstance(path, tuple) else None:
            control.complain(text)
        return control is not None

    def refusals(self) -> list[str]:
        """A line for each box that holds a value that was not taken."""
        return [control.refusal for control in self._controls.values() if control.refusal]

    def show(
        self, view: View, keys: Sequence[Key], *, edited: Container[KeyPath], unless: Container[Hashable]
    ) -> None:
        """Bring the controls up to date, except those for which a newer value waits."""
        if {key.path for key in keys} != self._controls.keys():
            self._controls, self._groups = {}, []
            with self._top.clear():
                self._build([key for key in keys if key.path == _SEVERITY], 0, view)
            with self._box.clear(), ui.element("div"):
                self._build([key for key in keys if key.path[0] == "effects"], 1, view)
                with self._group("recipe", False, own := [k for k in keys if k.path not in self._controls]):
                    self._build(own, 0, view)
            self._filter()
        for key in keys:
            if key.path not in unless:
                self._controls[key.path].show(key, view, key.path in edited)

    def _group(self, name: str, unfolded: bool, keys: list[Key]) -> ui.expansion:
        self._groups.append((group := ui.expansion(name, value=unfolded).props("dense"), unfolded, keys))
        return group

    def _build(self, keys: list[Key], depth: int, view: View) -> None:
        groups: dict[KeyPath, list[Key]] = {}
        for key in sorted(keys, key=lambda key: key.kind != "levels"):
            groups.setdefault(key.path[: depth + 1], []).append(key)
        for path, members in groups.items():
            comment = " ".join(line.lstrip("# ") for line in view.draft.comments.get(path, ()))
            if members[0].path == path:
                self._controls[path] = _Control(members[0], comment, self._edit, self._undo)
                continue
            with self._group(path[-1], depth < 2 or len(members) <= _MOST_OPEN_KEYS, members):
                ui.label(comment).classes("comment")
                self._build(members, depth + 1, view)

    def _filter(self) -> None:
        words = (self._search.value or "").lower().split()
        found = {path for path, own in self._controls.items() if all(word in own.words for word in words)}
        for path, control in self._controls.items():
            control.box.set_visibility(path in found or path == _SEVERITY)
        for group, unfolded, keys in self._groups:
            group.set_visibility(any(key.path in found for key in keys))
            group.value = unfolded or bool(words)
