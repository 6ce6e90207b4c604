"""What a dataset holds, counted from its rows."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from corruptions.formats.manifest import Header, Row
from corruptions.generation.output import Output


@dataclass
class SubsetSummary:
    frames: int = 0
    invalid_shares: float = 0.0  # Added up over the frames.
    wetted_shares: float = 0.0
    mended: int = 0  # Frames whose truth was changed by hand.
    objects: Counter[tuple[str, str]] = field(default_factory=Counter)  # By (class, origin).

    @property
    def mean_invalid_share(self) -> float:
        return self.invalid_shares / self.frames

    @property
    def mean_wetted_share(self) -> float:
        """What is seen through water on the glass, however faintly."""
        return self.wetted_shares / self.frames


@dataclass(frozen=True)
class Summary:
    """The outcome of `generate` for the dataset at `path`, whose identity is its `header`.

    `subsets` has the counts of those with frames, and `assets` the names of those used, by kind and licence.
    An earlier attempt had finished `reused` frames. Other shards have yet to make `waiting` frames, and until
    then there is no manifest. `shortfalls` says what too few scenes have for a subset, and `notes` what was
    given but not used.
    """

    path: Path
    header: Header
    subsets: dict[str, SubsetSummary]
    assets: dict[tuple[str, str | None], set[str]]
    reused: int
    waiting: int
    shortfalls: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def frames(self) -> int:
        """The number of frames in all subsets."""
        return sum(subset.frames for subset in self.subsets.values())


def summarise(output: Output, rows: Iterable[Row], *, reused: int, waiting: int) -> Summary:
    summary = Summary(output.path, output.header, {}, {}, reused, waiting)
    for row in rows:
        subset = summary.subsets.setdefault(row.subset, SubsetSummary())
        subset.frames += 1
        subset.invalid_shares += row.invalid_share
        subset.wetted_shares += row.wetted_share or 0
        subset.mended += bool(row.mended)
        subset.objects.update((inserted.class_name, inserted.origin) for inserted in row.objects)
        for use in row.assets:
            # Built-in assets come under the project's own licence.
            licence = use.licence or (None if use.digest else "MIT (built in)")
            summary.assets.setdefault((use.kind, licence), set()).add(use.name)
    return summary


def share_text(share: float) -> str:
    """In per cent, with two significant digits even for the mask of a far object."""
    decimals = 1 - math.floor(math.log10(100 * share)) if share else 1
    return f"{share:.{max(decimals, 1)}%}"
