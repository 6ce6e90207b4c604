"""Writing submissions: a prediction and a confidence for each frame, and whose dataset they are."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import U8
from corruptions.core.classes import CLASS_COUNT, LARGEST_ID, TRAIN_ID_OF_ID, VOID
from corruptions.core.errors import InputError
from corruptions.formats.bravo import Subset
from corruptions.formats.files import write_file
from corruptions.formats.images import encode_png
from corruptions.formats.manifest import output_name
from corruptions.formats.marks import MARK_NAME, mark_text, parse_mark, united
from corruptions.formats.score_maps import confidence_levels
from corruptions.formats.trees import file_member


def train_id_prediction(values: NDArray[Any], name: object, *, label_ids: bool = False) -> U8:
    """Predicted train ids, where 19 and 255 mean no class. `label_ids` converts from Cityscapes ids."""
    if values.dtype.kind not in "iu":
        raise InputError(f"{name} holds {values.dtype}; give class numbers as integers, such as an argmax")
    allowed = LARGEST_ID if label_ids else CLASS_COUNT
    signed = values.dtype.kind == "i"
    if values.size and (values.max() > allowed or (signed and values.min() < 0)):
        stray = values[((values > allowed) | (values < 0)) & (values != VOID)]
        if stray.size:
            worst = int(stray.min() if stray.min() < 0 else stray.max())
            remedy = (
                "they look like Cityscapes ids, which --label-ids reads"
                if CLASS_COUNT < worst <= LARGEST_ID
                else "save class numbers, with 255 for no class"
            )
            kind = f"Cityscapes ids are 0 to {LARGEST_ID}" if label_ids else "train ids are 0 to 18"
            raise InputError(f"{name} holds the value {worst}, but {kind}; {remedy}")
    classes = values.astype(np.uint8, copy=False)
    return TRAIN_ID_OF_ID[classes] if label_ids else classes


def prediction_paths(folder: Path, subset: Subset, key: str) -> tuple[Path, Path]:
    """Where a frame's prediction and confidence go."""
    base = output_name(key)
    return Path(folder) / (base + subset.naming.prediction), Path(folder) / (base + subset.naming.confidence)


def write_prediction(
    folder: Path, subset: Subset, key: str, prediction: NDArray[Any], confidence: NDArray[Any] | None
) -> None:
    """Write a frame's two PNGs. The prediction comes last, so where it exists the frame is complete.

    `prediction` holds train ids; `confidence` holds uint16 levels, or floats from 0 to 1. Without one,
    only the prediction is written.
    """
    if confidence is not None and (prediction.ndim != 2 or prediction.shape != confidence.shape):
        raise InputError(f"{key}: prediction {prediction.shape} and confidence {confidence.shape} differ")
    classes = train_id_prediction(prediction, f"The prediction for {key}")
    prediction_path, confidence_path = prediction_paths(folder, subset, key)
    if confidence is not None:
        write_file(confidence_path, encode_png(confidence_levels(confidence, f"The confidence for {key}")))
    write_file(prediction_path, encode_png(classes))


def mark_submission(
    folder: Path, subsets: Iterable[Subset], dataset_id: str, image_digests: Mapping[str, str] | None = None
) -> None:
    """Record that these subsets are predicted on this dataset. Another dataset's folder is refused."""
    marks = {}
    for subset in subsets:
        path, ids = Path(folder) / subset.prefix / MARK_NAME, {subset.name: dataset_id}
        earlier = parse_mark(file_member(path).read(), path) if path.exists() else {"dataset_ids": ids}
        if earlier.get("dataset_ids") != ids:
            raise InputError(f"{path} belongs to predictions for another dataset; choose another folder")
        own = {key: digest for key, digest in (image_digests or {}).items() if key.startswith(subset.prefix)}
        marks[path] = mark_text(ids, image_digests=united([earlier], "image_digests") | own)
    for path, text in marks.items():
        write_file(path, text + "\n")
