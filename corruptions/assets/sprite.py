"""An object as the camera sees it, ready to be composited, and the light that it stands in."""

from dataclasses import dataclass

from corruptions.core.arrays import F32

Tint = tuple[float, float, float]


@dataclass(frozen=True, kw_only=True)
class Light:
    """A sun, which may be a bright patch of cloud, under an even sky.

    A white, level, unshadowed surface shows as 1.0: `sun_share` of that is the sun's and the rest the sky's.
    """

    towards_sun: tuple[float, float, float]  # A unit vector: x right, y up, z away from the camera.
    sun_share: float
    softness: float  # The tangent of the sun's angular radius: about 0.02 when clear, 0.5 when overcast.

    @property
    def tints(self) -> tuple[Tint, Tint]:
        """The colours of the sun and of the sky. A clear sky is blue, and the two still add up to white."""
        clear, rest = max(self.sun_share - 0.3, 0.0), 1 - self.sun_share
        red, blue = -0.25 * clear, 0.32 * clear
        odds = rest / max(self.sun_share, 0.3)
        return (1 - odds * red, 1.0, 1 - odds * blue), (1 + red, 1.0, 1 + blue)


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
