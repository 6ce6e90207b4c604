"""A bundle's README: what it holds, and which release and downloads rebuild it."""

from collections.abc import Iterator, Sequence

from corruptions.assets.needed import FROM_SOURCE
from corruptions.core.conditions import described
from corruptions.effects.registry import built_in_effects
from corruptions.formats.manifest import Manifest

# The Cityscapes download that holds each input of a manifest's row.
_DOWNLOADS = {
    "image": "leftImg8bit_trainvaltest.zip",
    "labelIds": "gtFine_trainvaltest.zip",
    "instanceIds": "gtFine_trainvaltest.zip",
    "camera": "camera_trainvaltest.zip",
    "disparity": "disparity_trainvaltest.zip",
}
_SCENES_NAMED = 5


def _contents(manifest: Manifest) -> Iterator[str]:
    yield f"Dataset {manifest.dataset_id}, severity {manifest.severity:g}:"
    for subset in manifest.subsets:
        if count := sum(row.subset == subset for row in manifest.frames):
            means = described(manifest.conditions(subset))
            yield f"  {subset}, {count} frame(s){': ' * bool(means)}{means}"


def _needs(manifests: Sequence[Manifest]) -> Iterator[str]:
    first, rows = manifests[0], [row for manifest in manifests for row in manifest.frames]
    versions = {name: f"{name} {version}" for name, version in first.effect_versions.items()}
    yield (
        f"- bravo-corruptions {first.release}, or another release whose effects have these versions: "
        f"{', '.join(versions.values())}."
    )
    if plugins := [text for name, text in versions.items() if name not in built_in_effects()]:
        yield f"- The code of these effects, which is not in here, given with --plugin: {', '.join(plugins)}."
    if first.packages:
        pinned = (f"{name}=={release}" for name, release in first.packages.items())
        yield f"- These packages: {', '.join(pinned)}."
    if not first.same_bits:
        yield "- A like machine, since some of these effects do not give the same bits on every one."
    scenes = sorted({row.scene for row in rows})
    more = f" and {len(scenes) - _SCENES_NAMED} more" * (len(scenes) > _SCENES_NAMED)
    yield f"- These scenes: {', '.join(scenes[:_SCENES_NAMED])}{more}."
    if any(use.kind == FROM_SOURCE for row in rows for use in row.assets):
        yield "  Also those that its known objects were cut from, with their instances."
    inputs = dict.fromkeys(name for row in rows for name in row.inputs)
    if isinstance(layout := first.recipe.get("layout"), dict):
        yield f"  They lie as the layout {layout.get('name')} says, and these are read: {', '.join(inputs)}."
        return
    downloads = dict.fromkeys(_DOWNLOADS[name] for name in inputs if name in _DOWNLOADS)
    yield f"  If they are Cityscapes', download from cityscapes-dataset.com: {', '.join(downloads)}."
    if "labelTrainIds" in inputs:
        yield "  Their labels were *_gtFine_labelTrainIds.png, with no *_labelIds.png beside them."


def bundle_readme(manifests: Sequence[Manifest]) -> str:
    lines = [
        "This is a bundle of bravo-corruptions: all that rebuilds a dataset, except its clean scenes.",
        f"It was made from the recipe {manifests[0].recipe.get('name')}, with seed {manifests[0].seed}.",
        "",
        *(line for manifest in manifests for line in _contents(manifest)),
        "",
        "You need:",
        *_needs(manifests),
        "",
        "Then run this, with one --source for each download. Zips need not be unpacked.",
        "",
        "    corruptions generate THIS_FILE --source SCENES --out NEW_FOLDER",
        "",
        "It ends with status 1 if one pixel differs. Add --only KEY to rebuild a single frame.",
        "licences.csv lists each picture with its source and licence, as far as they were recorded.",
    ]
    return "\n".join(lines) + "\n"
