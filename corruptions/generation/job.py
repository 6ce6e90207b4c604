"""A recipe on a source: its identity, its plan, and its frames in memory."""

import copy
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from corruptions import __version__
from corruptions.assets.library import AssetLibrary
from corruptions.core.classes import VOID
from corruptions.core.errors import InputError, refuse_all
from corruptions.core.parallel import FRAMES_WORTH_PROCESSES, can_fork, parallel_map
from corruptions.effects.base import Effect
from corruptions.effects.registry import built_in_effects, effect_class, is_ours
from corruptions.formats.manifest import Header, SubsetEntry, canonical_json
from corruptions.formats.scene_files import SceneFiles
from corruptions.formats.sources import find_scenes, require_extras
from corruptions.formats.trees import Paths, as_paths
from corruptions.generation.layouts import with_layout
from corruptions.generation.plan import SHARED_ORDER, PlannedFrame, plan_subset, ranked_scenes
from corruptions.generation.recipe import Recipe, load_recipe
from corruptions.generation.renderer import Renderer, handed_over
from corruptions.generation.selection import Filter, choose_scenes
from corruptions.scene.scene import Frame, Layout, Scene


def needs_scenes(recipe: Recipe) -> bool:
    return any(effect_class(name).needs_scenes for name in recipe.effects)


def _need(effect: Effect[Any, Any]) -> str | None:
    if not effect.variants():
        return f"an asset for one of {', '.join(effect.missing_variants())} (see --objects)"
    return effect.why_refused() if effect.needs_labels else None


def _reading_problem(recipe: Recipe, whole: bool, files: SceneFiles) -> str | None:
    try:
        files.read(files.extras if whole else recipe.inputs_of(files), recipe.camera)
    except InputError as error:
        return str(error)
    return None


def _layout(recipe: Recipe, files: SceneFiles) -> Layout:
    return files.read_layout(recipe.extra_inputs, recipe.camera)


def _accepted_variants(renderer: Renderer, files: SceneFiles) -> dict[str, frozenset[str]]:
    """What each effect that needs labels can put into a scene."""
    layout = _layout(renderer.recipe, files)
    return {name: effect.accepts(layout) for name, effect in renderer.effects.items() if effect.needs_labels}


