"""The options that decide a recipe's frames, and those that pick some of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from corruptions.commands import common

if TYPE_CHECKING:
    from corruptions.assets.library import AssetLibrary
    from corruptions.generation.job import Job
    from corruptions.generation.recipe import Recipe
    from corruptions.generation.selection import Filter

Frames = Annotated[
    Path | None, typer.Option(help="Plan anew on these scenes: a text file of names, or a sampling archive.")
]
Only = Annotated[
    list[str] | None,
    typer.Option(
        "--only", metavar="KEY", help="Just this frame, or this scene's, as in the whole run. Repeatable."
    ),
]


@dataclass(frozen=True, kw_only=True)
class AssetOptions:
    """The user's own pictures."""

    objects: common.ObjectFolders = None
    textures: common.TextureFolders = None
    flares: common.FlareFolders = None

    def library(self) -> "AssetLibrary":
        return common.asset_library(self.objects, self.textures, self.flares)


@dataclass(frozen=True, kw_only=True)
class PlanOptions(AssetOptions):
    """All that a frame's pixels depend on, beside the recipe's name and the severity."""

    source: common.Sources
    split: common.Split = "val"
    layout: common.SourceLayout = None
    frames: Frames = None
    seed: common.Seed = None
    overrides: common.Overrides = None
    plugins: common.Plugins = None

    def loaded(self, recipe: str) -> "Recipe":
        from corruptions.generation.recipe import load_recipe

        return load_recipe(recipe, self.overrides or (), seed=self.seed)

    def input_words(self) -> list[str]:
        """The options that a manifest's replay needs too."""
        assets = {"objects": self.objects, "textures": self.textures, "flares": self.flares}
        return common.option_words(source=self.source, plugin=self.plugins, **assets)

    def words(self) -> list[str]:
        """All that were given, as they are typed."""
        split = None if self.split == "val" else self.split
        return self.input_words() + common.option_words(
            split=split, layout=self.layout, frames=self.frames, seed=self.seed, set=self.overrides
        )

    def job_of(self, recipe: str) -> "Job":
        from corruptions.generation.job import Job

        return Job(
            self.loaded(recipe),
            self.source,
            split=self.split,
            library=self.library(),
            frames=self.frames,
            layout=self.layout,
        )


@dataclass(frozen=True, kw_only=True)
class FilterOptions:
    """Which frames of the finished plan to take."""

    subsets: common.Subsets = None
    limit: Annotated[int | None, typer.Option(min=1, help="Only the first N frames of each subset.")] = None
    exclude: common.Exclude = None
    only: Only = None

    def filter(self) -> "Filter":
        from corruptions.generation.selection import Filter

        excluded = common.excluded_names(self.exclude)
        return Filter(common.comma_list(self.subsets), self.limit, excluded, self.only or ())
