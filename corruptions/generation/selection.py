"""Choosing scenes with `--frames`, and filtering a finished plan."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, TypeVar

from corruptions.core.errors import InputError, refuse_all, suggestion
from corruptions.formats.frame_lists import (
    chosen_subsets,
    excluded_keys,
    frame_name,
    frame_names,
    read_frame_list,
)
from corruptions.formats.manifest import Manifest
from corruptions.formats.trees import ARCHIVE_SUFFIXES, list_tree
from corruptions.generation.recipe import Recipe

_SEE_ONLY = "To make a frame of a larger run again, give its key to --only"


@dataclass(frozen=True)
class SceneChoice:
    """Scenes by their bare names."""

    scenes: frozenset[str]  # The source is narrowed to these.
    by_subset: dict[str, frozenset[str]]  # These subsets take exactly the scenes listed for them.
    notes: tuple[str, ...] = ()


def choose_scenes(frames: Path | Iterable[str], recipe: Recipe) -> SceneChoice:
    """Interpret a list of names, a text file of them, or a sampling archive.

    Object frames are passed over, since their names do not identify scenes, and so are other subsets'.
    """
    if isinstance(frames, Path | str) and not Path(frames).exists() and "/" in frame_name(str(frames)):
        raise InputError(f"--frames takes a file that lists scenes. {_SEE_ONLY}")
    official = isinstance(frames, Path | str) and str(frames).lower().endswith(ARCHIVE_SUFFIXES)
    if not isinstance(frames, Path | str):
        names = [frame_name(name) for name in frames]
    elif official:
        members = list_tree(Path(frames))
        names = [frame_name(m.name) for m in members if m.name.lower().endswith("_samples.bin")]
    else:
        names = read_frame_list(Path(frames))
    by_subset = {
        subset: listed
        for subset, settings in recipe.subsets.items()
        if settings.naming == "scene"
        and (listed := frozenset(n.rpartition("/")[2] for n in names if n.startswith(f"bravo_{subset}/")))
    }
    # An archive's other Cityscapes subsets still say which scenes the objects may use.
    others = [n for n in names if "/" not in n or (not by_subset and _names_a_scene(n))]
    scenes = frozenset(name.rpartition("/")[2] for name in others).union(*by_subset.values())
    if not scenes:
        raise InputError(
            "--frames names no scene; list names such as frankfurt_000000_000294, one on each line. "
            + _SEE_ONLY
        )
    anew = f"--frames plans anew, so a frame may differ from another run's of the same name. {_SEE_ONLY}."
    return SceneChoice(scenes, by_subset, () if official else (anew,))


def _names_a_scene(key: str) -> bool:
    parts = key.split("/")
    return len(parts) == 3 and parts[2].startswith(f"{parts[1]}_")


class Listed(Protocol):
    """A planned frame or a manifest's row."""

    @property
    def subset(self) -> str: ...
    @property
    def position(self) -> int: ...
    @property
    def stem(self) -> str: ...
    @property
    def scene(self) -> str: ...
    @property
    def key(self) -> str: ...


ListedT = TypeVar("ListedT", bound=Listed)


@dataclass(frozen=True)
class Filter:
    """Which frames of a plan to make. It never renumbers them or changes their pixels.

    It keeps the frames of these `subsets`, and of each only the first `limit`. `exclude` leaves frames out
    and `keys`, as `--only` does, keeps just those. Both hold frames' keys or scenes' names.
    """

    subsets: Sequence[str] | None = None
    limit: int | None = None
    exclude: Sequence[str] = ()
    keys: Sequence[str] = ()

    def __post_init__(self) -> None:
        if isinstance(self.subsets, str):  # One name, or several as --subsets takes them.
            object.__setattr__(self, "subsets", [name.strip() for name in self.subsets.split(",")])
        if isinstance(self.exclude, str):
            object.__setattr__(self, "exclude", [self.exclude])
        object.__setattr__(self, "keys", tuple(frame_names(self.keys)))
        if self.limit is not None and self.limit < 1:
            raise InputError(f"The limit is {self.limit}; it must be at least 1")

    def chosen_subsets(self, available: Collection[str]) -> list[str]:
        """The subsets that may have a frame to make."""
        chosen = chosen_subsets(self.subsets, available)
        named = {key.partition("/")[0].removeprefix("bravo_") for key in self.keys}
        narrowed = self.keys and all("/" in key for key in self.keys) and named <= set(chosen)
        return [name for name in chosen if name in named] if narrowed else chosen

    def within(self, manifest: Manifest) -> "Filter":
        """Without the excluded names that a partial dataset lacks already, as after `generate --exclude`."""
        if len(manifest.frames) >= sum(entry.planned_frames for entry in manifest.subsets.values()):
            return self
        present = {name for row in manifest.frames for name in (row.key, row.scene.rpartition("/")[2])}
        return replace(self, exclude=[name for name in self.exclude if frame_name(name) in present])

    def excluded(self, frames: Sequence[Listed]) -> set[str]:
        """The keys that `exclude` names in a whole plan."""
        return excluded_keys(map(frame_name, self.exclude), {frame.key: frame.scene for frame in frames})

    def apply(self, frames: Sequence[ListedT], available: Collection[str]) -> list[ListedT]:
        subsets, excluded = self.chosen_subsets(available), self.excluded(frames)
        kept = [
            frame
            for frame in frames
            if frame.subset in subsets
            and (self.limit is None or frame.position < self.limit)
            and frame.key not in excluded
        ]
        return self._named(kept) if self.keys else kept

    def _named(self, frames: Sequence[ListedT]) -> list[ListedT]:
        """The frames that `keys` names. A name that picks nothing is refused."""
        names = [{frame.key, frame.scene.rpartition("/")[2]} for frame in frames]
        known = sorted(set().union(*names))
        narrowed = " that --subsets, --limit and --exclude leave" * bool(
            self.subsets or self.limit or self.exclude
        )
        example = f" (keys look like {frames[0].key})" if frames else ""
        refuse_all(
            f"--only names what is not among the frames{narrowed}{example}:",
            [f"{key!r}{suggestion(key, known)}" for key in self.keys if key not in known],
        )
        return [frame for frame, own in zip(frames, names, strict=True) if not own.isdisjoint(self.keys)]
