"""A dataset's card: its README.md."""

import re
from collections.abc import Iterable, Iterator

from corruptions.core.conditions import described
from corruptions.generation.summary import Summary, share_text

_WHAT_IT_IS_NOT = """\
These frames follow the kinds, counts, look and file formats of the synthetic subsets of the BRAVO 2024
benchmark. **They are not the official pixels, and scores on them are not leaderboard scores.**

The images and labels derive from their source and stay under its terms. Those of Cityscapes (Cordts et al.,
CVPR 2016) forbid passing them on. `manifest.json` holds no pixels: publish that instead."""

_HOW_TO_USE = """\
    corruptions verify THIS_FOLDER
    corruptions evaluate PREDICTIONS --truth THIS_FOLDER"""

_HOW_TO_REBUILD = """\
    corruptions generate manifest.json --source SOURCE --out NEW_FOLDER

The last rebuilds every frame. Give it the same `--objects`, `--textures`, `--flares` and `--plugin`, if any
were used. The whole recipe is under `recipe` in the manifest."""


def inert(words: object) -> str:
    """Users' words as inert Markdown."""
    return re.sub(r"([\\`*_\[\]<>|&#!~])", r"\\\1", " ".join(str(words).split()))


def _table(headings: tuple[str, ...], rows: Iterable[tuple[object, ...]]) -> str:
    lines = [headings, ("---",) * len(headings), *(tuple(map(inert, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _objects(summary: Summary) -> Iterator[str]:
    for name, subset in summary.subsets.items():
        lacking = summary.header.subsets[name].classes_without_asset
        if subset.objects or lacking:
            yield f"## Objects in {inert(name)}"
            yield (
                "Objects are composited into the scene. A prop is a built-in 3D model, a cut-out is a "
                "photograph, and an inpainted object was painted beforehand by a diffusion model."
            )
        if subset.objects:
            yield _table(
                ("Class", "Origin", "Objects"), ((*key, n) for key, n in sorted(subset.objects.items()))
            )
        if lacking:
            yield f"These {len(lacking)} classes of the recipe had no asset: {inert(', '.join(lacking))}."


def _sections(summary: Summary) -> Iterator[str]:
    header = summary.header
    yield f"# {inert(header.recipe['name'])}, severity {header.severity:g}"
    if description := header.recipe["description"]:
        yield inert(description)
    yield inert(f"Dataset {header.dataset_id}, seed {header.seed}, by bravo-corruptions {header.release}.")
    if header.mended_from:
        mended = sum(subset.mended for subset in summary.subsets.values())
        yield inert(
            f"It is the dataset {header.mended_from}, with the truth of {mended} frame(s) mended by hand. "
            "Their rows in the manifest say which files."
        )
    yield _WHAT_IT_IS_NOT
    yield "## Frames"
    yield _table(
        ("Subset", "Effects", "Scoring", "Frames", "Mean invalid share"),
        (
            (
                name,
                ", then ".join(
                    f"{effect} (version {header.effect_versions[effect]})" for effect in entry.effects
                ),
                entry.scoring,
                f"{summary.subsets[name].frames} of {entry.planned_frames}",
                share_text(summary.subsets[name].mean_invalid_share),
            )
            for name, entry in header.subsets.items()
            if name in summary.subsets
        ),
    )
    for name, subset in summary.subsets.items():
        if conditions := header.conditions(name):
            yield inert(f"In {name}, this severity means {described(conditions)}.")
        if subset.wetted_shares:
            yield inert(
                f"In {name}, {subset.mean_wetted_share:.2%} of the pixels are wetted: seen through water."
            )
    yield from _objects(summary)
    yield from map(inert, header.notes)
    if summary.assets:
        yield "## Asset licences"
        rows = (
            (kind, licence or "not stated", len(names)) for (kind, licence), names in summary.assets.items()
        )
        yield _table(("Kind", "Licence", "Assets"), sorted(rows))
    yield "## Use"
    yield _HOW_TO_USE if header.mended_from else f"{_HOW_TO_USE}\n{_HOW_TO_REBUILD}"


def card_text(summary: Summary) -> str:
    return "\n\n".join(_sections(summary)) + "\n"
