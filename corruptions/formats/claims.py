"""Which scene a file belongs to, and as what, by the patterns of a layout."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from corruptions.formats.images import IMAGE_SUFFIXES
from corruptions.formats.source_layouts import SourceLayout
from corruptions.formats.splits import SPLIT_OF_FOLDER, split_in, usual_name
from corruptions.formats.trees import Member

_HIDDEN_FOLDER = re.compile(r"(?<![^/])\.[^./][^/]*/")


class Claim(NamedTuple):
    scene: str  # Its id.
    role: str
    split: str | None
    member: Member
    path: str  # The scene's name with the folders that belong to it.
    condition: str | None = None


def _any_of(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, words))})"


class _Pattern:
    """A pattern matches the end of a path. Its suffix stands for that of any picture."""

    def __init__(self, layout: SourceLayout, role: str, text: str, suffixes: Iterable[str]) -> None:
        self.layout, self.role, self.folders = layout, role, text.count("/")
        # Every folder above such a file is part of its name, since nothing tells a wrapper from a drive.
        self.takes_whole_path = text.startswith("{name}")
        fields = {
            "{name}": r"(?P<name>.+?)",
            "{split}": f"(?P<split>{_any_of(layout.splits) if layout.splits else '[^/]+?'})",
            "{condition}": r"(?P<condition>[^/]+?)",
            "*": r"[^/]*",
        }
        stem = re.sub(rf"({_any_of(IMAGE_SUFFIXES)}|\.\*)$", "", text, flags=re.IGNORECASE)
        body = "".join(fields.get(part) or re.escape(part) for part in re.split(r"(\{\w+\}|\*)", stem))
        self.expression = re.compile(f"{body}{_any_of(suffixes)}", re.IGNORECASE | re.DOTALL)

    def readings(self, root: Path, member: Member, deeper: int) -> Iterator[tuple[int, Claim]]:
        """Each way in which the path's end fits, longest first, with the number of folders above it."""
        # The source itself may be one of the pattern's folders, even where names take in `deeper` folders.
        lacking = max(self.folders - member.name.count("/"), min(deeper, self.folders))
        parts = [*root.parts[max(len(root.parts) - lacking, 0) :], *member.name.split("/")]
        for above in range(1 if self.takes_whole_path else len(parts) - self.folders):
            if match := self.expression.fullmatch("/".join(parts[above:])):
                fields = match.groupdict()
                name, condition = fields["name"], fields.get("condition")
                scene = self.layout.scene_id(f"{condition}/{name}" if condition else name)
                yield above, Claim(scene, self.role, fields.get("split"), member, name, condition)


def _first_fit(patterns: list[_Pattern], root: Path, member: Member, deeper: int) -> list[tuple[int, Claim]]:
    return next(filter(None, (list(pattern.readings(root, member, deeper)) for pattern in patterns)), [])


def _likeliest(readings: list[tuple[int, Claim]], wrappers: int, wanted: Collection[str]) -> Claim:
    """In `CamVid/test/a.png`, `{split}/{name}.png` fits twice. `wrappers` folders lie above every file."""
    claims = [claim for _, claim in readings]
    asked = (claim for claim in claims if claim.scene in wanted or claim.scene.partition("/")[2] in wanted)
    by_split = (claim for claim in reversed(claims) if (claim.split or "").lower() in SPLIT_OF_FOLDER)
    unwrapped = (claim for above, claim in readings if above >= wrappers)
    return next(asked, None) or next(by_split, None) or next(unwrapped, claims[0])


def layout_claims(
    layout: SourceLayout,
    root: Path,
    members: Iterable[Member],
    *,
    suffixes: Collection[str] = IMAGE_SUFFIXES,
    wanted: Collection[str] = (),
) -> list[Claim]:
    """The images, label maps and masks in a source. A path that fits in two ways gives a `wanted` scene."""
    # Images come last, since '{name}.png' would also take '{name}_mask.png' for one.
    texts = {layout.labels_role: layout.labels, "mask": layout.masks, "image": layout.images}
    patterns = [_Pattern(layout, role, text, suffixes) for role, own in texts.items() for text in own]
    named = {folder for own in texts.values() for text in own for folder in _HIDDEN_FOLDER.findall(text)}
    pictures = [
        member
        for member in members
        if member.name.lower().endswith(tuple(suffixes)) and named >= set(_HIDDEN_FOLDER.findall(member.name))
    ]
    for deeper in range(max(pattern.folders for pattern in patterns) + 1):
        fits = (_first_fit(patterns, root, member, deeper) for member in pictures)
        if found := [readings for readings in fits if readings]:
            break
    folders = {tuple(readings[0][1].member.name.split("/")[:-1]) for readings in found}
    wrappers = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))))
    return [_likeliest(readings, wrappers, wanted) for readings in found]


def with_splits_of_folders(claims: list[Claim]) -> list[Claim]:
    """The claims of a layout without {split}, for a copy that somebody has sorted into several splits."""
    splits = [split_in(claim.member.name) for claim in claims]
    if len({usual_name(split) for split in splits if split}) < 2:
        return claims
    return [claim._replace(split=split) for claim, split in zip(claims, splits, strict=True)]
