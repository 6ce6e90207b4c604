"""`demo`."""

from pathlib import Path
from typing import Annotated

import typer

from corruptions.commands.common import progress_bar
from corruptions.commands.generate import print_summary, print_verification


def demo(out: Annotated[Path, typer.Argument(help="An empty or new folder.")] = Path("demo")) -> None:
    """Try everything on synthetic streets. It needs no download.

    Example: corruptions demo first-try
    """
    from corruptions.core.parallel import share_one_heap
    from corruptions.demo.tour import CONTENTS, PREDICTOR, run_demo
    from corruptions.report.scores.summary import summary_text

    typer.echo("A first run compiles the renderers, which takes a minute or two.", err=True)
    share_one_heap()
    result = run_demo(out, stage=progress_bar)
    print_summary(result.dataset)
    print_verification(result.verification)
    print(f"\n{summary_text(result.scores, PREDICTOR)}\n\nWhere to look:")
    width = max(len(str(out / name)) for name in CONTENTS)
    for name, what in CONTENTS.items():
        print(f"  {out / name!s:<{width}}  {what}")
    print("\nTo score a model of your own, see `corruptions benchmark --help`.")
    raise typer.Exit(1 if result.verification.faults else 0)


def register(app: typer.Typer) -> None:
    app.command()(demo)
