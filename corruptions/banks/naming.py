"""What the user says about the objects that are added, and which class each belongs to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from corruptions.assets.bank import MAX_HEIGHT_M, Entry, tidy_class
from corruptions.banks.writer import UnusableError
from corruptions.core.errors import InputError, suggestion
from corruptions.formats.trees import Member
from corruptions.generation.recipe import load_recipe

# Names of COCO, LVIS and everyday use. 'chair' and 'bear' are left out: few are armchairs or polar bears.
SYNONYMS = {
    "couch": "sofa",
    "potted plant": "plant",
    "houseplant": "plant",
    "dining table": "table",
    "coffee table": "table",
    "kitchen table": "table",
    "giant panda": "panda",
    "chimp": "chimpanzee",
    "hippo": "hippopotamus",
    "cardboard box": "box",
}


def _checked_class(name: str) -> str:
    if not re.fullmatch(r"[\w ]{1,64}", tidy := tidy_class(name)):
        raise InputError(f"The class {name!r} cannot name a folder; use up to 64 letters, digits and spaces")
    return tidy


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What is stated for every object of one run."""

    class_name: str | None = None  # For pictures; by default, each one's folder names its class.
    mapping: Mapping[str, str] = field(default_factory=dict)  # Further category or folder names, to classes.
    height_m: float | None = None
    licence: str | None = None

    def __post_init__(self) -> None:
        if self.height_m is not None and not 0 < self.height_m <= MAX_HEIGHT_M:
            raise InputError(
                f"The height is {self.height_m} m; it must be above 0 and at most {MAX_HEIGHT_M:g}"
            )
        for name in (*self.mapping.values(), *([] if self.class_name is None else [self.class_name])):
            _checked_class(name)

    @cached_property
    def _classes(self) -> dict[str, str]:
        shipped = {name: name for name in load_recipe("bravo").effects["objects"].classes}
        return shipped | SYNONYMS | {tidy_class(k): tidy_class(v) for k, v in self.mapping.items()}

    def class_of(self, name: str) -> str | None:
        """The class for a category or folder name, if it has one."""
        return self._classes.get(tidy_class(name))

    def class_of_picture(self, picture: Member) -> str:
        if self.class_name is not None:
            return self.class_of(self.class_name) or tidy_class(self.class_name)
        folder = [picture.path.parent.name, *picture.name.split("/")][-2]
        if (name := self.class_of(folder)) is None:
            hint = suggestion(tidy_class(folder), self._classes)
            raise UnusableError(
                "no class", f"give --class or --map, as its folder {folder!r} is not one{hint}"
            )
        return name

    def entry(self, source: str, licence: str | None = None) -> Entry:
        """The index's entry. A licence that comes with the picture wins over the one for the whole run."""
        return Entry(height_m=self.height_m, source=source, licence=licence or self.licence)
