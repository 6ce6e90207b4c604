"""Changing a recipe by eye."""

import shlex
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count
from pathlib import Path

from corruptions.assets.library import AssetLibrary
from corruptions.core.errors import import_extra
from corruptions.effects.registry import plugin_sources
from corruptions.formats.trees import Paths
from corruptions.generation.job import Job
from corruptions.models.contestants import AnyPredictor
from corruptions.tuning.draft import Draft
from corruptions.tuning.harm import Judge
from corruptions.tuning.session import Session


def _command(job: Job, out: Path, split: str, layout: str | Path | None, frames: Path | None) -> str:
    """The `generate` that makes the frames that are shown, in a folder that holds no others."""
    folders = (out.with_name(out.stem + f"-{number}" * (number > 1)) for number in count(1))
    library = job.renderer.library
    options = {
        "--source": job.sources,
        "--split": [split] * (split != "val"),
        "--layout": [layout],
        "--frames": [frames],
        "--plugin": plugin_sources(),
        "--objects": library.objects,
        "--textures": library.textures,
        "--flares": library.flares,
        "--out": [next(folder for folder in folders if not folder.exists())],
    }
    words = [word for name, values in options.items() for value in values if value for word in (name, value)]
    return shlex.join(map(str, ["corruptions", "generate", out, *words]))


def tune(
    recipe: str | Path,
    sources: Paths,
    out: Path | str,
    *,
    predictor: AnyPredictor | None = None,
    overrides: Iterable[str] = (),
    seed: int | None = None,
    split: str = "val",
    layout: str | Path | None = None,
    library: AssetLibrary | None = None,
    frames: Path | None = None,
    port: int = 0,
    browser: bool = True,
    workers: int | None = None,
    ready: Callable[[str], None] = print,
) -> Path | None:
    """Serve a page on which to change a recipe and save the changes to `out`, until Ctrl-C.

    `recipe` is a shipped recipe's or an effect's name, or a file, and `overrides` and `seed` change it as in
    `load_recipe`. `sources`, `split`, `layout`, `library`, `frames` and `workers` are as in `generate`. With
    a `predictor`, the page shows its prediction and the harm.

    It listens on loopback, at `port` or else at a free one, calls `ready` with the page's address, and opens
    that if `browser` is set. It needs the `tune` extra, and runs once in a process.

    Returns the recipe beside `out` that holds the changes that were not saved, or None if there were none.
    """
    import_extra("nicegui", "tune")
    from corruptions.tuning.server import listen, serve

    with listen(port) as listener:
        draft, out = Draft.of(recipe, overrides, seed), Path(out)
        job = Job(draft.recipe, sources, split=split, library=library, frames=frames, layout=layout)
        session, judge = Session(draft, job, out, workers), Judge(predictor) if predictor else None
        if judge:  # A model that cannot run is refused here, and not in the page.
            judge.clean_classes(session.view.scene)
        command = partial(_command, job, out, split, layout, frames)
        serve(listener, session, judge, command, browser=browser, ready=ready)
    session.keep_unsaved()
    return session.unsaved.path
