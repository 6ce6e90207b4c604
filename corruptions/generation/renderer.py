"""A recipe's effects, chained: scene -> sampled steps -> frame."""

import pickle
import uuid
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from pydantic import ValidationError

from corruptions.assets.library import AssetLibrary
from corruptions.core.errors import InputError, refuse_all
from corruptions.core.records import AssetUse, Record
from corruptions.core.seeding import Rng
from corruptions.core.validation import KeyPath
from corruptions.effects.base import Effect
from corruptions.effects.chain import Draw, Link, render_chain, sample_chain
from corruptions.effects.registry import effect_class
from corruptions.formats.manifest import Owner, Step
from corruptions.formats.scene_files import SceneFiles
from corruptions.generation.plan import PlannedFrame
from corruptions.generation.recipe import Recipe
from corruptions.scene.scene import Frame, Scene


class Renderer:
    """Samples and paints frames. It can be pickled, and each process then builds its effects once."""

    def __init__(self, recipe: Recipe, library: AssetLibrary | None = None) -> None:
        self.recipe = recipe
        self.library = library or AssetLibrary()
        self.effects: dict[str, Effect[Any, Any]] = {
            name: effect_class(name)(settings, self.library) for name, settings in recipe.effects.items()
        }
        ignored = [
            f"{origin}: {'.'.join(path)} does nothing without {need}"
            for path, origin in recipe.changed_keys.items()
            if (need := self.need_of(path))
        ]
        refuse_all("The recipe cannot be used:", ignored)

    def need_of(self, path: KeyPath) -> str | None:
        """What a key of the recipe lacks to have an effect, if anything."""
        if path[0] == "camera" and path[1:] != ("squeezed",) and "camera" in self.recipe.extra_inputs:
            return "extra_inputs that leave the scene's own camera out"
        effect = self.effects.get(path[1]) if path[0] == "effects" else None
        idle, key = effect.idle_keys() if effect else {}, ".".join(path[2:])
        return next((need for group, need in idle.items() if f"{key}.".startswith(f"{group}.")), None)

    @cached_property
    def _pickled(self) -> bytes:
        # The token keeps a long-lived cluster worker from reusing assets that it read for an earlier run.
        return pickle.dumps((self.recipe, self.library, uuid.uuid4()))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self._pickled,)

    def notes(self) -> tuple[str, ...]:
        notes = [note for effect in self.effects.values() for note in effect.notes()]
        if self.recipe.layout and not self.recipe.layout.labels:
            notes += [effect.without_labels for effect in self.effects.values() if effect.without_labels]
        return tuple(dict.fromkeys(notes))

    def packages(self) -> dict[str, str]:
        """The releases of others' packages that paint the pixels, by name."""
        return dict(sorted(pair for effect in self.effects.values() for pair in effect.packages().items()))

    def with_seed(self, seed: int) -> "Renderer":
        """A renderer that shares these effects, which know nothing of the seed."""
        other = object.__new__(Renderer)
        other.recipe, other.library, other.effects = self.recipe.with_seed(seed), self.library, self.effects
        return other

    def read(self, files: SceneFiles) -> Scene:
        """The scene, with the inputs and camera that the recipe names."""
        return files.read(self.recipe.inputs_of(files), self.recipe.camera)

    def sample(self, scene: Scene, planned: PlannedFrame) -> tuple[Step, ...]:
        """A frame's parameters. Each effect has its own stream, so adding one redraws no other."""
        names = self.recipe.subsets[planned.subset].effects
        draws = []
        for i, (name, turn) in enumerate(zip(names, planned.turns, strict=True)):
            rng = Rng(self.recipe.seed, scene.id, name, planned.repeat, names[:i].count(name))
            draws.append(Draw(name, self.effects[name], turn, rng))
        return tuple(
            Step(effect=name, parameters=parameters.model_dump(mode="json"))
            for name, parameters in zip(names, sample_chain(scene, draws), strict=True)
        )

    def assets(self, steps: Sequence[Step], severity: float) -> tuple[AssetUse, ...]:
        """What `render` reads for these steps, as it is now."""
        parsed = [self._parsed(step) for step in steps]
        if severity == 0:
            return ()
        return tuple(dict.fromkeys(use for effect, parameters in parsed for use in effect.assets(parameters)))

    def render(self, scene: Scene, steps: Sequence[Step], severity: float) -> tuple[Frame, tuple[Owner, ...]]:
        """The frame, and what the values of its `owners` map stand for if it has one."""
        if (severity := self.recipe.checked_severity(severity)) == 0:
            return Frame.clean(scene), ()
        return render_chain(scene, [Link(step.effect, *self._parsed(step)) for step in steps], severity)

    def _parsed(self, step: Step) -> tuple[Effect[Any, Any], Record]:
        try:
            effect = self.effects[step.effect]
            return effect, effect.parameters_type.model_validate(step.parameters)
        except (KeyError, ValidationError) as error:
            raise InputError(
                f"The stored parameters of the effect {step.effect!r} are damaged: {error}"
            ) from error


def handed_over(frame: Frame) -> Frame:
    """A frame for a caller: its arrays are writable, and share no memory with anything."""
    own = replace(frame)
    for name, value in vars(frame).items():
        if isinstance(value, np.ndarray):
            object.__setattr__(own, name, value.copy())
    return own


@lru_cache(maxsize=2)
def _restored(pickled: bytes) -> Renderer:
    recipe, library, _ = pickle.loads(pickled)
    return Renderer(recipe, library)
