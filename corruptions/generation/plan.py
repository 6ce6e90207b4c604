"""Which scene each frame is made from."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from corruptions.core.seeding import address_number
from corruptions.effects.base import Effect, Turn

# Subsets that take every scene go through them in the order of BRAVO's one such subset. So a limit leaves
# them the same scenes, on which their scores can be compared.
SHARED_ORDER = "synrain"


@dataclass(frozen=True)
class PlannedFrame:
    """A frame's place in the plan. With the recipe and the scene, it fixes the frame at every severity.

    It is number `position` of its `subset`, from 0, and is named `stem`. Its `scene` has `repeat` earlier
    frames in the subset. `turns` has its place in each effect's round-robin.
    """

    subset: str
    position: int
    stem: str
    scene: str
    repeat: int
    turns: tuple[Turn, ...]

    @property
    def key(self) -> str:
        """The frame's name in reports and for `--only`, such as 'bravo_synobjs/zebra/0'."""
        return f"bravo_{self.subset}/{self.stem}"


def ranked_scenes(scenes: Sequence[str], seed: int, subset: str) -> list[str]:
    """A seeded order in which two scenes keep their places whatever others there are."""
    return sorted(scenes, key=lambda scene: address_number(seed, "rank", subset, scene))


def plan_subset(
    subset: str,
    effects: Sequence[Effect[Any, Any]],
    ranked: Sequence[str],
    accepted: Callable[[str, int], frozenset[str]],
    impossible: set[tuple[str, ...]] | None = None,
) -> Iterator[PlannedFrame]:
    """Yield a subset's frames in order, for as long as there are scenes to make them from.

    Each effect's variants go round-robin, and a frame takes the best-ranked unused scene that accepts them,
    by `accepted(scene, effect number)`. A scene that yields stays first in line. Where frames are named
    after objects, scenes are used again once none is left; a variant that no scene accepts is passed over.
    `impossible` gains the variants of each turn that was.
    """
    variants = [effect.variants() for effect in effects]
    named_by = next((i for i, effect in enumerate(effects) if effect.naming == "object"), None)
    known, waiting = set(ranked), dict.fromkeys(ranked)
    uses: Counter[str] = Counter()
    numbers: Counter[tuple[int, str]] = Counter()
    impossible = set() if impossible is None else impossible

    def choose(turns: tuple[Turn, ...]) -> str | None:
        def fits(scene: str) -> bool:
            return all(turn.variant in accepted(scene, i) for i, turn in enumerate(turns))

        homes = (effect.home(turn) for effect, turn in zip(effects, turns, strict=True))
        allowed = waiting if named_by is None else known
        if scene := next((home for home in homes if home and home in allowed and fits(home)), None):
            return scene
        if scene := next(filter(fits, waiting), None):
            return scene
        if named_by is not None and (scene := next(filter(fits, sorted(ranked, key=uses.__getitem__)), None)):
            waiting.update(dict.fromkeys(ranked))
        return scene

    step = position = misses = 0
    while all(variants) and misses < max(map(len, variants)):
        wanted = tuple(options[step % len(options)] for options in variants)
        turns = tuple(Turn(variant, numbers[i, variant]) for i, variant in enumerate(wanted))
        step += 1
        if wanted in impossible or (scene := choose(turns)) is None:
            impossible.add(wanted)
            misses += 1
            continue
        stem = scene if named_by is None else f"{turns[named_by].variant}/{turns[named_by].number}"
        yield PlannedFrame(subset, position, stem, scene, uses[scene], turns)
        waiting.pop(scene, None)
        uses[scene] += 1
        numbers.update(enumerate(wanted))
        position, misses = position + 1, 0
