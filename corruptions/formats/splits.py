"""The names that datasets give their splits."""

ALL_SPLITS = "all"
DEFAULT_SPLIT = "val"
SPLIT_OF_FOLDER = {name: name for name in ("train", "val", "test", "train_extra", "demovideo")}
SPLIT_OF_FOLDER |= {"training": "train", "validation": "val", "valid": "val", "testing": "test"}


def usual_name(split: str) -> str:
    """'val' for 'Validation'. A name of the user's own comes back in small letters."""
    return SPLIT_OF_FOLDER.get(split.lower(), split.lower())


def is_in_split(own: str | None, asked: str | None) -> bool:
    """A file whose split nothing tells belongs to every one. None asks for all of them."""
    return not (own and asked) or usual_name(asked) in (ALL_SPLITS, usual_name(own))


def split_in(path: str) -> str | None:
    """The innermost folder of a path that has a split's name."""
    return next((part for part in path.split("/")[-2::-1] if part.lower() in SPLIT_OF_FOLDER), None)
