"""Finding the image and its labels in a sample: a pair, a dict, or any nest of those, as torchvision v2 has.

torchvision is never imported here: whoever passes its types has imported it.
"""

import copy
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from PIL import Image

from corruptions.core.errors import InputError
from corruptions.core.tensors import as_array, size_of

# The keys and positions that lead to a value.
Place = tuple[Any, ...]

_IMAGE_KEYS = ("image", "img")
_LABEL_KEYS = (
    *("mask", "labels", "label", "target", "segmentation", "annotation"),
    *("gt_seg_map", "gt_semantic_seg", "sem_seg"),  # Of mmsegmentation 1 and 0, and of Detectron2.
)
# Masks that hold no train ids: a detector's, with a plane for each instance, and ours.
_OTHER_MASK_KEYS = ("masks", "invalid")


def is_tv_tensor(value: Any, kind: str = "TVTensor") -> bool:
    types = sys.modules.get("torchvision.tv_tensors")
    return types is not None and isinstance(value, getattr(types, kind))


def _leaves(sample: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    if isinstance(sample, Mapping | tuple | list):
        for key, part in sample.items() if isinstance(sample, Mapping) else enumerate(sample):
            yield from _leaves(part, (*place, key))
    else:
        yield place, sample


def replaced(sample: Any, place: Place, value: Any) -> Any:
    """A sample of the same types, with another value at one place. The one given stays as it is."""
    if not place:
        return value
    key, part = place[0], replaced(sample[place[0]], place[1:], value)
    if isinstance(sample, tuple):
        parts = (*sample[:key], part, *sample[key + 1 :])
        return sample._make(parts) if hasattr(sample, "_make") else parts
    other: Any = copy.copy(sample) if hasattr(sample, "__setitem__") else dict(sample)
    other[key] = part
    return other


def _is_picture(value: Any) -> bool:
    """Whether it may be an image or a label map, unlike a class number or a list of boxes."""
    if is_tv_tensor(value):
        return is_tv_tensor(value, "Image") or is_tv_tensor(value, "Mask")
    return isinstance(value, Image.Image) or getattr(value, "ndim", 0) >= 2


def _named(places: list[Place], keys: tuple[str, ...]) -> list[Place]:
    """Those with the first of these keys that any has."""
    found = ([place for place in places if place[-1] == key] for key in keys)
    return next(filter(None, found), [])


def _is_class_map(picture: Any, image: Any) -> bool:
    """Whether it is one plane of integers with the image's size."""
    values = as_array("The sample's map", picture)
    return values.dtype.kind in "iu" and values.squeeze().shape == size_of(image)


def _written(place: Place) -> str:
    return "".join(f"[{step!r}]" for step in place)


def _only(places: list[Place], kind: str, key: str) -> Place | None:
    if len(places) > 1:
        listed = " and ".join(map(_written, places))
        raise InputError(f"The sample has {kind} at {listed}; put the one to use under the key {key!r}")
    return places[0] if places else None


@dataclass(frozen=True)
class Parts:
    """A sample's image and labels, and where they lie."""

    image_at: Place
    image: Any
    labels_at: Place | None
    labels: Any


def find_parts(sample: Any) -> Parts:
    """By their keys, else by torchvision's types, else as the first and second of a pair."""
    if not isinstance(sample, Mapping | tuple | list):
        return Parts((), sample, None, None)
    pictures = {
        place: value
        for place, value in _leaves(sample)
        if _is_picture(value) and not any(key in place for key in _OTHER_MASK_KEYS)
    }
    masks = [place for place, value in pictures.items() if is_tv_tensor(value, "Mask")]
    paired = [(1,)] if {(0,), (1,)} <= pictures.keys() and not is_tv_tensor(sample[1], "Image") else []
    labels_at = _only(_named(masks, _LABEL_KEYS) or masks, "masks", "mask") if masks else None
    labels_at = labels_at or _only(_named([*pictures], _LABEL_KEYS) or paired, "labels", "mask")
    others = [place for place in pictures if place != labels_at and place not in masks]
    typed = [place for place in others if is_tv_tensor(pictures[place], "Image")]
    first = [(0,)] if (0,) in others else []
    image_at = _only(_named(others, _IMAGE_KEYS) or typed or first or others, "images", "image")
    if image_at is None:
        raise InputError("The sample holds no image; give a PIL image, an array or a tensor, one at a time")
    for place in () if labels_at else others:
        if place != image_at and _is_class_map(pictures[place], pictures[image_at]):
            raise InputError(
                f"The sample has no labels, unless they are at {_written(place)}; give them the key 'mask'"
            )
    return Parts(image_at, pictures[image_at], labels_at, pictures[labels_at] if labels_at else None)
