"""Saving a sheet of pictures, in place of nothing but an earlier one."""

from collections.abc import Iterable
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from corruptions.core.arrays import U8
from corruptions.core.errors import InputError
from corruptions.formats.files import atomic_path
from corruptions.formats.guards import guard_files

_MARK = "bravo-corruptions-sheet"


def check_sheet_path(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse a place among the inputs, or that of any file but an earlier sheet."""
    if out.suffix.lower() != ".png":
        raise InputError(f"{out} does not end in .png; the sheet is a PNG picture")
    guard_files([out], marks=[_MARK], inputs=tuple(inputs))


def write_sheet(sheet: U8, out: Path, inputs: Iterable[Path] = ()) -> None:
    check_sheet_path(out, inputs)
    notes = PngInfo()
    notes.add_text("Software", _MARK)
    with atomic_path(out) as partial:
        Image.fromarray(sheet).save(partial, "PNG", pnginfo=notes, compress_level=1)
