"""Where a dataset says that its masks end."""

from dataclasses import dataclass

from corruptions.audit.inventory import FrameFiles
from corruptions.formats.manifest import Manifest

_OPACITY_KEYS = ("invalid_above_opacity", "mask_opacity")
_GLARE_KEY, _WHITE_GLARE = "invalid_above_linear", 1.3  # The flare's camera shows this much light as white.
# Below severity 1, objects fade in. Valid pixels may then lie under a faint object and its shadow at once.
_FADING_OPACITY = 0.8


@dataclass(frozen=True)
class Convention:
    """By default, a pixel is invalid if it is more than half hidden, or if glare alone turns it white."""

    least_opacity: float = 0.5  # These two differ only where a chain's effects do.
    most_opacity: float = 0.5
    glare_at_white: bool = True
    chained: bool = False  # The mask is known to unite several effects or objects.
    objects_only: bool = False  # The frame is known to have objects and no other effect.


def stated_convention(manifest: Manifest | None, files: FrameFiles, opacity: float | None) -> Convention:
    """The thresholds in the manifest's recipe, as far as it names any; `opacity` overrides them."""
    sections = []
    if manifest and isinstance(effects := manifest.recipe.get("effects"), dict):
        names = manifest.subsets[files.subset].effects
        sections = [effects[name] for name in names if isinstance(effects.get(name), dict)]
    stated = [s[key] for s in sections for key in _OPACITY_KEYS if isinstance(s.get(key), int | float)]
    opacities = (stated or [0.5]) if opacity is None else [opacity]
    if manifest and 0 < manifest.severity < 1 and files.kind == "object":
        opacities.append(max(*opacities, _FADING_OPACITY))
    at_white = all(section.get(_GLARE_KEY, _WHITE_GLARE) == _WHITE_GLARE for section in sections)
    return Convention(min(opacities), max(opacities), at_white, "layers" in files.members, files.objects_only)
