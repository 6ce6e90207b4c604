"""Road and sidewalk become water, sand, snow, plants, stones or a user's picture."""

from corruptions.effects.world.ground.effect import Ground

EFFECT = Ground
