# The built-in kinds that frames take in turn. Pictures given with --textures take their place.
# There is also flood, which is muddier and smoother than any official fill.
kinds: [lagoon, grass, sand, rapeseed, forest-floor, snow, meadow, sea, pebbles]
# A scene with less road and sidewalk than this share of its pixels yields to the next.
min_ground_share: 0.02
# How wide the patches are, near the camera, while only part of the ground is covered.
patch_size_m: 2.2
# How high terrain stands above the road, from place to place. New ground that is deeper spreads over it.
terrain_height_m: [0.1, 0.25]
# How --textures are laid: "flat" over the frame, as in the official set, or "projected" onto the ground.
texture_mapping: flat
# How much ground the width of a projected picture spans.
texture_width_m: 2.5
levels:
  # The share of road and sidewalk pixels that is replaced; approximate below 1.
  cover_share: [0, 0.3, 0.62, 1, 1, 1]
  # How high the new ground stands above the road. It hides the wheels, feet and walls that it reaches.
  depth_m: [0, 0.04, 0.05, 0.07, 0.28, 0.55]
  # How much the scene's own daylight and shadows dim the new ground. The official fills take none.
  shading_share: [0.95, 0.95, 0.9, 0.85, 0.85, 0.85]
  # How much of the scene's colour cast it takes on. The official fills take none.
  colour_cast_share: [0.8, 0.8, 0.65, 0.5, 0.5, 0.5]
  # How much of the camera's blur and sharpening it takes on. The official fills take none.
  blur_share: [1, 1, 0.75, 0.4, 0.4, 0.4]
  # Multiplies the new ground's saturation.
  saturation_gain: [0.85, 0.85, 0.92, 1, 1, 1]
  # Brightens the new ground. Low levels are dimmer, nearer to the exposure of a Cityscapes frame.
  exposure_stops: [-0.1, -0.1, 0, 0.15, 0.15, 0.15]