class Job:
    """Plans and renders what `generate` writes, without writing it.

    `recipe` is a `Recipe`, a shipped one's name or a YAML file. `sources` are the folders or archives
    with the clean scenes, of which those in `split` are used. `library` has your own assets.
    `frames` narrows the source to some scenes: their names, a text file of them, or a sampling archive.
    `layout` describes a source other than Cityscapes: a shipped layout's name, or a YAML file.

        job = Job("bravo", "cityscapes/")
        for planned in job.plan(Filter(limit=2)):
            frame = job.render(planned, severity=3)
    """

    def __init__(
        self,
        recipe: Recipe | str | Path,
        sources: Paths,
        *,
        split: str = "val",
        library: AssetLibrary | None = None,
        frames: Path | Iterable[str] | None = None,
        layout: str | Path | None = None,
    ) -> None:
        self.recipe = with_layout(recipe if isinstance(recipe, Recipe) else load_recipe(recipe), layout)
        self.sources = as_paths(sources)
        choice = None if frames is None else choose_scenes(frames, self.recipe)
        self._source_notes: list[str] = list(choice.notes) if choice else []
        self.scenes = find_scenes(
            self.sources,
            split=split,
            only=choice.scenes if choice else None,
            layout=self.recipe.layout,
            notes=self._source_notes,
        )
        ids = {scene.rpartition("/")[2]: scene for scene in self.scenes}
        self._listed: dict[str, list[str]] = {}
        if choice:
            absent = sorted(choice.scenes - ids.keys())
            refuse_all(f"--frames lists scenes that the source's {split} split does not have:", absent)
            self._listed = {
                name: sorted(map(ids.__getitem__, names)) for name, names in choice.by_subset.items()
            }
        self._layout_name = layout
        self._prepare(library or AssetLibrary())

    def _prepare(self, library: AssetLibrary) -> None:
        require_extras(self.scenes.values(), self.recipe.extra_inputs)
        if needs_scenes(self.recipe):
            library = replace(library, scenes=self.scenes)
        self.renderer = Renderer(self.recipe, library)
        self._accepted: dict[str, dict[str, frozenset[str]]] = {}
        self.shortfalls: dict[str, str] = {}  # For each subset that was planned short, what scenes lack.
        self._unfit: dict[str, str] = {}  # For each subset, a note on the classes that fit in no scene.

    def notes(self) -> tuple[str, ...]:
        """The sentences on what was given but is not used, as far as the plan has gone."""
        effects = self.renderer.effects
        idle = [
            f"--{kind} is not used by any effect of this recipe."
            for kind in ("objects", "textures", "flares")
            if getattr(self.renderer.library, kind)
            and effects.keys() <= set(built_in_effects())  # A plugin may read any.
            and not any(effect.asset_option == kind for effect in effects.values())
        ]
        return (*self._source_notes, *idle, *self._unfit.values())

    def with_recipe(self, recipe: Recipe) -> "Job":
        """A job of another `recipe` on the same scenes and assets, which it does not look for again."""
        job = copy.copy(self)
        job.recipe = with_layout(recipe, self._layout_name)
        job._prepare(self.renderer.library)
        return job

    @property
    def labelled(self) -> bool:
        """Whether the scenes have label maps. If not, their labels are all void."""
        return self.recipe.layout is None or self.recipe.layout.labelled

    def frame_count(self, subset: str) -> int:
        """How many frames the recipe asks of a `subset`. Fewer are planned if too few scenes can take it."""
        if subset in self._listed:
            return len(self._listed[subset])
        return self.recipe.subsets[subset].frame_count(len(self.scenes))

    def header(self, severity: float | None = None) -> Header:
        """The dataset's identity at a `severity`, which is the recipe's by default."""
        severity = self.recipe.checked_severity(severity)
        effects = self.renderer.effects
        recipe = self.recipe.as_data() | {"severity": severity}
        versions = {name: effect.version for name, effect in effects.items()}
        packages = self.renderer.packages()
        identity = [
            {key: value for key, value in recipe.items() if key not in ("name", "description")},
            versions,
            {name: effect.asset_names() for name, effect in effects.items()},
            list(self.scenes),
            self._listed,
            *packages.items(),
        ]
        return Header(
            release=__version__,
            dataset_id=hashlib.sha256(canonical_json(identity).encode()).hexdigest()[:16],
            seed=self.recipe.seed,
            severity=severity,
            effect_versions=versions,
            mask_rules={name: effect.mask_rule() for name, effect in effects.items()},
            notes=self.renderer.notes(),
            packages=packages,
            same_bits=all(effect.same_bits for effect in effects.values()),
            effect_conditions={
                name: tuple(effect.conditions(severity)) if severity else ()
                for name, effect in effects.items()
            },
            recipe=recipe,
            subsets={
                name: SubsetEntry(
                    effects=subset.effects,
                    naming=subset.naming,
                    scoring=subset.scored_as,
                    planned_frames=self.frame_count(name),
                    classes_without_asset=tuple(
                        dict.fromkeys(
                            v for effect in subset.effects for v in effects[effect].missing_variants()
                        )
                    ),
                )
                for name, subset in self.recipe.subsets.items()
            },
        )

    def plan(self, only: Filter | None = None, *, workers: int | None = None) -> list[PlannedFrame]:
        """The frames that `only` keeps, subset by subset, from label maps that `workers` read.

        A subset that no scene can take is refused, and `shortfalls` then tells why any other is short.
        """
        only = only or Filter()
        chosen = only.chosen_subsets(self.recipe.subsets)
        self._require_labels_for(chosen)
        # Excluded names are checked against the whole plan.
        frames = self.whole_plan(workers) if only.exclude else self._plan(only, workers)
        possible = [name for name in chosen if any(frame.subset == name for frame in frames)]
        if only.keys and possible:  # A scene's name asks for whichever frames it has.
            chosen = possible
        rest = f" (--subsets {','.join(possible)} makes the others)" if possible else ""
        refuse_all(
            f"No scene of the source can take these subsets{rest}:",
            [f"{name} needs {self.shortfalls[name]}" for name in chosen if name not in possible],
        )
        return only.apply(frames, self.recipe.subsets)

    def whole_plan(self, workers: int | None = None) -> list[PlannedFrame]:
        """Every frame that can be made, even if some subset has none."""
        return self._plan(Filter(), workers)

    def _plan(self, only: Filter, workers: int | None) -> list[PlannedFrame]:
        subsets = only.chosen_subsets(self.recipe.subsets)
        try:
            self._require_labels()
            return [frame for name in subsets for frame in self._plan_subset(name, only.limit, workers)]
        except InputError:
            self.check_readable(self.scenes, workers)
            raise

    def check_readable(
        self, scene_ids: Iterable[str], workers: int | None = None, *, whole: bool = False
    ) -> None:
        """Decode these scenes, if `whole` with all their files, and refuse all that fail in one go."""
        files = [self.scenes[scene] for scene in scene_ids]
        read = partial(_reading_problem, self.recipe, whole)
        problems = parallel_map(read, files, workers=workers, threads=len(files) < FRAMES_WORTH_PROCESSES)
        refuse_all("The source cannot be read:", [problem for problem in problems if problem])

    def read(self, scene_id: str) -> Scene:
        """The clean scene whose id is `scene_id`, as a planned frame's `scene` has it."""
        return self.renderer.read(self.scenes[scene_id])

    def render(self, planned: PlannedFrame, severity: float | None = None) -> Frame:
        """The frame of a `planned` place at a `severity`, which is the recipe's by default."""
        scene = self.read(planned.scene)
        steps = self.renderer.sample(scene, planned)
        return handed_over(self.renderer.render(scene, steps, self.recipe.checked_severity(severity))[0])

    def _plan_subset(self, name: str, limit: int | None, workers: int | None) -> list[PlannedFrame]:
        names = self.recipe.subsets[name].effects
        effects = [self.renderer.effects[effect] for effect in names]
        scenes = self._listed.get(name, list(self.scenes))
        whole = self.frame_count(name) == len(scenes) and all(effect.naming == "scene" for effect in effects)
        # A plugin's datasets keep their ids from release to release, and so must keep their order.
        order = SHARED_ORDER if whole and all(map(is_ours, names)) else name
        ranked = ranked_scenes(scenes, self.recipe.seed, order)
        count = min(self.frame_count(name), limit or self.frame_count(name))
        any_variant = [frozenset(effect.variants()) for effect in effects]
        if any(effect.needs_labels for effect in effects):
            self._survey(ranked[:count], workers)

        def accepted(scene: str, step: int) -> frozenset[str]:
            if not effects[step].needs_labels:
                return any_variant[step]
            if scene not in self._accepted:
                self._survey([scene], 1)
            return self._accepted[scene][names[step]]

        impossible: set[tuple[str, ...]] = set()
        frames = list(islice(plan_subset(name, effects, ranked, accepted, impossible), count))
        unfit = [
            f"No scene has a place for {', '.join(classes)} in {name}: each needs {effect.why_refused()}."
            for step, effect in enumerate(effects)
            if effect.naming == "object"
            and (passed := {wanted[step] for wanted in impossible})
            and (classes := sorted(passed.difference(*(accepted(scene, step) for scene in ranked))))
        ]
        if unfit:
            self._unfit[name] = " ".join(unfit)
        if len(frames) < count:
            self.shortfalls[name] = " and ".join(dict.fromkeys(filter(None, map(_need, effects))))
        return frames

    def _survey(self, scenes: Sequence[str], workers: int | None) -> None:
        new = [scene for scene in scenes if scene not in self._accepted]
        files, ask = [self.scenes[scene] for scene in new], partial(_accepted_variants, self.renderer)
        # Label maps decode too quickly to pay for processes that must import the library.
        threads = len(new) < FRAMES_WORTH_PROCESSES or not can_fork()
        self._accepted.update(
            zip(new, parallel_map(ask, files, workers=workers, threads=threads), strict=True)
        )

    def _require_labels_for(self, subsets: Iterable[str]) -> None:
        effects = self.renderer.effects
        needing = {
            n for n, s in self.recipe.subsets.items() if any(effects[e].needs_labels for e in s.effects)
        }
        if self.labelled or not (refused := [name for name in subsets if name in needing]):
            return
        others = ",".join(name for name in self.recipe.subsets if name not in needing)
        raise InputError(
            f"The source has no labels, so nothing tells {' and '.join(refused)} where the road is; "
            + (f"keep the others with --subsets {others}" if others else "use synrain, synflare or fog")
        )

    def _require_labels(self) -> None:
        layouts = (_layout(self.recipe, files) for files in self.scenes.values())
        if self.labelled and all((layout.labels == VOID).all() for layout in layouts):
            raise InputError(
                f"Every label map in {', '.join(map(str, self.sources))} is void, as in the test split, "
                "whose labels are withheld; use --split val or train"
            )
