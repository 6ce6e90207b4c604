"""`--layout`: a description of another dataset, which becomes part of the recipe."""

from pathlib import Path

from corruptions.core.validation import Problem, validated
from corruptions.formats.cameras import CITYSCAPES_CAMERA, CameraSettings
from corruptions.formats.layout_files import load_layout, refuse_layout
from corruptions.generation.recipe import Recipe


def with_layout(recipe: Recipe, name: str | Path | None) -> Recipe:
    """The recipe for a layout's scenes and camera. Camera keys that the recipe has changed stay."""
    if name is None:
        return recipe
    layout, stated = load_layout(name)
    changed = {
        key: value
        for key, value in recipe.camera
        if value != getattr(CITYSCAPES_CAMERA, key) or ("camera", key) in recipe.changed_keys
    }
    problems: list[Problem] = []
    camera = validated(CameraSettings, dict(stated) | changed, ("camera",), problems)
    refuse_layout(name, problems)
    return recipe.model_copy(update={"layout": layout, "camera": camera})
