"""The tuner's page."""

import asyncio
import logging
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from nicegui import background_tasks, events, ui

from corruptions.core.arrays import U8
from corruptions.core.errors import CorruptionsError
from corruptions.core.validation import KeyPath
from corruptions.generation.preview import invalid_share_text
from corruptions.tuning import dialogs, pictures
from corruptions.tuning.controls import Controls
from corruptions.tuning.harm import Judge
from corruptions.tuning.session import Session
from corruptions.tuning.view import View

T = TypeVar("T")

_STYLE = Path(__file__).with_name("page.css")
_REST_S = 0.25  # Planning and the model wait until the controls have been still for this long.
# The session is changed by one thread. The model has another, so that a slow one never holds up a slider.
_SESSION_THREAD, _MODEL_THREAD = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
_MODEL_VIEWS = {"Prediction": "Prediction", "Harm": "Harm: red is lost", "Doubt": "Doubt: bright is unsure"}


async def _done(work: Callable[[], T], thread: ThreadPoolExecutor = _SESSION_THREAD) -> T:
    return await asyncio.get_running_loop().run_in_executor(thread, work)


def _reason(error: Exception) -> str:
    """A refusal on one line, without the headline and origin, which the control beside it tells."""
    if not isinstance(error, CorruptionsError | OSError):  # Someone's effect or model has a bug.
        logging.getLogger(__name__).error("The tuner goes on after this error:", exc_info=error)
        return f"{type(error).__name__}: {error}"
    lines = str(error).removeprefix("The recipe cannot be used:\n").splitlines()
    return " ".join(line.removeprefix("  - ").removeprefix(": ") for line in lines)


def _switch(element: ui.element, name: str, on: bool) -> None:
    element.classes(add=name) if on else element.classes(remove=name)


class _Tile:
    """A small picture that can be clicked."""

    def __init__(self, name: str, chosen: Callable[[], Any]) -> None:
        with (
            ui.element("button").classes("tile").props(f'data-tile="{name}"').on("click", chosen) as self.box
        ):
            self.picture = ui.interactive_image()
            self.caption = ui.label(name)

    def show(self, address: str, caption: str) -> None:
        self.picture.set_source(address)
        self.caption.set_text(caption)
        self.box.classes(remove="stale")


@dataclass
class Looking:
    """How the frame is shown, which outlasts a reload."""

    picture: str = "Frame"
    zoomed: bool = False


