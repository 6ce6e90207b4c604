"""`RandomCorruption`, the transform."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

from corruptions.assets.library import AssetLibrary
from corruptions.core.arrays import Mask
from corruptions.core.classes import VOID
from corruptions.core.errors import InputError
from corruptions.core.seeding import Rng
from corruptions.core.tensors import as_map, as_rgb, is_tensor, map_like, rgb_like, size_of
from corruptions.effects.base import Stage
from corruptions.formats.images import turned_upright
from corruptions.formats.manifest import Owner
from corruptions.generation import single
from corruptions.generation.layouts import with_layout
from corruptions.generation.recipe import Recipe
from corruptions.generation.renderer import Renderer
from corruptions.scene.scene import Frame
from corruptions.training.draws import Draws
from corruptions.training.samples import Parts, find_parts, is_tv_tensor, replaced


class Applied(TypedDict):
    """What a call did, in types that PyTorch's default collation takes."""

    effect: str  # As it was named, or '' if the image stayed as it was.
    severity: float


class _Painted(NamedTuple):
    frame: Frame
    relabels: bool  # Whether the frame's labels differ from those given.
    ground: Mask | None  # Where new ground shows, if there is any.
    applied: Applied


class RandomCorruption:
    """With chance `p`, applies one of `effects` at a `severity` drawn from the range (lowest, highest).

        transform = RandomCorruption(["rain", "flare", "fog"], severity=(1, 4))
        image, labels = transform(image, labels)
        sample = transform(image=image, mask=labels)  # With the keys image, mask, invalid and applied.

    Images are RGB: PIL images, arrays or CHW tensors, of bytes or of floats from 0 to 1. Labels are train
    ids. Both come back in the form given, also inside a dict or any nest of dicts, lists and tuples. A PIL
    image is turned as its EXIF says. An image with no place for the drawn effect gets another of `effects`,
    or else stays as it is.

    Labels under the mask become `invalid_label`, or stay for None. If that value is no class, labels that
    hold it already count as void. New ground keeps the road's shape, so its labels stay unless
    `ground_labels` is 'invalid'.

    Every call, worker, epoch, rank and copy draws afresh. The draws repeat under `seed`, or without one
    under `torch.manual_seed` (`random.seed` where PyTorch is not imported). `recipe`, `layout` and `library`
    are as for `corrupt`.
    """

    # What Albumentations' `Compose` asks of its transforms, with `p` and `add_targets`.
    available_keys = frozenset({"image", "mask", "invalid", "applied"})

    def __init__(
        self,
        effects: str | Iterable[str],
        severity: float | tuple[float, float] = (1, 5),
        p: float = 0.5,
        *,
        seed: int | None = None,
        invalid_label: int | None = VOID,
        ground_labels: Literal["keep", "invalid"] = "keep",
        recipe: Recipe | str | Path | None = None,
        layout: str | Path | None = None,
        library: AssetLibrary | None = None,
    ) -> None:
        self.effects = (effects,) if isinstance(effects, str) else tuple(effects)
        bounds = np.ravel(severity).tolist()
        if not self.effects:
            raise InputError("Name at least one effect, such as 'rain'")
        if len(bounds) not in (1, 2) or bounds[0] > bounds[-1]:
            raise InputError(f"severity is {severity}; give one number, or (lowest, highest)")
        if not 0 <= p <= 1:
            raise InputError(f"p is {p}; it is a chance from 0 to 1")
        if ground_labels not in ("keep", "invalid"):
            raise InputError(f"ground_labels is {ground_labels!r}; give 'keep' or 'invalid'")
        self.ground_labels = ground_labels
        self._invalid_is_a_target = False
        self.severity, self.p, self.invalid_label = (bounds[0], bounds[-1]), p, invalid_label
        self._subsets: list[tuple[str, Renderer, str]] = []
        for effect in self.effects:
            own, subset = single.find_subset(effect, recipe)
            for bound in bounds:
                own.checked_severity(bound)
            own = with_layout(own if seed is None else own.with_seed(seed), layout)
            self._subsets.append((effect, Renderer(own, library), subset))
        self._draws = Draws(None if seed is None else own.seed, " ".join(self.effects))

    def __repr__(self) -> str:
        return f"RandomCorruption({list(self.effects)}, severity={self.severity}, p={self.p})"

    def to_dict_private(self) -> dict[str, Any]:
        """What Albumentations' `Compose` asks for when it is printed."""
        return {"__class_fullname__": repr(self)}

    def add_targets(self, additional_targets: Mapping[str, str]) -> None:
        """Hear Albumentations' `additional_targets`. Where 'invalid' is one, it comes as bytes."""
        self._invalid_is_a_target |= "invalid" in additional_targets

    def __call__(self, *sample: Any, force_apply: bool = False, **named: Any) -> Any:
        """Return the `sample` in the form given, or for `image=` and `mask=` a dict of all that was `named`.

        That dict also has `invalid`, a map that is true where the effect hid the scene, and `applied`, with
        the `effect` and its `severity`. A dict that is the sample gets them if it has those keys.
        `force_apply` passes over the chance `p`.
        """
        if named.keys() - {"image"} == {"labels"} and len(sample) + ("image" in named) == 1:
            image, labels = (*sample, named.get("image"))[0], named["labels"]
            return self(*([image] if labels is None else [image, labels]), force_apply=force_apply)
        if sample and not named:
            alone = len(sample) == 1 or (len(sample) == 2 and sample[1] is None)
            return self._transformed(sample[0] if alone else sample, force_apply)
        if sample or "image" not in named:
            raise InputError("Call it with (image, labels), with one sample, or with image= and mask=")
        unfilled = {key: None for key in ("invalid", "applied") if key not in named}
        return self._transformed(named | unfilled, force_apply)

    def _transformed(self, sample: Any, force_apply: bool) -> Any:
        parts = find_parts(sample)
        if parts.labels is None:
            for _, renderer, subset in self._subsets:
                single.require_labels(renderer.recipe, subset)
        image = turned_upright(parts.image, labelled=parts.labels is not None)
        rng = self._draws.next(image)
        painted = self._paint(image, parts.labels, rng) if rng.chance(self.p) or force_apply else None
        if painted:
            image = rgb_like(painted.frame.image, image)
        result = replaced(sample, parts.image_at, image)
        if painted and parts.labels_at:
            result = replaced(result, parts.labels_at, self._relabelled(parts.labels, painted))
        if isinstance(sample, Mapping) and "invalid" in sample:
            invalid = painted.frame.invalid if painted else np.zeros(size_of(image), np.bool_)
            result = replaced(result, ("invalid",), self._with_earlier(invalid, sample["invalid"], parts))
        if isinstance(sample, Mapping) and "applied" in sample and (painted or not sample["applied"]):
            applied = painted.applied if painted else Applied(effect="", severity=0.0)
            result = replaced(result, ("applied",), applied)
        return result

    def _paint(self, image: Any, labels: Any, rng: Rng) -> _Painted | None:
        pixels = as_rgb(image)
        if labels is not None:
            advice = "map the labels to train ids first"
            labels = single.train_ids(labels, pixels.shape[:2], advice, self.invalid_label)
        name, severity = str(rng.integer(0, 1 << 62)), rng.uniform(*self.severity)
        for effect, renderer, subset in rng.shuffled(self._subsets):
            scene = single.scene_of(name, pixels, labels, None, renderer.recipe)
            try:
                planned = single.drawn_plan(subset, renderer, scene)
            except single.UnfitSceneError:
                continue
            steps = renderer.sample(scene, planned)
            frame, owners = renderer.render(scene, steps, severity)
            ground = _new_ground(frame, owners or (Owner(effect=steps[0].effect),), renderer)
            applied = Applied(effect=effect, severity=renderer.recipe.checked_severity(severity))
            return _Painted(frame, not np.array_equal(frame.labels, scene.labels), ground, applied)
        return None

    def _relabelled(self, labels: Any, painted: _Painted) -> Any:
        frame = painted.frame
        given = as_map("labels", labels, frame.labels.shape)
        values = given.copy()
        if painted.relabels:
            np.copyto(values, frame.labels, casting="unsafe", where=frame.labels != VOID)
        if self.invalid_label is not None:
            if np.array(self.invalid_label).astype(given.dtype) != self.invalid_label:
                raise InputError(
                    f"invalid_label is {self.invalid_label}, which {given.dtype} labels cannot hold"
                )
            kept = painted.ground if self.ground_labels == "keep" else None
            values[frame.invalid if kept is None else frame.invalid & ~kept] = self.invalid_label
        return map_like(values, labels)

    def _with_earlier(self, invalid: Mask, earlier: Any, parts: Parts) -> Any:
        """The mask, united with one that the sample had, and of a type that later transforms move too."""
        if earlier is not None:
            values = as_map("invalid", earlier, invalid.shape)
            return map_like(np.where(invalid & (values == 0), values.dtype.type(1), values), earlier)
        if is_tv_tensor(parts.image) or is_tv_tensor(parts.labels):
            device = (parts.image if is_tv_tensor(parts.image) else parts.labels).device
            return sys.modules["torchvision.tv_tensors"].Mask(invalid.copy(), device=device)
        if is_tensor(parts.image):
            return sys.modules["torch"].tensor(invalid, device=parts.image.device)
        return invalid.astype(np.uint8 if self._invalid_is_a_target else np.bool_)


def _new_ground(frame: Frame, owners: tuple[Owner, ...], renderer: Renderer) -> Mask | None:
    """The pixels whose last cover is an effect that does nothing but give the street a new surface."""
    is_ground = [False, *(renderer.effects[owner.effect].stages == (Stage.GROUND,) for owner in owners)]
    if not any(is_ground):
        return None
    return frame.invalid if frame.owners is None else np.array(is_ground)[frame.owners]
