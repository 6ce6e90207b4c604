"""A benchmark's `methods.md`: one paragraph that a paper can take."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from corruptions import __version__
from corruptions.core.conditions import Condition
from corruptions.evaluation.figures.traits import TRAITS
from corruptions.evaluation.options import Bootstrap
from corruptions.evaluation.provenance import SubsetInfo
from corruptions.evaluation.results.scores import Scores
from corruptions.evaluation.road_users.breaking import counted_subsets
from corruptions.evaluation.road_users.census import MARGIN_PX, SMALLEST_PX
from corruptions.evaluation.road_users.sightings import SMALLEST_PHANTOM_PX
from corruptions.evaluation.stored.files import read_run, tallies_files
from corruptions.evaluation.stored.runs import CLEAN_SCENES, ModelRun, most_planned
from corruptions.formats.files import write_file
from corruptions.formats.manifest import MANIFEST_NAME, MANIFESTS_FOLDER, Header, read_manifest
from corruptions.formats.truth import size_text
from corruptions.generation.card import inert
from corruptions.generation.recipe import leaves, load_recipe
from corruptions.generation.recipe_files import shipped_recipes
from corruptions.models.options import Runtime
from corruptions.report.scores.road_users.sentences import BREAKING_MEANS, FATES_MEAN, census_note
from corruptions.report.scores.view import View
from corruptions.report.scores.wording import counted, listed, severities_named

METHODS_NAME = "methods.md"
_MOST_CHANGES_NAMED = 8
_SAID_ELSEWHERE = ("name", "description", "seed", "severity", "layout")
_CONFIDENCES = {
    "probability": "the top class's probability",
    "entropy": "1 less the entropy over its greatest possible value",
    "max-logit": "the top logit, mapped to between 0 and 1",
}

Levels = Mapping[float | None, SubsetInfo]


def _changes(header: Header) -> str:
    """How a recipe differs from the shipped one whose name it bears."""
    if (name := header.recipe["name"]) not in shipped_recipes() or header.release != __version__:
        return "our own" if header.release == __version__ else f"of release {header.release}"
    shipped, ours = (dict(leaves(recipe)) for recipe in (load_recipe(name).as_data(), header.recipe))
    changed = [
        path
        for path in shipped | ours
        if path[0] not in _SAID_ELSEWHERE and shipped.get(path) != ours.get(path)
    ]
    if len(changed) > _MOST_CHANGES_NAMED:
        return f"with {len(changed)} keys changed"
    return (
        f"with {listed([f'{_dotted(path)} = {ours.get(path)}' for path in changed])}"
        if changed
        else "as shipped"
    )


def _dotted(path: Sequence[str]) -> str:
    return ".".join(path)


def _series(conditions: Sequence[Sequence[Condition]]) -> Iterator[str]:
    """Each quantity over the levels: '500, 250 and 130 m of visibility'."""
    for name, known in {own.name: own for level in reversed(conditions) for own in level}.items():
        values = [next((own.value for own in level if own.name == name), 0.0) for level in conditions]
        values = values if len(set(values)) > 1 else values[:1]
        amounts = listed([*map(known.number, values[:-1]), known.amount(values[-1])])
        yield known.wording.replace("{}", amounts) + (f" ({known.meaning})" if known.meaning else "")


def _subset_text(name: str, levels: Levels, frames: int) -> str:
    severities = sorted(level for level in levels if level) or [0.0]
    with_units = [[own for own in levels[s].conditions if own.phrase() != f"level {s:g}"] for s in severities]
    series = "; ".join(_series(with_units))
    planned = levels[severities[0]].planned_frames or frames
    size = counted(frames, "frame") if frames == planned else f"{frames} of its {planned} frames"
    return (
        f"The subset {name} ({size}) was scored at {severities_named(severities)}{series and f': {series}'}."
    )


def _recipe_text(header: Header, effects: Iterable[str], scenes: int) -> str:
    layout = header.recipe.get("layout")
    source = f"in the layout {layout['name']}" if layout else "in Cityscapes' format"
    versions = listed([f"{effect} {header.effect_versions[effect]}" for effect in sorted(effects)])
    packages = "".join(f"; {name} {release}" for name, release in header.packages.items())
    exact = "" if header.same_bits else " Its pixels may differ slightly between machines."
    return (
        f"The recipe {header.recipe['name']} ({_changes(header)}; seed {header.seed}; effect versions "
        f"{versions}{packages}) was applied to {counted(scenes, 'scene')} {source}.{exact}"
    )


def _recipes(folder: Path, runs: Sequence[ModelRun]) -> Iterator[str]:
    infos = {name: levels for run in runs for name, levels in run.scorer.infos.items() if name in run.planned}
    frames = most_planned(runs)
    for sweep in sorted((folder / MANIFESTS_FOLDER).glob("*/")):
        if not (paths := sorted(sweep.glob(f"*/{MANIFEST_NAME}"))):
            continue
        manifest = read_manifest(paths[0])
        own = [
            name
            for name, levels in infos.items()
            if any(i.dataset_id == manifest.dataset_id for i in levels.values())
        ]
        scored = {key for run in runs for subset, key in run.scorer.keys if subset in own}
        if own:
            effects = {effect for name in own for info in infos[name].values() for effect in info.effects}
            scenes = {row.scene for row in manifest.frames if row.key in scored}
            yield _recipe_text(manifest.header(), effects, len(scenes))
            yield from (_subset_text(name, infos[name], frames[name]) for name in own)
    if real := [
        f"{name} ({counted(frames[name], 'frame')})" for name, levels in infos.items() if None in levels
    ]:
        yield f"Real photographs were scored as they are: {listed(real)}."


def _scenes_text(runs: Sequence[ModelRun]) -> str:
    scenes = sorted({scene for run in runs for scene in run.digests.get(CLEAN_SCENES, ())})
    places = sorted({scene.partition("/")[0] for scene in scenes})
    if not scenes:
        return ""
    shapes = sorted({shape for run in runs for shape in run.sizes}, key=math.prod)
    size = " to ".join(dict.fromkeys(map(size_text, (shapes[0], shapes[-1]))))
    return (
        f"The scenes are from {listed(places)} and have {size} pixels. The manifests name each with its "
        "digests."
    )


def _model_text(name: str, settings: Mapping[str, Any]) -> str:
    if not settings:
        return f"The model {name} was a function, whose weights and preprocessing are not recorded."
    members = zip(settings["models"], settings["digests"], settings["preprocessing"], strict=True)
    texts = [
        f"{model}{f' (SHA-256 {digest})' if digest else ''} was given {given}"
        for model, digest, given in members
    ]
    if len(texts) > 1:
        return f"The model {name} is an ensemble, in which {'; '.join(texts)}."
    return f"The model {texts[0]}." if name == settings["models"][0] else f"As the model {name}, {texts[0]}."


def _reading_text(settings: Mapping[str, Any]) -> str:
    """How a model's scores became a prediction."""
    if not settings:
        return ""
    parts = [] if settings["digests_cover_weights"] else ["Its weights are not recorded."]
    if output := settings["onnx_output"]:
        names = output if isinstance(output, list) else [output]
        parts.append(f"Its output {listed([name for name in names if name])} was scored.")
    if settings["precision"] != Runtime().precision:
        parts.append(f"It ran in {settings['precision']}.")
    if all(output["kind"] == "classes" for output in settings["outputs"]):
        return " ".join([*parts, "It gives classes without a confidence."])
    return " ".join([*parts, f"Its confidence is {_CONFIDENCES[settings['confidence']]}."])


