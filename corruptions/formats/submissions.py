"""Submissions: a prediction and a confidence for each frame, raw or encoded, and whose dataset they are."""

import difflib
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corruptions.core.arrays import U8
from corruptions.core.classes import CLASS_COUNT, LARGEST_ID, TRAIN_ID_OF_ID, VOID
from corruptions.core.errors import InputError, refuse_all
from corruptions.formats.bravo import Subset
from corruptions.formats.codecs import decode_samples
from corruptions.formats.files import write_file
from corruptions.formats.images import encode_png
from corruptions.formats.layouts import KNOWN_SUBSETS, acdc_key, bravo_key, full_name, smiyc_key
from corruptions.formats.manifest import safe_relative
from corruptions.formats.marks import MARK_NAME, mark_text, parse_mark, united
from corruptions.formats.score_maps import confidence_levels
from corruptions.formats.trees import Member, file_member
from corruptions.formats.truth import Truth

_FILE = re.compile(
    r"(?P<base>.+?)(?:(?:_leftImg8bit|_rgb_anon)?(?:(?P<prediction>_pred\.png)|(?P<confidence>_conf\.(?:png|npy)))"
    r"|(?P<encoded>_encoded\.bin)|(?P<samples>_samples\.bin))",
    re.IGNORECASE,
)
# ACDC's own server takes a folder for each kind of map, and knows a frame by the start of its file name.
_ACDC_FILE = re.compile(
    r"(?:^|/)(?:(?P<prediction>labelTrainIds)|(?P<confidence>confidence))/(?:.*/)?"
    r"([^/]+_frame_\d{6})[^/]*\.(?i:png)$"
)
_NEAR_MATCHES = 20  # Searching is slow, and a few examples show the pattern.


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
    try:
        base = safe_relative(key)
    except ValueError as error:
        raise InputError(f"{error}; rename the frame") from error
    return Path(folder) / (base + subset.naming.prediction), Path(folder) / (base + subset.naming.confidence)


def write_prediction(
    folder: Path, subset: Subset, key: str, prediction: NDArray[Any], confidence: NDArray[Any]
) -> None:
    """Write a frame's two PNGs. The prediction comes last, so where it exists the frame is complete.

    `prediction` holds train ids; `confidence` holds uint16 levels, or floats from 0 to 1.
    """
    if prediction.ndim != 2 or prediction.shape != confidence.shape:
        raise InputError(f"{key}: prediction {prediction.shape} and confidence {confidence.shape} differ")
    classes = train_id_prediction(prediction, f"The prediction for {key}")
    prediction_path, confidence_path = prediction_paths(folder, subset, key)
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


def check_dataset(marks: Sequence[Mapping[str, Any]], truth: Truth, where: object) -> None:
    """Refuse predictions that were made on another dataset than the truth's."""
    scored = truth.subsets
    refuse_all(
        f"{where} was predicted on another dataset (all seeds and severities share file names); "
        "give --truth that dataset, or predict again:",
        [
            f"{name}: predicted on {claimed}, but the truth is {truth.dataset_ids[name]}"
            for mark in marks
            for name, claimed in mark["dataset_ids"].items()
            if name in scored and claimed != truth.dataset_ids.get(name, claimed)
        ],
    )
    refuse_all(
        f"{where} was predicted on another dataset, whose scenes or assets had the same names but other "
        "pixels; give --truth that dataset, or predict again. These frames differ:",
        [
            key
            for key, digest in united(marks, "image_digests").items()
            if key in truth.frames and digest != truth.image_digests.get(key, digest)
        ],
    )


def samples_digest(member: Member) -> str:
    """Identifies the indices in a `_samples.bin`, however they were compressed."""
    return f"{zlib.crc32(decode_samples(member.read(), member).astype('<u8').data):08x}"


def check_samples(marks: Iterable[Mapping[str, Any]], samples: Mapping[str, Member], where: object) -> None:
    """Refuse other samples than those that a submission says it was encoded at."""
    refuse_all(
        f"{where} was encoded at other pixels; give --samples the archive that it was encoded with:",
        [
            f"{samples[key]} differs"
            for mark in marks
            for key, digest in mark.get("samples_digests", {}).items()
            if key in samples and digest != samples_digest(samples[key])
        ],
    )


