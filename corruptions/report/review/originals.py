"""How the page reaches frames and clean scenes at their own size: as files, by paths relative to itself."""

import hashlib
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path, PurePath
from urllib.parse import quote

from corruptions.formats.files import write_file
from corruptions.formats.guards import FolderGuard, entries
from corruptions.formats.trees import Member

_COPY_NAME = re.compile(r"[0-9a-f]{32}\.(png|jpe?g|webp)")


def copies_folder(page: Path, inputs: Sequence[Path] = ()) -> FolderGuard:
    """A browser cannot look into an archive, so pictures that lie in one are copied to this folder."""
    return FolderGuard(
        page.with_name(f"{page.name}.files"),
        inputs,
        lambda folder: [name for name in entries(folder) if not _COPY_NAME.fullmatch(name)],
    )


def link_originals(members: Collection[Member], page: Path) -> dict[Member, list[str]]:
    """Each file's addresses for the page. Copies that only an earlier page needed are removed."""
    paths = {member: member.path for member in members if member.container == "folder"}
    packed, guard = [member for member in members if member not in paths], copies_folder(page)
    if packed or guard.path.exists():
        with guard.locked():
            for member in sorted(packed, key=lambda member: (member.path, member.position)):
                content = member.read()
                name = hashlib.sha256(content).hexdigest()[:32] + PurePath(member.name).suffix.lower()
                paths[member] = guard.path / name
                if not paths[member].exists():
                    write_file(paths[member], content)
            for name in set(entries(guard.path)) - {paths[member].name for member in packed}:
                (guard.path / name).unlink()
        if not any(guard.path.iterdir()):
            guard.path.rmdir()
    return {member: _addresses(path, page) for member, path in paths.items()}


def _addresses(path: Path, page: Path) -> list[str]:
    """A browser goes up from the path that it was given, which may be the real one or lead through a link."""
    real = [place.parent.resolve() / place.name for place in (path, page)]
    return list(dict.fromkeys([_address(path, page), _address(*real)]))


def _address(path: Path, page: Path) -> str:
    if path.absolute().drive != page.absolute().drive:
        return path.absolute().as_uri()
    return quote(os.fsencode(PurePath(os.path.relpath(path, page.parent)).as_posix()))
