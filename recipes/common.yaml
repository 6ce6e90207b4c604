# One line for the list of recipes and the dataset's card.
description: The 15 common corruptions of Cityscapes-C. It needs the extra `common`, and is no part of BRAVO.
# A subset for each corruption, of every scene.
subsets:
  gaussian_noise: {effects: [common_gaussian_noise]}
  shot_noise: {effects: [common_shot_noise]}
  impulse_noise: {effects: [common_impulse_noise]}
  defocus_blur: {effects: [common_defocus_blur]}
  glass_blur: {effects: [common_glass_blur]}
  motion_blur: {effects: [common_motion_blur]}
  zoom_blur: {effects: [common_zoom_blur]}
  snow: {effects: [common_snow]}
  frost: {effects: [common_frost]}
  fog: {effects: [common_fog]}
  brightness: {effects: [common_brightness]}
  contrast: {effects: [common_contrast]}
  elastic_transform: {effects: [common_elastic_transform]}
  pixelate: {effects: [common_pixelate]}
  jpeg_compression: {effects: [common_jpeg_compression]}