class Page:
    """One browser tab. Requests that arrive during a redraw are merged, so a drag never builds a queue."""

    def __init__(
        self, session: Session, judge: Judge | None, command: Callable[[], str], looking: Looking
    ) -> None:
        self.session, self.judge, self.command, self.looking = session, judge, command, looking
        self._saving = False
        self._strip_shape: tuple[int, int | None] | None = None
        self._waiting: dict[Hashable, Callable[[], Any]] = {}
        self._turn = asyncio.Lock()
        self._at_rest: asyncio.Task[None] | None = None
        self._pictures: dict[str, U8] = {}
        self._strip: list[_Tile] = []
        ui.add_css(_STYLE.read_text())
        with ui.element("aside") as self.panel:
            self.controls = Controls(self._edit, self._undo)
        with ui.element("div").classes("work") as self.main:
            self._toolbar()
            self._offer_unsaved()
            with ui.element("div").classes("stage") as self.stage:
                self.picture = ui.interactive_image(on_mouse=self._place, events=["click"])
            self.remark = ui.label().classes("remark").props("role=status")
            with ui.element("div").classes("status"):
                self.status, self.verdict = ui.label(), ui.label().classes("verdict")
            with ui.element("div").classes("tiles"):
                names = ["Frame", "Mask", "Clean", *(_MODEL_VIEWS if judge else ())]
                self.views = {name: _Tile(name, partial(self._choose, name)) for name in names}
            self.strip = ui.element("div").classes("tiles")
        self._describe()
        ui.timer(0, self._start, once=True)

    async def _start(self) -> None:
        await self._request("start", lambda: None)
        if self.looking.zoomed:
            await self._zoom()

    def _offer_unsaved(self) -> None:
        async def answer(restore: bool) -> None:
            assert path
            await self._request(object(), partial(self.session.restore, path) if restore else path.unlink)
            offer.set_visibility(path.exists())

        if path := self.session.restorable():
            with ui.element("div").classes("offer") as offer:
                ui.label(f"An earlier run left unsaved changes in {path.name}.")
                ui.button("Restore", on_click=partial(answer, True)).props("dense no-caps unelevated")
                ui.button("Discard", on_click=partial(answer, False)).props("dense no-caps flat")

    def retire(self) -> None:
        """Give way to a newer tab."""
        if not self.main.is_deleted:
            self.panel.clear()
            with self.main.clear():
                ui.label("The tuner is open in another tab. Reload this one to bring it back.")

    def _toolbar(self) -> None:
        def stepper(name: str, step: Callable[[int], Any]) -> ui.label:
            def button(icon: str, word: str, by: int) -> None:
                ui.button(icon=icon, on_click=lambda: step(by)).props(
                    f'flat dense aria-label="{word} {name}"'
                )

            with ui.element("div").classes("stepper"):
                button("chevron_left", "Previous", -1)
                label = ui.label()
                button("chevron_right", "Next", 1)
            return label

        with ui.element("header"):
            self.subset = (
                ui.select([], label="Subset").props("dense outlined options-dense").classes("subset")
            )
            self.subset.on("update:model-value", self._choose_subset)
            self.position = stepper("scene", self._step_scene)
            self.seed = stepper("seed", self._step_seed)
            self.zoomed = ui.switch("1:1", value=self.looking.zoomed, on_change=self._zoom)
            ui.space()
            self.unsaved = ui.label("Unsaved changes").classes("remark unsaved")
            ui.button(f"Save {self.session.out.name}", on_click=self._save).props("no-caps unelevated")

    async def _edit(self, path: KeyPath, value: Any) -> None:
        await self._request(path, partial(self.session.edit, {path: value}))

    async def _undo(self, path: KeyPath) -> None:
        await self._request(path, partial(self.session.undo, path))

    async def _choose_subset(self) -> None:
        await self._request("subset", partial(self.session.go_to, self.subset.value, 0))

    async def _step_scene(self, by: int) -> None:
        def step() -> None:
            planned = self.session.view.planned
            self.session.go_to(planned.subset, planned.position + by)

        await self._request(object(), step)  # Steps add up, so none replaces another.

    async def _step_seed(self, by: int) -> None:
        def step() -> None:
            self.session.edit({("seed",): max(self.session.view.job.recipe.seed + by, 0)})

        await self._request(object(), step)

    async def _place(self, click: events.MouseEventArguments) -> None:
        said: list[str] = []
        await self._request(
            "place", lambda: said.append(self.session.place(int(click.image_x), int(click.image_y)))
        )
        if any(said):
            ui.notify(said[0], position="top")

    async def _choose(self, name: str) -> None:
        self.looking.picture = name
        await self._draw_stage()

    async def _zoom(self) -> None:
        self.looking.zoomed = bool(self.zoomed.value)
        _switch(self.stage, "zoomed", self.looking.zoomed)
        await self._draw_stage()
        across, down = pictures.focus(self.session.view.frame)
        ui.run_javascript(
            f"requestAnimationFrame(async () => {{ const s = getHtmlElement({self.stage.id}); "
            "document.body.style.setProperty('--density', devicePixelRatio); "
            "await s.querySelector('img').decode().catch(() => {}); s.scrollTo("
            f"{across} * s.scrollWidth - s.clientWidth / 2, {down} * s.scrollHeight - s.clientHeight / 2) }})"
        )

    async def _request(self, what: Hashable, work: Callable[[], Any]) -> None:
        self._waiting[what] = work
        async with self._turn:
            if not self._waiting:  # An earlier turn has seen to it.
                return
            if self._at_rest:
                self._at_rest.cancel()
            self.main.props("aria-busy=true")
            while self._waiting and not self.stage.is_deleted:
                for what in list(self._waiting):
                    await self._attempt(what, self._waiting.pop(what))
                await self._redraw()
            self.main.props("aria-busy=false")
            self._at_rest = background_tasks.create(self._rest())

    async def _attempt(
        self, what: Hashable, work: Callable[[], T], thread: ThreadPoolExecutor = _SESSION_THREAD
    ) -> T | None:
        """Do some work. A refusal is shown beside the control that caused it, or else for a while."""
        try:
            result = await _done(work, thread)
        except Exception as error:
            if not self.controls.complain(what, reason := _reason(error)):
                with self.main:
                    ui.notify(reason, type="warning", multi_line=True, position="top")
            return None
        self.controls.complain(what, None)
        return result

    async def _redraw(self) -> None:
        """The frame comes first. The strip is left out while further requests wait."""
        view = self.session.view
        frame = view.frame
        if self._pictures.get("Frame") is not frame.image:
            mask = await _done(partial(pictures.masked, frame))
            self._pictures = {"Frame": frame.image, "Mask": mask, "Clean": view.scene.image}
            await self._draw_stage()
            self.remark.set_text(await _done(view.remark))
            share = invalid_share_text(frame)
            await self._draw_views({"Frame": "Frame", "Mask": f"Mask: {share} invalid", "Clean": "Clean"})
            self.verdict.set_text("The model is running." if self.judge else "")
            for tile in (*self._strip, *(self.views[name] for name in _MODEL_VIEWS if self.judge)):
                tile.box.classes("stale")
        self._describe()
        if not self._waiting:
            await self._draw_strip(view)

    async def _rest(self) -> None:
        """The slow parts, which any further request cancels."""
        await asyncio.sleep(_REST_S)
        await asyncio.shield(self._settle())
        if not self.judge or "Harm" in self._pictures:
            return
        view = self.session.view
        effects = view.job.recipe.subsets[view.planned.subset].effects
        judging = partial(
            self.judge.harm, view.scene, view.frame, labelled=view.job.labelled, effects=effects
        )
        if harm := await self._attempt("model", judging, _MODEL_THREAD):
            own = {"Prediction": harm.prediction, "Harm": harm.picture, "Doubt": harm.doubt}
            self._pictures |= {name: picture for name, picture in own.items() if picture is not None}
            await self._draw_views(
                {name: text for name, text in _MODEL_VIEWS.items() if own[name] is not None}
            )
            if self.looking.picture in own:
                await self._draw_stage()
        self.verdict.set_text(harm.text if harm else "The model failed on this frame.")

    async def _settle(self) -> None:
        async with self._turn:
            if await self._attempt("plan", self.session.settle):
                await self._redraw()
            await self._attempt("keep", self.session.keep_unsaved)

    async def _draw_stage(self) -> None:
        for name, tile in self.views.items():
            _switch(tile.box, "chosen", name == self.looking.picture)
        picture = self._pictures.get(self.looking.picture)
        _switch(self.stage, "stale", picture is None)
        if picture is not None:
            exact = bool(self.zoomed.value)
            self.picture.set_source(await _done(partial(pictures.address, picture, exact=exact)))
            self.main.style(f"--columns: {picture.shape[1]}; --rows: {picture.shape[0]}")

    async def _draw_views(self, captions: dict[str, str]) -> None:
        for name, caption in captions.items():
            self.views[name].show(await _done(partial(pictures.thumbnail, self._pictures[name])), caption)

    async def _draw_strip(self, view: View) -> None:
        levels = await self._attempt("strip", lambda: pictures.strip(list(self.session.levels()))) or []
        added = self.session.added_level()
        if (len(levels), added) != self._strip_shape:
            self._strip_shape = len(levels), added
            with self.strip.clear():
                self._strip = [
                    _Tile(f"level-{level}", partial(self._edit, ("severity",), level))
                    for level in range(len(levels))
                ]
                with ui.element("div").classes("more"):
                    self._level_button("add", "Add a level", self.session.add_level)
                    if added is not None:
                        self._level_button("remove", f"Remove level {added}", self.session.remove_level)
        for level, (tile, (address, caption)) in enumerate(zip(self._strip, levels, strict=True)):
            tile.show(address, f"Level {level}{caption}")
            _switch(tile.box, "chosen", level == view.job.recipe.severity)

    def _level_button(self, icon: str, words: str, work: Callable[[], None]) -> None:
        with ui.button(icon=icon, on_click=lambda: self._request(object(), work)) as button:
            ui.tooltip(words).props('anchor="center left" self="center right"')
        button.props(f'flat dense aria-label="{words}"')

    def _describe(self) -> None:
        view = self.session.view
        recipe, planned = view.job.recipe, view.planned
        if "subset" not in self._waiting:
            self.subset.set_options(list(recipe.subsets), value=planned.subset)
        self.position.set_text(f"Scene {planned.position + 1} of {view.job.frame_count(planned.subset)}")
        self.seed.set_text(f"Seed {recipe.seed}")
        can_place = bool(view.placing(view.scene.shape[1] / 2, view.scene.shape[0] * 0.7))
        _switch(self.stage, "placing", can_place)
        self.status.set_text(planned.stem + " (click the picture to place it)" * can_place)
        self.unsaved.set_visibility(not self.session.is_saved)
        self.controls.show(view, self.session.shown_keys(), edited=self.session.edits, unless=self._waiting)

    async def _save(self) -> None:
        if self._saving:
            return
        self._saving = True
        try:
            await self._settle()  # It also waits for a value that was typed just before the click.
            session = self.session
            if (replace := session.would_replace()) and not await dialogs.agrees_to_replace(session.out):
                return
            if text := await self._attempt("save", partial(session.save, replace=replace)):
                self._describe()
                left_out = [*self.controls.refusals(), *session.left_out()]
                await dialogs.tell_saved(session.out, text, self.command(), left_out)
        finally:
            self._saving = False
