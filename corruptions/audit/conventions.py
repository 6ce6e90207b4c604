"""Where a dataset says that its masks end."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache

from corruptions.assets.library import AssetLibrary
from corruptions.audit.inventory import Inventory
from corruptions.core.errors import InputError
from corruptions.core.records import MaskRule
from corruptions.effects.common import CORRUPTIONS
from corruptions.effects.registry import built_in_effects, effect_class
from corruptions.formats.frame_files import FrameFiles
from corruptions.formats.images import read_mask
from corruptions.generation.recipe import load_recipe

Rules = Mapping[str, MaskRule | None]  # By effect. None for one that does not say where its mask ends.

_USUAL_OPACITY = 0.5
# Valid pixels may lie under a faint object and its shadow at once, and then count as this hidden.
_FADING_OPACITY = 0.8
_THICK_BELOW = 0.2  # A veil whose mask ends at less than this transmission is judged by its own light.
_MASKS_TRIED = 20
# What any effect may do to contrast, by its shadows, grade and exposure, if it does not say.
_UNSTATED_CONTRAST = (0.1, 1.5)


@dataclass(frozen=True)
class Veil:
    """Shares of the scene's contrast, in a frame that has no clear part to read its exposure from."""

    least_valid: float
    most_invalid: float
    at_edge: float  # Of the mask, where the effects do nothing else to contrast.
    thickest: float  # The least transmission at which any effect's mask ends.
    alone: bool  # No other effect, and no compression, adds to what it does.

    @property
    def thick(self) -> bool:
        return self.thickest < _THICK_BELOW

    @property
    def gains(self) -> tuple[float, float]:
        """The least and the most that the scene's contrast is multiplied by, apart from the opacity."""
        return self.least_valid / self.at_edge, self.most_invalid / self.at_edge

    def resampled(self) -> "Veil":
        """For a frame that was compressed or resized, which blurs or sharpens it."""
        return replace(
            self, least_valid=self.least_valid / 5, most_invalid=self.most_invalid * 1.6, alone=False
        )


@dataclass(frozen=True)
class Convention:
    """By default, a pixel is invalid if it is more than half hidden, or if glare alone turns it white."""

    least_opacity: float = _USUAL_OPACITY  # These two differ only where a chain's effects do.
    most_opacity: float = _USUAL_OPACITY
    veil: Veil | None = None
    glare_at_white: bool = True
    below_signal_to_noise: float | None = None  # The scene was lit anew, and is invalid below this.
    flakes_above_opacity: float | None = None
    chained: bool = False  # The mask is known to unite several effects or objects.
    objects_only: bool = False  # The frame is known to have objects and no other effect.
    spared_classes: tuple[int, ...] = ()  # Train ids that stay valid however hidden they are.
    covered_classes: tuple[int, ...] = ()  # Train ids on which something valid may lie.
    empty: bool = False  # No effect of the frame has a mask.
    degraded: bool = False  # An effect without a mask may have done anything to the pixels.
    unruled: tuple[str, ...] = ()  # Effects that do not say where their masks end.

    @property
    def gain_unknown(self) -> bool:
        """Whether it is a chain that leaves no telling how much detail an untouched pixel has."""
        return self.chained and bool(self.veil or self.below_signal_to_noise or self.degraded)


def conventions_of(inventory: Inventory, opacity: float | None) -> list[Convention]:
    """Each frame's, from the rules that the manifest records. `opacity` overrides them, or stands in."""
    manifest, subsets = inventory.manifest, defaultdict(list)
    for files in inventory.frames:
        subsets[files.subset.name].append(files)
    if manifest:
        rules: dict[str, Rules] = {
            name: {effect: manifest.mask_rule(effect) for effect in manifest.subsets[name].effects}
            for name in subsets
        }
        faint = dict.fromkeys(subsets, 0 < manifest.severity < 1)
    else:
        rules = _rules_by_name(subsets)
        faint = {name: _without_masks(frames) for name, frames in subsets.items()}
    return [
        _convention(rules[files.subset.name], files, opacity, faint[files.subset.name])
        for files in inventory.frames
    ]


