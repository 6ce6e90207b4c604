"""An object as the camera sees it, ready to be composited."""

from dataclasses import dataclass

from corruptions.core.arrays import F32


@dataclass(frozen=True, kw_only=True, eq=False)
class Sprite:
    """Layers of one size, on a patch of the frame that holds the object and its shadows.

    The patch lies within the frame, and is empty if nothing shows.
    """

    left: int
    top: int
    colour: F32  # Linear RGB under the neutral `Light`, multiplied by alpha.
    alpha: F32
    sun_hidden: F32  # For the ground at each pixel: the share of the sun that the object hides, 0 to 1.
    sky_hidden: F32  # Likewise for the sky: the contact shadow.
    blur_px: float = 0.0  # How much of the lens's blur the colour and alpha already have, as a sigma.
    dusted: bool = False  # Its markings are under dust already, so that its contrast is all light and shade.
    # It was painted into this very scene, so it has the scene's light and has been through its camera.
    is_recorded: bool = False