def _models(runs: Sequence[ModelRun]) -> Iterator[str]:
    most = most_planned(runs)
    for run in runs:
        yield _model_text(run.name, run.settings)
        yield _reading_text(run.settings)
        done = run.done()
        if absent := [subset for subset in most if not done[subset]]:
            yield f"It was not scored on {listed(absent)}."
        if fewer := [f"{counted(done[s], 'frame')} of {s}" for s in most if 0 < done[s] < most[s]]:
            yield f"It was scored on only {listed(fewer)}."


def _definitions(scores: Scores, bootstrap: Bootstrap | None) -> Iterator[str]:
    infos = scores.infos.values()
    if any(info.semantic for info in infos):
        yield (
            "mIoU is over the Cityscapes classes that are present, on each level's valid pixels, which "
            "leave out void and what the corruption hid. "
            f"{TRAITS['miou_drop'].meaning * bool(scores.paired)}"
        )
    if not all(info.labelled for info in infos):
        yield "Frames without labels are scored by the share of pixels that change their class."
    if any(info.has_objects for info in infos):
        yield TRAITS["objects_found"].meaning
    if counted_subsets(scores):
        yield (
            f"People (person and rider) and vehicles (car to bicycle) of {SMALLEST_PX} px or more in a "
            f"frame 1024 rows tall are counted one by one. {census_note(View(scores))} {FATES_MEAN} A "
            f"phantom is a connected region of {SMALLEST_PHANTOM_PX} px or more with a group's classes, on "
            f"road that is {MARGIN_PX} px clear of road users, inserted objects and void. {BREAKING_MEANS}"
        )
    if bootstrap:
        yield (
            f"Intervals are at {100 * bootstrap.level:g}%, from {bootstrap.resamples} resamples of whole "
            f"scenes (seed {bootstrap.seed})."
        )


def methods_text(folder: Path, scores: Scores) -> str:
    """Of every model and recipe that a `folder` holds. `scores` are one of those models'."""
    runs = [read_run(path, counts=False) for path in tallies_files(folder)]
    sentences = [
        f"Robustness was measured with bravo-corruptions {__version__}.",
        *_recipes(folder, runs),
        _scenes_text(runs),
        "The corrupted frames are synthetic, and not the pixels of the BRAVO benchmark."
        * any(info.recipe for info in scores.infos.values()),
        *_models(runs),
        *_definitions(scores, scores.table.bootstrap),
    ]
    return (
        f"# Methods\n\n{inert(' '.join(filter(None, sentences)))}\n\n"
        f"`{MANIFESTS_FOLDER}/` has a manifest for each recipe and level, which holds no pixels and may be "
        "published. `corruptions generate MANIFEST --source SCENES --out FOLDER` rebuilds its frames.\n"
    )


def _sealed(text: str) -> str:
    return f"{text}\n<!-- {hashlib.sha256(text.encode()).hexdigest()[:16]}: renewed unless it is edited -->\n"


def _is_unedited(path: Path) -> bool:
    content = path.read_text("utf-8", errors="replace")
    return content == _sealed(content.rpartition("\n<!-- ")[0])


def write_methods(folder: Path, scores: Scores) -> Path:
    """Write `methods.md`, or beside one that was edited `methods-2.md` and so on, and return its path."""
    paths = (folder / (METHODS_NAME if n == 1 else f"methods-{n}.md") for n in count(1))
    path = next(own for own in paths if not own.exists() or (own.is_file() and _is_unedited(own)))
    write_file(path, _sealed(methods_text(folder, scores)))
    return path
