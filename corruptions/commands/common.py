"""Options and output that several commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from corruptions.core.errors import CorruptionsError, InputError

if TYPE_CHECKING:
    from corruptions.assets.library import AssetLibrary

_SOURCE_HELP = "The clean scenes: a folder or zip. Repeat it for separate downloads."
Sources = Annotated[list[Path], typer.Option("--source", help=_SOURCE_HELP)]
OptionalSources = Annotated[list[Path] | None, typer.Option("--source", help=_SOURCE_HELP)]
Split = Annotated[str, typer.Option(help="The source's split.")]
LABELLED_LAYOUTS = "acdc, bdd100k, camvid, gta5, idd, kitti, mapillary"
SourceLayout = Annotated[
    str | None,
    typer.Option(
        "--layout",
        metavar="NAME|FILE.yaml",
        help=f"Where the source's files lie: folder, {LABELLED_LAYOUTS}, or your own description.",
        show_default="cityscapes",
    ),
]
Subsets = Annotated[str | None, typer.Option(metavar="A,B", help="Only these subsets.")]
Exclude = Annotated[Path | None, typer.Option(help="A text file of frames or scenes to leave out.")]
Workers = Annotated[int | None, typer.Option(min=1, help="How many cores to use.", show_default="all")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]
JsonFile = Annotated[Path | None, typer.Option("--json", help="Also write the result as JSON.")]
ReportFile = Annotated[Path | None, typer.Option("--report", help="Also write an offline HTML page.")]
Seed = Annotated[int | None, typer.Option(help="Another draw of everything.", show_default="the recipe's")]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a recipe key. Repeatable.")
]
ObjectFolders = Annotated[
    list[Path] | None, typer.Option("--objects", help="A bank, or a folder of <class>/*.png cut-outs.")
]
TextureFolders = Annotated[list[Path] | None, typer.Option("--textures", help="A folder of ground pictures.")]
FlareFolders = Annotated[list[Path] | None, typer.Option("--flares", help="A folder of flare photographs.")]


def _load_plugins(plugins: list[str] | None) -> list[str] | None:
    if plugins:
        from corruptions.effects.registry import load_plugin

        for plugin in plugins:
            load_plugin(plugin)
    return plugins


# Parsing the option loads the plugins, so a command only has to declare it.
Plugins = Annotated[
    list[str] | None,
    typer.Option(
        "--plugin", metavar="MODULE|FILE.py", callback=_load_plugins, help="Code with effects. Repeatable."
    ),
]


def asset_library(
    objects: list[Path] | None, textures: list[Path] | None, flares: list[Path] | None
) -> "AssetLibrary":
    from corruptions.assets.library import AssetLibrary

    return AssetLibrary(objects=objects or (), textures=textures or (), flares=flares or ())


def excluded_names(path: Path | None) -> list[str]:
    from corruptions.formats.frame_lists import read_frame_list

    return read_frame_list(path) if path else []


def option_words(**options: object) -> list[str]:
    """Options as they are typed. A list repeats its option, and None leaves it out."""
    listed = {name: value if isinstance(value, list | tuple) else [value] for name, value in options.items()}
    pairs = ((name, value) for name, values in listed.items() for value in values if value is not None)
    return [word for name, value in pairs for word in (f"--{name}", str(value))]


def comma_list(text: str | None) -> list[str] | None:
    return None if text is None else [part.strip() for part in text.split(",") if part.strip()]


def number_list(option: str, text: str) -> list[float]:
    try:
        return [float(part) for part in comma_list(text) or [""]]
    except ValueError as error:
        raise InputError(f"{option} is {text!r}; give numbers with commas between, such as 0,1,3") from error


@contextmanager
def resumable() -> Iterator[None]:
    """Say, after Ctrl-C or a failed write, that the finished work is kept."""
    advice = "What is finished is kept: the same command resumes."
    try:
        yield
    except KeyboardInterrupt:
        typer.echo(f"Interrupted. {advice}", err=True)
        raise typer.Exit(130) from None
    except OSError as error:
        raise CorruptionsError(
            f"Cannot write {error.filename or 'the output'}: {error.strerror or error}. {advice}"
        ) from error


@contextmanager
def progress_bar(description: str, *, animated: bool = True) -> Iterator[Callable[[int, int], None]]:
    """A `Progress` on standard error: a bar on a terminal, and a line at each tenth in a log.

    An `animated` bar moves between steps too. That takes a thread, which keeps workers from being forked.
    """
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    if not console.is_terminal:
        shown = 0

        def log(finished: int, total: int) -> None:
            nonlocal shown
            if (tenth := 10 * finished // max(total, 1)) != shown:
                shown = tenth
                typer.echo(f"{description}: {finished}/{total}", err=True)

        yield log
        return
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=console, transient=True, auto_refresh=animated) as bar:
        task = bar.add_task(description, total=None)
        yield lambda finished, total: bar.update(task, completed=finished, total=total, refresh=not animated)
