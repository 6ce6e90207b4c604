"""The light of a street, and the light that one thing stands in. Levels are linear, with 1.0 at white."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from corruptions.core import exact
from corruptions.core.arrays import F32
from corruptions.core.colour import Tint

# Under cloud, the brightest part of the sky acts as a weak, wide sun. Shade keeps a little of that.
CLOUD_SHARE, CLOUD_SOFTNESS, SUN_SOFTNESS = 0.25, 0.5, 0.012


@dataclass(frozen=True, kw_only=True)
class Light:
    """A sun, which may be a bright patch of cloud, under an even sky.

    A white, level, unshadowed surface shows as 1.0: `sun_share` of that is the sun's and the rest the sky's.
    """

    towards_sun: tuple[float, float, float]  # A unit vector: x right, y up, z away from the camera.
    sun_share: float
    softness: float  # The tangent of the sun's angular radius: about 0.02 when clear, 0.5 when overcast.
    # The colour of shade over that of open ground, if it was measured. Otherwise a clear sky is assumed.
    sky_tint: Tint | None = None
    # Where the street's own shadows fall on the thing: the gain on the sun at arrays of the ground's (x, z).
    dapples: Callable[[Any, Any], F32] | None = None

    @property
    def tints(self) -> tuple[Tint, Tint]:
        """The colours of the sun and of the sky. A clear sky is blue, and the two still add up to white."""
        clear, rest = max(self.sun_share - 0.3, 0.0), 1 - self.sun_share
        red, blue = -0.25 * clear, 0.32 * clear
        if self.sky_tint:
            red, blue = self.sky_tint[0] - 1, self.sky_tint[2] - 1
        odds = rest / max(self.sun_share, 0.3)
        return (1 - odds * red, 1.0, 1 - odds * blue), (1 + red, 1.0, 1 + blue)

    def raised_to(self, elevation_deg: float, sunny: float) -> "Light":
        """With the sun at another height. Cloud is brightest overhead, so there it stands higher still."""
        x, _, z = self.towards_sun
        elevation = math.radians(elevation_deg + (1 - sunny) * 0.5 * (90 - elevation_deg))
        level = float(exact.cos(elevation)) / max(math.sqrt(x * x + z * z), 1e-9)
        return replace(self, towards_sun=(x * level, float(exact.sin(elevation)), z * level))

    def sun_at(self, x_m: Any, y_m: Any, z_m: Any) -> Any:
        """The gain on the sun at points in the air: that of the ground where their rays would end."""
        if self.dapples is None:
            return np.float32(1)
        x, y, z = self.towards_sun
        return self.dapples(x_m - y_m * (x / y), z_m - y_m * (z / y))


@dataclass(frozen=True, kw_only=True, eq=False)
class SceneLight:
    """A scene's light, as `scene.daylight` estimates it from the picture."""

    sunny: float  # 0 under cloud, and 1 where shadows are hard.
    sun: Light  # On open ground.
    sky: Tint  # The sky as the picture shows it, which is often clipped.
    tint: Tint  # The colour of grey ground in this light and this camera, with green at 1.
    lit_road: float  # The luminance of open asphalt, above black.
    highlight: float  # That of the brightest walls and cars.
    shadow: Tint  # The share of each channel that is left where the sun is hidden.
    black: Tint  # The sensor's, above which the other levels are counted.
    # Two maps of the whole frame, about 256 rows tall. Where no ground shows, they continue the ground below.
    ground_light: F32  # The ground's luminance over `lit_road`, without paint, rails and cracks.
    shade: F32  # From 0 to 1: how much of the sun the scene's own shadows take. It is 0 under cloud.

    @property
    def shaded_road(self) -> float:
        """The luminance of asphalt out of the sun."""
        return self.lit_road * self.shadow[1]
