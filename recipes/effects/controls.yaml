# The known classes that are cut out of other scenes: any Cityscapes class that has instances.
classes: [car, person]
# An instance is used only if the height that its own scene implies is near this range, and its length within this.
sizes:
  car: {height_m: [1.35, 1.9], length_m: 5}
  person: {height_m: [1.5, 1.95], length_m: 1.2}
# From here on, keep the values equal to those of `objects`, or the control is not one.
# How many objects a frame has: a number, or [fewest, most]. It has fewer where there is no room.
objects_per_frame: 1
# The height at level 3, in pixels of a frame 1024 tall, where the real height and the picture's size allow.
height_px: [205, 435]
# The distance at level 3, as a number or [nearest, farthest]. With null, height_px decides it.
distance_m: null
# The real height, as a number or [lowest, tallest], to which any object is scaled. With null, each has its own.
height_m: null
# Keeps objects on the road straight ahead, where the car would hit them.
own_lane: false
# Pins the first object's feet at level 3 to [across, down], in shares of the frame. With null, a place is found.
foot_share: null
# A picture is never enlarged more than this. A small one stands farther away instead.
max_enlargement: 2
# How often a place behind the edge of a vehicle, person or pole is preferred, if the scene has one.
partly_hidden_chance: 0.15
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
  # The distance from the camera over that at level 3. Levels close up where the free line is shorter.
  # Harder levels are nearer, since models take a large object for something that they know.
  distance_ratio: [2.2, 2.2, 1.5, 1, 0.85, 0.7]
  # How far the object's colour and contrast give way to those of the road, as under a coat of dust.
  road_likeness: [0, 0, 0, 0, 0.5, 0.85]
  # The object and its shadows fade in below level 1.
  opacity: [0, 1, 1, 1, 1, 1]
