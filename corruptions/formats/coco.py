"""Instance annotations in the JSON format of COCO and LVIS."""

import json
import warnings
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from corruptions.core.arrays import Mask
from corruptions.core.errors import InputError, import_extra
from corruptions.formats.images import MAX_PIXELS


@dataclass(frozen=True, eq=False)
class Instance:
    id: str
    category: str
    crowd: bool
    segmentation: Any  # Polygons or run lengths, as stored.

    def mask(self, shape: tuple[int, int]) -> Mask:
        """Its pixels; none if the annotation is only a box."""
        masks = import_extra("pycocotools.mask", "coco")
        try:
            if (runs := _run_lengths(masks, self.segmentation, shape)) is None:
                return np.zeros(shape, np.bool_)
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # With NumPy 2.
                return np.ascontiguousarray(masks.decode(runs) > 0)
        except (ValueError, KeyError, TypeError, OverflowError) as error:
            raise InputError(f"annotation {self.id} has a damaged segmentation ({error})") from error


def _run_lengths(masks: Any, segmentation: Any, shape: tuple[int, int]) -> Any:
    if isinstance(segmentation, dict):
        if tuple(segmentation["size"]) != shape:
            raise ValueError("its size is not its image's")
        if not isinstance(segmentation["counts"], list):
            return segmentation
        if sum(segmentation["counts"]) != shape[0] * shape[1]:
            raise ValueError("its runs do not cover its image")
        return masks.frPyObjects(segmentation, *shape)
    polygons = [polygon for polygon in segmentation or () if len(polygon) >= 6]
    # The decoder's memory grows with a polygon's perimeter.
    if not all(abs(value) < 4 * max(shape) for polygon in polygons for value in polygon):
        raise ValueError("a corner lies far outside its image")
    return masks.merge(masks.frPyObjects(polygons, *shape)) if polygons else None


@dataclass(frozen=True, eq=False)
class AnnotatedImage:
    file: str  # Perhaps with folders in front.
    shape: tuple[int, int]
    address: str | None  # Where the photograph was published.
    licence: str | None
    instances: list[Instance]


def _licence(stated: dict[str, Any]) -> str | None:
    name, address = str(stated.get("name") or ""), str(stated.get("url") or "").replace("\\/", "/")
    return f"{name} ({address})" if name and address else name or address or None


def _images(data: Any) -> list[AnnotatedImage]:
    categories = {category["id"]: str(category["name"]) for category in data["categories"]}
    licences = {licence["id"]: _licence(licence) for licence in data.get("licenses") or ()}
    instances = defaultdict(list)
    for note in data["annotations"]:
        category, crowd = categories[note["category_id"]], bool(note.get("iscrowd"))
        instances[note["image_id"]].append(
            Instance(str(note["id"]), category, crowd, note.get("segmentation"))
        )
    images = []
    for image in data["images"]:
        # LVIS names its images only by their addresses, which end in '<split>/<file>'.
        file = image.get("file_name") or "/".join(image["coco_url"].split("/")[-2:])
        shape = int(image["height"]), int(image["width"])
        if min(shape) < 1 or shape[0] * shape[1] > MAX_PIXELS:
            raise ValueError(f"{file} is said to have {shape[1]}x{shape[0]} pixels")
        address, licence = (
            image.get("flickr_url") or image.get("coco_url"),
            licences.get(image.get("license")),
        )
        images.append(
            AnnotatedImage(file.replace("\\", "/"), shape, address, licence, instances[image["id"]])
        )
    return images


def read_annotations(path: Path) -> list[AnnotatedImage]:
    """The images of an annotation file, in its order. Masks are decoded only when asked for."""
    try:
        return _images(json.loads(path.read_bytes()))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        found = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path} does not hold COCO or LVIS instances ({found}); "
            "give a file such as instances_val2017.json"
        ) from error
