"""Replay manifests/, then print the digest of every frame of many other recipes, for comparing environments.

python .ci/same_bits.py [CITYSCAPES]
"""

import hashlib
import sys
import tempfile
from pathlib import Path

import numpy as np

from corruptions.assets.library import AssetLibrary
from corruptions.demo import write_streets
from corruptions.formats.files import write_file
from corruptions.formats.images import encode_png
from corruptions.formats.manifest import MANIFEST_NAME, canonical_json, read_manifest
from corruptions.generation.generate import generate, replay
from corruptions.generation.job import Job
from corruptions.generation.layouts import with_layout
from corruptions.generation.recipe import load_recipe

MANIFESTS = Path(__file__).parents[1] / "manifests"
LEVELS = (0.4, 1, 2.5, 5)


def write_assets(streets: Path, folder: Path) -> AssetLibrary:
    """A cut-out, a texture and a flare photograph, each made from a street."""
    job = Job("synrain", streets)
    image = job.read(next(iter(job.scenes))).image
    v, u = np.mgrid[-128:128, -128:128]
    disc = np.clip((120 * 120 - u * u - v * v) // 4, 0, 255).astype(np.uint8)
    glow = (255 * 300 // (300 + u * u + v * v)).astype(np.uint8)
    write_file(folder / "objects/koala/a.png", encode_png(np.dstack([image[:256, :256], disc])))
    write_file(folder / "textures/a.png", encode_png(image))
    write_file(folder / "flares/a.png", encode_png(np.dstack([glow] * 3)))
    return AssetLibrary(
        objects=[folder / "objects"], textures=[folder / "textures"], flares=[folder / "flares"]
    )


def check_reference(name: str, source: Path, scratch: Path, frames: Path | None = None) -> None:
    """A replay tests rendering alone, so also plan and sample afresh."""
    replay(MANIFESTS / name, source, scratch / f"replayed-{name}", workers=1)
    [made] = generate("bravo", source, scratch / name, frames=frames, workers=1)
    if (made.path / MANIFEST_NAME).read_bytes() != (MANIFESTS / name).read_bytes():
        raise SystemExit(f"A fresh run differs from manifests/{name}")


def main(scratch: Path, cityscapes: str | None = None) -> None:
    streets = scratch / "streets"
    write_streets(streets)
    check_reference("demo.json", streets, scratch)
    if cityscapes:
        check_reference("frankfurt.json", Path(cityscapes), scratch, MANIFESTS / "frankfurt.txt")
    library = write_assets(streets, scratch / "assets")
    runs = {
        "levels": (load_recipe("bravo", seed=1), None),
        "calibrated": (
            load_recipe("bravo-calibrated", ["subsets.all.effects=[ground, objects, rain, flare]"]),
            library,
        ),
        "stereo": (load_recipe("fog", ["extra_inputs=[camera, disparity]"]), None),
        "unlabelled": (with_layout(load_recipe("fog"), "folder"), None),
        "unlabelled-snow": (with_layout(load_recipe("snow"), "folder"), None),
        "chain": (load_recipe("night", ["subsets.night.effects=[night, fog, snow, rain, objects]"]), None),
        **{name: (load_recipe(name), None) for name in ("controls", "adverse", "obstacles")},
    }
    for name, (recipe, assets) in runs.items():
        source = streets / "leftImg8bit" if recipe.layout else streets
        for summary in generate(recipe, source, scratch / name, sweep=LEVELS, library=assets, workers=1):
            for row in read_manifest(summary.path).frames:
                digest = hashlib.sha256(canonical_json(row.model_dump(mode="json")).encode()).hexdigest()
                print(name, summary.header.dataset_id, summary.header.severity, row.key, digest)
    job = Job(load_recipe("synobjs", ["subsets.synobjs.frames_per_500_scenes=3250"]), streets)
    for frame in map(job.render, job.plan(workers=1)):  # Each of the 26 classes.
        print(frame.objects[0].class_name, hashlib.sha256(frame.image.tobytes()).hexdigest())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *sys.argv[1:])
