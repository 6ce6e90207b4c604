# The 10K images of BDD100K (Yu et al., CVPR 2020) with their semantic masks.
format_version: 1
# The second of each is the older download, bdd100k_seg.zip.
images: ["10k/{split}/{name}.jpg", "seg/images/{split}/{name}.jpg"]
labels: ["sem_seg/masks/{split}/{name}.png", "labels/{split}/{name}_train_id.png"]
classes: train-ids
# An estimate: the frames come from many phones, mounted in many ways.
camera:
  width_px: 1280
  height_px: 720
  fx_px: 1000
  fy_px: 1000
  u0_px: 639.5
  v0_px: 359.5
  horizon_row_px: 310
  height_m: 1.3
