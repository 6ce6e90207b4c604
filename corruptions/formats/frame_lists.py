"""How users choose frames: by subset names, and by lists of frames or scenes. Every command asks here."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from corruptions.core.errors import InputError, suggestion
from corruptions.formats.bravo import KNOWN_SUBSETS, Subset
from corruptions.formats.trees import file_member

# The review page reads lists too, in report/review/lists.js.
FILE_ENDING = re.compile(
    r"(_leftImg8bit|_rgb_anon|_gtFine_\w+|_gt_\w+|_gt|_mask|_labels_semantic\w*)?(_pred|_conf|_samples)?"
    r"(\.(png|jpe?g|webp|bin))?$",
    re.IGNORECASE,
)


def chosen_subsets(names: str | Iterable[str] | None, available: Collection[str]) -> list[str]:
    """Those of `available` that `names` means, in any letter case and with or without `bravo_`."""
    if names is None:
        return list(available)
    given = [name.strip() for name in (names.split(",") if isinstance(names, str) else names)] or [""]
    known = {name.lower(): name for name in available}
    known |= {
        own.alias.lower(): name for name, own in KNOWN_SUBSETS.items() if own.alias and name in available
    }
    chosen = set()
    for name in given:
        if (plain := name.lower().removeprefix("bravo_")) not in known:
            raise InputError(
                f"There is no subset {name!r} in {', '.join(available)}{suggestion(plain, available)}"
            )
        chosen.add(known[plain])
    return [name for name in available if name in chosen]


def frame_names(names: str | Iterable[str]) -> list[str]:
    """The `frame_name` of one name or of several."""
    return [frame_name(name) for name in ([names] if isinstance(names, str) else names)]


def frame_name(text: str) -> str:
    """A frame's key (`bravo_<subset>/<stem>`), or else a scene's bare name, from a name or a file's path."""
    path = FILE_ENDING.sub("", unicodedata.normalize("NFC", text).replace("\\", "/"), count=1)
    parts = path.split("/")
    starts = [i for i, part in enumerate(parts[:-1]) if part.startswith("bravo_")]
    if starts and {"leftImg8bit", "gtFine"} & set(parts[starts[-1] :]):  # Cityscapes, kept in such a folder.
        starts = []
    return "/".join(parts[starts[-1] :]) if starts else parts[-1]


def read_frame_list(path: Path) -> list[str]:
    """The `frame_name` of each line, once each. Blank lines and lines that begin with '#' are skipped."""
    try:
        text = file_member(Path(path)).read().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8, with one name on each line") from error
    lines = (line.strip().strip(",;\t ").strip('"').strip() for line in text.splitlines())
    return list(dict.fromkeys(frame_name(line) for line in lines if line and not line.startswith("#")))


def excluded_keys(names: Iterable[str], scenes: Mapping[str, str]) -> set[str]:
    """The keys that `names` pick out of `scenes`, which maps each frame's key to its scene's id.

    A key picks that frame, and a scene's name picks all its frames. A name that picks nothing is refused.
    """
    picks: dict[str, list[str]] = {key: [key] for key in scenes}
    for key, scene in scenes.items():
        picks.setdefault(scene.rpartition("/")[2], []).append(key)
    names = list(names)
    if unknown := [name for name in names if name not in picks]:
        raise InputError(
            f"The exclusion list names {len(unknown)} unknown frame(s), such as {unknown[0]!r}"
            f"{suggestion(unknown[0], picks)}"
        )
    return {key for name in names for key in picks[name]}


def rightly_absent(
    names: Iterable[str], scenes: Mapping[str, str], whole: Mapping[Subset, bool]
) -> list[str]:
    """The names that pick nothing out of `scenes` and yet are no typing errors.

    They may be of another of BRAVO's subsets, or of one that is not `whole`, as after `generate --exclude`.
    """
    present = scenes.keys() | {scene.rpartition("/")[2] for scene in scenes.values()}
    here = {subset.name for subset in whole}
    partial = tuple(subset.prefix for subset, complete in whole.items() if not complete)
    elsewhere = tuple(subset.prefix for name, subset in KNOWN_SUBSETS.items() if name not in here)
    return [
        name
        for name in names
        if name not in present and (name.startswith(partial + elsewhere) if "/" in name else partial)
    ]
