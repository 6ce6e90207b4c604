# Defocused drops on the glass before the lens. The focal length is the camera's. Ranges are drawn once per frame.

# Values for severities 0 to 5.
levels:
  # The share of the glass under water. Drops land one after another until it is reached.
  cover_share: [0, 0.05, 0.11, 0.2, 0.31, 0.44]
  # The share of light that a film of water and fine spray scatter between the drops, on average.
  haze_share: [0, 0.035, 0.075, 0.115, 0.155, 0.19]
# From the lens to the glass. Near glass gives broad smudges, and far glass hundreds of beads.
glass_distance_mm: [28, 180]
# The width of the lens's opening: its focal length over its f-number. Narrower drops are translucent.
aperture_mm: [1, 2]
# The radius of the middle drop, not counting the smaller splashes between the drops.
median_radius_mm: [0.6, 2.3]
# The deviation of the logarithm of the radii. At 0 all drops have one size.
size_spread: [0.4, 0.7]
# The share of drops over 1.8 mm in radius that have run down the glass and left a trail.
trailing_share: 0.1
# The angle at which water meets the glass. Steeper drops show a wider view and a darker rim.
contact_angle_deg: [43, 51]
# The sky above the frame, which drops show, is this many times as bright as the picture's, which is clipped.
sky_factor: [1.3, 2.4]
# The light of the brightest glint, spread over its drop. White is 1.
glint_linear: 0.12
# A pixel is invalid where the defocused water's opacity exceeds this.
invalid_above_opacity: 0.5
