# The India Driving Dataset (Varma et al., WACV 2019). It ships polygons. Its own toolkit draws these label
# maps from them: python preperation/createLabels.py --datadir IDD --id-type csTrainId
format_version: 1
# A name takes in its drive's folder, since different drives have frames of one name.
images: "leftImg8bit/{split}/{name}_leftImg8bit.png"
labels: "gtFine/{split}/{name}_gtFine_labelcsTrainIds.png"
classes: train-ids
# An estimate, not a calibration.
camera:
  width_px: 1920
  height_px: 1080
  fx_px: 1500
  fy_px: 1500
  u0_px: 959.5
  v0_px: 539.5
  horizon_row_px: 500
  height_m: 1.4
