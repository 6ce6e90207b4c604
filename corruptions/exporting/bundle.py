"""Packing a dataset's manifest with the user's assets that it needs, and no scene's pixels."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from corruptions.assets import bank
from corruptions.assets.bank import CutOut
from corruptions.assets.library import AssetLibrary, Pictures
from corruptions.assets.needed import FROM_SOURCE, OPTIONS, find_assets
from corruptions.core.errors import InputError, refuse_all
from corruptions.core.records import AssetUse
from corruptions.exporting.readme import bundle_readme
from corruptions.formats.bundles import INDEX_NAME, index_text
from corruptions.formats.files import atomic_path
from corruptions.formats.guards import guard_files
from corruptions.formats.images import encode_png, read_labels
from corruptions.formats.manifest import MANIFEST_NAME, Manifest, manifest_lines, output_name, row_line
from corruptions.formats.trees import list_tree

Files = Iterator[tuple[str, bytes | str]]

_LICENCE_FILE = re.compile(
    r"(licen[cs]e|copying|copyright|notice|credits|authors|attribution)[\w-]*(\.(txt|md|rst))?", re.IGNORECASE
)


def _asset_files(assets: Mapping[AssetUse, CutOut | Pictures]) -> Files:
    """Each as PNG under its own name. Saving it afresh drops its metadata and what lay under transparency."""
    entries = {}
    for use, found in assets.items():
        name = f"{OPTIONS[use.kind]}/{use.name}"
        if isinstance(found, CutOut):
            entries[use.name] = found.entry
            yield name, encode_png(found.rgba())
            if found.shadow_picture:
                shadow = PurePosixPath(name).with_suffix(bank.SHADOW_SUFFIX)
                yield str(shadow), encode_png(read_labels(found.shadow_picture))
        else:
            pixels = found.read(use.name)
            yield name, encode_png(pixels[..., :3] if np.all(pixels[..., 3] == 255) else pixels)
    if entries:
        yield f"objects/{bank.INDEX_NAME}", bank.Index(objects=entries).model_dump_json(indent=1) + "\n"


def _licence_table(assets: Mapping[AssetUse, CutOut | Pictures]) -> str:
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(["file", "source", "licence"])
    for use, found in assets.items():
        now = found.use if isinstance(found, CutOut) else use
        cells = (now.source or use.source or "not stated", now.licence or use.licence or "not stated")
        # A spreadsheet takes a cell that begins so for a formula.
        table.writerow(
            [f"{OPTIONS[use.kind]}/{use.name}", *(re.sub(r"^(?=\s*[=+@-])", "'", c) for c in cells)]
        )
    return text.getvalue()


def _licence_files(assets: Mapping[AssetUse, CutOut | Pictures], library: AssetLibrary) -> Files:
    """The licence texts that lie among the kinds of assets that are used."""
    for option in sorted({OPTIONS[use.kind] for use in assets}):
        for number, folder in enumerate(getattr(library, option), 1):
            for member in list_tree(folder):
                if _LICENCE_FILE.fullmatch(member.name.rpartition("/")[2]):
                    yield f"licences/{option}-{number}/{member.name}", member.read()


def _changed(assets: Mapping[AssetUse, CutOut | Pictures]) -> Iterator[str]:
    for use, found in assets.items():
        if (found.use if isinstance(found, CutOut) else found.use(use.name)).digest != use.digest:
            yield f"the {use.kind} {use.name!r}"


def write_bundle(
    manifests: Mapping[str, Manifest], library: AssetLibrary, out: Path, *, inputs: Sequence[Path]
) -> None:
    """`manifests` are by their folder in the bundle, which is '' outside a sweep."""
    if out.is_dir() or out.name.lower().endswith((".tar", ".gz", ".tgz", ".json", ".yaml")):
        raise InputError(
            f"A bundle is one zip file, which {out} cannot be; give --out a name such as data.zip"
        )
    guard_files([out], inputs=[*inputs, *library.folders])
    uses = {use for manifest in manifests.values() for row in manifest.frames for use in row.assets}
    refuse_all(
        "A bundle takes objects, textures and flares. Hand these over yourself, with the manifest:",
        sorted(
            f"the {u.kind} {u.name!r}" for u in uses if u.digest and u.kind not in (*OPTIONS, FROM_SOURCE)
        ),
    )
    assets = find_assets(sorted(uses, key=str), library)
    refuse_all("These differ from the assets that made the dataset; give those:", list(_changed(assets)))

    def files() -> Files:
        yield INDEX_NAME, index_text()
        yield "README.txt", bundle_readme(list(manifests.values()))
        yield "licences.csv", _licence_table(assets)
        for folder, manifest in manifests.items():
            yield (
                str(PurePosixPath(folder, MANIFEST_NAME)),
                "".join(manifest_lines(manifest.header(), map(row_line, manifest.frames))),
            )
        yield from _licence_files(assets, library)
        yield from _asset_files(assets)

    with atomic_path(out) as partial:
        with zipfile.ZipFile(partial, "w") as archive:
            for name, content in files():
                entry = zipfile.ZipInfo(output_name(name))
                entry.external_attr = 0o644 << 16
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED if isinstance(content, str) else None)
        guard_files([out])