@dataclass(frozen=True)
class FrameFiles:
    """What a submission or a samples archive holds for one frame."""

    prediction: Member | None = None
    confidence: Member | None = None
    encoded: Member | None = None
    samples: Member | None = None


@dataclass
class Listing:
    """A submission's or samples archive's files, by frame."""

    frames: dict[str, FrameFiles]
    doubled: dict[str, list[str]]  # What is wrong, by key.


def _key(base: str, subsets: Iterable[Subset]) -> str | None:
    if found := bravo_key(base, subsets) or acdc_key(base) or smiyc_key(base):
        return found[1]
    start = f"/{base}".rfind("/bravo_")
    return base[start:] if start >= 0 else None


def list_frames(members: Iterable[Member], truth: Truth | None = None) -> Listing:
    """Sort files into frames. One outside any subset's folder keeps its own path as its key."""
    known = [*KNOWN_SUBSETS.values(), *(truth.subsets.values() if truth else ())]
    keys = (*truth.frames, *truth.left_out) if truth else ()
    acdc = {key.rpartition("/")[2]: key for key in keys if key.startswith("bravo_ACDC/")}
    found: dict[str, dict[str, Member]] = {}
    doubled: dict[str, list[str]] = {}
    for member in members:
        name = full_name(member)
        if match := _FILE.fullmatch(name):
            key = _key(match["base"], known) or member.name[: match.end("base") - len(name)]
            role = str(match.lastgroup)
        elif match := _ACDC_FILE.search(member.name):
            key, role = acdc.get(match[3], match[3]), "prediction" if match["prediction"] else "confidence"
        else:
            continue
        files = found.setdefault(key, {})
        rival = files.get(role) or files.get({"prediction": "encoded", "encoded": "prediction"}.get(role, ""))
        if rival:
            doubled.setdefault(key, []).append(f"{key} is doubled, as {rival} and {member}; keep one")
        files[role] = member
    return Listing({key: FrameFiles(**files) for key, files in found.items()}, doubled)


def missing_files(names: Mapping[str, str], spare: Iterable[str]) -> list[str]:
    """A line for each missing file in `names` (by key), the first with the nearest of the `spare` keys."""
    spare = list(spare)
    lines = []
    for number, (key, name) in enumerate(names.items()):
        near = difflib.get_close_matches(key, spare, n=1, cutoff=0.5) if number < _NEAR_MATCHES else []
        lines.append(f"{name} is missing" + (f"; the nearest unused frame is {near[0]}" if near else ""))
    return lines


def extra_note(extra: Sequence[str]) -> list[str]:
    """The note about files that were not scored, if there are any."""
    return [f"{len(extra)} extra frame(s) were ignored, such as {extra[0]}."] if extra else []


def match_frames(
    listing: Listing, wanted: Mapping[str, Subset], where: object, *, left_out: Iterable[str] = ()
) -> tuple[dict[str, FrameFiles], list[str]]:
    """The files of each wanted frame, and notes. Missing and doubled frames are refused.

    Confidences may be absent altogether, but not from some frames only.
    """
    files = {key: listing.frames.get(key, FrameFiles()) for key in wanted}
    extra = sorted(listing.frames.keys() - wanted.keys() - set(left_out))
    absent = {k: k + wanted[k].naming.prediction for k, f in files.items() if not (f.prediction or f.encoded)}
    if not listing.frames:
        raise InputError(f"{where} holds no *_pred.png or *_encoded.bin; it needs {min(absent.values())}")
    problems = missing_files(absent, extra) + [
        line for key in wanted for line in listing.doubled.get(key, ())
    ]
    if any(f.confidence or f.encoded for f in files.values()):
        unsure = [key for key, f in files.items() if f.prediction and not f.confidence]
        problems += missing_files({key: key + wanted[key].naming.confidence for key in unsure}, extra)
    refuse_all(
        f"{where} does not have each frame exactly once. Complete it, or choose a part with "
        "--subsets or --exclude:",
        problems,
    )
    return files, extra_note(extra)
