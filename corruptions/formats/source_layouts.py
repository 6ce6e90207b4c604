"""Datasets other than Cityscapes, as a layout describes them: where files lie, and what their values mean."""

import hashlib
import re
import unicodedata
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_serializer, model_validator

from corruptions.core.arrays import U8
from corruptions.core.classes import CLASS_COUNT, CLASS_NAMES, LARGEST_ID, TRAIN_ID_OF_ID, VOID
from corruptions.core.errors import InputError, suggestion
from corruptions.core.records import Record
from corruptions.formats.bravo import Scoring
from corruptions.formats.images import read_labels
from corruptions.formats.trees import Member

_NAME = r"[A-Za-z][A-Za-z0-9_-]{0,63}"
_OPTIONAL_FIELDS = ("{split}", "{condition}")
_ANOMALY_CLASSES = ("normal", "anomaly")  # In the order of their values in an anomaly map.
_UNFIT_FOR_FILE_NAMES = re.compile(r'[\\:*?"<>|\x00-\x1f\ud800-\udfff]|^\.')
_LONGEST_NAME_BYTES = 255 - len("_gt_labelTrainIds.png")  # What file systems allow, less our longest suffix.
_SHORTENED_NAME_BYTES = 160
# A dataset's id covers its layout, so these count only where they are used.
_LATER_KEYS = ("masks", "splits", "scoring", "size_limits")


def usable_name(text: str, otherwise: str) -> str:
    """A file's or folder's name as that of a layout or subset: 'my_rig_v2' for 'my rig.v2'."""
    if re.fullmatch(_NAME, text):
        return text
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    words = re.findall(r"[A-Za-z0-9-]+", plain)
    return "_".join(words if words and words[0][0].isalpha() else [otherwise, *words])[:64]


def file_name(text: str) -> str:
    """Text that is fit to be a file's name on any system. A very long one ends in a digest of the whole."""
    plain = _UNFIT_FOR_FILE_NAMES.sub(lambda found: f"%{ord(found[0]) & 255:02X}", text)
    if len(whole := plain.encode()) <= _LONGEST_NAME_BYTES:
        return plain
    return f"{whole[:_SHORTENED_NAME_BYTES].decode(errors='ignore')}-{hashlib.sha256(whole).hexdigest()[:12]}"


def _checked_pattern(pattern: str) -> str:
    fields = re.findall(r"\{[^{}]*\}", pattern)
    known = "{name}" in fields and set(fields) <= {"{name}", *_OPTIONAL_FIELDS}
    if not known or len(set(fields)) < len(fields) or pattern.count("*") > 3:
        raise ValueError(
            "write {name} once, and {split} and {condition} at most once, as in 'images/{split}/{name}.png'"
        )
    return pattern.replace("\\", "/").removeprefix("./")


def _checked_class(name: str) -> str:
    if (name := name.lower().replace("_", " ")) not in (*CLASS_NAMES, *_ANOMALY_CLASSES, "void"):
        raise ValueError(
            f"name one of the 19 classes, void, normal or anomaly{suggestion(name, CLASS_NAMES)}"
        )
    return name


def _without_ranges(table: Any) -> Any:
    """{'2-4': 'car'} as {2: 'car', 3: 'car', 4: 'car'}."""
    if not isinstance(table, dict):
        return table
    plain: dict[Any, Any] = {}
    for key, name in table.items():
        values: Any = [key]
        if bounds := re.fullmatch(r"(\d{1,3})(?: *- *(\d{1,3}))?", str(key)):
            values = range(int(bounds[1]), int(bounds[2] or bounds[1]) + 1)
        if not values:
            raise ValueError(f"put the smaller bound of {key} first")
        if twice := [value for value in values if value in plain]:
            raise ValueError(f"the value {twice[0]} is given twice; keep one")
        plain |= dict.fromkeys(values, name)
    return plain


_Listed = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
_Patterns = Annotated[
    tuple[Annotated[str, Field(max_length=200), AfterValidator(_checked_pattern)], ...], _Listed
]
_Value = Annotated[int, Field(ge=0, le=255)]
_Classes = dict[_Value, Annotated[str, AfterValidator(_checked_class)]]
_Pixels = Annotated[int, Field(ge=0)]


