"""The command line: parse, call the library, print.

Modules here import the library inside their commands, so that `--help` stays quick.
"""

import atexit
import gc
import importlib
import io
import sys
from typing import Any

import typer
from typer.core import TyperGroup

from corruptions import __version__
from corruptions.core import process
from corruptions.core.errors import CorruptionsError

# Each has a `register(app)`.
_MODULES = (
    "demo",
    "generate",
    "audit",
    "export",
    "objects",
    "models",
    "benchmark",
    "evaluate",
    "submissions",
    "tuning",
)
# The groups of `--help`, in its order.
_TASKS = {
    "Start here": ("demo",),
    "Make datasets": ("generate", "preview", "recipes", "export", "objects"),
    "Make severities": ("tune", "levels"),
    "Check masks": ("audit", "verify"),
    "Test models": ("benchmark", "compare", "predict", "evaluate", "anomaly", "baseline"),
    "Submit to the challenge": ("sample", "encode"),
}
_OPENCV_ADVICE = """\
Another package has probably brought opencv-python, which shares its files with the headless build and needs a
desktop's libraries. Run:
  pip uninstall --yes opencv-python
  pip install --force-reinstall --no-deps opencv-python-headless"""


class _ByTask(TyperGroup):
    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        task_of = {name: task for task, names in _TASKS.items() for name in names}
        self.commands = {name: self.commands[name] for name in sorted(self.commands, key=list(task_of).index)}
        for name, command in self.commands.items():
            command.rich_help_panel = task_of[name]  # type: ignore[attr-defined]


def _show_version(asked: bool) -> None:
    if asked:
        print(f"bravo-corruptions {__version__}")
        raise typer.Exit


def build_app() -> typer.Typer:
    app = typer.Typer(cls=_ByTask, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

    @app.callback()
    def options(
        version: bool = typer.Option(False, "--version", callback=_show_version, help="Show the release."),
    ) -> None:
        """Regenerate BRAVO-style corruptions of Cityscapes, audit their masks, and score models offline.

        New here? Run `corruptions demo`. Each command's --help has an example.

        Exit status: 0 done, 1 a check found faults, 2 bad input or usage.
        """

    for name in _MODULES:
        importlib.import_module(f"{__name__}.{name}").register(app)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run the command. Always ends in `SystemExit`."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name that the terminal cannot show must not stop a run.
        sys.stdout.reconfigure(errors="backslashreplace")
    process.take_over()
    atexit.register(gc.freeze)  # Walking Numba's objects once more would take a good part of a second.
    try:
        build_app()(arguments, prog_name="corruptions")
    except CorruptionsError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except ImportError as error:
        if error.name != "cv2":
            raise
        print(f"Error: OpenCV cannot be loaded ({error}). {_OPENCV_ADVICE}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print("Error: out of memory; use fewer --workers or smaller images", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"Error: {where}{error.strerror or error}", file=sys.stderr)
        sys.exit(2)
