"""A frame set against its clean scene."""

from dataclasses import dataclass, replace
from functools import cached_property

from corruptions.audit.airlight import Airlight, fit_airlight
from corruptions.audit.conventions import Convention
from corruptions.audit.darkness import Darkness, measure_darkness
from corruptions.audit.detail import Detail, measure_detail, measure_pasted
from corruptions.audit.glare import Glare, find_glare, white_pixels
from corruptions.audit.outlines import Sides, sides_of_layers, sides_of_solids
from corruptions.audit.patches import PATCH_PX, Patches, PatchFit, reduction
from corruptions.audit.reference import Reference, luminance
from corruptions.audit.regions import resized
from corruptions.audit.scenes import Signature, signature
from corruptions.audit.visibility import Visibility, fit_visibility
from corruptions.core.arrays import F32, U8, Mask
from corruptions.core.classes import BUILDING, FENCE, WALL
from corruptions.imaging.filters import resize_nearest

_LEAST_GAIN = 0.02
_MOSTLY_BARE = {BUILDING, WALL, FENCE}
_FEWEST_PATCHES_ACROSS = 4


@dataclass(frozen=True)
class Evidence:
    """What a frame and its scene say, whatever the mask and labels claim. It is measured on demand."""

    image: U8
    scene: Reference  # At the frame's size.
    convention: Convention

    @cached_property
    def light(self) -> F32:
        return luminance(self.image)

    @cached_property
    def signature(self) -> Signature:
        return signature(self.image)

    @cached_property
    def detail(self) -> Detail | None:
        if (veil := self.convention.veil) is None:
            return measure_pasted(self.image, self.scene) or measure_detail(
                self.image, self.light, self.scene
            )
        # Under a veil, detail is weighed as if the mask's edge left half of it, as it does elsewhere.
        gain = min(max(2 * veil.at_edge, _LEAST_GAIN), 1)
        step = reduction(self.light.shape) if veil.thick and veil.alone else None
        return measure_detail(self.image, self.light, self.scene, veil=gain, step=step)

    @cached_property
    def white(self) -> Mask | None:
        """The frame's white pixels, if they may be glare.

        Glare leaves no part of a frame as it was, so a white patch in such a frame is a white thing. So is
        one in a frame that has only objects, or only a veil.
        """
        detail, veil = self.detail, self.convention.veil
        if detail is None or detail.pasted_into or self.convention.objects_only or (veil and veil.alone):
            return None
        return white_pixels(self.image, lossy=detail.step > 2)

    @cached_property
    def glare(self) -> Glare | None:
        if self.white is None or self.detail is None:
            return None
        exposure = 1 if self.convention.veil else self.detail.gain
        return find_glare(self.image, self.light, self.white, self.scene, exposure)

    @cached_property
    def _patches(self) -> PatchFit | None:
        """The regressions by which a thick veil is judged."""
        veil, clean = self.convention.veil, self.scene.at(reduction(self.light.shape))
        if not (veil and veil.thick) or min(clean.light.shape) < _FEWEST_PATCHES_ACROSS * PATCH_PX:
            return None
        return Patches(resized(self.light, clean.light.shape), clean.light).fit()

    @cached_property
    def airlight(self) -> Airlight | None:
        if not ((veil := self.convention.veil) and veil.alone and self._patches):
            return None
        return fit_airlight(self.image, self.light, self._patches, self.scene, veil.gains)

    @cached_property
    def visibility(self) -> Visibility | None:
        if not ((veil := self.convention.veil) and self._patches):
            return None
        return fit_visibility(self.light, self._patches, self.scene, veil.thickest, self.snowy)

    @cached_property
    def snowy(self) -> Mask:
        """Where lying snow may take the scene's detail, or add to it."""
        return self.scene.of_classes(set(self.convention.covered_classes) - _MOSTLY_BARE)

    @cached_property
    def plain_detail(self) -> Detail | None:
        """With no gain fitted or assumed, and coarse enough to outlast noise and blur."""
        return measure_detail(self.image, self.light, self.scene, veil=1, step=reduction(self.light.shape))

    @cached_property
    def darkness(self) -> Darkness | None:
        return measure_darkness(self.light, self.scene)

    @cached_property
    def sides(self) -> Sides:
        detail, convention = self.detail, self.convention
        assert detail is not None
        if detail.pasted_into:
            return sides_of_solids(detail, self.image, self.scene.image)
        edge = 1 - (convention.least_opacity + convention.most_opacity) / 2
        if veil := convention.veil:
            edge = min(veil.at_edge, (veil.least_valid + veil.most_invalid) / 2) / detail.gain
        shadows = convention.chained or convention.objects_only
        return sides_of_layers(detail, self.scene.labels.shape, edge, shadows=shadows)


def gather_evidence(image: U8, scene: Reference, convention: Convention) -> Evidence:
    """Set a frame against its scene, which is resized to fit it."""
    shape = (image.shape[0], image.shape[1])
    if scene.labels.shape != shape:
        scene = Reference(resized(scene.image, shape), resize_nearest(scene.labels, shape), scene.street)
        convention = replace(convention, veil=convention.veil and convention.veil.resampled())
    return Evidence(image, scene, convention)
