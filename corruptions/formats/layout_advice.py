"""A layout file that probably fits a folder, for a refusal to show."""

import json
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from corruptions.formats.images import IMAGE_SUFFIXES
from corruptions.formats.trees import Member

# In the order in which they are tried, so that `label_images` holds labels.
_FOLDER_WORDS = {"masks": "mask|invalid", "labels": "label|^gt|^ann|^seg", "images": "im(a)?g|rgb|frame|pic"}
_USUAL = {"images": "images/{name}.png", "masks": "masks/{name}.png", "labels": "labels/{name}.png"}


def _pattern(folder: str, files: Sequence[PurePosixPath]) -> str:
    """With the words that end every name, such as '_mask'."""
    first = files[0].stem
    endings = (first[found.start() :] for found in re.finditer(r"_(?=\D+(\d+\D+)?$)", first))
    ending = next((own for own in endings if all(file.stem.endswith(own) for file in files)), "")
    return f"{folder}/{{name}}{ending}{files[0].suffix}"


def example_layout(members: Sequence[Member]) -> str:
    """Indented YAML for a tree's images, masks and labels, as far as its folders' names tell them."""
    found: dict[str, dict[str, list[PurePosixPath]]] = {}
    for path in (PurePosixPath(own.name) for own in members if own.name.lower().endswith(IMAGE_SUFFIXES)):
        named = (
            (key, folder)
            for folder in reversed(path.parts[:-1])
            for key, words in _FOLDER_WORDS.items()
            if re.search(words, folder, re.IGNORECASE)
        )
        if first := next(named, None):
            found.setdefault(first[0], {}).setdefault(first[1], []).append(path)
    patterns = {key: _pattern(*next(iter(found[key].items()))) for key in _USUAL if key in found}
    if not {"images", "masks"} <= patterns.keys():
        patterns = _USUAL | patterns
    lines = [f"{key}: {json.dumps(pattern, ensure_ascii=False)}" for key, pattern in patterns.items()]
    lines += ["classes: train-ids"] * ("labels" in patterns)
    return "\n".join(f"    {line}" for line in lines)
