# The classes that frames go round-robin over, joined by any of your own from --objects while all 26 are listed.
classes:
  [armchair, baby, bathtub, bench, billboard, box, cheetah, chimpanzee, elephant, flamingo, giraffe,
   gorilla, hippopotamus, kangaroo, koala, lion, panda, penguin, plant, polar bear, sofa, table, tiger,
   toilet, vase, zebra]
# For cut-outs whose bank states no height: the range of real heights, and the greatest length. A picture
# that would be longer is made lower, as an animal lying down is. Built-in models have sizes of their own.
sizes:
  armchair: {height_m: [0.8, 1.05], length_m: 1.1}
  baby: {height_m: [0.5, 0.75], length_m: 0.75}
  bathtub: {height_m: [0.55, 0.75], length_m: 1.8}
  bench: {height_m: [0.75, 0.95], length_m: 2.0}
  billboard: {height_m: [1.8, 2.6], length_m: 3.2}
  box: {height_m: [0.45, 0.8], length_m: 1.1}
  cheetah: {height_m: [0.9, 1.1], length_m: 2.0}
  chimpanzee: {height_m: [0.9, 1.25], length_m: 1.3}
  elephant: {height_m: [2.5, 3.1], length_m: 4.4}
  flamingo: {height_m: [1.1, 1.4], length_m: 1.0}
  giraffe: {height_m: [3.8, 4.8], length_m: 3.8}
  gorilla: {height_m: [1.2, 1.5], length_m: 1.5}
  hippopotamus: {height_m: [1.35, 1.6], length_m: 3.7}
  kangaroo: {height_m: [1.1, 1.5], length_m: 1.7}
  koala: {height_m: [0.6, 0.75], length_m: 0.65}
  lion: {height_m: [1.1, 1.3], length_m: 2.3}
  panda: {height_m: [0.75, 1.0], length_m: 1.6}
  penguin: {height_m: [0.65, 1.0], length_m: 0.6}
  plant: {height_m: [0.8, 1.3], length_m: 1.3}
  polar bear: {height_m: [1.2, 1.5], length_m: 2.4}
  sofa: {height_m: [0.8, 0.95], length_m: 2.3}
  table: {height_m: [0.7, 0.8], length_m: 1.8}
  tiger: {height_m: [0.95, 1.1], length_m: 2.3}
  toilet: {height_m: [0.72, 0.85], length_m: 0.8}
  vase: {height_m: [0.6, 0.9], length_m: 0.6}
  zebra: {height_m: [1.5, 1.8], length_m: 2.4}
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
