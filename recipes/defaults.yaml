# Every recipe starts from this file and from those in effects/, and states only what differs.

# The version of the recipe format.
format_version: 1
# Another seed draws other scenes, drops, lights, objects and ground.
seed: 0
# From 0 (the clean frame) to the last level, which is 5 in shipped recipes. Level 3 has the official look.
severity: 3
# What is read beside the image and its label map: any of camera, disparity and instances.
# Fog, snow and night also read instances wherever a scene has them.
extra_inputs: []
# The camera, unless extra_inputs names the scene's own, or --layout another. It scales with the image.
camera:
  # Width of the image whose pixels the keys below count.
  width_px: 2048
  # Height of that image.
  height_px: 1024
  # Focal length across.
  fx_px: 2262.52
  # Focal length down.
  fy_px: 2265.3
  # Column of the optical centre.
  u0_px: 1096.98
  # Row of the optical centre.
  v0_px: 513.137
  # Row of the horizon. It gives way where the road and its users, or else the lines of the street, show another.
  horizon_row_px: 427
  # Height of the lens above the road.
  height_m: 1.22
  # Whether images of other proportions are squeezed copies of the whole view, and not crops.
  squeezed: false
# The sets of frames to make, by name. Set an inherited one to null to drop it.
subsets: {}
