"""The inserted objects as COCO instance annotations."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from corruptions.core.arrays import Mask, bounding_box
from corruptions.exporting.frames import Selection, StoredFrame
from corruptions.formats.files import write_file
from corruptions.formats.manifest import canonical_json
from corruptions.generation.recipe import load_recipe


def _run_lengths(mask: Mask) -> list[int]:
    """COCO's uncompressed form: runs down the columns, starting with one of zeros."""
    changes = np.flatnonzero(np.diff(mask.ravel(order="F"), prepend=False))
    return [int(length) for length in np.diff(changes, prepend=0, append=mask.size)]


def _categories(selection: Selection) -> dict[str, dict[str, Any]]:
    """BRAVO's 26 classes keep ids 1 to 26 in every export, and any others follow by name."""
    kinds = dict.fromkeys(load_recipe("synobjs").as_data()["effects"]["objects"]["classes"], "unknown")
    inserted = {(item.class_name, item.train_id is None) for row in selection.rows for item in row.objects}
    for name, unknown in sorted(inserted):
        kinds.setdefault(name, "unknown" if unknown else "control")
    return {
        name: {"id": number, "name": name, "supercategory": kind}
        for number, (name, kind) in enumerate(kinds.items(), 1)
    }


def _describe(
    out: Path, categories: dict[str, dict[str, Any]], frame: StoredFrame, name: str
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    height, width = frame.labels.shape
    write_file(out / "images" / name, frame.image_file.read())
    # A mask that was mended by hand may leave out some of what the layer map gives an unknown object.
    masks = (
        (item, (frame.objects == number) & (frame.invalid | (item.train_id is not None)))
        for number, item in enumerate(frame.row.objects, 1)
    )
    return {"file_name": name, "height": height, "width": width}, [
        {
            "category_id": categories[item.class_name]["id"],
            "bbox": box,
            "area": int(np.count_nonzero(mask)),
            "segmentation": {"size": [height, width], "counts": _run_lengths(mask)},
            "iscrowd": 0,
            "origin": item.origin,
        }
        for item, mask in masks
        if (box := bounding_box(mask))  # A later effect may have hidden all of it.
    ]


def write_coco(selection: Selection, out: Path) -> dict[str, str]:
    """Write `annotations.json` and `images/`, and return each frame's file name."""
    categories = _categories(selection)
    names = {row.key: row.key + selection.header.subset(row.subset).naming.image for row in selection.rows}

    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image, objects in selection.each(partial(_describe, out, categories), names):
        images.append({"id": len(images) + 1, **image})
        for annotation in objects:
            annotations.append({"id": len(annotations) + 1, "image_id": len(images), **annotation})
    document = {
        "info": {
            "description": f"Objects inserted in bravo-corruptions dataset {selection.header.dataset_id}"
        },
        "licenses": [],
        "categories": list(categories.values()),
        "images": images,
        "annotations": annotations,
    }
    write_file(out / "annotations.json", canonical_json(document))
    return names
