"""Where a dataset says that its masks end."""

from collections import defaultdict
from dataclasses import dataclass

from corruptions.audit.inventory import FrameFiles, Inventory
from corruptions.core.errors import InputError
from corruptions.formats.images import read_mask
from corruptions.formats.manifest import Manifest

_OPACITY_KEYS = ("invalid_above_opacity", "mask_opacity")
_GLARE_KEY, _WHITE_GLARE = "invalid_above_linear", 1.3  # The flare's camera shows this much light as white.
# Below severity 1, objects fade in. Valid pixels may then lie under a faint object and its shadow at once.
_FADING_OPACITY = 0.8
_MASKS_TRIED = 20


@dataclass(frozen=True)
class Convention:
    """By default, a pixel is invalid if it is more than half hidden, or if glare alone turns it white."""

    least_opacity: float = 0.5  # These two differ only where a chain's effects do.
    most_opacity: float = 0.5
    glare_at_white: bool = True
    chained: bool = False  # The mask is known to unite several effects or objects.
    objects_only: bool = False  # The frame is known to have objects and no other effect.


def conventions_of(inventory: Inventory, opacity: float | None) -> list[Convention]:
    """Each frame's, from the manifest's recipe as far as it names thresholds; `opacity` overrides them."""
    manifest, subsets = inventory.manifest, defaultdict(list)
    for files in inventory.frames:
        subsets[files.subset].append(files)
    fading = {name: _may_be_fading(manifest, frames) for name, frames in subsets.items()}
    return [_convention(manifest, files, opacity, fading[files.subset]) for files in inventory.frames]


def _convention(
    manifest: Manifest | None, files: FrameFiles, opacity: float | None, fading: bool
) -> Convention:
    sections = []
    if manifest and isinstance(effects := manifest.recipe.get("effects"), dict):
        names = manifest.subsets[files.subset].effects
        sections = [effects[name] for name in names if isinstance(effects.get(name), dict)]
    stated = [s[key] for s in sections for key in _OPACITY_KEYS if isinstance(s.get(key), int | float)]
    opacities = (stated or [0.5]) if opacity is None else [opacity]
    return Convention(
        least_opacity=min(opacities),
        most_opacity=max(*opacities, _FADING_OPACITY if fading else 0),
        glare_at_white=all(section.get(_GLARE_KEY, _WHITE_GLARE) == _WHITE_GLARE for section in sections),
        chained="layers" in files.members,
        objects_only=files.objects_only,
    )


def _may_be_fading(manifest: Manifest | None, frames: list[FrameFiles]) -> bool:
    """Whether a subset may have objects too faint for a mask, as one whose masks are all empty may."""
    if frames[0].kind != "object":
        return False
    if manifest:
        return 0 < manifest.severity < 1
    return not any(files.objects_only and _has_mask(files) for files in frames[:_MASKS_TRIED])


def _has_mask(files: FrameFiles) -> bool:
    try:
        return "mask" in files.members and bool(read_mask(files.members["mask"]).any())
    except InputError:  # The frame's own audit reports it.
        return False
