"""Several effects on one street. They act in the order of their stages, however they are listed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product
from typing import Any, Protocol, runtime_checkable

import numpy as np

from corruptions.core.arrays import U8, bounding_box
from corruptions.core.errors import FrameError
from corruptions.core.records import Record
from corruptions.core.seeding import Rng
from corruptions.effects.base import Effect, Stage, Turn
from corruptions.formats.manifest import Owner
from corruptions.scene.scene import Changes, Frame, InsertedObject, Scene

_REDRAWS = 4


@dataclass(frozen=True, eq=False)
class Link:
    """One effect of a chain, with what was drawn for this frame."""

    name: str
    effect: Effect[Any, Any]
    parameters: Record


@dataclass(frozen=True, eq=False)
class Draw:
    """One effect of a chain, with its turn in this frame and its own stream, which is only ever forked."""

    name: str
    effect: Effect[Any, Any]
    turn: Turn
    rng: Rng


@runtime_checkable
class _TakesGround(Protocol):
    """An effect whose objects stand on the street, as `Insertion` explains."""

    def sample_among(self, scene: Scene, turn: Turn, rng: Rng, taken: Sequence[Any]) -> Record: ...

    def footprints(self, scene: Scene, parameters: Any) -> Sequence[Any]: ...


def _placed_in_turn(
    scene: Scene, draws: Sequence[Draw], redraw: int
) -> tuple[dict[Draw, Record], list[Draw]]:
    """Each effect's objects, off the ground of those before, and the effects that found no room."""
    sampled: dict[Draw, Record] = {}
    taken: list[Any] = []
    crowded_out = []
    for draw in draws:
        assert isinstance(draw.effect, _TakesGround)
        rng = draw.rng.fork("redraw", redraw) if redraw else draw.rng.fork()
        sampled[draw] = draw.effect.sample_among(scene, draw.turn, rng, taken)
        if footprints := draw.effect.footprints(scene, sampled[draw]):
            taken += footprints
        else:
            crowded_out.append(draw)
    return sampled, crowded_out


def _placed_together(scene: Scene, draws: Sequence[Draw]) -> dict[Draw, Record]:
    """Effects choose their places by name, however they are listed.

    One that is crowded out goes first, and if no order helps, all draw other objects.
    """
    order, attempts = sorted(draws, key=lambda draw: draw.name), []
    for redraw, _ in product(range(1 + _REDRAWS), draws):
        sampled, crowded_out = _placed_in_turn(scene, order, redraw)
        if not crowded_out:
            return sampled
        attempts.append((len(crowded_out), sampled))
        order = crowded_out + [draw for draw in order if draw not in crowded_out]
    return min(attempts, key=lambda attempt: attempt[0])[1]


def sample_chain(scene: Scene, draws: Sequence[Draw]) -> list[Record]:
    """Each effect's parameters. They are those that it draws alone, unless its objects must make way."""
    standing = [draw for draw in draws if isinstance(draw.effect, _TakesGround)]
    placed = _placed_together(scene, standing) if len(standing) > 1 else {}
    return [placed.get(draw) or draw.effect.sample(scene, draw.turn, draw.rng.fork()) for draw in draws]


@dataclass(frozen=True)
class _Pass:
    link: Link
    stage: Stage | None = None  # None for all that the effect does.


def _in_order(links: Sequence[Link]) -> Iterator[_Pass]:
    """By stage, and then by name. An effect without a stage paints over all that is listed before it."""
    ranked: list[tuple[tuple[int, bool, str], _Pass]] = []
    for link in links:
        ranked += [((stage, False, link.name), _Pass(link, stage)) for stage in link.effect.stages]
        if not link.effect.stages:
            latest = max((stage for (stage, _, _), _ in ranked), default=-1)
            ranked.append(((latest, True, ""), _Pass(link)))
    ordered = (turn for _, turn in sorted(ranked, key=lambda pair: pair[0]))
    for link, run in groupby(ordered, key=lambda turn: turn.link):
        turns = list(run)
        # An effect that nothing interrupts may do its stages in one pass.
        yield from [_Pass(link)] if len(turns) == len(link.effect.stages) else turns


