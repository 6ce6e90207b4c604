"""One image on its own, with no source to plan over: its recipe, its scene and its turn."""

import json
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from corruptions.assets.library import AssetLibrary
from corruptions.core.arrays import U8
from corruptions.core.classes import CLASS_COUNT, LARGEST_ID, TRAIN_ID_OF_ID, VOID
from corruptions.core.errors import InputError, suggestion
from corruptions.core.seeding import Rng
from corruptions.core.tensors import as_map
from corruptions.effects.base import Turn
from corruptions.effects.registry import effect_class, effect_names
from corruptions.generation.job import needs_scenes
from corruptions.generation.plan import PlannedFrame
from corruptions.generation.recipe import Recipe, load_recipe
from corruptions.generation.recipe_files import shipped_recipes
from corruptions.generation.renderer import Renderer
from corruptions.scene.scene import Scene

_shipped_recipe = cache(load_recipe)


class UnfitSceneError(InputError):
    """The scene has no place for the effect."""


def as_recipe(recipe: Recipe | str | Path) -> Recipe:
    if isinstance(recipe, Recipe):
        return recipe
    return _shipped_recipe(recipe) if recipe in shipped_recipes() else load_recipe(recipe)


def _subsets_by_name(recipe: Recipe) -> dict[str, str]:
    lone = {s.effects[0]: name for name, s in recipe.subsets.items() if len(s.effects) == 1}
    return lone | {name: name for name in recipe.subsets}


def find_subset(effect: str, given: Recipe | str | Path | None) -> tuple[Recipe, str]:
    """The subset that an effect's or subset's name means: in the given recipe, in `bravo`, or in its own."""
    recipe = as_recipe(given or "bravo")
    own = [] if given else [*shipped_recipes(), *effect_names()]
    if effect in own and effect not in _subsets_by_name(recipe):
        recipe, own = as_recipe(effect), []
    if effect not in (subsets := _subsets_by_name(recipe)):
        choices = sorted({*subsets, *own} - {"bravo", "bravo-calibrated"})
        raise InputError(
            f"There is no effect or subset {effect!r}, only {', '.join(choices)}{suggestion(effect, choices)}"
        )
    if recipe.extra_inputs or needs_scenes(recipe):
        raise InputError(
            f"The recipe {recipe.name} reads more than an image and its labels; use CorruptedDataset"
        )
    return recipe, subsets[effect]


@dataclass(frozen=True)
class _Wanted:
    identity: tuple[Any, ...]
    recipe: Recipe = field(compare=False)
    library: AssetLibrary = field(compare=False)


@lru_cache(maxsize=8)
def _built(wanted: _Wanted) -> Renderer:
    return Renderer(wanted.recipe, wanted.library)


def kept_renderer(recipe: Recipe, library: AssetLibrary) -> Renderer:
    """Effects prepare patterns and decode assets when first used, so they are kept until a file changes."""
    identity = (
        json.dumps(recipe.as_data() | {"seed": 0}),
        (*map(effect_class, recipe.effects), *recipe.changed_keys),
        library.state(),
    )
    return _built(_Wanted(identity, recipe, library)).with_seed(recipe.seed)


def train_ids(labels: Any, shape: tuple[int, ...], advice: str, void: int | None = None) -> U8:
    """A caller's labels as bytes. Negative ones, which losses ignore, are void, as is `void` if no class."""
    values = as_map("labels", labels, shape)
    if values.dtype == np.uint8 and (values + np.uint8(1)).max() <= CLASS_COUNT:  # Void wraps round to 0.
        return values.copy()
    if (stray := values[(values >= CLASS_COUNT) & ~np.isin(values, (VOID, void or VOID))]).size:
        advice = "if that is void, set it to 255" if stray.max() == CLASS_COUNT else advice
        raise InputError(f"labels hold {stray.max():g}, but train ids are 0 to 18 and 255; {advice}")
    return np.where((values < 0) | (values >= CLASS_COUNT), np.uint8(VOID), values).astype(np.uint8)


def scene_of(name: str, image: U8, labels: Any, label_ids: Any, recipe: Recipe) -> Scene:
    shape = image.shape[:2]
    if labels is not None and label_ids is not None:
        raise InputError("Give labels or label_ids, not both")
    if label_ids is not None:
        ids = as_map("label_ids", label_ids, shape)
        layout = recipe.layout if recipe.layout and recipe.layout.labelled else None
        if (largest := ids.max()) > (last := 255 if layout else LARGEST_ID):
            raise InputError(f"label_ids hold {largest}, but end at {last}; pass train ids as labels")
        known = ids >= 0  # Cityscapes' licence plates are -1.
        own = layout is not None and layout.classes != "cityscapes-ids"
        values = np.full(shape, VOID if own else 0, np.uint8)
        values[known] = layout.translated(ids[known].astype(np.uint8), "label_ids") if layout else ids[known]
        labels, label_ids = (values, None) if own else (TRAIN_ID_OF_ID[values], values)
    elif labels is not None:
        labels = train_ids(labels, shape, "pass Cityscapes ids as label_ids, and map others to train ids")
    else:
        labels = np.full(shape, VOID, np.uint8)
    camera = recipe.camera.for_scene(labels, image)
    return Scene(id=name, image=image, labels=labels, label_ids=label_ids, camera=camera)


def require_labels(recipe: Recipe, subset: str) -> None:
    """Refuse a subset that cannot be made from an image alone."""
    for name in recipe.subsets[subset].effects:
        if effect_class(name).needs_labels:
            raise InputError(f"The effect {name!r} must know where the road is; give labels")


def _drawn_turn(name: str, renderer: Renderer, scene: Scene, variant: str | None) -> Turn:
    effect = renderer.effects[name]
    possible = effect.accepts(scene) if effect.needs_labels else frozenset(effect.variants())
    if variant in effect.variants():
        possible &= {variant}
    if not possible:
        raise UnfitSceneError(f"For {variant or name!r}, the scene lacks {effect.why_refused()}")
    rng = Rng(renderer.recipe.seed, scene.id, name, "turn")
    return Turn(rng.choice(sorted(possible)), rng.seed())


def drawn_plan(subset: str, renderer: Renderer, scene: Scene, variant: str | None = None) -> PlannedFrame:
    """One image has no round-robin to take its turn in, so the turn is drawn."""
    names = renderer.recipe.subsets[subset].effects
    offered = [option for name in names for option in renderer.effects[name].variants() if option]
    if variant is not None and variant not in offered:
        raise InputError(
            f"There is no variant {variant!r} of {subset}; it has {', '.join(offered) or 'none'}"
            f"{suggestion(variant, offered)}"
        )
    turns = tuple(_drawn_turn(name, renderer, scene, variant) for name in names)
    return PlannedFrame(subset, 0, scene.id, scene.id, 0, turns)
