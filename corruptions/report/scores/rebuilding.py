"""The command that makes one frame of a result again."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from corruptions.evaluation.provenance import SubsetInfo
from corruptions.formats.guards import has_mark
from corruptions.formats.manifest import MANIFEST_NAME, MANIFESTS_FOLDER
from corruptions.report.scores.wording import file_name

# Where a manifest lies in a dataset, in a sweep and in the folder of a benchmark.
_PLACES = (MANIFEST_NAME, f"severity-*/{MANIFEST_NAME}", f"{MANIFESTS_FOLDER}/*/severity-*/{MANIFEST_NAME}")


@dataclass(frozen=True)
class Rebuilding:
    """What `generate` needs for the frames of a result: their manifests, or else their recipes."""

    folders: Sequence[Path]  # That may hold the manifests.
    inputs: Sequence[str]  # The options that give the scenes, assets and plugins.
    recipes: Mapping[str, Sequence[str]] = field(default_factory=dict)  # By name: all of `generate`'s words.

    @cached_property
    def _manifests(self) -> list[Path]:
        return [path for folder in self.folders for place in _PLACES for path in sorted(folder.glob(place))]

    @cached_property
    def _known(self) -> dict[SubsetInfo, Sequence[str]]:
        return {}

    def _words(self, info: SubsetInfo) -> Iterable[str]:
        if info.mended:
            return ()
        mark = f'"dataset_id":"{info.dataset_id}"'
        if manifest := next((path for path in self._manifests if has_mark(path, [mark])), None):
            return str(manifest), *self.inputs
        if info.recipe and info.recipe in self.recipes:
            return *self.recipes[info.recipe], "--severity", f"{info.severity:g}"
        return ()

    def command(self, subset: str, info: SubsetInfo, key: str) -> str | None:
        """None where nothing is known to make the frame from."""
        if info not in self._known:
            self._known[info] = tuple(self._words(info))
        if not (words := self._known[info]):
            return None
        out = f"lost/{file_name(subset)}-{info.severity:g}-{(info.dataset_id or '')[:4]}"
        return shlex.join(["corruptions", "generate", *words, "--only", key, "--out", out])
