"""What the tuner asks and tells when it saves."""

from collections.abc import Sequence
from pathlib import Path

from nicegui import ui

# The second click of a double click on Save lands beside the dialog, and must not close it.
_STAYS = "no-backdrop-dismiss no-shake"


async def agrees_to_replace(out: Path) -> bool:
    with ui.dialog().props(_STAYS) as question, ui.card():
        ui.label(f"{out} exists already. Replace it?")
        with ui.row():
            ui.button("Keep it", on_click=lambda: question.submit(False)).props("flat no-caps")
            ui.button("Replace", on_click=lambda: question.submit(True)).props("no-caps")
    return bool(await question)


async def tell_saved(out: Path, text: str, command: str, left_out: Sequence[str]) -> None:
    """Show the file's `text`, the `command` that makes its frames, and each value that is not in it."""
    with ui.dialog().props(_STAYS) as saved, ui.card().classes("saved"):
        ui.label(f"Saved {out}" + (", without these:" if left_out else ""))
        for line in left_out:
            ui.label(line).classes("remark left-out")
        ui.label(text).classes("code")
        ui.label("To make these frames:")
        ui.label(command).classes("code command")
        ui.button("Close", on_click=saved.close).props("flat no-caps")
    await saved
