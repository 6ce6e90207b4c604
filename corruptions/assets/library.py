"""The user's own assets, as a run is given them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from corruptions.core.arrays import U8, pixel_digest
from corruptions.core.errors import InputError
from corruptions.core.records import AssetUse
from corruptions.formats.images import IMAGE_SUFFIXES, read_photo
from corruptions.formats.scene_files import SceneFiles
from corruptions.formats.trees import Member, as_paths, list_tree, tidy_name


@dataclass(frozen=True)
class AssetLibrary:
    """The folders of your own `objects`, `textures` and `flares`, as the options of those names take them.

    It holds only paths, so it travels to workers.
    """

    objects: Sequence[Path] = ()
    textures: Sequence[Path] = ()
    flares: Sequence[Path] = ()
    # The source's scenes, given only to effects that cut things out of other scenes.
    scenes: dict[str, SceneFiles] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("objects", "textures", "flares"):  # A cluster's workers have another working folder.
            object.__setattr__(self, name, as_paths(getattr(self, name)))

    @property
    def folders(self) -> tuple[Path, ...]:
        """The folders of all three kinds."""
        return (*self.objects, *self.textures, *self.flares)

    def state(self) -> tuple[tuple[object, ...], ...]:
        """A value that changes whenever one of the files does."""
        return tuple(
            (kind, folder, file, (status := file.stat()).st_mtime_ns, status.st_size)
            for kind in ("objects", "textures", "flares")
            for folder in getattr(self, kind)
            for file in dict.fromkeys(member.path for member in list_tree(folder))
        )


class Pictures:
    """The photographs in some folders or archives, by relative name. Each is decoded when first needed."""

    def __init__(self, kind: str, option: str, folders: Iterable[Path]) -> None:
        self._kind, self._option = kind, option
        self._digests: dict[str, str] = {}
        found: defaultdict[str, dict[Member, Path]] = defaultdict(dict)
        for folder in folders:
            members = [m for m in list_tree(folder) if m.name.lower().endswith(IMAGE_SUFFIXES)]
            if not members:
                raise InputError(f"{option} {folder} holds no PNG, JPEG or WebP pictures")
            for member in members:
                found[member.name][member] = folder
        self._members: dict[str, Member] = {}
        for name, own in found.items():
            # Folders may repeat a name, as Flare7K's two do. Such pictures go by their folder's name too.
            differ = len(own) > 1 and len({member.read() for member in own}) > 1
            for member, folder in own.items():
                first = self._members.setdefault(
                    tidy_name(f"{folder.name}/{name}") if differ else name, member
                )
                if first != member and first.read() != member.read():
                    raise InputError(f"{first} and {member} differ but have the same name; rename one")
        self.names = tuple(sorted(self._members))

    def read(self, name: str) -> U8:
        """The picture as RGBA."""
        if name not in self._members:
            raise InputError(f"The {self._kind} {name!r} is needed; give its folder with {self._option}")
        return read_photo(self._members[name])

    def use(self, name: str) -> AssetUse:
        """The manifest's entry for this picture."""
        if name not in self._digests:
            self._digests[name] = pixel_digest(self.read(name))
        return AssetUse(kind=self._kind, name=name, digest=self._digests[name])
