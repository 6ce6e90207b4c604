"""Unknown objects, composited into the street.

`placement` finds a free line on the ground, `exposure` reads the light there, `mattes` and `silhouettes`
turn a photograph into a sprite, `compose` lays sprites on the film, and `insertion` runs them.
"""

from corruptions.effects.world.objects.settings import Settings
from corruptions.effects.world.objects.spots import Spot, plan_spot
from corruptions.effects.world.objects.unknown import Objects

EFFECT = Objects

__all__ = ["EFFECT", "Objects", "Settings", "Spot", "plan_spot"]
