# The same street through a cheaper camera. Pixels are those of a 2048x1024 frame. Ranges are drawn once per frame.

# Values for severities 0 to 5.
levels:
  # The sigma of its optics, beyond that of the scene's own camera.
  blur_px: [0, 0.5, 0.8, 1.15, 1.7, 2.5]
  # How far its sharpening makes a sharp edge overshoot, as a share of the edge's step.
  sharpening_share: [0, 0.05, 0.1, 0.17, 0.25, 0.35]
  # Its noise beyond the scene's own, before compression, in 8-bit steps.
  noise_steps: [0, 0.3, 0.7, 1.3, 2.6, 4.5]
  # The quality of its JPEG compression, which is left out at 100.
  jpeg_quality: [100, 85, 70, 50, 30, 15]
  # How much of its own colour cast, tone curve, saturation, exposure, vignetting and black level it shows.
  colour_share: [0, 0.4, 0.75, 1, 1.2, 1.4]
# The red that it gives to grey, over the green. Cityscapes' camera has about 0.8, and ACDC's 1.2.
red_share: [0.8, 1.2]
# The blue that it gives to grey, over the green.
blue_share: [0.92, 1.12]
# Its tone curve raises the light to this power, around the frame's median.
contrast_power: [1.05, 1.25]
# Multiplies the saturation.
saturation_gain: [1, 1.35]
# How much brighter it exposes than its automatic exposure asks for.
exposure_stops: [-0.1, 0.4]
# The share of the light that is lost in the frame's corners.
vignetting_share: [0.1, 0.35]