def _rules_by_name(subsets: Collection[str]) -> dict[str, Rules]:
    """An export has no manifest, but its subsets may be named after their effects.

    The common corruptions have a `fog` and a `snow` too. They are known by the company of the others.
    """
    effects = built_in_effects()
    common = {name for name in subsets if name in CORRUPTIONS}
    if not common - effects.keys():
        common = set()
    named = {name: {name: _default_rule(name)} for name in subsets if name in effects}
    return {name: {name: MaskRule(empty=True)} if name in common else named.get(name, {}) for name in subsets}


@cache
def _default_rule(effect: str) -> MaskRule | None:
    return effect_class(effect)(load_recipe(effect).effects[effect], AssetLibrary()).mask_rule()


def _convention(found: Rules, files: FrameFiles, opacity: float | None, faint: bool) -> Convention:
    rules = [rule for rule in found.values() if rule]
    stated = [rule.above_opacity for rule in rules if rule.above_opacity is not None]
    opacities = (stated or [_USUAL_OPACITY]) if opacity is None else [opacity]
    veil, image = _veil([rule or MaskRule() for rule in found.values()], opacity), files.members.get("image")
    faint = files.kind == "object" and (faint or (files.row is not None and files.row.invalid_share == 0))
    return Convention(
        least_opacity=min(opacities),
        most_opacity=max(*opacities, _FADING_OPACITY if faint else 0),
        veil=veil.resampled() if veil and image and not image.name.lower().endswith(".png") else veil,
        glare_at_white=all(rule.glare_at_white for rule in rules),
        below_signal_to_noise=next(filter(None, (rule.below_signal_to_noise for rule in rules)), None),
        flakes_above_opacity=next(filter(None, (rule.flakes_above_opacity for rule in rules)), None),
        chained="layers" in files.members or len(found) > 1,
        objects_only=_objects_only(files),
        spared_classes=tuple(train_id for rule in rules for train_id in rule.spared_classes),
        covered_classes=tuple(train_id for rule in rules for train_id in rule.covered_classes),
        empty=bool(found) and all(rule and rule.empty for rule in found.values()),
        degraded=any(rule.empty for rule in rules),
        unruled=tuple(name for name, rule in found.items() if rule is None and opacity is None),
    )


def _veil(rules: list[MaskRule], opacity: float | None) -> Veil | None:
    """A valid pixel is on the clear side of every effect's edge, and an invalid one beyond any of them."""
    if not any(rule.contrast_factor for rule in rules):
        return None
    limits = (rule.above_opacity if opacity is None else opacity for rule in rules)
    edges = [max(1 - (_USUAL_OPACITY if limit is None else limit), 1e-3) for limit in limits]
    least, most = zip(*(rule.contrast_factor or _UNSTATED_CONTRAST for rule in rules), strict=True)
    return Veil(
        least_valid=math.prod(edges) * math.prod(least),
        most_invalid=max(edges) * math.prod(most),
        at_edge=max(edges),
        thickest=min(edges),
        alone=len(rules) == 1,
    )


def _objects_only(files: FrameFiles) -> bool:
    named = not files.row and files.kind == "object" and files.subset.name in built_in_effects()
    return files.objects_only or named


def _without_masks(frames: list[FrameFiles]) -> bool:
    """Whether a subset may have objects too faint for a mask, as one whose masks are all empty may."""
    return not any(_objects_only(files) and _has_mask(files) for files in frames[:_MASKS_TRIED])


def _has_mask(files: FrameFiles) -> bool:
    try:
        return "mask" in files.members and bool(read_mask(files.members["mask"]).any())
    except InputError:  # The frame's own audit reports it.
        return False