def _taken(turn: _Pass, scene: Scene, severity: float) -> Frame:
    effect, parameters = turn.link.effect, turn.link.parameters
    try:
        if turn.stage is None:
            frame = effect.render(scene, parameters, severity)
        else:
            frame = effect.render_stage(turn.stage, scene, parameters, severity)
        if not isinstance(frame, Frame) or frame.labels.shape != scene.shape:
            raise FrameError("it must return a Frame of the scene's size")
    except FrameError as error:
        blamed = f"The effect {turn.link.name!r} made a wrong frame of {scene.id}"
        raise FrameError(f"{blamed}. Mend {type(effect).__name__}.render: {error}") from error
    return frame


def render_chain(scene: Scene, links: Sequence[Link], severity: float) -> tuple[Frame, tuple[Owner, ...]]:
    """The frame, and what the values of its `owners` map stand for if it has one."""
    turns = list(_in_order(links))
    frames: list[tuple[Link, Frame]] = []
    for number, turn in enumerate(turns, start=1):
        if number < len(turns):
            scene = scene.followed()
        frame = _taken(turn, scene, severity)
        frames.append((turn.link, replace(frame, changes=Changes())))
        if number < len(turns):
            scene = scene.left_by(frame)
    last = frames[-1][1]
    return (last, ()) if len(frames) == 1 and last.owners is None else _united(links, frames)


def _united(links: Sequence[Link], frames: Sequence[tuple[Link, Frame]]) -> tuple[Frame, tuple[Owner, ...]]:
    """The last frame with the masks of all. A pixel belongs to the last effect that covered it."""
    last = frames[-1][1]
    invalid, layer = np.zeros_like(last.invalid), np.zeros_like(last.labels)
    # What each value of `layer` stands for: an effect, or one of its objects.
    claims: list[tuple[Link, InsertedObject | None]] = [(link, None) for link in links]
    for link, frame in frames:
        own = frame.invalid.view(np.uint8) if frame.owners is None else frame.owners
        covered = own > 0
        if frame.objects:
            np.add(own, np.uint8(len(claims)), out=layer, where=covered)
            claims += [(link, inserted) for inserted in frame.objects]
        else:
            np.copyto(layer, np.uint8(links.index(link) + 1), where=covered)
        invalid &= ~covered  # A control is valid, even in front of what is not.
        invalid |= frame.invalid
    owners, objects, numbers = _what_shows(links, claims, layer)
    wet = [frame.wetted for _, frame in frames if frame.wetted is not None]
    wetted = np.logical_or.reduce(wet) if wet else None
    return replace(last, invalid=invalid, objects=objects, owners=numbers.take(layer), wetted=wetted), owners


def _what_shows(
    links: Sequence[Link], claims: Sequence[tuple[Link, InsertedObject | None]], layer: U8
) -> tuple[tuple[Owner, ...], tuple[InsertedObject, ...], U8]:
    """The owners as they are listed, the objects as far as they still show, and each claim's owner."""
    owners: list[Owner] = []
    objects: list[InsertedObject] = []
    numbers = np.zeros(256, np.uint8)
    for own, link in enumerate(links, start=1):
        before = len(owners)
        for value, (claimant, inserted) in enumerate(claims, start=1):
            if claimant is link and inserted and (shown := _as_shown(inserted, layer, value)):
                owners.append(Owner(effect=link.name, object=len(objects)))
                objects.append(shown)
                numbers[value] = len(owners)
        if len(owners) == before:
            owners.append(Owner(effect=link.name))
            numbers[own] = len(owners)
    return tuple(owners), tuple(objects), numbers


def _as_shown(inserted: InsertedObject, layer: U8, value: int) -> InsertedObject | None:
    """An object's record for those of its pixels that nothing has covered since, if there are any."""
    left, top, width, height = inserted.box_xywh
    visible = layer[top : top + height, left : left + width] == value
    if (box := bounding_box(visible)) is None:
        return None
    box = (left + box[0], top + box[1], box[2], box[3])
    return inserted.model_copy(update={"box_xywh": box, "visible_px": int(np.count_nonzero(visible))})
