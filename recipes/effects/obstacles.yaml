# The classes that frames go round-robin over, joined by your own of their size from --objects while all 12 are listed.
classes: [bag, ball, bucket, canister, carton, crate, exhaust, pallet, plank, rock, suitcase, tyre]
# For cut-outs whose bank states no height: by class, the range of heights and the greatest length, as in objects.
sizes: {}
# How many pieces a frame has: a number, or [fewest, most]. It has fewer where there is no room.
objects_per_frame: [1, 3]
# The real height, as a number or [lowest, tallest], to which any piece is scaled. With null, it is 0.1 to 0.6 m.
height_m: null
# Keeps the pieces on the road straight ahead, where the car would hit them.
own_lane: false
# Each piece's distances are those of the levels times one factor from this range.
distance_factor: [0.85, 1.15]
# A piece needs free road to this share of its farthest distance. Where the road ends sooner than that distance,
# the levels close up. With 1 they never do, and fewer scenes can be used.
reach_share: 0.8
# The sun's height, which one frame does not tell. Its bearing and hardness are read from the scene.
sun_elevation_deg: [34, 50]
# 1 gives contact and cast shadows in full, and 0 none.
shadow_strength: 1
# How much of the scene's colour cast an object takes on.
colour_cast_share: 1
# Brightens or darkens objects against the exposure that is read from the road at their feet.
exposure_stops: 0
# A pixel is the object's where the object covers more than this share of it. Shadows never are.
mask_opacity: 0.5
# Each key has one value for each severity from 0 to 5.
levels:
  # The distance from the camera. At 30 m the pieces are as tall in pixels as real obstacles are at the median.
  distance_m: [10, 10, 18, 30, 50, 80]
  # How far the object's colour and contrast give way to those of the road, as under a coat of dust.
  road_likeness: 0
  # The object and its shadows fade in below level 1.
  opacity: [0, 1, 1, 1, 1, 1]
