"""How many untouched frames `audit --source` blames.

    python benchmarks/false_alarms.py effects --source CITYSCAPES --limit 10
    python benchmarks/false_alarms.py chains --source CITYSCAPES --limit 2 --rows 512

It generates each built-in effect alone, every pair of them and two longer chains, or a shipped recipe. Each
severity has a seed of its own, and so other scenes and draws. The exit status is 1 after a false alarm.
"""

import argparse
import itertools
import sys
import tempfile
from collections import Counter
from pathlib import Path

import yaml
from PIL import Image

from corruptions.audit import audit_dataset
from corruptions.effects.registry import built_in_effects
from corruptions.formats.sources import find_scenes
from corruptions.generation.generate import generate
from corruptions.generation.recipe import load_recipe
from corruptions.generation.selection import Filter

LONG_CHAINS = [("ground", "objects", "rain", "flare"), ("objects", "fog", "lensrain")]
ENDINGS = {"image": "leftImg8bit", "labelIds": "gtFine_labelIds", "instances": "gtFine_instanceIds"}


def gathered_source(sources: list[Path], rows: int | None, folder: Path) -> Path:
    """The val scenes in one folder: linked, or reduced to so many rows."""
    folder.mkdir()
    for scene_id, files in find_scenes(sources, split="val").items():
        for role in ENDINGS.keys() & files.members.keys():
            path, target = files.members[role].path, folder / f"{Path(scene_id).name}_{ENDINGS[role]}.png"
            if rows is None:
                target.symlink_to(path.absolute())
                continue
            picture = Image.open(path)
            size = (round(picture.width * rows / picture.height), rows)
            picture.resize(size, Image.BOX if role == "image" else Image.NEAREST).save(
                target, compress_level=1
            )
    return folder


def repeat_scenes(folder: Path, copies: int) -> None:
    """Give each scene further names, and so further draws."""
    for file, number in itertools.product(sorted(folder.iterdir()), range(1, copies)):
        file.with_name(f"copy{number}{file.name}").symlink_to(file)


def recipe_of(name: str, wanted: list[str] | None, folder: Path) -> str | Path:
    """A recipe's file for 'effects' or 'chains', and else the name as it is."""
    if name not in ("effects", "chains"):
        return name
    effects = list(built_in_effects())
    chains = [*itertools.combinations(effects, 2), *LONG_CHAINS] if name == "chains" else zip(effects)
    subsets = {
        "_".join(chain): {"effects": list(chain)}
        for chain in chains
        if not wanted or set(wanted) & set(chain)
    }
    (file := folder / "recipe.yaml").write_text(yaml.safe_dump({"subsets": subsets}))
    return file


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recipe", help="'effects', 'chains' or a shipped recipe.")
    parser.add_argument("--source", type=Path, action="append", required=True)
    parser.add_argument("--limit", type=int, help="Frames of each subset at each severity.")
    parser.add_argument("--effect", action="append", help="Only the effects or chains that hold this one.")
    parser.add_argument("--rows", type=int, help="Reduce the scenes to this height.")
    parser.add_argument("--copies", type=int, default=1, help="Take each scene this many times.")
    parser.add_argument("--severities", default="0.5,1,2,3,4,5")
    parser.add_argument("--seed", type=int, default=4711, help="Of the first severity. The others count on.")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    counts, workers = Counter(), arguments.workers
    with tempfile.TemporaryDirectory() as scratch:
        source = gathered_source(arguments.source, arguments.rows, Path(scratch, "source"))
        repeat_scenes(source, arguments.copies)
        name = recipe_of(arguments.recipe, arguments.effect, Path(scratch))
        for seed, severity in enumerate(arguments.severities.split(","), arguments.seed):
            recipe = load_recipe(name, [f"severity={severity}"], seed=seed)
            with tempfile.TemporaryDirectory() as dataset:
                generate(recipe, source, dataset, only=Filter(limit=arguments.limit), workers=workers)
                audit = audit_dataset(dataset, source, workers=workers)
            scenes = {frame.key: frame.scene for frame in audit.datasets[0].frames}
            faults = [found for found in audit.findings if found.level == "fault"]
            for fault in faults:
                place = f"Seed {seed}, severity {severity}, {fault.frame} of {scenes.get(fault.frame)}"
                print(f"{place}: {fault.check}: {fault.message}", flush=True)
            counts["frames"] += len(scenes)
            counts["blamed"] += len({fault.frame for fault in faults})
            counts["not judged"] += sum(found.check == "not-audited" for found in audit.findings)
    print(", ".join(f"{count:,} {what}" for what, count in counts.items()))
    return 1 if counts["blamed"] else 0


if __name__ == "__main__":
    sys.exit(main())
