# Lying and falling snow under a grey sky.

# Values for severities 0 to 5.
levels:
  # The distance at which 5% of a thing's light gets through the falling snow.
  visibility_m: [6000, 3000, 1500, 700, 250, 90]
  # The depth of the snow on sidewalks and verges. 12 mm just hide paving. Crowns and roofs bear more with it.
  lying_mm: [0, 7, 16, 35, 70, 140]
  # The depth of the slush on the road, where no wheel has pressed it. 20 mm just hide the asphalt.
  slush_mm: [0, 5, 11, 22, 45, 100]
  # How many flakes of `flake_mm` a cubic metre holds. Smaller ones show only as the veil.
  flakes_count: [0, 3, 8, 18, 60, 170]
  # How far the weather has set in: the grey sky, the veil, the wet road and the bare trees.
  onset_share: [0, 1, 1, 1, 1, 1]
# The air's light at the horizon, as a share of the scene's sky's. Open snow is nearly as bright.
light_share: [0.41, 0.52]
# The diameters of the flakes that show one by one. Most are small.
flake_mm: [2.5, 8]
# The car's speed, which draws flakes out from the point ahead.
speed_m_per_s: [2, 11]
# The wind across the road, to the right.
wind_m_per_s: [-1.5, 1.5]
# How long the camera's shutter is open.
exposure_ms: 3
# Whether trees in leaf become bare. Hedges, and trees with no sky near them, never do.
bare_trees: true
# How much of their green the other plants lose.
leaf_colour_loss_share: 0.85
# How brightly the lamps of moving vehicles and traffic lights shine. At 0 they are off.
lamp_factor: 0.7
# A pixel is invalid where less than this share of the scene's light gets through the veil, unless it is sky.
invalid_below_transmission: 0.05
# Or where near flakes hide more than this share of it.
invalid_above_flake_opacity: 0.5
# The paving where no snow lies.
wet_road:
  # How much of its own light the ground loses.
  darkening_share: 0.35
  # The reflection's strength, relative to that of still water.
  reflection_share: 0.45
  # Roughly the share of the ground where water stands and mirrors more sharply.
  puddle_share: 0.25
  # How far ripples smear a reflection up and down.
  smear_px: 60
# The light of a snowy day.
overcast:
  # How much of the scene's colour cast is removed.
  white_balance_share: 1
  # How much colour pale surfaces lose, such as asphalt and stone. Signs and leaves keep theirs.
  pale_colour_loss_share: 0.05
  # How much colour the highlights lose.
  highlight_colour_loss_share: 0.3
  # How much sunlit surfaces dim.
  highlight_loss_share: 0.1
  # How far the hard shadows of a sunny scene fade from its road and sidewalk.
  shadow_loss_share: 1
  # A dull scene is brightened, by up to three quarters of a stop, until a quarter of it exceeds this light.
  upper_quartile_linear: 0.15
  # The light added to black. White is 1.
  black_level_linear: 0
