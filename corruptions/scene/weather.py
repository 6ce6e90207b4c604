"""What the effects so far have made of a street's weather."""

import math
from dataclasses import dataclass, field

from corruptions.core.arrays import F32, U8, Mask

AT_VISIBILITY = 2.995732273553991  # The optical depth that leaves 5%.


@dataclass(frozen=True, kw_only=True)
class Weather:
    """The defaults are the photograph's own, which is taken to be a dry, clear day."""

    overcast_share: float = 0.0  # How far the sun has been taken out.
    daylight_share: float = 1.0  # The sky's light in the picture, over what it was. Night lowers it.
    wet_share: float = 0.0  # How wet the paving is.
    visibility_m: float = math.inf  # Where 5% of a thing's own light is left.
    # Once fog or snow has veiled the street: the share of each pixel's own light that is left.
    transmission: F32 | None = field(default=None, compare=False, repr=False)
    # Likewise, the air's own light in each row, as (rows, 3).
    air_light: F32 | None = field(default=None, compare=False, repr=False)
    # Where a flood or a sea lies. It mirrors the day, until an effect changes the light.
    open_water: Mask | None = field(default=None, compare=False, repr=False)
    # Once trees have shed their leaves, for the upper rows: from 1 to 255, how much sky shows through a
    # pixel that was leaf or sky, and which holds only the wood's light until air is painted. Elsewhere 0.
    gaps_in_crowns: U8 | None = field(default=None, compare=False, repr=False)
