# Fog under an overcast sky.

# Values for severities 0 to 5.
levels:
  # The distance at which 5% of a thing's light gets through.
  visibility_m: [1000, 500, 250, 130, 70, 35]
  # How far the fog has set in. Below 1 it is thinner than its visibility says, and the old sky shows.
  onset_share: [0, 1, 1, 1, 1, 1]
  # How much of the `overcast` grade applies.
  overcast_share: [0, 0.85, 1, 1, 1, 1]
# The fog is thinner within about this distance of the camera, where the street warms and shades it.
thinning_m: 50
# How much the fog's density varies across the frame, at most.
patchiness_share: 0.1
# The fog's light at the horizon, as a share of the scene's sky's. It is brighter higher up, and in dull scenes.
light_share: [0.3, 0.39]
# How much of the colour of the scene's sky the fog takes. The rest is grey.
sky_colour_share: 0.08
# How much of their green and of their sunlight plants lose.
leaf_colour_loss_share: 0.55
# How brightly the lamps of moving vehicles and traffic lights shine. At 0 they are off.
lamp_factor: 1
# A pixel is invalid where less than this share of the scene's light gets through, unless it is sky.
invalid_below_transmission: 0.05
# The light of a foggy day.
overcast:
  # How much of the scene's colour cast is removed.
  white_balance_share: 1
  # How much colour pale surfaces lose, such as asphalt and stone. Signs and leaves keep theirs.
  pale_colour_loss_share: 0.05
  # How much colour the highlights lose.
  highlight_colour_loss_share: 0.55
  # How much sunlit surfaces dim.
  highlight_loss_share: 0.2
  # How far the hard shadows of a sunny scene fade from its road and sidewalk.
  shadow_loss_share: 1
  # A dull scene is brightened, by up to three quarters of a stop, until a quarter of it exceeds this light.
  upper_quartile_linear: 0.15
  # The light added to black. White is 1.
  black_level_linear: 0
