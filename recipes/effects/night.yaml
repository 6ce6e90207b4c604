# Night: the street lit by its lamps, its traffic and the car's own beams.

# Values for severities 0 to 5.
levels:
  # The sky's light on open ground. It is about 400 lux at sunset, and 3 at the end of civil twilight.
  sky_lux: [400, 60, 5, 0.3, 0.1, 0.02]
  # The street lamps' mean light on the road. At 0 they are off.
  street_lux: [15, 15, 15, 15, 2, 0]
  # The share of rooms whose windows are lit. Shops are lit more often. Lamps on walls go out with them.
  lit_window_share: [0.3, 0.3, 0.3, 0.25, 0.1, 0.03]
  # How long the shutter is open, which with the car's speed gives the motion blur.
  exposure_ms: [0, 6, 14, 22, 28, 33]
  # The sensor's noise on a mid-grey road, in 8-bit steps. It stands for the gain.
  noise_steps: [0, 0.8, 1.2, 1.6, 2.2, 2.8]
  # How far night has set in. Below 1, the rest is the day's picture.
  onset_share: [0, 1, 1, 1, 1, 1]
# The lamps along the road.
street_lamps:
  # The share of streets that have orange sodium lamps. The others have white LEDs.
  sodium_share: 0.75
  # How high they hang, where no post shows.
  height_m: [6, 8]
  # How far apart they are.
  spacing_m: [22, 32]
# The light of the car's own dipped beams on the road ahead, as the camera sees it. At 0 they are off.
beam_lux: 11
# The car's speed.
speed_m_per_s: [0, 11]
# How far the camera's exposure is off, from frame to frame.
exposure_stops: [-0.6, 0.55]
# The strength of the halo and the veil round each lamp.
bloom_factor: [0.35, 1.4]
# The strength of the rays that the windscreen draws from the brightest lamps.
streak_factor: [0.2, 1.6]
# A pixel is invalid where the scene's own light is under this many deviations of the noise, unless it is sky.
invalid_below_signal_to_noise: 2
# How the sun is taken out, before the lamps are lit.
overcast:
  # How much of the scene's colour cast is removed.
  white_balance_share: 1
  # How much colour pale surfaces lose, such as asphalt and stone. Signs and leaves keep theirs.
  pale_colour_loss_share: 0.3
  # How much colour the highlights lose.
  highlight_colour_loss_share: 0.1
  # How much sunlit surfaces dim.
  highlight_loss_share: 0.1
  # How far the hard shadows of a sunny scene fade from its road and sidewalk.
  shadow_loss_share: 1
  # A dull scene is brightened, by up to three quarters of a stop, until a quarter of it exceeds this light.
  upper_quartile_linear: 0
  # The light added to black. White is 1.
  black_level_linear: 0
