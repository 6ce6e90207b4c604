# ACDC (Sakaridis et al., ICCV 2021) as a source of scenes. The splits that end in _ref show its streets in
# clear weather. As truth it is recognised without a layout, by published/acdc.yaml.
format_version: 1
images: ["{condition}/{split}/*/{name}_rgb_anon.png", "{condition}/{split}/*/{name}_rgb_ref_anon.png"]
labels:
  - "{condition}/{split}/*/{name}_gt_labelTrainIds.png"
  - "{condition}/{split}/*/{name}_gt_ref_labelTrainIds.png"
splits: [train, val, test, train_ref, val_ref, test_ref]
classes: train-ids
# An estimate for its action camera behind the windscreen.
camera:
  width_px: 1920
  height_px: 1080
  fx_px: 1100
  fy_px: 1100
  u0_px: 959.5
  v0_px: 539.5
  horizon_row_px: 690
  height_m: 1.3
