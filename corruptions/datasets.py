"""Corrupted frames in memory, with exactly the pixels that `generate` writes. PyTorch is not needed."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypedDict

from corruptions.assets.library import AssetLibrary
from corruptions.core.arrays import U8, Mask, pixel_digest
from corruptions.core.errors import InputError
from corruptions.core.tensors import as_rgb
from corruptions.formats.cityscapes import scene_id
from corruptions.formats.frame_lists import frame_name
from corruptions.formats.images import in_srgb, turned_upright
from corruptions.formats.trees import Paths
from corruptions.generation import single
from corruptions.generation.job import Job
from corruptions.generation.layouts import with_layout
from corruptions.generation.plan import PlannedFrame
from corruptions.generation.recipe import Recipe
from corruptions.generation.renderer import handed_over
from corruptions.generation.selection import Filter
from corruptions.scene.scene import Frame


def _seeded(recipe: Recipe, seed: int | None) -> Recipe:
    return recipe if seed is None else recipe.with_seed(seed)


def _scene_id(name: str | Path, recipe: Recipe) -> str:
    bare = frame_name(str(name)).rpartition("/")[2]
    return recipe.layout.scene_id(bare) if recipe.layout else scene_id(bare)


def corrupt(
    image: Any,
    effect: str | PlannedFrame,
    severity: float | None = None,
    *,
    labels: Any = None,
    label_ids: Any = None,
    name: str | Path | None = None,
    seed: int | None = None,
    variant: str | None = None,
    recipe: Recipe | str | Path | None = None,
    layout: str | Path | None = None,
    library: AssetLibrary | None = None,
) -> Frame:
    """Corrupt one RGB `image`: a PIL image, an array or a tensor, of bytes or of floats from 0 to 1.

    Returns a `Frame` of new NumPy arrays, with the image as (rows, columns, 3) bytes. The `severity` and the
    `seed` are the recipe's unless given. `library` holds your own objects, textures and flares.

    `effect` names an effect, such as 'rain' or 'fog', or a subset of `recipe` if one is given. Objects and
    ground need `labels` (train ids) or `label_ids` (Cityscapes ids); the others use them if they are given.
    The camera is Cityscapes', or that of `layout`. If that has label maps, `label_ids` holds their values.
    Everything is drawn from the seed and the scene's `name`, or from its pixels if it has no name.

    With the scene's name and the label map that `generate` read, rain and flare come out as `generate`
    writes them. The object class and the kind of ground go round-robin over a whole source, so here they are
    drawn, or named by `variant`. For a dataset's own frame, give its `PlannedFrame` as `effect`.
    """
    planned = effect if isinstance(effect, PlannedFrame) else None
    if planned and (name is not None or variant is not None):
        raise InputError("A planned frame fixes the name and the variant; leave them out")
    recipe, subset = single.find_subset(planned.subset if planned else str(effect), recipe)
    recipe = with_layout(_seeded(recipe, seed), layout)
    renderer = single.kept_renderer(recipe, library or AssetLibrary())
    if not (labelled := labels is not None or label_ids is not None):
        single.require_labels(recipe, subset)
    pixels = as_rgb(in_srgb(turned_upright(image, labelled=labelled)))
    known_as = planned.scene if planned else pixel_digest(pixels) if name is None else _scene_id(name, recipe)
    scene = single.scene_of(known_as, pixels, labels, label_ids, recipe)
    steps = renderer.sample(scene, planned or single.drawn_plan(subset, renderer, scene, variant))
    return handed_over(renderer.render(scene, steps, recipe.checked_severity(severity))[0])


class Item(TypedDict):
    """A frame, in types that PyTorch's default collation takes. The arrays are the caller's own.

    `image` is (rows, columns, 3) bytes, `labels` holds train ids, and `invalid` is true where the effect hid
    the scene. `key` is the frame's name, as in reports, and `subset`, `scene` and `severity` say what it is.
    """

    image: U8  # (rows, columns, 3)
    labels: U8
    invalid: Mask
    key: str  # 'bravo_<subset>/<stem>'
    subset: str
    scene: str
    severity: float


class CorruptedDataset:
    """The frames of a recipe on a source, rendered when they are indexed, by any number of workers.

    `recipe`, `sources`, `seed`, `split`, `frames`, `layout` and `library` are as for `generate`, and
    `subsets`, `limit` and `exclude` as for `Filter`. `severity` is one or several: item `i` is frame
    `i // len(severities)` of `plan`, at severity `i % len(severities)`. Indexing returns an `Item`, or what
    `transform` makes of it.
    """

    def __init__(
        self,
        recipe: Recipe | str | Path,
        sources: Paths,
        *,
        severity: float | Iterable[float] | None = None,
        seed: int | None = None,
        split: str = "val",
        subsets: Sequence[str] | None = None,
        limit: int | None = None,
        frames: Path | Iterable[str] | None = None,
        exclude: Sequence[str] = (),
        layout: str | Path | None = None,
        library: AssetLibrary | None = None,
        transform: Callable[[Item], Any] | None = None,
    ) -> None:
        recipe = _seeded(single.as_recipe(recipe), seed)
        self._job = Job(recipe, sources, split=split, library=library, frames=frames, layout=layout)
        levels = severity if isinstance(severity, Iterable) else [severity]
        self.severities = tuple(self._job.recipe.checked_severity(s) for s in levels)
        if not self.severities:
            raise InputError("Give at least one severity")
        self.plan = self._job.plan(Filter(subsets, limit, exclude))
        self.transform = transform

    def __len__(self) -> int:
        return len(self.plan) * len(self.severities)

    def __getitem__(self, index: int) -> Any:
        number, level = divmod(range(len(self))[index], len(self.severities))
        planned, severity = self.plan[number], self.severities[level]
        frame = self._job.render(planned, severity)
        item = Item(
            image=frame.image,
            labels=frame.labels,
            invalid=frame.invalid,
            key=planned.key,
            subset=planned.subset,
            scene=planned.scene,
            severity=severity,
        )
        return self.transform(item) if self.transform else item