class SourceLayout(Record):
    """Where a dataset's images, label maps and masks lie, and what the maps' values mean.

    Functions that take one also take a shipped layout's name or a layout file, whose keys these are.
    `images`, `labels` and `masks` are patterns such as 'images/{split}/{name}.png', and `splits` limits what
    {split} may be. `classes` or `class_of_value`, with `void`, explain the labels. `scoring` says what the
    masks mark, and `size_limits` how small an anomaly may be. Scenes and subsets are called after `name`.
    """

    name: Annotated[str, Field(pattern=f"^{_NAME}$")]
    images: Annotated[_Patterns, Field(min_length=1)]
    labels: _Patterns = ()
    classes: Literal["train-ids", "cityscapes-ids"] | None = None
    class_of_value: Annotated[_Classes, BeforeValidator(_without_ranges)] = Field(default_factory=dict)
    void: Annotated[tuple[_Value, ...], _Listed] = ()
    masks: _Patterns = ()  # Set where a pixel is invalid.
    splits: Annotated[tuple[Annotated[str, Field(min_length=1)], ...], _Listed] = ()  # What {split} may be.
    scoring: Scoring | None = None  # What its masks are scored for; 'semantic' unless it is stated.
    size_limits: tuple[_Pixels, _Pixels] | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_train_ids_beside_masks(cls, values: Any) -> Any:
        """Labels that come with masks are BRAVO's kind, unless the layout says otherwise."""
        stated = {key for key, value in values.items() if value} if isinstance(values, dict) else set()
        if {"masks", "labels"} <= stated and stated.isdisjoint({"classes", "class_of_value"}):
            return values | {"classes": "train-ids"}
        return values

    @model_validator(mode="after")
    def _says_what_labels_mean(self) -> "SourceLayout":
        if self.labels and bool(self.classes) == bool(self.class_of_value):
            raise ValueError("labels need either classes (train-ids or cityscapes-ids) or class_of_value")
        if not self.labels and (self.classes or self.class_of_value or self.void):
            raise ValueError("classes, class_of_value and void do nothing without labels")
        if self.marks_anomalies and (self.masks or set(self.class_of_value.values()) & set(CLASS_NAMES)):
            raise ValueError("labels of normal and anomaly go with void alone, and with no masks")
        return self

    @model_validator(mode="after")
    def _uses_every_key(self) -> "SourceLayout":
        if self.scoring and not self.masks:
            raise ValueError("scoring says what masks mark, and does nothing without masks")
        if self.size_limits and not (self.marks_anomalies or self.scoring in ("ood", "both")):
            raise ValueError("size_limits needs labels of normal and anomaly, or masks with 'scoring: both'")
        if self.splits and not self.has_splits:
            raise ValueError("splits does nothing unless images has {split}")
        if len({"{condition}" in pattern for pattern in (*self.images, *self.labels, *self.masks)}) > 1:
            raise ValueError("write {condition} in every pattern, or in none")
        return self

    @model_serializer(mode="wrap")
    def _without_unused_keys(self, serialise: Any) -> dict[str, Any]:
        return {key: value for key, value in serialise(self).items() if value or key not in _LATER_KEYS}

    @classmethod
    def of(cls, recipe: dict[str, Any]) -> "SourceLayout | None":
        """The layout in a recipe as a manifest stores it. None stands for Cityscapes."""
        try:
            return cls.model_validate(recipe["layout"]) if recipe.get("layout") else None
        except ValueError as error:
            raise InputError(f"The manifest's layout is damaged: {error}") from error

    @property
    def has_splits(self) -> bool:
        return any("{split}" in pattern for pattern in self.images)

    @property
    def marks_anomalies(self) -> bool:
        """Whether its labels tell anomalies from the rest, in place of classes."""
        return not set(_ANOMALY_CLASSES).isdisjoint(self.class_of_value.values())

    @property
    def labelled(self) -> bool:
        """Whether its scenes have class labels."""
        return bool(self.labels) and not self.marks_anomalies

    @property
    def labels_role(self) -> str:
        """What its label maps are called among a scene's files."""
        if self.marks_anomalies:
            return "anomalies"
        return "labelIds" if self.classes == "cityscapes-ids" else "labelTrainIds"

    def scene_id(self, name: str) -> str:
        """'<layout>/<name>', with the name's folders joined by '_', and fit to be a file's on any system."""
        return f"{self.name}/{file_name(name.replace('/', '_'))}"

    def _table(self) -> Any:
        """What each value becomes, and -1 for those that nothing explains."""
        table = np.full(256, -1)
        if self.classes == "cityscapes-ids":
            table[: LARGEST_ID + 1] = range(LARGEST_ID + 1)
        elif self.classes == "train-ids":
            table[:CLASS_COUNT], table[VOID] = range(CLASS_COUNT), VOID
        names = _ANOMALY_CLASSES if self.marks_anomalies else CLASS_NAMES
        for value, name in self.class_of_value.items():
            table[value] = names.index(name) if name in names else VOID
        table[list(self.void)] = 0 if self.classes == "cityscapes-ids" else VOID
        return table

    def translated(self, values: U8, member: Member | str) -> U8:
        """A label map in Cityscapes ids if it holds those, as an anomaly map, or else in train ids."""
        table = self._table()
        if (strays := np.unique(values[(table < 0)[values]])).size:
            raise InputError(
                f"{member} holds {', '.join(map(str, strays[:8]))}, which the layout {self.name} does not "
                "explain; use the layout that fits these files, or list every value in your own"
            )
        return table.astype(np.uint8)[values]

    def read_labels(self, member: Member) -> U8:
        """A label map, `translated`. A palette in Cityscapes' colours may have this layout's numbers."""
        table = self._table()
        meant = TRAIN_ID_OF_ID[table] if self.classes == "cityscapes-ids" else table
        train_ids = {value: int(meant[value]) for value in range(256) if table[value] >= 0}
        return self.translated(read_labels(member, train_ids), member)
